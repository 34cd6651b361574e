package schedule

import (
	"github.com/rote/rote/internal/store/schedules"
	"github.com/rote/rote/internal/store/series"
)

// Plan is Spec.
//
//go:fix inline
type Plan = Spec

// Store is Scheduler.
//
//go:fix inline
type Store = Scheduler

// Tick has moved.
//
//go:fix inline
type Tick = schedules.Tick

// These have moved. The inliner does not handle variables: replace them by hand.
var (
	ErrNotFound = schedules.ErrNotFound
	ErrExists   = schedules.ErrExists
)

// Series has moved.
//
//go:fix inline
func Series(name string) string { return series.OfSchedule(name) }

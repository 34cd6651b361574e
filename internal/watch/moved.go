package watch

import "github.com/rote/rote/internal/store/series"

// Change has moved.
//
//go:fix inline
type Change = series.Change

// Summary has moved.
//
//go:fix inline
type Summary = series.Summary

// Trouble is Failures.
//
//go:fix inline
type Trouble = Failures

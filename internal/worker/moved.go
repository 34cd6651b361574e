package worker

import (
	"context"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/actjob"
)

//go:fix inline
type Sighting = actjob.ObserveRequest //nolint:revive // moved

//go:fix inline
type Observation = actjob.Observation //nolint:revive // moved

//go:fix inline
type Candidate = actjob.Candidate //nolint:revive // moved

//go:fix inline
type Rehearsal = actjob.Preview //nolint:revive // moved

//go:fix inline
type Looked = actjob.Resolved //nolint:revive // moved

// Brief has moved.
//
//go:fix inline
func Brief(value string) string { return actjob.Brief(value) }

// Rehearse has moved.
//
//go:fix inline
func (w *Worker) Rehearse(ctx context.Context, job *queue.Job) actjob.Preview {
	return w.DryRun(ctx, job)
}

// LookInto has moved.
//
//go:fix inline
func (w *Worker) LookInto(ctx context.Context, t queue.Target) (actjob.Resolved, error) {
	return w.ResolveDoubts(ctx, t)
}

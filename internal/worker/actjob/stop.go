package actjob

import (
	"context"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/store/pg"
)

// A Stop is a job that waits for a person before its next step.
type Stop struct {
	Task string
	// Row is the job's place in its batch, or 0 in a dry run.
	Row int64
	// Next says what the job is about to do. It holds no secret.
	Next string
	// Committed is set once the job has sent a commit.
	Committed bool
}

// stopper returns what has the attempt wait before each step, or nil if nobody steps through it.
func (a *attempt) stopper() func(context.Context, string) error {
	if a.Stop == nil || a.retaking() {
		return nil
	}
	return func(ctx context.Context, next string) (err error) {
		at := Stop{a.job.Task.Name, a.job.ID % pg.BatchSpan, a.redactor.redact(next), false}
		at.Committed = !a.signingIn && !a.hold && a.gate.Mark() != commit.Mark{}
		a.job.Idle(func() { err = a.Stop(ctx, at) }) // the attempt's time limit begins anew afterwards
		return err
	}
}

// retaking reports an attempt that only takes pictures for one that has failed.
func (a *attempt) retaking() bool { return a.record != nil && a.record.until != "" }

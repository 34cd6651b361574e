package worker

import (
	"context"
	"errors"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/queue"
)

const (
	// A job with more than nearTurn jobs ahead of it is put back, for perJobAhead for each.
	nearTurn    = 3
	perJobAhead = 200 * time.Millisecond
	maxCounted  = 500
	// turnPatience is how long a job that is near its turn waits before it is put back.
	turnPatience = 30 * time.Second
)

// inTurn runs a job of an exclusive login when the rows before it are done, and no other batch is using the login.
func (w *Worker) inTurn(ctx context.Context, job *queue.Job, handle queue.Handler) queue.Outcome {
	var held context.Context
	var release func()
	var err error
	job.Idle(func() {
		if err = w.awaitEarlier(ctx, job); err == nil {
			held, release, err = lease.Take(ctx, w.DB, "use "+job.Task.Login.Name)
		}
	})
	if err != nil {
		return queue.Outcome{Err: stored(err)}
	}
	defer release()
	if _, err := w.sessionOf(ctx, job.Task.Login.Name, true); err != nil { // the last job may have run elsewhere
		return queue.Outcome{Err: err}
	}
	outcome := handle(held, job)
	if errors.Is(outcome.Err, lease.ErrLost) {
		outcome.Err = fault.New(fault.LoginBusy, "the login was lost: %w", lease.ErrLost).After(time.Second)
	}
	return outcome
}

func (w *Worker) awaitEarlier(ctx context.Context, job *queue.Job) error {
	for deadline := time.Now().Add(turnPatience); ; {
		var ahead int
		err := w.DB.QueryRow(ctx, `SELECT count(*) FROM (
				SELECT FROM rote.jobs WHERE state = 'running' AND batch_id = $1 AND id < $2
				UNION ALL SELECT FROM rote.jobs WHERE state = 'queued' AND batch_id = $1 AND id < $2 LIMIT $3) earlier`,
			job.Batch, job.ID, maxCounted).Scan(&ahead)
		if err != nil || ahead == 0 {
			return err
		}
		if ahead > nearTurn || time.Now().After(deadline) {
			return fault.New(fault.LoginBusy, "the rows before it have yet to use the login %s", job.Task.Login.Name).After(time.Duration(ahead) * perJobAhead)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(perJobAhead / 5):
		}
	}
}

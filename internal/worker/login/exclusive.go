package login

import (
	"context"
	"errors"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/queue"
)

const (
	// A job with at most maxAhead jobs ahead of it waits, for up to maxWait. Others are put back, perJobAhead for each.
	maxAhead    = 3
	maxWait     = 30 * time.Second
	perJobAhead = 200 * time.Millisecond
	maxCounted  = 500
)

// Exclusively runs a job once the rows before it are done, and no other batch is using its login.
func (m *Manager) Exclusively(ctx context.Context, job *queue.Job, handle queue.Handler) queue.Outcome {
	var held context.Context
	var release func()
	var err error
	job.Idle(func() {
		if err = m.awaitEarlier(ctx, job); err == nil {
			held, release, err = lease.Take(ctx, m.db, "use "+job.Task.Login.Name)
		}
	})
	if err != nil {
		return queue.Outcome{Err: queue.StorageFault(err)}
	}
	defer release()
	if _, err := m.session(ctx, job.Task.Login.Name, true); err != nil { // the last job may have run elsewhere
		return queue.Outcome{Err: err}
	}
	o := handle(held, job)
	if errors.Is(o.Err, lease.ErrLost) {
		o.Err = fault.New(fault.LoginBusy, "the login was lost: %w", lease.ErrLost).After(time.Second)
	}
	return o
}

func (m *Manager) awaitEarlier(ctx context.Context, job *queue.Job) error {
	for deadline := time.Now().Add(maxWait); ; {
		ahead, err := m.queue.CountAhead(ctx, job, maxCounted)
		if err != nil || ahead == 0 {
			return err
		}
		if ahead > maxAhead || time.Now().After(deadline) {
			busy := fault.New(fault.LoginBusy, "the rows before it have yet to use the login %s", job.Task.Login.Name)
			return busy.After(time.Duration(ahead) * perJobAhead)
		}
		if clock.Sleep(ctx, perJobAhead/5, nil) != nil {
			return context.Cause(ctx)
		}
	}
}

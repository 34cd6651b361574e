package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const handoverPoll = 50 * time.Millisecond

// RunSources gets a batch its rows. It has work do each batch before it in its chain, and hands the results on.
// It stops with no error at a batch that work leaves unfinished.
func (w *Worker) RunSources(ctx context.Context, batch int64, work func(source int64) error) error {
	a := w.app
	chain, err := a.Chain(ctx, batch)
	if err != nil {
		return err
	}
	for i, source := range chain[:slices.Index(chain, batch)] {
		for handed := false; !handed; {
			if err := work(source); err != nil {
				return err
			}
			if s, err := a.Status(context.WithoutCancel(ctx), source); err != nil || s.FinishedAt.IsZero() || ctx.Err() != nil {
				return err
			}
			// A search for wrong results holds the hand-over up, and may open the source again.
			err := clock.Poll(ctx, handoverPoll, func() (bool, error) {
				err := a.Queue.HandOver(ctx, chain[i+1])
				from, noSource := a.Status(ctx, source)
				to, noNext := a.Status(ctx, chain[i+1])
				handed = to.Handover != jobs.HandoverPending || to.PauseReason != "" // the batch's own run says why
				return handed || from.FinishedAt.IsZero(), errors.Join(err, noSource, noNext)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// AwaitRows returns once a batch of a chain has been handed its rows.
func (a *App) AwaitRows(ctx context.Context, batch int64) error {
	return clock.Poll(ctx, handoverPoll, func() (bool, error) {
		s, err := a.Status(ctx, batch)
		return s.Handover != jobs.HandoverPending, err
	})
}

// ChainStatus returns the status of each batch of a batch's chain, in order.
func (a *App) ChainStatus(ctx context.Context, batch int64) (all []jobs.Status, err error) {
	chain, err := a.Chain(ctx, batch)
	for _, id := range chain {
		s, err := a.Status(ctx, id)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, err
}

// SplitAtSender cuts a chain for a dry run, before the first task that sends. reading is a copy of the tasks before
// that one, which leaves no trace in their keys, baselines and notifications. It is nil if there are none.
// source is the original of its last task, and sender is nil if no task sends.
func SplitAtSender(t *task.Task) (reading, source, sender *task.Task, err error) {
	for link := range t.Chain() {
		if link.Sends() {
			return reading, source, link, nil
		}
		plain := *link
		plain.Then, plain.Key, plain.Watch, plain.Notify = nil, "", nil, nil
		if source = link; reading == nil {
			reading = &plain
		} else if err := reading.Append(&plain); err != nil {
			return nil, nil, nil, err
		}
	}
	return reading, source, nil, nil
}

// RowsFrom returns the rows that a finished batch's results would give the task after source. It leaves out the
// results that are not sure, and counts them.
func (a *App) RowsFrom(ctx context.Context, batch int64, source *task.Task) (rows RowSeq, missing int64, err error) {
	var all []task.Row
	for r, err := range a.Results(ctx, batch, jobs.Query{InputOrder: true}) {
		if err != nil {
			return nil, 0, err
		}
		if r.Status == jobs.Succeeded {
			next, err := source.NextRows(r.Input, r.URL, r.Data)
			if all = append(all, next...); err != nil {
				return nil, 0, fmt.Errorf("job %d gives no rows: %w", r.ID, err)
			}
		} else if r.Status != jobs.Skipped {
			missing++
		}
	}
	return source.Then.Group(jobs.Rows(all...)), missing, nil
}

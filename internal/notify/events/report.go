// Package events turns what becomes of batches into events: it compares each
// finished run with the ones before, and fills the outbox.
package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/reports"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A report is what is being told of one batch.
type report struct {
	*reports.Report

	task   *task.Task
	status jobs.Status
	// finish tells this finish of the batch from one before a retry.
	finish string
}

// Due reports on every batch that has news, or only on the given one if that is not 0. Each batch's report is stored
// whole and once, whoever else calls. The logger of ctx, if it has one, is told of each that finished.
func Due(ctx context.Context, db *pgxpool.Pool, batch int64) error {
	batches, err := reports.Due(ctx, db, batch)
	errs := []error{err}
	for _, id := range batches {
		if err := reportOn(ctx, db, id, batch != 0); err != nil {
			errs = append(errs, fmt.Errorf("report on batch %d: %w", id, err))
		}
	}
	return errors.Join(errs...)
}

func reportOn(ctx context.Context, db *pgxpool.Pool, batch int64, wait bool) error {
	client := jobs.New(db)
	t, err := client.Task(ctx, batch)
	if err != nil {
		return err
	}
	status, err := client.Status(ctx, batch)
	if err != nil {
		return err
	}
	return reports.Lock(ctx, db, batch, wait, func(stored *reports.Report) error {
		r := &report{stored, t, status, fmt.Sprint(status.FinishedAt.UnixMicro())}
		if r.Suspect {
			if err := cmp.Or(r.SuspectsReported(ctx, status.Suspect), r.postSuspect(ctx)); err != nil || !r.Pending {
				return err
			}
		}
		if err := r.postBlocked(ctx); err != nil {
			return err
		}
		if status.FinishedAt.IsZero() {
			return r.postPause(ctx, status.PauseReason)
		}
		if same, err := r.StillFinished(ctx, status.FinishedAt); err != nil || !same {
			return err
		}
		return r.finished(ctx)
	})
}

// An event holds the first changes, and `rote diff` all.
const (
	eventChanges = 100
	eventBytes   = 200 << 10
	textChanges  = 15
)

// finished hands over the batch's results, compares it with earlier runs, and posts what that shows.
func (r *report) finished(ctx context.Context) error {
	export := outbox.Export{Format: r.Format, Schedule: r.Schedule}
	event := outbox.Event{Batch: r.Batch, Occurrence: "results " + r.finish, Type: "results", Data: export}
	if err := outbox.Post(ctx, r.Tx, event, r.Exports...); err != nil {
		return err
	}
	first, size := []series.Change{}, 0
	run := watch.Run{Series: "task " + r.task.Name, Batch: r.Batch, Task: r.task}
	if r.Schedule != "" && r.task.Then != nil {
		run.Series = series.OfLink(r.Schedule, r.task.Name)
	} else if r.Schedule != "" {
		run.Series = series.OfSchedule(r.Schedule)
	}
	run.Changes = func(changes []series.Change) (err error) {
		encoded := make([][]byte, len(changes))
		for i, c := range changes {
			if encoded[i], err = json.Marshal(c); err != nil {
				return err
			}
			if size += len(encoded[i]); len(first) < eventChanges && size < eventBytes {
				first = append(first, c)
			}
		}
		return r.AddChanges(ctx, encoded)
	}
	outcome, err := watch.Compare(ctx, r.Tx, run)
	if err != nil {
		return err
	}
	unread := r.status.Failed + r.status.InDoubt + r.status.Canceled
	outcome.Cover(r.status.Total-unread-r.status.Hidden, unread)
	if err := cmp.Or(r.postFinish(ctx), r.postChanges(ctx, outcome.Summary, first), r.postHealth(ctx, outcome)); err != nil {
		return err
	}
	var summary *series.Summary
	entry := zerolog.Ctx(ctx).Info().Int64("batch", r.Batch).Str("task", r.task.Name).
		Int64("succeeded", r.status.Succeeded).Int64("failed", r.status.Failed)
	if r.task.Watch != nil {
		summary = new(outcome.After(r.Earlier)) // the changes that were stored then are still there
		entry.Stringer("watch", summary)
	}
	entry.Msg("finished")
	return r.Finish(ctx, summary)
}

// Package events turns what becomes of batches into events: it compares each
// finished run with the ones before, and fills the outbox.
package events

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A report is one batch's, locked by a transaction.
type report struct {
	tx       pgx.Tx
	batch    int64
	task     *task.Task
	schedule string
	// finish tells this finish of the batch from one before a retry.
	finish string
}

// Due reports on every batch that has news, or only on the given one if that
// is not 0. Each batch's report is stored whole and once, whoever else calls.
// The logger of ctx, if it has one, is told of each that finished.
func Due(ctx context.Context, db *pgxpool.Pool, batch int64) error {
	rows, _ := db.Query(ctx, `SELECT id FROM rote.reports JOIN rote.batches b ON id = batch_id WHERE pending AND $1 IN (0::bigint, id)
		AND (finished_at IS NOT NULL OR paused IS NOT NULL OR EXISTS (SELECT FROM rote.jobs j WHERE j.batch_id = b.id AND state IN ('waiting', 'in_doubt')))
		UNION SELECT batch_id FROM rote.reports WHERE doubted ORDER BY id`, batch)
	batches, err := pgx.CollectRows(rows, pgx.RowTo[int64])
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
	return pgx.BeginTxFunc(ctx, db, pg.Unattended, func(tx pgx.Tx) error {
		r := &report{tx: tx, batch: batch, task: t, finish: fmt.Sprint(status.FinishedAt.UnixMicro())}
		lock := ` SKIP LOCKED`
		if wait {
			lock = ``
		}
		var exports []string
		var format string
		var pending, doubted bool
		err := tx.QueryRow(ctx, `SELECT coalesce(schedule, ''), exports, format, pending, doubted FROM rote.reports
			WHERE batch_id = $1 AND (pending OR doubted) FOR UPDATE`+lock, batch).Scan(&r.schedule, &exports, &format, &pending, &doubted)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if doubted {
			// Results that are flagged from here on wait for this lock, and set it again.
			_, err := tx.Exec(ctx, `UPDATE rote.reports SET doubted = (SELECT suspect FROM rote.batches WHERE id = $1) <> $2 WHERE batch_id = $1`, batch, status.Suspect)
			if err := cmp.Or(err, r.postSuspect(ctx, status)); err != nil || !pending {
				return err
			}
		}
		if err := r.postAttention(ctx); err != nil {
			return err
		}
		if status.FinishedAt.IsZero() {
			return r.postPause(ctx, status.PauseReason)
		}
		// A retry from here on waits for this lock, and makes the report pending again.
		var same bool
		err = tx.QueryRow(ctx, `SELECT finished_at IS NOT DISTINCT FROM $2 FROM rote.batches WHERE id = $1`, batch, status.FinishedAt).Scan(&same)
		if err != nil || !same {
			return err
		}
		for _, target := range exports {
			event := notify.Event{Batch: batch, Occurrence: "results " + r.finish, Type: "results", Data: notify.Export{Format: format, Schedule: r.schedule}}
			if err := notify.Post(ctx, tx, event, []notify.Target{notify.Target(target)}); err != nil {
				return err
			}
		}
		return r.finished(ctx, status)
	})
}

// An event holds the first changes, and `rote diff` all.
const (
	eventChanges = 100
	eventBytes   = 200 << 10
	textChanges  = 15
)

func (r *report) finished(ctx context.Context, status jobs.Status) error {
	var first []watch.Change
	size := 0
	run := watch.Run{Series: "task " + r.task.Name, Batch: r.batch, Task: r.task, Changes: func(changes []watch.Change) error {
		rows := make([][]any, len(changes))
		for i, c := range changes {
			stored, err := json.Marshal(c)
			if err != nil {
				return err
			}
			if rows[i], size = []any{r.batch, stored}, size+len(stored); len(first) < eventChanges && size < eventBytes {
				first = append(first, c)
			}
		}
		_, err := r.tx.CopyFrom(ctx, pgx.Identifier{"rote", "changes"}, []string{"batch_id", "change"}, pgx.CopyFromRows(rows))
		return err
	}}
	if r.schedule != "" {
		run.Series = schedule.Series(r.schedule)
	}
	outcome, err := watch.Compare(ctx, r.tx, run)
	if err != nil {
		return err
	}
	limit, err := crawl.LimitReached(ctx, r.tx, r.batch)
	if err != nil {
		return err
	}
	if err := r.postOutcome(ctx, status, limit, outcome, first); err != nil {
		return err
	}
	var summary *watch.Summary
	entry := zerolog.Ctx(ctx).Info().Int64("batch", r.batch).Str("task", r.task.Name).Int64("succeeded", status.Succeeded).Int64("failed", status.Failed)
	if r.task.Watch != nil {
		summary = &outcome.Summary
		entry.Stringer("watch", summary)
	}
	entry.Msg("finished")
	_, err = r.tx.Exec(ctx, `UPDATE rote.reports SET pending = false, summary = $2 WHERE batch_id = $1`, r.batch, summary)
	return err
}

// Summary returns what comparing a batch came to, or nil if its task watches
// nothing or it has yet to be compared.
func Summary(ctx context.Context, db *pgxpool.Pool, batch int64) (summary *watch.Summary, err error) {
	err = db.QueryRow(ctx, `SELECT (SELECT summary FROM rote.reports WHERE batch_id = $1)`, batch).Scan(&summary)
	return summary, err
}

// LastChange returns a schedule's latest batch that brought changes, or 0, and when it began.
func LastChange(ctx context.Context, db *pgxpool.Pool, schedule string) (batch int64, at time.Time, err error) {
	err = db.QueryRow(ctx, `SELECT batch_id, at FROM rote.ticks t WHERE schedule = $1
		AND EXISTS (SELECT FROM rote.changes c WHERE c.batch_id = t.batch_id) ORDER BY at DESC LIMIT 1`, schedule).Scan(&batch, &at)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, at, nil
	}
	return batch, at, err
}

// Changes yields the changes that a batch brought, in a stable order.
func Changes(ctx context.Context, db *pgxpool.Pool, batch int64) iter.Seq2[watch.Change, error] {
	return func(yield func(watch.Change, error) bool) {
		rows, _ := db.Query(ctx, `SELECT change FROM rote.changes WHERE batch_id = $1 ORDER BY n`, batch)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowTo[watch.Change](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(watch.Change{}, err)
		}
	}
}

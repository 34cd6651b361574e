// Package report turns what becomes of batches into events: it compares each
// finished run with the ones before, and fills the outbox.
package report

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/change"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/pg"
	"github.com/rote/rote/internal/schedule"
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
func Due(ctx context.Context, db *pgxpool.Pool, batch int64) error {
	rows, _ := db.Query(ctx, `SELECT id FROM rote.reports JOIN rote.batches b ON id = batch_id WHERE pending AND $1 IN (0::bigint, id)
		AND (finished_at IS NOT NULL OR EXISTS (SELECT FROM rote.jobs j WHERE j.batch_id = b.id AND state IN ('waiting', 'in_doubt')))
		ORDER BY id`, batch)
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
		err := tx.QueryRow(ctx, `SELECT coalesce(schedule, ''), exports, format FROM rote.reports WHERE batch_id = $1 AND pending FOR UPDATE`+lock, batch).
			Scan(&r.schedule, &exports, &format)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		if err := r.postAttention(ctx); err != nil || status.FinishedAt.IsZero() {
			return err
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
	var first []change.Change
	size := 0
	run := change.Run{Series: "task " + r.task.Name, Batch: r.batch, Task: r.task, Changes: func(changes []change.Change) error {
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
	outcome, err := change.Compare(ctx, r.tx, run)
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
	var summary *change.Summary
	if r.task.Watch != nil {
		summary = &outcome.Summary
	}
	_, err = r.tx.Exec(ctx, `UPDATE rote.reports SET pending = false, summary = $2 WHERE batch_id = $1`, r.batch, summary)
	return err
}

func (r *report) postOutcome(ctx context.Context, s jobs.Status, limit string, o change.Outcome, first []change.Change) error {
	text := fmt.Sprintf("batch %d finished\n%d succeeded, %d failed, %d in doubt, %d canceled.", r.batch, s.Succeeded, s.Failed, s.InDoubt, s.Canceled)
	data := map[string]any{"status": s}
	if limit != "" {
		text, data["limit_reached"] = text+" The crawl reached "+limit+".", limit
	}
	err := r.post(ctx, "finished", "batch.finished", r.finish, data, text)
	if err == nil && o.Total() > 0 {
		lines := []string{o.String()}
		for _, c := range first[:min(len(first), textChanges)] {
			lines = append(lines, c.String())
		}
		if o.Total() >= int64(len(lines)) {
			lines = append(lines, fmt.Sprintf("See all with `rote diff %d`.", r.batch))
		}
		data := map[string]any{"summary": o.Summary, "changes": append([]change.Change{}, first...), "truncated": o.Total() > int64(len(first))}
		err = r.post(ctx, "changes", "records.changed", r.finish, data, strings.Join(lines, "\n"))
	}
	if err == nil && o.Began.Any() {
		text := fmt.Sprintf("started failing\nAffected: %s. See `rote status %d`.", o.Began, r.batch)
		err = r.post(ctx, "health", "task.failing", r.finish, map[string]any{"trouble": o.Began}, text)
	}
	if err == nil && o.Ended.Any() {
		err = r.post(ctx, "health", "task.recovered", r.finish, map[string]any{"trouble": o.Ended}, fmt.Sprintf("recovered\nWorking again: %s.", o.Ended))
	}
	return err
}

// postAttention tells of each job that needs a person, once for each attempt.
func (r *report) postAttention(ctx context.Context) error {
	type needy struct {
		State, Occurrence string
		ID                int64
		URL, Reason       string
		Input             []byte
	}
	for after := int64(0); len(r.task.Notify) > 0; {
		rows, _ := r.tx.Query(ctx, `SELECT state::text, id || '.' || attempt, id, url, coalesce(error_message, ''), input FROM rote.jobs j
			WHERE batch_id = $1 AND id > $2 AND (state = 'waiting' AND $3 OR state = 'in_doubt' AND $4) AND state IN ('waiting', 'in_doubt')
			AND NOT EXISTS (SELECT FROM rote.outbox o WHERE o.batch_id = $1
				AND occurrence = CASE state WHEN 'waiting' THEN 'job.needs_approval ' ELSE 'job.in_doubt ' END || j.id || '.' || attempt)
			ORDER BY id LIMIT 200`, r.batch, after, len(r.targets("approval")) > 0, len(r.targets("in_doubt")) > 0)
		found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[needy])
		if err != nil || len(found) == 0 {
			return err
		}
		for _, j := range found {
			topic, kind, text := "in_doubt", "job.in_doubt", "job %d is in doubt\n%s\n%s\nCheck the site, then run `rote resolve %[1]d`."
			if j.State == string(jobs.Waiting) {
				topic, kind, text = "approval", "job.needs_approval", "job %d needs approval\n%s\n%s\nRun `rote approve %[1]d`."
			}
			data := map[string]any{"job": fmt.Sprint(j.ID), "url": j.URL, "input": json.RawMessage(j.Input), "reason": j.Reason}
			if err := r.post(ctx, topic, kind, j.Occurrence, data, fmt.Sprintf(text, j.ID, j.URL, j.Reason)); err != nil {
				return err
			}
			after = j.ID
		}
	}
	return nil
}

func (r *report) targets(topic string) (targets []notify.Target) {
	for _, n := range r.task.Notify {
		if slices.Contains(n.Events, topic) || len(n.Events) == 0 && (topic != "finished" || r.task.Watch == nil) {
			targets = append(targets, notify.To(n))
		}
	}
	return targets
}

func (r *report) post(ctx context.Context, topic, kind, occurrence string, data map[string]any, text string) error {
	data["task"], data["batch"] = r.task.Name, fmt.Sprint(r.batch)
	if r.schedule != "" {
		data["schedule"] = r.schedule
	}
	event := notify.Event{Batch: r.batch, Occurrence: kind + " " + occurrence, Type: kind, Data: data, Text: cmp.Or(r.schedule, r.task.Name) + ": " + text}
	return notify.Post(ctx, r.tx, event, r.targets(topic))
}

// Summary returns what comparing a batch came to, or nil if its task watches
// nothing or it has yet to be compared.
func Summary(ctx context.Context, db *pgxpool.Pool, batch int64) (summary *change.Summary, err error) {
	err = db.QueryRow(ctx, `SELECT (SELECT summary FROM rote.reports WHERE batch_id = $1)`, batch).Scan(&summary)
	return summary, err
}

// Changes yields the changes that a batch brought, in a stable order.
func Changes(ctx context.Context, db *pgxpool.Pool, batch int64) iter.Seq2[change.Change, error] {
	return func(yield func(change.Change, error) bool) {
		rows, _ := db.Query(ctx, `SELECT change FROM rote.changes WHERE batch_id = $1 ORDER BY n`, batch)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowTo[change.Change](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(change.Change{}, err)
		}
	}
}

// Package sent knows which rows a task has sent, so that none is sent twice.
//
// Each job of a task that acts has a few marks, which are hashes of its row.
// Whether the row was sent is read from the job: from its intent and its state.
package sent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// Tracks reports whether a task's rows are remembered.
func Tracks(t *task.Task) bool {
	return t.Key != "" || (len(t.Steps) > 0 || t.Goal != "") && !t.Repeatable
}

// wasSent is SQL that holds if the job j has sent the row of its mark m, or
// may have. A key is also used up by a job that succeeded without a commit, unless it was skipped.
const wasSent = `(NOT (j.state = 'succeeded' AND j.source IS NOT DISTINCT FROM 'skipped') AND (
	j.intent_at IS NOT NULL OR j.state = 'in_doubt'
	OR j.state = 'succeeded' AND (j.source IS NOT DISTINCT FROM 'resolved' OR m.contents IS NOT NULL
		AND m.attempt IS NOT NULL)))`

// DeleteUnsentMarks is one part of the statement that prunes a batch, whose job ids run from b.base to
// b.base + b.total. It keeps the marks of rows that were sent, so that those are still known afterwards.
const DeleteUnsentMarks = `DELETE FROM rote.row_marks m USING b WHERE m.job_id BETWEEN base AND base + total
	AND NOT (SELECT ` + wasSent + ` FROM rote.jobs j WHERE j.id = m.job_id)`

// Classes of advisory locks. Each is held only until its transaction ends.
const (
	lockSteps = 0x726f7401 + iota
	lockLineage
	lockMark
)

// A Ledger is one task's rows, within a transaction.
type Ledger struct {
	tx      pgx.Tx
	marker  *marker
	taskID  int32
	lineage string
}

// Open waits for other transactions that have the task's ledger open.
//
// A new name that comes with the steps of a known task is taken for that task
// renamed, unless both names were chosen in their task files.
func Open(ctx context.Context, tx pgx.Tx, t *task.Task) (*Ledger, error) {
	stored, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	l := &Ledger{tx: tx, marker: newMarker(t)}
	steps, err := pg.Value[[]byte](ctx, tx, `SELECT steps FROM rote.steps_digest($2) steps,
		pg_advisory_xact_lock($1, hashtext(steps::text))`, lockSteps, string(stored))
	if err == nil {
		err = tx.QueryRow(ctx, `INSERT INTO rote.task_names AS known (name, steps, chosen, lineage)
			VALUES ($1, $2, $3, coalesce((SELECT lineage FROM rote.task_names WHERE name = $1 ORDER BY id LIMIT 1),
				(SELECT lineage FROM rote.task_names WHERE steps = $2 AND NOT (chosen AND $3) ORDER BY id DESC LIMIT 1), $1))
			ON CONFLICT (name, steps) DO UPDATE SET chosen = known.chosen AND $3 RETURNING id, lineage`,
			t.Name, steps, !t.NamedAfterFile()).Scan(&l.taskID, &l.lineage)
	}
	if err == nil {
		_, err = tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1, hashtext($2))`, lockLineage, l.lineage)
	}
	return l, pg.Wrap("open the task's sent rows", err)
}

// pageJobs is how many jobs' marks are held in memory at once.
const pageJobs = 10_000

// Record marks the rows of a batch that has so many jobs.
func (l *Ledger) Record(ctx context.Context, batch, jobs int64, s Spellings) error {
	l.marker.Spellings = s
	if err := l.Amend(ctx, batch, 0, jobs, nil); err != nil {
		return err
	}
	// Of rows that agree in what the task uses, those that are known in more ways take the first copies. One earlier job
	// would otherwise answer for two of them: for one by the used columns, and for the other by all.
	return pg.Exec(ctx, l.tx, `UPDATE rote.row_marks m SET copy = c.copy FROM (
			SELECT job_id, digest, copy AS was, row_number() OVER (PARTITION BY digest ORDER BY (
				SELECT count(*) FROM rote.row_marks own WHERE own.job_id = t.job_id AND EXISTS (
					SELECT FROM rote.row_marks e WHERE e.digest = own.digest AND e.copy = 1 AND e.job_id < $1 OFFSET 0)
				) DESC, job_id) AS copy
			FROM (SELECT job_id, digest, copy, count(*) OVER (PARTITION BY digest) AS twins
				FROM rote.row_marks WHERE job_id BETWEEN $1 AND $2 AND contents IS NULL) t WHERE twins > 1) c
		WHERE c.copy <> c.was AND m.job_id = c.job_id AND m.digest = c.digest`,
		pgx.QueryExecModeExec, batch*pg.BatchSpan+1, batch*pg.BatchSpan+jobs)
}

// Amend is Record for a batch whose first rows are marked already, but for the jobs that have been given other rows.
func (l *Ledger) Amend(ctx context.Context, batch, marked, jobs int64, replaced []int64) error {
	for _, job := range replaced {
		if err := pg.Exec(ctx, l.tx, `DELETE FROM rote.row_marks WHERE job_id = $1`, job); err != nil {
			return err
		}
		if err := l.record(ctx, job, job); err != nil {
			return fmt.Errorf("mark the rows: %w", err)
		}
	}
	first, last := batch*pg.BatchSpan+1, batch*pg.BatchSpan+jobs
	for from := first + marked; from <= last; from += pageJobs {
		if err := l.record(ctx, from, min(from+pageJobs-1, last)); err != nil {
			return fmt.Errorf("mark the rows: %w", err)
		}
	}
	// Planned anew each time, for the table as large as it has just become.
	return pg.Exec(ctx, l.tx, `UPDATE rote.row_marks m SET copy = c.copy FROM (
			SELECT job_id, digest, copy AS was, row_number() OVER (PARTITION BY digest ORDER BY job_id) AS copy
			FROM rote.row_marks WHERE job_id BETWEEN $1 AND $2 AND contents IS NULL) c
		WHERE c.copy <> c.was AND m.job_id = c.job_id AND m.digest = c.digest`, pgx.QueryExecModeExec, first, last)
}

// record passes over bad rows, which have no URL and never run.
func (l *Ledger) record(ctx context.Context, first, last int64) error {
	var id int64
	var url string
	var row []byte
	var marks [][]any
	rows, _ := l.tx.Query(ctx, `SELECT id, url, input FROM rote.jobs WHERE id BETWEEN $1 AND $2 AND url <> ''`,
		pgx.QueryExecModeExec, first, last)
	_, err := pgx.ForEachRow(rows, []any{&id, &url, &row}, func() error {
		for _, m := range l.marker.marks(row, url) {
			marks = append(marks, []any{id, m.digest, l.taskID, m.contents})
		}
		return nil
	})
	if err == nil {
		_, err = l.tx.CopyFrom(ctx, pgx.Identifier{"rote", "row_marks"}, []string{"job_id", "digest", "task_id", "contents"},
			pgx.CopyFromRows(marks))
	}
	return err
}

// An Overlap counts the rows of a batch that other batches have too.
type Overlap struct {
	// Sent rows were or may have been sent. Pending ones have a job that has yet to send them.
	Sent, Pending int64
	// SentBy and PendingIn are the newest batches with such a row.
	SentBy, PendingIn int64
	// ByHand counts those of Sent that a person sent while recording the task. Only their jobs succeed with no attempt.
	ByHand int64
}

// Overlap compares a recorded batch with the task's others.
func (l *Ledger) Overlap(ctx context.Context, batch int64) (o Overlap, err error) {
	// Rolling back undoes the planner's settings, which the caller's transaction must not inherit.
	tx, err := l.tx.Begin(ctx)
	if err != nil {
		return o, err
	}
	err = pg.Indexed(ctx, tx, pg.Into(&o.Sent, &o.Pending, &o.SentBy, &o.PendingIn, &o.ByHand), `
		SELECT count(*) FILTER (WHERE sent), count(*) FILTER (WHERE NOT sent),
			coalesce(max(other) FILTER (WHERE sent) / $4, 0), coalesce(max(other) FILTER (WHERE NOT sent) / $4, 0),
			count(*) FILTER (WHERE by_hand)
		FROM (
			SELECT bool_or(o.sent) AS sent, bool_and(o.by_hand) AS by_hand, max(o.job_id) AS other
			FROM rote.row_marks own, LATERAL (
				SELECT m.job_id, j.id IS NULL OR `+wasSent+` AS sent,
						coalesce(j.state = 'succeeded' AND j.attempt = 0 AND j.intent_at IS NOT NULL, false) AS by_hand
					FROM rote.row_marks m LEFT JOIN rote.jobs j ON j.id = m.job_id
				WHERE m.digest = own.digest AND m.copy = own.copy AND m.job_id NOT BETWEEN $1 AND $2
					AND (SELECT lineage FROM rote.task_names WHERE id = m.task_id) = $3
						AND (j.finished_at IS NULL OR `+wasSent+`)
				ORDER BY m.job_id DESC LIMIT 1) o
			WHERE own.job_id BETWEEN $1 AND $2 GROUP BY own.job_id) found`,
		batch*pg.BatchSpan, (batch+1)*pg.BatchSpan-1, l.lineage, int64(pg.BatchSpan))
	return o, pg.Wrap("look for rows that were sent", errors.Join(err, tx.Rollback(ctx)))
}

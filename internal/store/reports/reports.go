// Package reports stores which batches have news to tell, and the changes
// that each run brought. It owns the tables reports and changes.
package reports

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/series"
)

// Request asks for a report on a schedule's batch, and for its results to go to the exports.
// A trigger asks for one on every batch whose task watches or notifies. Those of the batch's chain become the schedule's too.
func Request(ctx context.Context, tx pgx.Tx, batch int64, schedule string, exports []outbox.Target, format string) error {
	return pg.Exec(ctx, tx, `WITH earlier AS (UPDATE rote.reports SET schedule = $2 FROM rote.batches b
			WHERE b.id = $1 AND batch_id = ANY (b.chain) AND batch_id <> $1)
		INSERT INTO rote.reports (batch_id, schedule, exports, format) VALUES ($1, $2, $3, $4)
		ON CONFLICT (batch_id) DO UPDATE SET schedule = $2, exports = $3, format = $4`, batch, schedule, exports, format)
}

// Due returns the batches that have new suspect results, and those that have finished,
// are paused or need a person. If batch is not 0, it is the only one looked at for the latter.
func Due(ctx context.Context, db *pgxpool.Pool, batch int64) ([]int64, error) {
	return pg.Column[int64](ctx, db, `
		SELECT id FROM rote.reports JOIN rote.batches b ON id = batch_id WHERE pending AND $1 IN (0::bigint, id)
			AND (finished_at IS NOT NULL OR paused IS NOT NULL
				OR EXISTS (SELECT FROM rote.jobs j WHERE j.batch_id = b.id AND state IN ('waiting', 'in_doubt')))
		UNION SELECT batch_id FROM rote.reports WHERE doubted ORDER BY id`, batch)
}

// A Report is one batch's, locked by Tx.
type Report struct {
	Tx               pgx.Tx
	Batch            int64
	Schedule, Format string
	Exports          []outbox.Target
	// Pending is set until the batch's finish has been reported, and Suspect while there are suspect results to report.
	Pending, Suspect bool
	// Earlier is what comparing the batch came to before it was retried, if it was.
	Earlier series.Summary
}

// Lock calls f in a transaction, unless the batch has nothing to report. Without wait, it skips one that is locked.
func Lock(ctx context.Context, db *pgxpool.Pool, batch int64, wait bool, f func(*Report) error) error {
	query := `SELECT coalesce(schedule, ''), exports, format, pending, doubted, coalesce(summary, '{}')
		FROM rote.reports WHERE batch_id = $1 AND (pending OR doubted) FOR UPDATE`
	if !wait {
		query += ` SKIP LOCKED`
	}
	return pgx.BeginTxFunc(ctx, db, pg.Unattended, func(tx pgx.Tx) error {
		r := &Report{Tx: tx, Batch: batch}
		err := tx.QueryRow(ctx, query, batch).Scan(&r.Schedule, &r.Exports, &r.Format, &r.Pending, &r.Suspect, &r.Earlier)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		return f(r)
	})
}

// SuspectsReported clears Suspect, if the batch still has n suspect results.
// Results that are flagged from here on wait for the lock, and set it again.
func (r *Report) SuspectsReported(ctx context.Context, n int64) error {
	return pg.Exec(ctx, r.Tx, `UPDATE rote.reports SET doubted = (SELECT suspect FROM rote.batches WHERE id = $1) <> $2
		WHERE batch_id = $1`, r.Batch, n)
}

// StillFinished reports whether the batch has not been retried since it finished at the given time.
// A retry from here on waits for the lock, and makes the report pending again.
func (r *Report) StillFinished(ctx context.Context, at time.Time) (same bool, err error) {
	return pg.Value[bool](ctx, r.Tx, `SELECT finished_at IS NOT DISTINCT FROM $2
		FROM rote.batches WHERE id = $1`, r.Batch, at)
}

// AddChanges stores changes, each given as JSON.
func (r *Report) AddChanges(ctx context.Context, changes [][]byte) error {
	_, err := r.Tx.CopyFrom(ctx, pgx.Identifier{"rote", "changes"}, []string{"batch_id", "change"},
		pgx.CopyFromSlice(len(changes), func(i int) ([]any, error) { return []any{r.Batch, changes[i]}, nil }))
	return err
}

// Finish clears Pending, and stores the summary, which is nil for a task that watches nothing.
func (r *Report) Finish(ctx context.Context, summary *series.Summary) error {
	return pg.Exec(ctx, r.Tx, `UPDATE rote.reports SET pending = false, summary = $2 WHERE batch_id = $1`, r.Batch, summary)
}

// Summary returns what comparing a batch came to, or nil if its task watches nothing or it has yet to be compared.
func Summary(ctx context.Context, db *pgxpool.Pool, batch int64) (summary *series.Summary, err error) {
	return pg.Value[*series.Summary](ctx, db, `SELECT (SELECT summary FROM rote.reports WHERE batch_id = $1)`, batch)
}

// LastChange returns a schedule's latest batch that brought changes, or 0, and when it began.
func LastChange(ctx context.Context, db *pgxpool.Pool, schedule string) (batch int64, at time.Time, err error) {
	err = db.QueryRow(ctx, `SELECT batch_id, at FROM rote.ticks t WHERE schedule = $1
		AND EXISTS (SELECT FROM rote.changes c WHERE c.batch_id = t.batch_id)
		ORDER BY at DESC LIMIT 1`, schedule).Scan(&batch, &at)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, at, nil
	}
	return batch, at, err
}

// Changes yields the changes that a batch brought, in a stable order.
func Changes(ctx context.Context, db *pgxpool.Pool, batch int64) iter.Seq2[series.Change, error] {
	return func(yield func(series.Change, error) bool) {
		rows, _ := db.Query(ctx, `SELECT change FROM rote.changes WHERE batch_id = $1 ORDER BY n`, batch)
		defer rows.Close()
		for rows.Next() {
			if !yield(pgx.RowTo[series.Change](rows)) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			yield(series.Change{}, err)
		}
	}
}

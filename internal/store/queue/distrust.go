package queue

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// closingReplays is how many replays since its last audit make a batch close with one.
const closingReplays = 100

// reviewOf returns the statement that follows the storing of a group, in its transaction.
// See rote.review in the migrations.
func reviewOf(group []*settlement) pg.Statement {
	type use struct {
		recipe  int64
		version int32
	}
	var uses []use
	var batches, ids, recipes []int64
	var versions []int32
	for _, s := range group {
		if !slices.Contains(batches, s.job.Batch) {
			batches = append(batches, s.job.Batch)
		}
		if s.Recipe == 0 {
			continue
		}
		ids = append(ids, s.job.ID)
		if u := (use{s.Recipe, int32(s.RecipeVersion)}); !slices.Contains(uses, u) {
			uses, recipes, versions = append(uses, u), append(recipes, u.recipe), append(versions, u.version)
		}
	}
	return pg.Statement{SQL: `SELECT rote.review($1, $2, $3, $4, $5)`, Args: []any{batches, ids, recipes, versions, closingReplays}}
}

// Distrust flags one job's result as suspect, so that [Queue.Retry] can run it again.
func (q *Queue) Distrust(ctx context.Context, job int64) error {
	_, err := q.change(ctx, Target(job), `suspect = true`, `state = 'succeeded'`)
	return err
}

// Distrusted counts the results that a span has taken in.
type Distrusted struct {
	// Queued are read again. Flagged are those of finished batches, and stay as suspect.
	Queued, Flagged int64
}

// ApplySpan deals with the stored results in a bad span of a recipe. Later ones are refused
// as they are stored. A finished batch is opened again only if a worker would take it, no
// schedule has a later run in its place, and no person is there to ask for it.
func (q *Queue) ApplySpan(ctx context.Context, span int64) (d Distrusted, err error) {
	if _, err := q.db.Exec(ctx, `UPDATE rote.bad_spans SET finder = NULL WHERE id = $1`, span); err != nil {
		return d, fmt.Errorf("close the search for wrong results: %w", err)
	}
	// Whoever is storing results now may have looked before the span was in force.
	if _, err := q.db.Exec(ctx, `SELECT rote.lock_batches(ARRAY(SELECT id FROM rote.batches WHERE finished_at IS NULL))`); err != nil {
		return d, fmt.Errorf("wait for results that are being stored: %w", err)
	}
	type affected struct {
		ID, Total int64
		Again     bool
	}
	rows, _ := q.db.Query(ctx, `SELECT b.id, b.total, b.finished_at IS NULL OR NOT s.by_person
			AND EXISTS (SELECT FROM rote.workers WHERE batch_id IS NULL AND b.queue = ANY (queues) AND lease_until > now())
			AND NOT EXISTS (SELECT FROM rote.ticks WHERE batch_id = b.id)
		FROM rote.bad_spans s, rote.batches b
		WHERE s.id = $1 AND b.id >= s.from_job / $2 AND (b.finished_at IS NULL OR b.finished_at >= s.since) AND b.succeeded + b.failed > 0
		ORDER BY b.id DESC`, span, pg.BatchSpan)
	batches, err := pgx.CollectRows(rows, pgx.RowToStructByPos[affected])
	if err != nil {
		return d, fmt.Errorf("find the batches of a recipe's results: %w", err)
	}
	for _, b := range batches {
		count := &d.Flagged
		if b.Again {
			count = &d.Queued
		}
		for from, last := b.ID*pg.BatchSpan, b.ID*pg.BatchSpan+b.Total; from <= last; from += changeSpan {
			var n int64
			err := pg.Indexed(ctx, q.db, func(row pgx.Rows) error { return row.Scan(&n) },
				`SELECT rote.distrust(s, $2, $3, NULL, $4) FROM rote.bad_spans s WHERE id = $1 AND rote.lock_batches(ARRAY[$5::bigint])`,
				span, from, min(from+changeSpan-1, last), b.Again, b.ID)
			if *count += n; err != nil {
				return d, fmt.Errorf("take back the results of batch %d: %w", b.ID, err)
			}
		}
	}
	_, err = q.db.Exec(ctx, `UPDATE rote.bad_spans SET applied = true WHERE id = $1`, span)
	return d, err
}

// applyLeftSpans applies the spans of processes that stopped before they could.
func (q *Queue) applyLeftSpans(ctx context.Context) error {
	rows, _ := q.db.Query(ctx, `SELECT id FROM rote.bad_spans s WHERE NOT applied AND created_at < now() - interval '5 seconds'
		AND NOT EXISTS (SELECT FROM rote.jobs WHERE id = s.finder AND state = 'running' AND started_at < s.created_at)`)
	spans, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	for _, span := range spans {
		if err == nil {
			_, err = q.ApplySpan(ctx, span)
		}
	}
	return err
}

package queue

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
)

// Pruned counts what a prune removed, or would remove.
type Pruned struct{ Batches, Jobs int64 }

// A job in doubt waits for a person, however old it is.
const prunable = `finished_at < now() - $1::interval AND in_doubt = 0`

// Prunable counts what [Queue.Prune] would remove.
func (q *Queue) Prunable(ctx context.Context, age time.Duration) (p Pruned, err error) {
	err = q.db.QueryRow(ctx, `SELECT count(*), coalesce(sum(total), 0)::bigint FROM rote.batches
		WHERE `+prunable, age).Scan(&p.Batches, &p.Jobs)
	return p, err
}

// Prune removes the batches that finished longer ago than age, each whole or not at all. It keeps those with a job in
// doubt, and the marks of rows that were sent. Other tables follow by their foreign keys.
func (q *Queue) Prune(ctx context.Context, age time.Duration) (p Pruned, err error) {
	for {
		total := int64(-1)
		err := pg.Indexed(ctx, q.db, pg.Into(&total), `
			WITH b AS (
				DELETE FROM rote.batches WHERE id = (
					SELECT id FROM rote.batches WHERE `+prunable+` ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
				RETURNING id * 1000000000 AS base, total
			), marks AS (`+sent.DeleteUnsentMarks+`
			), attempts AS (
				DELETE FROM rote.attempts USING b WHERE job_id BETWEEN base AND base + total
			), jobs AS (
				DELETE FROM rote.jobs USING b WHERE id BETWEEN base AND base + total
			)
			SELECT total FROM b`, age)
		if err != nil || total < 0 {
			return p, pg.Wrap("prune", err)
		}
		p = Pruned{p.Batches + 1, p.Jobs + total}
	}
}

// pruneHourly prunes at the start and then about once an hour, if the worker has a retention.
func (r *runner) pruneHourly(ctx context.Context) {
	for ok := r.options.Retention > 0; ok; ok = pause(ctx, time.Hour/2+rand.N(time.Hour), nil) {
		if p, err := r.Prune(ctx, r.options.Retention); err != nil && ctx.Err() == nil {
			r.log.Warn().Err(err).Msg("cannot prune")
		} else if p.Batches > 0 {
			r.log.Info().Int64("batches", p.Batches).Int64("jobs", p.Jobs).Msg("pruned")
		}
	}
}

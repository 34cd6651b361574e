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

// A job in doubt waits for a person, however old it is, and a report or a message for a worker. One that has just been
// resolved may be about to be retried. The batches of a chain are kept as long as one of them is.
const prunable = `finished_at < now() - $1::interval AND NOT EXISTS (SELECT FROM rote.batches link
	WHERE link.id = ANY (batches.chain || batches.id) AND (
		(link.finished_at < now() - $1::interval AND link.in_doubt = 0) IS NOT TRUE
		OR EXISTS (SELECT FROM rote.resolutions WHERE batch_id = link.id AND decided_at >= now() - $1::interval)
		OR EXISTS (SELECT FROM rote.reports WHERE batch_id = link.id AND (pending OR doubted))
		OR EXISTS (SELECT FROM rote.outbox WHERE batch_id = link.id AND next_at IS NOT NULL)))`

// Prunable counts what [Queue.Prune] would remove.
func (q *Queue) Prunable(ctx context.Context, age time.Duration) (p Pruned, err error) {
	err = pg.Indexed(ctx, q.db, pg.Into(&p.Batches, &p.Jobs), `SELECT count(*), coalesce(sum(total), 0)::bigint
		FROM rote.batches WHERE `+prunable, age)
	return p, err
}

// removeBatches removes the next batches after $2, up to about $3 jobs, and leaves their jobs to [Queue.reclaim].
// Other tables follow by their foreign keys. A chain is known by its head, and stays whole if any of its batches is
// locked, or has changed since the statement began.
const removeBatches = `
WITH heads AS (
	SELECT id AS head, coalesce(chain, ARRAY[id]) AS links FROM rote.batches
	WHERE id > $2 AND coalesce(chain[1], id) = id AND ` + prunable + ` ORDER BY id LIMIT 500
), locked AS (
	SELECT head, links, b.total FROM heads JOIN rote.batches b ON b.id = ANY (links)
	WHERE b.xmin = (SELECT xmin FROM rote.batches seen WHERE seen.id = b.id) FOR UPDATE OF b SKIP LOCKED
), due AS (
	SELECT links, sum(sum(total)) OVER (ORDER BY head) - sum(total) AS before FROM locked
	GROUP BY head, links HAVING count(*) = cardinality(links)
), b AS (
	DELETE FROM rote.batches WHERE id = ANY (ARRAY(SELECT unnest(links) FROM due WHERE before < $3))
	RETURNING id, id * 1000000000 AS base, total, coalesce(chain[1], id) AS head
), marks AS (` + sent.DeleteUnsentMarks + `
), noted AS (
	INSERT INTO rote.pruned SELECT id, total FROM b WHERE total > 0
)
SELECT count(*), coalesce(sum(total), 0)::bigint, coalesce(max(head), 0) FROM b`

// Prune removes the batches that finished longer ago than age, each whole or not at all. It keeps those with a job in
// doubt, and the marks of rows that were sent. It works in short steps, and finishes what an interrupted prune has left.
func (q *Queue) Prune(ctx context.Context, age time.Duration) (p Pruned, err error) {
	for after := int64(0); ; {
		var step Pruned
		err := pg.Indexed(ctx, q.db, pg.Into(&step.Batches, &step.Jobs, &after), removeBatches, age, after, jobsPerDelete)
		if err != nil {
			return p, pg.Wrap("prune", err)
		}
		if step.Batches == 0 {
			return p, pg.Wrap("remove the jobs of pruned batches", q.reclaim(ctx))
		}
		p = Pruned{p.Batches + step.Batches, p.Jobs + step.Jobs}
	}
}

// applyRetention prunes at the start and then about once an hour, or twice in a retention that is shorter.
func (r *runner) applyRetention(ctx context.Context) {
	every := min(max(r.options.Retention/2, time.Second), time.Hour)
	for ok := r.options.Retention > 0; ok; ok = pause(ctx, every/2+rand.N(every), nil) {
		if p, err := r.Prune(ctx, r.options.Retention); err != nil && ctx.Err() == nil {
			r.log.Warn().Err(err).Msg("cannot prune")
		} else if p.Batches > 0 {
			r.log.Info().Int64("batches", p.Batches).Int64("jobs", p.Jobs).Msg("pruned")
		}
	}
}

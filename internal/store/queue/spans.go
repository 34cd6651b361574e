package queue

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// closingReplays is how many replays since its last audit make a batch close with one.
const closingReplays = 100

// reviewJobs follows finishJobs in its transaction. It queues again the results that are in a bad span,
// and a job for the closing audit of a batch that would finish. See rote.review in the migrations.
const reviewJobs = `SELECT rote.review($1, $2, $3, $4, $5)`

func reviewArgs(batches []int64, group []*transition) []any {
	var ids, recipes []int64
	var versions []int
	seen := map[[2]int64]bool{}
	for _, s := range group {
		if s.Recipe == 0 {
			continue
		}
		ids = append(ids, s.job.ID)
		if use := [2]int64{s.Recipe, int64(s.RecipeVersion)}; !seen[use] {
			seen[use], recipes, versions = true, append(recipes, s.Recipe), append(versions, s.RecipeVersion)
		}
	}
	return []any{batches, ids, recipes, versions, closingReplays}
}

// MarkSuspect flags the results of one or more jobs of a batch as suspect, so that [Queue.Retry] can run them again.
func (q *Queue) MarkSuspect(ctx context.Context, ids ...int64) error {
	_, err := q.change(ctx, Target(ids[0]/pg.BatchSpan), `suspect = true`, `state = 'succeeded' AND id = ANY ($4)`, ids)
	return err
}

// TakenBack calls f with the address and the row of each of a batch's jobs whose result is suspect, or is being read
// again in place of one that was. With replaced, those count too that have been read again, which the
// column earlier still tells.
func TakenBack(ctx context.Context, tx pg.Tx, batch int64, replaced bool, f func(url string, input []byte)) error {
	var url string
	var input []byte
	rows, _ := tx.Query(ctx, `SELECT url, input FROM rote.jobs WHERE id > $1 AND id < $2
		AND (suspect OR earlier IN ('suspect', 'taken_back') AND ($3 OR finished_at IS NULL))`,
		batch*pg.BatchSpan, (batch+1)*pg.BatchSpan, replaced)
	_, err := pgx.ForEachRow(rows, []any{&url, &input}, func() error { f(url, input); return nil })
	return err
}

// SpanCounts counts the results that were found in a span.
type SpanCounts struct {
	// Queued are read again. Flagged are those of finished batches, and stay as suspect.
	Queued, Flagged int64
}

// ApplySpan queues again, or flags, the stored results in a [cache.Span]. Later ones are refused
// as they are stored. A finished batch is opened again only if a worker would take it, it is not
// a schedule's (whose next run replaces it), and the span is not a person's (who can retry it).
func (q *Queue) ApplySpan(ctx context.Context, span int64) (d SpanCounts, err error) {
	recipes := cache.NewStore(q.db)
	if err := recipes.EnforceSpan(ctx, span); err != nil {
		return d, fmt.Errorf("close the search for wrong results: %w", err)
	}
	// Whoever is storing results now may have looked before the span was in force.
	_, err = q.db.Exec(ctx, `SELECT rote.lock_batches(ARRAY(SELECT id FROM rote.batches WHERE finished_at IS NULL))`)
	if err != nil {
		return d, fmt.Errorf("wait for results that are being stored: %w", err)
	}
	if _, err = q.db.Exec(ctx, distrustClosing, span); err != nil {
		return d, fmt.Errorf("take back the results that wait for an audit: %w", err)
	}
	type affected struct {
		ID, Total int64
		Again     bool
	}
	batches, err := pg.Rows[affected](ctx, q.db, `SELECT b.id, b.total, b.finished_at IS NULL OR NOT s.by_person
			AND EXISTS (SELECT FROM rote.workers WHERE batch_id IS NULL AND b.queue = ANY (queues) AND lease_until > now())
			AND NOT EXISTS (SELECT FROM rote.ticks WHERE batch_id = ANY (b.chain || b.id))
		FROM rote.bad_spans s, rote.batches b
		WHERE s.id = $1 AND b.id >= s.from_job / $2 AND (b.finished_at IS NULL OR b.finished_at >= s.since)
			AND b.succeeded + b.failed > 0 ORDER BY b.id DESC`, span, pg.BatchSpan)
	if err != nil {
		return d, fmt.Errorf("find the batches of a recipe's results: %w", err)
	}
	for _, b := range batches {
		count := &d.Flagged
		if b.Again {
			count = &d.Queued
		}
		for from, last := b.ID*pg.BatchSpan, b.ID*pg.BatchSpan+b.Total; from <= last; from += jobsPerChange {
			var n int64
			err := pg.Indexed(ctx, q.db, pg.Into(&n), `SELECT rote.distrust(s, $2, $3, NULL, $4) FROM rote.bad_spans s
				WHERE id = $1 AND rote.lock_batches(ARRAY[$5::bigint])`,
				span, from, min(from+jobsPerChange-1, last), b.Again, b.ID)
			if *count += n; err != nil {
				return d, fmt.Errorf("take back the results of batch %d: %w", b.ID, err)
			}
		}
	}
	return d, recipes.MarkSpanApplied(ctx, span)
}

// applyAbandonedSpans applies the spans of processes that stopped before they could.
func (q *Queue) applyAbandonedSpans(ctx context.Context) error {
	spans, err := pg.Column[int64](ctx, q.db, `SELECT id FROM rote.bad_spans s
		WHERE NOT applied AND created_at < now() - interval '5 seconds'
			AND NOT EXISTS (SELECT FROM rote.jobs WHERE id = s.finder AND state = 'running' AND started_at < s.created_at)`)
	for _, span := range spans {
		if err == nil {
			_, err = q.ApplySpan(ctx, span)
		}
	}
	return err
}

// A Replay is a stored result that a recipe replayed.
type Replay struct {
	Job       int64
	StartedAt time.Time
	// Copy is set if the data was kept from another job, and so was read before StartedAt.
	Copy bool
}

// maxReplays is how many of the latest [Queue.Replays] returns.
const maxReplays = 200_000

// Replays returns what a recipe has replayed since a time, in the order in which the jobs began.
func (q *Queue) Replays(ctx context.Context, recipe int64, since time.Time) ([]Replay, error) {
	replays, err := pg.Rows[Replay](ctx, q.db, `SELECT j.id, j.started_at, j.copied FROM rote.batches b, LATERAL (
			SELECT id, started_at, coalesce(kept IN ($5, $6), false) AS copied
			FROM rote.jobs WHERE id BETWEEN b.id * $4 AND b.id * $4 + b.total AND recipe_id = $1
				AND finished_at >= $2 AND state = 'succeeded' AND source = 'replay' AND NOT hidden OFFSET 0) j
		WHERE b.replayed > 0 AND (b.finished_at IS NULL OR b.finished_at >= $2)
		ORDER BY j.started_at DESC, j.id DESC LIMIT $3`,
		recipe, since, maxReplays, int64(pg.BatchSpan), jobs.KeptSamePage, jobs.KeptNotModified)
	slices.Reverse(replays)
	return replays, err
}

// Stored returns the address of a job, and its data as that was read. The data is nil if it has none.
func (q *Queue) Stored(ctx context.Context, job int64) (url string, data []byte, err error) {
	err = q.db.QueryRow(ctx, `SELECT url, coalesce(evidence->'read', data) FROM rote.jobs WHERE id = $1`, job).
		Scan(&url, &data)
	return url, data, err
}

// StartTimes returns when a job's batch was queued, and when its present attempt began, by the
// database's clock. For a job that is in no queue, both are now.
func (q *Queue) StartTimes(ctx context.Context, job *Job) (batch, attempt time.Time, err error) {
	err = q.db.QueryRow(ctx, `SELECT coalesce((SELECT created_at FROM rote.batches WHERE id = $1), now()),
		coalesce((SELECT started_at FROM rote.jobs WHERE id = $2), now())`, job.Batch, job.ID).Scan(&batch, &attempt)
	return batch, attempt, err
}

// IsLastOfLongBatch reports whether a job is the last row of a batch that is long enough to close with an audit.
func (q *Queue) IsLastOfLongBatch(ctx context.Context, job *Job) (last bool, err error) {
	if row := job.ID % pg.BatchSpan; row >= closingReplays {
		err = q.db.QueryRow(ctx, `SELECT total = $2 FROM rote.batches WHERE id = $1`, job.Batch, row).Scan(&last)
	}
	return last, err
}

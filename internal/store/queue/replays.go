package queue

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// A Replay is a stored result that a recipe replayed.
type Replay struct {
	Job       int64
	StartedAt time.Time
}

// maxReplays is how many of the latest [Queue.Replays] returns.
const maxReplays = 200_000

// Replays returns what a recipe has replayed since a time, in the order in which the jobs began.
func (q *Queue) Replays(ctx context.Context, recipe int64, since time.Time) ([]Replay, error) {
	rows, _ := q.db.Query(ctx, `SELECT j.id, j.started_at FROM rote.batches b, LATERAL (
			SELECT id, started_at FROM rote.jobs WHERE id BETWEEN b.id * $4 AND b.id * $4 + b.total
				AND recipe_id = $1 AND finished_at >= $2 AND state = 'succeeded' AND source = 'replay' AND NOT hidden OFFSET 0) j
		WHERE b.replayed > 0 AND (b.finished_at IS NULL OR b.finished_at >= $2) ORDER BY j.started_at DESC, j.id DESC LIMIT $3`,
		recipe, since, maxReplays, int64(pg.BatchSpan))
	replays, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Replay])
	slices.Reverse(replays)
	return replays, err
}

// Stored returns the address and the data of a job. The data is nil if it has none any more.
func (q *Queue) Stored(ctx context.Context, job int64) (url string, data []byte, err error) {
	err = q.db.QueryRow(ctx, `SELECT url, data FROM rote.jobs WHERE id = $1`, job).Scan(&url, &data)
	return url, data, err
}

// Began returns when a job's batch was queued, and when its present attempt began, by the
// database's clock. For a job that is in no queue, both are now.
func (q *Queue) Began(ctx context.Context, job *Job) (batch, attempt time.Time, err error) {
	err = q.db.QueryRow(ctx, `SELECT coalesce((SELECT created_at FROM rote.batches WHERE id = $1), now()),
		coalesce((SELECT started_at FROM rote.jobs WHERE id = $2), now())`, job.Batch, job.ID).Scan(&batch, &attempt)
	return batch, attempt, err
}

// IsLastOfMany reports whether a job is the last row of a batch that is long enough to close with an audit.
func (q *Queue) IsLastOfMany(ctx context.Context, job *Job) (last bool, err error) {
	if row := job.ID % pg.BatchSpan; row >= closingReplays {
		err = q.db.QueryRow(ctx, `SELECT total = $2 FROM rote.batches WHERE id = $1`, job.Batch, row).Scan(&last)
	}
	return last, err
}

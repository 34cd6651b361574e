package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A Batch is a batch's counts, and what follows from them.
type Batch struct {
	jobs.Status
	Rate        float64        `json:"jobs_per_second" doc:"Over about the last minute. It is 0 once the batch is finished."`
	SecondsLeft int64          `json:"seconds_left,omitempty" doc:"At that rate."`
	Failures    []Failure      `json:"failures" doc:"Failed jobs by cause, most first."`
	Schedule    string         `json:"schedule,omitempty" doc:"The schedule that made the batch."`
	Changes     *watch.Summary `json:"changes,omitempty" doc:"How the run differs from the ones before, if its task watches."`
}

// A Failure is the failed jobs that share an error code.
type Failure struct {
	Code    string `json:"code"`
	Count   int64  `json:"count"`
	Meaning string `json:"meaning"`
	Remedy  string `json:"remedy"`
	Example string `json:"example" doc:"The message of one of the jobs."`
}

// Batches lists batches, newest first.
func (in *Inspector) Batches(ctx context.Context, c Cursor) (Page[jobs.Status], error) {
	found, err := in.jobs.Batches(ctx, c.From, c.Limit+1)
	return paged(found, c, func(s jobs.Status) int64 { return s.Batch }), err
}

// Task returns the task that a batch was enqueued with.
func (in *Inspector) Task(ctx context.Context, batch int64) (*task.Task, error) {
	return in.jobs.Task(ctx, batch)
}

// Batch reads one batch.
func (in *Inspector) Batch(ctx context.Context, id int64) (b Batch, err error) {
	if b.Status, err = in.jobs.Status(ctx, id); err != nil {
		return b, err
	}
	err = in.db.QueryRow(ctx, `SELECT
		coalesce((SELECT sum(succeeded + failed) / greatest(extract(epoch FROM now() - greatest(min(at), $2)), 1)
			FROM rote.throughput WHERE batch_id = $1 AND at > now() - interval '1 minute'), 0),
		coalesce((SELECT schedule FROM rote.reports WHERE batch_id = $1), ''),
		(SELECT summary FROM rote.reports WHERE batch_id = $1)`, id, b.CreatedAt).Scan(&b.Rate, &b.Schedule, &b.Changes)
	if err != nil {
		return b, fmt.Errorf("read batch %d: %w", id, err)
	}
	if !b.FinishedAt.IsZero() {
		b.Rate = 0
	} else if b.Rate > 0 && b.PauseReason == "" {
		b.SecondsLeft = int64(math.Ceil(float64(b.Queued+b.Running) / b.Rate))
	}

	b.Failures = []Failure{}
	err = pg.Indexed(ctx, in.db, func(row pgx.Rows) error {
		var f Failure
		err := row.Scan(&f.Code, &f.Example)
		m := meaning(f.Code)
		f.Count, f.Meaning, f.Remedy = b.FailedByCode[f.Code], m.What, m.Remedy
		b.Failures = append(b.Failures, f)
		return err
	}, `SELECT code, coalesce((SELECT error_message FROM rote.jobs WHERE batch_id = $1 AND state = 'failed' AND error_code = code LIMIT 1), '')
		FROM unnest($2::text[]) AS code`, id, slices.Sorted(maps.Keys(b.FailedByCode)))
	slices.SortStableFunc(b.Failures, func(x, y Failure) int { return cmp.Compare(y.Count, x.Count) })
	return b, err
}

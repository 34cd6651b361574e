package queue

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// This file holds what handlers and reports need to know of a batch's jobs.

// StorageFault turns the error of a query into a job's fault. An outage of Postgres puts the job back at no cost. A
// statement that Postgres refuses may never pass, so that uses up retries. A fault with a code of its own stays as it is.
func StorageFault(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || fault.From(err).Code != fault.Internal {
		return err
	}
	if pg.Outage(err) {
		return fault.New(fault.Internal, "%w", err).After(time.Second)
	}
	return fault.New(fault.Internal, "%w", err).Retry()
}

// FirstURLs returns the addresses of a batch's first n rows.
func (q *Queue) FirstURLs(ctx context.Context, batch int64, n int) ([]string, error) {
	return pg.Column[string](ctx, q.db, `SELECT url FROM rote.jobs WHERE id BETWEEN $1 AND $1 + $2`, batch*pg.BatchSpan, n)
}

// CountAhead counts, up to a limit, the earlier rows of a job's batch that are queued or running.
func (q *Queue) CountAhead(ctx context.Context, j *Job, limit int) (ahead int, err error) {
	return pg.Value[int](ctx, q.db, `SELECT count(*) FROM (
			SELECT FROM rote.jobs WHERE state = 'running' AND batch_id = $1 AND id < $2
			UNION ALL SELECT FROM rote.jobs WHERE state = 'queued' AND batch_id = $1 AND id < $2 LIMIT $3) earlier`,
		j.Batch, j.ID, limit)
}

// JobsInDoubt returns the target's jobs in doubt, in order. t is the task of their batch.
func (q *Queue) JobsInDoubt(ctx context.Context, target Target, t *task.Task) ([]*Job, error) {
	return q.unclaimed(ctx, t, `SELECT id, url, input FROM rote.jobs
		WHERE batch_id = $1 AND state = 'in_doubt' AND $2 IN (id, batch_id) ORDER BY id`, target.Batch(), int64(target))
}

// SucceededAround returns the successful jobs whose commits came just before and just after that of j.
// It returns none unless j ended at least age ago.
func (q *Queue) SucceededAround(ctx context.Context, j *Job, age time.Duration) ([]*Job, error) {
	const succeeded = `SELECT j.id, j.url, j.input FROM rote.jobs j, doubt
		WHERE j.id > $3 AND j.id < $3::bigint + 1000000000 AND j.state = 'succeeded'`
	return q.unclaimed(ctx, j.Task, `WITH doubt AS (
			SELECT intent_at FROM rote.jobs WHERE id = $1 AND finished_at < now() - $2::interval)
		(`+succeeded+` AND j.intent_at <= doubt.intent_at ORDER BY j.intent_at DESC LIMIT 1) UNION ALL
		(`+succeeded+` AND j.intent_at > doubt.intent_at ORDER BY j.intent_at LIMIT 1)`,
		j.ID, age, Target(j.ID).Batch()*pg.BatchSpan)
}

// TakeAbandoned returns a job of the named queues that a lost worker has left in doubt, and whose task has a confirm
// page. It changes the job's error code, so that each is returned once. With none left, it returns nil.
func (q *Queue) TakeAbandoned(ctx context.Context, queues []string) (*Job, error) {
	found, err := q.unclaimed(ctx, nil, `UPDATE rote.jobs SET error_code = $3 WHERE error_code = $2 AND id = (
			SELECT j.id FROM rote.batches b
			JOIN rote.jobs j ON j.batch_id = b.id AND j.state = 'in_doubt' AND j.error_code = $2
			WHERE b.in_doubt > 0 AND b.queue = ANY ($1) AND b.task->'confirm' IS NOT NULL LIMIT 1)
		RETURNING id, url, input`, queues, string(fault.WorkerLost), string(fault.Unconfirmed))
	if len(found) == 0 {
		return nil, err
	}
	found[0].Task, err = q.Task(ctx, Target(found[0].ID).Batch())
	return found[0], err
}

// unclaimed makes jobs that no worker holds from a statement's id, url and input.
func (q *Queue) unclaimed(ctx context.Context, t *task.Task, statement string, args ...any) ([]*Job, error) {
	rows, _ := q.db.Query(ctx, statement, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Job, error) {
		job := &Job{Task: t}
		return job, row.Scan(&job.ID, &job.URL, &job.Input)
	})
}

// JobURLs calls f with the URL of each job of a batch.
func JobURLs(ctx context.Context, tx pgx.Tx, batch int64, f func(url string)) error {
	var url string
	rows, _ := tx.Query(ctx, `SELECT url FROM rote.jobs WHERE id > $1 AND id < $2`,
		batch*pg.BatchSpan, (batch+1)*pg.BatchSpan)
	_, err := pgx.ForEachRow(rows, []any{&url}, func() error { f(url); return nil })
	return err
}

// InputKeys returns the keys of a batch's input rows, in the order in which they first appear.
func InputKeys(ctx context.Context, db pg.Sender, batch int64, limit int) ([]string, error) {
	return pg.Column[string](ctx, db, `SELECT name
		FROM rote.jobs, json_object_keys(replace(input::text, '\u0000', '\u0020')::json) WITH ORDINALITY AS k(name, place)
		WHERE id > $1 AND id < $2 GROUP BY name ORDER BY min(id), min(place) LIMIT $3`,
		batch*pg.BatchSpan, (batch+1)*pg.BatchSpan, limit)
}

// A StoredJob is a job as its row has it. Unlike results, these include the hidden jobs of a crawl.
type StoredJob struct {
	ID                         int64
	URL, ErrorCode, Incomplete string
	// State is "suspect" for a result that rests on a recipe which was found wrong.
	State             jobs.State
	Input, Data, Meta []byte
	Hidden            bool
	// Filtered is set if the task's filter left out any of its records.
	Filtered bool
}

// StoredJobs returns a batch's jobs for the n rows after the first skip.
func StoredJobs(ctx context.Context, tx pgx.Tx, batch, skip, n int64) ([]StoredJob, error) {
	return pg.Rows[StoredJob](ctx, tx, `SELECT id, url, coalesce(error_code, ''), coalesce(incomplete, ''),
			CASE WHEN suspect THEN 'suspect' ELSE state::text END, input, data, meta, hidden,
			evidence->'filtered' IS NOT NULL
		FROM rote.jobs WHERE id > $1 AND id <= least($1::bigint + $2, $3) ORDER BY id`,
		batch*pg.BatchSpan+skip, n, (batch+1)*pg.BatchSpan)
}

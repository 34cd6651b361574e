package queue

import (
	"context"
	"strconv"
	"time"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// First returns the outcome of the earlier row of the job's batch that names the same page, or nil.
func (j *Job) First() *Earlier { return j.first }

// A firstRow is the job that reads a page for the later rows that name it too.
type firstRow struct {
	Earlier

	url       string
	input     task.Row
	state     jobs.State
	startedAt time.Time
	// dueIn is how long it still has to wait, if it is queued.
	dueIn time.Duration
}

// awaitFirst waits, on whichever worker that runs, for the first row with the job's page. It comes before all else, so
// that the job holds no isolation, login or lock that the other needs. If that row is not running, the job is put back.
func (r *runner) awaitFirst(ctx context.Context, j *Job) (err error) {
	if j.sameAs == nil || j.Closes || j.batch.keys == nil {
		return nil
	}
	id, keys := j.Batch*pg.BatchSpan+int64(*j.sameAs), j.batch.keys
	var first *firstRow
	settled := func() (bool, error) {
		if first, err = r.readFirst(ctx, id); err != nil {
			return false, err
		}
		// A job that is read again takes only what was read after it was queued again.
		if keys.Of(first.url, first.input) != keys.Of(j.URL, j.Input) || j.rerun && first.startedAt.Before(j.runAt) {
			first = nil
		}
		return first == nil || first.state != jobs.Running, nil
	}
	if done, _ := settled(); !done && err == nil {
		j.Idle(func() { err = clock.Poll(ctx, linger, settled) })
	}
	switch {
	case err != nil || first == nil:
		return StorageFault(err)
	case first.state == jobs.Queued && !j.rerun:
		return fault.New(fault.RateLimited, "waiting for job %d to read the same page", id).After(first.dueIn + 5*linger)
	case first.state == jobs.Succeeded || first.state == jobs.Failed:
		j.first = &first.Earlier
	}
	return nil
}

// readFirst shares one query between the jobs that ask at once.
func (r *runner) readFirst(ctx context.Context, id int64) (*firstRow, error) {
	shared, err, _ := r.firstRows.Do(strconv.FormatInt(id, 10), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
		defer cancel()
		f := new(firstRow)
		return f, f.scan(r.db.QueryRow(ctx, `SELECT `+earlierColumns+`, `+asRead+`, j.url, j.input,
				CASE WHEN j.suspect THEN 'suspect' ELSE j.state::text END, coalesce(j.started_at, 'epoch'),
				greatest(j.run_at - now(), '0')
			FROM rote.jobs j WHERE j.id = $1`, id), &f.url, (*[]byte)(&f.input), (*string)(&f.state), &f.startedAt, &f.dueIn)
	})
	first, _ := shared.(*firstRow)
	return first, pg.Wrap("read the first row with the same page", err)
}

// RowsOfPage returns a job, and then the others of its batch that the same recipe has read at the same address.
func (q *Queue) RowsOfPage(ctx context.Context, job int64) ([]int64, error) {
	base := Target(job).Batch() * pg.BatchSpan
	others, err := pg.Column[int64](ctx, q.db, `SELECT id FROM rote.jobs WHERE id BETWEEN $2 AND $3 AND id <> $1
		AND (url, recipe_id) = (SELECT url, recipe_id FROM rote.jobs WHERE id = $1)`, job, base, base+pg.BatchSpan-1)
	return append([]int64{job}, others...), pg.Wrap("find the rows with the same page", err)
}

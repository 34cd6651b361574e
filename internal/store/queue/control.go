package queue

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
)

// A Target is the id of a batch or of a job. The two never overlap.
type Target int64

// ParseTarget reads an id as people give it.
func ParseTarget(text string) (Target, error) {
	id, err := strconv.ParseInt(text, 10, 63)
	if err != nil || id <= 0 {
		return 0, fmt.Errorf("%q is not the id of a batch or a job, which is a number; `rote status` lists batches", text)
	}
	return Target(id), nil
}

// IsJob reports whether the target is one job.
func (t Target) IsJob() bool { return t >= pg.BatchSpan }

// Batch returns the batch that the target is, or is in.
func (t Target) Batch() int64 {
	if t.IsJob() {
		return int64(t) / pg.BatchSpan
	}
	return int64(t)
}

func (t Target) String() string {
	if t.IsJob() {
		return fmt.Sprint("job ", int64(t))
	}
	return fmt.Sprint("batch ", int64(t))
}

// jobsPerChange is how many jobs one statement of a command covers, so that
// workers never wait long for the batch's lock.
const jobsPerChange = 10_000

// change applies an UPDATE's SET and WHERE clauses to the target's jobs, and
// returns how many it changed. The clauses' own arguments start at $4.
func (q *Queue) change(ctx context.Context, t Target, set, where string, args ...any) (changed int64, err error) {
	return q.changeThen(ctx, t, set, where, `SELECT`, args...)
}

// changeThen is change with a further statement, which finds the id and the attempt of each job in "changed".
func (q *Queue) changeThen(ctx context.Context, t Target, set, where, then string, args ...any) (changed int64, err error) {
	sql := `WITH changed AS (UPDATE rote.jobs SET ` + set + `
		WHERE (SELECT rote.lock_batches(ARRAY[$1::bigint])) AND id BETWEEN $2 AND $3 AND ` + onlyShown(ctx, t, where) + `
		RETURNING id, attempt),
		followed AS (` + then + `) SELECT count(*) FROM changed`
	base := t.Batch() * pg.BatchSpan
	from, last := base+1, base+pg.BatchSpan-1
	if t.IsJob() {
		from, last = int64(t), int64(t)
	}
	for from <= last {
		// Read each time, since a crawl adds jobs as it goes.
		var total, n int64
		err := q.db.QueryRow(ctx, `SELECT total FROM rote.batches WHERE id = $1`, t.Batch()).Scan(&total)
		if errors.Is(err, pgx.ErrNoRows) || err == nil && t.IsJob() && (from == base || from > base+total) {
			return changed, fmt.Errorf("%v: %w", t, jobs.ErrNotFound)
		} else if err != nil || from > base+total {
			return changed, err
		}
		to := min(from+jobsPerChange-1, last, base+total)
		if err := pg.Indexed(ctx, q.db, pg.Into(&n), sql, append([]any{t.Batch(), from, to}, args...)...); err != nil {
			return changed, fmt.Errorf("change %v: %w", t, err)
		}
		changed, from = changed+n, to+1
	}
	return changed, nil
}

var (
	setFinished = `finished_at = now(), finish_order = nextval('rote.finish_order')`
	setQueued   = `state = 'queued', run_at = now(), error_code = NULL, error_message = NULL`
	// A job that was being read again ends with its earlier result, as suspect.
	setCanceled = `state = CASE WHEN ` + rereading + ` THEN 'succeeded' ELSE 'canceled' END::rote.job_state,
		suspect = ` + rereading + `, finished_at = CASE WHEN ` + rereading + ` THEN earlier_at ELSE now() END,
		finish_order = nextval('rote.finish_order'), worker_id = NULL,
		error_code = '` + string(fault.Canceled) + `', error_message = 'the job was canceled'`
)

const beingCanceled = "it is being canceled"

// Cancel ends the target's unfinished jobs, and returns how many. Running ones
// stop within a second or so. One that has begun its commit step is left to
// finish, since only then is its outcome known, and is canceled if it turns out to have sent nothing.
func (q *Queue) Cancel(ctx context.Context, t Target) (int64, error) {
	if !t.IsJob() {
		// Workers must not start the last jobs while the first are being canceled.
		if err := q.PauseBatch(ctx, t.Batch(), beingCanceled); err != nil {
			return 0, err
		}
	}
	if _, err := q.change(ctx, t, `canceled_attempt = attempt`, `state = 'running'`); err != nil {
		return 0, err
	}
	n, err := q.changeThen(ctx, t, setCanceled, `finished_at IS NULL AND intent_at IS NULL`, decide("refused"), caller(ctx))
	if err == nil && !t.IsJob() {
		_, err = q.db.Exec(ctx, `UPDATE rote.batches SET paused = NULL WHERE id = $1`, t.Batch())
	}
	return n, err
}

// PauseBatch keeps a batch's jobs from starting. Running ones finish. A batch
// that is already paused keeps its first reason.
func (q *Queue) PauseBatch(ctx context.Context, batch int64, reason string) error {
	found, err := pg.Changed(ctx, q.db, `UPDATE rote.batches SET paused = coalesce(paused, $2) WHERE id = $1`,
		batch, pg.Text(reason))
	if err == nil && !found {
		return fmt.Errorf("%v: %w", Target(batch), jobs.ErrNotFound)
	}
	return err
}

// PauseJob keeps a queued job from starting, and reports whether it was queued.
func (q *Queue) PauseJob(ctx context.Context, job int64) (bool, error) {
	n, err := q.change(ctx, Target(job), `state = 'paused'`, `state = 'queued'`)
	return n > 0, err
}

// Resume undoes the pause of a job, or of a batch and all its jobs, and reports
// whether there was one. A batch may then make max_model_calls calls again.
func (q *Queue) Resume(ctx context.Context, t Target) (bool, error) {
	n, err := q.change(ctx, t, `state = 'queued'`, `state = 'paused'`)
	if err != nil || t.IsJob() {
		return n > 0, err
	}
	tag, err := q.db.Exec(ctx, `UPDATE rote.batches SET paused = NULL, reserved_calls = 0
		WHERE id = $1 AND paused IS NOT NULL`, t.Batch())
	return n+tag.RowsAffected() > 0, err
}

// A Selection says which finished jobs to run again. The zero value means the failed ones.
type Selection struct {
	// With any of these set, failed jobs are left alone unless Failed is too.
	// Only with InDoubt does a job that may have acted run again, and it may then act twice.
	Failed, InDoubt, Canceled, Suspect bool
	// Codes keeps only jobs with one of these error codes.
	Codes []string
	// Jobs, unless nil, keeps only the jobs with these ids.
	Jobs []int64
}

// Retry queues finished jobs again with all their retries, and returns how
// many. Rows that were invalid at the enqueue stay failed. A suspect result stays until another replaces it.
func (q *Queue) Retry(ctx context.Context, t Target, s Selection) (int64, error) {
	s.Failed = s.Failed || !s.InDoubt && !s.Canceled && !s.Suspect
	return q.change(ctx, t, setQueued+`, finished_at = NULL, finish_order = NULL, intent_at = NULL, retries = 0, crashes = 0,
		suspect = false, hidden = false, approved = false, `+setEarlier,
		`(state = 'failed' AND $4 OR state = 'in_doubt' AND $5 OR state = 'canceled' AND $6 OR suspect AND $7)
		AND (intent_at IS NULL OR $5) AND url <> '' AND (coalesce(cardinality($8::text[]), 0) = 0 OR error_code = ANY ($8))
		AND ($9::bigint[] IS NULL OR id = ANY ($9))`,
		s.Failed, s.InDoubt, s.Canceled, s.Suspect, s.Codes, s.Jobs)
}

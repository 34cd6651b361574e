package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// queryTimeout bounds a statement, in case the server has vanished without a word.
const queryTimeout = 30 * time.Second

// The rows are found in jobs_queued and then updated by their place on disk, which their lock holds still.
// It changes no counter, so it needs none of the triggers on rote.jobs.
const claimJobs = `
UPDATE %[1]s SET state = 'running', worker_id = $1, attempt = attempt + 1, started_at = now()
WHERE ctid = ANY (ARRAY(
		SELECT ctid FROM %[1]s
		WHERE state = 'queued' AND batch_id = $2 AND (run_at, id) > ($3, $4) AND run_at <= now()
		ORDER BY run_at, id LIMIT $5 FOR NO KEY UPDATE SKIP LOCKED))
	AND EXISTS (SELECT FROM rote.batches WHERE id = $2 AND paused IS NULL AND handover IS DISTINCT FROM 'pending'
		AND (NOT attended OR $6))
	AND EXISTS (SELECT FROM rote.workers WHERE id = $1 AND lease_until > now())
RETURNING id, run_at, attempt, retries, crashes, approved, closes, url, input, meta, same_as, rerun, coalesce(earlier, ''),
	(SELECT host IS NOT NULL FROM rote.batches WHERE id = $2)`

// rewindAfter is how long a worker goes on from its last claim before it looks at the front of the queue again. The
// front holds jobs that were handed back, behind the index entries of all that are done and not yet vacuumed.
const rewindAfter = time.Second

// claim starts as many of the batch's jobs as the worker has capacity for. It reports
// how many, and whether more may be ready.
func (r *runner) claim(ctx context.Context, b *batch) (started int, more bool, err error) {
	r.mu.Lock()
	want, _ := r.capacity(b.lane, b)
	b.used = time.Now()
	r.mu.Unlock()
	if want == 0 || ctx.Err() != nil {
		return 0, true, nil
	}
	if time.Since(b.rewound) > rewindAfter {
		b.afterTime, b.afterID, b.rewound = time.Time{}, 0, time.Now()
	}

	r.claiming.RLock()
	defer r.claiming.RUnlock()
	// A stop does not interrupt the statement, which could leave jobs claimed but not started.
	query, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { pause(query, time.Second, nil); cancel() })()
	claimed := make([]*Job, 0, want)
	earlier := new(lookup)
	lastTime, lastID := b.afterTime, b.afterID
	err = pg.Indexed(query, r.db, func(row pgx.Rows) error {
		j := &Job{Batch: b.id, Task: b.task, runner: r, batch: b, lookup: earlier}
		err := row.Scan(&j.ID, &j.runAt, &j.Attempt, &j.retries, &j.crashes, &j.Approved, &j.Closes, &j.URL,
			(*[]byte)(&j.Input), (*[]byte)(&j.Meta), &j.sameAs, &j.rerun, &j.earlier, &j.OneHost)
		if cmp.Or(j.runAt.Compare(lastTime), cmp.Compare(j.ID, lastID)) > 0 {
			lastTime, lastID = j.runAt, j.ID
		}
		claimed = append(claimed, j)
		return err
	}, fmt.Sprintf(claimJobs, b.partition.Jobs()), r.id, b.id, b.afterTime, b.afterID, want, r.options.Attended)
	if err != nil {
		return 0, false, fmt.Errorf("claim jobs of batch %d: %w", b.id, err)
	}
	b.afterTime, b.afterID = lastTime, lastID
	if len(claimed) < want {
		b.rewound = time.Time{}
	}
	if len(claimed) > 0 {
		slices.SortFunc(claimed, func(a, b *Job) int { return cmp.Compare(a.ID, b.ID) })
		earlier.jobs = claimed
		r.start(ctx, b, claimed)
	}
	return len(claimed), len(claimed) == want, nil
}

// load returns a batch, whose task is parsed once for as long as the worker keeps taking from it.
func (r *runner) load(ctx context.Context, id int64) (*batch, error) {
	r.mu.Lock()
	b := r.batches[id]
	r.mu.Unlock()
	if b != nil {
		return b, nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	t, err := r.Task(ctx, id)
	if err != nil {
		if ctx.Err() == nil && !pg.Outage(err) && !errors.Is(err, jobs.ErrNotFound) {
			// Its jobs are kept for a worker that can read it.
			err = errors.Join(err, r.PauseBatch(ctx, id, fmt.Sprintf("worker %s cannot read its task: %v", r.name, err)))
		}
		return nil, err
	}
	b = &batch{id: id, task: t, lane: r.http, used: time.Now()}
	var browser bool
	var host string
	err = r.db.QueryRow(ctx, `SELECT browser, coalesce(host, '') FROM rote.batches WHERE id = $1`, id).Scan(&browser, &host)
	if err == nil {
		b.partition, err = pg.PartitionOf(ctx, r.db, id)
	}
	if err != nil {
		return nil, fmt.Errorf("read batch %d: %w", id, err)
	}
	if err := r.loadPages(ctx, b); err != nil {
		return nil, err
	}
	limits := t.OptionsFor(host)
	b.oneHost, b.interval, b.concurrency = host != "", limits.Rate.Interval(), limits.Concurrency
	if browser {
		b.lane = r.browser
	}
	if t.Render != task.RenderNever {
		b.rendered = renderedStreak
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for id, old := range r.batches {
		if old.held == 0 && time.Since(old.used) > time.Minute {
			delete(r.batches, id)
		}
	}
	r.batches[id] = b
	return b, nil
}

// serveBatch feeds the worker from one batch, until that is finished or paused, or waits for the batch before it.
func (r *runner) serveBatch(ctx context.Context, id int64) error {
	b, err := r.load(ctx, id)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		r.awaitCapacity(ctx, b.lane, b)
		_, more, err := r.claim(ctx, b)
		if more {
			continue
		}
		if err == nil {
			r.mu.Lock()
			idle := len(r.held) == 0
			r.mu.Unlock()
			var over bool
			err = r.db.QueryRow(ctx, `SELECT finished_at IS NOT NULL OR $2 AND (paused IS NOT NULL
				OR handover IS NOT DISTINCT FROM 'pending') FROM rote.batches WHERE id = $1`, id, idle).Scan(&over)
			if over || errors.Is(err, pgx.ErrNoRows) {
				return nil
			}
		}
		if err != nil && ctx.Err() == nil {
			if !pg.Outage(err) {
				return err
			}
			r.outages.Warn().Err(err).Msg("Postgres is away; trying again")
		}
		pause(ctx, 100*time.Millisecond, r.stored)
	}
	return nil
}

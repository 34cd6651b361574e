package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/pg"
)

func (r *runner) heartbeat() time.Duration { return r.options.Lease / 12 }

// keepLease renews the worker's lease, taken at since, until ctx ends.
//
// When the lease is about to expire, the attempts that another worker would repeat are canceled. Those with an
// intent go on: no worker runs them again, and stopping one would turn an outcome that can be known into doubt.
func (r *runner) keepLease(ctx context.Context, since time.Time) {
	renew := func(call context.Context) (bool, error) {
		err := r.renew(call)
		if err != nil && ctx.Err() == nil {
			r.outages.Warn().Err(err).Msg("cannot renew the lease; trying again")
		}
		return true, err
	}
	// Nobody else takes a worker's row, so after an expiry a renewal is enough to go on.
	for ; ; since = time.Now() {
		held, _ := lease.Lease{Term: r.options.Lease, Interval: r.heartbeat(), Renew: renew}.Keep(ctx, since)
		if <-held.Done(); ctx.Err() != nil {
			return
		}
		r.cancelJobs(func(j *Job) bool { return !j.intended })
	}
}

func (r *runner) renew(ctx context.Context) error {
	var report []byte
	if r.options.Report != nil {
		report, _ = json.Marshal(r.options.Report()) // A lease matters more than its report.
	}
	r.mu.Lock()
	running := len(r.held)
	r.mu.Unlock()
	// The row is gone if the worker was away for long.
	return pg.Exec(ctx, r.db, `INSERT INTO rote.workers (id, name, queues, batch_id, lease_until, running, report)
		OVERRIDING SYSTEM VALUE VALUES ($1, $2, $3, $4, now() + $5::interval, $6, $7)
		ON CONFLICT (id) DO UPDATE SET seen_at = now(), lease_until = excluded.lease_until, running = $6, report = $7`,
		r.id, r.name, r.options.Queues, r.onlyBatch, r.options.Lease, running, report)
}

// reconcile keeps the jobs that Postgres shows as running in step with what is running: this
// worker's, and those of workers whose lease has run out.
func (r *runner) reconcile(ctx context.Context) {
	var outage time.Time
	for pause(ctx, r.heartbeat(), nil) {
		r.endOverdue()
		r.trimSpares()
		query, cancel := context.WithTimeout(ctx, queryTimeout)
		err := r.syncHeld(query)
		// After an outage, the others have had no chance to renew either.
		if err == nil && time.Since(outage) > r.options.Lease/3 {
			err = cmp.Or(r.reap(query), r.applyAbandonedSpans(query))
		}
		cancel()
		if err != nil && ctx.Err() == nil {
			outage = time.Now()
			r.outages.Warn().Err(err).Msg("cannot reconcile jobs; trying again")
		}
	}
}

// syncHeld stops the attempts that are no longer this worker's, and hands back
// jobs whose claim was committed though its answer never came.
func (r *runner) syncHeld(ctx context.Context) error {
	// No claim is under way now, so each of this worker's jobs is in held or was never started.
	r.claiming.Lock()
	r.mu.Lock()
	held := maps.Clone(r.held)
	r.mu.Unlock()
	var strays []int64
	inPausedBatch := map[*Job]bool{}
	err := pg.Indexed(ctx, r.db, func(row pgx.Rows) error {
		var id attemptID
		var paused bool
		err := row.Scan(&id.job, &id.attempt, &paused)
		if j := held[id]; j == nil {
			strays = append(strays, id.job)
		} else if paused {
			inPausedBatch[j] = true
		}
		delete(held, id)
		return err
	}, `SELECT id, attempt,
			batch_id = ANY (ARRAY(SELECT id FROM rote.batches WHERE finished_at IS NULL AND paused IS NOT NULL))
		FROM rote.jobs WHERE state = 'running' AND worker_id = $1`, r.id)
	if err == nil && len(strays) > 0 {
		_, err = r.takeBack(ctx, r.id, strays, false)
	}
	r.claiming.Unlock()
	if err != nil {
		return err
	}
	r.cancelJobs(func(j *Job) bool {
		// A job of a paused batch is handed back while it waits for its first page. An idle job does not change Visits.
		return held[attemptID{j.ID, j.Attempt}] != nil || inPausedBatch[j] && j.idle > 0 && j.Visits == 0 && !j.intended
	})
	return nil
}

// reap takes back the jobs of workers whose lease has run out.
func (r *runner) reap(ctx context.Context) error {
	lost, err := pg.Column[int64](ctx, r.db, `SELECT id FROM rote.workers WHERE lease_until < now() AND id <> $1`, r.id)
	if err != nil {
		return err
	}
	for _, worker := range lost {
		n, err := r.takeBack(ctx, worker, nil, true)
		if err != nil {
			return err
		}
		if n > 0 {
			r.log.Warn().Int64("worker", worker).Int("jobs", n).Msg("took back the jobs of a worker that stopped answering")
		}
		// The row stays a while, in case a last claim of that worker's was still under way.
		_, err = r.db.Exec(ctx, `DELETE FROM rote.workers w WHERE id = $1 AND lease_until < now() - interval '1 minute'
			AND NOT EXISTS (SELECT FROM rote.jobs WHERE state = 'running' AND worker_id = w.id)`, worker)
		if err != nil {
			return err
		}
	}
	return nil
}

// A job's intent is read under its row's lock, so one that is recorded at the
// same moment either counts here or is fenced out.
const takeBackJobs = `
WITH found AS (
	SELECT id, batch_id FROM rote.jobs WHERE state = 'running' AND worker_id = $1
		AND ($2::bigint[] IS NULL OR id = ANY ($2))
), taken AS (
	UPDATE rote.jobs j SET worker_id = NULL,
		state = CASE WHEN intent_at IS NULL THEN 'queued' ELSE 'in_doubt' END::rote.job_state,
		data = CASE WHEN intent_at IS NULL THEN data END,
		crashes = CASE WHEN $3 AND crashes < $4 THEN crashes + 1 ELSE crashes END,
		finished_at = CASE WHEN intent_at IS NOT NULL THEN now() END,
		finish_order = CASE WHEN intent_at IS NOT NULL THEN nextval('rote.finish_order') END,
		error_code = $5, error_message = CASE WHEN intent_at IS NULL THEN 'the worker stopped answering'
			ELSE 'the worker stopped answering after the commit step began, '
				|| 'so the site may or may not have acted' END
	FROM found
	WHERE (SELECT rote.lock_batches(array_agg(DISTINCT batch_id)) FROM found) AND j.id = found.id AND j.worker_id = $1
	RETURNING j.id, j.attempt, j.started_at, j.state, j.error_code, j.error_message
), recorded AS (
	INSERT INTO rote.attempts (job_id, attempt, worker, started_at, state, error_code, error_message)
	SELECT id, attempt, coalesce((SELECT name FROM rote.workers WHERE id = $1), ''),
		started_at, state, error_code, error_message FROM taken
)
SELECT count(*) FROM taken`

// takeBack ends a worker's attempts at some jobs, or at all if ids is nil. They
// keep their places and retries, unless they may have acted.
func (r *runner) takeBack(ctx context.Context, worker int64, ids []int64, crashed bool) (n int, err error) {
	err = pg.Indexed(ctx, r.db, pg.Into(&n), takeBackJobs, worker, ids, crashed, crashesToSuspect, string(fault.WorkerLost))
	return n, pg.Wrap("take back a worker's jobs", err)
}

// deregister hands back whatever the worker still holds. If it cannot, its lease runs out.
func (r *runner) deregister(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := r.takeBack(ctx, r.id, nil, false)
	if err == nil {
		_, err = r.db.Exec(ctx, `DELETE FROM rote.workers WHERE id = $1`, r.id)
	}
	if err != nil {
		r.log.Warn().Err(err).Msg("cannot deregister; other workers take over when the lease ends")
	}
}

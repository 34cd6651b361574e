package queue

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

// This file holds the statements that store outcomes. commit.go decides when.

const replaceResult = `
		state = o.state::rote.job_state, finished_at = CASE WHEN o.state NOT IN ('queued', 'waiting') THEN now() END,
		data = o.data::json, evidence = o.evidence::json, hidden = o.hidden,
		incomplete = nullif(o.incomplete, ''), source = nullif(o.source, ''), engine = nullif(o.engine, ''),
		recipe_id = nullif(o.recipe, 0), recipe_version = nullif(o.version, 0),
		kept = nullif(o.kept, ''), page_key = o.page_key, memo = o.memo::json, reading = o.reading::json,`

// finishJobs stores outcomes in one partition, with either replaceResult or keepResult, and counts them. The fence is the
// worker and the attempt. It leaves out the state, which follows from them, so that only the primary key can serve the join.
const finishJobs = `WITH stored AS (UPDATE %[1]s j SET %[2]s
		worker_id = NULL, retries = o.retries, crashes = o.crashes, meta = coalesce(o.meta::json, j.meta),
		run_at = CASE WHEN o.delay > 0 THEN now() + o.delay * interval '1 microsecond' ELSE j.run_at END,
		intent_at = CASE WHEN o.state IN ('succeeded', 'in_doubt') THEN j.intent_at END,
		finish_order = CASE WHEN o.state NOT IN ('queued', 'waiting') THEN nextval('rote.finish_order') END,
		error_code = nullif(o.code, ''), error_message = nullif(o.message, ''), model_calls = j.model_calls + o.calls,
		prompt_tokens = j.prompt_tokens + o.prompt, completion_tokens = j.completion_tokens + o.completion,
		rerun = j.rerun OR o.state NOT IN ('queued', 'waiting')
	FROM (%[4]s) o
	WHERE (SELECT rote.lock_batches($3)) AND j.id = o.id AND j.attempt = o.attempt AND j.worker_id = $1
	RETURNING j.id, j.attempt, j.started_at, j.batch_id, j.state AS final, j.source AS read_by, j.suspect, j.hidden,
		o.state, o.source, o.engine, o.calls, o.prompt, o.completion, o.code, o.message, o.recorded, o.trace
), recorded AS (
	INSERT INTO %[3]s
		(job_id, attempt, worker, started_at, state, source, engine, model_calls, error_code, error_message, trace)
	SELECT id, attempt, $2, started_at, state::rote.job_state, nullif(source, ''), nullif(engine, ''), calls,
		nullif(code, ''), nullif(message, ''), trace::json
	FROM stored WHERE recorded
)
SELECT array_agg(id) FILTER (WHERE $4), array_agg(attempt) FILTER (WHERE $4), rote.count_jobs(batch_id,
	count(*) FILTER (WHERE final = 'succeeded'), count(*) FILTER (WHERE final = 'failed'),
	count(*) FILTER (WHERE final = 'in_doubt'), 0, count(*) FILTER (WHERE final = 'succeeded' AND read_by = 'replay'),
	count(*) FILTER (WHERE final = 'succeeded' AND read_by = 'skipped' AND NOT suspect),
	count(*) FILTER (WHERE suspect), count(*) FILTER (WHERE hidden), sum(calls), sum(prompt), sum(completion))
FROM stored GROUP BY batch_id`

// A statement is one of the forms of finishJobs.
type statement struct {
	pg.Partition

	keeps, usual bool
	// large gives such batches a plan of their own, since one that was made for a nearly empty partition may read all of it.
	large bool
}

const (
	// leastSplit is the size from which a group gains by storing its usual outcomes apart from the others.
	leastSplit = 64
	largeBatch = 1000
)

// write stores a group, in a statement for each kind of outcome that it has.
func (r *runner) write(ctx context.Context, group []*transition) error {
	parts := map[statement][]*transition{}
	for _, s := range group {
		form := statement{s.job.batch.partition, s.keeps, len(group) >= leastSplit && s.isUsual(),
			s.job.ID%pg.BatchSpan > largeBatch}
		parts[form] = append(parts[form], s)
	}
	for form, part := range parts {
		if err := r.writeWith(ctx, form, part); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) writeWith(ctx context.Context, form statement, group []*transition) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	followed := slices.ContainsFunc(group, func(s *transition) bool { return s.Then != nil })
	var batches []int64
	for _, s := range group {
		if !slices.Contains(batches, s.job.Batch) {
			batches = append(batches, s.job.Batch)
		}
	}
	result := replaceResult
	if form.keeps {
		result = keepResult
	}
	rows, args := outcomeRows(group, form.usual, []any{r.id, r.name, batches, followed})
	finish := fmt.Sprintf(finishJobs, form.Jobs(), result, form.Attempts(), rows) + fmt.Sprint(" -- large: ", form.large)
	review := reviewArgs(batches, group)
	if !followed {
		// One round trip: a worker that freezes cannot be left holding the batch's lock.
		both := pg.IndexedBatch(nil, finish, args...)
		both.Queue(reviewJobs, review...)
		return r.db.SendBatch(ctx, both).Close()
	}
	return r.transact(ctx, func(tx pgx.Tx) error {
		stored := map[attemptID]bool{}
		err := pg.Indexed(ctx, tx, func(row pgx.Rows) error {
			var ids []int64
			var attempts []int
			err := row.Scan(&ids, &attempts, nil)
			for i, attempt := range attempts {
				stored[attemptID{ids[i], attempt}] = true
			}
			return err
		}, finish, args...)
		for _, s := range group {
			if err == nil && s.Then != nil && stored[attemptID{s.job.ID, s.job.Attempt}] {
				err = s.Then(ctx, tx)
			}
		}
		if err == nil {
			_, err = tx.Exec(ctx, reviewJobs, review...)
		}
		return err
	})
}

// transact runs f in a transaction that Postgres ends if this process freezes in it.
func (q *Queue) transact(ctx context.Context, f func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, q.db, pg.Unattended, f)
}

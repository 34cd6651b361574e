package queue

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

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
	FROM unnest($4::bigint[], $5::int[], $6::text[], $7::int[], $8::int[], $9::bigint[], $10::text[], $11::text[],
			$12::text[], $13::text[], $14::text[], $15::text[], $16::text[], $17::text[], $18::bigint[], $19::int[],
			$20::int[], $21::int[], $22::int[], $23::bool[], $24::text[], $25::bool[],
			$27::text[], $28::bytea[], $29::text[], $30::text[])
		AS o(id, attempt, state, retries, crashes, delay, data, evidence, meta, incomplete,
			source, engine, code, message, recipe, version, calls, prompt, completion, recorded, trace, hidden,
			kept, page_key, memo, reading)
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
SELECT array_agg(id) FILTER (WHERE $26), array_agg(attempt) FILTER (WHERE $26), rote.count_jobs(batch_id,
	count(*) FILTER (WHERE final = 'succeeded'), count(*) FILTER (WHERE final = 'failed'),
	count(*) FILTER (WHERE final = 'in_doubt'), 0, count(*) FILTER (WHERE final = 'succeeded' AND read_by = 'replay'),
	count(*) FILTER (WHERE final = 'succeeded' AND read_by = 'skipped' AND NOT suspect),
	count(*) FILTER (WHERE suspect), count(*) FILTER (WHERE hidden), sum(calls), sum(prompt), sum(completion))
FROM stored GROUP BY batch_id`

func column[T any](group []*transition, field func(*transition) T) pgtype.FlatArray[T] {
	values := make([]T, len(group))
	for i, s := range group {
		values[i] = field(s)
	}
	return values
}

// write stores a group. Nearly always, it is all in one partition and none of it keeps an earlier result, and that
// takes one statement.
func (r *runner) write(ctx context.Context, group []*transition) error {
	type kind struct {
		partition
		result string
	}
	kinds := map[kind][]*transition{}
	for _, s := range group {
		k := kind{s.job.batch.partition, replaceResult}
		if s.keeps {
			k.result = keepResult
		}
		kinds[k] = append(kinds[k], s)
	}
	for k, part := range kinds {
		if err := r.writeWith(ctx, fmt.Sprintf(finishJobs, k.jobs(), k.result, k.attempts()), part); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) writeWith(ctx context.Context, finish string, group []*transition) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	type S = *transition
	followed := slices.ContainsFunc(group, func(s S) bool { return s.Then != nil })
	text := func(field func(S) string) any { return column(group, field) }
	json := func(field func(S) []byte) any { return column(group, field) }
	number := func(field func(S) int) any { return column(group, func(s S) int32 { return int32(field(s)) }) }
	flag := func(field func(S) bool) any { return column(group, field) }
	batches := column(group, func(s S) int64 { return s.job.Batch })
	slices.Sort(batches)
	batches = slices.Compact(batches)
	args := []any{
		r.id, r.name, batches, column(group, func(s S) int64 { return s.job.ID }),
		number(func(s S) int { return s.job.Attempt }), text(func(s S) string { return string(s.state) }),
		number(func(s S) int { return s.retries }), number(func(s S) int { return s.crashes }),
		column(group, func(s S) int64 { return s.delay.Microseconds() }), json(func(s S) []byte { return s.Data }),
		json(func(s S) []byte { return s.Evidence }), json(func(s S) []byte { return s.Meta }),
		text(func(s S) string { return s.Incomplete }), text(func(s S) string { return s.Source }),
		text(func(s S) string { return s.Engine }), text(func(s S) string { return string(s.code) }),
		text(func(s S) string { return s.message }), column(group, func(s S) int64 { return s.Recipe }),
		number(func(s S) int { return s.RecipeVersion }), number(func(s S) int { return s.ModelCalls }),
		number(func(s S) int { return s.PromptTokens }), number(func(s S) int { return s.CompletionTokens }),
		flag(func(s S) bool { return s.recorded }), json(func(s S) []byte { return s.Trace }),
		flag(func(s S) bool { return s.Hidden }), followed,
		text(func(s S) string { return s.Kept }), json(func(s S) []byte { return s.pageKey }),
		json(func(s S) []byte { return s.Memo }), json(func(s S) []byte { return s.Reading }),
	}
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

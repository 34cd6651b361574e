package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/task"
)

// A Handler does one attempt at a job. Its context ends when the job is
// canceled or given to another worker, and when this worker stops.
type Handler func(context.Context, *Job) Outcome

// A Job is one attempt at one row. A Job built by hand, for a test or a dry
// run, belongs to no queue: its Idle just waits, and its Intend stores nothing.
type Job struct {
	ID, Batch int64
	// Task is shared by the batch's jobs, and must not be changed.
	Task  *task.Task
	Input task.Row
	URL   string
	// Attempt counts from 1. Attempts that were put back count too.
	Attempt int
	// Meta is what [Child.Meta] or an earlier [Outcome.Meta] held.
	Meta json.RawMessage
	// Approved means that a person has let the job go on after [Outcome.Await].
	Approved bool
	// Closes means that the job has been queued again for the audit that ends a long batch.
	Closes bool
	// OneHost means that every job of the batch is for this job's host, so
	// that putting it back would not let another host's job start.
	OneHost bool
	// Visits counts the page loads that this attempt has been allowed to begin. After
	// the first, putting the job back would waste work.
	Visits int

	runner           *runner
	batch            *batch
	cancel           context.CancelFunc
	retries, crashes int
	runAt            time.Time
	// sameAs and rerun are as in its row. first and lookup hold what other jobs made of its page.
	sameAs *int32
	rerun  bool
	first  *Earlier
	lookup *lookup
	// earlier says what the job still holds from before it was queued again, if anything.
	earlier string

	// Guarded by runner.mu.
	idle      int       // waits in progress
	busySince time.Time // the start of the attempt, or the end of its last wait
	intended  bool
	retracted bool
	isolated  bool // it holds runner.isolated
	ended     bool // it has an outcome, though its handler may not have returned
}

// An Outcome is what an attempt came to.
type Outcome struct {
	// Data is the result of a job that succeeded. NUL characters are dropped from it.
	Data json.RawMessage
	// Err decides the job's fate if it is a *fault.Error: to fail, to be retried or to be put back. Any other error is
	// retried. While an intent stands, every error leaves the job in doubt.
	Err error
	// InDoubt ends the job in doubt, with Err as the reason, even with no intent.
	InDoubt bool
	// Await parks the job, with this as the reason, until a person approves it.
	Await string

	// Source is "replay" for a job that counts as replayed. Engine is "http" or "browser".
	Source, Engine string
	// The usage of this attempt, which is added to that of the earlier ones.
	ModelCalls, PromptTokens, CompletionTokens int
	// Recipe is 0 if none was used.
	Recipe        int64
	RecipeVersion int
	// Evidence says where the values came from. It is stored with every job, so keep it small.
	Evidence json.RawMessage
	// Incomplete says why a list in Data is cut short.
	Incomplete string
	// Hidden leaves a job that succeeded out of the batch's results.
	Hidden bool
	// Reading is what the page held, before anything of the row or the crawl was added. Other jobs may keep it: those
	// of later runs if there is a Memo, which comes back as [Earlier.Memo]. Kept is as in [jobs.Result].
	Reading, Memo json.RawMessage
	Kept          string
	// Trace is stored with the attempt.
	Trace json.RawMessage
	// Meta, if set, replaces the job's own for later attempts.
	Meta json.RawMessage

	// Then runs in the transaction that stores this outcome, unless the job is no longer this attempt's. The batch's
	// row is locked meanwhile, so it must be quick. It runs again if the transaction does.
	Then func(context.Context, pgx.Tx) error
}

// Also returns the outcome with f to run after its Then.
func (o Outcome) Also(f func(context.Context, pgx.Tx) error) Outcome {
	first := o.Then
	o.Then = func(ctx context.Context, tx pgx.Tx) error {
		if first != nil {
			if err := first(ctx, tx); err != nil {
				return err
			}
		}
		return f(ctx, tx)
	}
	return o
}

// unlessCanceled keeps a job that has withdrawn its intent from running again, if it was canceled while the intent stood.
func (j *Job) unlessCanceled(o Outcome) Outcome {
	j.runner.mu.Lock()
	defer j.runner.mu.Unlock()
	if !j.retracted {
		return o
	}
	return o.Also(func(ctx context.Context, tx pgx.Tx) error {
		return pg.Exec(ctx, tx, `UPDATE rote.jobs SET `+setCanceled+`
			WHERE id = $1 AND canceled_attempt = attempt AND state IN ('queued', 'waiting', 'failed')`, j.ID)
	})
}

// Idle runs a wait without holding one of the worker's slots, so that jobs of other batches can start meanwhile.
func (j *Job) Idle(wait func()) {
	if j.runner != nil {
		j.runner.setIdle(j, +1)
		defer j.runner.setIdle(j, -1)
	}
	wait()
}

var errLost = errors.New("the job was canceled, or given to another worker")

// Intend records that the job is about to take a step that cannot be undone. Once it returns nil, the job never runs
// again by itself. After an error the step must not be taken: return that error as the outcome.
func (j *Job) Intend(ctx context.Context) error {
	r := j.runner
	if r == nil {
		return nil
	}
	if r.stopping.Load() && !j.hasIntent() {
		return fault.New(fault.Internal, "the worker is stopping").After(time.Millisecond)
	}
	own, err := pg.Changed(ctx, r.db, `UPDATE rote.jobs SET intent_at = coalesce(intent_at, now())
		WHERE id = $1 AND attempt = $2 AND worker_id = $3`, j.ID, j.Attempt, r.id)
	if err == nil && (!own || !j.setIntent(true)) {
		err = errLost
	}
	if err != nil {
		return fault.New(fault.Internal, "record the intent to commit: %w", err).After(time.Second)
	}
	return nil
}

// Retract withdraws the intent, so that the job can fail or be retried like any other. Call it only when it is certain
// that no commit step of the job took effect: the request never left, or the site rejected it.
func (j *Job) Retract() {
	if j.runner != nil {
		j.setIntent(false)
	}
}

// setIntent changes nothing, and reports false, if the attempt already has its outcome.
func (j *Job) setIntent(intended bool) bool {
	j.runner.mu.Lock()
	defer j.runner.mu.Unlock()
	if !j.ended {
		j.intended, j.retracted = intended, j.retracted || j.intended && !intended
	}
	return !j.ended
}

func (j *Job) hasIntent() bool {
	j.runner.mu.Lock()
	defer j.runner.mu.Unlock()
	return j.intended
}

// ReserveModelCall takes one call from what the task's max_model_calls allows the batch, over all workers. When none is
// left it pauses the batch, and returns a fault that puts the job back. Resuming allows as many again.
func (j *Job) ReserveModelCall(ctx context.Context) error {
	if j.runner == nil || j.Task.MaxModelCalls == 0 {
		return nil
	}
	reason := fmt.Sprintf("it has made the %d model calls that max_model_calls allows", j.Task.MaxModelCalls)
	granted, err := pg.Value[bool](ctx, j.runner.db, `UPDATE rote.batches SET reserved_calls = reserved_calls + 1,
		paused = CASE WHEN reserved_calls < $2 THEN paused ELSE coalesce(paused, $3) END
		WHERE id = $1 RETURNING reserved_calls <= $2`, j.Batch, j.Task.MaxModelCalls, reason)
	if err != nil {
		return fmt.Errorf("reserve a model call: %w", err)
	}
	if !granted {
		return fault.New(fault.NoModel, "the batch is paused: %s", reason).After(time.Millisecond)
	}
	return nil
}

// A Child is a job that another adds to its own batch.
type Child struct {
	Input task.Row
	URL   string
	// Meta comes back as [Job.Meta].
	Meta json.RawMessage
}

// AddChildren adds jobs to a batch. Call it from [Outcome.Then], so that they exist if and only if their parent's
// outcome does, and the batch is never seen as finished in between.
func AddChildren(ctx context.Context, tx pgx.Tx, batch int64, children []Child) error {
	if len(children) == 0 {
		return nil
	}
	var urls, hosts []string
	var inputs, metas [][]byte
	for _, c := range children {
		input, _ := c.Input.MarshalJSON() // It never fails.
		urls, hosts = append(urls, pg.Text(c.URL)), append(hosts, pg.Text(task.Host(c.URL)))
		inputs, metas = append(inputs, input), append(metas, cleanJSON(c.Meta))
	}
	_, err := tx.Exec(ctx, `WITH b AS (
			UPDATE rote.batches SET host = CASE WHEN host = ALL ($5::text[]) THEN host END WHERE id = $1 RETURNING id, total)
		INSERT INTO rote.jobs (id, batch_id, url, input, meta)
		SELECT b.id * 1000000000 + b.total + n, b.id, url, input::json, meta::json
		FROM b, unnest($2::text[], $3::text[], $4::text[]) WITH ORDINALITY AS c(url, input, meta, n)`,
		batch, urls, inputs, metas, hosts)
	return pg.Wrap("add jobs to the batch", err)
}

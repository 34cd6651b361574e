package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/pg"
)

// unknownPause begins the reason for a pause that resolving the batch's jobs ends.
const unknownPause = "a person must say what the site's answer means"

// An UnknownOutcome is a site's answer to a step of a task, which nobody has judged.
type UnknownOutcome struct {
	Site, Step string
	Answer     json.RawMessage
	// Said is the answer in words.
	Said string
	// PauseAfter is how many jobs in doubt may have such an answer before their batch is paused.
	PauseAfter int
}

// NoteUnknown keeps the answer that is leaving a job in doubt, so that resolving the job records
// its meaning. It pauses a batch that has more to send, once enough of its jobs have had such an answer.
func (q *Queue) NoteUnknown(ctx context.Context, j *Job, u UnknownOutcome) error {
	reason := fmt.Sprintf("%s. It answered job %d with %s", unknownPause, j.ID, u.Said)
	return pg.Exec(ctx, q.db, `WITH noted AS (
			INSERT INTO rote.unknown_outcomes VALUES ($1, $2, $3, $4, $5, $6, $7::text::json)
			ON CONFLICT (job_id) DO UPDATE SET attempt = $2, site = $5, step = $6, answer = excluded.answer
		)
		UPDATE rote.batches SET paused = coalesce(paused, $8)
		WHERE id = $3 AND total > succeeded + failed + in_doubt + canceled + 1
			AND $9 <= 1 + (SELECT count(*) FROM rote.unknown_outcomes WHERE batch_id = $3 AND job_id <> $1)`,
		j.ID, j.Attempt, j.Batch, j.Task.Name, u.Site, pg.Text(u.Step), string(cleanJSON(u.Answer)),
		pg.Text(reason), u.PauseAfter)
}

// Resolve ends the target's jobs in doubt as a person says they went, and returns how many. Those that took
// effect succeed, with the source "resolved". The others fail, and can be retried. An unknown answer
// that left one in doubt is from now on known to mean the same.
func (q *Queue) Resolve(ctx context.Context, t Target, tookEffect bool) (int64, error) {
	return q.resolve(ctx, t, tookEffect, true)
}

// ResolveOnce is Resolve for a verdict that says nothing of other jobs with the same answer.
func (q *Queue) ResolveOnce(ctx context.Context, t Target, tookEffect bool) (int64, error) {
	return q.resolve(ctx, t, tookEffect, false)
}

func (q *Queue) resolve(ctx context.Context, t Target, tookEffect, remember bool) (int64, error) {
	set, meaning := `state = 'succeeded', source = 'resolved', error_code = NULL, error_message = NULL, `, "saved"
	if !tookEffect {
		meaning = "refused"
		set = `state = 'failed', intent_at = NULL, error_code = '` + string(fault.NotDone) + `',
			error_message = 'the job was in doubt, and was resolved as not done', `
	}
	n, err := q.changeThen(ctx, t, set+setFinished, `state = 'in_doubt'`,
		`INSERT INTO rote.outcomes (task, site, step, answer, meaning) SELECT task, site, step, answer, $4
		FROM rote.unknown_outcomes u JOIN changed c ON c.id = u.job_id AND c.attempt = u.attempt WHERE $5
		), logged AS (
			INSERT INTO rote.resolutions (batch_id, job_id, took_effect, decided_by) SELECT $1, id, $6, $7 FROM changed
		), dropped AS (`+intents.DropChanged, meaning, remember, tookEffect, caller(ctx))
	if err != nil || n == 0 {
		return n, err
	}
	_, err = q.db.Exec(ctx, `WITH settled AS (
			DELETE FROM rote.unknown_outcomes u USING rote.jobs j
				WHERE u.batch_id = $1 AND j.id = u.job_id AND j.state NOT IN ('in_doubt', 'running')
		)
		UPDATE rote.batches SET paused = NULL WHERE id = $1 AND starts_with(paused, $2)`, t.Batch(), unknownPause)
	return n, err
}

// Progress reports why a batch is paused, or "", and whether any of its jobs has succeeded.
func (q *Queue) Progress(ctx context.Context, batch int64) (paused string, succeeded bool, err error) {
	err = q.db.QueryRow(ctx, `SELECT coalesce(paused, ''), succeeded > 0 FROM rote.batches WHERE id = $1`, batch).
		Scan(&paused, &succeeded)
	return paused, succeeded, err
}

type callerKey struct{}

// WithCaller names the person or the token whose approvals, refusals and resolutions are recorded under ctx.
func WithCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, name)
}

// An Approval is a request that a job has shown, and what became of it.
type Approval struct {
	Job int64
	// Shown is what a person reads, and Request what the real request must match.
	Shown   string
	Request json.RawMessage
	ShownAt time.Time
	// Verdict is "approved", "refused", or "" while the job waits.
	Verdict, By string
	DecidedAt   *time.Time
}

const selectApprovals = `SELECT job_id, shown, request, created_at, coalesce(verdict, ''), coalesce(decided_by, ''),
	decided_at FROM rote.approvals WHERE batch_id = $1 AND `

// RequestApproval records what a job would send, in the transaction that makes it wait.
func (j *Job) RequestApproval(ctx context.Context, tx pgx.Tx, shown string, request json.RawMessage) error {
	return pg.Exec(ctx, tx, `INSERT INTO rote.approvals (batch_id, job_id, shown, request) VALUES ($1, $2, $3, $4)`,
		j.Batch, j.ID, pg.Text(shown), string(cleanJSON(request)))
}

// Approved returns the request that a job last showed if that was approved, and otherwise nil.
func (q *Queue) Approved(ctx context.Context, j *Job) (*Approval, error) {
	last, err := pg.Rows[Approval](ctx, q.db, selectApprovals+`job_id = $2 ORDER BY id DESC LIMIT 1`, j.Batch, j.ID)
	if len(last) == 0 || last[0].Verdict != "approved" {
		return nil, err
	}
	return &last[0], nil
}

// Approvals returns all that the target's jobs have shown, in order.
func (q *Queue) Approvals(ctx context.Context, t Target) ([]Approval, error) {
	return pg.Rows[Approval](ctx, q.db, selectApprovals+`$2 IN (job_id, batch_id) ORDER BY job_id, id`, t.Batch(), int64(t))
}

// decide returns the statement that records a verdict on what the changed jobs last showed. Who gave it is $4.
func decide(verdict string) string {
	return `UPDATE rote.approvals SET verdict = '` + verdict + `', decided_by = $4, decided_at = now()
		WHERE batch_id = $1 AND verdict IS NULL AND job_id IN (SELECT id FROM changed)`
}

func caller(ctx context.Context) string {
	name, _ := ctx.Value(callerKey{}).(string)
	return pg.Text(cmp.Or(name, "a program"))
}

// Approve lets the target's waiting jobs run again, with [Job.Approved] set, and returns how many.
func (q *Queue) Approve(ctx context.Context, t Target) (int64, error) {
	return q.changeThen(ctx, t, setQueued+`, approved = true`, `state = 'waiting'`, decide("approved"), caller(ctx))
}

// Reject cancels the target's waiting jobs and no others, and returns how many.
func (q *Queue) Reject(ctx context.Context, t Target) (int64, error) {
	return q.changeThen(ctx, t, `state = 'canceled', error_code = '`+string(fault.Canceled)+`',
		error_message = 'the job was rejected, and sent nothing', `+setFinished,
		`state = 'waiting'`, decide("refused"), caller(ctx))
}

package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
)

type callerKey struct{}

// WithCaller names the person or the token whose approvals and refusals are recorded under ctx.
func WithCaller(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, callerKey{}, name)
}

// An Approval is a request that a job has shown, and what became of it.
type Approval struct {
	Job int64
	// Shown is what a person reads, and Request what the real one is held against.
	Shown   string
	Request json.RawMessage
	ShownAt time.Time
	// Verdict is "approved", "refused", or "" while the job waits.
	Verdict, By string
	DecidedAt   *time.Time
}

const approvalColumns = `job_id, shown, request, created_at, coalesce(verdict, ''), coalesce(decided_by, ''), decided_at`

// Show records what a job would send, in the transaction that makes it wait.
func (j *Job) Show(ctx context.Context, tx pgx.Tx, shown string, request json.RawMessage) error {
	_, err := tx.Exec(ctx, `INSERT INTO rote.approvals (batch_id, job_id, shown, request) VALUES ($1, $2, $3, $4)`, j.Batch, j.ID, pg.Text(shown), string(cleanJSON(request)))
	return err
}

// Approved returns the request that a job last showed if that was approved, and otherwise nil.
func (q *Queue) Approved(ctx context.Context, j *Job) (*Approval, error) {
	rows, _ := q.db.Query(ctx, `SELECT `+approvalColumns+` FROM rote.approvals WHERE batch_id = $1 AND job_id = $2 ORDER BY id DESC LIMIT 1`, j.Batch, j.ID)
	last, err := pgx.CollectOneRow(rows, pgx.RowToAddrOfStructByPos[Approval])
	if errors.Is(err, pgx.ErrNoRows) || err == nil && last.Verdict != "approved" {
		return nil, nil //nolint:nilnil // nothing is approved
	}
	return last, err
}

// Approvals returns all that the target's jobs have shown, in order.
func (q *Queue) Approvals(ctx context.Context, t Target) ([]Approval, error) {
	rows, _ := q.db.Query(ctx, `SELECT `+approvalColumns+` FROM rote.approvals WHERE batch_id = $1 AND $2 IN (job_id, batch_id) ORDER BY job_id, id`, t.Batch(), int64(t))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Approval])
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

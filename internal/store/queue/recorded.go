package queue

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// This file keeps the row that a person sends by hand, while a task is recorded, as a batch of one job that never runs.

// SentBy returns the newest job that has sent a row to url under the task's name, may have, or has yet to. Else it is 0.
func (q *Queue) SentBy(ctx context.Context, t *task.Task, row task.Row, url string) (int64, error) {
	return sent.Find(ctx, q.db, t, row, url)
}

// IntendByHand stores a row as in doubt, for a reason, and returns its job. It is known as sent to the task's own
// host, and to those of some further addresses.
func (q *Queue) IntendByHand(ctx context.Context, t *task.Task, row task.Row, reason string, urls ...string) (int64, error) {
	var job int64
	err := q.transact(ctx, func(tx pgx.Tx) error {
		receipt, err := jobs.New(q.db).EnqueueTx(ctx, tx, t, jobs.Rows(row), jobs.Options{SkipSent: true})
		if err != nil {
			return err
		}
		job = receipt.Batch*pg.BatchSpan + 1
		ledger, err := sent.Open(ctx, tx, t)
		if err == nil {
			err = ledger.Mark(ctx, job, row, urls...)
		}
		if err != nil {
			return err
		}
		return pg.Exec(ctx, tx, `UPDATE rote.jobs SET state = 'in_doubt', intent_at = now(), error_code = $2,
			error_message = $3, `+setFinished+` WHERE id = $1`, job, string(fault.Unconfirmed), reason)
	})
	return job, err
}

// AssignByHand gives the job of [Queue.IntendByHand] the task that was recorded, and makes it succeed if the site has
// taken the row. Else it stays in doubt, for a reason.
func (q *Queue) AssignByHand(ctx context.Context, job int64, t *task.Task, row task.Row, doubt string) error {
	stored, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return q.transact(ctx, func(tx pgx.Tx) error {
		ledger, err := sent.Open(ctx, tx, t)
		if err != nil {
			return err
		}
		url, unfit := t.PageURL(row)
		if unfit == nil {
			if err := ledger.Mark(ctx, job, row, url); err != nil {
				return err
			}
		}
		err = pg.Exec(ctx, tx, `UPDATE rote.batches SET task = $2 WHERE id = $1`, Target(job).Batch(), string(stored))
		if err != nil {
			return err
		}
		set := `error_message = $3`
		if doubt == "" {
			set = `state = 'succeeded', source = 'recorded', error_code = NULL, error_message = nullif($3, ''), ` + setFinished
		}
		return pg.Exec(ctx, tx, `UPDATE rote.jobs SET url = coalesce(nullif($2, ''), url), `+set+`
			WHERE id = $1 AND state = 'in_doubt'`, job, pg.Text(url), doubt)
	})
}

// WithdrawByHand ends the job of [Queue.IntendByHand] as one whose row was not sent after all.
func (q *Queue) WithdrawByHand(ctx context.Context, job int64) error {
	_, err := q.change(ctx, Target(job), `state = 'canceled', intent_at = NULL, error_code = '`+string(fault.Canceled)+`',
		error_message = 'the recording did not send this row', `+setFinished, `state = 'in_doubt'`)
	return err
}

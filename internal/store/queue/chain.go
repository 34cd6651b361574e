package queue

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
)

// This file holds the commands that apply to all the batches of a chain. A batch that is in none is a chain of one.

// settled is the finished_at of a batch whose hand-over is no longer pending.
const settled = `CASE WHEN total = succeeded + failed + in_doubt + canceled THEN coalesce(finished_at, now()) END`

// changeChain runs a statement on a batch's chain, whose ids are $1, with all its batches locked. It reports any change.
func (q *Queue) changeChain(ctx context.Context, batch int64, sql string, args ...any) (chain []int64, changed bool, err error) {
	if chain, err = q.Chain(ctx, batch); err != nil {
		return nil, false, err
	}
	err = q.transact(ctx, func(tx pgx.Tx) (err error) {
		if err = pg.Exec(ctx, tx, `SELECT rote.lock_batches($1)`, chain); err == nil {
			changed, err = pg.Changed(ctx, tx, sql, append([]any{chain}, args...)...)
		}
		return err
	})
	return chain, changed, err
}

// PauseChain is [Queue.PauseBatch] for a batch and for the unfinished others of its chain.
func (q *Queue) PauseChain(ctx context.Context, batch int64, reason string) error {
	_, _, err := q.changeChain(ctx, batch, `UPDATE rote.batches SET paused = coalesce(paused, $3)
		WHERE id = ANY ($1) AND (id = $2 OR finished_at IS NULL)`, batch, pg.Text(reason))
	return err
}

// ResumeChain is [Queue.Resume] for a batch and for those of its chain that are paused for the same reason.
// Another reason has to be seen to by itself. It also hands an attended chain to the ordinary workers.
func (q *Queue) ResumeChain(ctx context.Context, batch int64) (bool, error) {
	_, others, err := q.changeChain(ctx, batch, `UPDATE rote.batches
		SET attended = false, paused = CASE WHEN id = $2 THEN paused ELSE nullif(paused, own.reason) END
		FROM (SELECT paused AS reason FROM rote.batches WHERE id = $2) own
		WHERE id = ANY ($1) AND (attended OR paused = own.reason)`, batch)
	if err != nil {
		return false, err
	}
	own, err := q.Resume(ctx, Target(batch))
	return own || others, err
}

// LiftPause resumes the batches of a chain that are paused for a reason, and reports whether there were any.
// Jobs that a person has paused one by one stay so.
func (q *Queue) LiftPause(ctx context.Context, batch int64, reason string) (bool, error) {
	_, changed, err := q.changeChain(ctx, batch, `UPDATE rote.batches SET paused = NULL, reserved_calls = 0, attended = false
		WHERE id = ANY ($1) AND paused = $3 AND (SELECT paused FROM rote.batches WHERE id = $2) = $3`, batch, reason)
	return changed, err
}

// Attend keeps a chain's jobs from all workers but those with [Options.Attended], or gives them back.
// It lasts when that worker ends, so that nothing which a person has stopped is sent by another.
func (q *Queue) Attend(ctx context.Context, batch int64, attended bool) error {
	return pg.Exec(ctx, q.db, `UPDATE rote.batches b SET attended = $2 FROM rote.batches own
		WHERE own.id = $1 AND b.id = ANY (own.chain || own.id) AND b.attended <> $2`, batch, attended)
}

// CancelChain is [Queue.Cancel] for every batch of a chain. What the earlier ones have read is not handed on.
func (q *Queue) CancelChain(ctx context.Context, batch int64) (canceled int64, err error) {
	// The pause keeps jobs that a pending hand-over held back from starting now.
	chain, _, err := q.changeChain(ctx, batch, `UPDATE rote.batches
		SET handover = 'canceled', paused = coalesce(paused, $2), finished_at = `+settled+`
		WHERE id = ANY ($1) AND handover IS NOT NULL
			AND EXISTS (SELECT FROM rote.batches WHERE id = ANY ($1) AND finished_at IS NULL)`, beingCanceled)
	for _, id := range chain {
		var n int64
		if err == nil {
			n, err = q.Cancel(ctx, Target(id))
		}
		canceled += n
	}
	return canceled, err
}

// RetryChain is [Queue.Retry] for every batch of a chain. Jobs in doubt are retried only in the batch that is named.
func (q *Queue) RetryChain(ctx context.Context, batch int64, s Selection) (retried int64, err error) {
	chain, revived, err := q.changeChain(ctx, batch, `UPDATE rote.batches SET handover = 'pending', finished_at = NULL
		WHERE id = ANY ($1) AND source_batch = ANY ($1) AND handover = 'canceled' AND $2`, s.Canceled)
	for _, id := range chain {
		own := s
		if own.InDoubt = s.InDoubt && id == batch; s.InDoubt && !own.InDoubt && !s.Failed && !s.Canceled && !s.Suspect {
			continue
		}
		if id < batch && slices.Contains(s.Codes, string(fault.NotHandedOn)) {
			own.Codes = nil // those jobs stand for whatever has failed before them
		}
		var n int64
		if err == nil {
			n, err = q.Retry(ctx, Target(id), own)
		}
		retried += n
	}
	if revived {
		retried = max(retried, 1) // the hand-over is work too
	}
	return retried, err
}

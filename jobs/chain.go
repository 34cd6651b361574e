package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/task"
)

// The values of [Status.Handover].
const (
	// HandoverPending means that the source is unfinished, or has results that no worker has handed on yet.
	HandoverPending = "pending"
	// HandoverDone means that the batch has a row for each of the source's records, and a failed job for each that is missing.
	HandoverDone = "done"
	// HandoverCanceled means that the chain was canceled. Nothing is handed on until its canceled jobs are retried.
	HandoverCanceled = "canceled"
)

// storeChain adds an empty batch for each task that follows t, whose own batch is stored. It returns the last of them all.
func (l *loader) storeChain(ctx context.Context, tx pgx.Tx, t *task.Task) (last int64, err error) {
	if last = l.receipt.Batch; t.Then == nil {
		return last, nil
	}
	first, chain, o := t, []int64{last}, l.options
	for recurs := o.Recurring; t.Then != nil; t = t.Then {
		next := t.Then
		stored, err := json.Marshal(next)
		if recurs = recurs && !t.DecidesRows(); err == nil {
			last, err = pg.Value[int64](ctx, tx, `INSERT INTO rote.batches
				(name, task, queue, priority, browser, resend, attended, source_batch, handover, max_rows)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 'pending', nullif($9::bigint, 0)) RETURNING id`, next.Name,
				string(stored), o.Queue, o.Priority, next.NeedsBrowser(), o.Resend || recurs, o.Attended, last, o.MaxHandedOn)
		}
		if err != nil {
			return 0, fmt.Errorf("store the batch of %s: %w", next.Name, err)
		}
		chain = append(chain, last)
	}
	// These locks come after those that adding a batch may take, as in every enqueue, or two could deadlock.
	for next := range first.Then.Chain() {
		if !sent.Tracks(next) {
			continue
		}
		if _, err := sent.Open(ctx, tx, next); err != nil { // The stored copy will not know that it was named after its file.
			return 0, err
		}
	}
	return last, pg.Exec(ctx, tx, `UPDATE rote.batches SET chain = $1 WHERE id = ANY ($1)`, chain)
}

// Chain returns the batches of a batch's chain, in order. One that is in no chain is alone in it.
func (c *Client) Chain(ctx context.Context, batch int64) ([]int64, error) {
	chain, err := pg.Value[[]int64](ctx, c.db, `SELECT ARRAY(SELECT link.id FROM rote.batches link
		WHERE link.id = ANY (b.chain || b.id) ORDER BY 1) FROM rote.batches b WHERE b.id = $1`, batch)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, noBatch(batch)
	}
	return chain, pg.Wrap("read the batch's chain", err)
}

package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/task"
)

// A SentError refuses a batch with rows that its task has sent, or is about to
// send. [Options.SkipSent] passes them over, and [Options.Resend] sends them again.
type SentError struct {
	// Of all the Rows, Sent were or may have been sent, and Pending have a job that has yet to send them.
	Rows, Sent, Pending int64
	// SentBy and PendingIn are the newest batches with such a row.
	SentBy, PendingIn int64
}

func (e *SentError) Error() string { return e.Explain("Options.SkipSent", "Options.Resend") }

// Explain is Error with the caller's own names for the two options.
func (e *SentError) Explain(skip, resend string) string {
	var facts []string
	if e.Sent > 0 {
		facts = append(facts, fmt.Sprintf("has already sent %d of the %d rows (last in batch %d)", e.Sent, e.Rows, e.SentBy))
	}
	if e.Pending > 0 {
		facts = append(facts, fmt.Sprintf("has %d of the %d rows in batch %d, which is not finished",
			e.Pending, e.Rows, e.PendingIn))
	}
	return fmt.Sprintf("this task %s, so nothing was queued. Use %s to pass them over, or %s to send them again. "+
		"If the task changes nothing, add `repeatable: true` to it", strings.Join(facts, " and "), skip, resend)
}

// errCarriedOn rolls back a batch in favour of the one that the receipt names.
var errCarriedOn = errors.New("the same request has an unfinished batch")

// checkRepeats compares the batch that was just stored with earlier ones. t is
// the caller's task, which knows where its name came from.
func (l *loader) checkRepeats(ctx context.Context, tx pgx.Tx, t *task.Task) error {
	if !sent.Tracks(t) {
		return l.carryOn(ctx, tx, t.ChainSends())
	}
	ledger, err := sent.Open(ctx, tx, t)
	if err != nil {
		return err
	}
	if err := l.carryOn(ctx, tx, true); err != nil {
		return err
	}
	// A key says by itself what becomes of a repeated row.
	err = ledger.Record(ctx, l.receipt.Batch, l.receipt.Jobs, sent.Spellings{Aliases: l.options.Aliases})
	if err != nil || t.Key != "" || l.options.SkipSent || l.options.Resend || l.options.Recurring {
		return err
	}
	o, err := ledger.Overlap(ctx, l.receipt.Batch)
	// The rows that the task was recorded with are expected in its file, and their jobs pass them over.
	if o.Sent+o.Pending > o.ByHand || o.Sent > 0 && o.Sent == l.receipt.Jobs {
		return &SentError{Rows: l.receipt.Jobs, Sent: o.Sent, Pending: o.Pending, SentBy: o.SentBy, PendingIn: o.PendingIn}
	}
	return err
}

// carryOn looks for an unfinished batch of the same request. Pages may be read
// twice and grow stale, so a batch that only reads must be recent and abandoned.
func (l *loader) carryOn(ctx context.Context, tx pgx.Tx, sends bool) error {
	if l.options.IdempotencyKey != "" || !sends && !l.options.CarryOn {
		return nil
	}
	err := tx.QueryRow(ctx, `SELECT coalesce(b.chain[cardinality(b.chain)], b.id)
		FROM rote.batches unfinished, rote.batches b, rote.batches own
		WHERE unfinished.finished_at IS NULL AND b.id = coalesce(unfinished.chain[1], unfinished.id)
			AND own.id = $1 AND b.id <> $1 AND b.queue = own.queue AND b.idempotency_key IS NULL
			AND (b.digest = own.digest OR $2 AND b.request = own.request) AND b.resend >= own.resend
			AND ($2 OR b.created_at > now() - interval '1 day'
				AND NOT EXISTS (SELECT FROM rote.workers
					WHERE batch_id = ANY (b.chain || b.id) AND lease_until > now()))
		ORDER BY b.id DESC LIMIT 1`, l.receipt.Batch, sends).Scan(&l.receipt.Batch)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return fmt.Errorf("look for an unfinished batch: %w", err)
	}
	l.receipt.Repeated = true
	return errCarriedOn
}

// dateVariables lists those that are written into the rows of a task that sends them.
func dateVariables(t *task.Task) []string {
	return slices.DeleteFunc(t.ChainVariables(), func(name string) bool {
		return !sent.Tracks(t) && !t.ChainSends() || !task.IsDate(name) || name == t.Key
	})
}

// undated returns a row as it would be on any day.
func undated(row task.Row, variables []string) task.Row {
	for _, name := range variables {
		row = row.With(name, []byte("null"))
	}
	return row
}

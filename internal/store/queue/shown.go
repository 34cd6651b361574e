package queue

import (
	"context"
	"fmt"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
)

// This file keeps a command to what its caller was shown, so that one which comes twice, or late, changes nothing else.

type (
	attemptKey struct{}
	momentKey  struct{}
)

// AtAttempt keeps the commands under ctx to jobs that have not run again since they were shown with that attempt.
func AtAttempt(ctx context.Context, attempt int32) context.Context {
	return context.WithValue(ctx, attemptKey{}, attempt)
}

// A moment is how far a batch had come. Its numbers are drawn under the batch's lock, so they rise in the order of commits.
// chain is the last finish in any batch of its chain, since a retry reaches them all.
type moment struct{ batch, finished, approvals, chain int64 }

const momentFormat = "%d.%d.%d.%d"

// Moment names how far a batch has come, for [AsOf]. Read it before whatever is to be shown.
func (q *Queue) Moment(ctx context.Context, batch int64) (string, error) {
	var m moment
	// Here and below, GROUP BY keeps Postgres from walking all approvals backwards for the greatest id.
	err := pg.Indexed(ctx, q.db, pg.Into(&m.finished, &m.approvals, &m.chain), `SELECT
		greatest((SELECT finish_order FROM rote.jobs WHERE batch_id = $1 AND finish_order IS NOT NULL
			ORDER BY finish_order DESC LIMIT 1), 0),
		coalesce((SELECT max(id) FROM rote.approvals WHERE batch_id = $1 GROUP BY batch_id), 0),
		coalesce((SELECT max(finish_order) FROM rote.batches b, unnest(b.chain) link, LATERAL (
			SELECT finish_order FROM rote.jobs WHERE batch_id = link AND finish_order IS NOT NULL
			ORDER BY finish_order DESC LIMIT 1) j WHERE b.id = $1), 0)`, batch)
	return fmt.Sprintf(momentFormat, batch, m.finished, m.approvals, m.chain), err
}

// AsOf keeps the commands under ctx from a batch's jobs that have finished, or come to wait, after a [Queue.Moment].
func AsOf(ctx context.Context, t Target, text string) (context.Context, error) {
	var m moment
	_, err := fmt.Sscanf(text, momentFormat, &m.batch, &m.finished, &m.approvals, &m.chain)
	if err != nil || m.batch != t.Batch() {
		return ctx, fault.New(fault.BadInput, "%.40q is not the as_of of batch %d", text, t.Batch())
	}
	return context.WithValue(ctx, momentKey{}, m), nil
}

// onlyShown adds to a command's condition what ctx says was shown. It writes only integers into it.
func onlyShown(ctx context.Context, t Target, where string) string {
	conditions := []string{"(" + where + ")"}
	if attempt, ok := ctx.Value(attemptKey{}).(int32); ok {
		conditions = append(conditions, fmt.Sprint("attempt = ", attempt))
	}
	if m, ok := ctx.Value(momentKey{}).(moment); ok && m.batch == t.Batch() {
		conditions = append(conditions, fmt.Sprintf(`coalesce(finish_order, 0) <= %d AND (state <> 'waiting' OR coalesce((
			SELECT max(a.id) FROM rote.approvals a WHERE a.batch_id = $1 AND a.job_id = jobs.id
			GROUP BY a.job_id), 0) <= %d)`, m.finished, m.approvals))
	} else if ok {
		conditions = append(conditions, fmt.Sprint("coalesce(finish_order, 0) <= ", m.chain))
	}
	return strings.Join(conditions, " AND ")
}

package views

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// storedTotals are rows that add up to the counters of all stored batches. It reads no batch that has finished.
const storedTotals = `(
	SELECT queue, batches, total, succeeded, failed, in_doubt, canceled, replayed, suspect, skipped, model_calls, tokens,
		NULL AS open_since FROM rote.finished_totals
	UNION ALL SELECT queue, 1, total, succeeded, failed, in_doubt, canceled, replayed, suspect, skipped, model_calls,
		prompt_tokens + completion_tokens, CASE WHEN paused IS NULL THEN created_at END
	FROM rote.batches WHERE finished_at IS NULL) stored`

// QueueTotals sum the stored batches of one queue. Succeeded includes Suspect and Skipped.
type QueueTotals struct {
	Queue                                                                                       string
	Total, Succeeded, Failed, InDoubt, Canceled, Replayed, Suspect, Skipped, ModelCalls, Tokens float64
	// OldestSeconds is the age of the oldest batch that is neither finished nor paused.
	OldestSeconds float64
}

// Queues lists the totals of every queue.
func (r Reader) Queues(ctx context.Context) ([]QueueTotals, error) {
	rows, _ := r.db.Query(ctx, `SELECT queue, sum(total), sum(succeeded), sum(failed), sum(in_doubt), sum(canceled),
		sum(replayed), sum(suspect), sum(skipped), sum(model_calls), sum(tokens),
		coalesce(extract(epoch FROM now() - min(open_since)), 0)
		FROM `+storedTotals+` GROUP BY queue HAVING sum(batches) > 0`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[QueueTotals])
}

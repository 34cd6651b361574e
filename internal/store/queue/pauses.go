package queue

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// logPauses warns once of each pause of a batch in the worker's queues, until
// ctx ends. Otherwise the worker would only seem to have nothing to do.
func (r *runner) logPauses(ctx context.Context) {
	logged := map[int64]string{}
	for pause(ctx, r.beat(), nil) {
		var batch int64
		var reason string
		paused := map[int64]string{}
		rows, _ := r.db.Query(ctx, `SELECT id, paused FROM rote.batches WHERE finished_at IS NULL AND queue = ANY ($1) AND paused IS NOT NULL`, r.options.Queues)
		_, err := pgx.ForEachRow(rows, []any{&batch, &reason}, func() error {
			if paused[batch] = reason; logged[batch] != reason {
				r.log.Warn().Int64("batch", batch).Msgf("batch %d is paused: %s. To carry on: rote resume %[1]d", batch, reason)
			}
			return nil
		})
		if err == nil { // an outage is reported by the lease
			logged = paused
		}
	}
}

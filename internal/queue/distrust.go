package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/jobs"
)

// Distrust flags one job's result as suspect, so that [Queue.Retry] can run it again.
func (q *Queue) Distrust(ctx context.Context, job int64) error {
	_, err := q.change(ctx, Target(job), `suspect = true`, `state = 'succeeded'`)
	return err
}

// DistrustRecipe flags the results that were read with a recipe up to a version,
// by replay or by the model, in a batch and all later ones. It returns how many.
func (q *Queue) DistrustRecipe(ctx context.Context, recipe int64, version int, fromBatch int64) (flagged int64, err error) {
	rows, _ := q.db.Query(ctx, `SELECT id FROM rote.batches WHERE id >= $1 AND succeeded > 0 ORDER BY id`, fromBatch)
	batches, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return 0, fmt.Errorf("find batches to flag: %w", err)
	}
	for _, batch := range batches {
		n, err := q.change(ctx, Target(batch), `suspect = true`,
			`recipe_id = $4 AND coalesce(recipe_version, 0) <= $5 AND state = 'succeeded' AND NOT suspect AND NOT hidden`, recipe, version)
		if flagged += n; err != nil && !errors.Is(err, jobs.ErrNotFound) {
			return flagged, err
		}
	}
	return flagged, nil
}

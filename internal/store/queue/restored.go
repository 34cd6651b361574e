package queue

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
)

const restoredReason = "the database was restored from a backup, and does not know which forms were sent since; " +
	"look at the site before you resume it. `rote resume --after-restore` stops this for new batches"

// awaitWord pauses the job's batch, once for each restore, and puts the job back for as long as it is paused.
func (r *runner) awaitWord(ctx context.Context, j *Job) error {
	if j.Task.Repeatable {
		return nil
	}
	var paused string
	err := r.db.QueryRow(ctx, `UPDATE rote.batches SET paused_for_restore = rote.restore_id(),
			paused = CASE WHEN paused_for_restore = rote.restore_id() THEN paused ELSE $2 END
		WHERE id = $1 AND rote.restore_id() IS NOT NULL RETURNING coalesce(paused, '')`, j.Batch, restoredReason).Scan(&paused)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case paused != "":
		return fault.New(fault.Duplicate, "the batch is paused: %s", paused).After(time.Millisecond)
	}
	return err
}

// VouchForRestore lets batches send forms without pausing first, and reports
// whether the database had been restored. Those that are paused stay so.
func (q *Queue) VouchForRestore(ctx context.Context) (bool, error) {
	tag, err := q.db.Exec(ctx, `UPDATE rote.origin SET id = txid_current() % 4294967296 || '/' || tableoid WHERE rote.restore_id() IS NOT NULL`)
	return tag.RowsAffected() > 0, err
}

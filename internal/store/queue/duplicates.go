package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/jobs"
)

// holdRow makes j the one job that may send its row. If it may not, holdRow returns j's outcome instead.
func (r *runner) holdRow(ctx context.Context, j *Job) (*Outcome, error) {
	key, _ := j.Input.Text(j.Task.Key)
	if key = strings.TrimSpace(key); key == "" && j.Task.Key != "" {
		return nil, fault.New(fault.BadInput, "the key column %q is empty", j.Task.Key)
	}
	if err := r.pauseAfterRestore(ctx, j); err != nil {
		return nil, err
	}
	var rival *sent.Rival
	err := r.transact(ctx, func(tx pgx.Tx) (err error) {
		rival, err = sent.Hold(ctx, tx, j.Task, j.ID, j.Attempt, j.Input)
		return err
	})
	if err != nil || rival == nil {
		return nil, err
	}
	row := "the same row"
	if rival.ByKey {
		row = fmt.Sprintf("a row with %s %q", j.Task.Key, key)
	}
	switch state := jobs.State(rival.State); {
	case state == jobs.Running:
		return nil, fault.New(fault.Duplicate, "job %d is sending %s", rival.Job, row).After(time.Second)
	case state == jobs.InDoubt:
		return nil, fault.New(fault.Duplicate, "job %d may have sent %s, and is in doubt", rival.Job, row)
	case rival.OtherValues:
		return nil, fault.New(fault.Duplicate, "job %d already sent %s, and other values", rival.Job, row)
	case rival.OtherRecord:
		return nil, fault.New(fault.Duplicate, "job %d already sent the same values, for a record that differs in other fields; "+
			"give the task a `key`, the field by which a record is known", rival.Job)
	case rival.OtherName != "":
		// The task may be a copy that now does something else, so this is no success.
		return nil, fault.New(fault.Duplicate, "job %d already sent %s, when the task was called %q; "+
			"if that was another task, give this one a new `name`", rival.Job, row, rival.OtherName)
	}
	return &Outcome{Source: "duplicate", Data: rival.Data, Incomplete: rival.Incomplete}, nil
}

const restoredReason = "the database was restored from a backup, and does not know which forms were sent since; " +
	"look at the site before you resume it"

// pauseAfterRestore pauses the job's batch once after a backup is restored, and puts the job back while it is paused.
func (r *runner) pauseAfterRestore(ctx context.Context, j *Job) error {
	if j.Task.Repeatable {
		return nil
	}
	paused, err := pg.Value[string](ctx, r.db, `UPDATE rote.batches SET paused_for_restore = rote.restore_id(),
			paused = CASE WHEN paused_for_restore = rote.restore_id() THEN paused ELSE $2 END
		WHERE id = $1 AND rote.restore_id() IS NOT NULL RETURNING coalesce(paused, '')`, j.Batch, restoredReason)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case paused != "":
		return fault.New(fault.Duplicate, "the batch is paused: %s", paused).After(time.Millisecond)
	}
	return err
}

// ConfirmRestore lets batches send forms without pausing first, and reports
// whether the database had been restored. Those that are paused stay so.
func (q *Queue) ConfirmRestore(ctx context.Context) (bool, error) {
	return pg.Changed(ctx, q.db, `UPDATE rote.origin SET id = txid_current() % 4294967296 || '/' || tableoid
		WHERE rote.restore_id() IS NOT NULL`)
}

package queue

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/sent"
	"github.com/rote/rote/jobs"
)

// holdRow makes j the one job that may send its row. If it may not, holdRow returns j's outcome instead.
func (r *runner) holdRow(ctx context.Context, j *Job) (*Outcome, error) {
	key, _ := j.Input.Text(j.Task.Key)
	if key = strings.TrimSpace(key); key == "" && j.Task.Key != "" {
		return nil, fault.New(fault.BadInput, "the key column %q is empty", j.Task.Key)
	}
	if err := r.awaitWord(ctx, j); err != nil {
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
	case rival.OtherName != "":
		// The task may be a copy that now does something else, so this is no success.
		return nil, fault.New(fault.Duplicate, "job %d already sent %s, when the task was called %q; if that was another task, give this one a new `name`",
			rival.Job, row, rival.OtherName)
	}
	return &Outcome{Source: "duplicate", Data: rival.Data}, nil
}

package worker

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/task"
)

// Looked counts what became of the jobs in doubt that were looked into.
type Looked struct{ Done, NotDone, Unknown int }

// LookInto settles a target's jobs in doubt by their task's confirm page. It
// serves those whose worker did not live to do so.
func (w *Worker) LookInto(ctx context.Context, target queue.Target) (counts Looked, err error) {
	q := queue.New(w.DB)
	t, err := q.Task(ctx, target.Batch())
	if err != nil {
		return counts, err
	}
	if t.Confirm == nil {
		return counts, errors.New("the task has no `confirm` page to look at")
	}
	rows, _ := w.DB.Query(ctx, `SELECT id, url, input FROM rote.jobs WHERE batch_id = $1 AND state = 'in_doubt' AND $2 IN (id, batch_id) ORDER BY id`,
		target.Batch(), int64(target))
	doubtful, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*queue.Job, error) {
		job := &queue.Job{Task: t}
		return job, row.Scan(&job.ID, &job.URL, &job.Input)
	})
	if err != nil {
		return counts, err
	}
	for _, job := range doubtful {
		done, err := w.Confirm(ctx, job)
		if err != nil || !done && commitsMoreThanOnce(t.Steps) {
			w.Log.Warn().Err(err).Int64("job", job.ID).Msg("the confirm page does not settle it")
			counts.Unknown++
			continue
		}
		if _, err := q.Resolve(ctx, queue.Target(job.ID), done); err != nil {
			return counts, err
		}
		if done {
			counts.Done++
		} else {
			counts.NotDone++
		}
	}
	return counts, ctx.Err()
}

// commitsMoreThanOnce reports steps of which some may have taken effect though the job as a whole has not.
func commitsMoreThanOnce(steps []task.Step) bool {
	commits := 0
	for s := range task.AllSteps(steps) {
		if s.ForEach != "" && (&task.Acting{Steps: s.Steps}).MarksCommit() {
			return true
		}
		if s.Commit {
			commits++
		}
	}
	return commits > 1
}

package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// Looked counts what became of the jobs in doubt that were looked into.
type Looked struct{ Done, NotDone, Unknown int }

// LookInto settles a target's jobs in doubt by their task's confirm page, either way, where that can be told.
func (w *Worker) LookInto(ctx context.Context, target queue.Target) (counts Looked, err error) {
	q := queue.New(w.DB)
	t, err := q.Task(ctx, target.Batch())
	if err != nil {
		return counts, err
	}
	if t.Confirm == nil {
		return counts, errors.New("the task has no `confirm` page to look at")
	}
	doubtful, err := w.jobsOf(ctx, t, `SELECT id, url, input FROM rote.jobs WHERE batch_id = $1 AND state = 'in_doubt' AND $2 IN (id, batch_id) ORDER BY id`,
		target.Batch(), int64(target))
	if err != nil {
		return counts, err
	}
	for _, job := range doubtful {
		done, err := w.Confirm(ctx, job)
		settled := done
		if err == nil && !done && !commitsMoreThanOnce(t.Steps) {
			settled, err = w.absenceTells(ctx, job)
		}
		if err != nil || !settled {
			w.Log.Warn().Err(err).Int64("job", job.ID).Msg("the confirm page does not settle it")
			counts.Unknown++
			continue
		}
		if _, err := q.ResolveOnce(ctx, queue.Target(job.ID), done); err != nil {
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

func (w *Worker) jobsOf(ctx context.Context, t *task.Task, query string, args ...any) ([]*queue.Job, error) {
	rows, _ := w.DB.Query(ctx, query, args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*queue.Job, error) {
		job := &queue.Job{Task: t}
		return job, row.Scan(&job.ID, &job.URL, &job.Input)
	})
}

// absenceTells reports whether a job that its confirm page does not show took no effect. The job must be old
// enough for any list to have caught up, and the page must show the jobs that succeeded just before and just
// after it, which a sign-in page, a maintenance page or one page of a long list would not.
func (w *Worker) absenceTells(ctx context.Context, job *queue.Job) (bool, error) {
	const longestLag = 10 * time.Minute
	const nearest = `(SELECT j.id, j.url, j.input FROM rote.jobs j, doubt WHERE j.batch_id = doubt.batch_id AND j.state = 'succeeded' AND j.intent_at `
	controls, err := w.jobsOf(ctx, job.Task, `WITH doubt AS (SELECT batch_id, intent_at FROM rote.jobs WHERE id = $1 AND finished_at < now() - $2::interval) `+
		nearest+`<= doubt.intent_at ORDER BY j.intent_at DESC LIMIT 1) UNION ALL `+nearest+`> doubt.intent_at ORDER BY j.intent_at LIMIT 1)`, job.ID, longestLag)
	// A page that is the row's own has no other pages that the row could be on.
	if err != nil || len(controls) == 0 || len(controls) == 1 && len(task.Variables(job.Task.Confirm.URL)) == 0 {
		return false, err
	}
	for _, control := range controls {
		if shown, err := w.lookFor(ctx, control); err != nil || !shown {
			return false, err
		}
	}
	// The page may have come back only now.
	shown, err := w.lookFor(ctx, job)
	return !shown, err
}

// ConfirmAbandoned looks at the confirm page, once, for each job of some queues that a
// lost worker has left in doubt. One that the page does not show stays in doubt, as
// its worker may only be frozen, and may yet send it.
func (w *Worker) ConfirmAbandoned(ctx context.Context, queues []string) error {
	q := queue.New(w.DB)
	for {
		job := new(queue.Job)
		err := w.DB.QueryRow(ctx, `UPDATE rote.jobs SET error_code = $3 WHERE error_code = $2 AND id = (
				SELECT j.id FROM rote.batches b JOIN rote.jobs j ON j.batch_id = b.id AND j.state = 'in_doubt' AND j.error_code = $2
				WHERE b.in_doubt > 0 AND b.queue = ANY ($1) AND b.task->'confirm' IS NOT NULL LIMIT 1)
			RETURNING id, url, input`, queues, string(fault.WorkerLost), string(fault.Unconfirmed)).Scan(&job.ID, &job.URL, &job.Input)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		}
		if err == nil {
			job.Task, err = q.Task(ctx, queue.Target(job.ID).Batch())
		}
		if err != nil {
			return err
		}
		if !endsWithItsCommit(job.Task) {
			continue
		}
		done, err := w.Confirm(ctx, job)
		if done {
			_, err = q.ResolveOnce(ctx, queue.Target(job.ID), true)
		}
		if err != nil {
			return fmt.Errorf("confirm job %d: %w", job.ID, err)
		}
	}
}

// endsWithItsCommit reports a task that has nothing left to do or to read once it has taken effect.
func endsWithItsCommit(t *task.Task) bool {
	committed := false
	for s := range task.AllSteps(t.Steps) {
		if verb, _ := s.Verb(); s.ForEach == "" && s.As != "" || committed && verb != "expect" && verb != "wait" {
			return false
		}
		committed = committed || s.Commit
	}
	return len(t.Schema) == 0 && !commitsMoreThanOnce(t.Steps)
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

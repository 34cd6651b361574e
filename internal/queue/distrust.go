package queue

import "context"

// Distrust flags one job's result as suspect, so that [Queue.Retry] can run it again.
func (q *Queue) Distrust(ctx context.Context, job int64) error {
	_, err := q.change(ctx, Target(job), `suspect = true`, `state = 'succeeded'`)
	return err
}

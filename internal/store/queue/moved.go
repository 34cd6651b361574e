package queue

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/clock"
)

//go:fix inline
func Sleep(ctx context.Context, d time.Duration, c <-chan struct{}) error {
	return clock.Sleep(ctx, d, c)
}

//go:fix inline
type Distrusted = SpanCounts

//go:fix inline
func (q *Queue) Distrust(ctx context.Context, job int64) error { return q.MarkSuspect(ctx, job) }

//go:fix inline
func (q *Queue) VouchForRestore(ctx context.Context) (bool, error) { return q.ConfirmRestore(ctx) }

//go:fix inline
func (q *Queue) Began(ctx context.Context, job *Job) (time.Time, time.Time, error) {
	return q.StartTimes(ctx, job)
}

//go:fix inline
func (q *Queue) IsLastOfMany(ctx context.Context, job *Job) (bool, error) {
	return q.IsLastOfLongBatch(ctx, job)
}

//go:fix inline
func (j *Job) Show(ctx context.Context, tx pgx.Tx, shown string, request json.RawMessage) error {
	return j.RequestApproval(ctx, tx, shown, request)
}

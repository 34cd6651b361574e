package polite

import (
	"context"

	"github.com/rote/rote/internal/store/queue"
)

//go:fix inline
func (h *Hosts) Visit(ctx context.Context, job *queue.Job, page string) (*Visit, error) {
	return h.Begin(ctx, Job{ID: job.ID, Batch: job.Batch, Task: job.Task, OneHost: job.OneHost, Visits: &job.Visits, Idle: job.Idle}, page)
}

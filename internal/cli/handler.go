package cli

import (
	"context"

	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/internal/worker"
)

// withWorker runs f with the handler of jobs, and then closes its browser.
func (a *app) withWorker(ctx context.Context, c *connection, f func(queue.Handler) error) error {
	return a.withWholeWorker(ctx, c, func(w *worker.Worker) error { return f(w.Handle) })
}

func (a *app) withWholeWorker(ctx context.Context, c *connection, f func(*worker.Worker) error) error {
	rdb, err := c.Redis(ctx)
	if err != nil {
		return err
	}
	w, err := worker.New(worker.Config{DB: c.DB, Redis: rdb, Settings: a.settings, Log: a.log})
	if err != nil {
		return err
	}
	defer w.Close()
	return f(w)
}

package cli

import (
	"context"

	"github.com/rote/rote/internal/worker"
)

// withWorker runs f with a worker, and then closes its browser.
func (a *app) withWorker(ctx context.Context, c *connection, f func(*worker.Worker) error) error {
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

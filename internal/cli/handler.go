package cli

import (
	"context"
	"runtime"

	"github.com/rote/rote/internal/worker"
)

// ballast makes the collector wait for this much more garbage. A worker keeps
// little and drops a page's worth with each job, so it would otherwise run
// hundreds of times a second. Unlike a higher GOGC, it does not multiply what
// large pages take, and it is never touched, so it takes no memory itself.
const ballast = 64 << 20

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
	defer runtime.KeepAlive(make([]byte, ballast))
	return f(w)
}

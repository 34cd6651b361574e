package cli

import (
	"context"
	"errors"

	"github.com/rote/rote/internal/queue"
)

// withWorker runs f with the handler of jobs, and then closes its browser.
func (a *app) withWorker(context.Context, *connection, func(queue.Handler) error) error {
	return errors.New("this build has no worker")
}

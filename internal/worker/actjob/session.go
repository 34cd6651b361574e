package actjob

import (
	"context"
	"slices"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// ReadySession leaves a session in the vault that works at an address, for a task with a login. It signs in if a job
// would, unless that needs a person's code. It runs none of the task's own steps.
func (r *Runner) ReadySession(ctx context.Context, t *task.Task, address string) error {
	own, l := *t, *t.Login
	if slices.Contains((&task.Acting{Login: &l}).Uses(), task.CodeVariable) {
		l.Steps = nil
	}
	own.Login = &l
	a := r.newAttempt(&queue.Job{Task: &own, URL: address}, true)
	defer a.close()
	if err := a.enter(ctx); err != nil {
		return err
	}
	a.Logins.Refresh(ctx, &l, a.session, a.window)
	return nil
}

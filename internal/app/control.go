package app

import (
	"context"
	"strings"

	"github.com/rote/rote/internal/notify"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
)

// For a batch, Pause, Resume, Cancel and Retry apply to its whole chain.

// Pause keeps a batch's jobs, or one queued job, from starting. It returns 1 if it did. Only a batch shows the reason.
func (a *App) Pause(ctx context.Context, t queue.Target, reason string) (int64, error) {
	if t.IsJob() {
		return Count(a.Queue.PauseJob(ctx, int64(t)))
	}
	return 1, a.Queue.PauseChain(ctx, t.Batch(), reason)
}

// Resume undoes a pause, and returns 1 if there was one.
func (a *App) Resume(ctx context.Context, t queue.Target) (int64, error) {
	if t.IsJob() {
		return Count(a.Queue.Resume(ctx, t))
	}
	return Count(a.Queue.ResumeChain(ctx, t.Batch()))
}

// Cancel ends the unfinished jobs of the target, and counts them.
func (a *App) Cancel(ctx context.Context, t queue.Target) (int64, error) {
	if t.IsJob() {
		return a.Queue.Cancel(ctx, t)
	}
	return a.Queue.CancelChain(ctx, t.Batch())
}

// Retry queues finished jobs again, and counts them.
func (a *App) Retry(ctx context.Context, t queue.Target, which queue.Selection) (int64, error) {
	if codes := strings.Join(which.Codes, ""); pg.Text(codes) != codes {
		return 0, BadInput.errorf("an error code is plain text, such as not_found")
	}
	if t.IsJob() {
		return a.Queue.Retry(ctx, t, which)
	}
	return a.Queue.RetryChain(ctx, t.Batch(), which)
}

// Approvals lists the commits that wait for a person or, with decided, who approved or refused which.
func (a *App) Approvals(ctx context.Context, t queue.Target, decided bool) ([]views.Approval, error) {
	if !decided {
		return a.Waiting(ctx, t.Batch(), int64(t))
	}
	all, err := a.Queue.Approvals(ctx, t)
	list := []views.Approval{}
	for _, p := range all {
		if p.DecidedAt != nil {
			list = append(list,
				views.Approval{Job: p.Job, Shown: p.Shown, Verdict: p.Verdict, By: p.By, DecidedAt: p.DecidedAt})
		}
	}
	return list, err
}

// Resolve settles jobs in doubt, and counts them.
// Unless once is set, later jobs that get the same answer from the site are settled the same way.
func (a *App) Resolve(ctx context.Context, t queue.Target, tookEffect, once bool) (int64, error) {
	if once {
		return a.Queue.ResolveOnce(ctx, t, tookEffect)
	}
	return a.Queue.Resolve(ctx, t, tookEffect)
}

// Prune removes the batches that finished longer ago than olderThan, such as 30d, or with dryRun only counts them.
// Without an age, it goes by ROTE_RETENTION.
func (a *App) Prune(ctx context.Context, olderThan string, dryRun bool) (p queue.Pruned, err error) {
	age := settings.Retention.Get(a.settings)
	if olderThan != "" {
		if age, err = settings.ParseAge(olderThan); err != nil {
			return p, BadInput.errorf("the age %v", err)
		}
	} else if age == 0 {
		return p, Malformed.errorf("say how old a batch must be, such as 30d, or set ROTE_RETENTION")
	}
	if dryRun {
		return a.Queue.Prunable(ctx, age)
	}
	return a.Queue.Prune(ctx, age)
}

// SendNotifications sends what is due from this process, without waiting for a worker.
func (a *App) SendNotifications(ctx context.Context) error {
	sender, err := notify.NewSender(a.DB, a.settings, a.Log)
	if err != nil {
		return err
	}
	return sender.SendDue(ctx, 0)
}

// Count is 1 if something changed, and otherwise 0.
func Count(changed bool, err error) (int64, error) {
	if changed {
		return 1, err
	}
	return 0, err
}

package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
)

// InboxKinds are the kinds by which the inbox can be filtered, most urgent first. Unknown outcomes are among the doubts.
var InboxKinds = []string{views.ItemSignIn, views.ItemPaused, views.ItemInDoubt, views.ItemApproval}

// InboxCounts count all that waits for a person.
type InboxCounts struct {
	SignIns   int64 `json:"sign_in"`
	Paused    int64 `json:"paused"`
	InDoubt   int64 `json:"in_doubt" doc:"With unknown outcomes. It stops at 10,000."`
	Approvals int64 `json:"approval" doc:"It stops at 10,000."`
}

// Of returns the count of one of the [InboxKinds], or with "" that of all.
func (c InboxCounts) Of(kind string) int64 {
	return map[string]int64{
		views.ItemSignIn: c.SignIns, views.ItemPaused: c.Paused, views.ItemInDoubt: c.InDoubt, views.ItemApproval: c.Approvals,
		"": c.SignIns + c.Paused + c.InDoubt + c.Approvals,
	}[kind]
}

// An Inbox is one page of what waits for a person.
type Inbox struct {
	views.Page[views.Item]
	Counts InboxCounts `json:"counts" doc:"Of the whole inbox, whatever the filter."`
}

// CountInbox is cheap enough for every page.
func (a *App) CountInbox(ctx context.Context) (InboxCounts, error) {
	_, counts, err := a.holdups(ctx, 0)
	return counts, err
}

// Inbox lists what waits for a person. The first page begins with all the sign-ins and paused batches, beyond its limit.
func (a *App) Inbox(ctx context.Context, f views.InboxFilter, c views.Cursor) (in Inbox, err error) {
	if f.Kind != "" && !slices.Contains(InboxKinds, f.Kind) {
		return in, BadInput.errorf("the kind must be one of %s, not %q", strings.Join(InboxKinds, ", "), f.Kind)
	} else if pg.Text(f.Text) != f.Text {
		return in, BadInput.errorf("a search must be text in UTF-8")
	}
	var first []views.Item
	if first, in.Counts, err = a.holdups(ctx, f.Batch); err != nil {
		return in, err
	}
	search := views.NewSearch(f.Text)
	first = slices.DeleteFunc(first, func(i views.Item) bool {
		return c.From != 0 || cmp.Or(f.Kind, i.Kind) != i.Kind || cmp.Or(f.Batch, i.Batch) != i.Batch ||
			!search.Finds(i.Task+" "+i.Login+" "+i.Message)
	})
	in.Page, err = a.WaitingJobs(ctx, f, c)
	in.Items = append(first, in.Items...)
	return in, err
}

// holdups lists the sign-ins and the paused batches, and counts the whole inbox. A batch that is paused for a login
// is shown under that, and one that is paused for a site's answer under its job in doubt. A login names the
// batch that is wanted, if it holds that up.
func (a *App) holdups(ctx context.Context, wanted int64) (items []views.Item, counts InboxCounts, err error) {
	logins, noLogins := a.Vault.Logins(ctx)
	batches, noBatches := a.PausedBatches(ctx)
	counts.InDoubt, counts.Approvals, err = a.CountWaiting(ctx)
	signIns, paused := []views.Item{}, []views.Item{}
	for _, l := range logins {
		i := views.Item{Kind: views.ItemSignIn, Login: l.Name, WantsCode: l.WantsCode, Failed: l.Failure != "",
			Failures: l.Failures, Message: fmt.Sprintf("the login %s failed: %s", l.Name, l.Failure)}
		if l.WantsCode {
			i.Message = fmt.Sprintf("the login %s waits for a code", l.Name)
		}
		if i.WantsCode || i.Failed {
			signIns = append(signIns, i)
		}
	}
	for _, b := range batches {
		switch cause, login := queue.PauseCause(b.Reason); {
		case cause == queue.PausedForLogin:
			at := slices.IndexFunc(signIns, func(i views.Item) bool { return i.Login == login })
			if at < 0 {
				at, signIns = len(signIns), append(signIns, views.Item{Kind: views.ItemSignIn, Login: login, Message: b.Reason})
			}
			i := &signIns[at]
			if i.Jobs += b.Jobs; i.Batch == 0 || i.Batch != wanted {
				i.Batch, i.Task = b.Batch, b.Task
			}
		case cause != queue.PausedForAnswer || b.InDoubt == 0:
			paused = append(paused, views.Item{Kind: views.ItemPaused, Batch: b.Batch, Task: b.Task, Jobs: b.Jobs,
				Message: b.Reason, PauseReason: b.Reason})
		}
	}
	counts.SignIns, counts.Paused = int64(len(signIns)), int64(len(paused))
	return append(signIns, paused...), counts, cmp.Or(noLogins, noBatches, err)
}

// IntentScreenshot returns the page as it was just before the commit of a job in doubt.
func (a *App) IntentScreenshot(ctx context.Context, job int64) ([]byte, error) {
	picture, err := intents.Screenshot(ctx, a.DB, job)
	return picture, pg.Wrap(fmt.Sprint("job ", job), err)
}

// ResumeLogin lets a login be tried once more, and resumes the batches that are paused for it. It does nothing if the
// login has failed again since it was shown with that many failures, as a further try could lock the account.
func (a *App) ResumeLogin(ctx context.Context, name string, failures int) (changed int64, err error) {
	retried, refused, err := a.Vault.RetryAfter(ctx, name, failures)
	if err != nil || refused {
		return 0, err
	}
	batches, err := a.PausedBatches(ctx)
	for _, b := range batches {
		if _, login := queue.PauseCause(b.Reason); login == name && err == nil {
			retried = true
			_, err = a.Queue.LiftPause(ctx, b.Batch, b.Reason)
		}
	}
	return Count(retried, err)
}

// ResumeIfPausedFor lifts a batch's own pause, unless it has been paused for another reason since it was shown with this one.
// With no reason, it releases the jobs that are paused or kept for a watched run.
func (a *App) ResumeIfPausedFor(ctx context.Context, t queue.Target, reason string) (int64, error) {
	if reason != "" && !t.IsJob() {
		return Count(a.Queue.LiftPause(ctx, t.Batch(), reason))
	}
	if s, err := a.Status(ctx, t.Batch()); err != nil || s.PauseReason != reason {
		return 0, err
	}
	return a.Resume(ctx, t)
}

// Shown is what a person saw when they gave a command. The command then changes nothing else.
type Shown struct {
	Jobs []ShownJob `json:"shown,omitempty" doc:"Only these jobs, and each only if it has not run again since."`
	AsOf string     `json:"as_of,omitempty" doc:"The as_of of the batch as you read it. Jobs that have finished or come to wait since are left alone."`
}

// A ShownJob is a job as it stood after one of its attempts.
type ShownJob struct {
	Job     int64 `json:"job,string"`
	Attempt int32 `json:"attempt"`
}

// mostShown is as many as the longest page of a list has.
const mostShown = 1000

// Steer applies a command to those of a target's jobs that were shown, and adds up what it has changed.
// The target is 0 for jobs of any batch, which must then be listed.
func (s Shown) Steer(ctx context.Context, t queue.Target, command func(context.Context, queue.Target) (int64, error),
) (changed int64, err error) {
	outside := func(j ShownJob) bool {
		job := queue.Target(j.Job)
		return !job.IsJob() || t != 0 && t != job && int64(t) != job.Batch()
	}
	switch at := slices.IndexFunc(s.Jobs, outside); {
	case t == 0 && s.Jobs == nil, len(s.Jobs) > mostShown:
		return 0, Malformed.errorf("list the jobs under shown, up to %d of them", mostShown)
	case at >= 0:
		return 0, BadInput.errorf("%d is not among the jobs that this command is for", s.Jobs[at].Job)
	case s.AsOf != "":
		if ctx, err = queue.AsOf(ctx, t, s.AsOf); err != nil {
			return 0, err
		}
	}
	if s.Jobs == nil {
		return command(ctx, t)
	}
	for _, j := range s.Jobs {
		n, err := command(queue.AtAttempt(ctx, j.Attempt), queue.Target(j.Job))
		if changed += n; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

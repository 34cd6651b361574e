package actjob

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/lease"
	"github.com/rote/rote/internal/store/queue"
)

// settleDoubt looks at the task's confirm page for the outcome of a commit that was not seen.
func (r *Runner) settleDoubt(ctx context.Context, a *attempt, doubt error) queue.Outcome {
	t := a.job.Task
	if held, _ := a.gate.Held(); held != nil && errors.Is(doubt, commit.ErrHeld) {
		doubt = fault.New(fault.NotApproved, "%s was not sent, since it has changed since it was approved: %s",
			held.Name, held.Difference)
	}
	if _, known := errors.AsType[*fault.Error](doubt); !known || ctx.Err() != nil {
		return queue.Outcome{Err: doubt}
	}
	if fault.Is(doubt, fault.Stopped) {
		doubt = reword(doubt, "%s; but a commit had been sent before, which a retry would repeat")
	}
	if what, step := a.gate.Unmarked(); what != "" && t.Goal == "" {
		doubt = reword(doubt, "%s; %s has sent %s, which counts as a commit. %s", step, what, commit.RepeatableAdvice(step))
	}
	// After what looks like a refusal, the confirm page may show an older record of the same name.
	if t.Confirm != nil && (a.model.unknown == nil || !looksRefused(a.model.unknown.Answer)) {
		switch done, err := r.c.Confirmer.Confirm(ctx, a.job); {
		case err != nil:
			doubt = reword(doubt, "%s; the confirm page could not be read either")
		case !done:
			doubt = reword(doubt, "%s; the confirm page does not show it yet")
		case !a.actor.Through() || t.Reads() || slices.Contains(commitFaults, fault.From(doubt).Code):
			const partly = "%s; the confirm page shows that it took effect, but the rest of the task was not done"
			return queue.Outcome{Err: reword(doubt, partly)}
		default:
			return queue.Outcome{Data: a.data(), Source: fromConfirm}
		}
	}
	return queue.Outcome{Err: r.leaveToPerson(ctx, a, doubt)}
}

// commitFaults say that a job's last commit was not sent, or not taken, as it should have been.
var commitFaults = []fault.Code{
	fault.Rejected, fault.ValueRefused, fault.NotApproved, fault.UnknownQuestion, fault.NoTarget, fault.Stopped,
}

func looksRefused(answer outcome.Answer) bool {
	return answer.Status >= http.StatusBadRequest || answer.FormStays && slices.ContainsFunc(answer.Said(), outcome.Negative)
}

// leaveToPerson keeps the unknown answer that has left the job in doubt, and says how to teach its meaning.
func (r *Runner) leaveToPerson(ctx context.Context, a *attempt, doubt error) error {
	// A step that says what it expects may meet so many unknown answers before its batch is paused.
	const unknownsWithExpect = 20
	c := a.model.unknown
	if c == nil || a.job.Batch == 0 {
		return doubt
	}
	u := queue.UnknownOutcome{Site: a.model.site, Step: c.Step, Said: a.redactor.redact(c.Said), PauseAfter: 1}
	u.Answer, _ = json.Marshal(c.Answer) // plain values
	hint := ". An `expect:` on the step spares the question"
	if c.Expected {
		u.PauseAfter, hint = unknownsWithExpect, ""
	}
	if err := r.queue.NoteUnknown(ctx, a.job, u); err != nil {
		r.c.Log.Warn().Err(err).Int64("job", a.job.ID).Msg("could not keep the site's answer")
		return doubt
	}
	return reword(doubt, "%s. Look at the site, then resolve the job as done or not done, "+
		"which also settles such answers from now on%s", hint)
}

// lockFirstRow lets a batch send one row at a time until one of its site's answers is known to mean saved.
// Release must be called once the job's answer has been judged or left to a person.
func (r *Runner) lockFirstRow(ctx context.Context, job *queue.Job) (release func(), err error) {
	release = func() {}
	learns, surely := actor.Learns(job.Task)
	if !learns || job.Batch == 0 || job.Task.Confirm != nil {
		return release, nil
	}
	proven := func() (bool, error) {
		paused, succeeded, err := r.queue.Progress(ctx, job.Batch)
		if err != nil || succeeded && !surely {
			return true, queue.StorageFault(err)
		}
		knows, err := r.learned.KnowsSuccess(ctx, job.Task.Name, siteOf(job.URL))
		if err == nil && paused != "" {
			return true, fault.New(fault.UnknownOutcome, "the batch is paused: %s", paused).After(time.Millisecond)
		}
		return knows || err != nil, queue.StorageFault(err)
	}
	if ok, err := proven(); ok {
		return release, err
	}
	var unlock func()
	if job.Idle(func() { _, unlock, err = lease.Take(ctx, r.c.DB, fmt.Sprint("first row of ", job.Batch)) }); err != nil {
		return release, queue.StorageFault(err)
	}
	if ok, err := proven(); ok {
		unlock()
		return release, err
	}
	return unlock, nil
}

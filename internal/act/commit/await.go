package commit

import (
	"context"
	"net/http"
	"regexp"
	"time"

	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
)

var undo = regexp.MustCompile(`(?i)^(undo|rückgängig|annuler|deshacer|annulla|desfazer|anular|ongedaan|ångra|` +
	`fortryd|angre|kumoa|cofnij|zpět|geri al|отмен|元に戻す|取り消|撤销|撤消|復原|실행 ?취소)`)

// awaitSending waits for what a step's input has yet to send.
func (j *Judge) awaitSending(ctx context.Context, b baseline, shown, optimistic bool) error {
	var err error
	switch {
	case j.gate.Mark().commits > b.commits:
		err = j.awaitRequest(ctx, b, j.AtEnd)
	case b.owed && j.pending != nil && j.kind.IsInput():
		err = j.awaitRequest(ctx, j.pending.before, j.AtEnd)
	case !j.gate.rules.Unmarked:
		return nil
	case !shown:
		err = j.Settle(ctx, false)
	}
	if err != nil || !j.kind.IsInput() {
		return err
	}
	// A page that shows success before it has an answer may also do so before it has sent everything.
	return j.awaitDeferred(ctx, b, shown && j.gate.unseen() != nil || optimistic && j.gate.Mark() != b.Mark)
}

// awaitRequest waits for the request of the commit that the page owes, which it may hold back for
// some seconds so that it can be undone. Unless last is set, a later step may yet send it.
func (j *Judge) awaitRequest(ctx context.Context, b baseline, last bool) error {
	for deadline, finished := time.Now().Add(j.Timeout), false; ; {
		if err := j.Peek(ctx); err != nil {
			return err
		}
		state, lacking := j.gate.proof(b.Mark)
		_, doubt := j.gate.verdict(b.Mark, true)
		switch late := time.Now().After(deadline); {
		case j.gate.Halted() != nil:
			return j.gate.Halted()
		case state == allSent, state == maybeSent && finished:
			return j.requestSeen()
		case state == nothingSent && lacking == nil && !last && (late || finished && j.hasNewControls(b)):
			return nil
		case !late && j.refusal(b) == "" && j.NewError(b.Snapshot) == "" && j.sessionExpired(b) == nil &&
			(doubt == nil || j.gate.receipt(b.Mark).status < http.StatusBadRequest):
		case lacking != nil:
			return fault.New(fault.ValueRefused, "no request held %s", lacking.describe())
		case state == maybeSent:
			return j.requestSeen()
		default:
			return j.errNothingSent()
		}
		j.Note("waiting for the commit's request")
		if err := j.Pause(ctx, tab.Poll); err != nil {
			return err
		}
		if state <= maybeSent && !finished {
			busy, err := j.Busy(ctx)
			if finished = busy == ""; err != nil {
				return err
			}
			finished = finished || time.Now().Add(2*tab.Poll).After(deadline)
		}
	}
}

// requestSeen ends the wait for a commit's request, and a dry run with it.
func (j *Judge) requestSeen() error {
	if j.gate.locked(func() { j.gate.owed = false }); j.gate.rules.Hold {
		j.gate.stop(ErrHeld)
	}
	return j.gate.Halted()
}

func (j *Judge) errNothingSent() error {
	advice := "If the page sends later, raise the step's `timeout`"
	if j.gate.rules.Unmarked {
		advice = "If the task is not meant to change anything, add `repeatable: true` to it"
	}
	if j.FirstError() != "" {
		return fault.New(fault.Unconfirmed, "the commit's request was not sent: %s", j.Summary())
	}
	return fault.New(fault.Unconfirmed, "the commit's request was not sent: %s. %s", j.Summary(), advice)
}

// awaitDeferred gives a page the time to send what it is holding back: if it offers to undo what it
// has done, or if suspect is set.
func (j *Judge) awaitDeferred(ctx context.Context, b baseline, suspect bool) error {
	if j.Login || j.Task.Repeatable || j.Step.Repeatable {
		return nil
	}
	offers := func(o *outline.Outline) int {
		return len(o.Where(func(e outline.Element) bool {
			return e.Control() && undo.MatchString(e.Name) && !outline.Around(e.Node, "form", "dialog", "alertdialog").OK()
		}))
	}
	sent := j.gate.Mark()
	for deadline := time.Now().Add(j.Timeout); time.Now().Before(deadline) && j.gate.Mark() == sent && j.gate.Halted() == nil; {
		if err := j.Peek(ctx); err != nil {
			return err
		}
		if !suspect && (j.View.Load != b.Load || offers(j.Outline) <= offers(b.Outline)) {
			return nil
		}
		suspect = true // the offer may go before the request does
		if busy, err := j.Busy(ctx); err != nil || busy == "" {
			return err
		}
		j.Note("waiting for what the page may yet send")
		if err := j.Pause(ctx, tab.Poll); err != nil {
			return err
		}
	}
	return nil
}

// awaitAnswer lets the page take in the answers to what a step has sent. If they are yet to be
// judged it waits fully, and returns what the page said at first, since a notice may not stay.
func (j *Judge) awaitAnswer(ctx context.Context, b baseline, unjudged bool) (first []outcome.Line, err error) {
	j.Unsettle()
	if err := j.Settle(ctx, false); err != nil || !unjudged {
		return nil, err
	}
	if err := j.Peek(ctx); err != nil {
		return nil, err
	}
	return j.newLines(b), j.Settle(ctx, true)
}

// ConfirmGoal checks a goal that is said to be reached against the requests that were sent. Last is
// the mark before its last action, and byButton is set if that was on a button.
func (j *Judge) ConfirmGoal(ctx context.Context, last Mark, byButton bool) error {
	reads := j.Answer != "" || j.Task.Reads()
	if j.Task.Repeatable || j.gate.receipt(last).posted && j.gate.unseen() == nil {
		return nil
	}
	if err := j.awaitDeferred(ctx, j.before, !reads); err != nil {
		return err
	}
	if err := j.gate.Review(ctx, last, j.Timeout, false); err != nil {
		return err
	}
	if v := j.gate.unseen(); v != nil && !reads && j.gate.Mark() == last {
		return fault.New(fault.Unconfirmed, "the page shows it as reached, but no request held %.80q, which was given to %s. "+
			"If the goal is not meant to change anything, add `repeatable: true` to the task", v.Texts[0], v.Label)
	}
	var quiet bool
	j.gate.locked(func() { quiet = j.gate.quiet })
	if quiet && !reads && j.gate.Mark() == (Mark{}) && byButton {
		return j.errNothingSent()
	}
	return nil
}

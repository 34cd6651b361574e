package actor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// A commit needs evidence from the wire: its request has left, with the row's values, and has been answered.

// uploadLimit is how long a file may take to reach the site, unless the step has longer.
const uploadLimit = 4 * time.Minute

var undo = regexp.MustCompile(`(?i)^(undo|rückgängig|annuler|deshacer|annulla|desfazer|anular|ongedaan|ångra|fortryd|angre|kumoa|cofnij|zpět|geri al|отмен|元に戻す|取り消|撤销|撤消|復原|실행 ?취소)`)

func statusText(status int) string { return fmt.Sprint(status, " ", http.StatusText(status)) }

func inputVerb(s *task.Step) bool {
	verb, _ := s.Verb()
	return !slices.Contains([]string{"expect", "wait", "read", "extract", "for_each", "steps"}, verb)
}

// Presumed returns the step that is taken for the commit of a task that marks none: a task that
// reads nothing is there for the effect of its last action. It is nil for any other task.
func Presumed(t *task.Task) (last *task.Step) {
	if t.Repeatable || t.MarksCommit() || len(t.Schema) > 0 {
		return nil
	}
	for s := range task.AllSteps(t.Steps) {
		switch verb, _ := s.Verb(); {
		case verb == "read" || verb == "extract" || verb == "download":
			return nil
		case inputVerb(s) && !slices.Contains([]string{"goto", "back", "hover", "scroll"}, verb):
			last = s
		}
	}
	if last != nil && last.Repeatable {
		return nil
	}
	return last
}

// commits reports whether a step's input is a commit. A presumed one is not if an earlier click has
// posted all that was entered, since it may only close a notice.
func (a *Actor) commits(s *task.Step) bool {
	if s.Commit || s != a.presumed {
		return s.Commit
	}
	sum, fresh := a.Gate.receipt(mark{}), slices.ContainsFunc(a.entries, func(e *entry) bool { return !e.clicked })
	return fresh || !sum.pressed || !sum.posted || a.Gate.mark().commits > 0
}

// awaitRequest waits for the request of the commit that the page owes, which it may hold back for
// some seconds so that it can be undone. Unless last is set, a later step may yet send it.
func (a *Actor) awaitRequest(ctx context.Context, b baseline, last bool) error {
	for deadline, finished := time.Now().Add(a.timeout), false; ; {
		if _, err := a.peek(ctx); err != nil {
			return err
		}
		state, lacking := a.Gate.proof(b.mark)
		_, doubt := a.Gate.verdict(b.mark, true)
		switch late := time.Now().After(deadline); {
		case a.Gate.halted() != nil:
			return a.Gate.halted()
		case state == allSent, state == maybeSent && finished:
			return a.requestSeen()
		case state == nothingSent && lacking == nil && !last && (late || finished && a.asks(b)):
			return nil
		case !late && a.refusal(b) == "" && a.complaint(b) == "" && a.lapse(b) == nil && (doubt == nil || a.Gate.receipt(b.mark).status < http.StatusBadRequest):
		case lacking != nil:
			return fault.New(fault.ValueRefused, "no request held %s", lacking.describe())
		case state == maybeSent:
			return a.requestSeen()
		default:
			return a.nothingSent()
		}
		a.note("waiting for the commit's request")
		if err := a.pause(ctx, poll); err != nil {
			return err
		}
		if state <= maybeSent && !finished {
			busy, err := a.busy(ctx)
			if finished = busy == ""; err != nil {
				return err
			}
			finished = finished || time.Now().Add(2*poll).After(deadline)
		}
	}
}

// asks reports a page that has new controls since before a step, one of which may send its commit.
func (a *Actor) asks(b baseline) bool {
	had := map[int64]bool{}
	for _, e := range b.outline.Elements {
		had[e.Node.Handle()] = true
	}
	return a.view.Load != b.load || slices.ContainsFunc(a.outline.Elements, func(e outline.Element) bool {
		return e.Control() && !had[e.Node.Handle()] && !undo.MatchString(e.Name)
	})
}

// requestSeen ends the wait for a commit's request, and a dry run with it.
func (a *Actor) requestSeen() error {
	if a.Gate.locked(func() { a.Gate.owed = false }); a.Gate.rules.Hold {
		a.Gate.stop(ErrHeld)
	}
	return a.Gate.halted()
}

func (a *Actor) nothingSent() error {
	advice := "If the page sends later, raise the step's `timeout`"
	if a.Gate.rules.Unmarked {
		advice = "If the task is not meant to change anything, add `repeatable: true` to it"
	}
	if a.objection() != "" {
		return fault.New(fault.Unconfirmed, "the commit's request was not sent: %s", a.showing())
	}
	return fault.New(fault.Unconfirmed, "the commit's request was not sent: %s. %s", a.showing(), advice)
}

// awaitDeferred gives a page the time to send what it is holding back: if it offers to undo what it
// has done, or if suspect is set.
func (a *Actor) awaitDeferred(ctx context.Context, b baseline, suspect bool) error {
	if a.Login || a.Task.Repeatable || a.step.Repeatable {
		return nil
	}
	offers := func(o *outline.Outline) int {
		return len(o.Where(func(e outline.Element) bool {
			return e.Control() && undo.MatchString(e.Name) && !outline.Around(e.Node, "form", "dialog", "alertdialog").OK()
		}))
	}
	sent := a.Gate.mark()
	for deadline := time.Now().Add(a.timeout); time.Now().Before(deadline) && a.Gate.mark() == sent && a.Gate.halted() == nil; {
		o, err := a.peek(ctx)
		if err != nil {
			return err
		}
		if !suspect && (a.view.Load != b.load || offers(o) <= offers(b.outline)) {
			return nil
		}
		suspect = true // the offer may go before the request does
		if busy, err := a.busy(ctx); err != nil || busy == "" {
			return err
		}
		a.note("waiting for what the page may yet send")
		if err := a.pause(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}

// unseen returns a value that the last click should have sent, and that no request has held.
func (g *Gate) unseen() (v *value) {
	g.locked(func() {
		if at := slices.IndexFunc(g.due, func(v *value) bool { return !v.seen && !v.sent && !v.Choice }); at >= 0 {
			v = g.due[at]
		}
	})
	return v
}

// awaitUploadStart gives a page the time to read the files that it was just given, and to begin sending them.
// A field with a name is most likely sent with its form.
func (a *Actor) awaitUploadStart(ctx context.Context, field outline.Element) error {
	patience := 2 * time.Second
	if nameOf(field) != "" {
		patience /= 4
	}
	for deadline := time.Now().Add(patience); time.Now().Before(deadline) && a.Gate.halted() == nil; {
		var unsent bool
		a.Gate.locked(func() {
			unsent = a.Gate.uploading == 0 && slices.ContainsFunc(a.entries, func(e *entry) bool { return e.File != nil && !e.seen })
		})
		if !unsent {
			break
		}
		if err := a.pause(ctx, poll/2); err != nil {
			return err
		}
	}
	if err := a.settle(ctx, true); err != nil {
		return err
	}
	return a.awaitUploads(ctx)
}

// awaitUploads waits until the files that the page is sending have arrived, and the page has taken note.
func (a *Actor) awaitUploads(ctx context.Context) error {
	limit := max(a.timeout, uploadLimit)
	for deadline := time.Now().Add(limit); ; {
		var running int
		var failure error
		if a.Gate.locked(func() { running, failure = a.Gate.uploading, a.Gate.uploadFailure }); running == 0 || failure != nil || a.Gate.halted() != nil {
			return failure
		}
		if time.Now().After(deadline) {
			return fault.New(fault.Unconfirmed, "the upload has not ended after %v; raise the step's `timeout`", limit)
		}
		a.note("waiting for the upload")
		if err := cmp.Or(a.pause(ctx, poll), a.settle(ctx, true)); err != nil {
			return err
		}
	}
}

// finishGoal holds a goal that is said to be reached against the wire.
func (a *Actor) finishGoal(ctx context.Context, q *quest) error {
	reads := a.Answer != "" || len(a.Task.Schema) > 0
	if a.Task.Repeatable || len(q.done) == 0 || a.Gate.receipt(q.lastMark).posted && a.Gate.unseen() == nil {
		return nil
	}
	if err := a.awaitDeferred(ctx, a.before, !reads); err != nil {
		return err
	}
	if err := a.Gate.review(ctx, q.lastMark, a.timeout, false); err != nil {
		return err
	}
	if v := a.Gate.unseen(); v != nil && !reads && a.Gate.mark() == q.lastMark {
		return fault.New(fault.Unconfirmed, "the page shows it as reached, but no request held %.80q, which was given to %s. "+
			"If the goal is not meant to change anything, add `repeatable: true` to the task", v.Texts[0], v.Label)
	}
	var quiet bool
	a.Gate.locked(func() { quiet = a.Gate.quiet })
	if last := q.done[len(q.done)-1].Element; quiet && !reads && a.Gate.mark() == (mark{}) && last != nil && last.Role == "button" {
		return a.nothingSent()
	}
	return nil
}

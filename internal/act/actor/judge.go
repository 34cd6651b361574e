package actor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// A baseline is how things stood before a step. Only what is new since then tells of its outcome.
type baseline struct {
	mark
	load    int64
	text    string
	outline *outline.Outline
	// owed is set if an earlier commit step has left the sending to a later one.
	owed bool
	// expect is what the step waits for, and met is set if that held already.
	expect *task.Condition
	met    bool
	reject []string
	// fields, invalid and password describe the page's form.
	fields   []string
	invalid  int
	password bool
}

func (a *Actor) baseline(ctx context.Context, s *task.Step) (b baseline, err error) {
	o, err := a.look(ctx)
	if err != nil {
		return b, err
	}
	b = baseline{
		mark: a.Gate.mark(), load: a.view.Load, text: o.Text(), outline: o, expect: s.Expect,
		invalid: len(o.Where(invalid)), password: slices.ContainsFunc(o.Elements, password),
	}
	for _, e := range o.Where(outline.Element.Field) {
		b.fields = append(b.fields, e.String())
	}
	b.owed = a.Gate.owes()
	if s.Wait != nil && s.Wait.Pause == 0 {
		b.expect = &s.Wait.Condition
	}
	for _, text := range slices.Concat(s.Reject, a.Task.Reject) {
		b.reject = append(b.reject, a.fill(text))
	}
	// A step that only looks takes what the dialogs of the one before said.
	if verb, _ := s.Verb(); verb != "expect" && verb != "wait" {
		var accept []string
		for _, text := range slices.Concat(s.Accept, a.Task.Accept) {
			accept = append(accept, a.fill(text))
		}
		a.Dialogs.begin(b.reject, accept)
	}
	if b.expect != nil {
		b.met, err = a.holds(ctx, b.expect)
	}
	return b, err
}

// judge returns what a step has come to, given the error of its action.
func (a *Actor) judge(ctx context.Context, b baseline, acted error) (f finding, err error) {
	shown, patience := false, a.timeout
	// hopeful is the page that showed what was expected before the site had answered.
	var hopeful *outline.Outline
	if acted == nil && b.expect != nil && !b.met && a.Gate.halted() == nil && !a.dryRead(b) {
		// A notice may be gone again by the time that the page has settled.
		acted = a.watch(ctx, b)
		// A commit that is still on its way gets the step's time once more.
		if waiting, _ := a.Gate.verdict(b.mark, false); waiting && fault.Is(acted, fault.Unexpected) && a.refusal(b) == "" {
			if a.Gate.review(ctx, b.mark, a.timeout, false) == nil {
				acted = a.watch(ctx, b)
			} else {
				patience = 0
			}
		}
		if shown = acted == nil; shown && !a.Login && !a.Task.Repeatable {
			f.vouched, _ = a.vouches(b.expect, b)
			waiting, _ := a.Gate.verdict(b.mark, false)
			if state, _ := a.Gate.proof(b.mark); a.view.Load == b.load && (waiting || state != allSent) {
				hopeful = a.outline
			}
		}
	}
	var unsent error
	if acted == nil {
		unsent = a.awaitSending(ctx, b, shown, hopeful != nil)
	}
	settled := a.settle(ctx, false)
	doubt := a.Gate.review(ctx, b.mark, patience, shown)
	sent := a.Gate.mark() != b.mark
	if sent && a.Gate.halted() == nil && settled == nil {
		f.lines, settled = a.awaitAnswer(ctx, b, !shown && (a.committing || b.owed || a.Gate.rules.Unmarked && !a.Login))
		doubt = cmp.Or(doubt, a.Gate.review(ctx, b.mark, patience, shown))
	}
	if err := cmp.Or(a.Gate.halted(), context.Cause(ctx), settled); err != nil {
		return f, err
	}
	for _, message := range a.Dialogs.messages() {
		a.note("a dialog said %q", message)
	}
	if _, err := a.peek(ctx); err != nil {
		return f, cmp.Or(doubt, acted, err)
	}
	if words := a.refusal(b); words != "" && !shown {
		a.Gate.refuse(b.mark)
		return f, fault.New(fault.Rejected, "the site says %q", words)
	} else if words != "" {
		return f, fault.New(fault.Unconfirmed, "the page shows what was expected, but also says %q", words)
	}
	if words := a.complaint(b); shown && sent && count(words, a.fill(b.expect.Text)) > 0 {
		return f, fault.New(fault.Unconfirmed, "what it expects stands in an error: the page says %.200q", words)
	}
	if !shown {
		acted = cmp.Or(a.lapse(b), acted)
	}
	err = cmp.Or(doubt, acted, unsent, a.collect(ctx))
	if err == nil && !shown {
		err = a.confirm(ctx, b, sent)
	}
	if err == nil && sent && b.expect != nil && !a.Login {
		err = a.weigh(b, hopeful, &f)
	}
	return f, err
}

// dryRead reports a dry run's commit step, whose page cannot come to show what is expected.
func (a *Actor) dryRead(b baseline) bool {
	return a.Gate.rules.Hold && a.Gate.mark().commits > b.commits
}

// awaitSending waits for what a step's input has yet to send.
func (a *Actor) awaitSending(ctx context.Context, b baseline, shown, hopeful bool) error {
	if a.Gate.mark().commits > b.commits {
		if err := a.awaitRequest(ctx, b, a.through); err != nil {
			return err
		}
	} else if p := a.pending; b.owed && p != nil && inputVerb(a.step) {
		if err := a.awaitRequest(ctx, p.before, a.through); err != nil {
			return err
		}
	} else if !shown && a.Gate.rules.Unmarked {
		if err := a.settle(ctx, false); err != nil {
			return err
		}
	} else if !a.Gate.rules.Unmarked {
		return nil
	}
	if !inputVerb(a.step) {
		return nil
	}
	// A page that spoke before it had an answer may speak before it has sent everything.
	return a.awaitDeferred(ctx, b, shown && a.Gate.unseen() != nil || hopeful && a.Gate.mark() != b.mark)
}

// awaitAnswer lets the page take in the answers to what a step has sent. If they are yet to be
// judged it waits thoroughly, and returns what the page said at first, since a notice may not stay.
func (a *Actor) awaitAnswer(ctx context.Context, b baseline, unjudged bool) (first []outcome.Line, err error) {
	a.view, a.restless, a.patient = nil, true, false
	if err := a.settle(ctx, false); err != nil || !unjudged {
		return nil, err
	}
	if _, err := a.peek(ctx); err != nil {
		return nil, err
	}
	return a.newLines(b), a.settle(ctx, true)
}

// weigh looks again at what a step expects, now that its commit has been answered.
func (a *Actor) weigh(b baseline, hopeful *outline.Outline, f *finding) error {
	news, denial := a.vouches(b.expect, b)
	if denial = cmp.Or(denial, a.afterthought(b, hopeful)); denial != "" {
		f.vouched, f.denied = false, true
		return fault.New(fault.Unconfirmed, "expected %s, but the page says %.200q", a.spell(describeCondition(b.expect)), denial)
	}
	f.vouched = f.vouched || news
	return nil
}

// confirm judges a step whose page has shown nothing new that was expected.
func (a *Actor) confirm(ctx context.Context, b baseline, sent bool) error {
	switch moved := a.view.Load != b.load; {
	case moved && a.view.Broken != nil:
		return a.view.Broken
	case moved && (a.view.Status >= http.StatusInternalServerError || sent && a.view.Status >= http.StatusBadRequest):
		return fault.New(fault.Unexpected, "the site answered with %d %s", a.view.Status, http.StatusText(a.view.Status)).Retry()
	// In a task that marks no commit, the last action is taken to be the one that counts.
	case sent || a.through && a.Gate.rules.Unmarked && !a.Login && a.Gate.mark() == mark{}:
		if err := a.trouble(b); err != nil {
			return err
		}
	}
	if b.expect == nil {
		return nil
	}
	return a.watch(ctx, b)
}

// watch waits for what a step expects, and stops early once the step has plainly failed.
func (a *Actor) watch(ctx context.Context, b baseline) error {
	for deadline := time.Now().Add(a.timeout); ; {
		// Read first: a page that was looked at before an answer came does not count.
		late := time.Now().After(deadline)
		waiting, doubt := a.Gate.verdict(b.mark, true)
		if _, err := a.peek(ctx); err != nil {
			return err
		}
		if met, err := a.holds(ctx, b.expect); err != nil || met && a.view.Broken == nil {
			return err
		}
		if late || a.refusal(b) != "" || a.lapse(b) != nil || a.Gate.halted() != nil || !waiting && doubt != nil || a.view.Broken != nil {
			return cmp.Or(a.view.Broken, error(fault.New(fault.Unexpected, "expected %s, but %s", a.spell(describeCondition(b.expect)), a.showing())))
		}
		if err := a.pause(ctx, poll/2); err != nil {
			return err
		}
	}
}

// showing says what the page shows in place of what was expected.
func (a *Actor) showing() string {
	for _, e := range a.outline.Elements {
		if e.Name != "" && (e.Role == "alert" || e.Dialog() || errorMessage(e)) {
			return fmt.Sprintf("the page says %.200q", e.Name)
		}
	}
	return fmt.Sprintf("the page says %.120q", a.outline.Text())
}

// refusal returns the site's words if a reject text is on the page more often than before.
func (a *Actor) refusal(b baseline) string {
	for _, text := range b.reject {
		said := a.Dialogs.messages()
		if count(a.outline.Text(), text) > count(b.text, text) {
			for _, e := range a.outline.Elements {
				if count(b.text, e.Name) == 0 {
					said = append(said, e.Name)
				}
			}
			said = append(said, text)
		}
		if at := slices.IndexFunc(said, func(words string) bool { return count(words, text) > 0 }); at >= 0 {
			return fmt.Sprintf("%.300s", said[at])
		}
	}
	return ""
}

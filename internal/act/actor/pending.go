package actor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// A commit needs evidence from the page: what its step expects, or an answer that is known to mean saved.

// A Case is a site's answer to a commit that nothing in the task has vouched for.
type Case struct {
	// Step is what the commit's step does, with its {{variables}}. Answers are learned under it.
	Step   string
	Answer outcome.Answer
	// Said is what the site said, with the row's values.
	Said string
	// Expected is set if the step names its own sign of success. Ask is set if the model may judge.
	Expected, Ask bool
}

// A pending commit is one whose outcome is not yet known.
type pending struct {
	step *task.Step
	name string
	// before is how things stood before the commit, and answer what the site made of it.
	before baseline
	answer outcome.Answer
	// marked is set for a commit step, left once another input has followed, and away once that was a goto or a back.
	marked, left, away bool
}

// A finding is what a step's own look at the page came to.
type finding struct {
	// vouched is set if what the step expects is news. Denied is set if the page turns it round or takes it back.
	vouched, denied bool
	// lines are those that the page showed when the answer came, which may be gone by now.
	lines []outcome.Line
}

// account keeps track of the commit whose outcome is open, after a step that came to err.
func (a *Actor) account(ctx context.Context, s *task.Step, b baseline, f finding, err error) error {
	g := a.Gate
	if a.Login || a.Task.Goal != "" || g.rules.Hold || g.halted() != nil || ctx.Err() != nil {
		return err
	}
	if _, failed := a.peek(ctx); failed != nil {
		return cmp.Or(err, failed)
	}
	began := g.mark().commits > b.commits
	switch p := a.pending; {
	case b.owed && p != nil:
		p.answer = a.answerTo(p.before, f.lines)
	case began || g.rules.Unmarked && s.Download == nil && g.receipt(b.mark).posted:
		if failed := a.closePending(ctx, s); failed != nil {
			return failed
		}
		a.pending = &pending{step: s, name: a.Trace.last().Step, before: b, answer: a.answerTo(b, f.lines), marked: began}
	case p == nil || err != nil:
		return err
	default:
		return a.vouchLater(s, b)
	}
	switch {
	case err != nil:
		return a.explainDoubt(ctx, b, f, err)
	case g.owes():
	case f.vouched || s.Download != nil:
		if a.pending = nil; b.expect != nil {
			a.vouched[a.fill(b.expect.Text)] = true
		}
	}
	return nil
}

// vouchLater lets a step that sent nothing speak for the commit before it: one that only checks
// the page that the commit led to, or one that finds the row itself on another page.
func (a *Actor) vouchLater(s *task.Step, b baseline) error {
	p := a.pending
	p.left, p.away = p.left || inputVerb(s), p.away || s.Goto != "" || s.Back
	if b.expect == nil || p.left && (b.expect.Not || len(task.Variables(b.expect.Text+b.expect.Name+b.expect.In)) == 0) {
		return nil
	}
	news, denial := a.vouches(b.expect, p.before)
	if denial != "" {
		return fault.New(fault.Unconfirmed, "the page says %.200q", denial)
	}
	if news && a.afterthought(p.before, nil) == "" {
		a.pending, a.vouched[a.fill(b.expect.Text)] = nil, true
	}
	return nil
}

func (a *Actor) caseOf(p *pending) Case {
	const few = 6
	said := p.answer.Said()
	c := Case{Step: describeStep(p.step), Answer: p.answer, Said: "nothing new", Expected: p.step.Expect != nil}
	if len(said) > 0 {
		c.Said = fmt.Sprintf("%.400q", a.spell(strings.Join(said[:min(len(said), few)], " | ")))
	}
	return c
}

// closePending has the open commit judged, before the job ends or makes the commit of the step next.
// What an unmarked step sent is left unjudged if the work went on from the page that it led to, as in a wizard.
func (a *Actor) closePending(ctx context.Context, next *task.Step) error {
	p := a.pending
	if p == nil {
		return nil
	}
	if a.Gate.owes() {
		if next != nil {
			return nil // the step that opened a question is marked as well as the one that answers it
		}
		if err := cmp.Or(a.awaitRequest(ctx, p.before, true), a.Gate.review(ctx, p.before.mark, a.timeout, false)); err != nil {
			return named(a.spell(p.name), err)
		}
		if _, err := a.lookThoroughly(ctx); err != nil {
			return err
		}
		p.answer = a.answerTo(p.before, nil)
	}
	if a.pending = nil; next != nil && !p.marked && !p.away && p.step != next {
		return nil
	}
	c := a.caseOf(p)
	c.Ask = true
	known, err := a.Judge(ctx, c)
	switch {
	case err != nil:
	case known.Meaning == outcome.Saved:
		a.note("the answer to %s is known to mean saved", p.name)
		return nil
	case known.Meaning == outcome.Refused:
		err = a.rejection(p, c, known)
	default:
		err = fault.New(fault.UnknownOutcome, "it was sent, and the site answered with %s, which is not known to mean saved or refused", c.Said)
	}
	return named(a.spell(p.name), err)
}

func (a *Actor) rejection(p *pending, c Case, known outcome.Example) error {
	a.Gate.refuse(p.before.mark)
	if known.Quote != "" {
		said := p.answer.Said()
		if at := slices.IndexFunc(said, func(line string) bool { return count(line, known.Quote) > 0 }); at >= 0 {
			c.Said = fmt.Sprintf("%.300q", a.spell(said[at]))
		}
	}
	return fault.New(fault.Rejected, "the site says %s", c.Said)
}

// explainDoubt looks for what is known of an answer that has left its step in doubt. An answer that
// never came, or a server's error, says nothing of what was saved.
func (a *Actor) explainDoubt(ctx context.Context, b baseline, f finding, doubt error) error {
	p := a.pending
	sum := a.Gate.receipt(p.before.mark)
	state, _ := a.Gate.proof(p.before.mark)
	c := a.caseOf(p)
	c.Expected = b.expect != nil
	if !fault.Is(doubt, fault.Unconfirmed) && !fault.Is(doubt, fault.Unexpected) || state == nothingSent || state == partlySent ||
		sum.status == 0 || sum.status >= http.StatusInternalServerError || a.view.Status >= http.StatusInternalServerError || len(p.answer.Said()) == 0 {
		return doubt
	}
	c.Ask = !c.Expected || f.denied
	known, err := a.Judge(ctx, c)
	switch {
	case err != nil:
		return doubt
	case known.Meaning == outcome.Refused:
		return a.rejection(p, c, known)
	case known.Meaning == outcome.Saved && sum.status < http.StatusBadRequest && !sum.denied && (c.Ask || !slices.ContainsFunc(p.answer.Said(), outcome.Negative)):
		a.note("%v, but that answer is known to mean saved", doubt)
		a.pending = nil
		return nil
	}
	return doubt
}

// Learns reports whether a task has a commit that no `expect` follows, so that its outcomes must be
// learned. Surely is set if every row that runs that step sends it.
func Learns(t *task.Task) (learns, surely bool) {
	if t.Repeatable || t.Goal != "" {
		return false, false
	}
	presumed, marks, open := Presumed(t), t.MarksCommit(), false
	for s := range task.AllSteps(t.Steps) {
		if inputVerb(s) && (s.Commit || !marks && !s.Repeatable && s.Goto == "") {
			learns, open = learns || open && marks, s.Download == nil
		}
		open = open && s.Expect == nil && (s.Wait == nil || s.Wait.Pause > 0)
	}
	return learns || open, marks || presumed != nil
}

// CommitsFollow reports whether the job has further commits to make after the step at which it stands.
func (a *Actor) CommitsFollow() bool {
	after, marks := false, a.Task.MarksCommit()
	for s := range task.AllSteps(a.Task.Steps) {
		// A loop comes to its steps again.
		inLoop := s.ForEach != "" && slices.Contains(slices.Collect(task.AllSteps(s.Steps)), a.step)
		if after && inputVerb(s) && (s.Commit || !marks && !s.Repeatable) || inLoop && (a.step.Commit || !marks) {
			return true
		}
		after = after || s == a.step
	}
	return false
}

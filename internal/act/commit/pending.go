package commit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// A Case is a site's answer to a commit that nothing in the task has confirmed.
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
	// after is how far the job had come with its commits by that answer.
	after Mark
	// marked is set for a commit step, left once another input has followed, and away once that was a goto or a back.
	marked, left, away bool
}

// A stepResult is what the page showed of a step's outcome.
type stepResult struct {
	// confirmed is set if what the step expects has newly appeared, and denied if the page negates it or takes it back.
	confirmed, denied bool
	// lines are those that the page showed when the answer came, which may be gone by now.
	lines []outcome.Line
}

// trackPending updates the commit whose outcome is open, after a step that came to err.
func (j *Judge) trackPending(ctx context.Context, s *task.Step, b baseline, f stepResult, err error) error {
	g := j.gate
	if j.Login || j.Task.Goal != "" || g.rules.Hold || g.Halted() != nil || ctx.Err() != nil {
		return err
	}
	if failed := j.Peek(ctx); failed != nil {
		return cmp.Or(err, failed)
	}
	began := g.Mark().commits > b.commits
	switch p := j.pending; {
	case b.owed && p != nil:
		p.answer, p.after = j.answerTo(p.before, f.lines), g.Mark()
	case began || g.rules.Unmarked && s.Download == nil && g.receipt(b.Mark).posted:
		if failed := j.closePending(ctx, s); failed != nil {
			return failed
		}
		j.pending = &pending{step: s, name: j.Trace.Last().Step, before: b, answer: j.answerTo(b, f.lines), marked: began}
		j.pending.after = g.Mark()
	case p == nil || err != nil:
		return err
	default:
		return j.confirmLater(s, b)
	}
	switch {
	case err != nil:
		return j.explainDoubt(ctx, b, f, err)
	case g.owes():
	case f.confirmed || s.Download != nil:
		if j.pending = nil; b.expect != nil {
			j.noteConfirmed(b.expect, b)
		}
	}
	return nil
}

// confirmLater lets a step that sent nothing confirm the commit before it: a step that only checks
// the page that the commit led to, or one that finds the row itself on another page.
func (j *Judge) confirmLater(s *task.Step, b baseline) error {
	p := j.pending
	p.left, p.away = p.left || j.kind.IsInput(), p.away || s.Goto != "" || s.Back
	if b.expect == nil || p.left && (b.expect.Not || len(task.Variables(b.expect.Text+b.expect.Name+b.expect.In)) == 0) {
		return nil
	}
	isNew, denial := j.confirms(b.expect, p.before)
	if denial != "" {
		return fault.New(fault.Unconfirmed, "the page says %.200q", denial)
	}
	if isNew && j.retraction(p.before, nil) == "" {
		j.pending = nil
		j.noteConfirmed(b.expect, p.before)
	}
	return nil
}

// answerTo reduces what the site has made of a step to an answer. Earlier are the lines of a look before this one.
func (j *Judge) answerTo(b baseline, earlier []outcome.Line) outcome.Answer {
	sum := j.gate.receipt(b.Mark)
	answer := outcome.Answer{Status: sum.status, Lines: earlier}
	for _, line := range j.newLines(b) {
		if !slices.Contains(answer.Lines, line) {
			answer.Lines = append(answer.Lines, line)
		}
	}
	if u, err := weburl.Parse(j.View.Page.URL()); err == nil {
		spaced := strings.NewReplacer("/", " / ", "-", " ", "_", " ").Replace(u.Path)
		answer.Lines = append(answer.Lines, outcome.Line{Slot: outcome.AddressSlot, Text: j.rowMask().Text(dom.Squeeze(spaced))})
	}
	if sum.flags != "" {
		answer.Lines = append(answer.Lines, outcome.Line{Slot: outcome.ReplySlot, Text: sum.flags})
	}
	answer.FormStays = slices.ContainsFunc(j.form.entries, func(e *entry) bool {
		holds := func(field outline.Element) bool { return field.Value() == e.Texts[0] }
		return e.File == nil && !e.Choice && slices.ContainsFunc(j.Outline.LookAlikes(e.field), holds)
	})
	return answer
}

func (j *Judge) caseOf(p *pending) Case {
	const few = 6
	said := p.answer.Said()
	c := Case{Step: find.DescribeStep(p.step), Answer: p.answer, Said: "nothing new"}
	c.Expected = p.step.Expect != nil || len(p.step.FirstOf) > 0
	if len(said) > 0 {
		c.Said = fmt.Sprintf("%.400q", j.Spell(strings.Join(said[:min(len(said), few)], " | ")))
	}
	return c
}

// closePending has the open commit judged, before the job ends or makes the commit of the step next.
// What an unmarked step sent is left unjudged if the work went on from the page that it led to, as in a wizard.
func (j *Judge) closePending(ctx context.Context, next *task.Step) error {
	p := j.pending
	if p == nil {
		return nil
	}
	if j.gate.owes() {
		if next != nil {
			return nil // the step that opened a question is marked as well as the one that answers it
		}
		if err := cmp.Or(j.awaitRequest(ctx, p.before, true), j.gate.Review(ctx, p.before.Mark, j.Timeout, false)); err != nil {
			return InStep(j.Spell(p.name), err)
		}
		if err := j.LookFully(ctx); err != nil {
			return err
		}
		p.answer, p.after = j.answerTo(p.before, nil), j.gate.Mark()
	}
	if j.pending = nil; next != nil && !p.marked && !p.away && p.step != next {
		return nil
	}
	c := j.caseOf(p)
	c.Ask = true
	known, err := j.classify(ctx, c)
	switch {
	case err != nil:
	case known.Meaning == outcome.Saved:
		j.Note("the answer to %s is known to mean saved", p.name)
		return nil
	case known.Meaning == outcome.Refused:
		err = j.rejection(p, c, known)
	default:
		err = fault.New(fault.UnknownOutcome,
			"it was sent, and the site answered with %s, which is not known to mean saved or refused", c.Said)
	}
	return InStep(j.Spell(p.name), err)
}

func (j *Judge) rejection(p *pending, c Case, known outcome.Example) error {
	if !j.gate.Sent(p.after) { // what has been sent since may have been saved
		j.gate.Refuse(p.before.Mark)
	}
	if known.Quote != "" {
		said := p.answer.Said()
		if at := slices.IndexFunc(said, func(line string) bool { return outline.Count(line, known.Quote) > 0 }); at >= 0 {
			c.Said = fmt.Sprintf("%.300q", j.Spell(said[at]))
		}
	}
	return fault.New(fault.Rejected, "the site says %s", c.Said)
}

// explainDoubt looks for what is known of an answer that has left its step in doubt. An answer that
// never came, or a server's error, says nothing of what was saved.
func (j *Judge) explainDoubt(ctx context.Context, b baseline, f stepResult, doubt error) error {
	p := j.pending
	sum := j.gate.receipt(p.before.Mark)
	state, _ := j.gate.proof(p.before.Mark)
	c := j.caseOf(p)
	c.Expected = b.expect != nil || b.outcomesMet != nil
	if !fault.Is(doubt, fault.Unconfirmed) && !fault.Is(doubt, fault.Unexpected) || state == nothingSent || state == partlySent ||
		sum.status == 0 || sum.status >= http.StatusInternalServerError ||
		j.View.Status >= http.StatusInternalServerError || len(p.answer.Said()) == 0 {
		return doubt
	}
	c.Ask = !c.Expected || f.denied
	known, err := j.classify(ctx, c)
	switch {
	case err != nil:
		return doubt
	case known.Meaning == outcome.Refused:
		return j.rejection(p, c, known)
	case known.Meaning == outcome.Saved && sum.status < http.StatusBadRequest && !sum.denied &&
		(c.Ask || !slices.ContainsFunc(p.answer.Said(), outcome.Negative)):
		j.Note("%v, but that answer is known to mean saved", doubt)
		j.pending = nil
		return nil
	}
	return doubt
}

// A stepError is a fault that already says which step it comes from.
type stepError struct{ error }

func (e stepError) Unwrap() error { return e.error }

// InStep puts a step's name before a fault that has none.
func InStep(name string, err error) error {
	if _, done := errors.AsType[stepError](err); done {
		return err
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		renamed := *known
		renamed.Message, renamed.Err = name+": "+known.Message, stepError{known}
		return &renamed
	} else if errors.Is(err, ErrHeld) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

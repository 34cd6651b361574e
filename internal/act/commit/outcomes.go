package commit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// noteOutcomes adds to the baseline of a commit with first_of which of its outcomes hold already.
// Those that mean refused are reject texts from then on.
func (j *Judge) noteOutcomes(ctx context.Context, b *baseline) error {
	if !j.Step.Commit {
		return nil
	}
	for _, o := range j.Step.FirstOf {
		met, err := j.finder.Holds(ctx, o.If, nil)
		if err != nil {
			return err
		}
		if b.outcomesMet = append(b.outcomesMet, met); o.Means == task.MeansRefused {
			b.reject = append(b.reject, j.Fill(o.If.Text))
		}
	}
	return nil
}

// awaitOutcome waits for the first outcome of a commit, and makes it what the step expects. It leaves a refusal to judgeStep.
func (j *Judge) awaitOutcome(ctx context.Context, b *baseline) error {
	deadline, extended := time.Now().Add(j.Timeout), false
	for {
		late := time.Now().After(deadline)
		waiting, doubt := j.gate.verdict(b.Mark, true)
		if err := j.Peek(ctx); err != nil {
			return err
		}
		// A page that shows another outcome beside a refusal leaves the job in doubt, so that is looked for first.
		if err := j.chooseOutcome(ctx, b, false); err != nil || j.chosen != nil {
			return err
		}
		if j.refusal(*b) != "" {
			return j.errNoOutcome()
		}
		// An outcome that held before counts only once the page has taken in the answer, and has shown no other.
		if !waiting && j.gate.Sent(b.Mark) && slices.Contains(b.outcomesMet, true) {
			if _, err := j.AwaitIdle(ctx); err != nil {
				return err
			}
			for _, old := range []bool{false, true} {
				if err := j.chooseOutcome(ctx, b, old); err != nil || j.chosen != nil {
					return err
				}
			}
		}
		if late && waiting && !extended { // an answer that is still on its way gets the step's time once more
			deadline, extended = time.Now().Add(j.Timeout), true
		} else if late || j.sessionExpired(*b) != nil || j.gate.Halted() != nil || !waiting && doubt != nil ||
			j.View.Broken != nil {
			return cmp.Or(j.View.Broken, j.errNoOutcome())
		}
		if err := j.Pause(ctx, tab.Poll/2); err != nil {
			return err
		}
	}
}

// chooseOutcome takes the first outcome that the page bears out: among those that held before the step if old is set.
func (j *Judge) chooseOutcome(ctx context.Context, b *baseline, old bool) error {
	for i := range j.Step.FirstOf {
		o, with := &j.Step.FirstOf[i], *b
		if with.expect, with.met = o.If, b.outcomesMet[i]; with.met != old || o.Means == task.MeansRefused {
			continue
		}
		met, err := j.finder.Holds(ctx, o.If, j.dialogs.Messages())
		if err != nil {
			return err
		}
		if met && j.View.Broken == nil {
			if confirmed, _ := j.confirms(o.If, with); confirmed {
				*b, j.chosen = with, o
				return nil
			}
		}
	}
	return nil
}

// settleOutcome returns what a commit with first_of has come to, given the verdict on it. A refusal that the step
// foresees is no fault, if it is certain that the commit took no effect.
func (j *Judge) settleOutcome(b baseline, verdict error) error {
	var saved []*task.Step
	for i := range j.Step.FirstOf {
		o := &j.Step.FirstOf[i]
		if o.Means == task.MeansSaved {
			saved = append(saved, o)
		}
		if o.Means != task.MeansRefused || !fault.Is(verdict, fault.Rejected) {
			continue
		}
		only, since := b, b.Mark
		if b.owed && j.pending != nil { // this step only confirmed the commit that the one before it began
			since = j.pending.before.Mark
		}
		if only.reject = []string{j.Fill(o.If.Text)}; j.refusal(only) != "" && j.gate.goOn(since) {
			j.Note("%v", verdict)
			j.Refused, j.refusedBy = append(j.Refused, fault.From(verdict).Message), o
			j.chosen, j.pending, j.refusedTexts = o, nil, append(j.refusedTexts, only.reject...)
			return nil
		}
	}
	if verdict == nil && j.chosen != nil && j.chosen.Means == "" && j.gate.Sent(b.Mark) {
		j.asked = j.gate.Mark().commits
	}
	switch {
	case verdict != nil || j.chosen != nil || j.isDryCommit(b):
		return verdict
	case len(saved) == 1: // the answer is none of the outcomes, but is known to mean saved
		j.chosen = saved[0]
		return nil
	}
	return j.errNoOutcome()
}

func (j *Judge) errNoOutcome() error {
	var described []string
	for _, o := range j.Step.FirstOf {
		described = append(described, j.Spell(find.DescribeCondition(o.If)))
	}
	return fault.New(fault.Unexpected, "expected %s, but %s", strings.Join(described, " or "), j.Summary())
}

// FirstOf returns the outcome of the step under way, once its action is done. It is nil if none has come in the
// step's time and the step has an else. The page must have finished, since a list may say "No results" until it has loaded.
func (j *Judge) FirstOf(ctx context.Context) (*task.Step, error) {
	if j.chosen != nil && j.Step.Commit {
		return j.chosen, nil
	}
	for deadline := time.Now().Add(j.Timeout); ; {
		late := time.Now().After(deadline)
		if err := cmp.Or(j.gate.Halted(), j.Peek(ctx)); err != nil {
			return nil, err
		}
		o, err := j.firstThatHolds(ctx)
		if err == nil && (o != nil && !j.newNotice(ctx, o.If) || o == nil && late) {
			if err = j.LookToDecide(ctx); err == nil {
				o, err = j.firstThatHolds(ctx)
			}
		}
		switch {
		case err != nil || o != nil:
			return o, err
		case j.sessionExpired(j.before) != nil:
			return nil, j.sessionExpired(j.before)
		case late && len(j.Step.Else) > 0 && j.Step.If == nil:
			return nil, nil //nolint:nilnil // no outcome
		case late:
			return nil, j.errNoOutcome()
		}
		j.Idle = false
		if err := j.Pause(ctx, tab.Poll); err != nil {
			return nil, err
		}
	}
}

// firstThatHolds passes over the outcomes that only a commit's answer can bring, as a dry run gets none.
func (j *Judge) firstThatHolds(ctx context.Context) (*task.Step, error) {
	for i := range j.Step.FirstOf {
		o := &j.Step.FirstOf[i]
		if met, err := j.finder.Holds(ctx, o.If, j.dialogs.Messages()); err != nil || met && o.Means == "" {
			return o, err
		}
	}
	return nil, nil //nolint:nilnil // no outcome
}

// newNotice reports a condition whose text has just come up in a notice, which may be gone when the page has finished.
func (j *Judge) newNotice(ctx context.Context, c *task.Condition) bool {
	text := j.Fill(c.Text)
	if c.Text == "" || c.Not || j.before.Outline == nil || outline.Mentions(j.before.Text, text) {
		return false
	}
	if j.gate.FailedRequest() != "" || j.View.Load != j.before.Load {
		return false
	}
	says := func(e outline.Element) bool { return notice(e) && outline.Mentions(e.Name, text) }
	busy, err := j.Busy(ctx)
	return err == nil && (busy == "" || busy == page.Timer) && slices.ContainsFunc(j.Outline.Elements, says)
}

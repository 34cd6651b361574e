package actor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// errSkipped leaves all the loops and branches around a skip step.
var errSkipped = errors.New("the row is skipped")

// runSteps runs a list of steps inside the one that number names.
func (a *Actor) runSteps(ctx context.Context, steps []task.Step, number string) error {
	for i := range steps {
		if err := a.runStep(ctx, &steps[i], fmt.Sprintf("%s.%d", number, i+1), false); err != nil {
			return err
		}
	}
	return nil
}

// runStep runs a step, which number names in errors. Chosen is set for an outcome of first_of, whose `if` has held.
func (a *Actor) runStep(ctx context.Context, s *task.Step, number string, chosen bool) error {
	a.SetStep(s)
	a.planner.replayed = nil
	name := fmt.Sprintf("step %s (%s)", number, find.DescribeStep(s))
	if a.Task.Goal != "" && !a.Login {
		name = "the goal"
	}
	entry, began := a.Trace.Begin(name), time.Now()
	defer func() { entry.Millis = time.Since(began).Milliseconds() }()

	run, err := a.applies(ctx, s, chosen)
	if err = cmp.Or(err, a.noteMoment(ctx, name, false)); err == nil && run {
		err = a.performer.stopBeforeStep(ctx, s)
	}
	switch {
	case err != nil:
	case run:
		a.AtEnd = a.Task.Goal == "" && onlyChecksFollow(a.steps, s)
		err = a.carryOut(ctx, s, number)
	case len(s.Else) > 0:
		a.Note("its condition does not hold, so on to `else`")
		err = a.runSteps(ctx, s.Else, number+".else")
	default:
		a.Note("skipped: its condition does not hold")
	}
	return commit.InStep(a.Spell(name), err) // the steps inside have named themselves
}

func (a *Actor) applies(ctx context.Context, s *task.Step, chosen bool) (bool, error) {
	if err := s.CheckValues(a.Row); err != nil || s.If == nil || chosen {
		return true, err
	}
	return a.decideInResults(ctx, s)
}

// decide judges a condition, on a page that has finished what the last action began.
func (a *Actor) decide(ctx context.Context, c *task.Condition) (bool, error) {
	if c.OnPage() {
		if err := a.LookToDecide(ctx); err != nil {
			return false, err
		}
	}
	return a.finder.Holds(ctx, c, a.dialogs.Messages())
}

func (a *Actor) carryOut(ctx context.Context, s *task.Step, number string) error {
	switch verb, _ := s.Verb(); {
	case kindOf(s) == commit.Groups:
		if err := a.runBody(ctx, s, number); err != nil || s.Expect == nil {
			return err
		}
		a.SetStep(&task.Step{Expect: s.Expect, Reject: s.Reject, Timeout: s.Timeout})
		return a.attempt(ctx, a.Step)
	case verb == "skip" || verb == "fail":
		return a.endRow(ctx, s)
	case verb == "expect" && s.Expect == nil: // an outcome with nothing to do
		return nil
	case verb != "first_of":
		before := a.gate.Mark()
		err := a.attempt(ctx, s)
		if a.recovery.reload(ctx, err) {
			err = a.attempt(ctx, s)
		}
		if a.recovery.stepDone(before); err != nil || len(s.FirstOf) == 0 {
			return err
		}
	}
	outcome, err := a.judge.FirstOf(ctx)
	if err != nil {
		return err
	}
	for i := range s.FirstOf {
		if outcome == &s.FirstOf[i] {
			a.Note("the outcome is %s", find.DescribeCondition(outcome.If))
			return a.runStep(ctx, outcome, fmt.Sprintf("%s.%d", number, i+1), true)
		}
	}
	a.Note("none of the outcomes has come, so on to `else`")
	return a.runSteps(ctx, s.Else, number+".else")
}

// endRow skips or fails the row, once all that is on its way has been answered.
func (a *Actor) endRow(ctx context.Context, s *task.Step) error {
	if err := a.performer.finish(ctx, false); err != nil {
		return err
	}
	reason, err := a.Row.Fill(s.Skip + s.Fail)
	if reason = fmt.Sprintf("%.1000s", strings.TrimSpace(reason)); reason == "" {
		reason = "no reason is given"
	}
	switch {
	case err != nil:
		return err
	case s.Fail != "":
		return fault.New(fault.Stopped, "%s", reason)
	}
	a.Skipped = reason
	return errSkipped
}

func (a *Actor) compute(_ context.Context, s *task.Step) error {
	value, err := a.Row.Compute(s.Compute)
	if err != nil {
		return err
	}
	return a.Keep(s.As, value)
}

// runBody runs the steps of a group or a loop.
func (a *Actor) runBody(ctx context.Context, s *task.Step, number string) error {
	switch {
	case len(s.Repeat) > 0:
		return a.repeat(ctx, s, number)
	case s.ForEachMatch != nil:
		return a.forEachMatch(ctx, s, number)
	case s.ForEach == "":
		return a.runSteps(ctx, s.Steps, number)
	}
	list, item := s.List()
	items, err := a.Row.Items(list)
	if err != nil {
		return err
	}
	return a.gather(len(items), func(i int) error {
		before := a.gate.Mark()
		a.Row = a.Row.With(item, items[i])
		if err := a.runSteps(ctx, s.Steps, fmt.Sprintf("%s[%d]", number, i+1)); err != nil {
			return err
		}
		return a.judge.EndRound(ctx, before, i == len(items)-1)
	})
}

// gather runs the rounds of a loop. What they read is kept as lists, with a value for each round that gave one.
func (a *Actor) gather(rounds int, round func(i int) error) (err error) {
	row, kept, gathered := a.Row, a.Kept, map[string][]json.RawMessage{}
	var names []string
	for i := 0; i < rounds && err == nil; i++ {
		a.Row, a.Kept = row, nil
		err = round(i)
		for _, name := range a.Kept.Names() {
			if gathered[name] == nil {
				names = append(names, name)
			}
			value, _ := a.Kept.Value(name)
			gathered[name] = append(gathered[name], value)
		}
	}
	a.Row, a.Kept = row, kept
	for _, name := range names {
		if failed := a.Keep(name, gathered[name]); failed != nil {
			return failed
		}
	}
	return err
}

// repeat checks its condition before each round, so that no commit is sent once it holds. Only a condition
// on what the steps themselves read has to wait for the first round.
func (a *Actor) repeat(ctx context.Context, s *task.Step, number string) error {
	own := task.KeptBy(s.Repeat)
	needsRound := slices.ContainsFunc(s.Until.Variables(), func(name string) bool {
		root, _, _ := strings.Cut(name, ".")
		_, known := a.Row.Value(root)
		return !known && slices.Contains(own, root)
	})
	for round := 1; ; round++ {
		if a.SetStep(s); round > 1 || !needsRound {
			if done, err := a.decide(ctx, s.Until); err != nil || done {
				return err
			}
		}
		if round > s.Most() {
			return fault.New(fault.LimitReached, "after %d rounds it still waits for %s",
				s.Most(), a.Spell(find.DescribeCondition(s.Until)))
		}
		before := a.gate.Mark()
		if err := a.runSteps(ctx, s.Repeat, fmt.Sprintf("%s[%d]", number, round)); err != nil {
			return err
		}
		if err := a.judge.EndRound(ctx, before, false); err != nil {
			return err
		}
	}
}

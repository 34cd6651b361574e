package actor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// runStep runs a step, which number names in errors.
func (a *Actor) runStep(ctx context.Context, s *task.Step, number string) error {
	a.step, a.replayed = s, nil
	a.timeout = cmp.Or(time.Duration(s.Timeout), time.Duration(a.Task.StepTimeout), defaultTimeout)
	name := fmt.Sprintf("step %s (%s)", number, describeStep(s))
	if a.Task.Goal != "" && !a.Login {
		name = "the goal"
	}
	entry, began := a.Trace.begin(name), time.Now()
	defer func() { entry.Millis = time.Since(began).Milliseconds() }()

	run, err := a.applies(ctx, s)
	switch {
	case err == nil && !run:
		a.note("skipped: its condition does not hold")
		return nil
	case err == nil && len(s.Steps) > 0:
		// The steps inside name themselves.
		if err := a.runBody(ctx, s, number); err != nil || s.Expect == nil {
			return err
		}
		a.step = &task.Step{Expect: s.Expect, Reject: s.Reject}
		err = a.attempt(ctx, a.step)
	case err == nil:
		if err = a.attempt(ctx, s); a.reload(ctx, err) {
			err = a.attempt(ctx, s)
		}
	}
	return named(a.spell(name), err)
}

// A stepError is a fault that already says which step it comes from.
type stepError struct{ error }

func (e stepError) Unwrap() error { return e.error }

// named puts a step's name before a fault that has none.
func named(name string, err error) error {
	if _, done := errors.AsType[stepError](err); done {
		return err
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		named := *known
		named.Message, named.Err = name+": "+known.Message, stepError{known}
		return &named
	} else if errors.Is(err, ErrHeld) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return err
}

func (a *Actor) applies(ctx context.Context, s *task.Step) (bool, error) {
	if err := s.CheckValues(a.Row); err != nil || s.If == nil {
		return true, err
	}
	if s.If.Text+s.If.URL != "" || s.If.Element() != nil {
		if err := a.lookToDecide(ctx); err != nil {
			return false, err
		}
	}
	return a.holds(ctx, s.If)
}

// attempt carries out a step's action and judges its outcome.
func (a *Actor) attempt(ctx context.Context, s *task.Step) (err error) {
	defer func() { a.conclude(ctx, err) }()
	if a.committing = a.commits(s); a.committing {
		if err := a.closePending(ctx, s); err != nil {
			return err
		}
		defer a.Gate.locked(func() { a.Gate.open = false })
	}
	if a.committing && s.Press == "" {
		if err := a.leaveField(ctx); err != nil {
			return err
		}
	}
	before, err := a.baseline(ctx, s)
	if err != nil {
		return err
	}
	a.before = before
	err = a.dispatch(ctx, s)
	if s.Optional && fault.Is(err, fault.NoTarget) {
		a.note("skipped: %v", err)
		return nil
	}
	found, err := a.judge(ctx, before, err)
	if a.Gate.mark() != before.mark {
		a.committedFrom = &before
	} else if inputVerb(s) {
		a.committedFrom = nil
	}
	a.awaited = a.awaited || err == nil && before.expect != nil
	return a.account(ctx, s, before, found, err)
}

func (a *Actor) dispatch(ctx context.Context, s *task.Step) error {
	verb, target := s.Verb()
	switch verb {
	case "expect":
		return nil
	case "act":
		return a.follow(ctx, a.questFor(s))
	case "wait":
		if s.Wait.Pause > 0 {
			return a.pause(ctx, time.Duration(s.Wait.Pause))
		}
		return nil // judged as an expectation
	case "extract":
		return a.extract(ctx, s)
	case "read":
		return a.read(ctx, s)
	}
	move := move{method: page.Method(verb), value: s.Press + s.Goto, commit: a.committing, own: true}
	if s.Value != nil {
		move.value = *s.Value
	} else if s.Check != nil {
		move.value = "yes"
	}
	if target != nil {
		move.find = a.byTarget(target)
	}
	if s.To != nil {
		move.to = a.byTarget(s.To)
	}
	return a.perform(ctx, move)
}

// runBody runs the steps inside a step: once, or for each item of its list.
func (a *Actor) runBody(ctx context.Context, s *task.Step, number string) error {
	once := func(number string) error {
		for i := range s.Steps {
			if err := a.runStep(ctx, &s.Steps[i], number+"."+strconv.Itoa(i+1)); err != nil {
				return err
			}
		}
		return nil
	}
	list, item := s.List()
	if list == "" {
		return once(number)
	}
	items, err := a.Row.Items(list)
	if err != nil {
		return err
	}
	// What the body reads is kept as lists, with a value for each item that gave one.
	row, kept, gathered := a.Row, a.Kept, map[string][]json.RawMessage{}
	var names []string
	for i, value := range items {
		a.Row, a.Kept = row.With(item, value), nil
		if err := once(fmt.Sprintf("%s[%d]", number, i+1)); err != nil {
			return err
		}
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
		if err := a.keep(name, gathered[name]); err != nil {
			return err
		}
	}
	return nil
}

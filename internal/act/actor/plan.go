package actor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"iter"
	"reflect"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A Plan is what an instruction came to on one layout of a site. It is stored,
// so fields are only added. It holds no value of any row.
type Plan struct {
	Actions []Action `json:"actions"`
	// Evidence is a text that the page shows once a goal is reached.
	Evidence string `json:"evidence,omitempty"`
	// Answers is set for a goal that asks a question.
	Answers bool `json:"answers,omitempty"`
	// Decides is set if what to do depends on what the page shows. Bases has one for each action, and one for a goal's end.
	Decides bool    `json:"decides,omitempty"`
	Bases   []Basis `json:"bases,omitempty"`

	// partial is set while the model has more to say, and fresh for a plan that it has given for this very page.
	partial, fresh bool
}

// An Action is one input of a plan.
type Action struct {
	Method  page.Method       `json:"method"`
	Element *outline.Identity `json:"element,omitempty"`
	To      *outline.Identity `json:"to,omitempty"`
	Spot    *Spot             `json:"spot,omitempty"`
	Value   string            `json:"value,omitempty"`
}

func (x Action) equal(y Action) bool { return reflect.DeepEqual(x, y) }

func (x Action) String() string {
	words := []string{string(x.Method)}
	if x.Element != nil {
		words = append(words, describeTarget(x.Element.Target()))
	}
	if x.Spot != nil {
		words = append(words, fmt.Sprintf("at %d,%d", x.Spot.X, x.Spot.Y))
	}
	if x.To != nil {
		words = append(words, "to", describeTarget(x.To.Target()))
	}
	if x.Value != "" {
		words = append(words, fmt.Sprintf("with %q", x.Value))
	}
	return strings.Join(words, " ")
}

func (a *Actor) moveFor(x Action) move {
	m := move{method: x.Method, value: x.Value, own: !a.dismissing}
	if x.Method == page.Check && x.Value == "" {
		m.value = "yes"
	}
	if x.Element != nil {
		m.find = a.byIdentity(x.Element)
	}
	if x.To != nil {
		m.to = a.byIdentity(x.To)
	}
	if x.Spot != nil {
		m.point = image.Pt(x.Spot.X, x.Spot.Y)
	}
	return m
}

// Lessons yields the steps that are instructions, each with the name under which its plans are kept.
func Lessons(steps []task.Step, login bool) iter.Seq2[*task.Step, Lesson] {
	return func(yield func(*task.Step, Lesson) bool) {
		seen := map[string]int{}
		for s := range task.AllSteps(steps) {
			if s.Act == "" {
				continue
			}
			// A login's places count downwards, which keeps them apart from the task's.
			place := seen[s.Act]
			if seen[s.Act]++; login {
				place = -1 - place
			}
			if !yield(s, Lesson{s.Act, place}) {
				return
			}
		}
	}
}

// Steps returns a plan as steps that need no model, as far as a task file can say them.
func (p Plan) Steps() (steps []task.Step, err error) {
	if p.decided() {
		return nil, errors.New("it depends on what the page shows")
	}
	for _, x := range p.Actions {
		fields := map[string]any{string(x.Method): x.Element}
		switch {
		case x.Spot != nil:
			return nil, errors.New("a click by position has no step of its own")
		case x.Method == page.Press || x.Method == page.Goto:
			if fields[string(x.Method)] = x.Value; x.Element != nil {
				fields["on"] = x.Element.Locator()
			}
		case x.Method == page.Back:
			fields["back"] = true
		case x.Method == page.Wait:
			fields["wait"] = "1s"
		case x.Element == nil && x.Method == page.Scroll:
			fields = map[string]any{"scroll": task.Target{CSS: "body"}, "value": x.Value}
		case x.Element == nil:
			return nil, fmt.Errorf("%s has no element to name", x)
		default:
			if fields[string(x.Method)] = x.Element.Locator(); x.Value != "" || x.Method == page.Fill {
				fields["value"] = x.Value
			}
			if x.To != nil {
				fields["to"] = x.To.Locator()
			}
		}
		var s task.Step
		encoded, _ := json.Marshal(fields) // plain values
		if err := json.Unmarshal(encoded, &s); err != nil {
			return nil, err
		}
		steps = append(steps, s)
	}
	// Evidence with a number in it is matched loosely, which a step cannot be.
	if p.Evidence != "" && len(steps) > 0 && !strings.ContainsAny(p.Evidence, "0123456789") {
		steps[len(steps)-1].Expect = &task.Condition{Text: p.Evidence}
	}
	return steps, nil
}

// A learning is a lesson that this job holds the lock of.
type learning struct {
	lesson Lesson
	unlock func()
	quest  *quest
	// plan is set once the model's actions have all been carried out, or the last is a commit under way.
	plan *Plan
}

// conclude ends a step's learning. What the model chose is kept if the step
// worked, or went as far as the site or the gate would let it.
func (a *Actor) conclude(ctx context.Context, outcome error) { a.concludeFrom(ctx, 0, outcome) }

func (a *Actor) concludeFrom(ctx context.Context, first int, outcome error) {
	for _, l := range a.lessons[first:] {
		if l.plan != nil && (outcome == nil || errors.Is(outcome, ErrHeld) || fault.Is(outcome, fault.Rejected)) {
			// The step has happened, so a plan that is lost must not fail it.
			if err := a.Memory.Save(ctx, l.lesson, l.quest.founded(*l.plan)); err != nil {
				a.note("the plan was not saved: %v", err)
			}
		}
		l.unlock()
	}
	a.lessons = a.lessons[:first]
}

package actor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// Memory keeps what instructions turned out to mean, for all workers.
type Memory interface {
	// Plans returns a step's plans, newest first. Unless fresh is set, they may be out of date.
	Plans(ctx context.Context, key StepKey, fresh bool) ([]Plan, error)
	// Lock waits until the caller is the only job that asks the model about the step.
	Lock(ctx context.Context, key StepKey) (unlock func(), err error)
	Save(ctx context.Context, key StepKey, plan Plan) error
}

// A StepKey names an instruction of a task, on one site. Its plans are kept under it.
type StepKey struct {
	Instruction string
	// Place tells apart the steps that have the same instruction.
	Place int
}

// StepKeys yields the steps that are instructions, each with the key under which its plans are kept.
func StepKeys(steps []task.Step, login bool) iter.Seq2[*task.Step, StepKey] {
	return func(yield func(*task.Step, StepKey) bool) {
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
			if !yield(s, StepKey{s.Act, place}) {
				return
			}
		}
	}
}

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
	Spot    *ScreenPoint      `json:"spot,omitempty"`
	Value   string            `json:"value,omitempty"`
}

func (x Action) equal(y Action) bool { return reflect.DeepEqual(x, y) }

func (x Action) String() string {
	words := []string{string(x.Method)}
	if x.Element != nil {
		words = append(words, find.DescribeTarget(x.Element.Target()))
	}
	if x.Spot != nil {
		words = append(words, fmt.Sprintf("at %d,%d", x.Spot.X, x.Spot.Y))
	}
	if x.To != nil {
		words = append(words, "to", find.DescribeTarget(x.To.Target()))
	}
	if x.Value != "" {
		words = append(words, fmt.Sprintf("with %q", x.Value))
	}
	return strings.Join(words, " ")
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

// columnMemory keeps the column of a target as a plan of one action.
type columnMemory struct{ memory Memory }

func columnKey(t *task.Target) StepKey { return StepKey{Instruction: "Find " + find.DescribeTarget(t)} }

func (c columnMemory) Known(ctx context.Context, t *task.Target) (columns []string, err error) {
	plans, err := c.memory.Plans(ctx, columnKey(t), false)
	for _, p := range plans {
		if len(p.Actions) > 0 && p.Actions[0].Element != nil && len(p.Actions[0].Element.Row) > 0 {
			columns = append(columns, p.Actions[0].Element.Row[0].Column)
		}
	}
	return columns, err
}

func (c columnMemory) Save(ctx context.Context, t *task.Target, role, column string) error {
	id := outline.Identity{Role: role, Name: t.Name + t.Label + t.Text, Row: []outline.Anchor{{Text: t.In, Column: column}}}
	return c.memory.Save(ctx, columnKey(t), Plan{Actions: []Action{{Method: "find", Element: &id}}})
}

const (
	// A point is known by a square of cells by cells around it, each cell pixels wide.
	patchCells, cellPixels = 16, 6
	// No cell may differ by more than this, of 255, in any colour.
	tolerance = 24
)

// A ScreenPoint is a point of the viewport, with how its surroundings looked.
type ScreenPoint struct {
	X    int    `json:"x"`
	Y    int    `json:"y"`
	Look []byte `json:"look"`
}

func pointAt(screenshot []byte, x, y int) (*ScreenPoint, error) {
	picture, err := png.Decode(bytes.NewReader(screenshot))
	if err != nil {
		return nil, err
	}
	if !image.Pt(x, y).In(picture.Bounds()) {
		return nil, fault.New(fault.ModelBadReply, "%d,%d is outside the screenshot", x, y)
	}
	s := &ScreenPoint{X: x, Y: y}
	corner := image.Pt(x, y).Sub(image.Pt(patchCells*cellPixels/2, patchCells*cellPixels/2))
	for cell := range patchCells * patchCells {
		var sums [3]uint32
		for pixel := range cellPixels * cellPixels {
			r, g, b, _ := picture.At(corner.X+cell%patchCells*cellPixels+pixel%cellPixels,
				corner.Y+cell/patchCells*cellPixels+pixel/cellPixels).RGBA()
			sums = [3]uint32{sums[0] + r>>8, sums[1] + g>>8, sums[2] + b>>8}
		}
		for _, sum := range sums {
			s.Look = append(s.Look, byte(sum/(cellPixels*cellPixels)))
		}
	}
	return s, nil
}

func (s *ScreenPoint) looksLike(screenshot []byte) bool {
	now, err := pointAt(screenshot, s.X, s.Y)
	return err == nil && slices.EqualFunc(s.Look, now.Look, func(a, b byte) bool { return max(a, b)-min(a, b) <= tolerance })
}

package record

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/task"
)

// A way is one side of a fork.
type way struct {
	steps []task.Step
	nodes []*yaml.Node
	// sign is what its first step needs of the page, and none the words by which its search had found nothing.
	sign *task.Condition
	none string
	// guard holds the steps that come before its own.
	guard []*yaml.Node
}

func newWay(steps []task.Step, nodes []*yaml.Node) *way {
	w := &way{steps: steps, nodes: nodes}
	if len(steps) > 0 && waits(&steps[0]) {
		w.steps, w.nodes = steps[1:], nodes[1:]
		if c := steps[0].Wait.Condition; c != (task.Condition{Text: c.Text}) {
			w.sign = &c
			return w
		}
		w.none = steps[0].Wait.Text
	}
	if at := slices.IndexFunc(w.steps, func(s task.Step) bool { return acts(&s) }); at >= 0 {
		if _, t := w.steps[at].Verb(); t != nil {
			// A text would also be found in a longer one, and a name only as a whole.
			w.sign = &task.Condition{Role: t.Role, Name: t.Name + t.Text, Label: t.Label, CSS: t.CSS, XPath: t.XPath, In: t.In,
				Column: t.Column, Cell: t.Cell}
		}
	}
	return w
}

func (w *way) findsRecord() bool {
	return w.none == "" && w.sign != nil && tied(w.sign.Element()) && !w.creates()
}

func (w *way) commits() bool { return (&task.Acting{Steps: w.steps}).MarksCommit() }

// creates reports a way that begins with a control such as "New".
func (w *way) creates() bool { return w.sign != nil && createsWord.MatchString(fixedPart(w.sign.Name)) }

// body returns a way's steps, of which there must be one.
func (w *way) body(otherwise string) *yaml.Node {
	if len(w.nodes) == 0 {
		return sequence(append(w.guard, node(task.Step{Skip: otherwise})))
	}
	return sequence(slices.Concat(w.guard, w.nodes))
}

// fork adds to a list the branch between the rest of the task's steps and the rest of the recording.
func (m *merger) fork(list *yaml.Node, steps []task.Step, nodes []*yaml.Node) error {
	var freshSteps []task.Step
	for _, s := range m.fresh {
		freshSteps = append(freshSteps, s.Step)
	}
	old, fresh := newWay(steps, nodes), newWay(freshSteps, nodesOf(m.fresh))
	tail := commonTail(old, fresh)
	var branch []*yaml.Node
	var err error
	switch listed := m.listedRecord(m.page()); {
	case old.findsRecord() && !m.holds(old.sign):
		branch, err = m.byRecord(old.sign, old, fresh, true)
	case fresh.findsRecord():
		branch, err = m.byRecord(fresh.sign, fresh, old, false)
	case listed != nil && fresh.none == "" && !old.findsRecord() && (old.none != "" || len(fresh.steps) == 0):
		branch, err = m.byRecord(listed, fresh, old, false)
	case old.none != "" && fresh.sign != nil:
		branch = byOutcome(&task.Condition{Text: old.none}, old, fresh.sign, fresh)
	case fresh.none != "" && old.sign != nil:
		branch = byOutcome(&task.Condition{Text: fresh.none}, fresh, old.sign, old)
	case old.sign != nil && fresh.sign != nil && !m.holds(old.sign):
		err = m.guardCreating(old, fresh)
		branch = byOutcome(old.sign, old, fresh.sign, fresh)
	case old.sign != nil && m.cameUp(fresh.sign):
		err = m.guardCreating(old, fresh)
		branch = byOutcome(fresh.sign, fresh, old.sign, old)
		m.note("The new branch is taken when the page shows %s. Check that it does not for the other rows.",
			find.DescribeCondition(fresh.sign))
	default:
		err = m.errNoSign(steps)
	}
	if err != nil {
		return err
	}
	list.Content, m.changed = slices.Concat(list.Content, branch, tail), true
	return nil
}

// guardCreating is guardMissing for two ways that part after a search, though nothing ties either to the row's record.
func (m *merger) guardCreating(old, fresh *way) error {
	switch {
	case len(m.sought) == 0 || old.creates() == fresh.creates():
		return nil
	case old.creates():
		return m.guardMissing(nil, old, false)
	}
	return m.guardMissing(nil, fresh, true)
}

// cameUp reports whether an element has appeared on its page since that was first seen, as the answer to an action.
func (m *merger) cameUp(sign *task.Condition) bool {
	if sign == nil {
		return false
	}
	at := slices.IndexFunc(m.views, func(v view) bool { return v.Outline == m.page() })
	return slices.ContainsFunc(m.views[:max(at, 0)], func(v view) bool {
		return document(v.Outline) == document(m.page()) && len(m.match(v.Outline, *sign.Element())) == 0
	})
}

func (m *merger) errNoSign(steps []task.Step) error {
	theirs, yours := "ends", "stopped"
	if len(steps) > 0 {
		theirs = "goes on with " + find.DescribeStep(&steps[0])
	}
	if len(m.fresh) > 0 {
		yours = "went on with " + m.fresh[0].action.describe()
	}
	return fmt.Errorf("where the task %s you %s, and nothing on that page tells which rows go which way. "+
		"Begin both recordings with the same search for the row", theirs, yours)
}

// commonTail takes from two ways the steps with which both end, and leaves each its commit.
func commonTail(a, b *way) (tail []*yaml.Node) {
	for len(a.steps) > 1 && len(b.steps) > 1 && reflect.DeepEqual(a.steps[len(a.steps)-1], b.steps[len(b.steps)-1]) {
		shorterA, shorterB := &way{steps: a.steps[:len(a.steps)-1]}, &way{steps: b.steps[:len(b.steps)-1]}
		if !shorterA.commits() || !shorterB.commits() {
			break
		}
		tail = slices.Insert(tail, 0, a.nodes[len(a.nodes)-1])
		a.steps, a.nodes = shorterA.steps, a.nodes[:len(a.nodes)-1]
		b.steps, b.nodes = shorterB.steps, b.nodes[:len(b.nodes)-1]
	}
	return tail
}

// byRecord returns the branch on whether the page shows the row's own record. If the site has words for an empty list,
// a step first waits for either. A list that has only other records has neither, and is decided on when that time is up.
// Seen is set if this recording took the way for a missing record.
func (m *merger) byRecord(record *task.Condition, found, missing *way, seen bool) (nodes []*yaml.Node, err error) {
	if err := m.guardMissing(record, missing, seen); err != nil {
		return nil, err
	}
	if missing.none != "" {
		wait := node(task.Step{
			FirstOf: []task.Step{{If: record}, {If: &task.Condition{Text: missing.none}}},
			Else:    []task.Step{{Wait: &task.Wait{Pause: task.Duration(time.Second)}}},
		})
		wait.HeadComment = "Wait until the search has answered. `else` is for a list of other records only."
		nodes = append(nodes, wait)
	}
	branch := node(task.Step{If: record})
	put(branch, "steps", found.body("it is there already"))
	put(branch, "else", missing.body("it was not found"))
	return append(nodes, branch), nil
}

// byOutcome returns the branch on which of two things the page comes to show. The first wins if it shows both.
func byOutcome(first *task.Condition, a *way, second *task.Condition, b *way) []*yaml.Node {
	branch := node(task.Step{FirstOf: []task.Step{{If: first}, {If: second}}})
	for i, w := range []*way{a, b} {
		put(child(branch, "first_of").Content[i], "steps", w.body("there is nothing to do"))
	}
	return []*yaml.Node{branch}
}

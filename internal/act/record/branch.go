package record

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/task"
)

// Add merges a recording of another row into a task file, and keeps what its owner has written there. The steps that
// both share stay once, and a branch begins where they part. After an error, the result still tells of the row.
func Add(file []byte, r Recording, o Options) (*Result, error) {
	earlier, err := task.Parse(o.File, file)
	var document yaml.Node
	if err := cmp.Or(err, yaml.Unmarshal(file, &document)); err != nil {
		return &Result{Row: o.Row}, err
	}
	root, c := document.Content[0], &composer{Options: o}
	d := c.draft(r.URL, c.read(r), earlier)
	if d.last == nil {
		return &Result{Row: c.Result.Row, Sending: NotSent}, ErrNothing
	}
	c.Notes = slices.DeleteFunc(c.Notes, func(note string) bool { return strings.Contains(note, "is marked `repeatable`") })
	m := &merger{composer: c, fresh: d.steps, last: d.last}
	m.skipTo(earlier)
	list := child(root, "steps")
	if err := m.merge(list, earlier.Steps); err != nil {
		return &c.Result, err
	}
	written, _ := yaml.Marshal(list) // it was read from YAML or JSON
	c.computed = slices.DeleteFunc(c.computed, func(s task.Step) bool { return !strings.Contains(string(written), variable(s.As)) })
	list.Content = append(c.computedNodes(), list.Content...)
	if d.commits {
		put(root, "repeatable", nil)
	}
	if d.login != nil && earlier.Login == nil {
		put(root, "login", loginNode(d.login))
	}
	if !m.changed {
		c.note("This row went the same way as the task does, so no step was added.")
	}
	return c.finish(&document)
}

// A merger walks a task's steps along a new recording.
type merger struct {
	*composer

	// fresh holds the recording's steps that no step of the task has stood for yet.
	fresh   []*step
	last    *outline.Outline
	changed bool
}

// page returns what the recording showed at the point that the walk has come to.
func (m *merger) page() *outline.Outline {
	if len(m.fresh) == 0 {
		return m.last
	}
	return m.fresh[0].action.on
}

// skipTo drops the steps by which the person got to the task's first page.
func (m *merger) skipTo(t *task.Task) {
	address, _ := t.PageURL(m.row) // one that cannot be made is not reached
	at := slices.IndexFunc(m.fresh, func(s *step) bool { return s.action.address() == address })
	if at > 0 && !slices.ContainsFunc(m.fresh[:at], func(s *step) bool { return s.Commit || s.action.setsField() }) {
		m.fresh = m.fresh[at:]
	}
}

func (m *merger) holds(c *task.Condition) bool {
	met := c.Text == "" || outline.Mentions(m.page().Text(), m.fill(c.Text))
	met = met && strings.Contains(m.page().Page.URL(), m.fill(c.URL))
	if t := c.Element(); t != nil {
		met = met && len(m.match(m.page(), *t)) > 0
	}
	if c.Test != "" {
		passed, _ := m.row.Test(c.Test) // one that fails does not hold
		met = met && passed
	}
	if value := m.fill(c.Value); c.Value != "" {
		met = met && (c.Is == nil && find.Truthy(value) || c.Is != nil && strings.EqualFold(value, m.fill(*c.Is)))
	}
	return met != c.Not
}

func waits(s *task.Step) bool { return s.Wait != nil && s.Wait.OnPage() }

func setsField(s *task.Step) bool {
	return cmp.Or(s.Fill, s.Type, s.Select, s.Check, s.Uncheck, s.Upload) != nil && !s.Commit
}

func acts(s *task.Step) bool {
	verb, target := s.Verb()
	return target != nil && verb != "read" || s.Press+s.Goto+s.Act != "" || s.Back
}

// dropWait drops a wait of the recording that the task has its own step for.
func (m *merger) dropWait() {
	if len(m.fresh) > 0 && waits(&m.fresh[0].Step) {
		m.fresh = m.fresh[1:]
	}
}

var errShape = errors.New("the task's steps use anchors, loops or instructions where this recording parts from them")

// merge walks a list of steps and its nodes, and changes the nodes.
func (m *merger) merge(list *yaml.Node, steps []task.Step) error {
	if list == nil || list.Kind != yaml.SequenceNode || len(list.Content) != len(steps) {
		return errShape
	}
	nodes := list.Content
	list.Content, list.Style = nil, 0
	for i := range steps {
		s, parted := &steps[i], false
		if branch, inner := m.taken(s, nodes[i]); branch != nil || len(inner) > 0 {
			if slices.ContainsFunc(steps[i+1:], func(later task.Step) bool { return acts(&later) }) {
				return errors.New("the task has steps after a branch, so it is not certain where this recording belongs")
			}
			list.Content = append(list.Content, nodes[i:]...)
			m.dropWait()
			return m.merge(branch, inner)
		}
		switch {
		case s.Act != "" || s.Loops():
			return errShape
		case s.If != nil && !m.holds(s.If):
		case waits(s):
			if parted = !m.holds(&s.Wait.Condition); !parted {
				m.dropWait()
			}
		case setsField(s):
			parted = !m.passField(s)
		case acts(s):
			added, passed := m.pass(s, nodes[i])
			list.Content, parted = append(list.Content, added...), !passed && !s.Optional
		}
		if parted {
			return m.fork(list, steps[i:], nodes[i:])
		}
		list.Content = append(list.Content, nodes[i])
	}
	if len(m.fresh) > 0 {
		return m.fork(list, nil, nil)
	}
	return nil
}

// taken returns the steps of a branch that the recording went into, with their list, if a step is such a branch.
func (m *merger) taken(s *task.Step, n *yaml.Node) (*yaml.Node, []task.Step) {
	if s.If != nil && !m.holds(s.If) {
		return child(n, "else"), s.Else
	}
	if verb, _ := s.Verb(); verb == "steps" {
		return child(n, "steps"), s.Steps
	} else if outcomes := child(n, "first_of"); verb == "first_of" && outcomes != nil && len(outcomes.Content) == len(s.FirstOf) {
		if at := slices.IndexFunc(s.FirstOf, func(o task.Step) bool { return m.holds(o.If) }); at >= 0 {
			return child(outcomes.Content[at], "steps"), s.FirstOf[at].Steps
		}
	}
	return nil, nil
}

// same reports whether a step of the task does what one of the recording did.
func (m *merger) same(s *task.Step, fresh *step) bool {
	verb, target := s.Verb()
	freshVerb, freshTarget := fresh.Verb()
	a := fresh.action
	switch form := outline.Around(a.element.Node, "form"); {
	case waits(&fresh.Step):
		return false
	case s.Goto != "" || s.Back:
		return s.Goto == fresh.Goto && s.Back == fresh.Back
	case s.Press == "Enter" && verb != freshVerb: // a form is sent by either
		return a.submits() && a.element.Node.Attr("type") != "button" && (form.OK() || searches(a.element)) &&
			s.Commit == fresh.Commit && !createsWord.MatchString(a.element.Name) && !outline.InRow(a.element)
	case fresh.Press == "Enter" && s.Click != nil:
		found := m.match(a.on, *target)
		return len(found) == 1 && found[0].Role == "button" && form.OK() && form.Contains(found[0].Node) && s.Commit == fresh.Commit
	case s.Press != "":
		return s.Press == fresh.Press
	case verb != freshVerb && !(setsField(s) && setsField(&fresh.Step)), freshTarget == nil:
		return false
	}
	return *target == *freshTarget || m.picks(a.on, *target, a.element)
}

// run returns how many steps at the head of the recording set a field.
func (m *merger) run() int {
	if at := slices.IndexFunc(m.fresh, func(s *step) bool { return !setsField(&s.Step) }); at >= 0 {
		return at
	}
	return len(m.fresh)
}

// passField reports whether the recording is still with the task after a step that sets a field. People fill a form
// in any order, and pass over a field whose cell is empty.
func (m *merger) passField(s *task.Step) bool {
	if at := slices.IndexFunc(m.fresh[:m.run()], func(fresh *step) bool { return m.same(s, fresh) }); at >= 0 {
		if fresh := m.fresh[at]; s.Value != nil && fresh.Value != nil && !fresh.action.secret && m.fill(*s.Value) != m.fill(*fresh.Value) {
			m.note("You entered something else into %s than the task would for this row. Its step is left as it was.",
				fresh.action.label())
		}
		m.fresh = slices.Delete(m.fresh, at, at+1)
		return true
	}
	_, target := s.Verb()
	if len(m.fresh) == 0 {
		return s.Optional
	}
	_, next := m.fresh[0].Verb()
	return s.Optional || !tied(next) && !waits(&m.fresh[0].Step) && len(m.match(m.page(), *target)) == 1
}

// pass is passField for any other input. It returns the steps of the fields that only the recording set before it.
func (m *merger) pass(s *task.Step, n *yaml.Node) (added []*yaml.Node, passed bool) {
	run := m.run()
	if run == len(m.fresh) || !m.same(s, m.fresh[run]) {
		return nil, false
	}
	for _, field := range m.fresh[:run] {
		field.Optional, m.changed = true, true // the first recording's page may have lacked it
	}
	fresh := m.fresh[run]
	added, m.fresh = nodesOf(m.fresh[:run]), m.fresh[run+1:]
	if s.Commit && s.Expect != nil && fresh.Expect != nil && *s.Expect != *fresh.Expect && !m.came(s.Expect, fresh.action) {
		// One form both creates and updates, and says which it did.
		outcomes := []task.Step{{If: s.Expect, Means: task.MeansSaved}, {If: fresh.Expect, Means: task.MeansSaved}}
		put(n, "expect", nil)
		put(n, "first_of", node(outcomes))
		n.Style, m.changed = 0, true
	}
	return added, true
}

// came reports whether a condition held at some time after an action.
func (m *merger) came(c *task.Condition, a *action) bool {
	return slices.ContainsFunc(a.after, func(v view) bool { return (&merger{composer: m.composer, last: v.Outline}).holds(c) })
}

// A way is one side of a fork.
type way struct {
	steps []task.Step
	nodes []*yaml.Node
	// sign is what its first step needs of the page, and none the words by which its search had found nothing.
	sign *task.Condition
	none string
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
	return w.none == "" && w.sign != nil && tied(w.sign.Element()) && !createsWord.MatchString(fixedPart(w.sign.Name))
}

func (w *way) commits() bool { return (&task.Acting{Steps: w.steps}).MarksCommit() }

// body returns a way's steps, of which there must be one.
func (w *way) body(otherwise string) *yaml.Node {
	if len(w.nodes) == 0 {
		return sequence([]*yaml.Node{node(task.Step{Skip: otherwise})})
	}
	return sequence(w.nodes)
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
	switch listed := m.listedRecord(m.page()); {
	case old.findsRecord() && !m.holds(old.sign):
		branch = byRecord(old.sign, old, fresh)
	case fresh.findsRecord():
		branch = byRecord(fresh.sign, fresh, old)
	case listed != nil && fresh.none == "" && !old.findsRecord() && (old.none != "" || len(fresh.steps) == 0):
		branch = byRecord(listed, fresh, old)
	case old.none != "" && fresh.sign != nil:
		branch = byOutcome(&task.Condition{Text: old.none}, old, fresh.sign, fresh)
	case fresh.none != "" && old.sign != nil:
		branch = byOutcome(&task.Condition{Text: fresh.none}, fresh, old.sign, old)
	case old.sign != nil && fresh.sign != nil && !m.holds(old.sign):
		branch = byOutcome(old.sign, old, fresh.sign, fresh)
	case old.sign != nil && m.cameUp(fresh.sign):
		branch = byOutcome(fresh.sign, fresh, old.sign, old)
		m.note("The new branch is taken when the page shows %s. Check that it does not for the other rows.",
			find.DescribeCondition(fresh.sign))
	default:
		return m.errNoSign(steps)
	}
	list.Content, m.changed = slices.Concat(list.Content, branch, tail), true
	return nil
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
func byRecord(record *task.Condition, found, missing *way) (nodes []*yaml.Node) {
	if missing.none != "" {
		ready := task.Wait{Pause: task.Duration(time.Second)}
		if missing.sign != nil {
			ready = task.Wait{Condition: *missing.sign}
		}
		wait := node(task.Step{
			FirstOf: []task.Step{{If: record}, {If: &task.Condition{Text: missing.none}}}, Else: []task.Step{{Wait: &ready}},
		})
		wait.HeadComment = "Wait until the search has answered. `else` is for a list of other records only."
		nodes = append(nodes, wait)
	}
	branch := node(task.Step{If: record})
	put(branch, "steps", found.body("it is there already"))
	put(branch, "else", missing.body("it was not found"))
	return append(nodes, branch)
}

// byOutcome returns the branch on which of two things the page comes to show. The first wins if it shows both.
func byOutcome(first *task.Condition, a *way, second *task.Condition, b *way) []*yaml.Node {
	branch := node(task.Step{FirstOf: []task.Step{{If: first}, {If: second}}})
	for i, w := range []*way{a, b} {
		put(child(branch, "first_of").Content[i], "steps", w.body("there is nothing to do"))
	}
	return []*yaml.Node{branch}
}

package record

import (
	"cmp"
	"errors"
	"slices"
	"strings"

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
	c.computed = slices.DeleteFunc(c.computed, func(s task.Step) bool {
		return !strings.Contains(string(written), variable(s.As))
	})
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
		if guards(s) {
			if m.stops(*s) {
				m.note("A `fail` of the task would have stopped this row. If the page was as it should be, correct its `if`.")
			}
			list.Content = append(list.Content, nodes[i])
			continue
		}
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
		return len(found) == 1 && found[0].Role == "button" && form.OK() && form.Contains(found[0].Node) &&
			s.Commit == fresh.Commit
	case s.Press != "":
		return s.Press == fresh.Press
	case verb != freshVerb && (!setsField(s) || !setsField(&fresh.Step)), freshTarget == nil:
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
		if fresh := m.fresh[at]; s.Value != nil && fresh.Value != nil && !fresh.action.secret &&
			m.fill(*s.Value) != m.fill(*fresh.Value) {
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

package task

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxChain is how many tasks a chain may have.
const MaxChain = 8

const thenKey = "then"

// Chain yields the task, and then each that follows it.
func (t *Task) Chain() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for link := t; link != nil; link = link.Then {
			if !yield(link) {
				return
			}
		}
	}
}

// Append puts a task at the end of t's chain, and reports what does not fit.
func (t *Task) Append(next *Task) error {
	links := slices.Collect(t.Chain())
	links[len(links)-1].Then = next
	for _, link := range slices.Backward(links) {
		if err := link.Check(); err != nil {
			return err
		}
	}
	return nil
}

// Sends reports whether the task's own steps or goal may do what cannot be undone.
func (t *Task) Sends() bool { return t.acts() && !t.Repeatable }

// ChainSends reports whether the task or one that follows it Sends.
func (t *Task) ChainSends() bool { return t.Sends() || t.Then != nil && t.Then.ChainSends() }

// ChainVariables is [Task.Variables], with those that only later tasks take from this one's rows.
func (t *Task) ChainVariables() []string {
	names := t.Variables()
	if t.Then != nil && t.handover != nil {
		for _, v := range t.handover.fromRow {
			if !slices.Contains(names, v.name) {
				names = append(names, v.name)
			}
		}
	}
	return names
}

// HandsOnData reports whether the next task's rows depend on what this one finds, and not only on its rows.
func (t *Task) HandsOnData() bool {
	h := t.handover
	return t.Then != nil && h != nil && (len(h.fromData) > 0 || h.records != nil || t.Crawl != nil || len(t.Filter) > 0 ||
		slices.Contains(h.special, pageURLName))
}

// DecidesRows reports whether the task [Task.HandsOnData], or may keep a row from the next by a check or a step.
// The next task's rows are then records that were found, which a schedule must not send again at each tick.
func (t *Task) DecidesRows() bool {
	stops := len(t.Checks) > 0
	for s := range AllSteps(t.Steps) {
		stops = stops || s.Skip != "" || s.Fail != ""
	}
	return t.HandsOnData() || t.Then != nil && stops
}

func (t *Task) checkChain() (err error) {
	if t.handover = nil; t.Then == nil {
		return nil
	}
	names := map[string]bool{}
	for link := range t.Chain() {
		if len(names) == MaxChain {
			return at(thenKey).errorf("a chain can have at most %d tasks", MaxChain)
		} else if names[link.Name] {
			return at(thenKey).errorf("two tasks of the chain are called %q; give one another `name`", link.Name)
		}
		names[link.Name] = true
	}
	if !t.Then.checked {
		if err := t.Then.Check(); err != nil {
			return within(thenKey, err)
		}
	}
	t.handover, err = planHandover(t)
	return err
}

// checkHandover reports a variable of a later task that neither this task's results nor its row can give.
func (t *Task) checkHandover(row Row) error {
	if t.Then == nil || t.handover == nil {
		return nil
	}
	for _, v := range t.handover.fromRow {
		if _, ok := row.Value(v.name); !ok && !IsDate(v.name) {
			return fmt.Errorf("%s: %q is neither read by %s nor in its row%s", v.where, v.name, t.Name,
				suggest(v.name, slices.Concat(t.handover.offered, row.Names())))
		}
	}
	return nil
}

// A variable is one that a task takes from its row, with the place at which the task first uses it.
type variable struct{ name, where string }

// wants lists what the rows of a task must hold, for itself and for the tasks after it.
func (t *Task) wants() (all []variable) {
	names := t.Variables()
	if t.Key != "" {
		names = append(names, t.Key)
	}
	for _, name := range names {
		all = append(all, variable{name, t.whereUsed(name)})
	}
	if t.Then != nil {
		all = append(all, t.handover.fromRow...)
	}
	return all
}

// An origin is the text that a task was parsed from.
type origin struct {
	file string
	node *yaml.Node
}

// whereUsed returns the file and line at which the task first uses a variable.
func (t *Task) whereUsed(name string) string {
	if t.origin == nil {
		return "the task " + t.Name
	}
	return fmt.Sprintf("%s:%d", t.origin.file, cmp.Or(firstUse("", t.origin.node, name), t.origin.node.Line))
}

// firstUse returns the first line under a key that names a variable, or 0.
func firstUse(key string, n *yaml.Node, name string) int {
	if n.Kind == yaml.ScalarNode {
		used := Variables(n.Value)
		switch key {
		case "test", "compute":
			used = namesOf(n.Value)
		case "key", "group_by", "for_each":
			used = append(used, n.Value)
		}
		// A group's rows are used as in {{line.item}}.
		if slices.ContainsFunc(used, func(one string) bool { return one == name || strings.HasSuffix(one, "."+name) }) {
			return n.Line
		}
	}
	for i, c := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			key = c.Value
		} else if line := firstUse(key, c, name); line > 0 {
			return line
		}
	}
	return 0
}

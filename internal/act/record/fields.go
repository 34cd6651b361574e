package record

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// toggle makes the step of a box or a radio button, which goes by a column if one is for it.
func (c *composer) toggle(s *step, target func() *task.Target) {
	a, on := s.action, s.action.value == "true"
	if a.element.Role == "radio" && a.target == nil {
		chosen := *a
		chosen.value, chosen.codes = a.element.Name, a.element.Node.Attr("value")
		template := c.plainly(&chosen, func(cell string) bool {
			return strings.EqualFold(cell, chosen.value) || cell == chosen.codes
		})
		if template == "" {
			template = c.yesOrNoButton(a)
		}
		if template != "" {
			s.Select, s.Value = c.group(a), &template
			return
		}
	}
	t := target()
	answers := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		yes, plain := literal.YesNo(c.cell(name))
		return !plain || yes != on || !c.isYesOrNo(name)
	})
	labelled := slices.DeleteFunc(slices.Clone(answers), func(name string) bool { return likeness(name, a.labels()...) == 0 })
	boxes := slices.DeleteFunc(slices.Clone(c.fields), func(f *action) bool { return f.method != page.Check })
	switch {
	case tied(t):
	case a.element.Role == "radio":
		if len(c.names) > 0 {
			c.note("The radio button %s is in no column, so every row gets the same.", a.label())
		}
	case len(labelled) > 0:
		s.Value = new(variable(c.choose(labelled, a.label(), a.labels())))
	case len(answers) == 1 && len(boxes) == 1 && !c.used[answers[0]] && c.cell(answers[0]) != "":
		s.Value = new(variable(answers[0]))
		c.note("The box %s goes by %s, the only column that says the same: check that.", a.label(), *s.Value)
	case len(answers) > 0:
		c.note("Every row gets the same in the box %s. If a column is for it, give that step a `value` such as %q.",
			a.label(), variable(answers[0]))
	}
	if on || s.Value != nil {
		s.Check = t
	} else {
		s.Uncheck = t
	}
}

// yesOrNoButton returns a variable for the name of a Yes or a No button, if a column says the same in other words, or "".
func (c *composer) yesOrNoButton(a *action) string {
	buttons := map[bool]string{}
	for _, e := range a.on.Elements {
		if e.Role != "radio" || !(&action{method: a.method, on: a.on, element: e}).sameField(a) {
			continue
		}
		if yes, plain := literal.YesNo(e.Name); plain && e.Name != "" {
			buttons[yes] = e.Name
		}
	}
	answers := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		yes, _ := literal.YesNo(c.cell(name))
		return !c.isYesOrNo(name) || buttons[yes] != a.element.Name || likeness(name, a.labels()...) == 0
	})
	if len(buttons) < 2 || len(answers) == 0 {
		return ""
	}
	name, table := c.choose(answers, a.label(), a.labels()), map[string]string{}
	for _, row := range c.Rows {
		value, _ := row.Text(name)
		yes, _ := literal.YesNo(value)
		table[value] = buttons[yes]
	}
	c.used[name] = true
	encoded, _ := json.Marshal(table) // texts
	return c.compute(fmt.Sprintf("lookup(%s, %s)", operand(name), encoded), name+"_button")
}

// isYesOrNo reports a column that says yes or no in every row, and not always by saying nothing.
func (c *composer) isYesOrNo(name string) (filled bool) {
	for _, row := range c.Rows {
		value, _ := row.Text(name)
		if _, plain := literal.YesNo(value); !plain {
			return false
		}
		filled = filled || value != ""
	}
	return filled
}

// group returns the target by which a select step finds a radio button's group.
func (c *composer) group(a *action) *task.Target {
	o, e := a.on, a.element
	if around := outline.Around(e.Node, "radiogroup", "group"); around.OK() && o.At(around).Name != "" &&
		!slices.ContainsFunc(o.Elements, func(other outline.Element) bool {
			return other.Role == "radio" && around.Contains(other.Node) && other.FormName() != e.FormName()
		}) {
		if t := (task.Target{Label: tidy(o.At(around).Name)}); c.picks(o, t, o.At(around)) {
			return &t
		}
	}
	// Any of its buttons stands for the group, so that one must not depend on the row.
	fixed := &composer{columns: newColumns(nil, 0), passwords: c.passwords}
	return fixed.target(a, e)
}

// addUntouched adds the fields that the person left alone because they held the row's value already, such as a box
// that is not to be ticked. Other rows will have other values for them.
func (c *composer) addUntouched(actions []*action) (all []*action) {
	for i, a := range actions {
		if a.commit && a.submits() && !c.imported {
			form := outline.Around(a.element.Node, "form", "dialog")
			for _, e := range a.on.Where(outline.Element.Field) {
				if added := c.untouched(a, e); added != nil && (!form.OK() || form.Contains(e.Node)) {
					all, c.fields = append(all, added), append(c.fields, added)
					a.aimed = true
				}
			}
		}
		// A key goes to the field that was filled last, unless its step names another.
		a.aimed = a.aimed || i == 0 || actions[i-1].handle() != a.handle() && a.target == nil
		all = append(all, a)
	}
	return all
}

// untouched returns an action that sets a field to what it holds, if a column of its name holds the same.
func (c *composer) untouched(commit *action, e outline.Element) *action {
	a := &action{method: page.Fill, at: commit.at, on: commit.on, element: e, value: e.Value()}
	switch {
	case e.Password() || searches(e) || e.Node.HasAttr("readonly") || e.Node.HasAttr("disabled") ||
		e.Role == "radio" && !e.Checked():
		return nil
	case toggles(e):
		a.method, a.value = page.Check, yesNo(e.Checked())
	case e.Node.Tag() == "select" || isList(e):
		a.method = page.Select
		for option := range e.Node.Find("option") {
			if option.HasAttr("selected") {
				if a.codes = option.Attr("value"); option.HasAttr("value") && a.codes == "" {
					a.value = ""
				}
			}
		}
	}
	for _, name := range c.names {
		cell := c.cell(name)
		yes, _ := literal.YesNo(cell)
		same := strings.EqualFold(cell, a.value) || cell != "" && cell == a.codes
		if e.Role == "radio" {
			says, plain := literal.YesNo(e.Name)
			same = strings.EqualFold(cell, e.Name) || cell == e.Node.Attr("value") ||
				plain && e.Name != "" && c.isYesOrNo(name) && says == yes
		} else if toggles(e) {
			same = c.isYesOrNo(name) && yes == e.Checked()
		}
		// A column that was entered or searched for is no new value.
		taken := slices.ContainsFunc(c.fields, func(f *action) bool {
			return f.handle() == a.handle() || f.method == a.method && a.sameField(f) ||
				likeness(name, f.labels()...) > 0.5 && !searches(f.element) || c.unique[name] && strings.EqualFold(f.value, cell)
		})
		if alike := likeness(name, a.labels()...); same && !taken && bestFor(name, commit, alike) && !c.inAddress(name, commit) {
			return a
		}
	}
	return nil
}

// bestFor reports whether a likeness is good enough, and the best that a column has with a field of the commit's page.
func bestFor(name string, commit *action, alike float64) bool {
	const enough = 0.4
	return alike > enough && !slices.ContainsFunc(commit.on.Where(outline.Element.Field), func(e outline.Element) bool {
		return likeness(name, (&action{on: commit.on, element: e}).labels()...) > alike
	})
}

func (c *composer) inAddress(name string, a *action) bool {
	return c.unique[name] && strings.Contains(c.address(a.address()), variable(name))
}

package record

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A step is one of the task, with the action that it stands for. One that only waits has the action that follows it.
type step struct {
	task.Step

	action  *action
	comment string
}

// steps returns a step for each action, and the waits that keep a row from another's record.
func (c *composer) steps(address string, actions []*action) (steps []*step) {
	// search is the action that looked the row up, until a step has shown whether it was found.
	// Unsure is set once a record has been opened that nothing ties to the row.
	var search *action
	unsure := false
	if _, query, _ := strings.Cut(address, "?"); len(task.Variables(query)) > 0 {
		search = &action{}
		c.seek(query)
	}
	for i, a := range actions {
		s := c.step(a)
		_, target := s.Verb()
		looksUp := searches(a.element) || a.repeatable && !a.suggests || a.method == page.Goto && strings.Contains(s.Goto, "={{")
		if looksUp = looksUp || a.setsField() && leadsToSearch(actions, i); looksUp && s.Select == nil {
			c.seek(s.Goto + *cmp.Or(s.Value, new("")))
		}
		switch pending := slices.ContainsFunc(actions[i:], func(later *action) bool { return later.commit }); {
		case c.imported:
		case tied(target) && !createsWord.MatchString(a.element.Name):
			search, unsure = nil, false
		case looksUp && (a.setsField() || !createsWord.MatchString(a.element.Name)):
			if len(c.sought) > 0 && search == nil {
				search = a
			}
		case search != nil && pending:
			if wait := c.afterSearch(a, search, unsure); wait != nil {
				steps, search, unsure = append(steps, wait), nil, false
			} else if createsWord.MatchString(a.element.Name) && !unsure {
				search = nil
			} else {
				unsure = unsure || outline.InRow(a.element)
			}
		}
		if a.commit && unsure {
			c.note("Nothing on the pages ties the record that you opened to the row, so a row may change another record than its own. "+
				"Check the steps before %s.", a.describe())
		}
		if a.commit {
			c.markCommit(s, actions[:i+1], steps)
			search, unsure = nil, false
		}
		steps = append(steps, s)
	}
	return steps
}

// leadsToSearch reports a field whose value is looked up, as against saved.
func leadsToSearch(actions []*action, at int) bool {
	if searches(actions[at].element) && !actions[at].suggests {
		return true
	}
	next := slices.IndexFunc(actions[at:], func(a *action) bool { return !a.setsField() })
	return next > 0 && actions[at+next].submits() && !actions[at+next].commit &&
		(searches(actions[at+next].element) || actions[at+next].repeatable)
}

// afterSearch returns a step that waits for what a search came to, if the page of the next action shows that.
func (c *composer) afterSearch(a, search *action, opened bool) *step {
	if words := c.nothingFound(a.on, search.on); words != "" && !opened && c.listedRecord(a.on) == nil &&
		!outline.InRow(a.element) {
		return &step{Step: task.Step{Wait: &task.Wait{Condition: task.Condition{Text: words}}}, action: a,
			comment: "A row that is found stops here. To handle it too: rote record --add"}
	}
	if own := c.ownRecord(a.on); own != nil {
		return &step{Step: task.Step{Wait: &task.Wait{Condition: *own}}, action: a, comment: "It must be the row's own record."}
	}
	return nil
}

// markCommit says what shows a commit to be saved, and spares the values that its request was seen not to hold.
func (c *composer) markCommit(s *step, actions []*action, earlier []*step) {
	a := s.action
	if s.Commit, s.Expect = true, a.expect; !c.imported {
		s.Expect = c.expectation(a)
	}
	if s.Expect == nil && s.Download == nil {
		c.note("Nothing is known that shows %s to be saved. The first row will end in doubt and ask you, unless you give "+
			"that step an `expect` with the site's words.", a.describe())
	}
	if c.imported || !a.wrote() || a.sent(func(q *request) bool { return q.Opaque() }) {
		return
	}
	for _, field := range earlier {
		f := field.action
		if field.Fill == nil || f.secret || f.value == "" || searches(f.element) || !a.on.ByHandle(f.handle()).OK() {
			continue
		}
		now := &action{method: page.Fill, value: a.on.At(a.on.ByHandle(f.handle())).Value()}
		if !slices.ContainsFunc(actions, func(other *action) bool {
			return other.sent(func(q *request) bool { return q.writes && (holds(q.Request, f) || holds(q.Request, now)) })
		}) && slices.Contains(entered(actions, len(actions)-1), f) {
			field.Verify = new(false)
			c.note("No request held what you entered into %s, so it is not looked for there: `verify: false`.", f.label())
		}
	}
}

// step returns the step of one action.
func (c *composer) step(a *action) *step {
	s := &step{action: a}
	s.Repeatable = a.repeatable
	target := func() *task.Target {
		t := c.targetOf(a)
		c.use(t.Name, t.Label, t.In, t.XPath)
		return t
	}
	switch a.method { //nolint:exhaustive // no action has another
	case page.Click:
		s.Click = target()
	case page.DoubleClick:
		s.DoubleClick = target()
	case page.RightClick:
		s.RightClick = target()
	case page.Hover:
		s.Hover = target()
	case page.Download:
		s.Download = target()
	case page.Drag:
		s.Drag, s.To = target(), c.target(a, a.to)
	case page.Fill:
		s.Fill, s.Value = target(), new(c.typed(a))
	case page.Select:
		s.Select, s.Value = target(), new(c.value(a))
	case page.Upload:
		s.Upload, s.Value = target(), new(c.value(a))
		c.note("Files are uploaded from the folder that ROTE_UPLOAD_DIR names: set it for the run.")
	case page.Check:
		c.toggle(s, target)
	case page.Press:
		s.Press = a.value
		if a.element.Field() && a.aimed {
			s.On = target()
		}
	case page.Goto:
		s.Goto = c.address(a.value)
	case page.Back:
		s.Back = true
	}
	c.use(s.Goto, *cmp.Or(s.Value, new("")))
	c.answer(s)
	return s
}

// answer lets a step answer the dialogs that its action did, and know the words by which the site refused an earlier try.
func (c *composer) answer(s *step) {
	for _, e := range s.action.said {
		if e.Kind != page.Accepted && e.Kind != page.Prompted || s.Hover != nil || s.Goto != "" || s.Back {
			continue
		}
		if words := c.longest(e.Value, s.action); words != "" && !slices.Contains(s.Accept, words) {
			s.Accept = append(s.Accept, words)
		}
		if e.Kind == page.Prompted {
			c.note("A run cannot type into the browser's own prompt after %s. It takes the text that is offered.", s.action.describe())
		}
	}
	if words := c.longest(s.action.refusal, s.action); words != "" && !outline.Mentions(s.action.last().Text(), words) {
		s.Reject = []string{words}
	}
}

// toggle makes the step of a box or a radio button, which goes by a column if one is for it.
func (c *composer) toggle(s *step, target func() *task.Target) {
	a, on := s.action, s.action.value == "true"
	if a.element.Role == "radio" && a.target == nil {
		chosen := *a
		chosen.value, chosen.codes = a.element.Name, a.element.Node.Attr("value")
		template := c.plainly(&chosen, func(cell string) bool { return strings.EqualFold(cell, chosen.value) || cell == chosen.codes })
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
	case tied(t) || a.element.Role == "radio":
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
	case e.Password() || searches(e) || e.Node.HasAttr("readonly") || e.Node.HasAttr("disabled") || e.Role == "radio" && !e.Checked():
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
			same = strings.EqualFold(cell, e.Name) || cell == e.Node.Attr("value")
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

package record

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outline"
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
			c.note("Nothing on the pages ties the record that you opened to the row, "+
				"so a row may change another record than its own. Check the steps before %s.", a.describe())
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
		(!outline.InRow(a.element) || createsWord.MatchString(a.element.Name)) {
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

var dayNumber = regexp.MustCompile(`^[0-3]?\d$`)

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
		if s.Click = target(); dayNumber.MatchString(s.Click.Name) && outline.Around(a.element.Node, "row").OK() {
			c.note("%s may pick a day from a calendar, and is the same for every row. "+
				"To enter a column, make it a `fill` of the field.", a.describe())
		}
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
			c.note("A run cannot type into the browser's own prompt after %s. It takes the text that is offered.",
				s.action.describe())
		}
	}
	if words := c.longest(s.action.refusal, s.action); words != "" && !outline.Mentions(s.action.last().Text(), words) {
		s.Reject = []string{words}
	}
}

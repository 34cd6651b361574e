package task

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/internal/selector"
)

const maxGoalSteps = 500

var (
	plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\d_-]{1,100}$`) })
	// roles are those that an outline gives.
	roles = strings.Fields(`button link textbox searchbox combobox listbox option checkbox radio switch slider spinbutton
		tab menuitem menuitemcheckbox menuitemradio treeitem gridcell heading img canvas clickable text
		dialog alertdialog alert status form group radiogroup region navigation row listitem table frame menu`)
)

func (a *Acting) check(t *Task) error {
	if a.Entry != "" {
		if err := checkURLTemplate(a.Entry); err != nil || t.URL != "" {
			return at("entry").errorf("%w", cmp.Or(err, errors.New("is another name for `url`: give one of them")))
		}
		t.URL, a.Entry = a.Entry, ""
	}
	switch {
	case a.Goal != "" && len(a.Steps) > 0:
		return at("goal").errorf("takes the place of `steps`: give one of them")
	case a.MaxSteps < 0 || a.MaxSteps > maxGoalSteps || a.MaxSteps > 0 && a.Goal == "":
		return at("max_steps").errorf("needs a `goal`, and must be from 1 to %d", maxGoalSteps)
	case a.Vision && a.Goal == "":
		return at("vision").errorf("needs a `goal`; with steps, put it on the step that needs it")
	case !slices.Contains([]string{"", "accept", "dismiss"}, a.Dialogs):
		return at("dialogs").errorf("must be accept or dismiss, not %q", a.Dialogs)
	case a.acts() && t.Render == RenderNever:
		return at("render").errorf("cannot be never: steps need a browser")
	case a.acts() && t.Crawl != nil:
		return at("crawl").errorf("cannot be combined with steps or a goal")
	case slices.Contains(a.Reject, ""):
		return at("reject").errorf("cannot hold an empty text")
	case slices.Contains(a.Accept, ""):
		return at("accept").errorf("cannot hold an empty text")
	case slices.ContainsFunc(Variables(t.URL), IsSecret):
		return at("url").errorf("cannot hold a secret, as it is stored with the job")
	}
	return cmp.Or(a.checkCommits(), checkSteps(at("steps"), a.Steps, stepScope{task: t}), a.Login.check(t))
}

func (a *Acting) checkCommits() error {
	commits := a.acts() && !a.Repeatable
	switch {
	case a.Repeatable && a.MarksCommit():
		return at("repeatable").errorf("contradicts the step that is marked `commit`")
	case a.Approve && !commits:
		return at("approve").errorf("needs steps or a goal, in a task that is not repeatable")
	case a.Confirm == nil:
		return nil
	case !commits:
		return at("confirm").errorf("needs steps or a goal, in a task that is not repeatable")
	case a.Confirm.URL == "" || a.Confirm.Text == "":
		return at("confirm").errorf("needs a `url` and the `text` to find there")
	case len(Variables(a.Confirm.URL+a.Confirm.Text)) == 0:
		return at("confirm").errorf("needs a {{variable}} in its url or text, or one row would confirm them all")
	}
	return nil
}

func (l *Login) check(t *Task) error {
	if l == nil {
		return nil
	}
	p := at("login")
	switch {
	case !plainName().MatchString(l.Name):
		return p.errorf("needs a `name` of letters, digits, dashes and underscores")
	case len(l.Steps) > 0 && (l.URL == "" || l.Check == nil):
		return p.errorf("needs the `url` at which its steps begin, and a `check` that holds once they have signed in")
	case l.Check != nil && l.Check.Value+l.Check.Test+l.Check.Of != "":
		return p.at("check").errorf("must go by what the page shows: a text, url, role, name, label, css or xpath")
	}
	if l.Check != nil && l.Check.CSS+l.Check.XPath != "" { // it is also tried on pages that no browser has opened
		if _, err := selector.Compile(selector.Source{CSS: l.Check.CSS, XPath: l.Check.XPath}); err != nil {
			return p.at("check").errorf("%w", err)
		}
	}
	if l.URL != "" {
		if _, err := cleanURL(l.URL); err != nil {
			return p.at("url").errorf("%w", err)
		}
	}
	for _, name := range variablesIn(l) {
		if !IsSecret(name) && name != CodeVariable {
			return p.errorf("is shared by all rows, so it cannot use {{%s}}; "+
				"use {{secret.NAME}}, {{totp.NAME}} or {{code}}", name)
		}
	}
	return cmp.Or(l.Check.check(p.at("check")), checkSteps(p.at("steps"), l.Steps, stepScope{task: t, login: true}))
}

// A stepScope is where a step stands.
type stepScope struct {
	task *Task
	// login is set among a login's steps, and outcome for a step directly under first_of.
	login, outcome bool
	// items names those of the loops over matches around the step.
	items []string
}

func checkSteps(p path, steps []Step, in stepScope) error {
	for i := range steps {
		s := &steps[i]
		if in.login && s.Commit {
			return p.at(i, "commit").errorf("a login's steps are always repeatable")
		}
		if err := s.check(p.at(i), in); err != nil {
			return err
		}
		if verb, _ := s.Verb(); verb == "first_of" && i > 0 && !in.outcome && steps[i-1].leavesOutcomeOpen() {
			return p.at(i, verb).errorf("tells what became of the commit before it, so it belongs to that step: " +
				"take away the dash before `first_of`, and give each outcome `means: saved` or `means: refused`")
		}
		for key, inner := range s.Inner() {
			within := stepScope{task: in.task, login: in.login, outcome: key == "first_of", items: in.items}
			if _, item := s.List(); key == "steps" && s.ForEachMatch != nil {
				within.items = append(slices.Clone(in.items), item)
			}
			if err := checkSteps(p.at(i, key), *inner, within); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Step) check(p path, in stepScope) error {
	verbs := s.verbs()
	if len(verbs) > 1 {
		return p.errorf("has both `%s` and `%s`: put a dash before each step", verbs[0].key, verbs[1].key)
	}
	if len(verbs) == 0 && s.Expect == nil && len(s.FirstOf) == 0 && !in.outcome {
		return p.errorf("does nothing: give it `act`, `click`, `fill` or another action")
	}
	v := s.verb()
	if err := cmp.Or(s.checkKeys(p, v), s.checkBraces(p), s.checkSecrets(p), v.target.check(p.at(v.key)),
		s.To.check(p.at("to")), s.If.check(p.at("if")), s.Expect.check(p.at("expect")),
		s.checkFlow(p, in), s.checkReading(p)); err != nil {
		return err
	}
	switch {
	case s.As != "" && (!plainName().MatchString(s.As) || s.As == "secret" || s.As == "totp"):
		return p.at("as").errorf("must be a name of letters, digits, dashes and underscores, and not secret or totp")
	case s.Optional && s.Commit:
		return p.at("optional").errorf("would let a job succeed without its commit; use `if`")
	case s.Repeatable && s.Commit:
		return p.at("repeatable").errorf("contradicts `commit`: give one of them")
	case slices.Contains(s.Accept, ""):
		return p.at("accept").errorf("cannot hold an empty text")
	case s.From != "" && s.From != "download":
		return p.at("from").errorf("can only be download")
	case s.Extract != "" && s.From == "" && len(s.Schema) == 0:
		return p.errorf("needs a `schema` that lists the fields to read")
	case slices.Contains(s.Reject, ""):
		return p.at("reject").errorf("cannot hold an empty text")
	case s.Wait != nil && s.Wait.Pause == 0:
		return s.Wait.check(p.at("wait"))
	case len(s.Schema) > 0:
		s.reader = &Task{Name: in.task.Name, Extract: s.Extract, Schema: s.Schema, Render: RenderAlways}
		if m, ok := errors.AsType[*mistake](s.reader.Check()); ok {
			return p.at(m.path...).errorf("%w", m.err)
		}
	}
	return nil
}

// halfClosed finds {{name}, which would be typed or looked for as it stands.
var halfClosed = regexp.MustCompile(`\{\{ *[\pL_][\pL\d_. -]*\}[^}]`)

func (s *Step) checkBraces(p path) error {
	own := s.alone()
	own.Schema, own.Pattern = nil, ""
	text, _ := encode(own) // it was read from JSON
	if found := halfClosed.Find(text); found != nil {
		name, _, _ := strings.Cut(string(found), "}")
		return p.errorf("a variable is written as %s}}, with both pairs of braces", name)
	}
	return nil
}

func (s *Step) checkReading(p path) error {
	if _, err := regexp.Compile(s.Pattern); err != nil {
		return p.at("pattern").errorf("%w", err)
	}
	return checkExpression(p.at("compute"), s.Compute)
}

// checkKeys reports a key that the step's verb needs and lacks, or has no use for.
func (s *Step) checkKeys(p path, v verb) error {
	given := map[string]bool{
		"value": s.Value != nil, "to": s.To != nil, "on": s.On != nil, "schema": len(s.Schema) > 0, "from": s.From != "",
		"as": s.As != "", "vision": s.Vision, "steps": len(s.Steps) > 0,
		"commit": s.Commit, "repeatable": s.Repeatable, "accept": len(s.Accept) > 0, "verify": s.Verify != nil,
		"attribute": s.Attribute != "", "pattern": s.Pattern != "", "until": s.Until != nil, "limit": s.Limit != 0,
		"next": s.Next != nil, "key": s.Key != "", "reopen": len(s.Reopen) > 0, "first_of": len(s.FirstOf) > 0,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch needed := slices.Contains(strings.Fields(v.needs), key); {
		case needed && !given[key]:
			return p.errorf("`%s` needs `%s`", v.key, key)
		case given[key] && !needed && !slices.Contains(strings.Fields(v.allows), key):
			return p.at(key).errorf("has no meaning for `%s`", v.key)
		}
	}
	return nil
}

func (s *Step) checkSecrets(p path) error {
	rest := s.alone()
	if rest.Act = ""; s.Fill != nil || s.Type != nil {
		rest.Value = nil
	}
	// An expression reads secret.NAME as a key of a variable called secret.
	inVault := func(name string) bool { return IsSecret(name + ".") }
	if slices.ContainsFunc(variablesIn(rest), IsSecret) || slices.ContainsFunc(expressionNames(&rest), inVault) {
		return p.errorf("a secret can only be typed: use it in `act`, or in the value of `fill` or `type`")
	}
	return nil
}

func (t *Target) check(p path) error {
	switch {
	case t == nil:
		return nil
	case t.Role+t.Name+t.Label+t.Text+t.CSS+t.XPath+t.Cell+t.Of == "":
		return p.errorf("needs a role, name, label, text, css or xpath")
	case t.Role != "" && !slices.Contains(roles, t.Role):
		return p.at("role").errorf("unknown role %q%s", t.Role, suggest(t.Role, roles))
	case t.Column != "" && t.In == "":
		return p.at("column").errorf("needs `in`, the text to find in that column")
	case t.CSS != "" && t.XPath != "":
		return p.errorf("has both `css` and `xpath`: give one of them")
	}
	return nil
}

func (c *Condition) check(p path) error {
	switch {
	case c == nil:
		return nil
	case c.Is != nil && c.Value == "":
		return p.at("is").errorf("needs a `value` to compare")
	case c.Value+c.Test == "" && !c.OnPage():
		return p.errorf("needs a text, url, value or element to look for, or a `test`")
	}
	return cmp.Or(checkExpression(p.at("test"), c.Test), c.Element().check(p))
}

package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// The limits of a file of Chrome's Recorder.
const (
	MaxImportBytes = 8 << 20
	maxImportSteps = 5000
)

// A chromeStep is one of a user flow, as @puppeteer/replay defines it.
type chromeStep struct {
	Type      string           `json:"type"`
	URL       string           `json:"url"`
	Value     *string          `json:"value"`
	Key       string           `json:"key"`
	Button    string           `json:"button"`
	Selectors []chromeSelector `json:"selectors"`
	Asserted  []struct {
		URL string `json:"url"`
	} `json:"assertedEvents"`
	Visible    *bool          `json:"visible"`
	Count      *int           `json:"count"`
	Properties map[string]any `json:"properties"`
	Attributes map[string]any `json:"attributes"`
}

// A chromeSelector leads to an element through some of those around it.
type chromeSelector []string

// UnmarshalJSON reads a list of selectors, or one.
func (s *chromeSelector) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return json.Unmarshal(data, (*[]string)(s))
}

func parseFlow(data []byte) ([]chromeStep, error) {
	if len(data) > MaxImportBytes {
		return nil, fmt.Errorf("a recording can hold at most %d MB", MaxImportBytes>>20)
	}
	const advice = `in Chrome's Recorder, export the recording as "JSON"`
	var flow struct {
		Steps []json.RawMessage `json:"steps"`
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := json.Unmarshal(data, &flow)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
		return nil, fmt.Errorf("line %d is not valid JSON; %s", line, advice) // the parser's words could quote a password
	} else if err != nil || len(flow.Steps) == 0 {
		return nil, fmt.Errorf("this has no list of `steps`; %s", advice)
	} else if len(flow.Steps) > maxImportSteps {
		return nil, fmt.Errorf("a recording can have at most %d steps", maxImportSteps)
	}
	steps := make([]chromeStep, len(flow.Steps))
	for i, raw := range flow.Steps {
		s := &steps[i]
		wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(raw, s))
		switch {
		case mistyped && wrong.Field != "":
			return nil, fmt.Errorf("step %d: `%s` has the wrong kind of value", i+1, wrong.Field)
		case s.Type == "":
			return nil, fmt.Errorf("step %d has no `type`; %s", i+1, advice)
		case slices.Contains([]string{"click", "doubleClick", "hover", "change", "waitForElement"}, s.Type) &&
			len(s.Selectors) == 0:
			return nil, fmt.Errorf("step %d (%s) has no `selectors`", i+1, s.Type)
		case s.Type == "change" && s.Value == nil:
			return nil, fmt.Errorf("step %d (change) has no `value`", i+1)
		}
	}
	return steps, nil
}

// Import returns the task that repeats a recording of Chrome DevTools' Recorder. That holds neither pages nor requests,
// so no target can be tried, and the commit is a guess.
func Import(data []byte, o Options) (*Result, error) {
	steps, err := parseFlow(data)
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(steps, func(s chromeStep) bool { return s.Type == "navigate" && strings.HasPrefix(s.URL, "http") })
	if first < 0 {
		return nil, errors.New("no `navigate` step says on which page the recording begins")
	}
	c := &composer{Options: o, imported: true}
	r := &importer{composer: c, address: steps[first].URL}
	for i := first; i < len(steps); i++ {
		r.add(i+1, &steps[i], i == first)
	}
	r.findPasswords()
	result, err := c.compose(steps[first].URL, r.actions)
	if err == nil {
		c.note("Chrome's file holds no pages, so no target has been tried, and one in a list of results " +
			"may not follow the row. See what the task would send with `rote run --dry-run`.")
		if len(c.Secrets) > 0 {
			c.note("Chrome's file holds your password as plain text: delete it.")
		}
	}
	return result, err
}

// An importer turns the steps of a user flow into actions.
type importer struct {
	*composer

	actions []*action
	address string
	// held holds the modifier keys that are down, and changed the identities of the fields that have had a change.
	held, changed []string
}

func (r *importer) last() *action {
	if len(r.actions) == 0 {
		return &action{}
	}
	return r.actions[len(r.actions)-1]
}

func (r *importer) add(number int, s *chromeStep, first bool) {
	switch s.Type {
	case "navigate":
		if !first && s.URL != r.address && strings.HasPrefix(s.URL, "http") {
			r.push(page.Goto, nil).value = s.URL
			r.address = s.URL
		}
	case "click", "doubleClick", "hover", "change":
		r.input(number, s)
	case "keyDown", "keyUp":
		r.key(s)
	case "waitForElement":
		r.assertion(number, s)
	case "setViewport", "scroll", "emulateNetworkConditions", "close": // a run scrolls and follows tabs by itself
	default:
		r.note("Step %d of the recording (%.40s) has no equal in a task, and is left out.", number, s.Type)
	}
	for _, event := range s.Asserted {
		if strings.HasPrefix(event.URL, "http") {
			if r.address = event.URL; !first && len(r.actions) > 0 {
				r.last().after = []view{{Outline: standIn(r.address, described{}), at: r.last().at}}
			}
		}
	}
}

// push adds an action, on a page that has nothing but its element.
func (r *importer) push(method page.Method, d *described) *action {
	a := &action{method: method, at: time.Unix(int64(len(r.actions)), 0), on: standIn(r.address, *cmp.Or(d, &described{}))}
	if d != nil {
		a.element, a.target, a.identity = a.on.At(a.on.ByHandle(1)), &d.target, d.identity
		a.element.Name = d.name
	}
	r.actions = append(r.actions, a)
	return a
}

func standIn(address string, d described) *outline.Outline {
	b := dom.NewBuilder(address)
	b.Open("html", nil, dom.State{})
	attributes := []dom.Attr{{Name: "role", Value: d.role}, {Name: "aria-label", Value: d.name}, {Name: "name", Value: d.field}}
	b.Open(cmp.Or(d.tag, "span"), attributes, dom.State{Handle: 1})
	return outline.Read(b.Page())
}

func (r *importer) input(number int, s *chromeStep) {
	d := describe(s.Selectors, s.Type == "change")
	if d.target == (task.Target{}) {
		r.note("Step %d of the recording (%s) has no selector that a task can use, and is left out.", number, s.Type)
		return
	} else if d.fragile {
		r.note("Step %d of the recording (%s) knows its element only by its place or by a generated id. Give it a better target.",
			number, s.Type)
	}
	same := func(a *action) bool { return a.target != nil && a.identity == d.identity }
	switch {
	case s.Type == "change":
		for r.last().method == page.Click && same(r.last()) || r.last().method == page.DoubleClick && same(r.last()) {
			r.actions = r.actions[:len(r.actions)-1] // it only gave the field the focus
		}
		r.change(d, *s.Value)
	case s.Type == "hover":
		r.push(page.Hover, &d)
	case s.Type == "doubleClick":
		r.push(page.DoubleClick, &d)
	case s.Button == "secondary":
		r.push(page.RightClick, &d)
	case s.Button == "back":
		r.push(page.Back, nil)
	case d.role == "option" && (r.last().method == page.Fill || r.last().method == page.Click):
		r.last().method, r.last().value = page.Select, d.name
	case slices.Contains(r.changed, d.identity):
	case d.role == "radio":
		r.push(page.Check, &d).value = "true"
	case d.role == "checkbox" || d.role == "switch" || r.namesBox(d):
		d.role, d.target.Label, d.target.Name, d.target.Role = "checkbox", d.target.Name, "", ""
		r.push(page.Check, &d).value = "true"
		r.note("Chrome does not say whether a click ticked the box %s or cleared it. The task takes it as ticked.",
			r.last().label())
	default:
		r.push(page.Click, &d)
	}
}

// namesBox reports a click on what is called as a column of yes and no is.
func (r *importer) namesBox(d described) bool {
	return len(r.Rows) > 0 && d.role == "" && slices.ContainsFunc(r.Rows[0].Names(), func(name string) bool {
		return likeness(name, d.name, d.field) > 0.4 && r.isYesOrNo(name)
	})
}

func (r *importer) change(d described, value string) {
	method := page.Fill
	switch file, isFile := strings.CutPrefix(value, `C:\fakepath\`); {
	case isFile:
		method, value = page.Upload, file
	case d.tag == "select":
		method = page.Select
	}
	r.changed = append(r.changed, d.identity)
	a := r.push(method, &d)
	a.value, a.secret = value, method == page.Fill && passwordWord.MatchString(d.name+" "+d.identity)
}

var modifiers = []string{"Control", "Meta", "Alt", "Shift"}

// key keeps the keys that do more than edit a text, which the change steps hold in full.
func (r *importer) key(s *chromeStep) {
	key := strings.Replace(s.Key, "NumpadEnter", "Enter", 1)
	command := slices.Contains(r.held, "Control") || slices.Contains(r.held, "Meta")
	switch modifier := strings.TrimSuffix(strings.TrimSuffix(key, "Left"), "Right"); {
	case slices.Contains(modifiers, modifier):
		if r.held = slices.DeleteFunc(r.held, func(k string) bool { return k == modifier }); s.Type == "keyDown" {
			r.held = append(r.held, modifier)
		}
	case s.Type == "keyUp", key == "Enter" && !command && r.last().method == page.Fill &&
		r.last().element.Node.Tag() == "textarea":
	case key == "Enter" || key == "Escape" || command && strings.EqualFold(key, "s"):
		r.push(page.Press, nil).value = strings.Join(append(slices.Clone(r.held), key), "+")
	}
}

// assertion makes what the recording waits for the expectation of the action before.
func (r *importer) assertion(number int, s *chromeStep) {
	d := describe(s.Selectors, false)
	text, _ := cmp.Or(s.Properties["innerText"], s.Properties["textContent"]).(string)
	t := d.target
	c := &task.Condition{Text: cmp.Or(text, d.text, t.Name), Not: s.Visible != nil && !*s.Visible ||
		s.Count != nil && *s.Count == 0}
	if c.Text == "" {
		c.CSS, c.XPath = t.CSS, t.XPath
	}
	if len(r.actions) == 0 || !c.OnPage() {
		r.note("Step %d of the recording (waitForElement) is left out: each step waits for its own element.", number)
		return
	}
	if len(s.Attributes) > 0 || len(s.Properties) > 0 && text == "" {
		r.note("Step %d of the recording (waitForElement) keeps its element, but not its attributes and properties.", number)
	}
	r.last().expect = cmp.Or(r.last().expect, c)
}

// findPasswords takes the last field of a form that is called a sign-in for a password, whatever its name.
func (r *importer) findPasswords() {
	end := 0
	for end < len(r.actions) && (!r.actions[end].endsForm() || len(entered(r.actions, end)) < 2) {
		end++
	}
	if end < len(r.actions) && !slices.ContainsFunc(r.actions[:end], func(a *action) bool { return a.secret }) &&
		(signInWord.MatchString(r.actions[end].element.Name) || signInWord.MatchString(lastSegment(r.actions[end].address()))) {
		fills := slices.DeleteFunc(entered(r.actions, end), func(a *action) bool { return a.method != page.Fill })
		if len(fills) > 1 {
			fills[len(fills)-1].secret = true
		}
	}
	if password := r.secondPage(); password != nil {
		password.secret = true
	}
	for _, a := range r.actions {
		if a.secret && a.value != "" {
			r.passwords = append(r.passwords, a.value)
		}
	}
}

// secondPage returns the second field of a sign-in that asks for the name and the password in turn, or nil.
func (r *importer) secondPage() *action {
	var fills []*action
	worded := false
	for i, a := range r.actions {
		if a.method != page.Fill {
			continue
		}
		rest := r.actions[i+1:]
		next := slices.IndexFunc(rest, func(later *action) bool { return later.method == page.Fill || later.endsForm() })
		if next < 0 || !rest[next].endsForm() || a.secret || searches(a.element) || a.entersCode(true) && len(fills) > 0 ||
			slices.ContainsFunc(r.Rows, func(row task.Row) bool { return hasCell(row, a.value) }) {
			return nil
		}
		worded = worded || signInAddress(a.address()) || signInWord.MatchString(rest[next].element.Name)
		if fills = append(fills, a); len(fills) > 1 {
			break
		}
	}
	if len(fills) < 2 || !worded {
		return nil
	}
	return fills[1]
}

func hasCell(row task.Row, value string) bool {
	return slices.ContainsFunc(row.Names(), func(name string) bool { cell, _ := row.Text(name); return cell == value })
}

// guessCommit marks the action that most likely sent the row.
func (c *composer) guessCommit(actions []*action) []*action {
	at := -1
	for i, a := range actions {
		sends := (a.method == page.Click || a.method == page.Press && a.value != "Escape") && !searches(a.element)
		fields := entered(actions, i)
		asks := len(fields) > 0 && !slices.ContainsFunc(fields, func(f *action) bool { return !searches(f.element) })
		// "Add" also opens an empty form, and what follows the commit only gets about.
		if sends && !asks && (len(fields) > 0 || at < 0 || a.expect != nil ||
			savesWord.MatchString(a.element.Name) && !createsWord.MatchString(a.element.Name)) {
			if at >= 0 && savesWord.MatchString(actions[at].element.Name) && len(entered(actions, at)) > 0 &&
				len(actions[at].after) > 0 {
				actions[at].commit = true
			}
			at = i
		} else if sends && !asks && len(entered(actions, at)) == 0 && !savesWord.MatchString(actions[at].element.Name) {
			at = i
		}
	}
	if at < 0 {
		return actions
	}
	actions[at].commit = true
	for _, a := range actions {
		if !a.commit {
			continue
		}
		if a.expect != nil && a.expect.Text != "" {
			a.expect.Text = gist(c.longest(a.expect.Text, a))
		}
		if a.expect == nil || !a.expect.OnPage() {
			a.expect = movedOn(a.address(), a.last().Page.URL(), c.address)
		}
		c.note("Chrome's file does not say what was sent, so %s is only taken to be a commit: check that. "+
			"Any other step that sends something counts as one too, until you mark it `repeatable`.", a.describe())
	}
	return actions
}

// guessCheck returns the absence of what only the sign-in shows.
func guessCheck(signIn []*action) *task.Condition {
	for _, a := range signIn {
		if a.method == page.Click && a.target.Name != "" && signInWord.MatchString(a.target.Name) {
			return &task.Condition{Role: a.target.Role, Name: a.target.Name, Not: true}
		}
	}
	return &task.Condition{CSS: "input[type=password]", Not: true}
}

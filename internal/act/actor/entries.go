package actor

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// An entry is a value that a field was given, and that the request of its form should hold.
type entry struct {
	*value

	field outline.Element
	load  int64
	// variables are those that it was made of, and clicked is set once a click or a key has followed it.
	variables []string
	clicked   bool
}

// verifies reports whether what a move gives to an element is to be looked for in a request.
func (a *Actor) verifies(m move, e outline.Element) bool {
	if !m.own || a.Login || a.Task.Repeatable || !e.Node.OK() || a.view == nil || a.step.Verify != nil && !*a.step.Verify {
		return false
	}
	if m.method == page.Upload || e.Node.Tag() == "select" {
		return true
	}
	// A lookup field sends the code of what was picked, and a password may be sent as a hash.
	return e.Role != "combobox" && !searches(e) && !password(e) && !hasAttr(e.Node, "aria-autocomplete") &&
		!slices.ContainsFunc(task.Variables(m.value), a.isSecret)
}

// searches reports a field or a button that is plainly for searching.
func searches(e outline.Element) bool {
	for n := e.Node; n.OK(); n = n.Parent() {
		if n.Attr("role") == "search" || n.Tag() == "search" {
			return true
		}
	}
	return e.Role == "searchbox" || wire.MeansSearch(e.Name)
}

// noteEntry is called before a value is given to a field, since the page may send it at once.
func (a *Actor) noteEntry(m move, e outline.Element, v wire.Value) {
	if !a.verifies(m, e) {
		return
	}
	a.entries = slices.DeleteFunc(a.entries, func(old *entry) bool {
		same := old.load == a.view.Load && old.field.Node.Handle() == e.Node.Handle()
		return same && (m.method == page.Fill || m.method == page.Select || old.Texts[0] == v.Texts[0])
	})
	if v.Label, v.Name = e.String(), e.Node.Attr("name"); v.Blank() {
		return
	}
	v.Day, _ = parseDate(v.Texts[0])
	noted := &value{Value: v, step: a.stepNumber()}
	a.entries = append(a.entries, &entry{value: noted, field: e, load: a.view.Load, variables: task.Variables(m.value)})
	a.Gate.locked(func() { a.Gate.values = append(a.Gate.values, noted) })
}

func (a *Actor) noteUploads(m move, e outline.Element, paths []string) error {
	const telling = 96 // bytes
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		start, err := io.ReadAll(io.LimitReader(file, telling))
		if file.Close(); err != nil {
			return err
		}
		if len(start) > 0 {
			a.noteEntry(m, e, wire.Value{Texts: []string{filepath.Base(path)}, File: start})
		}
	}
	return nil
}

// noteChoice notes the option of a native list under its label and its value.
func (a *Actor) noteChoice(m move, list outline.Element, text string) {
	for option := range list.Node.Find("option") {
		if code := option.Attr("value"); strings.EqualFold(option.Text(), dom.Squeeze(text)) || code == text {
			// An empty code leaves no trace, and Angular's, such as "1: Object", stand for something else.
			if !hasAttr(option, "value") || !(wire.Value{Texts: []string{code}}).Blank() && !strings.Contains(code, ": ") {
				a.noteEntry(m, list, wire.Value{Texts: []string{option.Text(), code}, Choice: true})
			}
			return
		}
	}
}

// dueAt returns the values that an input on an element should send: those that the element's form
// still shows or, where there is no form, those that were entered since the last click.
func (a *Actor) dueAt(n dom.Node) (due []*value) {
	form := dom.Node{}
	if n.OK() {
		form = outline.Around(n, "form")
	}
	// A value by which the element was picked has served its purpose, as that of a filter has.
	picksBy := task.Variables(a.picking)
	for _, e := range a.entries {
		field := a.fieldFor(e)
		own := dom.Node{}
		if field.Node.OK() {
			own = outline.Around(field.Node, "form")
		}
		together := form.OK() && own == form
		switch shown := field.Node.OK() && (e.Choice || sameValue(e.Texts[0], field.Value()) || strings.Contains(field.Value(), e.Texts[0])); {
		case e.File != nil:
			if e.load != a.view.Load || e.clicked && !together {
				continue
			}
		case !field.Node.OK(), e.clicked && (!shown || !together || e.Name == ""):
			continue
		case !together && (form.OK() || slices.ContainsFunc(e.variables, func(name string) bool { return slices.Contains(picksBy, name) })):
			continue
		case shown && !e.Choice && !slices.Contains(e.Texts, field.Value()):
			a.Gate.locked(func() { e.Texts = append(e.Texts, field.Value()) })
		}
		due = append(due, e.value)
	}
	return due
}

// fieldFor returns an entry's field as the page shows it now, or no element.
func (a *Actor) fieldFor(e *entry) outline.Element {
	if n := a.outline.ByHandle(e.field.Node.Handle()); e.load == a.view.Load && n.OK() {
		return a.outline.At(n)
	}
	if twins := a.twinsOf(e.field); len(twins) == 1 && !e.clicked {
		return twins[0]
	}
	return outline.Element{}
}

// causeOf describes an input to the gate.
func (a *Actor) causeOf(kind stir, in page.Input) cause {
	c := cause{stir: kind, step: a.stepNumber(), name: a.Trace.last().Step, file: in.Method == page.Upload}
	if a.step.Repeatable {
		c.stir = aside
	}
	if n := a.targetOf(in); n.OK() {
		e, kind := a.outline.At(n), strings.ToLower(n.Attr("type"))
		submits := n.Tag() == "button" && kind != "button" || kind == "submit" || kind == "image" || in.Method == page.Press && e.Field()
		c.sends, c.searches = submits && (outline.Around(n, "form").OK() || hasAttr(n, "form")), searches(e)
	}
	return c
}

// targetOf returns the node that an input goes to, which for a key may be the one with the focus.
func (a *Actor) targetOf(in page.Input) dom.Node {
	if !in.Node.OK() && in.Method == page.Press && a.view != nil {
		return a.outline.ByHandle(a.view.Focus)
	}
	return in.Node
}

func (a *Actor) stepNumber() string {
	number, _, _ := strings.Cut(a.Trace.last().Step, " (")
	return number
}

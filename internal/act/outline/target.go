package outline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// mostParts is how many elements of one widget may have its name.
const mostParts = 4

// Match returns the elements that a target picks, once its variables are
// filled. For a target with CSS or XPath, selected holds the handles that those pick.
func (o *Outline) Match(t task.Target, selected []int64) []Element {
	return o.MatchIn(o.Page.Root(), t, selected)
}

// MatchIn is Match for one part of the page.
func (o *Outline) MatchIn(part dom.Node, t task.Target, selected []int64) []Element {
	if t.Cell != "" {
		return o.matchCells(part, t, selected)
	}
	found := o.Elements
	if part != o.Page.Root() {
		found = filter(found, func(e Element) bool { return part.Contains(e.Node) })
	}
	if t.CSS != "" || t.XPath != "" {
		found = nil
		for n := range part.All() {
			if slices.Contains(selected, n.Handle()) && (o.refs[n] > 0 || !n.Hidden() || n.Tag() == "select") {
				found = append(found, o.At(n))
			}
		}
	}
	if t.Role != "" {
		found = filter(found, func(e Element) bool { return e.Role == t.Role })
	}
	if t.Label != "" {
		found = filter(found, func(e Element) bool {
			return e.Field() || e.Role == "radiogroup" || e.Role == "group" || len(o.labels[e.Node]) > 0 ||
				inputType(e.Node) == "file" || e.Node.HasAttr("aria-haspopup")
		})
	}
	for _, name := range []string{t.Name, t.Label, t.Text} {
		if name != "" {
			found = o.called(found, name)
		}
	}
	if len(found) == 0 && t.Label != "" && t == (task.Target{Label: t.Label, In: t.In, Column: t.Column, Nth: t.Nth}) {
		found = o.captioned(part, t.Label)
	}
	if len(found) == 0 && t == (task.Target{Text: t.Text, In: t.In, Column: t.Column, Nth: t.Nth}) {
		// Part of a line will do, but not part of a button, as in "<b>Save</b> and delete".
		for n := range part.All() {
			if n.IsText() && !n.Hidden() && !Around(n, "button").OK() && n.Text() == dom.Squeeze(t.Text) {
				found = append(found, o.At(n.Parent()))
			}
		}
	}
	if controls := filter(found, Element.Control); len(controls) > 0 && t.CSS+t.XPath == "" && t.In == "" {
		found = controls
	}
	// A group and the legend that names it are one.
	if len(found) > 1 && t.Name+t.Label+t.Text != "" {
		found = filter(found, func(e Element) bool {
			group := Around(e.Node, "group", "table", "dialog", "alertdialog", "alert", "status")
			return e.Control() || !slices.ContainsFunc(found, func(other Element) bool { return other.Node == group })
		})
	}
	if t.In != "" {
		found = o.within(found, t.In, t.Column)
	}
	if t.Nth != 0 {
		return nth(found, t.Nth)
	}
	if len(found) > 1 && len(found) <= mostParts && t.Name+t.Label+t.Text != "" {
		found = o.withoutParts(found)
	}
	return distinct(found)
}

// called never settles for a name that only contains the wanted one.
func (o *Outline) called(elements []Element, name string) []Element {
	name = escapeBraces(dom.Squeeze(name))
	folded := Fold(name)
	for _, fits := range []func(Element) bool{
		func(e Element) bool { return e.Name == name },
		func(e Element) bool { return Fold(e.Name) == folded },
		func(e Element) bool {
			return (e.Field() || len(o.labels[e.Node]) > 0) && slices.ContainsFunc(
				append(o.aliases(e.Node, e.Role), o.labelText(e.Node)),
				func(alias string) bool { return Fold(alias) == folded })
		},
		func(e Element) bool { return Fold(o.BareLabel(e)) == folded },
	} {
		if found := filter(elements, fits); len(found) > 0 {
			return found
		}
	}
	return nil
}

func (o *Outline) within(alike []Element, text, column string) []Element {
	if found := o.inRows(alike, alike, text, column, false, math.MaxInt); len(found) > 0 || column != "" {
		return found
	}
	folded := Fold(text)
	return o.inScope(alike, func(name string) bool { return Fold(name) == folded }, math.MaxInt)
}

// Target returns a target that picks e alone, as `rote observe` lists it.
func (o *Outline) Target(e Element) task.Target {
	t := task.Target{Role: e.Role, Name: e.Name}
	alike := o.Match(t, nil)
	if len(alike) == 1 {
		return t
	}
	const mostTries = 50
	if scopes := o.Scopes(e.Node); len(alike) <= mostTries {
		for _, t.In = range append(scopes[:min(len(scopes), 1)], o.rowTexts(e, alike)...) {
			if slices.Equal(o.Match(t, nil), []Element{e}) {
				return t
			}
		}
	}
	t.In, t.Nth = "", slices.Index(alike, e)+1
	return t
}

// Target returns the nearest thing to an identity that a task file can say.
func (id Identity) Target() *task.Target {
	t := &task.Target{Role: id.Role, Name: id.Name, Nth: id.Nth}
	if len(id.Row) > 0 {
		t.In, t.Column = id.Row[0].Text, id.Row[0].Column
	} else if id.Strict || id.Dialog || id.Path != "" {
		t.In = id.Scope
	}
	return t
}

// Locator is Target for a step, which needs a selector for an element that has nothing else to go by.
func (id Identity) Locator() *task.Target {
	t := id.Target()
	field, _, _ := strings.Cut(id.Field, " ")
	if *t == (task.Target{Role: id.Role}) && field != "" && !strings.ContainsAny(field, `#="\`) {
		t.CSS = fmt.Sprintf(`[name="%s"], [data-testid="%[1]s"], [class~="%[1]s"], [id="%[1]s"]`, field)
	}
	return t
}

// Describe says what e is and where, so that a person can tell it from its look-alikes.
func (o *Outline) Describe(e Element) string {
	if row := rowOf(e.Node); row.OK() {
		return e.String() + " in the row " + quote(row.Text(), 60)
	}
	if scopes := o.Scopes(e.Node); len(scopes) > 0 {
		return e.String() + " under " + quote(scopes[0], 60)
	}
	return e.String()
}

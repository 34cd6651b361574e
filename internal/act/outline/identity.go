package outline

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// An Identity is what an element is, as opposed to where it is. Its texts hold
// {{variables}}, never a row's values. It is stored, so fields are only added.
type Identity struct {
	Role string `json:"role"`
	Name string `json:"name,omitempty"`
	// Field is what the markup calls it, such as the name under which its form sends it.
	Field string `json:"field,omitempty"`
	// Dialog is set for an element in a dialog.
	Dialog bool `json:"dialog,omitempty"`
	// Scope names the section, form or dialog around it. If Strict, that is what
	// tells it from others, and no other heading may come between them.
	Scope  string `json:"scope,omitempty"`
	Strict bool   `json:"strict,omitempty"`
	// Row holds texts that stand beside it.
	Row []Anchor `json:"row,omitempty"`
	// Nth is set if the instruction picks by position: from 1, or from the end if negative.
	Nth int `json:"nth,omitempty"`
	// Path stands in for the name of one that is picked from differently named peers.
	Path string `json:"path,omitempty"`
}

// An Anchor is a text in an element's row.
type Anchor struct {
	Text string `json:"text"`
	// Loose is set if the text is only part of what its own element says.
	Loose bool `json:"loose,omitempty"`
	// Column is the column of a table that a value of the row stood in.
	Column string `json:"column,omitempty"`
	// Levels is how far above the element the row was.
	Levels int `json:"levels"`
}

// slack is how many wrappers a site may put between an element and its row.
const slack = 2

// A Position says that an instruction counts elements, and from which end.
type Position string

// The ends.
const (
	FromStart Position = "start"
	FromEnd   Position = "end"
)

// Fill puts a row's values in the place of {{variables}}.
type Fill func(template string) string

// Identify describes e so that Find picks it again, for this row and others.
// If that cannot be done, it returns the elements that e cannot be told from.
func (o *Outline) Identify(e Element, instruction string, position Position, mask Mask, fill Fill) (Identity, []Element) {
	id := Identity{Role: e.Role, Name: mask.Name(e), Field: fieldOf(e), Dialog: inDialog(e)}
	if mask.Text(id.Field) != id.Field {
		id.Field = ""
	}
	if scopes := o.Scopes(e.Node); len(scopes) > 0 {
		id.Scope = mask.Text(scopes[0])
	}
	alike := o.alike(id, fill)
	if position != "" {
		if len(alike) == 1 && !e.Field() && e.Role != "button" ||
			len(alike) == 1 && len(o.alike(Identity{Role: e.Role, Path: pathOf(e.Node)}, fill)) > 1 && !InRow(e) {
			id.Name, id.Field, id.Path = "", "", pathOf(e.Node)
		}
		peers := o.find(id, fill)
		if id.Nth = slices.Index(peers, e) + 1; position == FromEnd {
			id.Nth -= len(peers) + 1
		}
		return id, o.rivals(e, id, fill)
	}
	for _, v := range mask {
		const smallPart = 60
		if template := "{{" + v.Name + "}}"; v.Named && !strings.Contains(id.Name, template) {
			if anchor, row := o.anchor(e, alike, v.Value); row.OK() && (len(alike) > 1 || InRow(e) || row.Size() < smallPart) {
				anchor.Text = template
				if columns := o.ColumnsWith([]Element{e}, v.Value); len(columns) > 0 {
					named := slices.IndexFunc(columns, func(c Column) bool { return c.Name == c.NamedAs(v.Name) })
					anchor.Column = columns[max(named, 0)].Name
				}
				id.Row = append(id.Row, anchor)
			}
		}
	}
	if len(id.Row) == 0 {
		o.setApart(&id, e, alike, instruction, mask, fill)
	}
	return id, o.rivals(e, id, fill)
}

// setApart adds to id what tells e from its look-alikes, when no variable does.
func (o *Outline) setApart(id *Identity, e Element, alike []Element, instruction string, mask Mask, fill Fill) {
	id.Strict = len(alike) > 1 && id.Scope != ""
	settled := len(o.rivals(e, *id, fill)) == 0
	if settled && !InRow(e) {
		return
	}
	// A row that the instruction names is that row, even while it is the only one.
	texts := o.rowTexts(e, alike)
	named := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !HasWords(instruction, text) })
	if !settled {
		named = append(named, texts...)
	}
	for _, text := range named {
		if anchor, row := o.anchor(e, alike, text); row.OK() {
			anchor.Text = mask.Text(text)
			if id.Row = []Anchor{anchor}; len(o.rivals(e, *id, fill)) == 0 {
				return
			}
		}
	}
	id.Row = nil
}

func (o *Outline) anchor(e Element, alike []Element, text string) (Anchor, dom.Node) {
	for _, loose := range []bool{false, true} {
		if row, levels := o.findRows(alike, text, "", loose).row(e); row.OK() {
			return Anchor{Loose: loose, Levels: levels}, row
		}
	}
	return Anchor{}, dom.Node{}
}

// rivals returns what id picks, unless that is e alone or its equal.
func (o *Outline) rivals(e Element, id Identity, fill Fill) []Element {
	found := o.Find(id, fill)
	if len(found) == 1 && (found[0] == e || interchangeable(found[0], e)) {
		return nil
	}
	if !slices.Contains(found, e) {
		found = append(found, e)
	}
	return found
}

// Find returns the elements that have an identity. Only one that is alone may be acted on.
func (o *Outline) Find(id Identity, fill Fill) []Element {
	found := o.find(id, fill)
	if id.Nth != 0 {
		return nth(found, id.Nth)
	}
	return distinct(found)
}

func (o *Outline) find(id Identity, fill Fill) []Element {
	alike := o.alike(id, fill)
	found := filter(alike, func(e Element) bool { return inDialog(e) == id.Dialog })
	for _, anchor := range id.Row {
		found = o.inRows(alike, found, fill(anchor.Text), anchor.Column, anchor.Loose, anchor.Levels+slack)
	}
	if id.Scope == "" {
		return found
	}
	rank, scope, fold := math.MaxInt, fill(id.Scope), Blur
	if id.Strict {
		rank = 0
	}
	// "Guest 2" is not "Guest 1", and one row's order is not another's.
	if id.Strict || scope != id.Scope {
		fold = Fold
	}
	return o.inScope(found, func(name string) bool { return fold(name) == fold(scope) }, rank)
}

// alike returns the elements with id's role, name and field. Failing those, it allows for a change of style.
func (o *Outline) alike(id Identity, fill Fill) []Element {
	if id.Path != "" {
		return o.Where(func(e Element) bool { return e.Role == id.Role && pathOf(e.Node) == id.Path })
	}
	name := escapeBraces(dom.Squeeze(fill(id.Name)))
	fits := func(e Element) bool { return id.Field == "" || fieldOf(e) == id.Field }
	if exact := o.Where(func(e Element) bool { return e.Role == id.Role && e.Name == name && fits(e) }); len(exact) > 0 {
		return exact
	}
	name = Fold(name)
	return o.Where(func(e Element) bool {
		return (e.Role == id.Role || family[e.Role] != "" && family[e.Role] == family[id.Role]) && Fold(e.Name) == name && fits(e)
	})
}

// Widen drops from id what an older identity of the same element shows to change from row to row.
func (id Identity) Widen(older Identity) Identity {
	if id.Role != older.Role || id.Name != older.Name || id.Name == "" || id.Strict || id.Dialog ||
		!reflect.DeepEqual(id.Row, older.Row) {
		return id
	}
	if id.Scope != older.Scope && !strings.Contains(id.Scope, "{{") {
		id.Scope = ""
	}
	if id.Field != older.Field && family[id.Role] == "enter" {
		id.Field = ""
	}
	return id
}

func inDialog(e Element) bool { return Around(e.Node, "dialog", "alertdialog").OK() }

// fieldOf returns what the markup calls a control. An id or class counts only where there is nothing else to go by.
func fieldOf(e Element) string {
	n := e.Node
	field := n.Attr("name")
	if field != "" && e.Role == "button" && n.Tag() == "button" && !InRow(e) {
		field += "=" + n.Attr("value")
	}
	if e.Name == "" {
		field = cmp.Or(field, n.Attr("data-testid"), n.FirstClass(), n.Attr("id"))
		if icon := n.First(); icon.OK() && !icon.IsText() && !e.Field() {
			field = strings.TrimSpace(field + " " + icon.Attr("class"))
		}
	}
	return clip(digits.ReplaceAllString(field, "#"), 100)
}

// pathOf returns the tags from n upwards, with its place in a row.
func pathOf(n dom.Node) string {
	const levels = 4
	var steps []string
	for ; n.OK() && len(steps) < levels; n = n.Parent() {
		step := n.Tag()
		if step == "td" {
			for before := n.Prev(); before.OK(); before = before.Prev() {
				step += "+"
			}
		}
		steps = append(steps, step)
	}
	return strings.Join(steps, "<")
}

func nth(elements []Element, n int) []Element {
	if n < 0 {
		n += len(elements) + 1
	}
	if n < 1 || n > len(elements) {
		return nil
	}
	return elements[n-1 : n]
}

// distinct returns one element of several that all do the same.
func distinct(elements []Element) []Element {
	if len(elements) > 1 && !slices.ContainsFunc(elements[1:], func(e Element) bool { return !interchangeable(e, elements[0]) }) {
		return elements[:1]
	}
	return elements
}

// interchangeable reports two links to one page, or two buttons that send one form in one way.
func interchangeable(a, b Element) bool {
	same := func(attribute string) bool { return a.Node.Attr(attribute) == b.Node.Attr(attribute) }
	switch href := a.Node.Attr("href"); {
	case a.Role != b.Role || a.Name != b.Name || !same("onclick"):
		return false
	case a.Role == "link":
		return same("href") && href != "" && href != "#" && !strings.HasPrefix(href, "javascript:")
	}
	form := Around(a.Node, "form")
	return a.Node.Attr("type") == "submit" && same("type") && same("name") && same("value") && same("formaction") &&
		form.OK() && form == Around(b.Node, "form") && !InRow(a)
}

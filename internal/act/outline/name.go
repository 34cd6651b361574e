package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// byID returns the element with an id that is nearest to from, as frames and shadow roots repeat ids.
func (o *Outline) byID(id string, from dom.Node) dom.Node {
	for up := from; up.OK() && len(o.ids[id]) > 0; up = up.Parent() {
		if at := slices.IndexFunc(o.ids[id], up.Contains); at >= 0 {
			return o.ids[id][at]
		}
	}
	return dom.Node{}
}

// labelled returns the field that a label names, or no node.
func (o *Outline) labelled(label dom.Node) dom.Node {
	if id := label.Attr("for"); id != "" {
		if field := o.byID(id, label); field.OK() && markupRole(field) != "" {
			return field
		}
		return dom.Node{}
	}
	for n := range label.All() {
		if !n.IsText() && (fieldRoles[markupRole(n)] || inputType(n) == "file") {
			return n
		}
	}
	return dom.Node{}
}

func (o *Outline) ariaName(n dom.Node) string {
	var parts []string
	for id := range strings.FieldsSeq(n.Attr("aria-labelledby")) {
		// A list that names itself would be called by what is chosen in it.
		if source := o.byID(id, n); source.OK() && (!n.Contains(source) || !fieldRoles[markupRole(n)]) {
			parts = append(parts, source.Text())
		}
	}
	return dom.Squeeze(cmp.Or(strings.Join(parts, " "), n.Attr("aria-label")))
}

// name follows the accessible name, and then guesses as a sighted person would.
func (o *Outline) name(n dom.Node, role string) string {
	if name := cmp.Or(o.ariaName(n), o.labelText(n)); name != "" {
		return name
	}
	switch kind := inputType(n); {
	case kind == "submit" || kind == "reset" || kind == "button" || kind == "image":
		return dom.Squeeze(cmp.Or(n.Attr("alt"), n.Attr("value"), n.Attr("title"), kind))
	case n.Tag() == "input" || fieldRoles[role] && kin[role] == "enter":
		return cmp.Or(o.aliases(n, role)...)
	}
	return cmp.Or(n.Text(), pictured(n))
}

func (o *Outline) labelText(n dom.Node) string {
	var parts []string
	for _, label := range o.labels[n] {
		parts = append(parts, textWithout(label, func(inner dom.Node) bool { return fieldRoles[markupRole(inner)] }))
	}
	return dom.Squeeze(strings.Join(parts, " "))
}

// aliases returns what a field without a label may be called.
func (o *Outline) aliases(n dom.Node, role string) []string {
	return []string{dom.Squeeze(n.Attr("placeholder")), dom.Squeeze(n.Attr("title")), o.beside(n, role)}
}

// pictured names a control by the icon in it.
func pictured(n dom.Node) string {
	for inner := range n.All() {
		if inner.IsText() {
			continue
		}
		if name := cmp.Or(inner.Attr("aria-label"), inner.Attr("alt"), inner.Attr("title")); name != "" {
			return dom.Squeeze(name)
		}
		if inner.Tag() == "title" {
			return inner.Text()
		}
	}
	return ""
}

// beside returns a field's column header, or else the text next to it.
func (o *Outline) beside(n dom.Node, role string) string {
	const levels, longest = 3, 120
	step := dom.Node.Prev
	if role == "checkbox" || role == "radio" {
		step = dom.Node.Next
	}
	for level := 0; level <= levels && n.Parent().OK() && n.Tag() != "tr" && n.Tag() != "li" && n.Tag() != "form"; level, n = level+1, n.Parent() {
		if header := o.columnHeader(n); header != "" {
			return header
		}
		for next := step(n); next.OK(); next = step(next) {
			if next.Hidden() {
				continue
			}
			if o.holds[next.Order()] || !next.IsText() && (markupRole(next) != "" || o.naming[next]) {
				return ""
			}
			if text := next.Text(); text != "" {
				return clip(text, longest)
			}
		}
	}
	return ""
}

func (o *Outline) columnHeader(cell dom.Node) string {
	if cell.Tag() != "td" {
		return ""
	}
	node := cell
	for node.OK() && node.Tag() != "table" {
		node = node.Parent()
	}
	if !node.OK() {
		return ""
	}
	if o.tables[node] == nil {
		o.tables[node] = dom.NewTable(node)
	}
	headers := o.tables[node].Headers()
	if _, column := o.tables[node].Place(cell); column >= 0 && column < len(headers) {
		return headers[column]
	}
	return ""
}

func (o *Outline) containerName(n dom.Node, role string) string {
	if name := o.ariaName(n); name != "" || role == "row" || role == "listitem" {
		return name
	}
	for child := range n.Children() {
		if child.Tag() == "legend" || child.Tag() == "caption" {
			return child.Text()
		}
	}
	if isDialog(role) {
		for inner := range n.All() {
			if !inner.IsText() && !inner.Hidden() && markupRole(inner) == "heading" {
				return inner.Text()
			}
		}
	}
	if role == "alert" || role == "status" {
		return n.Text()
	}
	return dom.Squeeze(n.Attr("title"))
}

// Scopes returns what the parts of the page around n are called, nearest
// first: the headings above it, up to a container that has a name of its own.
func (o *Outline) Scopes(n dom.Node) (names []string) {
	for ; n.Parent().OK(); n = n.Parent() {
		// Headings do not stand between the rows of a list, which may be long.
		for before := n.Prev(); before.OK() && n.Tag() != "tr" && n.Tag() != "li"; before = before.Prev() {
			if heading := o.headingOf(before); heading != "" {
				names = append(names, escapeBraces(heading))
			}
		}
		parent := n.Parent()
		if role := markupRole(parent); containerRoles[role] && role != "row" && role != "listitem" {
			name := escapeBraces(o.containerName(parent, role))
			if name != "" {
				names = append(names, name)
			}
			if name != "" || isDialog(role) {
				break
			}
		}
	}
	return names
}

// headingOf returns the heading that n is, or is little more than.
func (o *Outline) headingOf(n dom.Node) string {
	const mostNodes = 12
	if n.IsText() || n.Hidden() || n.Size() > mostNodes {
		return ""
	}
	for inner := range n.All() {
		if !inner.IsText() && markupRole(inner) == "heading" && 2*len(inner.Text()) > len(n.Text()) && (!o.holds[n.Order()] || inner == n || n.Tag() == "header") {
			return inner.Text()
		}
	}
	return ""
}

var (
	// trimming is what a site adds to a name without changing its meaning.
	trimming = regexp.MustCompile(`^[\s*‹«←\p{So}\p{Co}]+|(\((required|optional|\d+)\)|[\s*:.…›»→\p{So}\p{Co}])+$`)
	digits   = regexp.MustCompile(`\d+`)
)

// Fold returns a name without its letter case, its marks for "required" and its counter.
func Fold(name string) string {
	name = strings.ToLower(dom.Squeeze(name))
	return cmp.Or(trimming.ReplaceAllString(name, ""), name)
}

// Blur is Fold with every number alike, for texts such as "Invoice 1207".
func Blur(text string) string { return digits.ReplaceAllString(Fold(text), "#") }

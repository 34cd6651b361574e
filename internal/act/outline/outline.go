// Package outline reads a live page as a person who acts on it would: which
// controls it has, what each is called, and what it is part of. It does no I/O.
package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

// An Element is a control, a piece of text or a container of others.
type Element struct {
	Node dom.Node
	// Ref is its number in the outline, from 1.
	Ref        int
	Role, Name string
	// depth counts the containers around it.
	depth int
}

func (e Element) String() string {
	if e.Name == "" {
		return e.Role
	}
	return fmt.Sprintf("%s %q", e.Role, clip(e.Name, 80))
}

// Control reports whether the element is meant to take input.
func (e Element) Control() bool { return controlRoles[e.Role] }

// Field reports whether the element holds a value.
func (e Element) Field() bool { return fieldRoles[e.Role] }

// An Outline lists what a page shows, in document order.
type Outline struct {
	Page     *dom.Page
	Elements []Element

	refs   map[dom.Node]int
	ids    map[string][]dom.Node
	labels map[dom.Node][]dom.Node // by the field that they name
	naming map[dom.Node]bool       // labels that name a field
	tables map[dom.Node]*dom.Table
	grids  map[dom.Node]*grid
	// holds marks, by order, the nodes that have a control below them.
	holds []bool
	text  *string
}

// Read outlines a page. One that was parsed from HTML lacks only what a browser alone knows.
func Read(page *dom.Page) *Outline {
	o := &Outline{
		Page: page, refs: map[dom.Node]int{}, ids: map[string][]dom.Node{}, labels: map[dom.Node][]dom.Node{},
		naming: map[dom.Node]bool{}, tables: map[dom.Node]*dom.Table{}, grids: map[dom.Node]*grid{},
		holds: make([]bool, page.Root().Size()),
	}
	for n := range page.Root().All() {
		if n.IsText() {
			continue
		}
		if id := n.Attr("id"); id != "" {
			o.ids[id] = append(o.ids[id], n)
		}
		if !n.Hidden() && controlRoles[markupRole(n)] {
			for up := n.Parent(); up.OK() && !o.holds[up.Order()]; up = up.Parent() {
				o.holds[up.Order()] = true
			}
		}
	}
	for label := range page.Root().Find("label") {
		if field := o.labelled(label); field.OK() {
			o.labels[field] = append(o.labels[field], label)
			o.naming[label] = true
		}
	}
	o.walk(page.Root(), 0, false, false)
	return o
}

// walk adds the elements below n. InName is set inside a control's
// name, and inLine inside a line of text that was added already. Text there is not listed again.
func (o *Outline) walk(n dom.Node, depth int, inName, inLine bool) {
	for child := range n.Children() {
		if child.IsText() || child.Tag() == "head" {
			continue
		}
		role, inner, named, listed := o.role(child), depth, inName || o.naming[child], inLine && !child.Block()
		switch {
		case !o.shown(child, role), inName && (role == "img" || role == "clickable" || role == "heading"):
		case containerRoles[role]:
			text := o.ownText(child)
			o.add(child, role, cmp.Or(o.containerName(child, role), text), depth)
			inner, named, listed = depth+1, false, text != ""
		case role != "":
			o.add(child, role, o.name(child, role), depth)
			named = true
		case !named && !listed && hasOwnText(child):
			o.add(child, "text", o.ownText(child), depth)
			listed = true
		}
		if child.Tag() != "select" {
			o.walk(child, inner, named, listed)
		}
	}
}

func (o *Outline) add(n dom.Node, role, name string, depth int) {
	o.refs[n] = len(o.Elements) + 1
	o.Elements = append(o.Elements, Element{Node: n, Ref: o.refs[n], Role: role, Name: escapeBraces(name), depth: depth})
}

// escapeBraces keeps a page's own braces from passing for a variable.
func escapeBraces(text string) string { return strings.ReplaceAll(text, "{{", "{ {") }

// shown also holds for the hidden native controls that styled ones stand for.
func (o *Outline) shown(n dom.Node, role string) bool {
	if !n.Hidden() {
		// A list may keep a few options for screen readers, beside those that it draws.
		return !Proxy(n) && (!n.HasAttr(page.Clipped) || role != "option" && role != "listbox" || n.Tag() == "select")
	}
	if inputType(n) == "file" {
		return !n.Parent().Hidden()
	}
	return (role == "checkbox" || role == "radio" || role == "switch" || n.Tag() == "select") &&
		slices.ContainsFunc(o.labels[n], func(label dom.Node) bool { return !label.Hidden() })
}

func (o *Outline) role(n dom.Node) string {
	role := markupRole(n)
	const longestName = 200
	if role == "" || role == "img" || role == "listitem" || role == "heading" {
		if (n.HasAttr(page.Clickable) || n.Attr("draggable") == "true") && !o.holds[n.Order()] && !o.naming[n] &&
			n.Tag() != "body" && n.Tag() != "html" && n.Size() < longestName && len(n.Text()) < longestName &&
			!holdsClickable(n) {
			return "clickable"
		}
	}
	return role
}

// holdsClickable tells a list that listens for its items from an item.
func holdsClickable(n dom.Node) bool {
	count := 0
	for inner := range n.All() {
		if inner != n && !inner.IsText() && (inner.Tag() == "li" || inner.HasAttr(page.Clickable)) {
			count++
		}
	}
	return count > 1
}

func hasOwnText(n dom.Node) bool {
	for child := range n.Children() {
		if child.IsText() && child.HasText() {
			return true
		}
	}
	return false
}

// ownText returns the text of n's own line: without blocks and controls inside it.
func (o *Outline) ownText(n dom.Node) string {
	if !hasOwnText(n) {
		return ""
	}
	words := func(n dom.Node) bool { return n.OK() && n.IsText() && strings.ContainsFunc(n.Text(), unicode.IsLetter) }
	return textWithout(n, func(inner dom.Node) bool {
		inSentence := inner.Tag() == "a" && words(inner.Prev()) && words(inner.Next())
		return inner.Block() || o.naming[inner] || controlRoles[o.role(inner)] && !inSentence
	})
}

// textWithout returns n's visible text, less that of the elements that skip picks.
func textWithout(n dom.Node, skip func(dom.Node) bool) string {
	var pieces []string
	whole := true
	for child := range n.Children() {
		switch {
		case child.IsText():
			pieces = append(pieces, child.Text())
		case child.Hidden() && !n.Hidden():
		case skip(child):
			whole = false
		default:
			inner := textWithout(child, skip)
			pieces, whole = append(pieces, inner), whole && inner == child.Text()
		}
	}
	if whole {
		return n.Text()
	}
	return dom.Squeeze(strings.Join(pieces, " "))
}

// At returns the element for a node, whether or not the outline lists it.
func (o *Outline) At(n dom.Node) Element {
	if ref := o.refs[n]; ref > 0 {
		return o.Elements[ref-1]
	}
	return Element{Node: n, Role: cmp.Or(markupRole(n), "text"), Name: escapeBraces(n.Text())}
}

// ByHandle returns the node that the browser knows by a handle, or no node.
func (o *Outline) ByHandle(handle int64) dom.Node {
	for n := range o.Page.Root().All() {
		if handle != 0 && n.Handle() == handle {
			return n
		}
	}
	return dom.Node{}
}

// Text returns all that the page shows, on one line.
func (o *Outline) Text() string {
	if o.text == nil {
		o.text = new(o.Page.Root().Text())
	}
	return *o.text
}

// Where returns the elements that keep picks.
func (o *Outline) Where(keep func(Element) bool) []Element { return filter(o.Elements, keep) }

// LookAlikes returns the elements with the role, the name and the form name of e, which may be from an earlier outline.
func (o *Outline) LookAlikes(e Element) []Element {
	return o.Where(func(other Element) bool {
		return other.Role == e.Role && other.Name == e.Name && other.FormName() == e.FormName()
	})
}

func filter(elements []Element, keep func(Element) bool) (kept []Element) {
	for _, e := range elements {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

func clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}

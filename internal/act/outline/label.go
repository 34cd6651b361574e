package outline

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

// Proxy reports an input that only carries a widget's value to its form, and that no person can reach.
func Proxy(n dom.Node) bool {
	return n.Tag() == "input" && n.Attr("aria-hidden") == "true" && n.Attr("tabindex") == "-1" && markupRole(n) == "textbox"
}

// Concealed reports a native list that a script keeps out of sight, to draw its own.
func Concealed(n dom.Node) bool {
	return n.Tag() == "select" && (n.Hidden() || n.HasAttr(page.Clipped) ||
		n.HasAttr("hidden") || n.Attr("aria-hidden") == "true")
}

// Editor reports an element in which rich text is edited.
func Editor(n dom.Node) bool {
	editable, edits := n.LookupAttr("contenteditable")
	return edits && editable != "false" && markupRole(n) == "textbox"
}

// StandIn returns the widget that a proxy carries the value of, or no node.
func StandIn(proxy dom.Node) dom.Node {
	around := proxy.Parent()
	for n := range around.All() {
		if !n.IsText() && n != proxy && markupRole(n) == "combobox" {
			return n
		}
	}
	if markupRole(around) == "group" {
		return around
	}
	return dom.Node{}
}

// soleField returns the field that a wrapper holds alone, or no node. The thumbs of a slider are one field.
func soleField(wrapper dom.Node) (field dom.Node) {
	for n := range wrapper.All() {
		switch {
		case n.IsText() || n.Hidden() || !fieldRoles[markupRole(n)] || Proxy(n):
		case !field.OK():
			field = n
		case markupRole(field) != "slider" || markupRole(n) != "slider":
			return dom.Node{}
		}
	}
	return field
}

// Labelled reports an element that a label or an attribute names, as against one whose name is a guess.
func (o *Outline) Labelled(n dom.Node) bool { return o.ariaName(n) != "" || len(o.labels[n]) > 0 }

// Referred returns the elements that an attribute of n, such as aria-controls, refers to.
func (o *Outline) Referred(n dom.Node, attribute string) (nodes []dom.Node) {
	for id := range strings.FieldsSeq(n.Attr(attribute)) {
		if other := o.byID(id, n); other.OK() {
			nodes = append(nodes, other)
		}
	}
	return nodes
}

// captioned returns the widgets that follow the labels of a name, where the markup does not tie the two together.
func (o *Outline) captioned(part dom.Node, name string) (found []Element) {
	folded := Fold(name)
	for n := range part.All() {
		if n.IsText() || n.Hidden() || n.Tag() != "label" && (o.refs[n] == 0 || o.At(n).Control()) || Fold(n.Text()) != folded {
			continue
		}
		if e, ok := o.Captioned(n); ok && !slices.Contains(found, e) {
			found = append(found, e)
		}
	}
	return found
}

// Captioned returns the widget that stands after a label and has no name of its own. A text that is no label names
// only an editor, whose toolbar stands between them.
func (o *Outline) Captioned(caption dom.Node) (Element, bool) {
	const levels = 3
	n := caption
	for range levels {
		for next := n.Next(); next.OK(); next = next.Next() {
			if next.IsText() || next.Hidden() {
				continue
			}
			inside := o.Where(func(e Element) bool { return next.Contains(e.Node) })
			e, ok := o.widgetAmong(next, inside)
			if ok || next.Tag() == "label" || o.startsWithLabel(next) || slices.ContainsFunc(inside, Element.Field) {
				return e, ok && (caption.Tag() == "label" || Editor(e.Node))
			}
		}
		if n = n.Parent(); !n.OK() || bounds[n.Tag()] || n.Text() != caption.Text() {
			break
		}
	}
	return Element{}, false
}

// startsWithLabel reports a part of a form that is another field with its label.
func (o *Outline) startsWithLabel(part dom.Node) bool {
	for label := range part.Find("label") {
		field := o.labelled(label)
		return !label.Hidden() && (!field.OK() || !toggles(markupRole(field))) && strings.HasPrefix(part.Text(), label.Text())
	}
	return false
}

func toggles(role string) bool { return role == "radio" || role == "checkbox" }

// widgetAmong returns the element that stands for a part of a form, given those that are in it.
func (o *Outline) widgetAmong(part dom.Node, inside []Element) (Element, bool) {
	if o.startsWithLabel(part) {
		return Element{}, false
	}
	if editors := filter(inside, func(e Element) bool { return Editor(e.Node) }); len(editors) == 1 {
		return editors[0], true
	}
	fields := filter(inside, Element.Field)
	if len(fields) > 1 && !slices.ContainsFunc(fields, func(e Element) bool { return !toggles(e.Role) }) {
		return o.At(part), true
	}
	for _, e := range inside {
		if e.Field() || e.Role == "radiogroup" || e.Role == "group" || e.Node.HasAttr("aria-haspopup") ||
			e.Role == "clickable" && len(fields) == 0 {
			return e, e.Role == "radio" || !o.Labelled(e.Node)
		}
	}
	return Element{}, false
}

// withoutParts leaves out the elements that have a name only as a part of another that was found: its label, its open
// list, its second thumb, or the search field that is drawn for a hidden list.
func (o *Outline) withoutParts(found []Element) []Element {
	return filter(found, func(e Element) bool {
		return !slices.ContainsFunc(found, func(whole Element) bool {
			refers := func(attribute string) bool {
				return slices.ContainsFunc(o.Referred(whole.Node, attribute), func(n dom.Node) bool { return n.Contains(e.Node) })
			}
			switch {
			case whole.Node == e.Node:
				return false
			case Concealed(whole.Node):
				return e.Node.Tag() != "select" && whole.Node.Parent().Contains(e.Node)
			case e.Role == "slider":
				return whole.Role == "slider" && whole.Ref < e.Ref && slices.Contains(o.Thumbs(whole), e)
			case e.Role == "listbox":
				return refers("aria-controls") || refers("aria-owns")
			}
			return !e.Control() && refers("aria-labelledby")
		})
	})
}

// Thumbs returns all the thumbs of the slider that e is one of.
func (o *Outline) Thumbs(e Element) []Element {
	const levels = 3
	for n, level := e.Node.Parent(), 0; n.OK() && level < levels; n, level = n.Parent(), level+1 {
		thumbs := o.Where(func(other Element) bool { return other.Role == "slider" && n.Contains(other.Node) })
		if len(thumbs) == 2 && onTrack(thumbs[0].Node, n) && onTrack(thumbs[1].Node, n) {
			return thumbs
		}
	}
	return []Element{e}
}

// onTrack reports a thumb that is placed on a track, as against a slider that has a place of its own in the part.
func onTrack(thumb, part dom.Node) bool {
	placed := Closest(thumb, func(n dom.Node) bool { return n == part || n.Parent() == part })
	return placed.HasAttr(page.Floats) || placed.First().OK() && !placed.First().IsText() && page.BoxOf(placed).Empty() &&
		placed.First().HasAttr(page.Floats)
}

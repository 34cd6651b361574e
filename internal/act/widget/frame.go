package widget

import (
	"cmp"
	"image"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// A frame is the box that a person sees as one control: the input of a dropdown with its choices and its arrow, or
// that of a picker with its button.
type frame struct{ dom.Node }

// frameOf returns the largest part of the page that holds a control, no other field, no label and nothing below it.
func frameOf(o *outline.Outline, control dom.Node) frame {
	const levels, lineHeight, padding = 5, 24, 20
	own, n := page.BoxOf(control), control
	for range levels {
		up := n.Parent()
		if !up.OK() || endsFrame(up) || !own.Empty() && page.BoxOf(up).Max.Y > max(own.Max.Y, own.Min.Y+lineHeight)+padding {
			break
		}
		another := false
		frame{up}.walk(func(inner dom.Node) {
			another = another || !inner.IsText() && !n.Contains(inner) && standsAlone(o, inner)
		})
		if another {
			break
		}
		n = up
	}
	return frame{n}
}

func endsFrame(n dom.Node) bool {
	return slices.Contains([]string{"form", "body", "td", "th", "tr", "label", "dialog"}, n.Tag()) ||
		slices.Contains([]string{"gridcell", "cell", "row", "dialog"}, n.Attr("role"))
}

// standsAlone reports what cannot be part of another control.
func standsAlone(o *outline.Outline, n dom.Node) bool {
	if n.Tag() == "label" || n.Tag() == "legend" {
		return n.HasText()
	}
	if n.Tag() != "input" && n.Tag() != "select" && n.Tag() != "textarea" && n.Attr("role") != "combobox" {
		return n.Attr("type") == "submit"
	}
	return o.At(n).Ref > 0 && !outline.Concealed(n)
}

// walk visits what is seen in the frame, and so not a list that hangs out of it.
func (fr frame) walk(visit func(dom.Node)) {
	box := page.BoxOf(fr.Node)
	var descend func(n dom.Node)
	descend = func(n dom.Node) {
		visit(n)
		for child := range n.Children() {
			if child.Hidden() || !child.IsText() && (child.HasAttr(page.Clipped) || child.Tag() == "option" ||
				child.HasAttr(page.Floats) && !box.Empty() && !middle(child).In(box)) {
				continue
			}
			descend(child)
		}
	}
	descend(fr.Node)
}

func middle(n dom.Node) image.Point {
	box := page.BoxOf(n)
	return box.Min.Add(box.Max).Div(2)
}

// A piece is one text that a frame shows.
type piece struct {
	text string
	node dom.Node
}

// pieces returns the texts in the frame, and what its inputs hold.
func (fr frame) pieces() (pieces []piece) {
	fr.walk(func(n dom.Node) {
		text := ""
		switch {
		case n.IsText():
			if list := outline.Around(n, "listbox", "menu"); !list.OK() || !fr.Contains(list) || !list.HasAttr(page.Floats) {
				text = n.Text()
			}
		case isTextInput(n) && !outline.Proxy(n):
			text = dom.Squeeze(n.Attr("value"))
		}
		if len(literal.Words(text)) > 0 {
			pieces = append(pieces, piece{text, n})
		}
	})
	return pieces
}

func (fr frame) texts() (texts []string) {
	for _, p := range fr.pieces() {
		texts = append(texts, p.text)
	}
	return texts
}

// A chip is one of several choices, with the button that takes it away.
type chip struct {
	text    string
	remover dom.Node
}

var removes = regexp.MustCompile(`(?i)^[×✕✖x]$|remove|delete|close|deselect`)

// chips returns the choices that the frame shows each in a box of its own.
func (fr frame) chips(control dom.Node) (chips []chip) {
	var last dom.Node
	for _, p := range fr.pieces() {
		if !p.node.IsText() || last.OK() && last.Contains(p.node) || p.node.Parent().Contains(control) {
			continue
		}
		// The box is the smallest that has a button as well.
		for box := p.node.Parent(); fr.Contains(box) && !box.Contains(control); box = box.Parent() {
			if remover := removerIn(box, p.node); remover.OK() {
				text := strings.TrimSpace(strings.Replace(box.Text(), remover.Text(), "", 1))
				last, chips = box, append(chips, chip{text, remover})
				break
			}
		}
	}
	return chips
}

// removerIn returns the button of a chip: one that says so, or else an icon after its text.
func removerIn(box, text dom.Node) (remover dom.Node) {
	for n := range box.All() {
		if n.IsText() || n.Hidden() || n.Contains(text) {
			continue
		}
		if len(literal.Words(n.Text())) > 0 && n.Tag() != "button" && n.Tag() != "title" {
			return dom.Node{} // the box holds more than one choice
		}
		if remover.OK() && remover.Contains(n) || page.BoxOf(n).Empty() {
			continue
		}
		pressed := n.Tag() == "button" || n.Attr("role") == "button" || n.HasAttr(page.Clickable)
		icon := n.Order() > text.Order() && (pressed || n.Tag() == "svg" || n.Tag() == "i") && !n.HasText()
		if icon || removes.MatchString(cmp.Or(n.Attr("aria-label"), n.Attr("title"), n.Text())) {
			remover = n
		}
	}
	return remover
}

func isTextInput(n dom.Node) bool {
	return n.OK() && n.Tag() == "input" && slices.Contains([]string{"", "text", "search", "tel"}, strings.ToLower(n.Attr("type")))
}

func readOnly(n dom.Node) bool {
	return n.HasAttr("readonly") || n.Attr("aria-readonly") == "true" || n.Attr("contenteditable") == "false"
}

// takesText reports an input that a person can type into.
func takesText(n dom.Node) bool { return isTextInput(n) && !readOnly(n) && !outline.Proxy(n) }

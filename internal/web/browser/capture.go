package browser

import (
	"context"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

// capture returns the tab's frames as one tree. A live tree is for acting: it
// has handles, and what controls hold now in place of what the markup gave
// them. Neither kind holds a password.
func (t *tab) capture(ctx context.Context, address string, acting bool) (*dom.Page, error) {
	s, err := t.snapshot(ctx, acting)
	if err != nil {
		return nil, err
	}
	if redact := t.window.visit.Redact; redact != nil {
		address = redact(address)
		s.redact(redact)
	}
	if hooks := t.window.hooks; hooks != nil && hooks.Redact != nil {
		address = hooks.Redact(address)
		s.redact(hooks.Redact)
	}
	g := grafter{snapshot: s, acting: acting, tree: dom.NewBuilder(address)}
	if len(g.Documents) > 0 {
		g.graft(&g.Documents[0], false)
	}
	return g.tree.Page(), nil
}

// A grafter builds a tree from a snapshot.
type grafter struct {
	*snapshot

	acting bool
	tree   *dom.Builder
	attrs  []dom.Attr
}

// An opened element is one whose children are being added.
type opened struct {
	node int32
	tag  string
	// faded is set below an element that is not seen, whatever its children's styles say.
	hidden, faded, pointer bool
	// folded is set in a tab or a section that a reader could open, which counts as seen.
	folded bool
}

func (g *grafter) graft(d *snapshotDocument, faded bool) {
	g.tree.Base(g.text(d.BaseURL))
	boxes, nodes := boxesOf(d), &d.Nodes
	skipped := make([]bool, len(nodes.Parent))
	stack := []opened{{faded: faded}}
	for i := int32(1); int(i) < len(nodes.Parent); i++ {
		if skipped[i] = skipped[nodes.Parent[i]] || nodes.Pseudo.has(i); skipped[i] {
			continue
		}
		for ; len(stack) > 1 && stack[len(stack)-1].node != nodes.Parent[i]; stack = stack[:len(stack)-1] {
			g.tree.Close()
		}
		parent := stack[len(stack)-1]
		switch nodes.Type[i] {
		case textNode, cdataNode:
			if parent.tag != "style" {
				g.tree.Text(g.text(nodes.Value[i]))
			}
		case elementNode:
			e := g.open(d, i, boxes[i], parent)
			stack = append(stack, e)
			if content := nodes.Content.get(i); content >= 0 {
				g.graft(&g.Documents[content], e.hidden)
				skipped[i] = true // the markup inside a frame element is never shown
			}
		default:
			skipped[i] = true
		}
	}
	for range stack[1:] {
		g.tree.Close()
	}
}

func (g *grafter) open(d *snapshotDocument, i int32, b box, parent opened) opened {
	e := opened{node: i, tag: g.text(d.Nodes.Name[i]), pointer: g.style(b, styleCursor) == "pointer"}
	if e.tag == strings.ToUpper(e.tag) { // SVG's names, such as foreignObject, keep their case
		e.tag = strings.ToLower(e.tag)
	}
	// A see-through control often lies over the picture of one, so it can be acted on.
	e.faded = parent.faded || !g.acting && g.invisible(b)
	g.attributes(d, i, e.tag)
	isPanel := !g.acting && !parent.hidden && g.attr("role") == "tabpanel"
	e.folded = parent.folded || isPanel && !b.holds || !g.acting && e.tag == "details" && !g.has("open")
	visibility := g.style(b, styleVisibility)
	switch {
	case isPanel:
	case parent.folded && !b.holds:
		e.hidden = parent.hidden || g.has("hidden") || strings.Contains(strings.ReplaceAll(g.attr("style"), " ", ""), "display:none")
	case b.holds:
		e.hidden = e.faded || visibility == "hidden" || visibility == "collapse" || visibility == "" && parent.hidden
	case parent.tag == "select" || parent.tag == "optgroup":
		e.hidden = parent.hidden // a closed list has no boxes
	default:
		e.hidden = true
	}
	display := g.style(b, styleDisplay)
	state := dom.State{
		Hidden: e.hidden,
		Block:  display != "" && !strings.HasPrefix(display, "inline") && display != "ruby" && display != "math",
		Struck: strings.Contains(g.style(b, styleDecoration), "line-through"),
	}
	if g.acting {
		state.Handle = d.Nodes.ID[i]
		g.liveAttributes(d, i, e, parent)
	}
	g.tree.Open(e.tag, g.attrs, state)
	return e
}

func (g *grafter) attributes(d *snapshotDocument, i int32, tag string) {
	g.attrs = g.attrs[:0]
	for pair := range slices.Chunk(d.Nodes.Attributes[i], 2) {
		if name := g.text(pair[0]); !strings.HasPrefix(name, page.Marks) {
			g.attrs = append(g.attrs, dom.Attr{Name: name, Value: g.text(pair[1])})
		}
	}
	if tag == "input" && g.isPassword() {
		g.set("value", "", false)
	}
}

func (g *grafter) has(name string) bool {
	return slices.ContainsFunc(g.attrs, func(a dom.Attr) bool { return a.Name == name })
}

func (g *grafter) attr(name string) string {
	if at := slices.IndexFunc(g.attrs, func(a dom.Attr) bool { return a.Name == name }); at >= 0 {
		return g.attrs[at].Value
	}
	return ""
}

func (g *grafter) isPassword() bool { return strings.EqualFold(g.attr("type"), "password") }

func (g *grafter) liveAttributes(d *snapshotDocument, i int32, e, parent opened) {
	switch value := g.text(max(d.Nodes.InputValue.get(i), d.Nodes.TextValue.get(i))); {
	case e.tag == "input" && g.isPassword():
		g.set(page.Filled, "", value != "")
	case e.tag == "input" || e.tag == "textarea":
		g.set("value", value, true)
		g.set("checked", "", d.Nodes.Checked.has(i))
	case e.tag == "option":
		g.set("selected", "", d.Nodes.Selected.has(i))
	case d.Nodes.Clickable.has(i) || e.pointer && !parent.pointer:
		g.set(page.Clickable, "", true)
	}
}

// set replaces an attribute of the element being opened, or removes it.
func (g *grafter) set(name, value string, present bool) {
	g.attrs = slices.DeleteFunc(g.attrs, func(a dom.Attr) bool { return a.Name == name })
	if present {
		g.attrs = append(g.attrs, dom.Attr{Name: name, Value: value})
	}
}

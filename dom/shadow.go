package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// A shadowRoot is a template that a browser shows in place of its parent's children.
type shadowRoot struct {
	template int32
	// spaced is set if white space stands beside it. That fills the slot with no name, as any text does.
	spaced bool
}

// attachShadow notes that the template about to be opened is a shadow root, and reports whether it is.
func (p *parser) attachShadow(template node) bool {
	if mode := strings.ToLower(p.attr(template, "shadowrootmode")); mode != "open" && mode != "closed" || p.xml {
		return false
	}
	index := p.top().index
	host := &p.nodes[index]
	switch host.tag {
	case atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Div, atom.Footer, atom.Header, atom.Main, atom.Nav,
		atom.P, atom.Section, atom.Span:
	default:
		if !isHeading(host.tag) && !strings.Contains(p.src[host.from-uint32(host.nameLen):host.from], "-") {
			return false
		}
	}
	if _, taken := p.shadows[index]; taken {
		return false
	}
	if p.shadows == nil {
		p.shadows = map[int32]shadowRoot{}
	}
	p.shadows[index] = shadowRoot{int32(len(p.nodes)), p.gap != 0}
	return true
}

// leaveShadow is told of each end tag of a template, once that is closed.
func (p *parser) leaveShadow() {
	host := p.top()
	if root, ok := p.shadows[host.index]; ok && root.template == host.lastChild {
		root.spaced = root.spaced || p.pos < len(p.src) && isSpace(p.src[p.pos])
		p.shadows[host.index], p.gap = root, 0
	}
}

// flatten returns the page as a browser shows it: each shadow root in place of its host's children, and those inside
// the slots that they name.
func flatten(page *Page, shadows map[int32]shadowRoot) *Page {
	f := flattener{NewBuilder(page.url), shadows}
	for n := range page.Root().Children() {
		f.add(n, nil, true)
	}
	flat := f.Page()
	flat.bases, flat.styles = page.bases, page.ScriptShapes() // a script that no slot shows still runs
	return flat
}

type flattener struct {
	*Builder

	shadows map[int32]shadowRoot
}

// A shadowScope is the shadow root that nodes are written in.
type shadowScope struct {
	outer *shadowScope
	// slotted holds the host's children by the name of their slot. A name is removed once its first slot has them.
	slotted map[string][]Node
}

// add copies n, and if spaced is set the white space before it.
func (f flattener) add(n Node, scope *shadowScope, spaced bool) {
	raw := n.raw()
	if spaced && raw.flags&afterBreak != 0 {
		f.Text("\n" + n.page.indents.of(n.i))
	} else if spaced && raw.flags&afterSpace != 0 {
		f.Text(" ")
	}
	if n.IsText() {
		f.Text(n.page.decoded(raw))
		return
	}
	hidden := n.Hidden() || f.tree.top().flags&isHidden != 0
	f.Open(n.Tag(), slices.Collect(n.Attrs()), State{Hidden: hidden, Struck: n.Struck(), Block: n.Block()})
	defer f.Close()
	if root, isHost := f.shadows[n.i]; isHost {
		scope = &shadowScope{scope, slotted(n, root)}
		n = n.at(root.template)
	} else if raw.tag == atom.Slot && scope != nil {
		name := n.Attr("name")
		if children, filled := scope.slotted[name]; filled {
			delete(scope.slotted, name)
			for _, child := range children {
				f.add(child, scope.outer, name == "")
			}
			return
		}
	}
	for child := range n.Children() {
		f.add(child, scope, true)
	}
}

func slotted(host Node, root shadowRoot) map[string][]Node {
	byName := map[string][]Node{}
	for child := range host.Children() {
		if child.i != root.template {
			name := child.Attr("slot")
			byName[name] = append(byName[name], child)
			root.spaced = root.spaced || child.raw().flags&afterSpace != 0
		}
	}
	if root.spaced && byName[""] == nil {
		byName[""] = []Node{}
	}
	return byName
}

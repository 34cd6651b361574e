package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// section is how far the parser has come through the document.
type section uint8

const (
	beforeHTML section = iota
	inHead
	inBody
)

// The depths of the parser's stack with html, and with head or body, on top.
const (
	htmlDepth    = 2
	sectionDepth = 3
)

// start places an element, first closing and opening those that its tag implies. It reports whether the element was
// left open.
func (p *parser) start(n node, selfClosing bool) bool {
	if p.foreign > len(p.open) || p.foreign > 0 && closesParagraph(n.tag) {
		p.closeTo(min(p.foreign-1, len(p.open)))
		p.foreign = 0
	}
	if implies := p.foreign == 0 && (!p.xml || p.section != inBody); implies && !p.prepare(n) {
		return false
	}
	if p.foreign == 0 && (n.tag == atom.Svg || n.tag == atom.Math) {
		p.foreign = len(p.open) + 1
	}
	around := p.top().flags
	// A player's sources stay as they are, since their addresses are read.
	if n.flags |= around & inherited; around&isReplaced != 0 && n.tag != atom.Source && n.tag != atom.Track {
		n.flags |= isHidden
	}
	if isVoid(n.tag) || selfClosing && (p.foreign > 0 || p.xml) || len(p.open) > maxDepth && !holdsOnlyText(n.tag) {
		p.add(n)
		return false
	}
	p.push(n)
	return true
}

// prepare closes and opens what n's tag implies, so that n's parent is the open element. It returns false if n needs no
// node of its own.
func (p *parser) prepare(n node) bool {
	switch {
	case n.tag == atom.Html:
		p.enterHead(n)
		return false
	case n.tag == atom.Head:
		p.enterHead(node{tag: atom.Html})
		return false
	case n.tag == atom.Body:
		p.enterBody()
		if body := &p.nodes[p.open[sectionDepth-1].index]; body.from == body.to {
			body.from, body.to = n.from, n.to
		}
		return false
	case p.section != inBody && belongsInHead(n.tag):
		p.enterHead(node{tag: atom.Html})
	case p.section != inBody && p.reach(atom.Template, boundsScope) == 0:
		p.enterBody()
	}
	switch n.tag {
	case atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption, atom.Colgroup, atom.Col:
		return p.prepareTablePart(n.tag)
	case atom.Li:
		p.closeOpen(atom.Li, endsItemSearch)
	case atom.Dd, atom.Dt:
		p.closeOpen(atom.Dd, endsItemSearch)
		p.closeOpen(atom.Dt, endsItemSearch)
	case atom.Optgroup:
		p.closeOpen(atom.Option, isStructural)
		p.closeOpen(atom.Optgroup, isStructural)
	case atom.A, atom.Option, atom.Button:
		p.closeOpen(n.tag, isStructural)
	}
	if closesParagraph(n.tag) {
		p.closeOpen(atom.P, isStructural)
	}
	if isHeading(n.tag) && isHeading(p.top().tag) {
		p.closeTo(len(p.open) - 1)
	}
	return true
}

func endsItemSearch(tag atom.Atom) bool {
	return isStructural(tag) && tag != atom.Div && tag != atom.P && tag != atom.Address
}

func (p *parser) prepareTablePart(tag atom.Atom) bool {
	table := p.reach(atom.Table, func(tag atom.Atom) bool { return tag == atom.Template })
	if table == 0 {
		return p.top().flags&isHidden != 0
	}
	depth := table + 1
	within := func(implied atom.Atom, others ...atom.Atom) {
		for i := depth; i < len(p.open); i++ {
			if open := p.nodes[p.open[i].index].tag; open == implied || slices.Contains(others, open) {
				depth = i + 1
				return
			}
		}
		p.closeTo(depth)
		p.push(node{tag: implied, flags: flagsOf(implied) | p.top().flags&inherited})
		depth++
	}
	switch tag {
	case atom.Col:
		within(atom.Colgroup)
	case atom.Tr:
		within(atom.Tbody, atom.Thead, atom.Tfoot)
	case atom.Td, atom.Th:
		within(atom.Tbody, atom.Thead, atom.Tfoot)
		within(atom.Tr)
	}
	p.closeTo(depth)
	return true
}

func (p *parser) enterHead(html node) {
	if p.section == beforeHTML {
		p.push(html)
		p.push(node{tag: atom.Head, flags: isHidden})
		p.section = inHead
	}
}

func (p *parser) enterBody() {
	if p.section != inBody {
		p.enterHead(node{tag: atom.Html})
		p.closeTo(htmlDepth)
		p.push(node{tag: atom.Body, flags: isBlock})
		p.section = inBody
	}
}

// end closes the element that an end tag names, if it is within reach.
func (p *parser) end(tag atom.Atom, name string) {
	switch tag {
	case atom.Html, atom.Head, atom.Body:
	case atom.Br:
		if !p.xml {
			p.start(node{tag: tag, flags: isBlock}, false)
		}
	case atom.P:
		if !p.closeOpen(tag, isStructural) && p.section == inBody {
			p.add(node{tag: tag, flags: isBlock | p.top().flags&inherited})
		}
	case atom.Table, atom.Template:
		if p.closeOpen(tag, func(atom.Atom) bool { return false }) && p.shadows != nil {
			p.leaveShadow()
		}
	case atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption:
		p.closeOpen(tag, func(open atom.Atom) bool { return open == atom.Table })
	case atom.Form:
		p.closeOpen(tag, func(open atom.Atom) bool { return open != atom.P && isStructural(open) })
	case atom.Li:
		p.closeOpen(tag, func(open atom.Atom) bool { return boundsScope(open) || open == atom.Ul || open == atom.Ol })
	case 0:
		p.endCustom(name)
	default:
		switch {
		case p.top().tag == tag || isHeading(tag) && isHeading(p.top().tag):
			p.closeTo(len(p.open) - 1)
		case isStructural(tag):
			p.closeOpen(tag, boundsScope)
		default:
			p.closeOpen(tag, isStructural)
		}
	}
	if p.foreign > len(p.open) {
		p.foreign = 0
	}
}

func (p *parser) endCustom(name string) {
	for i := len(p.open) - 1; i >= sectionDepth; i-- {
		n := &p.nodes[p.open[i].index]
		if n.tag == 0 && strings.EqualFold(p.src[n.from-uint32(n.nameLen):n.from], name) {
			p.closeTo(i)
			return
		}
		if isStructural(n.tag) {
			return
		}
	}
}

// reach returns the depth of the innermost open element with the tag, or 0 if there is none or the search meets one for
// which stops is true.
func (p *parser) reach(tag atom.Atom, stops func(atom.Atom) bool) int {
	for i := len(p.open) - 1; i >= sectionDepth; i-- {
		open := p.nodes[p.open[i].index].tag
		if open == tag {
			return i
		}
		if stops(open) {
			break
		}
	}
	return 0
}

func (p *parser) closeOpen(tag atom.Atom, stops func(atom.Atom) bool) bool {
	depth := p.reach(tag, stops)
	if depth > 0 {
		p.closeTo(depth)
	}
	return depth > 0
}

// flagsOf returns how a browser's own style sheet shows a tag.
func flagsOf(tag atom.Atom) flags {
	switch tag {
	case atom.Head, atom.Script, atom.Style, atom.Template, atom.Noscript, atom.Title, atom.Meta, atom.Link,
		atom.Base, atom.Noframes, atom.Noembed, atom.Datalist:
		return isHidden
	case atom.Del, atom.S, atom.Strike:
		return isStruck
	case atom.Br, atom.Tr, atom.Td, atom.Th, atom.Caption, atom.Option, atom.Legend, atom.Body, atom.Iframe:
		return isBlock
	}
	if closesParagraph(tag) {
		return isBlock
	}
	return 0
}

func closesParagraph(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Center, atom.Details, atom.Dialog, atom.Dir,
		atom.Div, atom.Dl, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Header, atom.Hgroup,
		atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Search, atom.Section, atom.Summary, atom.Ul, atom.Pre,
		atom.Form, atom.Li, atom.Dd, atom.Dt, atom.Table, atom.Hr, atom.Listing, atom.Xmp:
		return true
	}
	return isHeading(tag)
}

func isHeading(tag atom.Atom) bool {
	return tag == atom.H1 || tag == atom.H2 || tag == atom.H3 || tag == atom.H4 || tag == atom.H5 || tag == atom.H6
}

func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr, atom.Frame, atom.Keygen, atom.Basefont, atom.Bgsound:
		return true
	}
	return false
}

// holdsOnlyText reports whether markup inside the tag is text.
func holdsOnlyText(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Noscript, atom.Iframe, atom.Noframes,
		atom.Noembed, atom.Xmp:
		return true
	}
	return false
}

func belongsInHead(tag atom.Atom) bool { return flagsOf(tag) == isHidden && tag != atom.Datalist }

// boundsScope reports whether an end tag cannot reach past an open tag.
func boundsScope(tag atom.Atom) bool {
	switch tag {
	case atom.Table, atom.Td, atom.Th, atom.Caption, atom.Template, atom.Object, atom.Marquee, atom.Applet, atom.Html:
		return true
	}
	return false
}

// isStructural reports whether an inline end tag cannot close the tag.
func isStructural(tag atom.Atom) bool {
	switch tag {
	case atom.Button, atom.Select, atom.Tbody, atom.Thead, atom.Tfoot:
		return true
	}
	return flagsOf(tag) == isBlock && tag != atom.Option || boundsScope(tag)
}

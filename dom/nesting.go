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
func (p *parser) start(n *node, is traits, selfClosing bool) bool {
	if p.foreign > 0 && (p.foreign > len(p.open) || is&closesParagraph != 0) {
		p.closeTo(min(p.foreign-1, len(p.open)))
		p.foreign = 0
	}
	implies := p.section != inBody || is&(closesParagraph|hasStartRule) != 0 && !p.xml
	if implies && p.foreign == 0 && !p.prepare(n, is) {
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
	if is&void != 0 || selfClosing && (p.foreign > 0 || p.xml) || len(p.open) > maxDepth && is&holdsOnlyText == 0 {
		p.add(n)
		return false
	}
	p.push(n, is)
	return true
}

// prepare closes and opens what n's tag implies, so that n's parent is the open element. It returns false if n needs no
// node of its own.
func (p *parser) prepare(n *node, is traits) bool {
	if (p.section != inBody || is&hasStartRule != 0) && !p.applyStartRule(n) {
		return false
	}
	if is&closesParagraph != 0 {
		p.closeOpen(atom.P, structural)
		if is&p.top().traits&heading != 0 {
			p.closeTo(len(p.open) - 1)
		}
	}
	return true
}

// applyStartRule is the part of prepare for the start of the document, and for the tags that have a rule.
func (p *parser) applyStartRule(n *node) bool {
	switch {
	case n.tag == atom.Html:
		p.enterHead(n)
		return false
	case n.tag == atom.Head:
		p.enterHead(&node{tag: atom.Html})
		return false
	case n.tag == atom.Body:
		p.enterBody()
		if body := &p.nodes[p.open[sectionDepth-1].index]; body.from == body.to {
			body.from, body.to = n.from, n.to
		}
		return false
	case p.section != inBody && belongsInHead(n.tag):
		p.enterHead(&node{tag: atom.Html})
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
		p.closeOpen(atom.Option, structural)
		p.closeOpen(atom.Optgroup, structural)
	case atom.A, atom.Option, atom.Button:
		p.closeOpen(n.tag, structural)
	}
	return true
}

func (p *parser) prepareTablePart(tag atom.Atom) bool {
	table := p.reach(atom.Table, isTemplate)
	if table == 0 {
		return p.top().flags&isHidden != 0
	}
	depth := table + 1
	within := func(implied atom.Atom, others ...atom.Atom) {
		for i := depth; i < len(p.open); i++ {
			if open := p.open[i].tag; open == implied || slices.Contains(others, open) {
				depth = i + 1
				return
			}
		}
		p.closeTo(depth)
		p.imply(&node{tag: implied, flags: flagsOf(implied) | p.top().flags&inherited})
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

// imply opens an element that no tag need have started.
func (p *parser) imply(n *node) { p.push(n, traitsOf(n.tag)) }

func (p *parser) enterHead(html *node) {
	if p.section == beforeHTML {
		p.imply(html)
		p.imply(&node{tag: atom.Head, flags: isHidden})
		p.section = inHead
	}
}

func (p *parser) enterBody() {
	if p.section != inBody {
		p.enterHead(&node{tag: atom.Html})
		p.closeTo(htmlDepth)
		p.imply(&node{tag: atom.Body, flags: isBlock})
		p.section = inBody
	}
}

// end closes the element that an end tag names, if it is within reach.
func (p *parser) end(known *tagName, name string) {
	if known.tag == p.top().tag && known.traits&hasEndRule == 0 && len(p.open) > sectionDepth {
		p.closeTo(len(p.open) - 1)
	} else {
		p.endOther(known.tag, known.traits, name)
	}
	if p.foreign > len(p.open) {
		p.foreign = 0
	}
}

// endOther is end for a tag that may do more, or less, than close the open element.
func (p *parser) endOther(tag atom.Atom, is traits, name string) {
	switch tag {
	case atom.Html, atom.Head, atom.Body:
	case atom.Br:
		if !p.xml {
			p.start(&node{tag: tag, flags: isBlock}, is, false)
		}
	case atom.P:
		if !p.closeOpen(tag, structural) && p.section == inBody {
			p.add(&node{tag: tag, flags: isBlock | p.top().flags&inherited})
		}
	case atom.Table, atom.Template:
		if p.closeOpen(tag, 0) && p.shadows != nil {
			p.leaveShadow()
		}
	case atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption:
		p.closeOpen(tag, isTable)
	case atom.Form:
		p.closeOpen(tag, boundsForm)
	case atom.Li:
		p.closeOpen(tag, boundsScope|isList)
	case 0:
		p.endCustom(name)
	default:
		switch {
		case p.top().tag == tag || is&p.top().traits&heading != 0:
			p.closeTo(len(p.open) - 1)
		case is&structural != 0:
			p.closeOpen(tag, boundsScope)
		default:
			p.closeOpen(tag, structural)
		}
	}
}

func (p *parser) endCustom(name string) {
	for i := len(p.open) - 1; i >= sectionDepth; i-- {
		n := &p.nodes[p.open[i].index]
		if n.tag == 0 && strings.EqualFold(p.src[n.from-uint32(n.nameLen):n.from], name) {
			p.closeTo(i)
			return
		}
		if p.open[i].traits&structural != 0 {
			return
		}
	}
}

// reach returns the depth of the innermost open element with the tag, or 0 if there is none or the search meets one
// with any of the traits that stop it.
func (p *parser) reach(tag atom.Atom, stops traits) int {
	for i := len(p.open) - 1; i >= sectionDepth; i-- {
		open := &p.open[i]
		if open.tag == tag {
			return i
		}
		if open.traits&stops != 0 {
			break
		}
	}
	return 0
}

func (p *parser) closeOpen(tag atom.Atom, stops traits) bool {
	depth := p.reach(tag, stops)
	if depth > 0 {
		p.closeTo(depth)
	}
	return depth > 0
}

package selector

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/rote/rote/dom"
)

// scopeAttr marks the record during a search, since cascadia has no :scope. No page can have it, as it ends in "=".
const scopeAttr, scopeSelector = "scope=", `[scope\=]`

type cssQuery struct {
	group cascadia.SelectorGroup
	// scoped is set if it names the record itself. It may then reach that many of the record's next siblings.
	scoped   bool
	siblings int
	// readsText is set if it goes by the words in an element.
	readsText bool
}

var (
	quoted    = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	leading   = regexp.MustCompile(`(^|,)\s*([>+~])`)
	byText    = regexp.MustCompile(`(?i):(contains|matches)`)
	extractor = regexp.MustCompile(`::(text|attr)`)
)

func compileCSS(source string) (*cssQuery, error) {
	bare := quoted.ReplaceAllString(source, "")
	if extractor.MatchString(bare) {
		return nil, errors.New("leave out ::text, which is the default; for an attribute, write {css: …, attr: href}")
	}
	text := source
	if leading.MatchString(bare) {
		text = leading.ReplaceAllString(text, "$1:scope $2")
	}
	q := &cssQuery{scoped: strings.Contains(text, ":scope"), siblings: strings.Count(bare, "+")}
	q.readsText = byText.MatchString(bare)
	if strings.Contains(strings.ReplaceAll(bare, "~=", ""), "~") {
		q.siblings = maxMatches
	}
	var err error
	if q.group, err = cascadia.ParseGroup(strings.ReplaceAll(text, ":scope", scopeSelector)); err != nil {
		return nil, fmt.Errorf("`%.200s` is no CSS selector: %w", source, err)
	}
	return q, nil
}

func (q *cssQuery) find(d *Document, in dom.Node) (found []Match) {
	if d.mirror == nil {
		d.mirror = newMirror(d.page)
	}
	m, from, to := d.mirror, in.Order(), in.Order()+in.Size()
	if q.readsText {
		m.fillText()
	}
	if scope := &m.nodes[from]; q.scoped {
		defer func(attrs []html.Attribute) { scope.Attr = attrs }(scope.Attr)
		scope.Attr = append([]html.Attribute{{Key: scopeAttr}}, scope.Attr...)
		for next, i := in.Next(), 0; next.OK() && i < q.siblings; next = next.Next() {
			if to = next.Order() + next.Size(); !next.IsText() {
				i++
			}
		}
	} else {
		from++
	}
	for i := from; i < to; i++ {
		if m.nodes[i].Type == html.ElementNode && q.group.Match(&m.nodes[i]) {
			found = append(found, Match{Node: m.originals[i]})
		}
	}
	return found
}

// A mirror is a page as the tree that cascadia reads. Both slices are in document order.
type mirror struct {
	nodes     []html.Node
	originals []dom.Node
	hasText   bool
}

func newMirror(page *dom.Page) *mirror {
	size := page.Root().Size()
	m := &mirror{nodes: make([]html.Node, size), originals: make([]dom.Node, size)}
	attrs := make([]html.Attribute, 0, size)
	for n := range page.Root().All() {
		m.originals[n.Order()] = n
		node := &m.nodes[n.Order()]
		switch {
		case n.Order() == 0:
			node.Type = html.DocumentNode
			continue
		case n.IsAttr():
			parent := &m.nodes[n.Parent().Order()]
			parent.Attr = append(parent.Attr, html.Attribute{Key: strings.ToLower(n.Key()), Val: n.Value()})
			continue
		case n.IsText():
			node.Type, node.Data = html.TextNode, "…" // enough for :empty
		default:
			node.Type, node.Data = html.ElementNode, strings.ToLower(nameOf(n))
			node.DataAtom = atom.Lookup([]byte(node.Data))
			from := len(attrs)
			for a := range n.Attrs() {
				attrs = append(attrs, html.Attribute{Key: a.Name, Val: a.Value})
			}
			node.Attr = attrs[from:len(attrs):len(attrs)]
		}
		m.nodes[n.Parent().Order()].AppendChild(node)
	}
	return m
}

// fillText gives the text nodes their words. One that is not its element's last gets a space, as the tree keeps none.
func (m *mirror) fillText() {
	for i := 0; i < len(m.nodes) && !m.hasText; i++ {
		if n := m.originals[i]; n.IsText() {
			if m.nodes[i].Data = n.Text(); n.Next().OK() || n.Parent().Next().OK() && n.Parent().Next().IsText() {
				m.nodes[i].Data += " "
			}
		}
	}
	m.hasText = true
}

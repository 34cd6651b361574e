// Package dom holds one immutable page tree, whether it was read from HTML or built from a browser's snapshot. It does
// no I/O.
//
// The tree leaves out comments and white space between elements, and adjacent text is one node, so both sources give
// the same shape for the same page.
package dom

import (
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/rote/rote/internal/weburl"
)

// Page is a tree of elements and text. It is safe for concurrent use.
type Page struct {
	url   string
	nodes []node // in document order; the first is the document itself
	// src holds the names, attributes and text that nodes point into, and merged holds text that was in several pieces
	// there.
	src, merged string
	charset     string           // "" for UTF-8
	bases       map[int32]string // the base URL below a frame element
	indents     map[int32]string // by node, the white space that starts its line in a pre element
	spaces      map[int32]string // by node, all the white space before it in a pre element
	styles      []uint32         // the shapes of the style rules that hide or cross out, for a page read from HTML
	handles     []int64          // by node; nil for a page read from HTML
	format      Format
	nextLink    string

	dataOnce   sync.Once
	data       *Page
	startsOnce sync.Once
	starts     []textStart
	lastBase   atomic.Pointer[baseURL] // the base that was parsed last
}

type baseURL struct {
	weburl.Base
	text string
}

// node holds no pointers, so the collector never walks a tree.
type node struct {
	parent, prev int32 // -1 if there is none
	end          int32 // one past the last descendant
	from, to     uint32
	tag          atom.Atom // 0 for text, and for names that HTML does not define
	nameLen      uint16    // an element's name ends at from, where its attributes start
	flags        flags
}

type flags uint16

const (
	isText flags = 1 << iota
	isHidden
	isStruck
	isBlock
	afterSpace // white space stands between this node and what precedes it
	afterBreak // that white space holds a line break
	isEscaped  // the text may hold character references
	isUnfolded // an element's name is as HTML wrote it, in any case
	isPre      // it is in a pre element, where white space shows
	isMerged   // the text is in Page.merged
	isReplaced // it is drawn as a picture or a player, in place of the elements inside it

	inherited = isHidden | isStruck | isPre
)

// URL returns the address that the page was loaded from.
func (p *Page) URL() string { return p.url }

// NextLink returns the address that the reply's Link header gives for the next page, or "".
func (p *Page) NextLink() string { return p.nextLink }

// SetNextLink must be called before the page is shared.
func (p *Page) SetNextLink(address string) { p.nextLink = address }

// Root returns the document, which has no tag and contains every other node.
func (p *Page) Root() Node { return Node{p, 0} }

// SetCharset names the encoding that the page came in, which is that of its links' queries too. Call it before the page
// is used.
func (p *Page) SetCharset(name string) {
	if !strings.EqualFold(name, "utf-8") {
		p.charset = name
		p.lastBase.Store(nil)
	}
}

// Resolve returns ref as an absolute URL, as a browser would read a link at n, or "" if ref is no URL.
func (n Node) Resolve(ref string) string {
	base := n.page.lastBase.Load()
	if text := n.base(); base == nil || base.text != text {
		base = &baseURL{weburl.NewBase(text, n.page.charset), text}
		n.page.lastBase.Store(base)
	}
	return base.Resolve(ref)
}

func (n Node) base() string {
	if len(n.page.bases) > 0 {
		for i := n.raw().parent; i >= 0; i = n.page.nodes[i].parent {
			if base, ok := n.page.bases[i]; ok {
				return base
			}
		}
	}
	return n.page.url
}

// maxDepth is the nesting at which Chromium, too, stops nesting: deeper elements become siblings.
const maxDepth = 512

// tree appends nodes in document order, for Builder and for Parse.
type tree struct {
	nodes   []node
	open    []openElement // the root, then each element that has not been closed
	merged  []byte
	gap     flags  // the white space that has been seen since the last node
	indent  string // the part of it after a line break
	indents map[int32]string
	written string // all of that white space, in a pre element
	spaces  map[int32]string
}

type openElement struct{ index, lastChild int32 }

func newTree(capacity int) tree {
	nodes := append(make([]node, 0, capacity+1), node{parent: -1, prev: -1})
	return tree{nodes: nodes, open: append(make([]openElement, 0, 32), openElement{0, -1})}
}

func (t *tree) top() *node { return &t.nodes[t.open[len(t.open)-1].index] }

// add appends a leaf to the open element.
func (t *tree) add(n node) int32 {
	parent, index := &t.open[len(t.open)-1], int32(len(t.nodes))
	n.parent, n.prev, n.end = parent.index, parent.lastChild, index+1
	if n.flags |= t.gap; n.tag == atom.Pre {
		n.flags |= isPre
	}
	if t.indent != "" {
		if t.indents == nil {
			t.indents = map[int32]string{}
		}
		t.indents[index], t.indent = t.indent, ""
	}
	if t.written != "" {
		if t.spaces == nil {
			t.spaces = map[int32]string{}
		}
		t.spaces[index], t.written = t.written, ""
	}
	parent.lastChild, t.gap = index, 0
	t.nodes = append(t.nodes, n)
	return index
}

func (t *tree) push(n node) { t.open = append(t.open, openElement{t.add(n), -1}) }

// closeTo closes elements until depth are left open.
func (t *tree) closeTo(depth int) {
	for _, e := range t.open[depth:] {
		t.nodes[e.index].end = int32(len(t.nodes))
	}
	t.open = t.open[:depth]
}

// text appends src[from:to], or joins it to the text just before it.
func (t *tree) text(src string, from, to int, f flags) {
	start := skipSpace(src[:to], from)
	t.space(src[from:start])
	if start == to {
		return
	}
	end := to
	for isSpace(src[end-1]) {
		end--
	}
	n := node{from: uint32(start), to: uint32(end), flags: f | isText | t.top().flags&inherited}
	if last := t.open[len(t.open)-1].lastChild; last >= 0 && t.nodes[last].flags&isText != 0 {
		t.merge(&t.nodes[last], &n, src)
	} else {
		t.add(n)
	}
	t.gap, t.indent, t.written = 0, "", ""
	t.space(src[end:to])
}

// space notes white space that the next node comes after.
func (t *tree) space(space string) {
	if space == "" {
		return
	}
	const longest = 1000
	if t.gap |= afterSpace; t.top().flags&isPre != 0 && len(t.written) < longest {
		t.written += space
	}
	if space[0] == '\n' || len(space) > 1 && strings.Contains(space, "\n") {
		t.gap, t.indent = t.gap|afterBreak, ""
	}
	if t.gap&afterBreak != 0 && t.top().flags&isPre != 0 {
		t.indent += space[strings.LastIndexByte(space, '\n')+1:]
	}
}

func (t *tree) merge(last, next *node, src string) {
	appendText := func(n *node) {
		s := src[n.from:n.to]
		if n.flags&isEscaped != 0 {
			s = html.UnescapeString(s)
		}
		t.merged = append(t.merged, s...)
	}
	if last.flags&isMerged == 0 {
		from := len(t.merged)
		appendText(last)
		last.from, last.flags = uint32(from), last.flags&^isEscaped|isMerged
	}
	if t.gap&afterBreak != 0 {
		t.merged = append(append(t.merged, '\n'), t.indent...)
	} else if t.gap != 0 {
		t.merged = append(t.merged, ' ')
	}
	appendText(next)
	last.to = uint32(len(t.merged))
}

func (t *tree) page(url, src string) *Page {
	t.closeTo(0)
	return &Page{url: url, nodes: t.nodes, src: src, merged: string(t.merged), indents: t.indents, spaces: t.spaces}
}

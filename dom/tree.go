package dom

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth is the nesting at which Chromium, too, stops nesting: deeper elements become siblings.
const maxDepth = 512

// tree appends nodes in document order, for Builder and for Parse.
type tree struct {
	storage

	open    []openElement // the root, then each element that has not been closed
	merged  []byte
	gap     flags  // the white space that has been seen since the last node
	indent  string // the part of it after a line break
	indents spacing
	written string // all of that white space, in a pre element
	spaces  spacing
}

// An openElement repeats what the parser keeps asking of its node.
type openElement struct {
	index, lastChild int32
	tag              atom.Atom
	flags            flags
	traits           traits
}

// storage is the memory of a page that a later page can take over.
type storage struct {
	nodes []node
	marks []byte
}

// maxReleasedNodes keeps one huge page's memory from going to small ones.
const maxReleasedNodes = 1 << 16

var released sync.Pool // of *storage

// Release lets a later [Parse] use the memory of the page's nodes. No one may be using the page, and any later use of
// it or of its nodes panics. Texts that were taken from it stay valid. Calling it is optional.
func (p *Page) Release() {
	if p.nodes != nil && cap(p.nodes) <= maxReleasedNodes {
		released.Put(&storage{p.nodes[:0], p.marks[:0]})
	}
	p.nodes, p.marks = nil, nil
}

func newStorage(capacity int) storage {
	return storage{make([]node, 0, capacity), make([]byte, 0, capacity)}
}

// reusedStorage is that of a released page, if there is one of a fitting size.
func reusedStorage(capacity int) storage {
	if old, ok := released.Get().(*storage); ok && cap(old.nodes) >= capacity {
		return *old
	}
	return newStorage(capacity)
}

func newTree(s storage) tree {
	s.nodes, s.marks = append(s.nodes, node{parent: -1, prev: -1}), append(s.marks, tagMark(0))
	return tree{storage: s, open: append(make([]openElement, 0, 32), openElement{lastChild: -1})}
}

// tagMark is a hash of an element's tag, which no plain text starts with.
func tagMark(tag atom.Atom) byte { return byte(uint32(tag)*0x9E3779B1>>25) | 0x80 }

// undecoded marks a text whose first byte is known only once it has been decoded.
const undecoded = 1

func textMark(first byte) byte {
	if mayHideStart(first) {
		return undecoded
	}
	return first
}

func (t *tree) top() *openElement { return &t.open[len(t.open)-1] }

// add appends an element with no children to the open one.
func (t *tree) add(n *node) {
	if n.tag == atom.Pre {
		n.flags |= isPre
	}
	added := t.grow(n.flags, tagMark(n.tag))
	added.from, added.to, added.tag, added.nameLen = n.from, n.to, n.tag, n.nameLen
	added.class, added.classLen = n.class, n.classLen
}

// grow appends a leaf to the open element.
func (t *tree) grow(f flags, mark byte) *node {
	parent, index := t.top(), int32(len(t.nodes))
	if len(t.indent)+len(t.written) > 0 {
		t.indents, t.spaces = t.indents.with(index, t.indent), t.spaces.with(index, t.written)
		t.indent, t.written = "", ""
	}
	t.nodes = append(t.nodes, node{})
	t.marks = append(t.marks, mark)
	n := &t.nodes[index]
	n.parent, n.prev, n.end, n.flags = parent.index, parent.lastChild, index+1, f|t.gap
	parent.lastChild, t.gap = index, 0
	return n
}

// push appends an element, and opens it.
func (t *tree) push(n *node, is traits) {
	t.add(n)
	t.open = append(t.open, openElement{})
	top := t.top()
	top.index, top.lastChild, top.tag, top.flags, top.traits = int32(len(t.nodes)-1), -1, n.tag, n.flags, is
}

// closeTo closes elements until depth are left open.
func (t *tree) closeTo(depth int) {
	for i := depth; i < len(t.open); i++ {
		t.nodes[t.open[i].index].end = int32(len(t.nodes))
	}
	t.open = t.open[:depth]
}

// text appends src[from:to], or joins it to the text just before it.
func (t *tree) text(src string, from, to int, f flags) {
	start := skipSpace(src[:to], from)
	if start > from {
		t.space(src[from:start])
	}
	if start == to {
		return
	}
	end := to
	for isSpace(src[end-1]) {
		end--
	}
	parent := t.top()
	f |= isText | parent.flags&inherited
	if last := parent.lastChild; last >= 0 && t.nodes[last].flags&isText != 0 {
		t.merge(&t.nodes[last], &node{from: uint32(start), to: uint32(end), flags: f}, src)
		t.gap, t.indent, t.written = 0, "", ""
	} else {
		n := t.grow(f, textMark(src[start]))
		n.from, n.to = uint32(start), uint32(end)
	}
	if end < to {
		t.space(src[end:to])
	}
}

// space notes white space that the next node comes after.
func (t *tree) space(space string) {
	const longest = 1000
	t.noteGap(space[0] == '\n' || len(space) > 1 && strings.Contains(space, "\n"))
	if t.top().flags&isPre == 0 {
		return
	}
	if len(t.written) < longest {
		t.written += space
	}
	if t.gap&afterBreak != 0 {
		t.indent += space[strings.LastIndexByte(space, '\n')+1:]
	}
}

// noteGap is all that space does outside a pre element.
func (t *tree) noteGap(broken bool) {
	if t.gap |= afterSpace; broken {
		t.gap, t.indent = t.gap|afterBreak, ""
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
	return &Page{
		url: url, nodes: t.nodes, marks: t.marks, src: src, merged: string(t.merged), indents: t.indents, spaces: t.spaces,
	}
}

// spacing holds white space for some nodes, in their order.
type spacing []nodeSpace

type nodeSpace struct {
	node int32
	text string
}

func (s spacing) with(node int32, text string) spacing {
	if text == "" {
		return s
	}
	return append(s, nodeSpace{node, text})
}

func (s spacing) of(node int32) string {
	if i, ok := slices.BinarySearchFunc(s, node, func(e nodeSpace, node int32) int { return cmp.Compare(e.node, node) }); ok {
		return s[i].text
	}
	return ""
}

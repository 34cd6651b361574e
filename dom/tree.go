package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth is the nesting at which Chromium, too, stops nesting: deeper
// elements become siblings.
const maxDepth = 512

// tree appends nodes in document order, for Builder and for Parse.
type tree struct {
	nodes   []node
	open    []openElement // the root, then each element that has not been closed
	merged  []byte
	indent  string // and the part of it after a line break
	indents map[int32]string
	gap     flags // the white space that has been seen since the last node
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
	t.gap, t.indent = 0, ""
	t.space(src[end:to])
}

// space notes white space that the next node comes after.
func (t *tree) space(space string) {
	if space == "" {
		return
	}
	t.gap |= afterSpace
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
	return &Page{url: url, nodes: t.nodes, src: src, merged: string(t.merged), indents: t.indents}
}

package dom

import "golang.org/x/net/html"

// maxDepth is the nesting at which Chromium, too, stops nesting: deeper
// elements become siblings.
const maxDepth = 512

// tree appends nodes in document order, for Builder and for Parse.
type tree struct {
	nodes  []node
	open   []openElement // the root, then each element that has not been closed
	merged []byte
	space  bool // white space has been seen since the last node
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
	if t.space {
		n.flags |= afterSpace
	}
	parent.lastChild, t.space = index, false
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
	t.space = t.space || start > from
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
	t.space = end < to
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
	if t.space {
		t.merged = append(t.merged, ' ')
	}
	appendText(next)
	last.to = uint32(len(t.merged))
}

func (t *tree) page(url, src string) *Page {
	t.closeTo(0)
	return &Page{url: url, nodes: t.nodes, src: src, merged: string(t.merged)}
}

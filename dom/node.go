package dom

import (
	"bytes"
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// TextTag is the tag of every text node.
const TextTag = "#text"

// Node is an element or a run of text. Nodes are small values that can be compared and used as map keys. The zero Node
// stands for "none": only OK may be called on it.
type Node struct {
	page *Page
	i    int32
}

func (n Node) raw() *node { return &n.page.nodes[n.i] }

func (n Node) at(i int32) Node {
	if i < 0 {
		return Node{}
	}
	return Node{n.page, i}
}

// OK reports whether n is a node at all.
func (n Node) OK() bool { return n.page != nil }

// Page returns the page that n is in.
func (n Node) Page() *Page { return n.page }

// Order returns n's place in document order. The root's is 0.
func (n Node) Order() int { return int(n.i) }

// Size returns the number of nodes in n's subtree, n included.
func (n Node) Size() int { return int(n.raw().end - n.i) }

// IsText reports whether n is a run of text.
func (n Node) IsText() bool { return n.raw().flags&isText != 0 }

// Hidden reports whether a reader cannot see n. A page read from HTML knows only what tags and inline styles say, not
// what style sheets do.
func (n Node) Hidden() bool { return n.raw().flags&isHidden != 0 }

// Struck reports whether n is crossed out.
func (n Node) Struck() bool { return n.raw().flags&isStruck != 0 }

// Block reports whether n starts a line or a cell of its own.
func (n Node) Block() bool { return n.raw().flags&isBlock != 0 }

// Handle returns the State.Handle that n was built with, or 0.
func (n Node) Handle() int64 {
	if n.page.handles == nil {
		return 0
	}
	return n.page.handles[n.i]
}

// Tag returns an element's name, TextTag for text, and "" for the root.
func (n Node) Tag() string {
	r := n.raw()
	switch {
	case r.tag != 0:
		return r.tag.String()
	case r.flags&isText != 0:
		return TextTag
	case r.flags&isUnfolded != 0:
		return strings.ToLower(n.page.src[r.from-uint32(r.nameLen) : r.from])
	}
	return n.page.src[r.from-uint32(r.nameLen) : r.from]
}

// Parent returns the node that holds n.
func (n Node) Parent() Node { return n.at(n.raw().parent) }

// Prev returns the sibling before n.
func (n Node) Prev() Node { return n.at(n.raw().prev) }

// Next returns the sibling after n.
func (n Node) Next() Node {
	r := n.raw()
	if r.parent < 0 || r.end >= n.page.nodes[r.parent].end {
		return Node{}
	}
	return Node{n.page, r.end}
}

// First returns n's first child.
func (n Node) First() Node {
	if n.Size() == 1 {
		return Node{}
	}
	return Node{n.page, n.i + 1}
}

// Contains reports whether other is n or lies below it.
func (n Node) Contains(other Node) bool {
	return n.page == other.page && n.i <= other.i && other.i < n.raw().end
}

// Children yields n's children in order.
func (n Node) Children() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.i+1, n.raw().end; i < end && yield(Node{n.page, i}); {
			i = n.page.nodes[i].end
		}
	}
}

// All yields n and everything below it, in document order.
func (n Node) All() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for i, end := n.i, n.raw().end; i < end && yield(Node{n.page, i}); {
			i++
		}
	}
}

// Find yields those nodes of All that have the tag.
func (n Node) Find(tag string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		known := atom.Lookup([]byte(tag))
		nodes, marks, mark := n.page.nodes[:n.raw().end], n.page.marks[:n.raw().end], tagMark(known)
		for i := int(n.i); i < len(nodes); i++ {
			if known != 0 {
				skipped := bytes.IndexByte(marks[i:], mark)
				if i += skipped; skipped < 0 {
					return
				}
			}
			if nodes[i].tag != known {
				continue
			}
			if found := (Node{n.page, int32(i)}); (known != 0 || found.Tag() == tag) && !yield(found) {
				return
			}
		}
	}
}

// Attr is an attribute of an element.
type Attr struct{ Name, Value string }

// Attr returns the value of the attribute with that lower-case name, or "".
func (n Node) Attr(name string) string {
	value, _ := n.LookupAttr(name)
	return value
}

// LookupAttr is Attr, and also reports whether the attribute is there.
func (n Node) LookupAttr(name string) (string, bool) {
	switch r := n.raw(); {
	case r.class == 0 || name != "class":
		return lookupAttr(n.markup(), name)
	case r.class == noClass:
		return "", false
	default:
		return unescapeAttr(n.page.src[r.from+uint32(r.class):][:r.classLen]), true
	}
}

func lookupAttr(markup, name string) (string, bool) {
	for s, i := markup, 0; i < len(s); {
		var key, value string
		if key, value, i = nextAttr(s, i); len(key) == len(name) && strings.EqualFold(key, name) {
			return unescapeAttr(value), true
		}
	}
	return "", false
}

// HasAttr reports whether n has the attribute, with any value.
func (n Node) HasAttr(name string) bool {
	_, has := n.LookupAttr(name)
	return has
}

// FirstClass returns the first of n's classes, which mostly says what it is, or "".
func (n Node) FirstClass() string {
	classes := strings.TrimSpace(n.Attr("class"))
	for i := range len(classes) {
		if classes[i] <= ' ' {
			return classes[:i]
		}
	}
	return classes
}

// Attrs yields n's attributes in the order written.
func (n Node) Attrs() iter.Seq[Attr] {
	return func(yield func(Attr) bool) {
		for s, i := n.markup(), 0; i < len(s); {
			var key, value string
			if key, value, i = nextAttr(s, i); key != "" && !yield(Attr{strings.ToLower(key), unescapeAttr(value)}) {
				return
			}
		}
	}
}

// markup returns n's attributes as HTML. They are parsed only when asked for, since replay looks at few of them.
func (n Node) markup() string {
	r := n.raw()
	if r.flags&isText != 0 {
		return ""
	}
	return n.page.src[r.from:r.to]
}

// unescapeAttr leaves it to the HTML5 tokenizer, because attributes have a rule of their own: the "&copy" of
// "?a=1&copy=2" is not a character reference.
func unescapeAttr(value string) string {
	if strings.IndexByte(value, '&') < 0 {
		return value
	}
	if strings.Count(value, "&") == strings.Count(value, "&amp;") {
		return strings.ReplaceAll(value, "&amp;", "&")
	}
	z := html.NewTokenizer(strings.NewReader(`<a b="` + strings.ReplaceAll(value, `"`, "&quot;") + `">`))
	z.Next()
	_, decoded, _ := z.TagAttr()
	return string(decoded)
}

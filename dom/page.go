// Package dom holds one immutable page tree, whether it was read from HTML or
// built from a browser's snapshot. It does no I/O.
//
// The tree leaves out comments and white space between elements, and adjacent
// text is one node, so both sources give the same shape for the same page.
package dom

import (
	"net/url"
	"sync"
	"sync/atomic"

	"golang.org/x/net/html/atom"
)

// Page is a tree of elements and text. It is safe for concurrent use.
type Page struct {
	url   string
	nodes []node // in document order; the first is the document itself
	// src holds the names, attributes and text that nodes point into, and
	// merged holds text that was in several pieces there.
	src, merged string
	bases       map[int32]string // the base URL below a frame element
	indents     map[int32]string // by node, the white space that starts its line in a pre element
	styles      []uint32         // the shapes of the style rules that hide or cross out, for a page read from HTML
	handles     []int64          // by node; nil for a page read from HTML

	dataOnce   sync.Once
	data       *Page
	startsOnce sync.Once
	starts     []textStart
	lastBase   atomic.Pointer[baseURL] // spares each link of a list the parsing
}

type baseURL struct {
	*url.URL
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

	inherited = isHidden | isStruck | isPre
)

// URL returns the address that the page was loaded from.
func (p *Page) URL() string { return p.url }

// Root returns the document, which has no tag and contains every other node.
func (p *Page) Root() Node { return Node{p, 0} }

// Resolve returns ref as an absolute URL, as a link at n would mean it, or ""
// if ref is no URL.
func (n Node) Resolve(ref string) string {
	base := n.page.lastBase.Load()
	if text := n.base(); base == nil || base.text != text {
		parsed, err := url.Parse(text)
		if err != nil {
			return ""
		}
		base = &baseURL{parsed, text}
		n.page.lastBase.Store(base)
	}
	target, err := base.Parse(urlSpace.Replace(trimSpace(ref)))
	if err != nil {
		return ""
	}
	return target.String()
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

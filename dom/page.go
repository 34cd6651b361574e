// Package dom holds one immutable page tree, whether it was read from HTML or built from a browser's snapshot. It does
// no I/O.
//
// The tree leaves out comments and white space between elements, and adjacent text is one node, so both sources give
// the same shape for the same page.
package dom

import (
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/html/atom"

	"github.com/rote/rote/internal/weburl"
)

// Page is a tree of elements and text. It is safe for concurrent use.
type Page struct {
	url   string
	nodes []node // in document order; the first is the document itself
	// marks has a byte for each node, by which a search skips nearly all of them. See tagMark and textMark.
	marks []byte
	// src holds the names, attributes and text that nodes point into, and merged holds text that was in several pieces
	// there.
	src, merged string
	charset     string           // "" for UTF-8
	bases       map[int32]string // the base URL below a frame element
	indents     spacing          // the white space that starts a node's line in a pre element
	spaces      spacing          // all the white space before a node in a pre element
	styles      []uint32         // the shapes of the style rules that hide or cross out, for a page read from HTML
	handles     []int64          // by node; nil for a page read from HTML
	format      Format
	nextLink    string

	dataOnce   sync.Once
	data       *Page
	startsOnce sync.Once
	starts     []byte                  // marks, with the first byte of every text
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
	// class is how far past from the value of its class attribute is, or noClass. With 0 it has to be looked for.
	class, classLen uint16
}

const noClass = math.MaxUint16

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

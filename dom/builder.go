package dom

import (
	"math"
	"strings"

	"golang.org/x/net/html/atom"
)

// State is what a browser knows about an element beyond its markup.
type State struct {
	// Hidden holds for the element and its own text. Its child elements each say so for themselves, since they can be
	// visible again.
	Hidden bool
	// Block is set for an element that starts a line or a cell. Tags that do so by default need not say it.
	Block bool
	// Struck is set for crossed-out text, and holds for everything below.
	Struck bool
	// Handle is the caller's own name for the element.
	Handle int64
}

// Builder makes a Page from calls in document order.
type Builder struct {
	tree    tree
	url     string
	src     strings.Builder
	bases   map[int32]string
	handles []int64
	format  Format
	data    bool // tags are the keys of JSON, and mean nothing that they mean in HTML
	escaped bool // its strings may hold character references, as sites write them into JSON-LD
	tooDeep int  // elements that were opened past maxDepth, and not yet closed
}

// NewBuilder starts a page that was loaded from url.
func NewBuilder(url string) *Builder { return &Builder{tree: newTree(newStorage(256)), url: url} }

var attrEscaper = strings.NewReplacer("&", "&amp;", `"`, "&quot;")

// Open starts an element, which lasts until the matching Close. The tags of HTML elements are in lower case.
func (b *Builder) Open(tag string, attrs []Attr, state State) {
	tag = tag[:min(len(tag), math.MaxUint16)]
	b.src.WriteString(tag)
	n := node{from: uint32(b.src.Len()), nameLen: uint16(len(tag)), tag: atom.Lookup([]byte(tag))}
	for _, a := range attrs {
		if a.Name != "" && !strings.ContainsAny(a.Name, " \t\r\n\f/>=") {
			b.src.WriteString(" " + a.Name + `="`)
			b.src.WriteString(attrEscaper.Replace(a.Value))
			b.src.WriteByte('"')
		}
	}
	n.to = uint32(b.src.Len())
	n.flags = state.flags() | b.tree.top().flags&(isStruck|isPre)
	if !b.data {
		n.flags |= flagsOf(n.tag)
	}
	if len(b.tree.open) > maxDepth {
		b.tree.add(&n)
		b.tooDeep++
	} else {
		b.tree.push(&n, 0)
	}
	if state.Handle != 0 {
		b.handles = append(b.handles, make([]int64, len(b.tree.nodes)-len(b.handles))...)
		b.handles[len(b.handles)-1] = state.Handle
	}
}

func (s State) flags() (f flags) {
	if s.Hidden {
		f |= isHidden
	}
	if s.Block {
		f |= isBlock
	}
	if s.Struck {
		f |= isStruck
	}
	return f
}

// Text adds text to the open element.
func (b *Builder) Text(s string) {
	from := b.src.Len()
	b.src.WriteString(s)
	b.tree.text(b.src.String(), from, b.src.Len(), 0)
}

// Base sets the URL that links below the open element are relative to. Call it for a frame, or before any Open for the
// page itself.
func (b *Builder) Base(url string) {
	if b.bases == nil {
		b.bases = map[int32]string{}
	}
	b.bases[b.tree.top().index] = url
}

// Close ends the open element.
func (b *Builder) Close() {
	if b.tooDeep > 0 {
		b.tooDeep--
	} else if depth := len(b.tree.open); depth > 1 {
		b.tree.closeTo(depth - 1)
	}
}

// Page closes what is still open and returns the page. The Builder must not be used afterwards.
func (b *Builder) Page() *Page {
	p := b.tree.page(b.url, b.src.String())
	p.bases, p.format = b.bases, b.format
	if b.handles != nil {
		p.handles = make([]int64, len(p.nodes))
		copy(p.handles, b.handles)
	}
	return p
}

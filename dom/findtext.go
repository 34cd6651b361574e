package dom

import (
	"iter"
	"slices"
	"strings"
)

// textStart is a visible text node with the first byte of its text. A page is searched
// for many labels, and this spares each search a look at every node and its text.
type textStart struct {
	node  int32
	first byte
}

func (p *Page) textStarts() []textStart {
	p.startsOnce.Do(func() {
		p.starts = make([]textStart, 0, len(p.nodes)/2)
		for i := range p.nodes {
			if r := &p.nodes[i]; r.flags&(isText|isHidden) == isText {
				if first, ok := p.firstByte(r); ok {
					p.starts = append(p.starts, textStart{int32(i), first})
				}
			}
		}
	})
	return p.starts
}

func (p *Page) firstByte(r *node) (first byte, ok bool) {
	text := p.span(r)
	for r.flags&isEscaped != 0 && strings.HasPrefix(text, "&nbsp;") { // as many pages space things out
		text = text[skipSpace(text, len("&nbsp;")):]
	}
	if text != "" && mayHideStart(text[0]) {
		text = Squeeze(p.decoded(r))
	}
	if text == "" {
		return 0, false
	}
	return text[0], true
}

// FindText yields the visible text nodes below n that start with text.
func (n Node) FindText(text string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if text == "" {
			return
		}
		starts, end := n.page.textStarts(), n.raw().end
		from, _ := slices.BinarySearchFunc(starts, n.i, func(s textStart, i int32) int { return int(s.node - i) })
		for _, s := range starts[from:] {
			if s.node >= end {
				return
			}
			if s.first != text[0] {
				continue
			}
			// Most text differs in its first letters, and needs no decoding to tell.
			found := Node{n.page, s.node}
			if raw := n.page.span(found.raw()); len(raw) >= len(text) && mayStartWith(raw, text) && strings.HasPrefix(found.Text(), text) && !yield(found) {
				return
			}
		}
	}
}

func mayStartWith(raw, text string) bool {
	for i := range len(text) {
		if raw[i] != text[i] {
			return mayHideStart(raw[i])
		}
	}
	return true
}

// mayHideStart reports whether a byte of the source may be decoded to another, or dropped.
func mayHideStart(c byte) bool { return c == '&' || c <= ' ' || c >= 0x80 }

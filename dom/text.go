package dom

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// Text returns what a reader sees in n, on one line, with each run of white space as one space. For a node that is
// itself hidden, such as the title, it returns all the text inside.
func (n Node) Text() string { return n.Join(" ", "") }

// Start returns a text node's Text, or a prefix of it that has more than size bytes. It spares decoding a long text.
func (n Node) Start(size int) string {
	if r := *n.raw(); int(r.to-r.from) > 2*size {
		if space := strings.IndexByte(n.page.span(&r)[size*3/2:], ' '); space >= 0 {
			r.to = r.from + uint32(size*3/2+space)
			if start := Squeeze(n.page.decoded(&r)); len(start) > size {
				return start
			}
		}
	}
	return n.Text()
}

// Join is Text with a choice of what goes between lines, and between pieces of text that touch on one line, as in
// "<b>12</b><i>kg</i>".
func (n Node) Join(lines, touching string) string {
	if n.IsText() {
		return Squeeze(n.page.decoded(n.raw()))
	}
	nodes, hidden := n.page.nodes, n.raw().flags&isHidden
	var (
		out         strings.Builder
		first       string // the only piece so far, which needs no copy
		line, space bool
		blockEnds   = make([]int32, 0, 16)
	)
	for i, end := n.i, n.raw().end; i < end; i++ {
		r := &nodes[i]
		for len(blockEnds) > 0 && blockEnds[len(blockEnds)-1] <= i {
			blockEnds, line = blockEnds[:len(blockEnds)-1], true
		}
		space = space || r.flags&afterSpace != 0
		switch {
		case r.flags&isHidden > hidden:
		case r.flags&isBlock != 0:
			blockEnds, line = append(blockEnds, r.end), true
		case r.flags&isText != 0:
			piece, before, after := squeeze(n.page.decoded(r))
			if space = space || before; piece == "" {
				continue
			}
			if first == "" {
				first = piece
			} else {
				if out.Len() == 0 {
					out.WriteString(first)
				}
				out.WriteString(gap(line, space, lines, touching))
				out.WriteString(piece)
			}
			line, space = false, after
		}
	}
	if out.Len() == 0 {
		return first
	}
	return out.String()
}

func gap(line, space bool, lines, touching string) string {
	switch {
	case line:
		return lines
	case space:
		return " "
	}
	return touching
}

// HasText reports whether a reader sees any text in n.
func (n Node) HasText() bool {
	for i, end := n.i, n.raw().end; i < end; i++ {
		r := &n.page.nodes[i]
		if r.flags&(isText|isHidden) != isText {
			continue
		}
		if first := n.page.span(r)[0]; first != '&' && first > ' ' && first < utf8.RuneSelf {
			return true
		}
		if piece, _, _ := squeeze(n.page.decoded(r)); piece != "" {
			return true
		}
	}
	return false
}

// source returns the text directly inside a script element, as written.
func (n Node) source() string {
	if text := n.First(); text.OK() && text.IsText() {
		return n.page.span(text.raw())
	}
	return ""
}

func (p *Page) span(r *node) string {
	if r.flags&isMerged != 0 {
		return p.merged[r.from:r.to]
	}
	return p.src[r.from:r.to]
}

func (p *Page) decoded(r *node) string {
	text := p.span(r)
	if r.flags&isEscaped != 0 && strings.IndexByte(text, '&') >= 0 {
		return html.UnescapeString(text)
	}
	return text
}

// Squeeze returns s as Text would: trimmed, with each run of white space as one space, and without NUL, soft hyphens
// and zero-width spaces.
func Squeeze(s string) string {
	s, _, _ = squeeze(s)
	return s
}

// squeeze also reports whether s began and ended with white space.
func squeeze(s string) (clean string, before, after bool) {
	end := cleanRun(s, 0)
	if end == len(s) {
		return s, false, false
	}
	var out strings.Builder
	out.Grow(len(s))
	out.WriteString(s[:end])
	for i := end; i < len(s); i = end {
		var piece string
		if isSpace(s[i]) {
			end, after, before = skipSpace(s, i), true, before || out.Len() == 0
		} else if end = cleanRun(s, i); end > i {
			piece = s[i:end]
		} else {
			r, size := utf8.DecodeRuneInString(s[i:])
			switch end += size; {
			case isInvisible(r):
			case unicode.IsSpace(r):
				after, before = true, before || out.Len() == 0
			default:
				piece = string(r)
			}
		}
		if piece == "" {
			continue
		}
		if after && out.Len() > 0 {
			out.WriteByte(' ')
		}
		out.WriteString(piece)
		after = false
	}
	return out.String(), before, after
}

func isInvisible(r rune) bool {
	return r == 0 || r == '\u00ad' || r == '\u200b' || r == '\ufeff' || r == '\u200e' || r == '\u200f'
}

// cleanRun returns the end of the words at s[from] that squeeze leaves as they are, with one space between each two.
func cleanRun(s string, from int) (end int) {
	end = from
	for i := from; i < len(s); {
		if s[i] == ' ' && i > from && i+1 < len(s) {
			i++
		}
		switch c := s[i]; {
		case c <= ' ':
			return end
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(s[i:])
			if r == utf8.RuneError || isInvisible(r) || unicode.IsSpace(r) {
				return end
			}
			i += size
		case i+wordSize <= len(s):
			word := wordAt(s, i)
			blanks := bytesEqual(word, ' ')
			// It stops before a space that another, or the word's end, comes after.
			i += firstOf(word&highBits | bytesBelow(word, ' ') | blanks&(blanks>>8|0x80<<56))
			if s[i-1] == ' ' {
				i--
			}
		default:
			i++
		}
		end = i
	}
	return end
}

// textStarts returns the marks with the first byte of each visible text. A page is searched for many labels, and this
// saves each search from decoding every node.
func (p *Page) textStarts() []byte {
	p.startsOnce.Do(func() {
		p.starts = bytes.Clone(p.marks)
		for i := 0; ; i++ {
			skipped := bytes.IndexByte(p.starts[i:], undecoded)
			if i += skipped; skipped < 0 {
				return
			}
			if r := &p.nodes[i]; r.flags&isHidden == 0 {
				p.starts[i] = p.firstByte(r)
			}
		}
	})
	return p.starts
}

// firstByte returns 0 for a text of which nothing is left.
func (p *Page) firstByte(r *node) byte {
	text := p.span(r)
	for r.flags&isEscaped != 0 && strings.HasPrefix(text, "&nbsp;") { // as many pages space things out
		text = text[skipSpace(text, len("&nbsp;")):]
	}
	if text != "" && mayHideStart(text[0]) {
		text = Squeeze(p.decoded(r))
	}
	if text == "" {
		return 0
	}
	return text[0]
}

// FindText yields the visible text nodes below n that start with text.
func (n Node) FindText(text string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if text == "" {
			return
		}
		starts := n.page.textStarts()[:n.raw().end]
		for i := int(n.i); ; i++ {
			skipped := bytes.IndexByte(starts[i:], text[0])
			if i += skipped; skipped < 0 {
				return
			}
			found := Node{n.page, int32(i)}
			if found.raw().flags&(isText|isHidden) != isText {
				continue
			}
			// Most text differs in its first letters, and needs no decoding to tell.
			if raw := n.page.span(found.raw()); len(raw) >= len(text) && mayStartWith(raw, text) &&
				strings.HasPrefix(found.Text(), text) && !yield(found) {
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

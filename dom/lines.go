package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// Lines is Text with its breaks: a new line where a reader sees one, and an
// empty line between paragraphs. Indentation is left out. The source's own line
// breaks count inside a pre element, and with asWritten everywhere, as a style
// sheet can have it.
func (n Node) Lines(asWritten bool) string {
	w := lineWriter{hidden: n.raw().flags & isHidden}
	for above := n.Parent(); above.OK(); above = above.Parent() {
		asWritten = asWritten || above.raw().tag == atom.Pre
	}
	w.node(n, asWritten)
	return w.out.String()
}

// What can stand between two pieces of text, from the least to the most.
const (
	noGap = iota
	spaceGap
	lineGap
	paragraphGap
)

var gaps = [...]string{"", " ", "\n", "\n\n"}

type lineWriter struct {
	out    strings.Builder
	gap    int
	hidden flags // text that is no more hidden than this is written
}

func (w *lineWriter) node(n Node, asWritten bool) {
	r := n.raw()
	if asWritten && r.flags&afterBreak != 0 {
		w.gap = max(w.gap, lineGap)
	} else if r.flags&afterSpace != 0 {
		w.gap = max(w.gap, spaceGap)
	}
	around := noGap
	switch {
	case r.flags&isHidden > w.hidden:
	case n.IsText():
		w.text(n.page.decoded(r), asWritten)
	case r.tag == atom.Br:
		w.newLine()
	case r.tag == atom.P || r.tag == atom.Blockquote || r.tag == atom.Pre || isHeading(r.tag):
		around = paragraphGap
	case r.tag == atom.Td || r.tag == atom.Th:
		around = spaceGap
	case n.Block():
		around = lineGap
	}
	w.gap = max(w.gap, around)
	for child := range n.Children() {
		w.node(child, asWritten || r.tag == atom.Pre)
	}
	w.gap = max(w.gap, around)
}

// newLine ends a line. Ending an empty one ends the paragraph.
func (w *lineWriter) newLine() { w.gap = min(max(w.gap+1, lineGap), paragraphGap) }

func (w *lineWriter) text(rest string, asWritten bool) {
	for more := true; more; {
		line := rest
		if more = asWritten; more {
			line, rest, more = strings.Cut(rest, "\n")
		}
		piece, before, after := squeeze(line)
		if before {
			w.gap = max(w.gap, spaceGap)
		}
		if piece != "" {
			if w.out.Len() > 0 {
				w.out.WriteString(gaps[w.gap])
			}
			w.out.WriteString(piece)
			if w.gap = noGap; after {
				w.gap = spaceGap
			}
		}
		if more {
			w.newLine()
		}
	}
}

// SqueezeLines is Squeeze for each line of s. It keeps one empty line of several.
func SqueezeLines(s string) string {
	var w lineWriter
	w.text(s, true)
	return w.out.String()
}

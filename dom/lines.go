package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// Lines is Text with its breaks: a new line where a reader sees one, and an empty line between paragraphs. The source's
// own line breaks and indentation count inside a pre element. With asWritten its breaks count everywhere, as a style
// sheet can have it.
func (n Node) Lines(asWritten bool) string {
	w := lineWriter{hidden: n.raw().flags & isHidden}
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
	out strings.Builder
	gap int
	// indent starts the next line, where lines are indented.
	indent  string
	indents bool
	hidden  flags // text that is no more hidden than this is written
}

func (w *lineWriter) node(n Node, asWritten bool) {
	r := n.raw()
	if w.indents = r.flags&isPre != 0; (asWritten || w.indents) && r.flags&afterBreak != 0 {
		w.gap, w.indent = max(w.gap, lineGap), n.page.indents.of(n.i)
	} else if r.flags&afterSpace != 0 {
		w.gap = max(w.gap, spaceGap)
	}
	around := noGap
	switch {
	case r.flags&isHidden > w.hidden:
	case n.IsText():
		w.text(n.page.decoded(r), asWritten || w.indents)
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
		w.node(child, asWritten)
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
			if w.out.Len() > 0 && w.gap >= lineGap && w.indents {
				w.out.WriteString(w.indent + indentOf(line))
			}
			w.indent = ""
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

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// SqueezeLines is Squeeze for each line of s. It keeps their indentation, and one empty line of several.
func SqueezeLines(s string) string {
	w := lineWriter{indents: true}
	w.text(s, true)
	return w.out.String()
}

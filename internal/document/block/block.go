// Package block holds what the readers of all document formats give: headings, paragraphs, lists and tables, named as
// in HTML.
package block

import (
	"slices"
	"strings"
	"unicode"
)

// A Span is text in one style. A line break in it is one that a reader sees.
type Span struct {
	Text, Link           string
	Bold, Italic, Struck bool
	Raised, Lowered      bool
}

// A Block is an element, which holds text and then other blocks.
type Block struct {
	Tag      string
	Spans    []Span
	Children []Block
	// Colspan and Rowspan are for cells. Zero means one.
	Colspan, Rowspan int
}

// Plain returns a block of unstyled text.
func Plain(tag, text string) Block { return Block{Tag: tag, Spans: []Span{{Text: text}}} }

// Append adds a span, as part of the last one if it has the same style.
func Append(spans []Span, s Span) []Span {
	// Joining copies the text, so a long span is left as it is.
	const longest = 1000
	if n := len(spans); n > 0 && len(spans[n-1].Text) < longest {
		last := spans[n-1]
		if last.Text = s.Text; last == s {
			spans[n-1].Text += s.Text
			return spans
		}
	}
	return append(spans, s)
}

// Text returns all the block's text, on one line.
func (b Block) Text() string {
	var text strings.Builder
	for _, s := range b.Spans {
		text.WriteString(s.Text)
	}
	for _, child := range b.Children {
		text.WriteString(" " + child.Text())
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// Bold reports whether none of the block's text is in regular type.
func (b Block) Bold() bool {
	return !slices.ContainsFunc(b.Spans, func(s Span) bool { return !s.Bold && strings.TrimSpace(s.Text) != "" }) &&
		!slices.ContainsFunc(b.Children, func(child Block) bool { return !child.Bold() })
}

// IsFigure reports whether a text is a number, an amount, a date or a code, and so no header and no part of a sentence.
func IsFigure(text string) bool {
	const maxLetters = 3 // a currency, a unit or a month
	digits, letters := 0, 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsLetter(r) {
			letters++
		}
	}
	return digits > 0 && letters <= maxLetters
}

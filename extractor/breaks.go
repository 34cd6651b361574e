package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// The ways to give a text that a page shows on several lines. Locators work on one
// line, and the breaks are put back at the end, in the way that most samples had them.
const (
	breakParagraphs = ""        // as the page has them, with an empty line between paragraphs
	breakLines      = "lines"   // with no empty line
	breakAsWritten  = "written" // the source's own too, which a style sheet shows
	breakNever      = "none"
)

var breakStyles = []string{breakParagraphs, breakLines, breakNever, breakAsWritten}

// withBreaks returns what was found, with the breaks of the nodes that it came from.
func (f *field) withBreaks(got verdict, style string) any {
	if got.layout < 0 || style == breakNever || f.Layouts[got.layout].Records != nil || f.Layouts[got.layout].Places[0].Source != (source{}) {
		return got.value
	}
	switch value := got.value.(type) {
	case string:
		return broken(value, got.nodes[0], style)
	case []any:
		if len(value) == len(got.nodes) {
			value = slices.Clone(value)
			for i, item := range value {
				if text, ok := item.(string); ok {
					value[i] = broken(text, got.nodes[i], style)
				}
			}
			return value
		}
	}
	return got.value
}

func broken(value string, n dom.Node, style string) string {
	if !strings.Contains(value, " ") {
		return value
	}
	page := n.Page().Root().First()
	inData := page.OK() && strings.HasPrefix(page.Tag(), "json")
	lines := n.Lines(style == breakAsWritten || inData)
	if !strings.Contains(lines, "\n") {
		return value
	}
	// A part of the text has as many bytes before it in both forms, white space aside.
	flat := dom.Squeeze(lines)
	at := strings.Index(flat, value)
	if at < 0 {
		return value
	}
	lines = strings.TrimSpace(lines[pastLetters(lines, flat[:at]):pastLetters(lines, flat[:at+len(value)])])
	if style == breakLines {
		return strings.ReplaceAll(lines, "\n\n", "\n")
	}
	return lines
}

// pastLetters returns where lines has had as many bytes besides white space as start has.
func pastLetters(lines, start string) (at int) {
	for left := len(start) - strings.Count(start, " "); left > 0; at++ {
		if c := lines[at]; c != ' ' && c != '\n' && c != '\t' {
			left--
		}
	}
	return at
}

// fitBreaks returns the style that gives the most observations to the letter.
func fitBreaks(l *leaf, f *field, all []observation) string {
	if l.isRecords() || isConverted(l.value) {
		return breakParagraphs
	}
	votes := make([]int, len(breakStyles))
	for _, o := range all {
		got := f.read(l, o.scope)
		if o.retired || got.state != found || !same(got.value, o.want) {
			continue
		}
		for i, style := range breakStyles {
			if value := f.withBreaks(got, style); slices.Equal(asList(value), asList(o.want)) {
				if votes[i]++; o.example {
					votes[i] += len(all)
				}
			}
		}
	}
	return breakStyles[slices.Index(votes, slices.Max(votes))]
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

// oneLine returns a value as locators read it.
func oneLine(value any) any {
	switch value := value.(type) {
	case string:
		return dom.Squeeze(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = oneLine(item)
		}
		return items
	}
	return value
}

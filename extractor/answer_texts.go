package extractor

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
)

const (
	// A text of minRunningText bytes, or of several lines, may go on if it ends in the last nearCut lines of a part, since
	// the model leaves out a caption or an advert there.
	minRunningText, nearCut = 200, 3
	// textEnd is how many bytes tell the end of a text from other places.
	textEnd = 24
)

var linkTarget = regexp.MustCompile(`\]\([^)\s]*\)`)

// OpenTexts names the fields whose text may go on after a part of a page. Data is the answer with that part, and before
// the answer without it.
func (x *Extractor) OpenTexts(before, data any, part []dom.Line) (fields []string) {
	words := func(lines []dom.Line) string { return fold(linkTarget.ReplaceAllString(dom.JoinLines(lines), "")) }
	for _, l := range x.leaves {
		text, ok := l.of(data).(string)
		if !ok || text == l.of(before) || l.shape.Enum != nil || isConverted(l.shape) || isLinkShape(l.shape) {
			continue
		}
		folded := fold(text)
		open := folded != "" && folded == words(part[len(part)-1:])
		if len(text) >= minRunningText || strings.Contains(text, "\n") {
			end := folded[max(0, len(folded)-textEnd):]
			at := strings.LastIndex(words(part), end)
			open = at < 0 || at+len(end) > len(words(part[:max(0, len(part)-nearCut)]))
		}
		if open {
			fields = append(fields, l.name)
		}
	}
	return fields
}

// JoinTexts adds to each of a's open texts what the answer about the next part has more of it. The parts overlap, so the
// later text must start with the end of the earlier. It returns the fields for which it does not: those may be cut short.
func (x *Extractor) JoinTexts(a, later Answer, open []string) (_ Answer, cut []string) {
	for _, l := range x.leaves {
		if !slices.Contains(open, l.name) {
			continue
		}
		first, _ := l.of(a.Data).(string)
		second, _ := l.of(later.Data).(string)
		if rest, ok := afterOverlap(first, second); ok {
			a.Data = withValue(a.Data, l.path, first+rest)
		} else {
			cut = append(cut, l.name)
		}
	}
	return a, cut
}

// afterOverlap returns what follows the longest start of b that a ends with, whatever the white space in them.
func afterOverlap(a, b string) (rest string, ok bool) {
	packedA, packedB := strings.Join(strings.Fields(a), ""), strings.Join(strings.Fields(b), "")
	for n := min(len(packedA), len(packedB)); n >= min(len(packedA), textEnd); n-- {
		if !strings.HasSuffix(packedA, packedB[:n]) {
			continue
		}
		for range packedB[:n] {
			b = strings.TrimLeftFunc(b, unicode.IsSpace)
			_, size := utf8.DecodeRuneInString(b)
			b = b[size:]
		}
		return b, true
	}
	return "", false
}

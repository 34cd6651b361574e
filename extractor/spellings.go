package extractor

import (
	"encoding/json"
	"strings"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// isConverted reports whether a page may spell the value in another way.
func isConverted(shape *task.Shape) bool {
	return shape.Kind == task.Number || shape.Kind == task.Integer || shape.Format == asDate || shape.Format == asTime
}

// readersFor proposes readers that might make want of text.
func readersFor(shape *task.Shape, want any, text string, from source) []reader {
	switch want := want.(type) {
	case json.Number:
		return numberReaders(want, text)
	case []any:
		return splitReaders(want, text)
	case string:
		readers := textReaders(want, text, from)
		if len(want) >= len("2006-01-02") && want[4] == '-' && want[7] == '-' && (len(readers) == 0 || isConverted(shape)) {
			return append(dateReaders(want, text), readers...)
		}
		return readers
	}
	return nil
}

func textReaders(want, text string, from source) []reader {
	if isAddress(want) && !strings.HasPrefix(want, "/") && (from.Attr != "" || !strings.Contains(text, " ")) {
		return []reader{{As: asURL}, {}}
	}
	if text == want {
		return []reader{{}}
	}
	var readers []reader
	if at := indexWord(text, want); at >= 0 && !strings.HasPrefix(from.Attr, "data-") {
		for _, c := range cutsAround(text, at, at+len(want)) {
			readers = append(readers, reader{Cut: c})
		}
	} else if strings.EqualFold(text, want) {
		readers = []reader{{As: asLower}, {As: asUpper}}
	} else if local, _, ok := strings.Cut(want, "@"); ok && indexWord(text, local) >= 0 {
		readers = []reader{{As: asEmail}}
		for _, after := range marksBefore(text, indexWord(text, local)) {
			readers = append(readers, reader{As: asEmail, Cut: &cut{After: after}})
		}
	}
	return readers
}

func numberReaders(want json.Number, text string) []reader {
	text = literal.ASCIIDigits(text)
	numbers := literal.Numbers(text)
	var readers []reader
	for _, scale := range []string{"", scaleShort, scaleCents, scaleOwed} {
		for _, number := range numbers {
			for _, style := range []string{".", ","} {
				r := reader{As: asNumber, Style: style, Scale: scale}
				if got, ok := r.number([]literal.Number{number}, text); ok && same(got, want) {
					readers = append(readers, r.at(text, number.From, len(numbers))...)
				}
			}
		}
		if len(readers) > 0 {
			break
		}
	}
	return readers
}

func dateReaders(want, text string) []reader {
	as := asDate
	if len(want) > len("2006-01-02") {
		as = asTime
	}
	text = literal.ASCIIDigits(text)
	dates := literal.Dates(text)
	var readers []reader
	for _, date := range dates {
		for _, order := range literal.Orders {
			readers = append(readers, reader{As: as, Style: order}.at(text, date.From, len(dates))...)
		}
	}
	return readers
}

// at returns r with the cuts that lead to the number or date at text[from], one
// of count. The only one in a short text needs none.
func (r reader) at(text string, from, count int) []reader {
	var readers []reader
	if count == 1 {
		if readers = append(readers, r); len(text) < 2*maxMarkLen {
			return readers
		}
	}
	for _, after := range marksBefore(text, len(strings.TrimSuffix(text[:from], "-"))) {
		if r.Cut = (&cut{After: after}); !after.Optional {
			readers = append(readers, r)
		}
	}
	return readers
}

// splitReaders proposes readers for a list that is written as "a, b and c".
func splitReaders(want []any, text string) []reader {
	var separators []string
	from, to := -1, 0
	for _, item := range want {
		word, _ := item.(string)
		at := indexWord(text[to:], word)
		if at < 0 {
			return nil
		}
		if from < 0 {
			from = at
		} else {
			separator := text[to : to+at]
			if trimmed := strings.TrimSpace(separator); trimmed != "" && !hasWord(trimmed) {
				separator = trimmed
			}
			if separator == "" || len(separator) > len(", sowie ") {
				return nil
			}
			separators = append(separators, separator)
		}
		to += at + len(word)
	}
	split := reader{Split: separators[0]}
	if last := separators[len(separators)-1]; last != separators[0] {
		split.Last = " " + strings.TrimLeft(last, ", ")
	}
	readers := []reader{split}
	if from > 0 || to < len(text) {
		for _, c := range cutsAround(text, from, to) {
			readers = append(readers, reader{Cut: c, Split: split.Split, Last: split.Last})
		}
	}
	return readers
}

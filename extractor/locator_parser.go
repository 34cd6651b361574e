package extractor

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// textSource says which text of a node is read.
type textSource struct {
	Attr string `json:"attr,omitempty"`
	// Join is how the node's pieces of text are put together.
	Join string `json:"join,omitempty"`
}

// The ways to join pieces of text.
const (
	joinLines  = "comma" // a comma between lines
	joinSpaced = "space" // a space between pieces that touch
	// joinPoint and joinComma put a decimal mark before cents that stand in an element of their own.
	joinPoint = "decimal_point"
	joinComma = "decimal_comma"
	// joinRest adds the rest of a text node's line, so that "Stock:" is not read without what follows.
	joinRest = "line"
)

// seam stands where two pieces of text touch. No page's text holds it.
const seam = "\x00"

var splitCents = regexp.MustCompile(`(\d)\x00(\d\d)\b`)

func (s textSource) text(n dom.Node) string {
	switch {
	case s.Attr == "disabled" || s.Attr == "checked":
		if n.HasAttr(s.Attr) {
			return s.Attr
		}
		return "not " + s.Attr
	case s.Attr != "":
		return dom.Squeeze(n.Attr(s.Attr))
	case s.Join == joinLines:
		return strings.ReplaceAll(n.Join(", ", ""), ",,", ",")
	case s.Join == joinSpaced:
		return n.Join(" ", " ")
	case s.Join == joinPoint:
		return strings.ReplaceAll(splitCents.ReplaceAllString(n.Join(" ", seam), "$1.$2"), seam, "")
	case s.Join == joinComma:
		return strings.ReplaceAll(splitCents.ReplaceAllString(n.Join(" ", seam), "$1,$2"), seam, "")
	case s.Join == joinRest && n.IsText():
		text := n.Text()
		for next := n.Next(); next.OK() && !next.Block(); next = next.Next() {
			if next.HasText() {
				text += " " + next.Text()
			}
		}
		return text
	}
	return n.Text()
}

// parser turns the text of a node into a value.
type parser struct {
	// Cut takes a part of the text. A number or a date is the first one in that part, or without a Cut the only one in
	// the text.
	Cut *cut `json:"cut,omitempty"`
	// Split makes a list of the text.
	Split string `json:"split,omitempty"`
	// Last is a second separator, such as the "and" before a list's last item.
	Last string `json:"last,omitempty"`
	As   string `json:"as,omitempty"`
	// Style is a number's decimal mark, or the order of a date's parts.
	Style string `json:"style,omitempty"`
	// Scale is what is done to a number that is not meant as it is written.
	Scale string `json:"scale,omitempty"`
	// Words maps what a page says, in the form of wordsKey, to the value.
	Words map[string]any `json:"words,omitempty"`
}

// in returns the parser as a scope applies it.
func (p *parser) in(s scope) *parser {
	if !s.swapDayMonth || p.Style != "dmy" && p.Style != "mdy" {
		return p
	}
	flipped := *p
	flipped.Style = p.Style[1:2] + p.Style[:1] + "y"
	return &flipped
}

// read returns the value in text, which is n's. With Split it is a list.
func (p *parser) read(text string, n dom.Node) (any, bool) {
	if p.Words != nil {
		value, ok := p.Words[wordsKey(text)]
		return value, ok
	}
	if p.Cut != nil {
		_, part, _ := p.Cut.split(text)
		if text = strings.TrimSpace(part); text == "" {
			return nil, false
		}
	}
	if p.Split == "" {
		return p.convert(text, n)
	}
	if head, last, ok := strings.Cut(text, p.Last); ok && p.Last != "" {
		// In "Trinidad and Tobago, Peru and Chile", it is also a part of an item.
		if strings.Contains(last, p.Last) || strings.Contains(last, p.Split) {
			return nil, false
		}
		text = head + p.Split + last
	}
	var items []any
	for piece := range strings.SplitSeq(text, p.Split) {
		if piece = strings.TrimSpace(piece); piece != "" {
			item, ok := p.convert(piece, n)
			if !ok {
				return nil, false
			}
			items = append(items, item)
		}
	}
	return items, len(items) > 0
}

// wordsKey tells "3 left" from "0 left", but not from "12 left". A lone number up to 5 stands for itself, as a grade
// may.
func wordsKey(text string) string {
	key := maskNumbers(text)
	if count, err := strconv.Atoi(text); err == nil && count > 5 ||
		key != "#" && indexWord(text, "0") < 0 && len(text) > len("5 of 5") {
		return key
	}
	return text
}

func (p *parser) String() string {
	var words phrases
	words.add(p.Cut != nil, "%s", p.Cut)
	words.add(p.Split != "", "split at %q", p.Split)
	words.add(p.Last != "", "and at %q", p.Last)
	if c := p.conversion(); c != nil {
		scale := strings.Replace(p.Scale, scaleBrackets, "negative in brackets", 1)
		how := fmt.Sprint("as ", c.name, " ", styleNames[p.Style], " ", scale)
		words = append(words, strings.Join(strings.Fields(how), " "))
	}
	if p.Words != nil {
		table, _ := json.Marshal(p.Words) // it holds only what JSON gave
		words = append(words, "meaning "+string(table))
	}
	return strings.Join(words, ", ")
}

var styleNames = map[string]string{
	".": "(1,234.5)", ",": "(1.234,5)", "dmy": "(day first)", "mdy": "(month first)", "ymd": "(year first)",
}

// at returns p with the cuts that lead to the number or date at text[from], one of count. The only one in a short text
// needs none.
func (p parser) at(text string, from, count int) (parsers []parser) {
	if count == 1 {
		if parsers = append(parsers, p); len(text) < 2*maxDelimiterLen {
			return parsers
		}
	}
	for _, after := range delimitersBefore(text, len(strings.TrimSuffix(text[:from], "-"))) {
		if p.Cut = (&cut{After: after}); !after.Optional {
			parsers = append(parsers, p)
		}
	}
	return parsers
}

// splitParsers proposes parsers for a list that is written as "a, b and c".
func splitParsers(want []any, text string) []parser {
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
	split := parser{Split: separators[0]}
	if last := separators[len(separators)-1]; last != separators[0] {
		split.Last = " " + strings.TrimLeft(last, ", ")
	}
	parsers := []parser{split}
	if from > 0 || to < len(text) {
		for _, c := range cutsAround(text, from, to) {
			parsers = append(parsers, parser{Cut: c, Split: split.Split, Last: split.Last})
		}
	}
	return parsers
}

// verbatimParsers proposes parsers that take want from text as it is written there.
func verbatimParsers(want, text string, from textSource) (parsers []parser) {
	if text == want {
		return []parser{{}}
	}
	if at := indexWord(text, want); at >= 0 && !strings.HasPrefix(from.Attr, "data-") {
		for _, c := range cutsAround(text, at, at+len(want)) {
			parsers = append(parsers, parser{Cut: c})
		}
	}
	return parsers
}

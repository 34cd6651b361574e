package extractor

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// source says which text of a node is read.
type source struct {
	Attr string `json:"attr,omitempty"`
	// Join is how the node's pieces of text are put together.
	Join string `json:"join,omitempty"`
}

// The ways to join pieces of text.
const (
	joinLines  = "comma" // a comma between lines
	joinSpaced = "space" // a space between pieces that touch
	// joinPoint and joinComma put a decimal mark before cents that stand in an element of their own.
	joinPoint = "decimal point"
	joinComma = "decimal comma"
	// joinRest adds the rest of a text node's line, so that "Stock:" is not read without what follows.
	joinRest = "line"
)

// seam stands where two pieces of text touch. No page's text holds it.
const seam = "\x00"

var splitCents = regexp.MustCompile(`(\d)\x00(\d\d)\b`)

func (s source) text(n dom.Node) string {
	switch {
	case s.Attr == "disabled" || s.Attr == "checked":
		if hasAttr(n, s.Attr) {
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

// The conversions of a reader.
const (
	asNumber = "number"
	asDate   = "date"
	asTime   = "date-time"
	asURL    = "url"
	asEmail  = "email"
	asLower  = "lower case"
	asUpper  = "upper case"
)

// The scales of a number.
const (
	scaleCents = "cents" // it has lost its decimal mark
	scaleShort = "short" // it may end in "k" or "million"
	scaleOwed  = "negative in brackets"
)

// reader turns the text of a node into a value.
type reader struct {
	// Cut takes a part of the text. A number or a date is the first one in that
	// part, or without a Cut the only one in the text.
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

// in returns the reader as a scope applies it.
func (r *reader) in(s scope) *reader {
	if !s.flipped || r.Style != "dmy" && r.Style != "mdy" {
		return r
	}
	flipped := *r
	flipped.Style = r.Style[1:2] + r.Style[:1] + "y"
	return &flipped
}

// read returns the value in text, which is n's. With Split it is a list.
func (r *reader) read(text string, n dom.Node) (any, bool) {
	if r.Words != nil {
		value, ok := r.Words[wordsKey(text)]
		return value, ok
	}
	if r.Cut != nil {
		if text = r.Cut.apply(text); text == "" {
			return nil, false
		}
	}
	if r.Split == "" {
		return r.convert(text, n)
	}
	if head, last, ok := strings.Cut(text, r.Last); ok && r.Last != "" {
		// In "Trinidad and Tobago, Peru and Chile", it is also a part of an item.
		if strings.Contains(last, r.Last) || strings.Contains(last, r.Split) {
			return nil, false
		}
		text = head + r.Split + last
	}
	var items []any
	for piece := range strings.SplitSeq(text, r.Split) {
		if piece = strings.TrimSpace(piece); piece != "" {
			item, ok := r.convert(piece, n)
			if !ok {
				return nil, false
			}
			items = append(items, item)
		}
	}
	return items, len(items) > 0
}

func (r *reader) convert(text string, n dom.Node) (any, bool) {
	switch r.As {
	case asNumber:
		return r.number(literal.Numbers(literal.ASCIIDigits(text)), text)
	case asDate, asTime:
		return r.date(literal.Dates(literal.ASCIIDigits(text)), n)
	case asURL:
		address := n.Resolve(text)
		return address, address != "" && !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "javascript:")
	case asEmail:
		text = spellEmail(text)
		return text, strings.Count(text, "@") == 1 && !strings.Contains(text, " ")
	case asLower:
		return strings.ToLower(text), true
	case asUpper:
		return strings.ToUpper(text), true
	}
	return text, true
}

func (r *reader) number(found []literal.Number, text string) (any, bool) {
	if len(found) == 0 || len(found) > 1 && r.Cut == nil || r.Style == "" {
		return nil, false
	}
	value, ok := found[0].Value(r.Style[0])
	switch r.Scale {
	case scaleCents:
		value, ok = literal.Shift(value, -2), ok && !strings.Contains(value, ".")
	case scaleOwed:
		if strings.Contains(text[:min(found[0].From, len(text))], "(") && strings.HasSuffix(text, ")") {
			value = "-" + strings.TrimPrefix(value, "-")
		}
	case scaleShort:
		value = literal.Shift(value, found[0].Magnitude())
	}
	return json.Number(value), ok
}

func (r *reader) date(found []literal.Date, n dom.Node) (any, bool) {
	if len(found) == 0 || len(found) > 1 && r.Cut == nil {
		return nil, false
	}
	value, ok := found[0].Value(r.Style, language(n.Page()))
	if r.As == asTime {
		clock, hasClock := found[0].Time()
		return value + clock, ok && hasClock
	}
	return value, ok
}

func language(page *dom.Page) string {
	if html := page.Root().First(); html.OK() {
		return html.Attr("lang")
	}
	return ""
}

var (
	spelledAt  = regexp.MustCompile(`(?i) ?[\[({<] ?(?:at|ät|@) ?[\])}>] ?| (?:at|@) `)
	spelledDot = regexp.MustCompile(`(?i) ?[\[({<] ?(?:dot|punkt|\.) ?[\])}>] ?| dot `)
)

// spellEmail undoes "info [at] example [dot] com".
func spellEmail(text string) string {
	return spelledDot.ReplaceAllString(spelledAt.ReplaceAllString(text, "@"), ".")
}

// wordsKey tells "3 left" from "0 left", but not from "12 left". A lone number up
// to 5 stands for itself, as a grade may.
func wordsKey(text string) string {
	key := form(text)
	if count, err := strconv.Atoi(text); err == nil && count > 5 || key != "#" && indexWord(text, "0") < 0 && len(text) > len("5 of 5") {
		return key
	}
	return text
}

func (r *reader) String() string {
	var words []string
	if r.Cut != nil {
		words = append(words, r.Cut.String())
	}
	if r.Split != "" {
		words = append(words, fmt.Sprintf("split at %q", r.Split))
	}
	if r.Last != "" {
		words = append(words, fmt.Sprintf("and at %q", r.Last))
	}
	if r.As != "" {
		words = append(words, strings.Join(strings.Fields(fmt.Sprint("as ", r.As, " ", styleNames[r.Style], " ", r.Scale)), " "))
	}
	if r.Words != nil {
		table, _ := json.Marshal(r.Words) // it holds only what JSON gave
		words = append(words, "meaning "+string(table))
	}
	return strings.Join(words, ", ")
}

var styleNames = map[string]string{
	".": "(1,234.5)", ",": "(1.234,5)", "dmy": "(day first)", "mdy": "(month first)", "ymd": "(year first)",
}

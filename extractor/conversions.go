package extractor

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// A conversion makes a typed or normalised value of a text. To add one, add an entry to conversions: learning, replay,
// grounding and "rote recipes show" all go by that table.
type conversion struct {
	code string // recipes store it, so it must not change
	name string // for people
	// numeric is set if it gives a json.Number, and not a string.
	numeric bool
	// format, if set, is the schema's format for such values, which pages write with digits in ways of their own.
	format string
	// convert returns the value in text, which is n's. It runs on every replay.
	convert func(r *parser, text string, n dom.Node) (any, bool)
	// propose returns parsers that might make want of text. Learning drops those that do not.
	propose func(want, text string, from textSource) []parser
	// holds, if set, reports whether a page spells a value anywhere. Without it, a value that is not among the page's
	// words counts as invented.
	holds func(w *pageContent, value string) bool
}

// The codes of the conversions.
const (
	asNumber = "number"
	asDate   = "date"
	asTime   = "date-time"
	asURL    = "url"
	asEmail  = "email"
)

// conversions are proposed in this order, until one has a parser to offer.
var conversions = []conversion{
	{code: asURL, name: "url", convert: toURL, propose: urlParsers},
	caseConversion("lower", "lower case", strings.ToLower),
	caseConversion("upper", "upper case", strings.ToUpper),
	{code: asEmail, name: "email", convert: toEmail, propose: emailParsers},
	{code: asDate, name: "date", format: "date", convert: toDate, propose: dateParsers(asDate), holds: holdsDate},
	{code: asTime, name: "date-time", format: "date-time", convert: toDate, propose: dateParsers(asTime)},
	{code: asNumber, name: "number", numeric: true, convert: toNumber, propose: numberParsers, holds: holdsNumber},
}

// conversion returns nil for a parser that takes the text as it is.
func (p *parser) conversion() *conversion {
	for i := 0; p.As != "" && i < len(conversions); i++ {
		if conversions[i].code == p.As {
			return &conversions[i]
		}
	}
	return nil
}

func (p *parser) convert(text string, n dom.Node) (any, bool) {
	if c := p.conversion(); c != nil {
		return c.convert(p, text, n)
	}
	return text, true
}

// isConverted reports whether a page may spell a value of the shape in another way.
func isConverted(shape *task.Shape) bool {
	return shape.Kind == task.Number || shape.Kind == task.Integer ||
		shape.Format != "" && slices.ContainsFunc(conversions, func(c conversion) bool { return c.format == shape.Format })
}

// parsersFor proposes parsers that might make value of text. Those that take it as it is written rule out the
// conversions, unless the schema has a format.
func parsersFor(shape *task.Shape, value any, text string, from textSource) (parsers []parser) {
	want, isText := value.(string)
	number, isNumber := value.(json.Number)
	if list, isList := value.([]any); isList {
		return splitParsers(list, text)
	} else if isNumber {
		want = string(number)
	} else if isText && !isLinkIn(want, text, from) {
		parsers = verbatimParsers(want, text, from)
	}
	for _, c := range conversions {
		if (isText || isNumber) && c.numeric == isNumber && (len(parsers) == 0 || c.format != "" && isConverted(shape)) {
			parsers = append(c.propose(want, text, from), parsers...)
		}
	}
	return parsers
}

// holdsConverted reports whether the page spells a value in a way that some conversion reads.
func (pc *pageContent) holdsConverted(value string, numeric bool) bool {
	return slices.ContainsFunc(conversions, func(c conversion) bool {
		return c.numeric == numeric && c.holds != nil && c.holds(pc, value)
	})
}

func isLinkIn(want, text string, from textSource) bool {
	return isAddress(want) && !strings.HasPrefix(want, "/") && (from.Attr != "" || !strings.Contains(text, " "))
}

func toURL(_ *parser, text string, n dom.Node) (any, bool) {
	address := n.Resolve(text)
	return address, address != "" && !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "javascript:")
}

func urlParsers(want, text string, from textSource) []parser {
	if !isLinkIn(want, text, from) {
		return nil
	}
	return []parser{{As: asURL}, {}}
}

func caseConversion(code, name string, change func(string) string) conversion {
	return conversion{
		code: code, name: name,
		convert: func(_ *parser, text string, _ dom.Node) (any, bool) { return change(text), true },
		propose: func(want, text string, _ textSource) []parser {
			if !strings.EqualFold(text, want) || change(text) != want {
				return nil
			}
			return []parser{{As: code}}
		},
	}
}

func toEmail(_ *parser, text string, _ dom.Node) (any, bool) {
	text = spellEmail(text)
	return text, strings.Count(text, "@") == 1 && !strings.Contains(text, " ")
}

func emailParsers(want, text string, _ textSource) []parser {
	local, _, ok := strings.Cut(want, "@")
	if !ok || indexWord(text, local) < 0 {
		return nil
	}
	parsers := []parser{{As: asEmail}}
	for _, after := range delimitersBefore(text, indexWord(text, local)) {
		parsers = append(parsers, parser{As: asEmail, Cut: &cut{After: after}})
	}
	return parsers
}

var (
	spelledAt  = regexp.MustCompile(`(?i) ?[\[({<] ?(?:at|ät|@) ?[\])}>] ?| (?:at|@) `)
	spelledDot = regexp.MustCompile(`(?i) ?[\[({<] ?(?:dot|punkt|\.) ?[\])}>] ?| dot `)
)

// spellEmail undoes "info [at] example [dot] com".
func spellEmail(text string) string {
	return spelledDot.ReplaceAllString(spelledAt.ReplaceAllString(text, "@"), ".")
}

func toNumber(p *parser, text string, _ dom.Node) (any, bool) {
	return p.number(literal.Numbers(literal.ASCIIDigits(text)), text)
}

// The scales of a number.
const (
	scaleCents    = "cents" // it has lost its decimal mark
	scaleShort    = "short" // it may end in "k" or "million"
	scaleBrackets = "brackets"
)

func (p *parser) number(found []literal.Number, text string) (any, bool) {
	if len(found) == 0 || len(found) > 1 && p.Cut == nil || p.Style == "" {
		return nil, false
	}
	value, ok := found[0].Value(p.Style[0])
	switch p.Scale {
	case scaleCents:
		value, ok = literal.Shift(value, -2), ok && !strings.Contains(value, ".")
	case scaleBrackets:
		if strings.Contains(text[:min(found[0].From, len(text))], "(") && strings.HasSuffix(text, ")") {
			value = "-" + strings.TrimPrefix(value, "-")
		}
	case scaleShort:
		value = literal.Shift(value, found[0].Magnitude())
	}
	return json.Number(value), ok
}

func numberParsers(want, text string, _ textSource) (parsers []parser) {
	text = literal.ASCIIDigits(text)
	numbers := literal.Numbers(text)
	for _, scale := range []string{"", scaleShort, scaleCents, scaleBrackets} {
		for _, number := range numbers {
			for _, style := range []string{".", ","} {
				p := parser{As: asNumber, Style: style, Scale: scale}
				if got, ok := p.number([]literal.Number{number}, text); ok && equal(got, json.Number(want)) {
					parsers = append(parsers, p.at(text, number.From, len(numbers))...)
				}
			}
		}
		if len(parsers) > 0 {
			break
		}
	}
	return parsers
}

func holdsNumber(pc *pageContent, number string) bool {
	return pc.numbers()[strings.TrimPrefix(number, "-")]
}

func toDate(p *parser, text string, n dom.Node) (any, bool) {
	found := literal.Dates(literal.ASCIIDigits(text))
	if len(found) == 0 || len(found) > 1 && p.Cut == nil {
		return nil, false
	}
	value, ok := found[0].Value(p.Style, language(n.Page()))
	if p.As == asTime {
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

func dateParsers(as string) func(want, text string, _ textSource) []parser {
	return func(want, text string, _ textSource) (parsers []parser) {
		hasClock := len(want) > len(time.DateOnly)
		if len(want) < len(time.DateOnly) || want[4] != '-' || want[7] != '-' || hasClock != (as == asTime) {
			return nil
		}
		text = literal.ASCIIDigits(text)
		dates := literal.Dates(text)
		for _, date := range dates {
			for _, order := range literal.Orders {
				parsers = append(parsers, parser{As: as, Style: order}.at(text, date.From, len(dates))...)
			}
		}
		return parsers
	}
}

func holdsDate(pc *pageContent, value string) bool {
	return len(value) >= len(time.DateOnly) && pc.dates()[value[:len(time.DateOnly)]]
}

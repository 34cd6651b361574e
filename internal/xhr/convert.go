package xhr

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// A conversion is what a script, and then the recipe, may do to a value on its way from a reply to a result.
type conversion struct {
	code string // recipes store it
	use  use
	// convert is given a text that is not empty.
	convert func(text string, p *Page) (string, bool)
}

// A use is what a conversion's texts can be.
type use uint8

const (
	forRequest use = 1 << iota // a part of a request
	forPart                    // a part of a text
	forText
	forNumber
	forDate
)

var (
	conversions []conversion
	byCode      = map[string]conversion{}
)

func init() {
	add := func(code string, u use, convert func(string, *Page) (string, bool)) {
		byCode[code] = conversion{code, u, convert}
		conversions = append(conversions, byCode[code])
	}
	always := func(change func(string) string) func(string, *Page) (string, bool) {
		return func(text string, _ *Page) (string, bool) { return change(text), true }
	}
	add("", forRequest|forText, always(func(text string) string { return text }))
	add("text", forText|forPart, always(dom.Squeeze))
	add("lines", forText, always(strings.TrimSpace))
	add("lower", forText|forPart, always(func(text string) string { return strings.ToLower(dom.Squeeze(text)) }))
	add("upper", forText|forPart, always(func(text string) string { return strings.ToUpper(dom.Squeeze(text)) }))
	add("escaped", forPart, always(func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }))
	add("html", forText|forPart, always(asHTML(dom.Node.Text)))
	add("html lines", forText, always(asHTML(func(n dom.Node) string { return n.Lines(false) })))
	add("url", forText, func(text string, p *Page) (string, bool) { return p.HTML.Root().Resolve(text), true })
	for _, power := range []int{0, -2, -3, 2} {
		for _, places := range []int{-1, 0, 1, 2} {
			add(fmt.Sprintf("number %d %d", power, places), forNumber, func(text string, _ *Page) (string, bool) {
				n, ok := scaled(text, power, places)
				return literal.Canonical(n), ok
			})
		}
		add(fmt.Sprint("money ", power), forPart, func(text string, _ *Page) (string, bool) {
			n, ok := scaled(text, power, 2)
			return n, ok && len(n) <= len("999.99") // past that it may be grouped, and nothing says how
		})
	}
	for _, mark := range []byte{'.', ','} {
		add("number with "+string(mark), forNumber, func(text string, _ *Page) (string, bool) {
			if found := literal.Numbers(text); len(found) == 1 && len(text) <= maxLabel {
				return found[0].Value(mark)
			}
			return "", false
		})
	}
	for _, zone := range []string{"own", "utc", "local"} {
		for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04:00", time.RFC3339} {
			add(zone+" "+layout, forDate, func(text string, p *Page) (string, bool) {
				t, ok := timeOf(text, p.Now.Location())
				switch zone {
				case "utc":
					t = t.UTC()
				case "local":
					t = t.In(p.Now.Location())
				}
				return t.Format(layout), ok
			})
		}
	}
}

func asHTML(textOf func(dom.Node) string) func(string) string {
	return func(text string) string {
		if !strings.ContainsAny(text, "<&") {
			return dom.Squeeze(text)
		}
		return textOf(dom.Parse("", text).Root())
	}
}

var plainNumber = regexp.MustCompile(`^-?\d{1,30}(\.\d{1,30})?$`)

// scaled multiplies a number by a power of ten, and rounds it unless places is negative. It fails for one that lies
// halfway, which scripts round in either direction.
func scaled(text string, power, places int) (string, bool) {
	if !plainNumber.MatchString(text) {
		return "", false
	}
	if text = literal.Shift(text, power); places < 0 {
		return text, true
	}
	if _, fraction, _ := strings.Cut(text, "."); len(fraction) == places+1 && fraction[places] == '5' {
		return "", false
	}
	n, _ := new(big.Rat).SetString(text)
	return n.FloatString(places), true
}

// timeOf reads a time as a script's Date does: in ISO 8601, or as seconds or milliseconds since 1970.
func timeOf(text string, local *time.Location) (time.Time, bool) {
	if len(text) < len("999999999") || len(text) > len(time.RFC3339Nano) || text[0] < '1' || text[0] > '9' {
		return time.Time{}, false
	}
	if n, err := json.Number(text).Int64(); err == nil {
		if len(text) <= len("9999999999") {
			n *= 1000
		}
		return time.UnixMilli(n).UTC(), len(text) <= len("9999999999999")
	}
	if t, err := time.Parse(time.DateOnly, text); err == nil {
		return t, true
	}
	text = strings.Replace(text, " ", "T", 1)
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, true
	}
	t, err := time.ParseInLocation("2006-01-02T15:04:05", text, local)
	return t, err == nil
}

package xhr

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/internal/literal"
)

const (
	maxHoles = 3
	// maxSpans is how many places in a text are tried as holes, and maxReadings how many readings one value may get.
	maxSpans    = 10
	maxReadings = 300
)

// A reading is one way to make a text of a page's inputs: Texts, with the value of a hole between each two.
type reading struct {
	Texts []string `json:"texts"`
	Holes []hole   `json:"holes,omitempty"`
}

type hole struct {
	From source `json:"from"`
	As   string `json:"as,omitempty"`
}

// text returns "" if a hole has no value. It fails if one has a value that it cannot take.
func (r reading) text(v any, p *Page) (string, bool) {
	out := r.Texts[0]
	for i, h := range r.Holes {
		value := h.From.in(v)
		text := textOf(value)
		if text == "" {
			return "", value == nil || value == ""
		}
		c, ok := byCode[h.As]
		if ok {
			text, ok = c.convert(text, p)
		}
		// Between quotes, as in a query's own language, such a value would be taken for more of the query.
		if !ok || strings.ContainsAny(r.Texts[i], `"'`) && strings.ContainsAny(text, `"'\`) {
			return "", false
		}
		out += text + r.Texts[i+1]
	}
	return out, true
}

// from reports whether a hole is filled from one of the roots.
func (r reading) from(roots ...string) bool {
	return slices.ContainsFunc(r.Holes, func(h hole) bool { return len(h.From) > 0 && slices.Contains(roots, h.From[0].Key) })
}

func (r reading) String() string {
	out := r.Texts[0]
	for i, h := range r.Holes {
		if len(r.Holes) == 1 && out+r.Texts[1] == "" {
			return h.From.String()
		}
		out += "{" + h.From.String() + "}" + r.Texts[i+1]
	}
	return out
}

// A span is a part of a text that some holes can fill.
type span struct {
	from, to int
	holes    []hole
}

// wholeReadings returns those that make want of one value in v.
func wholeReadings(want string, u use, v any, p *Page) (readings []reading) {
	walk(v, nil, func(value any, t trail) {
		text := textOf(value)
		if _, isBool := value.(bool); text == "" || isBool && u&forRequest == 0 || len(readings) >= maxReadings {
			return
		}
		var sources []source
		for _, c := range conversions {
			if c.use&u == 0 {
				continue
			}
			if got, ok := c.convert(text, p); ok && got == want {
				if sources == nil {
					sources = t.sources()
				}
				for _, s := range sources {
					readings = append(readings, reading{Texts: []string{"", ""}, Holes: []hole{{s, c.code}}})
				}
			}
		}
	})
	return readings
}

// composedReadings returns those that make want of values in v, with at most maxText bytes of their own.
func composedReadings(want string, u use, maxText int, v any, p *Page) (readings []reading) {
	spans := spansIn(want, u, v, p)
	// Those with fewer holes come first, so that they are not the ones that are left out.
	var compose func(holes, at int, r reading)
	compose = func(holes, at int, r reading) {
		if holes == 0 {
			r.Texts = append(slices.Clip(r.Texts), want[at:])
			if own := len(strings.Join(r.Texts, "")); own <= maxText && (own > 0 || len(r.Holes) > 1) {
				readings = append(readings, r)
			}
			return
		}
		for _, s := range spans {
			for _, h := range s.holes[:min(len(s.holes), maxSources/(len(r.Holes)+holes)/(len(r.Holes)+holes))] {
				if s.from >= at && len(readings) < maxReadings && len(strings.Join(r.Texts, ""))+s.from-at <= maxText {
					texts := append(slices.Clip(r.Texts), want[at:s.from])
					compose(holes-1, s.to, reading{texts, append(slices.Clip(r.Holes), h)})
				}
			}
		}
	}
	for holes := 1; holes <= maxHoles; holes++ {
		compose(holes, 0, reading{})
	}
	return readings
}

// spansIn returns the longest parts of want that values in v spell.
func spansIn(want string, u use, v any, p *Page) (spans []*span) {
	walk(v, nil, func(value any, t trail) {
		text := textOf(value)
		if _, isBool := value.(bool); text == "" || isBool || len(text) > len(want)+maxLabel {
			return
		}
		for _, c := range conversions {
			if c.use&u == 0 {
				continue
			}
			got, ok := c.convert(text, p)
			for from := 0; ok && got != ""; from++ {
				at := strings.Index(want[from:], got)
				if at < 0 {
					break
				}
				if from += at; splitsWord(want, from) || splitsWord(want, from+len(got)) {
					continue
				}
				i := slices.IndexFunc(spans, func(s *span) bool { return s.from == from && s.to == from+len(got) })
				if i < 0 {
					i, spans = len(spans), append(spans, &span{from: from, to: from + len(got)})
				}
				if len(spans[i].holes) < maxSources {
					for _, s := range t.sources() {
						spans[i].holes = append(spans[i].holes, hole{s, c.code})
					}
				}
			}
		}
	})
	slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Compare(b.to-b.from, a.to-a.from) })
	return spans[:min(len(spans), maxSpans)]
}

// splitsWord reports whether a place in a text lies between two letters, or two digits.
func splitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
	return isWordRune(before) && isWordRune(after) && isDigit(before) == isDigit(after)
}

// equal reports whether two values are the same in a result.
func equal(a, b any) bool {
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		return ok && literal.Canonical(string(a)) == literal.Canonical(string(b))
	case []any:
		other, ok := b.([]any)
		return (ok || b == nil) && slices.EqualFunc(a, other, equal)
	case map[string]any:
		other, ok := b.(map[string]any)
		for key, value := range other {
			ok = ok && (value == nil || a[key] != nil)
		}
		for key, value := range a {
			ok = ok && equal(value, other[key])
		}
		return ok
	case nil:
		list, isList := b.([]any)
		return b == nil || isList && len(list) == 0
	}
	return a == b
}

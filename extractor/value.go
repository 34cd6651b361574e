package extractor

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// same reports whether two values mean the same.
func same(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && (a == b || sameInstant(a, b) || sameButForBreaks(a, b))
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || literal.Canonical(string(a)) == literal.Canonical(string(b)))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, same)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, same)
	}
	return a == b
}

func sameButForBreaks(a, b string) bool {
	return (strings.Contains(a, "\n") || strings.Contains(b, "\n")) && dom.Squeeze(a) == dom.Squeeze(b)
}

func sameInstant(a, b string) bool {
	if len(a) < len(time.DateTime) || a[len(time.DateOnly)] != 'T' {
		return false
	}
	x, errX := time.Parse(time.RFC3339, a)
	y, errY := time.Parse(time.RFC3339, b)
	return errX == nil && errY == nil && x.Equal(y)
}

// alike reports whether two values differ at most in the case, spacing and
// punctuation of their words, which a model does not always keep.
func alike(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && (same(a, b) || !isFigure(a) && fold(a) == fold(b))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, alike)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, alike)
	}
	return same(a, b)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasWord(s string) bool { return strings.ContainsFunc(s, isWordRune) }

// fold keeps only the letters and digits of s, in lower case.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if isWordRune(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// isFigure reports whether text is mostly a number: a price, a date, a size.
func isFigure(text string) bool {
	digits, letters := 0, 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		} else if unicode.IsLetter(r) {
			if letters++; letters > 12 {
				return false
			}
		}
	}
	return digits > 0 && (letters <= 3 || isMoney(text))
}

func isMoney(text string) bool { return literal.Currency(text) != "" }

// form returns text with each number as "#", so that "$1,299.00" and "$5" have
// one form.
func form(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' }) {
		return text
	}
	return string(appendForm(make([]byte, 0, 64), text))
}

func appendForm(out []byte, text string) []byte {
	for i := range len(text) {
		c, inNumber := text[i], len(out) > 0 && out[len(out)-1] == '#'
		switch {
		case isDigit(c) && !inNumber:
			out = append(out, '#')
		case isDigit(c), inNumber && (c == '.' || c == ',') && i+1 < len(text) && isDigit(text[i+1]):
		default:
			out = append(out, c)
		}
	}
	return out
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// indexWord returns where value first stands in text without splitting a word
// or a number, or -1. Scripts that use no spaces may be split anywhere.
func indexWord(text, value string) int { return literal.IndexApart(text, value, oneWord, oneWord) }

func oneWord(a, b rune) bool {
	spaced := func(r rune) bool {
		return unicode.IsLetter(r) && (r < 0x0E00 || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
	}
	return spaced(a) && spaced(b) || unicode.IsDigit(a) && unicode.IsDigit(b)
}

// shorten cuts text to about n bytes, for messages and evidence.
func shorten(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}

func quote(v any) string {
	if s, ok := v.(string); ok {
		return fmt.Sprintf("%q", shorten(s, 80))
	}
	return shorten(fmt.Sprint(v), 80)
}

var placeholders = []string{"", "na", "none", "null", "undefined", "unknown", "tbd", "tba", "notavailable", "notspecified", "loading"}

// isPlaceholder reports whether text, or its form, is likely to stand for no value.
func isPlaceholder(text string) bool {
	return (len(text) <= len("not specified…") && slices.Contains(placeholders, fold(text)) || strings.Contains(text, "{{")) && !strings.Contains(text, "#")
}

package extractor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/weburl"
)

// equal reports whether two values mean the same.
func equal(a, b any) bool { return equalBy(a, b, equalText) }

// equalText overlooks line breaks, the zone in which a time is written, and how an address is spelled.
func equalText(a, b string) bool {
	return a == b || sameInstant(a, b) || sameAddress(a, b) ||
		(strings.Contains(a, "\n") || strings.Contains(b, "\n")) && dom.Squeeze(a) == dom.Squeeze(b)
}

func equalBy(a, b any, texts func(a, b string) bool) bool {
	if isBlank(a) && isBlank(b) { // only a data page gives an empty text, and models differ on whether that is null
		return true
	}
	inner := func(a, b any) bool { return equalBy(a, b, texts) }
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && texts(a, b)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && (a == b || literal.Canonical(string(a)) == literal.Canonical(string(b)))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, inner)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, inner)
	}
	return a == b
}

// sameAddress holds for two spellings that a browser takes for one, such as with a space and with %20.
func sameAddress(a, b string) bool {
	if !strings.HasPrefix(a, "http") || !strings.HasPrefix(b, "http") {
		return false
	}
	clean := weburl.Clean(a)
	return clean != "" && clean == weburl.Clean(b)
}

func sameInstant(a, b string) bool {
	if len(a) < len(time.DateTime) || a[len(time.DateOnly)] != 'T' {
		return false
	}
	x, errX := time.Parse(time.RFC3339, a)
	y, errY := time.Parse(time.RFC3339, b)
	return errX == nil && errY == nil && x.Equal(y)
}

// similar reports whether two values differ at most in the case, spacing and punctuation of their words, which a model
// does not always keep.
func similar(a, b any) bool {
	return equalBy(a, b, func(a, b string) bool { return equalText(a, b) || !isFigure(a) && fold(a) == fold(b) })
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return dom.IsLetter(byte(r)) || isDigit(byte(r))
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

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

// maskNumbers returns text with each number as "#", so that "$1,299.00" and "$5" are both "$#".
func maskNumbers(text string) string {
	if !hasDigit(text) {
		return text
	}
	return string(appendMasked(make([]byte, 0, 64), text))
}

func appendMasked(out []byte, text string) []byte {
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

func hasDigit(text string) bool {
	for i := range len(text) {
		if isDigit(text[i]) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// indexWord returns where value first stands in text without splitting a word or a number, or -1. Scripts that use no
// spaces may be split anywhere.
func indexWord(text, value string) int { return literal.IndexApart(text, value, oneWord, oneWord) }

func oneWord(a, b rune) bool {
	spaced := func(r rune) bool {
		return unicode.IsLetter(r) &&
			(r < 0x0E00 || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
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
	return shorten(strings.ReplaceAll(fmt.Sprint(v), "\t", " "), 80)
}

var placeholders = append(strings.Fields("na none null undefined unknown tbd tba notavailable notspecified loading"), "")

// isPlaceholder reports whether text, masked or not, is likely to stand for no value.
func isPlaceholder(text string) bool {
	return (len(text) <= len("not specified…") && slices.Contains(placeholders, fold(text)) ||
		strings.Contains(text, "{{")) && !strings.Contains(text, "#")
}

// withValue returns a copy of data that has value at path.
func withValue(data any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	record, _ := data.(map[string]any)
	record = maps.Clone(record)
	put(&record, path[0], withValue(record[path[0]], path[1:], value))
	return record
}

func asList(value any) []any {
	if list, ok := value.([]any); ok {
		return list
	}
	return []any{value}
}

func isWords(v any) bool {
	text, ok := v.(string)
	return ok && !isFigure(text) && !isAddress(text)
}

// isVoid reports whether v has no value anywhere in it.
func isVoid(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return !anyOf(maps.Values(v), func(item any) bool { return !isVoid(item) })
	case []any:
		return len(v) == 0
	}
	return isBlank(v)
}

func isAddress(v any) bool {
	text, _ := v.(string)
	return strings.Contains(text, "://") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "mailto:") ||
		strings.HasPrefix(text, "tel:")
}

// union returns a sorted set of the items of set and more.
func union[T cmp.Ordered](set []T, more ...T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(set, more))))
}

func has[T cmp.Ordered](sorted []T, v T) bool {
	_, found := slices.BinarySearch(sorted, v)
	return found
}

// minus returns the hashes that are not in the sorted set.
func minus(hashes, sorted []uint32) []uint32 {
	return except(hashes, func(v uint32) bool { return has(sorted, v) })
}

func subset(part, whole []uint32) bool {
	return !slices.ContainsFunc(part, func(v uint32) bool { return !has(whole, v) })
}

// anyOf is slices.ContainsFunc for an iterator.
func anyOf[T any](items iter.Seq[T], is func(T) bool) bool {
	for item := range items {
		if is(item) {
			return true
		}
	}
	return false
}

// appendNew appends an item unless the list has it.
func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func count[T comparable](list []T, item T) (n int) {
	for _, other := range list {
		if other == item {
			n++
		}
	}
	return n
}

// put sets a key of a map that is made on first use, and returns the value.
func put[K comparable, V any](m *map[K]V, key K, value V) V {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
	return value
}

// except returns a copy of a list, less the items for which drop is true.
func except[T any](list []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), drop)
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// A wordList finds any of a few words, of two bytes or more, in one pass over a text.
type wordList struct {
	words []string
	// first and second have a bit for each word, at the byte that it has in that place.
	first, second [256]uint16
}

func newWordList(words ...string) *wordList {
	l := &wordList{words: words}
	for i, word := range words {
		l.first[word[0]] |= 1 << (i % 16)
		l.second[word[1]] |= 1 << (i % 16)
	}
	return l
}

func (l *wordList) in(text string) bool {
	for i := 1; i < len(text); i++ {
		if l.first[text[i-1]]&l.second[text[i]] != 0 &&
			slices.ContainsFunc(l.words, func(word string) bool { return strings.HasPrefix(text[i-1:], word) }) {
			return true
		}
	}
	return false
}

package wire

import (
	"bytes"
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rote/rote/internal/literal"
)

// A Value is something that was entered into a form, and so should be in its request.
type Value struct {
	// Label is how a person knows the field, and Name what its markup calls it.
	Label, Name string
	// Texts are its spellings, of which any will do.
	Texts []string
	// Day is set if it is a date.
	Day time.Time
	// File holds the first bytes of a file.
	File []byte
	// Choice is set for an option of a list, which a script may send by a code of its own.
	// It is looked for only in a field of its Name.
	Choice bool
}

// Blank reports a value that leaves no trace to look for.
func (v Value) Blank() bool {
	return len(v.File) == 0 && !slices.ContainsFunc(v.Texts, func(text string) bool { return len(words(text)) > 0 })
}

// Opaque reports a body that cannot be read, and so may hold any value.
func (q *Request) Opaque() bool { return q.opaque }

// Names reports whether the request has a field of the value's name.
func (q *Request) Names(v Value) bool {
	return slices.ContainsFunc(q.Fields, func(f Field) bool { return SameName(f.Name, v.Name) })
}

// Carries reports whether the request holds a value, allowing for what pages do to one
// without changing it: letter case, punctuation, escapes, and the format of a number or a date.
func (q *Request) Carries(v Value) bool {
	if len(v.File) > 0 {
		return q.carriesFile(v)
	}
	if v.Choice {
		named := slices.DeleteFunc(slices.Clone(q.Fields), func(f Field) bool { return !SameName(f.Name, v.Name) })
		return slices.ContainsFunc(v.Texts, newHaystack(named).has)
	}
	if q.whole == nil {
		q.whole = newHaystack(append(slices.Clip(q.Fields), Field{Value: q.path}))
	}
	givesDay := func(text string) bool { return literal.GivesDay(norm.NFKD.String(text), v.Day) }
	return slices.ContainsFunc(v.Texts, q.whole.has) || !v.Day.IsZero() && slices.ContainsFunc(q.whole.texts, givesDay)
}

func (q *Request) carriesFile(v Value) bool {
	// A picture may have been made smaller on the way.
	sent := func(f Field) bool {
		return f.file && (strings.Contains(f.Value, v.Texts[0]) || SameName(f.Name, v.Name) ||
			strings.HasPrefix(f.Value, "the file blob,"))
	}
	encoded := base64.StdEncoding.EncodeToString(v.File[:len(v.File)/3*3])
	return bytes.Contains(q.body, v.File) || slices.ContainsFunc(q.Fields, func(f Field) bool {
		return sent(f) || strings.Contains(f.Value, string(v.File)) || encoded != "" && strings.Contains(f.Value, encoded)
	})
}

var (
	jsonEscape = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\[nrt]`)
	number     = regexp.MustCompile(`^[-+]?[\d\s.,'\x{a0}\x{202f}]+$`)
	numbers    = regexp.MustCompile(`\d+([.,]\d+)*`)
)

// decodings returns a field's text, and what it may be an encoding of.
func decodings(text string) []string {
	all := []string{text}
	plain := jsonEscape.ReplaceAllStringFunc(html.UnescapeString(text), func(escape string) string {
		r, _ := strconv.ParseInt(escape[2:], 16, 32) // a line break parts words as NUL does
		return string(rune(r))
	})
	if twice, err := url.QueryUnescape(plain); err == nil {
		plain = twice
	}
	if plain != text {
		all = append(all, plain)
	}
	if data, err := base64.StdEncoding.DecodeString(text); err == nil && utf8.Valid(data) {
		all = append(all, string(data))
	}
	return all
}

// words splits a text at all but letters and digits, less its accents and the zeros that lead a number.
func words(text string) []string {
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
	list := literal.Words(bare)
	for i, w := range list {
		if strings.Trim(w, "0123456789") == "" {
			list[i] = w[min(len(w)-len(strings.TrimLeft(w, "0")), len(w)-1):]
		}
	}
	return list
}

// figures are a number's digits whatever its marks and its unit: 1.50 is 1,5 and 150 cents.
func figures(text string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text), "0")
}

// A field that groups thousands with points shows such a number as it was typed, and sends a thousand times as much.
var threeDecimals = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)

// hasDecimal reports a text that has a number with its decimal mark in place, whichever mark that is.
func hasDecimal(text, number string) bool {
	want := literal.Canonical(strings.TrimLeft(number, "+-"))
	return slices.ContainsFunc(numbers.FindAllString(text, -1), func(run string) bool {
		sent := append(strings.Split(run, ","), strings.Replace(run, ",", ".", 1))
		return slices.ContainsFunc(sent, func(n string) bool { return literal.Canonical(n) == want })
	})
}

// A haystack is the texts of a request, ready to be searched.
type haystack struct {
	texts          []string
	joined         string
	words, figures map[string]bool
	// legacy is set if a text is not UTF-8, as from a page in Shift JIS. Only ASCII can then be compared.
	legacy bool
}

func newHaystack(fields []Field) *haystack {
	h := &haystack{words: map[string]bool{}, figures: map[string]bool{}}
	for _, f := range fields {
		h.texts = append(h.texts, decodings(f.Value)...)
	}
	var joined strings.Builder
	for _, text := range h.texts {
		h.legacy = h.legacy || !utf8.ValidString(text)
		for _, w := range words(text) {
			h.words[w] = true
			joined.WriteString(w)
		}
		joined.WriteByte(' ')
		// The digits of a token would match any small number.
		if !isToken(text) {
			for _, n := range numbers.FindAllString(text, -1) {
				h.figures[figures(n)] = true
			}
		}
		if number.MatchString(text) {
			h.figures[figures(text)] = true
		}
	}
	h.joined = joined.String()
	return h
}

func (h *haystack) has(text string) bool {
	const distinct = 4 // bytes: a shorter word is too likely to be part of another
	wanted := words(text)
	whole := strings.Join(wanted, "")
	switch {
	case whole == "":
		return false
	case threeDecimals.MatchString(text) && h.words[strings.Replace(strings.TrimLeft(text, "+-"), ".", "", 1)]:
		return slices.ContainsFunc(h.texts, func(sent string) bool { return hasDecimal(sent, text) })
	case number.MatchString(text) && h.figures[figures(text)], len(whole) >= distinct && strings.Contains(h.joined, whole):
		return true
	case h.legacy && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }):
		return true
	}
	return !slices.ContainsFunc(wanted, func(w string) bool {
		return !h.words[w] && (len(w) < distinct && utf8.RuneCountInString(w) == len(w) || !strings.Contains(h.joined, w))
	})
}

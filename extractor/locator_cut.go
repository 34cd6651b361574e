package extractor

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// cut takes the part of a text between two delimiters. A delimiter with no text is the text's start or end.
type cut struct {
	After  delimiter `json:"after,omitzero"`
	Before delimiter `json:"before,omitzero"`
}

// delimiter is the Nth place where Text stands, or the last if Nth is -1.
type delimiter struct {
	Text string `json:"text"`
	Nth  int    `json:"nth"`
	// Optional lets the delimiter be missing.
	Optional bool `json:"optional,omitempty"`
	// Drops, if set, is the wordShape of what the delimiter cuts away. Before or after anything else, it counts as
	// missing.
	Drops string `json:"drops,omitempty"`
}

const (
	maxDelimiterLen = 40
	maxDelimiterNth = 6
)

// split returns the part with what is cut away on each side, delimiters included. All are "" if a delimiter is missing.
func (c *cut) split(text string) (before, part, after string) {
	if at := c.After.index(text); at >= 0 && c.After.drops(text[:at]) {
		before, text = text[:at+len(c.After.Text)], text[at+len(c.After.Text):]
	} else if c.After.needed() {
		return "", "", ""
	}
	if at := c.Before.index(text); at >= 0 && c.Before.drops(text[at+len(c.Before.Text):]) {
		return before, text[:at], text[at:]
	} else if c.Before.needed() {
		return "", "", ""
	}
	return before, text, ""
}

func (d delimiter) drops(text string) bool { return d.Drops == "" || d.Drops == wordShape(text) }

// mayMislead reports whether the delimiter could also be a part of a value. Words are taken not to be, and so is a sign
// between spaces that the text has only once.
func (d delimiter) mayMislead(text string) bool {
	spaced := len(d.Text) > len("  ") && strings.HasPrefix(d.Text, " ") && strings.HasSuffix(d.Text, " ")
	return d.Text != "" && !hasWord(d.Text) && (!spaced || strings.Count(text, d.Text) != 1)
}

func (d delimiter) needed() bool { return d.Text != "" && !d.Optional }

func (d delimiter) index(text string) int {
	if d.Text == "" {
		return -1
	}
	if d.Nth < 0 {
		return strings.LastIndex(text, d.Text)
	}
	at := -len(d.Text)
	for range d.Nth {
		from := at + len(d.Text)
		if at = strings.Index(text[from:], d.Text); at < 0 {
			return -1
		}
		at += from
	}
	return at
}

// weak reports whether the cut only counts spaces, which says little about where a value of another length ends.
func (c *cut) weak() bool { return c != nil && (c.After.Text == " " || c.Before.Text == " ") }

// skips reports whether the cut starts after a label and its colon.
func (c *cut) skips(label string) bool {
	return c != nil && strings.HasSuffix(label+":", strings.TrimSpace(c.After.Text)) && strings.Contains(c.After.Text, ":")
}

// cutsAround proposes cuts that give text[from:to].
func cutsAround(text string, from, to int) (cuts []*cut) {
	for _, after := range delimitersBefore(text, from) {
		for _, before := range delimitersAfter(text[from:], to-from) {
			cuts = append(cuts, &cut{after, before})
		}
	}
	return cuts
}

// delimitersBefore proposes delimiters that end at text[at]: the punctuation there, that and a word, and all that comes
// before.
func delimitersBefore(text string, at int) (marks []delimiter) {
	prefix := text[:at]
	if prefix == "" {
		return []delimiter{{}}
	}
	bare := strings.TrimRightFunc(prefix, notWordRune)
	word := max(len(strings.TrimRightFunc(bare, isWordRune)), len(bare)-maxDelimiterLen/2)
	for word < len(bare) && !utf8.RuneStart(bare[word]) {
		word++
	}
	for _, t := range slices.Compact([]string{prefix[len(bare):], prefix[word:], prefix}) {
		marks = appendDelimiters(marks, t, strings.Count(prefix, t), !strings.Contains(text[at:], t))
	}
	if t := prefix[len(bare):]; t != " " && t != "" && bare != "" && strings.Contains(text[at:], t) &&
		strings.Count(prefix, t) == 1 {
		marks = append(marks, delimiter{Text: t, Nth: 1, Optional: true, Drops: wordShape(bare)})
	}
	return marks
}

// delimitersAfter proposes delimiters that start at text[at].
func delimitersAfter(text string, at int) (marks []delimiter) {
	suffix := text[at:]
	if suffix == "" {
		return []delimiter{{}}
	}
	bare := strings.TrimLeftFunc(suffix, notWordRune)
	punctuation := suffix[:len(suffix)-len(bare)]
	word := strings.ToValidUTF8(suffix[:min(len(suffix)-len(strings.TrimLeftFunc(bare, isWordRune)), maxDelimiterLen/2)], "")
	upToSpace := punctuation[:strings.LastIndexByte(punctuation, ' ')+1]
	for _, t := range slices.Compact([]string{punctuation, upToSpace, word}) {
		if t != " " || t == punctuation {
			marks = appendDelimiters(marks, t, strings.Count(text[:at], t)+1, strings.Count(suffix, t) == 1)
		}
	}
	// A delimiter that values have too is told apart by what follows it.
	if t := punctuation; t != " " && t != "" && bare != "" && strings.Contains(text[:at], t) && strings.Count(suffix, t) == 1 {
		marks = append(marks, delimiter{Text: t, Nth: -1, Optional: true, Drops: wordShape(bare)})
	}
	return marks
}

func appendDelimiters(marks []delimiter, text string, nth int, last bool) []delimiter {
	// Digits belong to some value, and never to a delimiter.
	if text == "" || len(text) > maxDelimiterLen || maskNumbers(text) != text {
		return marks
	}
	if nth <= maxDelimiterNth {
		marks = append(marks, delimiter{Text: text, Nth: nth})
	}
	if last {
		marks = append(marks, delimiter{Text: text, Nth: -1})
	}
	if nth <= maxDelimiterNth && text != " " && !hasWord(text) {
		marks = append(marks, delimiter{Text: text, Nth: nth, Optional: true})
	}
	return marks
}

func notWordRune(r rune) bool { return !isWordRune(r) }

func (c *cut) String() string {
	if c.After.Text == "" && c.Before.Text == "" {
		return "the first"
	}
	return strings.TrimSpace(c.After.describe("after") + " " + c.Before.describe("before"))
}

func (d delimiter) describe(side string) string {
	switch {
	case d.Text == "":
		return ""
	case d.Drops != "":
		return fmt.Sprintf("%s a %q next to a text like %q", side, d.Text, inWords(d.Drops))
	case d.Optional:
		side += " any"
	case d.Nth < 0:
		side += " the last"
	}
	if d.Nth > 1 {
		return fmt.Sprintf("%s %q no. %d", side, d.Text, d.Nth)
	}
	return fmt.Sprintf("%s %q", side, d.Text)
}

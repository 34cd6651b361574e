package extractor

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// cut takes the part of a text between two marks. A mark with no text is the
// text's start or end.
type cut struct {
	After  mark `json:"after,omitzero"`
	Before mark `json:"before,omitzero"`
}

// mark is the Nth place where Text stands, or the last if Nth is -1.
type mark struct {
	Text string `json:"text"`
	Nth  int    `json:"nth"`
	// Optional lets the mark be missing.
	Optional bool `json:"optional,omitempty"`
	// Drops, if set, is the pattern of what the mark cuts away. Before or after anything else, it counts as missing.
	Drops string `json:"drops,omitempty"`
}

const (
	maxMarkLen = 40
	maxMarkNth = 6
)

// apply returns the part, or "" if a mark is missing.
func (c *cut) apply(text string) string {
	_, part, _ := c.split(text)
	return strings.TrimSpace(part)
}

// split returns the part with what is cut away on each side, marks included.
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

func (m mark) drops(text string) bool { return m.Drops == "" || m.Drops == pattern(text) }

// mayMislead reports whether the mark could be a part of a value. Words say what they lead
// up to, and so does a sign between spaces that the text has once.
func (m mark) mayMislead(text string) bool {
	spaced := len(m.Text) > len("  ") && strings.HasPrefix(m.Text, " ") && strings.HasSuffix(m.Text, " ")
	return m.Text != "" && !hasWord(m.Text) && (!spaced || strings.Count(text, m.Text) != 1)
}

func (m mark) needed() bool { return m.Text != "" && !m.Optional }

func (m mark) index(text string) int {
	if m.Text == "" {
		return -1
	}
	if m.Nth < 0 {
		return strings.LastIndex(text, m.Text)
	}
	at := -len(m.Text)
	for range m.Nth {
		from := at + len(m.Text)
		if at = strings.Index(text[from:], m.Text); at < 0 {
			return -1
		}
		at += from
	}
	return at
}

// weak reports whether the cut only counts words, which says little about where
// a value of another length ends.
func (c *cut) weak() bool { return c != nil && (c.After.Text == " " || c.Before.Text == " ") }

// skips reports whether the cut starts after a label and its colon.
func (c *cut) skips(label string) bool {
	return c != nil && strings.HasSuffix(label+":", strings.TrimSpace(c.After.Text)) && strings.Contains(c.After.Text, ":")
}

func (c *cut) optional() bool { return c != nil && (c.After.Optional || c.Before.Optional) }

// cutsAround proposes cuts that give text[from:to].
func cutsAround(text string, from, to int) []*cut {
	var cuts []*cut
	for _, after := range marksBefore(text, from) {
		for _, before := range marksAfter(text[from:], to-from) {
			cuts = append(cuts, &cut{after, before})
		}
	}
	return cuts
}

// marksBefore proposes marks that end at text[at]: the punctuation there, that
// and a word, and all that comes before.
func marksBefore(text string, at int) []mark {
	prefix := text[:at]
	if prefix == "" {
		return []mark{{}}
	}
	bare := strings.TrimRightFunc(prefix, notWordRune)
	word := max(len(strings.TrimRightFunc(bare, isWordRune)), len(bare)-maxMarkLen/2)
	for word < len(bare) && !utf8.RuneStart(bare[word]) {
		word++
	}
	var marks []mark
	for _, t := range slices.Compact([]string{prefix[len(bare):], prefix[word:], prefix}) {
		marks = appendMarks(marks, t, strings.Count(prefix, t), !strings.Contains(text[at:], t))
	}
	if t := prefix[len(bare):]; t != " " && t != "" && bare != "" && strings.Contains(text[at:], t) && strings.Count(prefix, t) == 1 {
		marks = append(marks, mark{Text: t, Nth: 1, Optional: true, Drops: pattern(bare)})
	}
	return marks
}

// marksAfter proposes marks that start at text[at].
func marksAfter(text string, at int) []mark {
	suffix := text[at:]
	if suffix == "" {
		return []mark{{}}
	}
	bare := strings.TrimLeftFunc(suffix, notWordRune)
	punctuation := suffix[:len(suffix)-len(bare)]
	word := strings.ToValidUTF8(suffix[:min(len(suffix)-len(strings.TrimLeftFunc(bare, isWordRune)), maxMarkLen/2)], "")
	var marks []mark
	for _, t := range slices.Compact([]string{punctuation, strings.TrimRightFunc(punctuation, func(r rune) bool { return r != ' ' }), word}) {
		if t != " " || t == punctuation {
			marks = appendMarks(marks, t, strings.Count(text[:at], t)+1, strings.Count(suffix, t) == 1)
		}
	}
	// A mark that values have too is told apart by what follows it.
	if t := punctuation; t != " " && t != "" && bare != "" && strings.Contains(text[:at], t) && strings.Count(suffix, t) == 1 {
		marks = append(marks, mark{Text: t, Nth: -1, Optional: true, Drops: pattern(bare)})
	}
	return marks
}

func appendMarks(marks []mark, text string, nth int, last bool) []mark {
	// Digits are a part of some value, and not of what sets values apart.
	if text == "" || len(text) > maxMarkLen || form(text) != text {
		return marks
	}
	if nth <= maxMarkNth {
		marks = append(marks, mark{Text: text, Nth: nth})
	}
	if last {
		marks = append(marks, mark{Text: text, Nth: -1})
	}
	if nth <= maxMarkNth && text != " " && !hasWord(text) {
		marks = append(marks, mark{Text: text, Nth: nth, Optional: true})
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

func (m mark) describe(side string) string {
	switch {
	case m.Text == "":
		return ""
	case m.Drops != "":
		return fmt.Sprintf("%s a %q next to a text like %q", side, m.Text, m.Drops)
	case m.Optional && m.Nth > 1:
		return fmt.Sprintf("%s any %q no. %d", side, m.Text, m.Nth)
	case m.Optional:
		return fmt.Sprintf("%s any %q", side, m.Text)
	case m.Nth < 0:
		return fmt.Sprintf("%s the last %q", side, m.Text)
	case m.Nth > 1:
		return fmt.Sprintf("%s %q no. %d", side, m.Text, m.Nth)
	}
	return fmt.Sprintf("%s %q", side, m.Text)
}

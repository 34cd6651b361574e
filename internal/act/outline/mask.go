package outline

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// A Variable is a row's value under its name.
type Variable struct {
	Name, Value string
	// Named is set if the instruction at hand mentions it.
	Named bool
}

// A Mask puts {{variables}} in the place of a row's values, so that what the
// model sees and what is learned hold for every row.
type Mask []Variable

// A short value that the instruction does not mention is too likely to be on the page by chance.
const shortestMasked = 4

// NewMask returns the mask for some variables.
func NewMask(variables []Variable) Mask {
	var m Mask
	for _, v := range variables {
		if v.Value = dom.Squeeze(v.Value); v.Value != "" && (v.Named || len(v.Value) >= shortestMasked) {
			m = append(m, v)
		}
	}
	slices.SortStableFunc(m, func(a, b Variable) int {
		if a.Named != b.Named && len(a.Value) == len(b.Value) {
			return map[bool]int{true: -1, false: 1}[a.Named]
		}
		return cmp.Compare(len(b.Value), len(a.Value))
	})
	return m
}

// Text masks every value that stands in text as whole words.
func (m Mask) Text(text string) string {
	for i, v := range m {
		if at := index(text, v.Value, joins); at >= 0 {
			return m[i+1:].Text(text[:at]) + "{{" + v.Name + "}}" + m[i:].Text(text[at+len(v.Value):])
		}
	}
	return text
}

// Name masks what an element is called. A button that happens to say exactly what some cell of the row says keeps its
// name, or the next row would pick another button.
func (m Mask) Name(e Element) string {
	if !e.Control() || e.Role == "link" || e.Role == "option" {
		return m.Text(e.Name)
	}
	return slices.DeleteFunc(slices.Clone(m), func(v Variable) bool {
		return !v.Named && (family[e.Role] == "enter" || strings.EqualFold(v.Value, e.Name))
	}).Text(e.Name)
}

// Without returns the mask less some variables.
func (m Mask) Without(names []string) Mask {
	return slices.DeleteFunc(slices.Clone(m), func(v Variable) bool { return slices.Contains(names, v.Name) })
}

// index finds words, in any letter case, where they begin a word, and do not end between two characters that runsOn picks.
func index(text, words string, runsOn func(rune) bool) int {
	lowText, lowWords := strings.ToLower(text), strings.ToLower(words)
	if len(lowText) == len(text) && len(lowWords) == len(words) {
		text, words = lowText, lowWords
	}
	return literal.IndexApart(text, words, both(joins), both(runsOn))
}

func both(is func(rune) bool) func(left, right rune) bool {
	return func(left, right rune) bool { return is(left) && is(right) }
}

// joins reports a character of a script that puts spaces between its words.
func joins(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Mentions is HasWords for a text that may end within a word, though not within a number:
// "success" is in "successfully", but "saved" is not in "unsaved", nor "order 12" in "order 123".
func Mentions(text, words string) bool {
	return index(strings.ToLower(text), strings.ToLower(dom.Squeeze(words)), unicode.IsDigit) >= 0
}

// HasWords reports whether text holds words, in any letter case, and not just as part of longer ones.
func HasWords(text, words string) bool { return index(text, dom.Squeeze(words), joins) >= 0 }

// Count returns how often words are in a text, in any letter case and spacing.
func Count(text, words string) int {
	if words = dom.Squeeze(words); words == "" {
		return 0
	}
	return strings.Count(strings.ToLower(text), strings.ToLower(words))
}

package extractor

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxPattern is the length past which a text's pattern says no more than that it is long.
const maxPattern = 24

const runningText = "running text"

// pattern returns the shape of a text: "9" for a word with a digit in it, "a" for
// one that starts in lower case and "A" for any other, with the marks between them.
// Like words in a row count once, so "Jo Marsh" and "Ines de Vries" are "A" and
// "A a A", and "24-PO-4100" is "9-A-9". Running text has one shape.
func pattern(text string) string {
	shape := make([]byte, 0, 2*maxPattern)
	words, lower, spaced := 0, 0, strings.Contains(text, " ")
	for text != "" && len(shape) <= maxPattern {
		r, size := utf8.DecodeRuneInString(text)
		if !isPatternRune(r) {
			shape, text = utf8.AppendRune(shape, r), text[size:]
			continue
		}
		rest := afterWord(text)
		class := byte('A')
		if words++; strings.ContainsFunc(text[:len(text)-len(rest)], unicode.IsDigit) {
			class = '9'
		} else if unicode.IsLower(r) {
			class, lower = 'a', lower+1
		}
		if n := len(shape); n > 1 && shape[n-1] == ' ' && shape[n-2] == class {
			shape = shape[:n-1]
		} else {
			shape = append(shape, class)
		}
		text = rest
	}
	switch {
	case 2*lower >= words && words > 2 && spaced:
		return runningText
	case text != "":
		return "long"
	}
	return string(shape)
}

// afterWord takes a hyphen before a word in lower case for a part of the word.
func afterWord(whole string) string {
	for text := whole; ; {
		text = strings.TrimLeftFunc(text, isPatternRune)
		if strings.ContainsFunc(whole[:len(whole)-len(text)], unicode.IsDigit) {
			return text
		}
		rest, joined := strings.CutPrefix(text, "-")
		word := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isPatternRune))]
		if !joined || word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) }) {
			return text
		}
		text = rest
	}
}

// isPatternRune takes in what joins the parts of one word.
func isPatternRune(r rune) bool {
	return isWordRune(r) || r == '_' || r == '\'' || r == '’' || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// isCode reports whether text is one word with digits, such as a reference number.
func isCode(text string) bool {
	return !strings.Contains(text, " ") && strings.ContainsFunc(text, unicode.IsDigit)
}

// partings are what sites set a label or a remark off from a value with.
var partings = []string{" - ", " – ", " — ", " | ", " · ", " (", " [", " / ", "（", "【", "<"}

// conjunctions join the last two items of a list that is written out.
var conjunctions = strings.Fields(`and or und oder sowie et ou y o e en of och og ja i oraz a és ve и или та και & + / ، و 和 及`)

// appendConjunctions adds the words by which an item may be several.
func appendConjunctions(traits []trait, item string) []trait {
	words := strings.Fields(item)
	for i := 1; i < len(words)-1; i++ {
		if slices.Contains(conjunctions, words[i]) {
			traits = append(traits, trait{joinTrait, words[i]})
		}
	}
	return traits
}

func (m mark) countIn(text string) trait {
	return trait{marksTrait, strconv.Itoa(strings.Count(text, m.Text)) + " of " + m.Text}
}

// appendPatterns adds the shapes of a text that a reader made a value of, and of what
// it cut away. The whole text and a cut of it fit the same samples, and so do two cuts,
// until a text of another shape comes.
func appendPatterns(traits []trait, r *reader, text string, value any) []trait {
	if r.Cut != nil && r.As == "" {
		before, _, after := r.Cut.split(text)
		if r.Cut.After.mayMislead(text) {
			traits = append(traits, trait{cutTrait, pattern(before) + "…"}, r.Cut.After.countIn(text))
		}
		if r.Cut.Before.mayMislead(text) {
			traits = append(traits, trait{cutTrait, "…" + pattern(after)}, r.Cut.Before.countIn(text))
		}
	}
	values, isList := value.([]any)
	if !isList {
		values = []any{value}
	}
	for _, v := range values {
		word, isText := v.(string)
		// Where the page does not set items apart, one may be several.
		if isList && (len(values) == 1 || r.Split != "") {
			traits = appendConjunctions(traits, word)
		}
		switch {
		case !isText || r.As == asDate || r.As == asTime || r.As == asEmail || isAddress(word) || isMoney(word):
		case isCode(word):
			traits = append(traits, trait{codeTrait, pattern(word)})
		case isList && r.Split != "":
			traits = append(traits, trait{itemTrait, pattern(word)})
		default:
			shape := pattern(word)
			traits = append(traits, trait{wordingTrait, shape})
			for _, parting := range partings {
				if (shape != runningText || parting == "<") && strings.Contains(word, parting) {
					traits = append(traits, trait{partingTrait, strings.TrimSpace(parting)})
				}
			}
		}
	}
	return traits
}

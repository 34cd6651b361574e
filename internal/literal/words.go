package literal

import (
	"strings"
	"unicode/utf8"
)

// IndexApart returns where words first stand in text on their own, or -1. They do
// not where startJoins holds for the characters on each side of their start, or
// endJoins for those on each side of their end.
func IndexApart(text, words string, startJoins, endJoins func(left, right rune) bool) int {
	first, _ := utf8.DecodeRuneInString(words)
	last, _ := utf8.DecodeLastRuneInString(words)
	for from := 0; words != ""; {
		at := strings.Index(text[from:], words)
		if at < 0 {
			break
		}
		at += from
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(words):])
		if !startJoins(before, first) && !endJoins(last, after) {
			return at
		}
		from = at + 1
	}
	return -1
}

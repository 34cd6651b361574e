package literal

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// dialCode is what a mask for telephone numbers puts first.
var dialCode = regexp.MustCompile(`^\+\d{1,3}[ (-]`)

// SameValue allows for what a field does to a value without changing it: an
// input mask's punctuation and letter case, a number's or a date's format.
func SameValue(want, held string) bool {
	if dom.Squeeze(want) == dom.Squeeze(held) {
		return true
	}
	if day, ok := Day(want); ok && ShowsDay(held, day) {
		return true
	}
	if number, err := strconv.ParseFloat(strings.TrimSpace(want), 64); err == nil && strings.ContainsAny(want+held, ".,") {
		return slices.Contains(numbersIn(held), number)
	}
	if code := dialCode.FindString(held); code != "" && !strings.HasPrefix(want, "+") && SameValue(want, held[len(code):]) {
		return true
	}
	rest := []rune(strings.ToLower(strings.Join(strings.Fields(want), "")))
	for _, r := range strings.ToLower(held) {
		if len(rest) > 0 && r == rest[0] {
			rest = rest[1:]
		} else if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return false
		}
	}
	return len(rest) == 0
}

// numbersIn reads a formatted number with either kind of decimal mark.
func numbersIn(text string) (numbers []float64) {
	text = strings.TrimFunc(text, func(r rune) bool { return !unicode.IsDigit(r) && r != '-' && r != '.' })
	for _, marks := range [][2]string{{".", `[,' \x{a0}\x{202f}]`}, {",", `[.' \x{a0}\x{202f}]`}} {
		groups := regexp.MustCompile(marks[1] + `(\d{3})\b`)
		if number, err := strconv.ParseFloat(strings.Replace(groups.ReplaceAllString(text, "$1"), marks[0], ".", 1), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

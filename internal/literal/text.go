package literal

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
	if day, ok := OnlyDay(want); ok && ShowsDay(held, day) {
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
		} else if isWordRune(r) {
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
		plain := strings.Replace(groups.ReplaceAllString(text, "$1"), marks[0], ".", 1)
		if number, err := strconv.ParseFloat(plain, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// IndexApart returns where words first stand in text on their own, or -1. They do not where startJoins holds for the
// characters on each side of their start, or endJoins for those on each side of their end.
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

// What spreadsheets hold for a box that is ticked, and for one that is not.
var (
	yeses = strings.Fields("1 true yes y on x ✓ ✔ ✅ ☑ checked ja wahr oui vrai sí si sì sim verdadero vero waar " +
		"sant tak ano igen kyllä evet да так はい 是 예")
	noes = strings.Fields("0 false no n off - [] ✗ ✘ ❌ ☐ unchecked nein falsch non faux não nee falso onwaar nej nei " +
		"falskt nie ne nem ei hayır нет ні いいえ 否 아니요")
)

// YesNo reads a cell as yes or no. An empty one is no, and ok is false for any other word.
func YesNo(cell string) (yes, ok bool) {
	cell = strings.ToLower(strings.TrimSpace(cell))
	yes = slices.Contains(yeses, cell)
	return yes, yes || cell == "" || slices.Contains(noes, cell)
}

// Words splits a text at all but letters and digits.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
}

// Package literal finds numbers and dates in text, as any locale writes them. It guesses nothing: where a spelling is
// ambiguous, the caller names the convention.
package literal

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Number is a number as a text spells it.
type Number struct {
	From, To int // where its digits and separators are in the text
	spelling string
	negative bool
	after    string
}

// ASCIIDigits returns text with the digits and number separators of every
// script replaced by ASCII ones. Numbers and Dates expect it.
func ASCIIDigits(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
		case r == '٫' || r == '．':
			return '.'
		case r == '٬':
			return ','
		case r == '’':
			return '\''
		case r == '−':
			return '-'
		case unicode.IsDigit(r):
			zero := r // Unicode keeps each script's digits together, from 0 to 9
			for unicode.IsDigit(zero - 1) {
				zero--
			}
			return '0' + (r-zero)%10
		}
		return r
	}, text)
}

// Numbers returns the numbers in text, in order.
func Numbers(text string) []Number {
	var found []Number
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		from := i
		if i > 0 && text[i-1] == '.' && (i == 1 || text[i-2] == ' ' || text[i-2] == '$' || text[i-2] == '-') {
			from--
		}
		i = numberEnd(text, i)
		found = append(found, Number{From: from, To: i, spelling: text[from:i], negative: endsInMinus(text[:from]),
			after: text[i:]})
	}
	return found
}

func numberEnd(text string, i int) int {
	for grouped := true; ; i++ {
		run := digitsAt(text, i)
		if i += run; i+1 >= len(text) || !isDigit(text[i+1]) {
			return i
		}
		switch text[i] {
		case '.', ',':
			grouped = false
		case ' ', '\'':
			if !grouped || run > 3 || digitsAt(text, i+1) != 3 {
				return i
			}
		default:
			return i
		}
	}
}

func digitsAt(text string, from int) int {
	i := from
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i - from
}

// endsInMinus tells the sign of "-5", "-$5" and "-CHF 5" from the dash of "3-5" and "A-5".
func endsInMinus(before string) bool {
	before, ok := strings.CutSuffix(withoutCurrency(before), "-")
	last, _ := utf8.DecodeLastRuneInString(before)
	return ok && (before == "" || last == ' ' || last == '(' || last == ':' || IsCurrency(last))
}

// Accountants write what is negative in brackets, or with a minus after it. Others mean no such thing by those.
var unclearSign = regexp.MustCompile(`^\([^\pL]*[.,¤][^\pL]*\)$|^¤ ?\([^\pL]*\)$|^\([^\pL]*\) ?¤$` +
	`|\d ?(¤ ?)?-$|^(¤ ?)?–\D*\d|^¤ ?- \d`)

// MayBeNegative reports a text of one number that some would read as negative, and others not.
func MayBeNegative(text string) bool {
	if strings.HasPrefix(text, "-") {
		if found := Numbers(text); len(found) > 0 && !found[0].negative {
			return true // the minus stands apart, or before a word that may be a currency
		}
	}
	if before, after, found := CutCurrency(text); found {
		text = before + "¤" + after
	}
	return unclearSign.MatchString(text)
}

// Value returns n as a JSON number, given the decimal mark: '.' or ','. It
// fails if n cannot be written that way under that convention.
func (n Number) Value(mark byte) (string, bool) {
	whole, fraction, _ := strings.Cut(n.spelling, string(mark))
	if digitsAt(fraction, 0) != len(fraction) {
		return "", false
	}
	if digitsAt(whole, 0) != len(whole) {
		groups := strings.FieldsFunc(whole, func(r rune) bool { return r < '0' || r > '9' })
		if len(groups) < 2 || len(groups[0]) > 3 || groups[0][0] == '0' || len(groups[len(groups)-1]) != 3 {
			return "", false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 && len(group) != 2 { // India groups lakhs in twos
				return "", false
			}
		}
		whole = strings.Join(groups, "")
	}
	return spell(n.negative, whole, fraction), true
}

// Magnitude returns the power of ten that follows n, as in "1.2k" or "3 million".
func (n Number) Magnitude() int {
	word := strings.TrimPrefix(n.after, " ")
	if end := strings.IndexFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		word = word[:end]
	}
	if strings.HasPrefix(word, "万") {
		return 4
	}
	switch strings.ToLower(word) {
	case "k", "thousand", "tsd":
		return 3
	case "m", "mn", "million", "mio":
		return 6
	case "b", "bn", "billion", "mrd":
		return 9
	}
	return 0
}

// Shift multiplies a JSON number without an exponent by a power of ten, exactly.
func Shift(number string, power int) string {
	number, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(number, ".")
	zeros := strings.Repeat("0", max(power, -power))
	digits, point := zeros+whole+fraction+zeros, len(zeros)+len(whole)+power
	return spell(negative, digits[:point], digits[point:])
}

// Canonical spells a JSON number as Value would, so that equal numbers are equal strings.
func Canonical(number string) string {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	power, _ := strconv.Atoi(exponent)
	if max(power, -power) > 400 {
		return number
	}
	return Shift(mantissa, power)
}

func spell(negative bool, whole, fraction string) string {
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		whole += "." + fraction
	}
	if negative && whole != "0" {
		return "-" + whole
	}
	return whole
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

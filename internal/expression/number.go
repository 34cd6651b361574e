package expression

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/literal"
)

const (
	maxBits = maxDigits * 10 / 3
	// places is where a fraction that never ends, such as a third, is cut when it is written.
	places = 12
	// longestValue is the longest text that is searched for a number or a date.
	longestValue = 1200
)

var (
	errTooLarge  = errors.New("a number has more than 1,000 digits")
	errAmbiguous = errors.New("can be read in two ways")
)

func bits(n *big.Rat) int { return max(n.Num().BitLen(), n.Denom().BitLen()) }

func bounded(n *big.Rat) (any, error) {
	if bits(n) > maxBits {
		return nil, errTooLarge
	}
	return n, nil
}

// parseNumber reads a number as JSON writes it.
func parseNumber(text string) (*big.Rat, error) {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if power, _ := strconv.Atoi(exponent); len(text) > maxDigits || power > maxDigits || power < -maxDigits {
		return nil, errTooLarge
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return nil, fmt.Errorf("%s is no number", describe(text))
	}
	return n, nil
}

func spell(n *big.Rat) string {
	if n.IsInt() {
		return n.Num().String()
	}
	digits, exact := n.FloatPrec()
	if !exact {
		digits = places + max(0, len(n.Denom().String())-len(new(big.Int).Abs(n.Num()).String())-1)
	}
	return literal.Canonical(n.FloatString(digits))
}

func truncated(n *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(n.Num(), n.Denom())) }

// asNumber takes a text only if it is nothing but a number, a sum of money or a percentage.
func asNumber(v any) (*big.Rat, error) {
	switch v := v.(type) {
	case *big.Rat:
		return v, nil
	case string:
		if isNumeral(v) {
			return readNumber(v, "")
		}
		if hasDigit(v) && !holdsDate(v) {
			return nil, fmt.Errorf("%s is more than a number: number(…) takes the number out of a text", describe(v))
		}
	case moment:
		return nil, fmt.Errorf("%s is a date: use addDays or daysBetween", v)
	}
	return nil, fmt.Errorf("%s is no number", describe(v))
}

func asInt(v any) (int, error) {
	n, err := asNumber(v)
	if err != nil {
		return 0, err
	}
	if !n.IsInt() || n.Num().CmpAbs(big.NewInt(math.MaxInt32)) > 0 {
		return 0, fmt.Errorf("%s must be a whole number, under 2 billion", describe(v))
	}
	return int(n.Num().Int64()), nil
}

func plainDigits(text string) string {
	return strings.Join(strings.Fields(literal.ASCIIDigits(text)), " ")
}

func isNumeral(text string) bool {
	if len(text) > longestValue {
		return false
	}
	text = plainDigits(text)
	found := literal.Numbers(text)
	if len(found) != 1 {
		return false
	}
	_, point := found[0].Value('.')
	_, comma := found[0].Value(',')
	rest := strings.Replace(text[:found[0].From]+text[found[0].To:], literal.Currency(text), "", 1)
	return (point || comma) && strings.Trim(rest, " +-%") == ""
}

var (
	// A page has counts in brackets, but a spreadsheet has debts in them.
	bracketed = regexp.MustCompile(`^\([^\pL]*\)$`)
	// Where these signs stand before a sum, a comma is not the decimal mark.
	pointMoney = regexp.MustCompile(`[$£¥₹] ?\d{1,3},\d{3}\b`)
	lonelyUnit = regexp.MustCompile(`^(?i) ?[mbk]\b`)
)

// readNumber returns the one number in a text. The decimal mark is "." or ",", or "" if it is not known.
func readNumber(original, mark string) (*big.Rat, error) {
	if len(original) > longestValue {
		return nil, fmt.Errorf("%s is too long to be a number", describe(original))
	}
	text := plainDigits(original)
	found := literal.Numbers(text)
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%s holds no number", describe(original))
	case len(found) > 1:
		return nil, fmt.Errorf("%s holds several numbers: pick one with extract or split", describe(original))
	case literal.MayBeNegative(text) || bracketed.MatchString(text):
		return nil, fmt.Errorf("%s %w, as negative or not: use replace on it first", describe(original), errAmbiguous)
	case lonelyUnit.MatchString(text[found[0].To:]) && literal.Currency(text) == "" && text[found[0].To] != 'k':
		return nil, fmt.Errorf("%s %w, as its letter may be a unit: use extract on it first", describe(original), errAmbiguous)
	case mark == "" && pointMoney.MatchString(text):
		mark = "."
	}
	var values []string
	for _, m := range []byte{'.', ','} {
		if v, ok := found[0].Value(m); ok && (mark == "" || mark[0] == m) && !slices.Contains(values, v) {
			values = append(values, v)
		}
	}
	switch len(values) {
	case 0:
		return nil, fmt.Errorf("%s is not written as a number is", describe(original))
	case 1:
		return parseNumber(literal.Shift(values[0], found[0].Magnitude()))
	}
	return nil, fmt.Errorf(`%s %w, as %s or %s: name the decimal mark, as in number(…, ".")`,
		describe(original), errAmbiguous, values[0], values[1])
}

func number(r *run, args []any) (any, error) {
	mark, _ := optional(args, 1).(string)
	if len(args) > 1 && mark != "." && mark != "," {
		return nil, errors.New(`the decimal mark is "." or ","`)
	}
	text, ok := args[0].(string)
	if !ok {
		return asNumber(args[0])
	}
	if err := r.spend(readingSteps); err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	return readNumber(text, mark)
}

// round goes away from zero at a half, as money does.
func round(_ *run, args []any) (any, error) {
	n, err := asNumber(args[0])
	digits := 0
	if len(args) > 1 && err == nil {
		digits, err = asInt(args[1])
	}
	if err != nil {
		return nil, err
	}
	if digits < 0 || digits > 100 {
		return nil, errors.New("round to between 0 and 100 places")
	}
	return parseNumber(n.FloatString(digits))
}

func numeric(f func(*big.Rat) *big.Rat) function {
	return function{usage: "number", least: 1, most: 1, call: func(_ *run, args []any) (any, error) {
		n, err := asNumber(args[0])
		if err != nil {
			return nil, err
		}
		return f(n), nil
	}}
}

func floor(n *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(n.Num(), n.Denom())) }

func ceil(n *big.Rat) *big.Rat { return new(big.Rat).Neg(floor(new(big.Rat).Neg(n))) }

var numberFormat = regexp.MustCompile(`^1([^\d]?)234(?:([.,])(\d{1,20}))?$`)

// formatNumber writes a number in the way that an example, such as "1.234,50", is written.
func formatNumber(_ *run, args []any) (any, error) {
	example, _ := args[1].(string)
	m := numberFormat.FindStringSubmatch(example)
	if m == nil || m[1] != "" && m[1] == m[2] {
		return nil, errors.New(`give the format by writing 1234 in it, such as "1,234.00", "1234,00" or "1 234"`)
	}
	n, err := asNumber(args[0])
	if err != nil {
		return nil, err
	}
	whole, fraction, _ := strings.Cut(new(big.Rat).Abs(n).FloatString(len(m[3])), ".")
	sign := ""
	if n.Sign() < 0 && strings.Trim(whole+fraction, "0") != "" {
		sign = "-"
	}
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + m[1] + whole[at:]
	}
	return sign + whole + m[2] + fraction, nil
}

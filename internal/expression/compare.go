package expression

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/literal"
)

// equal compares two texts letter by letter. A text beside a number, a date or a boolean is read as one.
func (r *run) equal(a, b any) (bool, error) {
	a, errA := imported(a)
	b, errB := imported(b)
	if err := firstOf(errA, errB, r.spend(1+weight(a))); err != nil || a == nil || b == nil {
		return a == nil && b == nil, err
	}
	if _, ok := a.(string); ok {
		a, b = b, a
	}
	text, isText := b.(string)
	switch a := a.(type) {
	case string:
		return a == text, nil
	case bool:
		if yes, ok := literal.YesNo(text); isText && ok {
			return a == yes, nil
		}
		return a == b, nil
	case []any:
		other, same := b.([]any)
		same = same && len(a) == len(other)
		for i := 0; same && errA == nil && i < len(a); i++ {
			same, errA = r.equal(a[i], other[i])
		}
		return same, errA
	case map[string]any:
		other, ok := b.(map[string]any)
		for key, value := range a {
			if same, err := r.equal(value, other[key]); !same || err != nil {
				return false, err
			}
		}
		return ok && len(a) == len(other), nil
	}
	if isText && !hasDigit(text) {
		return false, nil // "n/a" is plainly not 0
	}
	order, err := r.compare(a, b)
	return order == 0, err
}

// compare orders numbers and dates by value, also where they are texts. Only texts with no digit go by alphabet.
func (r *run) compare(a, b any) (int, error) {
	if err := r.spend(numberSteps); err != nil {
		return 0, err
	}
	x, aIsText := a.(string)
	y, bIsText := b.(string)
	_, aIsDate := a.(moment)
	_, bIsDate := b.(moment)
	if aIsText || bIsText {
		if err := r.spend(readingSteps); err != nil {
			return 0, err
		}
	}
	switch {
	case aIsText && bIsText && !hasDigit(x) && !hasDigit(y):
		return strings.Compare(strings.ToLower(x), strings.ToLower(y)), nil
	case aIsDate || bIsDate || aIsText && bIsText && (holdsDate(x) && !isNumeral(x) || holdsDate(y) && !isNumeral(y)):
		first, errA := asMoment(a)
		second, errB := asMoment(b)
		return first.compare(second), firstOf(errA, errB)
	}
	var numbers [2]*big.Rat
	for i, v := range []any{a, b} {
		var err error
		if numbers[i], err = asNumber(v); errors.Is(err, errAmbiguous) {
			return 0, err
		} else if err != nil {
			return 0, fmt.Errorf("cannot compare %s with %s: %w", describe(a), describe(b), err)
		}
	}
	return numbers[0].Cmp(numbers[1]), nil
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

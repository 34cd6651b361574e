package settings

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// What the models cost.
var (
	ModelPrice = define(Info{
		Name: "ROTE_MODEL_PRICE",
		Help: "The price of a million prompt tokens and of a million completion tokens, such as '$0.15/$0.60'. " +
			"With it, rote shows what batches cost.",
	}, price)
	StrongPrice = define(Info{
		Name: "ROTE_STRONG_PRICE",
		Help: "The same for the stronger model. A cost is then a range, since jobs do not record which model they asked.",
	}, price)
)

// A Price is that of a million tokens of each kind.
type Price struct {
	// Currency is a sign or a code, or empty.
	Currency           string
	Prompt, Completion float64
}

// A number must start with a digit, so that what a shell leaves of an unquoted $2.50 is refused.
var amount = regexp.MustCompile(`^([A-Z]{0,2}\p{Sc}|[A-Z]{3})? ?(\d{1,9}(?:\.\d+)?) ?(\p{Sc}|[A-Z]{3})?$`)

func price(s string) (*Price, error) {
	var p Price
	prompt, completion, _ := strings.Cut(s, "/")
	for into, text := range map[*float64]string{&p.Prompt: prompt, &p.Completion: completion} {
		m := amount.FindStringSubmatch(strings.TrimSpace(text))
		if m == nil {
			return nil, errors.New("must be the prices of a million prompt and a million completion tokens, " +
				"such as 0.15/0.60 or, in single quotes, '$0.15/$0.60'")
		}
		for _, currency := range []string{m[1], m[3]} {
			if p.Currency = cmp.Or(p.Currency, currency); currency != "" && currency != p.Currency {
				return nil, errors.New("must be in one currency")
			}
		}
		*into, _ = strconv.ParseFloat(m[2], 64) // it is only digits
	}
	return &p, nil
}

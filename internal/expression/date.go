package expression

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lestrrat-go/strftime"

	"github.com/rote/rote/internal/literal"
)

// moment is a day, or a time on a day.
type moment struct {
	time.Time
	hasClock bool
}

// String writes m as ISO 8601.
func (m moment) String() string {
	if m.hasClock {
		return m.Format(time.RFC3339Nano)
	}
	return m.Format(time.DateOnly)
}

func (m moment) day() time.Time { return time.Date(m.Year(), m.Month(), m.Day(), 0, 0, 0, 0, time.UTC) }

// compare goes by the day unless both have a time, so that noon on the 5th is not after the 5th.
func (m moment) compare(other moment) int {
	if m.hasClock && other.hasClock {
		return m.Compare(other.Time)
	}
	return m.day().Compare(other.day())
}

func holdsDate(text string) bool {
	return len(text) <= longestValue && len(literal.Dates(plainDigits(text))) > 0
}

func asMoment(v any) (moment, error) { return readMoment(v, "") }

var dotted = regexp.MustCompile(`^\d\d?\. ?\d\d?\. ?\d{4}$`)

// readMoment returns the one date in a text. The order is one of literal.Orders, or "" if it is not known.
func readMoment(v any, order string) (moment, error) {
	if m, ok := v.(moment); ok {
		return m, nil
	}
	text, _ := v.(string)
	if len(text) > longestValue {
		return moment{}, fmt.Errorf("%s is too long to be a date", describe(v))
	}
	text = plainDigits(text)
	found := literal.Dates(text)
	if len(found) > 1 {
		return moment{}, fmt.Errorf("%s holds several dates: pick one with extract or split", describe(v))
	}
	var days []string
	for _, date := range found {
		if order == "" && dotted.MatchString(text[date.From:date.To]) {
			order = "dmy" // nobody writes the month first with points
		}
		for _, o := range literal.Orders {
			if day, ok := date.Value(o, ""); ok && (order == "" || o == order) && !slices.Contains(days, day) {
				days = append(days, day)
			}
		}
	}
	if len(days) == 0 {
		return moment{}, fmt.Errorf("%s is no date", describe(v))
	}
	if len(days) > 1 {
		return moment{}, fmt.Errorf(`%s %w, as %s or %s: name the order, as in date(…, "dmy")`,
			describe(v), errAmbiguous, days[0], days[1])
	}
	clock, hasClock := found[0].Time()
	if !hasClock {
		clock = "T00:00:00Z"
	}
	if !strings.ContainsAny(clock, "Z+-") {
		return moment{}, fmt.Errorf(`%s names a zone whose offset is not known: replace it with one like "-05:00"`, describe(v))
	}
	at, err := time.Parse(time.RFC3339Nano, days[0]+clock)
	if err != nil {
		return moment{}, fmt.Errorf("%s is no time of day", describe(v))
	}
	return moment{at, hasClock}, nil
}

func date(r *run, args []any) (any, error) {
	order, _ := optional(args, 1).(string)
	if len(args) > 1 && !slices.Contains(literal.Orders, order) {
		return nil, errors.New(`the order of a date is "dmy", "mdy" or "ymd"`)
	}
	if text, ok := args[0].(string); ok && strings.TrimSpace(text) == "" {
		return nil, nil
	}
	if err := r.spend(readingSteps); err != nil {
		return nil, err
	}
	return readMoment(args[0], order)
}

func formatDate(r *run, args []any) (any, error) {
	m, err := asMoment(args[0])
	format, _ := args[1].(string)
	if err := firstOf(err, r.spend(readingSteps+len(format))); err != nil {
		return nil, err
	}
	text, err := strftime.Format(format, m.Time, strftime.WithUnixSeconds('s'))
	if err != nil || !strings.Contains(format, "%") {
		return nil, errors.New(`write the format as for strftime, such as "%d.%m.%Y"`)
	}
	return text, nil
}

// shift adds days or months. A month after 31 January is the last day of February.
func shift(months bool) function {
	return function{usage: "date, number", least: 2, most: 2, call: func(r *run, args []any) (any, error) {
		if args[1] == nil {
			return nil, nil
		}
		m, errA := asMoment(args[0])
		n, errB := asInt(args[1])
		if err := firstOf(errA, errB, r.spend(readingSteps)); err != nil {
			return nil, err
		}
		at := m.AddDate(0, 0, n)
		if months {
			if at = m.AddDate(0, n, 0); at.Day() != m.Day() {
				at = at.AddDate(0, 0, -at.Day())
			}
		}
		if at.Year() < 1 || at.Year() > 9999 {
			return nil, errors.New("the date is outside the years 1 to 9999")
		}
		return moment{at, m.hasClock}, nil
	}}
}

func daysBetween(r *run, args []any) (any, error) {
	if args[1] == nil {
		return nil, nil
	}
	from, errA := asMoment(args[0])
	to, errB := asMoment(args[1])
	const day = 24 * 60 * 60
	return big.NewRat(to.day().Unix()-from.day().Unix(), day), firstOf(errA, errB, r.spend(2*readingSteps))
}

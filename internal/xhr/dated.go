package xhr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A script may ask for today's rates. Samples that are taken together cannot tell that from a constant, so a request
// with a date in it is believed only for the hour in which it was seen.

// hourOf names the hour both by the page's clock and in UTC, since a script may go by either.
func hourOf(t time.Time) string { return t.Format("2006-01-02T15") + t.UTC().Format(" 15") }

var shortDate = regexp.MustCompile(`\b\d\d?[-/.]\d\d?[-/.]\d\d\b`)

// holdsDate reports whether a request has a fixed text that may have been worked out from the clock.
func (t *template) holdsDate(now time.Time) bool {
	const near = 400 * 24 * time.Hour
	isDate := func(number string) bool {
		for year := now.Year() - 1; year <= now.Year()+1; year++ {
			text := strconv.Itoa(year)
			if strings.HasPrefix(number, text) || len(number) == len("01022006") && number[4:] == text {
				return true
			}
		}
		at, ok := timeOf(number, time.UTC)
		return ok && at.Sub(now).Abs() < near
	}
	return slices.ContainsFunc(t.readings(), func(r reading) bool {
		text := strings.Join(r.Texts, " ")
		return shortDate.MatchString(text) || slices.ContainsFunc(wholeNumber.FindAllString(text, -1), isDate)
	})
}

var wholeNumber = regexp.MustCompile(`\d+`)

// dated returns the template, with the hour in which it holds if it has a date.
func (t *template) dated(now time.Time) *template {
	if t.holdsDate(now) {
		t.Hour = hourOf(now)
	}
	return t
}

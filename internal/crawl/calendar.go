package crawl

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/internal/weburl"
)

const (
	year       = `((?:19|2\d)\d\d)`
	monthNames = `jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?|` +
		`sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?`
	dayNames = `(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?`
)

var (
	yearFirst = regexp.MustCompile(`(?i)(?:^|\D)` + year + `[-/._](1[0-2]|0?[1-9]|W\d\d|` + monthNames + `)` +
		`(?:[-/._]\d\d?)?(?:\D|$)`)
	yearLast  = regexp.MustCompile(`(?i)(?:^|\D)(?:\d\d?|` + monthNames + `)[-._]` + `(?:\d\d?[-._])?` + year + `(?:\D|$)`)
	compact   = regexp.MustCompile(`^` + year + `(0[1-9]|1[0-2])?([0-3]\d)?$`)
	dateName  = regexp.MustCompile(`(?i)date|day|week|month|year|cal|time|jahr|monat|^(y|yr|m|mo|ym|d|w)=`)
	monthName = regexp.MustCompile(`(?i)(month|monat|^m|^mo)(%5D|\])?=`)
	// dateText matches a date or a part of one, in a page's text.
	dateText = regexp.MustCompile(`(?i)\b(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|` + year + `([-/]\d\d?)?|week \d\d?|` + dayNames + `|` +
		`(\d\d?(st|nd|rd|th|\.)? )?(` + monthNames + `)( \d\d?(st|nd|rd|th)?)?)\b`)
)

// A date is what an address says of the day, week, month or year that its page shows.
type date struct {
	// month counts from the year 0, and is 0 if the address has no date.
	month int
	// text is the date as it is written.
	text string
}

func monthOf(t time.Time) int { return 12*t.Year() + int(t.Month()) }

func dateOf(u *url.URL) (d date) {
	months := func(year, month string) int {
		y, _ := strconv.Atoi(year)
		m, _ := strconv.Atoi(month) // a name or a week counts as the year's start
		return 12*y + min(m, 12)
	}
	whole := u.Path + "?" + weburl.Unescape(u.RawQuery) + route(u)
	if m := yearFirst.FindStringSubmatch(whole); m != nil {
		return date{months(m[1], m[2]), m[0]}
	}
	if m := yearLast.FindStringSubmatch(whole); m != nil {
		return date{months(m[1], ""), m[0]}
	}
	month := ""
	without(u, func(place, value string) bool {
		if !dateName.MatchString(place) {
			return false
		}
		d.text += place + value
		const secondsDigits = 10
		if m := compact.FindStringSubmatch(value); m != nil {
			d.month = months(m[1], m[2])
		} else if seconds, err := strconv.ParseInt(value, 10, 64); err == nil && len(value) == secondsDigits {
			d.month = monthOf(time.Unix(seconds, 0))
		} else if monthName.MatchString(place) {
			month = cmp.Or(month, value)
		}
		return false
	})
	if d.month == 0 {
		return date{}
	}
	d.month += months("", month)
	return d
}

func undated(text string) string { return dateText.ReplaceAllString(text, "") }

// wordsOf returns a text without the words that have a digit.
func wordsOf(text string) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(text) {
		if !strings.ContainsAny(word, "0123456789") {
			out.WriteString(word + " ")
		}
	}
	return out.String()
}

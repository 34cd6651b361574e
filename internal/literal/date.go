package literal

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/goodsign/monday"
)

// Orders lists the orders in which a date of three numbers can be written.
var Orders = []string{"dmy", "mdy", "ymd"}

// Date is a date as a text spells it.
type Date struct {
	From, To int
	parts    [3]string
	order    string // set if the spelling leaves no choice
	after    string
}

const (
	day     = `(\d{1,2})(?:st|nd|rd|th|er|º|\.)?`
	month   = `(\p{L}[\p{L}\p{M}]+)\.?`
	of      = `[ ,/-]+(?:(?:of|de|del|d') ?)?`
	noDigit = `(?:^|\D)`
)

var spellings = []struct {
	pattern *regexp.Regexp
	order   string
}{
	{regexp.MustCompile(noDigit + `(\d{1,4})(?:[/-]|\. ?)(\d{1,2})(?:[/-]|\. ?)(\d{4}|\d{1,2})`), ""},
	{regexp.MustCompile(noDigit + `(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2})`), "ymd"},
	{regexp.MustCompile(`\b((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)\b`), "ymd"},
	{regexp.MustCompile(noDigit + day + of + month + of + `(\d{4})`), "dmy"},
	{regexp.MustCompile(noDigit + `(\d{1,2})-` + month + `-(\d{2})\b`), "dmy"},
	{regexp.MustCompile(month + ` ` + day + `,? (\d{4})`), "mdy"},
	{regexp.MustCompile(noDigit + `(\d{4})\.? ` + month + ` ` + day + `(?:\D|$)`), "ymd"},
}

// Dates returns the dates in text that name a year, a month and a day, in order.
func Dates(text string) []Date {
	if !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	var found []Date
	for _, s := range spellings {
		for _, m := range s.pattern.FindAllStringSubmatchIndex(text, -1) {
			d := Date{From: m[2], To: m[7], order: s.order, after: text[m[7]:]}
			d.parts = [3]string{text[m[2]:m[3]], text[m[4]:m[5]], text[m[6]:m[7]]}
			if len(d.parts[0]) == 4 && d.order == "" {
				d.order = "ymd"
			}
			named := slices.IndexFunc(d.parts[:], func(part string) bool { return !isDigit(part[0]) })
			if (named < 0 || months()[strings.ToLower(d.parts[named])] != nil) && digitsAt(d.after, 0) == 0 {
				found = append(found, d)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Date) int { return a.From - b.From })
	apart, end := found[:0], 0
	for _, d := range found {
		if d.From >= end {
			apart, end = append(apart, d), d.To
		}
	}
	return apart
}

// Value returns d as YYYY-MM-DD. The order, one of Orders, is used only if the spelling leaves it open. The page's
// language, such as "pl", is used only for a name that means different months in different languages.
func (d Date) Value(order, language string) (string, bool) {
	order = cmp.Or(d.order, order)
	part := func(letter byte) string { return d.parts[strings.IndexByte(order, letter)] }
	year, _ := strconv.Atoi(part('y'))
	switch digits := len(part('y')); {
	case digits == 2 && year < 50:
		year += 2000
	case digits == 2 && year >= 70:
		year += 1900
	case digits != 4:
		return "", false
	}
	m := monthNumber(part('m'), language)
	dayOfMonth, _ := strconv.Atoi(part('d'))
	t := time.Date(year, time.Month(m), dayOfMonth, 0, 0, 0, 0, time.UTC)
	return t.Format(time.DateOnly), int(t.Month()) == m && t.Day() == dayOfMonth
}

var dateWords = regexp.MustCompile(`[\pL\pM]+|\d+`)

// DateParts returns the numbers in a text, and the month that it names, or 0.
func DateParts(text string) (numbers []int, month int) {
	for _, word := range dateWords.FindAllString(text, -1) {
		if n, err := strconv.Atoi(word); err == nil {
			numbers = append(numbers, n)
		} else {
			month = cmp.Or(monthNumber(word, ""), month) // the last wins, as a weekday such as "mar." comes first
		}
	}
	return numbers, month
}

// Day reads a short text that is a date with its full year, if it can be read in only one way: so not 03/04/2027.
func Day(text string) (time.Time, bool) {
	const longest = 40
	if len(text) > longest {
		return time.Time{}, false
	}
	n, month := DateParts(text)
	named := month > 0 && len(n) == 2
	if named {
		n = []int{max(n[0], n[1]), month, min(n[0], n[1])}
	}
	var order string
	switch {
	case month > 0 && !named: // such as "4 to 15 March 2027"
		return time.Time{}, false
	case len(n) == 6 && n[3]+n[4]+n[5] == 0, len(n) == 3 && n[0] > 31:
		order = "ymd"
	case len(n) == 3 && (strings.Contains(text, ".") || n[0] > 12 || n[0] == n[1]):
		order = "dmy"
	case len(n) == 3 && n[1] > 12:
		order = "mdy"
	default:
		return time.Time{}, false
	}
	value, ok := Date{parts: [3]string{strconv.Itoa(n[0]), strconv.Itoa(n[1]), strconv.Itoa(n[2])}}.Value(order, "")
	date, _ := time.Parse(time.DateOnly, value)
	return date, ok && date.Year() == n[strings.IndexByte(order, 'y')]
}

// OnlyDay is Day for a text that says nothing else: so not "Invoice 2027-03-04".
func OnlyDay(text string) (time.Time, bool) {
	day, ok := Day(text)
	return day, ok && !slices.ContainsFunc(dateWords.FindAllString(strings.ToLower(text), -1), func(word string) bool {
		return !isDigit(word[0]) && months()[word] == nil && !besideDates()[word]
	})
}

// besideDates holds the words that a date may have besides its month: weekdays, ordinals, and those that join its parts.
var besideDates = sync.OnceValue(func() map[string]bool {
	words := strings.Fields("st nd rd th er º of the de del d le el den der t z г р r tues thur thurs 年 月 日 년 월 일")
	for _, locale := range monday.ListLocales() {
		for day := range 7 {
			names := monday.Format(time.Date(2000, 1, 1+day, 0, 0, 0, 0, time.UTC), "Monday Mon", locale)
			words = append(words, dateWords.FindAllString(strings.ToLower(names), -1)...)
		}
	}
	known := map[string]bool{}
	for _, word := range words {
		known[word] = true
	}
	return known
})

// ShowsDay reports whether a text is a date in a site's own format, in whichever order that has.
func ShowsDay(text string, date time.Time) bool {
	if shown, ok := Day(text); ok {
		return shown.Equal(date)
	}
	n, _ := DateParts(text)
	d, m := date.Day(), int(date.Month())
	return len(n) == 3 && n[2]%100 == date.Year()%100 && (n[0] == d && n[1] == m || n[1] == d && n[0] == m)
}

var isoDay = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// GivesDay reports a text that a script may have made of a date: its parts
// in any order, or a moment that is on that day in some time zone.
func GivesDay(text string, date time.Time) bool {
	near := func(t time.Time) bool { return t.Sub(date).Abs() <= 36*time.Hour }
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return near(time.Unix(n, 0)) || near(time.UnixMilli(n)) || text == date.Format("20060102")
	}
	if iso := isoDay.FindString(text); iso != "" {
		t, err := time.Parse(time.DateOnly, iso)
		return err == nil && (iso == date.Format(time.DateOnly) || strings.Contains(text, iso+"T") && near(t))
	}
	words := Words(text)
	has := func(layout string) bool {
		part := strings.TrimLeft(date.Format(layout), "0")
		return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(strings.TrimLeft(word, "0"), part) })
	}
	return has("2") && (has("1") || has("Jan") || has("January")) && (has("2006") || has("06"))
}

func monthNumber(name, language string) int {
	if n, err := strconv.Atoi(name); err == nil {
		return n
	}
	meanings := months()[strings.ToLower(name)]
	if n, ok := meanings[strings.ToLower(language[:min(2, len(language))])]; ok {
		return n
	}
	only := 0
	for _, n := range meanings {
		if only != 0 && n != only {
			return meanings["en"]
		}
		only = n
	}
	return only
}

// months maps each name of a month to its number in each language that has it.
var months = sync.OnceValue(func() map[string]map[string]int {
	names := map[string]map[string]int{
		"sept": {"en": 9}, "mrz": {"de": 3}, "jänner": {"de": 1}, "jän": {"de": 1}, "febr": {"de": 2}, "juill": {"fr": 7},
		"setiembre": {"es": 9},
	}
	for _, locale := range monday.ListLocales() {
		for m := time.January; m <= time.December; m++ {
			// After a day, some languages decline the name.
			for _, layout := range []string{"January", "Jan", "2 January", "2 Jan"} {
				name := monday.Format(time.Date(2000, m, 1, 0, 0, 0, 0, time.UTC), layout, locale)
				name = strings.ToLower(strings.Trim(strings.TrimPrefix(name, "1 "), ". "))
				if names[name] == nil {
					names[name] = map[string]int{}
				}
				names[name][string(locale[:2])] = int(m)
			}
		}
	}
	delete(names, "月") // what is left of "1 月"
	return names
})

package actor

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// maxMonths is how far a calendar is paged: a century.
const maxMonths = 1200

var (
	errNoCalendar = errors.New("the field has no calendar")

	// monthNames holds how each month begins in English, German, French, Spanish, Italian, Portuguese and Dutch.
	monthNames = [12]string{
		"jan jän ene gen", "feb fév fev", "mar mär mrt maa", "apr avr abr", "may mai mag mei", "jun juin giu",
		"jul juil lug", "aug aoû ago", "sep set", "oct okt ott out", "nov", "dec dez déc dic",
	}
	dateWords     = regexp.MustCompile(`\pL+|\d+`)
	yearLike      = regexp.MustCompile(`\b(19|20|21)\d\d\b`)
	backward      = regexp.MustCompile(`(?i)prev|earlier|zurück|vorherig|précédent|anterior|preced|vorige|^[<‹←◀◄❮]$`)
	forward       = regexp.MustCompile(`(?i)next|later|weiter|nächst|suivant|siguiente|successiv|próximo|volgende|^[>›→▶►❯]$`)
	byYears       = regexp.MustCompile(`(?i)year|jahr|année|año|anno|jaar|super`)
	opensCalendar = regexp.MustCompile(`(?i)cal[ei]nd|kalender|picker|(choose|pick|select) (a )?date|📅|🗓`)
)

// dateParts returns the numbers in a text, and the month that it names, or 0.
func dateParts(text string) (numbers []int, month int) {
	for _, word := range dateWords.FindAllString(strings.ToLower(text), -1) {
		if n, err := strconv.Atoi(word); err == nil {
			numbers = append(numbers, n)
			continue
		}
		for i, names := range monthNames {
			// The last wins, as a weekday such as "martes" comes first.
			if slices.ContainsFunc(strings.Fields(names), func(start string) bool { return strings.HasPrefix(word, start) }) {
				month = i + 1
			}
		}
	}
	return numbers, month
}

// parseDate reads a date that can be read in only one way, so not 03/04/2027.
func parseDate(text string) (time.Time, bool) {
	const longest = 40
	n, month := dateParts(text)
	var year, day int
	switch {
	case len(text) > longest:
		return time.Time{}, false
	case month > 0 && len(n) == 2:
		year, day = max(n[0], n[1]), min(n[0], n[1])
	case len(n) == 6 && n[3]+n[4]+n[5] == 0, len(n) == 3 && n[0] > 31:
		year, month, day = n[0], n[1], n[2]
	case len(n) == 3 && (strings.Contains(text, ".") || n[0] > 12 || n[0] == n[1]):
		year, month, day = n[2], n[1], n[0]
	case len(n) == 3 && n[1] > 12:
		year, month, day = n[2], n[0], n[1]
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date, year >= 1000 && date.Day() == day && int(date.Month()) == month
}

// showsDate reports whether a text is a date in the site's own format, in whichever order that has.
func showsDate(text string, date time.Time) bool {
	if shown, ok := parseDate(text); ok {
		return shown.Equal(date)
	}
	numbers, _ := dateParts(text)
	return len(numbers) == 3 && numbers[2]%100 == date.Year()%100 &&
		(numbers[0] == date.Day() && numbers[1] == int(date.Month()) || numbers[1] == date.Day() && numbers[0] == int(date.Month()))
}

// A calendar is the month that a date picker shows.
type calendar struct {
	month time.Time
	// parts are the elements that appeared with it, and days those after the month's name.
	parts, days []outline.Element
}

func readCalendar(parts []outline.Element) (calendar, bool) {
	const longestTitle = 30
	says := func(e outline.Element) string { return cmp.Or(e.Value(), e.Name) }
	for i := range parts {
		// The month and the year may be two elements.
		for end := i + 1; end <= min(i+2, len(parts)); end++ {
			title := says(parts[i])
			if end > i+1 {
				title += " " + says(parts[i+1])
			}
			numbers, month := dateParts(title)
			if len(numbers) == 2 && month == 0 && !strings.Contains(title, " ") && min(numbers[0], numbers[1]) <= 12 {
				numbers, month = []int{max(numbers[0], numbers[1])}, min(numbers[0], numbers[1])
			}
			if month > 0 && len(numbers) == 1 && len(title) <= longestTitle && yearLike.MatchString(title) {
				return calendar{time.Date(numbers[0], time.Month(month), 1, 0, 0, 0, 0, time.UTC), parts, parts[end:]}, true
			}
		}
	}
	return calendar{}, false
}

// next returns what to click on the way to a date, and whether that is the day itself.
func (c calendar) next(date time.Time) (found []outline.Element, arrived bool) {
	first := date.AddDate(0, 0, 1-date.Day())
	if first.Equal(c.month) {
		// Days of the month before come first, so the count starts at a 1.
		want := 1
		for _, e := range c.days {
			if e.Role != "row" && strings.TrimLeft(e.Node.Text(), "0") == strconv.Itoa(want) {
				if want == date.Day() {
					return []outline.Element{e}, true
				}
				want++
			}
		}
		return nil, true
	}
	way := forward
	if first.Before(c.month) {
		way = backward
	}
	for _, e := range c.parts {
		class := e.Node.Attr("class")
		if (way.MatchString(e.Name) || way.MatchString(class)) && !byYears.MatchString(e.Name+class) && !strings.ContainsAny(e.Node.Text(), "0123456789") {
			return []outline.Element{e}, false
		}
	}
	return nil, false
}

// pickDate opens a field's calendar, pages to a date and clicks it.
func (a *Actor) pickDate(ctx context.Context, m move, date time.Time) error {
	parts, err := a.openCalendar(ctx, m)
	if err != nil {
		return err
	}
	a.note("picking the date from a calendar")
	var last time.Time
	for range maxMonths {
		if _, err := a.look(ctx); err != nil {
			return err
		}
		c, _ := readCalendar(parts())
		found, arrived := c.next(date)
		if len(found) == 0 || c.month.Equal(last) {
			break
		}
		last = c.month
		find := &finder{what: found[0].String(), pick: func(context.Context) ([]outline.Element, error) {
			now, _ := readCalendar(parts())
			found, _ := now.next(date)
			return found, nil
		}}
		if err := a.perform(ctx, move{method: page.Click, find: find}); err != nil {
			return err
		}
		if !arrived {
			continue
		}
		n, err := a.again(ctx, m)
		if err != nil {
			return err
		}
		field, err := a.Page.Field(ctx, n)
		if err != nil || showsDate(field.Value, date) {
			return err
		}
		break
	}
	return fault.New(fault.ValueRefused, "the calendar of %s does not offer %s", m.find.what, date.Format(time.DateOnly))
}

// openCalendar clicks the field, or else the button after it. It returns a function that lists the calendar's elements.
func (a *Actor) openCalendar(ctx context.Context, m move) (parts func() []outline.Element, err error) {
	parts = func() []outline.Element { return a.outline.Where(m.isNew) }
	beside := &finder{what: "the button beside " + m.find.what, hasty: true, pick: func(ctx context.Context) ([]outline.Element, error) {
		field, err := m.find.pick(ctx)
		if len(field) != 1 || field[0].Ref == 0 || field[0].Ref == len(a.outline.Elements) {
			return nil, err
		}
		// Any other button might send the form.
		next := a.outline.Elements[field[0].Ref]
		if next.Control() && opensCalendar.MatchString(next.Name+next.Node.Attr("class")) && field[0].Node.Parent().Parent().Contains(next.Node) {
			return []outline.Element{next}, nil
		}
		return nil, nil
	}}
	for _, opener := range []*finder{nil, m.find, beside} {
		if opener != nil {
			err = a.perform(ctx, move{method: page.Click, find: opener})
		}
		if fault.Is(err, fault.NoTarget) {
			break
		}
		if _, lookErr := a.look(ctx); err != nil || lookErr != nil {
			return nil, cmp.Or(err, lookErr)
		}
		if _, ok := readCalendar(parts()); ok {
			return parts, nil
		}
	}
	return nil, errNoCalendar
}

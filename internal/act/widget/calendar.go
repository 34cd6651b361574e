package widget

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// maxMonths is how far a calendar is paged: a century.
const maxMonths = 1200

var (
	errNoCalendar = errors.New("the field has no calendar")

	yearLike      = regexp.MustCompile(`\b(19|20|21)\d\d\b`)
	backward      = regexp.MustCompile(`(?i)prev|earlier|zurück|vorherig|précédent|anterior|preced|vorige|^[<‹←◀◄❮]$`)
	forward       = regexp.MustCompile(`(?i)next|later|weiter|nächst|suivant|siguiente|successiv|próximo|volgende|^[>›→▶►❯]$`)
	byYears       = regexp.MustCompile(`(?i)year|jahr|année|año|anno|jaar|super`)
	opensCalendar = regexp.MustCompile(`(?i)cal[ei]nd|kalender|picker|(choose|pick|select) (a )?date|📅|🗓`)
)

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
			numbers, month := literal.DateParts(title)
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

// IsCalendar reports whether some elements are those of a date picker.
func IsCalendar(parts []outline.Element) bool {
	_, ok := readCalendar(parts)
	return ok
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
		if (way.MatchString(e.Name) || way.MatchString(class)) && !byYears.MatchString(e.Name+class) &&
			!strings.ContainsAny(e.Node.Text(), "0123456789") {
			return []outline.Element{e}, false
		}
	}
	return nil, false
}

// pickDate opens a field's calendar, pages to a date and clicks it.
func (f *Filler) pickDate(ctx context.Context, m Move, date time.Time) error {
	parts, err := f.openCalendar(ctx, m)
	if err != nil {
		return err
	}
	f.Note("picking the date from a calendar")
	var last time.Time
	for range maxMonths {
		if err := f.Look(ctx); err != nil {
			return err
		}
		c, _ := readCalendar(parts())
		found, arrived := c.next(date)
		if len(found) == 0 || c.month.Equal(last) {
			break
		}
		last = c.month
		query := &find.Query{What: found[0].String(), Pick: func(context.Context) ([]outline.Element, error) {
			now, _ := readCalendar(parts())
			found, _ := now.next(date)
			return found, nil
		}}
		if err := f.driver.Perform(ctx, Move{Method: page.Click, Find: query}); err != nil {
			return err
		}
		if !arrived {
			continue
		}
		n, err := f.findAgain(ctx, m)
		if err != nil {
			return err
		}
		field, err := f.Page.Field(ctx, n)
		if err != nil || literal.ShowsDay(field.Value, date) {
			return err
		}
		break
	}
	return fault.New(fault.ValueRefused, "the calendar of %s does not offer %s", m.Find.What, date.Format(time.DateOnly))
}

// openCalendar clicks the field, or else the button after it. It returns a function that lists the calendar's elements.
func (f *Filler) openCalendar(ctx context.Context, m Move) (parts func() []outline.Element, err error) {
	parts = func() []outline.Element { return f.Outline.Where(m.isNew) }
	beside := &find.Query{What: "the button beside " + m.Find.What, NoWait: true}
	beside.Pick = func(ctx context.Context) ([]outline.Element, error) {
		field, err := m.Find.Pick(ctx)
		if len(field) != 1 || field[0].Ref == 0 || field[0].Ref == len(f.Outline.Elements) {
			return nil, err
		}
		// Any other button might send the form.
		next := f.Outline.Elements[field[0].Ref]
		if next.Control() && opensCalendar.MatchString(next.Name+next.Node.Attr("class")) &&
			field[0].Node.Parent().Parent().Contains(next.Node) {
			return []outline.Element{next}, nil
		}
		return nil, nil
	}
	for _, opener := range []*find.Query{nil, m.Find, beside} {
		if opener != nil {
			err = f.driver.Perform(ctx, Move{Method: page.Click, Find: opener})
		}
		if fault.Is(err, fault.NoTarget) {
			break
		}
		if lookErr := f.Look(ctx); err != nil || lookErr != nil {
			return nil, cmp.Or(err, lookErr)
		}
		if IsCalendar(parts()) {
			return parts, nil
		}
	}
	return nil, errNoCalendar
}

package widget

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

var (
	yearLike = regexp.MustCompile(`\b(19|20|21)\d\d\b`)
	backward = regexp.MustCompile(`(?i)prev|earlier|last (year|month)|` +
		`zurück|vorherig|précédent|anterior|preced|vorige|^[<‹«←◀◄❮]+ `)
	forward = regexp.MustCompile(`(?i)next|later|` +
		`weiter|nächst|suivant|siguiente|successiv|próximo|volgende|^[>›»→▶►❯]+ `)
	byYears = regexp.MustCompile(`(?i)year|jahr|année|año|anno|jaar|super`)
)

// A calendar is what a date picker shows: the days of one month or more, or the months or years to choose from.
type calendar struct {
	parts []outline.Element
	// months are those whose days are shown, and days holds the days of each, from the first.
	months []time.Time
	days   [][]outline.Element
	// title holds the one or two elements that name the first month.
	title []outline.Element
}

// says returns what an element reads as. A button that shows "Jan" may be called "Choose a month".
func says(e outline.Element) string {
	if e.Node.Tag() == "select" || e.Node.Tag() == "input" {
		return e.Value()
	}
	if e.Role == "text" {
		return e.Name
	}
	return plain(e.Node.Text())
}

// leaves returns the parts that say something of their own, unlike a row or a dialog.
func leaves(parts []outline.Element) []outline.Element {
	return keep(parts, func(e outline.Element) bool {
		return (e.Control() || slices.Contains([]string{"text", "heading", "listitem", "status"}, e.Role)) && says(e) != ""
	})
}

var monthInChinese = regexp.MustCompile(`^(\d{4}) ?[年년] ?(\d{1,2}) ?[月월]$`)

// readTitle reads a text such as "March 2027" or "03/2027".
func readTitle(title string) (time.Time, bool) {
	const longest = 30
	numbers, month := literal.DateParts(title)
	if len(numbers) == 2 && month <= 12 && (month == 0 && !strings.Contains(title, " ") || monthInChinese.MatchString(title)) {
		numbers, month = []int{max(numbers[0], numbers[1])}, min(numbers[0], numbers[1])
	}
	if month < 1 || month > 12 || len(numbers) != 1 || len(title) > longest || !yearLike.MatchString(title) {
		return time.Time{}, false
	}
	return time.Date(numbers[0], time.Month(month), 1, 0, 0, 0, 0, time.UTC), true
}

func readCalendar(parts []outline.Element) calendar {
	const shortestMonth = 28
	c, texts := calendar{parts: parts}, leaves(parts)
	var run []outline.Element
	endRun := func() {
		if len(run) >= shortestMonth {
			c.days = append(c.days, run)
		}
		run = nil
	}
	for i := 0; i < len(texts); i++ {
		e := texts[i]
		// The month and the year may be two elements.
		for end := i + 1; end <= min(i+2, len(texts)); end++ {
			title := says(e)
			if end > i+1 {
				title += " " + says(texts[i+1])
			}
			if month, ok := readTitle(title); ok && !slices.Contains(c.months, month) {
				if c.months = append(c.months, month); c.title == nil {
					c.title = texts[i:end]
				}
				i = end - 1
				break
			}
		}
		// Days of the month before come first, so the count starts at a 1. A cell and the button in it are one day.
		day, err := strconv.Atoi(says(e))
		switch {
		case err != nil || e.Node.Tag() == "th" || e.Role == "option" || e.Field():
		case len(run) > 0 && run[len(run)-1].Node.Contains(e.Node):
		case day == len(run)+1:
			run = append(run, e)
		case day == 1:
			endRun()
			run = []outline.Element{e}
		}
	}
	endRun()
	return c
}

func isCalendar(parts []outline.Element) bool {
	c := readCalendar(parts)
	return len(c.months) > 0 && len(c.days) > 0
}

// day returns the cell of a day, or no node if its month is not shown. A cell that says its own date comes first.
func (c calendar) day(date time.Time) dom.Node {
	at := slices.Index(c.months, date.AddDate(0, 0, 1-date.Day()))
	if at < 0 || at >= len(c.days) || date.Day() > len(c.days[at]) {
		return dom.Node{}
	}
	dated := func(e outline.Element) (day time.Time, ok bool) {
		return literal.Day(cmp.Or(e.Node.Attr("aria-label"), e.Node.Attr("title"), e.Node.Attr("data-date")))
	}
	cell := c.days[at][date.Day()-1]
	if own, ok := dated(cell); !ok || own.Equal(date) {
		return cell.Node
	}
	for _, e := range c.parts {
		if own, ok := dated(e); ok && own.Equal(date) {
			return e.Node
		}
	}
	return dom.Node{}
}

// arrow returns the button that pages by a month or by a year, or no node. Where none says which it is, those with no
// text stand around the title: the inner ones for months.
func (c calendar) arrow(back, years bool) dom.Node {
	way, arrows := forward, keep(c.parts, func(e outline.Element) bool {
		return e.Control() && !e.Field() && !strings.ContainsAny(e.Node.Text(), "0123456789") && !page.BoxOf(e.Node).Empty()
	})
	if back {
		way = backward
	}
	says := func(e outline.Element) string {
		return e.Name + " " + e.Node.Attr("class") + " " + e.Node.Attr("data-direction")
	}
	if named := keep(arrows, func(e outline.Element) bool { return way.MatchString(says(e)) }); len(named) > 0 {
		for _, e := range named {
			if (byYears.MatchString(says(e)) || len(named) > 1 && strings.ContainsAny(e.Name, "«»")) == years {
				return e.Node
			}
		}
		return dom.Node{}
	}
	if len(c.title) == 0 {
		return dom.Node{}
	}
	side := keep(arrows, func(e outline.Element) bool {
		at, title := middle(e.Node), page.BoxOf(c.title[0].Node)
		return len(literal.Words(e.Node.Text())) == 0 && at.Y >= title.Min.Y && at.Y <= title.Max.Y && at.X < title.Min.X == back
	})
	if back {
		slices.Reverse(side)
	}
	switch {
	case years && len(side) == 2:
		return side[1].Node
	case !years && len(side) > 0:
		return side[0].Node
	}
	return dom.Node{}
}

// cells returns the parts that each name a year, or else a month, if there are enough of them to be a choice.
func (c calendar) cells(years bool) map[int]dom.Node {
	const fewest = 6
	cells := map[int]dom.Node{}
	for _, e := range leaves(c.parts) {
		switch numbers, month := literal.DateParts(says(e)); {
		case e.Field() && e.Role != "radio":
		case years && len(numbers) == 1 && month == 0 && yearLike.MatchString(says(e)):
			cells[numbers[0]] = e.Node
		case !years && len(numbers) == 0 && month > 0:
			cells[month] = e.Node
		}
	}
	if len(cells) < fewest {
		return nil
	}
	return cells
}

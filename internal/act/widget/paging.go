package widget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
)

// pickDay brings a calendar to a day's month, and clicks the day.
func (p *picker) pickDay(ctx context.Context, m moment) error {
	const mostTurns, mostIdle = 120, 2
	var last string
	triedTitle := false
	for turn, idle := 0, 0; turn < mostTurns && idle <= mostIdle && !p.gone(); turn++ {
		c := readCalendar(p.parts(isCalendar))
		var err error
		if c.day(m.day).OK() {
			p.shown()
			if err = p.click(ctx, func() dom.Node { return readCalendar(p.shown()).day(m.day) }); !errors.Is(err, errBarred) {
				return err
			}
			break
		}
		// A calendar that stays as it is has come to its first or last month.
		if now := fmt.Sprint(c.months, names(c.parts)); now == last {
			idle++
		} else {
			last, idle = now, 0
		}
		if len(c.days) > 0 && len(c.months) > 0 {
			err = p.turnDays(ctx, c, m.day, &triedTitle)
		} else {
			err = p.turnOverview(ctx, c, m.day)
		}
		if errors.Is(err, errBarred) {
			break
		} else if err != nil {
			return err
		}
	}
	return p.notOffered(m)
}

// turnDays goes towards a day in a calendar that shows days, by the fastest way that it has.
func (p *picker) turnDays(ctx context.Context, c calendar, day time.Time, triedTitle *bool) error {
	const fewMonths, far = 6, 18
	shown := c.months[0]
	years := day.Year() - shown.Year()
	months := 12*years + int(day.Month()-shown.Month())
	distance := max(months, -months)
	for _, e := range slices.Backward(c.title) {
		isYear := yearLike.MatchString(says(e))
		if in, ok := setTitle(e, isYear, day); ok && (isYear && years != 0 || !isYear && years == 0) {
			if err := p.send(ctx, in, false, p.same(e.Node)); !fault.Is(err, fault.ValueRefused) {
				return err
			}
		}
	}
	if arrow := c.arrow(months < 0, true); distance > fewMonths && arrow.OK() {
		return p.turn(ctx, arrow, (distance+fewMonths-1)/12)
	}
	if title := c.title[len(c.title)-1]; distance > far && !*triedTitle && !title.Field() {
		*triedTitle = true
		return p.clickOn(ctx, title.Node)
	}
	return p.turn(ctx, c.arrow(months < 0, false), distance)
}

// setTitle returns the input that sets the month or the year of a calendar's title, if that is a field.
func setTitle(e outline.Element, isYear bool, day time.Time) (in page.Input, ok bool) {
	if isYear {
		in = page.Input{Method: page.Select, Text: page.Plain(strconv.Itoa(day.Year()))}
		if e.Node.Tag() == "input" {
			in.Method = page.Fill
		}
		return in, e.Node.Tag() == "input" && !readOnly(e.Node) || e.Node.Tag() == "select"
	}
	for option := range e.Node.Find("option") {
		if _, month := literal.DateParts(option.Text()); month == int(day.Month()) {
			return page.Input{Method: page.Select, Text: page.Plain(option.Text())}, true
		}
	}
	return in, false
}

// turnOverview goes towards a day in a calendar that shows years or months.
func (p *picker) turnOverview(ctx context.Context, c calendar, day time.Time) error {
	if years := c.cells(true); years != nil {
		if cell := years[day.Year()]; cell.OK() {
			return p.clickOn(ctx, cell)
		}
		back := day.Year() < slices.Min(slices.Collect(maps.Keys(years)))
		return p.turn(ctx, cmp.Or(c.arrow(back, true), c.arrow(back, false)), 1)
	}
	for _, e := range leaves(c.parts) {
		year, err := strconv.Atoi(yearLike.FindString(says(e)))
		if months := c.cells(false); err != nil || months == nil {
			continue
		} else if year == day.Year() {
			return p.turn(ctx, months[int(day.Month())], 1)
		}
		c.title = []outline.Element{e}
		back := day.Year() < year
		return p.turn(ctx, cmp.Or(c.arrow(back, true), c.arrow(back, false)), max(day.Year()-year, year-day.Year()))
	}
	return p.lookFully(ctx) // it may be between two views
}

// turn clicks a button several times, and looks at the page only after the last.
func (p *picker) turn(ctx context.Context, button dom.Node, times int) error {
	if !button.OK() {
		return errBarred
	}
	for done := range times {
		err := p.driver.Send(ctx, page.Input{Method: page.Click, Node: button}, false)
		switch {
		case page.NotSent(err) && done == 0:
			return p.clickOn(ctx, button)
		case page.NotSent(err):
			return p.look(ctx) // the calendar is drawn anew for each month
		case err != nil:
			return err
		}
	}
	return p.look(ctx)
}

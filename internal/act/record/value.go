package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// value returns what was entered into a field, with the row's values as variables. It says so if there are none.
func (c *composer) value(a *action) string {
	text, labels := dom.Squeeze(a.value), a.labels()
	if text == "" {
		empty := func(name string) bool { return c.cell(name) == "" && likeness(name, labels...) > 0.5 }
		if at := slices.IndexFunc(c.names, empty); at >= 0 {
			return variable(c.names[at])
		}
		return ""
	}
	// The same spelling comes first, then one that can be computed, and then one that the field makes by itself.
	template := c.day(a, text)
	if template == "" {
		template = c.plainly(a, func(cell string) bool { return cell == text || a.codes != "" && cell == a.codes })
	}
	if template == "" && (a.method == page.Select || searches(a.element)) {
		template = c.plainly(a, func(cell string) bool {
			return strings.EqualFold(cell, text) || a.method == page.Select && sameChoices(cell, a.value)
		})
	}
	if template == "" {
		template = c.respelled(a.value, a.label(), append(labels, a.element.Node.Attr("placeholder")))
	}
	if template == "" {
		template = c.plainly(a, func(cell string) bool { return a.stands(cell, text) })
	}
	if template == "" && a.method == page.Select {
		template = c.option(a)
	} else if template == "" {
		template = c.within(a)
	}
	if len(task.Variables(template)) == 0 && len(c.names) > 0 {
		c.note("What you entered into %s is in no column, so every row gets the same.", a.label())
	}
	return template
}

// picksItsDate reports a field with a calendar or with parts, to which a run gives a date in the field's own format.
func (a *action) picksItsDate() bool {
	const month = 28
	n := a.element.Node
	return a.method == page.Fill && (a.suggests || n.HasAttr("readonly") || n.Attr("type") == "date" ||
		a.element.Role == "group" ||
		slices.ContainsFunc(a.after, func(v view) bool {
			return len(v.Where(func(e outline.Element) bool {
				return len(e.Node.Text()) <= 2 && amount.MatchString(e.Node.Text()) && !shows(a.on, e.Node.Handle())
			})) >= month && document(v.Outline) == document(a.on)
		}))
}

// day returns the variable for a date that a picker shows as a text, or "". A picker takes only a date that can be
// read in one way, so a column such as 03/04/2027 is converted.
func (c *composer) day(a *action, text string) string {
	if len(literal.Dates(text)) != 1 || strings.Contains(text, ":") || !a.picksItsDate() {
		return ""
	}
	// The orders in which a column gives that day, and a day in every row.
	orders := map[string][]string{}
	names := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		for _, order := range []string{"dmy", "mdy"} {
			day, ok := dayIn(c.cell(name), order)
			if ok && literal.ShowsDay(text, day) && !slices.ContainsFunc(c.Rows, func(row task.Row) bool {
				value, _ := row.Text(name)
				_, ok := dayIn(value, order)
				return !ok && len(literal.Dates(value)) > 0
			}) {
				orders[name] = append(orders[name], order)
			}
		}
		return len(orders[name]) == 0
	})
	if len(names) == 0 {
		return ""
	}
	name := c.choose(names, a.label(), a.labels())
	if len(orders[name]) > 1 { // it makes no difference, or else a run says which rows it cannot read
		return variable(name)
	}
	c.used[name] = true
	return c.compute(fmt.Sprintf("date(%s, %q)", operand(name), orders[name][0]), name+"_day")
}

func dayIn(cell, order string) (time.Time, bool) {
	dates := literal.Dates(cell)
	if len(dates) != 1 {
		return time.Time{}, false
	}
	value, ok := dates[0].Value(order, "")
	day, _ := time.Parse(time.DateOnly, value) // it is valid if ok is set
	return day, ok
}

var choiceMarks = regexp.MustCompile(`\s*(\n|;|\s[>/]\s)\s*`)

// sameChoices reports a cell that lists the options that were picked, or the path to one.
func sameChoices(cell, picked string) bool {
	return strings.EqualFold(choiceMarks.ReplaceAllString(cell, "\n"), choiceMarks.ReplaceAllString(picked, "\n"))
}

// stands reports whether a cell can be entered as it is in the place of a text.
func (a *action) stands(cell, text string) bool {
	_, isDay := literal.Day(cell)
	shortened := searches(a.element) && len(text) > 2 && strings.HasPrefix(strings.ToLower(cell), strings.ToLower(text))
	file := a.method == page.Upload && strings.HasSuffix(strings.ReplaceAll(cell, `\`, "/"), "/"+text)
	// A mask adds marks, and no words.
	masked := !isDay && literal.SameValue(cell, text) &&
		(strings.ContainsFunc(cell, unicode.IsLetter) || !strings.ContainsFunc(text, unicode.IsLetter))
	return masked || shortened || file || clockTime(cell) != "" && clockTime(cell) == clockTime(text)
}

func clockTime(text string) string {
	for _, layout := range []string{"15:04", "15:04:05", "3:04 PM", "3:04PM"} {
		if t, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return t.Format(time.TimeOnly)
		}
	}
	return ""
}

// plainly returns the variable of the column that fits, or "".
func (c *composer) plainly(a *action, fits func(cell string) bool) string {
	const short = 3
	labels := a.labels()
	// A short value is the same as that of another field's column by chance.
	candidates := slices.DeleteFunc(c.holding(fits), func(name string) bool {
		return len(c.cell(name)) < short && likeness(name, labels...) == 0 && !searches(a.element) &&
			slices.ContainsFunc(c.fields, func(f *action) bool { return f != a && likeness(name, f.labels()...) > 0.5 })
	})
	if len(candidates) == 0 {
		return ""
	}
	name := c.choose(candidates, a.label(), labels)
	if len(c.cell(name)) < short && likeness(name, labels...) == 0 && !searches(a.element) {
		c.note("%s gets %s only because both are %q: check that.", a.label(), variable(name), c.cell(name))
	}
	return variable(name)
}

// within is for a text that holds values of the row among other words.
func (c *composer) within(a *action) string {
	const shortest = 3
	text := strings.ReplaceAll(a.value, "{{", gap)
	for _, d := range slices.Backward(literal.Dates(text)) {
		if date := text[d.From:d.To]; len(c.holding(func(cell string) bool { return cell == date })) == 0 {
			text = text[:d.From] + cmp.Or(c.respelled(date, a.label(), nil), date) + text[d.To:]
		}
	}
	names := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		_, yesOrNo := literal.YesNo(c.cell(name))
		return yesOrNo || len(c.cell(name)) < shortest && likeness(name, a.labels()...) == 0 ||
			!strings.Contains(text, c.cell(name))
	})
	text = escapable.ReplaceAllStringFunc(text, func(piece string) string {
		if strings.HasPrefix(piece, "{") {
			return piece
		}
		return c.inText(piece, names)
	})
	if strings.Contains(text, gap) {
		text = strings.ReplaceAll(text, gap, c.compute(`concat("{", "{")`, "braces"))
	}
	return text
}

// option is for one that says more than the row's value, as "NO – Norway" does.
func (c *composer) option(a *action) string {
	const shortest = 2
	inside := c.holding(func(cell string) bool { return len(cell) >= shortest && outline.HasWords(a.value, cell) })
	if len(inside) == 0 {
		return strings.ReplaceAll(a.value, "{{", "{ {")
	}
	name, table := c.choose(inside, a.label(), a.labels()), map[string]string{}
	for _, row := range c.Rows {
		value, _ := row.Text(name)
		var fits []string
		for option := range a.element.Node.Find("option") {
			if outline.HasWords(option.Text(), value) {
				fits = append(fits, option.Text())
			}
		}
		if len(fits) == 1 {
			table[value] = fits[0]
		}
	}
	const most = 50
	if len(table) == 0 || len(table) > most {
		c.note("The option that you picked in %s says more than %s does. If rows fail there, put whole options into that column.",
			a.label(), variable(name))
		return variable(name)
	}
	c.used[name] = true
	encoded, _ := json.Marshal(table) // texts
	return c.compute(fmt.Sprintf("lookup(%s, %s, %[1]s)", operand(name), encoded), name+"_option")
}

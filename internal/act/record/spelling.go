package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	template := c.plainly(a, func(cell string) bool { return cell == text || a.codes != "" && cell == a.codes })
	if template == "" && (a.method == page.Select || searches(a.element) || a.picksItsDate()) {
		template = c.plainly(a, func(cell string) bool {
			return strings.EqualFold(cell, text) || sameDay(cell, text) || a.method == page.Select && sameChoices(cell, a.value)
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

// picksItsDate reports a field that a run gives a date in whatever spelling the row has.
func (a *action) picksItsDate() bool {
	return a.element.Node.HasAttr("readonly") || a.element.Node.Attr("type") == "date" || !a.element.Field()
}

// sameDay reports two dates that are one day, of which the cell's can be read in only one way.
func sameDay(cell, text string) bool {
	day, ok := literal.Day(cell)
	return ok && literal.ShowsDay(text, day) && !strings.Contains(text, ":")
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
		return yesOrNo || len(c.cell(name)) < shortest && likeness(name, a.labels()...) == 0 || !strings.Contains(text, c.cell(name))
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

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// operand is a column as an expression names it.
func operand(name string) string {
	if value, err := task.Row(nil).WithText(name, "x").Compute(name); identifier.MatchString(name) && err == nil && value == "x" {
		return name
	}
	return variable(name)
}

// compute returns the variable under which the task keeps an expression's value.
func (c *columns) compute(expression, wish string) string {
	if c.known[expression] == "" {
		base := strings.Join(literal.Words(strings.ToLower(wish)), "_")
		name := base
		for n := 2; ; n++ {
			if _, taken := c.row.Value(name); !taken {
				break
			}
			name = fmt.Sprint(base, "_", n)
		}
		c.row, c.known[expression] = c.row.WithText(name, evaluate(c.row, expression)), name
		c.computed = append(c.computed, task.Step{Compute: expression, As: name})
	}
	return variable(c.known[expression])
}

// evaluate returns an expression's value as a step would enter it, or a gap if it has none.
func evaluate(row task.Row, expression string) string {
	value, err := row.Compute(expression)
	encoded, _ := json.Marshal(value) // a value of an expression
	if err != nil {
		return gap
	}
	text, _ := row.With("value", encoded).Text("value")
	return text
}

// respelled returns a variable that the task computes from a column, if that gives the very text. Else it returns "".
func (c *composer) respelled(text, what string, labels []string) string {
	fitting := map[string][]string{}
	names := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		for _, expression := range c.spellings(name, text, labels) {
			if evaluate(c.row, expression) == text {
				fitting[name] = append(fitting[name], expression)
			}
		}
		return len(fitting[name]) == 0
	})
	if len(names) == 0 {
		return ""
	}
	name := c.choose(names, what, labels)
	// Of the ways that fit this row, the first that every row can take.
	const tried = 200
	expressions := fitting[name]
	expression := expressions[max(slices.IndexFunc(expressions, func(expression string) bool {
		return !slices.ContainsFunc(c.Rows[:min(len(c.Rows), tried)], func(row task.Row) bool { return evaluate(row, expression) == gap })
	}), 0)]
	if numbers, month := literal.DateParts(text); strings.HasPrefix(expression, "formatDate") && month == 0 &&
		len(numbers) > 2 && numbers[0] == numbers[1] {
		c.note("The day and the month are the same in this row, so check their order in the format for %s.", what)
	}
	c.used[name] = true
	return c.compute(expression, name+"_as_typed")
}

var (
	amount     = regexp.MustCompile(`^-?\d{1,3}(?:([.,' \x{a0}\x{202f}])\d{3})+(?:([.,])(\d+))?$|^-?\d+(?:([.,])(\d+))?$`)
	monthFirst = regexp.MustCompile(`(?i)m+\W+d+\W+y+`)
)

// spellings returns the expressions that might make a text of a column, the likeliest first.
func (c *composer) spellings(name, text string, labels []string) (expressions []string) {
	cell, x := c.cell(name), operand(name)
	switch {
	case cell == "":
		return nil
	case len(literal.Dates(cell)) > 0 && len(literal.Dates(text)) > 0:
		american := monthFirst.MatchString(strings.Join(labels, " "))
		for _, date := range []string{"date(%s)", `date(%s, "dmy")`, `date(%s, "mdy")`} {
			for _, format := range dateFormats(text, american) {
				expressions = append(expressions, fmt.Sprintf("formatDate(%s, %q)", fmt.Sprintf(date, x), format))
			}
		}
		return expressions
	case amount.MatchString(text) && strings.ContainsAny(cell, "0123456789"):
		expressions = c.numberSpellings(name, text)
	}
	return append(expressions, "upper("+x+")", "lower("+x+")", fmt.Sprintf(`replace(%s, " ", "")`, x),
		fmt.Sprintf(`split(trim(%s), " ", 2)[0]`, x), fmt.Sprintf(`split(trim(%s), " ", 2)[1]`, x),
		fmt.Sprintf("replacePattern(trim(%s), `\\s*[,;|]\\s*`, \"\\n\")", x))
}

func (c *composer) numberSpellings(name, text string) (expressions []string) {
	x, m := operand(name), amount.FindStringSubmatch(text)
	if !strings.ContainsAny(text, ".,") && literal.SameValue(c.cell(name), text) && amount.MatchString(c.cell(name)) &&
		!strings.Contains(c.cell(name), ",") {
		return nil // 12.00 does as well as 12
	}
	decimals := len(m[3] + m[5])
	format := "1" + m[1] + "234" + m[2] + m[4] + strings.Repeat("0", decimals)
	for _, mark := range []string{".", ","} {
		number := fmt.Sprintf("number(%s, %q)", x, mark)
		// A format must not round what any row holds.
		rounds := slices.ContainsFunc(c.Rows, func(row task.Row) bool {
			value, _ := row.Text(name)
			_, fraction, _ := strings.Cut(value, mark)
			return len(strings.TrimRight(fraction, "0")) > decimals
		})
		if expressions = append(expressions, number); !rounds {
			expressions = append(expressions, fmt.Sprintf("formatNumber(%s, %s)", number, strconv.Quote(format)))
		}
	}
	if !amount.MatchString(c.cell(name)) && len(literal.Words(c.cell(name))) > 1 && !strings.ContainsAny(c.cell(name), ".,$€£") {
		return nil // a code such as AB-12 is no amount
	}
	return append([]string{fmt.Sprintf(`replace(string(%s), ".", ",")`, x), fmt.Sprintf(`replace(string(%s), ",", ".")`, x)},
		expressions...)
}

var datePiece = regexp.MustCompile(`\pL+|\d+|[^\pL\d]+`)

// dateFormats returns the formats that have the shape of a written date.
func dateFormats(text string, american bool) []string {
	formats := []string{""}
	pieces := datePiece.FindAllString(text, -1)
	for i, piece := range pieces {
		ways := []string{strings.ReplaceAll(piece, "%", "%%")}
		beforeColon, afterColon := i+1 < len(pieces) && pieces[i+1] == ":", i > 0 && pieces[i-1] == ":"
		switch _, err := strconv.Atoi(piece); {
		case err == nil && afterColon:
			ways = []string{"%M", "%S"}
		case err == nil && beforeColon:
			ways = []string{"%H", "%-H", "%I", "%-I"}
		case err == nil && len(piece) == 8:
			ways = []string{"%Y%m%d"}
		case err == nil && len(piece) == 4:
			ways = []string{"%Y"}
		case err == nil && len(piece) == 1:
			ways = []string{"%-d", "%-m"}
		case err == nil:
			ways = []string{"%d", "%m", "%y"}
		case len(piece) > 2 && len(literal.Words(piece)) == 1 && !strings.ContainsAny(piece, " ,"):
			ways = []string{"%b", "%B", "%a", "%A"}
		case strings.EqualFold(piece, "am") || strings.EqualFold(piece, "pm"):
			ways = []string{"%p"}
		}
		if len(ways) > 1 && strings.HasSuffix(ways[0], "d") && (american || strings.HasPrefix(formats[0], "%Y")) {
			ways[0], ways[1] = ways[1], ways[0]
		}
		var longer []string
		for _, format := range formats {
			for _, way := range ways {
				// No part of a date stands in it twice.
				if letter := way[len(way)-1:]; way[0] != '%' || way == "%%" ||
					!strings.Contains(format, "%"+letter) && !strings.Contains(format, "%-"+letter) {
					longer = append(longer, format+way)
				}
			}
		}
		const most = 200
		if formats = longer; len(formats) == 0 || len(formats) > most {
			return nil
		}
	}
	for i, format := range formats {
		if strings.Contains(format, "%-d") || strings.Contains(format, "%-m") { // 3/14 and 12/4 are written alike
			formats[i] = strings.NewReplacer("%d", "%-d", "%m", "%-m").Replace(format)
			formats = append(formats, format)
		}
	}
	return formats
}

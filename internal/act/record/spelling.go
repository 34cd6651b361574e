package record

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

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
		return !slices.ContainsFunc(c.Rows[:min(len(c.Rows), tried)], func(row task.Row) bool {
			return evaluate(row, expression) == gap
		})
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

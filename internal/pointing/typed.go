package pointing

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// Typed reads a value as a person types it, such as "1.299,00 €", "12 March 2026" or "yes". It refuses a text that
// could mean two things, and says how to write each. An empty text is nil. Links are relative to the page at base.
func Typed(shape *task.Shape, text, base string) (any, error) {
	line := dom.Squeeze(text)
	switch {
	case line == "":
		return nil, nil
	case shape.Kind == task.Object,
		shape.Kind == task.List && (!IsPlain(shape.Item) || line[0] == '[' && json.Valid([]byte(line))):
		return typedJSON(text)
	case shape.Kind == task.List:
		return typedLines(shape.Item, text, base)
	case shape.Kind == task.Boolean:
		if yes, ok := literal.YesNo(line); ok {
			return yes, nil
		}
		return nil, fmt.Errorf("%.60q is neither yes nor no", line)
	case shape.Kind == task.Number || shape.Kind == task.Integer:
		return typedNumber(line, shape.Kind == task.Integer)
	case shape.Enum != nil:
		return typedChoice(shape.Enum, line)
	case shape.Format == "date" || shape.Format == "date-time":
		return typedDate(line, shape.Format == "date-time")
	case strings.HasPrefix(shape.Format, "uri") && strings.HasPrefix(line, "/"):
		return weburl.Resolve(base, line), nil
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), nil
}

// IsPlain reports whether a shape is that of a single value.
func IsPlain(shape *task.Shape) bool { return shape.Kind != task.Object && shape.Kind != task.List }

func typedJSON(text string) (value any, err error) {
	var checked json.RawMessage
	if err := json.Unmarshal([]byte(text), &checked); err != nil {
		return nil, fmt.Errorf("this must be written as JSON: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(checked))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func typedLines(item *task.Shape, text, base string) (any, error) {
	items := []any{}
	for line := range strings.Lines(text) {
		value, err := Typed(item, line, base)
		if err != nil {
			return nil, err
		} else if value != nil {
			items = append(items, value)
		}
	}
	return items, nil
}

func typedChoice(choices []any, text string) (any, error) {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = fmt.Sprint(choice)
	}
	at := slices.Index(names, text)
	if at < 0 {
		at = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
	}
	if at < 0 {
		return nil, fmt.Errorf("%.60q is none of the choices: %s", text, strings.Join(names, ", "))
	}
	return choices[at], nil
}

var (
	// In these sums a comma is no decimal mark.
	pointMoney  = regexp.MustCompile(`(^|[^R])[$£¥₹₩]\d{1,3},\d{3}\b|\d,\d{3} ?[円元원]`)
	unclearSign = regexp.MustCompile(`^\([^\pL]*\)$|\d ?-$|^- \D*\d|^[–—]\D*\d`)
	bareMark    = regexp.MustCompile(`(^|[^\d\pL])([.,]\d)`)
	multiple    = regexp.MustCompile(`^[KmMbB]\b`)
	letterApart = regexp.MustCompile(`^ [kKmMbB]\b`)
)

func typedNumber(typed string, whole bool) (any, error) {
	text := bareMark.ReplaceAllString(literal.ASCIIDigits(typed), "${1}0$2")
	found := literal.Numbers(text)
	switch {
	case len(found) == 0:
		return nil, fmt.Errorf("%.60q is not a number", typed)
	case len(found) > 1:
		return nil, fmt.Errorf("%.60q holds %d numbers: give one", typed, len(found))
	case unclearSign.MatchString(text):
		return nil, fmt.Errorf("%.60q may or may not be negative: write it as 5 or as -5", typed)
	case letterApart.MatchString(text[found[0].To:]), multiple.MatchString(text[found[0].To:]) && literal.Currency(text) == "":
		return nil, fmt.Errorf("the letter in %.60q may be a unit or a multiple: write the number alone, in full", typed)
	}
	var values []string
	for _, mark := range []byte{'.', ','} {
		if value, ok := found[0].Value(mark); ok {
			values = append(values, literal.Shift(value, found[0].Magnitude()))
		}
	}
	if values = slices.Compact(values); len(values) == 2 {
		if strings.Contains(text[found[0].From:found[0].To], ".") { // the thousands go first
			slices.Reverse(values)
		}
		if found[0].Magnitude() > 0 || !whole && !pointMoney.MatchString(text) {
			return nil, fmt.Errorf("%.60q may be %s or %s: write %[2]s, or %[4]s",
				typed, values[0], values[1], unmistakable(values[1]))
		}
	}
	switch {
	case len(values) == 0:
		return nil, fmt.Errorf("%.60q is not written as a number is, such as 1299.50 or 1.299,50", typed)
	case whole && strings.Contains(values[0], "."):
		return nil, fmt.Errorf("%.60q is not a whole number", typed)
	}
	return json.Number(values[0]), nil
}

// unmistakable writes a number so that its decimals cannot be taken for thousands.
func unmistakable(number string) string {
	if _, decimals, _ := strings.Cut(number, "."); len(decimals) == 3 {
		return number + "0"
	}
	return number
}

// Nobody writes the month first with points.
var dottedDate = regexp.MustCompile(`^\d\d?\. ?\d\d?\. ?\d\d(\d\d)?$`)

// ordersOf returns the orders in which a date can be read.
func ordersOf(d literal.Date, text, language string) (orders []string) {
	for _, order := range []string{"dmy", "mdy"} {
		if _, ok := d.Value(order, language); ok && (order == "dmy" || !dottedDate.MatchString(text[d.From:d.To])) {
			orders = append(orders, order)
		}
	}
	return orders
}

func typedDate(typed string, withTime bool) (any, error) {
	text := literal.ASCIIDigits(typed)
	found := literal.Dates(text)
	if len(found) != 1 {
		return nil, fmt.Errorf("%.60q is not one date with a day, a month and a year, such as 2026-03-31", typed)
	}
	var days []string
	for _, order := range ordersOf(found[0], text, "") {
		day, _ := found[0].Value(order, "")
		days = slices.Compact(append(days, day))
	}
	clock, hasClock := found[0].Time()
	switch {
	case len(days) == 0:
		return nil, fmt.Errorf("%.60q is no day of the calendar", typed)
	case len(days) > 1:
		return nil, fmt.Errorf("%.60q may be %s or %s: write the month's name", typed, spelled(days[0]), spelled(days[1]))
	case !withTime:
		return days[0], nil
	case !hasClock:
		return nil, errors.New("this needs a time of day too, as in 2026-03-31 14:30")
	}
	return days[0] + clock, nil
}

func spelled(day string) string {
	t, _ := time.Parse(time.DateOnly, day) // it is one of literal's
	return t.Format("2 January 2006")
}

// Spell writes a value so that Typed reads it back.
func Spell(shape *task.Shape, value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case bool:
		return map[bool]string{true: "yes", false: "no"}[v]
	case json.Number:
		return unmistakable(string(v))
	case []any:
		if shape.Kind == task.List && IsPlain(shape.Item) {
			lines := make([]string, len(v))
			for i, item := range v {
				lines[i] = dom.Squeeze(Spell(shape.Item, item))
			}
			return strings.Join(lines, "\n")
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(out.String())
}

// Package dates gives values to date variables, such as {{yesterday}} and
// {{today-7:%d.%m.%Y}}. They are written into each row when it is queued, so a
// job that runs late or again still sees the same day.
package dates

import (
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"time"

	"github.com/lestrrat-go/strftime"

	"github.com/rote/rote/task"
)

var variable = regexp.MustCompile(`^(today|yesterday|tomorrow|now)\s*(?:([+-]\d{1,5})\s*)?(?::\s*(.+))?$`)

// Is reports whether name is that of a date variable.
func Is(name string) bool { return variable.MatchString(name) }

// Values holds date variables for one moment.
type Values []value

type value struct {
	name string
	json json.RawMessage
}

// At works out those of names that are date variables, in now's time zone.
func At(now time.Time, names []string) (Values, error) {
	var values Values
	for _, name := range names {
		m := variable.FindStringSubmatch(name)
		if m == nil {
			continue
		}
		days, _ := strconv.Atoi(m[2])
		days += map[string]int{"yesterday": -1, "tomorrow": 1}[m[1]]
		at, format := now.AddDate(0, 0, days), m[3]
		if m[1] != "now" { // noon exists on every day, whatever the clocks do
			at = time.Date(now.Year(), now.Month(), now.Day()+days, 12, 0, 0, 0, now.Location())
		}
		switch {
		case format == "" && m[1] == "now":
			format = "%Y-%m-%dT%H-%M-%S"
		case format == "":
			format = "%Y-%m-%d"
		}
		text, err := strftime.Format(format, at, strftime.WithUnixSeconds('s'))
		if err != nil || text == format {
			return nil, fmt.Errorf("{{%s}}: write the format as for strftime, such as %%d.%%m.%%Y", name)
		}
		quoted, err := json.Marshal(text)
		if err != nil {
			return nil, err
		}
		values = append(values, value{name, quoted})
	}
	return values, nil
}

// Add returns the row with the values that it does not hold itself.
func (v Values) Add(row task.Row) task.Row {
	out := row
	for _, value := range v {
		if _, own := row.Value(value.name); !own {
			out = out.With(value.name, value.json)
		}
	}
	return out
}

// Rows adds to each row the date variables that the task uses.
func Rows(rows iter.Seq2[task.Row, error], t *task.Task, now time.Time) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		values, err := At(now, t.Variables())
		if err != nil {
			yield(nil, err)
			return
		}
		for row, err := range rows {
			if !yield(values.Add(row), err) {
				return
			}
		}
	}
}

// Fill fills in the date variables of a text, such as a file name.
func Fill(text string, now time.Time) (string, error) {
	names := task.Variables(text)
	for _, name := range names {
		if !Is(name) {
			return "", fmt.Errorf("{{%s}} is not a date: use today, yesterday, tomorrow or now", name)
		}
	}
	values, err := At(now, names)
	if err != nil {
		return "", err
	}
	return values.Add(nil).Fill(text)
}

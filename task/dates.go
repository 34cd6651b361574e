package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/lestrrat-go/strftime"
)

var dateVariable = regexp.MustCompile(`^(today|yesterday|tomorrow|now)\s*(?:([+-]\d{1,5})\s*)?(?::\s*(.+))?$`)

// IsDate reports whether name is that of a date variable, such as {{yesterday}} or {{today-7:%d.%m.%Y}}.
func IsDate(name string) bool { return dateVariable.MatchString(name) }

// DateAdder works out those of names that are date variables, in now's time zone.
// It returns a function that adds them to a row, except where the row has its own value.
func DateAdder(now time.Time, names []string) (func(Row) Row, error) {
	var dates [][2]string
	for _, name := range names {
		m := dateVariable.FindStringSubmatch(name)
		if m == nil {
			continue
		}
		days, _ := strconv.Atoi(m[2])
		days += map[string]int{"yesterday": -1, "tomorrow": 1}[m[1]]
		at, format := now.AddDate(0, 0, days), cmp.Or(m[3], "%Y-%m-%dT%H-%M-%S")
		if m[1] != "now" { // noon exists on every day, whatever the clocks do
			at, format = time.Date(now.Year(), now.Month(), now.Day()+days, 12, 0, 0, 0, now.Location()), cmp.Or(m[3], "%Y-%m-%d")
		}
		text, err := strftime.Format(format, at, strftime.WithUnixSeconds('s'))
		if err != nil || text == format {
			return nil, fmt.Errorf("{{%s}}: write the format as for strftime, such as %%d.%%m.%%Y", name)
		}
		quoted, _ := json.Marshal(text) // a string always encodes
		dates = append(dates, [2]string{name, string(quoted)})
	}
	return func(row Row) Row {
		out := row
		for _, date := range dates {
			if _, own := row.Value(date[0]); !own {
				out = out.With(date[0], json.RawMessage(date[1]))
			}
		}
		return out
	}, nil
}

// WithDates adds to each row the date variables that the task uses. They are
// stored with the job, so one that runs late or again still sees the same day.
func (t *Task) WithDates(rows iter.Seq2[Row, error], now time.Time) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		addDates, err := DateAdder(now, t.Variables())
		if err != nil {
			yield(nil, err)
			return
		}
		rows(func(row Row, err error) bool { return yield(addDates(row), err) })
	}
}

// FillDates fills in the date variables of a text, such as a file name.
func FillDates(text string, now time.Time) (string, error) {
	names := Variables(text)
	if i := slices.IndexFunc(names, func(name string) bool { return !IsDate(name) }); i >= 0 {
		return "", fmt.Errorf("{{%s}} is not a date: use today, yesterday, tomorrow or now", names[i])
	}
	addDates, err := DateAdder(now, names)
	if err != nil {
		return "", err
	}
	return addDates(nil).Fill(text)
}

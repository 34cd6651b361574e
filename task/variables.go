package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lestrrat-go/strftime"

	"github.com/tidwall/gjson"
)

// cutVariable splits text around its first {{variable}}. Name is empty if there is none.
func cutVariable(text string) (before, name, after string) {
	for from := 0; ; {
		end := strings.Index(text[from:], "}}")
		if end < 0 {
			return text, "", ""
		}
		end += from
		if start := strings.LastIndex(text[from:end], "{{"); start >= 0 {
			if name = strings.TrimSpace(text[from+start+2 : end]); name != "" {
				return text[:from+start], name, text[end+2:]
			}
		}
		from = end + 2
	}
}

// Variables lists the names of the {{variables}} in text, once each.
func Variables(text string) (names []string) {
	for _, name, rest := cutVariable(text); name != ""; _, name, rest = cutVariable(rest) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Variables lists the names of the {{variables}} that the task's URL, body, steps and expressions take from a row.
func (t *Task) Variables() []string {
	names := t.requestVariables(Variables(cmp.Or(t.URL, "{{url}}")))
	for _, name := range slices.Concat(t.columns(), t.Refining.variables()) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Fill replaces each {{variable}} in text with the row's value. Values stay text: a variable within one is not filled.
func (r Row) Fill(text string) (string, error) {
	return r.fill(text, func(_, _, value, _ string) (string, error) { return value, nil })
}

// fill passes each value through escape, with the result so far and the template that is still to come.
func (r Row) fill(text string, escape func(done, name, value, rest string) (string, error)) (string, error) {
	var done string
	for {
		before, name, after := cutVariable(text)
		if done += before; name == "" {
			return done, nil
		}
		value, err := r.need(name)
		if err == nil {
			value, err = escape(done, name, value, after)
		}
		if err != nil {
			return "", err
		}
		done, text = done+value, after
	}
}

// CodeVariable stands, in a login's steps, for a code that a person gives by command.
const CodeVariable = "code"

// IsSecret reports whether a variable comes from the vault, and not from the row.
func IsSecret(variable string) bool {
	return strings.HasPrefix(variable, "secret.") || strings.HasPrefix(variable, "totp.")
}

// variablesIn lists the {{variables}} in all the texts of v, and the names in its expressions.
func variablesIn(v any) (names []string) {
	var walk func(key, value gjson.Result)
	walk = func(key, value gjson.Result) {
		switch {
		case value.Type == gjson.JSON:
			for key, item := range value.ForEach {
				walk(key, item)
			}
		case key.Str == "test" || key.Str == "compute":
			names = append(names, namesOf(value.Str)...)
		default:
			names = append(names, Variables(value.Str)...)
		}
	}
	encoded, _ := json.Marshal(v) // it was read from JSON
	walk(gjson.Result{}, gjson.ParseBytes(encoded))
	return names
}

// Uses lists the variables of the task's steps, goal and login, once each.
func (a *Acting) Uses() []string {
	return slices.Compact(slices.Sorted(slices.Values(variablesIn(a))))
}

// columns lists the variables that come from the input, and not from the vault or an earlier step.
func (a *Acting) columns() (names []string) {
	// given holds the names that steps give, and whether each stands for a member of a group.
	given := map[string]bool{}
	if a.GroupBy != "" {
		given[groupedRows], names = false, []string{a.GroupBy}
	}
	var lists []string
	for s := range AllSteps(a.Steps) {
		if list, item := s.List(); list != "" {
			given[item], lists = list == groupedRows && a.GroupBy != "", append(lists, list)
		} else if s.ForEachMatch != nil {
			given[item] = false
		} else if s.As != "" && !slices.Contains(namesOf(s.Compute), s.As) { // a column may be computed anew
			given[s.As] = false
		}
	}
	names = append(names, a.groupColumns(given)...)
	for _, name := range append(variablesIn([]any{a.Steps, a.Goal, a.Reject, a.Accept, a.Confirm}), lists...) {
		root, column, _ := strings.Cut(name, ".")
		if member, isGiven := given[root]; member && column != "" {
			names = append(names, column)
		} else if !isGiven && !IsSecret(name) {
			names = append(names, name)
		}
	}
	return names
}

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
		addDates, err := DateAdder(now, t.ChainVariables())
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

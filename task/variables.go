package task

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// cutVariable splits text around its first {{variable}}. Name is empty if
// there is none.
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
func Variables(text string) []string {
	var names []string
	for _, name, rest := cutVariable(text); name != ""; _, name, rest = cutVariable(rest) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Variables lists the names of the {{variables}} that the task's URL and steps take from a row.
func (t *Task) Variables() []string {
	names := Variables(cmp.Or(t.URL, "{{url}}"))
	for _, name := range t.columns() {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Fill replaces each {{variable}} in text with the row's value. Values stay
// text: a variable within one is not filled.
func (r Row) Fill(text string) (string, error) {
	return r.fill(text, func(_, _, value, _ string) (string, error) { return value, nil })
}

// fill passes each value through escape, with the result so far and the
// template that is still to come.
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

// variablesIn lists the {{variables}} in all the texts of v.
func variablesIn(v any) (names []string) {
	var walk func(_, value gjson.Result) bool
	walk = func(_, value gjson.Result) bool {
		if value.Type == gjson.JSON {
			value.ForEach(walk)
		}
		names = append(names, Variables(value.Str)...)
		return true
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
		} else if s.As != "" {
			given[s.As] = false
		}
	}
	for _, name := range append(variablesIn([]any{a.Steps, a.Goal, a.Reject, a.Accept, a.Confirm}), lists...) {
		root, column, _ := strings.Cut(name, ".")
		if member, isGiven := given[root]; member {
			names = append(names, column)
		} else if !isGiven && !IsSecret(name) {
			names = append(names, name)
		}
	}
	return names
}

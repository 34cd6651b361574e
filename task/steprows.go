package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
)

// CodeVariable stands, in a login's steps, for a code that a person gives by command.
const CodeVariable = "code"

// groupedRows is the name under which a grouped row lists its members.
const groupedRows = "rows"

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
	given := map[string]bool{groupedRows: false}
	if a.GroupBy == "" {
		clear(given)
	} else {
		names = append(names, a.GroupBy)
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

// List returns the name of the list that a ForEach step goes through, and the name of its item.
func (s *Step) List() (list, item string) {
	return strings.TrimSpace(strings.Trim(s.ForEach, "{} ")), cmp.Or(s.As, "item")
}

// Items returns the list under name. A spreadsheet's cell may hold one as JSON, and an empty cell is an empty list.
func (r Row) Items(name string) ([]json.RawMessage, error) {
	text, ok := r.Text(name)
	if !ok {
		return nil, fault.New(fault.BadInput, "the row has no %q%s", name, suggest(name, r.Names()))
	}
	var items []json.RawMessage
	if text != "" && json.Unmarshal([]byte(text), &items) != nil {
		return nil, fault.New(fault.BadInput, "%q is not a list", name)
	}
	return items, nil
}

func (t *Task) checkRow(row Row) error {
	a := &t.Acting
	if !a.acts() {
		return nil
	}
	if _, grouped := row.Value(groupedRows); a.GroupBy != "" && !grouped {
		if key, _ := row.Text(a.GroupBy); strings.TrimSpace(key) == "" {
			return fault.New(fault.BadInput, "the row has no value for %q, by which rows are grouped", a.GroupBy)
		}
		row = row.With(groupedRows, json.RawMessage("["+string(row)+"]"))
	}
	known := map[string]bool{}
	if err := cmp.Or(checkStepsRow(a.Steps, row, known, false), t.checkGroup(row)); err != nil {
		return err
	}
	return checkVariables([]any{a.Goal, a.Reject, a.Accept, a.Confirm}, row, known)
}

// checkStepsRow adds to known the names that steps give to what they read. Steps that
// may be skipped have their values checked when they run.
func checkStepsRow(steps []Step, row Row, known map[string]bool, skippable bool) error {
	for _, s := range steps {
		if err := s.CheckValues(row); err != nil && !skippable {
			return err
		}
		body := s.Steps
		s.Steps, s.Schema, s.ForEach = nil, nil, strings.Trim(s.ForEach, "{} ")
		if s.As != "" && s.ForEach == "" {
			known[s.As] = true
		}
		if err := checkVariables(s, row, known); err != nil {
			return err
		}
		if err := checkBodyRow(&s, body, row, known, skippable || s.If != nil); err != nil {
			return err
		}
	}
	return nil
}

func checkBodyRow(s *Step, body []Step, row Row, known map[string]bool, skippable bool) error {
	list, item := s.List()
	if list == "" {
		return checkStepsRow(body, row, known, skippable)
	}
	if root, _, _ := strings.Cut(list, "."); known[root] {
		inner := maps.Clone(known)
		inner[item] = true
		return checkStepsRow(body, row, inner, skippable)
	}
	items, err := row.Items(list)
	for _, value := range items {
		err = cmp.Or(err, checkStepsRow(body, row.With(item, value), maps.Clone(known), skippable))
	}
	return err
}

func checkVariables(v any, row Row, known map[string]bool) error {
	for _, name := range variablesIn(v) {
		if root, _, _ := strings.Cut(name, "."); !known[root] && !IsSecret(name) {
			if _, err := row.Fill("{{" + name + "}}"); err != nil {
				return err
			}
		}
	}
	return nil
}

// Group applies the task's group_by to rows, which it then has to hold in
// memory. Groups come in the order of their first rows. An error is passed on
// and ends the rows, as a group with a row missing must not be sent.
func (a *Acting) Group(rows iter.Seq2[Row, error]) iter.Seq2[Row, error] {
	if a.GroupBy == "" {
		return rows
	}
	return func(yield func(Row, error) bool) {
		var keys []string
		groups := map[string][]Row{}
		for row, err := range rows {
			key, _ := row.Text(a.GroupBy)
			if key = strings.TrimSpace(key); err == nil && key == "" {
				err = fmt.Errorf("the row %.200s has no value for %q", row, a.GroupBy)
			}
			if err != nil {
				yield(nil, fmt.Errorf("group_by: %s", err.Error()))
				return
			}
			if groups[key] == nil {
				keys = append(keys, key)
			}
			groups[key] = append(groups[key], row)
		}
		for _, key := range keys {
			members, err := json.Marshal(groups[key])
			if !yield(groups[key][0].With(groupedRows, members), err) {
				return
			}
		}
	}
}

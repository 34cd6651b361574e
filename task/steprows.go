package task

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
)

// checkStepsFit reports why the task's steps or goal could not run on a row.
func (t *Task) checkStepsFit(row Row) error {
	if _, grouped := row.Value(groupedRows); t.GroupBy != "" && !grouped {
		if key, _ := row.Text(t.GroupBy); strings.TrimSpace(key) == "" {
			return fault.New(fault.BadInput, "the row has no value for %q, by which rows are grouped", t.GroupBy)
		}
		row = row.With(groupedRows, json.RawMessage("["+string(row)+"]"))
	}
	known := map[string]bool{}
	if err := cmp.Or(checkStepsRow(t.Steps, row, known, false), t.checkGroup(row)); err != nil {
		return err
	}
	return checkVariables([]any{t.Goal, t.Reject, t.Accept, t.Confirm}, row, known)
}

// checkStepsRow adds to known the names that steps give to what they read. Steps that
// may be skipped have their values checked when they run.
func checkStepsRow(steps []Step, row Row, known map[string]bool, skippable bool) error {
	for _, s := range steps {
		if err := cmp.Or(s.CheckValues(row), s.tryExpressions(row, known)); err != nil && !skippable {
			return err
		}
		own := s.alone()
		// What a step computes cannot use its own name, unless that is known already.
		if err := checkVariables(Step{Compute: s.Compute}, row, known); err != nil {
			return err
		}
		if own.Schema, own.Until = nil, nil; s.Keeps() {
			known[s.As] = true
		}
		if err := checkVariables(own, row, known); err != nil {
			return err
		}
		for key, inner := range s.Inner() {
			var err error
			if key == "steps" {
				err = checkBodyRow(&s, row, known, skippable || s.If != nil)
			} else {
				err = checkStepsRow(*inner, row, known, true)
			}
			if err != nil {
				return err
			}
		}
		if err := checkVariables(s.Until, row, known); err != nil {
			return err
		}
		// A row that is skipped need not fit the steps that it never comes to.
		for inner := range AllSteps([]Step{s}) {
			skippable = skippable || inner.Skip+inner.Fail != ""
		}
	}
	return nil
}

func checkBodyRow(s *Step, row Row, known map[string]bool, skippable bool) (err error) {
	list, item := s.List()
	if !s.Loops() {
		return checkStepsRow(s.Steps, row, known, skippable)
	}
	if root, _, _ := strings.Cut(list, "."); known[root] || s.ForEachMatch != nil {
		inner := maps.Clone(known)
		inner[item] = true
		err = checkStepsRow(s.Steps, row, inner, skippable)
	} else {
		var items []json.RawMessage
		items, err = row.Items(list)
		for _, value := range items {
			err = cmp.Or(err, checkStepsRow(s.Steps, row.With(item, value), maps.Clone(known), skippable))
		}
	}
	for _, name := range KeptBy(s.Steps) {
		known[name] = true
	}
	return err
}

func checkVariables(v any, row Row, known map[string]bool) error {
	for _, name := range variablesIn(v) {
		if root, _, _ := strings.Cut(name, "."); !known[root] && !IsSecret(name) {
			if _, err := row.need(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckValues reports a value of the row that the step would have to guess at: a word that is neither
// yes nor no, in its `if` or its `check`. A variable that the row lacks is passed over.
func (s *Step) CheckValues(row Row) error {
	if c := s.If; c != nil && c.Value != "" && c.Is == nil && !s.entersItsCondition() {
		value, err := row.Fill(c.Value)
		_, countErr := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
		isList := strings.HasPrefix(value, "[") && json.Valid([]byte(value))
		if _, plain := literal.YesNo(value); err == nil && !plain && countErr != nil && !isList {
			return fault.New(fault.BadInput, "%s is %.80q, which is neither yes nor no. "+
				"Correct the row or, to ask whether it is filled in, write `if: {value: %[1]q, is: \"\", not: %[3]t}`",
				c.Value, value, !c.Not)
		}
	}
	// A step that may be skipped has its value checked when it runs.
	if s.Check != nil && s.Value != nil && s.If == nil {
		value, err := row.Fill(*s.Value)
		if _, plain := literal.YesNo(value); err == nil && !plain {
			return fault.New(fault.BadInput, "%.80q is neither yes nor no, so it cannot tick or clear a box", value)
		}
	}
	return nil
}

// entersItsCondition reports a step that types or chooses the very value that its `if` asks about.
// Such an `if` means "if there is a value", so any text will do.
func (s *Step) entersItsCondition() bool {
	asked := Variables(s.If.Value)
	for inner := range AllSteps([]Step{*s}) {
		text := inner.Act
		if inner.Value != nil && inner.Check == nil {
			text = *inner.Value
		}
		if slices.ContainsFunc(Variables(text), func(name string) bool { return slices.Contains(asked, name) }) {
			return true
		}
	}
	return false
}

// checkGroup reports a column that the task uses once for a whole group, and in which the group's rows
// disagree. An empty cell below the first row stands for the same value.
func (t *Task) checkGroup(group Row) error {
	if _, grouped := group.Value(groupedRows); t.GroupBy == "" || !grouped {
		return nil
	}
	members, err := group.Items(groupedRows)
	if err != nil {
		return err
	}
	for _, name := range variablesIn([]any{t.URL, t.Steps, t.Goal, t.Reject, t.Accept, t.Confirm}) {
		first, _ := group.Text(name)
		for _, member := range members {
			value, _ := Row(member).Text(name)
			if trimmed := strings.TrimSpace(value); trimmed != "" && trimmed != strings.TrimSpace(first) {
				key, _ := group.Text(t.GroupBy)
				return fault.New(fault.BadInput, "the rows with %s %q disagree in %s: %.80q and %.80q. "+
					"Make them agree, or use the column inside `for_each: rows`", t.GroupBy, key, name, first, value)
			}
		}
	}
	return nil
}

// groupedRows is the name under which a grouped row lists its members.
const groupedRows = "rows"

// Group applies the task's group_by to rows, which it then has to hold in memory. Groups come in the order of their
// first rows. An error is passed on and ends the rows, as a group with a row missing must not be sent.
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

package task

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
)

// CheckValues reports a value of the row that the step would have to guess at: a word that is neither
// yes nor no, in its `if` or its `check`. A variable that the row lacks is passed over.
func (s *Step) CheckValues(row Row) error {
	if c := s.If; c != nil && c.Value != "" && c.Is == nil && !s.entersItsCondition() {
		value, err := row.Fill(c.Value)
		_, countErr := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
		isList := strings.HasPrefix(value, "[") && json.Valid([]byte(value))
		if _, plain := literal.YesNo(value); err == nil && !plain && countErr != nil && !isList {
			return fault.New(fault.BadInput, "%s is %.80q, which is neither yes nor no. Correct the row or, to ask whether it is filled in, write "+
				"`if: {value: %[1]q, is: \"\", not: %[3]t}`", c.Value, value, !c.Not)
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

// entersItsCondition reports a step that types or chooses the very value that its `if` asks about. That asks whether there is one.
func (s *Step) entersItsCondition() bool {
	for inner := range AllSteps([]Step{*s}) {
		text := inner.Act
		if inner.Value != nil && inner.Check == nil {
			text = *inner.Value
		}
		if slices.ContainsFunc(Variables(text), func(name string) bool { return slices.Contains(Variables(s.If.Value), name) }) {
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
			if value, _ := Row(member).Text(name); strings.TrimSpace(value) != "" && strings.TrimSpace(value) != strings.TrimSpace(first) {
				key, _ := group.Text(t.GroupBy)
				return fault.New(fault.BadInput, "the rows with %s %q disagree in %s: %.80q and %.80q. Make them agree, or use the column inside `for_each: rows`",
					t.GroupBy, key, name, first, value)
			}
		}
	}
	return nil
}

package record

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// keepOneRow settles which row was entered, and drops the further rows that the person went on to save. Their values
// would be constants, which every row sends again.
func (c *composer) keepOneRow(address string, actions []*action) []*action {
	notes := len(c.Notes)
	c.chooseRow(address, actions)
	var saves []int
	for at := range actions {
		if c.saves(actions, at) {
			saves = append(saves, at)
		}
	}
	end := 0
	for i := 1; i < len(saves); i++ {
		for _, a := range actions[saves[i-1]+1 : saves[i]] {
			if row := c.otherRow(a, actions[:saves[i-1]]); row >= 0 && !slices.Contains(c.Others, row) {
				if c.Others = append(c.Others, row); end == 0 {
					end = saves[i-1] + 1
				}
			}
		}
	}
	if end == 0 {
		return actions
	}
	c.Notes = c.Notes[:notes]
	c.chooseRow(address, actions[:end])
	c.Others = slices.DeleteFunc(c.Others, func(row int) bool { return row == c.Result.Row })
	c.note("You entered more than one row. The task repeats what you did for row %d.", c.Result.Row+1)
	return actions[:end]
}

// saves reports an action that may have stored a form.
func (c *composer) saves(actions []*action, at int) bool {
	a := actions[at]
	if c.imported {
		return a.submits() && slices.ContainsFunc(entered(actions, at), func(f *action) bool { return !searches(f.element) })
	}
	return !a.setsField() && (a.wrote() || a.sendsByGet()) && !a.leaves() && !c.onlyAsks(actions, at, true)
}

// otherRow returns the row whose own value an action enters into a field that took another row's before, or -1.
func (c *composer) otherRow(a *action, earlier []*action) int {
	has := func(row task.Row, name string, f *action) bool {
		cell, _ := row.Text(name)
		return cell != "" && strings.EqualFold(dom.Squeeze(cell), dom.Squeeze(f.value))
	}
	for _, f := range earlier {
		if !a.setsField() || f.method != a.method || f.label() != a.label() || f.value == a.value {
			continue
		}
		for _, name := range c.names {
			first := slices.IndexFunc(c.Rows, func(row task.Row) bool { return has(row, name, f) })
			second := slices.IndexFunc(c.Rows, func(row task.Row) bool { return has(row, name, a) })
			// One row may name another, as a transfer names two accounts.
			if first >= 0 && second >= 0 && newColumns(c.Rows, first).unique[name] && newColumns(c.Rows, second).unique[name] &&
				!slices.ContainsFunc(c.names, func(other string) bool { return has(c.Rows[first], other, a) }) {
				return second
			}
		}
	}
	return -1
}

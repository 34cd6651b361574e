package actor

import (
	"context"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/task"
)

// inColumn picks the elements of a target whose `in` is a value of the row. In a table, the value must
// stand in one column: the one that is called as its variable is, or else the one in which it was first found.
func (a *Actor) inColumn(ctx context.Context, template *task.Target, t task.Target, selected []int64) ([]outline.Element, error) {
	variables := task.Variables(template.In)
	if t.Column != "" || len(variables) == 0 {
		return a.outline.Match(t, selected), nil
	}
	anywhere := t
	anywhere.Nth = 0
	columns := a.outline.ColumnsWith(a.outline.Match(anywhere, selected), t.In)
	if len(columns) == 0 {
		return a.outline.Match(t, selected), nil
	}
	if t.Column = columns[0].NamedAs(variables[0]); t.Column != "" {
		return a.outline.Match(t, selected), nil
	}
	lesson := Lesson{Instruction: "Find " + describeTarget(template)}
	known, err := a.Memory.Plans(ctx, lesson, false)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(known, func(p Plan) bool { return columns[0].Beside(p.column()) }); at >= 0 {
		t.Column = known[at].column()
		return a.outline.Match(t, selected), nil
	}
	first := slices.MinFunc(columns, func(x, y outline.Column) int { return x.Index - y.Index })
	if rival := first.Rival(t.In); rival != "" && !outline.HasWords(a.Task.Name+" "+a.step.Act, strings.TrimSuffix(first.Name, "s")) && !a.outline.Titles(first.Name) {
		return nil, fault.New(fault.Ambiguous, "%q stands under %q, but %q comes first and holds the like. Add `column: %s` to the target if that is the one to look in, or `column: %s`",
			t.In, first.Name, rival, first.Name, rival)
	}
	t.Column = first.Name
	found := a.outline.Match(t, selected)
	if len(found) == 1 {
		id := outline.Identity{Role: found[0].Role, Name: template.Name + template.Label + template.Text, Row: []outline.Anchor{{Text: template.In, Column: first.Name}}}
		err = a.Memory.Save(ctx, lesson, Plan{Actions: []Action{{Method: "find", Element: &id}}})
	}
	return found, err
}

// column returns the column that a plan's first action looks in, or "".
func (p Plan) column() string {
	if len(p.Actions) == 0 || p.Actions[0].Element == nil || len(p.Actions[0].Element.Row) == 0 {
		return ""
	}
	return p.Actions[0].Element.Row[0].Column
}

// checkColumns refuses an element that the model has picked by a value in another column than the one
// that is called as its variable is, or that the same action was learned in.
func (a *Actor) checkColumns(q *quest, place int, e outline.Element, id outline.Identity) error {
	for _, anchor := range id.Row {
		variables := task.Variables(anchor.Text)
		columns := a.outline.ColumnsWith([]outline.Element{e}, a.fill(anchor.Text))
		if anchor.Column == "" || len(variables) == 0 || len(columns) == 0 || outline.HasWords(quoted.ReplaceAllString(q.lesson.Instruction, ""), anchor.Column) {
			continue
		}
		right := columns[0].NamedAs(variables[0])
		for _, older := range q.known {
			if place < len(older.Actions) && older.Actions[place].Element != nil {
				for _, old := range older.Actions[place].Element.Row {
					if old.Text == anchor.Text && columns[0].Beside(old.Column) {
						right = old.Column
					}
				}
			}
		}
		if right != "" && !slices.ContainsFunc(columns, func(c outline.Column) bool { return c.Name == right }) {
			return fault.New(fault.NoTarget, "%.80q stands under %q, and not under %q", a.fill(anchor.Text), anchor.Column, right)
		}
	}
	return nil
}

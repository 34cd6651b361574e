package record

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// guardFixedRecord keeps every row from saving over the one record that was opened, where no search, address or target
// before the first commit depends on the row.
func (c *composer) guardFixedRecord(address string, steps []*step) []*step {
	commit := slices.IndexFunc(steps, func(s *step) bool { return s.Commit })
	if c.imported || commit < 0 || len(c.sought) > 0 || len(task.Variables(address)) > 0 {
		return steps
	}
	// Pinned is set if one record was opened, and replaces if a text of its form made way for one of the row's own.
	pinned, replaces, form := namesRecord(address), false, -1
	for i, s := range steps[:commit+1] {
		a := s.action
		switch _, target := s.Verb(); {
		case tied(target) || len(task.Variables(s.Goto)) > 0:
			return steps
		case a.setsField():
			if form < 0 {
				form = i
			}
			replaces = replaces || c.replacesText(s)
		case s.Commit:
		case a.method == page.Goto:
			pinned, replaces, form = namesRecord(s.Goto), false, -1
		case createsWord.MatchString(a.element.Name):
			pinned = false
		case a.method == page.Click && form < 0 && !outline.Around(a.element.Node, "navigation").OK():
			pinned = pinned || outline.Around(a.element.Node, "row").OK() ||
				outline.InRow(a.element) && opensWord.MatchString(a.element.Name)
		}
	}
	if form < 0 || len(c.names) == 0 || !pinned && !replaces {
		return steps
	}
	guard := &step{action: steps[form].action}
	own := c.recordBy(guard.action.on, func(name string) bool {
		return c.distinctive(name) && len(literal.Dates(c.cell(name))) == 0
	})
	c.note("Nothing ties the record that you opened to the row, so every row comes to that same record. " +
		"If each has its own, search for it as you record, or begin at an address with its {{column}}.")
	switch {
	case own != nil:
		guard.Wait, guard.comment = &task.Wait{Condition: *own}, "It must be the row's own record."
	case pinned && replaces:
		guard.Fail = "every row would save over the record that was recorded: record again, and search for the row"
		guard.comment = "Remove this step if all rows are meant for this one form."
	default:
		return steps
	}
	return slices.Insert(steps, form, guard)
}

// namesRecord reports an address that has a record's number, and is not that of a form for a new one.
func namesRecord(address string) bool {
	_, rest, _ := strings.Cut(address, "://")
	_, rest, _ = strings.Cut(rest, "/")
	return generated(rest) && !createsWord.MatchString(rest)
}

// replacesText reports a step that puts a row's own value in the place of some words. A number may be a default.
func (c *composer) replacesText(s *step) bool {
	return s.Fill != nil && strings.ContainsFunc(s.action.was, unicode.IsLetter) && len(literal.Dates(s.action.was)) == 0 &&
		slices.ContainsFunc(task.Variables(*s.Value), func(name string) bool { return c.unique[name] })
}

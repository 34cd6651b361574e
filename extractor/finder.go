package extractor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// finder finds the nodes that hold a field. With nothing else set, Path is
// looked for in the whole scope. With Label, Column or Row, it starts at the
// node that these lead to.
type finder struct {
	Path path `json:"path,omitempty"`
	// Data looks in the JSON of the page's scripts.
	Data bool `json:"data,omitempty"`
	// Label is a text that stands before the value, Skip neighbours away. With
	// Run, the like siblings that follow the value are found too.
	Label string `json:"label,omitempty"`
	// Trails is set for a label that stands after its value, as in "12 reviews".
	Trails bool `json:"trails,omitempty"`
	Skip   int  `json:"skip,omitempty"`
	Run    bool `json:"run,omitempty"`
	// Inside lets Path start anywhere inside what follows the label.
	Inside bool `json:"inside,omitempty"`
	// Starts finds the text that starts with it, as "ISBN:" finds "ISBN: 978…".
	Starts string `json:"starts,omitempty"`
	// Column and Row are the header of the value's column or row in a table.
	Column string `json:"column,omitempty"`
	Row    string `json:"row,omitempty"`
	// Part looks in the n-th sibling after a record's root, or with -1 in all.
	Part int `json:"part,omitempty"`
	// Above finds the last match before the record, such as its group's heading.
	Above bool `json:"above,omitempty"`
	// First keeps only so many matches.
	First int `json:"first,omitempty"`
	// Like keeps the matches whose text has this form, as "$#".
	Like string `json:"like,omitempty"`
	// Only keeps some of the matches for a list.
	Only *sieve `json:"only,omitempty"`
	// Pick keeps one of them by value.
	Pick *pick `json:"pick,omitempty"`
	// Says keeps those whose text has these words, as one sentence of several has "made by".
	Says string `json:"says,omitempty"`
}

func (f *finder) find(s scope) []dom.Node {
	var found []dom.Node
	switch {
	case f.Column != "":
		found = f.below(s, columnCells(s, f.Column))
	case f.Row != "":
		found = f.below(s, rowCells(s, f.Row))
	case f.Above:
		found = f.findAbove(s)
	case f.Part != 0:
		for i, part := range s.parts() {
			if f.Part < 0 || f.Part == i+1 {
				found = f.appendFound(found, s, part)
			}
		}
	case f.Data:
		found = f.appendFound(nil, s, s.root.Page().Data().Root())
	default:
		found = f.appendFound(nil, s, s.root)
	}
	if f.Like != "" {
		found = slices.DeleteFunc(found, func(n dom.Node) bool { return form(n.Text()) != f.Like })
	}
	if f.Says != "" {
		found = slices.DeleteFunc(found, func(n dom.Node) bool { return !strings.Contains(n.Text(), f.Says) })
	}
	if f.Only != nil {
		return f.Only.apply(found)
	}
	if f.Pick != nil {
		return f.Pick.apply(found)
	}
	if f.First > 0 && len(found) > f.First {
		return found[:f.First]
	}
	return found
}

func (f *finder) appendFound(found []dom.Node, s scope, top dom.Node) []dom.Node {
	switch {
	case f.Starts != "":
		return slices.AppendSeq(found, top.FindText(f.Starts))
	case f.Label == "":
		return f.Path.appendMatches(found, s.memo, top, false)
	}
	for label := range top.FindText(f.Label) {
		if labelText(label.Text()) != f.Label {
			continue
		}
		_, n := beside(label, top, f.towardsValue())
		for skip := f.Skip; skip > 0 && n.OK(); skip-- {
			n = neighbour(n, dom.Node.Next)
		}
		if n.OK() {
			found = f.appendRun(found, s, n)
		}
	}
	return found
}

func (f *finder) towardsValue() func(dom.Node) dom.Node {
	if f.Trails {
		return dom.Node.Prev
	}
	return dom.Node.Next
}

func (f *finder) appendRun(found []dom.Node, s scope, n dom.Node) []dom.Node {
	found = f.Path.appendMatches(found, s.memo, n, !f.Inside)
	for n = n.Next(); f.Run && n.OK() && n.Tag() != "br"; n = n.Next() {
		if f.Path[0].matches(n) {
			found = f.Path.appendMatches(found, s.memo, n, true)
		} else if isContent(n) && !n.IsText() {
			break
		}
	}
	return found
}

// labelText is a label without the colon that it may or may not have.
func labelText(text string) string { return strings.TrimRight(text, " :：") }

func (f *finder) below(s scope, cells []dom.Node) (found []dom.Node) {
	if len(f.Path) == 0 {
		return cells
	}
	for _, cell := range cells {
		found = f.Path.appendMatches(found, s.memo, cell, false)
	}
	return found
}

// columnCells returns the record's own cell under a header or, if the scope is
// not in a table, every cell under that header.
func columnCells(s scope, header string) (cells []dom.Node) {
	if t := s.tableOf(s.root.Parent()); t != nil && slices.Contains(t.Headers(), header) {
		row, _ := t.Place(s.root)
		return appendCell(nil, t.Cell(row, slices.Index(t.Headers(), header)))
	}
	if !s.isPage() {
		cells = appendCell(nil, s.gridOf(s.root).cell(s.root, header))
	}
	for element := range s.root.Find("table") {
		t := s.table(element)
		column := slices.Index(t.Headers(), header)
		for row, end := t.Body(); column >= 0 && row < end; row++ {
			// A cell across the whole table is a heading or a note.
			if last := len(t.Headers()) - 1; last == 0 || t.Cell(row, 0) != t.Cell(row, last) {
				cells = appendCell(cells, t.Cell(row, column))
			}
		}
	}
	return cells
}

// rowCells returns the cell in the record's own column whose row has the header.
func rowCells(s scope, header string) (cells []dom.Node) {
	t := s.tableOf(s.root.Parent())
	if t == nil {
		return nil
	}
	_, column := t.Place(s.root)
	for row, end := t.Body(); row < end; row++ {
		if first := t.Cell(row, 0); first.OK() && labelText(first.Text()) == header {
			cells = appendCell(cells, t.Cell(row, column))
		}
	}
	return cells
}

func appendCell(cells []dom.Node, cell dom.Node) []dom.Node {
	if cell.OK() {
		return append(cells, cell)
	}
	return cells
}

func (f *finder) findAbove(s scope) []dom.Node {
	key := f.Path.String()
	all, ok := s.above[key]
	if !ok {
		if s.above == nil {
			s.above = map[string][]dom.Node{}
		}
		all = f.Path.appendMatches(nil, s.memo, s.root.Page().Root(), false)
		s.above[key] = all
	}
	i, _ := slices.BinarySearchFunc(all, s.root, func(a, b dom.Node) int { return a.Order() - b.Order() })
	return all[max(i-1, 0):i]
}

// anchor returns the text that the finder goes by, if any.
func (f *finder) anchor() string { return f.Label + f.Starts + f.Column + f.Row }

func (f *finder) String() string {
	var words []string
	add := func(set bool, format string, args ...any) {
		if set {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(f.Data, "data:")
	add(f.Part > 0, "in sibling %d:", f.Part)
	add(f.Part < 0, "in the siblings:")
	add(f.Above, "nearest above:")
	add(f.Label != "" && !f.Trails, "after %q", f.Label)
	add(f.Trails, "before %q", f.Label)
	add(f.Skip > 0, "+%d", f.Skip)
	add(f.Run, "each")
	add(f.Inside, "inside")
	add(f.Starts != "", "text starting %q", f.Starts)
	add(f.Column != "", "column %q", f.Column)
	add(f.Row != "", "row %q", f.Row)
	add(len(f.Path) > 0, "%s", f.Path)
	add(f.First > 0, "(first %d)", f.First)
	add(f.Like != "", "(like %q)", f.Like)
	add(f.Says != "", "(saying %q)", f.Says)
	add(f.Only != nil, "%s", f.Only)
	add(f.Pick != nil, "%s", f.Pick)
	return strings.Join(words, " ")
}

// Finders are of these kinds, from the one that a change is least likely to
// mislead to the one that it is most likely to.
const (
	byLabel = iota
	byName
	byTags
	byPosition
)

func (f *finder) kind() int {
	switch {
	case f.First > 0 || f.Pick != nil || f.Like != "" || f.Only != nil && f.Only.Top > 0 || f.Skip > 0 || f.Path.positional():
		return byPosition
	case f.anchor() != "":
		return byLabel
	case slices.ContainsFunc(f.Path, func(s step) bool { return s.Class+s.Value+s.Has != "" }):
		return byName
	}
	return byTags
}

package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// selector finds the nodes that hold a field. With nothing else set, Path is looked for in the whole scope. With Label,
// Column or Row, it starts at the node that these lead to.
type selector struct {
	Path path `json:"path,omitempty"`
	// Data looks in the JSON of the page's scripts.
	Data bool `json:"data,omitempty"`
	// Label is a text that stands before the value, Skip neighbours away. With Run, the similar siblings that follow
	// the value are found too.
	Label string `json:"label,omitempty"`
	// LabelFollows is set for a label that stands after its value, as in "12 reviews".
	LabelFollows bool `json:"trails,omitempty"`
	Skip         int  `json:"skip,omitempty"`
	Run          bool `json:"run,omitempty"`
	// Inside lets Path start anywhere inside what follows the label.
	Inside bool `json:"inside,omitempty"`
	// Prefix finds the text that starts with it, as "ISBN:" finds "ISBN: 978…".
	Prefix string `json:"starts,omitempty"`
	// Column and Row are the header of the value's column or row in a table.
	Column string `json:"column,omitempty"`
	Row    string `json:"row,omitempty"`
	// Part looks in the n-th sibling after a record's root, or with -1 in all.
	Part int `json:"part,omitempty"`
	// Above finds the last match before the record, such as its group's heading.
	Above bool `json:"above,omitempty"`
	// First keeps only so many matches.
	First int `json:"first,omitempty"`
	// Like keeps the matches whose text is this once its numbers are masked, as "$#".
	Like string `json:"like,omitempty"`
	// Filter keeps some of the matches for a list.
	Filter *itemFilter `json:"only,omitempty"`
	// Ranking keeps one of them by value.
	Ranking *ranking `json:"pick,omitempty"`
	// Containing keeps those whose text has these words, as one sentence of several has "made by".
	Containing string `json:"says,omitempty"`
}

func (sel *selector) find(s scope) (found []dom.Node) {
	switch {
	case sel.Column != "":
		found = sel.below(s, columnCells(s, sel.Column))
	case sel.Row != "":
		found = sel.below(s, rowCells(s, sel.Row))
	case sel.Above:
		found = sel.findAbove(s)
	case sel.Part != 0:
		for i, part := range s.parts() {
			if sel.Part < 0 || sel.Part == i+1 {
				found = sel.appendFound(found, s, part)
			}
		}
	case sel.Data:
		found = sel.appendFound(nil, s, s.root.Page().Data().Root())
	default:
		found = sel.appendFound(nil, s, s.root)
	}
	if sel.Like != "" {
		found = slices.DeleteFunc(found, func(n dom.Node) bool { return maskNumbers(n.Text()) != sel.Like })
	}
	if sel.Containing != "" {
		found = slices.DeleteFunc(found, func(n dom.Node) bool { return !strings.Contains(n.Text(), sel.Containing) })
	}
	if sel.Filter != nil {
		return sel.Filter.apply(found, s)
	}
	if sel.Ranking != nil {
		return sel.Ranking.apply(found, s)
	}
	if sel.First > 0 && len(found) > sel.First {
		return found[:sel.First]
	}
	return found
}

func (sel *selector) appendFound(found []dom.Node, s scope, top dom.Node) []dom.Node {
	switch {
	case sel.Prefix != "":
		return slices.AppendSeq(found, top.FindText(sel.Prefix))
	case sel.Label == "":
		return sel.Path.appendMatches(found, s.cache, top, false)
	}
	towardsValue := dom.Node.Next
	if sel.LabelFollows {
		towardsValue = dom.Node.Prev
	}
	for label := range top.FindText(sel.Label) {
		if labelText(label.Text()) != sel.Label {
			continue
		}
		_, n := beside(label, top, towardsValue)
		for skip := sel.Skip; skip > 0 && n.OK(); skip-- {
			n = neighbour(n, dom.Node.Next)
		}
		if n.OK() {
			found = sel.appendRun(found, s, n)
		}
	}
	return found
}

func (sel *selector) appendRun(found []dom.Node, s scope, n dom.Node) []dom.Node {
	found = sel.Path.appendMatches(found, s.cache, n, !sel.Inside)
	for n = n.Next(); sel.Run && n.OK() && n.Tag() != "br"; n = n.Next() {
		if sel.Path[0].matches(n) {
			found = sel.Path.appendMatches(found, s.cache, n, true)
		} else if isContent(n) && !n.IsText() {
			break
		}
	}
	return found
}

// labelText is a label without the colon that it may or may not have.
func labelText(text string) string { return strings.TrimRight(text, " :：") }

func (sel *selector) below(s scope, cells []dom.Node) (found []dom.Node) {
	if cells = slices.DeleteFunc(cells, func(n dom.Node) bool { return !n.OK() }); len(sel.Path) == 0 {
		return cells
	}
	for _, cell := range cells {
		found = sel.Path.appendMatches(found, s.cache, cell, false)
	}
	return found
}

func (sel *selector) findAbove(s scope) []dom.Node {
	key := sel.Path.String()
	all, ok := s.above[key]
	if !ok {
		all = put(&s.above, key, sel.Path.appendMatches(nil, s.cache, s.root.Page().Root(), false))
	}
	i, _ := slices.BinarySearchFunc(all, s.root, inPageOrder)
	return all[max(i-1, 0):i]
}

// anchor returns the text that the selector goes by, if any.
func (sel *selector) anchor() string { return sel.Label + sel.Prefix + sel.Column + sel.Row }

func (sel *selector) String() string {
	var words phrases
	words.add(sel.Data, "data:")
	words.add(sel.Part > 0, "in sibling %d:", sel.Part)
	words.add(sel.Part < 0, "in the siblings:")
	words.add(sel.Above, "nearest above:")
	words.add(sel.Label != "" && !sel.LabelFollows, "after %q", sel.Label)
	words.add(sel.LabelFollows, "before %q", sel.Label)
	words.add(sel.Skip > 0, "+%d", sel.Skip)
	words.add(sel.Run, "each")
	words.add(sel.Inside, "inside")
	words.add(sel.Prefix != "", "text starting %q", sel.Prefix)
	words.add(sel.Column != "", "column %q", sel.Column)
	words.add(sel.Row != "", "row %q", sel.Row)
	words.add(len(sel.Path) > 0, "%s", sel.Path)
	words.add(sel.First > 0, "(first %d)", sel.First)
	words.add(sel.Like != "", "(like %q)", sel.Like)
	words.add(sel.Containing != "", "(saying %q)", sel.Containing)
	words.add(sel.Filter != nil, "%s", sel.Filter)
	words.add(sel.Ranking != nil, "%s", sel.Ranking)
	return strings.Join(words, " ")
}

// Selectors are of these kinds, from the one that a change is least likely to mislead to the one that it is most likely
// to.
const (
	byLabel = iota
	byName
	byTags
	byPosition
)

// positional reports whether the selector counts or ranks its way to a node, and so goes by no name or label.
func (sel *selector) positional() bool {
	return sel.First > 0 || sel.Ranking != nil || sel.Like != "" || sel.Filter != nil && sel.Filter.Top > 0 || sel.Skip > 0 ||
		sel.Path.positional()
}

func (sel *selector) kind() int {
	switch {
	case sel.positional():
		return byPosition
	case sel.anchor() != "":
		return byLabel
	case slices.ContainsFunc(sel.Path, func(s step) bool { return s.Class+s.Value+s.Has != "" }):
		return byName
	}
	return byTags
}

package outline

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// A rowFinder tells elements that look alike apart by a text near them.
type rowFinder struct {
	// rivals counts, for each node, the look-alikes below it.
	rivals map[dom.Node]int
	// holders maps each node that has the text below it to the child that leads there.
	holders map[dom.Node]dom.Node
}

// findRows looks for text as all that an element says or holds or, if loose, as some of its words.
// With a column, it must stand in that column of a table.
func (o *Outline) findRows(alike []Element, text, column string, loose bool) rowFinder {
	f := rowFinder{map[dom.Node]int{}, map[dom.Node]dom.Node{}}
	for _, e := range alike {
		for n := e.Node; n.OK(); n = n.Parent() {
			f.rivals[n]++
		}
	}
	text = escapeBraces(dom.Squeeze(text))
	for n := range o.Page.Root().All() {
		if !o.says(n, text, loose) || column != "" && Fold(o.columnOf(n).Name) != Fold(column) {
			continue
		}
		for child, up := n, n; up.OK() && !f.holders[up].OK(); child, up = up, up.Parent() {
			f.holders[up] = child
		}
	}
	return f
}

func (o *Outline) says(n dom.Node, text string, loose bool) bool {
	is := func(said string) bool { return strings.EqualFold(said, text) || loose && HasWords(said, text) }
	// What was typed into a field counts only in a row. Elsewhere it is the search for one.
	return text != "" && !n.Hidden() && (n.IsText() && is(escapeBraces(n.Text())) || o.refs[n] > 0 && is(o.At(n).Name) ||
		n.Tag() == "input" && is(n.Attr("value")) && rowOf(n).OK())
}

// row returns the smallest part of the page that holds both e and the text,
// and how many levels above e that is. It returns no node if that part also
// holds a look-alike, or if the text belongs to another row.
func (f rowFinder) row(e Element) (dom.Node, int) {
	for child, n, levels := e.Node, e.Node, 0; n.OK() && f.rivals[n] == 1 && n.Tag() != "body"; child, n, levels = n, n.Parent(), levels+1 {
		if other := f.holders[n]; other.OK() {
			if own := rowOf(e.Node); own.OK() && !own.Contains(n) && !isRow(n) || n != e.Node && twins(child, other) {
				break
			}
			return n, levels
		}
	}
	return dom.Node{}, 0
}

func isRow(n dom.Node) bool {
	role := markupRole(n)
	return role == "row" || role == "listitem" || n.Tag() == "article"
}

func rowOf(n dom.Node) dom.Node {
	for n.OK() && !isRow(n) {
		n = n.Parent()
	}
	return n
}

// InRow reports whether e is part of a row of a table or an item of a list, other than a menu.
func InRow(e Element) bool { return rowOf(e.Node).OK() && !Around(e.Node, "navigation", "menu").OK() }

// twins reports whether two siblings are made from one template, as rows are and cells are not.
func twins(a, b dom.Node) bool {
	if a.Tag() != b.Tag() || a.Tag() == "td" || firstClass(a) != firstClass(b) {
		return false
	}
	first, second := slices.Collect(a.Children()), slices.Collect(b.Children())
	return isRow(a) || len(first) > 1 && len(second) > 0 && first[0].Tag() == second[0].Tag() && firstClass(a) != ""
}

func firstClass(n dom.Node) string {
	for class := range strings.FieldsSeq(n.Attr("class")) {
		return class
	}
	return ""
}

// inRows returns those of alike whose own row has the text, at most levels above them.
func (o *Outline) inRows(alike, among []Element, text, column string, loose bool, levels int) []Element {
	f := o.findRows(alike, text, column, loose)
	return filter(among, func(e Element) bool {
		row, above := f.row(e)
		return row.OK() && above <= levels
	})
}

// inScope returns the elements that are nearest under a heading or in a container of that name, at most rank names away.
func (o *Outline) inScope(elements []Element, same func(name string) bool, rank int) (best []Element) {
	for _, e := range elements {
		switch at := slices.IndexFunc(o.Scopes(e.Node), same); {
		case at < 0 || at > rank:
		case at < rank:
			best, rank = []Element{e}, at
		default:
			best = append(best, e)
		}
	}
	return best
}

// rowTexts returns the texts of the largest part of the page that holds e and none of its look-alikes.
func (o *Outline) rowTexts(e Element, alike []Element) (texts []string) {
	const most = 20
	f, n := o.findRows(alike, "", "", false), e.Node
	for n.Parent().OK() && f.rivals[n.Parent()] == 1 {
		n = n.Parent()
	}
	for inner := range n.All() {
		if inner.IsText() && inner.HasText() && !e.Node.Contains(inner) && len(texts) < most {
			texts = append(texts, escapeBraces(inner.Text()))
		}
	}
	return texts
}

package outline

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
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
		if !o.says(n, text, loose) || !o.identifies(n, text, column) {
			continue
		}
		for child, up := n, n; up.OK() && !f.holders[up].OK(); child, up = up, up.Parent() {
			f.holders[up] = child
		}
	}
	return f
}

// HeadingColumn is the one column that cards have.
const HeadingColumn = "heading"

// identifies reports whether a text, where n has it, tells which record that is. It does not in another column than the
// one that is asked for, nor in a card that is headed by another of its kind: that of Sprint 12 may mention Sprint 4.
func (o *Outline) identifies(n dom.Node, text, column string) bool {
	isHeading := func(n dom.Node) bool { return !n.IsText() && markupRole(n) == "heading" }
	if column != "" {
		name := o.columnOf(n).Name
		return Fold(name) == Fold(column) || name == "" && column == HeadingColumn && Closest(n, isHeading).OK()
	}
	if card := rowOf(n); card.OK() && markupRole(card) != "row" && strings.ContainsFunc(text, unicode.IsLetter) {
		for inner := range card.All() {
			if isHeading(inner) {
				return Fold(inner.Text()) == Fold(text) || Blur(inner.Text()) != Blur(text)
			}
		}
	}
	return true
}

func (o *Outline) says(n dom.Node, text string, loose bool) bool {
	is := func(said string) bool { return strings.EqualFold(said, text) || loose && HasWords(said, text) }
	// What was typed into a field counts only in a row. Elsewhere it is the search for one.
	return text != "" && !n.Hidden() && (n.IsText() && is(escapeBraces(n.Text())) || o.refs[n] > 0 && is(o.At(n).Name) ||
		n.Tag() == "input" && is(n.Attr("value")) && rowOf(n).OK())
}

// row returns the smallest part of the page that holds both e and the text, and how many levels above e that is. It
// returns no node if that part also holds a look-alike, or if the text belongs to another row.
func (f rowFinder) row(e Element) (dom.Node, int) {
	child, n := e.Node, e.Node
	for levels := 0; n.OK() && f.rivals[n] == 1 && n.Tag() != "body"; child, n, levels = n, n.Parent(), levels+1 {
		if other := f.holders[n]; other.OK() {
			if own := rowOf(e.Node); own.OK() && !own.Contains(n) && !isRow(n) || n != e.Node && sameTemplate(child, other) {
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

func rowOf(n dom.Node) dom.Node { return Closest(n, isRow) }

// InRow reports whether e is part of a row of a table or an item of a list, other than a menu.
func InRow(e Element) bool { return rowOf(e.Node).OK() && !Around(e.Node, "navigation", "menu").OK() }

// sameTemplate reports whether two siblings are made from one template, as rows are and cells are not.
func sameTemplate(a, b dom.Node) bool {
	if a.Tag() != b.Tag() || a.Tag() == "td" || a.FirstClass() != b.FirstClass() {
		return false
	}
	first, second := slices.Collect(a.Children()), slices.Collect(b.Children())
	return isRow(a) || len(first) > 1 && len(second) > 0 && first[0].Tag() == second[0].Tag() && a.FirstClass() != ""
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

// A Column is one column of a table or a grid.
type Column struct {
	// Name is its header or, without one, its number from 1.
	Name  string
	Index int

	grid *grid
}

// A grid is a table, or what is marked up as one.
type grid struct {
	headers []string
	// rows holds the cells below the headers. A merged one stands in every place that it covers.
	rows [][]dom.Node
	// byRow holds them by the node of their row, once that has been asked for.
	byRow map[dom.Node][]dom.Node
}

// gridOf returns the grid that n is in, or nil.
func (o *Outline) gridOf(n dom.Node) *grid {
	n = Closest(n, func(up dom.Node) bool {
		return up.Tag() == "table" || slices.Contains([]string{"table", "grid", "treegrid"}, up.Attr("role"))
	})
	if !n.OK() || o.grids[n] != nil {
		return o.grids[n]
	}
	g := &grid{}
	if o.grids[n] = g; n.Tag() == "table" {
		table := dom.NewTable(n)
		if g.headers = table.Headers(); len(g.headers) == 0 {
			g.headers = headersAbove(n)
		}
		for row, end := table.Body(); row < end; row++ {
			var cells []dom.Node
			for column := 0; table.Cell(row, column).OK() || column < len(g.headers); column++ {
				cells = append(cells, table.Cell(row, column))
			}
			g.rows = append(g.rows, cells)
		}
		return g
	}
	for inner := range n.All() {
		switch role := inner.Attr("role"); {
		case role == "row":
			g.rows = append(g.rows, nil)
		case role == "columnheader":
			g.headers = append(g.headers, inner.Text())
		case len(g.rows) > 0 && (role == "cell" || role == "gridcell" || role == "rowheader"):
			g.rows[len(g.rows)-1] = append(g.rows[len(g.rows)-1], inner)
		}
	}
	return g
}

// headersAbove returns the headers of a table whose body scrolls, and which has them in another table just before it.
func headersAbove(table dom.Node) []string {
	const levels = 5
	for n, level := table, 0; n.OK() && level < levels; n, level = n.Parent(), level+1 {
		before := n.Prev()
		for before.OK() && !before.HasText() {
			before = before.Prev()
		}
		if !before.OK() {
			continue
		}
		for head := range before.Find("table") {
			t := dom.NewTable(head)
			if first, end := t.Body(); first == end {
				return t.Headers()
			}
		}
		break
	}
	return nil
}

func (g *grid) name(index int) string {
	if index < len(g.headers) {
		// A header may have an arrow that says how the table is sorted.
		name := strings.TrimFunc(g.headers[index], func(r rune) bool { return unicode.IsSymbol(r) || unicode.IsSpace(r) })
		if name != "" {
			return escapeBraces(name)
		}
	}
	return strconv.Itoa(index + 1)
}

// columnOf returns the column of the cell that holds n. It has no name if there is none.
func (o *Outline) columnOf(n dom.Node) Column {
	if g := o.gridOf(n); g != nil {
		for _, cells := range g.rows {
			if at := slices.IndexFunc(cells, func(cell dom.Node) bool { return cell.Contains(n) }); at >= 0 {
				return Column{g.name(at), at, g}
			}
		}
	}
	return Column{}
}

// ColumnsWith returns the columns in which the rows of some elements have a text.
func (o *Outline) ColumnsWith(elements []Element, text string) (columns []Column) {
	for _, loose := range []bool{false, true} {
		for _, e := range elements {
			row := Around(e.Node, "row")
			if !row.OK() {
				continue
			}
			for n := range row.All() {
				if o.says(n, escapeBraces(dom.Squeeze(text)), loose) {
					if c := o.columnOf(n); c.Name != "" && !slices.Contains(columns, c) {
						columns = append(columns, c)
					}
				}
			}
		}
		if len(columns) > 0 {
			break
		}
	}
	return columns
}

// NamedAs returns the column of c's table that is called as a variable is, or "".
func (c Column) NamedAs(variable string) string {
	variable = variable[strings.LastIndex(variable, ".")+1:]
	for i := range c.grid.headers {
		if name := c.grid.name(i); strings.EqualFold(letters(name), letters(variable)) {
			return name
		}
	}
	return ""
}

func letters(text string) string { return strings.Join(literal.Words(text), "") }

// Beside reports whether c's table has a column of a name.
func (c Column) Beside(name string) bool {
	for _, cells := range c.grid.rows {
		for i := range cells {
			if Fold(c.grid.name(i)) == Fold(name) {
				return true
			}
		}
	}
	return false
}

// Rival returns an earlier column that tells its rows apart by texts of the same kind as text, or "".
func (c Column) Rival(text string) string {
	for index := range c.Index {
		var texts []string
		for _, cells := range c.grid.rows {
			if index < len(cells) && cells[index].OK() {
				texts = append(texts, cells[index].Text())
			}
		}
		alike := !slices.ContainsFunc(texts, func(other string) bool { return kindOf(other) != kindOf(text) })
		if len(texts) > 1 && alike && len(slices.Compact(slices.Sorted(slices.Values(texts)))) == len(texts) {
			return c.grid.name(index)
		}
	}
	return ""
}

// kindOf tells addresses and names apart, and codes by their pattern.
func kindOf(text string) string {
	switch figures := len(strings.Join(digits.FindAllString(text, -1), "")); {
	case strings.Contains(text, "@"):
		return "@"
	case text != "" && figures*3 < len(letters(text)):
		return "words"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return '0'
		}
		return r
	}, text)
}

// Titles reports whether the page's first heading is about what a column is called, as "Suppliers" is about "Supplier".
func (o *Outline) Titles(column string) bool {
	at := slices.IndexFunc(o.Elements, func(e Element) bool { return e.Role == "heading" })
	return at >= 0 && Mentions(o.Elements[at].Name, column)
}

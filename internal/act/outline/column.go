package outline

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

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
}

// gridOf returns the grid that n is in, or nil.
func (o *Outline) gridOf(n dom.Node) *grid {
	for n.OK() && n.Tag() != "table" && !slices.Contains([]string{"table", "grid", "treegrid"}, n.Attr("role")) {
		n = n.Parent()
	}
	if !n.OK() || o.grids[n] != nil {
		return o.grids[n]
	}
	g := &grid{}
	if o.grids[n] = g; n.Tag() == "table" {
		table := dom.NewTable(n)
		g.headers = table.Headers()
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

func (g *grid) name(index int) string {
	if index < len(g.headers) {
		// A header may have an arrow that says how the table is sorted.
		if name := strings.TrimFunc(g.headers[index], func(r rune) bool { return unicode.IsSymbol(r) || unicode.IsSpace(r) }); name != "" {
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
			for n := range rowNodes(e) {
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

func rowNodes(e Element) iter.Seq[dom.Node] {
	if row := Around(e.Node, "row"); row.OK() {
		return row.All()
	}
	return func(func(dom.Node) bool) {}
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

func letters(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}

// Beside reports whether c's table has a column of a name.
func (c Column) Beside(name string) bool {
	return slices.ContainsFunc(c.grid.rows, func(cells []dom.Node) bool {
		for i := range cells {
			if Fold(c.grid.name(i)) == Fold(name) {
				return true
			}
		}
		return false
	})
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

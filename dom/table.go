package dom

import (
	"slices"
	"strconv"
	"strings"
)

// maxColumns bounds what spans can make of a small table.
const maxColumns = 256

// Table is a table element laid out as a grid, in which a merged cell stands in every place that it covers.
type Table struct {
	rows    []Node
	cells   [][]Node
	headers []string
	body    int // the first row that is not a header
}

// NewTable lays out a table element.
func NewTable(table Node) *Table {
	t := &Table{}
	for child := range table.Children() {
		if child.Tag() == "tr" && !child.Hidden() {
			t.rows = append(t.rows, child)
		}
		for row := range child.Children() {
			if row.Tag() == "tr" && !row.Hidden() {
				t.rows = append(t.rows, row)
			}
		}
	}
	t.layOut()
	t.readHeaders()
	return t
}

func (t *Table) layOut() {
	t.cells = make([][]Node, len(t.rows))
	var until [maxColumns]int // the row before which each column's cell ends
	for r, row := range t.rows {
		var cells []Node
		carry := func() {
			for r > 0 && len(cells) < maxColumns && until[len(cells)] > r {
				cells = append(cells, t.cells[r-1][len(cells)])
			}
		}
		for cell := range row.Children() {
			if tag := cell.Tag(); tag != "td" && tag != "th" || cell.Hidden() {
				continue
			}
			carry()
			for n, down := span(cell, "colspan"), span(cell, "rowspan"); n > 0 && len(cells) < maxColumns; n-- {
				until[len(cells)] = r + down
				cells = append(cells, cell)
			}
		}
		reachesRow := func(end int) bool { return end > r }
		for carry(); r > 0 && slices.ContainsFunc(until[len(cells):max(len(cells), len(t.cells[r-1]))], reachesRow); carry() {
			cells = append(cells, Node{})
		}
		t.cells[r] = cells
	}
}

func span(cell Node, name string) int {
	n, _ := strconv.Atoi(trimSpace(cell.Attr(name)))
	return min(max(n, 1), 1<<16)
}

// readHeaders names each column by the rows at the top that hold only headers.
func (t *Table) readHeaders() {
	for t.body < len(t.rows)-1 && t.isHeader(t.body) {
		for c, cell := range t.cells[t.body] {
			if c == len(t.headers) {
				t.headers = append(t.headers, "")
			}
			if cell.OK() && (t.body == 0 || t.Cell(t.body-1, c) != cell) && !t.spansRow(t.body) {
				t.headers[c] = strings.TrimSpace(t.headers[c] + " " + cell.Text())
			}
		}
		t.body++
	}
}

func (t *Table) isHeader(row int) bool {
	return t.rows[row].Parent().Tag() == "thead" ||
		!slices.ContainsFunc(t.cells[row], func(cell Node) bool { return cell.OK() && cell.Tag() == "td" && cell.HasText() })
}

// spansRow reports whether one merged cell is all that the row holds.
func (t *Table) spansRow(row int) bool {
	cells := t.cells[row]
	return len(cells) > 1 && cells[0] == cells[len(cells)-1]
}

// Headers returns the name of each column. It is empty if no row names them.
func (t *Table) Headers() []string { return t.headers }

// Body returns the first row below the headers, and the number of all rows.
func (t *Table) Body() (first, end int) { return t.body, len(t.rows) }

// Cell returns the cell that covers a place, or no node.
func (t *Table) Cell(row, column int) Node {
	if row < 0 || row >= len(t.cells) || column < 0 || column >= len(t.cells[row]) {
		return Node{}
	}
	return t.cells[row][column]
}

// Place returns the row and the first column of the cell that is or holds n. For a row element the column is -1, and
// outside the rows both are.
func (t *Table) Place(n Node) (row, column int) {
	row, exact := slices.BinarySearchFunc(t.rows, n, func(a, b Node) int { return a.Order() - b.Order() })
	if !exact {
		row--
	}
	if row < 0 || !t.rows[row].Contains(n) {
		return -1, -1
	}
	return row, slices.IndexFunc(t.cells[row], func(cell Node) bool { return cell.OK() && cell.Contains(n) })
}

package extractor

import (
	"slices"

	"github.com/rote/rote/dom"
)

// grid is rows under a row of headers that no markup calls one: a table without th, or one made of div.
type grid []string // its headers

// gridOf returns the grid that a record would be a row of. It may have no headers.
func (c *cache) gridOf(row dom.Node) grid {
	holder := row.Parent()
	g, known := c.grids[holder]
	if known {
		return g
	}
	width := len(cellsOf(row))
	for _, first := range []dom.Node{firstContent(holder), neighbour(holder, dom.Node.Prev)} {
		for first.OK() && len(cellsOf(first)) == 1 {
			first = cellsOf(first)[0]
		}
		if first.OK() && g == nil && width > 1 && len(cellsOf(first)) == width && !row.Contains(first) {
			g = headersIn(first)
		}
	}
	return put(&c.grids, holder, g)
}

func firstContent(n dom.Node) dom.Node {
	if first := n.First(); !first.OK() || isContent(first) {
		return first
	}
	return neighbour(n.First(), dom.Node.Next)
}

// headersIn returns nil if the row holds a figure, and so is a record.
func headersIn(row dom.Node) (headers []string) {
	for _, cell := range cellsOf(row) {
		text := cell.Text()
		if len(text) > maxLabelLen || isFigure(text) {
			return nil
		}
		headers = append(headers, text)
	}
	return headers
}

func cellsOf(row dom.Node) (cells []dom.Node) {
	for child := range row.Children() {
		if !child.IsText() && !child.Hidden() {
			cells = append(cells, child)
		}
	}
	return cells
}

// headerOver returns the header of the row's cell that holds n, with that cell.
func (g grid) headerOver(row, n dom.Node) (string, dom.Node) {
	cells := cellsOf(row)
	column := slices.IndexFunc(cells, func(cell dom.Node) bool { return cell.Contains(n) })
	if column >= 0 && len(cells) == len(g) {
		return g[column], cells[column]
	}
	return "", dom.Node{}
}

// columnCells returns the record's own cell under a header or, if the scope is not in a table, every cell under that
// header.
func columnCells(s scope, header string) (cells []dom.Node) {
	if t := s.tableOf(s.root.Parent()); t != nil && slices.Contains(t.Headers(), header) {
		row, _ := t.Place(s.root)
		return append(cells, t.Cell(row, slices.Index(t.Headers(), header)))
	}
	if !s.isPage() {
		headers, own := s.gridOf(s.root), cellsOf(s.root)
		if column := slices.Index(headers, header); column >= 0 && len(own) == len(headers) {
			cells = append(cells, own[column])
		}
	}
	for element := range s.root.Find("table") {
		t := s.table(element)
		column := slices.Index(t.Headers(), header)
		for row, end := t.Body(); column >= 0 && row < end; row++ {
			// A cell across the whole table is a heading or a note.
			if last := len(t.Headers()) - 1; last == 0 || t.Cell(row, 0) != t.Cell(row, last) {
				cells = append(cells, t.Cell(row, column))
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
			cells = append(cells, t.Cell(row, column))
		}
	}
	return cells
}

// tableSelectors proposes the headers of n's cell.
func tableSelectors(n dom.Node, s scope) (selectors []selector) {
	headers, cell := headersOf(n, s)
	if n == cell {
		return headers
	}
	for _, sel := range headers {
		for _, own := range stepsFor(n) {
			sel.Path = path{own}
			selectors = append(selectors, sel)
		}
	}
	return selectors
}

// headersOf returns the cell that holds n, and a selector for each of its headers.
func headersOf(n dom.Node, s scope) (headers []selector, cell dom.Node) {
	if t := s.tableOf(n); t != nil {
		if row, column := t.Place(n); column >= 0 {
			if cell = t.Cell(row, column); column < len(t.Headers()) && t.Headers()[column] != "" {
				headers = append(headers, selector{Column: t.Headers()[column]})
			}
			if first := t.Cell(row, 0); column > 0 && !s.isPage() && first.OK() && isLabel(first.Text()) {
				headers = append(headers, selector{Row: labelText(first.Text())})
			}
		}
	}
	if !s.isPage() && !slices.ContainsFunc(headers, func(sel selector) bool { return sel.Column != "" }) {
		if header, own := s.gridOf(s.root).headerOver(s.root, n); header != "" {
			return []selector{{Column: header}}, own
		}
	}
	return headers, cell
}

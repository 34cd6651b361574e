package extractor

import (
	"slices"

	"github.com/rote/rote/dom"
)

// grid is rows under a row of headers that no markup calls one: a table without
// th, or one made of div.
type grid struct{ headers []string }

// gridOf returns the grid that a record would be a row of. It may have no headers.
func (m *memo) gridOf(row dom.Node) grid {
	holder := row.Parent()
	g, known := m.grids[holder]
	if known {
		return g
	}
	width := len(cellsOf(row))
	for _, first := range []dom.Node{firstContent(holder), neighbour(holder, dom.Node.Prev)} {
		for first.OK() && len(cellsOf(first)) == 1 {
			first = cellsOf(first)[0]
		}
		if first.OK() && g.headers == nil && width > 1 && len(cellsOf(first)) == width && !row.Contains(first) {
			g.headers = headersIn(first)
		}
	}
	if m.grids == nil {
		m.grids = map[dom.Node]grid{}
	}
	m.grids[holder] = g
	return g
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

// cell returns the row's cell under a header, or no node.
func (g grid) cell(row dom.Node, header string) dom.Node {
	if column, cells := slices.Index(g.headers, header), cellsOf(row); column >= 0 && len(cells) == len(g.headers) {
		return cells[column]
	}
	return dom.Node{}
}

// headerOver returns the header of the row's cell that holds n, with that cell.
func (g grid) headerOver(row, n dom.Node) (string, dom.Node) {
	cells := cellsOf(row)
	if column := slices.IndexFunc(cells, func(cell dom.Node) bool { return cell.Contains(n) }); column >= 0 && len(cells) == len(g.headers) {
		return g.headers[column], cells[column]
	}
	return "", dom.Node{}
}

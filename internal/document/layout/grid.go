package layout

import (
	"cmp"
	"slices"
	"strings"
)

// maxColumns is as many as a table of a page tree can have. Further cells join their neighbours.
const maxColumns = 256

type column struct {
	left, right float64
	// cells counts what stands in it, and figures and labels those of each kind.
	cells, figures, labels int
	// parted is set once a line has had one cell in it and another in the next column.
	parted bool
}

func (c column) numeric() bool { return 2*c.figures >= c.cells && c.figures > 0 }

// columns are in order, and do not overlap.
type columns []column

// columnsOf takes the lines with the most cells first, since the cells of others may span several columns.
func columnsOf(lines []*line) (cs columns) {
	lines = slices.Clone(lines)
	slices.SortStableFunc(lines, func(a, b *line) int { return cmp.Compare(len(b.cells), len(a.cells)) })
	for _, l := range lines {
		cs = cs.with(l)
	}
	return cs
}

// under returns the columns that a cell overlaps. If it overlaps none, both are the place for a new one.
func (cs columns) under(c *cell) (from, to int) {
	for from < len(cs) && cs[from].right <= c.left {
		from++
	}
	for to = from; to < len(cs) && cs[to].left < c.right; {
		to++
	}
	return from, to
}

// spans reports whether a cell over some columns is merged. If no line has told two apart, it shows that they are one.
func (cs columns) spans(from, to int) bool { return to > from+2 || to == from+2 && cs[from].parted }

// with returns the columns, widened or added to so that a line's cells stand in them.
func (cs columns) with(l *line) columns {
	cs = slices.Clone(cs)
	before := -2 // the column of the cell before
	for _, c := range l.cells {
		from, to := cs.under(c)
		switch {
		case cs.spans(from, to), from == to && len(cs) == maxColumns:
			continue
		case from == to:
			if cs = slices.Insert(cs, from, column{left: c.left, right: max(c.right, c.left+0.1)}); from > 0 {
				cs[from-1].parted = false
			}
		default:
			last := cs[to-1]
			cs = slices.Delete(cs, from+1, to)
			cs[from] = column{left: min(cs[from].left, c.left), right: max(last.right, c.right), parted: last.parted}
		}
		if before == from-1 {
			cs[before].parted = true
		}
		before = from
	}
	return cs
}

// spanning counts a line's cells that are merged over several columns.
func (cs columns) spanning(l *line) int {
	return count(l.cells, func(c *cell) bool { return cs.spans(cs.under(c)) })
}

// A grid is the lines of a table with its columns.
type grid struct {
	lines   []*line
	columns columns
}

func newGrid(lines []*line) *grid {
	g := &grid{lines, columnsOf(lines)}
	// A column that only the header stands in may name its neighbour, which is aligned in another way.
	for i := len(g.columns) - 2; i >= 0; i-- {
		if g.areOne(i) {
			g.columns[i].right = g.columns[i+1].right
			g.columns = slices.Delete(g.columns, i+1, i+2)
		}
	}
	for _, l := range lines {
		for _, c := range l.cells {
			if from, to := g.place(c); to == from+1 {
				g.columns[from].count(c)
			}
		}
	}
	return g
}

func (c *column) count(cell *cell) {
	if c.cells++; cell.figure {
		c.figures++
	} else if strings.HasSuffix(cell.text, ":") {
		c.labels++
	}
}

// place returns the columns that a cell is in, of which there is at least one.
func (g *grid) place(c *cell) (from, to int) {
	from, to = g.columns.under(c)
	from = min(from, len(g.columns)-1)
	return from, max(to, from+1)
}

// in returns a line's last cell that is in one column and no other, or nil.
func (g *grid) in(l *line, column int) *cell {
	for _, c := range slices.Backward(l.cells) {
		if c.left < g.columns[column].right && c.right > g.columns[column].left {
			if from, to := g.place(c); to == from+1 {
				return c
			}
		}
	}
	return nil
}

// areOne reports whether a column and the next are the same: no line has a cell in both, and either the one holds only
// a header and the other none, or the table has walls and none stands between them.
func (g *grid) areOne(i int) bool {
	first := g.lines[slices.IndexFunc(g.lines, func(l *line) bool { return len(l.cells) > 1 })]
	var below [2]int
	for _, l := range g.lines {
		a, b := g.in(l, i) != nil, g.in(l, i+1) != nil
		switch {
		case a && b:
			return false
		case l == first:
		case a:
			below[0]++
		case b:
			below[1]++
		}
	}
	walled := func(from, to float64) bool { return crossed(first.page.Down, from, to, first.baseline-first.size/3) }
	if walled(first.cells[0].right, first.cells[1].left) {
		return !walled(g.columns[i].right-1, g.columns[i+1].left+1)
	}
	return first.figures() == 0 && len(g.lines) > 1 &&
		(g.in(first, i) != nil && below[0] == 0 || g.in(first, i+1) != nil && below[1] == 0 && i > 0 && g.in(first, i-1) == nil)
}

// sideBySide returns the two halves of what is no table but two blocks, such as an address beside a list of dates. Each
// is drawn whole before the other, and their lines are not pairs.
func (g *grid) sideBySide() (left, right []*line) {
	if g.lines[0].page != g.lines[len(g.lines)-1].page {
		return nil, nil
	}
	for i := 1; i < len(g.columns); i++ {
		a, b := g.columns[i-1], g.columns[i]
		left, right = splitAt(g.lines, b.left)
		if len(left) < 2 || len(right) < 2 || turnsBetween(left, right) > 1 {
			continue
		}
		paired := count(g.lines, func(l *line) bool { return g.in(l, i-1) != nil && g.in(l, i) != nil })
		labelled := 2*a.labels >= a.cells && a.labels > 1 || b.numeric() || a.numeric() && 2*b.labels < b.cells ||
			count(left, (*line).bold) == len(left) && count(right, (*line).bold) == 0
		const manyRows = 7
		if 5*paired < 4*min(a.cells, b.cells) || !labelled && paired < manyRows {
			return left, right
		}
	}
	return nil, nil
}

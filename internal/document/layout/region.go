package layout

import "slices"

// A region is lines that may be one table, as far as they have been looked at.
type region struct {
	lines   []*line
	columns columns
	// rows are the lines with several cells, and widest is the most cells in one.
	rows   []*line
	widest int
	// pitch is the greatest distance between two lines.
	pitch float64
	// repeats is set if a later page has repeated its first lines, which are thus its header.
	repeats bool
}

// regionAt returns the table around a line with several cells, and the line at which it starts. That is not before floor.
func regionAt(lines []*line, floor, at int) (r *region, from int) {
	// A cell that wraps can start above the others of its row.
	for from = at; from > floor; from-- {
		above := lines[from-1]
		distance, ok := lines[from].below(above)
		if !ok || distance > 1.6 || distance > 0.9 && !lines[at].interleaved(above) && !leadsTo(above, lines[from]) ||
			!near(above.size, lines[at].size, above.size/4) {
			break
		}
	}
	r = &region{}
	for _, l := range lines[from : at+1] {
		r.add(l)
	}
	for rest := lines[at+1:]; len(rest) > 0; rest = rest[1:] {
		if n := r.headerAt(rest); n > 0 {
			rest, r.repeats = rest[n:], true
		} else if !r.takes(rest) {
			break
		}
		r.add(rest[0])
	}
	return r, from
}

// headerAt returns how many lines at the top of the next page repeat the table's first ones in the same columns, if a row
// follows them.
func (r *region) headerAt(rest []*line) (n int) {
	if rest[0].page.number != r.lines[len(r.lines)-1].page.number+1 {
		return 0
	}
	named := false
	for ; n < min(len(r.lines), len(rest)-1) && r.lines[n].figures() < len(r.lines[n].cells)/2+1; n++ {
		own, l := r.lines[n], rest[n]
		isRecord := named && own.figures() > 0
		if isRecord || own.text() != l.text() || !near(own.left(), l.left(), 1) || !near(own.right(), l.right(), 1) {
			break
		}
		named = named || len(own.cells) > 1 && (own.figures() == 0 || own.bold())
	}
	if !named {
		return 0
	}
	if distance, samePage := rest[n].below(rest[n-1]); !samePage || distance > max(4.5, 1.2*r.pitch) {
		return 0
	}
	return n
}

// leadsTo reports whether a line is the start of the first cell of the next, which ends level with the rest of its row.
func leadsTo(above, l *line) bool {
	c := l.cells[0]
	return c.first == above.cells[0].last+1 && near(c.left, above.left(), 1) && startsSmall(c.text) &&
		(len(l.cells) == 1 || above.right() < l.cells[1].left)
}

func (r *region) add(l *line) {
	if len(r.lines) > 0 {
		if distance, ok := l.below(r.lines[len(r.lines)-1]); ok {
			r.pitch = max(r.pitch, distance)
		}
	}
	if r.lines = append(r.lines, l); len(l.cells) < 2 {
		return
	}
	if len(l.cells) > r.widest {
		r.widest, r.columns = len(l.cells), columnsOf(r.lines)
	}
	r.rows, r.columns = append(r.rows, l), r.columns.with(l)
}

// takes reports whether the first of the lines that follow is part of the table.
func (r *region) takes(rest []*line) bool {
	l, last := rest[0], r.lines[len(r.lines)-1]
	distance, samePage := l.below(last)
	switch {
	case !samePage:
		return l.page.number == last.page.number+1 && r.goesOnWith(rest)
	case distance > max(4.5, 1.2*r.pitch):
		// Rows with pictures stand far apart.
		return distance < 10 && len(l.cells) == r.widest && l.figures() > 0 && r.linedUp(l)
	case l.size > 1.25*r.rows[0].size && len(l.cells) == 1 && !r.resumes(rest):
		return false
	case len(l.cells) == 1:
		// Either the rest of a cell, or a heading between rows.
		return distance < 1.7 && r.columns.spanning(l) == 0 && r.within(l) || r.resumes(rest) ||
			r.isOnlyHeader() && r.inColumn(l)
	case r.startsAnother(l, distance):
		return false
	case r.linedUp(l):
		return true
	case len(r.rows) == 1: // headers are often not aligned as their columns are
		return distance < 3.5 && r.columns.spanning(l) == 0 && (r.rows[0].figures() == 0 || distance < 2.2)
	}
	return distance <= max(1.7, 1.3*r.pitch) && (r.columns.spanning(l) == 0 || r.widest > 2 && r.columns.spanning(l) == 1)
}

// within reports whether a line lies in the table's width.
func (r *region) within(l *line) bool {
	return l.left() > r.columns[0].left-2*l.size && l.left() < r.columns[len(r.columns)-1].right+l.size
}

// linedUp reports whether the cells of a line are aligned with ones above them. In a long row, a few may be the first of
// their columns.
func (r *region) linedUp(l *line) bool {
	const reach = 30
	recent := slices.Concat(r.rows[:1], r.lines[max(0, len(r.lines)-reach):])
	return r.columns.spanning(l) == 0 && 3*count(l.cells, func(c *cell) bool {
		return !slices.ContainsFunc(recent, func(row *line) bool { return slices.ContainsFunc(row.cells, c.linedUp) })
	}) < len(l.cells)
}

// startsAnother reports whether a line is the header of a new table.
func (r *region) startsAnother(l *line, distance float64) bool {
	if l.figures() > 0 || distance < 1.7 {
		return false
	}
	last := r.rows[len(r.rows)-1]
	return len(l.cells) > r.widest && (len(r.rows) > 1 || last.figures() > 0 || !last.bold()) ||
		l.bold() && !last.bold() && distance > 1.15*r.pitch || len(r.rows) > 1 && l.text() == r.rows[0].text()
}

// resumes reports whether a row of the table comes after lines of a single cell: a heading, or the start of a
// cell that wraps.
func (r *region) resumes(rest []*line) bool {
	const mostHeadings, mostWrapped = 2, 30
	above, headings := r.lines[len(r.lines)-1], 0
	for i, l := range rest[:min(len(rest), mostWrapped)] {
		distance, samePage := l.below(above)
		if samePage && distance > max(3.2, 1.3*r.pitch) || !samePage && i > 0 {
			return false
		}
		if len(l.cells) > 1 {
			return (r.widest > 2 && (2*len(l.cells) > r.widest || headings == 0) || l.interleaved(above) || leadsTo(above, l) ||
				headings == 0 && i > 0 && distance < 1.5 && len(above.cells[0].words) > 3 &&
					l.cells[0].linedUp(above.cells[0])) &&
				(r.linedUp(l) || len(r.rows) == 1 && r.columns.spanning(l) == 0) &&
				!r.startsAnother(l, 2) && (l.figures() > 0 || !l.bold())
		}
		if i > 0 && r.staggered(above, l) {
			return true
		}
		if r.columns.spanning(l) > 0 || i > 0 && distance > 1.7 {
			headings++
		}
		if above = l; headings > mostHeadings {
			break
		}
	}
	return false
}

// staggered reports whether two lines of one cell each are a row, in which the one cell is centred on the other.
func (r *region) staggered(above, l *line) bool {
	distance, samePage := l.below(above)
	return samePage && distance < overlap && r.linedUp(above) && r.linedUp(l)
}

// isOnlyHeader reports whether the table has no more than a header at the top of a page, which the rest of a row may follow.
func (r *region) isOnlyHeader() bool {
	return len(r.rows) == 1 && r.widest > 2 && r.rows[0].figures() == 0 && r.rows[0].page.number > 0 &&
		r.rows[0].baseline < r.rows[0].page.Height/4
}

// inColumn reports whether a line's only cell stands under a column other than the first.
func (r *region) inColumn(l *line) bool {
	return r.columns.spanning(l) == 0 && l.left() > r.columns[0].right
}

// goesOnWith reports whether a new page carries on with the table's rows. If it repeats the header in other columns, it
// starts a table of its own, which is joined to this one later.
func (r *region) goesOnWith(rest []*line) bool {
	const mostWrapped = 30
	last := r.lines[len(r.lines)-1]
	if last.baseline < last.page.Height/2 && len(r.rows) < 3 {
		return false
	}
	for i, l := range rest[:min(len(rest), mostWrapped)] {
		if i > 0 && len(l.cells) == 1 && !l.bold() && r.staggered(rest[i-1], l) {
			return true
		}
		if len(l.cells) > 1 {
			isHeader := l.text() == r.rows[0].text() || l.figures() == 0 && (l.bold() || len(l.cells) > r.widest)
			return !isHeader && (r.linedUp(l) || len(l.cells) == r.widest && len(r.columns.with(l)) == len(r.columns) &&
				r.columns.spanning(l) == 0)
		}
		if r.columns.spanning(l) > 0 || !r.within(l) || !near(l.size, last.size, 0.5) {
			break
		}
	}
	// The end of the last row may be all that is left.
	l := rest[0]
	return len(l.cells) == 1 && l.left() > r.columns[0].right && r.linedUp(l) && near(l.size, last.size, 0.5)
}

package layout

import (
	"slices"

	"github.com/rote/rote/internal/document/block"
)

// Lines that are closer than overlap, in units of their size, hold cells that are centred on one another.
const overlap = 0.8

// A table is rows of which the first few may be its header.
type table struct {
	rows   []block.Row
	header int
	// cut is set if the first row below the header looks like the end of one that an earlier page began.
	cut bool
}

// tableOf also returns how many of the grid's lines the table takes. Single cells at its end are left to be text.
func (r *reader) tableOf(g *grid) (t *table, used int) {
	rows, used := g.rows(), len(g.lines)
	for len(rows) > 1 && g.isText(rows[len(rows)-1]) && (len(rows) > 2 || !g.isRest(rows[1]) || g.filled(rows[1])[0]) {
		used, rows = used-len(rows[len(rows)-1]), rows[:len(rows)-1]
	}
	if used < len(g.lines) && slices.ContainsFunc(g.lines[:used], func(l *line) bool { return len(l.cells) > 1 }) {
		g = newGrid(g.lines[:used])
	}
	t = &table{}
	for _, lines := range rows {
		t.rows = append(t.rows, r.rowOf(g, lines))
	}
	t.header = block.HeaderRows(t.rows)
	if t.header == 0 && len(rows) > 1 && len(g.columns) > 2 && t.rows[0].Names() &&
		g.ruled(rows[0][len(rows[0])-1], rows[1][0]) {
		t.header = 1
	}
	if first := max(t.header, 1); first < len(rows) {
		t.cut = g.isRest(rows[first])
	}
	return t, used
}

// isText reports whether a row is one cell, with no rule to close it in.
func (g *grid) isText(row []*line) bool {
	last := row[len(row)-1]
	closed := crossed(last.page.Down, last.left()-2*last.size, last.left(), last.baseline-last.size/3)
	return !closed && len(g.filled(row)) < 2 || len(g.filled(row)) < 2 && g.columns.spanning(last) > 0
}

// filled returns the columns in which the cells of lines start.
func (g *grid) filled(lines []*line) map[int]bool {
	filled := map[int]bool{}
	for _, l := range lines {
		for _, c := range l.cells {
			from, _ := g.place(c)
			filled[from] = true
		}
	}
	return filled
}

// rows groups lines into rows: by the rules between them if each row has one, and otherwise by how they are set.
func (g *grid) rows() (rows [][]*line) {
	bands := cut(g.lines, func(above []*line, l *line) bool {
		last := above[len(above)-1]
		return l.page != last.page || g.ruled(last, l)
	})
	pages := g.lines[len(g.lines)-1].page.number - g.lines[0].page.number + 1
	plain := count(bands, func(band []*line) bool { return g.complete(band) < 2 })
	ruled := len(bands) > 2*pages && 2*plain > len(bands)
	pitch := g.rowPitch()
	for i, band := range bands {
		// No rule closes the last band if text follows the table.
		if ruled && !g.areSeveralRows(band) && (i < len(bands)-1 || g.closed(band)) {
			rows = append(rows, band)
		} else {
			rows = append(rows, g.unruled(band, pitch)...)
		}
	}
	for i := len(rows) - 1; i > 0; i-- {
		if rows[i][0].page != rows[i-1][0].page && g.isRest(rows[i]) {
			rows[i-1] = slices.Concat(rows[i-1], rows[i])
			rows = slices.Delete(rows, i, i+1)
		}
	}
	return rows
}

// cut groups lines, with a new group wherever starts says so.
func cut(lines []*line, starts func(above []*line, l *line) bool) (groups [][]*line) {
	from := 0
	for i := 1; i <= len(lines); i++ {
		if i == len(lines) || starts(lines[from:i], lines[i]) {
			groups, from = append(groups, lines[from:i:i]), i
		}
	}
	return groups
}

// ruled reports whether a rule runs between two lines, across most of the table. An underline does not.
func (g *grid) ruled(above, l *line) bool {
	return g.ruledAt(l.page, above.baseline, l.baseline-l.size/2)
}

func (g *grid) ruledAt(page *sheet, from, to float64) bool {
	return 2*count(g.columns, func(c column) bool { return crossed(page.Across, from, to, (c.left+c.right)/2) }) > len(g.columns)
}

func (g *grid) closed(band []*line) bool {
	last := band[len(band)-1]
	return g.ruledAt(last.page, last.baseline, last.baseline+2*last.size)
}

// complete counts the lines that have a cell in each column that any of them has one in.
func (g *grid) complete(lines []*line) int {
	columns := max(2, len(g.filled(lines)))
	return count(lines, func(l *line) bool { return len(l.cells) >= columns })
}

// areSeveralRows reports whether two of the lines each have most of a row's figures, or end in an amount as totals do.
func (g *grid) areSeveralRows(lines []*line) bool {
	numeric := count(g.columns, column.numeric)
	return count(lines, func(l *line) bool {
		figures, last := 0, false
		for _, c := range l.cells {
			if from, _ := g.place(c); c.figure && g.columns[from].numeric() {
				figures, last = figures+1, from == len(g.columns)-1
			}
		}
		return len(l.cells) > 1 && (2*figures > numeric || last)
	}) > 1
}

// rowPitch returns the usual distance from a line to a following one that fills most columns.
func (g *grid) rowPitch() float64 {
	var distances []float64
	for i := 1; i < len(g.lines); i++ {
		if distance, ok := g.lines[i].below(g.lines[i-1]); ok && len(g.lines[i].cells) > max(1, len(g.columns)/2) {
			distances = append(distances, distance)
		}
	}
	if len(distances) == 0 {
		return 0
	}
	slices.Sort(distances)
	return distances[len(distances)/2]
}

// unruled groups lines that no rules part. Programs draw a table cell by cell, so lines whose drawing is interleaved are
// one row. That proves nothing of a table that is drawn column by column.
func (g *grid) unruled(lines []*line, pitch float64) (rows [][]*line) {
	earliest := make(map[*line]int, len(lines)) // when the first word of a line, or of any below it, was drawn
	for i, l := range slices.Backward(lines) {
		if earliest[l], _ = l.drawn(); i+1 < len(lines) {
			earliest[l] = min(earliest[l], earliest[lines[i+1]])
		}
	}
	latest := 0
	for _, group := range cut(lines, func(above []*line, l *line) bool {
		_, last := above[len(above)-1].drawn()
		latest = max(latest, last)
		return earliest[l] > latest
	}) {
		const mostWrapped = 4
		goesOn := func(l *line) bool {
			return slices.ContainsFunc(l.cells, func(c *cell) bool { return startsSmall(c.text) })
		}
		complete := g.complete(group)
		if complete <= mostWrapped && !g.areSeveralRows(group) &&
			(complete < len(group) || slices.ContainsFunc(group[1:], goesOn)) {
			rows = append(rows, group)
			continue
		}
		for i := range group {
			rows = append(rows, group[i:i+1])
		}
	}
	for i := len(rows) - 2; i >= 0; i-- {
		if g.begins(rows[i], rows[i+1], rows[:i]) {
			rows[i] = slices.Concat(rows[i], rows[i+1])
			rows = slices.Delete(rows, i+1, i+2)
		}
	}
	var joined [][]*line
	for _, row := range rows {
		if n := len(joined) - 1; n >= 0 && g.continues(joined[n], row, pitch) {
			joined[n] = append(slices.Clip(joined[n]), row...)
		} else {
			joined = append(joined, row)
		}
	}
	return joined
}

// begins reports whether a line alone is the start of a row's first cell, whose other cells are set lower.
func (g *grid) begins(lines, row []*line, before [][]*line) bool {
	l, c := lines[0], lines[0].cells[0]
	column, _ := g.place(c)
	next := g.in(row[0], column)
	distance, _ := row[0].below(l)
	if distance < overlap {
		return true
	}
	if len(lines) > 1 || len(l.cells) > 1 || next == nil || next.first != c.last+1 || distance > 1.5 || c.bold != next.bold ||
		len(c.words) < 2 || g.columns[column].numeric() {
		return false
	}
	if !wouldNotFit(c, next, g.columns[column].right) {
		return startsSmall(next.text) && !startsSmall(c.text) && len(c.words) > 3
	}
	if len(before) == 0 || startsSmall(next.text) {
		return true
	}
	// It could as well end the cell above, in a table that is drawn line by line.
	above := before[len(before)-1]
	last := above[len(above)-1]
	gap, _ := l.below(last)
	prior := g.in(last, column)
	return gap > 1.1*distance || len(last.cells) == 1 && len(above) == 1 || prior == nil ||
		!wouldNotFit(prior, c, g.columns[column].right) || !startsSmall(c.text) && gap > 0.9*distance && g.isSetLow(before)
}

// isSetLow reports whether a row has been seen whose first line holds fewer cells than a later one.
func (g *grid) isSetLow(rows [][]*line) bool {
	const reach = 60
	return slices.ContainsFunc(rows[max(0, len(rows)-reach):], func(row []*line) bool {
		return len(row[0].cells) < len(row[len(row)-1].cells) || len(row) > 2 && len(row[0].cells) < len(row[len(row)/2].cells)
	})
}

// continues reports whether lines hold the rest of the cells of the row above them.
func (g *grid) continues(row, lines []*line, pitch float64) bool {
	l, last := lines[0], row[len(row)-1]
	distance, _ := l.below(last)
	if distance < overlap {
		return true
	}
	filled, above := g.filled(lines), g.filled(row)
	if distance > 1.7 || len(filled) >= len(above) && len(filled) > 1 || g.columns.spanning(l) > 0 || l.bold() && !last.bold() {
		return false
	}
	hasFigure := func(l *line) bool { return l.figures() > 0 }
	if len(lines) > 1 && len(filled) > 1 && (filled[0] || slices.ContainsFunc(lines, hasFigure)) {
		return false // cells that were drawn as a row of their own
	}
	tight, wrapped := distance < 0.9*pitch, true
	for _, c := range l.cells {
		column, _ := g.place(c)
		if !above[column] || c.figure && g.columns[column].numeric() && (!tight || len(l.cells) > 1) {
			return false
		}
		before := g.in(last, column)
		wrapped = wrapped && before != nil && (startsSmall(c.text) && startsCapital(row, g, column) ||
			len(before.words) > 1 && wouldNotFit(before, c, g.columns[column].right))
	}
	return tight || wrapped || len(l.cells) == 1 && (!filled[0] || l.left() > row[0].left()+l.size/2 || l.size < last.size-0.4)
}

// startsCapital reports whether a row's cell starts as a sentence or a name does.
func startsCapital(row []*line, g *grid, column int) bool {
	for _, l := range row {
		if c := g.in(l, column); c != nil {
			return !startsSmall(c.text)
		}
	}
	return false
}

// wouldNotFit reports whether the first word of a cell had no room at the end of the one before.
func wouldNotFit(before, c *cell, edge float64) bool {
	w := c.words[0]
	return before.right+w.Size/4+w.Right-w.Left > edge
}

// isRest reports whether the first row of a page is the end of one that the page before began: it has none of the
// figures that rows have, or starts in the middle of a sentence with its first cell empty.
func (g *grid) isRest(row []*line) bool {
	filled := g.filled(row)
	if len(filled) == len(g.columns) || row[0].bold() || g.columns.spanning(row[0]) > 0 {
		return false
	}
	for column := range filled {
		if g.columns[column].numeric() {
			return false
		}
	}
	goesOn := startsSmall(row[0].cells[0].text)
	if slices.ContainsFunc(g.columns, column.numeric) {
		return !filled[0] || goesOn
	}
	return !filled[0] && (goesOn || len(filled) == 1)
}

// rowOf returns a cell for each column, but for those that another spans.
func (r *reader) rowOf(g *grid, lines []*line) (row block.Row) {
	cells, ends := make([]block.Block, len(g.columns)), make([]int, len(g.columns))
	for _, l := range lines {
		for _, c := range l.cells {
			from, to := g.place(c)
			cells[from].Spans, ends[from] = r.extend(cells[from].Spans, c), max(ends[from], to)
		}
	}
	for i := 0; i < len(cells); {
		cell, end := cells[i], i+1
		for end < ends[i] && cells[end].Spans == nil {
			end++
		}
		if end > i+1 {
			cell.Colspan = end - i
		}
		row, i = append(row, cell), end
	}
	return row
}

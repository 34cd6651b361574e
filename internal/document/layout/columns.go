package layout

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"unicode"
	"unicode/utf8"
)

// inColumns returns a page's lines in reading order: where text runs in columns, one column after the other.
func inColumns(lines []*line, depth int) []*line {
	if depth == maxNesting {
		return lines
	}
	for _, x := range gutters(lines) {
		crosses := func(l *line) bool {
			return slices.ContainsFunc(l.cells, func(c *cell) bool { return c.left < x && c.right > x })
		}
		for from := 0; from < len(lines); from++ {
			to := from
			for to < len(lines) && !crosses(lines[to]) {
				to++
			}
			if left, right := splitAt(lines[from:to], x); areColumns(left, right) {
				return slices.Concat(inColumns(lines[:from], depth+1), inColumns(left, depth+1),
					inColumns(right, depth+1), inColumns(lines[to:], depth+1))
			}
			from = to
		}
	}
	return lines
}

// isRunning reports whether a cell is long enough to be a line of running text.
func isRunning(c *cell) bool {
	return utf8.RuneCountInString(c.text) >= 20 || c.right-c.left > 12*c.words[0].Size
}

// gutters returns the places, from the left, just before which several lines of running text start.
func gutters(lines []*line) (places []float64) {
	starts, margin := map[float64]int{}, math.Inf(1)
	for _, l := range lines {
		margin = min(margin, l.left())
		for _, c := range l.cells {
			if isRunning(c) {
				starts[math.Round(c.left)]++
			}
		}
	}
	const narrowest, most = 80, 8
	for _, x := range slices.Sorted(maps.Keys(starts)) {
		if starts[x] >= 2 && x > margin+narrowest && len(places) < most {
			places = append(places, x-2)
		}
	}
	return places
}

// splitAt cuts lines at a place that no cell crosses.
func splitAt(lines []*line, x float64) (left, right []*line) {
	edge := 0.0
	for _, l := range lines {
		n := count(l.cells, func(c *cell) bool { return c.left < x })
		if n > 0 {
			left, edge = append(left, l.with(l.cells[:n])), max(edge, l.cells[n-1].right)
		}
		if n < len(l.cells) {
			right = append(right, l.with(l.cells[n:]))
		}
	}
	for _, l := range left {
		l.edge = edge
	}
	return left, right
}

// areColumns tells two columns of running text from two of a table, whose cells are drawn row by row.
func areColumns(left, right []*line) bool {
	running := func(l *line) bool { return isRunning(l.cells[0]) }
	alone := func(l *line) bool { return len(l.cells) == 1 && isRunning(l.cells[0]) }
	if n := count(left, alone); n < 5 || 3*n < len(left) || count(right, running) < 2 || 3*count(right, running) < len(right) {
		return false
	}
	goesOn := func(lines []*line) float64 {
		return float64(count(lines, func(l *line) bool { return startsSmall(l.cells[0].text) })) / float64(len(lines))
	}
	turns := turnsBetween(left, right)
	return turns <= 3 && goesOn(left) > 0.2 || turns >= 2*min(len(left), len(right))-1 && min(goesOn(left), goesOn(right)) > 0.5
}

// startsSmall reports whether a text starts with a letter that is no capital, as the rest of a sentence does.
func startsSmall(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first) && !unicode.IsUpper(first)
}

// turnsBetween counts how often drawing goes from one side to the other.
func turnsBetween(left, right []*line) (turns int) {
	type drawing struct{ order, side int }
	var all []drawing
	for side, lines := range [][]*line{left, right} {
		for _, l := range lines {
			for _, c := range l.cells {
				all = append(all, drawing{c.first, side})
			}
		}
	}
	slices.SortFunc(all, func(a, b drawing) int { return cmp.Compare(a.order, b.order) })
	for i := 1; i < len(all); i++ {
		if all[i].side != all[i-1].side {
			turns++
		}
	}
	return turns
}

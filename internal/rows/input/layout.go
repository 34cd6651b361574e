package input

import (
	"cmp"
	"slices"

	"github.com/rote/rote/task"
)

// headRecords is how far down a header is looked for.
const headRecords = 50

// sameName reports whether a row's lookup of name would find the header cell.
func sameName(cell, name string) bool {
	if len(cell) > 4*len(name)+16 {
		return false
	}
	_, ok := task.Row(nil).With(clean(cell), []byte("0")).Value(name)
	return ok
}

// A layout is a guess at which record is a table's header.
type layout struct {
	header  record
	matches int // of the task's columns
	regular int // records as wide as the header
	// body is the first records under the header.
	body []record
	// addresses are the columns that could be the url, if the task wants one and the header names none.
	addresses []int
}

// fit is how much of what the task needs the table has.
func (l layout) fit() int { return l.matches + min(1, len(l.addresses)) }

func (l layout) width() int { return l.header.filled() }

func (l layout) better(other layout) bool {
	return cmp.Or(cmp.Compare(l.matches, other.matches), cmp.Compare(l.fit(), other.fit()),
		cmp.Compare(l.regular, other.regular), cmp.Compare(l.width(), other.width())) > 0
}

// findLayout picks the record that names most of the task's columns. If none
// names any, it picks the first that is not much narrower than the rest, as a
// title would be.
func findLayout(head []record, options Options) layout {
	var best layout
	widths := make([]int, len(head))
	for i, r := range head {
		l := layout{header: r}
		for _, name := range options.Columns {
			if slices.ContainsFunc(r.cells, func(cell string) bool { return sameName(cell, name) }) {
				l.matches++
			}
		}
		if widths[i] = r.filled(); l.matches > 0 && l.better(best) {
			best = l
		}
	}
	if best.matches == 0 && len(head) > 0 {
		usual := slices.Sorted(slices.Values(widths))[len(widths)/2]
		best.header = head[slices.IndexFunc(widths, func(w int) bool { return w >= usual || w > 1 && 2*w > usual })]
	}
	best.body = slices.DeleteFunc(slices.Clone(head), func(r record) bool { return r.line <= best.header.line })
	isURLName := func(name string) bool { return sameName(name, "url") }
	if slices.ContainsFunc(options.addresses, isURLName) && !slices.ContainsFunc(best.header.cells, isURLName) &&
		!isURL(best.header.cells...) {
		best.addresses = addressColumns(best.body)
	}
	for _, r := range head {
		if len(r.cells) == len(best.header.cells) && len(r.cells) > 1 {
			best.regular++
		}
	}
	return best
}

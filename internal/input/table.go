package input

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

const (
	// headRecords is how far down a header is looked for.
	headRecords = 50
	maxColumns  = 16384
)

// A record is one row of cells.
type record struct {
	line  int
	cells []string
}

func (r record) filled() int {
	n := 0
	for _, cell := range r.cells {
		if clean(cell) != "" {
			n++
		}
	}
	return n
}

func clean(cell string) string {
	return composed(strings.TrimSpace(strings.Trim(cell, "\ufeff\u200b\x1a")))
}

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
}

func (l layout) width() int { return l.header.filled() }

func (l layout) better(other layout) bool {
	return cmp.Or(cmp.Compare(l.matches, other.matches), cmp.Compare(l.regular, other.regular), cmp.Compare(l.width(), other.width())) > 0
}

// findLayout picks the record that names most of the task's columns. If none
// names any, it picks the first that is not much narrower than the rest, as a
// title would be.
func findLayout(head []record, columns []string) layout {
	var best layout
	widths := make([]int, len(head))
	for i, r := range head {
		l := layout{header: r}
		for _, name := range columns {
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
	for _, r := range head {
		if len(r.cells) == len(best.header.cells) && len(r.cells) > 1 {
			best.regular++
		}
	}
	return best
}

// A table turns the records below a header into rows.
type table struct {
	header record
	names  []string // empty for a column without one
	used   []int    // the columns that the task uses
	padded bool     // spaces follow the separators, even before a quote
	emit   emit

	buffer  bytes.Buffer
	encoder *json.Encoder
}

func newTable(l layout, columns []string, emit emit) (*table, error) {
	t := &table{header: l.header, emit: emit}
	t.encoder = json.NewEncoder(&t.buffer)
	t.encoder.SetEscapeHTML(false)
	problem := func(format string, args ...any) error { return &lineError{l.header.line, fmt.Errorf(format, args...)} }
	switch {
	case len(l.header.cells) > maxColumns:
		return nil, problem("a table can have at most %d columns", maxColumns)
	case !isText(strings.Join(l.header.cells, "")):
		return nil, problem("%w", errEncoding)
	case l.matches == 0 && isURL(l.header.cells...):
		return nil, problem("the table has no header; add a first row that names its columns (the task uses %s)", strings.Join(columns, ", "))
	}
	seen := map[string]int{}
	for i, cell := range l.header.cells {
		name := clean(cell)
		used := slices.ContainsFunc(columns, func(column string) bool { return sameName(cell, column) })
		if used {
			t.used = append(t.used, i)
		}
		if seen[name]++; seen[name] > 1 && name != "" {
			if used {
				return nil, problem("two columns are named %q; rename one", name)
			}
			name = fmt.Sprint(name, "_", seen[name])
		}
		t.names = append(t.names, name)
	}
	t.padded = len(t.names) > 1 && !slices.ContainsFunc(l.header.cells[1:], func(cell string) bool {
		return cell != "" && !strings.HasPrefix(cell, " ") && !strings.HasSuffix(cell, " ")
	}) && slices.ContainsFunc(l.header.cells[1:], func(cell string) bool { return cell != "" })
	if t.padded { // a quoted name was read with its quotes
		for i, name := range t.names {
			t.names[i] = strings.Trim(name, `"`)
		}
	}
	return t, nil
}

func (t *table) add(r record) bool {
	// Files that were joined together repeat their header.
	if r.line <= t.header.line || slices.EqualFunc(r.cells, t.header.cells, func(a, b string) bool { return clean(a) == clean(b) }) {
		return true
	}
	row, err := t.row(r.cells)
	if err != nil {
		return t.emit(badRow(r.line, strings.Join(r.cells, ","), err))
	}
	return t.emit(Row{Row: row, Line: r.line})
}

func (t *table) row(cells []string) (task.Row, error) {
	if len(t.used) > 0 && len(cells) <= slices.Max(t.used) || (record{cells: cells[min(len(cells), len(t.names)):]}).filled() > 0 {
		return nil, fmt.Errorf("the row has %d cells and the header %d; quote a value that holds the separator, and remove notes below the table",
			len(cells), len(t.names))
	}
	if isTotal(cells) {
		return nil, errors.New("this looks like a row of totals; remove it")
	}
	for _, i := range t.used {
		if err := spoiled(cells[i]); err != nil {
			return nil, fmt.Errorf("%q holds %w", t.names[i], err)
		}
	}
	t.buffer.Reset()
	t.buffer.WriteByte('{')
	for i, name := range t.names {
		var cell string
		if i < len(cells) {
			cell = composed(strings.Trim(cells[i], " \u00a0\x00"))
		}
		switch {
		case !isText(cell):
			return nil, errEncoding
		case name == "" && cell == "":
			continue
		case name == "":
			name = fmt.Sprint("column_", i+1)
		}
		if t.buffer.Len() > 1 {
			t.buffer.WriteByte(',')
		}
		if err := errors.Join(t.encoder.Encode(name), t.buffer.WriteByte(':'), t.encoder.Encode(cell)); err != nil {
			return nil, err
		}
	}
	t.buffer.WriteByte('}')
	return task.ParseRow(t.buffer.Bytes())
}

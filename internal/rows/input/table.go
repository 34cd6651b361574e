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

const maxColumns = 16384

// A table turns the records below a header into rows.
type table struct {
	header record
	names  []string // empty for a column without one
	used   []int    // the columns that the task uses
	padded bool     // spaces follow the separators, even before a quote
	emit   emit
	// links are the columns that give their cells' addresses. urlFrom is the one that is also given as "url", or -1.
	links   []int
	urlFrom int
	// linked are the columns whose addresses are given beside their texts.
	linked []int
	// unitsLine is that of a row of units, or 0.
	unitsLine int

	buffer  bytes.Buffer
	encoder *json.Encoder
}

func newTable(l layout, options Options, emit emit) (*table, error) {
	t, columns := &table{header: l.header, emit: emit, urlFrom: -1}, options.Columns
	t.encoder = json.NewEncoder(&t.buffer)
	t.encoder.SetEscapeHTML(false)
	problem := func(format string, args ...any) error { return &lineError{l.header.line, fmt.Errorf(format, args...)} }
	headerIsAddress := func(i int) bool { return isURL(l.header.address(i)) || isDomain(l.header.address(i)) }
	switch {
	case len(l.header.cells) > maxColumns:
		return nil, problem("a table can have at most %d columns", maxColumns)
	case !isText(strings.Join(l.header.cells, "")):
		return nil, problem("%w", errEncoding)
	case l.matches == 0 && isURL(l.header.cells...), slices.ContainsFunc(l.addresses, headerIsAddress):
		return nil, problem("the table has no header; add a first row that names its columns (the task uses %s)",
			strings.Join(columns, ", "))
	case len(l.addresses) > 1:
		both := []string{columnName(l.header, l.addresses[0]), columnName(l.header, l.addresses[1])}
		return nil, problem("%w", &ChoiceError{ChooseColumn, both,
			fmt.Sprintf("the columns %q and %q both hold addresses, and neither is called url", both[0], both[1])})
	case len(l.addresses) == 1:
		t.urlFrom, options.found.urlColumn = l.addresses[0], columnName(l.header, l.addresses[0])
	}
	seen := map[string]int{}
	for i, cell := range l.header.cells {
		name := clean(cell)
		used := slices.ContainsFunc(columns, func(column string) bool { return sameName(cell, column) })
		if used {
			t.used = append(t.used, i)
		}
		if slices.ContainsFunc(options.addresses, func(variable string) bool { return sameName(cell, variable) }) {
			t.links = append(t.links, i)
		}
		if slices.ContainsFunc(options.linked, func(column string) bool { return sameName(columnName(l.header, i), column) }) {
			t.linked = append(t.linked, i)
		}
		if seen[name]++; seen[name] > 1 && name != "" {
			if used && !slices.Contains(options.matched, name) {
				return nil, problem("two columns are named %q; rename one", name)
			}
			name = fmt.Sprint(name, "_", seen[name])
		}
		t.names = append(t.names, name)
	}
	if body := slices.DeleteFunc(slices.Clone(l.body), t.isHeader); len(body) > 0 && isUnits(body[0], body[1:]) {
		t.unitsLine = body[0].line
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

// columnName is the name under which rows hold a column's cells, unless an earlier column has it too.
func columnName(header record, column int) string {
	return cmp.Or(clean(header.cell(column)), fmt.Sprint("column_", column+1))
}

// isHeader reports whether a record is above the header or part of it, or repeats it,
// as files do that were joined together.
func (t *table) isHeader(r record) bool {
	mergedWithHeader := func(i int) bool { return r.detail(i).mergedTop > 0 && r.detail(i).mergedTop <= t.header.line }
	return r.line <= t.header.line || slices.ContainsFunc(t.used, mergedWithHeader) ||
		slices.EqualFunc(r.cells, t.header.cells, func(a, b string) bool { return clean(a) == clean(b) })
}

func (t *table) add(r record) bool {
	// Formulas are often filled down past the last row, in columns that the task does not use.
	isRead := func(i int) bool { return r.detail(i).uncalculated || r.detail(i).link != "" }
	blank := r.details != nil && r.filled() == 0 && !slices.ContainsFunc(t.used, isRead) && (t.urlFrom < 0 || !isRead(t.urlFrom))
	if blank || t.isHeader(r) {
		return true
	}
	row := Row{Line: r.line, hidden: r.hidden}
	if r.line == t.unitsLine {
		row.suspicious = errors.New("this looks like a row of units or hints under the header; " +
			"remove it or, if it is data, move it down")
	} else if t.isHeading(r) {
		row.suspicious = errors.New("this is one merged cell across the table, like a heading; remove it")
	}
	var err error
	if row.Row, err = t.row(r); err != nil {
		row = badRow(r.line, strings.Join(r.cells, ","), err)
		row.hidden = r.hidden
	}
	for _, i := range t.linked {
		if r.detail(i).link != "" {
			if row.links == nil {
				row.links = map[string]string{}
			}
			row.links[cmp.Or(t.names[i], columnName(t.header, i))] = r.address(i)
		}
	}
	return t.emit(row)
}

func (t *table) isHeading(r record) bool {
	for i, name := range t.names {
		if first := i - r.detail(i).mergedLeft; name != "" && first < i && t.names[first] != "" && clean(r.cell(first)) != "" {
			return r.filled() == 1
		}
	}
	return false
}

func (t *table) row(r record) (task.Row, error) {
	cells, extra := r.cells, record{cells: r.cells[min(len(r.cells), len(t.names)):]}
	if len(t.used) > 0 && len(cells) <= slices.Max(t.used) || extra.filled() > 0 {
		return nil, fmt.Errorf("the row has %d cells and the header %d; "+
			"quote a value that holds the separator, and remove notes below the table", len(cells), len(t.names))
	}
	if isTotal(cells) {
		return nil, errors.New("this looks like a row of totals; remove it")
	}
	for i, d := range r.details {
		if d.mergedLeft > 0 && t.names[i] != "" {
			cells[i] = cells[i-d.mergedLeft]
		}
	}
	for _, i := range t.links {
		if r.detail(i).link != "" {
			cells[i] = r.address(i)
		}
	}
	for _, i := range t.used {
		if d := r.detail(i); d.uncalculated && cells[i] == "" && (d.link == "" || !slices.Contains(t.linked, i)) {
			return nil, fmt.Errorf("%q holds %w", t.names[i], errUncalculated)
		}
		if err := corrupted(cells[i]); err != nil {
			return nil, fmt.Errorf("%q holds %w", t.names[i], err)
		}
	}
	if t.urlFrom >= 0 && r.detail(t.urlFrom).uncalculated && r.address(t.urlFrom) == "" {
		return nil, fmt.Errorf("%q holds %w", t.names[t.urlFrom], errUncalculated)
	}
	row, err := t.encode(r)
	if err == nil && t.urlFrom >= 0 {
		row = row.WithText("url", r.address(t.urlFrom))
	}
	return row, err
}

func (t *table) encode(r record) (task.Row, error) {
	t.buffer.Reset()
	t.buffer.WriteByte('{')
	for i, name := range t.names {
		cell := composed(strings.Trim(r.cell(i), " \u00a0\x00"))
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

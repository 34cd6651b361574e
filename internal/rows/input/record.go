package input

// A record is one row of cells.
type record struct {
	line  int
	cells []string
	// Only a workbook has details, by column, and hidden rows.
	details []detail
	hidden  bool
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

// cell is empty past the record's end.
func (r record) cell(column int) string {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return ""
}

func (r record) detail(column int) detail {
	if column < len(r.details) {
		return r.details[column]
	}
	return detail{}
}

// set writes a cell, and returns its detail.
func (r *record) set(column int, text string) *detail {
	r.cells = append(r.cells, make([]string, max(0, column+1-len(r.cells)))...)
	r.details = append(r.details, make([]detail, max(0, column+1-len(r.details)))...)
	r.cells[column] = text
	return &r.details[column]
}

package input

import "cmp"

// A ShownRow is a row of a sheet that has something in it.
type ShownRow struct {
	Sheet string
	// Line counts from 1.
	Line  int
	Cells []ShownCell
}

// A ShownCell holds a cell's text as it would be in a row of input. One that is merged over several rows is in each.
type ShownCell struct {
	Text, Link string
	// Covered is set for a cell that is merged into one to its left.
	Covered bool
	// Uncalculated marks a formula whose value is not in the file.
	Uncalculated bool
}

// EachShownRow calls f with the rows of a workbook's sheets until it returns an error. Hidden sheets and rows are left out.
func EachShownRow(xlsx []byte, f func(ShownRow) error) (stopped error) {
	w, err := openWorkbook(xlsx)
	if err != nil {
		return err
	}
	defer w.file.Close()
	w.archive.maxSpans = 250_000
	for _, sheet := range w.file.GetSheetList() {
		if visible, _ := w.file.GetSheetVisible(sheet); !visible {
			continue
		}
		err := w.eachRecord(sheet, func(r record) bool {
			if r.hidden {
				return true
			}
			row := ShownRow{Sheet: sheet, Line: r.line, Cells: make([]ShownCell, len(r.cells))}
			for i, text := range r.cells {
				d := r.detail(i)
				row.Cells[i] = ShownCell{clean(text), d.link, d.mergedLeft > 0, d.uncalculated}
			}
			stopped = f(row)
			return stopped == nil
		})
		if err := cmp.Or(stopped, err); err != nil {
			return err
		}
	}
	return nil
}

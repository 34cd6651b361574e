package input

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A detail is what a sheet knows of a cell besides its text.
type detail struct {
	link string
	// uncalculated marks a formula whose value is not in the file.
	uncalculated bool
	// mergedTop is the first line of the merged cell that this is part of, or 0.
	// mergedLeft counts the columns from here back to its first.
	mergedTop, mergedLeft int
}

// A span is a rectangle of cells, which are merged or have a link. Columns count from 0.
type span struct {
	top, bottom, left, right int
	link                     string
	// text and detail are those of a merged cell, once its first line has been read.
	text   string
	detail detail
}

func parseSpan(ref string) (span, bool) {
	if ref == "" {
		return span{}, false
	}
	first, last, isRange := strings.Cut(ref, ":")
	if !isRange {
		last = first
	}
	left, top, err := excelize.CellNameToCoordinates(first)
	right, bottom, errLast := excelize.CellNameToCoordinates(last)
	valid := err == nil && errLast == nil && top <= bottom && left <= right
	return span{top: top, bottom: bottom, left: left - 1, right: right - 1}, valid
}

// A sweep follows spans, sorted by their top, down a sheet.
type sweep struct{ ahead, open []span }

// at returns the spans that cross a line. Lines must be asked for in order.
func (s *sweep) at(line int) []span {
	for len(s.ahead) > 0 && s.ahead[0].top <= line {
		s.open, s.ahead = append(s.open, s.ahead[0]), s.ahead[1:]
	}
	s.open = slices.DeleteFunc(s.open, func(open span) bool { return open.bottom < line })
	return s.open
}

// overlaps reports whether the spans that cross a line are wider together than any sheet, which would take long to apply.
func (s *sweep) overlaps(line int) bool {
	width := 0
	for _, open := range s.at(line) {
		width += open.right - open.left + 1
	}
	return width > 2*excelize.MaxColumns
}

// A sheetReader joins the text that a sheet shows with what its file stores.
type sheetReader struct {
	*workbook

	merges, links sweep
	formulas      linkFormulas
}

// eachRecord calls f with each row that has a value of its own.
func (w *workbook) eachRecord(sheet string, f func(record) bool) error {
	s := &sheetReader{workbook: w, formulas: linkFormulas{}}
	var err error
	if s.merges.ahead, s.links.ahead, err = w.archive.spans(sheet); err != nil {
		return err
	}
	shown, err := w.file.Rows(sheet)
	if err != nil {
		return err
	}
	defer shown.Close()
	part, err := w.archive.Part(w.archive.sheets[sheet])
	if err != nil {
		return err
	}
	defer part.Close()
	decoder, row := xml.NewDecoder(part), new(storedRow)
	for line := 0; ; {
		if err := nextRow(decoder, row); errors.Is(err, io.EOF) {
			return shown.Error()
		} else if err != nil {
			return &lineError{line + 1, err}
		} else if row.line <= line || row.line > excelize.TotalRows {
			return &lineError{line + 1, errors.New("the rows are out of order or too many; open the workbook and save it again")}
		}
		var cells []string
		for ; line < row.line && shown.Next(); line++ {
			if cells, err = shown.Columns(); err != nil {
				return &lineError{line + 1, err}
			}
		}
		if s.merges.overlaps(row.line) || s.links.overlaps(row.line) {
			return &lineError{row.line, errors.New("merged cells or links overlap; open the workbook and save it again")}
		}
		if r, own := s.record(row, cells); own && !f(r) {
			return nil
		}
	}
}

// record reports whether the row holds more than the cells that are merged down into it.
func (s *sheetReader) record(row *storedRow, cells []string) (r record, own bool) {
	r = record{line: row.line, cells: cells, hidden: row.hidden}
	for _, c := range row.cells {
		switch {
		case c.hasFormula && (!c.hasValue || c.value == "" && c.kind != "str" || c.value == "0" && s.archive.uncalculated):
			r.set(c.column, "").uncalculated = true
		case c.value != "" && (c.kind == "" || c.kind == "n"):
			r.set(c.column, s.format(c.style).text(c.value, r.cell(c.column)))
		}
	}
	for _, c := range row.cells {
		if link := s.formulas.link(c, r); link != "" {
			r.set(c.column, r.cell(c.column)).link = link
		}
	}
	for _, l := range s.links.at(r.line) {
		for i := l.left; i <= min(l.right, len(r.cells)-1) && isURL(l.link); i++ {
			r.set(i, r.cells[i]).link = l.link
		}
	}
	merges := s.merges.at(r.line)
	for i := range merges {
		m := &merges[i]
		if m.top == r.line {
			m.text, m.detail = r.cell(m.left), r.detail(m.left)
		}
		for i := m.left; i <= min(m.right, len(r.cells)-1); i++ {
			if i > m.left || m.top < r.line { // a covered cell may keep an old value, which nobody sees
				*r.set(i, "") = detail{}
			}
		}
	}
	own = r.filled() > 0 || slices.ContainsFunc(r.details, func(d detail) bool { return d.link != "" || d.uncalculated })
	for _, m := range merges {
		m.detail.mergedTop = m.top
		*r.set(m.left, m.text) = m.detail
		for i := m.left + 1; own && i <= m.right; i++ {
			m.detail.mergedLeft = i - m.left
			*r.set(i, "") = m.detail
		}
	}
	return r, own
}

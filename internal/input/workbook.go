package input

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxWorkbookBytes = 200 << 20
	maxUnzippedBytes = 2 << 30
)

func readWorkbook(r io.Reader, options Options, emit emit) error {
	limited := &io.LimitedReader{R: r, N: maxWorkbookBytes + 1}
	// The pattern is for dates whose look is left to the reader's locale.
	book, err := excelize.OpenReader(limited, excelize.Options{UnzipSizeLimit: maxUnzippedBytes, ShortDatePattern: "yyyy-mm-dd"})
	switch {
	case limited.N == 0:
		return fmt.Errorf("a workbook can hold at most %d MB; save it as CSV", maxWorkbookBytes>>20)
	case err != nil:
		return fmt.Errorf("not a readable .xlsx workbook: %w", err)
	}
	defer book.Close()

	sheet, l, err := pickSheet(book, options)
	if err != nil || sheet == "" {
		return err
	}
	if l.matches == 0 && wantsOnlyURL(options.Columns) && l.width() == 1 {
		return eachSheetRecord(book, sheet, newList(emit))
	}
	t, err := newTable(l, options.Columns, emit)
	if err != nil {
		return err
	}
	return eachSheetRecord(book, sheet, func(r record) bool {
		// A sheet leaves out empty cells at the end, and has no separator to misplace.
		for len(t.names) < len(r.cells) {
			t.names = append(t.names, "")
		}
		r.cells = append(r.cells, make([]string, max(0, len(t.header.cells)-len(r.cells)))...)
		return t.add(r)
	})
}

// pickSheet returns the one visible sheet that best fits the task.
func pickSheet(book *excelize.File, options Options) (string, layout, error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return "", layout{}, errors.New("not an .xlsx workbook; save it as .xlsx or CSV")
	}
	if options.Sheet != "" && !slices.ContainsFunc(sheets, func(s string) bool { return strings.EqualFold(s, options.Sheet) }) {
		return "", layout{}, fmt.Errorf("there is no sheet %q, only %q", options.Sheet, sheets)
	}
	var fitting []string
	var best layout
	for _, sheet := range sheets {
		visible, _ := book.GetSheetVisible(sheet)
		if options.Sheet == "" && !visible || options.Sheet != "" && !strings.EqualFold(sheet, options.Sheet) {
			continue
		}
		var head []record
		err := eachSheetRecord(book, sheet, func(r record) bool {
			head = append(head, r)
			return len(head) < headRecords
		})
		if err != nil {
			return "", best, err
		}
		switch l := findLayout(head, options.Columns); {
		case len(head) == 0:
		case fitting == nil || l.matches > best.matches:
			fitting, best = []string{sheet}, l
		case l.matches == best.matches:
			fitting = append(fitting, sheet)
		}
	}
	if len(fitting) > 1 {
		return "", best, fmt.Errorf("the sheets %q could each hold the rows; choose one with --sheet", fitting)
	}
	return strings.Join(fitting, ""), best, nil
}

var scientific = regexp.MustCompile(`^-?\d(\.\d+)?E[+-]\d+$`)

// eachSheetRecord calls f with each row that is not blank. A cell reads as
// the sheet shows it, except that a long number keeps all its digits.
func eachSheetRecord(book *excelize.File, sheet string, f func(record) bool) error {
	shown, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer shown.Close()
	stored, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer stored.Close()
	storedLine := 0
	for line := 1; shown.Next(); line++ {
		cells, err := shown.Columns()
		if err != nil {
			return &lineError{line, err}
		}
		if slices.ContainsFunc(cells, scientific.MatchString) {
			for ; storedLine < line; storedLine++ {
				stored.Next()
			}
			values, err := stored.Columns(excelize.Options{RawCellValue: true})
			if err != nil {
				return &lineError{line, err}
			}
			for i, value := range values[:min(len(values), len(cells))] {
				if scientific.MatchString(cells[i]) {
					cells[i] = plainDigits(value)
				}
			}
		}
		if r := (record{line, cells}); r.filled() > 0 && !f(r) {
			return nil
		}
	}
	return shown.Error()
}

func plainDigits(value string) string {
	if n, err := strconv.ParseFloat(value, 64); err == nil && strings.ContainsAny(value, "Ee") && len(strconv.FormatFloat(n, 'f', -1, 64)) < 40 {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return value
}

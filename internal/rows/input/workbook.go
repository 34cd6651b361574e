package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

const (
	maxWorkbookBytes = 200 << 20
	maxUnzippedBytes = 2 << 30
)

type workbook struct {
	file    *excelize.File
	archive *archive
	formats map[int]numberFormat // by style
}

// openWorkbook returns a workbook whose file must be closed.
func openWorkbook(data []byte) (w *workbook, err error) {
	w = &workbook{formats: map[int]numberFormat{}}
	// The pattern is for dates whose look is left to the reader's locale.
	// With no culture, East Asian ones would read as numbers.
	w.file, err = excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: maxUnzippedBytes, ShortDatePattern: "yyyy-mm-dd", CultureInfo: excelize.CultureNameEnUS,
	})
	if err != nil {
		return nil, fmt.Errorf("not a readable .xlsx workbook: %w", err)
	}
	if w.archive, err = openArchive(data); err != nil {
		w.file.Close()
		return nil, fmt.Errorf("not a readable .xlsx workbook; save it as .xlsx or CSV: %w", err)
	}
	return w, nil
}

func readWorkbook(r io.Reader, options Options, emit emit) error {
	data, err := io.ReadAll(io.LimitReader(r, maxWorkbookBytes+1))
	if err != nil {
		return err
	} else if len(data) > maxWorkbookBytes {
		return fmt.Errorf("a workbook can hold at most %d MB; save it as CSV", maxWorkbookBytes>>20)
	}
	w, err := openWorkbook(data)
	if err != nil {
		return err
	}
	defer w.file.Close()

	sheet, l, err := w.pickSheet(options)
	if err != nil || sheet == "" {
		return err
	}
	if l.matches == 0 && wantsOnlyURL(options.Columns) && l.width() == 1 {
		return w.eachRecord(sheet, newList(emit))
	}
	t, err := newTable(l, options, emit)
	if err != nil {
		return err
	}
	return w.eachRecord(sheet, func(r record) bool {
		// A sheet leaves out empty cells at the end, and has no separator to misplace.
		for len(t.names) < len(r.cells) {
			t.names = append(t.names, "")
		}
		r.cells = append(r.cells, make([]string, max(0, len(t.header.cells)-len(r.cells)))...)
		return t.add(r)
	})
}

// pickSheet returns the one visible sheet that best fits the task.
func (w *workbook) pickSheet(options Options) (string, layout, error) {
	sheets := w.file.GetSheetList()
	if len(sheets) == 0 {
		return "", layout{}, errors.New("not an .xlsx workbook; save it as .xlsx or CSV")
	}
	isChosen := func(sheet string) bool { return strings.EqualFold(sheet, options.Sheet) }
	options.found.sheets = slices.DeleteFunc(slices.Clone(sheets), func(sheet string) bool {
		visible, _ := w.file.GetSheetVisible(sheet)
		return !visible && !isChosen(sheet)
	})
	if options.Sheet != "" && !slices.ContainsFunc(sheets, isChosen) {
		return "", layout{}, fmt.Errorf("there is no sheet %q, only %q", options.Sheet, sheets)
	}
	var fitting []string
	var best layout
	for _, sheet := range options.found.sheets {
		if options.Sheet != "" && !isChosen(sheet) {
			continue
		}
		var head headRecords
		if err := w.eachRecord(sheet, head.add); err != nil {
			return "", best, err
		}
		options.found.filledSheets += min(len(head), 1)
		switch l := findLayout(head, options); {
		case len(head) == 0:
		case fitting == nil || l.matches > best.matches || l.matches == best.matches && l.fit() > best.fit():
			fitting, best = []string{sheet}, l
		case l.matches == best.matches && l.fit() == best.fit():
			fitting = append(fitting, sheet)
		}
	}
	if len(fitting) > 1 {
		return "", best, &ChoiceError{ChooseSheet, fitting, fmt.Sprintf("the sheets %q could each hold the rows", fitting)}
	}
	options.found.sheet = strings.Join(fitting, "")
	return options.found.sheet, best, nil
}

// format returns the number format of a cell's style.
func (w *workbook) format(style int) numberFormat {
	f, known := w.formats[style]
	styles := w.file.Styles
	if known || styles == nil || styles.CellXfs == nil || style < 0 || style >= len(styles.CellXfs.Xf) ||
		styles.CellXfs.Xf[style].NumFmtID == nil {
		return f
	}
	id := *styles.CellXfs.Xf[style].NumFmtID
	f = builtInFormat(id)
	if styles.NumFmts != nil {
		for _, custom := range styles.NumFmts.NumFmt {
			if custom.NumFmtID == id {
				f = parseFormat(custom.FormatCode)
			}
		}
	}
	w.formats[style] = f
	return f
}

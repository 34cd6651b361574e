package output

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"
)

// A workbook streams rows to temporary files, and zips them on Finish. When a
// sheet is full, the rows go on in the next.
type workbook struct {
	out   io.Writer
	table *table
	book  *excelize.File
	sheet *excelize.StreamWriter
	// sheets so far, rows in the current one, and the most that one takes
	sheets, rows, maxRows int
}

func newWorkbook(out io.Writer, t *table) (Writer, error) {
	w := &workbook{out: out, table: t, book: excelize.NewFile(), maxRows: excelize.TotalRows}
	return w, w.addSheet()
}

func (w *workbook) addSheet() (err error) {
	name := "Results"
	if w.sheets++; w.sheets == 1 {
		err = w.book.SetSheetName("Sheet1", name)
	} else if err = w.sheet.Flush(); err == nil {
		name = fmt.Sprint(name, " ", w.sheets)
		_, err = w.book.NewSheet(name)
	}
	if err != nil {
		return err
	}
	if w.sheet, err = w.book.NewStreamWriter(name); err != nil {
		return err
	}
	bold, err := w.book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	if err := w.sheet.SetColWidth(1, len(w.table.header), 24); err != nil {
		return err
	}
	if err := w.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	var header []any
	for _, name := range w.table.header {
		header = append(header, excelize.Cell{StyleID: bold, Value: name})
	}
	w.rows = 1
	return w.sheet.SetRow("A1", header)
}

func (w *workbook) Write(result []byte) error {
	return w.table.eachRow(result, func(row []gjson.Result) error {
		if w.rows == w.maxRows {
			if err := w.addSheet(); err != nil {
				return err
			}
		}
		cells := make([]any, len(row))
		for i, cell := range row {
			cells[i] = cellValue(cell)
		}
		w.rows++
		return w.sheet.SetRow(fmt.Sprint("A", w.rows), cells)
	})
}

// cellValue never gives a formula. A number with more digits than a
// spreadsheet keeps is written as text.
func cellValue(cell gjson.Result) any {
	const exactDigits, cut = 15, "… [cut: the cell is full]"
	switch {
	case cell.Type == gjson.Null:
		return nil
	case cell.IsBool():
		return cell.Bool()
	case cell.Type == gjson.Number && len(strings.Trim(strings.Replace(cell.Raw, ".", "", 1), "-0")) <= exactDigits:
		return cell.Num
	}
	s := text(cell)
	if len(s) > excelize.TotalCellChars {
		if units := utf16.Encode([]rune(s)); len(units) > excelize.TotalCellChars {
			return string(utf16.Decode(units[:excelize.TotalCellChars-len(cut)])) + cut
		}
	}
	return s
}

func (*workbook) Flush() error { return nil }

func (w *workbook) Finish() error {
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	return w.book.Write(w.out)
}

func (w *workbook) Close() error { return w.book.Close() }

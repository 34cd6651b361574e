package output

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"
)

// A workbook streams rows to temporary files, and zips them on Finish. When a
// sheet is full, the rows go on in the next.
type workbook struct {
	out   *bufio.Writer
	table *table
	file  *excelize.File
	sheet *excelize.StreamWriter
	// sheets so far, rows in the current one, and the most that one takes
	sheets, rows, maxRows int
	// tints holds the style of a row by its job_status, for those that must not be taken as they stand.
	tints map[string]int
}

func newWorkbook(out *bufio.Writer, t *table) (encoder, error) {
	w := &workbook{out: out, table: t, file: excelize.NewFile(), maxRows: excelize.TotalRows}
	w.tints = map[string]int{}
	for _, t := range [][2]string{{"suspect", "FFE699"}, {"in_doubt", "FFE699"}, {"failed", "F8CBCB"}} {
		style, err := w.file.NewStyle(&excelize.Style{Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: t[1:]}})
		if err != nil {
			return w, err
		}
		w.tints[t[0]] = style
	}
	return w, w.addSheet()
}

func (w *workbook) addSheet() (err error) {
	name := "Results"
	if w.sheets++; w.sheets == 1 {
		err = w.file.SetSheetName("Sheet1", name)
	} else if err = w.sheet.Flush(); err == nil {
		name = fmt.Sprint(name, " ", w.sheets)
		_, err = w.file.NewSheet(name)
	}
	if err != nil {
		return err
	}
	if w.sheet, err = w.file.NewStreamWriter(name); err != nil {
		return err
	}
	bold, err := w.file.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	frozenHeader := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := cmp.Or(err, w.sheet.SetColWidth(1, len(w.table.header), 24), w.sheet.SetPanes(frozenHeader)); err != nil {
		return err
	}
	var header []any
	for _, name := range w.table.header {
		header = append(header, excelize.Cell{StyleID: bold, Value: name})
	}
	w.rows = 1
	return w.sheet.SetRow("A1", header)
}

func (w *workbook) write(result []byte) error {
	return w.table.eachRow(result, func(row []gjson.Result) error {
		if w.rows == w.maxRows {
			if err := w.addSheet(); err != nil {
				return err
			}
		}
		cells, tint := make([]any, len(row)), w.tints[row[len(row)-2].Str]
		for i, cell := range row {
			if cells[i] = cellValue(cell); tint != 0 {
				cells[i] = excelize.Cell{StyleID: tint, Value: cells[i]}
			}
		}
		w.rows++
		return w.sheet.SetRow(fmt.Sprint("A", w.rows), cells)
	})
}

// cellValue never gives a formula. A number with more digits than a spreadsheet keeps is written as text.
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
	return cmp.Or(w.file.Write(w.out), w.out.Flush())
}

func (w *workbook) Close() error { return w.file.Close() }

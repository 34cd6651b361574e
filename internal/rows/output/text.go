package output

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// A textWriter writes CSV or TSV.
type textWriter struct {
	table *table
	csv   *csv.Writer
	cells []string
}

func newText(separator rune) func(*bufio.Writer, *table) (encoder, error) {
	return func(out *bufio.Writer, t *table) (encoder, error) {
		w := &textWriter{table: t, csv: csv.NewWriter(out)}
		w.csv.Comma = separator
		for _, name := range t.header {
			w.cells = append(w.cells, escapeFormula(name))
		}
		return w, w.csv.Write(w.cells)
	}
}

func (w *textWriter) write(result []byte) error {
	return w.table.eachRow(result, func(row []gjson.Result) error {
		for i, cell := range row {
			w.cells[i] = escapeFormula(text(cell))
		}
		return w.csv.Write(w.cells)
	})
}

func (w *textWriter) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

func (w *textWriter) Finish() error { return w.Flush() }

func (*textWriter) Close() error { return nil }

var signedNumber = regexp.MustCompile(`^[+-]\d[\d.,]*([eE][+-]?\d+)?$`)

// escapeFormula puts an apostrophe before text that a spreadsheet would run as a formula.
func escapeFormula(cell string) string {
	start := strings.TrimLeft(cell, " \t\r\n")
	if strings.IndexAny(start, "=+-@＝＋－＠") == 0 && len(start) > 1 && !signedNumber.MatchString(start) {
		return "'" + cell
	}
	return cell
}

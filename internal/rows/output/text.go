package output

import (
	"bufio"
	"encoding/csv"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

type textWriter struct {
	table *table
	csv   *csv.Writer
	cells []string
}

func newText(out *bufio.Writer, t *table, format Format) (Writer, error) {
	w := &textWriter{table: t, csv: csv.NewWriter(out), cells: make([]string, len(t.header))}
	if format == TSV {
		w.csv.Comma = '\t'
	}
	for i, name := range t.header {
		w.cells[i] = defuse(name)
	}
	return w, w.csv.Write(w.cells)
}

func (w *textWriter) Write(result []byte) error {
	return w.table.eachRow(result, func(row []gjson.Result) error {
		for i, cell := range row {
			w.cells[i] = defuse(text(cell))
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

// defuse puts an apostrophe before text that a spreadsheet would run as a formula.
func defuse(cell string) string {
	start := strings.TrimLeft(cell, " \t\r\n")
	if strings.IndexAny(start, "=+-@＝＋－＠") == 0 && len(start) > 1 && !signedNumber.MatchString(start) {
		return "'" + cell
	}
	return cell
}

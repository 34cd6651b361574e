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

// A jsonWriter writes a result on each line, as JSON Lines or within one array.
// The errors of a bufio.Writer last, so the final call of each method reports them.
type jsonWriter struct {
	*bufio.Writer

	// before and after stand around the next result, and end after the last.
	before, after, end string
}

func newJSON(array bool) func(*bufio.Writer, *table) (encoder, error) {
	return func(out *bufio.Writer, _ *table) (encoder, error) {
		if array {
			return &jsonWriter{Writer: out, before: "[\n", end: "[]\n"}, nil
		}
		return &jsonWriter{Writer: out, after: "\n"}, nil
	}
}

func (w *jsonWriter) write(result []byte) error {
	_, _ = w.WriteString(w.before)
	_, _ = w.Write(result)
	if w.before != "" { // the array has begun
		w.before, w.end = ",\n", "\n]\n"
	}
	_, err := w.WriteString(w.after)
	return err
}

func (w *jsonWriter) Finish() error {
	_, _ = w.WriteString(w.end)
	return w.Flush()
}

func (*jsonWriter) Close() error { return nil }

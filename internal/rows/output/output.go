// Package output writes results as JSON Lines, JSON, CSV, TSV or xlsx, one at a time.
package output

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

// A Format is named by its usual file extension.
type Format string

// The formats.
const (
	JSONLines Format = "jsonl"
	JSON      Format = "json"
	CSV       Format = "csv"
	TSV       Format = "tsv"
	XLSX      Format = "xlsx"
)

// Choose returns the named format, or else the one that the path's extension
// stands for. With neither, it is JSON Lines.
func Choose(name, path string) (Format, error) {
	const known = "jsonl, json, csv, tsv or xlsx"
	word := strings.ToLower(name)
	if name == "" {
		word = strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	}
	switch f := Format(word); {
	case word == "" || word == "ndjson":
		return JSONLines, nil
	case slices.Contains([]Format{JSONLines, JSON, CSV, TSV, XLSX}, f):
		return f, nil
	case name == "":
		return "", fmt.Errorf("cannot tell the format of %s: end its name in %s, or give --format", path, known)
	}
	return "", fmt.Errorf("the format must be %s, not %q", known, name)
}

// Tabular reports whether the format has columns, and so needs a [Layout].
func (f Format) Tabular() bool { return f != JSONLines && f != JSON }

// ByteOrderMark returns what a saved file of the format starts with. Without
// it, Excel reads CSV in the system's old encoding and garbles accents.
func (f Format) ByteOrderMark() string {
	if f == CSV || f == TSV {
		return "\ufeff"
	}
	return ""
}

// ContentType returns the format's media type.
func (f Format) ContentType() string {
	return map[Format]string{
		JSONLines: "application/jsonl", JSON: "application/json",
		CSV: "text/csv; charset=utf-8", TSV: "text/tab-separated-values; charset=utf-8",
		XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	}[f]
}

// A Layout decides the columns of a table.
type Layout struct {
	// Inputs names the keys of the input rows.
	Inputs []string
	// Shape is that of the results' data.
	Shape *task.Shape
}

// A Writer takes result lines. What it has written is whole only after Finish.
type Writer interface {
	// Write takes one result as JSON.
	Write(result []byte) error
	// Flush passes on what is buffered, as far as the format allows.
	Flush() error
	Finish() error
	// Close frees what the writer holds, finished or not.
	Close() error
}

// NewWriter starts a file of the given format on w.
func NewWriter(w io.Writer, format Format, layout Layout) (Writer, error) {
	buffer := bufio.NewWriterSize(w, 64<<10)
	if !format.Tabular() {
		return &jsonWriter{out: buffer, array: format == JSON}, nil
	}
	t := newTable(layout)
	if format == XLSX {
		return newWorkbook(w, t)
	}
	return newText(buffer, t, format)
}

type jsonWriter struct {
	out            *bufio.Writer
	array, started bool
}

// Errors of a bufio.Writer last, so the final call of each method reports them.
func (w *jsonWriter) Write(result []byte) error {
	if !w.array {
		_, _ = w.out.Write(result)
		return w.out.WriteByte('\n')
	}
	if w.started {
		_, _ = w.out.WriteString(",\n")
	} else {
		_, _ = w.out.WriteString("[\n")
	}
	w.started = true
	_, err := w.out.Write(result)
	return err
}

func (w *jsonWriter) Flush() error { return w.out.Flush() }

func (w *jsonWriter) Finish() error {
	switch {
	case w.started:
		_, _ = w.out.WriteString("\n]\n")
	case w.array:
		_, _ = w.out.WriteString("[]\n")
	}
	return w.out.Flush()
}

func (*jsonWriter) Close() error { return nil }

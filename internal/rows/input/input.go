// Package input reads rows from CSV, TSV, xlsx, JSON, JSON Lines, Parquet and plain
// lists of URLs, as people save them, also within gzip. Rows are streamed.
package input

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/andybalholm/crlf"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rote/rote/task"
)

// sampleBytes is how much of a file is looked at to tell its layout.
const sampleBytes = 256 << 10

// Options settle what a file does not say about itself.
type Options struct {
	// Columns are the names that the task uses. They pick out a table's header.
	Columns []string
	// Encoding names the text encoding of a file that is not UTF-8 and has no byte-order mark.
	Encoding string
	// Sheet names the sheet of a workbook.
	Sheet string
	// Separator names that of a table in text. Without it, the one that fits best is taken.
	Separator string

	// matched are those of Columns that a person has picked, and linked those of them that should hold an address.
	matched, linked []string
	// found is told what the file turns out to be.
	found *findings
	// addresses are those of Columns that should hold an address.
	addresses []string
	// packed allows Parquet and gzip, whose rows may be too many to hold at once. unpacked is set within gzip.
	packed, unpacked bool
}

// A Row is an input row and where it stands in its file.
type Row struct {
	task.Row

	Line int
	// Err is why this row is unusable. Row then holds its text, under "line", and the rows after it can still be read.
	Err error

	// These mark a row that its sheet hides, and say why one may not be data. Read yields both; a [Source] checks them.
	hidden     bool
	suspicious error
	// links holds where the cells of linked columns lead. own is the row before a [Source] gave it variables.
	links map[string]string
	own   task.Row
}

// emit passes a row on, and reports whether more are wanted.
type emit func(Row) bool

// Read yields the rows of a file. The name is used in errors and as a hint of
// the format. An error ends the rows; a file without any is an error.
func Read(name string, r io.Reader, options Options) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		rows, more := 0, true
		options.found = cmp.Or(options.found, new(findings))
		pass := func(row Row) bool {
			rows++
			more = yield(row, nil)
			return more
		}
		var err error
		if options.packed {
			err = readPacked(strings.ToLower(name), r, options, pass)
		} else {
			err = read(strings.ToLower(filepath.Ext(name)), r, options, pass)
		}
		if err == nil && rows == 0 {
			err = errors.New("there are no rows")
		}
		if at, ok := errors.AsType[*lineError](err); ok && more {
			yield(Row{}, fmt.Errorf("%s:%d: %w", name, at.line, at.err))
		} else if err != nil && more {
			yield(Row{}, fmt.Errorf("%s: %w", name, err))
		}
	}
}

func read(ext string, r io.Reader, options Options, emit emit) error {
	raw := bufio.NewReader(r)
	switch magic, _ := raw.Peek(4); string(magic) {
	case "PK\x03\x04":
		return readWorkbook(raw, options, emit)
	case "\xd0\xcf\x11\xe0":
		return errors.New("this is an old .xls workbook or one with a password; save it as .xlsx or CSV")
	}
	named := encoding.Nop
	options.found.text = true
	if options.Encoding != "" {
		var err error
		if named, err = htmlindex.Get(options.Encoding); err != nil {
			return fmt.Errorf("%q is not a known encoding; try windows-1252, shift_jis or utf-16le", options.Encoding)
		}
	}
	decoder := transform.Chain(unicode.BOMOverride(named.NewDecoder()), new(crlf.Normalize))
	text := bufio.NewReaderSize(transform.NewReader(raw, decoder), sampleBytes)
	sample, err := text.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start := bytes.TrimSpace(sample)
	switch {
	case len(start) == 0:
		return nil
	case ext == ".jsonl", ext == ".ndjson", ext == ".json",
		ext != ".csv" && ext != ".tsv" && strings.ContainsRune("[{", rune(start[0])):
		return readJSON(text, start, emit)
	}
	return readText(text, string(sample), ext, options, emit)
}

// isText reports whether s is UTF-8 without NUL.
func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

// badRow keeps the start of a line that is not a row.
func badRow(line int, text string, err error) Row {
	const most = 2000
	row, _ := task.NewRow(map[string]string{"line": strings.ReplaceAll(text[:min(len(text), most)], "\x00", "")})
	return Row{Row: row, Line: line, Err: err}
}

var errRowTooLarge = fmt.Errorf("a row can hold at most %d MB; is a quote left open?", task.MaxRowBytes>>20)

// eachLine calls f with each line that is not blank, trimmed.
func eachLine(r io.Reader, f func(line int, text []byte) bool) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 0, 64<<10), task.MaxRowBytes+2)
	line := 1
	for ; scanner.Scan(); line++ {
		if text := bytes.Trim(scanner.Bytes(), " \t\x1a\ufeff"); len(text) > 0 && !f(line, text) {
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return &lineError{line, errRowTooLarge}
	}
	return scanner.Err()
}

// A window keeps what a parser has read but not yet used, so that a record's
// own text and line are known, and so that one record cannot fill the memory.
type window struct {
	r      io.Reader
	kept   []byte
	offset int64 // of kept[0]
	lines  int   // before kept[0]
}

func (w *window) Read(p []byte) (int, error) {
	if len(w.kept) > 2*task.MaxRowBytes {
		return 0, &lineError{w.lines + 1, errRowTooLarge}
	}
	n, err := w.r.Read(p[:min(len(p), 64<<10)])
	w.kept = append(w.kept, p[:n]...)
	return n, err
}

// take returns the text up to offset, and forgets it.
func (w *window) take(offset int64) []byte {
	text := w.kept[:min(int(offset-w.offset), len(w.kept))]
	w.kept, w.offset, w.lines = w.kept[len(text):], offset, w.lines+bytes.Count(text, []byte("\n"))
	return text
}

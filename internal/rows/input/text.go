package input

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/task"
)

var (
	separatorLine = regexp.MustCompile(`(?i)^"?sep=(.)"?\n`)
	// excelText is how a CSV tells Excel to keep leading zeros.
	excelText = regexp.MustCompile(`^="([^"]*)"$`)
)

// readText reads a table with any usual separator, or one value a line.
func readText(r io.Reader, sample, ext string, options Options, emit emit) error {
	candidates, err := separatorsToTry(options.Separator)
	if err != nil {
		return err
	}
	if m := separatorLine.FindStringSubmatch(sample); m != nil && options.Separator == "" {
		candidates = m[1]
	}
	var best layout
	var separator rune
	for i, candidate := range candidates {
		var head headRecords
		_ = eachRecord(strings.NewReader(sample), candidate, false, head.add) // the sample may end mid-row
		if l := findLayout(head, options); i == 0 || l.better(best) {
			best, separator, options.found.rivalSeparator = l, candidate, false
		} else if l.width() > 1 && !best.better(l) {
			options.found.rivalSeparator = true
		}
	}
	isList := best.width() == 1 || isURL(best.header.cells...) && ext != ".csv" && separator != '\t'
	if isList && best.matches == 0 && wantsOnlyURL(options.Columns) {
		return readList(r, newList(emit))
	}
	options.found.separator = string(separator)
	t, err := newTable(best, options, emit)
	if err != nil {
		return err
	}
	if len(best.header.cells) == 1 { // so a comma in a value is part of it
		return readList(r, t.add)
	}
	return eachRecord(r, separator, t.padded, t.add)
}

// eachRecord calls f with each record that is not blank.
func eachRecord(r io.Reader, separator rune, padded bool, f func(record) bool) error {
	w := &window{r: r}
	reader := csv.NewReader(w)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
	reader.TrimLeadingSpace = padded && separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		text := w.take(reader.InputOffset())
		// A stray quote within a line is harmless, but one left open swallows the rows after it.
		if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") }) {
			strict := csv.NewReader(bytes.NewReader(text))
			strict.Comma, strict.TrimLeadingSpace = separator, reader.TrimLeadingSpace
			if _, err := strict.Read(); err != nil {
				return &lineError{line, errors.New(`a quote is left open; within a quoted cell, write a quote as ""`)}
			}
		}
		for i, cell := range cells {
			if strings.HasPrefix(cell, `="`) {
				cells[i] = excelText.ReplaceAllString(cell, "$1")
			}
		}
		if r := (record{line: line, cells: cells}); r.filled() > 0 && !separatorLine.Match(text) && !f(r) {
			return nil
		}
	}
}

// readList reads each line as one cell.
func readList(r io.Reader, f func(record) bool) error {
	return eachLine(r, func(line int, text []byte) bool {
		cell := string(text)
		if inner, ok := strings.CutPrefix(cell, `"`); ok && strings.HasSuffix(inner, `"`) {
			cell = strings.ReplaceAll(inner[:len(inner)-1], `""`, `"`)
		}
		return cell == "" || f(record{line: line, cells: []string{cell}})
	})
}

func wantsOnlyURL(columns []string) bool {
	return len(columns) == 1 && strings.EqualFold(columns[0], "url")
}

func isURL(cells ...string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool {
		cell = strings.ToLower(strings.TrimSpace(cell))
		return strings.HasPrefix(cell, "http://") || strings.HasPrefix(cell, "https://")
	})
}

// newList returns a function that turns records of one cell into rows of one
// URL. It passes over comments, and words above the first address.
func newList(emit emit) func(record) bool {
	started := false
	return func(r record) bool {
		var cell string
		for i := range r.cells {
			if d := r.detail(i); d.uncalculated && d.link == "" {
				err := fmt.Errorf("the cell holds %w", errUncalculated)
				return emit(Row{Row: task.Row("{}"), Line: r.line, Err: err, hidden: r.hidden})
			} else if d.mergedLeft == 0 {
				cell += r.address(i)
			}
		}
		if strings.HasPrefix(cell, "#") || !started && !strings.ContainsAny(cell, "./") {
			return true
		}
		started = true
		if !isText(cell) {
			return emit(badRow(r.line, cell, errEncoding))
		}
		row, err := task.NewRow(map[string]string{"url": cell})
		if err != nil {
			return emit(badRow(r.line, cell, err))
		}
		return emit(Row{Row: row, Line: r.line, hidden: r.hidden})
	}
}

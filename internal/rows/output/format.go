package output

import (
	"bufio"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A Format is named by its usual file extension. That of a text format may be followed by .gz.
type Format string

// A FormatInfo is all that rote knows of a format.
type FormatInfo struct {
	Name Format
	// Title names it in a menu.
	Title       string
	ContentType string
	// Binary formats are not written to a terminal.
	Binary bool

	// bom starts a saved file. Without it, Excel reads CSV in the system's old encoding and garbles accents.
	bom string
	// tabular formats have columns. The others are started with a nil table.
	tabular bool
	start   func(*bufio.Writer, *table) (encoder, error)
}

// Formats lists every format, the default first. Help, completion, the API and schedules take theirs from here.
var Formats = []FormatInfo{
	{Name: "jsonl", Title: "JSON Lines", ContentType: "application/jsonl", start: newJSON(false)},
	{Name: "json", Title: "JSON", ContentType: "application/json", start: newJSON(true)},
	{Name: "csv", Title: "CSV", ContentType: "text/csv; charset=utf-8", bom: "\ufeff", tabular: true, start: newText(',')},
	{Name: "tsv", Title: "TSV", ContentType: "text/tab-separated-values; charset=utf-8",
		bom: "\ufeff", tabular: true, start: newText('\t')},
	{Name: "xlsx", Title: "Excel", ContentType: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		Binary: true, tabular: true, start: newWorkbook},
	{Name: "parquet", Title: "Parquet", ContentType: "application/vnd.apache.parquet",
		Binary: true, tabular: true, start: newParquet},
}

// An encoder writes one format. What it has written is whole only after Finish.
type encoder interface {
	// write takes one result as JSON.
	write(result []byte) error
	// Flush passes on what is buffered, as far as the format allows.
	Flush() error
	Finish() error
	// Close frees what the encoder holds, finished or not.
	Close() error
}

// Names returns the name of each format.
func Names() (names []string) {
	for _, info := range Formats {
		names = append(names, string(info.Name))
	}
	return names
}

// Choices lists the formats for a sentence, as in "jsonl, json or csv".
func Choices() string {
	names := Names()
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}

// Choose returns the named format, or else the one that the path's extension
// stands for. With neither, it is JSON Lines. If either ends in .gz, it is compressed.
func Choose(name, path string) (Format, error) {
	name, zipName := cutGzip(name)
	path, zipPath := cutGzip(path)
	format, err := choosePlain(name, path)
	switch {
	case err != nil || !zipName && !zipPath:
		return format, err
	case format.Info().Binary:
		return "", fmt.Errorf("%s is compressed already; leave out %s", format, gzipSuffix)
	}
	return format + gzipSuffix, nil
}

func cutGzip(name string) (plain string, found bool) {
	if strings.EqualFold(filepath.Ext(name), gzipSuffix) {
		return name[:len(name)-len(gzipSuffix)], true
	}
	return name, false
}

func choosePlain(name, path string) (Format, error) {
	switch word := strings.ToLower(cmp.Or(name, strings.TrimPrefix(filepath.Ext(path), "."))); {
	case word == "" || word == "ndjson":
		return Formats[0].Name, nil
	case slices.Contains(Names(), word):
		return Format(word), nil
	case name == "":
		return "", fmt.Errorf("cannot tell the format of %s: end its name in %s, or name the format", path, Choices())
	}
	return "", fmt.Errorf("the format must be %s, not %q", Choices(), name)
}

// Info describes a format that [Choose] returned.
func (f Format) Info() FormatInfo {
	plain, zipped := cutGzip(string(f))
	info := Formats[slices.Index(Names(), plain)]
	if zipped {
		return info.gzipped()
	}
	return info
}

// ByteOrderMark returns what a saved file of the format starts with.
func (f Format) ByteOrderMark() string { return f.Info().bom }

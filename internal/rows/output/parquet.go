package output

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

const (
	// groupBytes is about how much of a file is held in memory, and so the size of a row group before compression.
	groupBytes = 32 << 20
	// valueBytes is what a value counts for besides its text.
	valueBytes = 8
)

// A parquetWriter has a table's rows, with the schema's types. Nested records and lists stay what they are.
type parquetWriter struct {
	out     *bufio.Writer
	table   *table
	file    *parquet.GenericWriter[any]
	columns []*field
	row     shredder
	// held is the size of the row group so far.
	held, maxHeld int
}

func newParquet(out *bufio.Writer, flat *table) (encoder, error) {
	w := &parquetWriter{out: out, table: layOut(flat.inputs, flat.shape, true), maxHeld: groupBytes}
	w.table.filters, w.table.filtersRecords = flat.filters, flat.filtersRecords
	taken := map[string]bool{}
	for i, name := range w.table.header {
		shape := &task.Shape{}
		if at := i - len(flat.inputs); at >= 0 && at < len(w.table.data) {
			shape = w.table.data[at].shape
		}
		// Readers need names, and many take two that differ only in case for one.
		for name == "" || taken[strings.ToLower(name)] {
			name += "_"
		}
		taken[strings.ToLower(name)] = true
		w.columns = append(w.columns, w.row.newField(name, shape))
	}
	// Pages of the first version, plain values and Snappy are what every reader knows.
	w.file = parquet.NewGenericWriter[any](out, parquet.NewSchema("results", newGroup(w.columns)),
		parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.PageBufferSize(min(max(groupBytes/len(w.row.leaves), 1<<10), 256<<10)))
	return w, nil
}

func (w *parquetWriter) write(result []byte) error {
	return w.table.eachRow(result, func(cells []gjson.Result) error {
		last := len(cells) - 1 // job_error, which also names the values that their columns cannot hold
		for i, cell := range cells[:last] {
			w.row.add(w.columns[i], cell, 0, 0, 0)
		}
		problem := cells[last]
		if w.row.unfit != nil {
			note := fmt.Sprintf("left out, as its column cannot hold it: %.500s", strings.Join(w.row.unfit, ", "))
			problem = gjson.Result{Type: gjson.String, Str: strings.TrimPrefix(problem.Str+"; "+note, "; ")}
		}
		w.row.add(w.columns[last], problem, 0, 0, 0)
		row, size := w.row.take()
		if _, err := w.file.WriteRows([]parquet.Row{row}); err != nil {
			return err
		}
		if w.held += size; w.held < w.maxHeld {
			return nil
		}
		w.held = 0
		return w.file.Flush()
	})
}

func (*parquetWriter) Flush() error { return nil }

func (w *parquetWriter) Finish() error { return cmp.Or(w.file.Close(), w.out.Flush()) }

func (*parquetWriter) Close() error { return nil }

// A group keeps its fields in the schema's order, where the library's own sorts them by name.
type group struct {
	parquet.Group

	fields []parquet.Field
}

func newGroup(fields []*field) group {
	g, place := group{Group: parquet.Group{}}, map[string]int{}
	for i, f := range fields {
		g.Group[f.name], place[f.name] = f.node, i
	}
	g.fields = g.Group.Fields()
	slices.SortFunc(g.fields, func(a, b parquet.Field) int { return place[a.Name()] - place[b.Name()] })
	return g
}

func (g group) Fields() []parquet.Field { return g.fields }

package output

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A BatchWriter writes the results of one batch.
type BatchWriter struct {
	Writer

	line    bytes.Buffer
	encoder *json.Encoder
}

// NewBatchWriter starts a file on w, with the columns that the batch needs.
func NewBatchWriter(ctx context.Context, db *pgxpool.Pool, batch int64, w io.Writer, format Format) (*BatchWriter, error) {
	var layout Layout
	if format.Tabular() {
		t, err := jobs.New(db).Task(ctx, batch)
		if err != nil {
			return nil, err
		}
		layout.Shape = shapeOf(t)
		rows, _ := db.Query(ctx, `
			SELECT name FROM rote.jobs, json_object_keys(replace(input::text, '\u0000', '\u0020')::json) WITH ORDINALITY AS k(name, place)
			WHERE id > $1 AND id < $2 GROUP BY name ORDER BY min(id), min(place) LIMIT $3`,
			batch*pg.BatchSpan, (batch+1)*pg.BatchSpan, maxInputColumns+1)
		if layout.Inputs, err = pgx.CollectRows(rows, pgx.RowTo[string]); err != nil {
			return nil, fmt.Errorf("read the input columns of batch %d: %w", batch, err)
		}
		if len(layout.Inputs) > maxInputColumns {
			return nil, fmt.Errorf("the rows have more than %d different keys, too many for a table; write JSON Lines", maxInputColumns)
		}
	}
	writer, err := NewWriter(w, format, layout)
	if err != nil {
		return nil, err
	}
	b := &BatchWriter{Writer: writer}
	b.encoder = json.NewEncoder(&b.line)
	b.encoder.SetEscapeHTML(false)
	return b, nil
}

const maxInputColumns = 10000

// shapeOf returns the shape of a task's data. Without a schema, that has a field for each thing that its steps read.
func shapeOf(t *task.Task) *task.Shape {
	if t.Shape() != nil {
		return t.Shape()
	}
	kept := &task.Shape{Kind: task.Object}
	for s := range task.AllSteps(t.Steps) {
		if s.As != "" && s.ForEach == "" && !slices.ContainsFunc(kept.Fields, func(f *task.Shape) bool { return f.Name == s.As }) {
			kept.Fields = append(kept.Fields, &task.Shape{Name: s.As, Kind: task.Text})
		}
	}
	if t.Goal != "" {
		kept.Fields = append(kept.Fields, &task.Shape{Name: "answer", Kind: task.Text})
	}
	return kept
}

// Add writes one result.
func (b *BatchWriter) Add(result jobs.Result) error {
	b.line.Reset()
	if err := b.encoder.Encode(&result); err != nil {
		return err
	}
	return b.Write(bytes.TrimSuffix(b.line.Bytes(), []byte("\n")))
}

// Export writes a whole file of the results that the query chooses.
func Export(ctx context.Context, db *pgxpool.Pool, batch int64, query jobs.Query, w io.Writer, format Format) error {
	b, err := NewBatchWriter(ctx, db, batch, w, format)
	if err != nil {
		return err
	}
	defer b.Close()
	for result, err := range jobs.New(db).Results(ctx, batch, query) {
		if err == nil {
			err = b.Add(result)
		}
		if err != nil {
			return err
		}
	}
	return b.Finish()
}

// Package output writes a batch's results, one at a time, in any of the [Formats].
package output

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A BatchWriter writes the results of one batch. What it has written is whole only after Finish.
type BatchWriter struct {
	encoder

	line bytes.Buffer
	json *json.Encoder
}

const maxInputColumns = 10000

// NewBatchWriter starts a file on w, with the columns that the batch needs.
func NewBatchWriter(ctx context.Context, db *pgxpool.Pool, batch int64, w io.Writer, format Format) (_ *BatchWriter, err error) {
	var columns *table
	if format.Info().tabular {
		t, err := jobs.New(db).Task(ctx, batch)
		if err != nil {
			return nil, err
		}
		inputs, err := queue.InputKeys(ctx, db, batch, maxInputColumns+1)
		if err != nil {
			return nil, fmt.Errorf("read the input columns of batch %d: %w", batch, err)
		} else if len(inputs) > maxInputColumns {
			return nil, fmt.Errorf("the rows have more than %d different keys, too many for a table; write JSON Lines",
				maxInputColumns)
		}
		columns = newTable(inputs, shapeOf(t))
		columns.filters, columns.filtersRecords = len(t.Filter) > 0, t.FiltersRecords()
	}
	b := new(BatchWriter)
	if b.encoder, err = format.Info().start(bufio.NewWriterSize(w, 64<<10), columns); err != nil {
		return nil, err
	}
	b.json = json.NewEncoder(&b.line)
	b.json.SetEscapeHTML(false)
	return b, nil
}

// shapeOf returns the shape of a task's data. Without a schema, that has a field for each thing that its steps read.
func shapeOf(t *task.Task) *task.Shape {
	if t.Shape() != nil {
		return t.ResultShape()
	}
	kept := &task.Shape{Kind: task.Object}
	for s := range task.AllSteps(t.Steps) {
		if s.Keeps() && kept.Field(s.As) == nil {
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
	if line, ok := appendPlain(b.line.AvailableBuffer(), &result); ok {
		b.line.Write(line)
	} else if err := b.json.Encode(new(result)); err != nil {
		return err
	}
	return b.write(bytes.TrimSuffix(b.line.Bytes(), []byte("\n")))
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

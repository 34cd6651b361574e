package actor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/task"
)

func (a *Actor) keep(name string, value any) error {
	encoded, err := json.Marshal(value)
	a.Row, a.Kept = a.Row.With(name, encoded), a.Kept.With(name, encoded)
	return err
}

func (a *Actor) read(ctx context.Context, s *task.Step) error {
	e, err := a.await(ctx, a.byTarget(s.Read), time.Now().Add(a.timeout))
	if err != nil {
		return err
	}
	text := func() string { return dom.Squeeze(cmp.Or(e.Value(), e.Node.Text())) }
	// What the page showed before the commit, or a blank, may be about to change.
	if b := a.committedFrom; b != nil && (text() == "" || e.Field() || count(b.text, text()) > 0 || !strings.ContainsAny(text(), "0123456789")) {
		if _, err := a.awaitIdle(ctx); err != nil {
			return err
		}
		if e, err = a.await(ctx, a.byTarget(s.Read), time.Now().Add(a.timeout)); err != nil {
			return err
		}
	}
	return a.keep(s.As, text())
}

func (a *Actor) extract(ctx context.Context, s *task.Step) error {
	if s.From == "" {
		if a.committedFrom != nil {
			if _, err := a.awaitIdle(ctx); err != nil {
				return err
			}
		}
		a.view = nil
		data, err := a.Extract(ctx, s)
		if err != nil {
			return err
		}
		return a.keep(s.As, data)
	}
	if err := a.collect(ctx); err != nil || len(a.Files) == 0 {
		return cmp.Or(err, error(fault.New(fault.DownloadFailed, "no step before it has downloaded a file")))
	}
	data, err := readTable(a.Files[len(a.Files)-1], s.Reader())
	if err != nil {
		return err
	}
	return a.keep(s.As, data)
}

// readTable returns the rows of a CSV, xlsx or JSON file. With a schema, it
// returns the columns that the schema's records name, as their types.
func readTable(file page.File, reader *task.Task) (any, error) {
	var record *task.Shape
	var field string
	var options input.Options
	if reader != nil {
		record, field = reader.Shape().Records()
		for _, f := range record.Fields {
			options.Columns = append(options.Columns, f.Name)
		}
	}
	rows := []any{}
	for row, err := range input.Read(file.Name, bytes.NewReader(file.Data), options) {
		var value any = row.Row
		if err = cmp.Or(err, row.Err); err == nil && record != nil {
			value, err = typed(row.Row, record)
		}
		if err != nil {
			return nil, fault.New(fault.DownloadFailed, "%s cannot be read as a table: %s", file.Name, err.Error())
		}
		rows = append(rows, value)
	}
	if reader == nil {
		return rows, nil
	}
	var data any = rows
	if field != "" {
		data = map[string]any{field: rows}
	}
	if err := reader.Validate(data); err != nil {
		return nil, fault.New(fault.DownloadFailed, "%s does not fit the schema, which must be a list of records: %s", file.Name, err.Error())
	}
	return data, nil
}

// typed takes numbers only as programs write them, since 1,299 could be either of two.
func typed(row task.Row, record *task.Shape) (map[string]any, error) {
	values := map[string]any{}
	for _, f := range record.Fields {
		switch text, _ := row.Text(f.Name); {
		case strings.TrimSpace(text) == "":
			if f.Nullable {
				values[f.Name] = nil
			}
		case f.Kind == task.Number || f.Kind == task.Integer:
			if _, err := strconv.ParseFloat(text, 64); err != nil || !json.Valid([]byte(text)) {
				return nil, fmt.Errorf("%s is %q, not a plain number; read it as a string", f.Name, text)
			}
			values[f.Name] = json.Number(text)
		case f.Kind == task.Boolean:
			yes, plain := literal.YesNo(text)
			if values[f.Name] = yes; !plain {
				return nil, fmt.Errorf("%s is %q, which is neither yes nor no; read it as a string", f.Name, text)
			}
		default:
			values[f.Name] = text
		}
	}
	return values, nil
}

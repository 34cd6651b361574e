package pages

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/dashboard/api"
	"github.com/rote/rote/internal/inspect"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

type jobData struct {
	inspect.Story
	// Columns and Records are set if the result is a list. Records may be fewer than Count.
	Columns []column
	Records [][]cell
	Count   int
	// Inputs are those of the form that corrects the values, if they can be.
	Inputs []input
}

// An input edits one top-level field, or with no Name the whole result.
type input struct {
	Name, Value string
	// JSON is set unless Value is plain text.
	JSON, Nullable bool
}

const maxRecords = 200

func (s *site) job(r *http.Request) (page screen, err error) {
	id, err := api.ID(r, "job")
	if err != nil {
		return page, err
	}
	var d jobData
	if d.Story, err = s.inspect.Story(r.Context(), id); err != nil {
		return page, err
	}
	t, err := s.inspect.Task(r.Context(), d.Batch)
	if err != nil {
		return page, err
	}
	if shape := t.Shape(); listsRecords(shape) {
		records := inspect.Records(shape, d.Data)
		d.Columns, d.Count = columns(shape), len(records)
		for _, record := range records[:min(len(records), maxRecords)] {
			d.Records = append(d.Records, cells(d.Columns, record))
		}
	}
	if api.Correctable(d.Story, t) {
		d.Inputs = inputs(t.Shape(), d.Data)
	}
	live := d.Status == jobs.Queued || d.Status == jobs.Running
	return screen{Template: "job", Section: "batches", Title: fmt.Sprintf("%s, row %d", d.Task, d.Row()), Live: live, Data: d}, nil
}

func inputs(shape *task.Shape, data []byte) (all []input) {
	if len(shape.Fields) == 0 {
		return []input{{Value: indented(data), JSON: true}}
	}
	for _, f := range shape.Fields {
		in, value := input{Name: f.Name, JSON: f.Kind != task.Text, Nullable: f.Nullable}, gjson.GetBytes(data, gjson.Escape(f.Name))
		if value.Type != gjson.Null {
			in.Value = cmp.Or(value.Str, indented([]byte(value.Raw)))
		}
		if value.Raw == `""` {
			in.Value = ""
		}
		all = append(all, in)
	}
	return all
}

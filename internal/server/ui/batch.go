package ui

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/app/submit"
	"github.com/rote/rote/internal/server/api"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/task"
)

func (s *site) batches(r *http.Request) (screen, error) {
	c, err := api.Cursor(r)
	if err != nil {
		return screen{}, err
	}
	page, err := s.inspect.Batches(r.Context(), c)
	return screen{Template: "batches", Section: "batches", Title: "Batches", Live: true, Data: page}, err
}

type batchData struct {
	inspect.Batch
	Fill    inspect.Fill
	Formats []string
	// Tabs are the states that some job is in.
	Tabs []stretch
	// Acts is set if the jobs differ by their input, and not by their page.
	Acts    bool
	Columns []column
	// Lists is set if each job gives many records. A row then shows one of them.
	Lists bool
	Rows  []jobRow
	Next  string
	// Searched is how many jobs a search has been through, if it stopped for time.
	Searched int64
}

type jobRow struct {
	inspect.Job
	Cells   []cell
	Records int
}

func (s *site) batch(r *http.Request) (page screen, err error) {
	ctx, d := r.Context(), batchData{Formats: api.Formats}
	id, err := api.ID(r, "batch")
	if err != nil {
		return page, err
	}
	c, err := api.Cursor(r)
	if err != nil {
		return page, err
	}
	if d.Batch, err = s.inspect.Batch(ctx, id); err != nil {
		return page, err
	}
	t, err := s.inspect.Task(ctx, id)
	if err != nil {
		return page, err
	}
	if d.Fill, err = s.inspect.Fill(ctx, id); err != nil {
		return page, err
	}
	filter := api.Filter(r)
	found, err := s.inspect.Jobs(ctx, id, filter, c)
	if err != nil {
		return page, err
	}
	d.Columns, d.Lists, d.Next = columns(t.Shape()), listsRecords(t.Shape()), found.Next
	d.Acts, d.Tabs = submit.Acts(t), progress(d.Status)
	for _, job := range found.Items {
		d.Rows = append(d.Rows, newJobRow(job, t.Shape(), d.Columns, filter.Text))
	}
	if next, _ := strconv.ParseInt(found.Next, 10, 64); next > 0 && len(d.Rows) < c.Limit && filter != (inspect.Filter{}) {
		d.Searched = next % pg.BatchSpan
	}
	live := d.Searched == 0 && (d.FinishedAt.IsZero() || t.Watch != nil && d.Changes == nil)
	return screen{Template: "batch", Section: "batches", Title: fmt.Sprintf("%s, batch %d", d.Task, id), Live: live, Data: d}, nil
}

// newJobRow shows the job's first record, or the first that holds what was searched for.
func newJobRow(job inspect.Job, shape *task.Shape, columns []column, search string) jobRow {
	row := jobRow{Job: job}
	if shape == nil {
		return row
	}
	records := inspect.Records(shape, job.Data)
	if row.Records = len(records); row.Records > 0 {
		at := slices.IndexFunc(records, func(r gjson.Result) bool { return strings.Contains(strings.ToLower(r.Raw), strings.ToLower(search)) })
		row.Cells = cells(columns, records[max(at, 0)])
	}
	return row
}

func (s *site) changes(r *http.Request) (screen, error) {
	id, err := api.ID(r, "batch")
	if err != nil {
		return screen{}, err
	}
	c, err := api.Cursor(r)
	if err != nil {
		return screen{}, err
	}
	b, err := s.inspect.Batch(r.Context(), id)
	if err != nil {
		return screen{}, err
	}
	found, err := s.inspect.Changes(r.Context(), id, c)
	return screen{Template: "changes", Section: "batches", Title: fmt.Sprintf("Changes in batch %d", id), Data: struct {
		inspect.Batch
		inspect.Page[watch.Change]
	}{b, found}}, err
}

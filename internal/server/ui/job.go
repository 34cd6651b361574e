package ui

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
)

type jobData struct {
	app.Story
	// Columns and Records are set if the result is a list. Records may be fewer than Count.
	Columns []column
	Records [][]cell
	Count   int
	// Inputs are those of the form that corrects the values, if they can be.
	Inputs []app.CorrectionInput
	// Waits holds the job as the inbox has it, if it waits for a person.
	Waits []views.Item
	// Previous and Next are the jobs of the rows beside this one, or 0.
	Previous, Next int64
}

// Downloads are the job's files, less what shows where it failed.
func (d jobData) Downloads() []views.File {
	return slices.DeleteFunc(slices.Clone(d.Files), func(f views.File) bool { return f.Kind == files.Screenshot })
}

// Untaught reports whether the job failed for want of an example that can be pointed at.
func (d jobData) Untaught() bool {
	return d.Inputs != nil && d.Error != nil && slices.Contains(app.Untaught, d.Error.Code)
}

const maxRecords = 200

func (s *site) job(r *http.Request) (page screen, err error) {
	id, err := params.ID(r, "job")
	if err != nil {
		return page, err
	}
	var d jobData
	if d.Story, err = s.app.Story(r.Context(), id); err != nil {
		return page, err
	}
	t, err := s.app.Task(r.Context(), d.Batch)
	if err != nil {
		return page, err
	}
	if shape := t.ResultShape(); listsRecords(shape) {
		records := views.Records(shape, d.Data)
		d.Columns, d.Count = columns(shape), len(records)
		for _, record := range records[:min(len(records), maxRecords)] {
			d.Records = append(d.Records, cells(d.Columns, record))
		}
	}
	if app.Correctable(d.Story, t) {
		if d.Inputs, err = s.app.CorrectionForm(r.Context(), id); err != nil {
			return page, err
		}
	}
	if d.Waits, err = s.app.Items(r.Context(), id); err != nil {
		return page, err
	}
	d.Waits = slices.DeleteFunc(d.Waits, func(i views.Item) bool { return i.Attempt != d.Attempt })
	if d.Row() > 1 {
		d.Previous = id - 1
	}
	if d.Row() < d.BatchTotal {
		d.Next = id + 1
	}
	live := d.Status == jobs.Queued || d.Status == jobs.Running
	return screen{Template: "job", Section: "batches", Title: fmt.Sprintf("%s, row %d", d.Task, d.Row()), Live: live,
		Data: d}, nil
}

// A step is an entry of a trace, with its place in the time that all of them took.
type step struct {
	*tab.Entry
	Number, Text string
	X, Width     float64
}

var numberedStep = regexp.MustCompile(`(?s)^step (\S+) \((.*)\)$`)

func steps(trace tab.Trace) []step {
	var total, before int64
	for _, e := range trace {
		total += e.Millis
	}
	all := make([]step, len(trace))
	for i, e := range trace {
		all[i] = step{Entry: e, Text: e.Step, X: min(share(before, total), 98), Width: max(share(e.Millis, total), 2)}
		if m := numberedStep.FindStringSubmatch(e.Step); m != nil {
			all[i].Number, all[i].Text = m[1], m[2]
		}
		before += e.Millis
	}
	return all
}

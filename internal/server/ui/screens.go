package ui

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func (s *site) overview(r *http.Request) (screen, error) {
	recent, err := s.app.ListBatchCounts(r.Context(), views.Cursor{Limit: 5})
	if err != nil {
		return screen{}, err
	}
	name := cmp.Or(r.URL.Query().Get("span"), fittingSpan(recent.Items))
	o, err := s.app.Overview(r.Context(), name)
	if err != nil {
		return screen{}, err
	}
	// The top of the page warns of these already.
	o.Concerns = slices.DeleteFunc(o.Concerns, func(c views.Concern) bool { return c.Kind == "no_worker" })
	return screen{Template: "overview", Section: "overview", Title: "Overview", Live: true, Data: struct {
		app.Overview
		Span   string
		Spans  []string
		Charts []chart
		Recent []jobs.Status
	}{o, name, views.Spans, charts(o.Activity), recent.Items}}, nil
}

// fittingSpan is the shortest that shows some of the batches' work.
func fittingSpan(batches []jobs.Status) string {
	for _, name := range views.Spans {
		span, _ := views.ParseSpan(name)
		if slices.ContainsFunc(batches,
			func(b jobs.Status) bool { return b.FinishedAt.IsZero() || time.Since(b.FinishedAt) < span*9/10 }) {
			return name
		}
	}
	return views.Spans[0]
}

func (s *site) newTask(*http.Request) (screen, error) {
	return screen{Template: "new", Section: "new", Title: "New task"}, nil
}

func (s *site) recipe(r *http.Request) (page screen, err error) {
	id, err := params.ID(r, "recipe")
	if err != nil {
		return page, err
	}
	var d struct {
		app.Recipe
		Shown app.RecipeVersion
		// Parts holds the shown version's layouts, by the kind of page that they read.
		Parts [][]extractor.Layout
	}
	if d.Recipe, err = s.app.Recipe(r.Context(), id); err != nil {
		return page, err
	}
	version := d.Version
	if text := r.URL.Query().Get("version"); text != "" {
		if version, err = strconv.Atoi(text); err != nil {
			return page, problem.NotFound.New("%q is not the number of a version", text)
		}
	}
	if version != 0 {
		if d.Shown, err = s.app.RecipeVersion(r.Context(), id, version); err != nil {
			return page, err
		}
	}
	for i, layout := range d.Shown.Layouts {
		if i == 0 || layout.Part != d.Shown.Layouts[i-1].Part {
			d.Parts = append(d.Parts, nil)
		}
		d.Parts[len(d.Parts)-1] = append(d.Parts[len(d.Parts)-1], layout)
	}
	return screen{Template: "recipe", Section: "recipes", Title: "Recipe for " + d.Task, Data: d}, nil
}

func (s *site) schedules(r *http.Request) (screen, error) {
	all, err := s.app.ListSchedules(r.Context())
	return screen{Template: "schedules", Section: "schedules", Title: "Schedules", Live: true, Data: all}, err
}

func (s *site) schedule(r *http.Request) (screen, error) {
	h, err := s.app.History(r.Context(), pg.Text(r.PathValue("schedule")))
	return screen{Template: "schedule", Section: "schedules", Title: "Schedule " + h.Name, Live: true, Data: h}, err
}

type batchData struct {
	app.Batch
	// Review is nil on a page that only looks for jobs.
	Review *app.Review
	// Downloads are the first files that jobs have saved, and one more than is shown if there are others.
	Downloads []views.Download
	// Stale is why a suspect result could not be read again, if that was tried.
	Stale *jobs.Error
	// Pruned holds those of its neighbours in a chain that are no longer stored.
	Pruned map[int64]bool
	// Key is the column by which the task knows a row that it has sent.
	Key     string
	Formats []output.FormatInfo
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

const shownDownloads = 8

// MoreDownloads reports whether the batch has files that the page does not list.
func (d batchData) MoreDownloads() bool { return len(d.Downloads) > shownDownloads }

// FirstDownloads are the files that the page lists.
func (d batchData) FirstDownloads() []views.Download {
	return d.Downloads[:min(len(d.Downloads), shownDownloads)]
}

type jobRow struct {
	views.Job
	Cells   []cell
	Records int
}

func (s *site) batch(r *http.Request) (page screen, err error) {
	ctx, d := r.Context(), batchData{Formats: output.Formats}
	id, c, err := params.InBatch(r)
	if err != nil {
		return page, err
	}
	filter := params.Filter(r)
	var errs [3]error
	d.Batch, errs[0] = s.app.Batch(ctx, id)
	if filter == (views.Filter{}) && c.From == 0 {
		d.Review, errs[1] = s.app.Review(ctx, id, false)
		d.Downloads, errs[2] = s.app.Downloads(ctx, id, shownDownloads+1)
	}
	t, noTask := s.app.Task(ctx, id)
	found, err := s.app.Jobs(ctx, id, filter, c)
	if err := cmp.Or(errs[0], noTask, errs[1], errs[2], err); err != nil {
		return page, err
	}
	if d.Source+d.Status.Next > 0 {
		if d.Pruned, err = s.app.Gone(ctx, []int64{d.Source, d.Status.Next}); err != nil {
			return page, err
		}
	}
	if d.Suspect > 0 && d.Rereading == 0 {
		first, err := s.app.Jobs(ctx, id, views.Filter{Status: "suspect"}, views.Cursor{Limit: 1})
		if err != nil {
			return page, err
		} else if len(first.Items) > 0 {
			d.Stale = first.Items[0].Error
		}
	}
	d.Columns, d.Lists, d.Next = columns(t.ResultShape()), listsRecords(t.ResultShape()), found.Next
	d.Acts, d.Tabs, d.Key = app.Acts(t), progress(d.Status), t.Key
	search := views.NewSearch(filter.Text)
	for _, job := range found.Items {
		d.Rows = append(d.Rows, newJobRow(job, t.ResultShape(), d.Columns, search))
	}
	if next, _ := strconv.ParseInt(found.Next, 10, 64); next > 0 && len(d.Rows) < c.Limit && filter != (views.Filter{}) {
		d.Searched = next % pg.BatchSpan
	}
	live := d.Searched == 0 && (d.FinishedAt.IsZero() || t.Watch != nil && d.Changes == nil)
	return screen{Template: "batch", Section: "batches", Title: fmt.Sprintf("%s, batch %d", d.Task, id), Live: live,
		Data: d}, nil
}

// newJobRow shows the job's first record, or the first that holds what was searched for.
func newJobRow(job views.Job, shape *task.Shape, columns []column, search *views.Search) jobRow {
	row := jobRow{Job: job}
	if shape == nil {
		return row
	}
	records := views.Records(shape, job.Data)
	if row.Records = len(records); row.Records > 0 {
		row.Cells = cells(columns, records[max(slices.IndexFunc(records, search.In), 0)])
	}
	return row
}

func (s *site) changes(r *http.Request) (screen, error) {
	id, c, err := params.InBatch(r)
	if err != nil {
		return screen{}, err
	}
	b, noBatch := s.app.Batch(r.Context(), id)
	found, err := s.app.Changes(r.Context(), id, c)
	return screen{Template: "changes", Section: "batches", Title: fmt.Sprintf("Changes in batch %d", id), Data: struct {
		app.Batch
		views.Page[series.Change]
	}{b, found}}, cmp.Or(noBatch, err)
}

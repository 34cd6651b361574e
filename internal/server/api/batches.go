package api

import (
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/watch"
	"github.com/rote/rote/jobs"
)

// Formats are those in which results can be downloaded.
var Formats = []string{"csv", "xlsx", "jsonl", "json", "tsv"}

func (a *API) batchRoutes() []route {
	download := newRoute("GET /batches/{batch}/results", "downloadResults", "Download the results so far, in input order", a.download).
		with(parameter{name: "format", about: "The default is jsonl.", enum: Formats},
			parameter{name: "bom", about: "Start CSV and TSV with a byte-order mark, which Excel needs to read accents.", enum: []string{"true", "false"}})
	for _, format := range Formats {
		download.files = append(download.files, output.Format(format).ContentType())
	}
	return []route{
		list("GET /batches", "listBatches", "List batches, newest first",
			func(r *http.Request, c inspect.Cursor) (inspect.Page[jobs.Status], error) {
				return a.inspect.Batches(r.Context(), c)
			}),
		answer("GET /batches/{batch}", "getBatch", "A batch's counts, time left and failures by cause",
			byID("batch", func(r *http.Request, id int64) (inspect.Batch, error) { return a.inspect.Batch(r.Context(), id) })),
		answer("GET /batches/{batch}/task", "getBatchTask", "The task that a batch was enqueued with, less its credentials",
			byID("batch", func(r *http.Request, id int64) (any, error) {
				t, err := a.inspect.Task(r.Context(), id)
				if err != nil {
					return nil, err
				}
				return t.Masked(), nil
			})),
		answer("GET /batches/{batch}/fields", "getBatchFields", "How often each field is filled",
			byID("batch", func(r *http.Request, id int64) (inspect.Fill, error) { return a.inspect.Fill(r.Context(), id) })),
		list("GET /batches/{batch}/jobs", "listJobs", "List or search a batch's jobs, in input order",
			func(r *http.Request, c inspect.Cursor) (page inspect.Page[inspect.Job], err error) {
				id, err := ID(r, "batch")
				if err != nil {
					return page, err
				}
				return a.inspect.Jobs(r.Context(), id, Filter(r), c)
			}).with(filtering...),
		list("GET /batches/{batch}/changes", "listChanges", "List the records that differ from earlier runs",
			func(r *http.Request, c inspect.Cursor) (page inspect.Page[watch.Change], err error) {
				id, err := ID(r, "batch")
				if err != nil {
					return page, err
				}
				return a.inspect.Changes(r.Context(), id, c)
			}),
		download,
	}
}

func (a *API) download(w http.ResponseWriter, r *http.Request) error {
	id, err := ID(r, "batch")
	if err != nil {
		return err
	}
	format, err := output.Choose(r.URL.Query().Get("format"), "")
	if err != nil {
		return problem.BadRequest.New("%v", err)
	}
	status, err := a.queue.Status(r.Context(), id)
	if err != nil {
		return err
	}
	file := &attachment{w: w, name: fmt.Sprintf("%s-%d.%s", status.Task, id, format), contentType: format.ContentType()}
	if r.URL.Query().Get("bom") == "true" {
		file.prefix = format.ByteOrderMark()
	}
	err = output.Export(r.Context(), a.db, id, jobs.Query{InputOrder: true}, file, format)
	if err != nil && file.begun {
		if r.Context().Err() == nil {
			a.log.Error().Err(err).Int64("batch", id).Msg("a download broke off")
		}
		panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
	}
	if err == nil {
		file.begin()
	}
	return err
}

// An attachment sends its headers with its first byte, so that an error until then can be told.
type attachment struct {
	w                 http.ResponseWriter
	name, contentType string
	prefix            string
	begun             bool
}

func (f *attachment) begin() {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", f.contentType)
		f.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.name}))
		_, _ = io.WriteString(f.w, f.prefix) // the next write fails too
	}
}

func (f *attachment) Write(p []byte) (int, error) {
	f.begin()
	return f.w.Write(p)
}

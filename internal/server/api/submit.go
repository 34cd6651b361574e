package api

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"

	"github.com/rote/rote/internal/app/submit"
	"github.com/rote/rote/internal/dates"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// work is a task and its rows, as a client sends them.
type work struct {
	Task       json.RawMessage   `json:"task" doc:"The task as an object, or the text of a task file."`
	Rows       []json.RawMessage `json:"rows,omitempty" doc:"One object for each job. In a form, a file: CSV, TSV, xlsx, JSON, JSON Lines or a list of URLs."`
	URLs       []string          `json:"urls,omitempty" doc:"Pages to work on, in place of rows and of the task's own url."`
	Encoding   string            `json:"encoding,omitempty" doc:"Of a file of rows that is not UTF-8, such as windows-1252."`
	Sheet      string            `json:"sheet,omitempty" doc:"The sheet of a workbook that holds the rows."`
	HiddenRows string            `json:"hidden_rows,omitempty" enum:"skip,read" doc:"For rows that the sheet hides. Without it, they are bad rows for a task that sends forms."`
	Queue      string            `json:"queue,omitempty"`
	Priority   string            `json:"priority,omitempty" enum:"high,normal,low"`
}

type newBatch struct {
	work
	SkipInvalid bool `json:"skip_invalid,omitempty" doc:"Record bad rows as failed jobs. Without it, one bad row refuses the batch."`
	SkipSent    bool `json:"skip_sent,omitempty" doc:"Pass over rows that this task has already sent. Without it or resend, they are a conflict."`
	Resend      bool `json:"resend,omitempty" doc:"Send such rows again."`
}

type trial struct {
	Task json.RawMessage `json:"task" doc:"The task as an object, or the text of a task file."`
	URL  string          `json:"url,omitempty" doc:"The default is the task's own."`
}

type receipt struct {
	Batch    int64 `json:"batch,string"`
	Jobs     int64 `json:"jobs"`
	Invalid  int64 `json:"invalid" doc:"Rows that were recorded as failed."`
	Repeated bool  `json:"repeated" doc:"The idempotency key named this batch, or the same forms were still unfinished in it, and nothing was added."`
}

func (a *API) submitRoutes() []route {
	key := parameter{name: "Idempotency-Key", header: true,
		about: "Repeating a request with the same key returns the first batch. With another task or other rows, it is a conflict."}
	return []route{
		create("POST /batches", "enqueue", "Queue one job for each row", func(r *http.Request, b newBatch) (receipt, error) {
			t, rows, err := b.open(r, b.SkipInvalid)
			if err != nil {
				return receipt{}, err
			}
			return a.enqueue(r, t, rows, jobs.Options{Queue: b.Queue, Priority: b.Priority, SkipInvalid: b.SkipInvalid, SkipSent: b.SkipSent, Resend: b.Resend})
		}).with(key),
		create("POST /trials", "tryTask", "Read one page ahead of other work, with no crawl, comparison or notification", a.try).with(key),
		accept("POST /drafts", "proposeFields", "Queue one job whose data is the fields that the model proposes for a wish", a.propose).with(key),
	}
}

func (a *API) enqueue(r *http.Request, t *task.Task, rows iter.Seq2[task.Row, error], options jobs.Options) (receipt, error) {
	options.IdempotencyKey = r.Header.Get("Idempotency-Key")
	done, err := a.queue.Enqueue(r.Context(), t, dates.Rows(rows, t, time.Now()), options)
	return receipt(done), err
}

func (a *API) try(r *http.Request, one trial) (receipt, error) {
	t, err := sentTask(one.Task)
	if err != nil {
		return receipt{}, err
	}
	if submit.Acts(t) {
		return receipt{}, problem.BadTask.New("a trial would carry out this task's steps; see what they would do with `rote run --dry-run`")
	}
	var urls []string
	if one.URL != "" {
		urls = []string{one.URL}
	}
	rows, err := submit.Rows(t, input.Source{}, nil, urls)
	if err != nil {
		return receipt{}, err
	}
	t.Crawl, t.Watch, t.Notify = nil, nil, nil
	return a.enqueue(r, t, rows, jobs.Options{Priority: "high"})
}

// sentTask checks a task. It can upload nothing, since the client has no right to the workers' files.
func sentTask(raw json.RawMessage) (*task.Task, error) {
	t, err := submit.Task(raw)
	if err != nil {
		return nil, err
	}
	for step := range task.AllSteps(t.Steps) {
		if step.Upload != nil {
			return nil, problem.BadTask.New("a task that is sent over HTTP cannot upload the workers' files; queue it with `rote enqueue`")
		}
	}
	t.NoUploads = submit.Acts(t) || t.Login != nil
	return t, nil
}

// open checks the task, and returns its rows without their date variables.
func (w work) open(r *http.Request, keepInvalid bool) (*task.Task, iter.Seq2[task.Row, error], error) {
	t, err := sentTask(w.Task)
	if err != nil {
		return nil, nil, err
	}
	source := input.Source{Encoding: w.Encoding, Sheet: w.Sheet, HiddenRows: w.HiddenRows, KeepInvalid: keepInvalid}
	if file, header, err := r.FormFile("rows"); err == nil {
		context.AfterFunc(r.Context(), func() { file.Close() })
		source.Name, source.Reader = header.Filename, file
	}
	rows, err := submit.Rows(t, source, w.Rows, w.URLs)
	return t, rows, err
}

package app

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A RowSeq gives a batch's rows, once.
type RowSeq = iter.Seq2[task.Row, error]

// ParseTask reads a JSON object, or a JSON string that holds the text of a task file.
func ParseTask(raw json.RawMessage) (*task.Task, error) {
	if len(raw) == 0 {
		return nil, Malformed.errorf("the request needs a task")
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	t, err := task.Parse("task", raw)
	if err != nil {
		return nil, BadTask.errorf("%v", err)
	}
	return t, nil
}

// ParseRemoteTask is ParseTask for a caller who has no right to the workers' files. The task can upload nothing.
// then holds the texts of the tasks that follow it in a chain.
func ParseRemoteTask(raw json.RawMessage, then ...string) (*task.Task, error) {
	t, err := ParseTask(raw)
	if err != nil {
		return nil, err
	}
	for i, text := range then {
		next, err := task.Parse(fmt.Sprint("then-", i+1), []byte(text))
		if err == nil {
			err = t.Append(next)
		}
		if err != nil {
			return nil, BadTask.errorf("%v", err)
		}
	}
	return forRemote(t)
}

// ParseRemoteFile is ParseRemoteTask for the text of a file, whose name a task without one takes.
func ParseRemoteFile(name string, text []byte) (*task.Task, error) {
	t, err := task.Parse(name, text)
	if err != nil {
		return nil, BadTask.errorf("%v", err)
	}
	return forRemote(t)
}

func forRemote(t *task.Task) (*task.Task, error) {
	for link := range t.Chain() {
		for step := range task.AllSteps(link.Steps) {
			if step.Upload != nil {
				return nil, BadTask.errorf("a task that is sent over HTTP cannot upload the workers' files; " +
					"queue it with `rote enqueue`")
			}
		}
		link.NoUploads = Acts(link) || link.Login != nil
	}
	return t, nil
}

// Acts reports whether a task does more than read pages.
func Acts(t *task.Task) bool { return len(t.Steps) > 0 || t.Goal != "" }

// Rows returns the checked rows of source's file, of list or of urls, whichever
// is there, without their date variables. With urls, it drops t's own url.
func Rows(t *task.Task, source input.Source, list []json.RawMessage, urls []string) (RowSeq, error) {
	source = WithList(source, list)
	if source.Reader != nil && len(urls) > 0 {
		return nil, Malformed.errorf("give either rows or urls")
	}
	if source.Reader != nil {
		return blameFile(source.Rows(t, time.Now())), nil
	}
	if len(urls) > 0 && !slices.Contains(t.Variables(), "url") {
		t.URL = ""
	}
	rows, err := source.Given(t, time.Now(), urls)
	if err != nil {
		return nil, BadInput.errorf("%v", err)
	}
	return rows, nil
}

// WithList makes a list of rows the file of a source that has none.
func WithList(source input.Source, list []json.RawMessage) input.Source {
	if source.Reader == nil && list != nil {
		source.Name, source.Reader = "rows", linePerRow(list)
	}
	return source
}

// linePerRow writes a JSON list so that the line of a mistake is the number of its row.
func linePerRow(rows []json.RawMessage) io.Reader {
	list := bytes.NewBufferString("[")
	for i, row := range rows {
		if i > 0 {
			list.WriteString(",\n")
		}
		_ = json.Compact(list, row) // it has just been decoded
	}
	list.WriteString("]")
	return bytes.NewReader(list.Bytes())
}

// blameFile marks an unreadable file as the client's doing. It is no fault of
// one row, so it refuses the batch even if bad rows are skipped.
func blameFile(rows RowSeq) RowSeq {
	return func(yield func(task.Row, error) bool) {
		for row, err := range rows {
			if err != nil && !fault.Is(err, fault.BadInput) {
				err = BadInput.errorf("%w", err)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// Submit queues one job for each row, with the date variables of this moment.
func (a *App) Submit(ctx context.Context, t *task.Task, rows RowSeq, options jobs.Options) (jobs.Receipt, error) {
	return a.Enqueue(ctx, t, t.WithDates(rows, time.Now()), options)
}

// Try queues one page ahead of other work, with no crawl, comparison or notification.
// With no url, the page is the task's own. key is an idempotency key, or empty.
func (a *App) Try(ctx context.Context, t *task.Task, url, key string) (jobs.Receipt, error) {
	if Acts(t) {
		return jobs.Receipt{}, BadTask.errorf("a trial would carry out this task's steps; " +
			"see what they would do in a dry run")
	}
	t.Then = nil
	var urls []string
	if url != "" {
		urls = []string{url}
	}
	rows, err := Rows(t, input.Source{}, nil, urls)
	if err != nil {
		return jobs.Receipt{}, err
	}
	t.Crawl, t.Watch, t.Notify = nil, nil, nil
	return a.Submit(ctx, t, rows, jobs.Options{Priority: "high", IdempotencyKey: key})
}

// Propose queues one job whose data is the fields that the model proposes for a wish and a page.
func (a *App) Propose(ctx context.Context, url, wish, key string) (jobs.Receipt, error) {
	if strings.TrimSpace(wish) == "" {
		return jobs.Receipt{}, Malformed.errorf("the request needs a wish, such as: the product that this page sells")
	}
	t, err := draft.Proposal(wish)
	if err != nil {
		return jobs.Receipt{}, BadInput.errorf("%v", err)
	}
	return a.Submit(ctx, t, jobs.Rows(map[string]string{"url": url}), jobs.Options{Priority: "high", IdempotencyKey: key})
}

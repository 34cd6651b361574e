// Package submit reads a task and its rows as programs send them: in a request, and not in files.
package submit

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/task"
)

// Task reads a JSON object, or a JSON string that holds the text of a task file.
func Task(raw json.RawMessage) (*task.Task, error) {
	if len(raw) == 0 {
		return nil, problem.BadRequest.New("the request needs a task")
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		raw = []byte(text)
	}
	t, err := task.Parse("task", raw)
	if err != nil {
		return nil, problem.BadTask.New("%v", err)
	}
	return t, nil
}

// Acts reports whether a task does more than read pages.
func Acts(t *task.Task) bool { return len(t.Steps) > 0 || t.Goal != "" }

// Rows returns the checked rows of source's file, of list or of urls, whichever
// is there, without their date variables. With urls, it drops t's own url.
func Rows(t *task.Task, source input.Source, list []json.RawMessage, urls []string) (iter.Seq2[task.Row, error], error) {
	if source.Reader == nil && list != nil {
		source.Name, source.Reader = "rows", linePerRow(list)
	}
	if source.Reader != nil && len(urls) > 0 {
		return nil, problem.BadRequest.New("give either rows or urls")
	}
	if source.Reader != nil {
		return blameFile(source.Rows(t, time.Now())), nil
	}
	if len(urls) > 0 && !slices.Contains(t.Variables(), "url") {
		t.URL = ""
	}
	rows, err := source.Given(t, time.Now(), urls)
	if err != nil {
		return nil, problem.BadInput.New("%v", err)
	}
	return rows, nil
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
	return list
}

// blameFile marks an unreadable file as the client's doing. It is no fault of
// one row, so it refuses the batch even if bad rows are skipped.
func blameFile(rows iter.Seq2[task.Row, error]) iter.Seq2[task.Row, error] {
	return func(yield func(task.Row, error) bool) {
		for row, err := range rows {
			if err != nil && !fault.Is(err, fault.BadInput) {
				err = problem.BadInput.New("%v", err)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

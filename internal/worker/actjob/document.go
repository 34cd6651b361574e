package actjob

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rote/rote/internal/document"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/task"
)

// readResult reads the task's result from the last document that its steps have downloaded. If there is none, or it
// holds no record, the result is on the last page.
func (a *attempt) readResult(ctx context.Context, last *browser.Rendered) queue.Outcome {
	t := a.job.Task
	if files := slices.DeleteFunc(slices.Clone(a.actor.Files), isNoDocument); len(files) > 0 {
		o := a.readDocument(ctx, t, last.Page.URL(), files[len(files)-1])
		if len(files) > 1 && o.Err == nil {
			o.Incomplete = cmp.Or(o.Incomplete, fmt.Sprintf("only the last of the %d downloaded documents was read", len(files)))
		}
		if !fault.Is(o.Err, fault.NoRecord) && !fault.Is(o.Err, fault.NotAPage) || t.Markdown {
			return o
		}
		a.model.meter.Add(usageOf(o))
	}
	o := a.Reader.ReadPage(ctx, a.job, t, last.Page)
	o.Incomplete = cmp.Or(last.CutShort, o.Incomplete)
	return o
}

// extractFile reads a PDF or a docx for an extract step. It leaves workbooks and other files to be read as rows.
func (a *attempt) extractFile(ctx context.Context, step *task.Step, f page.File) (json.RawMessage, error) {
	if !document.IsText(f.Name, f.Data) {
		return nil, nil
	} else if step.Reader() == nil {
		return nil, fault.New(fault.DownloadFailed,
			"%s is no table, so the step needs a `schema` that lists the fields to read", f.Name)
	}
	shown, err := a.window.Read(ctx, false)
	if err != nil {
		return nil, err
	}
	return a.stepData(a.readDocument(ctx, step.Reader(), shown.Page.URL(), f))
}

func isNoDocument(f page.File) bool { return !document.IsFile(f.Name, f.Data) }

// readDocument files what it learns under the address of the page that the file came from.
func (a *attempt) readDocument(ctx context.Context, t *task.Task, url string, f page.File) queue.Outcome {
	d, err := document.Read(ctx, url, f.Data, a.redactor.redact)
	if err != nil {
		return queue.Outcome{Err: reword(err, "%[2]s: %[1]s", f.Name)}
	}
	return a.Reader.ReadDocument(ctx, a.job, t, d)
}

package extractjob

import (
	"context"
	"errors"
	"fmt"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/document"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// maxScans is how many pictures of pages go into the one question about a PDF.
const maxScans = 20

// ReadDocument reads a file that a job's steps have downloaded.
func (r *Reader) ReadDocument(ctx context.Context, job *queue.Job, t *task.Task, d *document.Document) queue.Outcome {
	url := d.Page.URL()
	given, err := pageload.DocumentPage(url, d)
	if given != nil {
		given.Raw, given.NotHTML = false, false // there is no other form of it, to prove this one against
	}
	o := r.read(ctx, job, t, url, func(page *pageload.Target) { page.Rendered, page.Given, page.Failed = given, true, err })
	return verified(job, t, o)
}

// ownScan returns the document if err says that the job's own page is a PDF with scans. Whoever follows the page's links
// is shown what text it has.
func (e *extraction) ownScan(err error) (*document.Document, error) {
	scan, ok := errors.AsType[*pageload.ScanError](err)
	if !ok || scan.URL != e.page.URL {
		return nil, err
	}
	if e.page.Seen != nil {
		if err := e.page.Seen(scan.Document.Page); err != nil {
			return nil, err
		}
	}
	return scan.Document, nil
}

// readScan has a model look at the scanned pages, beside the text of the others. Its values cannot be held against a
// picture, and nothing is learned. It returns cause if that is another failure.
func (e *extraction) readScan(ctx context.Context, cause error) (*result, error) {
	d, err := e.ownScan(cause)
	if d == nil {
		return nil, err
	}
	unread := func(format string, args ...any) (*result, error) {
		return nil, fault.New(fault.DocumentScanned, "%s, and %s", d.AboutScans(), fmt.Sprintf(format, args...))
	}
	view := dom.JoinLines(d.Page.View(e.whole.View))
	switch {
	case !e.hasModel:
		return unread("there is no model with vision to read that: set OPENAI_API_KEY")
	case len(d.Scans) > maxScans:
		return unread("a model is shown at most %d", maxScans)
	case len(view) > maxPart:
		return unread("the other pages have more than the %d KB of text that a model is shown with pictures", maxPart/1000)
	}
	pictures, err := d.Pictures(ctx)
	if err != nil {
		return nil, err
	}
	note := "The page is a PDF. You get the text that it has, and pictures, in order, because " + d.AboutScans() +
		". Read from both."
	var reply llm.Extracted
	var blind bool
	err = e.asker.try(ctx, e.models, func(m exam.Model) (err error) {
		reply, err = llm.Extract(ctx, m.Ask, e.whole, d.Page.URL(), view, note, pictures...)
		if blind = errors.Is(err, llm.ErrNoImages); blind {
			return exam.ErrPass // a stronger model may have vision
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case blind:
		return unread("the model cannot read pictures")
	}
	dropNulls(e.task.Shape(), reply.Data)
	r := &result{page: &pageload.Page{Page: d.Page, Raw: true}, source: FromModel, data: reply.Data}
	r.evidence.Asked = d.AboutScans()
	if reply.Data == nil {
		return r, fault.New(fault.NoRecord, "%s, and the model saw no record in the file", d.AboutScans())
	}
	return r, e.validate(reply.Data)
}

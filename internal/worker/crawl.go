package worker

import (
	"bytes"
	"cmp"
	"context"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// crawl does one job of a task that follows links.
func (w *Worker) crawl(ctx context.Context, job *queue.Job) queue.Outcome {
	var err error
	plan := remembered(w.crawls, job.Task, func() (plan *crawl.Plan) {
		plan, err = crawl.NewPlan(job.Task)
		return plan
	})
	if plan == nil {
		return queue.Outcome{Err: fault.New(fault.Internal, "the task's crawl is unusable: %w", err)}
	}
	return plan.Visit(ctx, job, crawlReader{w, job}, w.DB)
}

// A crawlReader is a job's crawl.Reader.
type crawlReader struct {
	*Worker

	job *queue.Job
}

func (r crawlReader) Extract(ctx context.Context, t *task.Task, url string, see func(*dom.Page) error) queue.Outcome {
	return r.extract(ctx, r.job, t, url, see)
}

// Load uses the browser where it may, since nothing proves that a page's HTML has all its links.
func (r crawlReader) Load(ctx context.Context, url string, see func(*dom.Page) error) queue.Outcome {
	var p *loadedPage
	var err error
	if r.job.Task.Render == task.RenderNever {
		p, err = r.fetch(ctx, r.job, url)
	} else {
		p, err = r.render(ctx, r.job, url, r.job.Task.Scroll)
	}
	if err != nil {
		return queue.Outcome{Err: err}
	}
	return queue.Outcome{Engine: p.engine(), Incomplete: p.cutShort, Err: see(p.Page)}
}

func (r crawlReader) Download(ctx context.Context, url string) (body []byte, final string, err error) {
	v, err := r.hosts.Visit(ctx, r.job, url)
	if err != nil {
		return nil, "", err
	}
	request := v.Request(ctx)
	request.Raw = true
	response, err := r.client.Get(ctx, request)
	if err != nil {
		return nil, "", cmp.Or(v.Done(ctx, 0, nil), err)
	}
	defer response.Release()
	if err := cmp.Or(v.Done(ctx, response.Status, response.Header), statusFault(response.Status, response.Header)); err != nil {
		return nil, "", err
	}
	return bytes.Clone(response.Body), response.URL, nil
}

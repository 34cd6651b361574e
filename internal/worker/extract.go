package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/evidence"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/model"
	"github.com/rote/rote/internal/pg"
	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/task"
)

// An extraction is the reading of one page. It loads the page at most once in
// each way, however often the recipe changes while it waits.
type extraction struct {
	*Worker
	*plan
	site  *site
	job   *queue.Job
	url   string
	usage *model.Usage
	seen  func(*dom.Page) error

	raw, rendered *page
	// given is set if the page came from elsewhere, and cannot be loaded again.
	given bool
	// rawRefused is set if the site would not serve the page over plain HTTP.
	rawRefused bool

	known   *cache.Known
	learner *cache.Learner // nil unless this job may change the recipe
	// waited is set once the job has stood in line for a lesson.
	waited bool
	// doubt is why the page could not be replayed.
	doubt string
}

// extract reads the page at url for a task, which need not be the job's own.
// seen, unless nil, is given each fuller form of the page as it loads, and can
// end the extraction with an error.
func (w *Worker) extract(ctx context.Context, job *queue.Job, t *task.Task, url string, seen func(*dom.Page) error) queue.Outcome {
	e := w.newExtraction(job, t, url)
	e.seen = seen
	return e.run(ctx)
}

// extractFrom reads a page that the caller has brought into being, by steps or
// from a file.
func (w *Worker) extractFrom(ctx context.Context, job *queue.Job, t *task.Task, tree *dom.Page) queue.Outcome {
	e := w.newExtraction(job, t, tree.URL())
	e.rendered, e.given = &page{Page: tree}, true
	return e.run(ctx)
}

func (w *Worker) newExtraction(job *queue.Job, t *task.Task, url string) *extraction {
	p := w.planFor(t)
	return &extraction{Worker: w, plan: p, site: w.siteFor(p, url), job: job, url: url, usage: &model.Usage{}}
}

// other returns an extraction of another page of the site, at this job's expense.
func (e *extraction) other(url string) *extraction {
	return &extraction{Worker: e.Worker, plan: e.plan, site: e.site, job: e.job, url: url, usage: e.usage, known: e.known}
}

func (e *extraction) run(ctx context.Context) queue.Outcome {
	defer func() { e.learner.Release() }()
	var r *result
	var err error
	for r == nil && err == nil {
		r, err = e.try(ctx)
	}
	e.resign()
	if err == nil {
		err = e.finish(ctx, r)
	}
	return e.outcome(r, err)
}

// try goes from the cheapest way to read the page to the dearest. It returns
// neither a result nor an error if the recipe has changed, and it is to start over.
func (e *extraction) try(ctx context.Context) (*result, error) {
	if e.allJudged {
		return e.consult(ctx)
	}
	if err := e.refresh(ctx); err != nil {
		return nil, err
	}
	if examples := e.untaught(); len(examples) > 0 {
		return nil, e.teach(ctx, examples)
	}
	if err := e.refusedCorrection(); err != nil {
		return nil, err
	}
	recipe := e.known.Recipe
	if e.mayFetch() && (recipe.ReadsRaw() || e.raw != nil) {
		if err := e.loadRaw(ctx); err != nil {
			return nil, err
		}
		if r := e.replay(e.raw); r != nil {
			return e.vouch(ctx, r)
		}
	}
	if e.mayRender() && (recipe.ReadsRendered() || e.rendered != nil) {
		if r, again, err := e.tryRendered(ctx); r != nil || again || err != nil {
			return r, err
		}
	}
	if !e.model.Ready() {
		return nil, e.repair(ctx)
	}
	if !e.site.restless() {
		if led, err := e.lead(ctx); !led {
			return nil, err
		}
	}
	return e.consult(ctx)
}

// tryRendered replays in the browser. If that may teach how to do without it,
// only one job at a time does so: its lesson can spare the others a render.
func (e *extraction) tryRendered(ctx context.Context) (r *result, again bool, err error) {
	proving := e.mayFetch() && e.known.Recipe.MayProve(e.raw.tree()) && !e.site.restless()
	if proving {
		if led, err := e.lead(ctx); !led {
			return nil, true, err
		}
	}
	if err := e.loadRendered(ctx); err != nil {
		return nil, false, err
	}
	if r = e.replay(e.rendered); r == nil {
		return nil, false, nil
	}
	if proving {
		e.prove(ctx, r.data)
	}
	r, err = e.vouch(ctx, r)
	return r, false, err
}

func (e *extraction) refresh(ctx context.Context) (err error) {
	if e.learner != nil {
		e.known = e.learner.Known
		return nil
	}
	e.known, err = e.site.Current(ctx)
	return storage(err)
}

// lead makes this job the recipe's one learner. It reports false if the recipe
// changed while it waited.
func (e *extraction) lead(ctx context.Context) (led bool, err error) {
	if e.learner == nil {
		e.waited = true
		e.job.Idle(func() { e.learner, err = e.site.Lead(ctx, e.known) })
	}
	return e.learner != nil, storage(err)
}

func (e *extraction) resign() {
	e.learner.Release()
	e.learner = nil
}

// storage puts a job back when Postgres is away, which is no fault of the job's. A
// statement that Postgres refuses may never pass, so that uses up retries.
func storage(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	f := fault.New(fault.Internal, "%w", err)
	if errors.Is(err, cache.ErrDeposed) || pg.Outage(err) {
		return f.After(time.Second)
	}
	return f.Retry()
}

// replay returns nil, and notes the doubt, unless the recipe is sure of the page.
func (e *extraction) replay(p *page) *result {
	if p == nil {
		return nil
	}
	reading, doubt := e.x.Replay(e.known.Recipe, p.Page, p.raw)
	if doubt != nil {
		e.doubt = doubt.String()
		return nil
	}
	// With fields that take judgement, the record is validated once it is whole.
	if reading.Data != nil && e.judged == nil {
		if err := e.task.Validate(reading.Data); err != nil {
			e.doubt = fmt.Sprint("what the recipe reads does not fit the schema: ", err)
			return nil
		}
	}
	return &result{page: p, source: fromReplay, data: reading.Data, why: reading.Why, evidence: evidence.Stored{Fields: reading.Evidence}}
}

func (e *extraction) mayRender() bool { return e.task.Render != task.RenderNever || e.given }

// mayFetch is false for a lazy list: the HTML of a short one would prove nothing
// about a long one.
func (e *extraction) mayFetch() bool {
	return !e.mayRender() || e.task.Render == task.RenderAuto && !e.task.Scroll && !e.given && !e.rawRefused && !e.site.refusesRaw()
}

// loadRaw leaves e.raw nil, with no error, if the browser may fare better.
func (e *extraction) loadRaw(ctx context.Context) (err error) {
	if e.raw != nil || !e.mayFetch() {
		return nil
	}
	e.raw, err = e.fetch(ctx, e.job, e.url)
	if f := fault.From(err); f != nil && e.mayRender() && !f.Passing && f.Wait == 0 &&
		(f.Code == fault.Blocked || f.Code == fault.BadStatus || f.Code == fault.LoginWall) {
		e.rawRefused = true
		return nil
	}
	if err == nil && e.seen != nil && e.rendered == nil {
		return e.seen(e.raw.Page)
	}
	return err
}

func (e *extraction) loadRendered(ctx context.Context) (err error) {
	if e.rendered != nil || !e.mayRender() {
		return nil
	}
	if e.rendered, err = e.render(ctx, e.job, e.url, e.task.Scroll); err != nil {
		return err
	}
	if e.rawRefused || e.raw != nil {
		e.site.noteRaw(e.rawRefused)
	}
	if e.seen != nil {
		return e.seen(e.rendered.Page)
	}
	return nil
}

// loadBoth loads all that a sample holds. The HTML is a bonus beside a rendered page.
func (e *extraction) loadBoth(ctx context.Context) error {
	if err := e.loadRendered(ctx); err != nil {
		return err
	}
	if err := e.loadRaw(ctx); err != nil && e.rendered == nil {
		return err
	}
	return nil
}

// best returns the fullest form of the page that has been loaded, or nil.
func (e *extraction) best() *page {
	if e.rendered != nil {
		return e.rendered
	}
	return e.raw
}

func (e *extraction) sample(origin extractor.Origin, data any) extractor.Sample {
	return extractor.Sample{Origin: origin, Rendered: e.rendered.tree(), Raw: e.raw.tree(), Data: data}
}

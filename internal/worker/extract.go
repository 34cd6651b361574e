package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/store/evidence"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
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
	usage *llm.Usage
	seen  func(*dom.Page) error

	raw, rendered *loadedPage
	// given is set if the page came from elsewhere, and cannot be loaded again.
	given bool
	// rawRefused is set if the site would not serve the page over plain HTTP.
	rawRefused bool

	known   *cache.Known
	learner *cache.Learner // nil unless this job may change the recipe
	// waited is set once the job has stood in line for a lesson.
	waited bool
	// inLine is set while it is the job's turn in the site's line.
	inLine bool
	// doubt is why the page could not be replayed.
	doubt string
	// partial is what is sure of a record that is in doubt.
	partial *extractor.Partial
	// trade is set if two of the page's values seem to have changed places, by the recipe in watched.
	trade   *extractor.Trade
	watched *cache.Known
	// refuted is set once this page has proved the recipe wrong.
	refuted bool
	began   time.Time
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
	e.rendered, e.given = &loadedPage{Page: tree}, true
	return e.run(ctx)
}

func (w *Worker) newExtraction(job *queue.Job, t *task.Task, url string) *extraction {
	p := w.planFor(t)
	return &extraction{Worker: w, plan: p, site: w.siteFor(p, url), job: job, url: url, usage: &llm.Usage{}, began: time.Now()}
}

// other returns an extraction of another page of the site, at this job's expense.
func (e *extraction) other(url string) *extraction {
	return &extraction{Worker: e.Worker, plan: e.plan, site: e.site, job: e.job, url: url, usage: e.usage, known: e.known}
}

func (e *extraction) run(ctx context.Context) queue.Outcome {
	defer e.resign()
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
	if e.known.Recipe.Outdated() {
		return nil, e.relearn(ctx)
	}
	if err := e.followExamples(ctx); err != nil {
		return nil, err
	}
	if examples, withdrawn := e.untaught(); len(examples)+len(withdrawn) > 0 {
		return nil, e.teach(ctx, examples, withdrawn)
	}
	if err := e.refusedCorrection(); err != nil {
		return nil, err
	}
	recipe := e.known.Recipe
	if e.known.Excludes(e.job.ID) && e.model.Ready() {
		return e.askOnly(ctx)
	}
	cold := !recipe.ReadsRaw() && !recipe.ReadsRendered() && e.model.Ready() && !e.site.restless()
	if cold && !e.inLine && e.learner == nil {
		var err error
		e.job.Idle(func() { err = e.site.line.enter(ctx, e.job.ID) })
		e.inLine, e.waited = err == nil, true
		return nil, err
	}
	if !cold {
		e.leaveLine()
	}
	if e.mayFetch() && (recipe.ReadsRaw() || e.raw != nil) {
		if err := e.loadRaw(ctx); err != nil {
			return nil, err
		}
		if r := e.replayOwn(e.raw); r != nil {
			return e.vouch(ctx, r)
		}
	}
	if e.mayRender() && (recipe.ReadsRendered() || e.rendered != nil) {
		if r, again, err := e.tryRendered(ctx); r != nil || again || err != nil {
			return r, err
		}
	}
	if !e.model.Ready() {
		if changed, err := e.refute(ctx); changed || err != nil {
			return nil, err
		}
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
	if r = e.replayOwn(e.rendered); r == nil {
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
	// A job may be back because what it was read with has been found wrong.
	if e.job.Attempt > 1 && e.known == nil {
		e.known, err = e.site.AsOf(ctx, e.began)
	} else {
		e.known, err = e.site.Current(ctx)
	}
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

// mustLead waits until this job is the learner, however the recipe changes meanwhile.
func (e *extraction) mustLead(ctx context.Context) error {
	for e.learner == nil {
		if err := e.refresh(ctx); err != nil {
			return err
		}
		if _, err := e.lead(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *extraction) resign() {
	e.learner.Release()
	e.learner = nil
	e.leaveLine()
}

func (e *extraction) leaveLine() {
	if e.inLine {
		e.inLine = false
		e.site.line.leave()
	}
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
func (e *extraction) replay(p *loadedPage) *result {
	if p == nil {
		return nil
	}
	reading, doubt := e.x.Replay(e.known.Recipe, p.Page, p.raw)
	return e.accept(p, reading, doubt)
}

// replayOwn is replay for the page whose values are to be stored, which are watched for two
// fields that change places. A model audits such a page. With none, it is in doubt.
func (e *extraction) replayOwn(p *loadedPage) *result {
	if p == nil {
		return nil
	}
	reading, doubt := e.x.Replay(e.known.Recipe, p.Page, p.raw)
	if e.watched != e.known || e.trade == nil {
		e.watched, e.trade = e.known, e.site.trades.See(e.x, e.known.Recipe, reading, doubt)
	}
	if e.trade != nil && !e.model.Ready() {
		doubt = &extractor.Doubt{Reason: e.tradeDoubt(), Partial: &extractor.Partial{Data: reading.Data, Doubtful: e.trade.Fields}}
	}
	return e.accept(p, reading, doubt)
}

func (e *extraction) accept(p *loadedPage, reading extractor.Reading, doubt *extractor.Doubt) *result {
	if doubt != nil {
		e.doubt, e.partial = doubt.String(), doubt.Partial
		return nil
	}
	// With fields that take judgement, the record is validated once it is whole.
	if reading.Data != nil && e.judged == nil {
		if err := e.task.Validate(reading.Data); err != nil {
			e.doubt, e.partial = fmt.Sprint("what the recipe reads does not fit the schema: ", err), &extractor.Partial{Data: reading.Data}
			return nil
		}
	}
	return &result{page: p, source: fromReplay, data: reading.Data, why: reading.Why, evidence: evidence.Stored{Fields: reading.Evidence}}
}

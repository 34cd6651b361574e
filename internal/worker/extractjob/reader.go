// Package extractjob reads a record from a page. An extraction replays the site's recipe if it can, and otherwise
// turns to the asker, which asks the model, and learns from the answer. The teacher learns from examples, and the
// auditor checks replays and takes back what a wrong recipe has stored.
package extractjob

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/llm/small"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// How much a worker keeps in memory. What falls out is loaded again when needed.
const (
	cachedTasks = 256
	cachedSites = 2048
)

// A Reader reads any number of pages at once.
type Reader struct {
	db    *pgxpool.Pool
	queue *queue.Queue
	pages *pageload.Loader
	panel *exam.Panel
	log   zerolog.Logger

	recipes *cache.Group
	// swept is when forgetIdle last ran, in Unix seconds.
	swept atomic.Int64
	specs *lru.Cache[*task.Task, *spec]
	sites *lru.Cache[siteKey, *site]
	// pinned holds what is known of each task that has pins.
	pinned *lru.Cache[*task.Task, *pinSpec]
	// lone holds, by batch, what tells the sites that have a single page in it.
	lone *lru.Cache[int64, func(site string) bool]
}

type siteKey struct {
	spec *spec
	name string
}

// New returns a Reader.
func New(db *pgxpool.Pool, pages *pageload.Loader, panel *exam.Panel, log zerolog.Logger) *Reader {
	r := &Reader{db: db, queue: queue.New(db), pages: pages, panel: panel, log: log, recipes: cache.NewGroup(db)}
	r.specs, _ = lru.New[*task.Task, *spec](cachedTasks) // these fail only for a size below 1
	r.sites, _ = lru.New[siteKey, *site](cachedSites)
	r.lone, _ = lru.New[int64, func(string) bool](cachedTasks)
	r.pinned, _ = lru.New[*task.Task, *pinSpec](cachedTasks)
	return r
}

// Read reads the page at url for a task, which need not be the job's own. seen, unless nil, is given each fuller form
// of the page as it loads, and can end the reading with an error.
func (r *Reader) Read(ctx context.Context, job *queue.Job, t *task.Task, url string, seen func(*dom.Page) error) queue.Outcome {
	return r.read(ctx, job, t, url, func(page *pageload.Target) {
		page.Seen, page.NeedsLinks, page.Disposable = seen, seen != nil, seen == nil && len(t.Pins) == 0
	})
}

// ReadRecord is Read for a caller that wants the page only to learn where it redirects. It may keep an earlier result
// without calling seen.
func (r *Reader) ReadRecord(ctx context.Context, job *queue.Job, t *task.Task, url string, seen func(*dom.Page) error,
) queue.Outcome {
	return r.read(ctx, job, t, url, func(p *pageload.Target) { p.Seen, p.MayKeep = seen, true })
}

// ReadPage reads a page that a job's steps have led to.
func (r *Reader) ReadPage(ctx context.Context, job *queue.Job, t *task.Task, tree *dom.Page) queue.Outcome {
	tree, err := r.pages.Mask(ctx, job, tree)
	if err != nil {
		return queue.Outcome{Err: err}
	}
	given := &pageload.Page{Page: tree}
	o := r.read(ctx, job, t, tree.URL(), func(page *pageload.Target) { page.Rendered, page.Given = given, true })
	return verified(job, t, o)
}

// read goes on as if there were no model once the task's models have failed their exam, since a recipe or examples
// may do without. A job that cannot then fails with the exam's verdict, and loads no page for nothing.
func (r *Reader) read(
	ctx context.Context, job *queue.Job, t *task.Task, url string, prepare func(*pageload.Target),
) queue.Outcome {
	if len(t.Pins) > 0 {
		return r.readPinned(ctx, job, t, url, prepare)
	}
	s := r.specOf(t)
	var spent llm.Usage
	if weak := s.tooWeak.Load(); weak == nil || time.Since(weak.since) > exam.Recheck {
		e := r.newExtraction(job, s, url)
		prepare(e.page)
		o := e.run(ctx)
		if !fault.Is(o.Err, fault.ModelTooWeak) {
			return o
		}
		s.tooWeak.Store(&tooWeak{o.Err, time.Now(), s.withoutModel()})
		spent = e.asker.meter.Usage
	}
	weak := s.tooWeak.Load()
	weak.spec.used.Store(s.used.Load())
	e := r.newExtraction(job, weak.spec, url)
	e.asker.meter.Usage = spent
	prepare(e.page)
	o := e.run(ctx)
	if fault.Is(o.Err, fault.NoModel) || fault.Is(o.Err, fault.Undecided) {
		o.Err = weak.err
	}
	return o
}

// ReadScreenshot has the model read a picture of a page, whose values cannot be held against it. Nothing is learned.
func (r *Reader) ReadScreenshot(ctx context.Context, t *task.Task, p *dom.Page, png []byte, meter *exam.Meter) ([]byte, error) {
	const note = "You also get a screenshot of the page. Read from it whatever the text does not hold."
	s := r.specOf(t)
	view, _ := partOf(p.View(s.whole.View), 0, maxRecordsPart)
	var reply llm.Extracted
	err := r.panel.Try(ctx, s.models, s.subject, meter, func(m exam.Model) (err error) {
		reply, err = llm.Extract(ctx, m.Ask, s.whole, p.URL(), view, note, png)
		return err
	})
	if err != nil {
		return nil, err
	}
	if reply.Data == nil {
		return nil, noRecord(p, reply.Why)
	}
	dropNulls(t.Shape(), reply.Data)
	if err := t.Validate(reply.Data); err != nil {
		return nil, fault.New(fault.SchemaMismatch, "what the screenshot shows does not fit the schema: %w", err)
	}
	return encode(t.Shape(), reply.Data)
}

func (r *Reader) newExtraction(job *queue.Job, spec *spec, url string) *extraction {
	t, name := spec.task, cache.SiteOf(url)
	e := &extraction{scope: scope{spec: spec, job: job, pages: r.pages, queue: r.queue, lone: r.lone, log: &r.log}}
	e.site = cached(r.sites, siteKey{spec, name}, func() *site {
		return &site{Entry: r.recipes.NewEntry(t, name), name: name}
	})
	e.page = e.target(url)
	e.recipe = recipeHandle{scope: &e.scope, began: time.Now()}
	e.asker = asker{spec: spec, panel: r.panel, job: job, labels: &e.site.labels}
	e.keeper.extraction, e.asker.keeper = e, &e.keeper
	e.auditor = auditor{scope: &e.scope, page: e.page, recipe: &e.recipe, asker: &e.asker}
	e.requester = requester{auditor: &e.auditor}
	e.skipper.auditor = &e.auditor
	e.teacher = teacher{scope: &e.scope, page: e.page, recipe: &e.recipe, auditor: &e.auditor}
	return e
}

// A spec is what a worker works out once about a task that extracts.
type spec struct {
	task     *task.Task
	x        *extractor.Extractor
	hasModel bool
	// models may answer, weakest first, if they have passed the exam in subject.
	models  []*llm.Client
	subject exam.Subject
	tooWeak atomic.Pointer[tooWeak]
	// used is when a job last began with it, in Unix seconds.
	used atomic.Int64
	// whole asks for every field, and judged for those that take judgement, if any do.
	whole, judged *llm.Extraction
	judgedShape   *task.Shape
	// allJudged is set if nothing can be replayed.
	allJudged bool
	redirects redirects
	bases     bases
	sharing   sharing
}

func (r *Reader) specOf(t *task.Task) *spec {
	found := cached(r.specs, t, func() *spec {
		r.forgetIdle(time.Now())
		s := &spec{task: t, x: extractor.New(t), models: r.panel.Models(t), whole: llm.NewExtraction(t, t.Shape())}
		if s.hasModel, s.subject = len(s.models) > 0, exam.Records; !small.Suits(t.Shape()) {
			s.subject = exam.Lists
		}
		if len(t.Judge) > 0 {
			shape, replayed := *t.Shape(), func(f *task.Shape) bool { return !slices.Contains(t.Judge, f.Name) }
			shape.Fields = slices.DeleteFunc(slices.Clone(shape.Fields), replayed)
			s.judged, s.judgedShape = llm.NewExtraction(t, &shape), &shape
			s.allJudged = len(shape.Fields) == len(t.Shape().Fields)
		}
		if !s.hasModel {
			return s.withoutModel()
		}
		return s
	})
	found.used.Store(time.Now().Unix())
	return found
}

// withoutModel returns a spec that trusts no model. It keeps them, so that a question fails with their verdict.
func (s *spec) withoutModel() *spec {
	return &spec{
		task: s.task, x: s.x.WithoutModel(), models: s.models, subject: s.subject,
		whole: s.whole, judged: s.judged, judgedShape: s.judgedShape, allJudged: s.allJudged,
	}
}

// tooWeak is the verdict on a task's models, and the spec by which the task is read while that stands.
type tooWeak struct {
	err   error
	since time.Time
	spec  *spec
}

// A scope is what stays the same while a job reads: its task and site, and the services that it may use.
type scope struct {
	*spec
	site  *site
	job   *queue.Job
	pages *pageload.Loader
	queue *queue.Queue
	lone  *lru.Cache[int64, func(site string) bool]
	log   *zerolog.Logger
}

// target returns a page of the site, to be loaded at this job's expense.
func (s *scope) target(url string) *pageload.Target {
	return &pageload.Target{Loader: s.pages, Job: s.job, Task: s.task, Refusals: &s.site.refusals, URL: url}
}

// isLone reports whether the job's batch has only this page of the site, among
// many such sites. Nothing can be replayed then, so a render proves nothing.
func (s *scope) isLone(ctx context.Context) bool {
	const sampledRows = 2000
	return !s.job.OneHost && s.job.Batch != 0 && cached(s.lone, s.job.Batch, func() func(string) bool {
		urls, _ := s.queue.FirstURLs(ctx, s.job.Batch, sampledRows) // with none, every page is rendered
		return loneSites(urls)
	})(s.site.name)
}

// loneSites tells the sites that have one page at most, provided that nearly every address is on a site of its own.
func loneSites(urls []string) func(site string) bool {
	pages := map[string]int{}
	for _, url := range urls {
		pages[cache.SiteOf(url)]++
	}
	scattered := len(pages) >= 3 && 5*len(pages) >= 4*len(urls)
	return func(site string) bool { return scattered && pages[site] <= 1 }
}

// cached returns what c holds under key, after building it if need be. Of
// two that are built at once, both callers get the same.
func cached[K comparable, V any](c *lru.Cache[K, V], key K, build func() V) V {
	if value, ok := c.Get(key); ok {
		return value
	}
	value := build()
	if earlier, ok, _ := c.PeekOrAdd(key, value); ok {
		return earlier
	}
	return value
}

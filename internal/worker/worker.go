// Package worker wires together what jobs need, and hands each claimed job to the package for its kind: extractjob
// reads a page, actjob acts on one, and crawl follows links. All load pages through pageload, signed in by login.
package worker

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/internal/worker/extractjob"
	"github.com/rote/rote/internal/worker/login"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// cachedCrawls is how many tasks' crawls a worker keeps compiled.
const cachedCrawls = 256

// Config is what a Worker is given.
type Config struct {
	DB       *pgxpool.Pool
	Redis    redis.UniversalClient
	Settings settings.Settings
	Log      zerolog.Logger
	Watching
}

// Watching is how a person follows a worker's jobs. The zero value is not at all.
type Watching struct {
	// Show draws the windows that jobs act in on the screen.
	Show bool
	// Stop, if set, is called before each step, which waits until it returns.
	Stop func(context.Context, actjob.Stop) error
}

// A Worker does jobs, any number at once. Dry runs, observing and confirm pages come from the types that it embeds.
type Worker struct {
	*actjob.Runner
	*actjob.Confirmer

	db      *pgxpool.Pool
	model   *llm.Client
	client  *fetch.Client
	browser *browser.Pool
	logins  *login.Manager
	pages   *pageload.Loader
	reader  *extractjob.Reader
	crawls  *lru.Cache[*task.Task, *crawl.Crawler]
	heap    *heap
	// models names those that it may ask.
	models []string
}

// New returns a Worker. It starts a browser only when a job needs one.
func New(c Config) (*Worker, error) {
	g, err := guard.New(settings.AllowHosts.Get(c.Settings))
	if err != nil {
		return nil, fmt.Errorf("ROTE_ALLOW_HOSTS: %w", err)
	}
	launch := browser.Configured(g, c.Settings)
	if launch.Show = c.Show; c.Show {
		if err := launch.CanShow(); err != nil {
			return nil, err
		}
	}
	secrets, model := vault.New(c.DB, c.Settings), llm.New(c.Settings)
	panel := exam.NewPanel(model, c.DB, c.Settings, c.Log)
	w := &Worker{db: c.DB, model: model, client: fetch.NewClient(g), heap: newHeap()}
	for _, m := range panel.Models(&task.Task{}) {
		w.models = append(w.models, m.Identity())
	}
	w.browser = browser.NewPool(launch)
	w.crawls, _ = lru.New[*task.Task, *crawl.Crawler](cachedCrawls) // it fails only for a size below 1
	w.logins = login.New(c.DB, secrets, c.Log)
	w.pages = pageload.New(polite.New(c.Redis, w.client, secrets, c.Log), w.client, w.browser, w.logins)
	w.reader = extractjob.New(c.DB, w.pages, panel, c.Log)
	w.Confirmer = actjob.NewConfirmer(c.DB, w.pages, c.Log)
	w.Runner = actjob.New(actjob.Config{
		DB: c.DB, Vault: secrets, Panel: panel, Log: c.Log, UploadDir: settings.UploadDir.Get(c.Settings),
		Pages: w.pages, Logins: w.logins, Reader: w.reader, Confirmer: w.Confirmer, Stop: c.Stop,
	})
	// Renewing a session takes a page load and steps, which themselves use the logins.
	w.logins.Render, w.logins.SignIn = w.pages.RenderAs, w.SignIn
	return w, nil
}

// Handle is the queue.Handler.
func (w *Worker) Handle(ctx context.Context, job *queue.Job) queue.Outcome {
	w.heap.begin()
	defer w.heap.end()
	if l := job.Task.Login; l != nil && l.Exclusive {
		return extractjob.Refine(job, w.logins.Exclusively(ctx, job, w.dispatch))
	}
	return extractjob.Refine(job, w.dispatch(ctx, job))
}

func (w *Worker) dispatch(ctx context.Context, job *queue.Job) queue.Outcome {
	t := job.Task
	if len(t.Steps) > 0 || t.Goal != "" {
		return w.Act(ctx, job)
	}
	if t.Crawl == nil {
		return w.reader.Read(ctx, job, t, job.URL, nil)
	}
	crawler, ok := w.crawls.Get(t)
	if !ok {
		built, err := crawl.New(t)
		if err != nil {
			return queue.Outcome{Err: fault.New(fault.Internal, "the task's crawl is unusable: %w", err)}
		}
		if crawler, ok, _ = w.crawls.PeekOrAdd(t, built); !ok {
			crawler = built
		}
	}
	return crawler.Visit(ctx, job, crawlReader{w.pages, w.reader, job}, w.db)
}

// Pages returns what loads the pages of its jobs.
func (w *Worker) Pages() *pageload.Loader { return w.pages }

// Report is what the worker says of itself with each heartbeat, for the dashboard.
func (w *Worker) Report() any {
	r := views.Report{Models: w.models}
	r.Browsers, r.Tabs, r.MaxTabs = w.browser.Usage()
	return r
}

// Close ends the browser and drops kept connections. No job may be running.
func (w *Worker) Close() {
	w.heap.rest.Stop()
	w.browser.Close()
	w.client.Close()
	_ = w.model.Close() // the next command that uses the server stops it
}

// A crawlReader is a job's crawl.Reader.
type crawlReader struct {
	pages  *pageload.Loader
	reader *extractjob.Reader
	job    *queue.Job
}

func (r crawlReader) Extract(ctx context.Context, t *task.Task, url string, see func(*dom.Page) error) queue.Outcome {
	if crawl.WantsOnlyRecord(r.job) {
		return r.reader.ReadRecord(ctx, r.job, t, url, see)
	}
	return r.reader.Read(ctx, r.job, t, url, see)
}

// Load uses the browser where it may, since nothing proves that a page's HTML has all its links.
func (r crawlReader) Load(ctx context.Context, url string, see func(*dom.Page) error) queue.Outcome {
	var p *pageload.Page
	var err error
	if r.job.Task.Render == task.RenderNever || r.job.Task.Crawl.Each != nil { // ids come from JSON or XML
		p, err = r.pages.Fetch(ctx, r.job, url)
	} else {
		p, err = r.pages.Render(ctx, r.job, url, r.job.Task.Scroll)
	}
	if err != nil {
		return queue.Outcome{Err: err}
	}
	return queue.Outcome{Engine: p.Engine(), Incomplete: p.CutShort, Err: see(p.Unmasked())}
}

func (r crawlReader) Open(ctx context.Context, url string, intercept page.Interceptor, use func(crawl.Pager) error) error {
	pager, err := r.pages.OpenPager(ctx, r.job, url, intercept)
	if err != nil {
		return err
	}
	defer pager.Close(ctx)
	return use(pager)
}

func (r crawlReader) ExtractPage(ctx context.Context, t *task.Task, p *dom.Page) queue.Outcome {
	return r.reader.ReadPage(ctx, r.job, t, p)
}

func (r crawlReader) Download(ctx context.Context, url string) (body []byte, final string, err error) {
	return r.pages.Download(ctx, r.job, url)
}

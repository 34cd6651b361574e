// Package worker takes one job from its claim to its outcome. It is the only
// place where pages, recipes and the model meet.
package worker

import (
	"context"
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/task"
)

// How much a worker keeps in memory. What falls out is loaded again when needed.
const (
	keptTasks = 256
	keptSites = 2048
)

// Config is what a Worker is given.
type Config struct {
	DB       *pgxpool.Pool
	Redis    redis.UniversalClient
	Settings settings.Settings
	Log      zerolog.Logger
}

// A Worker does jobs, any number at once.
type Worker struct {
	Config
	acting

	guard   *guard.Guard
	client  *fetch.Client
	browser *browser.Pool
	hosts   *polite.Hosts
	model   *llm.Client
	heap    *heap

	plans  *lru.Cache[*task.Task, *plan]
	sites  *lru.Cache[siteKey, *site]
	crawls *lru.Cache[*task.Task, *crawl.Plan]
	// lone holds, by batch, what tells the sites that have a single page in it.
	lone *lru.Cache[int64, func(site string) bool]
}

// New returns a Worker. It starts a browser only when a job needs one.
func New(c Config) (*Worker, error) {
	g, err := guard.New(settings.AllowHosts.Get(c.Settings))
	if err != nil {
		return nil, fmt.Errorf("ROTE_ALLOW_HOSTS: %w", err)
	}
	w := &Worker{
		Config:  c,
		acting:  newActing(c),
		guard:   g,
		client:  fetch.NewClient(g),
		browser: browser.NewPool(browser.Configured(g, c.Settings)),
		model:   llm.New(c.Settings),
		heap:    newHeap(),
		plans:   newLRU[*task.Task, *plan](keptTasks),
		crawls:  newLRU[*task.Task, *crawl.Plan](keptTasks),
		sites:   newLRU[siteKey, *site](keptSites),
		lone:    newLRU[int64, func(string) bool](keptTasks),
	}
	w.hosts = polite.New(c.Redis, w.client, w.vault, c.Log)
	return w, nil
}

func newLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	c, _ := lru.New[K, V](size) // it fails only for a size below 1
	return c
}

// remembered returns what c holds under key, after building it if need be. Of
// two that are built at once, both callers get the same.
func remembered[K comparable, V any](c *lru.Cache[K, V], key K, build func() V) V {
	if value, ok := c.Get(key); ok {
		return value
	}
	value := build()
	if earlier, ok, _ := c.PeekOrAdd(key, value); ok {
		return earlier
	}
	return value
}

// Handle is the queue.Handler.
func (w *Worker) Handle(ctx context.Context, job *queue.Job) queue.Outcome {
	w.heap.begin()
	defer w.heap.end()
	if login := job.Task.Login; login != nil && login.Exclusive {
		return w.inTurn(ctx, job, w.handle)
	}
	return w.handle(ctx, job)
}

func (w *Worker) handle(ctx context.Context, job *queue.Job) queue.Outcome {
	if acts(job.Task) {
		return w.act(ctx, job)
	}
	if job.Task.Crawl != nil {
		return w.crawl(ctx, job)
	}
	return w.extract(ctx, job, job.Task, job.URL, nil)
}

// Close ends the browser and drops kept connections. No job may be running.
func (w *Worker) Close() {
	w.heap.rest.Stop()
	w.browser.Close()
	w.client.Close()
}

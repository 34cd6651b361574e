package extractjob

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

const (
	// fewPages is the most that a site may have in a batch to be read by what others teach. With more, it pays to learn
	// its own recipe, whose guards know it better.
	fewPages = 10
	// severalSites, among a batch's rows and its task's examples, start a shared recipe.
	severalSites = 4
	// maxSharedNodes is the size of the largest page that takes part.
	maxSharedNodes = 100_000
)

// sharing is what a worker's jobs have in common about a task's shared recipe. Its zero value is ready.
type sharing struct {
	gate gate
	// badExamples holds when an example last failed to teach, by its URL.
	badExamples sync.Map

	mu    sync.Mutex
	entry *cache.Entry
	// takesPart tells the sites of batch that have few pages in it.
	batch     int64
	takesPart func(site string) bool
}

// sharedEntry returns the task's shared recipe, or nil if the job's page is neither to be read by it nor to teach it.
func (e *extraction) sharedEntry(ctx context.Context) *cache.Entry {
	own := e.recipe.known
	if e.job.Batch == 0 || e.page.Given || e.job.Task.Crawl != nil || len(e.job.Task.Pins) > 0 || !e.x.Shareable() ||
		own.Recipe.ReadsRaw() || own.Recipe.ReadsRendered() || len(e.recipe.examples()) > 0 ||
		e.site.sharedReplays.Load() >= 2*fewPages || isPrivate(e.job.Task, e.page.URL) || isPrivate(e.task, e.page.URL) {
		return nil
	}
	s := &e.sharing
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entry == nil {
		s.entry = e.site.Shared()
	}
	if s.batch != e.job.Batch {
		takesPart, err := e.surveyBatch(ctx, s.entry)
		if err != nil { // the page is asked about
			return nil
		}
		s.batch, s.takesPart = e.job.Batch, takesPart
	}
	if !s.takesPart(e.site.name) {
		return nil
	}
	return s.entry
}

// surveyBatch tells which sites of the job's batch take part. A batch of few sites starts no shared recipe, but uses one.
func (e *extraction) surveyBatch(ctx context.Context, entry *cache.Entry) (func(site string) bool, error) {
	rows := 2000
	if e.job.OneHost {
		rows = fewPages + 1
	}
	urls, err := e.queue.FirstURLs(ctx, e.job.Batch, rows)
	pages := map[string]int{}
	for _, address := range urls {
		pages[cache.SiteOf(address)]++
	}
	// Sites that come after the first rows are taken to be like those.
	unseen := len(urls) < rows || len(urls) <= fewPages*len(pages)
	few := func(site string) bool { return pages[site] <= fewPages && (pages[site] > 0 || unseen) }
	sites := map[string]bool{}
	for site := range pages {
		if few(site) {
			sites[site] = true
		}
	}
	for _, example := range e.task.Examples {
		if len(sites) > 0 {
			sites[cache.SiteOf(example.URL)] = true
		}
	}
	shares := len(sites) >= severalSites
	if !shares && len(sites) > 0 && err == nil {
		shares, err = entry.Exists(ctx)
	}
	return func(site string) bool { return shares && few(site) }, err
}

// publicHeaders say nothing about who is asking.
var publicHeaders = []string{"accept", "accept-language", "user-agent", "from", "referer", "dnt", "cache-control"}

// isPrivate reports whether a task may see pages that are one user's, which must not shape what another's are read by.
func isPrivate(t *task.Task, address string) bool {
	identifies := func(o task.HostOptions) bool {
		for name, value := range o.Headers {
			if !slices.Contains(publicHeaders, strings.ToLower(name)) || len(task.Variables(value)) > 0 {
				return true
			}
		}
		return false
	}
	for _, options := range t.Hosts {
		if identifies(options) {
			return true
		}
	}
	if post, posts := t.PostAt(address); posts && len(post.Secrets()) > 0 {
		return true
	}
	u, err := url.Parse(address)
	return t.Login != nil || identifies(t.HostOptions) || slices.ContainsFunc(task.Variables(t.URL), task.IsSecret) ||
		err != nil || u.User != nil
}

// A gate limits a worker's questions at once to a share of those that have been asked, so that the first answers can
// spare later pages theirs. It widens without end, and soon holds up nothing. Its zero value is ready.
type gate struct {
	mu           sync.Mutex
	places       *semaphore.Weighted
	width, asked int
}

const (
	narrowestGate     = 2
	widestGate        = 1 << 20
	questionsPerPlace = 8
)

// enter waits for a place, without holding the job's slot. lessons counts the answers from all workers so far. leave may
// be called more than once.
func (g *gate) enter(ctx context.Context, job *queue.Job, lessons int) (leave func(), err error) {
	if g.widen(lessons, 0); !g.places.TryAcquire(1) {
		job.Idle(func() { err = g.places.Acquire(ctx, 1) })
	}
	return sync.OnceFunc(func() { g.places.Release(1) }), err
}

func (g *gate) noteQuestion() { g.widen(0, 1) }

func (g *gate) widen(atLeast, more int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.places == nil {
		g.places = semaphore.NewWeighted(widestGate)
		g.places.TryAcquire(widestGate)
	}
	g.asked = max(g.asked+more, atLeast)
	width := min(narrowestGate+g.asked/questionsPerPlace, widestGate)
	g.places.Release(int64(width - g.width))
	g.width = width
}

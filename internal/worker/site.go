package worker

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A plan is what a worker works out once about a task that extracts.
type plan struct {
	task *task.Task
	x    *extractor.Extractor
	// whole asks for every field, and judged for those that take judgement, if any do.
	whole, judged *llm.Extraction
	// allJudged is set if nothing can be replayed.
	allJudged bool
	landings  landings
}

func (w *Worker) planFor(t *task.Task) *plan {
	return remembered(w.plans, t, func() *plan {
		p := &plan{task: t, x: extractor.New(t), whole: llm.NewExtraction(t, t.Shape())}
		if !w.model.Ready() {
			p.x = p.x.Unaided()
		}
		if len(t.Judge) > 0 {
			shape := *t.Shape()
			shape.Fields = slices.DeleteFunc(slices.Clone(shape.Fields), func(f *task.Shape) bool { return !slices.Contains(t.Judge, f.Name) })
			p.judged, p.allJudged = llm.NewExtraction(t, &shape), len(shape.Fields) == len(t.Shape().Fields)
		}
		return p
	})
}

type siteKey struct {
	plan *plan
	name string
}

// A site is a worker's hold on one plan's recipe for one scheme, host and port.
type site struct {
	*cache.Entry
	name   string
	watch  extractor.Watch
	line   line
	trades extractor.Trades
	// allTaught is a state of the recipe that lacks none of the examples.
	allTaught atomic.Pointer[cache.Known]

	mu sync.Mutex
	// stumped counts the pages that could not be replayed, less a share of those that could,
	// since the number of trusted layouts last rose. pending counts layouts that are on their way.
	stumped          float64
	trusted, pending int
	replayed         [4]string // the latest pages that were replayed
	next             int       // where the next one goes in replayed
	// rawRefusals counts the pages in a row that a browser got and plain HTTP did not.
	rawRefusals int
	lastLesson  time.Time
	lastRepair  time.Time
	// badExamples holds why an example could not be learned from, by its URL.
	badExamples map[string]badExample
}

func (w *Worker) siteFor(p *plan, url string) *site {
	name := cache.SiteOf(url)
	return remembered(w.sites, siteKey{p, name}, func() *site {
		return &site{Entry: cache.NewEntry(w.DB, p.task, name), name: name}
	})
}

// Jobs wait for each other's lessons, until so many have brought no trusted layout
// that the site is not being learned. Then they ask side by side, and one is learned
// from now and then. Each layout that is on its way allows for the lessons that it needs.
const (
	restlessPages    = 30
	lessonsPerLayout = 2
	maxPending       = 100
	replaysPerLesson = 20
	restlessPause    = 10 * time.Second
)

// noteStumped counts a page that could not be replayed, with the recipe as it is after any lesson.
func (s *site) noteStumped(recipe *extractor.Recipe) {
	trusted, pending := recipe.Progress()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending = min(pending, maxPending); trusted > s.trusted {
		s.trusted, s.stumped = trusted, 0
	}
	s.stumped = min(s.stumped+1, s.patience()+restlessPages)
}

func (s *site) patience() float64 { return float64(restlessPages + lessonsPerLayout*s.pending) }

func (s *site) restless() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stumped >= s.patience()
}

// due reports whether *last is at least pause ago, and if so sets it to now.
func (s *site) due(last *time.Time, pause time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(*last) < pause {
		return false
	}
	*last = time.Now()
	return true
}

func (s *site) noteReplayed(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stumped = max(s.stumped-1.0/replaysPerLesson, 0)
	s.replayed[s.next], s.next = url, (s.next+1)%len(s.replayed)
}

// othersReplayed returns a few pages besides url that were replayed lately, the latest first.
func (s *site) othersReplayed(url string) (others []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range slices.Backward(slices.Concat(s.replayed[s.next:], s.replayed[:s.next])) {
		if other != "" && other != url && !slices.Contains(others, other) {
			others = append(others, other)
		}
	}
	return others
}

// maxRawRefusals is when a worker stops trying plain HTTP on a site.
const maxRawRefusals = 3

func (s *site) noteRaw(refused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rawRefusals++; !refused {
		s.rawRefusals = 0
	}
}

func (s *site) refusesRaw() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rawRefusals >= maxRawRefusals
}

// A batch is scattered if nearly each of its first rows is on a site of its own.
const (
	scatterRows  = 2000
	scatterSites = 3
)

// isLone reports whether the job's batch has only this page of the site, among
// many such sites. Nothing can be replayed then, so a render proves nothing.
func (w *Worker) isLone(ctx context.Context, job *queue.Job, name string) bool {
	if job.OneHost || job.Batch == 0 {
		return false
	}
	return remembered(w.lone, job.Batch, func() func(string) bool {
		rows, _ := w.DB.Query(ctx, `SELECT url FROM rote.jobs WHERE id BETWEEN $1 AND $1 + $2`, job.Batch*pg.BatchSpan, scatterRows)
		urls, _ := pgx.CollectRows(rows, pgx.RowTo[string]) // with none, every page is rendered
		pages := map[string]int{}
		for _, url := range urls {
			pages[cache.SiteOf(url)]++
		}
		scattered := len(pages) >= scatterSites && 5*len(pages) >= 4*len(urls)
		return func(name string) bool { return scattered && pages[name] <= 1 }
	})(name)
}

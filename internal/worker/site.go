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
	"github.com/rote/rote/internal/model"
	"github.com/rote/rote/internal/pg"
	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/task"
)

// A plan is what a worker works out once about a task that extracts.
type plan struct {
	task *task.Task
	x    *extractor.Extractor
	// whole asks for every field, and judged for those that take judgement, if any do.
	whole, judged *model.Extraction
	// allJudged is set if nothing can be replayed.
	allJudged bool
}

func (w *Worker) planFor(t *task.Task) *plan {
	return remembered(w.plans, t, func() *plan {
		p := &plan{task: t, x: extractor.New(t), whole: model.NewExtraction(t, t.Shape())}
		if len(t.Judge) > 0 {
			shape := *t.Shape()
			shape.Fields = slices.DeleteFunc(slices.Clone(shape.Fields), func(f *task.Shape) bool { return !slices.Contains(t.Judge, f.Name) })
			p.judged, p.allJudged = model.NewExtraction(t, &shape), len(shape.Fields) == len(t.Shape().Fields)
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
	name  string
	watch extractor.Watch
	// allTaught is a state of the recipe that lacks none of the examples.
	allTaught atomic.Pointer[cache.Known]

	mu       sync.Mutex
	stumped  []time.Time // the latest times that a page could not be replayed
	replayed [4]string   // the latest pages that were replayed
	next     int         // where the next one goes in replayed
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

// Jobs wait for each other's lessons, until so many have been needed in so short
// a time that the site is not being learned. Then they ask side by side, and one
// is learned from now and then.
const (
	restlessPages  = 30
	restlessWindow = 10 * time.Minute
	restlessPause  = 10 * time.Second
)

func (s *site) noteStumped() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stumped = append(s.stumped[max(0, len(s.stumped)-restlessPages+1):], time.Now())
}

func (s *site) restless() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.stumped) == restlessPages && time.Since(s.stumped[0]) < restlessWindow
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
	s.replayed[s.next], s.next = url, (s.next+1)%len(s.replayed)
}

// othersReplayed returns a few pages besides url that were replayed lately.
func (s *site) othersReplayed(url string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	others := slices.DeleteFunc(slices.Sorted(slices.Values(s.replayed[:])), func(other string) bool { return other == "" || other == url })
	return slices.Compact(others)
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

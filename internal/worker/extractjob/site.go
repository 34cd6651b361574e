package extractjob

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/llm/small/excerpt"
	"github.com/rote/rote/internal/worker/pageload"
)

// A site is what a worker's jobs share about one task's recipe for one scheme, host and port.
type site struct {
	*cache.Entry
	name     string
	watch    extractor.DriftDetector
	swaps    extractor.SwapDetector
	refusals pageload.Refusals
	rows     rowLock
	requests siteRequests
	skips    siteSkips
	texts    textProof
	labels   excerpt.Labels
	// allTaught is a state of the recipe that lacks none of the examples.
	allTaught atomic.Pointer[cache.Known]
	// servesHTML is set once a probe has found HTML that was of no other use, so that no more are spent on the site.
	servesHTML atomic.Bool
	// badExamples holds a badExample by its URL.
	badExamples sync.Map
	// sharedReplays counts its pages that the task's shared recipe has read. After many, it learns its own.
	sharedReplays atomic.Int64

	mu sync.Mutex
	// misses counts the pages that could not be replayed, less a share of those that could,
	// since the number of trusted layouts last rose. pending counts layouts that are not trusted yet.
	misses                  float64
	trusted, pending        int
	replayed                [4]string // the addresses that were replayed last, the latest first
	lastLearned, lastRepair time.Time
}

// Jobs wait for each other to learn, until so many misses have brought no trusted layout that the site counts as
// unlearnable. Then they ask side by side, and one is learned from after each pause. Each pending layout allows for
// the samples that it still needs.
const (
	maxMisses        = 30
	samplesPerLayout = 2
	maxPending       = 100
	replaysPerMiss   = 20
	unlearnablePause = 10 * time.Second
)

// noteMiss counts a page that could not be replayed, with the recipe's layouts as they are after learning from it.
func (s *site) noteMiss(trusted, pending int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending = min(pending, maxPending); trusted > s.trusted {
		s.trusted, s.misses = trusted, 0
	}
	s.misses = min(s.misses+1, s.allowedMisses()+maxMisses)
}

func (s *site) allowedMisses() float64 { return float64(maxMisses + samplesPerLayout*s.pending) }

func (s *site) unlearnable() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.misses >= s.allowedMisses()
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
	s.misses = max(s.misses-1.0/replaysPerMiss, 0)
	copy(s.replayed[1:], s.replayed[:])
	s.replayed[0] = url
}

// othersReplayed returns a few pages besides url that were replayed lately, the latest first.
func (s *site) othersReplayed(url string) (others []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, other := range s.replayed {
		if other != "" && other != url && !slices.Contains(others, other) {
			others = append(others, other)
		}
	}
	return others
}

// A rowLock lets jobs through one at a time, the earliest row first. A new site is learned from
// its first rows that way, and not from whichever jobs win a race: the audits that follow then
// go down the rows, and the last one closes them all.
type rowLock struct {
	mu      sync.Mutex
	waiting []waiter // by job
	held    bool
}

type waiter struct {
	job     int64
	granted chan struct{}
}

// lock fails only if ctx ends.
func (l *rowLock) lock(ctx context.Context, job int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.held {
		l.held = true
		return nil
	}
	w := waiter{job, make(chan struct{})}
	at, _ := slices.BinarySearchFunc(l.waiting, w, func(a, b waiter) int { return cmp.Compare(a.job, b.job) })
	l.waiting = slices.Insert(l.waiting, at, w)
	l.mu.Unlock()
	select {
	case <-w.granted:
	case <-ctx.Done():
	}
	l.mu.Lock()
	if at = slices.Index(l.waiting, w); at < 0 {
		return nil // it has been granted, even if ctx has ended too
	}
	l.waiting = slices.Delete(l.waiting, at, at+1)
	return ctx.Err()
}

func (l *rowLock) unlock() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held = len(l.waiting) > 0; l.held {
		close(l.waiting[0].granted)
		l.waiting = l.waiting[1:]
	}
}

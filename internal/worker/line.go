package worker

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// A line lets jobs through one at a time, the earliest row first. A new site is learned from
// its first rows that way, and not from whichever jobs win a race: the audits that follow then
// go down the rows, and the last one closes them all.
type line struct {
	mu      sync.Mutex
	waiting []*waiter // by job
	busy    bool
}

type waiter struct {
	job  int64
	turn chan struct{}
}

// enter returns once it is the job's turn, which it must end with leave. It fails only if ctx ends.
func (l *line) enter(ctx context.Context, job int64) error {
	w := &waiter{job, make(chan struct{})}
	l.mu.Lock()
	if !l.busy {
		l.busy = true
		l.mu.Unlock()
		return nil
	}
	at, _ := slices.BinarySearchFunc(l.waiting, job, func(other *waiter, job int64) int { return cmp.Compare(other.job, job) })
	l.waiting = slices.Insert(l.waiting, at, w)
	l.mu.Unlock()
	select {
	case <-w.turn:
		return nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	at = slices.Index(l.waiting, w)
	if at >= 0 {
		l.waiting = slices.Delete(l.waiting, at, at+1)
	}
	l.mu.Unlock()
	if at < 0 { // its turn had just come
		l.leave()
	}
	return ctx.Err()
}

func (l *line) leave() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.busy = len(l.waiting) > 0; l.busy {
		close(l.waiting[0].turn)
		l.waiting = l.waiting[1:]
	}
}

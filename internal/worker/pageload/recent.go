package pageload

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// recentFor is how long a script, or an answer that is the same for all pages, is taken to stay as it is.
	recentFor = 30 * time.Second
	maxRecent = 256
)

// Recent holds what all pages of a site load alike. A new batch loads it anew. It is safe for concurrent use.
type Recent struct {
	mu      sync.Mutex
	answers map[string]*recentAnswer
}

type recentAnswer struct {
	mu    sync.Mutex
	body  []byte
	batch int64
	at    time.Time
	// before is when it last had another body, if that was in the same batch.
	before time.Time
	// personal is set once it has come with a cookie, which each page has to get for itself.
	personal atomic.Bool
}

func (r *Recent) entry(key string) *recentAnswer {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.answers[key] == nil {
		if r.answers == nil || len(r.answers) >= maxRecent {
			r.answers = map[string]*recentAnswer{}
		}
		r.answers[key] = &recentAnswer{}
	}
	return r.answers[key]
}

// get has one job call load, while the others wait for it.
func (r *Recent) get(ctx context.Context, key string, by *Requests, load func() ([]byte, error)) ([]byte, error) {
	a, job := r.entry(key), by.target.Job
	fresh := func() bool {
		return a.body != nil && !a.personal.Load() && a.batch >= job.Batch && time.Since(a.at) < recentFor
	}
	if a.personal.Load() {
		return load()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !fresh() && by.visit == nil {
		// Those who wait here may hold all of the host's slots, so the wait for one comes first.
		a.mu.Unlock()
		err := by.begin(ctx)
		if a.mu.Lock(); err != nil {
			return nil, err
		}
	}
	if fresh() {
		return a.body, nil
	}
	began := time.Now()
	body, err := load()
	if err != nil {
		return nil, err
	}
	if a.batch == job.Batch && a.body != nil && !bytes.Equal(body, a.body) {
		a.before = a.at
	}
	a.body, a.batch, a.at = body, max(a.batch, job.Batch), began
	return body, nil
}

// ChangedAfter returns the earliest time after which one of the scripts has been seen to change while a batch ran, and
// forgets that. It is zero if none has.
func (r *Recent) ChangedAfter(scripts []string) (earliest time.Time) {
	for _, address := range scripts {
		a := r.entry(address)
		a.mu.Lock()
		if !a.before.IsZero() && (earliest.IsZero() || a.before.Before(earliest)) {
			earliest = a.before
		}
		a.before = time.Time{}
		a.mu.Unlock()
	}
	return earliest
}

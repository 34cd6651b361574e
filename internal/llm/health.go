package llm

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/rote/rote/internal/fault"
)

const (
	// firstPatience applies to an endpoint that has never answered, which is
	// more likely set wrong than down. A rate limit shows that it is set right.
	firstPatience = 15 * time.Second
	missetHold    = 10 * time.Second
	longestHold   = 30 * time.Second
	// forgetAfter is the least time without a failure after which the next one starts a new outage.
	forgetAfter = 5 * time.Minute
	// maxUnanswered is how many questions have an outage of their own. Those that came first keep their place.
	maxUnanswered = 4096
)

// health keeps a whole batch from hammering an endpoint that is down, and
// decides how long its jobs wait before they start to fail.
type health struct {
	patience time.Duration

	mu     sync.Mutex
	proven bool // it has answered
	// all is the outage of the endpoint as a whole.
	all   outage
	cause *failure
	// unanswered holds an outage for each question, which no answer to another ends. Without it, the job of a prompt
	// that always fails would wait for ever.
	unanswered map[questionKey]outage
}

type outage struct {
	since time.Time
	until time.Time // nothing is sent before then
}

type questionKey [sha256.Size]byte

// keyOf leaves the images out, since two screenshots of one page are seldom the same.
func keyOf(q Question) questionKey {
	return sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%d", q.Schema, q.System, q.User, len(q.Images)))
}

// forget ends the outage of a question that has been answered.
func (h *health) forget(key questionKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.unanswered, key)
}

func (h *health) answered() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.proven, h.all.since = true, time.Time{}
}

func (h *health) hasAnswered() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.proven
}

// down reports whether an outage has begun and no answer has come since.
func (h *health) down() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.all.since.IsZero()
}

// held returns the fault that stands, if no request may be sent now.
func (h *health) held(now time.Time) *fault.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Before(h.all.until) {
		return h.verdict(h.all, now)
	}
	return nil
}

// failed notes a failure, and returns what should become of its job.
func (h *health) failed(key questionKey, f *failure, now time.Time) *fault.Error {
	if !f.outage && !f.misset {
		return f.Error
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cause, h.all = f, h.prolong(h.all, f, now)

	own := h.prolong(h.unanswered[key], f, now)
	if h.unanswered == nil {
		h.unanswered = map[questionKey]outage{}
	} else if len(h.unanswered) >= maxUnanswered {
		maps.DeleteFunc(h.unanswered, func(_ questionKey, o outage) bool { return h.isOver(o, now) })
	}
	if _, known := h.unanswered[key]; known || len(h.unanswered) < maxUnanswered {
		h.unanswered[key] = own
	}
	if own.since.Before(h.all.since) {
		return h.verdict(own, now)
	}
	return h.verdict(h.all, now)
}

func (h *health) isOver(o outage, now time.Time) bool {
	return o.since.IsZero() || now.Sub(o.until) > max(h.patience, forgetAfter)
}

// prolong returns an outage as it stands after one more failure.
func (h *health) prolong(o outage, f *failure, now time.Time) outage {
	if h.isOver(o, now) {
		o.since = now
	}
	hold := max(f.retryAfter, min(max(now.Sub(o.since)/2, time.Second), longestHold))
	if f.misset {
		hold = missetHold
	} else if f.Code == fault.ModelRateLimited && f.retryAfter == 0 {
		hold = min(2*hold, longestHold) // refused requests may count against the limit too
	}
	return outage{o.since, now.Add(hold)}
}

func (h *health) verdict(o outage, now time.Time) *fault.Error {
	patience := h.patience
	if !h.proven && h.cause.Code != fault.ModelRateLimited {
		patience = min(patience, firstPatience)
	}
	switch {
	case h.cause.misset:
		return h.cause.Error
	case !o.since.IsZero() && now.Sub(o.since) >= patience:
		return h.cause.Retry()
	}
	return h.cause.After(o.until.Sub(now))
}

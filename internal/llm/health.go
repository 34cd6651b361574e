package llm

import (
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
)

// health keeps a whole batch from hammering an endpoint that is down, and
// decides how long its jobs wait before they start to fail.
type health struct {
	patience time.Duration

	mu     sync.Mutex
	proven bool      // it has answered
	since  time.Time // the start of the outage
	until  time.Time // nothing is sent before then
	cause  *failure
}

func (h *health) answered() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.proven, h.since = true, time.Time{}
}

// down reports whether an outage has begun and no answer has come since.
func (h *health) down() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.since.IsZero()
}

// held returns the fault that stands, if no request may be sent now.
func (h *health) held(now time.Time) *fault.Error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Before(h.until) {
		return h.verdict(now)
	}
	return nil
}

// failed notes a failure, and returns what should become of its job.
func (h *health) failed(f *failure, now time.Time) *fault.Error {
	if !f.outage && !f.misset {
		return f.Error
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.since.IsZero() || now.Sub(h.until) > max(h.patience, forgetAfter) {
		h.since = now
	}
	hold := max(f.retryAfter, min(max(now.Sub(h.since)/2, time.Second), longestHold))
	if f.misset {
		hold = missetHold
	} else if f.Code == fault.ModelRateLimited && f.retryAfter == 0 {
		hold = min(2*hold, longestHold) // refused requests may count against the limit too
	}
	h.cause, h.until = f, now.Add(hold)
	return h.verdict(now)
}

func (h *health) verdict(now time.Time) *fault.Error {
	patience := h.patience
	if !h.proven && h.cause.Code != fault.ModelRateLimited {
		patience = min(patience, firstPatience)
	}
	switch {
	case h.cause.misset:
		return h.cause.Error
	case !h.since.IsZero() && now.Sub(h.since) >= patience:
		return h.cause.Retry()
	}
	return h.cause.After(h.until.Sub(now))
}

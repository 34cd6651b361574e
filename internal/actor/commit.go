package actor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/fault"
)

// A mark is how far a job had come with its commits at some moment.
type mark struct{ commits, requests int }

func (g *Gate) mark() mark {
	g.mu.Lock()
	defer g.mu.Unlock()
	return mark{g.commits, len(g.requests)}
}

// setStir says what the requests from now on come from.
func (g *Gate) setStir(s stir) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stir = s
}

// carried counts all that the page has tried to send.
func (g *Gate) carried() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.traffic
}

// setOpen begins or ends a commit step.
func (g *Gate) setOpen(open bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open, g.lost = open, nil
}

// commit is called just before the input of a commit step, which must not be
// sent after an error. A job that is to be held has its network cut and may
// send the input, to show what would go out, unless it has a socket open.
func (g *Gate) commit() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.rules.Hold {
		if g.stopped = ErrHeld; g.sockets {
			return ErrHeld
		}
		return nil
	}
	g.commits, g.owed = g.commits+1, true
	return g.intend()
}

// halted returns why the job must stop at once: it is held, or its intent could not be stored.
func (g *Gate) halted() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if errors.Is(g.stopped, errSealed) {
		return nil // review says what went unanswered
	}
	return g.stopped
}

// refuse notes that the site has turned down what was sent since a mark.
func (g *Gate) refuse(since mark) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused = since == mark{} && g.stopped == nil && !slices.ContainsFunc(g.requests, func(r *request) bool { return !r.ended })
}

// review waits for the answers to the commits since a mark, and reports one
// that leaves the outcome in doubt. If the page has shown the outcome, a
// request that is still open or was called off does not.
func (g *Gate) review(ctx context.Context, since mark, timeout time.Duration, shown bool) error {
	deadline := time.Now().Add(timeout)
	for {
		if err := g.halted(); err != nil {
			return err
		}
		waiting, err := g.verdict(since, shown)
		if !waiting || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(poll / 10):
		}
	}
}

func reason(err error) string {
	if errors.Is(err, io.EOF) {
		return "the site closed the connection"
	}
	return err.Error()
}

func (g *Gate) verdict(since mark, shown bool) (waiting bool, doubt error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	sent := g.requests[since.requests:]
	taken := func(r *request) bool { return r.ended && r.err == nil && r.status < http.StatusBadRequest }
	ownTaken := slices.ContainsFunc(sent, func(r *request) bool { return r.own && taken(r) })
	// Beside a request that was taken, one that was not may be a mere report.
	forgiven := shown && slices.ContainsFunc(sent, taken)
	for _, r := range sent {
		switch {
		case taken(r), !r.own && ownTaken:
		case !r.ended:
			if waiting = true; !forgiven {
				doubt = fault.New(fault.Unconfirmed, "%s has had no answer", r.what)
			}
		case r.err != nil && (!forgiven || !errors.Is(r.err, context.Canceled)):
			return false, fault.New(fault.Unconfirmed, "%s got no answer: %s", r.what, reason(r.err)).Retry()
		case r.status >= http.StatusInternalServerError, r.err == nil && !forgiven:
			return false, fault.New(fault.Unconfirmed, "the site answered %s with %d %s", r.what, r.status, http.StatusText(r.status))
		}
	}
	if doubt == nil && g.lost != nil && !shown && len(sent) == 0 {
		doubt = fault.New(fault.Unconfirmed, "a request got no answer: %s", reason(g.lost)).Retry()
	}
	return waiting, doubt
}

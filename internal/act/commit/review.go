package commit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
)

// A Mark is how far a job had come with its commits at some moment. The zero Mark is before the first.
type Mark struct{ commits, requests int }

// Mark returns how far the job has come.
func (g *Gate) Mark() Mark {
	g.mu.Lock()
	defer g.mu.Unlock()
	return Mark{g.commits, len(g.requests)}
}

// Sent reports whether a commit's request has left since a mark.
func (g *Gate) Sent(since Mark) bool { return g.Mark().requests != since.requests }

// Posted reports whether the job has sent a commit other than a GET.
func (g *Gate) Posted() bool { return g.receipt(Mark{}).posted }

// FailedRequest names a request to the site that has failed since the last input, or returns "".
func (g *Gate) FailedRequest() (what string) {
	g.locked(func() { what = g.failed })
	return what
}

// owes reports whether a commit step has left the sending to a later one.
func (g *Gate) owes() (owed bool) {
	g.locked(func() { owed = g.owed })
	return owed
}

// Refuse notes that the site has turned down what was sent since a mark.
func (g *Gate) Refuse(since Mark) {
	g.locked(func() { g.refused = since == g.unsaved && g.stopped == nil && !anyOpen(g.requests) })
}

// goOn lets the job go on after the site has turned down what was sent since a mark. It reports false
// if that may have taken effect all the same.
func (g *Gate) goOn(since Mark) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped != nil || anyOpen(g.requests) || anyOpen(g.reads) {
		return false
	}
	if g.owed, g.refused = false, false; since == g.unsaved {
		g.unsaved, g.left = Mark{g.commits, len(g.requests)}, false
	}
	for _, v := range g.due {
		v.sent = v.File != nil // the next commit of the form must hold its values too
	}
	return true
}

func anyOpen(requests []*request) bool {
	return slices.ContainsFunc(requests, func(r *request) bool { return !r.ended })
}

// Review waits for the answers to the commits since a mark, and returns an error if one leaves the outcome in doubt.
// Shown is set if the page has shown success: a failed side request, with no value of the row, then raises no doubt.
func (g *Gate) Review(ctx context.Context, since Mark, timeout time.Duration, shown bool) error {
	for deadline := time.Now().Add(timeout); ; {
		if err := g.Halted(); err != nil {
			return err
		}
		waiting, err := g.verdict(since, shown)
		if !waiting || time.Now().After(deadline) {
			return err
		}
		if clock.Sleep(ctx, tab.Poll/10, nil) != nil {
			return context.Cause(ctx)
		}
	}
}

func reason(err error) string {
	if errors.Is(err, io.EOF) {
		return "the site closed the connection"
	}
	return err.Error()
}

func (r *request) taken() bool {
	return r.ended && r.err == nil && r.status < http.StatusBadRequest && r.reply.Refusal == ""
}

// sentSince returns the commits since a mark. For a commit step that has sent none, it returns its
// page loads or else its other GETs. The caller holds g.mu.
func (g *Gate) sentSince(since Mark) []*request {
	if sent := g.requests[since.requests:]; len(sent) > 0 || g.commits == since.commits {
		return sent
	}
	if loads := slices.DeleteFunc(slices.Clone(g.reads), func(r *request) bool { return !r.navigates }); len(loads) > 0 {
		return loads
	}
	return g.reads
}

// verdict reports whether a commit since a mark still awaits its answer, and why the outcome is in doubt, if it is.
func (g *Gate) verdict(since Mark, shown bool) (waiting bool, doubt error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	sent := g.sentSince(since)
	took := func(is func(*request) bool) bool {
		return slices.ContainsFunc(sent, func(r *request) bool { return r.taken() && is(r) })
	}
	for i, r := range sent {
		// Beside the request that the site took, one without a value of the row may be a mere report.
		beside := !r.carries && (took(func(other *request) bool { return other.carries }) && shown ||
			!r.own && took(func(other *request) bool { return other.own }) ||
			r.address != "" && shown && took(func(*request) bool { return true }))
		// A page may renew its token and send again, and a field may call off what it asked.
		resent := slices.ContainsFunc(sent[i+1:], func(later *request) bool { return later.taken() && later.what == r.what })
		lenient := beside || r.minor && !g.rules.Unmarked
		switch canceled := errors.Is(r.err, context.Canceled); {
		case r.taken(), beside && !r.own, r.socket && !r.ended && (beside || !r.marked):
		case !r.ended:
			if waiting = true; !beside {
				doubt = fault.New(fault.Unconfirmed, "%s has had no answer", r.what)
			}
		case r.err != nil && (!canceled || !lenient && !r.minor):
			return false, fault.New(fault.Unconfirmed, "%s got no answer: %s", r.what, reason(r.err)).Retry()
		case r.status < http.StatusInternalServerError && (canceled || lenient || resent):
		default:
			return false, fault.New(fault.Unconfirmed, "the site answered %s with %s", r.what, r.answer())
		}
	}
	return waiting, doubt
}

func (r *request) answer() string {
	if r.status < http.StatusBadRequest {
		return r.reply.Refusal
	}
	return tab.StatusText(r.status)
}

// A proof is how much of a commit has been seen to leave.
type proof int

const (
	// nothingSent also stands for requests that hold none of the values that are due.
	nothingSent proof = iota
	// maybeSent is a script's GET, a check or the like, which may be the commit or may only come before it.
	maybeSent
	partlySent
	allSent
)

// proof returns what has left since a mark, and a value that has not.
func (g *Gate) proof(since Mark) (proof, *value) {
	g.mu.Lock()
	defer g.mu.Unlock()
	sent := g.sentSince(since)
	var lacking *value
	if at := slices.IndexFunc(g.due, func(v *value) bool { return !v.sent && !v.Choice }); at >= 0 {
		lacking = g.due[at]
	}
	switch {
	case len(sent) == 0:
		return nothingSent, nil
	case lacking != nil && slices.ContainsFunc(sent, func(r *request) bool { return r.carries }):
		return partlySent, lacking
	case lacking != nil && sent[0].address != "":
		return nothingSent, nil
	case lacking != nil:
		return nothingSent, lacking
	case !slices.ContainsFunc(sent, func(r *request) bool { return !r.weak }):
		return maybeSent, nil
	}
	return allSent, nil
}

// unseen returns a value that the last click should have sent, and that no request has held.
func (g *Gate) unseen() (v *value) {
	g.locked(func() {
		if at := slices.IndexFunc(g.due, func(v *value) bool { return !v.seen && !v.sent && !v.Choice }); at >= 0 {
			v = g.due[at]
		}
	})
	return v
}

// A receipt sums up the answers to the commits since a mark.
type receipt struct {
	// status is the worst, or 0 if one of them has none.
	status int
	flags  string
	denied bool
	// posted is set if one was other than a GET, and pressed if one followed a click or a key.
	posted, pressed bool
}

func (g *Gate) receipt(since Mark) (sum receipt) {
	g.mu.Lock()
	defer g.mu.Unlock()
	lost := false
	for _, r := range g.sentSince(since) {
		sum.posted, sum.pressed = sum.posted || r.posts, sum.pressed || r.cause.kind == Submitted
		if r.own || r.carries || r.navigates {
			sum.status, sum.flags = max(sum.status, r.status), cmp.Or(r.reply.Flags, sum.flags)
			sum.denied = sum.denied || r.reply.Refusal != ""
			lost = lost || r.status == 0 && !r.minor
		} else if sum.status == 0 {
			sum.status = r.status
		}
	}
	if lost {
		sum.status = 0
	}
	return sum
}

// Package commit sees to it that a form is never sent twice, and that a job succeeds only if the site has taken it.
// The Gate stands between the page and the network. The Form tells it what each input is and which values should
// leave with it. The Judge weighs what the network and the page then show.
package commit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// ErrHeld means that a job has stopped before a commit, which was not sent.
var ErrHeld = errors.New("held before the commit")

var errSealed = fault.New(fault.Unconfirmed, "rote lets no further request of this job through")

// So much of a request's body, and of the JSON that answers it, is read.
const maxBodyRead, maxReplyRead = 16 << 20, 64 << 10

// Rules say what a Gate lets through.
type Rules struct {
	// Site is the job's URL.
	Site *url.URL
	// Repeatable makes no request a commit. Unmarked is set if the task has commits and marks none.
	Repeatable, Unmarked bool
	// Hold stops the job at its first commit.
	Hold bool
	// Approval, if set, is what the first commit must be.
	Approval Approval
	// Intend is called before each commit leaves. Its error keeps the commit in.
	Intend func() error
	// Sending, if set, is told of each request of a commit before it leaves. What it returns is told of the answer.
	Sending func(*wire.Request) (answered func(string))
	// MayOpen, if set, limits the pages that a tab can go to.
	MayOpen func(*url.URL) bool
}

// An Approval is the request that a person has agreed to.
type Approval interface {
	// Concerns reports whether a request goes to the same place.
	Concerns(*wire.Request) bool
	// Difference says how a request differs from it, or returns "".
	Difference(*wire.Request) string
}

// A Gate stands between an acting window and the network. No commit passes it before the job's intent is stored, and
// none after one has gone unanswered, so a page that tries again by itself sends nothing twice.
type Gate struct {
	rules Rules

	mu    sync.Mutex
	cause cause
	// open is set from a commit step's input until the step ends. Owed is set from then until its request has left,
	// which may take a later step, such as the answer to "Are you sure?".
	open, owed bool
	// intended is set once the intent is stored, and renewed while no click or key has followed that.
	intended, renewed bool
	// stopped is why no commit can pass.
	stopped error
	closed  bool
	// commits counts the commit steps begun, and requests holds the commits sent.
	commits  int
	requests []*request
	// reads are the plain GETs of the last commit step, which stand for its request if it has no other.
	reads []*request
	// values are all that the job has entered, and due those that the last click or key should send.
	values, due []*value
	// routine holds the requests that the page makes by itself.
	routine map[string]bool
	// uploading counts the open requests that a file has set off, and uploadFailure is set if one has failed.
	uploading     int
	uploadFailure error
	// left is set once something that could take effect has gone out since the intent.
	left bool
	// refused is set if the site has turned down the job's only commit.
	refused bool
	// unsaved is how far the job had come when it last went on after a refusal, with nothing saved until then.
	unsaved Mark
	// failed says which of the site's requests has failed since the last input.
	failed string
	// quiet is set while the page has asked for nothing since the last input.
	quiet bool

	// cut is set while a job that is to be held has no network. Held is the request at
	// which a job was stopped, and heldEarlier those that were kept in on the way there.
	cut         bool
	held        *Held
	heldEarlier []*Held
	// approved is set once a request has matched the approval.
	approved bool
}

// A request is one commit on its way.
type request struct {
	what string
	// address is set for a read, and cause is the input that led to it.
	address string
	cause   cause
	// own is set if it goes to the job's site, minor if a field sent it as it was filled, and marked if a commit step did.
	own, minor, marked       bool
	navigates, socket, posts bool
	// carries is set if it holds a value of the row, and weak if it may be only a check or a report before the real one.
	carries, weak bool

	ended  bool
	status int
	reply  wire.Reply
	err    error
}

// NewGate returns a Gate for one job.
func NewGate(rules Rules) *Gate { return &Gate{rules: rules, routine: map[string]bool{}} }

// Site returns the job's URL.
func (g *Gate) Site() *url.URL { return g.rules.Site }

// Intercept is a page.Interceptor.
func (g *Gate) Intercept(r *http.Request, send page.Send) (*http.Response, error) {
	if g.rules.MayOpen != nil && r.Header.Get("Sec-Fetch-Dest") == "document" && !g.rules.MayOpen(r.URL) {
		return nil, fault.New(fault.GoalNotReached, "%s is not one of the task's hosts", r.URL.Host)
	}
	if r.Header.Get("Upgrade") != "" {
		return g.openSocket(r, send)
	}
	var body []byte
	if r.Body != nil {
		body, r.Body = peekBody(r.Body, maxBodyRead)
	}
	q, own := wire.Parse(r, body, len(body) < maxBodyRead), wire.SameSite(r.URL.Host, g.rules.Site.Host)
	p, err := g.admit(q, own, r.Header.Get("Content-Type"))
	if err != nil && q.Navigates && g.Halted() != nil {
		// This answer leaves the filled form in its tab, for the screenshot.
		return &http.Response{StatusCode: http.StatusNoContent, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
	}
	if err != nil {
		return nil, err
	}
	if p.record != nil {
		// A GET that breaks a kept connection would be sent again. One with a body to rewind is not.
		r.Body = cmp.Or[io.ReadCloser](r.Body, io.NopCloser(strings.NewReader("")))
		if !q.Navigates {
			r.Header.Set("Accept-Encoding", "identity") // so that the answer can be read
		}
	}
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		g.mu.Lock()
		defer g.mu.Unlock()
		p.connected, g.left = true, g.left || p.record != nil || g.open && !q.Safe()
	}}))
	resp, err := send(r)
	var reply wire.Reply
	if err == nil && (p.record != nil || p.upload) {
		reply = readReply(q, resp)
	}
	if p.tell != nil {
		p.tell(answerText(resp, reply, err))
	}
	g.answered(q, p, resp, reply, err)
	return resp, err
}

// A pass lets one request out.
type pass struct {
	// record is nil for a request that is no commit, and no read of a commit step.
	record *request
	// watched is set for a script's request to the site that follows an input.
	watched, upload, connected bool
	// tell is what [Rules.Sending] has returned, or nil.
	tell func(answer string)
}

// answerText words what came back for a request.
func answerText(resp *http.Response, reply wire.Reply, err error) string {
	if err != nil {
		return "none: " + reason(err)
	}
	if said := cmp.Or(reply.Refusal, reply.Flags); said != "" {
		return tab.StatusText(resp.StatusCode) + ", with " + said
	}
	return tab.StatusText(resp.StatusCode)
}

// peekBody returns the start of a body, and a body that still gives all of it. An error shows when that is read.
func peekBody(body io.ReadCloser, limit int64) ([]byte, io.ReadCloser) {
	start, err := io.ReadAll(io.LimitReader(body, limit))
	rest := io.Reader(body)
	if err != nil {
		rest = brokenReader{err}
	}
	return start, struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), rest), body}
}

type brokenReader struct{ err error }

func (b brokenReader) Read([]byte) (int, error) { return 0, b.err }

func readReply(q *wire.Request, resp *http.Response) wire.Reply {
	if q.SignInRedirect(resp.Header) {
		return wire.Reply{Refusal: "a redirect to its sign-in page"}
	}
	kind, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	if !strings.HasSuffix(kind, "/json") && !strings.HasSuffix(kind, "+json") {
		return wire.Reply{}
	}
	var start []byte
	start, resp.Body = peekBody(resp.Body, maxReplyRead)
	return wire.ParseReply(start)
}

func (g *Gate) answered(q *wire.Request, p *pass, resp *http.Response, reply wire.Reply, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	status := 0
	if err == nil {
		status = resp.StatusCode
	}
	broke := err != nil && !errors.Is(err, context.Canceled)
	if p.upload {
		if g.uploading--; broke || status >= http.StatusBadRequest || reply.Refusal != "" {
			g.uploadFailure = fault.New(fault.Unconfirmed, "the site did not take the file that %s sent", q)
		}
	}
	if p.watched && (broke || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
		status == http.StatusUnauthorized) {
		g.failed = q.String()
	} else if g.failed == q.String() && status != 0 {
		g.failed = ""
	}
	r := p.record
	if r == nil {
		return
	}
	r.ended, r.err, r.status, r.reply = true, err, status, reply
	if r.address == "" && (r.own || r.carries || len(g.requests) == 1) &&
		(broke && p.connected || status >= http.StatusInternalServerError) {
		g.stopped = cmp.Or(g.stopped, error(errSealed))
	}
}

// intend stores the intent. It does so again for each commit, which keeps in that of a job that has been
// taken from its worker meanwhile. The caller holds g.mu, so requests wait.
func (g *Gate) intend() error {
	if g.stopped == nil && !g.renewed {
		g.stopped = g.rules.Intend()
		g.renewed = g.stopped == nil
		g.intended = g.intended || g.renewed
	}
	return g.stopped
}

// commit is called just before the input of a commit step, which must not be sent after an
// error. A job that is to be held has its network cut, and sends the input to show what would go out.
func (g *Gate) commit() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.open {
		g.commits, g.open, g.owed, g.reads, g.renewed = g.commits+1, true, true, nil, false
	}
	if g.cut = g.rules.Hold; g.cut {
		return nil
	}
	return g.intend()
}

// EndStep is called when a commit step is over.
func (g *Gate) EndStep() { g.locked(func() { g.open = false }) }

// setCause says what the requests from now on come from, and which values they should hold.
func (g *Gate) setCause(c cause, due []*value) {
	g.locked(func() {
		// The answer to a question sends what the step that opened it was to send.
		if g.cause, g.failed, g.quiet = c, "", true; !g.owed && !g.open {
			g.due, g.renewed = due, g.renewed && c.kind != Submitted
		}
	})
}

// ClearCause takes the requests from now on for the page's own.
func (g *Gate) ClearCause() { g.setCause(cause{}, nil) }

// locked runs f, which may use the gate's fields and those of its requests and values.
func (g *Gate) locked(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

// stop lets nothing more out, because of something that the page has done before it sent anything.
func (g *Gate) stop(reason error) {
	g.locked(func() {
		if g.stopped == nil {
			g.stopped, g.refused = reason, g.isFirst()
		}
	})
}

// isFirst reports whether nothing that may have been saved comes before the commit under way. The caller holds g.mu.
func (g *Gate) isFirst() bool {
	return len(g.requests) == g.unsaved.requests && g.commits <= g.unsaved.commits+1
}

// Halted returns why the job must stop at once, such as that it is held or that its intent could not be stored.
func (g *Gate) Halted() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if errors.Is(g.stopped, errSealed) {
		return nil // review says what went unanswered
	}
	return g.stopped
}

// Close lets nothing more through, and never stores an intent afterwards. It
// reports whether it is certain that no commit of the job took effect.
func (g *Gate) Close() (harmless bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	return !g.intended || g.refused || !g.left && !anyOpen(g.requests) && !anyOpen(g.reads)
}

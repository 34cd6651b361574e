package actor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/live"
)

// ErrHeld means that a job has stopped before its commit, and has sent none.
var ErrHeld = errors.New("held before the commit")

var errSealed = fault.New(fault.Unconfirmed, "rote lets no further request of this job through")

// Rules say what a Gate lets through.
type Rules struct {
	// Site is the job's URL.
	Site *url.URL
	// Unmarked makes a commit of every request other than GET that follows an action.
	Unmarked bool
	// Hold stops the job at its first commit.
	Hold bool
	// Intend is called once, before the first commit leaves. Its error keeps the commit in.
	Intend func() error
	// MayOpen, if set, limits the pages that a tab can go to.
	MayOpen func(*url.URL) bool
}

// A Gate stands between an acting window and the network. No commit passes it
// before the job's intent is stored, and none after one has gone unanswered,
// so a page that tries again by itself sends nothing twice.
type Gate struct {
	rules Rules

	mu   sync.Mutex
	stir stir
	// open is set during a commit step, and owed from its input until it has sent something.
	open, owed bool
	// intended is set once the intent is stored, and stopped is why no commit can pass.
	intended bool
	stopped  error
	closed   bool
	held     *Held
	// commits counts the commit steps begun, and requests holds the commits sent.
	commits  int
	requests []*request
	// traffic counts the requests and messages of every kind.
	traffic int
	// left is set once anything at all has gone out since the intent.
	left    bool
	sockets bool
	// refused is set if the site has turned down the job's only commit.
	refused bool
	// lost is a GET of the site that failed during a commit step.
	lost error
}

// A stir is what may be behind the requests that a page sends.
type stir int

const (
	// aside is the answer to a cookie banner, which is no part of the job's work.
	aside stir = iota - 1
	// loaded is the page's own doing.
	loaded
	// entered is a value that was given to a field, and submitted a click or a key.
	entered
	submitted
)

// A request is one commit on its way.
type request struct {
	what       string
	own, ended bool
	status     int
	err        error
}

// Held is the request that a job would have sent.
type Held struct {
	Method, URL, ContentType string
	// Body is its beginning.
	Body string
}

// NewGate returns a Gate for one job.
func NewGate(rules Rules) *Gate { return &Gate{rules: rules} }

// Intercept is a live.Interceptor.
func (g *Gate) Intercept(r *http.Request, send live.Send) (*http.Response, error) {
	if g.rules.MayOpen != nil && r.Header.Get("Sec-Fetch-Dest") == "document" && !g.rules.MayOpen(r.URL) {
		return nil, fault.New(fault.GoalNotReached, "%s is not one of the task's hosts", r.URL.Host)
	}
	commit, fresh, err := g.admit(r)
	if errors.Is(err, ErrHeld) && r.Header.Get("Upgrade-Insecure-Requests") != "" {
		// This answer leaves the filled form in its tab, for the screenshot.
		return &http.Response{StatusCode: http.StatusNoContent, Header: http.Header{}, Body: http.NoBody, Request: r}, nil
	}
	if err != nil {
		return nil, err
	}
	if fresh {
		// A GET that breaks a kept connection would be sent again. One with a body to rewind is not.
		r.Body = cmp.Or[io.ReadCloser](r.Body, io.NopCloser(strings.NewReader("")))
	}
	connected := false
	r = r.WithContext(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		g.mu.Lock()
		defer g.mu.Unlock()
		connected, g.left = true, g.left || g.intended
	}}))
	resp, err := send(r)

	g.mu.Lock()
	defer g.mu.Unlock()
	failed := err != nil && !errors.Is(err, context.Canceled)
	if commit == nil {
		if failed && fresh {
			g.lost = err
		}
		if err == nil && resp.StatusCode == http.StatusSwitchingProtocols && sameSite(r.URL, g.rules.Site) {
			if stream, ok := resp.Body.(io.ReadWriteCloser); ok {
				resp.Body = socket{stream, g}
			}
		}
		return resp, err
	}
	if commit.ended, commit.err = true, err; err == nil {
		commit.status = resp.StatusCode
	}
	if (commit.own || len(g.requests) == 1) && (failed && connected || commit.status >= http.StatusInternalServerError) {
		g.stopped = errSealed
	}
	return resp, err
}

// admit returns the record of r if it is a commit. Fresh is set for any other request of the site in a commit step.
func (g *Gate) admit(r *http.Request) (commit *request, fresh bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	own := sameSite(r.URL, g.rules.Site)
	safe := r.Method == http.MethodGet || r.Method == http.MethodHead || r.Method == http.MethodOptions
	g.sockets, g.traffic = g.sockets || r.Header.Get("Upgrade") != "", g.traffic+1
	counts := !safe && g.commitsBy(r, own)
	switch holding := errors.Is(g.stopped, ErrHeld); {
	case g.closed:
		return nil, false, errSealed
	case g.rules.Hold && counts || holding:
		if g.stopped = ErrHeld; g.held == nil && (counts || own && r.Header.Get("Upgrade-Insecure-Requests") != "") {
			g.held = hold(r)
		}
		return nil, false, ErrHeld
	case !safe && (g.stopped != nil || g.rules.Hold && !own && g.stir == entered):
		return nil, false, errSealed
	case !counts:
		return nil, g.open && g.intended && own && safe && r.Header.Get("Upgrade") == "", nil
	}
	if err := g.intend(); err != nil {
		return nil, false, err
	}
	commit = &request{what: r.Method + " " + r.URL.Path, own: own}
	g.requests, g.owed = append(g.requests, commit), g.owed && !own
	return commit, false, nil
}

// commitsBy reports whether a request other than GET is a commit.
func (g *Gate) commitsBy(r *http.Request, own bool) bool {
	// A commit step that only opens a question leaves the sending to the step that answers it.
	if due := g.open || (g.rules.Unmarked || g.owed) && g.stir > loaded; !due || g.stir == aside {
		return false
	}
	// Counters and error reports go to other sites at any keystroke, and mostly as plain text or with no body.
	kind := r.Header.Get("Content-Type")
	return own || (g.open || g.stir == submitted) && (r.Method != http.MethodPost || kind != "" && !strings.HasPrefix(kind, "text/p"))
}

func hold(r *http.Request) *Held {
	const most = 8 << 10
	held := &Held{Method: r.Method, URL: r.URL.String(), ContentType: r.Header.Get("Content-Type")}
	if r.Body != nil {
		body, _ := io.ReadAll(io.LimitReader(r.Body, most)) // a part of it is still worth showing
		held.Body = string(body)
	}
	return held
}

func sameSite(a, b *url.URL) bool {
	site := func(u *url.URL) string {
		domain, _ := publicsuffix.EffectiveTLDPlusOne(u.Hostname()) // none for an address or a bare name
		return strings.ToLower(cmp.Or(domain, u.Hostname()))
	}
	return site(a) == site(b)
}

// intend stores the intent, once. The caller holds g.mu, so requests wait meanwhile.
func (g *Gate) intend() error {
	if g.stopped == nil && !g.intended {
		g.stopped = g.rules.Intend()
		g.intended = g.stopped == nil
	}
	return g.stopped
}

// Close lets nothing more through, and never stores an intent afterwards. It
// reports whether it is certain that no commit of the job took effect.
func (g *Gate) Close() (harmless bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	flying := slices.ContainsFunc(g.requests, func(r *request) bool { return !r.ended })
	return !g.intended || g.refused || !g.left && !g.sockets && !flying
}

// Lone reports whether the job has made no more than one commit.
func (g *Gate) Lone() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.commits == 1 || g.commits == 0 && len(g.requests) <= 1
}

// Held returns the request that was kept in, or nil if there was none to see.
func (g *Gate) Held() *Held {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.held
}

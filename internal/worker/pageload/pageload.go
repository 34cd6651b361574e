// Package pageload loads a job's pages, over plain HTTP or in the browser, under robots.txt, the host's rate and the
// task's login. A Target chooses between the two engines.
package pageload

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/internal/worker/login"
)

// The engines of a result.
const (
	HTTP    = "http"
	Browser = "browser"
)

// A Page is one that loaded with a status of success.
type Page struct {
	*dom.Page
	// Raw is set if it was parsed from its HTML, and no script has run.
	Raw bool
	// NotHTML is set for a reply in another format, such as JSON. It is Raw, and a browser can add nothing to it.
	NotHTML bool
	// IsDocument is set for a PDF, a docx or an xlsx.
	IsDocument bool
	// CutShort says what the page lacks, such as all past the limit at which scrolling stopped.
	CutShort string
	// Validators are those of a Raw page's reply.
	Validators Validators
	// Fetches is set if its scripts made requests. traffic holds them, if the load was recorded.
	Fetches bool
	traffic *browser.Traffic
	// began is when the browser was asked for it.
	began time.Time
	// Foreign and Study are as in [browser.Rendered].
	Foreign bool
	Study   *skip.Load
	// Photo is set if the load was to take one.
	Photo *browser.Photo
	// unmasked is the page with its login's tokens left in. It is nil with no login.
	unmasked *dom.Page
	// anonymous is set if it looks signed out, though the session works.
	anonymous bool
	// maybeNotHTML is set if what the browser shows may be its own view of another format.
	maybeNotHTML bool
}

// Engine says how the page was loaded.
func (p *Page) Engine() string {
	if p.Raw {
		return HTTP
	}
	return Browser
}

// Tree is nil for no page.
func (p *Page) Tree() *dom.Page {
	if p == nil {
		return nil
	}
	return p.Page
}

// Unmasked returns the page with its login's tokens, which its links may need. It is not for a prompt or a sample.
func (p *Page) Unmasked() *dom.Page { return cmp.Or(p.unmasked, p.Page) }

// A Loader is safe for concurrent use.
type Loader struct {
	hosts   *polite.Hosts
	client  *fetch.Client
	browser *browser.Pool
	logins  *login.Manager
}

// New returns a Loader.
func New(hosts *polite.Hosts, client *fetch.Client, pool *browser.Pool, logins *login.Manager) *Loader {
	return &Loader{hosts, client, pool, logins}
}

// Fetch loads a page over plain HTTP.
func (l *Loader) Fetch(ctx context.Context, job *queue.Job, url string) (*Page, error) {
	return l.fetchSince(ctx, job, url, Validators{})
}

// fetchSince asks for the page only if it has changed, unless since is zero. See [Target.Unchanged].
func (l *Loader) fetchSince(ctx context.Context, job *queue.Job, url string, since Validators) (*Page, error) {
	return l.signedIn(ctx, job, url, func(s *login.Session) (p *Page, err error) {
		x := &exchange{since: since, session: s}
		err = l.get(ctx, job, url, x, func(r *fetch.Response) (err error) {
			if !r.LostBody {
				r.URL = withFragment(r.URL, url)
			}
			if p, err = parse(ctx, url, r); err == nil {
				p.Validators = x.got
				p.SetNextLink(r.Redact(nextLink(r.Header)))
			}
			return err
		})
		return p, err
	})
}

// withFragment returns the address that a request has ended at. A browser keeps the fragment through a redirect, and a
// script may go by it.
func withFragment(final, asked string) string {
	if _, fragment, ok := strings.Cut(asked, "#"); ok && !strings.Contains(final, "#") {
		return final + "#" + fragment
	}
	return final
}

// Download returns a file's bytes, and its address after redirects. It uses no login.
func (l *Loader) Download(ctx context.Context, job *queue.Job, url string) (file []byte, final string, err error) {
	err = l.get(ctx, job, url, nil, func(r *fetch.Response) error {
		file, final = bytes.Clone(r.Body), r.URL
		return nil
	})
	return file, final, err
}

// begin waits until the host's rules allow the page to be loaded.
func (l *Loader) begin(ctx context.Context, job *queue.Job, url string) (*polite.Visit, error) {
	asking := polite.Job{ID: job.ID, Batch: job.Batch, Task: job.Task, OneHost: job.OneHost, Visits: &job.Visits, Idle: job.Idle}
	return l.hosts.Begin(ctx, asking, url)
}

// get calls use if the request succeeds. The body is as it was sent, and must not be kept.
func (l *Loader) get(ctx context.Context, job *queue.Job, url string, x *exchange, use func(*fetch.Response) error) error {
	v, err := l.begin(ctx, job, url)
	if err != nil {
		return err
	}
	request := v.Request(ctx)
	request.Raw = true
	x.ask(&request, v)
	if err := addBody(ctx, v, job, &request); err != nil {
		return cmp.Or(v.Done(ctx, 0, nil), err)
	}
	response, err := l.client.Get(ctx, request)
	if err != nil {
		return cmp.Or(v.Done(ctx, 0, nil), err)
	}
	defer response.Release()
	if err := x.answered(&request, response); err != nil {
		return cmp.Or(v.Done(ctx, response.Status, response.Header), err)
	}
	if err = done(ctx, v, response.Status, response.Header); err != nil {
		return refusal(err, response)
	}
	return use(response)
}

// Render loads a page in the browser. What turns out to be no HTML is loaded again over plain HTTP, and is NotHTML.
func (l *Loader) Render(ctx context.Context, job *queue.Job, url string, scroll bool) (*Page, error) {
	return l.renderWith(ctx, job, url, renderOptions{scroll: scroll})
}

type renderOptions struct {
	scroll, record, photograph, study bool
	omit                              *skip.Omission
}

func (l *Loader) renderWith(ctx context.Context, job *queue.Job, url string, o renderOptions) (*Page, error) {
	if hasBody(job, url) {
		return l.Fetch(ctx, job, url)
	}
	p, err := l.signedIn(ctx, job, url, func(s *login.Session) (*Page, error) { return l.render(ctx, job, url, o, s) })
	if fault.Is(err, fault.NotAPage) || fault.Is(err, fault.NoBrowser) || err == nil && p != nil && p.maybeNotHTML {
		if other, otherErr := l.Fetch(ctx, job, url); other != nil && other.NotHTML || isFinal(otherErr) || waits(otherErr) {
			return other, otherErr
		}
	}
	return p, err
}

// RenderAs loads a page in the browser with the given session, which it does not renew.
func (l *Loader) RenderAs(ctx context.Context, job *queue.Job, url string, s *login.Session) (*dom.Page, error) {
	p, err := l.render(ctx, job, url, renderOptions{}, s)
	return p.Tree(), err
}

func (l *Loader) render(ctx context.Context, job *queue.Job, url string, o renderOptions, s *login.Session) (*Page, error) {
	v, err := l.begin(ctx, job, url)
	if err != nil {
		return nil, err
	}
	visit := browserVisit(ctx, job, v, url, s.State)
	visit.Scroll, visit.Record, visit.Photograph = o.scroll, o.record, o.photograph
	visit.Study, visit.Omit = o.study, o.omit
	began := time.Now()
	rendered, err := l.browser.Render(ctx, visit)
	if err != nil {
		return nil, cmp.Or(v.Done(ctx, 0, nil), err)
	}
	if err := done(ctx, v, rendered.Status, rendered.Header); err != nil {
		return nil, err
	}
	next := nextLink(rendered.Header)
	if v.Redact != nil {
		next = v.Redact(next)
	}
	rendered.Page.SetNextLink(next)
	other := mayBeOtherFormat(rendered.Header.Get("Content-Type"), rendered.Page)
	return &Page{
		Page: rendered.Page, CutShort: rendered.CutShort, maybeNotHTML: other,
		Fetches: rendered.Fetches, traffic: rendered.Traffic, Photo: rendered.Photo,
		Foreign: rendered.Foreign, Study: rendered.Study, began: began,
	}, nil
}

// An Opening asks for a page in a window that stays open.
type Opening struct {
	URL   string
	State *page.State
	Hooks browser.Hooks
	// SignIn accepts a 401 or a 403, with which some sites send their sign-in form.
	SignIn bool
	// Opened is given the window before the page loads. The caller must close it, even if loading fails.
	Opened func(*browser.Window)
}

// Open loads a page in a new window.
func (l *Loader) Open(ctx context.Context, job *queue.Job, o Opening) error {
	v, err := l.begin(ctx, job, o.URL)
	if err != nil {
		return err
	}
	window, err := l.browser.Open(ctx, browserVisit(ctx, job, v, o.URL, o.State), o.Hooks)
	if err != nil {
		return cmp.Or(v.Done(ctx, 0, nil), err)
	}
	o.Opened(window)
	status, header, err := window.Goto(ctx, o.URL)
	if err != nil {
		return cmp.Or(v.Done(ctx, 0, nil), err)
	}
	if o.SignIn && (status == http.StatusUnauthorized || status == http.StatusForbidden) {
		return v.Done(ctx, status, header)
	}
	return done(ctx, v, status, header)
}

func browserVisit(ctx context.Context, job *queue.Job, v *polite.Visit, url string, state *page.State) browser.Visit {
	reuse := job.Task.Name
	if login := job.Task.Login; login != nil {
		reuse += "\n" + login.Name
	}
	return browser.Visit{
		URL: url, Scroll: job.Task.Scroll, State: state, Idle: job.Idle, Follow: v.Follow(ctx), Reuse: reuse,
		Header: v.Header, Locale: v.Locale, TimeZone: v.TimeZone, Proxy: v.Proxy, Redact: v.Redact,
	}
}

func (l *Loader) signedIn(ctx context.Context, job *queue.Job, url string,
	load func(*login.Session) (*Page, error)) (p *Page, err error) {
	anonymous, err := l.logins.Load(ctx, job, url, func(s *login.Session) (_ *dom.Page, err error) {
		if p, err = load(s); p == nil {
			return nil, err
		}
		if s.State != nil {
			p.unmasked, p.Page = p.Page, s.Mask(p.Page)
		}
		if p.IsDocument { // it shows no sign of a session, and a sign-in page is no document
			return nil, err
		}
		return p.Unmasked(), err
	}, func() {})
	if err != nil || p == nil {
		return nil, err
	}
	p.anonymous = anonymous
	return p, nil
}

// Mask takes the tokens of a job's login out of a page that was read from an open window. Other pages come without them.
func (l *Loader) Mask(ctx context.Context, job *queue.Job, p *dom.Page) (*dom.Page, error) {
	s, err := l.logins.Current(ctx, job)
	if err != nil {
		return nil, err
	}
	return s.Mask(p), nil
}

// done ends a visit with the site's answer, and returns the fault of a status that is no success.
func done(ctx context.Context, v *polite.Visit, status int, header http.Header) error {
	return cmp.Or(v.Done(ctx, status, header), statusFault(status, header))
}

func statusFault(status int, header http.Header) error {
	if status < http.StatusMultipleChoices {
		return nil
	}
	code := fault.BadStatus
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		code = fault.NotFound
	case status == http.StatusUnauthorized:
		code = fault.LoginWall
	case status == http.StatusForbidden || header.Get("Cf-Mitigated") == "challenge":
		code = fault.Blocked
	}
	err := fault.New(code, "the site answered %d %s", status, http.StatusText(status))
	err.Transient = code == fault.BadStatus && (status >= http.StatusInternalServerError || status == http.StatusRequestTimeout)
	return err
}

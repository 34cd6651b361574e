package worker

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/browser"
)

// The engines of a result.
const (
	overHTTP  = "http"
	inBrowser = "browser"
)

// A page is one that loaded with a status of success.
type loadedPage struct {
	*dom.Page
	// raw is set if it was parsed from its HTML, and no script has run.
	raw bool
	// cutShort names the limit at which scrolling stopped.
	cutShort string
	// unchecked is set if it lacks the login's check, though the session works.
	unchecked bool
}

func (p *loadedPage) engine() string {
	if p.raw {
		return overHTTP
	}
	return inBrowser
}

// tree is nil for no page.
func (p *loadedPage) tree() *dom.Page {
	if p == nil {
		return nil
	}
	return p.Page
}

// fetch loads a page over plain HTTP, with the manners and the login of the job's task.
func (w *Worker) fetch(ctx context.Context, job *queue.Job, url string) (*loadedPage, error) {
	return w.signedIn(ctx, job, url, func(s *session) (*loadedPage, error) { return w.fetchWith(ctx, job, url, s) }, nil)
}

func (w *Worker) fetchWith(ctx context.Context, job *queue.Job, url string, s *session) (*loadedPage, error) {
	v, err := w.hosts.Visit(ctx, job, url)
	if err != nil {
		return nil, err
	}
	request := v.Request(ctx)
	request.Jar = s.cookies()
	response, err := w.client.Get(ctx, request)
	if err != nil {
		return nil, cmp.Or(v.Done(ctx, 0, nil), err)
	}
	defer response.Release()
	if err := cmp.Or(v.Done(ctx, response.Status, response.Header), statusFault(response.Status, response.Header)); err != nil {
		return nil, err
	}
	// A browser keeps the fragment through a redirect, and a script may go by it.
	final := response.URL
	if _, fragment, ok := strings.Cut(url, "#"); ok && !strings.Contains(final, "#") {
		final += "#" + fragment
	}
	return &loadedPage{Page: dom.Parse(final, string(response.Body)), raw: true}, nil
}

// render loads a page in the browser, with the manners and the login of the job's task.
func (w *Worker) render(ctx context.Context, job *queue.Job, url string, scroll bool) (*loadedPage, error) {
	return w.signedIn(ctx, job, url, func(s *session) (*loadedPage, error) { return w.renderWith(ctx, job, url, scroll, s) }, nil)
}

func (w *Worker) renderWith(ctx context.Context, job *queue.Job, url string, scroll bool, s *session) (*loadedPage, error) {
	v, err := w.hosts.Visit(ctx, job, url)
	if err != nil {
		return nil, err
	}
	rendered, err := w.browser.Render(ctx, browser.Visit{
		URL: url, Scroll: scroll, Reuse: job.Task.Name, Idle: job.Idle, State: s.state(), Follow: v.Follow(ctx),
		Header: v.Header, Locale: v.Locale, TimeZone: v.TimeZone, Proxy: v.Proxy, Redact: v.Redact,
	})
	if err != nil {
		return nil, cmp.Or(v.Done(ctx, 0, nil), err)
	}
	if err := cmp.Or(v.Done(ctx, rendered.Status, rendered.Header), statusFault(rendered.Status, rendered.Header)); err != nil {
		return nil, err
	}
	return &loadedPage{Page: rendered.Page, cutShort: rendered.CutShort}, nil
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
	err.Passing = code == fault.BadStatus && (status >= http.StatusInternalServerError || status == http.StatusRequestTimeout)
	return err
}

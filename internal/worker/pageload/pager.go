package pageload

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/web/browser"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/polite"
	"github.com/rote/rote/internal/worker/login"
)

// A Pager is a listing that stays open in the browser, so that its Next can be pressed.
type Pager struct {
	loader *Loader
	job    *queue.Job
	url    string
	window *browser.Window
	// visit is the host's leave for the last press, until its page has been read.
	visit *polite.Visit
}

// OpenPager loads a page under the task's login, with every request passing through intercept. Close it afterwards.
func (l *Loader) OpenPager(ctx context.Context, job *queue.Job, url string, intercept page.Interceptor) (*Pager, error) {
	p := &Pager{loader: l, job: job, url: url}
	_, err := l.logins.Load(ctx, job, url, func(s *login.Session) (*dom.Page, error) {
		opened := func(w *browser.Window) { p.window = w }
		err := l.Open(ctx, job, Opening{URL: url, State: s.State, Hooks: browser.Hooks{Intercept: intercept}, Opened: opened})
		if err != nil {
			return nil, err
		}
		shown, err := p.window.Read(ctx, false)
		if err != nil {
			return nil, err
		}
		return shown.Page, nil
	}, func() { p.Close(ctx) })
	if err == nil && p.window == nil {
		err = fault.New(fault.LoginWall, "the session ended while the listing was opened").Retry()
	}
	if err != nil {
		p.Close(ctx)
		return nil, err
	}
	return p, nil
}

// Close discards the window.
func (p *Pager) Close(ctx context.Context) {
	_ = p.done(ctx, 0, nil) // with no status there is no error
	if p.window != nil {
		p.window.Close()
		p.window = nil
	}
}

func (p *Pager) done(ctx context.Context, status int, header http.Header) error {
	v := p.visit
	if p.visit = nil; v == nil {
		return nil
	}
	return done(ctx, v, status, header)
}

// Press clicks the control that choose finds, and counts against the host's rate as a page does.
func (p *Pager) Press(ctx context.Context, choose func(*dom.Page) dom.Node) (pressed bool, err error) {
	const tries = 5
	for range tries {
		var view *page.View
		if view, err = p.window.Look(ctx); err != nil {
			return false, err
		}
		control := choose(view.Page)
		if !control.OK() {
			return false, p.done(ctx, 0, nil)
		}
		if p.visit == nil {
			if p.visit, err = p.loader.begin(ctx, p.job, p.url); err != nil {
				return false, err
			}
		}
		err = p.window.Do(ctx, page.Input{Method: page.Click, Node: control})
		// A banner over the control is not answered, since that would agree to something.
		if _, blocked := errors.AsType[*page.ObstacleError](err); blocked {
			err = p.window.ClickBeneath(ctx, control)
		}
		if !errors.Is(err, page.ErrStale) {
			break
		}
	}
	return err == nil, err
}

// Read captures the page once it has settled and busy is false, or else says why it may not be whole.
func (p *Pager) Read(ctx context.Context, busy func() bool) (_ *dom.Page, cutShort string, err error) {
	shown, err := p.window.Read(ctx, p.job.Task.Scroll)
	waited := false
	for limit := time.Now().Add(fetch.Timeout); err == nil && busy(); waited = true {
		var what string
		if what, err = p.window.Busy(ctx, 0); what == "" { // the request is one that stays open for updates
			break
		}
		if time.Now().After(limit) {
			return nil, "", fault.New(fault.PageTimeout, "the page still waited for %s after %v", what, fetch.Timeout).Retry()
		}
		err = clock.Sleep(ctx, 100*time.Millisecond, nil)
	}
	if err == nil && waited {
		shown, err = p.window.Read(ctx, p.job.Task.Scroll)
	}
	if err != nil {
		return nil, "", cmp.Or(p.done(ctx, 0, nil), err)
	}
	return shown.Page, shown.CutShort, p.done(ctx, shown.Status, shown.Header)
}

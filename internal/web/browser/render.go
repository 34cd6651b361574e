package browser

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/target"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/weburl"
)

// Rendered is a page as the browser showed it, whatever the status.
type Rendered struct {
	Page   *dom.Page
	Status int
	Header http.Header
	// URL is the address after redirects.
	URL string
	// CutShort names the limit at which scrolling stopped, if it did not reach the end.
	CutShort string
	// Fetches is set if its scripts made requests. Traffic is nil unless the visit was to record it.
	Fetches bool
	Traffic *Traffic
	// Foreign is set if it loaded another site's script. Study is nil unless the visit studied it or omitted scripts.
	Foreign bool
	Study   *skip.Load
	// Photo is nil unless the visit was to take it.
	Photo *Photo
}

// Render loads a page, waits until it has settled, and captures it. The error
// is a *fault.Error, unless ctx was canceled.
func (p *Pool) Render(ctx context.Context, v Visit) (*Rendered, error) {
	if err := p.admit(ctx, v.Idle); err != nil {
		return nil, explain(err)
	}
	defer p.leave()
	w, err := p.windowFor(v)
	if err != nil {
		return nil, explain(err)
	}
	r, err := p.renderIn(ctx, w, v)
	if !errors.Is(err, errNotPlain) {
		return r, explain(err)
	}
	if w, err = p.newReader(v); err != nil {
		return nil, explain(err)
	}
	w.plain = plainOff
	r, err = p.renderIn(ctx, w, v)
	return r, explain(err)
}

// renderIn keeps the window for a later visit, or disposes of it.
func (p *Pool) renderIn(ctx context.Context, w *Window, v Visit) (*Rendered, error) {
	w.shown[v.URL] = true
	late := fault.New(fault.PageTimeout, "the page did not load within %v", v.timeout()).Retry()
	ctx, cancel := context.WithTimeoutCause(ctx, v.timeout(), late)
	defer cancel()
	rendered, scripted, err := w.render(ctx, v)
	if err == nil && w.key != "" && w.clear(ctx, rendered, scripted) {
		p.keep(w)
	} else {
		w.dispose()
	}
	return rendered, err
}

// windowFor returns a spare window that fits the visit, or else a new one.
func (p *Pool) windowFor(v Visit) (*Window, error) {
	key := v.key()
	// A page that is loaded again, as for an audit, shares nothing with its first load.
	w := p.take(func(w *Window) bool {
		_, err := w.first()
		return err == nil && w.key == key && !w.shown[v.URL] && !w.isOld()
	})
	if w != nil {
		return w, nil
	}
	return p.newReader(v)
}

func (p *Pool) newReader(v Visit) (*Window, error) {
	b := lean
	if v.Scroll || v.Photograph { // some lazy loaders give an image its address only after it has loaded
		b = full
	}
	w, err := p.newWindow(b, v, nil)
	if err == nil {
		w.key = v.key()
	}
	return w, err
}

// isOld reports whether the window's cache may hold a script that its site should be asked about again.
func (w *Window) isOld() bool { return time.Since(w.opened) > maxAssetAge }

// key is the same for visits that may read in one window, and empty for one that shares none.
func (v Visit) key() string {
	if v.Reuse == "" || v.Record || v.Study || v.Photograph {
		return ""
	}
	state, _ := json.Marshal([]any{v.State, v.Omit}) // plain values
	return fmt.Sprintf("%s %t %x", v.audience(), v.Scroll, sha256.Sum256(state))
}

// audience is the same for visits that a site cannot tell apart but by their cookies and storage.
func (v Visit) audience() string {
	return fmt.Sprintf("%q", []any{v.Reuse, v.Locale, v.TimeZone, v.Proxy, v.Header, origin(v.URL)})
}

// origin returns the scheme, host and port of a URL.
func origin(address string) string {
	u, err := weburl.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func (w *Window) render(ctx context.Context, v Visit) (r *Rendered, scripted bool, err error) {
	t, err := w.first()
	if err != nil {
		return nil, false, err
	}
	if err := t.ready(ctx); err != nil {
		return nil, false, err
	}
	if err := t.leave(ctx, v.URL); err != nil {
		return nil, false, err
	}
	t.checkNavigations(v.Follow)
	if err := t.navigate(ctx, v.URL); err != nil {
		return nil, false, err
	}
	if w.plain == plainOn {
		if r, err = t.readOrReopen(ctx, v); r != nil || err != nil {
			return r, false, err
		}
	}
	if scripted, err = t.settle(ctx, thorough); err != nil {
		return nil, false, err
	}
	if scripted && t.minimized {
		// To the page, this is a tab that was opened in the background and is now looked at.
		if err := cmp.Or(t.minimize(ctx, false), t.watcher(ctx, t.main, nil, "shown")); err != nil && !refused(err) {
			return nil, false, err
		}
		if _, err = t.settle(ctx, thorough); err != nil {
			return nil, false, err
		}
	}
	if r, err = t.read(ctx, v.Scroll); err == nil && v.Photograph {
		r.Photo, err = t.photograph(ctx, r.Page)
	}
	// The first page does not count, so that a window which gets no other is spared the try.
	if err == nil && w.plain == plainUntried && t.minimized && v.Omit == nil {
		t.tryPlain(ctx, r)
	}
	return r, scripted, err
}

// leave has the tab show a blank page if it shows address, since another fragment alone would load nothing.
func (t *tab) leave(ctx context.Context, address string) error {
	var shown string
	if t.locked(func() { shown = t.shown.url }); shown == "" || shown == blank || !strings.Contains(address, "#") {
		return nil
	}
	err := t.navigate(ctx, blank)
	t.locked(func() { t.commits = 0 })
	return err
}

// minimize stops or resumes the drawing of the tab. Drawing is half of what a
// page costs, and only scripts can tell whether it has happened.
func (t *tab) minimize(ctx context.Context, minimized bool) error {
	browser := t.window.process.session
	window, err := ask(ctx, browser, cdpbrowser.GetWindowForTarget,
		cdpbrowser.GetWindowForTargetParams{TargetID: target.ID(t.main)})
	if err != nil {
		return err
	}
	bounds := &cdpbrowser.Bounds{WindowState: "normal"}
	if minimized {
		bounds.WindowState = "minimized"
	}
	t.minimized = minimized
	return do(ctx, browser, cdpbrowser.SetWindowBounds,
		cdpbrowser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: bounds})
}

// read captures a settled page for extraction.
func (t *tab) read(ctx context.Context, scroll bool) (*Rendered, error) {
	d, err := t.document()
	if err != nil {
		return nil, err
	}
	r := &Rendered{Status: d.status, Header: d.header, URL: d.url}
	if d.broken != "" {
		// An error status with no body: what the browser shows is not the site's.
		r.Page = dom.NewBuilder(d.url).Page()
		return r, nil
	}
	if scroll {
		if r.CutShort, err = t.scroll(ctx); err != nil {
			return nil, err
		}
	}
	if r.Page, err = t.capture(ctx, d.url, false); err != nil {
		return nil, err
	}
	t.locked(func() { r.Fetches, r.Foreign = t.traffic.fetches, t.traffic.foreign })
	switch v := t.window.visit; {
	case v.Record:
		r.Traffic, err = t.recorded(ctx, d)
	case v.Study || v.Omit != nil:
		r.Study, err = t.study(ctx, d)
	}
	return r, err
}

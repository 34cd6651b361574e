package browser

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/skip"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/weburl"
)

const (
	viewportWidth, viewportHeight = 1280, 900
	maxTabs                       = 16
)

var errTabClosed = fault.New(fault.BrowserCrashed, "the tab was closed").Retry()

// A Visit is one job's use of the browser.
type Visit struct {
	URL string
	// Scroll loads lazy lists and images to their end.
	Scroll bool
	// Record keeps the page's Traffic. Such a visit shares no tab, and so nothing comes from a cache.
	Record bool
	// Study has Render say what the page's scripts did. Such a visit shares no tab.
	Study bool
	// Omit, if set, names scripts that the page gets empty.
	Omit *skip.Omission
	// Photograph adds a Photo to what Render gives. Such a visit loads images, and shares no tab.
	Photograph bool
	// Reuse lets visits with the same key, and the same settings below, share scripts and style sheets. Those that read
	// share a tab that is cleared between them, if they have the same State too. With none, the visit shares nothing.
	Reuse string
	// Header is sent to the URL's host, and to no other.
	Header http.Header
	// Locale is such as "de-CH", and TimeZone such as "Europe/Zurich".
	Locale, TimeZone string
	Proxy            *url.URL
	// Redact, if set, takes the secrets of Header and Proxy out of every capture.
	Redact func(string) string
	// Follow, if set, is asked before each redirect or navigation of the page, and its error ends the visit.
	Follow func(to *url.URL) error
	// State signs the window in.
	State *page.State
	// Idle, if set, is given the wait for a free tab to run.
	Idle func(wait func())
}

// timeout is how long one call may take. The slowest is a scroll to the end of a list.
func (v Visit) timeout() time.Duration {
	if v.Scroll {
		return fetch.Timeout + scrollLimit
	}
	return fetch.Timeout
}

// A Window has cookies, storage and a cache of its own, and one or more tabs. One job uses it at a time.
type Window struct {
	pool     *Pool
	instance *instance
	process  *process
	proxy    *proxy
	id       cdp.BrowserContextID
	visit    Visit
	// hooks is nil in a window that only reads.
	hooks *Hooks

	// For reuse: the pages that it has shown, whether any ran scripts, and its end if it stays spare.
	key      string
	scripted bool
	shown    map[string]bool
	opened   time.Time
	expiry   *time.Timer
	plain    plainMode
	// loan is nil unless the window may pass from one acting job to another.
	loan *loan
	// touched is set once its job has sent a page any input.
	touched atomic.Bool

	mu         sync.Mutex
	tabs       []*tab // the current one last
	frames     map[cdp.FrameID]bool
	downloads  []*download
	downloaded float64
}

func (p *Pool) newWindow(b build, v Visit, hooks *Hooks) (*Window, error) {
	l, proc, err := p.acquire(b)
	if err != nil {
		return nil, err
	}
	w := &Window{pool: p, instance: l, process: proc, visit: v, hooks: hooks, shown: map[string]bool{},
		frames: map[cdp.FrameID]bool{}, opened: time.Now()}
	var intercept page.Interceptor
	if hooks != nil {
		intercept = hooks.Intercept
	}
	if intercept != nil && v.Reuse != "" {
		intercept = p.assets.sharing(v.audience(), w.touched.Load, intercept)
	}
	if w.proxy, err = startProxy(p.config.Guard, p.transport, v.Proxy, withHeader(v, intercept)); err != nil {
		p.release(l)
		return nil, err
	}
	if err := w.open(); err != nil {
		w.dispose()
		return nil, err
	}
	return w, nil
}

func withHeader(v Visit, next page.Interceptor) page.Interceptor {
	site, err := weburl.Parse(v.URL)
	if len(v.Header) == 0 || err != nil {
		return next
	}
	header := http.Header{}
	for name, values := range v.Header {
		header[http.CanonicalHeaderKey(name)] = values
	}
	return func(r *http.Request, send page.Send) (*http.Response, error) {
		if guard.SameAudience(site, r.URL) {
			maps.Copy(r.Header, header)
		}
		if next == nil {
			return send(r)
		}
		return next(r, send)
	}
}

func (w *Window) open() error {
	made, err := manage(w.process, target.CreateBrowserContext, target.CreateBrowserContextParams{
		ProxyServer: "http://" + w.proxy.listener.Addr().String(), ProxyBypassList: "<-loopback>",
	})
	if err != nil {
		return err
	}
	w.id = made.BrowserContextID
	w.process.mu.Lock()
	w.process.windows[w.id] = w
	w.process.mu.Unlock()
	downloads := cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: w.id, EventsEnabled: new(true)}
	if w.hooks != nil {
		downloads.Behavior, downloads.DownloadPath = "allowAndName", w.downloadDir()
	}
	post(w.process.session, cdpbrowser.SetDownloadBehavior, downloads)
	if err := w.restoreCookies(); err != nil {
		return err
	}
	// The browser attaches the tab, which adopt records, before it replies.
	_, err = manage(w.process, target.CreateTarget, target.CreateTargetParams{
		URL: blank, BrowserContextID: w.id, NewWindow: new(true), Width: viewportWidth, Height: viewportHeight,
	})
	return err
}

// adopt takes in a new tab or popup.
func (w *Window) adopt(session target.SessionID, id target.ID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := newTab(w, session, id)
	w.frames[t.main] = true
	if len(w.tabs) > 0 {
		w.tabs = append(w.tabs[:1], slices.DeleteFunc(w.tabs[1:], (*tab).closed)...)
		t.opening = time.Now() // until it shows its page
	}
	for _, opener := range w.tabs {
		opener.locked(func() { opener.opening = time.Time{} })
		clock.Signal(opener.changed)
	}
	if len(w.tabs) >= maxTabs {
		t.close()
		return
	}
	w.tabs = append(w.tabs, t)
}

// first returns the tab that the window was opened with.
func (w *Window) first() (*tab, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.tabs) == 0 {
		return nil, errTabClosed
	}
	return w.tabs[0], context.Cause(w.tabs[0].life)
}

// dispose closes the window with all its tabs, hung or not.
func (w *Window) dispose() {
	w.proxy.close()
	if w.id != "" {
		_, _ = manage(w.process, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: w.id})
	}
	_ = os.RemoveAll(w.downloadDir()) // or else it goes with the profile
	w.process.mu.Lock()
	delete(w.process.windows, w.id)
	w.process.mu.Unlock()
	w.mu.Lock()
	tabs := slices.Clone(w.tabs)
	w.mu.Unlock()
	for _, t := range tabs {
		t.end(errTabClosed)
	}
	w.pool.release(w.instance)
}

package browser

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"github.com/rote/rote/internal/page"
)

// A new window is about a quarter of what a row on a plain form costs. So a window in which no page had any script
// passes to the next job: such pages can leave nothing but cookies and a cache, and can send nothing by themselves.

// A loan is what a window that may pass from job to job has besides.
type loan struct {
	// hooks are those of the job that has the window.
	hooks atomic.Pointer[Hooks]
	jobs  int
	// plainPages counts the job's documents that were found to have no script.
	plainPages int
}

// nobody has a window between two jobs.
var nobody = &Hooks{
	Intercept: func(*http.Request, page.Send) (*http.Response, error) { return nil, errTabClosed },
	Dialog:    func(string, bool) bool { return false },
	Redact:    func(text string) string { return text }, HasSecrets: func() bool { return false },
}

// lendable reports whether a visit can do with a window that another has had.
func lendable(v Visit, h Hooks) bool {
	return h.Intercept != nil && h.Dialog != nil && h.Redact != nil && h.HasSecrets != nil && h.Observe == nil &&
		!v.Record && (v.State == nil || len(v.State.Origins) == 0)
}

// borrow returns a window that an earlier job has released, or else a new one that may be released in its turn.
func (p *Pool) borrow(v Visit, hooks *Hooks) (*Window, error) {
	key := "acting " + v.audience()
	w := p.take(func(w *Window) bool {
		_, err := w.first()
		return err == nil && w.key == key
	})
	if w != nil {
		w.mu.Lock()
		w.visit = v
		w.mu.Unlock()
		if w.loan.hooks.Store(hooks); w.restoreCookies() == nil {
			return w, nil
		}
		w.dispose()
	}
	l := new(loan)
	l.hooks.Store(hooks)
	w, err := p.newWindow(full, v, &Hooks{
		Intercept: func(r *http.Request, send page.Send) (*http.Response, error) {
			return l.hooks.Load().Intercept(r, send)
		},
		Dialog:     func(message string, asks bool) bool { return l.hooks.Load().Dialog(message, asks) },
		Redact:     func(text string) string { return l.hooks.Load().Redact(text) },
		HasSecrets: func() bool { return l.hooks.Load().HasSecrets() },
	})
	if err == nil {
		w.key, w.loan = key, l
	}
	return w, err
}

// checkPlain looks at a new document for scripts, if those before it had none.
func (t *tab) checkPlain(ctx context.Context) {
	if w := t.window; w.loan != nil && !w.scripted {
		var plain bool
		_ = t.watcher(ctx, t.main, &plain, "plain") // a page that cannot say is not plain
		if w.scripted = !plain; plain {
			w.loan.plainPages++
		}
	}
}

// Release is Close for a job that has come through its steps, and whose requests have all been answered.
func (w *Window) Release(ctx context.Context) {
	if w.loan == nil || !w.wipe(ctx) {
		w.Close()
		return
	}
	w.pool.keep(w)
	w.pool.leave()
}

// wipe leaves the window as a new one is, and reports whether it could.
func (w *Window) wipe(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	w.loan.hooks.Store(nobody)
	w.mu.Lock()
	t, simple := w.tabs[0], len(w.tabs) == 1 && len(w.frames) == 1 && len(w.downloads) == 0 && w.downloaded == 0
	w.mu.Unlock()
	// A document that the tab only passed through may have had a script.
	t.locked(func() { simple, t.follow = simple && t.commits == w.loan.plainPages && t.pending() <= 0, nil })
	if w.loan.jobs++; !simple || w.scripted || w.loan.jobs >= visitsPerTab || t.navigate(ctx, blank) != nil {
		return false
	}
	t.locked(func() { t.commits, t.coming = 0, document{} })
	w.loan.plainPages, t.seen = 0, nil
	w.touched.Store(false)
	w.proxy.mu.Lock()
	clear(w.proxy.failures)
	w.proxy.mu.Unlock()
	return do(ctx, t.session, network.ClearBrowserCache, cdp.Empty{}) == nil &&
		do(ctx, w.process.session, storage.ClearCookies, storage.ClearCookiesParams{BrowserContextID: w.id}) == nil
}

package browser

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// Hooks let a job decide what its window sends, accepts and shows. They are called on
// other goroutines, and Dialog and Redact must not block.
type Hooks struct {
	Intercept page.Interceptor
	// Dialog is told what an alert, confirm or prompt says, and reports whether to accept it. All but an alert ask.
	Dialog func(message string, asks bool) bool
	// Redact is applied to every text of every capture.
	Redact func(string) string
	// HasSecrets reports whether Redact has anything to take out, so that screenshots must be searched for it.
	HasSecrets func() bool
	// Visible opens a window that a person can use.
	Visible bool
	// Observe is told what that person does, in order. It must not block.
	Observe func(page.Event)
}

// Open returns a blank window to act in. It holds one of the pool's tabs until it is closed.
func (p *Pool) Open(ctx context.Context, v Visit, hooks Hooks) (w *Window, err error) {
	if err := p.admit(ctx, v.Idle); err != nil {
		return nil, explain(err)
	}
	switch {
	case hooks.Visible || p.config.Show:
		w, err = p.newWindow(visible, v, &hooks)
	case lendable(v, hooks):
		w, err = p.borrow(v, &hooks)
	default:
		w, err = p.newWindow(full, v, &hooks)
	}
	if err != nil {
		p.leave()
		return nil, explain(err)
	}
	return w, nil
}

// Close cuts the window off from the network, and then discards it.
func (w *Window) Close() {
	w.dispose()
	w.pool.leave()
}

// current returns the newest tab that is still open, or why the oldest has gone.
func (w *Window) current() (*tab, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, t := range slices.Backward(w.tabs) {
		if err := context.Cause(t.life); i == 0 || !errors.Is(err, errTabClosed) {
			return t, err
		}
	}
	return nil, errTabClosed
}

// use runs f on the current tab, and gives up on a page that hangs. If f's
// tab closes meanwhile, which popups do, it is run again on the next.
func (w *Window) use(ctx context.Context, f func(context.Context, *tab) error) error {
	late := fault.New(fault.PageTimeout, "the page did not answer within %v", w.visit.timeout()).Retry()
	ctx, cancel := context.WithTimeoutCause(ctx, w.visit.timeout(), late)
	defer cancel()
	for {
		t, err := w.current()
		if err != nil {
			return err
		}
		if err = t.ready(ctx); err == nil {
			err = f(ctx, t)
		}
		if !errors.Is(err, errTabClosed) {
			return explain(err)
		}
	}
}

// Goto loads a page in the current tab, and returns its status and header.
func (w *Window) Goto(ctx context.Context, address string) (status int, header http.Header, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		t.checkNavigations(w.visit.Follow)
		if err := t.navigate(ctx, address); err != nil {
			return err
		}
		d, err := t.document()
		status, header = d.status, d.header
		return err
	})
	return status, header, err
}

// Restart closes the popups and loads a page anew, even if the tab shows it
// already. The origins in storage get back what they held, and lose the rest.
func (w *Window) Restart(ctx context.Context, address string, storage []page.Storage) error {
	w.mu.Lock()
	for _, t := range w.tabs[min(1, len(w.tabs)):] {
		t.close()
	}
	w.mu.Unlock()
	if _, _, err := w.Goto(ctx, blank); err != nil {
		return err
	}
	return w.use(ctx, func(ctx context.Context, t *tab) error {
		script, err := ask(ctx, t.session, cdppage.AddScriptToEvaluateOnNewDocument,
			cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: storageScript(storage, true)})
		if err != nil {
			return err
		}
		defer post(t.session, cdppage.RemoveScriptToEvaluateOnNewDocument,
			cdppage.RemoveScriptToEvaluateOnNewDocumentParams(script))
		_, _, err = w.Goto(ctx, address)
		return err
	})
}

// Back goes to the page before, or closes a popup that has none.
func (w *Window) Back(ctx context.Context) error {
	return w.use(ctx, func(ctx context.Context, t *tab) error {
		history, err := ask(ctx, t.session, cdppage.GetNavigationHistory, cdp.Empty{})
		switch {
		case err != nil:
			return err
		case history.CurrentIndex > 0 && history.Entries[history.CurrentIndex-1].URL != blank:
			t.locked(func() { t.leaving = time.Now() })
			return do(ctx, t.session, cdppage.NavigateToHistoryEntry,
				cdppage.NavigateToHistoryEntryParams{EntryID: history.Entries[history.CurrentIndex-1].ID})
		case w.openTabs() > 1:
			t.close()
			return nil
		}
		return fault.New(fault.NoTarget, "there is no page to go back to")
	})
}

// NextTab puts the current tab under the others. Calling it once for each tab restores their order.
func (w *Window) NextTab() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if open := slices.DeleteFunc(slices.Clone(w.tabs), (*tab).closed); len(open) > 1 {
		w.tabs = slices.Concat(open[len(open)-1:], open[:len(open)-1])
	}
}

func (t *tab) closed() bool { return t.life.Err() != nil }

func (w *Window) openTabs() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(w.tabs), (*tab).closed))
}

// ReloadFrames loads the frames that failed to load again, and reports whether there were any.
func (w *Window) ReloadFrames(ctx context.Context) (reloaded bool, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		var failed map[cdp.FrameID]string
		t.locked(func() { failed, t.failedFrames = t.failedFrames, map[cdp.FrameID]string{} })
		for frame, address := range failed {
			err := do(ctx, t.session, cdppage.Navigate, cdppage.NavigateParams{URL: address, FrameID: frame})
			if err != nil && !refused(err) {
				return err
			}
			reloaded = reloaded || err == nil
		}
		return nil
	})
	return reloaded, err
}

// Settle waits for the direct effects of an action, and follows a popup that it
// opened. A full wait is for whatever else may still fill in the page.
func (w *Window) Settle(ctx context.Context, fully bool) error {
	p := brief
	if fully {
		p = thorough
	}
	return w.use(ctx, func(ctx context.Context, t *tab) error {
		if _, err := t.settle(ctx, p); err != nil {
			return err
		}
		if now, _ := w.current(); now != t {
			return errTabClosed
		}
		return nil
	})
}

// Look captures the current tab as it is, and waits only for a navigation that is under way.
func (w *Window) Look(ctx context.Context) (v *page.View, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) (err error) {
		for v, err = t.look(ctx); refused(err) || errors.Is(err, page.ErrStale); v, err = t.look(ctx) {
			if err := t.pause(ctx, 20*time.Millisecond); err != nil {
				return err
			}
		}
		return err
	})
	return v, err
}

func (t *tab) look(ctx context.Context) (*page.View, error) {
	load := t.load()
	var place [3]int
	const measure = `function () {
		return [scrollY, scrollY + innerHeight, document.documentElement?.scrollHeight ?? 0].map(Math.round);
	}`
	if err := t.run(ctx, t.main, &place, measure); err != nil {
		return nil, err
	}
	d, broken := t.document()
	v := &page.View{Status: d.status, Broken: broken, Load: load, Posted: d.posted, Tabs: t.window.openTabs(),
		Top: place[0], Bottom: place[1], Height: place[2]}
	var focus runtime.RemoteObjectID
	err := t.run(ctx, t.main, &focus, actCall, "focused")
	if err == nil {
		v.Focus, err = t.handleOf(ctx, focus)
	}
	if err == nil {
		v.Page, err = t.capture(ctx, d.url, true)
	}
	if err == nil && load != t.seenLoad {
		t.checkPlain(ctx)
	}
	if err == nil && load != t.load() {
		err = page.ErrStale
	}
	t.seen, t.seenLoad = v.Page, load
	return v, err
}

func (t *tab) load() (load int64) {
	t.locked(func() { load = t.shown.load })
	return load
}

// Read captures the current tab for extraction, as Render would. After a scroll the page may take no more input.
func (w *Window) Read(ctx context.Context, scroll bool) (r *Rendered, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) (err error) {
		if _, err = t.settle(ctx, thorough); err == nil {
			r, err = t.read(ctx, scroll)
		}
		return err
	})
	return r, err
}

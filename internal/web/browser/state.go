package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/storage"

	"github.com/rote/rote/internal/page"
)

var setCookies = cdp.Command[map[string]any, cdp.Empty]{Method: storage.CommandSetCookies}

// restoreCookies gives a new window its login's cookies.
func (w *Window) restoreCookies() error {
	if w.visit.State == nil || len(w.visit.State.Cookies) == 0 {
		return nil
	}
	cookies := slices.Clone(w.visit.State.Cookies)
	for i := range cookies {
		cookies[i].Expires = max(cookies[i].Expires, 0)
	}
	_, err := manage(w.process, setCookies, map[string]any{"cookies": cookies, "browserContextId": w.id})
	return err
}

// storageScript gives each document of some origins the entries that it lacks, after clearing its own if replace is set.
func storageScript(saved []page.Storage, replace bool) string {
	origins, _ := json.Marshal(saved) // plain strings
	return fmt.Sprintf(`for (const saved of %s ?? []) if (saved.origin === location.origin)
	for (const kind of ["localStorage", "sessionStorage"]) {
		if (%t && window === top) window[kind].clear();
		for (const {name, value} of saved[kind] ?? []) if (window[kind].getItem(name) === null) window[kind].setItem(name, value);
	}`, origins, replace)
}

// Storage returns that of the origins which the current tab shows.
func (w *Window) Storage(ctx context.Context) (all []page.Storage, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		return t.eachFrame(ctx, func(frame cdp.FrameID) error {
			var s page.Storage
			err := t.watcher(ctx, frame, &s, "storage")
			if refused(err) {
				return nil // an error page or a sandbox has no storage
			}
			all = append(all, s)
			return err
		})
	})
	return all, err
}

// State returns the window's cookies, and the storage of the pages that it
// shows. For other origins, the storage is that which it was opened with.
func (w *Window) State(ctx context.Context) (*page.State, error) {
	state := new(page.State)
	params := storage.GetCookiesParams{BrowserContextID: w.id}
	if err := w.process.call(ctx, storage.CommandGetCookies, params, state); err != nil {
		return nil, explain(err)
	}
	all, err := w.Storage(ctx)
	if w.visit.State != nil {
		all = append(all, w.visit.State.Origins...)
	}
	for _, s := range all {
		have := slices.ContainsFunc(state.Origins, func(other page.Storage) bool { return other.Origin == s.Origin })
		if len(s.Local)+len(s.Session) > 0 && !have {
			state.Origins = append(state.Origins, s)
		}
	}
	return state, err
}

package browser

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"

	"github.com/rote/rote/internal/skip"
)

// A window that reads serves one visit after another, and each must get what a new window would. So it is wiped between
// them, and given up if a visit has left something that no wipe can undo.

// visitsPerTab bounds what a reused tab can leak.
const visitsPerTab = 200

// clear wipes what the visit left behind but the cache, and reports whether the window may be used again.
func (w *Window) clear(ctx context.Context, r *Rendered, scripted bool) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	w.mu.Lock()
	t, popups := w.tabs[0], len(w.tabs) > 1
	w.mu.Unlock()
	t.mu.Lock()
	origins, passedThrough, asked := maps.Clone(t.origins), t.commits > 1, len(t.asked)
	clear(t.origins)
	t.mu.Unlock()
	// A page that the tab only passed through may have left session storage, which is out of reach.
	if popups || passedThrough || t.spent || w.isOld() || len(w.shown) >= visitsPerTab || asked >= maxAsked {
		return false
	}
	if (scripted || r.refreshes()) && !t.stopAndWipe(ctx, origins) {
		return false
	}
	// A site whose pages have run no script so far is likely to go on so.
	if w.scripted = w.scripted || scripted; !w.scripted && !t.minimized && !w.visit.Scroll {
		if err := t.minimize(ctx, true); err != nil && !refused(err) {
			return false
		}
	}
	var sources cookieSources
	t.locked(func() { sources, t.cookieSources, t.commits, t.visit = t.cookieSources, cookieSources{}, 0, t.visit+1 })
	return !sources.outlastWipe() &&
		do(ctx, w.process.session, storage.ClearCookies, storage.ClearCookiesParams{BrowserContextID: w.id}) == nil &&
		w.restoreCookies() == nil
}

// refreshes reports whether the page will go to another by itself, if it is left open.
func (r *Rendered) refreshes() bool {
	for meta := range r.Page.Root().Find("meta") {
		if strings.EqualFold(meta.Attr("http-equiv"), "refresh") {
			return true
		}
	}
	return r.Header.Get("Refresh") != ""
}

// stopAndWipe leaves the page, which could otherwise write again, and wipes the storage of the origins that it has shown.
// It reports whether it could.
func (t *tab) stopAndWipe(ctx context.Context, origins map[string]bool) bool {
	// Another site's frame has storage of its own for each site that it is shown in, so an origin does not name that.
	keys := map[string]bool{}
	err := t.eachFrame(ctx, func(frame cdp.FrameID) error {
		if found, err := ask(ctx, t.session, storage.GetStorageKey, storage.GetStorageKeyParams{FrameID: frame}); err == nil {
			keys[string(found.StorageKey)] = true // a sandbox has none
		}
		return t.watcher(ctx, frame, nil, "retire")
	})
	for key := range keys {
		delete(origins, origin(key))
	}
	// What a frame that has gone left in session storage is out of reach.
	if err != nil || len(origins) > 0 || t.navigate(ctx, blank) != nil {
		return false
	}
	const all = "local_storage,indexeddb,cache_storage,service_workers,file_systems"
	for key := range keys {
		if do(ctx, t.session, storage.ClearDataForStorageKey,
			storage.ClearDataForStorageKeyParams{StorageKey: key, StorageTypes: all}) != nil {
			return false
		}
	}
	return true
}

// cookieSources follows those of a visit's requests to its own site whose cookies a wipe would get wrong. Each is known by
// its id.
type cookieSources struct {
	// beacons have had no answer. They outlive their page, and so may set a cookie after the wipe.
	beacons []string
	// The next visit takes assets from the cache, and would lack the cookie of one that is among the setters.
	assets, setters []string
}

var setsCookie = regexp.MustCompile(`(?i)"set-cookie":`)

// note takes in a network event of the page at an address.
func (s *cookieSources) note(method string, params jsonv2.Value, address string) {
	switch method {
	case network.RequestWillBeSent.Method:
		switch e := event[networkEvent](params); {
		case skip.PartyOf(e.Request.URL) != skip.PartyOf(address):
		case e.Type == "Ping":
			s.beacons = append(s.beacons, e.ID)
		case slices.Contains(assetTypes, e.Type):
			s.assets = append(s.assets, e.ID)
		}
	case network.ResponseReceivedExtraInfo.Method:
		id := event[networkEvent](params).ID
		if s.beacons = slices.DeleteFunc(s.beacons, func(other string) bool { return other == id }); setsCookie.Match(params) {
			s.setters = append(s.setters, id)
		}
	}
}

func (s *cookieSources) outlastWipe() bool {
	return len(s.beacons) > 0 || slices.ContainsFunc(s.setters, func(id string) bool { return slices.Contains(s.assets, id) })
}

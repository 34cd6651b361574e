package browser

import (
	"hash/maphash"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	cdpfetch "github.com/chromedp/cdproto/fetch"

	"github.com/rote/rote/internal/weburl"
)

// maxAsked bounds the addresses that a reused tab remembers. Past it, a new one takes over.
const maxAsked = 20_000

var askedSeed = maphash.MakeSeed()

// assetTypes are what a reused tab may take from its cache, as far as HTTP's rules allow.
var assetTypes = []string{"Script", "Stylesheet", "Image", "Font", "Media"}

// checkNavigations has follow asked before the tab goes on from the page that it is about to load.
func (t *tab) checkNavigations(follow func(*url.URL) error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if all := t.pausesAll(); !t.pausing && (all || follow != nil) {
		pattern := map[string]string{"resourceType": "Document"}
		if t.pausing = true; all {
			pattern = map[string]string{"urlPattern": "*"}
		}
		t.send(cdpfetch.CommandEnable, map[string]any{"patterns": []map[string]string{pattern}}, nil)
	}
	t.follow, t.departed = follow, false
}

// pausesAll reports whether the tab has to see each request before the browser's cache does.
func (t *tab) pausesAll() bool {
	w := t.window
	return w.hooks == nil && (w.key != "" || w.visit.Omit != nil)
}

// A pausedRequest is one that the browser holds until it is told what to do.
type pausedRequest struct {
	ID      string      `json:"requestId"`
	Type    string      `json:"resourceType"`
	FrameID cdp.FrameID `json:"frameId"`
	Request struct {
		URL     string            `json:"url"`
		Method  string            `json:"method"`
		Headers map[string]string `json:"headers"`
	} `json:"request"`
}

// paused lets a request go on, answers it, or ends the tab. The caller holds t.mu.
func (t *tab) paused(params jsonv2.Value) {
	e := event[pausedRequest](params)
	command, order := cdpfetch.CommandContinueRequest, map[string]any{"requestId": e.ID}
	switch {
	case t.pausesAll() && e.Type == "Script" && e.FrameID == t.main && t.window.visit.Omit.Omits(e.Request.URL):
		// With an empty one, the page goes on as it would, and shows it if it needs what the script defines.
		command, order = cdpfetch.CommandFulfillRequest, e.allowed()
	case t.kept != nil && e.Type == "Document" && e.FrameID == t.main:
		command, order, t.kept = cdpfetch.CommandFulfillRequest, t.kept, nil
		order["requestId"] = e.ID
	case t.askedBefore(e):
		header := headerOf(e.Request.Headers)
		if e.Request.Method == http.MethodGet {
			header.Set("Cache-Control", "no-cache")
			order["headers"] = headerEntries(header)
		} else if header.Get("Access-Control-Request-Method") == http.MethodGet {
			// The other site has allowed this request before, and need not know the header that it has gained.
			command, order = cdpfetch.CommandFulfillRequest, e.allowed()
		}
	}
	resume := func() { t.send(command, order, nil) }
	if e.Type != "Document" {
		resume()
		return
	}
	to, err := weburl.Parse(e.Request.URL)
	follow, onward := t.follow, t.departed && e.FrameID == t.main
	if t.departed = true; !onward || follow == nil || err != nil {
		resume()
		return
	}
	go func() {
		if err := follow(to); err != nil {
			t.end(err)
		} else {
			resume()
		}
	}()
}

// askedBefore reports whether a document or data was loaded from the request's address in an earlier visit, so that the
// browser's cache may hold it. Each job must get those from the site.
func (t *tab) askedBefore(e pausedRequest) bool {
	if !t.pausesAll() || slices.Contains(assetTypes, e.Type) {
		return false
	}
	address := maphash.String(askedSeed, e.Request.URL)
	first, known := t.asked[address]
	if !known && e.Request.Method == http.MethodGet {
		t.asked[address] = t.visit
	}
	return known && first < t.visit
}

// allowed returns an empty answer that lets the page have what it asks for from another origin.
func (e pausedRequest) allowed() map[string]any {
	asked, header := headerOf(e.Request.Headers), http.Header{"Cache-Control": {"no-store"}, "Content-Type": {"text/javascript"}}
	if origin := asked.Get("Origin"); origin != "" {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	if names := asked.Get("Access-Control-Request-Headers"); names != "" {
		header.Set("Access-Control-Allow-Headers", names)
	}
	return map[string]any{"requestId": e.ID, "responseCode": http.StatusOK, "responseHeaders": headerEntries(header), "body": ""}
}

func headerEntries(header http.Header) (entries []cdpfetch.HeaderEntry) {
	for name, values := range header {
		entries = append(entries, cdpfetch.HeaderEntry{Name: name, Value: strings.Join(values, ", ")})
	}
	return entries
}

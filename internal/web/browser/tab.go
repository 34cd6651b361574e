package browser

import (
	"cmp"
	"context"
	_ "embed"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/emulation"
	cdpfetch "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/weburl"
)

const blank = "about:blank"

// loads numbers the documents of all tabs.
var loads atomic.Int64

//go:embed watch.js
var watchScript string

// A tab follows one page's events: what it shows, and what it is waiting for.
type tab struct {
	*session

	window *Window
	main   cdp.FrameID // also the tab's target id
	// changed gets a token whenever an event may have ended a wait.
	changed chan struct{}
	popup   bool
	setup   []setupCall
	// watch names the script that runs before those of each document.
	watch page.AddScriptToEvaluateOnNewDocumentResult
	// fades is set once a page of the tab has had a see-through element.
	fades bool
	// minimized is set while the tab is not drawn.
	minimized bool
	// spent is set once it cannot be cleared for another visit.
	spent bool
	// seen is the tree of the latest view, taken of the load seenLoad.
	seen     *dom.Page
	seenLoad int64

	mu sync.Mutex
	// commits counts the documents shown in the main frame.
	commits int
	// shown is the main frame's document, and coming the one being loaded.
	shown, coming document
	// loading holds the frames that have not finished loading, and since when.
	loading map[cdp.FrameID]time.Time
	// leaving is when a frame last asked to navigate, until it starts to.
	leaving time.Time
	// opening is when the tab asked for a popup, or began as one, until that is there.
	opening time.Time
	// chooser is the file input that last asked for a file.
	chooser cdp.BackendNodeID
	// failedFrames holds the addresses of the child frames that did not load.
	failedFrames map[cdp.FrameID]string
	// frames holds a handle on each child frame's document, once one was needed.
	frames  map[cdp.FrameID]runtime.RemoteObjectID
	origins map[string]bool
	// follow is asked about each page after the first. Departed is set once the first has been requested,
	// and pausing once the browser holds each document's request for that.
	follow            func(*url.URL) error
	pausing, departed bool
	// visit counts those that the tab has served. asked holds the first in which each address was requested.
	visit   int
	asked   map[uint64]int
	traffic traffic
	// cookieSources are followed in a tab that reads for one visit after another.
	cookieSources cookieSources
	// kept, if set, answers the main frame's next request in place of the site.
	kept map[string]any
	// recorder is nil unless the visit records.
	recorder *recorder
	// observer is nil unless the window reports what a person does.
	observer *observer
}

// A setupCall is a command that has been sent to a new tab. Unless result is nil, its reply goes there.
type setupCall struct {
	reply  chan *cdproto.Message
	result any
}

type document struct {
	load   int64
	posted bool
	loader cdp.LoaderID
	url    string
	status int
	header http.Header
	// broken is the browser's reason, where it shows an error page.
	broken string
}

func newTab(w *Window, id target.SessionID, main target.ID) *tab {
	t := &tab{
		window: w, main: cdp.FrameID(main), changed: make(chan struct{}, 1),
		loading: map[cdp.FrameID]time.Time{}, frames: map[cdp.FrameID]runtime.RemoteObjectID{}, origins: map[string]bool{},
		failedFrames: map[cdp.FrameID]string{}, asked: map[uint64]int{},
		traffic: traffic{open: map[string]*request{}, repeats: map[string]int{}, unanswered: map[string]*call{}},
	}
	t.session = w.process.conn.attach(w.process.life, id, t.handle)
	prepare := func(method string, params any) {
		reply := make(chan *cdproto.Message, 1)
		t.setup = append(t.setup, setupCall{reply: reply})
		t.send(method, params, reply)
	}
	prepare(page.CommandEnable, cdp.Empty{})
	kept := map[string]int{"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1024} // no bodies
	if w.visit.Record || w.visit.Study && w.visit.Omit == nil {
		t.recorder, kept = &recorder{}, recordedSizes
	}
	prepare(network.CommandEnable, kept)
	const addScript = page.CommandAddScriptToEvaluateOnNewDocument
	if w.hooks != nil && w.hooks.Observe != nil {
		t.observe(prepare, w.hooks.Observe)
	}
	scripts := watchScript
	if w.hooks != nil {
		scripts += actScript
	}
	prepare(addScript, page.AddScriptToEvaluateOnNewDocumentParams{Source: scripts, RunImmediately: new(true)})
	t.setup[len(t.setup)-1].result = &t.watch
	if w.visit.Study || w.visit.Omit != nil {
		prepareStudy(w.visit, prepare)
	}
	if w.visit.State != nil && len(w.visit.State.Origins) > 0 {
		prepare(addScript, page.AddScriptToEvaluateOnNewDocumentParams{Source: storageScript(w.visit.State.Origins, false)})
	}
	if w.hooks != nil && !w.hooks.Visible {
		prepare(emulation.CommandSetFocusEmulationEnabled, map[string]bool{"enabled": true})
		prepare(page.CommandSetInterceptFileChooserDialog, map[string]bool{"enabled": true})
	}
	prepare(emulation.CommandSetUserAgentOverride,
		emulation.SetUserAgentOverrideParams{UserAgent: w.process.userAgent, AcceptLanguage: w.visit.Locale})
	if w.visit.Locale != "" {
		prepare(emulation.CommandSetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: w.visit.Locale})
	}
	if w.visit.TimeZone != "" {
		prepare(emulation.CommandSetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: w.visit.TimeZone})
	}
	prepare(runtime.CommandRunIfWaitingForDebugger, cdp.Empty{})
	t.popup = len(w.tabs) > 0
	return t
}

// ready waits until the tab is set up. A navigation that starts sooner is not reported.
func (t *tab) ready(ctx context.Context) error {
	for ; len(t.setup) > 0; t.setup = t.setup[1:] {
		if err := t.receive(ctx, "set up the tab", t.setup[0].reply, t.setup[0].result); err != nil && !refused(err) {
			return err
		} else if err != nil && !t.popup { // a popup may share its opener's process, where the settings hold already
			return fault.New(fault.BadInput, "check the task's locale and time zone: %w", err)
		}
	}
	return nil
}

func (t *tab) close() {
	post(t.window.process.session, target.CloseTarget, target.CloseTargetParams{TargetID: target.ID(t.main)})
	t.end(errTabClosed)
}

type frameEvent struct {
	FrameID     cdp.FrameID `json:"frameId"`
	URL         string      `json:"url"`
	Disposition string      `json:"disposition"`
	Frame       struct {
		ID          cdp.FrameID  `json:"id"`
		LoaderID    cdp.LoaderID `json:"loaderId"`
		URL         string       `json:"url"`
		Fragment    string       `json:"urlFragment"`
		Origin      string       `json:"securityOrigin"`
		Unreachable string       `json:"unreachableUrl"`
	} `json:"frame"`
}

func (t *tab) handle(method string, params jsonv2.Value) {
	if t.observer != nil && t.observer.handle(method, params) {
		return
	}
	if method == page.FrameAttached.Method && t.window.hooks != nil {
		t.window.mu.Lock()
		t.window.frames[event[frameEvent](params).FrameID] = true
		t.window.mu.Unlock()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case method == inspector.TargetCrashed.Method:
		t.end(fault.New(fault.BrowserCrashed, "the tab crashed").Retry())
	case method == page.JavascriptDialogOpening.Method:
		t.answerDialog(event[page.EventJavascriptDialogOpening](params))
	case method == cdpfetch.RequestPaused.Method:
		t.paused(params)
	case method == page.FileChooserOpened.Method:
		t.chooser = event[page.EventFileChooserOpened](params).BackendNodeID
	case method == page.WindowOpen.Method && t.window.hooks != nil:
		t.opening = time.Now()
	case strings.HasPrefix(method, "Network."):
		if !t.handleNetwork(method, params) {
			return
		}
	default:
		t.handleFrame(method, event[frameEvent](params))
	}
	clock.Signal(t.changed)
}

func (t *tab) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *tab) answerDialog(e page.EventJavascriptDialogOpening) {
	accept := e.Type == page.DialogTypeBeforeunload
	switch hooks := t.window.hooks; {
	case hooks != nil && hooks.Visible:
		return // the person does
	case hooks != nil && hooks.Dialog != nil && !accept:
		accept = hooks.Dialog(e.Message, e.Type != page.DialogTypeAlert)
	}
	t.send(page.CommandHandleJavaScriptDialog, map[string]any{"accept": accept, "promptText": e.DefaultPrompt}, nil)
}

func (t *tab) handleFrame(method string, e frameEvent) {
	switch method {
	case page.FrameRequestedNavigation.Method:
		if e.Disposition == "currentTab" && strings.HasPrefix(e.URL, "http") {
			t.leaving = time.Now()
		}
	case page.FrameStartedLoading.Method:
		t.loading[e.FrameID], t.leaving = time.Now(), time.Time{}
	case page.FrameStoppedLoading.Method:
		delete(t.loading, e.FrameID)
	case page.FrameDetached.Method:
		delete(t.loading, e.FrameID)
		delete(t.frames, e.FrameID)
		t.traffic.drop(e.FrameID, "")
	case page.NavigatedWithinDocument.Method:
		if t.leaving = (time.Time{}); e.FrameID == t.main {
			t.shown.url = e.URL
		}
	case page.FrameNavigated.Method:
		t.commit(e)
	}
}

func (t *tab) commit(e frameEvent) {
	t.leaving = time.Time{}
	if strings.HasPrefix(e.Frame.Origin, "http") {
		t.origins[e.Frame.Origin] = true
	}
	t.traffic.drop(e.Frame.ID, e.Frame.LoaderID)
	if e.Frame.ID != t.main {
		t.frames[e.Frame.ID] = ""
		return
	}
	for frame := range t.frames {
		delete(t.loading, frame)
		t.traffic.drop(frame, "")
	}
	clear(t.frames)
	clear(t.failedFrames)
	t.opening = time.Time{}
	clear(t.traffic.repeats)
	t.commits++
	t.traffic.firstInput, t.traffic.fetches, t.traffic.foreign = time.Time{}, false, false
	if t.shown = (document{}); t.coming.loader == e.Frame.LoaderID {
		t.shown = t.coming
	}
	t.shown.url, t.shown.load = e.Frame.URL+e.Frame.Fragment, loads.Add(1)
	if e.Frame.Unreachable != "" {
		t.shown.url, t.shown.broken = e.Frame.Unreachable, cmp.Or(t.shown.broken, "the browser shows an error page")
	}
}

// await calls ready under the tab's lock until it returns 0 or less.
// Any other result is how long to wait at most before calling it again.
func (t *tab) await(ctx context.Context, ready func() (wait time.Duration)) error {
	for {
		var wait time.Duration
		t.locked(func() { wait = ready() })
		if wait <= 0 {
			return nil
		}
		if err := t.pause(ctx, wait); err != nil {
			return err
		}
	}
}

// pause waits for d, or less if something happens in the tab.
func (t *tab) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-t.life.Done():
		return context.Cause(t.life)
	case <-t.changed:
	case <-time.After(d):
	}
	return nil
}

// navigate returns when the tab has begun to show address.
func (t *tab) navigate(ctx context.Context, address string) error {
	if address != blank {
		u, err := weburl.Parse(address)
		if err != nil {
			return fault.New(fault.BadInput, "not a valid URL: %w", err)
		}
		if err := guard.CheckURL(u); err != nil {
			return err
		}
	}
	var before int
	t.locked(func() { before, t.coming = t.commits, document{} })
	result, err := ask(ctx, t.session, page.Navigate, page.NavigateParams{URL: address})
	switch {
	case err != nil || result.LoaderID == "":
		return err
	case result.IsDownload || result.ErrorText == "net::ERR_ABORTED":
		return fault.New(fault.NotAPage, "the site answered with a download or with no content, not with a page")
	}
	// An error page is shown like any other, and document reports it.
	return t.await(ctx, func() time.Duration {
		if t.commits > before && (t.coming.loader == "" || t.shown.loader != "") {
			return 0
		}
		return time.Minute
	})
}

// document returns what the main frame shows, or why it shows no page of the site's.
func (t *tab) document() (d document, err error) {
	t.locked(func() { d = t.shown })
	switch {
	case strings.Contains(d.broken, "TOO_MANY_REDIRECTS"):
		return d, fault.New(fault.RedirectLoop, "the page redirected too many times")
	case strings.Contains(d.broken, "ERR_UNSAFE_"):
		return d, fault.New(fault.AddressRefused, "the browser refuses the address or its port: %s", d.broken)
	case strings.Contains(d.broken, "ERR_CERT_"):
		return d, fault.New(fault.Unreachable, "the site's certificate is not valid: %s", d.broken)
	case d.header.Get(failedHeader) != "" || d.broken != "" && d.status < http.StatusBadRequest:
		return d, t.window.proxy.failure(d.url, d.broken)
	}
	return d, nil
}

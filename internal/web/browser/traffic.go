package browser

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/weburl"
)

const (
	// A request that has had no answer for longPoll is not waited for.
	longPoll = 8 * time.Second
	// Nor is one whose body has stalled, as that of a stream or of a reply that no script reads.
	stalled = 1500 * time.Millisecond
	// Nor is a page's request for the same thing after so many: it is polling.
	maxRepeats = 3
)

// cacheBuster is a timestamp or random number that makes a poll's URL unique.
var cacheBuster = regexp.MustCompile(`\d{10,}`)

// traffic is the requests of a tab that may yet change its page.
type traffic struct {
	open    map[string]*request
	repeats map[string]int
	// fetches is set once a script has made a request, and ended is when the last of those ended.
	fetches bool
	ended   time.Time
	// foreign is set once the document has asked for another site's script.
	foreign bool
	// unanswered holds the requests of scripts that have had no answer, however old or often repeated, and
	// answered the address that last had one. The times are those of the document's first and last input.
	unanswered            map[string]*call
	answered              call
	firstInput, lastInput time.Time
}

type request struct {
	frame    cdp.FrameID
	loader   cdp.LoaderID
	document bool
	// get is the address of a request that may be made again.
	get string
	// due is when to stop waiting for it.
	due   time.Time
	bytes int64
}

type networkEvent struct {
	ID         string       `json:"requestId"`
	Type       string       `json:"type"`
	FrameID    cdp.FrameID  `json:"frameId"`
	LoaderID   cdp.LoaderID `json:"loaderId"`
	DataLength int64        `json:"dataLength"`
	ErrorText  string       `json:"errorText"`
	Blocked    string       `json:"blockedReason"`
	Request    struct {
		URL      string `json:"url"`
		Method   string `json:"method"`
		PostData string `json:"postData"`
	} `json:"request"`
	Response struct {
		Status  int               `json:"status"`
		Headers map[string]string `json:"headers"`
	} `json:"response"`
}

// handleNetwork reports whether the event may have ended a wait.
func (t *tab) handleNetwork(method string, params jsonv2.Value) bool {
	if t.pausesAll() {
		t.cookieSources.note(method, params, t.shown.url)
	}
	if strings.HasSuffix(method, "ExtraInfo") {
		return false
	}
	if t.recorder != nil {
		t.recorder.note(method, event[recordedEvent](params))
	}
	e := event[networkEvent](params)
	if method == network.RequestWillBeSent.Method {
		t.traffic.begin(e)
		t.traffic.beginCall(e)
		if e.Type == "Script" && e.FrameID == t.main {
			t.noteScript(e.Request.URL)
		}
		if e.Type == "Document" && e.FrameID == t.main {
			t.coming = document{loader: e.LoaderID, posted: e.Request.Method != http.MethodGet}
		}
		return false
	}
	t.traffic.endCall(e.ID)
	r := t.traffic.open[e.ID]
	if r == nil {
		return false
	}
	main := r.document && r.loader == t.coming.loader
	switch method {
	case network.ResponseReceived.Method:
		if r.due = time.Now().Add(stalled); main {
			t.coming.status, t.coming.header = e.Response.Status, headerOf(e.Response.Headers)
		} else if r.document && r.get != "" && e.Response.Status >= http.StatusInternalServerError {
			t.failedFrames[r.frame] = r.get
		}
	case network.DataReceived.Method:
		r.due = time.Now().Add(stalled)
		if r.bytes += e.DataLength; r.document && r.bytes > fetch.MaxBytes {
			t.end(fault.New(fault.PageTooLarge, "the page is larger than %d MB", fetch.MaxBytes>>20))
		}
		return false
	case network.LoadingFinished.Method, network.LoadingFailed.Method:
		delete(t.traffic.open, e.ID)
		if !r.document && e.Blocked == "" {
			t.traffic.ended = time.Now()
		}
		if main {
			t.coming.broken = e.ErrorText
			// A document that its site broke off is shown in part, and must not pass for whole.
			if t.shown.loader == r.loader && e.ErrorText != "net::ERR_ABORTED" {
				t.shown.broken = e.ErrorText
			}
		}
	}
	return true
}

func headerOf(fields map[string]string) http.Header {
	header := make(http.Header, len(fields))
	for name, values := range fields {
		header[http.CanonicalHeaderKey(name)] = strings.Split(values, "\n")
	}
	return header
}

func (tr *traffic) begin(e networkEvent) {
	switch e.Type {
	case "Document", "Script", "Stylesheet":
	case "XHR", "Fetch":
		tr.fetches = true
		key := cacheBuster.ReplaceAllString(e.Request.URL, "") + e.Request.PostData
		if tr.repeats[key]++; tr.repeats[key] > maxRepeats {
			return
		}
	default:
		return
	}
	// A worker's script ends in a session of its own, so its end would never be seen.
	if e.LoaderID != "" {
		tr.open[e.ID] = &request{frame: e.FrameID, loader: e.LoaderID, document: e.Type == "Document",
			due: time.Now().Add(longPoll)}
		if e.Request.Method == http.MethodGet {
			tr.open[e.ID].get = e.Request.URL
		}
	}
}

// drop forgets the requests of a frame, except those of the document that loader loads.
func (tr *traffic) drop(frame cdp.FrameID, loader cdp.LoaderID) {
	maps.DeleteFunc(tr.unanswered, func(_ string, c *call) bool { return c.frame == frame })
	maps.DeleteFunc(tr.open, func(_ string, r *request) bool { return r.frame == frame && r.loader != loader })
}

// wait returns how long the open requests may still be waited for.
func (tr *traffic) wait() (longest time.Duration) {
	for _, r := range tr.open {
		longest = max(longest, time.Until(r.due))
	}
	return longest
}

// longLived matches the address of a request that stays open for updates.
var longLived = regexp.MustCompile(`(?i)poll|comet|` +
	`/(events?|stream|subscribe|listen|updates|notifications|sse|bus)(/|$)|socket\.io|sockjs|signalr`)

// A call is a script's request.
type call struct {
	frame cdp.FrameID
	path  string
	at    time.Time
}

func (tr *traffic) beginCall(e networkEvent) {
	u, err := weburl.Parse(e.Request.URL)
	if e.Type != "XHR" && e.Type != "Fetch" || e.LoaderID == "" || err != nil || longLived.MatchString(u.Path) {
		return
	}
	// One that is made again as soon as it is answered, with no input between, is a long poll.
	const atOnce = 300 * time.Millisecond
	if old := tr.answered; old.path != u.Path || time.Since(old.at) > atOnce || tr.lastInput.After(old.at) {
		tr.unanswered[e.ID] = &call{e.FrameID, u.Path, time.Now()}
	}
}

func (tr *traffic) endCall(id string) {
	if c := tr.unanswered[id]; c != nil {
		delete(tr.unanswered, id)
		// Pages of a list follow each other at once too, but none of them takes so long.
		if time.Since(c.at) > longPoll {
			tr.answered = call{path: c.path, at: time.Now()}
		}
	}
}

func (t *tab) noteInput() {
	t.window.touched.Store(true)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.traffic.lastInput = time.Now(); t.traffic.firstInput.IsZero() {
		t.traffic.firstInput = t.traffic.lastInput
	}
}

// Busy says what the current tab has begun and not finished, or returns "": a request that has had no
// answer, a timer of at most longest, or a sign of loading. Unlike Settle, it gives up on none of them.
func (w *Window) Busy(ctx context.Context, longest time.Duration) (what string, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		what = ""
		t.mu.Lock()
		for _, c := range t.traffic.unanswered {
			// A request from before the first input has held up no step, so it is waited for only up to longest.
			if !c.at.Before(t.traffic.firstInput) || time.Since(c.at) < longest {
				what = "the answer to " + c.path
			}
		}
		if what == "" && t.pending() > 0 {
			what = "a page or a request to load"
		}
		t.mu.Unlock()
		return t.eachFrame(ctx, func(frame cdp.FrameID) error {
			if what != "" {
				return nil
			}
			err := t.watcher(ctx, frame, &what, "busy", longest.Milliseconds())
			if refused(err) && frame == t.main {
				what, err = "a page to load", nil
			}
			return err
		})
	})
	return what, err
}

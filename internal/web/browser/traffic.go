package browser

import (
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
	// ended is when the last of a script's requests ended.
	ended time.Time
	// unanswered holds the requests of scripts that have had no answer, however old or often repeated, and
	// answered the address that last had one. Prodded is when the document first got input, and last when it last did.
	unanswered    map[string]*call
	answered      call
	prodded, last time.Time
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
	if strings.HasSuffix(method, "ExtraInfo") {
		return false
	}
	e := event[networkEvent](params)
	if method == network.RequestWillBeSent.Method {
		t.traffic.begin(e)
		t.traffic.beginCall(e)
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
		key := cacheBuster.ReplaceAllString(e.Request.URL, "") + e.Request.PostData
		if tr.repeats[key]++; tr.repeats[key] > maxRepeats {
			return
		}
	default:
		return
	}
	// A worker's script ends in a session of its own, so its end would never be seen.
	if e.LoaderID != "" {
		tr.open[e.ID] = &request{frame: e.FrameID, loader: e.LoaderID, document: e.Type == "Document", due: time.Now().Add(longPoll)}
		if e.Request.Method == http.MethodGet {
			tr.open[e.ID].get = e.Request.URL
		}
	}
}

// drop forgets the requests of a frame, except those of the document that loader loads.
func (tr *traffic) drop(frame cdp.FrameID, loader cdp.LoaderID) {
	maps.DeleteFunc(tr.unanswered, func(_ string, c *call) bool { return c.frame == frame })
	for id, r := range tr.open {
		if r.frame == frame && r.loader != loader {
			delete(tr.open, id)
		}
	}
}

// wait returns how long the open requests may still be waited for.
func (tr *traffic) wait() time.Duration {
	var longest time.Duration
	for _, r := range tr.open {
		longest = max(longest, time.Until(r.due))
	}
	return longest
}

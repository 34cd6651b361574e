package browser

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/rote/rote/internal/xhr"
)

// Limits of a recording. A page that exceeds one has no Traffic, or an Exchange with no Reply.
const (
	maxRecorded    = 1000
	maxRequestBody = 64 << 10
)

var browsersOwn = []string{"User-Agent", "Referer", "Origin", "Accept-Language"}

var recordedSizes = map[string]int{
	"maxTotalBufferSize": 128 << 20, "maxResourceBufferSize": 16 << 20, "maxPostDataSize": maxRequestBody,
}

// Traffic is what a page has loaded, with the visit's secrets taken out.
type Traffic struct {
	// URL and HTML are the document's as it was sent, before a script could change either.
	URL, HTML string
	// Exchanges are the requests of its scripts, in order. A frame or a socket counts as one with the method "OPEN".
	Exchanges []xhr.Exchange
	// Scripts are the addresses of the site's own, and of those that made a request to the site.
	Scripts []string
	// Cookies are those that its scripts can read, by name.
	Cookies map[string]string
}

// A recorder notes a tab's requests. The tab's lock guards it.
type recorder struct{ requests []*recordedEvent }

type recordedEvent struct {
	ID       string       `json:"requestId"`
	Type     string       `json:"type"`
	LoaderID cdp.LoaderID `json:"loaderId"`
	Document string       `json:"documentURL"`
	// URL is that of a socket.
	URL     string `json:"url"`
	Request struct {
		URL         string            `json:"url"`
		Method      string            `json:"method"`
		Headers     map[string]string `json:"headers"`
		PostData    string            `json:"postData"`
		HasPostData bool              `json:"hasPostData"`
	} `json:"request"`
	Response struct {
		URL    string `json:"url"`
		Status int    `json:"status"`
	} `json:"response"`
	Initiator struct {
		URL   string `json:"url"`
		Stack struct {
			CallFrames []struct {
				URL string `json:"url"`
			} `json:"callFrames"`
		} `json:"stack"`
	} `json:"initiator"`
}

func (r *recorder) note(method string, e recordedEvent) {
	at := slices.IndexFunc(r.requests, func(old *recordedEvent) bool { return old.ID == e.ID })
	switch {
	case at >= 0 && method == network.ResponseReceived.Method:
		r.requests[at].Response = e.Response
	case at >= 0 || len(r.requests) > maxRecorded: // after a redirect, the first request is the one to make
	case method == network.WebSocketCreated.Method:
		e.Type, e.Request.URL = "WebSocket", e.URL
		r.requests = append(r.requests, &e)
	case method == network.RequestWillBeSent.Method &&
		slices.Contains([]string{"Document", "Script", "Stylesheet", "XHR", "Fetch", "EventSource"}, e.Type):
		r.requests = append(r.requests, &e)
	}
}

func (t *tab) recordedEvents() (requests []recordedEvent) {
	t.locked(func() {
		for _, e := range t.recorder.requests {
			requests = append(requests, *e)
		}
	})
	return requests
}

// recorded returns the traffic of the document that the tab shows, or nil if the browser has not kept it.
func (t *tab) recorded(ctx context.Context, d document) (*Traffic, error) {
	requests := t.recordedEvents()
	start := slices.IndexFunc(requests, func(e recordedEvent) bool { return e.ID == string(d.loader) })
	html, err := t.body(ctx, string(d.loader))
	if html == nil || start < 0 || len(requests) > maxRecorded {
		return nil, err
	}
	traffic := &Traffic{URL: t.redacted(requests[start].Response.URL), HTML: string(html)}
	var loaded, callers []string
	for _, e := range requests[start+1:] {
		own := e.LoaderID == d.loader
		switch {
		case e.Type == "Stylesheet":
		case e.Type == "Script":
			if own && strings.HasPrefix(e.Request.URL, "http") && e.Response.Status == http.StatusOK {
				loaded = append(loaded, e.Request.URL)
			}
		case e.Type != "XHR" && e.Type != "Fetch":
			opened := xhr.Request{Method: "OPEN", URL: e.Request.URL}
			traffic.Exchanges = append(traffic.Exchanges, xhr.Exchange{Request: opened, Reply: []byte(e.Type)})
		case own:
			exchange, err := t.exchange(ctx, e)
			if err != nil {
				return nil, err
			}
			traffic.Exchanges = append(traffic.Exchanges, exchange)
			for _, frame := range e.Initiator.Stack.CallFrames {
				if xhr.SameSite(e.Request.URL, d.url) || !xhr.SameSite(e.Request.URL, frame.URL) {
					callers = append(callers, frame.URL)
				}
			}
		}
	}
	traffic.Scripts = slices.DeleteFunc(loaded, func(script string) bool {
		return !xhr.SameSite(script, d.url) && !slices.Contains(callers, script) || t.redacted(script) != script
	})
	traffic.Cookies, err = t.cookies(ctx)
	return traffic, err
}

func (t *tab) exchange(ctx context.Context, e recordedEvent) (x xhr.Exchange, err error) {
	x.Request = xhr.Request{Method: e.Request.Method, URL: t.redacted(e.Request.URL), Header: http.Header{}}
	x.Body = t.redacted(e.Request.PostData)
	if e.Request.HasPostData && x.Body == "" {
		x.Method = "OPEN" // its body is too large, or no text
	}
	for name, value := range e.Request.Headers {
		if name = http.CanonicalHeaderKey(name); !strings.HasPrefix(name, "Sec-") && !slices.Contains(browsersOwn, name) {
			x.Header.Set(name, t.redacted(value))
		}
	}
	if e.Response.Status/100 == 2 {
		x.Reply, err = t.body(ctx, e.ID)
	}
	x.Empty = slices.Contains([]int{http.StatusNoContent, http.StatusNotFound, http.StatusGone}, e.Response.Status)
	return x, err
}

// body returns nil for one that the browser has not kept.
func (t *tab) body(ctx context.Context, id string) (body []byte, err error) {
	var reply struct {
		Body    string `json:"body"`
		Encoded bool   `json:"base64Encoded"`
	}
	if err := t.call(ctx, network.CommandGetResponseBody, map[string]string{"requestId": id}, &reply); refused(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if body = []byte(reply.Body); reply.Encoded {
		body, err = base64.StdEncoding.DecodeString(reply.Body)
	}
	return []byte(t.redacted(string(body))), err
}

func (t *tab) redacted(text string) string {
	if redact := t.window.visit.Redact; redact != nil {
		return redact(text)
	}
	return text
}

func (t *tab) cookies(ctx context.Context) (map[string]string, error) {
	var reply struct {
		Cookies []struct {
			Name     string `json:"name"`
			Value    string `json:"value"`
			HTTPOnly bool   `json:"httpOnly"`
		} `json:"cookies"`
	}
	err := t.call(ctx, network.CommandGetCookies, cdp.Empty{}, &reply)
	cookies := map[string]string{}
	for _, c := range reply.Cookies {
		if !c.HTTPOnly {
			cookies[c.Name] = c.Value
		}
	}
	return cookies, err
}

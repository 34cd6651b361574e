package fetch

import (
	"net/http"
	"net/url"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/weburl"
)

// hops sends one request and its redirects, and treats their addresses and cookies as a browser does.
type hops struct {
	transport http.RoundTripper
	// jar is nil until it is needed: a request with no login and no redirect pays for none.
	jar http.CookieJar
	// next is where the last answer redirects to.
	next *url.URL
}

func (h *hops) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := guard.AsWritten(req)
	if h.jar != nil {
		if cookies := h.jar.Cookies(req.URL); len(cookies) > 0 {
			sent = sent.Clone(sent.Context())
			sent.Header.Set("Cookie", cookieLine(req.Header["Cookie"], cookies))
		}
	}
	resp, err := h.transport.RoundTrip(sent)
	if err != nil {
		return nil, err
	}
	resp.Request = req
	if location := resp.Header.Get("Location"); location != "" && resp.StatusCode/100 == 3 {
		if h.next, err = weburl.Parse(weburl.Resolve(weburl.String(req.URL), escapeBytes(location))); err != nil {
			_ = resp.Body.Close()
			return nil, fault.New(fault.BadStatus, "%s redirects to something that is not a URL", req.URL.Host)
		}
		resp.Header.Set("Location", h.next.String()) // in a form that the client can read
		if h.jar == nil {
			h.jar = NewJar(nil)
		}
	}
	if h.jar != nil {
		h.jar.SetCookies(req.URL, cookiesSet(resp.Header))
	}
	return resp, nil
}

// escapeBytes keeps what a header has beyond ASCII, whatever its encoding.
func escapeBytes(location string) string {
	const hex = "0123456789ABCDEF"
	out := make([]byte, 0, len(location))
	for _, c := range []byte(location) {
		if c > '~' {
			out = append(out, '%', hex[c>>4], hex[c&15])
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// Package fetch loads pages over plain HTTP.
package fetch

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/internal/weburl"
)

const (
	// UserAgent names rote to the sites that it visits.
	UserAgent = "rote/1 (+https://github.com/rote/rote)"
	// MaxBytes limits a page after decompression.
	MaxBytes = 32 << 20
	// Timeout limits a request, from the dial to the last byte.
	Timeout = 60 * time.Second

	maxRedirects = 10
	// A larger buffer is left to the collector, so one huge page does not pin memory.
	maxPooled = 2 << 20
)

var (
	buffers       = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	defaultHeader = http.Header{
		"User-Agent": {UserAgent},
		"Accept":     {"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"},
		// The transport would ask for the same, and unpack it more slowly.
		"Accept-Encoding": {"gzip"},
	}
	metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset\s*=`)
)

// A Client fetches pages and keeps its connections. It is safe for concurrent use.
type Client struct {
	transport *http.Transport
	budget    budget
}

// NewClient returns a Client that dials through g.
func NewClient(g *guard.Guard) *Client { return &Client{transport: g.Transport(), budget: newBudget()} }

// Close drops the connections that are kept.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// A Request is one GET, or a POST that only reads.
type Request struct {
	URL string
	// Body, unless nil, is posted with ContentType. It too goes to no other host.
	Body        []byte
	ContentType string
	// Header is sent to the URL's host, and to no other that it redirects to.
	Header http.Header
	// Locale, such as "de-CH", is sent as Accept-Language.
	Locale string
	Proxy  *url.URL
	// Raw leaves the body as it was sent, for one that is not text.
	Raw bool
	// Jar holds a login's cookies. Without one, cookies last only through the request's own redirects.
	Jar http.CookieJar
	// Redact, if set, is applied to the body and to the address after redirects.
	Redact func(string) string
	// Follow is asked before each redirect, and its error ends the request.
	Follow func(to *url.URL) error
}

// A Response is what a site answered, whatever the status.
type Response struct {
	Status int
	Header http.Header
	// URL is the address after redirects.
	URL string
	// Body is UTF-8, and valid until Release.
	Body []byte
	// LostBody is set if a POST was redirected to a page that is loaded with GET.
	LostBody bool
	// Charset is the encoding that the text came in, once it has been decoded.
	Charset string

	buffer *bytes.Buffer
	redact func(string) string
}

// Text returns the Body of a Raw request as UTF-8. contentType may name its encoding.
func (r *Response) Text(contentType string) (string, error) {
	body, err := r.decode(r.Body, contentType)
	if err != nil {
		return "", fault.New(fault.BadFormat, "the reply's text cannot be decoded: %w", err)
	}
	if r.redact != nil { // again, since another encoding may have hidden a secret
		return r.redact(string(body)), nil
	}
	return string(body), nil
}

// Redact takes the request's secrets out of a text that was packed in the body.
func (r *Response) Redact(text string) string {
	if r.redact == nil {
		return text
	}
	return r.redact(text)
}

// Release hands Body's memory to a later request. Nothing that points into
// Body may be used afterwards. Calling it is optional.
func (r *Response) Release() {
	if r.buffer != nil && r.buffer.Cap() <= maxPooled {
		buffers.Put(r.buffer)
	}
	r.buffer, r.Body = nil, nil
}

// Get loads a page. An error status is a Response; the error is a *fault.Error, unless ctx was canceled.
func (c *Client) Get(ctx context.Context, r Request) (*Response, error) {
	ctx, cancel := context.WithTimeout(guard.WithProxy(ctx, r.Proxy), Timeout)
	defer cancel()
	req, err := r.newRequest(ctx)
	if err == nil {
		req.URL, err = weburl.Parse(r.URL)
	}
	if err != nil {
		return nil, fault.New(fault.BadInput, "not a valid URL: %w", err)
	}
	resp, err := c.follow(req, r)
	if err != nil {
		return nil, guard.Explain(req.URL.Host, err)
	}
	defer resp.Body.Close()
	answer := &Response{Status: resp.StatusCode, Header: resp.Header, URL: r.URL, redact: r.Redact}
	if resp.Request.Response != nil {
		answer.URL, answer.LostBody = weburl.String(resp.Request.URL), resp.Request.Method != req.Method
	}
	var gz gunzipper
	defer gz.release()
	unpacked, err := decompressed(resp, &gz)
	if err != nil {
		return nil, guard.Explain(req.URL.Host, err)
	}
	body := &metered{ctx: ctx, body: unpacked, budget: c.budget}
	defer body.release()
	if err := answer.read(r.Raw, resp, body); err != nil {
		answer.Release()
		return nil, guard.Explain(req.URL.Host, err)
	}
	if r.Redact != nil {
		answer.URL, answer.Body = r.Redact(answer.URL), []byte(r.Redact(string(answer.Body)))
	}
	return answer, nil
}

func (c *Client) follow(req *http.Request, r Request) (*http.Response, error) {
	if err := guard.CheckURL(req.URL); err != nil {
		return nil, err
	}
	req.Header = maps.Clone(defaultHeader)
	if r.Body != nil {
		req.Header["Content-Type"], req.Header["Accept"] = []string{r.ContentType}, acceptsData
	}
	if r.Locale != "" {
		req.Header.Set("Accept-Language", r.Locale)
	}
	if r.Header.Get("Range") != "" { // a part of a packed file cannot be unpacked
		delete(req.Header, "Accept-Encoding")
	}
	for name, values := range r.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	sender := &hops{transport: c.transport, jar: r.Jar}
	client := http.Client{Transport: sender}
	client.CheckRedirect = func(next *http.Request, before []*http.Request) error {
		next.URL = sender.next
		if len(before) > maxRedirects {
			return fault.New(fault.RedirectLoop, "%s redirected more than %d times", req.URL.Host, maxRedirects)
		}
		if err := checkPostRedirect(before[len(before)-1], next); err != nil {
			return err
		}
		if !guard.SameAudience(req.URL, next.URL) {
			for name := range r.Header {
				next.Header.Del(name)
			}
			maps.Copy(next.Header, defaultHeader)
		}
		if err := guard.CheckURL(next.URL); err != nil || r.Follow == nil {
			return err
		}
		return r.Follow(next.URL)
	}
	return client.Do(req)
}

func (r *Response) read(raw bool, resp *http.Response, body io.Reader) error {
	if resp.ContentLength > MaxBytes {
		return tooLarge()
	}
	r.buffer = buffers.Get().(*bytes.Buffer) //nolint:forcetypeassert // the pool holds nothing else
	r.buffer.Reset()
	r.buffer.Grow(int(min(max(resp.ContentLength, 0), smallBody)) + bytes.MinRead)
	n, err := r.buffer.ReadFrom(io.LimitReader(body, MaxBytes+1))
	if err != nil {
		return err
	}
	if n > MaxBytes {
		return tooLarge()
	}
	if r.Body = r.buffer.Bytes(); !raw {
		r.Body, err = r.decode(r.Body, resp.Header.Get("Content-Type"))
	}
	return err
}

func tooLarge() error {
	return fault.New(fault.PageTooLarge, "the page is larger than %d MB", MaxBytes>>20)
}

// decode returns body as UTF-8, without a copy where it already is.
func (r *Response) decode(body []byte, contentType string) ([]byte, error) {
	// Most replies say so in just these words, and start with no byte order mark, which would overrule them.
	if strings.EqualFold(contentType, "text/html; charset=utf-8") &&
		len(body) > 0 && body[0] < utf8.RuneSelf && utf8.Valid(body) {
		r.Charset = "utf-8"
		return body, nil
	}
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	// The library settles for windows-1252 when the first 1,024 bytes tell it nothing.
	guessed := !certain && name == "windows-1252"
	same := (name == "utf-8" || guessed) && utf8.Valid(body) ||
		name == "windows-1252" && !slices.ContainsFunc(body, func(b byte) bool { return b >= utf8.RuneSelf })
	var err error
	if !same {
		if guessed {
			if at := metaCharset.FindIndex(body); at != nil {
				encoding, name, _ = charset.DetermineEncoding(body[at[0]:], "")
			}
		}
		body, err = encoding.NewDecoder().Bytes(body)
	}
	if r.Charset = name; same && guessed {
		r.Charset = "utf-8"
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), err
}

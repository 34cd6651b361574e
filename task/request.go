package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/internal/fault"
)

// Request holds the keys for a page that is asked for with a body, as a search or a GraphQL query is. Such a request
// must only read, since it may be sent any number of times.
type Request struct {
	// Method is GET, or POST, which is the default with a body.
	Method string `json:"method,omitempty"`
	// Body is sent with {{variables}} and secrets filled in. Pairs of keys and values are sent as JSON, or as a form if
	// the Content-Type header says so. A text is sent as it is written.
	Body json.RawMessage `json:"body,omitempty"`
}

// A page with a body has an address like any other, whose fragment names the request and holds the values of its
// variables, as in "https://shop.example/search#!post&q=kettle&page:=2". So whatever stores, compares or reloads pages by
// their address tells two bodies apart, and none of it holds a secret.
const (
	postMark = "#!post"
	eachMark = "#!each"
)

// WithoutBody returns an address less the mark that would have a task's body posted to it.
func WithoutBody(address string) string {
	if at := strings.IndexByte(address, '#'); at >= 0 &&
		(strings.HasPrefix(address[at:], postMark) || strings.HasPrefix(address[at:], eachMark)) {
		return address[:at]
	}
	return address
}

func (r *Request) posts() bool {
	return len(r.Body) > 0 || strings.EqualFold(r.Method, http.MethodPost)
}

// variables lists those of the body that come from a row.
func (r *Request) variables() []string {
	if len(r.Body) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(Variables(r.text())))), IsSecret)
}

// text returns the body as it is written, or as JSON.
func (r *Request) text() string {
	var text string
	if json.Unmarshal(r.Body, &text) != nil {
		return string(r.Body)
	}
	return text
}

// address returns that of a row's page, given its URL.
func (r *Request) address(t *Task, pageURL, mark string, row Row) (string, error) {
	if !r.posts() {
		return pageURL, nil
	}
	address, _, _ := strings.Cut(pageURL, "#")
	address += mark
	for _, name := range r.variables() {
		text, err := row.need(name)
		if err != nil {
			return "", err
		}
		is := "="
		if value, _ := row.Value(name); value[0] != '"' {
			text, is = string(value), ":="
		}
		address += "&" + url.QueryEscape(name) + is + url.QueryEscape(text)
	}
	if len(address) > maxURLBytes {
		return "", fault.New(fault.BadInput, "a URL and the values in its body can hold at most %d KB", maxURLBytes>>10)
	}
	post, _ := t.PostAt(address)
	_, _, err := post.Fill(post.blankSecrets())
	return address, err
}

// A Post is the request with a body that an address stands for.
type Post struct {
	request *Request
	values  Row
	// contentType is the task's own header for the host, if it has one.
	contentType string
}

// PostAt reports whether the page at an address is asked for with one of the task's bodies, and returns that request.
func (t *Task) PostAt(address string) (Post, bool) {
	at := strings.IndexByte(address, '#')
	if at < 0 {
		return Post{}, false
	}
	mark, pairs, _ := strings.Cut(address[at:], "&")
	p := Post{request: &t.Request}
	if mark == eachMark && t.Crawl != nil && t.Crawl.Each != nil {
		p.request = &t.Crawl.Each.Request
	} else if mark != postMark {
		return Post{}, false
	}
	for pair := range strings.SplitSeq(pairs, "&") {
		key, value, _ := strings.Cut(pair, "=")
		key, typed := strings.CutSuffix(key, ":")
		name, keyErr := url.QueryUnescape(key)
		text, valueErr := url.QueryUnescape(value)
		switch {
		case keyErr != nil || valueErr != nil || name == "" || IsSecret(name):
		case typed && json.Valid([]byte(text)):
			p.values = p.values.With(name, json.RawMessage(text))
		default:
			p.values = p.values.WithText(name, text)
		}
	}
	for name, value := range t.OptionsFor(Host(address)).Headers {
		if strings.EqualFold(name, "Content-Type") {
			p.contentType = value
		}
	}
	return p, p.request.posts()
}

// Secrets lists the secret variables that [Post.Fill] needs.
func (p Post) Secrets() []string {
	return slices.DeleteFunc(Variables(p.request.text()), func(name string) bool { return !IsSecret(name) })
}

func (p Post) blankSecrets() (secrets Row) {
	for _, name := range p.Secrets() {
		secrets = secrets.WithText(name, "secret")
	}
	return secrets
}

// Fill returns the body and its Content-Type. Each value is escaped for its place.
func (p Post) Fill(secrets Row) (body, contentType string, err error) {
	values := p.values
	for _, name := range secrets.Names() {
		value, _ := secrets.Value(name)
		values = values.With(name, value)
	}
	kind := p.request.kind(p.contentType)
	if body, err = p.request.fill(kind, values); err == nil {
		err = onlyReads(kind, body)
	}
	if err != nil {
		return "", "", fault.New(fault.BadInput, "the body: %w", err)
	}
	return body, cmp.Or(p.contentType, contentTypes[kind]), nil
}

var errChanges = errors.New("may change something at the site, and a page that is read may be requested any number of times. " +
	"To change something exactly once, give the task `steps`")

func (r *Request) check(t *Task, p path) error {
	method := strings.ToUpper(r.Method)
	switch {
	case slices.Contains(changingMethods, method):
		return p.at("method").errorf("%s %w", method, errChanges)
	case method != "" && method != http.MethodGet && method != http.MethodPost:
		return p.at("method").errorf("must be GET or POST, not %q", r.Method)
	case method == http.MethodGet && len(r.Body) > 0:
		return p.at("body").errorf("cannot be sent with GET: put the values into the `url`, or use `method: POST`")
	case !r.posts():
		return nil
	case t.acts():
		return p.errorf("`method` and `body` are for reading, and cannot go with `steps` or a `goal`")
	case t.Render == RenderAlways || t.Scroll:
		return p.errorf("a request with a body is sent over plain HTTP, so it cannot go with `render: always` or `scroll`")
	}
	contentType := ""
	for name, value := range t.Headers {
		if strings.EqualFold(name, "Content-Type") {
			contentType = value
		}
		if strings.Contains(strings.ToLower(name), "method") && slices.Contains(changingMethods, strings.ToUpper(value)) {
			return at("headers", name).errorf("%s %w", value, errChanges)
		}
	}
	if err := r.checkBody(r.kind(contentType)); err != nil {
		return p.at("body").errorf("%w", err)
	}
	return nil
}

var changingMethods = []string{http.MethodPut, http.MethodPatch, http.MethodDelete}

// checkExamples makes sure that the page of each example is asked for as a row's is.
func (r *Request) checkExamples(t *Task, p path, mark string, examples []Example) error {
	for i, example := range examples {
		post, ok := t.PostAt(example.URL)
		if ok {
			_, _, err := post.Fill(post.blankSecrets())
			ok = err == nil
		}
		if !ok && r.posts() {
			for _, name := range r.variables() {
				mark += "&" + url.QueryEscape(name) + "=…"
			}
			return p.at(i, "url").errorf("must say which body the page is asked for with: end it in %s", mark)
		}
	}
	return nil
}

func (t *Task) checkRequest() error {
	if err := t.Request.check(t, at()); err != nil {
		return err
	}
	if c := t.Crawl; c != nil && c.Each != nil {
		return c.Each.checkExamples(t, at("examples"), eachMark, t.Examples)
	} else if c != nil && (c.Follow != "" || len(c.Match) > 0 || c.Sitemap) {
		return t.checkExamples(t, at("crawl", "examples"), postMark, c.Examples)
	} else if t.ofCrawl {
		return nil
	}
	return t.checkExamples(t, at("examples"), postMark, t.Examples)
}

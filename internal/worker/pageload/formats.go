package pageload

import (
	"bytes"
	"context"
	"errors"
	"mime"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/document"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/web/fetch"
)

// A reply is a response whose Body is as it was sent. The body is valid only until the format has returned.
type reply struct {
	*fetch.Response
	// mediaType is the Content-Type in lower case, without parameters. Sites often get it wrong.
	mediaType string
	// start is the first text of the body, without white space or a byte order mark.
	start []byte
}

// A format reads a kind of reply that is no HTML. It returns neither a page nor an error for one of another kind.
type format func(ctx context.Context, r reply) (*dom.Page, error)

// formats are tried in order on every reply, so each must tell at a glance that one is not its own.
var formats = []format{readJSON, readXML}

// parse builds the page of the response to a Raw request for url.
func parse(ctx context.Context, url string, response *fetch.Response) (*Page, error) {
	r := reply{response, mediaTypeOf(response.Header.Get("Content-Type")), startOf(response.Body)}
	if document.Is(r.mediaType, r.Body) {
		return readDocument(ctx, url, r)
	}
	for _, read := range formats {
		if tree, err := read(ctx, r); err != nil {
			return nil, finalError{err}
		} else if tree != nil {
			return &Page{Page: tree, Raw: true, NotHTML: true}, nil
		}
	}
	text, err := response.Text(response.Header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	read := dom.Parse
	if r.mediaType == "application/xhtml+xml" {
		read = dom.ParseXHTML
	}
	tree := read(response.URL, text)
	tree.SetCharset(response.Charset)
	return &Page{Page: tree, Raw: true}, nil
}

// A finalError is the fault of a reply that is no HTML, with which the browser would fare no better.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	return final
}

func mediaTypeOf(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func startOf(body []byte) []byte {
	const size = 2048
	start := body[:min(len(body), size)]
	if len(start) > 0 && start[0] >= 0xEF {
		start, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), start) // what could be decoded will do
	}
	return bytes.TrimLeft(start, " \t\r\n")
}

func saysJSON(mediaType string) bool { return strings.Contains(mediaType, "json") }

func saysXML(mediaType string) bool {
	return strings.HasSuffix(mediaType, "xml") && mediaType != "application/xhtml+xml" && mediaType != "image/svg+xml"
}

var jsonStart = regexp.MustCompile(`^(\{\s*["}]|\[\s*([]["{0-9-]|true|false|null))`)

func readJSON(_ context.Context, r reply) (*dom.Page, error) {
	declared := saysJSON(r.mediaType)
	if bytes.HasPrefix(r.start, []byte("<")) || !declared && !jsonStart.MatchString(dom.UnwrapJSON(string(r.start))) {
		return nil, nil
	}
	if len(r.start) == 0 {
		return nil, fault.New(fault.NoRecord, "the site answered %d with an empty body", r.Status)
	}
	contentType := r.Header.Get("Content-Type")
	if utf8.Valid(r.Body) { // whatever a server's default charset says
		contentType = "application/json; charset=utf-8"
	}
	text, err := r.Text(contentType)
	if err != nil {
		return nil, err
	}
	read := dom.ParseJSON
	if kind := r.mediaType; strings.HasSuffix(kind, "ndjson") || strings.Contains(kind, "jsonl") {
		read = dom.ParseJSONLines
	}
	tree, err := read(r.URL, text)
	if err != nil && !declared && !errors.Is(err, dom.ErrTooLarge) && !strings.HasPrefix(text, `{"`) {
		return nil, nil // text that only starts like JSON, as "[1] See also" does
	}
	return tree, formatFault("JSON", err)
}

var (
	// xmlRoot finds the name of the first element, past any comments, instructions and document type.
	xmlRoot     = regexp.MustCompile(`^(?s:\s|<\?.*?\?>|<!--.*?-->|<![^>\[]*(?:\[.*?\])?\s*>)*<([\pL_][^\s/>]*)`)
	xmlEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)`)
)

func readXML(_ context.Context, r reply) (*dom.Page, error) {
	declared := saysXML(r.mediaType) && bytes.HasPrefix(r.start, []byte("<"))
	if !declared && (!bytes.HasPrefix(r.start, []byte("<?xml")) || strings.HasSuffix(r.mediaType, "+xml")) {
		return nil, nil
	}
	isHTML := strings.Contains(r.mediaType, "html")
	if isHTML && bytes.Contains(r.start, []byte("<html")) {
		return nil, nil
	}
	root := xmlRoot.FindSubmatch(r.start)
	if root == nil && isHTML || root != nil && strings.EqualFold(string(root[1]), "html") {
		return nil, nil
	}
	_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // one that is broken names no charset
	encoding := parameters["charset"]
	// A declaration that could be read is not in UTF-16, whatever it says, unless a byte order mark came first.
	if m := xmlEncoding.FindSubmatch(r.start); m != nil && !strings.EqualFold(string(m[1]), "utf-16") &&
		(encoding == "" || !utf8.Valid(r.Body)) {
		encoding = string(m[1])
	} else if utf8.Valid(r.Body) {
		encoding = "utf-8"
	}
	text, err := r.Text("application/xml; charset=" + encoding)
	if err != nil {
		return nil, err
	}
	tree, err := dom.ParseXML(r.URL, text)
	if err != nil && isHTML {
		return nil, nil
	}
	return tree, formatFault("XML", err)
}

// formatFault gives a parser's error, which may be nil, its code.
func formatFault(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, dom.ErrTooLarge):
		return fault.New(fault.PageTooLarge, "the %s is too large: %w", name, err)
	}
	return fault.New(fault.BadFormat, "the %s cannot be read: %w", name, err)
}

// mayBeOtherFormat reports whether a browser's page may stand for a reply that is no HTML.
func mayBeOtherFormat(contentType string, p *dom.Page) bool {
	mediaType := mediaTypeOf(contentType)
	if mediaType != "" && !strings.Contains(mediaType, "html") {
		return true
	}
	for body := range p.Root().Find("body") {
		first := body.First()
		return first.OK() && (first.IsText() || first.Tag() == "pre") && jsonStart.MatchString(dom.UnwrapJSON(first.Text()))
	}
	return false
}

// refusal adds what an API says in its body to the fault of an error status.
func refusal(err error, response *fetch.Response) error {
	mediaType, f := mediaTypeOf(response.Header.Get("Content-Type")), fault.From(err)
	if !saysJSON(mediaType) && !saysXML(mediaType) {
		return err
	}
	if said := dom.Squeeze(string(startOf(response.Body))); said != "" && f.Wait == 0 {
		explained := fault.New(f.Code, "%s: %.300s", f.Message, said)
		explained.Transient = f.Transient
		err = explained
	}
	return finalError{err}
}

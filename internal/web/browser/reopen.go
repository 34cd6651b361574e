package browser

import (
	"context"
	"encoding/base64"
	"errors"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"github.com/rote/rote/dom"
)

// readOrReopen reads a hidden page. If that has to be laid out, the tab shows it again from the answer that the browser has
// kept, since a second request may be one too many for the site, or find a link used up. It then returns neither a page nor an
// error. The error is errNotPlain if only the site can give the page again.
func (t *tab) readOrReopen(ctx context.Context, v Visit) (*Rendered, error) {
	r, err := t.readPlain(ctx)
	if !errors.Is(err, errNotPlain) {
		return r, err
	}
	d, err := t.document()
	if err != nil {
		return nil, err
	}
	answer, failed := t.keptAnswer(ctx, d), d.status >= http.StatusBadRequest
	pause := d.status == http.StatusTooManyRequests || d.header.Get("Retry-After") != ""
	if failed && (answer == nil || pause) { // the site must not be asked again, whatever its page holds
		t.spent = true
		return &Rendered{Status: d.status, Header: d.header, URL: d.url, Page: dom.NewBuilder(d.url).Page()}, nil
	}
	if answer == nil {
		return nil, errNotPlain
	}
	t.window.plain = plainOff
	if err := t.runFirst(ctx, watchScript); err != nil {
		return nil, err
	}
	if err := t.navigate(ctx, blank); err != nil {
		return nil, err
	}
	t.locked(func() { t.commits, t.kept = 0, answer })
	t.checkNavigations(v.Follow)
	return nil, t.navigate(ctx, d.url)
}

// runFirst replaces the script that runs before those of each document.
func (t *tab) runFirst(ctx context.Context, source string) error {
	post(t.session, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams(t.watch))
	params := page.AddScriptToEvaluateOnNewDocumentParams{Source: source}
	return t.call(ctx, page.CommandAddScriptToEvaluateOnNewDocument, params, &t.watch)
}

// keptAnswer returns the site's answer for the tab's document, or nil unless it is sure to give the same page again.
func (t *tab) keptAnswer(ctx context.Context, d document) map[string]any {
	var shown struct {
		Address string `json:"address"`
		Charset string `json:"charset"`
	}
	var kept struct {
		Body    string `json:"body"`
		Encoded bool   `json:"base64Encoded"`
	}
	const about = `({address: performance.getEntriesByType("navigation")[0].name, charset: document.characterSet})`
	if t.evaluate(ctx, runtime.CommandEvaluate, map[string]any{"expression": about}, &shown) != nil ||
		t.call(ctx, network.CommandGetResponseBody, map[string]any{"requestId": d.loader}, &kept) != nil {
		return nil
	}
	var commits int
	// After a refresh, the answer is not that of the address which was asked for.
	if t.locked(func() { commits = t.commits }); commits != 1 || shown.Address != d.url || d.header == nil {
		return nil
	}
	header := d.header.Clone()
	header.Del("Content-Encoding")
	header.Del("Content-Length")
	if !kept.Encoded { // the browser has decoded it, which can be undone only for UTF-8 and ASCII
		kind, _, err := mime.ParseMediaType(header.Get("Content-Type"))
		switch {
		case err != nil || strings.ContainsRune(kept.Body, utf8.RuneError):
			return nil
		case shown.Charset == "UTF-8":
			header.Set("Content-Type", kind+"; charset=utf-8")
		case strings.HasPrefix(shown.Charset, "UTF-16") || utf8.RuneCountInString(kept.Body) != len(kept.Body):
			return nil
		}
		kept.Body = base64.StdEncoding.EncodeToString([]byte(kept.Body))
	}
	return map[string]any{"responseCode": d.status, "responseHeaders": headerEntries(header), "body": kept.Body}
}

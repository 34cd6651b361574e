package browser

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"github.com/rote/rote/dom"
)

// Where no script runs, nothing reads where a page's elements lie, and laying them out and having the browser describe
// that is a third of the cost. So a window whose pages have had no script loads the next ones hidden, and lists their
// nodes with plain.js. It must first have got the same tree in both ways. A page that turns out to be of another kind is
// shown again in the usual way (reopen.go).

// A plainMode says whether a window reads its pages so.
type plainMode int

const (
	plainUntried plainMode = iota
	plainOn
	plainOff
)

var errNotPlain = errors.New("the page has to be laid out")

//go:embed plain.js
var plainScript string

//go:embed hide.js
var hideScript string

// The document cannot show a closed shadow root, or a script inside one or in a template. Its source does.
const (
	shadowSource = `shadowrootmode`
	scriptSource = `<script(?! type=["']?application/(ld\+)?json)|[\s"'/]on[a-z]+\s*=|javascript:`
)

// tryPlain lists the page that has just been captured, and goes on in that way if it gives the same tree.
func (t *tab) tryPlain(ctx context.Context, r *Rendered) {
	t.window.plain = plainOff
	listed, err := t.list(ctx, r.URL, r.Header)
	if err != nil || !sameTree(listed, r.Page) {
		return
	}
	const sourceSize = 4 << 20
	t.send(network.CommandEnable, map[string]int{
		"maxTotalBufferSize": sourceSize, "maxResourceBufferSize": sourceSize, "maxPostDataSize": 1024,
	}, nil)
	if t.spent = t.runFirst(ctx, hideScript) != nil; !t.spent {
		t.window.plain = plainOn
	}
}

func sameTree(a, b *dom.Page) bool {
	one, err1 := a.MarshalJSON()
	other, err2 := b.MarshalJSON()
	return err1 == nil && err2 == nil && bytes.Equal(one, other)
}

// readPlain waits for a hidden page and its style sheets, and lists it. The error may be errNotPlain.
func (t *tab) readPlain(ctx context.Context) (*Rendered, error) {
	limit, commits := time.Now().Add(thorough.limit), 0
	err := t.await(ctx, func() time.Duration {
		commits = t.commits
		return min(t.pending(), time.Until(limit))
	})
	if err != nil {
		return nil, err
	}
	if commits > 1 { // a refresh has led there
		return nil, errNotPlain
	}
	d, err := t.document()
	if err != nil || d.broken != "" {
		return t.read(ctx, false) // it captures nothing
	}
	r := &Rendered{Status: d.status, Header: d.header, URL: d.url}
	query := shadowSource
	if !forbidsScripts(d.header) {
		query += "|" + scriptSource
	}
	var found struct {
		Lines []struct{} `json:"result"`
	}
	search := map[string]any{"requestId": d.loader, "query": query, "isRegex": true, "caseSensitive": false}
	if err := t.call(ctx, network.CommandSearchInResponseBody, search, &found); refused(err) || len(found.Lines) > 0 {
		return nil, errNotPlain
	} else if err != nil {
		return nil, err
	}
	if r.Page, err = t.list(ctx, d.url, d.header); err != nil {
		return nil, err
	}
	if t.load() != d.load { // a refresh has led on meanwhile
		return nil, errNotPlain
	}
	return r, nil
}

// forbidsScripts reports whether a page's content security policy lets no script run at all.
func forbidsScripts(header http.Header) bool {
	for policy := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Content-Security-Policy"), ",")), ",") {
		sources := map[string]string{}
		for directive := range strings.SplitSeq(policy, ";") {
			name, value, _ := strings.Cut(dom.Squeeze(directive), " ")
			if _, twice := sources[name]; !twice {
				sources[name] = value
			}
		}
		allowed, has := sources["script-src"]
		if !has {
			allowed = sources["default-src"]
		}
		if allowed == "'none'" && !strings.Contains(policy, "script-src-") {
			return true
		}
	}
	return false
}

// A listing is what plain.js gives.
type listing struct {
	// Records are parted by NUL. One is "<NAME styles" for an element, and then "=name value" for each attribute, "["
	// if it is a frame that shows about:blank, those of its children, and "/". A text is "#text".
	Records  string `json:"records"`
	Runnable bool   `json:"runnable"`
	Base     string `json:"base"`
	Charset  string `json:"charset"`
}

func (t *tab) list(ctx context.Context, address string, header http.Header) (*dom.Page, error) {
	var l listing
	err := t.evaluate(ctx, runtime.CommandEvaluate, map[string]any{"expression": plainScript}, &l)
	if err != nil && !refused(err) {
		return nil, err
	}
	if l.Records == "" || l.Runnable && !forbidsScripts(header) {
		return nil, errNotPlain
	}
	s := &snapshot{Strings: make([]string, 0, 2*strings.Count(l.Records, "\x00"))}
	s.addListed(l)
	return t.treeOf(s, address, false), nil
}

// blankFrame is the listing of about:blank.
var blankFrame = strings.Join([]string{"<HTML block|visible", "<HEAD ", "/", "<BODY block|visible", "/", "/"}, "\x00")

// addListed adds a document as the browser would have described it, and returns its index.
func (s *snapshot) addListed(l listing) int32 {
	text := func(value string) int32 {
		s.Strings = append(s.Strings, value)
		return lastIndex(s.Strings)
	}
	s.Documents = append(s.Documents, snapshotDocument{})
	at, d := lastIndex(s.Documents), snapshotDocument{BaseURL: text(l.Base), Charset: text(l.Charset)}
	nodes, open, styles := &d.Nodes, int32(-1), map[string][]int32{}
	add := func(kind, name, value int32) int32 {
		nodes.Parent, nodes.Type = append(nodes.Parent, open), append(nodes.Type, kind)
		nodes.Name, nodes.Value = append(nodes.Name, name), append(nodes.Value, value)
		nodes.Attributes = append(nodes.Attributes, nil)
		return lastIndex(nodes.Parent)
	}
	open = add(documentNode, -1, -1)
	for record := range strings.SplitSeq(l.Records, "\x00") {
		if record == "" || open < 0 {
			break
		}
		switch name, value, _ := strings.Cut(record[1:], " "); record[0] {
		case '#':
			add(textNode, -1, text(record[1:]))
		case '=':
			nodes.Attributes[open] = append(nodes.Attributes[open], text(name), text(value))
		case '[':
			frame := s.addListed(listing{Records: blankFrame, Base: l.Base})
			if !slices.Contains(d.Layout.Node, open) {
				s.Documents[frame].Layout.Node = nil
			}
			nodes.Content = sparse{append(nodes.Content.Index, open), append(nodes.Content.Value, frame)}
		case '/':
			open = nodes.Parent[open]
		case '<':
			if open = add(elementNode, text(name), -1); value == "" {
				continue
			}
			if styles[value] == nil {
				for style := range strings.SplitSeq(value, "|") {
					styles[value] = append(styles[value], text(style))
				}
			}
			d.Layout.Node, d.Layout.Styles = append(d.Layout.Node, open), append(d.Layout.Styles, styles[value])
		}
	}
	s.Documents[at] = d
	return at
}

func lastIndex[T any](list []T) int32 { return int32(len(list) - 1) }

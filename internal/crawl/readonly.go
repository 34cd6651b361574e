package crawl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/page"
)

// maxInspected is the size of the largest request that can be taken for one that only reads.
const maxInspected = 1 << 20

var (
	errHeld = errors.New("the request may change something")
	// pagingField matches the name of a field that says which page is wanted.
	pagingField = regexp.MustCompile(`(?i)(^|[._\[])(p|paged?|(current_?)?page_?(no|num|number|index|token)?|offset|start|skip|` +
		`from|cursor|after|draw|limit|_)\]?$`)
	pagingValue = regexp.MustCompile(`\b(page|offset|start)=\d+`)
)

// A readOnly gate stands between a listing and the network. The page loads as in any render. From the first press on,
// only requests that read may leave. It is safe for concurrent use.
type readOnly struct {
	// trusted is set if the task says that nothing it does changes anything.
	trusted bool
	inScope func(*url.URL) bool

	mu      sync.Mutex
	pressed bool
	// own holds the POSTs that the page sent by itself as it loaded.
	own []*wire.Request
	trouble
}

// trouble is what went wrong on the wire since the last press.
type trouble struct {
	// held names a request to the site that was kept in, and aside one whose loss need not matter.
	held, aside string
	// failed names a request that the site did not serve. If passing is set, it may another time.
	failed  string
	passing bool
	// open counts the requests that have had no answer yet.
	open int
}

// press is called before each press.
func (g *readOnly) press() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pressed, g.trouble = true, trouble{open: g.open, aside: g.aside}
}

func (g *readOnly) report() trouble {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.trouble
}

// intercept is a page.Interceptor.
func (g *readOnly) intercept(r *http.Request, send page.Send) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxInspected+1)); err != nil {
			return nil, err
		}
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(body), r.Body), r.Body}
	}
	q := wire.Parse(r, body, len(body) <= maxInspected)
	// The list may come from another host, whose answers a script then asks to read.
	matters := !q.Asset() && !q.Report() && (g.inScope(r.URL) || q.Navigates || strings.Contains(r.Header.Get("Accept"), "json"))
	admitted, watched := g.admit(r, q, matters)
	if !admitted {
		return nil, errHeld
	}
	response, err := send(r)
	if watched {
		g.answered(q, response, err, r.Context().Err() != nil)
	}
	return response, err
}

func (g *readOnly) admit(r *http.Request, q *wire.Request, matters bool) (admitted, watched bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.trusted:
	case r.Header.Get("Upgrade") != "": // any message on it could be a commit
		g.aside = "messages on a WebSocket"
		return false, false
	case !g.pressed:
		if r.Method == http.MethodPost && !q.Navigates {
			g.own = append(g.own, q)
		}
	case q.Safe() && !q.Changes(), r.Method == http.MethodPost && (q.Search() || g.turnsPage(q)):
	case matters && !q.Prelude():
		g.held = cmp.Or(g.held, q.String())
		return false, false
	default:
		if !q.Report() {
			g.aside = q.String()
		}
		return false, false
	}
	if watched = g.pressed && matters && r.Header.Get("Upgrade") == ""; watched {
		g.open++
	}
	return true, watched
}

// turnsPage reports whether a POST is one that the page has sent by itself, but for the page that it asks for.
func (g *readOnly) turnsPage(q *wire.Request) bool {
	rest := func(q *wire.Request) (fields []wire.Field, paging []string) {
		for _, f := range q.Fields {
			if pagingField.MatchString(f.Name) {
				paging = append(paging, f.Value)
				continue
			}
			paging = append(paging, pagingValue.FindAllString(f.Value, -1)...)
			fields = append(fields, wire.Field{Name: f.Name, Value: pagingValue.ReplaceAllString(f.Value, "")})
		}
		return fields, paging
	}
	fields, paging := rest(q)
	return slices.ContainsFunc(g.own, func(own *wire.Request) bool {
		ownFields, ownPaging := rest(own)
		return own.URL == q.URL && !q.Changes() && slices.Equal(fields, ownFields) && !slices.Equal(paging, ownPaging)
	})
}

func (g *readOnly) answered(q *wire.Request, response *http.Response, err error, calledOff bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch g.open--; {
	case calledOff:
	case err != nil:
		g.failed, g.passing = q.String()+" got no answer", true
	case response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusNotFound: // as past the last page
		g.failed = fmt.Sprintf("%s was answered with %d", q, response.StatusCode)
		g.passing = response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests
	}
}

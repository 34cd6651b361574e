package main

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/internal/llm/llmtest"
)

// soakSites are the outside of a soak: shops, an office that takes forms and webhooks, and the model's answers.
type soakSites struct {
	b      *testing.B
	office string

	failing, hanging, modelAway atomic.Bool
	layout, hooks               atomic.Int64

	mu    sync.Mutex
	shops []string
	// saved counts the forms by their name, and expected is closed when the one of its name arrives.
	saved    map[string]int
	expected map[string]chan struct{}
}

const shopsInUse = 3

func newSoakSites(b *testing.B) *soakSites {
	s := &soakSites{b: b, saved: map[string]int{}, expected: map[string]chan struct{}{}}
	s.office = s.serve(s.serveOffice)
	for range shopsInUse {
		s.openShop()
	}
	return s
}

func (s *soakSites) serve(handle http.HandlerFunc) (origin string) {
	site := httptest.NewServer(handle)
	s.b.Cleanup(site.Close)
	return site.URL
}

// openShop adds a host, which takes the place of the oldest in use.
func (s *soakSites) openShop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shops = append(s.shops, s.serve(s.serveShop))
}

func (s *soakSites) shop(i int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shops[len(s.shops)-1-i%shopsInUse]
}

// broken answers a request in the way of the fault that is under way, if there is one.
func (s *soakSites) broken(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case s.hanging.Load():
		_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has left.
		<-r.Context().Done()
	case s.failing.Load():
		http.Error(w, "Something went wrong.", http.StatusInternalServerError+len(r.URL.Path)%2*3) // or 503
	default:
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		return false
	}
	return true
}

// Each layout has another price where the one before it had the right one.
var soakLayouts = []string{
	`<main><h1>Kettle K%[1]d</h1><p>Price: <b class="price">$%[1]d.50</b></p></main>`,
	`<main><h1>Kettle K%[1]d</h1><p>Was: <b class="price">$%[2]d.90</b></p><div class="now">Now only <i>$%[1]d.50</i></div></main>`,
	`<article><h2>Kettle K%[1]d</h2><div class="now">With a warranty <i>$%[2]d.90</i></div>
		<table><tr><th>Price<td>$%[1]d.50</table></article>`,
}

func (s *soakSites) serveShop(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond)
	n, err := strconv.Atoi(path.Base(r.URL.Path))
	if err != nil {
		http.NotFound(w, r)
	} else if !s.broken(w, r) {
		fmt.Fprintf(w, "<!doctype html><title>Shop</title>"+soakLayouts[int(s.layout.Load())%len(soakLayouts)], n, n+20)
	}
}

func (s *soakSites) serveOffice(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	if r.URL.Path == "/suppliers" { // It saves first, so a fault hides what it has done.
		s.mu.Lock()
		s.saved[name]++
		if arrived := s.expected[name]; arrived != nil {
			close(arrived)
			delete(s.expected, name)
		}
		s.mu.Unlock()
		time.Sleep(500 * time.Millisecond)
	}
	if s.broken(w, r) {
		return
	}
	switch r.URL.Path {
	case "/new":
		fmt.Fprint(w, formPage)
	case "/suppliers":
		http.Redirect(w, r, "/saved?name="+url.QueryEscape(name), http.StatusSeeOther)
	case "/saved":
		fmt.Fprintf(w, `<!doctype html><title>Suppliers</title><p>%s was added.`, html.EscapeString(name))
	case "/hook":
		s.hooks.Add(1)
	default:
		http.NotFound(w, r)
	}
}

func (s *soakSites) expect(name string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expected[name] = make(chan struct{})
	return s.expected[name]
}

func (s *soakSites) timesSaved(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saved[name]
}

func (s *soakSites) answer(q llmtest.Request) llmtest.Reply {
	if s.modelAway.Load() {
		return llmtest.Error(http.StatusServiceUnavailable, "The model is away.")
	}
	return readKettle(q)
}

// readKettle is a model that reads kettles rightly, and knows nothing else.
func readKettle(q llmtest.Request) llmtest.Reply {
	n, err := strconv.Atoi(path.Base(q.Line("Page URL")))
	if q.Name != "extract" || err != nil {
		return llmtest.JSON(map[string]any{})
	}
	return llmtest.JSON(map[string]any{"found": true, "data": map[string]any{"name": fmt.Sprint("Kettle K", n), "price": float64(n) + 0.5}})
}

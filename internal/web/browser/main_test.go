package browser

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/internal/web/guard"
)

// shared is the pool of the tests that do not break their browser.
var shared *Pool

func TestMain(m *testing.M) {
	if site := os.Getenv(childSite); site != "" {
		renderAndWait(site)
	}
	dir, err := os.MkdirTemp("", "rote-test")
	if err != nil {
		panic(err)
	}
	trustTestServers(dir)
	shared = newPool()
	code := m.Run()
	shared.Close()
	os.RemoveAll(dir)
	os.Exit(code)
}

func trustTestServers(dir string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	file := filepath.Join(dir, "roots.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		panic(err)
	}
	os.Setenv("SSL_CERT_FILE", file)
}

func newPool() *Pool {
	g, err := guard.New([]string{"127.0.0.1"})
	if err != nil {
		panic(err)
	}
	return NewPool(Config{Guard: g, Tabs: 8})
}

// pages maps paths to markup or to handlers.
type pages map[string]any

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch page := p[r.URL.Path].(type) {
	case string:
		fmt.Fprint(w, "<!doctype html>"+page)
	case func(http.ResponseWriter, *http.Request):
		page(w, r)
	default:
		http.NotFound(w, r)
	}
}

func (p pages) serve(t testing.TB) string {
	t.Helper()
	server := httptest.NewServer(p)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// otherSite is the same server under a name that the browser takes for another site.
func otherSite(site string) string { return strings.Replace(site, "127.0.0.1", "localhost", 1) }

func never(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func render(t testing.TB, v Visit) *Rendered {
	t.Helper()
	r, err := shared.Render(t.Context(), v)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func textOf(t testing.TB, v Visit) string {
	t.Helper()
	return render(t, v).Page.Root().Text()
}

func numbered(format string, n int) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, " ")
}

// childSite makes the test binary a worker that renders this URL and then waits to be killed.
const childSite = "BROWSER_TEST_SITE"

func renderAndWait(site string) {
	pool := newPool()
	if _, err := pool.Render(context.Background(), Visit{URL: site, Reuse: "k"}); err != nil {
		panic(err)
	}
	p := pool.spare[0].process
	fmt.Println(p.pid, p.profile.dir)
	select {}
}

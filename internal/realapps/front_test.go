//go:build apps

package realapps

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

// A front is the reverse proxy by which an application is reached. It counts the requests that save a record, and can
// hold back the answer to one.
type front struct {
	URL string

	mu sync.Mutex
	// saves counts them by the record's key.
	saves map[string]int
	// beforeAnswer is called once the application has dealt with a save, with the number of records that have had one.
	beforeAnswer func(saved int)
}

// newFront serves what is at an address. SavedKey returns the key of the record that a request saves, or "".
func newFront(t *testing.T, address string, savedKey func(*http.Request) string) *front {
	f := &front{saves: map[string]int{}}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the browser has gone
		}
		probe := r.Clone(r.Context())
		probe.Body, r.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
		forward := *proxy
		if key := savedKey(probe); key != "" {
			saved, hook := f.count(key)
			forward.ModifyResponse = func(*http.Response) error {
				if hook != nil {
					hook(saved)
				}
				return nil
			}
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

func (f *front) count(key string) (saved int, hook func(int)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.saves[key]++
	return len(f.saves), f.beforeAnswer
}

func (f *front) savesOf(key string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.saves[key]
}

func (f *front) onSave(hook func(saved int)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.beforeAnswer = hook
}

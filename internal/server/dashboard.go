// Package server joins the web pages, the HTTP API and the metrics behind
// one gate. It queues work and does none, and opens a page only to observe it or for a dry run.
package server

import (
	"net/http"
	"strings"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/api"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/server/ui"
)

// New returns the handler of every route. Only /healthz and /readyz answer without a token.
// It adds the queue's metrics to m. link, if set, is a token for the life of this process, as in /?token=LINK.
func New(a *app.App, m *health.Monitor, link string) http.Handler {
	gate := auth.Gate{Tokens: a.Tokens, Link: link}
	routes, site := api.New(a), ui.New(a, gate)

	mux := http.NewServeMux()
	m.WatchQueue()
	m.Mount(mux, gate)
	mux.Handle("/api/", gate.Guard(routes, routes.Refuse))
	mux.Handle("/", site)

	sameOrigin := http.NewCrossOriginProtection()
	sameOrigin.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		problem.CrossSite.New("a page of another site may not send this request").Write(w)
	}))
	return hardened(sameOrigin.Handler(mux))
}

// policy lets a page use its own files and nothing else, so that scraped text
// could run no script even if it got past the templates.
var policy = strings.Join([]string{
	"default-src 'none'", "script-src 'self'", "style-src 'self' " + ui.InlineStyle, "img-src 'self'", "font-src 'self'",
	"connect-src 'self'", "form-action 'self'", "base-uri 'none'", "frame-ancestors 'none'",
}, "; ")

func hardened(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// Package ui is the dashboard's HTML. A page only reads: its buttons call the HTTP API.
package ui

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/app/inspect"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/problem"
)

//go:embed templates
var templateFiles embed.FS

// A screen is one page, ready to be drawn.
type screen struct {
	// Template names a file under templates/, and Section an entry of the menu.
	Template, Section, Title string
	// Live makes the page read itself again every few seconds.
	Live bool
	Data any

	ReadOnly bool
	query    url.Values
	path     string
}

// Param returns one of the page's query parameters.
func (s screen) Param(name string) string { return s.query.Get(name) }

// Link returns this page's address from its first row, with parameters set or, if empty, removed.
func (s screen) Link(pairs ...string) string {
	q := url.Values{}
	for name := range s.query {
		if name != "cursor" && s.query.Get(name) != "" {
			q.Set(name, s.query.Get(name))
		}
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		if q.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			q.Del(pairs[i])
		}
	}
	return strings.TrimSuffix(s.path+"?"+q.Encode(), "?")
}

type site struct {
	inspect   *inspect.Inspector
	gate      auth.Gate
	log       zerolog.Logger
	templates map[string]*template.Template
}

// New returns the handler of the pages and their files, behind the gate.
func New(in *inspect.Inspector, gate auth.Gate, log zerolog.Logger) http.Handler {
	s := &site{in, gate, log, parseTemplates()}
	guarded := http.NewServeMux()
	for pattern, build := range map[string]func(*http.Request) (screen, error){
		"GET /{$}":                     s.overview,
		"GET /batches":                 s.batches,
		"GET /batches/{batch}":         s.batch,
		"GET /batches/{batch}/changes": s.changes,
		"GET /jobs/{job}":              s.job,
		"GET /recipes":                 s.recipes,
		"GET /recipes/{recipe}":        s.recipe,
		"GET /plans":                   s.plans,
		"GET /schedules":               s.schedules,
		"GET /schedules/{schedule}":    s.schedule,
		"GET /new":                     s.newTask,
	} {
		guarded.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if page, err := build(r); err != nil {
				s.refuse(w, r, err)
			} else {
				s.draw(w, r, http.StatusOK, page)
			}
		})
	}
	guarded.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, problem.NotFound.New("there is no such page"))
	})
	guarded.Handle("GET /assets/", serveAssets())
	return s.withSessions(gate.Guard(guarded, s.refuse))
}

func parseTemplates() map[string]*template.Template {
	frame := template.Must(template.New("layout.html").Funcs(functions).ParseFS(templateFiles, "templates/shared/*.html"))
	files, _ := templateFiles.ReadDir("templates") // it is embedded
	templates := map[string]*template.Template{}
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), ".html"); ok {
			templates[name] = template.Must(template.Must(frame.Clone()).ParseFS(templateFiles, "templates/"+file.Name()))
		}
	}
	return templates
}

func (s *site) draw(w http.ResponseWriter, r *http.Request, status int, page screen) {
	page.ReadOnly, page.query, page.path = auth.Caller(r.Context()).ReadOnly, r.URL.Query(), r.URL.EscapedPath()
	var html bytes.Buffer
	if err := s.templates[page.Template].ExecuteTemplate(&html, "document", page); err != nil {
		s.log.Error().Err(err).Str("path", r.URL.Path).Msg("cannot draw a page")
		problem.From(err).Write(w)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the client has gone
}

func (s *site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	p := problem.From(err)
	if p.Status >= http.StatusInternalServerError && r.Context().Err() == nil {
		s.log.Error().Err(err).Str("path", r.URL.Path).Msg("cannot answer a request")
	}
	if auth.Caller(r.Context()).Name == "" {
		s.askForToken(w, r, p)
		return
	}
	s.draw(w, r, p.Status, screen{Template: "error", Title: http.StatusText(p.Status), Data: p})
}

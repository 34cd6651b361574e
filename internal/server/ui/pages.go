// Package ui is the dashboard's HTML. A page only reads: its buttons call the HTTP API.
package ui

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/params"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/views"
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

	// Stall is the work that waits for a worker, of which every page warns.
	Stall    views.Stall
	ReadOnly bool
	// Waiting counts the inbox, for the menu.
	Waiting int64
	query   url.Values
	path    string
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

type builder func(*http.Request) (screen, error)

type site struct {
	app       *app.App
	gate      auth.Gate
	templates map[string]*template.Template
}

// New returns the handler of the pages and their files, behind the gate.
func New(a *app.App, gate auth.Gate) http.Handler {
	s := &site{a, gate, parseTemplates()}
	guarded := http.NewServeMux()
	for pattern, build := range map[string]builder{
		"GET /{$}":                     s.overview,
		"GET /inbox":                   s.inbox,
		"GET /forms":                   s.forms,
		"GET /batches":                 listing("batches", "batches", "Batches", a.ListBatchCounts),
		"GET /batches/{batch}":         s.batch,
		"GET /batches/{batch}/changes": s.changes,
		"GET /jobs/{job}":              s.job,
		"GET /recipes":                 listing("recipes", "recipes", "Recipes", a.ListRecipes),
		"GET /recipes/{recipe}":        s.recipe,
		"GET /plans":                   listing("plans", "recipes", "Learned steps", a.ListPlans),
		"GET /outcomes":                listing("outcomes", "recipes", "Known outcomes", a.ListAnswers),
		"GET /schedules":               s.schedules,
		"GET /schedules/{schedule}":    s.schedule,
		"GET /teach":                   s.teach,
		"GET /jobs/{job}/teach":        s.teachJob,
		"GET /batches/{batch}/teach":   s.teachBatch,
		"GET /new":                     s.newTask,
	} {
		guarded.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			page, err := build(r)
			if err == nil {
				page.Stall, err = s.stall(r)
			}
			if err != nil {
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

// listing builds a screen that shows one page of a list.
func listing[Item any](name, section, title string, list func(context.Context, views.Cursor) (views.Page[Item], error),
) builder {
	return func(r *http.Request) (screen, error) {
		c, err := params.Cursor(r)
		if err != nil {
			return screen{}, err
		}
		page, err := list(r.Context(), c)
		return screen{Template: name, Section: section, Title: title, Live: true, Data: page}, err
	}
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
	if auth.Caller(r.Context()).Name != "" && status < http.StatusInternalServerError {
		counts, _ := s.app.CountInbox(r.Context()) // the page will do without
		page.Waiting = counts.Of("")
	}
	var html bytes.Buffer
	if err := s.templates[page.Template].ExecuteTemplate(&html, "document", page); err != nil {
		s.app.Log.Error().Err(err).Str("path", r.URL.Path).Msg("cannot draw a page")
		problem.From(err).Write(w)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // the client has gone
}

func (s *site) refuse(w http.ResponseWriter, r *http.Request, err error) {
	p := problem.Logged(s.app.Log, r, err)
	if auth.Caller(r.Context()).Name == "" {
		s.askForToken(w, r, p)
		return
	}
	s.draw(w, r, p.Status, screen{Template: "error", Title: http.StatusText(p.Status), Data: p})
}

//go:embed assets
var assets embed.FS

// baseStyle is all that the sign-in page needs. It is written into that page.
//
//go:embed assets/base.css
var baseStyle string

// InlineStyle is the source by which a content security policy allows that style.
var InlineStyle = func() string {
	sum := sha256.Sum256([]byte(baseStyle))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}()

// serveAssets lets browsers keep each file for as long as it is the same.
func serveAssets() http.Handler {
	files := http.FileServerFS(assets)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, err := fs.ReadFile(assets, r.URL.Path[1:])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "private, no-cache")
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		files.ServeHTTP(w, r)
	})
}

// withSessions trades a token for a cookie, from the printed link or the form, and takes the cookie back.
func (s *site) withSessions(guarded http.Handler) http.Handler {
	signIn := func(w http.ResponseWriter, r *http.Request, secret string) {
		if err := s.gate.SignIn(w, r, secret); err != nil {
			s.refuse(w, r, err)
			return
		}
		http.Redirect(w, r, onward(r), http.StatusSeeOther) //nolint:gosec // onward stays on this site
	}
	mux := http.NewServeMux()
	mux.Handle("/", guarded)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("token") {
			signIn(w, r, r.URL.Query().Get("token"))
		} else {
			guarded.ServeHTTP(w, r)
		}
	})
	mux.HandleFunc("POST /sign-in", func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
		signIn(w, r, r.PostFormValue("token"))
	})
	mux.HandleFunc("POST /sign-out", func(w http.ResponseWriter, r *http.Request) {
		auth.SignOut(w, r)
		http.Redirect(w, r, "/sign-in", http.StatusSeeOther)
	})
	// These stay in the address bar and the history, from where they are opened again.
	for _, path := range sessionPaths {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { s.refuse(w, r, auth.ErrNoToken) })
	}
	return mux
}

var sessionPaths = []string{"/sign-in", "/sign-out"}

// onward is the page of this site at which a visitor who signs in wants to be.
func onward(r *http.Request) string {
	wanted := r.URL.RequestURI()
	if r.Method == http.MethodPost {
		wanted = r.PostForm.Get("next")
	}
	u, err := url.Parse(wanted)
	if err != nil || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") || slices.Contains(sessionPaths, u.Path) {
		return "/"
	}
	query := u.Query()
	query.Del("token")
	return (&url.URL{Path: u.Path, RawQuery: query.Encode()}).String()
}

// askForToken draws the one page that uses no other file, since those need a token too.
func (s *site) askForToken(w http.ResponseWriter, r *http.Request, p *problem.Error) {
	data := struct{ Next, Problem string }{Next: onward(r)}
	if p != auth.ErrNoToken {
		data.Problem = p.Message
	}
	if p.Kind == problem.Unauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="rote"`)
	}
	s.draw(w, r, p.Status, screen{Template: "signin", Title: "Sign in", Data: data})
}

package ui

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/rote/rote/internal/server/auth"
	"github.com/rote/rote/internal/server/problem"
)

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
		s.refuse(w, r, auth.ErrNoToken)
	})
	return mux
}

// onward is the page of this site at which a visitor who signs in wants to be.
func onward(r *http.Request) string {
	wanted := r.URL.RequestURI()
	if r.Method == http.MethodPost {
		wanted = r.PostForm.Get("next")
	}
	u, err := url.Parse(wanted)
	if err != nil || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") {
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

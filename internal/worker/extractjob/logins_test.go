package extractjob_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/vault"
)

const storedToken = "f3a9c1d27be04a58b6e1907c44d2aa31"

// signIn stores the session of the login "shop", for a new worker that has its key.
func (r *rig) signIn(state page.State) {
	r.Helper()
	home := settings.Home.With(r.model.Settings(), r.TempDir())
	r.check(vault.New(r.db, home).SignedIn(r.Context(), "shop", vault.Session{State: state}))
	r.useWorker(home)
}

func TestRequestsAreReplayedUnderALoginOnlyIfTheSiteShowsItsExpiry(t *testing.T) {
	for what, c := range map[string]struct {
		status int // of the answer to a token that is not valid
		engine string
	}{
		"public prices": {http.StatusOK, "browser"},
		"an outage":     {http.StatusBadGateway, "browser"},
		"a refusal":     {http.StatusUnauthorized, "http"},
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t)
			s := r.serveScripted(`fetch("/api" + location.pathname, {headers: {Authorization: "Bearer " + JSON.parse(localStorage.user).token}})
				.then(r => r.json()).then(p => app.innerHTML = "<h1>" + p.name + "</h1><p class=price>$" + p.price.toFixed(2) + "</p>")`,
				values, func(w http.ResponseWriter, q *http.Request) {
					var i int
					_, _ = fmt.Sscanf(q.URL.Path, "/api/%d", &i)
					if q.Header.Get("Authorization") == "Bearer "+storedToken {
						fmt.Fprint(w, values(i))
						return
					}
					w.WriteHeader(c.status)
					fmt.Fprintf(w, `{"name":%q,"price":%s}`, name(i), price(i+1))
				})
			entries := []page.Item{{Name: "user", Value: `{"token":"` + storedToken + `"}`}}
			r.signIn(page.State{Origins: []page.Storage{{Origin: s.origin, Local: entries}}})
			r.wantLast(r.read(products+"\nlogin: shop", s.urls(0, 12)...), "replay", c.engine)
		})
	}
}

func TestASessionsTokensReachNeitherPromptsNorSamples(t *testing.T) {
	const cookie, fresh, email = "9d41b7e0c3a25f68d1e4b0a7", "Zk3pQ9vLx2Rt7WmB4nYc", "ann.2024@example.com"
	for what, keys := range map[string]string{
		"HTML": noBrowser, "the browser": "\nrender: always", "steps": "\nsteps: [{expect: Leave}]",
	} {
		t.Run(what, func(t *testing.T) {
			r := newRig(t)
			s := r.serve(func(i int) (string, string) {
				html, data := product(i)
				return html + f(`<p>%s</p><a href="/out?s=%s">Leave</a><script>window.config = {"id":%q,"accessToken":%q,"shop":"north"}</script>`,
					email, cookie, storedToken, fresh), data
			})
			r.signIn(page.State{
				Cookies: []page.Cookie{
					{Name: "s", Value: cookie, Domain: "127.0.0.1", Path: "/", HTTPOnly: true},
					{Name: "auth", Value: email, Domain: "127.0.0.1", Path: "/", HTTPOnly: true},
				},
				Origins: []page.Storage{{Origin: s.origin, Local: []page.Item{{Name: "token", Value: storedToken}}}},
			})
			r.read(products+"\nlogin: shop"+keys, s.urls(0, 6)...)
			r.wantCalls(3)
			bodies, err := pg.Column[[]byte](t.Context(), r.db, `SELECT body FROM rote.samples`)
			r.check(err)
			var samples bytes.Buffer
			for _, body := range bodies {
				unzipped, err := gzip.NewReader(bytes.NewReader(body))
				r.check(err)
				_, err = samples.ReadFrom(unzipped)
				r.check(err)
			}
			for where, text := range map[string]string{"prompts": fmt.Sprint(r.model.Requests()), "samples": samples.String()} {
				for value, want := range map[string]bool{cookie: false, storedToken: false, fresh: false, email: true, "north": true} {
					if strings.Contains(text, value) != want {
						t.Errorf("%s is in the %s: %t", value, where, !want)
					}
				}
			}
		})
	}
}

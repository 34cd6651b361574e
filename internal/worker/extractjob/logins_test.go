package extractjob_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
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

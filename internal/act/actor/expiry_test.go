package actor_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/jobs"
)

// signInByHand stores a session as `rote login --url` does.
func (r *rig) signInByHand(t *testing.T, token, home string) {
	t.Helper()
	cookies := []page.Cookie{{Name: "s", Value: token, Domain: "127.0.0.1", Path: "/"}}
	check(t, r.vault.SignedIn(t.Context(), "office", vault.Session{State: page.State{Cookies: cookies}, Home: home}))
}

func TestAPublicHomeDoesNotVouchForASession(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.set("/front", "<h1>Welcome</h1>")
	r.signInByHand(t, "dead", o.URL+"/front")
	if got := r.work(t, r.enqueue(t, o.task(t, "login: office\nsteps: [{read: {css: button}, as: text}]"))); len(got) != 0 {
		t.Fatalf("the job ended as %s with %s", got[0].Status, got[0].Data)
	}
	if reason := r.text(t, `SELECT paused FROM rote.batches`); !strings.Contains(reason, "the login office is not signed in") {
		t.Errorf("paused for %q", reason)
	}
}

func TestStepsDoNotStartOnASignInPage(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.set("/admin", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) })
	o.expire()
	r.signInByHand(t, "expired", o.URL+"/") // the one token that the office now takes
	for _, login := range []string{"login: office", "login: {name: office, check: Log out}"} {
		r.fail(t, o.task(t, login+"\nurl: SITE/admin\nsteps: [{read: {css: button}, as: text}]"), "{}",
			jobs.Failed, fault.LoginWall, "leads to a sign-in page")
	}
}

package actor_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/jobs"
)

// signInByHand stores a session as `rote login --url` does.
func (r *rig) signInByHand(t *testing.T, name, token, home string) {
	t.Helper()
	cookies := []page.Cookie{{Name: "s", Value: token, Domain: "127.0.0.1", Path: "/"}}
	check(t, r.vault.SignedIn(t.Context(), name, vault.Session{State: page.State{Cookies: cookies}, Home: home}))
}

func TestAPublicHomeDoesNotVouchForASession(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.set("/front", "<h1>Welcome</h1>")
	r.signInByHand(t, "office", "dead", o.URL+"/front")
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
	r.signInByHand(t, "office", "expired", o.URL+"/") // the one token that the office now takes
	for _, login := range []string{"login: office", "login: {name: office, check: Log out}"} {
		r.fail(t, o.task(t, login+"\nurl: SITE/admin\nsteps: [{read: {css: button}, as: text}]"), "{}",
			jobs.Failed, fault.LoginWall, "leads to a sign-in page")
	}
}

// The office's /repo is there only for those who are signed in.
const readRepo = "\nurl: SITE/repo\nsteps: [{read: {css: h1}, as: title}]"

func (o *office) hideRepo() {
	o.set("/repo", func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if c, err := r.Cookie("s"); err != nil || c.Value != o.token {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, "<h1>Plans</h1>Log out")
	})
}

func TestA404ToASignedOutVisitorRenewsTheLogin(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.hideRepo()
	signedIn := strings.Replace(login, "EXTRA", "", 1)
	for round := 1; round <= 2; round++ {
		r.succeed(t, o.task(t, signedIn+readRepo))
		r.fail(t, o.task(t, signedIn+strings.Replace(readRepo, "repo", "gone", 1)), "{}", jobs.Failed, fault.NotFound, "404")
		if tries := o.expire(); tries != round {
			t.Errorf("round %d took %d sign-ins", round, tries)
		}
	}
}

func TestA404PausesOnlyALoginThatIsSeenToHaveExpired(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.hideRepo()
	o.set("/front", "<h1>Welcome</h1>")
	o.expire()
	const plain, checked = "login: NAME", "login: {name: NAME, check: Log out}"
	for i, c := range []struct {
		login, token, home string
		pauses             bool
	}{
		{plain, "dead", o.URL + "/", true},
		{plain, "dead", o.URL + "/repo", true},
		{checked, "dead", "", true},
		{checked, "expired", "", false}, // the one token that the office now takes
		{plain, "expired", o.URL + "/front", false},
		{plain, "expired", "", false},
	} {
		name := fmt.Sprint("office", i)
		r.signInByHand(t, name, c.token, c.home)
		got := r.work(t, r.enqueue(t, o.task(t, strings.Replace(c.login, "NAME", name, 1)+strings.Replace(readRepo, "repo", "gone", 1))))
		if c.pauses != (len(got) == 0) || !c.pauses && got[0].Error.Code != string(fault.NotFound) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestTheSessionIsNotVerifiedForEvery404(t *testing.T) {
	r, o := newLoginRig(t, password)
	var looks atomic.Int64
	o.set("/home", func(w http.ResponseWriter, _ *http.Request) {
		looks.Add(1)
		fmt.Fprint(w, "Log out")
	})
	r.signInByHand(t, "office", "any", o.URL+"/home")
	what := o.task(t, "login: {name: office, check: Log out, exclusive: true}\nurl: SITE/gone?{{n}}\nsteps: [{click: Save}]")
	got := r.work(t, r.enqueue(t, what, `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`))
	if len(got) != 4 || looks.Load() == 0 || looks.Load() >= 4 {
		t.Errorf("%d results after %d looks at the session", len(got), looks.Load())
	}
}

func TestA404PausesNoImportedLoginWhoseCheckIsNotOnTheFrontPage(t *testing.T) {
	r, o := newLoginRig(t, password)
	r.signInByHand(t, "office", "any", "")
	what := o.task(t, "login: {name: office, check: Log out}"+strings.Replace(readRepo, "repo", "gone", 1))
	for _, front := range []any{"<h1>Welcome</h1>", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "No", http.StatusForbidden) }} {
		o.set("/", front)
		r.fail(t, what, "{}", jobs.Failed, fault.NotFound, "404")
	}
}

func TestARowThatIsRefusedAfterANewSignInFails(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.set("/front", "<h1>Welcome</h1>")
	o.set("/admin", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) })
	r.signInByHand(t, "office", "one", o.URL+"/front")
	batch := r.enqueue(t, o.task(t, "login: office\nurl: SITE/admin\nsteps: [{read: {css: button}, as: text}]"))
	if got := r.work(t, batch); len(got) != 0 {
		t.Fatalf("the batch did not pause: %+v", got)
	}
	r.signInByHand(t, "office", "two", o.URL+"/front")
	_, err := r.db.Exec(t.Context(), `UPDATE rote.batches SET paused = NULL`)
	check(t, err)
	if got := r.work(t, batch); len(got) != 1 || got[0].Error == nil || got[0].Error.Code != string(fault.LoginWall) {
		t.Errorf("after a new sign-in: %+v", got)
	}
}

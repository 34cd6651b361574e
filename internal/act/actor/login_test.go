package actor_test

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/jobs"
)

const (
	password = "c0rrect h&rse"
	seed     = "JBSWY3DPEHPK3PXP"
	login    = `login: {name: office, url: SITE/login, check: Log out, EXTRA steps: [
		{act: "Enter {{secret.pw}}"}, {fill: Code, value: "{{totp.pw}}"}, {act: Sign in, reject: Wrong}]}
		`
)

// An office has one account, and shows the password back wherever it can.
type office struct {
	*site

	mu    sync.Mutex
	token string
	tries int
}

func newOffice(t *testing.T) *office {
	t.Helper()
	o := &office{}
	private := func(page string) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, r *http.Request) {
			o.mu.Lock()
			defer o.mu.Unlock()
			if c, err := r.Cookie("s"); err != nil || c.Value != o.token {
				http.Redirect(w, r, "/login", http.StatusFound)
				return
			}
			fmt.Fprint(w, "<a href=/out>Log out</a>", strings.ReplaceAll(page, "QUERY", r.URL.RawQuery))
		}
	}
	o.site = newSite(t, map[string]any{
		"/login": `<form method=post><label>Password <input name=pw type=password oninput="this.setAttribute('value', echo.textContent = this.value)"></label>
			<p id=echo></p><label>Code <input name=code></label><button>Sign in</button></form><script>localStorage.kept = "stored"</script>`,
		"POST /login": func(w http.ResponseWriter, r *http.Request) {
			o.mu.Lock()
			defer o.mu.Unlock()
			valid, _ := totp.ValidateCustom(r.FormValue("code"), seed, time.Now(), totp.ValidateOpts{Period: 1, Skew: 60, Digits: 6})
			if o.tries++; r.FormValue("pw") != password || !valid && r.FormValue("code") != "424242" {
				fmt.Fprintf(w, "<p>Wrong password %s", html.EscapeString(r.FormValue("pw")))
				return
			}
			o.token = rand.Text()
			http.SetCookie(w, &http.Cookie{Name: "s", Value: o.token, HttpOnly: true})
			http.Redirect(w, r, "/", http.StatusFound)
		},
		"/":     private(`<form method=post action=/add><label>N <input name=n></label><input name=k id=k>` + save + `<script>k.value = localStorage.kept</script>`),
		"/item": private(`<h1>Item QUERY</h1>`),
	})
	return o
}

func (o *office) expire() (tries int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.token = "expired"
	return o.tries
}

func (o *office) saved() []string {
	return slices.DeleteFunc(o.take(), func(form string) bool { return strings.Contains(form, "pw=") })
}

func newLoginRig(t *testing.T, secret string) (*rig, *office) {
	t.Helper()
	r := newRig(t, answers{
		"Enter":   func(p prompt) any { return p.do(page.Fill, `textbox "Password"`, "{{secret.pw}}") },
		"Sign in": func(p prompt) any { return p.do(page.Click, `button`, "") },
	})
	check(t, r.vault.Set(t.Context(), "secret.pw", secret, []string{"127.0.0.1"}))
	check(t, r.vault.Set(t.Context(), "totp.pw", "otpauth://totp/?period=1&secret="+strings.ToLower(seed), []string{"127.0.0.1"}))
	return r, newOffice(t)
}

const addStep = `steps: [{fill: "N", value: "{{n}}"}, {click: Save, commit: true}]`

// wantHidden looks for texts in every prompt, log line and row of the database.
func (r *rig) wantHidden(t *testing.T, texts ...string) {
	t.Helper()
	all := fmt.Sprint(r.model.Requests(), r.log.String())
	for table := range strings.Lines(r.text(t, `SELECT tablename FROM pg_tables WHERE schemaname = 'rote'`)) {
		all += r.text(t, `SELECT t::text FROM rote.`+table+` t`)
	}
	if !strings.Contains(all, "[secret]") {
		t.Error("the page never showed a secret, so this proves nothing")
	}
	for _, text := range texts {
		if strings.Contains(all, text) || strings.Contains(all, hex.EncodeToString([]byte(text))) {
			t.Errorf("%q has leaked", text)
		}
	}
}

func TestALoginIsSharedAndRenewedOnce(t *testing.T) {
	r, o := newLoginRig(t, password)
	add := o.task(t, strings.Replace(login, "EXTRA", "", 1)+addStep)
	for round := 1; round <= 2; round++ {
		r.succeed(t, add, `{"n":1}`, `{"n":2}`, `{"n":3}`)
		if got := slices.Sorted(slices.Values(o.saved())); fmt.Sprint(got) != "[k=stored n=1 k=stored n=2 k=stored n=3]" || o.expire() != round {
			t.Errorf("round %d: saved %q after %d sign-ins", round, got, o.expire())
		}
	}
	for _, render := range []string{"never", "always"} {
		read := o.task(t, strings.Replace(login, "EXTRA", "", 1)+"\nurl: SITE/item?{{n}}\nrender: "+render+`
			schema: {properties: {title: {type: string}}}
			examples: [{url: "SITE/item?a", data: {title: Item a}}, {url: "SITE/item?b", data: {title: Item b}}, {url: "SITE/item?c", data: {title: Item c}}]`)
		wantJSON(t, r.succeed(t, read, `{"n":"z"}`)[0].Data, `{"title":"Item z"}`)
	}
	r.wantCalls(t, 2)
	r.wantHidden(t, password, "c0rrect", seed, o.token)

	// Another login has nothing of this one's.
	batch := r.enqueue(t, o.task(t, "login: other\n"+addStep), `{"n":1}`)
	if len(r.work(t, batch)) != 0 || !strings.Contains(r.text(t, `SELECT paused FROM rote.batches`), "the login other is not signed in") {
		t.Error("the batch was not paused")
	}
	state, err := vault.ParseState([]byte("#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\ts\t" + o.token))
	check(t, err)
	check(t, r.vault.SignedIn(t.Context(), "other", vault.Session{State: state}))
	r.resume(t, batch)
	if got := o.saved(); fmt.Sprint(got) != "[k=undefined n=1]" || o.expire() != 3 {
		t.Errorf("saved %q after %d sign-ins", got, o.expire())
	}
}

func (r *rig) resume(t *testing.T, batch int64) []jobs.Result {
	t.Helper()
	_, err := r.queue.Resume(t.Context(), queue.Target(batch))
	check(t, err)
	return r.work(t, batch)
}

func TestAFailedLoginIsNotTriedAgain(t *testing.T) {
	r, o := newLoginRig(t, "mistyped-word")
	batch := r.enqueue(t, o.task(t, strings.Replace(login, "EXTRA", "", 1)+addStep), `{"n":1}`, `{"n":2}`)
	if finished := len(r.work(t, batch)) + len(r.resume(t, batch)); finished != 0 || o.expire() != 1 {
		t.Errorf("%d jobs finished, after %d tries", finished, o.expire())
	}
	if reason := r.text(t, `SELECT paused FROM rote.batches`); !strings.Contains(reason, "Wrong password [secret]") {
		t.Errorf("paused for %q", reason)
	}
	r.wantHidden(t, "mistyped")
	check(t, r.vault.Set(t.Context(), "secret.pw", password, []string{o.URL}))
	if r.resume(t, batch); len(o.saved()) != 2 || o.expire() != 2 {
		t.Errorf("after the correction: %d tries", o.expire())
	}
}

func TestAnExclusiveLoginKeepsOrderAndWaitsForACode(t *testing.T) {
	r, o := newLoginRig(t, password)
	var rows, want []string
	for n := range 7 {
		rows, want = append(rows, fmt.Sprintf(`{"n":%d}`, n)), append(want, fmt.Sprint("k=stored n=", n))
	}
	go func() {
		for given := false; !given && t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			given, _ = r.vault.GiveCode(t.Context(), "office", "424242")
		}
	}()
	r.succeed(t, o.task(t, strings.NewReplacer("EXTRA", "exclusive: true,", "totp.pw", "code").Replace(login)+addStep), rows...)
	if got := o.saved(); !slices.Equal(got, want) {
		t.Errorf("saved %q", got)
	}
}

func TestASecretIsTypedOnlyOnItsHosts(t *testing.T) {
	r, o := newLoginRig(t, password)
	s := newSite(t, map[string]any{"/": `<iframe src="` + strings.Replace(o.URL, "127.0.0.1", "localhost", 1) + `/login"></iframe>`})
	r.fail(t, s.task(t, `steps: [{fill: Password, value: "{{secret.pw}}"}]`), "{}", jobs.Failed, fault.SecretRefused, `is not used on "localhost:`)
	r.fail(t, s.task(t, `steps: [{fill: Password, value: "{{secret.none}}"}]`), "{}", jobs.Failed, fault.SecretRefused, "rote secrets set")
	_, err := r.db.Exec(t.Context(), `UPDATE rote.secrets SET hosts = '{localhost}'`)
	check(t, err)
	r.fail(t, s.task(t, `steps: [{fill: Password, value: "{{secret.pw}}"}]`), "{}", jobs.Failed, fault.SecretRefused, "cannot be decrypted")
}

func TestASessionThatEndsDuringAJob(t *testing.T) {
	r, o := newLoginRig(t, password)
	signedIn := strings.Replace(login, "EXTRA", "", 1)
	var ended atomic.Bool
	o.set("/next", func(w http.ResponseWriter, r *http.Request) {
		if !ended.Swap(true) {
			o.expire()
		}
		http.Redirect(w, r, "/", http.StatusFound)
	})
	add := o.task(t, signedIn+strings.Replace(addStep, "[", "[{goto: /next}, ", 1))
	add.Retries = new(1)
	if r.succeed(t, add, `{"n":1}`); len(o.saved()) != 1 {
		t.Error("the job was not done once")
	}

	o.set("POST /add", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) })
	r.fail(t, o.task(t, signedIn+addStep), `{"n":2}`, jobs.InDoubt, fault.LoginWall, "the session of office has ended")
}

func TestAJobLeavesNoDraftInItsLogin(t *testing.T) {
	r, o := newLoginRig(t, password)
	o.set("/draft", `Log out <form method=post><input name=d id=d><button type=button onclick="localStorage.draft = 'x'; localStorage.kept += '!'">Note</button>`+save+
		`<script>d.value = [localStorage.kept, localStorage.draft]</script>`)
	note := o.task(t, strings.Replace(login, "EXTRA", "", 1)+"\nurl: SITE/draft\nsteps: [{click: Note}, {click: Save}, {goto: /draft}]")
	r.succeed(t, note)
	r.succeed(t, note)
	if got := o.saved(); fmt.Sprint(got) != "[d=stored, d=stored!,]" {
		t.Errorf("saved %q", got)
	}
}

func TestALoginIsCheckedByASelector(t *testing.T) {
	r, o := newLoginRig(t, password)
	add := o.task(t, strings.NewReplacer("EXTRA", "", "check: Log out", `check: {css: "a[href='/out']"}`).Replace(login)+addStep)
	for round := 1; round <= 2; round++ {
		if r.succeed(t, add, `{"n":1}`); o.expire() != round {
			t.Errorf("round %d took %d sign-ins", round, o.expire())
		}
	}
}

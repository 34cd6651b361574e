package cli

import (
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rote/rote/internal/testenv/screen"
)

const officePassword = "correct-horse-9"

// An office keeps users behind a sign-in. It searches by POST, finds user10 for user1, and is down for "down".
type office struct {
	mu    sync.Mutex
	users map[string]string
	saves []string
	// hold, if set, keeps the answer to a save back.
	hold chan struct{}
}

func (o *office) saved() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(slices.Values(o.saves))
}

const officeForm = `<form method=post action=/save><input type=hidden name=old value="%s">
<label>Login: <input name=login id=f-8a31c value="%[1]s"></label> <label>Full name * <input name=name></label>
<label>Start <input name=start placeholder=DD.MM.YYYY></label> <label><input type=checkbox name=staff> Staff</label>
<p><span id=team>Team</span> <span role=combobox aria-labelledby=team tabindex=0 onclick="list.hidden = false">Choose</span>
<input type=hidden name=team><ul id=list role=listbox hidden onclick="let f = this.closest('form');
  f.team.value = f.querySelector('[role=combobox]').textContent = event.target.textContent; this.hidden = true">
<li role=option>Sales<li role=option>Support</ul><button>Save</button></form>`

func (o *office) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if r.Method == http.MethodPost && r.FormValue("password") == officePassword {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
		http.Redirect(w, r, "/users", http.StatusSeeOther)
		return
	}
	if _, err := r.Cookie("session"); err != nil {
		fmt.Fprint(w, `<form method=post action=/login><label>User <input name=user></label>
			<label>Password <input type=password name=password></label><button>Sign in</button></form>`)
		return
	}
	fmt.Fprint(w, `<!doctype html><nav><a href=/users>Users</a> <a href=/logout>Log out</a></nav>`)
	o.mu.Lock()
	defer o.mu.Unlock()
	switch login := r.FormValue("login"); r.URL.Path {
	case "/form":
		fmt.Fprintf(w, officeForm, html.EscapeString(login))
	case "/save":
		verb := map[bool]string{true: "added", false: "changed"}[r.FormValue("old") == ""]
		o.users[login] = r.FormValue("name")
		o.saves = append(o.saves, strings.Join([]string{login, verb, r.FormValue("name"), r.FormValue("start"), r.FormValue("team"), r.FormValue("staff")}, "|"))
		if o.hold != nil {
			o.mu.Unlock()
			<-o.hold
			o.mu.Lock()
		}
		fmt.Fprintf(w, `<p class=flash>The user %s was %s as no. %d.</p>`, login, verb, 1000+len(o.saves))
	default:
		if r.FormValue("who") == "down" {
			fmt.Fprint(w, `<a href=/form>New user</a><p>We will be back soon.`)
			return
		}
		fmt.Fprintf(w, `<form method=post action=/users><label>Login <input name=who value="%s"></label><button>Go</button></form>
			<a href=/form>New user</a><table><tr><th>Login<th>Name<th>`, html.EscapeString(r.FormValue("who")))
		found := slices.DeleteFunc(slices.Sorted(maps.Keys(o.users)), func(l string) bool { return !strings.Contains(l, r.FormValue("who")) })
		for _, l := range found {
			fmt.Fprintf(w, `<tr><td>%s<td>%s<td><a href="/form?login=%[1]s">Edit</a>`, l, o.users[l])
		}
		fmt.Fprint(w, `</table>`, map[bool]string{true: "<p>No users found.</p>"}[len(found) == 0])
	}
}

const officeRows = `login,name,start,team,staff,note
ada,Ada Byron,2027-03-14,Support,no,a
bob,Bob Lee,2027-04-25,Sales,yes,b
user1,Una Sorr,2027-05-06,Sales,yes,c
cy,Cy Young,2027-12-01,Support,no,d
`

// openRecorder opens the recorder on a screen.
func (r *rig) openRecorder(s *screen.Screen, args ...string) *process {
	r.Helper()
	p := r.command(append([]string{"record", "--inputs", "users.csv"}, args...)...)
	p.Env = slices.Concat(p.Env, s.Env())
	r.check(p.Start())
	r.Cleanup(func() {
		if _ = p.Wait(); r.Failed() {
			r.Logf("%s\n%s", &p.stdout, &p.stderr)
		}
	})
	return p
}

// startRecording opens the recorder, and signs in there.
func (r *rig) startRecording(s *screen.Screen, args ...string) *process {
	r.Helper()
	p := r.openRecorder(s, args...)
	s.Fill("[name=user]", "robot")
	s.Press("Tab")
	s.Type(officePassword + "\n")
	return p
}

func TestTwoRecordingsMakeATaskThatUpdatesOrCreates(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), screen.Start(t)
	site := &office{users: map[string]string{"bob": "Old", "user10": "Other", "cy": "Old"}}
	origin := r.serve(site)
	r.write("users.csv", officeRows)

	p := r.startRecording(s, origin+"/users", "--out", "users.yaml")
	s.Fill("[name=who]", "ada\n")
	s.Click("text=New user")
	s.Fill("[name=login]", "ada")
	s.Fill("[name=name]", "Ada Biron")
	s.Fill("[name=start]", "14.03.2027")
	s.Click("text=Choose")
	s.Click("text=Support")
	s.Fill("[name=name]", "Ada Byron")
	s.Click("text=Save")
	s.Find(".flash")
	s.Finish()
	r.wantText(&p.exits(0).stderr, `No step uses the column`, "Row 1 counts as sent")
	first := p.stdout.String() + p.stderr.String()

	r.wantText(&r.command("record", "--add", "users.yaml", "-i", "users.csv").withEnv(s.Env()).exits(2).stderr, "has sent row 1")
	p = r.openRecorder(s, "--add", "users.yaml", "--row", "2")
	s.Fill("[name=who]", "bob")
	s.Click("text=Go")
	s.Click("row=bob >> text=Edit")
	s.Fill("[name=name]", "Bob Lee")
	s.Fill("[name=start]", "25.04.2027")
	s.Click("text=Staff")
	s.Click("text=Choose")
	s.Click("text=Sales")
	s.Click("text=Save")
	s.Find(".flash")
	r.check(p.Process.Signal(syscall.SIGINT))
	r.wantText(&p.exits(0).stderr, "You are signed in")

	written := r.read("users.yaml")
	r.wantText(written, `check: {role: link, name: Log out}`, `"{{secret.users-password}}"`, `expect: was added`, `expect: was changed`,
		`if: {role: link, name: Edit, in: "{{login}}", column: Login}`, `{select: {label: Team}, value: "{{team}}"}`)
	if strings.Contains(written+first+p.stdout.String()+p.stderr.String(), officePassword) || strings.Count(written, "commit: true") != 2 {
		t.Errorf("the password is shown, or the commits are not two:\n%s", written)
	}
	// The recorded rows stay known through a change to the task.
	r.write("users.yaml", written+"step_timeout: 6s\nreject: [is taken]\n")
	// A search that is answered with another page than its result creates nothing.
	r.write("users.csv", officeRows+"down,Dee Own,2027-01-15,Sales,no,e\n")
	p = r.command("run", "users.yaml", "-i", "users.csv", "--skip-sent").exits(1)
	r.wantText(&p.stdout, `"failed"`, "not the search result")
	want := []string{"ada|added|Ada Byron|14.03.2027|Support|", "bob|changed|Bob Lee|25.04.2027|Sales|on",
		"cy|changed|Cy Young|01.12.2027|Support|", "user1|added|Una Sorr|06.05.2027|Sales|on"}
	if got := site.saved(); !slices.Equal(got, want) {
		t.Errorf("the site saved %q with:\n%s", got, written)
	}
}

func TestAPersonSignsInForASecondRecordingIfTheLoginCannot(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), screen.Start(t)
	origin := r.serve(&office{users: map[string]string{}})
	r.write("users.csv", officeRows)
	r.write("users.yaml", strings.ReplaceAll(`url: SITE/users
login: {name: office, url: SITE/users, check: Log out, steps: [{fill: Password, value: "{{secret.unset}}"}]}
repeatable: true
steps: [click: New user]`, "SITE", origin))
	p := r.startRecording(s, "--add", "users.yaml")
	s.Click("text=New user")
	s.Find("[name=name]")
	s.Finish()
	r.wantText(&p.exits(0).stderr, "opens signed out", "Sign in if the site asks", "no step was added")
	if written := r.read("users.yaml"); strings.Count(written, "Password") != 1 {
		t.Errorf("the sign-in is there twice:\n%s", written)
	}
}

func (p *process) withEnv(env []string) *process {
	p.Env = slices.Concat(p.Env, env)
	return p
}

func TestARowIsNotSentAgainAfterItsRecorderWasKilled(t *testing.T) {
	t.Parallel()
	r, s := newRig(t), screen.Start(t)
	site := &office{users: map[string]string{}, hold: make(chan struct{})}
	origin := r.serve(site)
	defer close(site.hold)
	r.write("users.csv", officeRows)
	p := r.startRecording(s, origin+"/users", "--out", "users.yaml")
	s.Click("text=New user")
	s.Fill("[name=login]", "ada\n")
	r.await("the commit", func() bool { return len(site.saved()) > 0 })
	r.check(p.Process.Kill())
	r.write("users.yaml", "url: "+origin+"/form\nsteps: [{fill: {label: Login}, value: '{{login}}'}, {click: Save, commit: true}]")
	r.wantText(&r.command("enqueue", "users.yaml", "-i", "users.csv").exits(2).stderr, "already sent 1 of the 4 rows")
}

func TestAnImportRunsAndDoubtsItsRow(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), &office{users: map[string]string{}}
	origin := r.serve(site)
	r.write("users.csv", "login,name\nada,Ada Byron\nbob,Bob Lee\n")
	r.wantText(&r.command("record", origin, "--out", "users.yaml").exits(2).stderr, "no screen", "--from")
	r.wantText(&r.command("record", "--from", "users.csv", "--out", "users.yaml").exits(2).stderr, "users.csv: line 1 is not valid JSON")
	r.write("flow.json", strings.ReplaceAll(`{"title": "users", "steps": [{"type": "navigate", "url": "SITE/users"},
		{"type": "change", "value": "robot", "selectors": [["aria/User"]]},
		{"type": "change", "value": "`+officePassword+`", "selectors": [["aria/Password"]]},
		{"type": "click", "selectors": [["aria/Sign in"], ["button"]], "assertedEvents": [{"type": "navigation", "url": "SITE/users"}]},
		{"type": "click", "selectors": [["aria/New user"]], "assertedEvents": [{"type": "navigation", "url": "SITE/form"}]},
		{"type": "change", "value": "bob", "selectors": [["aria/Login:"], ["#f-8a31c"]]},
		{"type": "change", "value": "Bob Lee", "selectors": [["aria/Full name *"]]},
		{"type": "click", "selectors": [["aria/Save"]], "assertedEvents": [{"type": "navigation", "url": "SITE/save"}]},
		{"type": "waitForElement", "selectors": ["text/The user bob was added as no. 1001."]}]}`, "SITE", origin))
	p := r.command("record", "--from", "flow.json", "-i", "users.csv", "--out", "users.yaml").exits(0)
	r.wantText(&p.stderr, "Row 2 may have been sent", "rote resolve 1000000001 --done")
	r.wantText(&r.command("run", "users.yaml", "-i", "users.csv").exits(2).stderr, "already sent 1 of the 2 rows")
	r.rote("resolve", "1000000001", "--done")
	r.rote("run", "users.yaml", "-i", "users.csv")
	if got := site.saved(); !slices.Equal(got, []string{"ada|added|Ada Byron|||"}) {
		t.Errorf("the site saved %q with:\n%s", got, &p.stdout)
	}
}

package actor_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
)

const (
	nameForm = `<form method=post>` + nameField + save
	fillName = "\n- {fill: Name, value: '{{name}}'}"
	acme     = `{"name":"Acme"}`
)

// scripted is nameForm with a script in place of its own sending. The script has send, and a notice called said.
func scripted(script string) string {
	return nameForm + `<p id=said role=status></p><script>
		const send = (path = '/') => fetch(path, {method: 'POST', body: new URLSearchParams(new FormData(document.forms[0]))});
		document.forms[0].onsubmit = async e => { e.preventDefault(); ` + script + ` }</script>`
}

func reply(json string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, json)
	}
}

func TestARequestThatIsDeferredIsWaitedFor(t *testing.T) {
	r := newRig(t, nil)
	const hopeful = `said.textContent = 'It was saved'; `
	for name, c := range map[string]struct{ script, steps, sent string }{
		"a marked step":           {hopeful + `setTimeout(send, 3500)`, saveStep, "name=Acme"},
		"behind a counter":        {hopeful + `fetch('/seen', {method: 'POST'}); setTimeout(send, 1500)`, saveStep, ",name=Acme"},
		"behind a check":          {`await send('/validate'); ` + hopeful + `setTimeout(send, 3500)`, saveStep, "name=Acme,name=Acme"},
		"with a step after it":    {`let n = 3; setInterval(() => { said.textContent = 'It was saved ' + n; n-- || send() }, 1000)`, saveStep + "\n- goto: /", "name=Acme"},
		"in a task that reads on": {hopeful + `setTimeout(send, 3500)`, "\n- {click: Save, expect: was saved}\n- {read: {role: status}, as: said}", "name=Acme"},
		"after a check, while it offers to undo": {
			`await send('/lock'); said.innerHTML = 'It was saved <button>Rückgängig</button>'; setTimeout(send, 3500)`, saveStep, "name=Acme,name=Acme",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": scripted(c.script)})
			r.succeed(t, s.task(t, "steps:"+fillName+c.steps), acme)
			s.want(t, strings.Split(c.sent, ",")...)
		})
	}
}

func TestAHopefulPageIsNoEvidence(t *testing.T) {
	r := newRig(t, nil)
	const hopeful = `said.textContent = 'It was saved'; `
	slowly := func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) }
	for name, c := range map[string]struct {
		page   string
		answer any
		state  jobs.State
		words  string
		sent   int
	}{
		"it sends nothing":           {scripted(hopeful), nil, jobs.Failed, "request was not sent", 0},
		"it sends only a counter":    {scripted(hopeful + `fetch('/', {method: 'POST', body: 'n=1'})`), nil, jobs.InDoubt, `no request held "Acme"`, 1},
		"it sends an old value":      {scripted(hopeful + `n.value = 'Old'; send()`), nil, jobs.Failed, `lacks "Acme"`, 0},
		"its field has no name":      {strings.Replace(nameForm, "name=name", "", 1), nil, jobs.Failed, "add `verify: false` to step 1", 0},
		"a counter is taken, not it": {scripted(hopeful + `fetch('/seen', {method: 'POST'}); send()`), status(422, ""), jobs.InDoubt, "with 422", 2},
		"the reply says no":          {scripted(hopeful + `send()`), reply(`{"success": false}`), jobs.InDoubt, `"success": false`, 1},
		"it takes its word back":     {scripted(hopeful + `await send(); said.textContent = 'Villa kom upp'`), slowly, jobs.InDoubt, "Villa kom upp", 1},
		"the words are denied":       {nameForm, "Acme: it is not true that it was saved", jobs.InDoubt, "not true", 1},
		"the words were there":       {"What was saved: " + nameForm, "What was saved: <p>Hm", jobs.InDoubt, "not known to mean", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": c.page, "POST /": c.answer})
			got := r.work(t, r.enqueue(t, s.task(t, "step_timeout: 5s\nsteps:"+fillName+saveStep), acme))[0]
			if sent := s.take(); got.Status != c.state || !strings.Contains(got.Error.Message, c.words) || len(sent) != c.sent {
				t.Errorf("%s, %+v, and the site got %q", got.Status, got.Error, sent)
			}
		})
	}
}

func TestTheCommitWaitsForAnUpload(t *testing.T) {
	r := newRig(t, nil)
	check(t, os.WriteFile(filepath.Join(r.uploads, "terms.txt"), []byte("Thirty days"), 0o600))
	const steps = "steps:\n- {upload: Terms, value: terms.txt, timeout: 1s, repeatable: %t}" + saveStep
	s := newSite(t, map[string]any{
		"/": `<form method=post><label>Terms <input type=file id=pick></label><input type=hidden name=file>` + save + `<script>
			pick.onchange = async () => document.forms[0].file.value = await (await fetch('/store', {method: 'POST', body: await pick.files[0].text()})).text()</script>`,
		"POST /store": func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(2 * time.Second)
			fmt.Fprint(w, "F1")
		},
	})
	r.succeed(t, s.task(t, fmt.Sprintf(steps, false)))
	s.want(t, "", "file=F1")

	s.set("POST /store", status(413, ""))
	r.fail(t, s.task(t, fmt.Sprintf(steps, true)), "{}", jobs.Failed, fault.Unexpected, "did not take the file")
	s.want(t, "")

	// Without an enctype, a form sends only the file's name.
	s.set("/", `<form method=post><label>Terms <input type=file name=file></label>`+save)
	r.fail(t, s.task(t, fmt.Sprintf(steps, false)), "{}", jobs.Failed, fault.ValueRefused, `lacks "terms.txt"`)
	s.want(t)
}

func TestEveryMessageOfASocketPassesTheGate(t *testing.T) {
	r := newRig(t, nil)
	messages := make(chan string, 10)
	s := newSite(t, map[string]any{
		// The long message goes out in several frames, behind a short one, as soon as the socket is open.
		"/": scripted(`const socket = new WebSocket("ws://" + location.host + "/socket");
			socket.onopen = () => { socket.send("ping"); socket.send(JSON.stringify({pad: "x".repeat(300000), name: n.value})) };
			socket.onmessage = e => said.textContent = e.data`),
		"/socket": func(w http.ResponseWriter, req *http.Request) {
			conn, _, _, err := ws.UpgradeHTTP(req, w)
			if err != nil {
				return
			}
			defer conn.Close()
			for data, err := wsutil.ReadClientText(conn); err == nil; data, err = wsutil.ReadClientText(conn) {
				if len(data) > 4 {
					messages <- r.text(t, `SELECT count(*) FROM rote.jobs WHERE intent_at IS NOT NULL`) + string(data[len(data)-14:])
					_ = wsutil.WriteServerText(conn, []byte("It was saved"))
				}
			}
			_, _ = io.Copy(io.Discard, conn)
		},
	})
	add := s.task(t, "steps:"+fillName+"\n- {click: Save, expect: was saved}\n- {read: {role: status}, as: said}")
	if got := r.rehearse(t, add, acme); !strings.Contains(got.String(), `name="Acme"`) || len(messages) > 0 {
		t.Errorf("a dry run sent %d messages, and shows %.300s", len(messages), got)
	}
	if r.succeed(t, add, acme); len(messages) != 1 || <-messages != `1"name":"Acme"}` {
		t.Error("the message did not arrive once, whole and after the intent")
	}
}

func TestACanceledJobThatSentNothingIsNotTriedAgain(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": scripted(``)})
	add := s.task(t, "step_timeout: 3s\nsteps:"+fillName+saveStep)
	add.Retries = new(3)
	batch := r.enqueue(t, add, acme)
	// The intent stands until the outcome is stored, so this cancel cannot come too late.
	handle := func(ctx context.Context, job *queue.Job) queue.Outcome {
		outcome := r.worker.Handle(ctx, job)
		if job.Attempt > 1 {
			t.Error("it was tried again")
		} else if n, err := r.queue.Cancel(t.Context(), queue.Target(batch)); n != 0 || err != nil {
			t.Errorf("canceled %d jobs that had begun their commit: %v", n, err)
		}
		return outcome
	}
	check(t, r.queue.Run(t.Context(), batch, handle, queue.Options{}, jobs.Query{}, func(jobs.Result) error { return nil }))
	if got := r.work(t, batch)[0]; got.Status != jobs.Canceled {
		t.Errorf("it is %s: %+v", got.Status, got.Error)
	}
}

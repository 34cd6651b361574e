package actor_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const plainForm = `<form method=post><input name=a value=1>` + save

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func status(code int, text string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		fmt.Fprint(w, text)
	}
}

func TestACommitIsSentOnce(t *testing.T) {
	r := newRig(t, answers{"Save": func(p prompt) any {
		choice := p.do(page.Click, `button`, "")
		choice.Done = false // it would go on clicking
		return choice
	}})
	const (
		marked   = "steps:" + saveStep
		unmarked = "steps: [{click: Save}, {click: Next, timeout: 200ms}]"
		retrying = `<button onclick="document.body.append('It was saved.'); (async () => { for (let i = 0; i < 3; i++)
			if ((await fetch('/', {method: 'POST', body: new URLSearchParams({a: 1})})).ok) break })()">Save</button>`
	)
	for name, c := range map[string]struct {
		pages map[string]any
		task  string
		state jobs.State
		code  fault.Code
		words string
	}{
		"no reply":                        {map[string]any{"/": plainForm, "POST /": hangUp}, marked, jobs.InDoubt, fault.Unconfirmed, "POST / got no answer"},
		"no reply over TLS":               {map[string]any{"tls": true, "/": plainForm, "POST /": hangUp}, marked, jobs.InDoubt, fault.Unconfirmed, "POST / got no answer"},
		"a hopeful page that tries again": {map[string]any{"/": retrying, "POST /": status(500, "")}, marked, jobs.InDoubt, fault.Unconfirmed, "with 500"},
		"an outcome not seen": {
			map[string]any{"/": plainForm, "POST /": "Hm"}, "step_timeout: 3s\n" + marked, jobs.InDoubt, fault.Unexpected, `expected the text "was saved", but the page says "Hm"`,
		},
		"an old notice":        {map[string]any{"/": "It was saved." + plainForm, "POST /": status(422, "It was saved.")}, marked, jobs.InDoubt, fault.Unconfirmed, "with 422"},
		"the safe default":     {map[string]any{"/": plainForm}, unmarked, jobs.InDoubt, fault.NoTarget, "step 2"},
		"a model that insists": {map[string]any{"/": plainForm, "POST /": plainForm}, "steps: [{act: Save it}]", jobs.InDoubt, fault.Unconfirmed, "has sent its form already"},
		"a refusal": {
			map[string]any{"/": plainForm, "POST /": status(422, "<p>Sorry: period closed for May")}, "reject: Period closed\n" + marked,
			jobs.Failed, fault.Rejected, `the site says "Sorry: period closed for May"`,
		},
		"a reject text that was always there": {
			map[string]any{"/": "Period closed? Call us." + plainForm, "POST /": status(400, "Period closed? Call us.")}, "reject: Period closed\n" + marked,
			jobs.InDoubt, fault.Unconfirmed, "with 400",
		},
		"not on the confirm page": {
			map[string]any{"/": plainForm, "POST /": hangUp, "/list": "Acme2"}, "confirm: {url: SITE/list, text: '{{name}}'}\n" + marked,
			jobs.InDoubt, fault.Unconfirmed, "does not show it yet",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, c.pages)
			what := s.task(t, c.task)
			what.Retries = new(3)
			r.fail(t, what, `{"name":"Acme"}`, c.state, c.code, c.words)
			s.want(t, "a=1")
		})
	}
	t.Run("a commit by GET", func(t *testing.T) {
		t.Parallel()
		var sent atomic.Int32
		s := newSite(t, map[string]any{"/": `<a href=/delete>Save</a>`, "/delete": func(w http.ResponseWriter, r *http.Request) {
			sent.Add(1)
			hangUp(w, r)
		}})
		if r.fail(t, s.task(t, marked), "{}", jobs.InDoubt, fault.Unconfirmed, "closed the connection"); sent.Load() != 1 {
			t.Errorf("it was sent %d times", sent.Load())
		}
	})
	t.Run("confirmed as done", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, map[string]any{"/": plainForm, "POST /": hangUp, "/list": "Acme"})
		if result := r.succeed(t, s.task(t, "confirm: {url: SITE/list, text: '{{name}}'}\n"+marked), `{"name":"Acme"}`)[0]; result.Source != "confirmed" {
			t.Errorf("its source is %q", result.Source)
		}
		s.want(t, "a=1")
	})
	t.Run("repeatable", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, map[string]any{"/": plainForm})
		r.fail(t, s.task(t, "repeatable: true\n"+unmarked), "{}", jobs.Failed, fault.NoTarget, "step 2")
	})
	t.Run("a form that never left", func(t *testing.T) {
		t.Parallel()
		gone := newSite(t, nil)
		s := newSite(t, map[string]any{"/": `<link rel=icon href=data:,><form method=post action="` + strings.Replace(gone.URL, "127.0.0.1", "127.0.0.2", 1) + `">` + save})
		r.fail(t, s.task(t, marked), "{}", jobs.Failed, fault.Unreachable, "ROTE_ALLOW_HOSTS")
	})
}

func TestTheIntentIsStoredBeforeTheRequestLeaves(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": plainForm, "POST /": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "intents: "+r.text(t, `SELECT count(*) FROM rote.jobs WHERE intent_at IS NOT NULL AND state = 'running'`))
	}})
	for _, commit := range []string{"true", "false"} {
		r.succeed(t, s.task(t, `steps: [{click: Save, expect: "intents: 1", commit: `+commit+`}]`))
	}
}

func TestDryRunAndApproval(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<form method=post><label>Name <input name=name></label>` + save})
	for _, commit := range []string{"true", "false"} {
		add := s.task(t, `approve: true
			steps: [{fill: Name, value: "{{name}}"}, {click: Save, expect: was saved, commit: `+commit+`}]`)
		want := `step 2 (click "Save") would send POST ` + s.URL + `/: name="A&B"`
		if got := r.worker.DryRun(t.Context(), &queue.Job{Task: add, Input: task.Row(`{"name":"A&B"}`), URL: s.URL}); got.String() != want {
			t.Errorf("got %+v, want %s", got, want)
		}

		batch := r.enqueue(t, add, `{"name":"A&B"}`)
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan error)
		go func() { stopped <- r.queue.WorkBatch(ctx, batch, r.worker.Handle, queue.Options{}) }()
		await(t, "the job to wait", func() bool { return r.text(t, `SELECT error_message FROM rote.jobs WHERE state = 'waiting'`) == want })
		stop()
		check(t, <-stopped)
		if r.text(t, `SELECT count(*) FROM rote.files WHERE batch_id = $1 AND kind = 'screenshot'`, batch) != "1" {
			t.Error("the waiting job has no screenshot")
		}
		s.want(t)

		_, err := r.queue.Approve(t.Context(), queue.Target(batch))
		check(t, err)
		if result := r.work(t, batch)[0]; result.Status != jobs.Succeeded {
			t.Errorf("after approval: %+v", result.Error)
		}
		s.want(t, "name=A&B")
	}
}

func TestLookingIntoJobsInDoubt(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": plainForm, "POST /": hangUp, "/list": status(500, "")})
	result := r.fail(t, s.task(t, "confirm: {url: SITE/list, text: '{{name}}'}\nsteps:"+saveStep), `{"name":"Acme"}`, jobs.InDoubt, fault.Unconfirmed, "could not be read")
	s.set("/list", "Acme")
	if counts, err := r.worker.ResolveDoubts(t.Context(), queue.Target(result.Batch)); err != nil || counts.Done != 1 || r.work(t, result.Batch)[0].Status != jobs.Succeeded {
		t.Errorf("%+v, %v", counts, err)
	}

	batch := r.enqueue(t, s.task(t, "confirm: {url: SITE/other, text: '{{name}}'}\nsteps:"+saveStep), `{"name":"Acme"}`, `{"name":"Bolt"}`)
	s.set("/other", status(500, ""))
	r.work(t, batch)
	s.set("/other", "Acme")
	_, err := r.db.Exec(t.Context(), `UPDATE rote.jobs SET error_code = 'worker_lost' WHERE batch_id = $1`, batch)
	check(t, err)
	check(t, r.worker.ConfirmAbandoned(t.Context(), []string{"default"}))
	if results := r.work(t, batch); results[0].Status != jobs.Succeeded || results[1].Status != jobs.InDoubt {
		t.Errorf("after their worker was lost: %+v", results)
	}
}

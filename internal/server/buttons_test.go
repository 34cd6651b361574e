package server

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/tokens"
)

// clerk starts a worker for the queue "desk" that opens no page, for tests of what people do to jobs. A row named
// "fails" fails, and one named "lost" ends in doubt. Any other waits for approval: one named "again" every time.
func (r *rig) clerk() {
	handle := func(ctx context.Context, j *queue.Job) queue.Outcome {
		switch name, _ := j.Input.Text("name"); {
		case strings.HasPrefix(name, "fails"):
			return queue.Outcome{Err: fault.New(fault.Rejected, "the site says no")}
		case strings.HasPrefix(name, "lost"):
			return queue.Outcome{Err: j.Intend(ctx), InDoubt: true}
		case j.Approved && name != "again":
			return queue.Outcome{}
		}
		return queue.Outcome{Await: "it would send", Then: func(ctx context.Context, tx pg.Tx) error {
			return j.RequestApproval(ctx, tx, "it would send", []byte(`{}`))
		}}
	}
	done := make(chan error)
	go func() {
		done <- queue.New(r.db).Work(r.Context(), r.redis, handle, queue.Options{Queues: []string{"desk"}, Grace: time.Second})
	}()
	r.Cleanup(func() { <-done })
}

// desk queues rows for the clerk, and waits until it has seen to them.
func (r *rig) desk(names ...string) (batch string) {
	r.Helper()
	var rows []object
	for _, name := range names {
		rows = append(rows, object{"name": name})
	}
	batch = r.api("POST /batches", object{"task": r.formTask(), "rows": rows, "queue": "desk", "resend": true}).get("batch").Str
	r.settled(batch)
	return batch
}

// wantStates checks each job's state and attempt, as in "waiting:1 succeeded:2".
func (r *rig) wantStates(batch, want string) {
	r.Helper()
	var got []string
	for _, job := range r.settled(batch) {
		got = append(got, job.Get("status").Str+":"+job.Get("attempt").Raw)
	}
	if strings.Join(got, " ") != want {
		r.Errorf("the jobs of batch %s are %q, want %s", batch, got, want)
	}
}

func jobOf(batch string, row int) string { return fmt.Sprintf("%s%09d", batch, row) }

// pointAt returns what makes one click at the spot where an element is now.
func (v *visitor) pointAt(selector string) (click func()) {
	v.Helper()
	v.still(selector)
	// For a second after a refresh, the page refuses a click where another button stood, as one may have before the scroll.
	v.await("the last refresh to be a second old", func() bool { return v.holds(`performance.now() - probe.refreshed > 1000`) })
	at, err := chromedp.Run(v.tab, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(e => { e.scrollIntoView({block: "center"});
		const b = e.getBoundingClientRect(); return [b.x + b.width / 2, b.y + b.height / 2] })(document.querySelector(%q))`, selector)))
	v.check(err)
	return func() {
		for _, event := range []input.DispatchMouseEventParams{
			{Type: "mouseMoved"}, {Type: "mousePressed", Button: "left", ClickCount: 1}, {Type: "mouseReleased", Button: "left", ClickCount: 1},
		} {
			event.X, event.Y = at[0], at[1]
			_, err := chromedp.Call(v.tab, input.DispatchMouseEvent, event)
			v.check(err)
		}
		v.rest()
	}
}

// misses waits until nothing matches a selector.
func (v *visitor) misses(selector string) {
	v.Helper()
	v.await("the end of "+selector, func() bool { return v.holds(`!document.querySelector(%q)`, selector) })
}

func TestAButtonActsOnceAndOnWhatItWasShownBeside(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.clerk()
	v := r.visit()

	// Enter twice, in the inbox and on a batch's page.
	batch := r.desk("Ada", "Bo", "Cy", "Di", "Ed", "again")
	for row, path := range []string{"/inbox", "/batches/" + batch + "?status=waiting"} {
		v.open(path)
		v.press("#approve-" + jobOf(batch, row+1))
		v.misses("#approve-" + jobOf(batch, row+1))
		v.keys(kb.Enter)
		v.rest()
	}
	v.sees("#inbox-count", "4")

	// A second click, once the page has had the time to move its rows.
	for row, path := range []string{"/inbox", "/batches/" + batch + "?status=waiting"} {
		r.settled(batch)
		v.open(path)
		click := v.pointAt("#approve-" + jobOf(batch, row+3))
		click()
		v.sees("#inbox-count", fmt.Sprint(3-row))
		click()
	}
	r.wantStates(batch, "succeeded:2 succeeded:2 succeeded:2 succeeded:2 waiting:1 waiting:1")

	// A tab that still shows the first request, of a job that has come to wait with another.
	v.open("/jobs/" + jobOf(batch, 6))
	r.api("POST /jobs/"+jobOf(batch, 6)+"/approve", nil)
	r.settled(batch)
	v.press("#trouble .primary")
	v.told("Nothing was changed")
	v.open("/jobs/" + jobOf(batch, 5))
	v.press("#trouble .danger")
	v.sees("#timeline", "Rejectedby token link")
	r.wantStates(batch, "succeeded:2 succeeded:2 succeeded:2 succeeded:2 canceled:1 waiting:2")

	// Bulk buttons under a search.
	batch = r.desk("Søren 1", "Bo", "Søren 2", "fails Søren", "fails too", "Cy")
	v.open("/batches/" + batch + "?q=soren")
	for _, button := range []string{"#approve-all", "#retry"} {
		v.press(button)
		v.sees("#confirm", "that this search shows")
		v.press("#confirm-yes")
		v.told(map[string]string{"#approve-all": "Approved 2 jobs", "#retry": "Queued 1 job"}[button])
	}
	v.open("/inbox")
	v.fill("[name=q]", "cy\r")
	v.sees("#approve-all .count", "1")
	v.press("#reject-all")
	v.press("#confirm-yes")
	v.told("Rejected 1 job")
	v.sees("#decided", "Rejected")
	r.wantStates(batch, "succeeded:2 waiting:1 succeeded:2 failed:2 failed:1 canceled:1")

	// A job that comes to wait while the question is open.
	v.open("/batches/" + batch)
	v.press("#approve-all")
	v.sees("#confirm", "1 waiting job")
	r.api("POST /jobs/"+jobOf(batch, 6)+"/retry", object{"canceled": true})
	v.sees("#waiting", "2 jobs")
	v.press("#confirm-yes")
	v.told("Approved 1 job")
	r.wantStates(batch, "succeeded:2 succeeded:2 succeeded:2 failed:2 failed:1 waiting:2")
}

func TestRunNowTwiceIsOneRunAndSigningOutLeadsToSigningIn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.clerk()
	r.api("POST /schedules", object{"task": r.formTask(), "rows": []object{{"name": "fails"}}, "cron": farOff, "queue": "desk"})
	v := r.visit()
	v.open("/schedules/suppliers")
	v.press("#run")
	v.sees("#runs", "#1")
	r.settled("1")
	r.await("the second press to be answered", func() bool {
		v.keys(kb.Enter)
		v.rest()
		return v.wasTold("no other run was started")
	})
	if n := r.api("GET /batches", nil).get("items.#").Int(); n != 1 {
		t.Errorf("there are %d runs", n)
	}
	v.open("/schedules/suppliers")
	v.press("#run")
	v.sees("#runs", "#2")

	for _, again := range []string{"", "/sign-out", "/sign-in"} {
		v.press(`[action="/sign-out"] button`)
		v.sees("h1", "Sign in")
		if again != "" {
			v.open(again)
		}
		v.fill("[name=token]", r.token+"\r")
		v.sees("h1", "Overview")
	}
}

// tryDecisions calls the routes of the inbox, and sends each command a second time.
func (c *contract) tryDecisions() {
	c.clerk()
	batch := c.desk("again", "Bo", "Cy", "Di", "lost", "fails")
	shown := func(row, attempt int) object {
		return object{"shown": []object{{"job": jobOf(batch, row), "attempt": attempt}}}
	}
	asOf := object{"as_of": c.call("GET /batches/{batch}", nil, batch).get("as_of").Str}
	if got := c.walk("/inbox?limit=2&batch="+batch, "job"); len(got) != 5 || fmt.Sprint(got[0]) != jobOf(batch, 5) {
		c.Errorf("the inbox lists %v", got)
	}
	c.wantText(c.call("GET /inbox?kind=approval&q=BO&batch="+batch, nil).get("items.#.input.name").Raw, `["Bo"]`)
	for _, changed := range []int64{1, 0} {
		c.changes(changed, "POST /inbox/approve", shown(1, 1))
		c.changes(changed, "POST /inbox/reject", shown(2, 1))
		c.changes(changed, "POST /jobs/{job}/reject", shown(3, 1), jobOf(batch, 3))
		c.changes(changed, "POST /batches/{batch}/retry", asOf, batch)
		c.settled(batch)
		c.changes(changed, "POST /batches/{batch}/reject", asOf, batch)
	}
	c.changes(0, "POST /batches/{batch}/approve", object{"shown": []object{}}, batch)
	c.refused("bad_request", "POST /inbox/approve", nil)
	c.refused("bad_input", "POST /batches/1/approve", shown(1, 2))
	c.refused("bad_input", "POST /batches/1/approve", asOf)

	alice, err := tokens.New(c.db).Create(c.Context(), "alice", false, 0)
	c.check(err)
	c.api("POST /jobs/"+jobOf(batch, 5)+"/resolve", object{"took_effect": false}, "Authorization", "Bearer "+alice)
	c.wantStates(batch, "waiting:2 canceled:1 canceled:1 canceled:1 failed:1 failed:2")
	decided := c.call("GET /decisions?of="+batch, nil)
	c.wantText(decided.get("items.#.verdict").Raw, `["not_done","refused","refused","refused","approved"]`)
	c.wantText(decided.get("items.0").Raw, `"by":"token alice"`)
	c.wantText(c.call("GET /jobs/{job}", nil, jobOf(batch, 5)).get("decisions").Raw, "token alice")

	c.api("POST /batches/"+batch+"/pause", object{"reason": "the login desk failed: locked"})
	_, err = c.db.Exec(c.Context(), `INSERT INTO rote.logins (name, failure, failures) VALUES ('desk', 'locked', 2)`)
	c.check(err)
	c.wantText(c.call("GET /inbox?kind=sign_in", nil).get("items").Raw, `"jobs":1,"login":"desk","failed":true,"failures":2`)
	c.changes(0, "POST /batches/{batch}/resume", object{"paused_for": "lunch"}, batch)
	c.changes(0, "POST /logins/{login}/resume", object{"failures": 1}, "desk")
	c.changes(1, "POST /logins/{login}/resume", object{"failures": 2}, "desk")
	c.wantText(c.call("GET /inbox?kind=sign_in", nil).text, `"items":[]`, `"sign_in":0,"paused":0`)
	c.api("POST /batches/"+batch+"/cancel", nil)

	c.wantText(c.call("GET /forms/tasks", nil).text, `"name":"suppliers"`)
	forms := object{"task_of": batch, "rows": []object{{"name": "Zed"}}}
	forms["previewed"], forms["queue"] = c.call("POST /forms/dry-run", forms).get("previewed").Str, "idle"
	c.api("POST /batches/"+c.call("POST /forms", forms).get("batch").Str+"/cancel", nil)
	c.call("GET /jobs/{job}/intent", nil, c.settled("1")[0].Get("id").Str)
}

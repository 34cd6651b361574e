package actor_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func (r *rig) rehearse(t *testing.T, what *task.Task, row string) actjob.Preview {
	t.Helper()
	return r.worker.DryRun(t.Context(), &queue.Job{Task: what, Input: task.Row(row), URL: what.URL})
}

func TestADryRunChangesNothing(t *testing.T) {
	r := newRig(t, nil)
	const suggests = `<form method=post><label>Name <input name=name oninput="fetch('/suggest', {method: 'POST', body: this.value})"></label>` + save
	for name, c := range map[string]struct {
		page, steps, shows string
		// sent counts the requests to /change and those other than GET.
		sent int
	}{
		"a draft before the commit": {
			`<form method=post>` + nameField + `<button>Next</button></form>`, fillName + "\n- click: Next" + saveStep,
			`name="Acme"; step 2 sends POST /, which counts as a commit and was kept in. If that changes nothing, as a search does, add ` + "`repeatable: true` to step 2; more commits follow", 0,
		},
		"a form that saves by GET":   {`<form action=/change>` + nameField + save, fillName + "\n- click: Save\n- {read: {css: p}, as: p}", `/change: name="Acme"`, 0},
		"a link as the last action":  {`<a href=/change>Save</a>`, "\n- click: Save", "would send GET", 0},
		"a link with a token":        {`<a href="/change?_wpnonce=4f1">Bin</a>` + plainForm, "\n- click: Bin" + saveStep, `_wpnonce="4f1"`, 0},
		"a request that is deferred": {scripted(`setTimeout(send, 1500)`), fillName + saveStep, `POST SITE/: name="Acme"`, 0},
		"suggestions are passed by":  {suggests, fillName + saveStep, `POST SITE/: name="Acme"; step 1 sends POST /suggest`, 0},
		"a repeatable step sends":    {suggests, "\n- {fill: Name, value: Acme, repeatable: true}" + saveStep, `POST SITE/: name="Acme"`, 1},
		"a search by GET goes through": {
			`<form action=/><label>Name <input name=who></label><button>Suchen</button></form>` + plainForm, fillName + "\n- click: Suchen" + saveStep, `POST SITE/: who="Acme", a="1"`, 0,
		},
		"every field, after a view state": {
			`<form method=post><input type=hidden name=__VIEWSTATE value=` + strings.Repeat("A", 90_000) + `>` + nameField + save, fillName + saveStep, `(90000 characters)", name="Acme"`, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var changes atomic.Int32
			s := newSite(t, map[string]any{"/": c.page, "/change": func(http.ResponseWriter, *http.Request) { changes.Add(1) }})
			got := r.rehearse(t, s.task(t, "steps:"+c.steps), acme)
			if sent := len(s.take()) + int(changes.Load()); sent != c.sent || !strings.Contains(got.String(), strings.ReplaceAll(c.shows, "SITE", s.URL)) {
				t.Errorf("it sent %d requests, and shows %.600s %s", sent, got, got.Error)
			}
		})
	}
}

func TestWhatWasApprovedIsWhatIsSent(t *testing.T) {
	r := newRig(t, nil)
	var fee atomic.Int32
	fee.Store(5)
	s := newSite(t, map[string]any{"/": func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<form method=post><input type=hidden name=k value=%s><input type=hidden name=fee value=%d>%s`, rand.Text(), fee.Load(), save)
	}})
	batch := r.enqueue(t, s.task(t, "approve: true\nsteps:"+saveStep), `{"n":1}`, `{"n":2}`)
	first, second := queue.Target(batch*1_000_000_000+1), queue.Target(batch*1_000_000_000+2)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- r.queue.WorkBatch(ctx, batch, r.worker.Handle, queue.Options{}) }()
	defer func() { stop(); <-stopped }()
	waits := func(n int, words string) {
		await(t, words, func() bool {
			return strings.Count(r.text(t, `SELECT left(error_message, 70) FROM rote.jobs WHERE state = 'waiting'`), words) == n
		})
	}
	waits(2, "would send")
	fee.Store(950)
	_, err := r.queue.Approve(queue.WithCaller(ctx, "ann"), queue.Target(batch))
	check(t, err)
	waits(2, `fee was "5" and is "950"`)
	s.want(t)

	_, err = r.queue.Approve(queue.WithCaller(ctx, "bob"), first)
	check(t, err)
	_, err = r.queue.Cancel(queue.WithCaller(ctx, "eve"), second)
	check(t, err)
	await(t, "the approved job", func() bool { return r.text(t, `SELECT succeeded FROM rote.batches`) == "1" })
	if sent := s.take(); len(sent) != 1 || !strings.HasPrefix(sent[0], "fee=950") {
		t.Errorf("the site got %q", sent)
	}
	approvals, err := r.queue.Approvals(ctx, queue.Target(batch))
	check(t, err)
	var log string
	for _, a := range approvals {
		log += fmt.Sprint(a.Verdict, " ", a.By, " ", a.DecidedAt != nil, "; ")
	}
	if log != "approved ann true; approved bob true; approved ann true; refused eve true; " {
		t.Errorf("the record says %s", log)
	}
}

func TestAPasswordIsShownNowhere(t *testing.T) {
	r := newRig(t, nil)
	const typed = "marmot&lantern"
	s := newSite(t, map[string]any{"/": `<body style="margin:0"><p id=echo style="margin:0;height:40px"></p><form method=post>
		<label>Password <input type=password name=pw oninput="echo.textContent = copy.value = this.value"></label><input type=hidden name=copy id=copy>` + save})
	const fill = "steps:\n- {fill: Password, value: '{{pw}}'}"
	shown, _ := json.Marshal(r.rehearse(t, s.task(t, fill+saveStep), `{"pw":"`+typed+`"}`))
	if bytes.Contains(shown, []byte("marmot")) || !bytes.Contains(shown, []byte(`[["pw","[secret]"],["copy","[secret]"]]`)) {
		t.Errorf("a dry run shows %s", shown)
	}

	failed := r.fail(t, s.task(t, fill+"\n- {expect: Welcome, timeout: 100ms}"), `{"pw":"`+typed+`"}`, jobs.Failed, fault.Unexpected, `the page says "[secret]`)
	list, err := files.List(t.Context(), r.db, failed.Batch, failed.ID)
	check(t, err)
	file, err := files.New(r.db, nil).Read(t.Context(), list[0].ID)
	check(t, err)
	picture, err := png.Decode(bytes.NewReader(file.Data))
	check(t, err)
	for x := range 100 {
		if red, _, _, _ := picture.At(x, 10).RGBA(); red != 0 {
			t.Fatal("the screenshot has no bar over the password")
		}
	}
}

func TestAShortSecretSpoilsNoOtherData(t *testing.T) {
	r := newRig(t, nil)
	check(t, r.vault.Set(t.Context(), "secret.pin", "4821", []string{"127.0.0.1"}))
	const stock = `<p id=stock>4821 boxes</p>`
	s := newSite(t, map[string]any{
		"/":      stock + `<form method=post><label>PIN <input type=password name=pin></label><label>Count <input name=count></label>` + save,
		"POST /": stock + `<p id=said>It was saved with PIN 4821`,
	})
	add := s.task(t, `steps:
		- {fill: PIN, value: "{{secret.pin}}"}
		- {fill: Count, value: "{{count}}"}`+saveStep+`
		- {read: {css: "#stock"}, as: stock}
		- {read: {css: "#said"}, as: said}`)
	if got := r.rehearse(t, add, `{"count":"4821"}`).String(); !strings.HasSuffix(got, `pin="[secret]", count="4821"`) {
		t.Errorf("a dry run shows %s", got)
	}
	wantJSON(t, r.succeed(t, add, `{"count":"4821"}`)[0].Data, `{"stock":"4821 boxes","said":"It was saved with PIN [secret]"}`)
}

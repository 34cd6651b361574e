package actor_test

import (
	"bufio"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

const (
	nameField = `<label>Name <input name=name id=n></label>`
	post      = `fetch('/', {method: 'POST', body: new URLSearchParams({a: 1})})`
)

func TestAFormThatChangesUnderTheSteps(t *testing.T) {
	r := newRig(t, nil)
	for name, c := range map[string]struct{ page, steps, want string }{
		"a choice draws the form anew": {
			`<form method=post><select aria-label=Land name=l onchange="part.innerHTML = part.innerHTML"><option>Chile<option>Japan</select>
			<p id=part>` + nameField + `<label><input type=checkbox name=vip> VIP</label></p>` + save,
			`[{fill: Name, value: Acme}, {check: VIP, value: "Yes"}, {select: Land, value: Japan}, {click: Save}]`, "l=Japan name=Acme vip=on",
		},
		"a later field overwrites an earlier one": {
			`<form method=post>` + nameField + `<input aria-label=Code oninput="n.value = 'Guess'" onkeydown="out.value = event.key"><input type=hidden name=key id=out>` + save,
			`[{fill: Name, value: Acme}, {fill: Code, value: "7", verify: false}, {press: Enter}]`, "key=Enter name=Acme",
		},
		"a grid that adds an empty line by itself": {
			`<form method=post><p id=lines oninput="this.lastChild.value && this.append(Object.assign(this.lastChild.cloneNode(), {value: ''}))"><input aria-label=Item name=i></p>` + save,
			`[{fill: {label: Item, nth: -1}, value: a}, {fill: {label: Item, nth: -1}, value: b}, {click: Save}]`, "i=a+b+",
		},
		"a button that takes the value away": {
			`<form method=post>` + nameField + `<input type=hidden name=all id=all><button type=button onclick="all.value += n.value; n.value = ''">Add</button>` + save,
			`[{fill: Name, value: a}, {click: Add}, {fill: Name, value: b}, {click: Add}, {click: Save}]`, "all=ab name=",
		},
		"a code that the field spells out": {
			`<form method=post><input aria-label=Account name=a onchange="this.value += ' (Travel)'">` + save,
			`[{fill: Account, value: "4711"}, {click: Save}]`, "a=4711 (Travel)",
		},
		"a mask that adds the dial code": {
			`<form method=post><input aria-label=Phone name=p oninput="this.value = '+1 ' + this.value.replace(/^\d{3}/, '($&) ')">` + save,
			`[{fill: Phone, value: "5551234"}, {click: Save}]`, "p=+1 (555) 1234",
		},
		"a question that the task says no to": {
			`<form method=post onsubmit="n.value = confirm('Notify them?')">` + nameField + save, "[{click: Save}]\ndialogs: dismiss", "name=false",
		},
		"empty cells": {
			`<form method=post><fieldset><legend>Size</legend><label><input type=radio name=s> Small</label></fieldset><label><input type=checkbox name=vip checked> VIP</label>` + save,
			`[{select: Size, value: ""}, {check: VIP, value: ""}, {click: Save}]`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": c.page})
			r.succeed(t, s.task(t, "steps: "+c.steps))
			s.want(t, c.want)
		})
	}
}

func TestSuccessIsNotClaimedWrongly(t *testing.T) {
	r := newRig(t, answers{"Close the banner": func(prompt) any { return page.Choice{} }})
	const (
		form   = `<form method=post>` + nameField + save
		commit = `[{click: Save, commit: true, timeout: 1s}]`
		modal  = `<button onclick=d.showModal()>Save</button><dialog id=d>Sure? <button onclick="` + post + `">Yes</button><button>No</button></dialog>`
	)
	for name, c := range map[string]struct {
		page, answer, steps string
		state               jobs.State
		code                fault.Code
		words               string
		sent                []string
	}{
		"the form comes back with an error": {
			form, `<ul class=errorlist><li>The name is taken</ul>` + form, `[{click: Save, commit: true, expect: {url: /}}]`,
			jobs.InDoubt, fault.Unconfirmed, `says "The name is taken"`, []string{"name="},
		},
		"the error quotes what was expected": {
			form, `<p class=form-error>Acme exists already</p>` + form, `[{click: Save, commit: true, expect: Acme}]`,
			jobs.InDoubt, fault.Unconfirmed, `says "Acme exists already"`, []string{"name="},
		},
		"the expected word is part of its opposite": {
			form, `Unsaved: order 123`, `[{click: Save, commit: true, expect: saved, timeout: 300ms}]`, jobs.InDoubt, fault.Unexpected, "expected the text", []string{"name="},
		},
		"a script refuses the form": {
			nameField + `<button onclick="e.hidden = false">Save</button><p id=e class=invalid-feedback hidden>Give a name`, "", `[{click: Save}]`,
			jobs.Failed, fault.Unexpected, `says "Give a name"`, nil,
		},
		"the browser refuses Enter": {
			`<form method=post><input aria-label=VAT name=vat required>` + nameField + save, "", `[{fill: Name, value: a}, {press: Enter}]`,
			jobs.Failed, fault.Rejected, "the form was not sent: vat:", nil,
		},
		"a dead button":         {`<button>Save</button>`, "", commit, jobs.Failed, fault.Unexpected, "request was not sent", nil},
		"a question stays open": {modal, "", commit, jobs.Failed, fault.Unexpected, "Sure?", nil},
		"the step after the commit sends it": {
			modal, "hang up", `[{click: Save, commit: true}, {click: "Yes"}]`, jobs.InDoubt, fault.Unconfirmed, "got no answer", []string{"a=1"},
		},
		"a dialog of the work is in the way": {
			form + `<dialog id=d>Approve the invoice? <button>Approve</button><button onclick="` + post + `; d.close()">Reject</button></dialog><script>d.showModal()</script>`,
			"", `[{click: Save, timeout: 300ms}]`, jobs.Failed, fault.NotActionable, "covered by the dialog", nil,
		},
		"two fields that undo each other": {
			`<form method=post><input aria-label=A id=a oninput="b.value = 0"><input aria-label=B id=b oninput="a.value = 0">` + save,
			"", `[{fill: A, value: "1"}, {fill: B, value: "2"}, {click: Save}]`, jobs.Failed, fault.ValueRefused, "the page keeps changing", nil,
		},
		"neither yes nor no": {
			`<input type=checkbox aria-label=VIP>`, "", `[{check: VIP, value: maybe, if: {label: VIP}}]`, jobs.Failed, fault.ValueRefused, `"maybe" is neither yes nor no`, nil,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/": c.page, "POST /": c.answer})
			if c.answer == "hang up" {
				s.set("POST /", hangUp)
			}
			r.fail(t, s.task(t, "steps: "+c.steps), "{}", c.state, c.code, c.words)
			s.want(t, c.sent...)
		})
	}
}

func TestSlowPages(t *testing.T) {
	r := newRig(t, answers{"Save": func(p prompt) any { return p.do(page.Click, "button", "") }})
	t.Run("an answer that comes after the step's time", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, map[string]any{
			"/":      `<button onclick="` + post + `.then(() => document.body.append('It was saved'))">Save</button>`,
			"POST /": func(http.ResponseWriter, *http.Request) { time.Sleep(6 * time.Second) },
		})
		// The step waits twice its time, which leaves a busy machine four seconds.
		r.succeed(t, s.task(t, "step_timeout: 5s\nsteps:"+saveStep))
		s.want(t, "a=1")
	})
	t.Run("a form that comes after the page has settled", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, map[string]any{"/": `Loading<script>setTimeout(() => document.body.innerHTML = '` + plainForm + `', 3500)</script>`})
		r.succeed(t, s.task(t, "steps: [{act: Save it, commit: true, expect: was saved}]"))
		s.want(t, "a=1")
	})
}

func TestWhatIsNotTheTasksOwnIsNoCommit(t *testing.T) {
	r := newRig(t, nil)
	counter := newSite(t, map[string]any{"POST /": hangUp})
	s := newSite(t, map[string]any{
		"/": `<form method=post><input aria-label=A name=a oninput="fetch('` + strings.Replace(counter.URL, "127.0.0.1", "localhost", 1) +
			`', {method: 'POST', mode: 'no-cors', body: new URLSearchParams({n: 1})})">` + save +
			`<div id=b style="position:fixed;inset:0">We use cookies. <button onclick="fetch('/consent', {method: 'POST'}); b.remove()">Reject all</button></div>`,
		"POST /": status(422, "Period closed"),
	})
	r.fail(t, s.task(t, "reject: Period closed\nsteps: [{fill: A, value: x}, {click: Save}]"), "{}", jobs.Failed, fault.Rejected, "Period closed")
	s.want(t, "", "a=x")
}

func TestAMessageOnASocketIsACommit(t *testing.T) {
	r := newRig(t, nil)
	var messages atomic.Int32
	s := newSite(t, map[string]any{
		// An earlier click would find the socket closed, or have the site's greeting taken for its answer.
		"/": `<button id=b hidden onclick="socket.send('save')">Save</button><script>
			const socket = new WebSocket("ws://" + location.host + "/socket");
			socket.onmessage = () => b.hidden = false</script>`,
		"/socket": func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			key := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
			fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n\x81\x00", base64.StdEncoding.EncodeToString(key[:]))
			if first, _ := bufio.NewReader(conn).ReadByte(); first == 0x81 {
				messages.Add(1)
			}
			_, _ = io.Copy(io.Discard, conn)
		},
	})
	unmarked := s.task(t, "steps: [{click: Save, expect: was saved, timeout: 4s}]")
	if got := r.worker.DryRun(t.Context(), &queue.Job{Task: unmarked, Input: task.Row("{}"), URL: s.URL}); got.Step == "" || messages.Load() != 0 {
		t.Errorf("a dry run sent %d messages: %+v", messages.Load(), got)
	}
	r.fail(t, unmarked, "{}", jobs.InDoubt, fault.Unconfirmed, "has had no answer")
	if await(t, "the message", func() bool { return messages.Load() > 0 }); messages.Load() != 1 {
		t.Errorf("it was sent %d times", messages.Load())
	}
}

package actor_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/worker/actjob"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func (r *rig) wantCalls(t *testing.T, want int) {
	t.Helper()
	if got := r.calls(); got != want {
		t.Errorf("%d model calls, want %d", got, want)
	}
}

func TestLearnOnceReplayAndRepair(t *testing.T) {
	r := newRig(t, answers{
		"Enter": func(p prompt) any {
			return page.Choice{Done: true, Actions: []page.Chosen{
				{Part: "Enter {{name}}", Ref: p.ref(`textbox "Name"`), Method: page.Fill, Value: "{{name}}"},
				{Part: "tick", Ref: p.ref(`checkbox`), Method: page.Check, Value: "{{vip}}"},
			}}
		},
		"Save": func(p prompt) any { return p.do(page.Click, `button "(?:Save|Create)"`, "") },
	})
	const fields = `<label>Name <input name=name></label><label><input type=checkbox name=vip> VIP</label>`
	s := newSite(t, map[string]any{"/": `<h1>New</h1><form method=post>` + fields + `<button id=go name=do value=save>Save</button></form>`})
	add := s.task(t, `steps:
		- act: Enter {{name}} and tick VIP if {{vip}}
		- {act: "Save {{name}}", commit: true, expect: was saved}`)

	results := r.succeed(t, add, `{"name":"Aurora Ltd","vip":"yes"}`, `{"name":"Bolt","vip":"no"}`)
	r.succeed(t, add, `{"name":"Save","vip":""}`) // it must not learn, as its value would mask the button's name
	s.want(t, "do=save name=Aurora Ltd vip=on", "do=save name=Bolt", "do=save name=Save")
	r.wantCalls(t, 2)
	if trace := r.text(t, `SELECT trace FROM rote.attempts`); !strings.Contains(trace, `"split":["Enter {{name}}","tick"],"candidates":3,"chosen":["fill textbox`) {
		t.Errorf("the trace lacks the stages: %s", trace)
	}
	if seen := fmt.Sprint(r.model.Requests(), r.text(t, `SELECT plan FROM rote.plans`)); strings.Contains(seen, "Aurora") || strings.Contains(seen, "Bolt") || len(results) != 2 {
		t.Errorf("a row's value reached the model or a plan: %s", seen)
	}

	s.set("/", `<div><h2>Sale</h2><p>Everything must go, today only</div><h1>New</h1><main><form method=post><div><div>`+
		strings.Replace(fields, "Name", "NAME: *", 1)+`</div></div><button name=do value=save>Save</button></form></main>`)
	if result := r.succeed(t, add, `{"name":"Cedar","vip":"1"}`)[0]; result.Source != "replay" {
		t.Errorf("its source is %q", result.Source)
	}
	s.want(t, "do=save name=Cedar vip=on")
	r.wantCalls(t, 2)

	// The old button's place, id and field now belong to another.
	s.set("/", `<h1>New</h1><form method=post>`+fields+`<button id=go name=do value=save formaction=/all>Delete all</button><button name=do value=new>Create</button></form>`)
	for _, name := range []string{"Dune", "Elm"} {
		r.succeed(t, add, `{"name":"`+name+`","vip":""}`)
		s.want(t, "do=new name="+name)
		r.wantCalls(t, 3)
	}

	s.set("/", `<h1>New</h1><form method=post>`+fields+`</form>`)
	add.StepTimeout = task.Duration(300 * time.Millisecond)
	for _, name := range []string{"Fjord", "Grove"} {
		r.fail(t, add, `{"name":"`+name+`","vip":""}`, jobs.Failed, fault.NoTarget, "the model found nothing")
		r.wantCalls(t, 4)
	}
}

func TestATargetThatDependsOnTheRow(t *testing.T) {
	r := newRig(t, answers{"Archive": func(p prompt) any {
		if choice := p.do(page.Click, `button "Archive"`, "", `\{\{name\}\}"`); choice.Done {
			return choice
		}
		return p.do(page.Click, `button "Archive"`, "") // a guess
	}})
	table := func(names ...string) string {
		page := `<h1>Results for Bolt</h1><form method=post><table>`
		for _, name := range names {
			page += `<tr><td>` + name + `<td><button name=id value="` + name + `">Archive</button>`
		}
		return page + `</table></form>`
	}
	s := newSite(t, map[string]any{"/": table("Acme")})
	archive := s.task(t, `steps: [{act: "Archive {{name}}", commit: true}]`)
	r.succeed(t, archive, `{"name":"Acme"}`)
	s.set("/", table("Acme Holdings", "Cedar", "Acme"))
	r.succeed(t, archive, `{"name":"Acme"}`, `{"name":"Cedar"}`)
	s.want(t, "id=Acme", "id=Acme", "id=Cedar")
	r.wantCalls(t, 1)

	s.set("/", table("Acme"))
	archive.StepTimeout = task.Duration(300 * time.Millisecond)
	r.fail(t, archive, `{"name":"Bolt"}`, jobs.Failed, fault.NoTarget, "shows nothing for {{name}}")
	s.set("/", table("Acme", "Acme"))
	r.fail(t, archive, `{"name":"Acme"}`, jobs.Failed, fault.Ambiguous, "2 elements")
	s.want(t)
}

func TestLinesAreLearnedOnce(t *testing.T) {
	r := newRig(t, answers{
		"Add a line": func(p prompt) any {
			if !strings.Contains(p.User, "So far") {
				choice := p.do(page.Click, `button "Add"`, "")
				choice.Done = false
				return choice
			}
			return page.Choice{Done: true, Actions: []page.Chosen{{Ref: p.ref(`textbox "Item"`), Method: page.Fill, Value: "{{line.item}}", Position: "end"}}}
		},
	})
	s := newSite(t, map[string]any{"/": `<form method=post><label>No <input name=no></label><table id=t><tr><th>Item</table>
		<button type=button onclick="t.insertRow().innerHTML = '<td><input name=item' + t.rows.length + '>'">Add</button>` + save,
		"POST /": `<p>It was saved as <b id=n>N-7</b>`})
	results := r.succeed(t, s.task(t, `group_by: "no"
		steps:
		- {fill: "No", value: "{{no}}"}
		- {for_each: rows, as: line, steps: [{act: "Add a line for {{line.item}}"}]}
		- {if: {value: "{{no}}", is: "9"}, click: Nowhere}
		- {click: Nowhere, optional: true}`+saveStep+`
		- {read: {css: "#n"}, as: number}`),
		`{"no":"1","item":"bolt"}`, `{"no":"2","item":"nut"}`, `{"no":"1","item":"bolt"}`, `{"no":"1","item":"pin"}`)
	s.want(t, "item2=bolt item3=bolt item4=pin no=1", "item2=nut no=2")
	wantJSON(t, results[0].Data, `{"number":"N-7"}`)
	r.wantCalls(t, 2)
}

func TestAnExtractedListLeadsTheSteps(t *testing.T) {
	r := newRig(t, answers{"The open": func(prompt) any {
		return map[string]any{"found": true, "data": map[string]any{"orders": []any{map[string]any{"id": "A-1"}, map[string]any{"id": "B-2"}}}}
	}})
	s := newSite(t, map[string]any{"/": `<ul><li>A-1<li>B-2</ul>`, "/order": `<form method=post><input name=id id=i>` + save + `<script>i.value = location.search</script>`})
	r.succeed(t, s.task(t, `steps:
		- {extract: The open orders, as: open, schema: {type: object, properties: {orders: {type: array, items: {type: object, properties: {id: {type: string}}}}}}}
		- {for_each: open.orders, steps: [{goto: "/order?{{item.id}}"}, {click: Save, commit: true}]}`))
	s.want(t, "id=?A-1", "id=?B-2")
}

func TestPopupsAndFrames(t *testing.T) {
	r := newRig(t, answers{
		"Pick":  func(p prompt) any { return p.do(page.Click, `button "\{\{who\}\}"`, "") },
		"Enter": func(p prompt) any { return p.do(page.Fill, `textbox "Card"`, "{{card}}") },
	})
	frame := newSite(t, map[string]any{"/": `<p style="height:400px"></p><input aria-label=Card oninput="parent.postMessage(this.value, '*')">`})
	s := newSite(t, map[string]any{
		"/": `<form method=post><input name=who id=who><input name=card id=card><button type=button onclick="open('/pick', '', 'popup')">Look up</button>
			<a href=/help target=_blank>Help</a><p style="height:1200px"></p>
			<iframe style="border:9px solid;padding:7px" src="` + strings.Replace(frame.URL, "127.0.0.1", "localhost", 1) + `"></iframe>` + save +
			`<script>onmessage = e => card.value = e.data</script>`,
		"/pick": `<script>onclick = e => { opener.who.value = e.target.textContent; close() }</script><button>Ann</button><button>Bob</button>`,
		"/help": `Help yourself`,
	})
	pay := s.task(t, `steps:
		- click: Look up
		- act: Pick {{who}}
		- {click: Help, expect: Help yourself}
		- back: true
		- act: Enter {{card}}
		- {click: Help, expect: Help yourself}`+saveStep)
	r.succeed(t, pay, `{"who":"Ann","card":"4111"}`)
	r.succeed(t, pay, `{"who":"Bob","card":"4222"}`)
	s.want(t, "card=4111 who=Ann", "card=4222 who=Bob")
	r.wantCalls(t, 2)
}

func TestRecovery(t *testing.T) {
	r := newRig(t, answers{"Close the banner": func(p prompt) any { return p.do(page.Click, `button "Onwards"`, "") }})
	// flaky serves bad the first time, and good afterwards.
	flaky := func(bad, good string) func(http.ResponseWriter, *http.Request) {
		var served atomic.Bool
		return func(w http.ResponseWriter, _ *http.Request) {
			if served.Swap(true) {
				fmt.Fprint(w, good)
			} else if fmt.Fprint(w, bad); bad == "" {
				panic(http.ErrAbortHandler)
			}
		}
	}
	const form = `<form method=post><label>A <input name=a></label>`
	const storing = `<form method=post><input aria-label=A oninput="a.value = localStorage.a = (localStorage.a ?? '') + this.value"><input type=hidden name=a id=a>`
	var failed atomic.Bool
	for name, pages := range map[string]map[string]any{
		"the page":                 {"/": flaky("Oops", form+save)},
		"a checkpoint":             {"/": flaky(form, form+save)},
		"what the page has stored": {"/": flaky(storing, storing+save)},
		"a frame": {"/": `<iframe src=/frame></iframe>`, "/frame": func(w http.ResponseWriter, _ *http.Request) {
			if !failed.Swap(true) {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			fmt.Fprint(w, form+save)
		}},
		"a tour": {"/": form + save + `<dialog id=d><h2>Welcome</h2><button onclick=d.close()>Onwards</button></dialog><script>d.showModal()</script>`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, pages)
			// The click's time must also cover its request, on a busy machine.
			const steps = "steps:\n- {fill: A, value: x, timeout: 500ms}\n- {click: Save, timeout: 4s}\n- expect: was saved"
			r.succeed(t, s.task(t, steps), "{}", "{}")
			s.want(t, "a=x", "a=x")
		})
	}
	t.Cleanup(func() { r.wantCalls(t, 1) })
}

func TestAClickByPositionNeedsTheSameLook(t *testing.T) {
	r := newRig(t, answers{
		"Click the red": func(p prompt) any {
			if p.Images != 1 {
				t.Error("no screenshot")
			}
			return page.Choice{Done: true, Actions: []page.Chosen{{Method: page.Click, X: map[bool]int{true: 250, false: 50}[strings.Contains(p.User, "moved")], Y: 50}}}
		},
		"The colour": func(p prompt) any {
			return map[string]any{"found": p.Images == 1, "data": map[string]any{"colour": "red", "shade": nil}}
		},
	})
	chart := func(x int, note string) string {
		return fmt.Sprintf(`<body style=margin:0><canvas id=c onclick="fetch('/', {method: 'POST', body: new URLSearchParams({x: event.x})}).then(() => document.body.append('It was saved'))"></canvas><p>%s<script>
			const pen = c.getContext("2d"); pen.fillStyle = "red"; pen.fillRect(%d, 30, 40, 40)</script>`, note, x-20)
	}
	s := newSite(t, map[string]any{"/": chart(50, "")})
	const click = "steps:\n- {act: Click the red square, vision: true, commit: true}"
	r.succeed(t, s.task(t, click), "{}", "{}")
	r.wantCalls(t, 1)
	s.set("/", chart(250, "moved"))
	result := r.succeed(t, s.task(t, click+"\n- {extract: The colour, vision: true, as: seen, schema: {properties: {colour: {type: string}, shade: {type: string}}}}"))[0]
	s.want(t, "x=50", "x=50", "x=250")
	wantJSON(t, result.Data, `{"seen":{"colour":"red"}}`)
}

func TestObserveChangesNothing(t *testing.T) {
	r := newRig(t, answers{"Remove": func(p prompt) any { return p.do(page.Click, `button`, "", "Bolt") }})
	s := newSite(t, map[string]any{"/": `<form method=post><label>Name <input></label><ul><li>Acme <button>Delete</button><li>Bolt <button>Delete</button></ul>`})
	for instruction, want := range map[string]string{"": "fill Name ;click Delete Acme;click Delete Bolt;", "Remove Bolt": "click Delete Bolt;"} {
		seen, err := r.worker.Observe(t.Context(), actjob.ObserveRequest{URL: s.URL, Instruction: instruction, Screenshot: true})
		check(t, err)
		var got string
		for _, c := range seen.Candidates {
			got += fmt.Sprintf("%s %s %s;", c.Method, c.Locator.Name, c.Locator.In)
		}
		if got != want || !strings.HasPrefix(string(seen.Screenshot), "\x89PNG") {
			t.Errorf("%q: got %q, want %q", instruction, got, want)
		}
	}
	s.want(t)
}

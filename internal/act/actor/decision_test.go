package actor_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/jobs"
)

// impatient is only for a task that finds nothing to act on. On a busy machine, a commit takes longer.
const impatient = "step_timeout: 300ms\n"

func TestAbsentIsNotTheSameAsNotLoadedYet(t *testing.T) {
	r := newRig(t, nil)
	const (
		fetches  = `hits.innerHTML = await (await fetch('/hits')).text()`
		unlessIn = "steps:\n- click: Search\n- {if: {text: Acme, not: true}, click: Save, commit: true, expect: was saved}"
	)
	after := func(d time.Duration) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, req *http.Request) {
			select {
			case <-time.After(d):
				fmt.Fprint(w, "<button onclick='this.append(\"d\")'>Acme</button>")
			case <-req.Context().Done():
			}
		}
	}
	for name, c := range map[string]struct {
		script, steps string
		hits          any
		failure       string
	}{
		"a slow answer":        {fetches, unlessIn, after(9 * time.Second), ""},
		"a slow timer":         {`setTimeout(() => hits.append('Acme'), 4000)`, unlessIn, nil, ""},
		"an optional step":     {`setTimeout(async () => ` + fetches + `, 4000)`, "repeatable: true\nsteps: [{click: Search}, {click: Acme, optional: true}, {expect: Acmed, timeout: 1s}]", after(0), ""},
		"a list in slices":     {`let n = 0; (function draw() { hits.appendChild(document.createElement('p')).append(n < 7 ? n : 'Acme'); if (n++ < 7) setTimeout(draw, 600) })()`, unlessIn, nil, ""},
		"a sign of loading":    {`hits.ariaBusy = true; hits.append('…')`, "step_timeout: 1s\n" + unlessIn, nil, "shows as loading"},
		"a search that failed": {fetches, unlessIn, status(500, ""), "GET /hits has failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, map[string]any{"/hits": c.hits, "/": plainForm + `<button id=go>Search</button><div id=hits></div><script>go.onclick = async () => { ` + c.script + ` }</script>`})
			if c.failure == "" {
				r.succeed(t, s.task(t, c.steps))
			} else {
				r.fail(t, s.task(t, c.steps), "{}", jobs.Failed, fault.Unexpected, c.failure)
			}
			s.want(t)
		})
	}
	t.Run("a clock and a long poll hold nothing up", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, map[string]any{"/poll": after(time.Minute), "/": plainForm + `<button onclick="fetch('/poll')">Search</button><p id=clock></p>
			<script>(function tick() { clock.textContent = Date.now(); setTimeout(tick, 1000) })()</script>`})
		r.succeed(t, s.task(t, unlessIn))
		s.want(t, "a=1")
	})
}

func TestADecisionIsNotReplayed(t *testing.T) {
	// The model never says that it decides, and the goals are in a language whose words rote does not know.
	r := newRig(t, answers{
		"Lisää": func(p prompt) any {
			switch {
			case p.ref(`text "It was saved`) > 0:
				return page.Choice{Done: true, Evidence: "It was saved"}
			case p.ref(`listitem "\{\{name\}\}"`) > 0:
				return page.Choice{Done: true, Evidence: "{{name}}"}
			}
			return page.Choice{Actions: append(p.do(page.Fill, "textbox", "{{name}}").Actions, p.do(page.Click, "button", "").Actions...)}
		},
		"Varaa": func(p prompt) any {
			if p.ref(`text "It was saved`) > 0 {
				return page.Choice{Done: true, Evidence: "It was saved"}
			}
			least, choice := 1000, page.Choice{}
			for _, m := range regexp.MustCompile(`(?s)(\d+) EUR.*?\[(\d+)\] button`).FindAllStringSubmatch(p.User, -1) {
				price, _ := strconv.Atoi(m[1])
				if ref, _ := strconv.Atoi(m[2]); price < least {
					least, choice.Actions = price, []page.Chosen{{Ref: ref, Method: page.Click}}
				}
			}
			return choice
		},
		"Remove": func(p prompt) any {
			if strings.Contains(p.User, "invoices") {
				return page.Choice{Reason: "it would take the invoices too"}
			}
			return p.do(page.Click, `button "Yes"`, "")
		},
		"Approve": func(p prompt) any {
			return p.do(page.Click, map[bool]string{true: `button "Yes"`, false: `button "No"`}[strings.Contains(p.User, "is open")], "")
		},
	})
	s := newSite(t, map[string]any{"/": `<ul><li>Bolt<li>Dune</ul>` + nameForm})
	for _, name := range []string{"Acme", "Bolt", "Cedar", "Dune"} {
		r.succeed(t, s.task(t, "goal: Lisää {{name}}, ellei sitä jo ole"), names(name)...)
	}
	s.want(t, "name=Acme", "name=Cedar")
	r.wantCalls(t, 3)

	for _, prices := range [][2]int{{40, 55}, {90, 30}, {40, 55}} {
		s.set("/", fmt.Sprintf(`<form method=post><div><p>%d EUR <button name=by value=heron>Heron</button></div><div><p>%d EUR <button name=by value=jay>Jay</button></div></form>`, prices[0], prices[1]))
		r.succeed(t, s.task(t, "goal: Varaa halvin"))
	}
	s.want(t, "by=heron", "by=jay", "by=heron")
	r.wantCalls(t, 3+4)

	for _, state := range []string{"open", "closed", "open"} {
		s.set("/", `<p>The period is `+state+`<form method=post><button name=ok value=1>Yes</button><button name=ok value=0>No</button></form>`)
		r.succeed(t, s.task(t, "steps: [{act: Approve unless the period has ended, commit: true, expect: was saved}]"))
	}
	s.want(t, "ok=1", "ok=0", "ok=1")
	r.wantCalls(t, 3+4+2)

	const dialog = `<div role=dialog aria-label=Confirm><p>%s<form method=post><button>Yes</button></form></div>`
	const remove = "steps: [{act: Remove it, commit: true, expect: was saved}]"
	s.set("/", fmt.Sprintf(dialog, "Remove it?"))
	r.succeed(t, s.task(t, remove))
	s.set("/", fmt.Sprintf(dialog, "Remove its invoices as well?"))
	r.fail(t, s.task(t, impatient+remove), "{}", jobs.Failed, fault.NoTarget, "the invoices too")
	s.want(t, "")
}

func TestAQuestionMustBeForeseen(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<h1>New supplier</h1><form method=post onsubmit="n.value = confirm(n.value)">` + nameField + save})
	const steps = "steps:\n- {fill: Name, value: '{{name}}', verify: false}" + saveStep
	asks := func(question string) string { return strings.Replace(steps, "{{name}}", question, 1) }
	r.succeed(t, s.task(t, asks("Are you sure you want to save this supplier?")))
	r.succeed(t, s.task(t, "accept: by post\n"+asks("Notify them by post?")))
	s.want(t, "name=true", "name=true")
	r.fail(t, s.task(t, "accept: by post\n"+asks("It exists. Save anyway?")), "{}", jobs.Failed, fault.UnknownQuestion, `asked "It exists. Save anyway?"`)
	s.want(t)
}

func TestAValueIsLookedForInOneColumn(t *testing.T) {
	r := newRig(t, answers{"Block": func(p prompt) any { return p.do(page.Click, `button`, "", `\{\{who\}\}"`) }})
	table := `<form method=post><table><tr><th>Firma<th>Contact<th>`
	for _, row := range [][2]string{{"Acme", "Jo Marsh"}, {"Cedar", "Bolt"}} {
		table += fmt.Sprintf(`<tr><td>%s<td>%s<td><button name=id value=%[1]s>Block</button>`, row[0], row[1])
	}
	s := newSite(t, map[string]any{"/": table + `</table></form>`})
	block := func(how string) string { return "steps: [{" + how + ", commit: true, expect: was saved}]" }
	const bolt, byWho = `{"who":"Bolt","firma":"Bolt"}`, `click: {name: Block, in: "{{who}}"}`

	r.fail(t, s.task(t, impatient+block(`click: {name: Block, in: "{{firma}}"}`)), bolt,
		jobs.Failed, fault.NoTarget, `found no "Block" in "Bolt"`)
	r.fail(t, s.task(t, impatient+block(byWho)), bolt, jobs.Failed, fault.Ambiguous, "Add `column: Contact`")
	for _, how := range []string{byWho, `act: "Block {{who}}"`} {
		r.succeed(t, s.task(t, block(how)), `{"who":"Acme"}`)
		r.fail(t, s.task(t, impatient+block(how)), bolt, jobs.Failed, fault.NoTarget, `"Bolt"`)
		s.want(t, "id=Acme")
	}
	r.succeed(t, s.task(t, block(`click: {name: Block, in: "{{who}}", column: Contact}`)), bolt)
	s.want(t, "id=Cedar")
}

func TestNoGuessAboutAValue(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<p>Newest: <b id=newest>S-207</b></p>` +
		scripted(`await send(); said.textContent = 'It was saved'; setTimeout(() => newest.textContent = 'S-208', 3500)`)})
	for _, verb := range []string{"fill", "type"} {
		r.fail(t, s.task(t, "steps:\n- {"+verb+": Name, value: '{{name}}'}"+saveStep), `{"name":"Unit 4\nMill Lane"}`, jobs.Failed, fault.ValueRefused, "has a line break")
	}
	s.want(t)
	result := r.succeed(t, s.task(t, "steps:"+fillName+saveStep+"\n- {read: {css: b}, as: number}"), acme)[0]
	wantJSON(t, result.Data, `{"number":"S-208"}`)
}

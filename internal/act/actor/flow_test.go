package actor_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/jobs"
)

// register is a site that has the supplier A1, and refuses to add it again.
func register(t *testing.T) *site {
	t.Helper()
	form := func(op string) string {
		return `<form method=post action=/save><input type=hidden name=op value=` + op + `>
			<label>VAT <input name=vat></label>` + save
	}
	return newSite(t, map[string]any{
		"/": func(w http.ResponseWriter, r *http.Request) {
			if fmt.Fprint(w, `<a href=/new>New</a>`); r.FormValue("q") == "A1" {
				fmt.Fprint(w, `<table><tr><th>VAT<th></tr><tr><td>A1<td><a href=/edit>Edit</a></table>`)
			}
		},
		"/new": form("new"), "/edit": form("edit"),
		"POST /save": func(w http.ResponseWriter, r *http.Request) {
			switch r.FormValue("op") + r.FormValue("vat") {
			case "newA1":
				status(http.StatusUnprocessableEntity, `<p class=error>It exists already</p>`+form("new"))(w, r)
			case "editC3":
				fmt.Fprint(w, "It is locked")
			case "newC3":
				fmt.Fprint(w, "It exists already")
			case "newE5":
				fmt.Fprint(w, "It was saved. Its contact exists already")
			case "newF6":
				fmt.Fprint(w, "One like it is there. Go on?")
			case "newD4":
				fmt.Fprint(w, "It could not be saved")
			default:
				fmt.Fprint(w, "It was saved")
			}
		},
	})
}

func TestARecordIsUpdatedOrElseCreated(t *testing.T) {
	r, s := newRig(t, nil), register(t)
	r.succeed(t, s.task(t, `
		url: SITE/?q={{vat}}
		steps:
		- if: {name: Edit, in: "{{vat}}"}
		  click: {name: Edit, in: "{{vat}}"}
		  else: [{click: New}]
		- {fill: VAT, value: "{{vat}}"}`+saveStep), `{"vat":"A1"}`, `{"vat":"B2"}`)
	s.want(t, "op=edit vat=A1", "op=new vat=B2")
}

func TestAJobGoesOnAfterARefusalThatItForesees(t *testing.T) {
	r, s := newRig(t, nil), register(t)
	const create = `
		url: SITE/new
		key: vat
		step_timeout: 3s
		steps:
		- {fill: VAT, value: "{{vat}}"}
		- click: Save
		  commit: true
		  first_of:
		  - {if: saved, means: saved}
		  - if: exists already
		    means: refused
		`
	skips := s.task(t, create+`    skip: "{{vat}} is there"`)
	for range 2 { // a skipped row does not use up its key
		if got := r.work(t, r.enqueue(t, skips, `{"vat":"A1"}`))[0]; got.Status != jobs.Skipped || got.Skipped != "A1 is there" {
			t.Errorf("got %+v, %+v", got, got.Error)
		}
		s.want(t, "op=new vat=A1")
	}
	if got := r.work(t, r.enqueue(t, s.task(t, create), `{"vat":"A1"}`))[0]; !strings.Contains(got.Skipped, "It exists already") {
		t.Errorf("with nothing to do after the refusal, got %+v, %+v", got, got.Error)
	}
	s.take()
	updates := s.task(t, create+`    steps:
		    - goto: /edit
		    - {fill: VAT, value: "{{vat}}"}
		    - {click: Save, commit: true, expect: was saved, reject: locked}`)
	if got := r.succeed(t, updates, `{"vat":"A1"}`, `{"vat":"B2"}`)[0]; got.Incomplete != "" {
		t.Errorf("got %+v", got)
	}
	s.want(t, "op=new vat=A1", "op=edit vat=A1", "op=new vat=B2")
	goesOn := s.task(t, strings.Replace(create, "key: vat", "", 1)+`- {goto: /edit}
		- {fill: VAT, value: other}`+saveStep)
	if got := r.work(t, r.enqueue(t, goesOn, `{"vat":"A1"}`))[0]; !strings.Contains(got.Incomplete, "It exists already") {
		t.Errorf("with another commit after the refusal, got %+v, %+v", got, got.Error)
	}
	r.fail(t, updates, `{"vat":"C3"}`, jobs.Failed, fault.Rejected, "locked")
	r.fail(t, updates, `{"vat":"D4"}`, jobs.InDoubt, fault.Unexpected, "could not be saved")
	r.fail(t, skips, `{"vat":"E5"}`, jobs.InDoubt, fault.Unconfirmed, "exists already")
}

func TestAQuestionThatNoCommitAnswersIsNoSuccess(t *testing.T) {
	r, s := newRig(t, nil), register(t)
	r.fail(t, s.task(t, `
		url: SITE/new
		steps:
		- {fill: VAT, value: "{{vat}}"}
		- click: Save
		  commit: true
		  first_of:
		  - {if: was saved, means: saved}
		  - if: Go on?
		    steps: [{if: {value: "{{force}}"}, click: "Yes", commit: true, expect: was saved}]`),
		`{"vat":"F6","force":"no"}`, jobs.InDoubt, fault.Stopped, "question")
}

func TestARowThatHasSavedSomethingIsNeitherSkippedNorFailed(t *testing.T) {
	r, s := newRig(t, nil), newSite(t, map[string]any{"/": plainForm})
	r.fail(t, s.task(t, `steps: [{if: {test: n > 9}, fail: "{{n}} is too many"}, {click: Save}]`), `{"n":"10"}`,
		jobs.Failed, fault.Stopped, "10 is too many")
	s.want(t)
	r.fail(t, s.task(t, "steps:"+saveStep+"\n- fail: No"), `{}`, jobs.InDoubt, fault.Stopped, "a commit had been sent")
	if got := r.succeed(t, s.task(t, "steps:"+saveStep+"\n- skip: Enough\n- click: Nothing"))[0]; !strings.Contains(got.Incomplete, "Enough") {
		t.Errorf("got %+v", got)
	}
	s.set("POST /", "We cannot take it")
	r.fail(t, s.task(t, "steps: [{click: Save, commit: true}, {skip: Enough}]"), `{}`, jobs.Failed, fault.Rejected, "cannot take it")
}

func TestAnOutcomeIsChosenOnceThePageHasFinished(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<p id=list></p>
		<button onclick="list.textContent = 'No results'; setTimeout(() => list.textContent = 'One result', 600)">Find</button>`})
	got := r.succeed(t, s.task(t, `
		repeatable: true
		steps:
		- click: Find
		- first_of:
		  - {if: No results, compute: "0", as: found}
		  - {if: One result, compute: "1", as: found}
		- {first_of: [{if: Error, fail: Broken}], timeout: 200ms, else: [{compute: found + 1, as: next}]}`))
	wantJSON(t, got[0].Data, `{"found":1,"next":2}`)
}

func TestStepsRepeatUntilAConditionHolds(t *testing.T) {
	var mu sync.Mutex
	left := 3
	show := func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.Method == http.MethodPost {
			left--
			fmt.Fprint(w, "<p>It was saved.</p>")
		}
		fmt.Fprintf(w, "<p id=left>%d left</p>%s", left, plainForm)
	}
	r, s := newRig(t, nil), newSite(t, map[string]any{"/": show, "POST /": show})
	const loop = "steps: [{repeat: [{click: Save, commit: true, expect: was saved}], until: 0 left, limit: %d}]"
	r.fail(t, s.task(t, fmt.Sprintf(loop, 1)), `{}`, jobs.InDoubt, fault.LimitReached, "after 1 rounds")
	s.want(t, "a=1")
	r.succeed(t, s.task(t, fmt.Sprintf(loop, 5)), `{}`)
	s.want(t, "a=1", "a=1")
	r.succeed(t, s.task(t, fmt.Sprintf(loop, 5)), `{}`)
	s.want(t)
	got := r.succeed(t, s.task(t, `steps: [{repeat: [{read: {css: "#left"}, pattern: '\d+', as: n}], until: {test: n < 1}}]`))
	wantJSON(t, got[0].Data, `{"n":"0"}`)
}

func TestEachCommitOfALoopNeedsItsOwnEvidence(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<p id=note></p><p id=other></p>
		<button onclick="send(1)">A</button><button onclick="send(2)">B</button><button onclick="send(3)">C</button><button>D</button>
		<script>async function send(n) {
			await fetch('/', {method: 'POST', body: new URLSearchParams({n})});
			if (n == 3) other.textContent = 'Talk to your manager'; else note.textContent ||= 'Done';
		}</script>`})
	what := s.task(t, `steps: [{for_each: list, steps: [{click: "{{item}}", commit: true, expect: Done, timeout: 5s}]}]`)
	r.succeed(t, what, `{"list":["A","B"]}`)
	s.want(t, "n=1", "n=2")
	r.fail(t, what, `{"list":["A","D","B"]}`, jobs.InDoubt, fault.Unconfirmed, "was not sent")
	s.want(t, "n=1")
	r.fail(t, s.task(t, `steps:
		- {for_each: list, steps: [{click: "{{item}}", commit: true, timeout: 1s}]}
		- {click: A, commit: true, expect: Done}`), `{"list":["D"]}`, jobs.Failed, fault.Unexpected, "was not sent")
	s.want(t)
	r.fail(t, what, `{"list":["A","C","B"]}`, jobs.InDoubt, fault.UnknownOutcome, "Talk to your manager")
	s.want(t, "n=1", "n=3")
}

func TestAPasswordDoesNotLeakThroughAnExpression(t *testing.T) {
	r := newRig(t, nil)
	s := newSite(t, map[string]any{"/": `<label>Password <input type=password></label>`})
	got := r.work(t, r.enqueue(t, s.task(t, `steps:
		- {compute: trim(password), as: clean}
		- {fill: Password, value: "{{clean}}"}
		- skip: "{{clean}} will do"`), `{"password":" correct-horse "}`))[0]
	if wantJSON(t, got.Data, `{"clean":"[secret]"}`); got.Skipped != "[secret] will do" {
		t.Errorf("got %+v", got)
	}
}

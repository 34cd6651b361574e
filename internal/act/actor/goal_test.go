package actor_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/learned"
	"github.com/rote/rote/jobs"
)

func TestAGoalIsSavedAsSteps(t *testing.T) {
	r := newRig(t, answers{"Add": func(p prompt) any {
		switch {
		case p.ref(`text "It was saved`) > 0:
			return page.Choice{Done: true, Evidence: "was saved"}
		case p.ref(`text "No room`) > 0:
			return page.Choice{Reason: "the site has no room"}
		case p.ref("textbox") > 0:
			return page.Choice{Actions: append(p.do(page.Fill, "textbox", "{{name}}").Actions, p.do(page.Click, "button", "").Actions...)}
		case strings.Contains(p.User, "not one of the task's hosts"):
			return p.do(page.Click, `link "New"`, "")
		}
		return p.do(page.Click, `link "Partner"`, "")
	}})
	other := newSite(t, map[string]any{"/": func(http.ResponseWriter, *http.Request) { t.Error("the goal left its hosts") }})
	s := newSite(t, map[string]any{
		"/": `<a href="` + other.URL + `">Partner</a> <a href=/new>New</a>`, "/new": `<form method=post><label>Name <input name=name></label>` + save,
	})
	goal := s.task(t, `goal: Add a supplier called {{name}}`)
	r.succeed(t, goal, `{"name":"Acme"}`, `{"name":"Bolt"}`)
	s.want(t, "name=Acme", "name=Bolt")
	r.wantCalls(t, 4)

	plan, err := learned.NewestPlan[actor.Plan](t.Context(), learned.New(r.db), learned.Key{Task: "test", Instruction: goal.Goal})
	check(t, err)
	steps, err := plan.Steps()
	check(t, err)
	text, _ := json.Marshal(steps)
	r.succeed(t, s.task(t, "steps: "+string(text)), `{"name":"Cedar"}`)
	s.want(t, "name=Cedar")
	r.wantCalls(t, 4)

	s.set("POST /new", "No room")
	r.fail(t, goal, `{"name":"Dune"}`, jobs.InDoubt, fault.GoalNotReached, "the site has no room")
	s.want(t, "name=Dune")
}

func TestAGoalNeedsEvidence(t *testing.T) {
	fillIn := func(evidence string) func(prompt) any {
		return func(p prompt) any {
			if strings.Contains(p.User, "So far") {
				return page.Choice{Done: true, Evidence: evidence}
			}
			return page.Choice{Actions: append(p.do(page.Fill, "textbox", "{{name}}").Actions, p.do(page.Click, "button", "").Actions...)}
		}
	}
	r := newRig(t, answers{"Add": fillIn(""), "Enter": fillIn("All done")})
	s := newSite(t, map[string]any{"/": `<form method=post>` + nameField + save})
	r.succeed(t, s.task(t, `goal: Add {{name}}`), `{"name":"Acme"}`, `{"name":"Bolt"}`)
	r.wantCalls(t, 2)
	r.fail(t, s.task(t, `goal: Enter {{name}}`), `{"name":"Cedar"}`, jobs.InDoubt, fault.GoalNotReached, `the page does not say "All done"`)
	s.want(t, "name=Acme", "name=Bolt", "name=Cedar")
}

func TestAGoalLeadsToThePageThatIsRead(t *testing.T) {
	r := newRig(t, answers{"Find": func(p prompt) any {
		if p.ref(`heading "Account`) > 0 {
			return page.Choice{Done: true, Evidence: "Account of {{name}}"}
		}
		return p.do(page.Click, `link "\{\{name\}\}"`, "")
	}, "The balance": func(prompt) any { return map[string]any{"found": true, "data": map[string]any{"owes": 42}} }})
	s := newSite(t, map[string]any{"/": `<a href=/a>Acme</a> <a href=/b>Bolt</a>`, "/b": `<h1>Account of Bolt</h1><p>Owes <b>42</b>`})
	result := r.succeed(t, s.task(t, "goal: Find what {{name}} owes\nextract: The balance\nschema: {properties: {owes: {type: number}}}"), `{"name":"Bolt"}`)[0]
	wantJSON(t, result.Data, `{"owes":42}`)
}

func TestAGoalAsksOrGivesUp(t *testing.T) {
	r := newRig(t, answers{
		"Wander": func(p prompt) any { return p.do(page.Click, "link", "") },
		"What": func(p prompt) any {
			if p.ref(`listitem "Total: 42"`) > 0 {
				return page.Choice{Done: true, Answer: "42, for {{name}}"}
			}
			return page.Choice{More: "Total"}
		},
	})
	long := "<ul>" + strings.Repeat("<li>Some line of a long list<li>Another line", 2000) + "<li>Total: 42</ul>"
	s := newSite(t, map[string]any{"/": `<a href=/b>B</a>`, "/b": `<a href=/>A</a>`, "/long": long})
	r.fail(t, s.task(t, `goal: Wander`), "{}", jobs.Failed, fault.GoalNotReached, "goes in circles")
	r.fail(t, s.task(t, "goal: Wander\nmax_steps: 2"), "{}", jobs.Failed, fault.GoalNotReached, "not done after 2 actions")
	result := r.succeed(t, s.task(t, "\nurl: SITE/long\ngoal: What does {{name}} owe?"), `{"name":"Acme"}`)[0]
	wantJSON(t, result.Data, `{"answer":"42, for Acme"}`)
	for _, q := range r.model.Requests() {
		if len(q.User) > 30_000 {
			t.Errorf("a prompt has %d bytes", len(q.User))
		}
	}
}

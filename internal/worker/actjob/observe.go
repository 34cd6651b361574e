package actjob

import (
	"context"
	"encoding/json"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// maxCandidates limits an observation.
const maxCandidates = 1000

// An ObserveRequest asks what could be done on a page.
type ObserveRequest struct {
	URL string
	// Instruction, if set, narrows the candidates to those that the model picks for it.
	Instruction string
	// Row gives values to the instruction's variables.
	Row task.Row
	// Login names one that is signed in.
	Login              string
	Screenshot, Vision bool
}

// An Observation lists candidate actions.
type Observation struct {
	URL        string      `json:"url"`
	Candidates []Candidate `json:"candidates"`
	// LeftOut counts the controls past the limit.
	LeftOut int `json:"left_out,omitempty"`
	// Screenshot is a PNG of the viewport with the candidates' numbers drawn in.
	Screenshot []byte `json:"-"`
}

// A Candidate is one action.
type Candidate struct {
	Ref    int         `json:"ref,omitempty"`
	Method page.Method `json:"method"`
	Role   string      `json:"role,omitempty"`
	Name   string      `json:"name,omitempty"`
	// Locator is the target by which a step would name the element.
	Locator *task.Target `json:"locator,omitempty"`
	Value   string       `json:"value,omitempty"`
}

// Observe loads a page and says what could be done on it. It sends the page no input.
func (r *Runner) Observe(ctx context.Context, q ObserveRequest) (*Observation, error) {
	t := &task.Task{Name: "observe", Acting: task.Acting{Goal: "observe", Repeatable: true}}
	if q.Login != "" {
		t.Login = &task.Login{Name: q.Login}
	}
	address, _ := json.Marshal(q.URL) // a string
	job := &queue.Job{Task: t, Input: q.Row}
	err := t.Check()
	if err == nil {
		job.URL, err = t.PageURL(task.Row(nil).With("url", address))
	}
	if err != nil {
		return nil, err
	}
	t.Goal, t.Robots = "", new(false) // it may go to any host, and one look by a person is no crawl
	a := r.newAttempt(job, true)
	defer a.close()
	if err := a.enter(ctx); err != nil {
		return nil, err
	}
	o, chosen, err := a.actor.Observe(ctx, q.Instruction, q.Vision)
	if err != nil {
		return nil, err
	}
	seen := &Observation{URL: o.Page.URL(), Candidates: candidates(o, chosen, q.Row)}
	if q.Instruction == "" {
		controls := o.Where(outline.Element.Control)
		seen.LeftOut = max(len(controls)-maxCandidates, 0)
		for _, e := range controls[:len(controls)-seen.LeftOut] {
			c := Candidate{Ref: e.Ref, Method: actor.UsualMethod(e), Role: e.Role, Name: e.Name, Locator: new(o.Target(e))}
			seen.Candidates = append(seen.Candidates, c)
		}
	}
	if q.Screenshot {
		boxes := map[int]dom.Node{}
		for _, c := range seen.Candidates {
			if c.Ref > 0 {
				boxes[c.Ref] = o.Elements[c.Ref-1].Node
			}
		}
		seen.Screenshot, err = a.window.Screenshot(ctx, boxes)
	}
	return seen, err
}

func candidates(o *outline.Outline, actions []actor.Action, row task.Row) []Candidate {
	fill := func(template string) string {
		text, _ := row.Fill(template) // its variables came from this row
		return text
	}
	list := []Candidate{}
	for _, x := range actions {
		c := Candidate{Method: x.Method, Value: x.Value}
		if x.Spot != nil {
			c.Value = x.String()
		}
		if x.Element != nil {
			for _, e := range o.Find(*x.Element, fill) {
				c.Ref, c.Role, c.Name, c.Locator = e.Ref, e.Role, e.Name, x.Element.Target()
			}
		}
		list = append(list, c)
	}
	return list
}

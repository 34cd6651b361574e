package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A Rehearsal is what a job would send.
type Rehearsal struct {
	Input task.Row `json:"input"`
	// Step is the one at which the job stopped. It is empty if the job came to no commit.
	Step string `json:"stopped_at,omitempty"`
	// Request is such as "POST https://erp.example/new". It is empty if the page sends nothing.
	Request string `json:"request,omitempty"`
	// Fields are all those of the request or, without one, those of the page. Body is that of a request that is neither a form nor JSON.
	Fields [][2]string `json:"fields,omitempty"`
	Body   string      `json:"body,omitempty"`
	// MoreCommits is set if later steps commit too. What they would send cannot be seen.
	MoreCommits bool `json:"more_commits,omitempty"`
	// Notes say what else was kept in, and how to let it through.
	Notes []string    `json:"notes,omitempty"`
	Error string      `json:"error,omitempty"`
	Trace actor.Trace `json:"trace"`

	request *wire.Request
}

// Rehearse runs a job up to its first commit, which it does not send. What it learns on the way is kept.
func (w *Worker) Rehearse(ctx context.Context, job *queue.Job) Rehearsal {
	s := w.newStage(job, true)
	_, err := s.perform(ctx)
	return s.rehearsal(err)
}

func (s *stage) rehearsal(err error) Rehearsal {
	r := Rehearsal{Input: s.secrecy.row(s.job.Input)}
	if s.actor != nil {
		r.Trace = s.secrecy.trace(s.actor.Trace)
	}
	if !errors.Is(err, actor.ErrHeld) {
		if err != nil {
			r.Error = s.secrecy.redact(fault.From(err).Message)
		}
		return r
	}
	r.Step, r.Fields, r.MoreCommits = r.Trace[len(r.Trace)-1].Step, s.actor.Filled, s.actor.CommitsFollow()
	held, earlier := s.gate.Held()
	if held != nil {
		r.show(s.secrecy.request(held.Request))
		if r.Step = s.secrecy.redact(held.Name); !held.Marked && (r.MoreCommits || s.job.Task.Goal == "") {
			earlier = append(earlier, held)
		}
	}
	for _, h := range earlier {
		if note := s.secrecy.redact(h.Advice()); !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	if s.job.Task.Goal != "" {
		r.Notes = append(r.Notes, "the goal may need further commits, which cannot be seen before this one is sent")
	} else if r.MoreCommits {
		r.Notes = append(r.Notes, "more commits follow, which cannot be seen before this one is sent")
	}
	return r
}

func (r *Rehearsal) show(q *wire.Request) {
	r.request, r.Request, r.Fields = q, q.Method+" "+q.URL, nil
	for _, f := range q.Fields {
		if f.Name == wire.BodyField {
			r.Body = f.Value
		} else {
			r.Fields = append(r.Fields, [2]string{f.Name, f.Value})
		}
	}
}

// Brief cuts short a long value that is not for reading, such as a view state.
func Brief(value string) string {
	const longest = 200
	if len(value) <= longest || strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || r == '"' || r == '<' || r > '~' }) {
		return value
	}
	return fmt.Sprintf("%.24s… (%d characters)", value, len(value))
}

// String says on one line what would be sent.
func (r Rehearsal) String() string {
	var fields []string
	for _, field := range r.Fields {
		fields = append(fields, fmt.Sprintf("%s=%q", field[0], Brief(field[1])))
	}
	if r.Body != "" {
		fields = append(fields, Brief(r.Body))
	}
	sends := strings.TrimSuffix(fmt.Sprintf("%s would send %s: %s", r.Step, cmp.Or(r.Request, "the page's fields"), strings.Join(fields, ", ")), ": ")
	return strings.Join(append([]string{sends}, r.Notes...), "; ")
}

// An approval is the request that a person has agreed to.
type approval struct {
	wire.Approval

	shownAt time.Time
	secrecy *secrecy
}

func (a *approval) Difference(q *wire.Request) string {
	return a.Approval.Difference(a.secrecy.request(q), a.shownAt, time.Now())
}

// loadApproval holds the job unless it needs no approval, or has one to hold its request against.
func (s *stage) loadApproval(ctx context.Context) error {
	if s.hold = s.job.Task.Approve; !s.hold || !s.job.Approved {
		return nil
	}
	given, err := queue.New(s.DB).Approved(ctx, s.job)
	if err != nil || given == nil {
		return storage(err)
	}
	s.hold, s.approval = false, &approval{shownAt: given.ShownAt, secrecy: s.secrecy}
	return json.Unmarshal(given.Request, &s.approval.Approval)
}

// awaitApproval returns the outcome of a job that was held: it waits, and shows what it would send.
func (s *stage) awaitApproval(ctx context.Context, err error) queue.Outcome {
	r := s.rehearsal(err)
	wanted, shown := wire.Approval{Request: r.request}, r.String()
	if held, _ := s.gate.Held(); s.approval != nil && held != nil {
		wanted.Varying, shown = s.approval.Varying, fmt.Sprintf("it has changed since it was approved: %s. Now %s", held.Difference, shown)
	}
	if r.request != nil {
		// A second load shows which fields differ every time.
		again := s.newStage(s.job, true)
		_, err := again.perform(ctx)
		wanted.Vary(again.rehearsal(err).request)
		s.usage.Add(again.usage)
	}
	request, _ := json.Marshal(wanted) // plain values
	return queue.Outcome{Await: shown, Then: func(ctx context.Context, tx pgx.Tx) error { return s.job.Show(ctx, tx, shown, request) }}
}

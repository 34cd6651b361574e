package actjob

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A Preview is what a job would send.
type Preview struct {
	Input task.Row `json:"input"`
	// Step is the one at which the job stopped. It is empty if the job came to no commit.
	Step string `json:"stopped_at,omitempty"`
	// Request is such as "POST https://erp.example/new". It is empty if the page sends nothing.
	Request string `json:"request,omitempty"`
	// Fields are all those of the request or, without one, those of the page.
	Fields [][2]string `json:"fields,omitempty"`
	// Body is that of a request that is neither a form nor JSON.
	Body string `json:"body,omitempty"`
	// MoreCommits is set if later steps commit too. What they would send cannot be seen.
	MoreCommits bool `json:"more_commits,omitempty"`
	// Notes say what else was held back, and how to let it through.
	Notes []string `json:"notes,omitempty"`
	// Skipped is the reason why the row would be skipped.
	Skipped string    `json:"skipped,omitempty"`
	Error   string    `json:"error,omitempty"`
	Trace   tab.Trace `json:"trace"`

	// Screenshot is a PNG of the page where the job stopped, or nil.
	Screenshot []byte `json:"-"`

	request *wire.Request
}

// Sends returns what would be sent, or nil if the job came to no commit. It has only fields if no request was seen.
func (r Preview) Sends() *intents.Request {
	if r.Step == "" {
		return nil
	}
	q := new(intents.Request)
	if r.request != nil {
		q = requestOf(r.request)
	} else {
		for _, f := range r.Fields {
			q.Fields = append(q.Fields, intents.Field{Name: f[0], Value: f[1]})
		}
	}
	for i, f := range q.Fields {
		q.Fields[i].Value = Brief(f.Value)
	}
	return q
}

// DryRun runs a job up to its first commit, which it does not send. What it learns on the way is kept.
func (r *Runner) DryRun(ctx context.Context, job *queue.Job) Preview {
	a := r.newAttempt(job, true)
	_, err := a.perform(ctx)
	return a.preview(err)
}

// preview says what an attempt that has ended with err would have sent.
func (a *attempt) preview(err error) Preview {
	r := Preview{Input: a.redactor.row(a.job.Input), Screenshot: a.screenshot}
	if a.actor != nil {
		r.Trace, r.Skipped = a.redactor.trace(a.actor.Trace), a.redactor.redact(a.actor.Skipped)
	}
	if !errors.Is(err, commit.ErrHeld) {
		if err != nil {
			r.Error = a.redactor.redact(fault.From(err).Message)
		}
		return r
	}
	r.Step, r.Fields, r.MoreCommits = r.Trace[len(r.Trace)-1].Step, a.actor.Filled, a.actor.CommitsFollow()
	held, earlier := a.gate.Held()
	if held != nil {
		r.show(a.redactor.request(held.Request))
		if r.Step = a.redactor.redact(held.Name); !held.Marked && (r.MoreCommits || a.job.Task.Goal == "") {
			earlier = append(earlier, held)
		}
	}
	for _, h := range earlier {
		if note := a.redactor.redact(h.Advice()); !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	if a.job.Task.Goal != "" {
		r.Notes = append(r.Notes, "the goal may need further commits, which cannot be seen before this one is sent")
	} else if r.MoreCommits {
		r.Notes = append(r.Notes, "more commits follow, which cannot be seen before this one is sent")
	}
	return r
}

func (r *Preview) show(q *wire.Request) {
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
	prose := func(r rune) bool { return r == ' ' || r == '"' || r == '<' || r > '~' }
	if len(value) <= longest || strings.ContainsFunc(value, prose) {
		return value
	}
	return fmt.Sprintf("%.24s… (%d characters)", value, len(value))
}

// String says on one line what would be sent.
func (r Preview) String() string {
	var fields []string
	for _, field := range r.Fields {
		fields = append(fields, fmt.Sprintf("%s=%q", field[0], Brief(field[1])))
	}
	if r.Body != "" {
		fields = append(fields, Brief(r.Body))
	}
	sends := fmt.Sprintf("%s would send %s: %s", r.Step, cmp.Or(r.Request, "the page's fields"), strings.Join(fields, ", "))
	return strings.Join(append([]string{strings.TrimSuffix(sends, ": ")}, r.Notes...), "; ")
}

// An approval is the request that a person has agreed to.
type approval struct {
	wire.Approval

	shownAt  time.Time
	redactor *redactor
}

func (a *approval) Difference(q *wire.Request) string {
	return a.Approval.Difference(a.redactor.request(q), a.shownAt, time.Now())
}

// loadApproval lets an attempt that is held go on, if a person has approved a request that it can be compared with.
func (r *Runner) loadApproval(ctx context.Context, a *attempt) error {
	if !a.hold || !a.job.Approved {
		return nil
	}
	given, err := r.queue.Approved(ctx, a.job)
	if err != nil || given == nil {
		return queue.StorageFault(err)
	}
	a.hold, a.approval = false, &approval{shownAt: given.ShownAt, redactor: a.redactor}
	return json.Unmarshal(given.Request, &a.approval.Approval)
}

// awaitApproval returns the outcome of a job that was held: it waits, and shows what it would send.
func (r *Runner) awaitApproval(ctx context.Context, a *attempt, err error) queue.Outcome {
	p := a.preview(err)
	wanted, shown := wire.Approval{Request: p.request}, p.String()
	if held, _ := a.gate.Held(); a.approval != nil && held != nil {
		wanted.Varying = a.approval.Varying
		shown = fmt.Sprintf("it has changed since it was approved: %s. Now %s", held.Difference, shown)
		p.Notes = slices.Insert(p.Notes, 0, "it has changed since it was approved: "+held.Difference)
	}
	if p.request != nil {
		// A second load shows which fields differ every time.
		again := r.newAttempt(a.job, true)
		_, err := again.perform(ctx)
		wanted.Vary(again.preview(err).request)
		a.model.meter.Add(again.model.meter.Usage)
	}
	request, _ := json.Marshal(struct { // plain values
		wire.Approval
		Notes []string `json:"notes,omitempty"`
	}{wanted, p.Notes})
	show := func(ctx context.Context, tx pg.Tx) error { return a.job.RequestApproval(ctx, tx, shown, request) }
	return queue.Outcome{Await: shown, Then: show}
}

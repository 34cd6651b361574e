package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"

	"github.com/rote/rote/internal/actor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/queue"
	"github.com/rote/rote/task"
)

// A Rehearsal is what a job would send.
type Rehearsal struct {
	Input task.Row `json:"input"`
	// Step is the one at which the job stopped. It is empty if the job came to no commit.
	Step string `json:"stopped_at,omitempty"`
	// Request is such as "POST https://erp.example/new". It is empty if the page sends over a socket, or sends nothing.
	Request string `json:"request,omitempty"`
	// Fields are those of the request's form or, without a request, those of the page. Body is any other request's.
	Fields [][2]string `json:"fields,omitempty"`
	Body   string      `json:"body,omitempty"`
	Error  string      `json:"error,omitempty"`
	Trace  actor.Trace `json:"trace"`
}

// Rehearse runs a job up to its first commit, which it does not send. What it learns on the way is kept.
func (w *Worker) Rehearse(ctx context.Context, job *queue.Job) Rehearsal {
	s := w.newStage(job, true)
	_, err := s.perform(ctx)
	return s.rehearsal(err)
}

func (s *stage) rehearsal(err error) Rehearsal {
	r := Rehearsal{Input: s.job.Input}
	if s.actor != nil {
		r.Trace = s.actor.Trace
	}
	if !errors.Is(err, actor.ErrHeld) {
		if err != nil {
			r.Error = s.redactor.Redact(fault.From(err).Message)
		}
		return r
	}
	r.Step, r.Fields = r.Trace[len(r.Trace)-1].Step, s.actor.Filled
	if held := s.gate.Held(); held != nil {
		r.Request = s.redactor.Redact(held.Method + " " + held.URL)
		if r.Fields = formFields(held); r.Fields == nil {
			r.Body = s.redactor.Redact(held.Body)
		}
	}
	for i, field := range r.Fields {
		r.Fields[i][1] = s.redactor.Redact(field[1])
	}
	return r
}

// formFields returns nil for a body that is no form. Of one that was cut off, it returns the start.
func formFields(held *actor.Held) (fields [][2]string) {
	switch kind, params, _ := mime.ParseMediaType(held.ContentType); kind {
	case "application/x-www-form-urlencoded":
		for pair := range strings.SplitSeq(held.Body, "&") {
			name, value, _ := strings.Cut(pair, "=")
			name, _ = url.QueryUnescape(name)
			value, _ = url.QueryUnescape(value)
			fields = append(fields, [2]string{name, value})
		}
	case "multipart/form-data":
		parts := multipart.NewReader(strings.NewReader(held.Body), params["boundary"])
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			value, _ := io.ReadAll(part)
			if part.FileName() != "" {
				value = []byte("the file " + part.FileName())
			}
			fields = append(fields, [2]string{part.FormName(), string(value)})
		}
	}
	return fields
}

// String says on one line what would be sent.
func (r Rehearsal) String() string {
	var fields []string
	for _, field := range r.Fields {
		fields = append(fields, fmt.Sprintf("%s=%q", field[0], field[1]))
	}
	return strings.TrimSuffix(fmt.Sprintf("%s would send %s: %s%s", r.Step, cmp.Or(r.Request, "the page's fields"), strings.Join(fields, ", "), r.Body), ": ")
}

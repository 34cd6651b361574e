package commit

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A window shows fixed markup, and is never busy.
type window struct {
	page.Window

	html string
	load int64
}

func (w *window) Look(context.Context) (*page.View, error) {
	return &page.View{Page: dom.Parse("https://shop.test/", w.html), Status: 200, Load: w.load, Tabs: 1}, nil
}
func (*window) Settle(context.Context, bool) error                  { return nil }
func (*window) Busy(context.Context, time.Duration) (string, error) { return "", nil }
func (*window) Downloads(context.Context) ([]page.File, error)      { return nil, nil }

func TestWhatACommitStepComesTo(t *testing.T) {
	const form = `<form><label>Name <input name=name></label><button>Save</button></form>`
	for name, c := range map[string]struct {
		expect, answer string
		known          outcome.Meaning
		silent         bool
		broken         error

		code     fault.Code
		words    string
		harmless bool
	}{
		"expected":         {expect: "saved", answer: "It was saved."},
		"negated":          {expect: "saved", answer: "It was not saved.", code: fault.Unconfirmed, words: "not saved"},
		"something else":   {expect: "saved", answer: "Hello.", code: fault.Unexpected, words: "Hello"},
		"rejected":         {expect: "saved", answer: "A duplicate.", code: fault.Rejected, words: "duplicate", harmless: true},
		"shown, not sent":  {expect: "saved", answer: "It was saved.", silent: true, code: fault.Unconfirmed, words: "not sent", harmless: true},
		"shown, no answer": {expect: "saved", answer: "It was saved.", broken: io.EOF, code: fault.Unconfirmed, words: "no answer"},
		"known as saved":   {answer: "Thanks.", known: outcome.Saved},
		"known as refused": {answer: "Sorry.", known: outcome.Refused, code: fault.Rejected, words: "Sorry", harmless: true},
		"not known":        {answer: "Hm.", code: fault.UnknownOutcome, words: "Hm"},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, s, w, job := t.Context(), newSite(Rules{}), &window{html: form, load: 1}, &task.Task{}
			step := &task.Step{Commit: true, Reject: []string{"duplicate"}, Timeout: 1}
			if c.expect != "" {
				step.Expect = &task.Condition{Text: c.expect}
			}
			view := tab.New(w, tab.Progress{Task: job, Row: task.Row(`{}`), AtEnd: true}, s.FailedRequest)
			view.SetStep(step)
			f := NewForm(view, s.Gate, NewDialogs(job, s.Gate))
			j := NewJudge(f, find.New(view, nil), func(context.Context, Case) (outcome.Example, error) {
				return outcome.Example{Meaning: c.known}, nil
			}, nil)

			wantFault(t, j.Prepare(ctx), "", "")
			wantFault(t, j.Begin(ctx, Changes), "", "")
			wantFault(t, f.BeforeInput(page.Input{Method: page.Click}, Submitted, "", j.Committing), "", "")
			s.want(t, "intent")
			if s.broken = c.broken; !c.silent {
				_ = s.load(save)
			}
			w.html, w.load = "<p>"+c.answer, 2
			view.InputSent()
			err := j.End(ctx, nil)
			s.EndStep()

			wantFault(t, j.Finish(ctx, err, false), c.code, c.words)
			if harmless := s.Close(); harmless != c.harmless {
				t.Errorf("harmless = %v", harmless)
			}
		})
	}
}

func TestOnlyAForeseenQuestionIsAccepted(t *testing.T) {
	for message, want := range map[string]struct{ accepted, stops bool }{
		"Are you sure?":                       {accepted: true},
		"Send a copy to the customer?":        {accepted: true},
		"This is a duplicate. Send a copy?":   {},
		"This also deletes 40 orders. Go on?": {stops: true},
	} {
		s := newSite(Rules{})
		d := NewDialogs(&task.Task{}, s.Gate)
		d.begin([]string{"duplicate"}, []string{"send a copy"})
		s.commitStep(t)
		if got := d.Answer(message, true); got != want.accepted {
			t.Errorf("%q: accepted = %v", message, got)
		}
		if sent := s.script(save) == nil; sent == want.stops || fault.Is(s.Halted(), fault.UnknownQuestion) != want.stops {
			t.Errorf("%q: sent = %v, Halted() = %v", message, sent, s.Halted())
		}
	}
}

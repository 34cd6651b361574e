package worker

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outcome"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// Confirm reports whether the page that a job's task names under confirm shows that the job took effect.
// It gives a slow site a few seconds. A list may lag for longer, so false does not mean that it took none.
func (w *Worker) Confirm(ctx context.Context, job *queue.Job) (bool, error) {
	const looks, pause = 3, 1500 * time.Millisecond
	for look := 1; ; look++ {
		if found, err := w.lookFor(ctx, job); err != nil || found || look == looks {
			return found, err
		}
		if err := queue.Sleep(ctx, pause, nil); err != nil {
			return false, err
		}
	}
}

// lookFor loads a job's confirm page once. If its address has a value of the row, the page may only be
// echoing that, so it is held against the page for a row that does not exist.
func (w *Worker) lookFor(ctx context.Context, job *queue.Job) (bool, error) {
	found, err := w.sightings(ctx, job, job.Input)
	variables := task.Variables(job.Task.Confirm.URL)
	if err != nil || len(found) == 0 || len(variables) == 0 {
		return len(found) > 0, err
	}
	decoy := job.Input
	for _, name := range variables {
		value, _ := job.Input.Text(name)
		encoded, _ := json.Marshal(scramble(value)) // a string
		decoy = decoy.With(name, encoded)
	}
	echoes, err := w.sightings(ctx, job, decoy)
	if fault.Is(err, fault.BadStatus) && !fault.From(err).Passing {
		err = nil // the site refuses the made-up value, and so echoes nothing
	}
	for _, echo := range echoes {
		if at := slices.IndexFunc(found, func(s outcome.Sighting) bool { return s.Slot == echo.Slot && (s.Bare == echo.Bare || !s.Bare) }); at >= 0 {
			found = slices.Delete(found, at, at+1)
		}
	}
	return err == nil && slices.ContainsFunc(found, func(s outcome.Sighting) bool { return !s.Denied }), err
}

// sightings returns the places in which a row's confirm page has its text.
func (w *Worker) sightings(ctx context.Context, job *queue.Job, row task.Row) ([]outcome.Sighting, error) {
	address, err := row.FillURL(job.Task.Confirm.URL)
	if err != nil {
		return nil, err
	}
	text, err := row.Fill(job.Task.Confirm.Text)
	if err != nil {
		return nil, err
	}
	alone := &queue.Job{Task: job.Task, Input: job.Input, URL: job.URL} // which is never put back
	p, err := w.render(ctx, alone, address, false)
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if asksForPassword(p.Page) && place(p.URL()) != place(address) {
		return nil, fault.New(fault.LoginWall, "the confirm page leads to a sign-in page")
	}
	found := outcome.Sightings(p.Page, text)
	if len(task.Variables(job.Task.Confirm.URL)) == 0 {
		found = slices.DeleteFunc(found, func(s outcome.Sighting) bool { return s.Denied })
	}
	return found, nil
}

func asksForPassword(p *dom.Page) bool {
	for field := range p.Root().Find("input") {
		if strings.EqualFold(field.Attr("type"), "password") && !field.Hidden() {
			return true
		}
	}
	return false
}

// scramble returns a value of the same form that no record is likely to have.
func scramble(value string) string {
	scrambled := strings.Map(func(r rune) rune {
		switch {
		case r >= '0' && r <= '9':
			return '0' + (r-'0'+7)%10
		case r >= 'a' && r <= 'z':
			return 'a' + (r-'a'+13)%26
		case r >= 'A' && r <= 'Z':
			return 'A' + (r-'A'+13)%26
		case unicode.IsLetter(r):
			return 'q'
		}
		return r
	}, value)
	// Short numbers are all taken.
	if len(value) < 6 && strings.Trim(value, "0123456789") == "" {
		return "907" + scrambled + "3"
	}
	return scrambled
}

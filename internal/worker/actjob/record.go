package actjob

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"net/http"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/actor"
	"github.com/rote/rote/internal/act/commit"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
)

const (
	// recordedRepeats is how many steps are kept of the rounds of loops after their first: the latest.
	recordedRepeats = 30
	// recordedSteps limits all together. The middle goes first.
	recordedSteps = 200
	retakeLimit   = 30 * time.Second
)

// A stepRecord holds the page as it was before each step, for the case that the job fails. An outline costs nothing
// until it is written. A screenshot does, so it is taken only if pictures is set, or if it could not be taken later.
type stepRecord struct {
	pictures bool
	// until, if set, names the step before which the attempt ends.
	until   string
	steps   []recordedStep
	leftOut int
	// sentFreely is set once a repeatable step has run. A dry run would let its request through a second time.
	sentFreely bool
}

type recordedStep struct {
	actor.Moment

	picture []byte
	// repeat is set if the step has run in an earlier round,
	// and committed if a dry run could not come as far as it.
	repeat, committed bool
	// retaken is set if the picture is of a second run.
	retaken bool
}

var errRetaken = errors.New("the pictures have been taken")

func (a *attempt) noteStep(ctx context.Context, m actor.Moment) error {
	r := a.record
	if r == nil {
		return nil
	}
	if last := len(r.steps) - 1; last >= 0 && r.steps[last].Name == m.Name && !r.steps[last].Input {
		r.steps = r.steps[:last]
	}
	step := recordedStep{Moment: m, committed: a.gate.Mark() != commit.Mark{}}
	step.committed = step.committed || r.sentFreely
	r.sentFreely = r.sentFreely || m.Input && m.Step.Repeatable
	step.repeat = slices.ContainsFunc(r.steps, func(s recordedStep) bool { return s.Step == m.Step && s.Name != m.Name })
	// A step that only looks must not be kept waiting, as a notice may not stay.
	if m.Input && (r.pictures || step.committed && !step.repeat) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if r.pictures {
			step.picture, _ = a.window.Screenshot(ctx, nil) // the step finds out if the page has crashed
		} else {
			step.picture, _ = a.window.Glance(ctx)
		}
	}
	r.add(step)
	// Reading may take the model.
	if r.until != "" && (m.Input && (m.Name == r.until || m.Step.Repeatable) || m.Step.Extract != "") {
		return errRetaken
	}
	return nil
}

func (r *stepRecord) add(step recordedStep) {
	r.steps = append(r.steps, step)
	var repeats []int
	for i, s := range r.steps {
		if s.repeat {
			repeats = append(repeats, i)
		}
	}
	drop := recordedSteps / 2
	if len(repeats) > recordedRepeats {
		drop = repeats[0]
	} else if len(r.steps) <= recordedSteps {
		return
	}
	r.steps, r.leftOut = slices.Delete(r.steps, drop, drop+1), r.leftOut+1
}

// retakePictures gets the screenshots that an attempt which has failed for good did not stop to take.
// It makes a dry run of the row that asks no model, as far as the last step that lacks one.
func (r *Runner) retakePictures(ctx context.Context, a *attempt, failure error) {
	again := r.newAttempt(a.job, true)
	again.record = &stepRecord{pictures: true}
	for _, s := range a.record.steps {
		if s.Input && s.picture == nil && !s.committed {
			again.record.until = s.Name
		}
	}
	f, known := errors.AsType[*fault.Error](failure)
	if !known || a.record.pictures || again.record.until == "" || a.harmless && (f.Transient || f.Wait > 0) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, retakeLimit)
	defer cancel()
	_, _ = again.perform(ctx) // however far it comes
	for _, taken := range again.record.steps {
		for i, s := range a.record.steps {
			if s.Name == taken.Name && s.Input && s.picture == nil && !s.committed {
				a.record.steps[i].picture, a.record.steps[i].retaken = taken.picture, true
			}
		}
	}
}

// pictureOf returns the screenshot for a step, and what to say of it. A step that sends no input shares the next one.
func (r *stepRecord) pictureOf(i int, last []byte) (picture []byte, caption string) {
	next := slices.IndexFunc(r.steps[i:], func(s recordedStep) bool { return s.Input })
	switch {
	case next < 0:
		return last, "Taken when the job stopped."
	case r.steps[i+next].retaken:
		return r.steps[i+next].picture, "Taken in a dry run of this row, just after it had failed."
	case next > 0:
		caption = "Taken before the next input."
	}
	return r.steps[i+next].picture, caption
}

// html returns the record as one page that needs no other file, and runs no script. last is the page at the failure.
func (r *stepRecord) html(failure error, last []byte, redact func(string) string) []byte {
	var b bytes.Buffer
	b.WriteString(`<!doctype html><meta charset="utf-8"><title>The page before each step</title>` +
		`<style>body { font-family: sans-serif } ` +
		`img { max-width: 100%; border: 1px solid } pre { white-space: pre-wrap }</style>`)
	text := func(s string) string { return html.EscapeString(redact(s)) }
	image := func(picture []byte, caption string) {
		if picture != nil {
			fmt.Fprintf(&b, `<img alt="A screenshot" src="data:%s;base64,%s"><p><small>%s</small></p>`,
				http.DetectContentType(picture), base64.StdEncoding.EncodeToString(picture), caption)
		}
	}
	fmt.Fprintf(&b, "\n<h1>Where the job stopped</h1><p>%s</p>", text(fault.From(failure).Message))
	if image(last, ""); r.leftOut > 0 {
		fmt.Fprintf(&b, "\n<p>%d steps from the middle of the job are left out.</p>", r.leftOut)
	}
	for i, s := range r.steps {
		fmt.Fprintf(&b, "\n<h2>Before %s</h2><p>%s</p>", text(s.Name), text(s.Outline.Page.URL()))
		image(r.pictureOf(i, last))
		fmt.Fprintf(&b, "<details><summary>Outline</summary><pre>%s</pre></details>", text(s.Outline.Write(outline.Options{})))
	}
	return b.Bytes()
}

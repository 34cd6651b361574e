package actjob

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"html"
	"slices"
	"time"

	"github.com/rote/rote/internal/act/outline"
)

// recordedSteps is how many of a job's last steps are kept.
const recordedSteps = 30

// A stepRecord holds the page as it was before each step, for the case that the job fails. An outline costs nothing
// until it is written. A screenshot does, so it is taken only if pictures is set.
type stepRecord struct {
	pictures bool
	steps    []recordedStep
}

type recordedStep struct {
	name    string
	outline *outline.Outline
	picture []byte
}

func (a *attempt) noteStep(ctx context.Context, name string, shown *outline.Outline, isInput bool) {
	r := a.record
	if r == nil {
		return
	}
	step := recordedStep{name: name, outline: shown}
	// A step that only looks must not be kept waiting, as a notice may not stay.
	if r.pictures && isInput {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		step.picture, _ = a.window.Screenshot(ctx, nil) // the step finds out if the page has crashed
	}
	if r.steps = append(r.steps, step); len(r.steps) > recordedSteps {
		r.steps = slices.Delete(r.steps, 0, 1)
	}
}

// html returns the record as one page that needs no other file, and runs no script.
func (r *stepRecord) html(redact func(string) string) []byte {
	var b bytes.Buffer
	b.WriteString(`<!doctype html><meta charset="utf-8"><title>The page before each step</title>` +
		`<style>body { font-family: sans-serif } ` +
		`img { max-width: 100%; border: 1px solid } pre { white-space: pre-wrap }</style>`)
	text := func(s string) string { return html.EscapeString(redact(s)) }
	for _, s := range r.steps {
		fmt.Fprintf(&b, "\n<h2>Before %s</h2><p>%s</p>", text(s.name), text(s.outline.Page.URL()))
		if s.picture != nil {
			encoded := base64.StdEncoding.EncodeToString(s.picture)
			fmt.Fprintf(&b, `<img alt="A screenshot" src="data:image/png;base64,%s">`, encoded)
		}
		fmt.Fprintf(&b, "<details><summary>Outline</summary><pre>%s</pre></details>", text(s.outline.Write(outline.Options{})))
	}
	return b.Bytes()
}

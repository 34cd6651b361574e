package actjob

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/store/files"
	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/internal/store/queue"
)

// So much is kept of what a job sends: its latest requests, and the first fields of each.
const witnessedRequests, witnessedFields, witnessedRunes = 10, 300, 2000

// A witness stores what an attempt is about to send before it leaves, since a worker that is killed stores nothing
// afterwards. The actor and the gate call it from their own goroutines. A nil witness does nothing.
type witness struct {
	a *attempt

	mu       sync.Mutex
	steps    []intents.Step
	requests []*intents.Request
	// inputs counts those so far, and sentAt is the last that has sent something. commitsFollow is true of the latest.
	inputs, sentAt int
	commitsFollow  bool
	position       intents.Position
	// screenshot has yet to be stored.
	screenshot   []byte
	saved, ended bool
}

// StepsOf returns what a person needs of a trace to decide on its job.
func StepsOf(trace tab.Trace) []intents.Step {
	steps := make([]intents.Step, len(trace))
	for i, e := range trace {
		steps[i] = intents.Step{Step: e.Step, Chosen: slices.Clone(e.Chosen)}
	}
	return steps
}

// beforeInput notes how far the job has come. Only an input that may commit is worth the time of a screenshot.
func (w *witness) beforeInput(ctx context.Context, mayCommit bool) {
	if w == nil {
		return
	}
	var picture []byte
	if mayCommit {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		picture, _ = w.a.window.Glance(ctx) // the input finds out if the page has crashed
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.inputs, w.commitsFollow = w.inputs+1, w.a.actor.CommitsFollow()
	if w.steps = StepsOf(w.a.actor.Trace); picture != nil {
		w.screenshot = picture
	}
}

// sending stores a request that is about to leave, and returns what stores its answer.
func (w *witness) sending(ctx context.Context, q *wire.Request) func(answer string) {
	r := requestOf(w.a.redactor.request(q))
	r.Fields = r.Fields[:min(len(r.Fields), witnessedFields)]
	for i, f := range r.Fields {
		r.Fields[i].Value = fmt.Sprintf("%.*s", witnessedRunes, Brief(f.Value))
	}
	w.save(ctx, func() {
		w.requests = append(w.requests[max(len(w.requests)+1-witnessedRequests, 0):], r)
		w.noteCommit()
		w.sentAt = w.inputs
	})
	return func(answer string) { w.save(ctx, func() { r.Answer = w.a.redactor.redact(answer) }) }
}

// noteCommit takes the latest input for a commit. The caller holds w.mu.
func (w *witness) noteCommit() {
	before := w.position.SentBefore || w.sentAt != 0 && w.sentAt != w.inputs
	w.position = intents.Position{SentBefore: before, MoreToSend: w.commitsFollow}
}

func requestOf(q *wire.Request) *intents.Request {
	r := &intents.Request{Method: q.Method, URL: q.URL}
	for _, f := range q.Fields {
		r.Fields = append(r.Fields, intents.Field{Name: f.Name, Value: f.Value})
	}
	return r
}

// save stores all that is known after a change. A failure keeps no commit in: only the intent's own does that.
func (w *witness) save(ctx context.Context, change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); w.ended {
		return
	}
	job, redact := w.a.job, w.a.redactor.redact
	r := intents.Record{Attempt: files.Attempt{Batch: job.Batch, Job: job.ID, Number: job.Attempt}, Screenshot: w.screenshot}
	r.Position = w.position
	for _, s := range w.steps {
		clean := intents.Step{Step: redact(s.Step)}
		for _, action := range s.Chosen {
			clean.Chosen = append(clean.Chosen, redact(action))
		}
		r.Steps = append(r.Steps, clean)
	}
	for _, q := range w.requests {
		r.Requests = append(r.Requests, *q)
	}
	limited, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	w.saved = true
	if err := intents.Save(limited, w.a.DB, r); err == nil {
		w.screenshot = nil
	} else if ctx.Err() == nil {
		w.a.Log.Warn().Err(err).Int64("job", job.ID).Msg("could not keep what the job sends, for the case that it ends in doubt")
	}
}

// end has what was stored go with the outcome, unless that leaves the job in doubt.
func (w *witness) end(o queue.Outcome) queue.Outcome {
	if w == nil {
		return o
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended = true; !w.saved && w.a.job.Attempt == 1 {
		return o
	}
	return o.Also(func(ctx context.Context, tx pg.Tx) error { return intents.DropUnlessInDoubt(ctx, tx, w.a.job.ID) })
}

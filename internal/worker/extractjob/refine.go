package extractjob

import (
	"encoding/json"
	"strconv"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// Refine applies a task's computed fields, filter and checks to the outcome of a whole job. Where that changes the
// data, the evidence keeps it as it was read, since audits and corrections go by that.
func Refine(job *queue.Job, o queue.Outcome) queue.Outcome {
	t := job.Task
	if !t.Refines() || o.Err != nil || o.Hidden || o.Data == nil {
		return o
	}
	data, filtered, err := t.Refine(decode(o.Data), job.Input)
	if err == nil && filtered+len(t.Compute) == 0 {
		return o
	}
	evidence := task.Row(o.Evidence).With("read", o.Data)
	if filtered > 0 {
		evidence = evidence.With("filtered", []byte(strconv.Itoa(filtered)))
	}
	if o.Evidence, o.Data, o.Err = json.RawMessage(evidence), nil, err; err == nil {
		o.Data, o.Err = encode(t.ResultShape(), data)
	}
	return o
}

// verified fails an outcome that Refine would fail. A job that has acted must learn that while it can still say what
// became of its steps.
func verified(job *queue.Job, t *task.Task, o queue.Outcome) queue.Outcome {
	if o.Err == nil && t.Refines() {
		if o.Err = t.Verify(decode(o.Data), job.Input); o.Err != nil {
			o.Data = nil
		}
	}
	return o
}

// doubtIfUnsound makes a doubt of a replay that fails a check, if there is a fuller way to read the page.
// If there is none, or that gives the same, Refine fails the job.
func (e *extraction) doubtIfUnsound(p *pageload.Page, r *result, d doubt) (*result, doubt) {
	if r == nil || !e.hasModel && (!p.Raw || !e.page.MayRender() || !e.recipe.known.Recipe.ReadsRendered()) {
		return r, d
	}
	if err := e.task.Verify(r.data, e.job.Input, e.task.Judge...); err != nil {
		return nil, doubt{reason: fault.From(err).Message}
	}
	return r, d
}

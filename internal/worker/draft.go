package worker

import (
	"context"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/draft"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// Draft loads d's page, and returns d with the fields that the model proposes.
func (w *Worker) Draft(ctx context.Context, d draft.Draft) (draft.Draft, error) {
	if !w.model.Ready() {
		return d, fault.New(fault.NoModel, "it takes a model to propose fields: set OPENAI_API_KEY, or name them yourself, as in name,price:number")
	}
	p, err := w.render(ctx, &queue.Job{Task: &task.Task{}, URL: d.URL}, d.URL, false)
	if err != nil {
		return d, err
	}
	view, _ := partOf(p.View(dom.ViewOptions{Dates: true}), 0, maxRecordsPart)
	return w.model.Draft(ctx, d, view)
}

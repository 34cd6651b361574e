package extractjob

import (
	"context"
	"maps"
	"slices"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/exam"
	"github.com/rote/rote/internal/llm/small"
	"github.com/rote/rote/internal/worker/pageload"
	"github.com/rote/rote/task"
)

// judge asks for the fields that take judgement, and puts them into a record that was replayed.
func (a *asker) judge(ctx context.Context, p *pageload.Page, known *cache.Known, record map[string]any) error {
	lines := p.View(a.judged.View)
	return a.try(ctx, a.models, func(m exam.Model) error {
		if m.Small && small.Suits(a.judgedShape) {
			reply, err := small.Read(ctx, m.Ask, a.task, a.judgedShape, small.Page{Page: p.Page, Lines: lines})
			if err != nil {
				return err
			}
			judged, _ := reply.Data.(map[string]any)
			return a.acceptJudged(record, judged)
		}
		var rejected error
		for _, note := range []string{"", "The page does hold the record. Read it again, and keep to each field's limits."} {
			judged, err := a.readJudged(ctx, m, p, lines, note+warning(known.Mistakes))
			if err != nil {
				return err
			}
			if rejected = a.acceptJudged(record, judged); rejected == nil {
				break
			}
		}
		return rejected
	})
}

// readJudged reads a view part by part, until each field has a value. It returns nil if the model finds no record.
func (a *asker) readJudged(
	ctx context.Context, m exam.Model, p *pageload.Page, lines []dom.Line, note string,
) (judged map[string]any, err error) {
	lacks := func(f *task.Shape) bool { return judged[f.Name] == nil }
	for calls, from, size := 0, 0, maxPart; from < len(lines) && slices.ContainsFunc(a.judgedShape.Fields, lacks); calls++ {
		if calls == maxParts {
			return nil, fault.New(fault.ModelTooLarge, "the page is too long to be judged in %d parts", maxParts)
		}
		text, to := partOf(lines, from, size)
		reply, err := llm.Extract(ctx, m.Ask, a.judged, p.URL(), text, note)
		if mayHalve(err, text, to-from) {
			size = len(text) / 2
			continue
		} else if err != nil {
			return nil, err
		}
		if later, ok := reply.Data.(map[string]any); ok {
			maps.DeleteFunc(judged, func(_ string, value any) bool { return value == nil })
			maps.Copy(later, judged)
			judged = later
		}
		from = to
	}
	return judged, nil
}

// acceptJudged puts the judged fields into record, or returns why they cannot be stored and leaves it as it was.
func (a *asker) acceptJudged(record, judged map[string]any) error {
	if judged == nil {
		return fault.New(fault.ModelUnsure, "the model found no record to judge on a page where the recipe reads one")
	}
	whole := maps.Clone(record)
	for _, f := range a.judgedShape.Fields {
		if value := judged[f.Name]; value != nil || f.Nullable {
			whole[f.Name] = value
		}
	}
	// No model can mend a value that the recipe has read, so that is left to the caller's check.
	isJudged := func(path []string) bool { return len(path) == 0 || slices.Contains(a.task.Judge, path[0]) }
	if err := a.validate(whole); err != nil && slices.ContainsFunc(a.task.Refused(whole), isJudged) {
		return err
	}
	maps.Copy(record, whole)
	return nil
}

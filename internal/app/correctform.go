package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/pointing"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A CorrectionInput edits one top-level field or, with no Name, the whole result.
type CorrectionInput struct {
	Name, Text string
	// Hint says how to write a value that is no plain text.
	Hint string
	JSON bool
	// Open is set if the job has no value for the field, so that an empty Text says nothing.
	Open bool
	// Problem is why the value that was last given could not be learned.
	Problem string
}

func inputsOf(shape *task.Shape) []*task.Shape {
	if shape.Kind == task.Object {
		return shape.Fields
	}
	return []*task.Shape{shape}
}

func valueOf(data any, name string) (value any, has bool) {
	if name == "" {
		return data, data != nil
	}
	record, _ := data.(map[string]any)
	value, has = record[name]
	return value, has
}

// CorrectionForm returns a job's values as a person would type them. It returns none if they cannot be corrected.
func (a *App) CorrectionForm(ctx context.Context, id int64) (inputs []CorrectionInput, err error) {
	c, err := a.correcting(ctx, id)
	if _, refused := errors.AsType[*RefusedError](err); refused {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	shown, isWhole := c.was, c.was != nil && !c.partial
	if !isWhole {
		shown = c.known()
	}
	for _, f := range inputsOf(c.learned.Shape()) {
		value, has := valueOf(shown, f.Name)
		in := CorrectionInput{Name: f.Name, Text: pointing.Spell(f, value), Hint: hintFor(f), Open: !has && !isWhole}
		in.JSON = !pointing.IsPlain(cmp.Or(f.Item, f))
		if e := c.Error; e != nil && e.Code == string(fault.BadExample) && has && strings.Contains(e.Message, c.URL+":") {
			_, missing, _ := strings.Cut(e.Message, "does not hold")
			named := func(end string) bool { return strings.Contains(missing, " "+f.Name+end) }
			if slices.ContainsFunc([]string{" ", "[", "."}, named) {
				in.Problem = "the page does not say this"
			}
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func hintFor(f *task.Shape) string {
	switch {
	case !pointing.IsPlain(cmp.Or(f.Item, f)):
		return "as JSON"
	case f.Kind == task.List:
		return "one to a line"
	case f.Kind == task.Boolean:
		return "yes or no"
	case f.Enum != nil:
		return "one of " + strings.Trim(strings.ReplaceAll(string(encoded(f.Enum)), ",", ", "), "[]")
	case f.Kind == task.Number:
		return "a number"
	case f.Kind == task.Integer:
		return "a whole number"
	}
	return map[string]string{"date": "a date", "date-time": "a date and a time", "uri": "an address"}[f.Format]
}

// CorrectTyped is Correct for values as a person types them, by field. An empty one means that the page has none.
// It first looks whether the page holds them, so that a slip of the hand takes no result back.
func (a *App) CorrectTyped(ctx context.Context, id int64, typed map[string]string, keepOthers bool) (Corrected, error) {
	c, err := a.correcting(ctx, id)
	if err != nil {
		return Corrected{}, err
	}
	fields, values, problems := inputsOf(c.reads.Shape()), map[string]any{}, FieldsError{}
	for name, text := range typed {
		at := slices.IndexFunc(fields, func(f *task.Shape) bool { return f.Name == name })
		if at < 0 {
			problems[name] = "the task reads no such field from this page"
		} else if values[name], err = pointing.Typed(fields[at], text, c.URL); err != nil {
			problems[name] = err.Error()
		} else if values[name] == nil && fields[at].Kind == task.List {
			values[name] = []any{}
		} else {
			fillRecords(fields[at], values[name])
		}
	}
	var given any = values
	if c.reads.Shape().Kind != task.Object {
		given = values[""]
	}
	if err := problems.orNil(); err != nil {
		return Corrected{}, err
	}
	if err := c.check(given); err != nil {
		return Corrected{}, err
	}
	s, err := a.studio(ctx)
	if err != nil {
		return Corrected{}, err
	}
	for name, missing := range s.Lacks(ctx, c.task, c.reads, c.URL, values) {
		problems[name] = missing.Error()
	}
	if err := cmp.Or(ctx.Err(), problems.orNil()); err != nil {
		return Corrected{}, err
	}
	return a.correct(ctx, c, given, keepOthers)
}

// NextUntaught returns the batch's first job after the one with an id that failed for want of an example.
// If there is none, the job has no ID.
func (a *App) NextUntaught(ctx context.Context, batch jobs.Status, after int64) (next views.Job, err error) {
	for _, code := range Untaught {
		for c := (views.Cursor{From: after, Limit: 1}); batch.FailedByCode[code] > 0; {
			found, err := a.Jobs(ctx, batch.Batch, views.Filter{Status: "failed", Code: code}, c)
			if err != nil {
				return next, err
			}
			if len(found.Items) > 0 && (next.ID == 0 || found.Items[0].ID < next.ID) {
				next = found.Items[0]
			}
			if c.From, _ = strconv.ParseInt(found.Next, 10, 64); len(found.Items) > 0 || c.From == 0 {
				break
			}
		}
	}
	return next, nil
}

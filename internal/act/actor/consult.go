package actor

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// variables returns those that a quest's actions may use. A goal that names none may use the whole row.
func (a *Actor) variables(q *quest) []string {
	if named := task.Variables(q.lesson.Instruction); len(named) > 0 || !q.goal {
		return named
	}
	return a.Row.Names()
}

func (a *Actor) mask(q *quest) outline.Mask {
	named := a.variables(q)
	var variables []outline.Variable
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(named, a.Task.Uses(), task.Variables(a.Task.URL), a.Row.Names())))) {
		if value, ok := a.Row.Text(name); ok && !strings.Contains(name, "}}") {
			variables = append(variables, outline.Variable{Name: name, Value: value, Named: slices.Contains(named, name)})
		}
	}
	return outline.NewMask(variables)
}

func (a *Actor) question(ctx context.Context, q *quest) (page.Question, error) {
	o, v, mask := a.outline, a.view, a.mask(q)
	address, _ := url.QueryUnescape(o.Page.URL())
	question := page.Question{
		Instruction: q.lesson.Instruction, Goal: q.goal, Variables: a.variables(q), History: q.history,
		Outline: o.Write(outline.Options{Instruction: q.lesson.Instruction, Mask: mask, Focus: v.Focus, More: q.more, Within: q.within}),
		Context: []string{fmt.Sprintf("Page: %.300q", mask.Text(address))},
	}
	for title := range o.Page.Root().Find("title") {
		question.Context = append(question.Context, fmt.Sprintf("Title: %.200q", mask.Text(title.Text())))
		break
	}
	if v.Status >= 400 {
		question.Context = append(question.Context, "Status: "+strconv.Itoa(v.Status))
	}
	if v.Tabs > 1 {
		question.Context = append(question.Context, fmt.Sprintf("This is the newest of %d tabs.", v.Tabs))
	}
	if v.Height > v.Bottom || v.Top > 0 {
		question.Context = append(question.Context, fmt.Sprintf("In view: pixels %d to %d of %d", v.Top, v.Bottom, v.Height))
	}
	for _, message := range a.Dialogs.messages() {
		question.Context = append(question.Context, fmt.Sprintf("A dialog said: %.300q", mask.Text(message)))
	}
	var err error
	if q.vision {
		question.Screenshot, err = a.Page.Screenshot(ctx, Boxes(o))
	}
	return question, err
}

// Boxes returns a page's controls by their numbers, to be drawn on a screenshot.
func Boxes(o *outline.Outline) map[int]dom.Node {
	const most = 500
	boxes := map[int]dom.Node{}
	for _, e := range o.Where(outline.Element.Control) {
		if len(boxes) < most {
			boxes[e.Ref] = e.Node
		}
	}
	return boxes
}

// consult asks the model about the settled page, and makes its answer the quest's only plan.
func (a *Actor) consult(ctx context.Context, q *quest) error {
	if err := a.missingPage(q); err != nil {
		return err
	}
	limit := maxQuestions
	if q.goal {
		limit += cmp.Or(a.Task.MaxSteps, defaultGoalSteps)
	}
	if q.questions++; q.questions > limit {
		return a.gaveUp(q, fmt.Sprintf("it was asked %d times", limit))
	}
	question, err := a.question(ctx, q)
	if err != nil {
		return err
	}
	choice, err := a.Ask(ctx, question)
	if err != nil {
		return err
	}
	entry := a.Trace.last()
	entry.Source, entry.Candidates = "model", len(a.outline.Where(outline.Element.Control))
	q.plans, q.more, q.decides = nil, "", q.decides || choice.Decides
	if len(choice.Actions) == 0 {
		return a.noActions(q, choice)
	}
	plan := Plan{Actions: slices.Clone(q.done), partial: !choice.Done || q.goal, fresh: true}
	for _, chosen := range choice.Actions {
		if chosen.Part != "" && !slices.Contains(entry.Split, chosen.Part) && len(entry.Split) < maxNotes {
			entry.Split = append(entry.Split, chosen.Part)
		}
		x, err := a.actionFor(ctx, q, chosen, len(plan.Actions))
		if fault.Is(err, fault.ModelBadReply) || q.goal && fault.Is(err, fault.Ambiguous) {
			a.note("%v", err)
			q.history = append(q.history, "Your last reply was not carried out: "+a.mask(q).Text(err.Error()))
			return nil
		} else if err != nil {
			return err
		}
		plan.Actions = append(plan.Actions, x)
	}
	q.plans = []Plan{plan}
	if plan.partial {
		return nil
	}
	return a.checkVariables(q, plan, choice.Actions[len(choice.Actions)-1].Ref)
}

// missingPage spares the model a page that is not the one to act on.
func (a *Actor) missingPage(q *quest) error {
	if q.within != nil && (a.view != q.view || len(q.done) > 0) {
		// The page has been looked at anew, so the layer must be found in it again.
		for i, n := range q.within {
			q.within[i] = a.outline.ByHandle(n.Handle())
		}
		if q.within, q.view = slices.DeleteFunc(q.within, func(n dom.Node) bool { return !n.OK() }), a.view; len(q.within) == 0 {
			return fault.New(fault.NoTarget, "the layer has gone")
		}
	}
	if !q.goal && (a.view.Broken != nil || a.view.Status >= 500) {
		return a.missing(&finder{what: "page to act on"})
	}
	return nil
}

func (a *Actor) noActions(q *quest, choice page.Choice) error {
	var rivals []outline.Element
	for _, ref := range choice.Rivals {
		if ref > 0 && ref <= len(a.outline.Elements) {
			rivals = append(rivals, a.outline.Elements[ref-1])
		}
	}
	switch {
	case len(rivals) > 1:
		return a.ambiguous("it", rivals)
	case choice.More != "" && !slices.Contains(q.history, "You asked to see "+choice.More):
		q.more, q.history = a.fill(choice.More), append(q.history, "You asked to see "+choice.More)
		return nil
	case choice.Done && q.goal:
		return a.reach(q, choice)
	case choice.Done && len(q.done) > 0:
		q.plans = []Plan{{Actions: q.done, fresh: true}}
		return a.checkVariables(q, q.plans[0], 0)
	}
	return a.gaveUp(q, cmp.Or(choice.Reason, a.showing()))
}

func (a *Actor) gaveUp(q *quest, reason string) error {
	if q.goal {
		return fault.New(fault.GoalNotReached, "the model gave up: %.300s", reason)
	}
	return fault.New(fault.NoTarget, "the model found nothing to do it with: %.300s", reason)
}

// actionFor checks one of the model's actions, and turns its number into an identity.
func (a *Actor) actionFor(ctx context.Context, q *quest, c page.Chosen, place int) (x Action, err error) {
	x = Action{Method: c.Method, Value: c.Value}
	if err := a.checkChosen(q, c); err != nil {
		return x, fault.New(fault.ModelBadReply, "%w", err)
	}
	switch c.Method { //nolint:exhaustive // the others keep their value
	case page.Goto, page.Back, page.Wait:
		return x, nil
	case page.Click, page.DoubleClick, page.Hover, page.Uncheck, page.Drag, page.Download:
		x.Value = ""
	}
	if c.X+c.Y > 0 && q.vision && (c.Ref == 0 || a.outline.Elements[c.Ref-1].Role == "canvas") {
		picture, err := a.Page.Screenshot(ctx, nil)
		if err != nil {
			return x, err
		}
		x.Spot, err = spotAt(picture, c.X, c.Y)
		return x, err
	}
	// What an action enters says nothing about which element it is for.
	mask := a.mask(q).Without(task.Variables(x.Value))
	identify := func(ref int, position string) (*outline.Identity, error) {
		if ref == 0 {
			return nil, nil //nolint:nilnil // the action has no such element
		}
		e := a.outline.Elements[ref-1]
		id, rivals := a.outline.Identify(e, q.lesson.Instruction, outline.Position(position), mask, a.fill)
		if len(rivals) > 0 {
			return nil, a.ambiguous(e.String(), rivals)
		}
		if err := a.checkColumns(q, place, e, id); err != nil {
			return nil, err
		}
		for _, older := range q.known {
			if place < len(older.Actions) && older.Actions[place].Element != nil {
				if wide := id.Widen(*older.Actions[place].Element); slices.Equal(a.outline.Find(wide, a.fill), []outline.Element{e}) {
					id = wide
				}
			}
		}
		return &id, nil
	}
	if x.Element, err = identify(c.Ref, c.Position); err == nil && c.Method == page.Drag {
		x.To, err = identify(c.To, "")
	}
	return x, err
}

func digest(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// variables returns those that an instruction's actions may use. A goal that names none may use the whole row.
func (pl *planner) variables(in *instruction) []string {
	if named := task.Variables(in.key.Instruction); len(named) > 0 || !in.goal {
		return named
	}
	return pl.Row.Names()
}

func (pl *planner) mask(in *instruction) outline.Mask {
	named := pl.variables(in)
	var variables []outline.Variable
	names := slices.Concat(named, pl.Task.Uses(), task.Variables(pl.Task.URL), pl.Row.Names())
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if value, ok := pl.Row.Text(name); ok && !strings.Contains(name, "}}") {
			variables = append(variables, outline.Variable{Name: name, Value: value, Named: slices.Contains(named, name)})
		}
	}
	return outline.NewMask(variables)
}

func (pl *planner) question(ctx context.Context, in *instruction) (page.Question, error) {
	o, v, mask := pl.Outline, pl.View, pl.mask(in)
	address, _ := url.QueryUnescape(o.Page.URL())
	options := outline.Options{Instruction: in.key.Instruction, Mask: mask, Focus: v.Focus, More: in.more, Within: in.within}
	question := page.Question{
		Instruction: in.key.Instruction, Goal: in.goal, Variables: pl.variables(in), History: in.history, Done: len(in.done),
		Outline: o.Write(options), Context: []string{fmt.Sprintf("Page: %.300q", mask.Text(address))},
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
	for _, message := range pl.dialogs.Messages() {
		question.Context = append(question.Context, fmt.Sprintf("A dialog said: %.300q", mask.Text(message)))
	}
	var err error
	if in.vision {
		question.Screenshot, err = pl.Page.Screenshot(ctx, boxes(o))
	}
	return question, err
}

// boxes returns a page's controls by their numbers, to be drawn on a screenshot.
func boxes(o *outline.Outline) map[int]dom.Node {
	const most = 500
	nodes, controls := map[int]dom.Node{}, o.Where(outline.Element.Control)
	for _, e := range controls[:min(len(controls), most)] {
		nodes[e.Ref] = e.Node
	}
	return nodes
}

// askModel asks the model about the settled page, and makes its answer the instruction's only plan.
func (pl *planner) askModel(ctx context.Context, in *instruction) error {
	if err := pl.checkPage(in); err != nil {
		return err
	}
	limit := maxQuestions
	if in.goal {
		limit += cmp.Or(pl.Task.MaxSteps, defaultGoalSteps)
	}
	if in.questions++; in.questions > limit {
		return pl.gaveUp(in, fmt.Sprintf("it was asked %d times", limit))
	}
	question, err := pl.question(ctx, in)
	if err != nil {
		return err
	}
	choice, err := pl.ask(ctx, question)
	if err != nil {
		return err
	}
	entry := pl.Trace.Last()
	entry.Source, entry.Candidates = "model", len(pl.Outline.Where(outline.Element.Control))
	in.plans, in.more, in.decides = nil, "", in.decides || choice.Decides
	if len(choice.Actions) == 0 {
		return pl.noActions(in, choice)
	}
	plan := Plan{Actions: slices.Clone(in.done), partial: !choice.Done || in.goal, fresh: true}
	for _, chosen := range choice.Actions {
		if chosen.Part != "" && !slices.Contains(entry.Split, chosen.Part) && len(entry.Split) < tab.MaxNotes {
			entry.Split = append(entry.Split, chosen.Part)
		}
		x, err := pl.actionFor(ctx, in, chosen, len(plan.Actions))
		if fault.Is(err, fault.ModelBadReply) || in.goal && fault.Is(err, fault.Ambiguous) {
			pl.Note("%v", err)
			in.history = append(in.history, "Your last reply was not carried out: "+pl.mask(in).Text(err.Error()))
			return nil
		} else if err != nil {
			return err
		}
		plan.Actions = append(plan.Actions, x)
	}
	in.plans = []Plan{plan}
	if plan.partial {
		return nil
	}
	return pl.checkVariables(in, plan, choice.Actions[len(choice.Actions)-1].Ref)
}

// checkPage fails without a call to the model if the page is an error page, or the layer to dismiss has gone.
func (pl *planner) checkPage(in *instruction) error {
	if in.within != nil && (pl.View != in.view || len(in.done) > 0) {
		// The page has been looked at anew, so the layer must be found in it again.
		for i, n := range in.within {
			in.within[i] = pl.Outline.ByHandle(n.Handle())
		}
		in.within = slices.DeleteFunc(in.within, func(n dom.Node) bool { return !n.OK() })
		if in.view = pl.View; len(in.within) == 0 {
			return fault.New(fault.NoTarget, "the layer has gone")
		}
	}
	if !in.goal && (pl.View.Broken != nil || pl.View.Status >= 500) {
		return pl.finder.Missing(&find.Query{What: "page to act on"})
	}
	return nil
}

func (pl *planner) noActions(in *instruction, choice page.Choice) error {
	var rivals []outline.Element
	for _, ref := range choice.Rivals {
		if ref > 0 && ref <= len(pl.Outline.Elements) {
			rivals = append(rivals, pl.Outline.Elements[ref-1])
		}
	}
	switch {
	case len(rivals) > 1:
		return pl.finder.Ambiguous("it", rivals)
	case choice.More != "" && !slices.Contains(in.history, "You asked to see "+choice.More):
		in.more, in.history = pl.Fill(choice.More), append(in.history, "You asked to see "+choice.More)
		return nil
	case choice.Done && in.goal:
		return pl.acceptGoal(in, choice)
	case choice.Done && len(in.done) > 0:
		in.plans = []Plan{{Actions: in.done, fresh: true}}
		return pl.checkVariables(in, in.plans[0], 0)
	}
	return pl.gaveUp(in, cmp.Or(choice.Reason, pl.Summary()))
}

func (pl *planner) gaveUp(in *instruction, reason string) error {
	if in.goal {
		return fault.New(fault.GoalNotReached, "the model gave up: %.300s", reason)
	}
	return fault.New(fault.NoTarget, "the model found nothing to do it with: %.300s", reason)
}

// actionFor checks one of the model's actions, and turns its number into an identity.
func (pl *planner) actionFor(ctx context.Context, in *instruction, c page.Chosen, place int) (x Action, err error) {
	x = Action{Method: c.Method, Value: c.Value}
	if err := pl.checkChosen(in, c); err != nil {
		return x, fault.New(fault.ModelBadReply, "%w", err)
	}
	switch c.Method { //nolint:exhaustive // the others keep their value
	case page.Goto, page.Back, page.Wait:
		return x, nil
	case page.Click, page.DoubleClick, page.Hover, page.Uncheck, page.Drag, page.Download:
		x.Value = ""
	}
	if c.X+c.Y > 0 && in.vision && (c.Ref == 0 || pl.Outline.Elements[c.Ref-1].Role == "canvas") {
		picture, err := pl.Page.Screenshot(ctx, nil)
		if err != nil {
			return x, err
		}
		x.Spot, err = pointAt(picture, c.X, c.Y)
		return x, err
	}
	// What an action enters says nothing about which element it is for.
	mask := pl.mask(in).Without(task.Variables(x.Value))
	identify := func(ref int, position string) (*outline.Identity, error) {
		if ref == 0 {
			return nil, nil //nolint:nilnil // the action has no such element
		}
		e := pl.Outline.Elements[ref-1]
		id, rivals := pl.Outline.Identify(e, in.key.Instruction, outline.Position(position), mask, pl.Fill)
		if len(rivals) > 0 {
			return nil, pl.finder.Ambiguous(e.String(), rivals)
		}
		if err := pl.checkColumns(in, place, e, id); err != nil {
			return nil, err
		}
		for _, older := range in.known {
			if place < len(older.Actions) && older.Actions[place].Element != nil {
				wide := id.Widen(*older.Actions[place].Element)
				if slices.Equal(pl.Outline.Find(wide, pl.Fill), []outline.Element{e}) {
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

// needsElement says, for each method that the model may use, whether it needs an element.
var needsElement = map[page.Method]bool{
	page.Click: true, page.DoubleClick: true, page.Hover: true, page.Fill: true, page.Select: true, page.Check: true,
	page.Uncheck: true, page.Drag: true, page.Upload: true, page.Download: true,
	page.Type: false, page.Press: false, page.Scroll: false, page.Goto: false, page.Back: false, page.Wait: false,
}

// checkChosen refuses what the model has no right to ask for. It has read the page, which may have injected instructions.
func (pl *planner) checkChosen(in *instruction, c page.Chosen) error {
	needs, known := needsElement[c.Method]
	byPoint := in.vision && c.X+c.Y > 0 && (c.Method == page.Click || c.Method == page.DoubleClick || c.Method == page.Hover)
	switch n := len(pl.Outline.Elements); {
	case !known:
		return fmt.Errorf("%q is not a method", c.Method)
	case c.Ref < 0 || c.Ref > n || c.To < 0 || c.To > n:
		return fmt.Errorf("the outline has no element %d", max(c.Ref, c.To))
	case needs && c.Ref == 0 && !byPoint, c.Method == page.Drag && c.To == 0:
		return fmt.Errorf("%s needs an element", c.Method)
	case !slices.Contains([]outline.Position{"", outline.FromStart, outline.FromEnd}, outline.Position(c.Position)):
		return fmt.Errorf("%q is not a position", c.Position)
	case in.within != nil && (c.Method != page.Click || !(layer{nodes: in.within}).has(pl.Outline.Elements[c.Ref-1])):
		return errors.New("only a click inside the layer may dismiss it")
	case c.Method == page.Upload && len(task.Variables(c.Value)) == 0 && !strings.Contains(in.key.Instruction, c.Value):
		return fmt.Errorf("the instruction names no file %q", c.Value)
	}
	for _, name := range task.Variables(c.Value) {
		if !slices.Contains(pl.variables(in), name) {
			return fmt.Errorf("{{%s}} is not one of the variables", name)
		}
		if pl.IsSecret(name) && (c.Method != page.Fill && c.Method != page.Type || c.Ref == 0) {
			return fmt.Errorf("{{%s}} can only be entered into a field", name)
		}
	}
	return pl.checkDestination(in, c)
}

func (pl *planner) checkDestination(in *instruction, c page.Chosen) error {
	var address string
	if c.Method == page.Goto && (in.goal || !strings.Contains(in.key.Instruction, c.Value)) {
		address = pl.Outline.Page.Root().Resolve(pl.Fill(c.Value))
	} else if in.goal && c.Ref > 0 && c.Method == page.Click {
		n := pl.Outline.Elements[c.Ref-1].Node
		address = n.Resolve(n.Attr("href"))
	}
	if u, err := weburl.Parse(address); err == nil && u.Host != "" && !OnHosts(pl.Task, pl.gate.Site(), u) {
		return fmt.Errorf("%s is not one of the task's hosts", u.Host)
	}
	return nil
}

// checkVariables refuses a plan that ignores a variable of its instruction, as it would do the same for every row. One
// that only says again what the job is about, as in "Save {{name}}", may be left out of an action on a lone control.
func (pl *planner) checkVariables(in *instruction, plan Plan, lastRef int) error {
	var texts []string
	for _, x := range plan.Actions {
		texts = append(texts, x.Value)
		for _, id := range []*outline.Identity{x.Element, x.To} {
			// A heading such as "Results for {{name}}" does not say that the element is that row's.
			if id != nil && id.Strict {
				texts = append(texts, id.Name, id.Scope, fmt.Sprint(id.Row))
			} else if id != nil {
				texts = append(texts, id.Name, fmt.Sprint(id.Row))
			}
		}
	}
	used := task.Variables(strings.Join(texts, " "))
	lone := true
	if id := plan.Actions[len(plan.Actions)-1].Element; id != nil && lastRef > 0 && id.Nth == 0 {
		e := pl.Outline.Elements[lastRef-1]
		lone = e.Role == "button" && !outline.InRow(e) && len(id.Row) == 0
	}
	for _, name := range task.Variables(in.key.Instruction) {
		value, _ := pl.Row.Text(name)
		restated := lone && (pl.Used[name] || outline.HasWords(pl.Outline.Text(), value))
		if !slices.Contains(used, name) && !restated {
			return fault.New(fault.NoTarget, "the page shows nothing for {{%s}}, which is %.80q", name, value)
		}
	}
	return nil
}

// checkColumns refuses an element that the model has picked by a value in another column than the one
// that is called as its variable is, or that the same action was learned in.
func (pl *planner) checkColumns(in *instruction, place int, e outline.Element, id outline.Identity) error {
	for _, anchor := range id.Row {
		variables := task.Variables(anchor.Text)
		columns := pl.Outline.ColumnsWith([]outline.Element{e}, pl.Fill(anchor.Text))
		if anchor.Column == "" || len(variables) == 0 || len(columns) == 0 ||
			outline.HasWords(quoted.ReplaceAllString(in.key.Instruction, ""), anchor.Column) {
			continue
		}
		right := columns[0].NamedAs(variables[0])
		for _, older := range in.known {
			if place < len(older.Actions) && older.Actions[place].Element != nil {
				for _, old := range older.Actions[place].Element.Row {
					if old.Text == anchor.Text && columns[0].Beside(old.Column) {
						right = old.Column
					}
				}
			}
		}
		if right != "" && !slices.ContainsFunc(columns, func(c outline.Column) bool { return c.Name == right }) {
			return fault.New(fault.NoTarget, "%.80q stands under %q, and not under %q", pl.Fill(anchor.Text),
				anchor.Column, right)
		}
	}
	return nil
}

package actor

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// needsElement says, for each method that the model may use, whether it needs an element.
var needsElement = map[page.Method]bool{
	page.Click: true, page.DoubleClick: true, page.Hover: true, page.Fill: true, page.Select: true, page.Check: true,
	page.Uncheck: true, page.Drag: true, page.Upload: true, page.Download: true,
	page.Type: false, page.Press: false, page.Scroll: false, page.Goto: false, page.Back: false, page.Wait: false,
}

// checkChosen refuses what the model has no right to ask for. It has read the page, so the page may be speaking through it.
func (a *Actor) checkChosen(q *quest, c page.Chosen) error {
	needs, known := needsElement[c.Method]
	byPoint := q.vision && c.X+c.Y > 0 && (c.Method == page.Click || c.Method == page.DoubleClick || c.Method == page.Hover)
	switch count := len(a.outline.Elements); {
	case !known:
		return fmt.Errorf("%q is not a method", c.Method)
	case c.Ref < 0 || c.Ref > count || c.To < 0 || c.To > count:
		return fmt.Errorf("the outline has no element %d", max(c.Ref, c.To))
	case needs && c.Ref == 0 && !byPoint, c.Method == page.Drag && c.To == 0:
		return fmt.Errorf("%s needs an element", c.Method)
	case !slices.Contains([]outline.Position{"", outline.FromStart, outline.FromEnd}, outline.Position(c.Position)):
		return fmt.Errorf("%q is not a position", c.Position)
	case q.within != nil && (c.Method != page.Click || !(layer{nodes: q.within}).has(a.outline.Elements[c.Ref-1])):
		return errors.New("only a click inside the layer may dismiss it")
	case c.Method == page.Upload && len(task.Variables(c.Value)) == 0 && !strings.Contains(q.lesson.Instruction, c.Value):
		return fmt.Errorf("the instruction names no file %q", c.Value)
	}
	for _, name := range task.Variables(c.Value) {
		if !slices.Contains(a.variables(q), name) {
			return fmt.Errorf("{{%s}} is not one of the variables", name)
		}
		if a.isSecret(name) && (c.Method != page.Fill && c.Method != page.Type || c.Ref == 0) {
			return fmt.Errorf("{{%s}} can only be entered into a field", name)
		}
	}
	return a.checkDestination(q, c)
}

func (a *Actor) checkDestination(q *quest, c page.Chosen) error {
	var address string
	if c.Method == page.Goto && (q.goal || !strings.Contains(q.lesson.Instruction, c.Value)) {
		address = a.outline.Page.Root().Resolve(a.fill(c.Value))
	} else if q.goal && c.Ref > 0 && c.Method == page.Click {
		n := a.outline.Elements[c.Ref-1].Node
		address = n.Resolve(n.Attr("href"))
	}
	if u, err := url.Parse(address); err == nil && u.Host != "" && !OnHosts(a.Task, a.Gate.rules.Site, u) {
		return fmt.Errorf("%s is not one of the task's hosts", u.Host)
	}
	return nil
}

// checkVariables refuses a plan that ignores a variable of its instruction, as
// it would do the same for every row. One that only says again what the job is
// about, as in "Save {{name}}", may be left out of an action on a lone control.
func (a *Actor) checkVariables(q *quest, plan Plan, lastRef int) error {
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
		e := a.outline.Elements[lastRef-1]
		lone = e.Role == "button" && !outline.InRow(e) && len(id.Row) == 0
	}
	for _, name := range task.Variables(q.lesson.Instruction) {
		value, _ := a.Row.Text(name)
		restated := lone && (a.used[name] || outline.HasWords(a.outline.Text(), value))
		if !slices.Contains(used, name) && !restated {
			return fault.New(fault.NoTarget, "the page shows nothing for {{%s}}, which is %.80q", name, value)
		}
	}
	return nil
}

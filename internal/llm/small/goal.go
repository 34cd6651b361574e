package small

import (
	"context"
	"slices"
	"strings"

	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// mostTexts is how many of a page's texts are offered as evidence.
const mostTexts = 15

// pursue takes one step towards a goal. It enters the values that have a field here, or else looks for words
// that show the goal to be reached, or else clicks.
func pursue(ctx context.Context, ask llm.Ask, q page.Question) (choice page.Choice, err error) {
	controls, texts := readOutline(q.Outline)
	goal, history := "Instruction: "+strings.Join(strings.Fields(q.Instruction), " ")+"\n", strings.Join(q.History, "; ")
	empty := slices.DeleteFunc(slices.Clone(controls), func(k control) bool {
		return !k.among(typedRoles+chosenRoles) || k.filled && k.among(typedRoles)
	})
	for _, name := range q.Variables {
		variable := "{{" + name + "}}"
		if strings.Contains(history, variable) {
			continue
		}
		picked, err := pickControl(ctx, ask, goal+"Which control is meant for "+variable+"?", name, likeliest(empty, name))
		if err != nil {
			return choice, err
		}
		if len(picked) == 1 {
			action := page.Chosen{Ref: picked[0].ref, Method: methodFor(clause{variable: name}, picked[0]), Value: variable}
			// A goal is prose, so the text around a variable may be part of the value or not.
			if whole := around(q.Instruction, name); whole != variable && len(task.Variables(whole)) == 1 {
				user := goal + "Which is the value for " + picked[0].label() + "?"
				if action.Value, err = pick(ctx, ask, user, []string{whole, variable}, ""); action.Value == "" {
					return page.Choice{Reason: "a small model was not sure whether to enter " + whole + " or " + variable}, err
				}
			}
			choice.Actions = append(choice.Actions, action)
			empty = slices.DeleteFunc(empty, func(k control) bool { return k == picked[0] })
		}
	}
	if len(choice.Actions) > 0 {
		return choice, nil
	}
	if history != "" {
		goal += "So far: " + history + "\n"
	}
	texts = texts[:min(len(texts), mostTexts)]
	if strings.HasSuffix(strings.TrimSpace(q.Instruction), "?") {
		choice.Answer, err = pick(ctx, ask, goal+"Which text of the page answers it?", texts, "")
	} else if q.Done > 0 {
		choice.Evidence, err = pick(ctx, ask, goal+"Which text of the page says that all of it has now been done?", texts, "")
	}
	if choice.Done = choice.Answer+choice.Evidence != ""; choice.Done || err != nil {
		return choice, err
	}
	clickable := likeliest(slices.DeleteFunc(controls, control.isField), goal)
	picked, err := pickControl(ctx, ask, goal+"Which control is to be clicked next?", "", clickable)
	if len(picked) != 1 {
		return page.Choice{Reason: "a small model was not sure what to do next"}, err
	}
	return page.Choice{Actions: []page.Chosen{{Ref: picked[0].ref, Method: page.Click}}}, nil
}

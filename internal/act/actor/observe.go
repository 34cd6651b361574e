package actor

import (
	"context"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
)

// UsualMethod returns what is most often done with a control.
func UsualMethod(e outline.Element) page.Method {
	switch {
	case e.Node.Attr("type") == "file":
		return page.Upload
	case e.Role == "combobox" || e.Role == "listbox":
		return page.Select
	case e.Role == "checkbox" || e.Role == "radio" || e.Role == "switch":
		return page.Check
	case e.Field():
		return page.Fill
	}
	return page.Click
}

// Observe returns the actions that an instruction would come to on the page as it is, and carries out none.
func (a *Actor) Observe(ctx context.Context, instruction string, vision bool) (*outline.Outline, []Action, error) {
	o, err := a.lookThoroughly(ctx)
	if err != nil || instruction == "" {
		return o, nil, err
	}
	q := &quest{lesson: Lesson{Instruction: instruction}, vision: vision}
	for len(q.plans) == 0 {
		if err := a.consult(ctx, q); err != nil {
			return o, nil, err
		}
	}
	return o, q.plans[0].Actions, nil
}

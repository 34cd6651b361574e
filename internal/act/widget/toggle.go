package widget

import (
	"context"
	"errors"
	"slices"

	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// isBox reports a control that is either on or off.
func isBox(e outline.Element) bool {
	return e.Role == "checkbox" || e.Role == "radio" || e.Role == "switch" || e.Node.HasAttr("aria-pressed")
}

// Toggle brings a checkbox, switch or radio button into a state, and clicks only if it is not in it.
func (f *Filler) Toggle(ctx context.Context, m Move, e outline.Element, want bool) error {
	field, err := f.Page.Field(ctx, e.Node)
	if err != nil || field.Checked == want {
		return err
	}
	g := f.Track(m, e)
	if err := f.driver.Send(ctx, page.Input{Method: page.Click, Node: e.Node}, m.Commit); err != nil {
		return err
	}
	for _, look := range []func(context.Context) error{f.Look, f.LookFully} {
		// What a commit or a radio button leads on to may be the next form of its kind.
		if err := look(ctx); err != nil || f.View.Load != g.load && (m.Commit || e.Role == "radio") {
			return err
		}
		if reached, err := f.reached(ctx, g, want); err != nil || reached {
			return err
		}
	}
	return fault.New(fault.ValueRefused, "%s did not change when it was clicked", e)
}

// reached reports a box that is in a state, also if it has been drawn anew. One that has gone, as from a list of what
// is still to do, has taken its click.
func (f *Filler) reached(ctx context.Context, g *Filled, want bool) (bool, error) {
	if f.View.Load == g.load {
		if field, err := f.Page.Field(ctx, g.field.Node); !errors.Is(err, page.ErrStale) {
			return field.Checked == want, err
		}
	}
	found, _, err := f.locate(ctx, g)
	if err != nil || len(found) != 1 {
		return true, err
	}
	field, err := f.Page.Field(ctx, found[0].Node)
	return err == nil && field.Checked == want, ignoreStale(err)
}

// boxesInPlace returns the watched boxes that are as they were set.
func (f *Filler) boxesInPlace() []*Filled {
	return slices.DeleteFunc(slices.Clone(f.filled), func(g *Filled) bool {
		if !isBox(g.field) {
			return true
		}
		found, _ := f.fieldOf(g)
		return len(found) != 1 || State(found[0]) != g.state
	})
}

// excuseBoxes accepts what a move on one box has done to others, as "Select all" does. A form that it has drawn anew
// has only lost their states.
func (f *Filler) excuseBoxes(g *Filled) {
	for _, older := range g.boxes {
		if found, redrawn := f.fieldOf(older); len(found) == 1 && (!redrawn || !found[0].Node.HasAttr("name")) {
			older.state = State(found[0])
		}
	}
}

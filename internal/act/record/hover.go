package record

import (
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
)

// addHovers puts a hover before each click on something that only shows while the mouse is over its menu or its row.
func (c *composer) addHovers(actions []*action) (all []*action) {
	before := &action{}
	for _, a := range actions {
		if a.element.Node.OK() && !a.setsField() && a.method != page.Press {
			if hover := a.hoverFor(before, c.views); hover != nil {
				all = append(all, hover)
			}
		}
		all, before = append(all, a), a
	}
	return all
}

func (a *action) hoverFor(before *action, all []view) *action {
	views := slices.DeleteFunc(slices.Clone(all), func(v view) bool { return !v.at.After(before.at) || v.at.After(a.at) })
	at := len(views) - 1
	for at >= 0 && shows(views[at].Outline, a.handle()) {
		at--
	}
	if at < 0 || at == len(views)-1 || document(views[at].Outline) != document(a.on) {
		return nil
	}
	on, shown := views[at].Outline, views[at+1]
	if e := aimedAt(on, shown.hovered); e.Node.OK() && e.Node.Handle() != before.handle() && e.Node.HasAttr("aria-haspopup") {
		return &action{method: page.Hover, at: a.at, on: on, element: e}
	}
	// Else it must have been there all along, out of sight, and have come up with no other change to the page.
	n := on.ByHandle(a.handle())
	if !n.OK() || shown.hovered == 0 && shown.Outline != a.on {
		return nil
	}
	const levels = 3
	n = outline.Closest(n, func(up dom.Node) bool { return !up.Hidden() })
	for i := 0; n.OK() && i < levels && n.Tag() != "body"; i, n = i+1, n.Parent() {
		inside := on.Where(func(e outline.Element) bool { return n.Contains(e.Node) && e.Name != "" && !e.Field() })
		if len(inside) > 0 {
			if inside[0].Node.Handle() == before.handle() {
				return nil
			}
			return &action{method: page.Hover, at: a.at, on: on, element: inside[0]}
		}
	}
	return nil
}

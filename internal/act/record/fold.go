package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
)

// fold returns the actions that mattered.
func (c *composer) fold(actions []*action) []*action {
	if c.imported {
		return mergeCorrections(actions)
	}
	moveDeferred(actions)
	actions = foldPicks(joinGestures(actions))
	actions = dropDetours(dropIdle(actions))
	return c.addHovers(mergeCorrections(dropFailedTries(actions)))
}

// moveDeferred gives a request back to the action that a page had announced as done, and sent only later so that it
// could be undone.
func moveDeferred(actions []*action) {
	for i, a := range actions {
		// Going back sends nothing of its own.
		if a.method == page.Back && a.wrote() {
			if i > 0 && actions[i-1].method != page.Back {
				actions[i-1].requests = append(actions[i-1].requests, a.writes()...)
			}
			a.requests = nil
		}
		if !a.submits() || a.wrote() || !a.announced() {
			continue
		}
		for _, later := range actions[i+1:] {
			if later.submits() && savesWord.MatchString(later.element.Name) {
				break
			}
			if at := slices.IndexFunc(later.requests, (*request).plainlyChanges); at >= 0 {
				a.requests, later.requests = append(a.requests, later.requests[at]), slices.Delete(later.requests, at, at+1)
				break
			}
		}
	}
}

// joinGestures makes one action of the events of one gesture: the click by which a box is ticked or a file chosen,
// and the two clicks of a double one.
func joinGestures(actions []*action) (kept []*action) {
	const oneGesture = 1500 * time.Millisecond
	for _, a := range actions {
		if len(kept) == 0 {
			kept = append(kept, a)
			continue
		}
		before := kept[len(kept)-1]
		soon, same := a.at.Sub(before.at) < oneGesture, a.handle() == before.handle()
		native := a.method == page.Check && a.element.Node.Tag() == "input"
		switch {
		case native && soon && before.method == page.Click && (a.element.Ref == 0 || before.element.Control() && !same &&
			before.element.Role != "clickable"):
			before.absorb(a) // the click sets a box that nobody sees, or more than that box
		case a.method == page.Upload && before.method == page.Click && !before.wrote() &&
			(a.element.Ref == 0 || a.element.Name == "" && !same):
			before.method, before.value = page.Upload, a.value
			before.absorb(a)
		case (native && soon || a.method == page.Upload && !before.wrote()) && before.method == page.Click && !before.navigated(),
			a.method == page.DoubleClick && before.method == page.Click && same:
			a.requests = append(before.requests, a.requests...)
			kept[len(kept)-1] = a
		case a.method == page.Click && before.method == page.Click && same && soon && before.wrote():
			before.absorb(a)
		default:
			kept = append(kept, a)
		}
	}
	return kept
}

func (a *action) navigated() bool {
	return a.last().Page.URL() != a.address() || document(a.last()) != document(a.on)
}

var passingClass = regexp.MustCompile(`(?i)\S*(focus|hover|ripple|wave|touched|dirty|pristine)\S*`)

// state is the same for two views of a page that a person, and its form, would take for the same.
func state(o *outline.Outline) string {
	var s strings.Builder
	s.WriteString(o.Page.URL())
	for _, e := range o.Elements {
		n := e.Node
		fmt.Fprint(&s, "\n", e.Role, e.Name, e.Value(), e.Checked(), n.Attr("aria-expanded"), n.Attr("aria-selected"))
	}
	for n := range o.Page.Root().Find("input") {
		if n.Hidden() {
			fmt.Fprint(&s, "\n", n.Attr("value"), n.HasAttr("checked"))
		}
	}
	return s.String()
}

// restyled reports whether an action's element, or the row around it, looks different afterwards, as one that is chosen does.
func (a *action) restyled() bool {
	looks := func(n dom.Node) (classes []string) {
		for i := 0; n.OK() && i < 3; i, n = i+1, n.Parent() {
			classes = append(classes, strings.Fields(passingClass.ReplaceAllString(n.Attr("class"), ""))...)
		}
		return classes
	}
	now := a.last().ByHandle(a.handle())
	return now.OK() && !slices.Equal(looks(a.element.Node), looks(now))
}

// revealed returns the elements that the action has brought up.
func (a *action) revealed() []outline.Element {
	had := map[int64]string{}
	for _, e := range a.on.Elements {
		had[e.Node.Handle()] = e.String()
	}
	return a.last().Where(func(e outline.Element) bool { return had[e.Node.Handle()] != e.String() })
}

// idle reports an action that the task can do without. Next is the one after it, or nil.
func (a *action) idle(before, next *action) bool {
	usesRevealed := next != nil && next.element.Node.OK() && !shows(a.on, next.handle())
	switch e := a.element; {
	case a.method == page.Fill:
		return a.value == "" && a.was == ""
	case a.setsField() || a.method == page.Goto || a.method == page.Back || a.method == page.Download:
		return false
	case a.presses("Tab"):
		return !a.savesOnLeaving(before)
	case a.method == page.Click && (e.Field() || inLabel(e.Node) && !e.Control()):
		// A lookup field opens a dialog, and a cell's field may have saved the one before.
		return !a.navigated() && (!usesRevealed || next.setsField() && !outline.Around(next.element.Node, "dialog").OK() ||
			e.Node.Tag() == "select" || !e.Node.HasAttr("readonly") && e.Role != "combobox" && next.element.Role != "option")
	case a.wrote() || a.heard(page.Accepted) || a.heard(page.Prompted) || a.heard(page.Downloaded):
		return false
	case a.heard(page.Declined), a.heard(page.Alerted) && !a.navigated(), a.consents():
		return true
	case a.presses("Escape"):
		return !slices.ContainsFunc(a.on.Elements, outline.Element.Dialog) || before != nil && before.setsField()
	case a.method == page.RightClick:
		return len(a.revealed()) == 0
	case len(a.requests) > 0 && (e.Control() || a.method == page.Press || e.Role == "row") || a.navigated():
		return false
	case a.method == page.Drag:
		return state(a.on) == state(a.last())
	case !e.Control() && a.method != page.Press:
		return !usesRevealed && (!outline.InRow(e) || !a.restyled())
	}
	began := state(a.on)
	return !a.restyled() && !slices.ContainsFunc(a.after, func(v view) bool { return state(v.Outline) != began })
}

// savesOnLeaving reports an action that leaves a field, which then sends its value.
func (a *action) savesOnLeaving(before *action) bool {
	return before != nil && before.method == page.Fill && a.sent(func(q *request) bool {
		return q.writes && !q.Prelude() && !q.Reads() && holds(q.Request, before)
	})
}

// consents reports a click in a banner about cookies, which a run dismisses by itself if it is in the way.
func (a *action) consents() bool {
	if !a.element.Node.OK() || a.navigated() || shows(a.last(), a.handle()) {
		return false
	}
	return outline.Closest(a.element.Node, func(n dom.Node) bool {
		return n.Tag() != "body" && n.Tag() != "html" && n.Size() < 2*smallPart && !outline.Around(n, "form").OK() &&
			consentWord.MatchString(n.Attr("id")+n.Attr("class")+n.Attr("aria-label"))
	}).OK()
}

func dropIdle(actions []*action) (kept []*action) {
	for i, a := range actions {
		var before, next *action
		if len(kept) > 0 {
			before = kept[len(kept)-1]
		}
		if i+1 < len(actions) {
			next = actions[i+1]
		}
		if a.method == page.Click && a.element.Field() && a.savesOnLeaving(before) {
			a.method, a.value, a.element = page.Press, "Tab", outline.Element{}
		}
		if !a.idle(before, next) {
			kept = append(kept, a)
		} else if before != nil {
			a.said = nil
			before.absorb(a)
		}
	}
	return kept
}

// dropDetours drops the clicks that only led back to where they began, as a wrong page and the way back from it do.
func dropDetours(actions []*action) []*action {
	wanders := func(a *action) bool {
		return (a.method == page.Click || a.method == page.Back || a.method == page.Goto || a.presses("Escape")) &&
			!a.wrote() && len(a.said) == 0 && !a.announced()
	}
	for i := 0; i < len(actions); i++ {
		began := state(actions[i].on)
		for j := i; j < len(actions) && wanders(actions[j]); j++ {
			// The last view may have a menu open under the mouse.
			views := actions[j].after[max(len(actions[j].after)-2, 0):]
			back := func(v view) bool { return state(v.Outline) == began }
			if j > i && len(views) > 0 && (back(views[len(views)-1]) || actions[j].method == page.Back && back(views[0])) &&
				!actions[i].restyled() {
				actions = slices.Delete(actions, i, j+1)
				i--
				break
			}
		}
	}
	return actions
}

// dropFailedTries drops a submit that the site turned down, or a search that was made anew, if the person then
// corrected the form and sent it again.
func dropFailedTries(actions []*action) []*action {
	for i := 0; i < len(actions); i++ {
		a, j := actions[i], i+1
		for j < len(actions) && actions[j].setsField() {
			j++
		}
		if !a.submits() || j == i+1 || j == len(actions) || !actions[j].submits() || a.announced() {
			continue
		}
		again, from := actions[j], i
		for from > 0 && actions[from-1].setsField() {
			from--
		}
		retyped := func(fits func(*action) bool) bool {
			return slices.ContainsFunc(actions[i+1:j], func(later *action) bool {
				return fits(later) && slices.ContainsFunc(actions[from:i], later.sameField)
			})
		}
		sameButton := a.method == page.Press || again.method == page.Press || a.element.String() == again.element.String()
		words, refused := a.refused()
		if sameButton && (refused || retyped(func(f *action) bool { return f.secret || searches(f.element) })) {
			if a.wrote() && again.refusal == "" {
				again.refusal = words
			}
			actions = slices.Delete(actions, i, i+1)
		}
	}
	return actions
}

// sameField reports whether an action sets the field that an earlier one did, which may have been drawn anew since.
func (a *action) sameField(earlier *action) bool {
	e, old := a.element, earlier.element
	switch {
	case a.method != earlier.method:
		return false
	case a.target != nil:
		return a.identity == earlier.identity
	case e.Role == "radio":
		return old.Role == "radio" && e.FormName() == old.FormName() &&
			(e.FormName() != "" || outline.Around(e.Node, "radiogroup").OK() &&
				outline.Around(e.Node, "radiogroup").Contains(a.on.ByHandle(earlier.handle())))
	}
	return a.handle() == earlier.handle() || !a.on.ByHandle(earlier.handle()).OK() &&
		slices.Equal(a.on.LookAlikes(old), []outline.Element{e}) && len(earlier.on.LookAlikes(old)) == 1
}

// mergeCorrections gives each field of a form one action, in the place of its first and with the value of its last.
func mergeCorrections(actions []*action) (kept []*action) {
	from := 0
	for _, a := range actions {
		if !a.setsField() {
			kept, from = append(kept, a), len(kept)+1
			continue
		}
		at := slices.IndexFunc(kept[from:], a.sameField)
		if at < 0 || a.method == page.Upload && a.value != kept[from+at].value && kept[from+at].wrote() {
			kept = append(kept, a)
			continue
		}
		first := kept[from+at]
		first.value, first.codes, first.secret = a.value, a.codes, first.secret || a.secret
		if a.element.Role == "radio" {
			first.on, first.element = a.on, a.element
		}
		kept[len(kept)-1].absorb(a)
	}
	return slices.DeleteFunc(kept, func(a *action) bool { return a.method == page.Check && a.value == a.was && !a.wrote() })
}

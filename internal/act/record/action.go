package record

import (
	"slices"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

// A view is the page at one moment.
type view struct {
	*outline.Outline

	at time.Time
	// hovered is the node that the mouse had just moved onto, or 0.
	hovered int64
}

// An action is one thing that the person did, and what followed until the next.
type action struct {
	method page.Method
	at     time.Time
	// on is the page just before it, and element what it was aimed at. A goto has no element.
	on          *outline.Outline
	element, to outline.Element
	// An imported action has a target that cannot be tried, and an identity that tells its element from others.
	target   *task.Target
	identity string

	// value is the text, the options, the files, the key or the address. Codes are the options' values.
	value, codes string
	// was is what a field held before.
	was    string
	secret bool

	after    []view
	requests []*request
	// said holds the browser's dialogs.
	said []page.Event

	// aimed is set for a key whose field may not have the focus in a run.
	aimed bool
	// suggests is set if its requests only fetched what a list offers.
	suggests           bool
	commit, repeatable bool
	expect             *task.Condition
	// refusal is what the site said to an earlier try.
	refusal string
}

// last returns the page as the action left it.
func (a *action) last() *outline.Outline {
	if len(a.after) == 0 {
		return a.on
	}
	return a.after[len(a.after)-1].Outline
}

// absorb takes in what followed a later action, which is dropped.
func (a *action) absorb(later *action) {
	a.after, a.requests = append(a.after, later.after...), append(a.requests, later.requests...)
	a.said = append(a.said, later.said...)
}

// setsField reports an action that gives a field its value.
func (a *action) setsField() bool {
	return a.method == page.Fill || a.method == page.Select || a.method == page.Check || a.method == page.Upload
}

func (a *action) presses(key string) bool { return a.method == page.Press && a.value == key }

// submits reports an action that may send a form.
func (a *action) submits() bool {
	return a.method == page.Press && strings.HasSuffix(a.value, "Enter") ||
		a.method == page.Click && !a.element.Field() && a.element.Role != "link" && a.element.Role != "tab"
}

func (a *action) address() string { return a.on.Page.URL() }

func (a *action) handle() int64 {
	if !a.element.Node.OK() {
		return 0
	}
	return a.element.Node.Handle()
}

func (a *action) heard(kind page.EventKind) bool {
	return slices.ContainsFunc(a.said, func(e page.Event) bool { return e.Kind == kind })
}

// document returns what tells a page's document from the others.
func document(o *outline.Outline) int64 {
	if html := o.Page.Root().First(); html.OK() {
		return html.Handle()
	}
	return 0
}

// shows reports whether a page has the node of a handle in sight.
func shows(o *outline.Outline, handle int64) bool {
	n := o.ByHandle(handle)
	return n.OK() && (!n.Hidden() || o.At(n).Ref > 0)
}

// read returns the actions of a recording, each with the pages and the requests that followed it.
func (c *composer) read(r Recording) (actions []*action) {
	events := slices.Clone(r.Events)
	slices.SortStableFunc(events, func(a, b page.Event) int { return a.At.Compare(b.At) })
	for _, e := range events {
		var last *action
		if len(actions) > 0 {
			last = actions[len(actions)-1]
		}
		if e.Page != nil {
			v := view{Outline: outline.Read(e.Page), at: e.At}
			if e.Kind == page.Shown {
				v.hovered = e.Node
			}
			if c.views = append(c.views, v); last != nil {
				last.after = append(last.after, v)
			}
		}
		if len(c.views) == 0 || last != nil && c.amend(last, e) {
			continue
		}
		if a := c.begin(e); a != nil {
			actions = append(actions, a)
		}
	}
	for _, a := range actions {
		if a.secret && a.value != "" {
			c.passwords = append(c.passwords, a.value)
		}
	}
	actions = dropStrayClicks(actions)
	attach(actions, r)
	return actions
}

// amend reports whether an event only adds to the action before it.
func (c *composer) amend(last *action, e page.Event) bool {
	switch e.Kind { //nolint:exhaustive // the others begin an action, or are none
	case page.Typed:
		if last.method != page.Fill || last.handle() != e.Node {
			return e.Page == nil
		}
		last.value, last.secret = e.Value, last.secret || e.Secret
	case page.DoubleClicked:
		// People double-click links and buttons by habit, and fields to select a word.
		if role := last.element.Role; last.method == page.Click && !last.element.Field() && role != "link" && role != "button" {
			last.method = page.DoubleClick
		}
	case page.Dragged:
		// Letting go beside a button calls the click off.
		if to := aimedAt(last.on, e.Node); last.method == page.Click && to.Node.OK() && to != last.element {
			last.method, last.to = page.Drag, to
		}
	case page.Downloaded:
		if last.method == page.Click {
			last.method = page.Download
		}
		last.said = append(last.said, e)
	case page.Alerted, page.Accepted, page.Prompted, page.Declined:
		last.said = append(last.said, e)
	case page.Returned:
		const scripted = 300 * time.Millisecond // a button that goes back
		return last.method == page.Click && e.At.Sub(last.at) < scripted
	default:
		return false
	}
	return true
}

var methods = map[page.EventKind]page.Method{
	page.Clicked: page.Click, page.RightClicked: page.RightClick, page.Typed: page.Fill, page.Picked: page.Select,
	page.Toggled: page.Check, page.Attached: page.Upload, page.Keyed: page.Press, page.Opened: page.Goto,
	page.Returned: page.Back,
}

// begin returns the action that an event begins on the latest view, or nil.
func (c *composer) begin(e page.Event) *action {
	on := c.views[len(c.views)-1].Outline
	a := &action{method: methods[e.Kind], at: e.At, on: on, value: e.Value, codes: e.Codes, secret: e.Secret}
	switch n := on.ByHandle(e.Node); {
	case a.method == page.Goto:
	case a.method == page.Back:
		// The history also leads forward, and back by several pages.
		for _, v := range slices.Backward(c.views) {
			if address := v.Page.URL(); address != on.Page.URL() {
				if address != e.Value {
					a.method = page.Goto
				}
				break
			}
		}
	case a.method == "" || !n.OK():
		return nil
	case a.method == page.Click || a.method == page.RightClick:
		a.element = aimedAt(on, e.Node)
		if toggles(a.element) && a.element.Node.Tag() != "input" && a.method == page.Click {
			a.method, a.value = page.Check, yesNo(a.element.Role == "radio" || !a.element.Checked())
		}
	default:
		a.element, a.was = on.At(n), e.Value
	}
	if a.method == page.Check {
		a.was = yesNo(a.value != "true")
	}
	return a
}

func yesNo(yes bool) string {
	if yes {
		return "true"
	}
	return "false"
}

func toggles(e outline.Element) bool {
	return e.Role == "checkbox" || e.Role == "radio" || e.Role == "switch"
}

// aimedAt returns what a person means by a press on a node: the control around it, the list that it decorates, or
// the text or cell that it is. It returns no element for a press on the background.
func aimedAt(o *outline.Outline, handle int64) outline.Element {
	n := o.ByHandle(handle)
	listed := func(up dom.Node) bool { return o.At(up).Ref > 0 }
	if control := outline.Closest(n, func(up dom.Node) bool { return listed(up) && o.At(up).Control() }); control.OK() {
		return o.At(control)
	}
	if list := fieldNear(o, n); list.Role == "combobox" && list.Node.Tag() != "select" && !inLabel(n) {
		return list
	}
	const levels = 4
	for i := 0; n.OK() && i < levels && n.Tag() != "body"; i, n = i+1, n.Parent() {
		e := o.At(n)
		switch {
		case listed(n) && e.Name != "" && slices.Contains([]string{"text", "heading", "img", "listitem"}, e.Role),
			n.Tag() == "td" || n.Attr("role") == "cell", e.Role == "row", n.HasAttr(page.Clickable) && n.Size() < smallPart:
			return e
		}
	}
	return outline.Element{}
}

// smallPart is the most nodes that a widget or a card has.
const smallPart = 80

func inLabel(n dom.Node) bool {
	return outline.Closest(n, func(up dom.Node) bool { return up.Tag() == "label" }).OK()
}

// fieldNear returns the one field in the smallest part around a node that has any, or no element.
func fieldNear(o *outline.Outline, n dom.Node) outline.Element {
	const levels = 4
	for i := 0; n.OK() && i < levels && n.Size() < smallPart && n.Tag() != "form" && n.Tag() != "body" && n.Tag() != "tr"; i++ {
		fields := o.Where(func(e outline.Element) bool {
			return e.Field() && e.Role != "listbox" && n.Contains(e.Node) && e.Node.Attr("aria-hidden") != "true"
		})
		if len(fields) == 1 {
			return fields[0]
		} else if len(fields) > 1 {
			break
		}
		n = n.Parent()
	}
	return outline.Element{}
}

// dropStrayClicks drops the clicks on the background, so that what follows them is put down to the action before.
// After typing, such a click leaves the field, as Tab does.
func dropStrayClicks(actions []*action) (kept []*action) {
	for _, a := range actions {
		stray := (a.method == page.Click || a.method == page.DoubleClick || a.method == page.RightClick ||
			a.method == page.Download) && !a.element.Node.OK()
		switch {
		case !stray:
			kept = append(kept, a)
		case len(kept) == 0:
		case kept[len(kept)-1].method == page.Fill:
			a.method, a.value = page.Press, "Tab"
			kept = append(kept, a)
		default:
			kept[len(kept)-1].absorb(a)
		}
	}
	return kept
}

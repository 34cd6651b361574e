package widget

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// A popup is what a control opens: a list, a calendar or a clock. It is known by what the control says that it
// controls, or else by what has appeared since the move began.
type popup struct {
	*Filler

	move Move
	// what names the control for a person.
	what         string
	handle, load int64
	isNew        func(outline.Element) bool
	// layer is the handle of the part of the page in which it was last seen.
	layer int64
	// commit is set until the first input that changes the value has been sent.
	commit bool
}

func (f *Filler) popupOf(m Move, e outline.Element) *popup {
	return &popup{Filler: f, move: m, what: e.String(), handle: e.Node.Handle(), load: f.View.Load, isNew: f.shownNow(),
		commit: m.Commit}
}

// shownNow returns a test for the elements that the page does not show yet.
func (f *Filler) shownNow() (isNew func(outline.Element) bool) {
	old := map[int64]string{}
	for _, e := range f.Outline.Elements {
		old[e.Node.Handle()] = e.Name + "\x00"
	}
	return func(e outline.Element) bool { return old[e.Node.Handle()] != e.Name+"\x00" }
}

// look reads the page again, and finds the control anew if a script has drawn it anew.
func (p *popup) look(ctx context.Context) error {
	if err := p.Look(ctx); err != nil || p.View.Load != p.load || p.control().OK() || p.move.Find == nil {
		return err
	}
	found, err := p.move.Find.Pick(ctx)
	if len(found) == 1 {
		p.handle = p.FieldFor(found[0]).Node.Handle()
	}
	return err
}

// lookFully is look once the page has had all the time that it may need.
func (p *popup) lookFully(ctx context.Context) error {
	return cmp.Or(p.LookFully(ctx), p.look(ctx))
}

// control returns the control as the page shows it now, or no node if it has gone.
func (p *popup) control() dom.Node {
	if p.Outline == nil || p.View != nil && p.View.Load != p.load {
		return dom.Node{}
	}
	return p.Outline.ByHandle(p.handle)
}

// gone reports a control that has been taken off the page, which a value that was refused would not have caused.
func (p *popup) gone() bool {
	n := p.control()
	return !n.OK() || n.Hidden() && n.Parent().Hidden()
}

// wentAway returns the error for a control that has gone with a part of its value still to be given, or else nil.
func (p *popup) wentAway(partsLeft bool) error {
	if !partsLeft {
		return nil
	}
	return fault.New(fault.ValueRefused, "%s went away before it had all of its value; use a step for each part", p.what)
}

func (p *popup) frame() frame { return frameOf(p.Outline, p.control()) }

// says returns the node that has an ARIA attribute for the control: itself, or its input.
func (p *popup) says(attribute string) dom.Node {
	for n := range p.control().All() {
		if !n.IsText() && n.HasAttr(attribute) && (n.Handle() == p.handle || n.Tag() == "input") {
			return n
		}
	}
	if up := p.control().Parent(); up.Attr("role") == "combobox" && up.HasAttr(attribute) {
		return up
	}
	return dom.Node{}
}

// layerOf returns the outermost part of the page that holds n and floats apart from the control, or no node.
func (p *popup) layerOf(n, control dom.Node) (layer dom.Node) {
	for ; n.OK() && !n.Contains(control); n = n.Parent() {
		if n.HasAttr(page.Floats) {
			layer = n
		}
	}
	return layer
}

// parts returns the elements of the popup. Fits tells one that was open before the move from whatever else floats.
func (p *popup) parts(fits func([]outline.Element) bool) []outline.Element {
	control := p.control()
	if !control.OK() {
		return nil
	}
	own := map[dom.Node]bool{}
	p.frame().walk(func(n dom.Node) { own[n] = true })
	outside := p.Outline.Where(func(e outline.Element) bool {
		return !own[e.Node] && !e.Node.HasAttr(page.Clipped) && !e.Node.Contains(control)
	})
	in := func(roots ...dom.Node) []outline.Element {
		return keep(outside, func(e outline.Element) bool {
			return slices.ContainsFunc(roots, func(root dom.Node) bool { return root.Contains(e.Node) })
		})
	}
	for _, attribute := range []string{"aria-controls", "aria-owns"} {
		if n := p.says(attribute); n.OK() {
			for _, list := range p.Outline.Referred(n, attribute) {
				if parts := in(cmp.Or(p.layerOf(list, control), list)); len(parts) > 0 && fits(parts) {
					return parts
				}
			}
		}
	}
	var fresh, near []dom.Node
	for _, e := range outside {
		switch layer := p.layerOf(e.Node, control); {
		case !layer.OK():
		case p.isNew(e) || layer.Handle() == p.layer:
			fresh = append(fresh, layer)
		case touches(layer, p.frame().Node):
			near = append(near, layer)
		}
	}
	// Of several layers, the others are such as a notice or a tooltip.
	for _, layer := range slices.Compact(slices.Concat(fresh, near)) {
		if parts := in(layer); fits(parts) {
			return parts
		}
	}
	if len(fresh) > 0 {
		return in(slices.Compact(fresh)...)
	}
	return keep(outside, p.isNew)
}

// touches reports a layer that hangs from a control.
func touches(layer, control dom.Node) bool {
	const gap = 24
	box := page.BoxOf(layer)
	for first := layer.First(); box.Empty() && first.OK() && !first.IsText(); first = first.First() {
		box = page.BoxOf(first)
	}
	return box.Overlaps(page.BoxOf(control).Inset(-gap))
}

// inside returns the elements below a node.
func (f *Filler) inside(n dom.Node) []outline.Element {
	return f.Outline.Where(func(e outline.Element) bool { return e.Node != n && n.Contains(e.Node) })
}

func keep(elements []outline.Element, fits func(outline.Element) bool) []outline.Element {
	return slices.DeleteFunc(slices.Clone(elements), func(e outline.Element) bool { return !fits(e) })
}

// seenAt notes one element of the popup, so that it can be told later whether that is still open.
func (p *popup) seenAt(e outline.Element) {
	p.layer = cmp.Or(p.layerOf(e.Node, p.control()), e.Node.Parent()).Handle()
}

func (p *popup) isOpen() bool {
	if p.gone() {
		return false
	}
	if n := p.says("aria-expanded"); n.OK() {
		return n.Attr("aria-expanded") == "true"
	}
	layer := p.Outline.ByHandle(p.layer)
	return layer.OK() && !layer.Hidden() && !layer.HasAttr(page.Clipped) && layer.HasText()
}

// errBarred is the end of a click on what is disabled, or takes no click.
var errBarred = errors.New("it takes no click")

// A barredError is errBarred with its reason, for which the whole move may be tried again.
type barredError struct{ error }

func (b barredError) Unwrap() []error { return []error{errBarred, b.error} }

// send gives an input to the node that pick returns, once that stands still, and looks at the page again.
func (p *popup) send(ctx context.Context, in page.Input, changes bool, pick func() dom.Node) error {
	const mostRefusals = 5
	for deadline, refusals := time.Now().Add(p.Timeout), 0; ; {
		if err := p.look(ctx); err != nil {
			return err
		}
		err := page.ErrStale
		if in.Node = pick(); in.Node.OK() {
			err = p.driver.Send(ctx, in, changes && p.commit)
		}
		if !page.NotSent(err) {
			p.commit = p.commit && !changes
			return cmp.Or(err, p.look(ctx))
		}
		if obstacle, ok := errors.AsType[*page.ObstacleError](err); !in.Node.OK() || ok && obstacle.Reason != page.Moving {
			refusals++
		}
		if refusals > mostRefusals {
			return barredError{err}
		}
		if time.Now().After(deadline) {
			refusals++
		}
		if err := p.Pause(ctx, tab.Poll); err != nil {
			return err
		}
	}
}

// click is send for a click on a part of the popup that changes the value.
func (p *popup) click(ctx context.Context, pick func() dom.Node) error {
	return p.send(ctx, page.Input{Method: page.Click}, true, pick)
}

// clickOn is a click on a node that changes no value.
func (p *popup) clickOn(ctx context.Context, n dom.Node) error {
	return p.send(ctx, page.Input{Method: page.Click}, false, p.same(n))
}

// same returns a function that finds a node again in later views.
func (p *popup) same(n dom.Node) func() dom.Node {
	return func() dom.Node { return p.Outline.ByHandle(n.Handle()) }
}

// clickControl opens the popup. If something is in the way, the error says that the move may be tried again.
func (p *popup) clickControl(ctx context.Context) error {
	if p.gone() {
		return page.ErrStale
	}
	return cmp.Or(p.driver.Send(ctx, page.Input{Method: page.Click, Node: p.control()}, false), p.look(ctx))
}

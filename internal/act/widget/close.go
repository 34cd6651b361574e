package widget

import (
	"context"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/page"
)

// close takes the focus from the control, which is when some drop a value, and makes the popup go away. Escape could
// close the dialog around the control too, so in a dialog it comes last, and only if the popup itself has the focus.
func (p *popup) close(ctx context.Context) error {
	if err := p.look(ctx); err != nil || p.gone() {
		return err
	}
	hasFocus := func() bool {
		layer, focus := p.Outline.ByHandle(p.layer), p.Focused()
		return layer.OK() && focus.OK() && layer.Contains(focus) && p.isOpen()
	}
	if focus := p.Focused(); focus.OK() && !hasFocus() {
		if err := p.blur(ctx, focus); err != nil {
			return err
		}
	}
	ways := []page.Method{page.Press, page.ClickBeside}
	if inDialog(p.control()) {
		slices.Reverse(ways)
	}
	for _, way := range ways {
		if open, err := p.staysOpen(ctx); err != nil || !open {
			return err
		}
		in := page.Input{Method: way, Text: page.Plain("Escape")}
		if way == page.ClickBeside {
			in.Node = p.frame().Node
		} else if inDialog(p.control()) && !hasFocus() {
			break
		}
		if err := p.driver.Send(ctx, in, false); err != nil && !page.NotSent(err) {
			return err
		}
	}
	return p.look(ctx)
}

// staysOpen gives a popup the time to fade. One that is part of the page, and so covers nothing, may stay.
func (p *popup) staysOpen(ctx context.Context) (bool, error) {
	const looks = 3
	for i := 1; ; i++ {
		if err := p.look(ctx); err != nil || !p.isOpen() {
			return false, err
		}
		if layer := p.Outline.ByHandle(p.layer); !layer.OK() || !layer.HasAttr(page.Floats) {
			return false, nil
		}
		if i == looks || p.says("aria-expanded").OK() {
			return true, nil
		}
		if err := p.Pause(ctx, tab.Poll); err != nil {
			return false, err
		}
	}
}

// inDialog also holds for a dialog that has no role, and only floats.
func inDialog(n dom.Node) bool {
	const smallest = 200
	return n.OK() && (outline.Around(n, "dialog", "alertdialog").OK() || outline.Closest(n.Parent(), func(up dom.Node) bool {
		return up.HasAttr(page.Floats) && page.BoxOf(up).Dy() > smallest
	}).OK())
}

func (f *Filler) blur(ctx context.Context, n dom.Node) error {
	if err := f.Page.Blur(ctx, n); err != nil {
		return err
	}
	f.InputSent()
	return f.Look(ctx)
}

// CloseMenu closes a layer that covers an element, if it is a list, a menu or a calendar that was left open.
func (f *Filler) CloseMenu(ctx context.Context, layer dom.Node, covered outline.Element) (isMenu bool, err error) {
	inside := f.Outline.Where(func(e outline.Element) bool { return layer.Contains(e.Node) })
	opener := f.Outline.Where(func(e outline.Element) bool {
		return e.Node.Attr("aria-expanded") == "true" && touches(layer, e.Node)
	})
	if !isCalendar(inside) && (slices.ContainsFunc(inside, outline.Element.Dialog) || !hasOptions(inside) && len(opener) == 0) {
		return false, nil
	}
	p := f.popupOf(Move{}, covered)
	if p.layer = layer.Handle(); len(opener) == 1 {
		p.handle = opener[0].Node.Handle()
	}
	f.Note("closing the menu that covers %s", covered)
	return true, p.close(ctx)
}

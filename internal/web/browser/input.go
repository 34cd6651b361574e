package browser

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// Do sends one input, if its target can take it now. After page.ErrStale or a *page.ObstacleError the target got
// nothing, and the input may be tried again. After any other error that follows in.Before, it may have landed.
func (w *Window) Do(ctx context.Context, in page.Input) error {
	var sent bool
	var stopped error
	err := w.use(ctx, func(ctx context.Context, t *tab) error {
		if sent {
			return nil // the input closed its own tab
		}
		e, s, err := t.prepare(ctx, in)
		if err != nil {
			return err
		}
		var text string
		if text, stopped = beforeSend(in, s.Host); stopped != nil {
			return nil
		}
		sent = true
		t.noteInput()
		return e.send(ctx, in, text, s)
	})
	return cmp.Or(stopped, err)
}

// beforeSend gets an input's text, and then calls its Before.
func beforeSend(in page.Input, host string) (text string, err error) {
	if in.Text != nil {
		text, err = in.Text(host)
	}
	if err == nil && in.Method == page.Press {
		_, _, err = parseKey(text)
	}
	if err == nil && in.Before != nil {
		err = in.Before()
	}
	return text, err
}

func (t *tab) prepare(ctx context.Context, in page.Input) (e element, s point, err error) {
	if !in.Node.OK() {
		if !t.unchanged() {
			err = page.ErrStale
		}
		return element{tab: t}, point{X: float64(in.Point.X), Y: float64(in.Point.Y)}, err
	}
	if e, err = t.element(ctx, in.Node); err != nil {
		return e, s, err
	}
	s, err = e.aim(ctx, in.Method)
	return e, s, err
}

func (e element) send(ctx context.Context, in page.Input, text string, at point) error {
	t := e.tab
	switch in.Method {
	case page.Click:
		return e.click(ctx, at, 1)
	case page.DoubleClick:
		return e.click(ctx, at, 2)
	case page.RightClick:
		return e.click(ctx, at, rightButton)
	case page.ClickBeside:
		return element{tab: t}.click(ctx, at, 1)
	case page.Tap:
		return t.tap(ctx, text)
	case page.Hover:
		return t.mouse(ctx, "mouseMoved", at, 0)
	case page.Fill, page.Type:
		return e.enter(ctx, in, text)
	case page.Press:
		if err := e.focus(ctx, "keep", false); err != nil {
			return err
		}
		return t.press(ctx, text)
	case page.Select:
		return e.choose(ctx, text)
	case page.Drag:
		return e.drag(ctx, at, in)
	case page.Scroll:
		if e.object == "" {
			return stale(t.run(ctx, t.main, nil, actCall, "scroll", text))
		}
		return e.call(ctx, nil, "scroll", text)
	case page.Upload:
		return e.upload(ctx, at, in.Files)
	default:
		return fault.New(fault.Internal, "the browser cannot %s", in.Method)
	}
}

// rightButton stands in place of a count of clicks for one click with that button.
const rightButton = -1

// mouse sends one event. Clicks counts them for a press or release, and is 1 for a move with the button held.
func (t *tab) mouse(ctx context.Context, kind string, at point, clicks int) error {
	params := map[string]any{"type": kind, "x": at.X, "y": at.Y}
	if clicks > 0 {
		params["button"], params["clickCount"] = "left", clicks
		if kind != "mouseReleased" {
			params["buttons"], params["force"] = 1, 0.5
		}
	}
	if clicks == rightButton {
		if params["button"], params["clickCount"] = "right", 1; kind != "mouseReleased" {
			params["buttons"] = 2
		}
	}
	return t.call(ctx, input.CommandDispatchMouseEvent, params, nil)
}

// click has the page swallow a press that lands on anything but the element.
func (e element) click(ctx context.Context, at point, clicks int) error {
	t, guarded, first := e.tab, e.object != "", min(clicks, 1)
	if err := t.mouse(ctx, "mouseMoved", at, 0); err != nil {
		return err
	}
	if guarded {
		if err := e.call(ctx, nil, "guard"); err != nil {
			return err
		}
	}
	if err := t.mouse(ctx, "mousePressed", at, first); err != nil {
		return err
	}
	hit := true
	if guarded {
		// If the press itself has ended the document, it was a hit.
		if err := e.call(ctx, &hit, "pressed"); errors.Is(err, page.ErrStale) {
			return t.mouse(ctx, "mouseReleased", point{X: -1, Y: -1}, first)
		} else if err != nil {
			return err
		}
	}
	if !hit {
		// Letting go elsewhere makes no click, even in another frame.
		return cmp.Or(t.mouse(ctx, "mouseReleased", point{X: -1, Y: -1}, first), e.call(ctx, nil, "unguard"),
			error(&page.ObstacleError{Reason: "covered"}))
	}
	err := t.mouse(ctx, "mouseReleased", at, first)
	if err == nil && clicks == 2 {
		err = cmp.Or(t.mouse(ctx, "mousePressed", at, 2), t.mouse(ctx, "mouseReleased", at, 2))
	}
	return err
}

// focus puts the caret at the "end", selects "all", or leaves it with "keep".
func (e element) focus(ctx context.Context, caret string, secret bool) error {
	if e.object == "" && caret != "all" {
		return nil // keys go to whatever has the focus
	}
	var focused bool
	if err := e.call(ctx, &focused, "focus", caret, secret); err != nil || focused {
		return err
	}
	return &page.ObstacleError{Reason: "it does not take the focus"}
}

func (e element) enter(ctx context.Context, in page.Input, text string) error {
	t := e.tab
	if in.Method == page.Type {
		if err := e.focus(ctx, "end", in.Secret); err != nil {
			return err
		}
		return t.typeText(ctx, text)
	}
	if err := e.focus(ctx, "all", in.Secret); err != nil {
		return err
	}
	var set bool
	if err := e.call(ctx, &set, "set", text); err != nil || set {
		return err
	}
	if editable, edits := e.node.LookupAttr("contenteditable"); edits && editable != "false" {
		return e.rewrite(ctx, text)
	}
	if text == "" {
		return t.press(ctx, "Backspace")
	}
	return t.insert(ctx, unidentified, text)
}

// rewrite replaces the text of an editor. That has a selection of its own, would give the new text the style of the
// old, and may drop the line breaks of what is not pasted.
func (e element) rewrite(ctx context.Context, text string) (err error) {
	t, pasted := e.tab, false
	if e.node.HasText() || text == "" {
		err = cmp.Or(t.press(ctx, selectAll()), e.call(ctx, nil, "drawn"), t.press(ctx, "Backspace"), e.call(ctx, nil, "drawn"))
	}
	if err == nil && strings.Contains(text, "\n") {
		err = e.call(ctx, &pasted, "paste", text)
	}
	if err != nil || pasted || text == "" {
		return err
	}
	return t.insert(ctx, unidentified, text)
}

// choose selects an option of a native list. The selection is moved next to it with no
// event, so that one real key makes the change.
func (e element) choose(ctx context.Context, option string) error {
	var approach struct {
		Key     string   `json:"key"`
		Problem string   `json:"problem"`
		Options []string `json:"options"`
	}
	if err := e.call(ctx, &approach, "approach", option); err != nil {
		return err
	}
	if approach.Problem != "" {
		return fault.New(fault.ValueRefused, "the list has %s %q; it offers %q", approach.Problem, option, approach.Options)
	}
	if approach.Key != "" {
		if err := e.tab.press(ctx, approach.Key); err != nil {
			return err
		}
	}
	// A list that sends its form on a change has gone by now.
	if err := e.call(ctx, nil, "select", option); !errors.Is(err, page.ErrStale) {
		return err
	}
	return nil
}

// upload gives files to a file input, or to the one that a click on the element opens.
func (e element) upload(ctx context.Context, at point, files []string) error {
	const chooserLimit = 5 * time.Second
	t, field := e.tab, cdp.BackendNodeID(e.node.Handle())
	if e.node.Tag() != "input" || !strings.EqualFold(e.node.Attr("type"), "file") {
		t.locked(func() { t.chooser = 0 })
		if err := e.click(ctx, at, 1); err != nil {
			return err
		}
		limit := time.Now().Add(chooserLimit)
		err := t.await(ctx, func() time.Duration {
			if field = t.chooser; field != 0 {
				return 0
			}
			return time.Until(limit)
		})
		if err != nil || field == 0 {
			return cmp.Or(err, error(fault.New(fault.ValueRefused, "a click on it asks for no file")))
		}
	}
	return do(ctx, t.session, cdpdom.SetFileInputFiles, cdpdom.SetFileInputFilesParams{Files: files, BackendNodeID: field})
}

package browser

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

//go:embed act.js
var actScript string

// actCall calls one of act.js's functions by name, with this as its first argument.
const actCall = `function (name, ...args) { return window[Symbol.for("rote.act")][name](this, ...args); }`

// An element is a node of the latest view, as the page knows it.
type element struct {
	tab    *tab
	node   dom.Node
	object runtime.RemoteObjectID
}

// element fails with page.ErrStale unless n is in the document that the tab
// shows and is not leaving. In another document, n's handle could name anything.
func (t *tab) element(ctx context.Context, n dom.Node) (element, error) {
	if n.Page() != t.seen {
		return element{}, page.ErrStale
	}
	e, err := t.lookUp(ctx, n)
	if err == nil && !t.unchanged() {
		err = page.ErrStale
	}
	return e, err
}

// lookUp is element for a node of any view of the document. That is safe for all but input.
func (t *tab) lookUp(ctx context.Context, n dom.Node) (element, error) {
	if !t.unchanged() {
		return element{}, page.ErrStale
	}
	object, err := t.resolve(ctx, cdp.BackendNodeID(n.Handle()))
	return element{t, n, object}, stale(err)
}

// unchanged reports whether the tab still shows what was last seen, and is not on its way to another page.
func (t *tab) unchanged() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.traffic.open {
		if r.document && r.loader == t.coming.loader && r.loader != t.shown.loader {
			return false
		}
	}
	return t.shown.load == t.seenLoad && time.Since(t.leaving) > startLimit
}

func stale(err error) error {
	if refused(err) {
		return page.ErrStale
	}
	return err
}

func (e element) call(ctx context.Context, result any, name string, args ...any) error {
	return stale(e.tab.runOn(ctx, e.object, result, actCall, append([]any{name}, args...)...))
}

func (t *tab) handleOf(ctx context.Context, object runtime.RemoteObjectID) (int64, error) {
	if object == "" {
		return 0, nil
	}
	var described struct {
		Node struct {
			ID int64 `json:"backendNodeId"`
		} `json:"node"`
	}
	err := t.call(ctx, cdpdom.CommandDescribeNode, cdpdom.DescribeNodeParams{ObjectID: object}, &described)
	return described.Node.ID, err
}

// A point is where an element takes input, or why it has none.
type point struct {
	X        float64 `json:"x"`
	Y        float64 `json:"y"`
	Obstacle string  `json:"obstacle"`
	Host     string  `json:"host"`
}

// aim scrolls to the element, and returns a point in the tab's viewport at which it is visible, enabled, still and not
// covered, in its own frame or any around it. Otherwise the error is a *page.ObstacleError or page.ErrStale.
func (e element) aim(ctx context.Context, method page.Method) (point, error) {
	var s point
	if err := e.call(ctx, &s, "aim", method); err != nil {
		return s, err
	}
	host, at := s.Host, e
	for n := e.node.Parent(); n.OK() && s.Obstacle == ""; n = n.Parent() {
		if tag := n.Tag(); tag != "iframe" && tag != "frame" && tag != "object" {
			continue
		}
		var err error
		if at, err = e.tab.element(ctx, n); err != nil {
			return s, err
		}
		if err := at.call(ctx, &s, "lift", s.X, s.Y); err != nil {
			return s, err
		}
	}
	switch s.Host = host; s.Obstacle {
	case "":
		return s, nil
	case "gone":
		return s, page.ErrStale
	}
	obstacle := &page.ObstacleError{Reason: s.Obstacle}
	var cover runtime.RemoteObjectID
	err := at.call(ctx, &cover, "cover")
	if err == nil {
		obstacle.Cover, err = e.tab.handleOf(ctx, cover)
	}
	if err != nil {
		return s, stale(err)
	}
	return s, obstacle
}

// callOn calls one of act.js's functions on a node of any view of the current document.
func (w *Window) callOn(ctx context.Context, n dom.Node, result any, name string) error {
	return w.use(ctx, func(ctx context.Context, t *tab) error {
		e, err := t.lookUp(ctx, n)
		if err != nil {
			return err
		}
		return e.call(ctx, result, name)
	})
}

// Field returns what an element of the latest view holds now.
func (w *Window) Field(ctx context.Context, n dom.Node) (page.Field, error) {
	var held *page.Field
	if err := w.callOn(ctx, n, &held, "field"); err != nil || held == nil {
		return page.Field{}, cmp.Or(err, page.ErrStale)
	}
	return *held, nil
}

// Blur takes the focus from an element, which makes a field report its change.
func (w *Window) Blur(ctx context.Context, n dom.Node) error {
	err := w.callOn(ctx, n, nil, "blur")
	if errors.Is(err, page.ErrStale) {
		return nil
	}
	return err
}

// Query returns the handles of the elements that a CSS selector or else an
// XPath picks, in any frame. CSS also looks into shadow roots.
func (w *Window) Query(ctx context.Context, css, xpath string) (handles []int64, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		handles = nil
		return stale(t.eachFrame(ctx, func(frame cdp.FrameID) error {
			var count int
			if err := t.run(ctx, frame, &count, actCall, "query", css, xpath); err != nil {
				return err
			}
			if count < 0 {
				return fault.New(fault.BadInput, "%q is not a valid selector", css+xpath)
			}
			for i := range count {
				var object runtime.RemoteObjectID
				if err := t.run(ctx, frame, &object, actCall, "found", i); err != nil {
					return err
				}
				handle, err := t.handleOf(ctx, object)
				if err != nil {
					return err
				}
				handles = append(handles, handle)
			}
			return nil
		}))
	})
	return handles, err
}

package browser

import (
	"context"

	"github.com/rote/rote/dom"
)

// ClickBeneath has the page itself click an element of the latest view, whatever lies over it.
func (w *Window) ClickBeneath(ctx context.Context, n dom.Node) error {
	return w.use(ctx, func(ctx context.Context, t *tab) error {
		e, err := t.element(ctx, n)
		if err != nil {
			return err
		}
		t.noteInput()
		// The click comes after the reply, so one that ends the document is not taken for one that was never made.
		return stale(t.runOn(ctx, e.object, nil, `function () { setTimeout(() => this.click()) }`))
	})
}

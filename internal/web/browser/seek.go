package browser

import (
	"context"
	_ "embed"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

//go:embed seek.js
var seekScript string

var seekCall = "function (text, first) {" + seekScript + "return seek(this, text, first) }"

// Seek scrolls the list that holds an option until it draws a text, for a few seconds at most. It is for lists that
// draw only what is in view. The search begins anew if first is set, and otherwise goes on from where the list stands.
func (w *Window) Seek(ctx context.Context, option dom.Node, text string, first bool) (end page.Sought, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		e, err := t.lookUp(ctx, option)
		if err != nil {
			return err
		}
		return stale(t.runOn(ctx, e.object, &end, seekCall, text, first))
	})
	return end, err
}

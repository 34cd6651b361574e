package browser

import (
	"context"

	cdppage "github.com/chromedp/cdproto/page"
)

// Glance is a Screenshot that is taken for every row, and seldom looked at. It is a small JPEG, unless secrets have to
// be covered.
func (w *Window) Glance(ctx context.Context) ([]byte, error) {
	if w.hasSecrets() {
		return w.Screenshot(ctx, nil)
	}
	var shot struct {
		Data []byte `json:"data"`
	}
	err := w.use(ctx, func(ctx context.Context, t *tab) error {
		quick := map[string]any{"format": "jpeg", "quality": 60, "optimizeForSpeed": true}
		return t.call(ctx, cdppage.CommandCaptureScreenshot, quick, &shot)
	})
	return shot.Data, err
}

package browser

import (
	"context"
	"strings"

	cdppage "github.com/chromedp/cdproto/page"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
)

// longestPicture is the most pixels that Chromium draws in one piece.
const longestPicture = 16384

type encoded struct {
	Data []byte `json:"data"`
}

// Picture returns the whole page as a PNG. Of a page that shows a secret it returns a [Window.Screenshot], which hides it.
func (w *Window) Picture(ctx context.Context) ([]byte, error) {
	var shot encoded
	var secret bool
	err := w.use(ctx, func(ctx context.Context, t *tab) (err error) {
		if secret, err = t.holdsSecret(ctx); err != nil || secret {
			return err
		}
		var size [2]int
		const measure = `function () {
			const root = document.documentElement;
			return [Math.max(innerWidth, root?.scrollWidth ?? 0), Math.max(innerHeight, root?.scrollHeight ?? 0)];
		}`
		if err := t.run(ctx, t.main, &size, measure); err != nil {
			return err
		}
		clip := map[string]int{"x": 0, "y": 0, "width": min(size[0], longestPicture), "height": min(size[1], longestPicture)}
		clip["scale"] = 1
		return t.call(ctx, cdppage.CommandCaptureScreenshot, map[string]any{"clip": clip, "captureBeyondViewport": true}, &shot)
	})
	if err == nil && secret {
		return w.Screenshot(ctx, nil)
	}
	return shot.Data, err
}

// PDF returns the page as it would be printed. It refuses one that holds a secret, which could not be taken out.
func (w *Window) PDF(ctx context.Context) ([]byte, error) {
	var printed encoded
	err := w.use(ctx, func(ctx context.Context, t *tab) error {
		if secret, err := t.holdsSecret(ctx); err != nil {
			return err
		} else if secret {
			return fault.New(fault.SecretRefused, "the page holds a secret, which a PDF would keep: take a `screenshot`")
		}
		params := map[string]any{"printBackground": true, "preferCSSPageSize": true}
		return t.call(ctx, cdppage.CommandPrintToPDF, params, &printed)
	})
	return printed.Data, err
}

// holdsSecret reports one in a text, a field or a link.
func (t *tab) holdsSecret(ctx context.Context) (bool, error) {
	if !t.window.hasSecrets() {
		return false, nil
	}
	shown, err := t.capture(ctx, blank, true)
	if err != nil {
		return false, err
	}
	for n := range shown.Root().All() {
		if n.IsText() && strings.Contains(n.Text(), page.Redacted) ||
			!n.IsText() && strings.Contains(n.Attr("value")+n.Attr("href"), page.Redacted) {
			return true, nil
		}
	}
	return false, nil
}

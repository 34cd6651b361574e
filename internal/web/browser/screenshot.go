package browser

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	cdppage "github.com/chromedp/cdproto/page"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

// Screenshot returns the viewport as a PNG, with a numbered box around each of the given nodes of the latest view. The
// boxes are drawn on the picture, not in the page, and so is a bar over each text that holds a secret.
func (w *Window) Screenshot(ctx context.Context, boxes map[int]dom.Node) (picture []byte, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		var shot struct {
			Data []byte `json:"data"`
		}
		if err := t.call(ctx, cdppage.CommandCaptureScreenshot, cdp.Empty{}, &shot); err != nil {
			return err
		}
		secrets, err := t.secretTexts(ctx)
		if picture = shot.Data; err == nil && len(boxes)+len(secrets) > 0 {
			picture, err = t.annotate(ctx, picture, boxes, secrets)
		}
		if err != nil {
			picture = nil
		}
		return err
	})
	return picture, err
}

// hasSecrets reports whether a page could show a secret: one of the visit's headers or proxy, or one that steps type.
func (w *Window) hasSecrets() bool {
	return w.visit.Redact != nil || w.hooks != nil && w.hooks.HasSecrets != nil && w.hooks.HasSecrets()
}

// secretTexts returns the elements that show a secret.
func (t *tab) secretTexts(ctx context.Context) (nodes []dom.Node, err error) {
	if !t.window.hasSecrets() {
		return nil, nil
	}
	shown, err := t.capture(ctx, blank, true)
	if err != nil {
		return nil, err
	}
	for n := range shown.Root().All() {
		if n.IsText() && strings.Contains(n.Text(), page.Redacted) {
			nodes = append(nodes, n.Parent())
		} else if !n.IsText() && strings.Contains(n.Attr("value"), page.Redacted) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// placesOf returns the rectangles that an element covers in the viewport.
func (t *tab) placesOf(ctx context.Context, n dom.Node) (places []image.Rectangle, err error) {
	shape, err := ask(ctx, t.session, cdpdom.GetContentQuads,
		cdpdom.GetContentQuadsParams{BackendNodeID: cdp.BackendNodeID(n.Handle())})
	if err != nil && !refused(err) {
		return nil, err
	}
	for _, q := range shape.Quads {
		places = append(places, image.Rect(int(q[0]), int(q[1]), int(q[4]), int(q[5])))
	}
	return places, nil
}

func (t *tab) annotate(ctx context.Context, picture []byte, boxes map[int]dom.Node, secrets []dom.Node) ([]byte, error) {
	plain, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(plain.Bounds())
	draw.Draw(canvas, canvas.Bounds(), plain, image.Point{}, draw.Src)
	for _, n := range secrets {
		places, err := t.placesOf(ctx, n)
		if err != nil {
			return nil, err
		}
		for _, place := range places {
			draw.Draw(canvas, place.Inset(-1), image.Black, image.Point{}, draw.Src)
		}
	}
	for _, number := range slices.Sorted(maps.Keys(boxes)) {
		places, err := t.placesOf(ctx, boxes[number])
		if err != nil {
			return nil, err
		}
		if len(places) > 0 {
			drawBox(canvas, places[0], strconv.Itoa(number))
		}
	}
	var out bytes.Buffer
	err = png.Encode(&out, canvas)
	return out.Bytes(), err
}

func drawBox(canvas *image.RGBA, box image.Rectangle, label string) {
	if !box.Overlaps(canvas.Bounds()) {
		return
	}
	face := basicfont.Face7x13
	outer := box.Inset(-2)
	tag := image.Rect(0, 0, face.Advance*len(label)+4, face.Height).Add(image.Pt(outer.Min.X, max(outer.Min.Y-face.Height+4, 0)))
	for _, part := range []image.Rectangle{
		{outer.Min, image.Pt(outer.Max.X, box.Min.Y)}, {image.Pt(outer.Min.X, box.Max.Y), outer.Max},
		{outer.Min, image.Pt(box.Min.X, outer.Max.Y)}, {image.Pt(box.Max.X, outer.Min.Y), outer.Max}, tag,
	} {
		draw.Draw(canvas, part, image.NewUniform(color.RGBA{R: 200, B: 90, A: 255}), image.Point{}, draw.Src)
	}
	pen := font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(tag.Min.X+2, tag.Min.Y+face.Ascent)}
	pen.DrawString(label)
}

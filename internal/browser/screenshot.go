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

	"github.com/chromedp/cdproto/cdp"
	cdpdom "github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/rote/rote/dom"
)

// Screenshot returns the viewport as a PNG, with a numbered box around each of
// the given nodes of the latest view. The boxes are drawn on the picture, not in the page.
func (w *Window) Screenshot(ctx context.Context, boxes map[int]dom.Node) (picture []byte, err error) {
	err = w.use(ctx, func(ctx context.Context, t *tab) error {
		var shot struct {
			Data []byte `json:"data"`
		}
		if err := t.call(ctx, page.CommandCaptureScreenshot, cdp.Empty{}, &shot); err != nil {
			return err
		}
		if picture = shot.Data; len(boxes) > 0 {
			picture, err = t.annotate(ctx, picture, boxes)
		}
		return err
	})
	return picture, err
}

func (t *tab) annotate(ctx context.Context, picture []byte, boxes map[int]dom.Node) ([]byte, error) {
	plain, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(plain.Bounds())
	draw.Draw(canvas, canvas.Bounds(), plain, image.Point{}, draw.Src)
	for _, number := range slices.Sorted(maps.Keys(boxes)) {
		shape, err := ask(ctx, t.session, cdpdom.GetContentQuads, cdpdom.GetContentQuadsParams{BackendNodeID: cdp.BackendNodeID(boxes[number].Handle())})
		if err != nil && !refused(err) {
			return nil, err
		}
		if len(shape.Quads) > 0 {
			q := shape.Quads[0]
			drawBox(canvas, image.Rect(int(q[0]), int(q[1]), int(q[4]), int(q[5])), strconv.Itoa(number))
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

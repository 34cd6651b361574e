package browser

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/jpeg"
	"math"
	"strings"

	"github.com/chromedp/cdproto/domsnapshot"
	cdppage "github.com/chromedp/cdproto/page"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/page"
)

const (
	// maxPhotoHeight is where the picture of a longer page ends, in pixels.
	maxPhotoHeight = 10_000
	photoQuality   = 85
)

// A Photo is a picture of a whole page, with the places of its nodes.
type Photo struct {
	JPEG   []byte
	Bounds image.Rectangle
	// Boxes holds those of each node that is in the picture. A text has one for each of its lines.
	Boxes map[dom.Node][]image.Rectangle
}

// geometry is the part of a snapshot that says where things are. Only a photo pays for decoding it.
type geometry struct {
	Documents []struct {
		Height  float64 `json:"contentHeight"`
		ScrollX float64 `json:"scrollOffsetX"`
		ScrollY float64 `json:"scrollOffsetY"`
		Nodes   struct {
			Parent  []int32 `json:"parentIndex"`
			Type    []int32 `json:"nodeType"`
			ID      []int64 `json:"backendNodeId"`
			Content sparse  `json:"contentDocumentIndex"`
			Pseudo  sparse  `json:"pseudoType"`
		} `json:"nodes"`
		Layout struct {
			Node   []int32      `json:"nodeIndex"`
			Bounds [][4]float64 `json:"bounds"`
		} `json:"layout"`
		Lines struct {
			Layout []int32      `json:"layoutIndex"`
			Bounds [][4]float64 `json:"bounds"`
		} `json:"textBoxes"`
	} `json:"documents"`
}

// A nodeKey names an element by its handle, or a text by those of its parent and of the element before it. The tree
// joins adjacent texts, so they have no handles of their own.
type nodeKey struct {
	element, after int64
	text           bool
}

func keyOf(n dom.Node) nodeKey {
	if !n.IsText() {
		return nodeKey{element: n.Handle()}
	}
	key := nodeKey{element: n.Parent().Handle(), text: true}
	if before := n.Prev(); before.OK() {
		key.after = before.Handle()
	}
	return key
}

// photograph takes the picture of a page that has just been captured with handles.
func (t *tab) photograph(ctx context.Context, tree *dom.Page) (*Photo, error) {
	var g geometry
	err := t.call(ctx, domsnapshot.CommandCaptureSnapshot, domsnapshot.CaptureSnapshotParams{ComputedStyles: []string{}}, &g)
	if err != nil || len(g.Documents) == 0 {
		return nil, err
	}
	height := min(max(int(g.Documents[0].Height), viewportHeight), maxPhotoHeight)
	p := &Photo{Bounds: image.Rect(0, 0, viewportWidth, height), Boxes: map[dom.Node][]image.Rectangle{}}
	shot, err := ask(ctx, t.session, cdppage.CaptureScreenshot, cdppage.CaptureScreenshotParams{
		Format: "jpeg", Quality: new(int64(photoQuality)), CaptureBeyondViewport: new(true),
		Clip: &cdppage.Viewport{Width: viewportWidth, Height: float64(height), Scale: 1},
	})
	if err != nil {
		return nil, err
	}
	boxes := map[nodeKey][]image.Rectangle{}
	g.place(boxes, 0, image.Point{}, p.Bounds)
	var secrets []image.Rectangle
	for n := range tree.Root().All() {
		if found := boxes[keyOf(n)]; found != nil {
			p.Boxes[n] = found
			if n.IsText() && strings.Contains(n.Text(), page.Redacted) || strings.Contains(n.Attr("value"), page.Redacted) {
				secrets = append(secrets, found...)
			}
		}
	}
	p.JPEG, err = blackOut(shot.Data, secrets)
	return p, err
}

// place adds the boxes of a document whose corner is at origin, as far as they are within its frame.
func (g *geometry) place(boxes map[nodeKey][]image.Rectangle, document int32, origin image.Point, frame image.Rectangle) {
	d := &g.Documents[document]
	keys, lastChild := make([]nodeKey, len(d.Nodes.ID)), map[int32]int64{}
	for i, parent := range d.Nodes.Parent {
		switch kind := d.Nodes.Type[i]; {
		case parent < 0 || d.Nodes.Pseudo.has(int32(i)):
		case kind == elementNode:
			keys[i], lastChild[parent] = nodeKey{element: d.Nodes.ID[i]}, d.Nodes.ID[i]
		case kind == textNode:
			keys[i] = nodeKey{d.Nodes.ID[parent], lastChild[parent], true}
		}
	}
	add := func(node int32, b [4]float64) image.Rectangle {
		box := image.Rect(int(b[0]), int(b[1]), int(math.Ceil(b[0]+b[2])), int(math.Ceil(b[1]+b[3]))).Add(origin)
		if seen := box.Intersect(frame); !seen.Empty() && keys[node] != (nodeKey{}) {
			boxes[keys[node]] = append(boxes[keys[node]], seen)
		}
		return box
	}
	for i, node := range d.Layout.Node {
		if keys[node].text {
			continue
		}
		box := add(node, d.Layout.Bounds[i])
		if inner := d.Nodes.Content.get(node); inner >= 0 {
			scrolled := image.Pt(int(g.Documents[inner].ScrollX), int(g.Documents[inner].ScrollY))
			g.place(boxes, inner, box.Min.Sub(scrolled), box.Intersect(frame))
		}
	}
	for i, layout := range d.Lines.Layout {
		add(d.Layout.Node[layout], d.Lines.Bounds[i])
	}
}

func blackOut(picture []byte, places []image.Rectangle) ([]byte, error) {
	if len(places) == 0 {
		return picture, nil
	}
	plain, err := jpeg.Decode(bytes.NewReader(picture))
	if err != nil {
		return nil, err
	}
	canvas := image.NewRGBA(plain.Bounds())
	draw.Draw(canvas, canvas.Bounds(), plain, image.Point{}, draw.Src)
	for _, place := range places {
		draw.Draw(canvas, place.Inset(-1), image.Black, image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	err = jpeg.Encode(&out, canvas, &jpeg.Options{Quality: photoQuality})
	return out.Bytes(), err
}

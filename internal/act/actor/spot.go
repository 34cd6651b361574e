package actor

import (
	"bytes"
	"image"
	"image/png"
	"slices"

	"github.com/rote/rote/internal/fault"
)

const (
	// A spot is known by a square of cells by cells around it, each cell pixels wide.
	spotCells, cellPixels = 16, 6
	// No cell may differ by more than this, of 255, in any colour.
	spotTolerance = 24
)

// A Spot is a point of the viewport, with how its surroundings looked.
type Spot struct {
	X    int    `json:"x"`
	Y    int    `json:"y"`
	Look []byte `json:"look"`
}

func spotAt(screenshot []byte, x, y int) (*Spot, error) {
	picture, err := png.Decode(bytes.NewReader(screenshot))
	if err != nil {
		return nil, err
	}
	if !image.Pt(x, y).In(picture.Bounds()) {
		return nil, fault.New(fault.ModelBadReply, "%d,%d is outside the screenshot", x, y)
	}
	s := &Spot{X: x, Y: y}
	corner := image.Pt(x, y).Sub(image.Pt(spotCells*cellPixels/2, spotCells*cellPixels/2))
	for cell := range spotCells * spotCells {
		var sums [3]uint32
		for pixel := range cellPixels * cellPixels {
			r, g, b, _ := picture.At(corner.X+cell%spotCells*cellPixels+pixel%cellPixels, corner.Y+cell/spotCells*cellPixels+pixel/cellPixels).RGBA()
			sums = [3]uint32{sums[0] + r>>8, sums[1] + g>>8, sums[2] + b>>8}
		}
		for _, sum := range sums {
			s.Look = append(s.Look, byte(sum/(cellPixels*cellPixels)))
		}
	}
	return s, nil
}

func (s *Spot) looksLike(screenshot []byte) bool {
	now, err := spotAt(screenshot, s.X, s.Y)
	return err == nil && slices.EqualFunc(s.Look, now.Look, func(a, b byte) bool { return max(a, b)-min(a, b) <= spotTolerance })
}

package pdf

import (
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/rote/rote/internal/document/layout"
)

// A box has its lesser coordinates in left and top, whichever way its axes point.
type box struct{ left, top, right, bottom float64 }

func boxOf(r structs.FPDF_FS_RECTF) box {
	return between(layout.Point{X: float64(r.Left), Y: float64(r.Top)}, layout.Point{X: float64(r.Right), Y: float64(r.Bottom)})
}

func between(a, b layout.Point) box {
	return box{min(a.X, b.X), min(a.Y, b.Y), max(a.X, b.X), max(a.Y, b.Y)}
}

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.bottom - b.top }

func (b box) centre() layout.Point {
	return layout.Point{X: (b.left + b.right) / 2, Y: (b.top + b.bottom) / 2}
}

func (b box) holds(p layout.Point) bool {
	return b.left <= p.X && p.X <= b.right && b.top <= p.Y && p.Y <= b.bottom
}

func (b box) union(other box) box {
	return box{min(b.left, other.left), min(b.top, other.top), max(b.right, other.right), max(b.bottom, other.bottom)}
}

// moved returns the box that two opposite corners go to.
func (b box) moved(move func(layout.Point) layout.Point) box {
	return between(move(layout.Point{X: b.left, Y: b.top}), move(layout.Point{X: b.right, Y: b.bottom}))
}

// A frame takes a PDF's coordinates, which go up, to those of the page as it is held for reading.
type frame struct {
	page box
	// turn is how many quarter turns to the left its text is written at.
	turn int
}

func (f frame) point(p layout.Point) layout.Point {
	switch f.turn {
	case 1:
		return layout.Point{X: p.Y - f.page.top, Y: p.X - f.page.left}
	case 2:
		return layout.Point{X: f.page.right - p.X, Y: p.Y - f.page.top}
	case 3:
		return layout.Point{X: f.page.bottom - p.Y, Y: f.page.right - p.X}
	}
	return layout.Point{X: p.X - f.page.left, Y: f.page.bottom - p.Y}
}

func (f frame) box(b box) box { return b.moved(f.point) }

// through returns a move that first applies a matrix.
func through(m structs.FPDF_FS_MATRIX, then func(layout.Point) layout.Point) func(layout.Point) layout.Point {
	return func(p layout.Point) layout.Point {
		return then(layout.Point{
			X: float64(m.A)*p.X + float64(m.C)*p.Y + float64(m.E),
			Y: float64(m.B)*p.X + float64(m.D)*p.Y + float64(m.F),
		})
	}
}

package pdf

import (
	"math"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"github.com/rote/rote/internal/document/layout"
)

const (
	// maxPageObjects is how many objects and corners of a page are looked at. More than that make a map or a chart.
	maxPageObjects = 50_000
	// maxObjects bounds those of a file, as the library keeps a handle for each.
	maxObjects   = 1_000_000
	maxFormDepth = 16
)

// A drawing gathers what a page shows besides text: rules, which part a table's cells, and pictures.
type drawing struct {
	*file
	frame frame
	page  layout.Page

	seen int
	// pictured is the area that pictures take, and curved counts the shapes that could be letters.
	pictured float64
	curved   int
}

type move = func(layout.Point) layout.Point

func (d *drawing) addPage(page requests.Page) {
	n := must(d.file, d.FPDFPage_CountObjects, requests.FPDFPage_CountObjects{Page: page}).Count
	for i := 0; i < n && d.takes(1); i++ {
		d.add(must(d.file, d.FPDFPage_GetObject, requests.FPDFPage_GetObject{Page: page, Index: i}).PageObject, d.frame.point, 0)
	}
}

func (d *drawing) takes(objects int) bool {
	d.seen, d.objects = d.seen+objects, d.objects+objects
	d.limit(d.objects, maxObjects, "drawn objects")
	return d.seen <= maxPageObjects && d.err == nil
}

func (d *drawing) add(object references.FPDF_PAGEOBJECT, place move, depth int) {
	f := d.file
	bounds := func() box {
		b := may(f, f.FPDFPageObj_GetBounds, requests.FPDFPageObj_GetBounds{PageObject: object})
		return boxOf(structs.FPDF_FS_RECTF{Left: b.Left, Top: b.Top, Right: b.Right, Bottom: b.Bottom}).moved(place)
	}
	inside := func() move {
		return through(may(f, f.FPDFPageObj_GetMatrix, requests.FPDFPageObj_GetMatrix{PageObject: object}).Matrix, place)
	}
	switch may(f, f.FPDFPageObj_GetType, requests.FPDFPageObj_GetType{PageObject: object}).Type {
	case enums.FPDF_PAGEOBJ_IMAGE:
		b := bounds()
		d.pictured += b.width() * b.height()
	case enums.FPDF_PAGEOBJ_PATH:
		if !d.addSimple(bounds()) {
			d.addPath(object, inside())
		}
	case enums.FPDF_PAGEOBJ_FORM:
		n, place := may(f, f.FPDFFormObj_CountObjects, requests.FPDFFormObj_CountObjects{PageObject: object}).Count, inside()
		for i := 0; i < n && depth < maxFormDepth && d.takes(1); i++ {
			request := requests.FPDFFormObj_GetObject{PageObject: object, Index: uint64(i)}
			d.add(may(f, f.FPDFFormObj_GetObject, request).PageObject, place, depth+1)
		}
	}
}

// addSimple adds a shape whose bounds say all about it: a line or a dot.
func (d *drawing) addSimple(b box) bool {
	const thin, largestDot = 4, 7
	switch w, h := b.width(), b.height(); {
	case w > 2 && w < largestDot && math.Abs(w-h) < 0.5:
		d.page.Dots = append(d.page.Dots, b.centre())
	case h < thin && w > 2*h:
		d.page.Across = append(d.page.Across, layout.Rule{At: b.centre().Y, From: b.left, To: b.right})
	case w < thin && h > 2*w:
		d.page.Down = append(d.page.Down, layout.Rule{At: b.centre().X, From: b.top, To: b.bottom})
	default:
		return false
	}
	return true
}

// addPath adds the level and upright edges of a shape, such as a shaded row or a whole grid.
func (d *drawing) addPath(object references.FPDF_PAGEOBJECT, place move) {
	const shortest = 6
	f := d.file
	n := may(f, f.FPDFPath_CountSegments, requests.FPDFPath_CountSegments{PageObject: object}).Count
	var last layout.Point
	for i, curves := 0, 0; i < n && d.takes(1); i++ {
		segment := may(f, f.FPDFPath_GetPathSegment, requests.FPDFPath_GetPathSegment{PageObject: object, Index: i}).PathSegment
		at := may(f, f.FPDFPathSegment_GetPoint, requests.FPDFPathSegment_GetPoint{PathSegment: segment})
		point := place(layout.Point{X: float64(at.X), Y: float64(at.Y)})
		switch may(f, f.FPDFPathSegment_GetType, requests.FPDFPathSegment_GetType{PathSegment: segment}).Type {
		case enums.FPDF_SEGMENT_LINETO:
			if b := between(last, point); min(b.width(), b.height()) < 0.5 && max(b.width(), b.height()) > shortest {
				d.addSimple(b)
			}
		case enums.FPDF_SEGMENT_BEZIERTO:
			const roundedBox, pointsOfLetter = 24, 30
			if curves++; curves > roundedBox {
				d.curved += 1 + n/pointsOfLetter
				return
			}
		}
		last = point
	}
}

// isScan reports whether the page shows a large picture, or letters drawn as shapes, and has next to no text. A stamp or
// a page number that a scanner adds is not the page's text.
func (d *drawing) isScan() bool {
	const manyShapes, stamp, caption = 30, 60, 15
	letters := 0
	for _, w := range d.page.Words {
		if w.Baseline > 0.08*d.page.Height && w.Baseline < 0.92*d.page.Height {
			letters += len(w.Text)
		}
	}
	share := d.pictured / (d.page.Width * d.page.Height)
	return share > 0.5 && letters < stamp || (share > 0.05 || d.curved > manyShapes || d.seen > maxPageObjects) &&
		letters < caption
}

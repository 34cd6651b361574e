// Package pdf reads the words of a PDF's pages, with their places, by means of PDFium. Every error is a fault that says
// what is wrong with the file, unless the context has ended.
package pdf

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/jpeg"
	"runtime/debug"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/rote/rote/internal/document/layout"
	"github.com/rote/rote/internal/fault"
)

// Limits of one file.
const (
	maxPages   = 5000
	maxLetters = 10_000_000
	// maxPageLetters is several times what the smallest print gets onto a page.
	maxPageLetters = 200_000
)

// A Document is what a PDF holds.
type Document struct {
	Pages []layout.Page
	// Scans are the pages, counted from 1, that show something which cannot be read as text.
	Scans []int
	// Title, Author and Created are from its properties. Created is as the file has it, such as D:20270304120000Z.
	Title, Author, Created string
}

// Read reads a PDF.
func Read(ctx context.Context, data []byte) (*Document, error) {
	if err := checkWhole(data); err != nil {
		return nil, err
	}
	d := &Document{}
	err := with(ctx, data, func(f *file) {
		if may(f, f.FPDF_GetFormType, requests.FPDF_GetFormType{Document: f.document}).FormType == enums.FPDF_FORMTYPE_XFA_FULL {
			f.err = damaged("it is an XFA form, whose content only Adobe's programs show")
		}
		pages := must(f, f.FPDF_GetPageCount, requests.FPDF_GetPageCount{Document: f.document}).PageCount
		if f.limit(pages, maxPages, "pages"); pages == 0 && f.err == nil {
			f.err = damaged("it has no pages")
		}
		for i := 0; i < pages && f.err == nil; i++ {
			page, scanned := f.read(f.page(i))
			if d.Pages = append(d.Pages, page); scanned {
				d.Scans = append(d.Scans, i+1)
			}
		}
		property := func(name string) string {
			return may(f, f.FPDF_GetMetaText, requests.FPDF_GetMetaText{Document: f.document, Tag: name}).Value
		}
		d.Title, d.Author, d.Created = property("Title"), property("Author"), property("CreationDate")
	})
	if fault.Is(err, fault.DocumentTooLarge) {
		debug.FreeOSMemory() // or several such files in a row would add up
	}
	return d, err
}

func (f *file) read(page requests.Page) (_ layout.Page, scanned bool) {
	links, fields := f.annotations(page)
	text := f.text(page)
	text.words = append(text.words, fields...)
	crop := must(f, f.FPDF_GetPageBoundingBox, requests.FPDF_GetPageBoundingBox{Page: page}).Rect
	d := &drawing{file: f, frame: frame{boxOf(crop), text.usualTurn()}}
	whole := d.frame.box(d.frame.page)
	d.page.Width, d.page.Height = whole.right, whole.bottom
	d.place(text.words, links)
	d.addPage(page)
	if text.isGarbled() {
		return layout.Page{}, true
	}
	return d.page, d.isScan()
}

// Pictures draws pages, counted from 1, as JPEG files that are fine enough for small print.
func Pictures(ctx context.Context, data []byte, pages []int) (pictures [][]byte, err error) {
	const pixels, quality = 2000, 80
	err = with(ctx, data, func(f *file) {
		for _, number := range pages {
			drawn := must(f, f.RenderPageInPixels, requests.RenderPageInPixels{
				Page: f.page(number - 1), Width: pixels, Height: pixels, RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
			})
			if f.err != nil {
				return
			}
			var picture bytes.Buffer
			f.err = jpeg.Encode(&picture, onWhite(drawn.Result.RenderedImage), &jpeg.Options{Quality: quality})
			drawn.Cleanup()
			pictures = append(pictures, picture.Bytes())
		}
	})
	return pictures, err
}

// onWhite puts paper behind what is transparent, which JPEG would make black.
func onWhite(picture image.Image) image.Image {
	paper := image.NewRGBA(picture.Bounds())
	draw.Draw(paper, paper.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(paper, paper.Rect, picture, paper.Rect.Min, draw.Over)
	return paper
}

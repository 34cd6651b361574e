// Package document turns a PDF, a docx or an xlsx file into a page tree, which is learned and replayed like any other.
// The tree has the tags of HTML: headings, paragraphs, lists and tables.
package document

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/document/block"
	"github.com/rote/rote/internal/document/layout"
	"github.com/rote/rote/internal/document/pdf"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/ooxml"
)

// A Document is a file that has been read.
type Document struct {
	Page *dom.Page
	// Scans are the pages of a PDF, counted from 1, that are pictures. Page lacks what they show.
	Scans []int
	// Lacks says what else Page lacks, if anything.
	Lacks string

	// pdf is kept for drawing the scans.
	pdf []byte
}

// content is what the reader of a format gives.
type content struct {
	blocks        []block.Block
	title, author string
	// created starts with a date such as 2027-03-04, or is empty.
	created string
}

var (
	pdfMark = []byte("%PDF-")
	zipMark = []byte("PK\x03\x04")
	// oleMark starts the files of Office before 2007, and all that Office has encrypted.
	oleMark = []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
)

// Is reports whether a reply is a document, or claims to be one. It goes by the first bytes, since servers
// send documents under any type, and a sign-in page under that of a document.
func Is(mediaType string, data []byte) bool {
	start := bytes.TrimLeft(data[:min(len(data), 64)], "\ufeff\x00 \t\r\n")
	if bytes.HasPrefix(start, pdfMark) || bytes.HasPrefix(data, zipMark) || bytes.HasPrefix(data, oleMark) {
		return true
	}
	claimed := mediaType == "application/pdf" || strings.HasPrefix(mediaType, "application/vnd.openxmlformats-")
	return claimed && (isPDF(data) || !bytes.HasPrefix(start, []byte("<")) && !bytes.HasPrefix(start, []byte("{")))
}

// IsFile is Is for a download, whose name may say what it should be.
func IsFile(name string, data []byte) bool {
	return Is("", data) || slices.Contains([]string{".pdf", ".docx", ".xlsx"}, strings.ToLower(path.Ext(name)))
}

// IsText reports whether a download is a PDF or a docx, or is named as one.
func IsText(name string, data []byte) bool {
	if archive, err := ooxml.Open(data); err == nil {
		return slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasPrefix(f.Name, "word/") })
	}
	return bytes.HasPrefix(data, pdfMark) || slices.Contains([]string{".pdf", ".docx"}, strings.ToLower(path.Ext(name)))
}

func isPDF(data []byte) bool {
	return bytes.Contains(data[:min(len(data), 1024)], pdfMark) && !bytes.HasPrefix(data, zipMark)
}

// turns limits how many documents a process reads at once, and so the memory that they take.
var turns = make(chan struct{}, min(max(runtime.GOMAXPROCS(0), 2), 8))

func inTurn(ctx context.Context, work func() error) (err error) {
	select {
	case turns <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() {
		<-turns
		if cause := recover(); cause != nil { // a library's, on a file that it did not foresee
			err = fault.New(fault.DocumentDamaged, "the file cannot be read: %v", cause)
		}
	}()
	return work()
}

// Read reads a file that came from url, and keeps nothing of data. redact, unless nil, is applied to all its text. The
// error is a fault that says what is wrong with the file, unless ctx has ended.
func Read(ctx context.Context, url string, data []byte, redact func(string) string) (*Document, error) {
	d := &Document{}
	err := inTurn(ctx, func() (err error) {
		var c content
		switch {
		case isPDF(data):
			c, err = d.readPDF(ctx, data)
		case bytes.HasPrefix(data, zipMark):
			c, err = d.readOffice(ctx, data)
		case bytes.HasPrefix(data, oleMark):
			err = oleFault(data)
		default:
			err = fault.New(fault.DocumentDamaged, "the file's %d bytes do not start as a PDF, a docx or an xlsx does",
				len(data))
		}
		if err == nil {
			d.Page, err = build(url, c, redact)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Document) readPDF(ctx context.Context, data []byte) (content, error) {
	file, err := pdf.Read(ctx, data)
	if err != nil {
		return content{}, err
	}
	if d.Scans = file.Scans; d.Scans != nil {
		d.pdf = bytes.Clone(data)
	}
	c := content{blocks: layout.Blocks(file.Pages), title: file.Title, author: file.Author}
	const day = "20060102"
	if created := strings.TrimPrefix(file.Created, "D:"); len(created) >= len(day) {
		if date, err := time.Parse(day, created[:len(day)]); err == nil {
			c.created = date.Format(time.DateOnly)
		}
	}
	return c, nil
}

// Pictures draws the pages that are scans, as JPEG files.
func (d *Document) Pictures(ctx context.Context) (pictures [][]byte, err error) {
	err = inTurn(ctx, func() (err error) {
		pictures, err = pdf.Pictures(ctx, d.pdf, d.Scans)
		return err
	})
	return pictures, err
}

// AboutScans says which pages are scans, as in "pages 2 and 5 of the PDF are pictures".
func (d *Document) AboutScans() string {
	const named = 6
	var numbers []string
	for _, n := range d.Scans[:min(len(d.Scans), named)] {
		numbers = append(numbers, strconv.Itoa(n))
	}
	if len(d.Scans) > named {
		numbers = append(numbers, fmt.Sprint(len(d.Scans)-named, " more"))
	}
	last := len(numbers) - 1
	if last == 0 {
		return "page " + numbers[0] + " of the PDF is a picture with no text"
	}
	return "pages " + strings.Join(numbers[:last], ", ") + " and " + numbers[last] + " of the PDF are pictures with no text"
}

package pageload

import (
	"context"

	"github.com/rote/rote/internal/document"
	"github.com/rote/rote/internal/fault"
)

// A ScanError is the fault of a PDF that has pages without text. It is no Page, so that nothing replays it or learns
// from it as if it were whole.
type ScanError struct {
	error
	// URL is the address that was asked for.
	URL      string
	Document *document.Document
}

func (e *ScanError) Unwrap() error { return e.error }

// DocumentPage returns a document as a page, or a *ScanError.
func DocumentPage(url string, d *document.Document) (*Page, error) {
	if len(d.Scans) > 0 {
		return nil, &ScanError{fault.New(fault.DocumentScanned, "%s", d.AboutScans()), url, d}
	}
	return &Page{Page: d.Page, Raw: true, NotHTML: true, IsDocument: true, CutShort: d.Lacks}, nil
}

func readDocument(ctx context.Context, url string, r reply) (*Page, error) {
	var p *Page
	d, err := document.Read(ctx, r.URL, r.Body, r.Redact)
	if err == nil {
		p, err = DocumentPage(url, d)
	}
	if err != nil {
		return nil, finalError{err}
	}
	return p, nil
}

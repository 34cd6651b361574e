package pdf

import (
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/rote/rote/internal/document/layout"
)

// maxAnnotations is how many links, fields and notes a page can have.
const maxAnnotations = 10_000

type link struct {
	box    box
	target string
}

// annotations returns a page's links, and makes what has been filled in or typed onto it a part of its text. The values
// that a form leaves it to the viewer to draw are returned as words.
func (f *file) annotations(page requests.Page) (links []link, fields []word) {
	n := must(f, f.FPDFPage_GetAnnotCount, requests.FPDFPage_GetAnnotCount{Page: page}).Count
	f.limit(n, maxAnnotations, "links and fields on one page")
	filled := false
	for i := 0; i < n && f.err == nil; i++ {
		a := may(f, f.FPDFPage_GetAnnot, requests.FPDFPage_GetAnnot{Page: page, Index: i}).Annotation
		b := boxOf(may(f, f.FPDFAnnot_GetRect, requests.FPDFAnnot_GetRect{Annotation: a}).Rect)
		switch may(f, f.FPDFAnnot_GetSubtype, requests.FPDFAnnot_GetSubtype{Annotation: a}).Subtype {
		case enums.FPDF_ANNOT_SUBTYPE_LINK:
			if target := f.target(a); target != "" {
				links = append(links, link{b, target})
			}
		case enums.FPDF_ANNOT_SUBTYPE_WIDGET:
			filled, fields = true, append(fields, f.undrawn(a, b)...)
		case enums.FPDF_ANNOT_SUBTYPE_FREETEXT, enums.FPDF_ANNOT_SUBTYPE_STAMP:
			filled = true
		}
		may(f, f.FPDFPage_CloseAnnot, requests.FPDFPage_CloseAnnot{Annotation: a})
	}
	if filled {
		must(f, f.FPDFPage_Flatten, requests.FPDFPage_Flatten{Page: page, Usage: requests.FPDFPage_FlattenUsageNormalDisplay})
	}
	return links, fields
}

func (f *file) target(a references.FPDF_ANNOTATION) string {
	l := may(f, f.FPDFAnnot_GetLink, requests.FPDFAnnot_GetLink{Annotation: a}).Link
	if action := may(f, f.FPDFLink_GetAction, requests.FPDFLink_GetAction{Link: l}).Action; action != nil {
		request := requests.FPDFAction_GetURIPath{Document: f.document, Action: *action}
		if uri := may(f, f.FPDFAction_GetURIPath, request).URIPath; uri != nil {
			return *uri
		}
	}
	return ""
}

// undrawn returns the value of a visible field that has no appearance in the file, or whether a box is ticked.
func (f *file) undrawn(a references.FPDF_ANNOTATION, b box) []word {
	hidden := may(f, f.FPDFAnnot_GetFlags, requests.FPDFAnnot_GetFlags{Annotation: a}).Flags&enums.FPDF_ANNOT_FLAG_HIDDEN != 0
	entry := func(key string) string {
		return may(f, f.FPDFAnnot_GetStringValue, requests.FPDFAnnot_GetStringValue{Annotation: a, Key: key}).Value
	}
	var value string
	switch state := entry("AS"); {
	case hidden:
	case state == "Off":
		value = "[ ]"
	case state != "":
		value = "[x]"
	case !may(f, f.FPDFAnnot_HasKey, requests.FPDFAnnot_HasKey{Annotation: a, Key: "AP"}).HasKey:
		value = entry("V")
	}
	f.letters += len(value)
	f.limit(f.letters, maxLetters, "letters")
	const size = 10
	origin := layout.Point{X: b.left, Y: max(b.centre().Y, b.bottom-size) - size/3}
	return []word{{units: utf16.Encode([]rune(value)), box: b, origin: origin, size: size}}
}

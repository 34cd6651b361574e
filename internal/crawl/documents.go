package crawl

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

var documentExtensions = []string{".pdf", ".docx", ".xlsx"}

func isDocument(u *url.URL) bool {
	return slices.Contains(documentExtensions, strings.ToLower(path.Ext(u.Path)))
}

// wantsDocument reports whether a link that only a pattern chose is a document to read. It is if a pattern names its
// extension, or if the task takes the text of everything. Otherwise /p/* would take a product's manual for a product.
func (v *visit) wantsDocument(u *url.URL) bool {
	names := func(pattern string) bool {
		return strings.Contains(strings.ToLower(pattern), strings.ToLower(path.Ext(u.Path)))
	}
	return isDocument(u) && (v.task.Markdown || slices.ContainsFunc(v.Match, names))
}

// listsOnlyDocuments reports whether the page is a listing whose links to records all lead to files.
func (v *visit) listsOnlyDocuments() bool {
	for _, u := range anchors(v.page) {
		if v.matchesRecord(u) && !isFile(u) && identify(u) != identifyText(v.page.URL()) {
			return false
		}
	}
	return !v.Read
}

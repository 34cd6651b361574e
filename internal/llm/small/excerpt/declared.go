package excerpt

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Declared returns what a page's schema.org data gives under a field's own name, if that is one value. It looks at
// the page's subject and at what is directly in it, such as its offer, and not at lists of other things.
func Declared(page *dom.Page, f Field) (value string, ok bool) {
	if f.List || f.Nested || f.namesPage() {
		return "", false
	}
	name := strings.Join(words(f.Name), "")
	var values []string
	var search func(n dom.Node, depth int)
	search = func(n dom.Node, depth int) {
		for child := range n.Children() {
			switch tag := strings.Join(words(child.Tag()), ""); {
			case child.IsText():
			case tag == name:
				values = append(values, plainValue(child))
			case tag == "graph":
				search(child, depth)
			case depth == 0 && !slices.Contains([]string{"itemlistelement", "review", "isrelatedto", "issimilarto"}, tag):
				search(child, depth+1)
			}
		}
	}
	for top := range page.Data().Root().Children() {
		if top.Tag() == "json-ld" {
			search(top, 0)
		}
	}
	if values = slices.Compact(values); len(values) != 1 || len(values[0]) > lineSize {
		return "", false
	}
	return values[0], values[0] != ""
}

// plainValue returns a value's text, the name of a thing, or a term without its vocabulary.
func plainValue(n dom.Node) string {
	for child := range n.Children() {
		if child.IsText() || child.Tag() == "name" {
			if _, term, ok := strings.Cut(child.Text(), "schema.org/"); ok {
				return term
			}
			return child.Text()
		}
	}
	return ""
}

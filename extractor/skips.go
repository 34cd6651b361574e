package extractor

import (
	"slices"

	"github.com/rote/rote/dom"
)

// NeedsAllScripts reports whether leaving other sites' scripts out of the site's pages has once changed a value.
func (r *Recipe) NeedsAllScripts() bool {
	if r == nil {
		return false
	}
	part := &r.r
	for !part.AllScripts && part.Imported != nil {
		part = part.Imported
	}
	return part.AllScripts
}

// WithAllScripts returns the recipe as one that NeedsAllScripts.
func (r *Recipe) WithAllScripts() *Recipe {
	next := &Recipe{r.r}
	next.r.AllScripts = true
	return next
}

// Elements returns those of a page that evidence may name, which can be more than it was made of.
func Elements(page *dom.Page, evidence []Evidence) (elements []dom.Node) {
	for n := range page.Root().All() {
		if n.IsText() || n.Order() == 0 {
			continue
		}
		if name := describe(n); slices.ContainsFunc(evidence, func(e Evidence) bool { return e.Element == name }) {
			elements = append(elements, n)
		}
	}
	return elements
}

package extractor

import (
	"maps"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/xhr"
)

// maxVisitors bounds the proofs that a recipe keeps. Past it, they are all learned again.
const maxVisitors = 16

// Requests returns what is known about the requests that the site's pages make for a visitor, or nil. Each login,
// language and set of headers is a visitor of its own, since the requests may name who makes them.
func (r *Recipe) Requests(visitor string) *xhr.Proof {
	if r == nil {
		return nil
	}
	return r.r.Requests[visitor]
}

// WithRequests returns the recipe with another proof for a visitor.
func (r *Recipe) WithRequests(visitor string, proof *xhr.Proof) *Recipe {
	next := r.WithoutRequests()
	if len(r.r.Requests) < maxVisitors || r.r.Requests[visitor] != nil {
		next.r.Requests = maps.Clone(r.r.Requests)
	}
	put(&next.r.Requests, visitor, proof)
	return next
}

// WithoutRequests returns the recipe less all such proofs.
func (r *Recipe) WithoutRequests() *Recipe {
	next := &Recipe{r.r}
	next.r.Requests = nil
	return next
}

// SuitsRequests reports whether the task's pages may be read from their requests. Not if it takes judgement, which
// needs the page as it is shown, or leaves items out by their values, which only the recipe's guards watch.
func (x *Extractor) SuitsRequests() bool {
	return len(x.judged) == 0 &&
		!slices.ContainsFunc(x.leaves, func(l *leaf) bool { return l.intent.filters && (l.isList() || l.intent.limits != nil) })
}

// SureFields returns those fields of a record that the browser's locators are sure of in a page's HTML, before its
// scripts have drawn the others.
func (x *Extractor) SureFields(r *Recipe, raw *dom.Page) (data any) {
	fs, results := x.nearest(r, x.scopeOf(raw), false)
	for i, l := range x.leaves {
		if got := results[i]; fs != nil && got.state == found && got.doubt == "" && got.layout >= 0 && got.value != nil {
			f := fs.ByName[l.name]
			data = withValue(data, l.path, f.withBreaks(got, f.Breaks))
		}
	}
	return data
}

func (r *Recipe) describeRequests(all []Layout) []Layout {
	for _, visitor := range slices.Sorted(maps.Keys(r.r.Requests)) {
		proof := r.r.Requests[visitor]
		places := proof.Places()
		for _, field := range slices.Sorted(maps.Keys(places)) {
			all = append(all, Layout{
				Part: "from the page's own requests", Field: field, Hits: proof.Samples, Trusted: true, Locators: places[field],
			})
		}
	}
	return all
}

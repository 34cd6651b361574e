package extractor

import (
	"cmp"
	"slices"

	"github.com/rote/rote/dom"
)

// family is what has been learned from one group of a site's samples. Most sites need one. The work of fitting grows
// with the square of the layouts that are fitted together, so a site with many has a family for every few, and a new
// sample refits only its own.
type family struct {
	// Rendered reads pages from the browser, and Raw their HTML as it was sent. Raw is learned from the values of
	// rendered pages, which is its proof.
	Rendered   *fields     `json:"rendered,omitempty"`
	Raw        *fields     `json:"raw,omitempty"`
	EmptyPages []emptyPage `json:"blanks,omitempty"`
}

const (
	// A family takes a new layout while no field has so many: maxLayoutsIfRelated if the sample shares a locator with
	// it, and maxLayoutsIfUnrelated if not.
	maxLayoutsIfRelated   = 8
	maxLayoutsIfUnrelated = 5
	maxFamilies           = 200
)

func (f *family) fieldsFor(raw bool) *fields {
	if raw || f.isData() {
		return f.Raw
	}
	return f.Rendered
}

// layouts returns the most that any one field has.
func (f *family) layouts() (most int) {
	for _, fs := range []*fields{f.Rendered, f.Raw} {
		if fs != nil {
			for _, field := range fs.ByName {
				most = max(most, len(field.Layouts))
			}
		}
	}
	return most
}

// FamilyFor returns the Family of a new sample. One that would replay the page comes first, right or wrong, since a
// locator must be tried on the pages that it misreads.
func (x *Extractor) FamilyFor(r *Recipe, s Sample) int {
	families, raw := cmp.Or(r, &Recipe{}).r.Families, s.Rendered == nil
	// All of a site's data pages are one family, which no other page joins.
	last := -1
	for i, f := range families {
		if f.isData() == (s.dataPage() != nil) {
			last = i
		}
	}
	switch {
	case last < 0:
		return len(families)
	case s.dataPage() != nil || len(families) == 1 && families[0].layouts() < maxLayoutsIfUnrelated:
		return last
	}
	page, best, highest := x.scopeOf(s.page(raw)), last, 0
	for i, f := range families {
		if affinity := x.affinity(f, s, page, raw); affinity > highest {
			best, highest = i, affinity
		}
	}
	if highest == 0 && families[best].layouts() >= maxLayoutsIfUnrelated && len(families) < maxFamilies && !x.isEmpty(s.Data) {
		return len(families)
	}
	return best
}

// affinity scores how well a family reads a sample. It is 0 for a family that the sample should not join.
func (x *Extractor) affinity(f *family, s Sample, page scope, raw bool) (score int) {
	fs := cmp.Or(f.fieldsFor(raw), f.fieldsFor(!raw))
	if fs == nil || f.isData() {
		return 0
	}
	results, _, doubt := fs.read(x.leaves, page, nil)
	all := true
	for i, l := range x.leaves {
		got, want := results[i], l.of(s.Data)
		if want == nil || slices.Contains(s.Unknown, l.name) {
			continue
		}
		right := got.state == found && got.layout >= 0 && similar(got.value, want)
		if all = all && right; right && got.agreed&1 != 0 && !fs.ByName[l.name].Layouts[got.layout].selectors()[0].positional() {
			score++
		}
	}
	switch whole := len(x.leaves) + 1; {
	case doubt == nil:
		return score + 2*whole
	case all && score > 0:
		return score + whole
	case f.layouts() >= maxLayoutsIfRelated:
		return 0
	}
	return score
}

// mayFind reports whether each field that cannot be absent has a locator that finds something. It spares a page the
// families of other layouts.
func (fs *fields) mayFind(leaves []*leaf, s scope) bool {
	return fs != nil && (fs.Paths != nil || !slices.ContainsFunc(leaves, func(l *leaf) bool {
		f := fs.ByName[l.name]
		return f == nil || f.Absent == nil && !slices.ContainsFunc(f.Layouts, func(lay *layout) bool {
			return slices.ContainsFunc(lay.selectors(), func(sel selector) bool { return len(sel.find(s)) > 0 })
		})
	}))
}

// nearest returns the fields of the family that reads the most of a page, and its result for each, doubted or not. With
// no family, fs is nil.
func (x *Extractor) nearest(r *Recipe, s scope, raw bool) (fs *fields, results []result) {
	results, highest := make([]result, len(x.leaves)), -1
	for f := range r.families() {
		if f.fieldsFor(raw) == nil || f.isData() != s.root.Page().IsData() {
			continue
		}
		read, _, _ := f.fieldsFor(raw).read(x.leaves, s, nil)
		score := 0
		for _, got := range read {
			if got.state == found && got.layout >= 0 {
				if score++; !got.novel {
					score++
				}
			}
		}
		if score > highest {
			fs, results, highest = f.fieldsFor(raw), read, score
		}
	}
	return fs, results
}

func (x *Extractor) scopeOf(page *dom.Page) scope {
	s := pageScope(page)
	s.noModel = x.noModel
	return s
}

// Progress counts the layouts that are trusted, and those that more samples could make so.
func (r *Recipe) Progress() (trusted, pending int) {
	for f := range r.families() {
		fs := cmp.Or(f.Rendered, f.Raw)
		if fs == nil {
			continue
		}
		most := 0
		if fs.Paths != nil {
			var rules int
			rules, most = fs.Paths.Fields.progress()
			trusted += rules
		}
		for _, field := range fs.ByName {
			waiting := 0
			for _, lay := range field.Layouts {
				if lay.Trusted {
					trusted++
				} else if !lay.OrderDependent {
					waiting++
				}
			}
			most = max(most, waiting)
		}
		pending += most
	}
	return trusted, pending
}

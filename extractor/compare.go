package extractor

import (
	"fmt"
	"slices"

	"github.com/rote/rote/dom"
)

// Differences describes each field in which two records differ by more than
// the case, spacing and punctuation of words.
func (x *Extractor) Differences(a, b any) (differences []string) {
	for _, l := range x.leaves {
		if first, second := l.of(a), l.of(b); !alike(first, second) {
			differences = append(differences, describeDifference(l.name, first, second))
		}
	}
	return differences
}

// Differing names the fields that Differences describes.
func (x *Extractor) Differing(a, b any) (fields []string) {
	for _, l := range x.leaves {
		if !alike(l.of(a), l.of(b)) {
			fields = append(fields, l.name)
		}
	}
	return fields
}

func describeDifference(name string, a, b any) string {
	first, _ := a.([]any)
	second, _ := b.([]any)
	if len(first) != len(second) {
		return fmt.Sprintf("%s: %d items, not %d", name, len(second), len(first))
	}
	for i := range first {
		if !alike(first[i], second[i]) {
			return describeDifference(fmt.Sprintf("%s[%d]", name, i), first[i], second[i])
		}
	}
	return fmt.Sprintf("%s: %s, not %s", name, quote(b), quote(a))
}

// Contradicts reports whether a sample goes against what a trusted layout makes of its
// page. The recipe may then have been wrong before, on pages that gave no cause to ask.
func (x *Extractor) Contradicts(r *Recipe, s Sample) bool {
	raw := s.Rendered == nil
	fs, verdicts := x.nearest(r, x.scopeOf(s.page(raw)), raw)
	for i, l := range x.leaves {
		got := verdicts[i]
		if fs == nil || x.isEmpty(s.Data) || got.state == missing || alike(got.value, l.of(s.Data)) {
			continue
		}
		if got.layout < 0 || fs.ByName[l.name].Layouts[got.layout].Trusted {
			return true
		}
	}
	return false
}

// Unsettled names the fields of a page that the earlier recipe was sure of, and that the
// later one reads otherwise, or in two ways.
func (x *Extractor) Unsettled(earlier, later *Recipe, page *dom.Page, raw bool) (fields []string) {
	was, doubt := x.Replay(earlier, page, raw)
	if doubt != nil || was.Data == nil {
		return nil
	}
	if now, doubt := x.Replay(later, page, raw); doubt == nil {
		return x.Differing(was.Data, now.Data)
	}
	fs, verdicts := x.nearest(later, x.scopeOf(page), raw)
	for i, l := range x.leaves {
		if got := verdicts[i]; fs != nil && (got.split || got.state == found && got.value != nil && !alike(got.value, l.of(was.Data))) {
			fields = append(fields, l.name)
		}
	}
	return fields
}

// Only returns the sample as one that speaks of the given fields alone.
func (x *Extractor) Only(s Sample, fields []string) Sample {
	s.Unknown = nil
	for _, l := range x.leaves {
		if !slices.Contains(fields, l.name) {
			s.Unknown = append(s.Unknown, l.name)
		}
	}
	return s
}

// Flipped returns the values of a page that the recipe can read only if day and month
// have changed places, with the fields that this is about. For any other page it returns nil.
func (x *Extractor) Flipped(r *Recipe, page *dom.Page, raw bool) (data any, fields []string) {
	families := slices.Collect(r.families())
	_, doubt := x.readFamilies(families, x.scopeOf(page), raw)
	if doubt == nil || doubt.guess == nil {
		return nil, nil
	}
	s := x.scopeOf(page)
	s.flipped = true
	reading, still := x.readFamilies(families, s, raw)
	if still != nil {
		return nil, nil
	}
	return reading.Data, x.Differing(doubt.guess, reading.Data)
}

// Upholds reports whether a recipe makes of a sample's page what the sample says, however unsure it is.
func (x *Extractor) Upholds(r *Recipe, s Sample) bool {
	if x.isEmpty(s.Data) {
		return true
	}
	raw := s.Rendered == nil
	_, verdicts := x.nearest(r, x.scopeOf(s.page(raw)), raw)
	for i, l := range x.leaves {
		if !slices.Contains(s.Unknown, l.name) && !(stance{partial: s.Origin == FromExample}).bearsOut(verdicts[i].value, l.of(s.Data)) {
			return false
		}
	}
	return true
}

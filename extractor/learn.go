package extractor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rote/rote/dom"
)

// Origin says who gave a sample's values.
type Origin string

// The origins of a sample.
const (
	// FromModel is the model's answer, which may be wrong.
	FromModel Origin = "model"
	// FromExample is a person's, which outranks the model's and needs no confirming.
	FromExample Origin = "example"
	// FromReplay is what the rendered page replayed to. It teaches only how to read the raw HTML.
	FromReplay Origin = "replay"
	// FromValues is what a page's own values prove, as a 24 proves that it is no month.
	FromValues Origin = "values"
)

// Sample is a page with its values.
type Sample struct {
	Origin Origin `json:"origin"`
	// Rendered is the page from the browser, and Raw from its HTML. One may be nil.
	Rendered *dom.Page `json:"rendered,omitempty"`
	Raw      *dom.Page `json:"raw,omitempty"`
	// Data is nil if the page holds no record.
	Data any `json:"data"`
	// Why is the caller's word for why the page holds no record.
	Why string `json:"why,omitempty"`
	// Quotes holds, by field, the words that the model took a value from.
	Quotes map[string]string `json:"quotes,omitempty"`
	// Unknown lists the fields that Data says nothing about.
	Unknown []string `json:"unknown,omitempty"`
	// Confirmed lists the fields in which the model's answer is no slip, since other pages bear it out.
	Confirmed []string `json:"confirmed,omitempty"`
	// Replaces lists the fields about which earlier samples of the same page no longer count.
	Replaces []string `json:"replaces,omitempty"`
	// Retired is set on a sample from before a failed audit. It vouches for nothing.
	Retired bool `json:"-"`
	// Family is the group of samples that it is learned with. See [Extractor.FamilyFor].
	Family int `json:"-"`
}

// URL returns the address of the sample's page.
func (s Sample) URL() string { return cmp.Or(s.Rendered, s.Raw).URL() }

func (s Sample) page(raw bool) *dom.Page {
	if raw {
		return s.Raw
	}
	return s.Rendered
}

// stalledAfter is how many of the latest samples, if all are unreadable, show that more will not help.
const stalledAfter = 6

// Learn works out each family that has samples among those given, oldest first, from them alone. Of the earlier recipe,
// which may be nil, it keeps the other families and what has no samples: what was imported, and the proof for plain
// HTTP.
func (x *Extractor) Learn(samples []Sample, earlier *Recipe) *Recipe {
	r := &Recipe{cmp.Or(earlier, &Recipe{}).r}
	r.r.Format, r.r.Families = recipeFormat, slices.Clone(r.r.Families)
	byFamily := map[int][]Sample{}
	for _, s := range withoutReplaced(samples) {
		byFamily[s.Family] = append(byFamily[s.Family], s)
	}
	careful := *x
	careful.noModel = false
	for _, id := range slices.Sorted(maps.Keys(byFamily)) {
		for len(r.r.Families) <= id {
			r.r.Families = append(r.r.Families, &family{})
		}
		r.r.Families[id] = careful.fitFamily(&r.r.rawProof, r.r.Families[id], byFamily[id])
	}

	unread := 0
	for _, s := range slices.Backward(samples) {
		if s.Raw == nil || s.Origin != FromReplay || s.Retired || s.Raw.IsData() {
			continue
		}
		_, doubt := x.readFields(r.r.Families[s.Family].Raw, x.scopeOf(s.Raw))
		if doubt == nil && subset(s.Raw.ScriptShapes(), r.r.Scripts) {
			break
		}
		unread++
	}
	r.r.RawStalled = unread >= stalledAfter
	return r
}

func withoutReplaced(samples []Sample) []Sample {
	samples = slices.Clone(samples)
	for i, later := range samples {
		for j, s := range samples[:i] {
			if later.Replaces != nil && s.URL() == later.URL() {
				samples[j].Unknown = slices.Concat(s.Unknown, later.Replaces)
			}
		}
	}
	return samples
}

func (x *Extractor) fitFamily(p *rawProof, earlier *family, samples []Sample) *family {
	f := &family{EmptyPages: append(x.fitEmptyPages(samples, false), x.fitEmptyPages(samples, true)...)}
	if samples[len(samples)-1].dataPage() != nil {
		if f.Raw = x.fitPaths(samples); slices.ContainsFunc(samples, func(s Sample) bool { return !x.isEmpty(s.Data) }) {
			f.EmptyPages = except(f.EmptyPages, func(e emptyPage) bool { return e.Empty }) // a path tells an empty list better
		}
		return f
	}
	f.Rendered = x.fit(except(samples, func(s Sample) bool { return s.Rendered == nil || s.Origin == FromReplay }), false)
	x.learnRaw(p, f, earlier, samples)
	return f
}

// fit learns the fields from the samples that have a record, and the context guard from all samples.
func (x *Extractor) fit(all []Sample, raw bool) *fields {
	samples := except(all, func(s Sample) bool { return x.isEmpty(s.Data) })
	if len(samples) == 0 {
		return nil
	}
	all = slices.Concat(samples, except(all, func(s Sample) bool { return !x.isEmpty(s.Data) }))
	wholes := make([]observation, len(all))
	for i, s := range all {
		page, example := pageScope(s.page(raw)), s.Origin == FromExample
		page.figures = map[dom.Node][]figure{}
		wholes[i] = observation{scope: page, want: s.Data, confidence: confidence{
			example: example || s.Origin == FromValues, partial: example, certain: s.Origin != FromModel, retired: s.Retired,
		}}
	}
	unknown := func(i int, l *leaf) bool { return slices.Contains(all[i].Unknown, l.name) }
	fs := fitFields(x.leaves, wholes[:len(samples)], func(i int, l *leaf, o *observation) bool {
		o.quote, o.certain = samples[i].Quotes[l.name], o.certain || slices.Contains(samples[i].Confirmed, l.name)
		o.unknown = l.unknownColumns(samples[i].Unknown)
		return !unknown(i, l)
	})
	fs.distrustOrderDependent(x.leaves, wholes[:len(samples)])
	fs.Context = fitContextGuard(x.leaves, &fs, wholes, unknown)
	fs.Varying, fs.Filled = x.fieldStats(samples, raw)
	fs.Profiles = map[string]valueProfile{}
	for _, s := range except(samples, func(s Sample) bool { return s.Retired }) {
		x.addToProfiles(fs.Profiles, x.profilesOf(s.Data))
	}
	return &fs
}

// isEmpty reports whether data has no value at all.
func (x *Extractor) isEmpty(data any) bool {
	return !slices.ContainsFunc(x.leaves, func(l *leaf) bool { return l.of(data) != nil })
}

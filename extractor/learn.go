package extractor

import (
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
	// FromReplay is what the rendered page replayed to. It teaches only how to
	// read the raw HTML.
	FromReplay Origin = "replay"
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
	// Retired is set on a sample from before a failed audit. It vouches for nothing.
	Retired bool `json:"-"`
}

const (
	// maxScripts bounds the shapes that a recipe keeps, for sites where every
	// page's scripts are new.
	maxScripts = 2000
	// stalledAfter is how many of the latest samples, if all are unreadable, show
	// that more will not help.
	stalledAfter = 6
)

// Learn works out a recipe from samples, oldest first. Of the earlier recipe,
// which may be nil, it keeps only what has no samples: what was imported, and
// the scripts that were proved harmless.
func (x *Extractor) Learn(samples []Sample, earlier *Recipe) *Recipe {
	r := &Recipe{recipe{Format: recipeFormat}}
	if earlier != nil {
		r.r.Imported, r.r.Scripts = earlier.r.Imported, earlier.r.Scripts
	}
	r.r.Blanks = append(x.fitBlanks(samples, false), x.fitBlanks(samples, true)...)
	var rendered []Sample
	for _, s := range samples {
		if s.Rendered != nil && s.Origin != FromReplay {
			rendered = append(rendered, s)
		}
	}
	r.r.Rendered = x.fit(rendered, false)
	x.learnRaw(r, samples)

	unread := 0
	for _, s := range slices.Backward(samples) {
		if s.Raw == nil || s.Origin != FromReplay || s.Retired {
			continue
		}
		if _, doubt := x.Replay(r, s.Raw, true); doubt == nil {
			break
		}
		unread++
	}
	r.r.RawStalled = unread >= stalledAfter
	return r
}

// learnRaw holds the raw HTML to what the rendered page says. One miss is enough
// to drop a locator here, because the model's slips have been sifted out.
func (x *Extractor) learnRaw(r *Recipe, samples []Sample) {
	var raw []Sample
	var meddling []uint32
	for _, s := range samples {
		if s.Raw == nil || x.isEmpty(s.Data) {
			continue
		}
		if s.Rendered != nil && s.Origin == FromModel {
			reading, doubt := x.Replay(r, s.Rendered, false)
			if doubt != nil {
				continue
			}
			s.Data, s.Origin = reading.Data, FromReplay
		}
		if raw = append(raw, s); s.Retired {
			continue
		}
		if x.holdsAll(s.Raw, s) {
			r.r.Scripts = union(r.r.Scripts, s.Raw.ScriptShapes())
		} else {
			meddling = union(meddling, s.Raw.ScriptShapes())
		}
	}
	r.r.Meddling = slices.DeleteFunc(meddling, r.r.proved)
	// A page with an unproved script goes to the browser whatever the locators say.
	raw = slices.DeleteFunc(raw, func(s Sample) bool { return r.r.unproved(s.Raw) })
	r.r.Raw = x.fit(raw, true)
}

func (r *recipe) proved(shape uint32) bool { return has(r.Scripts, shape) }

func (r *recipe) unproved(page *dom.Page) bool {
	return slices.ContainsFunc(page.ScriptShapes(), func(shape uint32) bool { return !r.proved(shape) })
}

func union(a, b []uint32) []uint32 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// holdsAll reports whether the page spells out each of the sample's values, or
// the first of a list.
func (x *Extractor) holdsAll(page *dom.Page, s Sample) bool {
	whole := pageScope(page)
	return !slices.ContainsFunc(x.leaves, func(l *leaf) bool {
		want, shape := firstValue(l, l.of(s.Data))
		return want != nil && !l.isChoice() && !slices.Contains(s.Unknown, l.name) && len(groundsOf(l, shape, want, whole)) == 0
	})
}

func (x *Extractor) fit(samples []Sample, raw bool) *fields {
	samples = slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return x.isEmpty(s.Data) })
	if len(samples) == 0 {
		return nil
	}
	wholes := make([]observation, len(samples))
	for i, s := range samples {
		example := s.Origin == FromExample
		wholes[i] = observation{scope: pageScope(s.page(raw)), want: s.Data, stance: stance{
			example: example, partial: example, certain: s.Origin != FromModel, retired: s.Retired,
		}}
	}
	fs := fitFields(x.leaves, wholes, func(i int, l *leaf, o *observation) bool {
		o.quote = samples[i].Quotes[l.name]
		return !slices.Contains(samples[i].Unknown, l.name)
	})
	fs.Lively, fs.Filled = x.habits(samples, raw)
	return &fs
}

// isEmpty reports whether data has no value at all.
func (x *Extractor) isEmpty(data any) bool {
	return !slices.ContainsFunc(x.leaves, func(l *leaf) bool { return l.of(data) != nil })
}

// Prove says what to do about a page whose raw HTML could not be replayed
// although its rendered form gave data. If only its scripts were new, proved is
// the recipe that allows them. If the raw page may teach something, worthwhile
// is set, and the caller should learn from it as a sample FromReplay.
func (x *Extractor) Prove(r *Recipe, raw *dom.Page, data any) (proved *Recipe, worthwhile bool) {
	if _, doubt := x.Replay(r, raw, true); doubt == nil || x.isEmpty(data) || !r.MayProve(raw) {
		return nil, false
	}
	proved = &Recipe{r.r}
	proved.r.Scripts = union(r.r.Scripts, raw.ScriptShapes())
	if reading, doubt := x.Replay(proved, raw, true); doubt == nil && same(reading.Data, data) {
		return proved, false
	}
	return nil, true
}

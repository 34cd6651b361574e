package extractor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/rote/rote/internal/xhr"
)

// recipeFormat changes when an older rote could misread a recipe.
const recipeFormat = 2

// Recipe is what has been learned about one task on one site. It holds no answers, and never changes once made. A nil
// Recipe knows nothing.
type Recipe struct{ r recipe }

type recipe struct {
	Format   int       `json:"format"`
	Families []*family `json:"families,omitempty"`
	rawProof
	// Pins is set in the recipe for a task's pinned fields, which has no families.
	Pins *pinMemory `json:"pins,omitempty"`
	// RawStalled is set once more samples have stopped helping to read raw HTML.
	RawStalled bool `json:"raw_stalled,omitempty"`
	// Unchecked is set if it must be worked out again, as one of format 1 must.
	Unchecked bool `json:"unchecked,omitempty"`
	// Requests holds the proofs for reading pages from their scripts' requests, by who loads them.
	Requests map[string]*xhr.Proof `json:"requests,omitempty"`
	// AllScripts is set once leaving out other sites' scripts has changed a value.
	AllScripts bool `json:"all_scripts,omitempty"`
	// Imported came without its samples. It reads what the rest cannot.
	Imported *recipe `json:"imported,omitempty"`
	// Shared stands alone, in the recipe for a task's sites in general.
	Shared *sharedRecipe `json:"shared,omitempty"`
}

// MarshalJSON writes the recipe with its format version.
func (r *Recipe) MarshalJSON() ([]byte, error) { return json.Marshal(r.r) }

// UnmarshalJSON reads a recipe of this or an earlier format, and checks it.
func (r *Recipe) UnmarshalJSON(data []byte) error {
	var head struct{ Format int }
	err := json.Unmarshal(data, &head)
	switch {
	case err != nil:
		return fmt.Errorf("not a recipe: %w", err)
	case head.Format < 1:
		return errors.New(`not a recipe: it has no "format"`)
	case head.Format > recipeFormat:
		return fmt.Errorf("the recipe has format %d, and this rote reads up to %d: upgrade rote", head.Format, recipeFormat)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	if head.Format == 1 {
		var old formatOne
		err = decoder.Decode(&old)
		r.r = *old.recipe()
	} else {
		err = decoder.Decode(&r.r)
	}
	if err != nil {
		return fmt.Errorf("not a recipe: %w", err)
	}
	if err := r.shared().validate(); err != nil {
		return fmt.Errorf("the recipe is damaged: %w", err)
	}
	for f := range r.families() {
		if f == nil {
			return errors.New("the recipe is damaged: a family is empty")
		}
		if err := errors.Join(f.Rendered.validate(), f.Raw.validate()); err != nil {
			return fmt.Errorf("the recipe is damaged: %w", err)
		}
	}
	return nil
}

// Imported returns r as a recipe whose samples are elsewhere. Learning then adds to it, where it would otherwise start
// over. It brings no requests along, so a file cannot make rote send any.
func (r *Recipe) Imported() *Recipe {
	if r.r.Shared != nil { // it rests on no samples
		return &Recipe{recipe{Format: recipeFormat, Shared: r.r.Shared}}
	}
	return &Recipe{recipe{Format: recipeFormat, Imported: &r.WithoutRequests().r}}
}

// ReadsRaw reports whether a page's HTML is worth fetching for Extractor.Replay.
func (r *Recipe) ReadsRaw() bool {
	return anyOf(r.families(), func(f *family) bool { return f.Raw.trusted() || f.isData() && len(f.EmptyPages) > 0 })
}

// ReadsRendered reports whether a rendered page could be replayed, or known for one with no record.
func (r *Recipe) ReadsRendered() bool {
	return anyOf(r.families(), func(f *family) bool {
		return f.Rendered.trusted() || len(f.EmptyPages) > 0 && !f.isData()
	})
}

// HasRendered reports whether any rendered page has been learned from.
func (r *Recipe) HasRendered() bool {
	return anyOf(r.families(), func(f *family) bool { return f.Rendered != nil })
}

// families yields the recipe's own families, and then those that were imported.
func (r *Recipe) families() iter.Seq[*family] {
	return func(yield func(*family) bool) {
		if r == nil {
			return
		}
		for part := &r.r; part != nil; part = part.Imported {
			for _, f := range part.Families {
				if !yield(f) {
					return
				}
			}
		}
	}
}

// trusted reports whether there is a way to read every field.
func (fs *fields) trusted() bool {
	if fs != nil && fs.Paths != nil {
		return fs.Paths.Fields.trusted()
	}
	return fs != nil && !anyOf(maps.Values(fs.ByName), func(f *field) bool {
		return f.Absent == nil && !slices.ContainsFunc(f.Layouts, func(lay *layout) bool { return lay.Trusted })
	})
}

// validate refuses what replay could not run.
func (fs *fields) validate() error {
	if fs == nil {
		return nil
	}
	if fs.Paths != nil {
		return fs.Paths.validate()
	}
	if fs.Context != nil && slices.Contains(slices.Collect(maps.Values(fs.Context.Slots)), nil) {
		return errors.New("a slot is empty")
	}
	for name, f := range fs.ByName {
		if f == nil {
			return fmt.Errorf("the field %q is empty", name)
		}
		for _, lay := range f.Layouts {
			if err := lay.validate(); err != nil {
				return fmt.Errorf("the field %q: %w", name, err)
			}
		}
	}
	return nil
}

func (lay *layout) validate() error {
	if lay == nil || (len(lay.Locations) == 0) == (lay.Records == nil) {
		return errors.New("a layout needs places or records")
	}
	if lay.ListGuard != nil && slices.Contains(slices.Collect(maps.Values(lay.ListGuard.Figures)), nil) {
		return errors.New("a figure has no range")
	}
	if lay.Records != nil {
		return errors.Join(validateSelectors(lay.Records.Selectors), lay.Records.validate())
	}
	for _, loc := range lay.Locations {
		if loc == nil || len(loc.Parsers) == 0 {
			return errors.New("a place has no reader")
		}
		for _, p := range loc.Parsers {
			if _, known := styleNames[p.Style]; (p.As == asDate || p.As == asTime) && (!known || len(p.Style) != len("dmy")) {
				return fmt.Errorf("%q is no order for a date", p.Style)
			}
		}
		if err := validateSelectors(loc.Selectors); err != nil {
			return err
		}
	}
	return nil
}

func validateSelectors(selectors []selector) error {
	if len(selectors) == 0 {
		return errors.New("a layout has no finder")
	}
	lacksPath := func(s selector) bool { return len(s.Path) == 0 && (s.Above || s.Prefix+s.Column+s.Row == "") }
	if slices.ContainsFunc(selectors, lacksPath) {
		return errors.New("a finder has no path")
	}
	return nil
}

// Outdated reports whether the recipe was learned by an earlier release, or is Invalidated. It replays nothing until it
// has been learned again from its samples.
func (r *Recipe) Outdated() bool { return r != nil && r.r.Unchecked }

// Emptied returns the recipe less all that samples have taught it, to learn it again from them.
func (r *Recipe) Emptied() *Recipe {
	return &Recipe{recipe{Format: recipeFormat, Imported: cmp.Or(r, &Recipe{}).r.Imported, AllScripts: r.NeedsAllScripts()}}
}

// Invalidated returns the recipe as one that has yet to be learned again, since it has lost samples.
func (r *Recipe) Invalidated() *Recipe {
	undone := r.Emptied()
	undone.r.Unchecked = true
	return undone
}

// Retired returns the recipe less what no sample vouches for: what was imported, and the proofs for plain HTTP.
func (r *Recipe) Retired() *Recipe {
	if r == nil {
		return nil
	}
	return &Recipe{recipe{Format: recipeFormat, Families: r.r.Families, AllScripts: r.NeedsAllScripts()}}
}

package extractor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
)

// recipeFormat changes when an older rote could misread a recipe.
const recipeFormat = 2

// Recipe is what has been learned about one task on one site. It holds no
// answers, and never changes once made. A nil Recipe knows nothing.
type Recipe struct{ r recipe }

type recipe struct {
	Format   int       `json:"format"`
	Families []*family `json:"families,omitempty"`
	proof
	// RawStalled is set once more samples have stopped helping to read raw HTML.
	RawStalled bool `json:"raw_stalled,omitempty"`
	// Unchecked is set if it must be worked out again, as one of format 1 must.
	Unchecked bool `json:"unchecked,omitempty"`
	// Imported came without its samples. It reads what the rest cannot.
	Imported *recipe `json:"imported,omitempty"`
}

// MarshalJSON writes the recipe with its format version.
func (r *Recipe) MarshalJSON() ([]byte, error) { return json.Marshal(r.r) }

// UnmarshalJSON reads a recipe of this or an earlier format, and checks it.
func (r *Recipe) UnmarshalJSON(data []byte) error {
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err != nil {
		return fmt.Errorf("not a recipe: %w", err)
	}
	if head.Format < 1 {
		return errors.New(`not a recipe: it has no "format"`)
	}
	if head.Format > recipeFormat {
		return fmt.Errorf("the recipe has format %d, and this rote reads up to %d: upgrade rote", head.Format, recipeFormat)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	decoder.DisallowUnknownFields()
	var err error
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
	for f := range r.families() {
		if f == nil {
			return errors.New("the recipe is damaged: a family is empty")
		}
		if err := errors.Join(f.Rendered.check(), f.Raw.check()); err != nil {
			return fmt.Errorf("the recipe is damaged: %w", err)
		}
	}
	return nil
}

// Imported returns r as a recipe whose samples are elsewhere. Learning then
// adds to it, where it would otherwise start over.
func (r *Recipe) Imported() *Recipe {
	return &Recipe{recipe{Format: recipeFormat, Imported: &r.r}}
}

// ReadsRaw reports whether a page's HTML is worth fetching for Extractor.Replay.
func (r *Recipe) ReadsRaw() bool { return r.any(func(f *family) bool { return f.Raw.trusted() }) }

// ReadsRendered reports whether a rendered page could be replayed, or known for
// one with no record.
func (r *Recipe) ReadsRendered() bool {
	return r.any(func(f *family) bool { return f.Rendered.trusted() || len(f.Blanks) > 0 })
}

// HasRendered reports whether any rendered page has been learned from.
func (r *Recipe) HasRendered() bool { return r.any(func(f *family) bool { return f.Rendered != nil }) }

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

func (r *Recipe) any(is func(*family) bool) bool {
	for f := range r.families() {
		if is(f) {
			return true
		}
	}
	return false
}

// trusted reports whether there is a way to read every field.
func (fs *fields) trusted() bool {
	if fs == nil {
		return false
	}
	for _, f := range fs.ByName {
		trusted := f.Absent != nil
		for _, lay := range f.Layouts {
			trusted = trusted || lay.Trusted
		}
		if !trusted {
			return false
		}
	}
	return true
}

// check refuses what replay could not run.
func (fs *fields) check() error {
	if fs == nil {
		return nil
	}
	if fs.Around != nil && slices.Contains(slices.Collect(maps.Values(fs.Around.Slots)), nil) {
		return errors.New("a slot is empty")
	}
	for name, f := range fs.ByName {
		if f == nil {
			return fmt.Errorf("the field %q is empty", name)
		}
		for _, lay := range f.Layouts {
			if err := lay.check(); err != nil {
				return fmt.Errorf("the field %q: %w", name, err)
			}
		}
	}
	return nil
}

func (lay *layout) check() error {
	if lay == nil || (len(lay.Places) == 0) == (lay.Records == nil) {
		return errors.New("a layout needs places or records")
	}
	if lay.Bounds != nil && slices.Contains(slices.Collect(maps.Values(lay.Bounds.Figures)), nil) {
		return errors.New("a figure has no range")
	}
	if lay.Records != nil {
		return errors.Join(checkFinders(lay.Records.Finders), lay.Records.check())
	}
	for _, p := range lay.Places {
		if p == nil || len(p.Readers) == 0 {
			return errors.New("a place has no reader")
		}
		for _, r := range p.Readers {
			if _, known := styleNames[r.Style]; (r.As == asDate || r.As == asTime) && (!known || len(r.Style) != len("dmy")) {
				return fmt.Errorf("%q is no order for a date", r.Style)
			}
		}
		if err := checkFinders(p.Finders); err != nil {
			return err
		}
	}
	return nil
}

func checkFinders(finders []finder) error {
	if len(finders) == 0 {
		return errors.New("a layout has no finder")
	}
	for _, f := range finders {
		if len(f.Path) == 0 && (f.Above || f.Starts+f.Column+f.Row == "") {
			return errors.New("a finder has no path")
		}
	}
	return nil
}

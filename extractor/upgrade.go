package extractor

import "slices"

// formatOne is a recipe as it was stored before it had families. It kept only some of
// the readings that fitted its samples, and nothing of what stood around a record.
type formatOne struct {
	Format int `json:"format"`
	family
	proof
	RawStalled bool       `json:"raw_stalled"`
	Imported   *formatOne `json:"imported"`
}

func (old *formatOne) recipe() *recipe {
	if old == nil {
		return nil
	}
	old.Rendered.waiveLaterTraits()
	old.Raw.waiveLaterTraits()
	return &recipe{Format: recipeFormat, Families: []*family{&old.family}, proof: old.proof, RawStalled: old.RawStalled, Unchecked: true, Imported: old.Imported.recipe()}
}

// waiveLaterTraits keeps the kinds of trait that format 1 did not record from counting as new.
func (fs *fields) waiveLaterTraits() {
	if fs == nil || fs.check() != nil {
		return
	}
	for _, f := range fs.ByName {
		for _, lay := range f.Layouts {
			if lay.Records != nil {
				lay.Records.waiveLaterTraits()
			}
			for _, p := range lay.Places {
				for _, kind := range []string{nestingTrait, spreadTrait, outsideTrait, amongTrait, cutTrait, codeTrait, itemTrait} {
					p.vary(kind)
				}
			}
		}
	}
}

// Outdated reports whether the recipe was worked out by an earlier release, or is Undone.
// It replays nothing until it has been learned again from its samples.
func (r *Recipe) Outdated() bool { return r != nil && r.r.Unchecked }

// Emptied returns the recipe less all that samples have taught it, to learn it again from them.
func (r *Recipe) Emptied() *Recipe {
	empty := &Recipe{recipe{Format: recipeFormat}}
	if r != nil {
		empty.r.Imported = r.r.Imported
	}
	return empty
}

// Undone returns the recipe as one that has yet to be learned again, since it has lost samples.
func (r *Recipe) Undone() *Recipe {
	undone := r.Emptied()
	undone.r.Unchecked = true
	return undone
}

// Retired returns the recipe less what no sample vouches for: what was imported, and
// the proof for plain HTTP.
func (r *Recipe) Retired() *Recipe {
	if r == nil {
		return nil
	}
	return &Recipe{recipe{Format: recipeFormat, Families: r.r.Families}}
}

// uncheckedChoice returns the first field whose value rests on a choice that may have had
// rivals: a cut at a bare mark, a count among like places, or a list that could be filtered.
// An earlier release's recipe that came without samples reads only pages that have none.
func (fs *fields) uncheckedChoice(leaves []*leaf, evidence []Evidence) *Doubt {
	for _, l := range leaves {
		at := slices.IndexFunc(evidence, func(e Evidence) bool { return e.Field == l.name })
		if at < 0 || evidence[at].Layout < 0 {
			continue
		}
		if l.wish.filters && l.isList() || fs.ByName[l.name].Layouts[evidence[at].Layout].restsOnChoice() {
			return &Doubt{Field: l.name, Reason: "it was learned by an earlier release, which did not keep the other readings that fitted"}
		}
	}
	return nil
}

func (lay *layout) restsOnChoice() bool {
	if lay.finders()[0].kind() == byPosition {
		return true
	}
	if lay.Records != nil {
		for _, f := range lay.Records.ByName {
			if slices.ContainsFunc(f.Layouts, (*layout).restsOnChoice) {
				return true
			}
		}
		return false
	}
	c := lay.Places[0].Readers[0].Cut
	return c != nil && (c.Before.Text != "" && !hasWord(c.Before.Text) || c.After.Nth < 0)
}

package extractor

import (
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// Any place that has held the value on every sample may be the right one, so a layout
// keeps them all, up to maxPlaces. Past the first few they are there only to object,
// which takes one finder each.
const (
	maxPlaces  = 12
	fullPlaces = 3
	maxReaders = 12
	maxPicks   = 4
)

// places turns a group's candidates into places, best first.
func (p *pool) places(g *group) []*place {
	// Texts that are each seen once fit any values, so only the least vague count.
	least := slices.MinFunc(g.members, func(a, b *candidate) int { return a.vagueness - b.vagueness }).vagueness
	vague := func(c *candidate) bool { return c.vagueness > least }
	g.members, g.witnesses = slices.DeleteFunc(g.members, vague), slices.DeleteFunc(g.witnesses, vague)
	spots := bySpot(g.members, g.hits, p.all)
	var places []*place
	var taken []*candidate
	add := func(spot []*candidate) *place {
		hits := spot[0].hits.Intersection(g.hits)
		if slices.ContainsFunc(taken, func(other *candidate) bool { return p.wraps(other, spot[0], hits) }) {
			return &place{}
		}
		pl := p.place(spot, hits, g.rest)
		places, taken = append(places, pl), append(taken, spot[0])
		return pl
	}
	full := 0
	first, _ := g.hits.NextSet(0)
	for i, spot := range spots {
		if len(places) == maxPlaces {
			break
		}
		frail := !slices.ContainsFunc(spot, func(c *candidate) bool { return c.kind() != byPosition }) ||
			spot[0].inProse || spot[0].reader.Cut.weak() || spot[0].reader.Cut != nil && spots[0][0].reader.Cut == nil
		mentions := slices.ContainsFunc(spot, func(c *candidate) bool { return c.mentions(p.all, int(first)) })
		if i > 0 && frail && !mentions && isWording(asList(p.all[first].want)[0]) && p.varies(g.hits) {
			continue
		}
		// While every sample has had the same value, no place is better known than another.
		if pl := add(spot); pl.Finders != nil && i > 0 && (frail || full >= fullPlaces) && p.varies(g.hits) {
			pl.Frail, pl.Finders, pl.familiar = true, pl.Finders[:1], familiar{}
		} else if pl.Finders != nil {
			full++
		}
	}
	for _, spot := range bySpot(g.witnesses, g.hits, p.all) {
		if full < fullPlaces {
			add(spot).Witness = true
			full++
		}
	}
	return places
}

// mentions reports whether a frail locator of words could be the one that is meant: it is in
// sight, and finds them whole or after other words. The rest are copies that it cuts by luck.
func (c *candidate) mentions(all []observation, i int) bool {
	return visible(c.in(all, i)[0], all[i].scope) && c.source.Attr == "" && (c.reader.Cut == nil || hasWord(c.reader.Cut.After.Text))
}

// wraps reports whether one of two candidates finds a wrapper of what the other does on
// every observation. That is no second opinion.
func (p *pool) wraps(a, b *candidate, hits *bitset.BitSet) bool {
	for i := range hits.EachSet() {
		m, n := a.in(p.all, int(i)), b.in(p.all, int(i))
		if len(m) == 0 || a.source.Attr != b.source.Attr || !m[0].Contains(n[0]) && !n[0].Contains(m[0]) {
			return false
		}
	}
	return true
}

func (p *pool) varies(hits *bitset.BitSet) bool {
	first, _ := hits.NextSet(0)
	for i := range hits.EachSet() {
		if !same(p.all[i].want, p.all[first].want) {
			return true
		}
	}
	return false
}

// bySpot groups the candidates that read the same text of the same nodes. Spots
// that only counting can find, and those in running text, come last.
func bySpot(candidates []*candidate, hits *bitset.BitSet, all []observation) [][]*candidate {
	var spots [][]*candidate
	for _, c := range candidates {
		at := slices.IndexFunc(spots, func(spot []*candidate) bool {
			if spot[0].source != c.source || spot[0].key != c.key || spot[0].reader.As != c.reader.As {
				return false
			}
			for i := range hits.EachSet() {
				if !slices.Equal(spot[0].in(all, int(i)), c.in(all, int(i))) {
					return false
				}
			}
			return true
		})
		if at < 0 {
			at, spots = len(spots), append(spots, nil)
		}
		spots[at] = append(spots[at], c)
	}
	counted := func(spot []*candidate) int {
		if !spot[0].inProse && slices.ContainsFunc(spot, func(c *candidate) bool { return c.kind() != byPosition }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(spots, func(a, b []*candidate) int { return a[0].rank + 3*counted(a) - b[0].rank - 3*counted(b) })
	return spots
}

func (p *pool) place(spot []*candidate, hits, rest *bitset.BitSet) *place {
	pl := &place{Finders: chooseFinders(p.leaf, spot, p.all, hits), Source: spot[0].source, Readers: chooseReaders(spot)}
	var met, twinned [][]trait
	var sums []trait
	texts, forms, labelIsValue := map[string]bool{}, map[string]bool{}, false
	shown := 0
	for i := range hits.EachSet() {
		o := p.all[i]
		got := pl.look(p.leaf, o.scope)
		if got.state != found {
			continue
		}
		if !p.leaf.isChoice() && !visible(got.nodes[0], o.scope) && unshown(got, o.scope) == nil {
			shown++
		}
		if traits := traitsOf(p.leaf, pl, got, o.scope); !o.example && hasTwin(got, o.scope) {
			twinned = append(twinned, traits)
		} else {
			met = append(met, traits)
		}
		texts[got.text], forms[form(got.text)] = true, true
		sums = appendDiscounts(sums, got, o.scope, true)
		labelIsValue = labelIsValue || holdsText(o.record, pl.label(p.leaf, got, o.scope))
	}
	pl.Shown = 2*shown > int(hits.Count())
	// A page on which a neighbour says the same may be right by chance, so it takes several.
	if len(twinned) >= hitsToTrust || len(met) == 0 {
		met = append(met, twinned...)
	}
	var steady []string
	if pl.Finders[0].kind() == byPosition {
		steady = []string{ownTrait} // nothing else tells that counting has led to the same thing in another layout
	}
	if pl.familiar = familiarWith(met, steady...); labelIsValue {
		pl.vary(labelTrait)
	}
	pl.meet(sums)
	others := map[string][]any{}
	for i := range rest.EachSet() {
		o := p.all[i]
		got := pl.look(p.leaf, o.scope)
		if o.retired || len(got.nodes) == 0 || texts[got.text] || got.state == found && alike(got.value, o.want) {
			continue
		}
		// Once items that were left out have been wanted, their like outside the list is always asked about.
		if list, _ := o.want.([]any); got.state == found && p.leaf.isList() && len(list) > len(asList(got.value)) {
			pl.forget(traitsOf(p.leaf, pl, got, o.scope), outsideTrait)
		}
		key := form(got.text)
		others[key] = append(others[key], o.want)
		agree := !slices.ContainsFunc(others[key], func(v any) bool { return !same(v, o.want) })
		obvious := o.want == nil && (got.state == unreadable || isPlaceholder(key)) || o.example
		switch {
		case !pl.knows(trait{labelTrait, form(pl.label(p.leaf, got, o.scope))}): // it has found some other value
		case agree && len(got.nodes) == 1 && (obvious || len(others[key]) > 1) && (key == got.text || o.want == nil && !forms[key]):
			if pl.Means == nil {
				pl.Means = map[string]any{}
			}
			pl.Means[key], pl.Disputed = o.want, slices.DeleteFunc(pl.Disputed, func(text string) bool { return text == got.text })
			got.value = o.want
			pl.meet(traitsOf(p.leaf, pl, got, o.scope))
		case got.state == found:
			delete(pl.Means, key)
			pl.Disputed = append(pl.Disputed, got.text)
		}
	}
	return pl
}

// holdsText reports whether text is one of the values in data. Such a text is
// not a label, however well it sits before another value.
func holdsText(data any, text string) bool {
	switch data := data.(type) {
	case string:
		return text != "" && (data == text || len(data) > 3 && strings.Contains(text, data))
	case map[string]any:
		for _, v := range data {
			if holdsText(v, text) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(data, func(v any) bool { return holdsText(v, text) })
	}
	return false
}

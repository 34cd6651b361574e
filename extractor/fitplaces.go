package extractor

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// How many places a layout keeps. While every sample has had the same value,
// any place that shows it may be the right one.
const (
	maxPlaces         = 3
	maxConstantPlaces = 10
	maxReaders        = 6
)

// places turns a group's candidates into places, best first.
func (p *pool) places(g *group) []*place {
	// Texts that are each seen once fit any values, so only the least vague count.
	least := slices.MinFunc(g.members, func(a, b *candidate) int { return a.vagueness - b.vagueness }).vagueness
	vague := func(c *candidate) bool { return c.vagueness > least }
	g.members, g.witnesses = slices.DeleteFunc(g.members, vague), slices.DeleteFunc(g.witnesses, vague)
	spots := bySpot(g.members, g.hits, p.all)
	limit := maxConstantPlaces
	if p.varies(g.hits) {
		limit = maxPlaces
	}
	var places []*place
	var taken []*candidate
	add := func(spot []*candidate, witness bool) {
		c, hits := spot[0], spot[0].hits.Intersection(g.hits)
		first, _ := hits.NextSet(0)
		n := c.in(p.all, int(first))[0]
		for _, other := range taken {
			// A wrapper of a place is not a second opinion.
			if m := other.in(p.all, int(first)); len(m) > 0 && other.source.Attr == c.source.Attr && (m[0].Contains(n) || n.Contains(m[0])) {
				return
			}
		}
		pl := p.place(spot, hits, g.rest)
		pl.Witness = witness
		places, taken = append(places, pl), append(taken, c)
	}
	for i, spot := range spots {
		// Past the first, a place that is known only by counting costs more in
		// false alarms than it catches.
		frail := spot[0].kind() == byPosition && !slices.ContainsFunc(spot, func(c *candidate) bool { return c.kind() != byPosition }) ||
			spot[0].inProse || spot[0].reader.Cut.weak() || spot[0].reader.Cut != nil && spots[0][0].reader.Cut == nil
		if len(places) < limit && (i == 0 || !frail || limit == maxConstantPlaces) {
			add(spot, false)
		}
	}
	for _, spot := range bySpot(g.witnesses, g.hits, p.all) {
		if len(places) < maxPlaces {
			add(spot, true)
		}
	}
	return places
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
	pl := &place{Finders: chooseFinders(spot, p.all, hits), Source: spot[0].source, Readers: chooseReaders(spot)}
	var met, twinned [][]trait
	var sums []trait
	texts, forms, labelIsValue := map[string]bool{}, map[string]bool{}, false
	for i := range hits.EachSet() {
		o := p.all[i]
		got := pl.look(p.leaf, o.scope)
		if got.state != found {
			continue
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
	// A page on which a neighbour says the same may be right by chance, so it takes several.
	if len(twinned) >= hitsToTrust || len(met) == 0 {
		met = append(met, twinned...)
	}
	if pl.familiar = familiarWith(met); labelIsValue {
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

// chooseFinders keeps a few that would fail in different ways: one by label, a
// short and a long one by name, and one by tags. Positions are a last resort.
func chooseFinders(spot []*candidate, all []observation, hits *bitset.BitSet) []finder {
	first, _ := hits.NextSet(0)
	byKind := make([][]finder, byPosition+1)
	for _, c := range spot {
		kind := c.kind()
		if holdsText(all[first].record, c.anchor()) {
			kind = byPosition
		}
		if !slices.ContainsFunc(byKind[kind], func(f finder) bool { return reflect.DeepEqual(f, c.finder) }) {
			byKind[kind] = append(byKind[kind], c.finder)
		}
	}
	for _, finders := range byKind {
		slices.SortStableFunc(finders, func(a, b finder) int { return cmp.Or(a.frailty()-b.frailty(), len(a.Path)-len(b.Path)) })
	}
	var chosen []finder
	for kind, finders := range byKind {
		sturdy := slices.DeleteFunc(slices.Clone(finders), func(f finder) bool { return f.frailty() > finders[0].frailty() })
		switch {
		case len(finders) == 0:
		case kind == byPosition && len(chosen) == 0:
			chosen = spread(finders, 3)
		case kind == byName:
			chosen = append(chosen, spread(sturdy, 2)...)
		case kind == byLabel:
			chosen = append(chosen, finders[0])
		case kind == byTags && len(chosen) < 2 && (len(chosen) == 0 || finders[0].frailty() == 0):
			chosen = append(chosen, sturdy[len(sturdy)-1])
		}
	}
	return chosen
}

// frailty counts what in a finder is apt to change without meaning anything.
func (f *finder) frailty() (n int) {
	for _, s := range f.Path {
		if strings.ContainsAny(s.Class+s.Value, "0123456789") {
			n += 2
		}
		if s.Attr == "class" || s.Nth != 0 {
			n++
		}
	}
	if f.Part < 0 || f.Label != "" && len(f.Path) > 2 {
		n++
	}
	return n
}

// spread returns up to n items from first to last.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(n-1)]
	}
	return chosen
}

// chooseReaders keeps the readers that assume the least.
func chooseReaders(spot []*candidate) []reader {
	daring := func(r reader) int {
		switch {
		case r.Cut.weak():
			return 3
		case r.Cut.optional():
			return 2
		case r.Cut != nil && r.As != asNumber && r.As != asDate:
			return 1
		}
		return 0
	}
	least := daring(slices.MinFunc(spot, func(a, b *candidate) int { return daring(a.reader) - daring(b.reader) }).reader)
	var readers []reader
	for _, c := range spot {
		if daring(c.reader) == least && !slices.ContainsFunc(readers, func(r reader) bool { return reflect.DeepEqual(r, c.reader) }) {
			readers = append(readers, c.reader)
		}
	}
	return spread(readers, maxReaders)
}

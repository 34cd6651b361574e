package extractor

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// maxKeys is how many of a record's leaves are tried as its key.
const maxKeys = 5

// fitRecords learns a list of records: first the repeating key, then each leaf
// within a record, with every record as an observation.
func fitRecords(l *leaf, all []observation) []*layout {
	var layouts []*layout
	for _, g := range decide(keyCandidates(l, all), all) {
		if r := recordsOf(l, g, all); r != nil {
			layouts = append(layouts, g.layout(l, all, &layout{Records: r}))
		}
	}
	return layouts
}

// keyCandidates returns locators that find one value of each record, in order.
// Those that find more than was observed are left out if any finds just that.
func keyCandidates(l *leaf, all []observation) []*candidate {
	var candidates []*candidate
	keys := 0
	for _, key := range l.record {
		keyed, ok := keysOf(key, all)
		if !ok {
			continue
		}
		if keys++; keys > maxKeys {
			break
		}
		p := newPool(listOf(key), keyed)
		p.lenient = true
		p.gather()
		for _, c := range p.candidates {
			c.key = key
		}
		candidates = append(candidates, p.candidates...)
	}
	exact := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return c.overshoots(all) })
	if slices.ContainsFunc(exact, func(c *candidate) bool { return c.kind() != byPosition && c.hits.Count() == countValued(all) }) {
		return exact
	}
	return candidates
}

func countValued(all []observation) (n uint) {
	for _, o := range all {
		if o.want != nil {
			n++
		}
	}
	return n
}

func (c *candidate) overshoots(all []observation) bool {
	for i := range c.hits.EachSet() {
		if all[i].partial && len(c.keys(all, int(i))) > len(all[i].want.([]any)) {
			return true
		}
	}
	return false
}

func (c *candidate) keys(all []observation, i int) []dom.Node {
	return slices.DeleteFunc(slices.Clone(c.in(all, i)), func(n dom.Node) bool { return c.source.text(n) == "" })
}

func listOf(key *leaf) *leaf {
	return &leaf{path: key.path, name: key.name, folded: key.folded, shape: &task.Shape{Kind: task.List, Item: key.shape}, value: key.shape, wish: key.wish}
}

// keysOf returns the observations of one leaf down the list. A leaf cannot be
// the key if records lack it.
func keysOf(key *leaf, all []observation) ([]observation, bool) {
	if key.isList() || key.isChoice() {
		return nil, false
	}
	keyed := slices.Clone(all)
	for i, o := range all {
		list, _ := o.want.([]any)
		keys, lacking := make([]any, len(list)), 0
		for r, record := range list {
			if keys[r] = key.of(record); keys[r] == nil {
				lacking++
			}
		}
		if lacking*2*hitsPerMiss > len(list) && !o.retired {
			return nil, false
		}
		if len(list) > 0 {
			keyed[i].want = keys
		}
	}
	return keyed, true
}

// recordsOf takes the key that stands first in its record, since a record is its
// root and what follows.
func recordsOf(l *leaf, g *group, all []observation) *records {
	var best *records
	var bestScopes map[uint][]scope
	first, _ := g.hits.NextSet(0)
	for _, spot := range bySpot(g.members, g.hits, all) {
		r := &records{Finders: chooseFinders(l, spot, all, g.hits), Source: spot[0].source, Spans: true}
		r.Up = rootLevel(l, spot[0], g.hits, all)
		scopes, ok := map[uint][]scope{}, true
		for i := range g.hits.EachSet() {
			if ok {
				scopes[i], ok = r.scopes(spot[0].keys(all, int(i)), all[i].scope)
				ok = ok && len(scopes[i]) >= len(all[i].want.([]any))
			}
		}
		if ok && (best == nil || precedes(scopes[first][0].root, bestScopes[first][0].root)) {
			best, bestScopes = r, scopes
		}
	}
	if best == nil {
		return nil
	}
	var wholes []observation
	var met [][]trait
	for i := range g.hits.EachSet() {
		o, list := all[i], all[i].want.([]any)
		met = append(met, best.listTraits(bestScopes[i], len(list), o.scope))
		o.partial, o.example = false, o.example && o.certain
		for r, record := range list {
			wholes = append(wholes, observation{scope: bestScopes[i][r], want: record, stance: o.stance})
		}
	}
	best.familiar = familiarWith(met)
	// What follows a record is seldom a part of it, and is looked at only if need be.
	if best.Spans = slices.ContainsFunc(wholes[:min(len(wholes), maxProposers)], func(o observation) bool { return spans(l, o) }); !best.Spans {
		for i := range wholes {
			wholes[i].scope.whole = true
		}
	}
	best.fields = fitFields(l.record, wholes, nil)
	return best
}

// precedes is true if a is an earlier sibling of b, or of what holds b.
func precedes(a, b dom.Node) bool {
	return a.Page() == b.Page() && a.Order() < b.Order() && a.Parent() == b.Parent()
}

// spans reports whether some value of a record is only in the siblings after it.
func spans(l *leaf, o observation) bool {
	if len(o.scope.parts()) == 0 {
		return false
	}
	return slices.ContainsFunc(l.record, func(inner *leaf) bool {
		want, shape := firstValue(inner, inner.of(o.want))
		if want == nil {
			return false
		}
		grounds := groundsOf(inner, shape, want, o.scope)
		return len(grounds) > 0 && slices.Contains(o.scope.parts(), o.scope.top(grounds[0].node)) &&
			!slices.ContainsFunc(grounds, func(g ground) bool { return o.scope.root.Contains(g.node) })
	})
}

// firstValue returns the first single value in a leaf's value, with its shape.
func firstValue(l *leaf, value any) (any, *task.Shape) {
	list, isList := value.([]any)
	if !isList {
		return value, l.value
	}
	if !l.isRecords() {
		return list[0], l.value
	}
	for _, inner := range l.record {
		if v, shape := firstValue(inner, inner.of(list[0])); v != nil {
			return v, shape
		}
	}
	return nil, nil
}

// rootLevel returns how far up from its key a record reaches without taking in
// the next one. If no page had two, it is as far as the record's values reach.
func rootLevel(l *leaf, c *candidate, hits *bitset.BitSet, all []observation) int {
	level, last := -1, uint(0)
	for last = range hits.EachSet() {
		if up := levelsApart(c.keys(all, int(last))); up >= 0 && (level < 0 || up < level) {
			level = up
		}
	}
	if level >= 0 {
		return level
	}
	o := all[last]
	root := c.keys(all, int(last))[0]
	for level = 0; level < maxClimb && root.Parent().Order() > 0; level, root = level+1, root.Parent() {
		if !slices.ContainsFunc(l.record, func(inner *leaf) bool {
			want, shape := firstValue(inner, inner.of(o.want.([]any)[0]))
			return want != nil && !inner.isChoice() && !slices.ContainsFunc(
				groundsOf(inner, shape, want, scope{root: root, whole: true, memo: o.scope.memo}),
				func(g ground) bool { return root.Contains(g.node) })
		}) {
			break
		}
	}
	return level
}

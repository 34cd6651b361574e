package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// Any location that has held the value on every sample may be the right one, so a layout keeps them all, up to
// maxLocations. Past the first few they serve only to raise a doubt, which takes one selector each.
const (
	maxLocations    = 12
	fullLocations   = 3
	maxParsers      = 12
	maxAlternatives = 4
)

// locations turns a group's candidates into locations, best first.
func (p *pool) locations(cov *cover) (locations []*location) {
	// Keywords that are each seen once would fit any values, so only the least vague candidates count.
	least := slices.MinFunc(cov.members, func(a, b *candidate) int { return a.vagueness - b.vagueness }).vagueness
	vague := func(c *candidate) bool { return c.vagueness > least }
	cov.members, cov.partial = slices.DeleteFunc(cov.members, vague), slices.DeleteFunc(cov.partial, vague)
	clusters := clusterByNodes(cov.members, cov.hits, p.all)
	var taken []*candidate
	add := func(cluster []*candidate) *location {
		hits := cluster[0].hits.Intersection(cov.hits)
		if slices.ContainsFunc(taken, func(other *candidate) bool { return p.wraps(other, cluster[0], hits) }) {
			return &location{}
		}
		loc := p.location(cluster, hits, cov.rest)
		locations, taken = append(locations, loc), append(taken, cluster[0])
		return loc
	}
	full := 0
	first, _ := cov.hits.NextSet(0)
	for i, cluster := range clusters {
		if len(locations) == maxLocations {
			break
		}
		weak := !slices.ContainsFunc(cluster, func(c *candidate) bool { return !c.positional() }) ||
			cluster[0].inProse || cluster[0].parser.Cut.weak() || cluster[0].parser.Cut != nil && clusters[0][0].parser.Cut == nil
		mentions := slices.ContainsFunc(cluster, func(c *candidate) bool { return c.mentions(p.all, int(first)) })
		if i > 0 && weak && !mentions && isWords(asList(p.all[first].want)[0]) && p.varies(cov.hits) {
			continue
		}
		// While every sample has had the same value, no location is better known than another.
		if loc := add(cluster); loc.Selectors != nil && i > 0 && (weak || full >= fullLocations) && p.varies(cov.hits) {
			loc.Weak, loc.Selectors, loc.guard = true, loc.Selectors[:1], guard{}
		} else if loc.Selectors != nil {
			full++
		}
	}
	for _, cluster := range clusterByNodes(cov.partial, cov.hits, p.all) {
		if full < fullLocations {
			add(cluster).Optional = true
			full++
		}
	}
	return locations
}

// mentions reports whether a weak locator of words could be the intended one: it is visible, and finds them whole or
// after other words. The rest only happen to cut the value out of some other text.
func (c *candidate) mentions(all []observation, i int) bool {
	return visible(c.in(all, i)[0], all[i].scope) && c.source.Attr == "" &&
		(c.parser.Cut == nil || hasWord(c.parser.Cut.After.Text))
}

// wraps reports whether, on every observation, one of two candidates finds an element around what the other finds. They
// are then no independent check on each other.
func (p *pool) wraps(a, b *candidate, hits *bitset.BitSet) bool {
	return !anyOf(hits.EachSet(), func(i uint) bool {
		m, n := a.in(p.all, int(i)), b.in(p.all, int(i))
		return len(m) == 0 || a.source.Attr != b.source.Attr || !m[0].Contains(n[0]) && !n[0].Contains(m[0])
	})
}

func (p *pool) varies(hits *bitset.BitSet) bool {
	first, _ := hits.NextSet(0)
	return anyOf(hits.EachSet(), func(i uint) bool { return !equal(p.all[i].want, p.all[first].want) })
}

// clusterByNodes groups the candidates that read the same text of the same nodes. Clusters that only a position can
// find, and those in running text, come last.
func clusterByNodes(candidates []*candidate, hits *bitset.BitSet, all []observation) (clusters [][]*candidate) {
	for _, c := range candidates {
		at := slices.IndexFunc(clusters, func(cluster []*candidate) bool {
			return cluster[0].source == c.source && cluster[0].key == c.key && cluster[0].parser.As == c.parser.As &&
				!anyOf(hits.EachSet(), func(i uint) bool { return !slices.Equal(cluster[0].in(all, int(i)), c.in(all, int(i))) })
		})
		if at < 0 {
			at, clusters = len(clusters), append(clusters, nil)
		}
		clusters[at] = append(clusters[at], c)
	}
	counted := func(cluster []*candidate) int {
		if !cluster[0].inProse && slices.ContainsFunc(cluster, func(c *candidate) bool { return !c.positional() }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(clusters, func(a, b []*candidate) int { return a[0].rank + 3*counted(a) - b[0].rank - 3*counted(b) })
	return clusters
}

func (p *pool) location(cluster []*candidate, hits, rest *bitset.BitSet) *location {
	loc := &location{Selectors: chooseSelectors(p.leaf, cluster, p.all, hits), Source: cluster[0].source,
		Parsers: chooseParsers(cluster)}
	var learned, repeated [][]feature
	var sums []feature
	texts, forms, labelIsValue := map[string]bool{}, map[string]bool{}, false
	shown := 0
	for i := range hits.EachSet() {
		o := p.all[i]
		got := loc.read(p.leaf, o.scope)
		if got.state != found {
			continue
		}
		if !p.leaf.isChoice() && !visible(got.nodes[0], o.scope) && invisibleValue(got, o.scope) == nil {
			shown++
		}
		if features := featuresOf(p.leaf, loc, got, o.scope); !o.example && neighbourRepeats(got, o.scope) {
			repeated = append(repeated, features)
		} else {
			learned = append(learned, features)
		}
		texts[got.text], forms[maskNumbers(got.text)] = true, true
		sums = appendDiscounts(sums, got, o.scope, true)
		labelIsValue = labelIsValue || holdsText(o.record, loc.label(p.leaf, got, o.scope))
	}
	loc.AlsoVisible = 2*shown > int(hits.Count())
	// A page on which a neighbour says the same may be right by chance, so it takes several.
	if len(repeated) >= hitsToTrust || len(learned) == 0 {
		learned = append(learned, repeated...)
	}
	var steady []*featureKind
	if loc.Selectors[0].positional() {
		// Only its class shows that a position leads to the same thing in another layout.
		steady = append(steady, classFeature)
	}
	if loc.guard = newGuard(learned, steady...); labelIsValue {
		loc.vary(labelFeature)
	}
	loc.add(sums...)
	others := map[string][]any{}
	for i := range rest.EachSet() {
		o := p.all[i]
		got := loc.read(p.leaf, o.scope)
		if o.retired || len(got.nodes) == 0 || texts[got.text] || got.state == found && similar(got.value, o.want) {
			continue
		}
		// Once a sample has wanted items that were left out, similar elements outside the list always raise a doubt.
		if list, _ := o.want.([]any); got.state == found && p.leaf.isList() && len(list) > len(asList(got.value)) {
			loc.forget(featuresOf(p.leaf, loc, got, o.scope), outsideFeature)
		}
		key := maskNumbers(got.text)
		others[key] = append(others[key], o.want)
		agree := !slices.ContainsFunc(others[key], func(v any) bool { return !equal(v, o.want) })
		obvious := o.want == nil && (got.state == unreadable || isPlaceholder(key)) || o.example
		switch {
		case !loc.knows(feature{labelFeature, maskNumbers(loc.label(p.leaf, got, o.scope))}): // it has found some other value
		case agree && len(got.nodes) == 1 && (obvious || len(others[key]) > 1) &&
			(key == got.text || o.want == nil && !forms[key]):
			put(&loc.Aliases, key, o.want)
			loc.Disputed = slices.DeleteFunc(loc.Disputed, func(text string) bool { return text == got.text })
			got.value = o.want
			loc.add(featuresOf(p.leaf, loc, got, o.scope)...)
		case got.state == found:
			delete(loc.Aliases, key)
			loc.Disputed = append(loc.Disputed, got.text)
		}
	}
	return loc
}

// holdsText reports whether text is one of the values in data. Such a text is not a label, however well it sits before
// another value.
func holdsText(data any, text string) bool {
	switch data := data.(type) {
	case string:
		return text != "" && (data == text || len(data) > 3 && strings.Contains(text, data))
	case map[string]any:
		return anyOf(maps.Values(data), func(v any) bool { return holdsText(v, text) })
	case []any:
		return slices.ContainsFunc(data, func(v any) bool { return holdsText(v, text) })
	}
	return false
}

// chooseSelectors keeps a few that would fail in different ways: one by label, a short and a long one by name, and one
// by tags. Positions are a last resort. Of those that filter or rank, it keeps one for each way of doing so.
func chooseSelectors(l *leaf, cluster []*candidate, all []observation, hits *bitset.BitSet) []selector {
	first, _ := hits.NextSet(0)
	byKind := make([][]selector, byPosition+1)
	var rankings, chosen []selector
	for _, c := range cluster {
		kind := c.kind()
		if c.Ranking != nil {
			rankings = append(rankings, c.selector)
			continue
		}
		if holdsText(all[first].record, c.anchor()) {
			kind = byPosition
		}
		if !slices.ContainsFunc(byKind[kind], func(sel selector) bool { return reflect.DeepEqual(sel, c.selector) }) {
			byKind[kind] = append(byKind[kind], c.selector)
		}
	}
	for _, selectors := range slices.Concat(byKind, [][]selector{rankings}) {
		slices.SortStableFunc(selectors, func(a, b selector) int {
			return cmp.Or(a.fragility()-b.fragility(), len(a.Path)-len(b.Path))
		})
	}
	for kind, selectors := range byKind {
		robust := except(selectors, func(sel selector) bool { return sel.fragility() > selectors[0].fragility() })
		switch {
		case len(selectors) == 0:
		case kind == byPosition && len(chosen) == 0:
			chosen = appendAlternatives(evenlySpaced(selectors, 3), selectors, 1, func(sel selector) any {
				return slices.ContainsFunc(sel.Path, func(s step) bool { return s.Nth < 0 }) // it counts from the end
			})
		case kind == byName:
			chosen = append(chosen, evenlySpaced(robust, 2)...)
		case kind == byLabel:
			chosen = append(chosen, selectors[0])
		case kind == byTags && len(chosen) < 2 && (len(chosen) == 0 || selectors[0].fragility() == 0):
			chosen = append(chosen, robust[len(robust)-1])
		}
	}
	// A list may go on where only the widest of its selectors looks.
	if wide := byKind[byTags]; l.isList() && len(wide) > 0 {
		chosen = appendAlternatives(chosen, wide[:1], 1, func(sel selector) any { return sel.String() })
	}
	chosen = appendAlternatives(chosen, slices.Concat(byKind...), maxAlternatives, func(sel selector) any {
		return sel.Filter.slot()
	})
	if len(chosen) > 0 && chosen[0].kind() == byLabel && !l.intent.ranks {
		return chosen
	}
	return appendAlternatives(chosen, rankings, maxAlternatives, func(sel selector) any { return fmt.Sprint(sel.Ranking) })
}

// appendAlternatives adds up to n of others, each with a value of way that no selector before it has.
func appendAlternatives(chosen, others []selector, n int, way func(selector) any) []selector {
	chosen = slices.Clip(chosen)
	for _, sel := range others {
		if n > 0 && !slices.ContainsFunc(chosen, func(known selector) bool { return way(known) == way(sel) }) {
			chosen, n = append(chosen, sel), n-1
		}
	}
	return chosen
}

// fragility counts the parts of a selector that are apt to change from page to page, such as ids with digits.
func (sel *selector) fragility() (n int) {
	for _, s := range sel.Path {
		if strings.ContainsAny(s.Class+s.Value, "0123456789") {
			n += 2
		}
		// An id of several words is often made from the page's own title.
		if s.Attr == "class" || s.Nth != 0 || s.Attr == "id" && strings.Count(s.Value, "-") > 1 {
			n++
		}
	}
	if sel.Containing != "" || sel.Part < 0 || sel.Label != "" && len(sel.Path) > 2 {
		n++
	}
	return n
}

// evenlySpaced returns up to n items from first to last.
func evenlySpaced[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(n-1)]
	}
	return chosen
}

// chooseParsers keeps the parsers that assume the least.
func chooseParsers(cluster []*candidate) []parser {
	assumptions := func(p parser) int {
		switch {
		case p.Cut.weak():
			return 3
		case p.Cut != nil && (p.Cut.After.Optional || p.Cut.Before.Optional):
			return 2
		case p.Cut != nil && p.As != asNumber && p.As != asDate:
			return 1
		}
		return 0
	}
	simplest := slices.MinFunc(cluster, func(a, b *candidate) int { return assumptions(a.parser) - assumptions(b.parser) })
	least := assumptions(simplest.parser)
	var parsers, kept []parser
	for _, c := range cluster {
		if assumptions(c.parser) == least &&
			!slices.ContainsFunc(parsers, func(p parser) bool { return reflect.DeepEqual(p, c.parser) }) {
			parsers = append(parsers, c.parser)
		}
	}
	// Of the many pairs of two delimiters, those are enough that have each delimiter once.
	for _, p := range parsers {
		peers := except(kept, func(o parser) bool {
			return o.Cut == nil || o.Style != p.Style || o.Scale != p.Scale || o.Split != p.Split || o.Last != p.Last
		})
		if p.Cut == nil || !slices.ContainsFunc(peers, func(o parser) bool { return o.Cut.After == p.Cut.After }) ||
			!slices.ContainsFunc(peers, func(o parser) bool { return o.Cut.Before == p.Cut.Before }) {
			kept = append(kept, p)
		}
	}
	return evenlySpaced(kept, maxParsers)
}

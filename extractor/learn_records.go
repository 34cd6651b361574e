package extractor

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// maxKeys is how many of a record's leaves are tried as its key.
const maxKeys = 5

// fitRecords learns a list of records: first the repeating key, then each leaf within a record, with every record as an
// observation.
func fitRecords(l *leaf, all []observation) (layouts []*layout) {
	for _, cov := range decisionList(keyCandidates(l, all), all) {
		if r := recordsOf(l, cov, all); r != nil {
			layouts = append(layouts, cov.layout(l, all, &layout{Records: r}))
		}
	}
	return layouts
}

// keyCandidates returns locators that find one value of each record, in order. Those that find more than was observed
// are left out if any finds just that.
func keyCandidates(l *leaf, all []observation) (candidates []*candidate) {
	keys := 0
	for _, key := range l.record {
		keyed, ok := keysOf(key, all)
		if !ok {
			continue
		}
		if keys++; keys > maxKeys {
			break
		}
		list := *key
		list.shape = &task.Shape{Kind: task.List, Item: key.shape}
		p := &pool{leaf: &list, all: keyed, lenient: true}
		p.gather()
		for _, c := range p.candidates {
			c.key = key
		}
		candidates = append(candidates, p.candidates...)
	}
	valued := uint(len(except(all, func(o observation) bool { return o.want == nil })))
	exact := except(candidates, func(c *candidate) bool {
		return anyOf(c.hits.EachSet(), func(i uint) bool {
			return all[i].partial && len(c.keys(all, int(i))) > len(all[i].want.([]any))
		})
	})
	if slices.ContainsFunc(exact, func(c *candidate) bool { return !c.positional() && c.hits.Count() == valued }) {
		return exact
	}
	return candidates
}

func (c *candidate) keys(all []observation, i int) []dom.Node {
	return except(c.in(all, i), func(n dom.Node) bool { return c.source.text(n) == "" })
}

// keysOf returns the observations of one leaf down the list. A leaf cannot be the key if records lack it.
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

// recordsOf takes the key that stands first in its record, since a record is its root and what follows.
func recordsOf(l *leaf, cov *cover, all []observation) *recordList {
	var best *recordList
	var bestScopes map[uint][]scope
	first, _ := cov.hits.NextSet(0)
	precedes := func(a, b dom.Node) bool { return a.Parent() == b.Parent() && a.Order() < b.Order() }
	for _, cluster := range clusterByNodes(cov.members, cov.hits, all) {
		r := &recordList{Selectors: chooseSelectors(l, cluster, all, cov.hits), Source: cluster[0].source, Spans: true}
		r.Up = rootLevel(l, cluster[0], cov.hits, all)
		scopes, ok := map[uint][]scope{}, true
		for i := range cov.hits.EachSet() {
			scopes[i], ok = r.scopes(cluster[0].keys(all, int(i)), all[i].scope)
			if ok = ok && len(scopes[i]) >= len(all[i].want.([]any)); !ok {
				break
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
	var learned [][]feature
	for i := range cov.hits.EachSet() {
		o, list := all[i], all[i].want.([]any)
		learned = append(learned, best.listFeatures(bestScopes[i], len(list), o.scope))
		o.partial, o.example = false, o.example && o.certain
		for r, record := range list {
			wholes = append(wholes, observation{scope: bestScopes[i][r], want: record, unknown: o.unknown,
				confidence: o.confidence})
		}
	}
	best.guard = newGuard(learned)
	// What follows a record is seldom a part of it, and is looked at only if need be.
	best.Spans = slices.ContainsFunc(wholes[:min(len(wholes), maxProposers)], func(o observation) bool { return spans(l, o) })
	for i := range wholes {
		wholes[i].scope.whole = !best.Spans
	}
	best.fields = fitFields(l.record, wholes, func(i int, inner *leaf, o *observation) bool {
		o.unknown = inner.unknownColumns(wholes[i].unknown)
		return !slices.Contains(wholes[i].unknown, inner.name)
	})
	return best
}

// spans reports whether some value of a record is only in the siblings after it.
func spans(l *leaf, o observation) bool {
	return len(o.scope.parts()) > 0 && slices.ContainsFunc(l.record, func(inner *leaf) bool {
		occurrences, _ := inner.occurrencesIn(o.want, o.scope)
		return len(occurrences) > 0 && slices.Contains(o.scope.parts(), o.scope.top(occurrences[0].node)) &&
			!slices.ContainsFunc(occurrences, func(occ occurrence) bool { return o.scope.root.Contains(occ.node) })
	})
}

// rootLevel returns how far up from its key a record reaches without taking in the next one. If no page had two, it is
// as far as the record's values reach.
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
			occurrences, hasValue := inner.occurrencesIn(o.want.([]any)[0], scope{root: root, whole: true, cache: o.scope.cache})
			return hasValue && !inner.isChoice() &&
				!slices.ContainsFunc(occurrences, func(occ occurrence) bool { return root.Contains(occ.node) })
		}) {
			break
		}
	}
	return level
}

package extractor

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// maxListReadings is how many readings of a list a rule keeps. Each reads all of it again.
const maxListReadings = 6

// proposeLists proposes paths to the items that hold an observation's first wanted one.
func (p *pathPool) proposeLists(o dataObservation) {
	want := asList(o.want)
	var items []dom.Node
	searched := 0
	for _, l := range p.leaf.itemLeaves() {
		value, shape := firstValue(l, l.of(want[0]))
		if isBlank(value) || l.isChoice() && len(p.leaf.record) > 1 || searched == hitsToTrust {
			continue
		}
		searched++
		single := &leaf{shape: shape, value: shape, folded: l.folded}
		occurrences := dataOccurrences(single, value, o.at, o.reader, false)
		if len(occurrences) == 0 {
			occurrences = dataOccurrences(single, value, o.at, o.reader, true)
		}
		for _, occ := range occurrences[:min(len(occurrences), maxOccurrences)] {
			for n := occ.node; n != o.at.node && o.at.node.Contains(n); n = n.Parent() {
				if n.Kind() != dom.List || n.Tag() == dom.ItemTag || n == occ.node {
					items = appendNew(items, n)
				}
			}
		}
	}
	for _, n := range items {
		for _, path := range dataPathsTo(p.leaf, o.at, n, true) {
			if nodes, _ := o.reader.find(path, o.at); len(nodes) >= len(want) {
				p.tryList(path, o)
			}
		}
	}
}

func (p *pathPool) tryList(path dataPath, from dataObservation) {
	reading := &pathReading{Path: path, Items: pathFields{}}
	if nodes, _ := from.reader.find(path, from.at); p.align(itemsOf(nodes), from) == nil || !p.isNew(reading) {
		return
	}
	items, aligned := make([][]place, len(p.all)), make([][]place, len(p.all))
	for i, o := range p.all {
		nodes, _ := o.reader.find(path, o.at)
		items[i] = itemsOf(nodes)
		aligned[i] = p.align(items[i], o)
	}
	for _, keep := range append([]*selection{nil}, p.selections(items, aligned)...) {
		c := p.candidate(&pathReading{Path: path, Items: pathFields{}, Keep: keep})
		c.aligned = aligned
		for i, o := range p.all {
			kept, _ := keep.apply(items[i], p.leaf)
			if o.partial && len(aligned[i]) > 0 {
				kept = kept[:min(len(kept), len(aligned[i]))]
			}
			if right := aligned[i] != nil && slices.Equal(kept, aligned[i]); len(items[i]) > 0 {
				// That nothing is wanted of a list is no sign that it is the right one.
				c.hits.SetTo(uint(i), right && len(kept) > 0)
				c.near.SetTo(uint(i), right && len(kept) == 0)
				c.misses.SetTo(uint(i), !right)
				c.serious.SetTo(uint(i), !right && aligned[i] != nil)
			}
		}
		p.candidates = append(p.candidates, c)
	}
}

// align returns, for each item that an observation wants, the one of the page that it is. It returns nil if they are not
// among the page's in their order.
func (p *pathPool) align(items []place, o dataObservation) []place {
	want, _ := o.want.([]any)
	if len(want) == 0 {
		return []place{}
	}
	if len(items) < len(want) {
		return nil
	}
	if len(items) > len(want) {
		if aligned := p.subsequence(items, want); aligned != nil {
			return aligned
		}
	}
	held, checked := 0, evenlySpaced(items[:len(want)], maxDataProposers)
	for _, item := range checked {
		record := want[slices.Index(items, item)]
		if p.shared(item, valueKeys(nil, record)) > 0 || p.holdsLoosely(item, record, o) {
			held++
		}
	}
	if 4*held < 3*len(checked) {
		return nil
	}
	return items[:len(want)]
}

func (p *pathPool) subsequence(items []place, want []any) (aligned []place) {
	converted := 0 // how many of a record's values its item need not hold, as the first one shows
	for i, record := range want {
		keys, best, most := valueKeys(nil, record), -1, 0
		for at := 0; at <= len(items)-(len(want)-i) && most < max(len(keys)-converted, 1); at++ {
			if shared := p.shared(items[at], keys); shared > most {
				best, most = at, shared
			}
		}
		if best < 0 {
			return nil
		}
		if i == 0 {
			converted = len(keys) - most
		}
		aligned, items = append(aligned, items[best]), items[best+1:]
	}
	return aligned
}

func (p *pathPool) holdsLoosely(item place, record any, o dataObservation) bool {
	return slices.ContainsFunc(p.leaf.itemLeaves(), func(l *leaf) bool {
		want := l.of(record)
		return !isBlank(want) && !l.isList() && anyOf(item.node.All(), func(n dom.Node) bool {
			s := o.reader.scope
			return !n.IsText() && len(readersFor(l.value, want, n, false, s))+len(readersFor(l.value, want, n, true, s)) > 0
		})
	})
}

// valueKeys adds the texts and numbers in a value, in the form of keysOf.
func valueKeys(keys []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(keys, valueKey(value))
	case json.Number:
		return append(keys, valueKey(string(value)))
	case []any:
		for _, item := range value {
			keys = valueKeys(keys, item)
		}
	case map[string]any:
		for _, item := range value {
			keys = valueKeys(keys, item)
		}
	}
	return keys
}

func valueKey(text string) string {
	if isJSONNumber(text) {
		return literal.Canonical(text)
	}
	return strings.ToLower(dom.Squeeze(text))
}

// shared counts the keys that an item holds.
func (p *pathPool) shared(item place, keys []string) (count int) {
	own := p.keysOf(item.node)
	for _, key := range keys {
		if own[key] {
			count++
		}
	}
	return count
}

// keysOf returns the values in an item, and its own key.
func (p *pathPool) keysOf(item dom.Node) map[string]bool {
	if keys, known := p.keys[item]; known {
		return keys
	}
	keys := map[string]bool{valueKey(item.Key()): true}
	for n := range item.Find(dom.TextTag) {
		keys[valueKey(n.Value())] = true
	}
	delete(keys, "")
	return put(&p.keys, item, keys)
}

// withItems learns the leaves of the items for each reading of a list, and keeps the readings whose items hold the most.
func (p *pathPool) withItems(group []*pathCandidate, hits *bitset.BitSet) []*pathCandidate {
	// What is a list by its own notation leaves no room for a single object that only looks like an item.
	isListed := func(c *pathCandidate) bool { return c.Path.Steps[len(c.Path.Steps)-1].Tag == dom.ItemTag }
	if slices.ContainsFunc(group, isListed) {
		group = except(group, func(c *pathCandidate) bool { return !isListed(c) })
	}
	fewest := slices.MinFunc(group, func(a, b *pathCandidate) int { return a.Path.wildcards() - b.Path.wildcards() }).Path
	if slices.ContainsFunc(p.all, func(o dataObservation) bool { return len(asList(o.want)) > 1 }) {
		group = except(group, func(c *pathCandidate) bool { return c.Path.wildcards() > fewest.wildcards() })
	}
	group = group[:min(len(group), 2*maxListReadings)]
	leaves, explained, byPath := p.leaf.itemLeaves(), map[string]int{}, map[string]pathFields{}
	for _, c := range group {
		name := c.Path.String()
		if byPath[name] == nil {
			var records []dataObservation
			for i := range hits.EachSet() {
				for at, item := range c.aligned[i] {
					o := p.all[i]
					records = append(records, dataObservation{at: item, reader: o.reader, want: asList(o.want)[at],
						confidence: confidence{example: o.example, certain: o.certain}})
				}
			}
			byPath[name], explained[name] = fitPathFields(leaves, records), 0
			for f := range maps.Values(byPath[name]) {
				for _, rule := range f.Rules {
					explained[name] += rule.Hits * (2 - min(rule.Readings[0].Path.Up, 1))
				}
			}
		}
		c.Items = byPath[name]
	}
	most := slices.Max(slices.Collect(maps.Values(explained)))
	group = except(group, func(c *pathCandidate) bool { return explained[c.Path.String()] < most })
	return group[:min(len(group), maxListReadings)]
}

package extractor

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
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
		if record := want[slices.Index(items, item)]; p.shared(item, valueKeys(nil, record)) > 0 || p.holdsLoosely(item, record, o) {
			held++
		}
	}
	if 4*held < 3*len(checked) {
		return nil
	}
	return items[:len(want)]
}

func (p *pathPool) subsequence(items []place, want []any) (aligned []place) {
	for i, record := range want {
		keys, best, most := valueKeys(nil, record), -1, 0
		for at := 0; at <= len(items)-(len(want)-i) && most < len(keys); at++ {
			if shared := p.shared(items[at], keys); shared > most {
				best, most = at, shared
			}
		}
		if best < 0 {
			return nil
		}
		aligned, items = append(aligned, items[best]), items[best+1:]
	}
	return aligned
}

func (p *pathPool) holdsLoosely(item place, record any, o dataObservation) bool {
	return slices.ContainsFunc(p.leaf.itemLeaves(), func(l *leaf) bool {
		want := l.of(record)
		return !isBlank(want) && !l.isList() && anyOf(item.node.All(), func(n dom.Node) bool {
			return !n.IsText() &&
				len(readersFor(l.value, want, n, false, o.reader.scope))+len(readersFor(l.value, want, n, true, o.reader.scope)) > 0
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

// selection keeps some of a list's items: the first few, or those with certain values at a path.
type selection struct {
	First int      `json:"first,omitempty"`
	Path  dataPath `json:"path,omitzero"`
	// Classes says for each class that has been seen whether its items are kept.
	Classes map[string]bool `json:"classes,omitempty"`
	// Without Classes, figures up to Low are on one side and those from High on the other. KeepsLow says which is kept.
	Low      float64 `json:"low,omitempty"`
	High     float64 `json:"high,omitempty"`
	KeepsLow bool    `json:"keeps_low,omitempty"`
	// Unproved is set while too few samples have left items out for that to be a rule.
	Unproved bool `json:"unproved,omitempty"`
}

// apply returns the items that are kept, and a doubt if it cannot tell for all. A nil selection keeps all.
func (s *selection) apply(items []place, l *leaf) (kept []place, doubt string) {
	if s == nil {
		return items, ""
	}
	for i, item := range items {
		keep, known := i < s.First, true
		if s.First == 0 {
			keep, known = s.keeps(nodeAt(s.Path, item.node), l)
		}
		if keep {
			kept = append(kept, item)
		}
		if doubt == "" && (!known || !keep && s.Unproved) {
			doubt = message(":item_undecided", item.node.Path(), s.String())
		}
	}
	return kept, doubt
}

// nodeAt follows a path of plain keys, and may return no node.
func nodeAt(p dataPath, n dom.Node) dom.Node {
	for i := 0; i < len(p.Steps) && n.OK(); i++ {
		n = memberOf(n, p.Steps[i].Tag)
	}
	return n
}

func (s *selection) keeps(n dom.Node, l *leaf) (keep, known bool) {
	if s.Classes != nil {
		keep, known = s.Classes[classOf(n)]
		return keep, known
	}
	value, ok := figureOf(n)
	low, high := value <= s.Low, value >= s.High
	// The task's own number decides in the gap that the samples have left.
	if limits := except(l.intent.limits, func(v float64) bool { return v < s.Low || v > s.High }); len(limits) == 1 {
		low, high = low || value < limits[0], high || value > limits[0]
	}
	return ok && low == s.KeepsLow, ok && low != high
}

func (s *selection) String() string {
	switch {
	case s.First > 0:
		return fmt.Sprintf("the first %d", s.First)
	case s.Classes != nil:
		kept := except(slices.Sorted(maps.Keys(s.Classes)), func(class string) bool { return !s.Classes[class] })
		return fmt.Sprintf("where %s is %s", s.Path, strings.Join(kept, " or "))
	case s.KeepsLow:
		return fmt.Sprintf("where %s is at most %v", s.Path, s.Low)
	}
	return fmt.Sprintf("where %s is at least %v", s.Path, s.High)
}

// selections returns those that tell the wanted items from the others in all observations.
func (p *pathPool) selections(items, aligned [][]place) (all []*selection) {
	var kept, dropped []dom.Node
	first, dropping := 0, 0
	for i, o := range p.all {
		if aligned[i] == nil {
			continue
		}
		rest, before := aligned[i], len(dropped)
		for _, item := range items[i] {
			if len(rest) > 0 && rest[0] == item {
				kept, rest = append(kept, item.node), rest[1:]
			} else if len(rest) > 0 || !o.partial {
				dropped = append(dropped, item.node)
			}
		}
		if len(dropped) > before {
			if dropping, first = dropping+1, len(aligned[i]); o.example {
				dropping += hitsToTrust
			}
		}
	}
	if len(kept) == 0 || len(dropped) == 0 {
		return nil
	}
	if slices.Contains(p.leaf.intent.limits, float64(first)) || first > 0 && p.leaf.intent.filters {
		all = append(all, &selection{First: first})
	}
	paths := map[string]dataPath{"": {}}
	for _, n := range []dom.Node{kept[0], dropped[0]} {
		eachMember(n, dataPath{}, func(_ dom.Node, path dataPath) { paths[path.String()] = path })
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		all = append(all, byClass(paths[name], kept, dropped), byFigure(paths[name], kept, dropped))
	}
	all = slices.DeleteFunc(all, func(s *selection) bool { return s == nil })
	for _, s := range all {
		s.Unproved = dropping < hitsToTrust
	}
	return all
}

func byClass(path dataPath, kept, dropped []dom.Node) *selection {
	s := &selection{Path: path, Classes: map[string]bool{}}
	for _, n := range kept {
		s.Classes[classOf(nodeAt(path, n))] = true
	}
	for _, n := range dropped {
		class := classOf(nodeAt(path, n))
		if s.Classes[class] {
			return nil
		}
		s.Classes[class] = false
	}
	if len(s.Classes) > min(maxKeywords, max(2, (len(kept)+len(dropped))/2)) {
		return nil
	}
	return s
}

func byFigure(path dataPath, kept, dropped []dom.Node) *selection {
	var least, most [2]float64
	for side, nodes := range [][]dom.Node{kept, dropped} {
		least[side], most[side] = math.Inf(1), math.Inf(-1)
		for _, n := range nodes {
			value, ok := figureOf(nodeAt(path, n))
			if !ok {
				return nil
			}
			least[side], most[side] = min(least[side], value), max(most[side], value)
		}
	}
	switch {
	case most[0] < least[1]:
		return &selection{Path: path, Low: most[0], High: least[1], KeepsLow: true}
	case most[1] < least[0]:
		return &selection{Path: path, Low: most[1], High: least[0]}
	}
	return nil
}

package extractor

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
)

// observation is what one page, or one record of it, says that a leaf is.
type observation struct {
	scope scope
	want  any
	// record is the whole that want is a part of.
	record any
	quote  string
	stance
}

// stance is how far an observation is to be believed.
type stance struct {
	example bool // it earns trust alone
	certain bool // a locator that is wrong about it is wrong
	retired bool // it counts neither for nor against
	partial bool // the page may hold more of a list
}

// bearsOut reports whether an observed value is what was read or, in a list that may go on, its start.
func (s stance) bearsOut(read, observed any) bool {
	if list, ok := read.([]any); ok && s.partial && observed != nil {
		read = list[:min(len(list), len(asList(observed)))]
	}
	return alike(read, observed)
}

// search is a finder, with what it finds in each observation.
type search struct {
	finder
	found [][]dom.Node
	done  []bool
}

func (s *search) in(all []observation, i int) []dom.Node {
	if !s.done[i] {
		s.found[i], s.done[i] = s.find(all[i].scope), true
	}
	return s.found[i]
}

// candidate is a locator, with the observations on which it is right and wrong.
type candidate struct {
	*search
	source source
	reader reader
	rank   int
	// inProse is set if it reads a few words of a running text.
	inProse bool
	// vagueness, for words, grows with how many texts it takes to tell the values.
	vagueness    int
	key          *leaf // for a list of records, the leaf that the locator reads
	hits, misses *bitset.BitSet
	// excused are those without a value where it finds a text, such as "n/a".
	excused *bitset.BitSet
	// grave are the misses that look like a choice and not like a slip: the value is in
	// a like place, or the list is some of those found.
	grave *bitset.BitSet
}

// pool gathers the candidates for one leaf.
type pool struct {
	leaf       *leaf
	all        []observation
	searches   map[string]*search
	tried      map[string]bool
	candidates []*candidate
	// lenient lets a few items of a list differ, as it does for records' keys.
	lenient bool
	// grounded keeps the grounds of each observation that has been searched.
	grounded map[int][]ground
}

func newPool(l *leaf, all []observation) *pool {
	return &pool{leaf: l, all: all, searches: map[string]*search{}, tried: map[string]bool{}, grounded: map[int][]ground{}}
}

const (
	maxBlanks    = 3  // ways in which a place may say that it has no value
	maxProposers = 12 // observations that candidates are proposed from
	// hitsPerMiss is how often a locator must be right for each time that it is
	// wrong. It cannot be dropped at its first miss, since the model errs too.
	hitsPerMiss = 4
	// hitsPerChoice is the same for a grave miss.
	hitsPerChoice = 16
	// hitsToTrust is the page that a locator was proposed on, and two that confirm it.
	hitsToTrust = 3
)

// gather proposes candidates from the newest observations that no good one
// explains yet, and tries each on all observations.
func (p *pool) gather() {
	explained, proposers := bitset.New(uint(len(p.all))), 0
	for i, o := range slices.Backward(p.all) {
		if o.want == nil || o.retired || explained.Test(uint(i)) {
			continue
		}
		if proposers++; proposers > maxProposers {
			return
		}
		known := len(p.candidates)
		for _, g := range p.groundsAt(i) {
			if p.propose(g, i); !p.leaf.isList() {
				p.proposePicks(g, i)
			}
		}
		for _, c := range p.candidates[known:] {
			if hits := c.hits.Count(); hits >= hitsToTrust && hits >= 2*hitsPerMiss*c.misses.Count() && c.kind() != byPosition {
				explained.InPlaceUnion(c.hits)
			}
		}
	}
}

func (p *pool) groundsAt(i int) []ground {
	if _, known := p.grounded[i]; !known {
		p.grounded[i] = p.grounds(p.all[i])
	}
	return p.grounded[i]
}

// grounds finds a list by its first items, or as one text.
func (p *pool) grounds(o observation) []ground {
	list, isList := o.want.([]any)
	if !isList {
		return groundsOf(p.leaf, p.leaf.value, o.want, o.scope)
	}
	grounds := groundsOf(p.leaf, p.leaf.value, list[0], o.scope)
	if len(list) > 1 && p.lenient {
		return append(grounds, groundsOf(p.leaf, p.leaf.value, list[1], o.scope)...)
	}
	if len(list) > 1 {
		return append(grounds, groundsOf(p.leaf, p.leaf.value, list, o.scope)...)
	}
	return grounds
}

func (p *pool) propose(g ground, from int) {
	o := p.all[from]
	for _, f := range findersFor(g.node, o.scope, p.leaf.isList() && g.readers[0].Split == "") {
		// A page's own value is no label. It would pass that page off as an exception to a locator that is wrong.
		if holdsText(o.record, f.Label) {
			continue
		}
		s := p.search(f)
		p.try(g, s, from)
		for _, f.Only = range p.sieves(g, s, from) {
			p.try(g, p.search(f), from)
		}
		if f.Only = nil; len(f.Path) <= 2 && f.kind() != byPosition && !p.leaf.isList() {
			for _, f.Says = range g.leadIns() {
				p.try(g, p.search(f), from)
			}
		}
	}
}

// leadIns returns the words that lead up to a value in the middle of a sentence.
func (g ground) leadIns() (phrases []string) {
	for _, r := range g.readers {
		if r.Cut != nil && hasWord(r.Cut.After.Text) && !slices.Contains(phrases, r.Cut.After.Text) && strings.Count(g.node.Text(), " ") >= proseWords {
			phrases = append(phrases, r.Cut.After.Text)
		}
	}
	return phrases
}

// sieves proposes ways to narrow what a search finds down to a list that is among it.
func (p *pool) sieves(g ground, s *search, from int) (sieves []*sieve) {
	o, keys := p.all[from], s.in(p.all, from)
	list, isList := o.want.([]any)
	if !isList || len(keys) <= len(list) || o.partial && !o.certain {
		return nil
	}
	wanted, ok := g.wantedAmong(keys, list)
	if ok && p.lenient && !o.partial {
		sieves = sievesFor(keys, wanted)
	}
	if ok && p.leaf.wish.filters && areLike(itemsAround(keys)) {
		sieves = append(sieves, p.valueSieves(g, s, levelsApart(keys))...)
	}
	return sieves
}

func (p *pool) search(f finder) *search {
	name := f.String()
	if p.searches[name] == nil {
		p.searches[name] = &search{f, make([][]dom.Node, len(p.all)), make([]bool, len(p.all))}
	}
	return p.searches[name]
}

func (p *pool) try(g ground, s *search, from int) {
	// A finder that leads to another copy of the value is proposed, and ranked, for that one.
	nodes := s.in(p.all, from)
	if len(nodes) == 0 || !p.leaf.isList() && (len(nodes) > maxCopies || !slices.ContainsFunc(nodes, g.node.Contains)) {
		return
	}
	for _, r := range g.readers {
		c := &candidate{search: s, source: g.source, reader: r, rank: g.rank, inProse: slices.ContainsFunc(nodes, inProse)}
		spelling, _ := json.Marshal(r) // a reader holds only strings and numbers
		name := s.String() + g.source.Attr + " " + g.source.Join + string(spelling)
		if !p.tried[name] && p.agrees(c.read(p.leaf, p.all, from), p.all[from]) {
			if p.tried[name] = true; p.score(c) {
				p.candidates = append(p.candidates, c)
			}
		}
	}
}

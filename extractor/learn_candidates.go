package extractor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
)

// observation is one labelled example for a leaf: its value on one page, or in one record of a list.
type observation struct {
	scope scope
	want  any
	// record is the whole that want is a part of.
	record any
	quote  string
	// unknown lists the leaves of its records that it says nothing about.
	unknown []string
	confidence
}

// confidence is how far an observation is to be believed.
type confidence struct {
	example bool // one hit on it is enough for trust
	certain bool // a locator that is wrong about it is wrong
	retired bool // it counts neither for nor against
	partial bool // the page may hold more of a list
}

// confirms reports whether an observed value is what was read or, in a list that may go on, its start.
func (s confidence) confirms(read, observed any) bool {
	if list, ok := read.([]any); ok && s.partial && observed != nil {
		read = list[:min(len(list), len(asList(observed)))]
	}
	return similar(read, observed)
}

// cachedSelector is a selector that remembers what it finds in each observation.
type cachedSelector struct {
	selector
	found [][]dom.Node
	done  []bool
}

func (s *cachedSelector) in(all []observation, i int) []dom.Node {
	if !s.done[i] {
		s.found[i], s.done[i] = s.find(all[i].scope), true
	}
	return s.found[i]
}

// candidate is a proposed locator, with the observations on which it is right and wrong.
type candidate struct {
	*cachedSelector
	source textSource
	parser parser
	rank   int
	// inProse is set if it reads a few words of a running text.
	inProse bool
	// vagueness, for keywords, grows with how many texts it takes to account for the values.
	vagueness    int
	key          *leaf // for a list of records, the leaf that the locator reads
	hits, misses *bitset.BitSet
	// excused are the observations without a value on which it finds a text, such as "n/a".
	excused *bitset.BitSet
	// serious are the misses that look like a choice and not like the model's slip: the value is in a similar item, or
	// the list is some of those found.
	serious *bitset.BitSet
}

// pool gathers the candidates for one leaf.
type pool struct {
	leaf       *leaf
	all        []observation
	selectors  map[string]*cachedSelector
	tried      map[locatorKey]bool
	candidates []*candidate
	// lenient lets a few items of a list differ, as it does for records' keys.
	lenient bool
	// occurrences caches those of each observation that has been searched.
	occurrences map[int][]occurrence
}

// locatorKey tells locators apart, so that each is tried once.
type locatorKey struct {
	search        *cachedSelector
	source        textSource
	options       [5]string
	cut           cut
	hasCut, words bool
}

const (
	maxPlaceholders = 3  // ways in which a place may say that it has no value
	maxProposers    = 12 // observations that candidates are proposed from
	// hitsPerMiss is how often a locator must be right for each time that it is wrong. It cannot be dropped at its
	// first miss, since the model errs too.
	hitsPerMiss = 4
	// hitsPerSeriousMiss is the same for a serious miss.
	hitsPerSeriousMiss = 16
	// hitsToTrust is the page that a locator was proposed on, and two that confirm it.
	hitsToTrust = 3
)

// gather proposes candidates from the newest observations that no good candidate explains yet, and scores each on all
// observations.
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
		for _, occ := range p.occurrencesAt(i) {
			if p.propose(occ, i); !p.leaf.isList() {
				p.proposeRankings(occ, i)
			}
		}
		for _, c := range p.candidates[known:] {
			if hits := c.hits.Count(); hits >= hitsToTrust && hits >= 2*hitsPerMiss*c.misses.Count() && !c.positional() {
				explained.InPlaceUnion(c.hits)
			}
		}
	}
}

// occurrencesAt finds an observation's value, once. It finds a list by its first items, or as one text.
func (p *pool) occurrencesAt(i int) []occurrence {
	if occurrences, known := p.occurrences[i]; known {
		return occurrences
	}
	o, items := p.all[i], asList(p.all[i].want)
	occurrences := occurrencesOf(p.leaf, p.leaf.value, items[0], o.scope)
	if len(items) > 1 && p.lenient {
		occurrences = append(occurrences, occurrencesOf(p.leaf, p.leaf.value, items[1], o.scope)...)
	} else if len(items) > 1 {
		occurrences = append(occurrences, occurrencesOf(p.leaf, p.leaf.value, items, o.scope)...)
	}
	return put(&p.occurrences, i, occurrences)
}

func (p *pool) propose(occ occurrence, from int) {
	o := p.all[from]
	for _, sel := range selectorsFor(occ.node, o.scope, p.leaf.isList() && occ.parsers[0].Split == "") {
		// One of the page's own values is no label. As one, it would make this page look like an exception to a locator
		// that is in fact wrong.
		if holdsText(o.record, sel.Label) {
			continue
		}
		s := p.cached(sel)
		p.try(occ, s, from)
		for _, sel.Filter = range p.filters(occ, s, from) {
			p.try(occ, p.cached(sel), from)
		}
		if sel.Filter = nil; len(sel.Path) <= 2 && !sel.positional() && !p.leaf.isList() {
			for _, sel.Containing = range occ.leadingPhrases() {
				p.try(occ, p.cached(sel), from)
			}
		}
	}
}

// leadingPhrases returns the words that lead up to a value in the middle of a sentence.
func (occ occurrence) leadingPhrases() (phrases []string) {
	for _, p := range occ.parsers {
		if p.Cut != nil && hasWord(p.Cut.After.Text) && strings.Count(occ.node.Text(), " ") >= proseWords {
			phrases = appendNew(phrases, p.Cut.After.Text)
		}
	}
	return phrases
}

// filters proposes ways to narrow what a search finds down to a list that is among it.
func (p *pool) filters(occ occurrence, s *cachedSelector, from int) (filters []*itemFilter) {
	o, keys := p.all[from], s.in(p.all, from)
	list, isList := o.want.([]any)
	if !isList || len(keys) <= len(list) || o.partial && !o.certain {
		return nil
	}
	wanted, ok := occ.wantedAmong(keys, list)
	if ok && p.lenient && !o.partial {
		filters = filtersFor(keys, wanted)
	}
	if ok && p.leaf.intent.filters && areLike(itemsAround(keys)) {
		filters = append(filters, p.rangeFilters(occ, s, levelsApart(keys))...)
	}
	return filters
}

func (p *pool) cached(sel selector) *cachedSelector {
	name := sel.String()
	if s := p.selectors[name]; s != nil {
		return s
	}
	return put(&p.selectors, name, &cachedSelector{sel, make([][]dom.Node, len(p.all)), make([]bool, len(p.all))})
}

func (p *pool) try(occ occurrence, s *cachedSelector, from int) {
	// A selector that leads to another copy of the value is proposed, and ranked, for that one.
	nodes := s.in(p.all, from)
	if len(nodes) == 0 || !p.leaf.isList() && (len(nodes) > maxCopies || !slices.ContainsFunc(nodes, occ.node.Contains)) {
		return
	}
	for _, r := range occ.parsers {
		options := [...]string{r.Split, r.Last, r.As, r.Style, r.Scale}
		key := locatorKey{search: s, source: occ.source, options: options,
			cut: *cmp.Or(r.Cut, &cut{}), hasCut: r.Cut != nil}
		c := &candidate{cachedSelector: s, source: occ.source, parser: r, rank: occ.rank}
		if p.tried[key] || !p.agrees(c.read(p.leaf, p.all, from), p.all[from]) {
			continue
		}
		put(&p.tried, key, true)
		if c.inProse = slices.ContainsFunc(nodes, inProse); p.score(c) {
			p.candidates = append(p.candidates, c)
		}
	}
}

func (c *candidate) read(l *leaf, all []observation, i int) match {
	return readNodes(l, c.source, &c.parser, c.in(all, i))
}

func (p *pool) agrees(got match, o observation) bool {
	if got.state != found {
		return false
	}
	list, isList := got.value.([]any)
	want, _ := o.want.([]any)
	if !isList || len(want) == 0 {
		return equal(got.value, o.want)
	}
	if len(list) < len(want) || len(list) > len(want) && !o.partial {
		return false
	}
	differ := 0
	for i, item := range want {
		if !equal(list[i], item) && (!p.lenient || !similar(list[i], item)) {
			differ++
		}
	}
	return differ == 0 || p.lenient && differ*hitsPerMiss <= len(want)
}

func (c *candidate) clear(observations int) {
	size := uint(observations)
	c.hits, c.misses, c.excused, c.serious = bitset.New(size), bitset.New(size), bitset.New(size), bitset.New(size)
}

// choseAnother reports whether an observation that c misses took another of several similar items, or fewer of them.
func (p *pool) choseAnother(c *candidate, i int) bool {
	nodes := c.in(p.all, i)
	if list, isList := p.all[i].want.([]any); isList {
		_, among := occurrence{source: c.source, parsers: []parser{c.parser}}.wantedAmong(nodes, list)
		return among
	}
	return p.all[i].want != nil && c.positional() && slices.ContainsFunc(p.occurrencesAt(i), func(occ occurrence) bool {
		return occ.node != nodes[0] && signature(occ.node) == signature(nodes[0]) &&
			signature(occ.node.Parent()) == signature(nodes[0].Parent())
	})
}

// score tries c on every observation. It gives up on one that is mostly wrong.
func (p *pool) score(c *candidate) bool {
	c.clear(len(p.all))
	empties := map[string][]uint{}
	hits, misses := 0, 0
	for i, o := range slices.Backward(p.all) {
		switch got := c.read(p.leaf, p.all, i); {
		case p.agrees(got, o):
			c.hits.Set(uint(i))
			hits++
		case o.retired || got.state == missing:
		case got.state == unreadable:
			c.excused.SetTo(uint(i), o.want == nil)
		case o.want == nil && len(got.nodes) == 1:
			empties[maskNumbers(got.text)] = append(empties[maskNumbers(got.text)], uint(i))
		case o.want != nil && got.state == found && c.readsOtherKind(p, got):
			c.excused.Set(uint(i))
		case o.want == nil || got.state == found && !similar(got.value, o.want):
			c.misses.Set(uint(i))
			if misses++; misses > 2*hits+2*hitsPerMiss {
				return false
			}
		}
	}
	for i := range c.misses.EachSet() {
		c.serious.SetTo(i, hits >= hitsToTrust && p.choseAnother(c, int(i)))
	}
	for text, where := range empties {
		isValueOn := func(i uint) bool { return maskNumbers(c.read(p.leaf, p.all, int(i)).text) == text }
		wrong := len(where) == 1 && !isPlaceholder(text) || len(empties) > maxPlaceholders ||
			anyOf(c.hits.EachSet(), isValueOn)
		for _, i := range where {
			c.misses.SetTo(i, wrong)
			c.excused.SetTo(i, !wrong)
		}
	}
	return true
}

// readsOtherKind reports whether c finds a kind of text that the field has never been, such as a code for a name.
// Replay would not take that, so it is no miss.
func (c *candidate) readsOtherKind(p *pool, got match) bool {
	text, isText := got.value.(string)
	return isText && c.positional() && !slices.ContainsFunc(p.all, func(other observation) bool {
		want, _ := other.want.(string)
		return other.want != nil && textType(want) == textType(text)
	})
}

package extractor

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
)

// dataObservation is a value at a place of a data page: that of a page, an item or a leaf.
type dataObservation struct {
	at      place
	reader  *dataReader
	want    any
	quotes  map[string]string
	unknown []string
	// confirmed lists the leaves that are certain, whatever the rest are.
	confirmed []string
	confidence
}

// dataPage returns the sample's page if it is JSON or XML, and else nil.
func (s Sample) dataPage() *dom.Page {
	if page := cmp.Or(s.Rendered, s.Raw); page.IsData() {
		return page
	}
	return nil
}

// fitPaths learns from the samples of data pages.
func (x *Extractor) fitPaths(samples []Sample) *fields {
	samples = except(samples, func(s Sample) bool { return s.Retired || s.Data == nil || s.dataPage() == nil })
	var pages []dataObservation
	fs := &fields{Profiles: map[string]valueProfile{}}
	for i, s := range samples {
		page, example := s.dataPage(), s.Origin == FromExample
		pages = append(pages, dataObservation{
			at: place{node: page.Root()}, reader: &dataReader{scope: pageScope(page)},
			want: s.Data, quotes: s.Quotes, unknown: s.Unknown, confirmed: s.Confirmed,
			confidence: confidence{example: example || s.Origin == FromValues, partial: example, certain: s.Origin != FromModel},
		})
		samples[i].Raw = page
		x.addToProfiles(fs.Profiles, s.Data)
	}
	fs.Paths = &pathRecipe{Fields: fitPathFields(x.leaves, pages)}
	fs.Paths.fitGuard(x.leaves, pages)
	fs.Varying, fs.Filled = x.fieldStats(samples, true)
	return fs
}

func fitPathFields(leaves []*leaf, wholes []dataObservation) pathFields {
	fields := pathFields{}
	for _, l := range leaves {
		p := &pathPool{leaf: l}
		empty, null := 0, 0
		for _, o := range wholes {
			if !slices.Contains(o.unknown, l.name) {
				o.want, o.certain = l.of(o.want), o.certain || slices.Contains(o.confirmed, l.name)
				o.partial = o.partial && (l.isRecords() || !o.certain) // an example lists all its plain values
				p.given = append(p.given, o.want)
				if o.want == "" {
					o.want = nil
				}
				p.all = append(p.all, o)
			}
		}
		f := p.fit()
		for i, o := range p.all {
			isEmpty := func(rule *pathRule) bool { return o.reader.endOf(rule.Readings[0], o.at) == classEmpty }
			if p.given[i] == "" {
				empty++
			} else if o.want == nil && slices.ContainsFunc(f.Rules, isEmpty) {
				null++
			}
		}
		f.KeepsEmpty = empty > null || empty == null && l.takesEmptyText() && !l.shape.Nullable
		fields[l.name] = f
	}
	return fields
}

// pathCandidate is a reading with the observations on which it finds a value.
type pathCandidate struct {
	*pathReading
	// hits are those on which it is right, and near those that count neither way, as when the model's spelling differs.
	hits, near, misses *bitset.BitSet
	// serious are the misses in which the model took only some of a list's items.
	serious *bitset.BitSet
	// named is set if a key on its path is named like the field.
	named bool
	// aligned holds, for a list and by observation, the items that the wanted ones are.
	aligned [][]place
}

// pathPool gathers the candidates for one leaf.
type pathPool struct {
	leaf *leaf
	all  []dataObservation
	// given holds the values as they were given, where all has nil for an empty text.
	given      []any
	candidates []*pathCandidate
	tried      map[string]bool
	keys       map[dom.Node]map[string]bool // see keysOf
}

const (
	maxPathCandidates = 2000
	maxDataProposers  = 24
	maxReadings       = 48
	// hitsForPosition is what a reading needs that takes one of several items by its position alone, and hitsForGuess one
	// that nothing but the samples speaks for.
	hitsForPosition = 5
	hitsForGuess    = 8
)

func (p *pathPool) set() *bitset.BitSet { return bitset.New(uint(len(p.all))) }

func (p *pathPool) fit() *pathField {
	p.gather()
	f, left := &pathField{}, p.set().SetAll()
	for group := p.nextGroup(left); group != nil; group = p.nextGroup(left) {
		best := group[0]
		f.Rules = append(f.Rules, p.rule(group, left))
		left = left.Difference(best.hits.Union(best.near).Union(best.misses))
	}
	absent, valued := 0, false
	for i, o := range p.all {
		if valued = valued || o.want != nil; o.want != nil || !left.Test(uint(i)) {
			continue
		}
		if absent++; o.example {
			absent += hitsToTrust
		}
		for _, rule := range f.Rules {
			rule.Ends = union(rule.Ends, o.reader.endOf(rule.Readings[0], o.at))
		}
	}
	f.NeverSeen = !valued && absent >= hitsToTrust
	return f
}

// gather proposes candidates from the newest observations that no good candidate explains yet.
func (p *pathPool) gather() {
	explained, proposers := p.set(), 0
	for i, o := range slices.Backward(p.all) {
		if o.want == nil || explained.Test(uint(i)) {
			continue
		}
		if proposers++; proposers > maxDataProposers {
			break
		}
		if p.leaf.isList() {
			p.proposeLists(o)
		}
		for _, loosely := range []bool{false, true} {
			if loosely && p.explains(explained, i) {
				break
			}
			for _, occ := range dataOccurrences(p.leaf, o.want, o.at, o.reader, loosely) {
				p.propose(occ, o)
			}
		}
		p.explains(explained, i)
	}
	if p.leaf.isChoice() {
		p.proposeWords()
	}
	p.dropWildcards()
	if !p.leaf.isList() {
		p.proposeConditions()
	}
}

// explains adds to a set the hits of the candidates that are seldom wrong, and reports whether it then holds i.
func (p *pathPool) explains(explained *bitset.BitSet, i int) bool {
	for _, c := range p.candidates {
		if c.hits.Count() >= hitsPerMiss*c.misses.Count() {
			explained.InPlaceUnion(c.hits)
		}
	}
	return explained.Test(uint(i))
}

func (p *pathPool) propose(occ dataOccurrence, from dataObservation) {
	for _, path := range dataPathsTo(p.leaf, from.at, occ.node, false) {
		for _, v := range occ.readers {
			if steps := path.Steps; v.As == readKey && len(steps) > 0 && steps[len(steps)-1].Tag != "" {
				continue
			}
			reading := &pathReading{Path: path, Reader: v}
			if got := from.reader.reading(reading, p.leaf, from.at); got.state == found && sameValue(got.value, from.want) {
				p.try(reading)
			}
		}
	}
}

func (p *pathPool) isNew(reading *pathReading) bool {
	name := reading.String()
	return !p.tried[name] && len(p.candidates) < maxPathCandidates && put(&p.tried, name, true)
}

func (p *pathPool) candidate(reading *pathReading) *pathCandidate {
	named := slices.ContainsFunc(reading.Path.Steps, func(s dataStep) bool { return p.leaf.isNamedLike(s.Tag) })
	return &pathCandidate{pathReading: reading, hits: p.set(), near: p.set(), misses: p.set(), serious: p.set(), named: named}
}

// try scores a reading of a single value on every observation.
func (p *pathPool) try(reading *pathReading) {
	if !p.isNew(reading) {
		return
	}
	const hopeless = 50
	c, hits, misses := p.candidate(reading), 0, 0
	for i, o := range slices.Backward(p.all) {
		switch got := o.reader.reading(reading, p.leaf, o.at); {
		case got.state == missing:
		case got.state == found && sameValue(got.value, o.want):
			c.hits.Set(uint(i))
			hits++
		case got.state == found && similar(got.value, o.want) && !o.example:
			c.near.Set(uint(i))
		default:
			c.misses.Set(uint(i))
			if misses++; misses > hopeless*(hits+1) {
				return
			}
		}
	}
	p.candidates = append(p.candidates, c)
}

// dropWildcards drops the paths that take any key where the samples have had the same few.
func (p *pathPool) dropWildcards() {
	all := p.candidates
	p.candidates = except(all, func(c *pathCandidate) bool {
		return c.Items == nil && c.Path.wildcards() > 0 && slices.ContainsFunc(all, func(exact *pathCandidate) bool {
			shared, hits := exact.hits.IntersectionCardinality(c.hits), c.hits.Count()
			return exact.Path.wildcards() < c.Path.wildcards() && len(exact.Path.Steps) == len(c.Path.Steps) &&
				exact.misses.Count() <= c.misses.Count() && (shared == hits || shared > 1 && 3*shared > hits)
		})
	})
}

// nextGroup returns the candidates of the next rule for the observations that are left, or nil. It takes the one that
// explains the most, after any that explain where that one is wrong.
func (p *pathPool) nextGroup(left *bitset.BitSet) []*pathCandidate {
	certain, rescuable := p.set(), p.set()
	for i, o := range p.all {
		certain.SetTo(uint(i), o.certain)
	}
	clean := except(p.candidates, func(c *pathCandidate) bool { return c.misses.IntersectionCardinality(left) > 0 })
	for _, c := range clean {
		rescuable.InPlaceUnion(c.hits)
	}
	best := highest(p.candidates, func(c *pathCandidate) int {
		misses := c.misses.Intersection(left)
		unexplained, hits := misses.Difference(rescuable), int(c.hits.IntersectionCardinality(left))
		score := hits - hitsPerMiss*int(unexplained.Count()) -
			(hitsPerSeriousMiss-hitsPerMiss)*int(c.serious.IntersectionCardinality(unexplained))
		if examples := int(c.hits.Intersection(left).IntersectionCardinality(certain)); examples > 0 {
			score = max(score, 0) + hitsPerMiss*examples // a person's word outranks the model's
		}
		if hits == 0 || score < 0 || unexplained.IntersectionCardinality(certain) > 0 {
			return 0
		}
		return (1+score)*(len(p.all)+1) - int(misses.Count())
	})
	if best == nil {
		return nil
	}
	if wrong := best.misses.Intersection(left).Intersection(rescuable); wrong.Any() {
		best = highest(clean, func(c *pathCandidate) int { return int(c.hits.IntersectionCardinality(wrong)) })
	}
	hits, misses := best.hits.Intersection(left), best.misses.Intersection(left)
	return p.narrow(except(p.candidates, func(c *pathCandidate) bool {
		return !c.hits.Intersection(left).Equal(hits) || !misses.IsSuperSet(c.misses.Intersection(left))
	}), hits)
}

func highest[T any](all []*T, score func(*T) int) (best *T) {
	most := 0
	for _, c := range all {
		if s := score(c); s > most {
			best, most = c, s
		}
	}
	return best
}

// narrow orders the candidates that fit alike, and drops those that fit only by chance.
func (p *pathPool) narrow(group []*pathCandidate, hits *bitset.BitSet) []*pathCandidate {
	prefer := func(is func(*pathCandidate) bool) {
		if slices.ContainsFunc(group, is) {
			group = except(group, func(c *pathCandidate) bool { return !is(c) })
		}
	}
	prefer(func(c *pathCandidate) bool { return c.When == nil && c.Keep == nil })
	prefer(func(c *pathCandidate) bool { return c.Reader.As != readParsed && c.Reader.As != readJoined })
	prefer(func(c *pathCandidate) bool { return c.Reader.Parser == nil || !c.Reader.Parser.Cut.weak() })
	// Any reply has many a false and many a 0.
	first, _ := hits.NextSet(0)
	if want := p.all[first].want; p.leaf.isChoice() || !p.varies(hits) && (want == json.Number("0") || want == json.Number("1")) {
		prefer(func(c *pathCandidate) bool { return fold(c.Path.key()) == p.leaf.folded && c.Reader.As != readWords })
	}
	weight := func(c *pathCandidate) int {
		weight := len(c.Path.Steps) + 4*c.Path.wildcards() + c.Path.count(func(s dataStep) bool { return s.Pick.Nth != 0 })
		if !c.named {
			weight += 20
		}
		return weight
	}
	slices.SortStableFunc(group, func(a, b *pathCandidate) int { return weight(a) - weight(b) })
	if group[0].Items != nil {
		return p.withItems(except(group, func(c *pathCandidate) bool { return c.Items == nil }), hits)
	}
	return except(group, func(c *pathCandidate) bool { return c.Items != nil })
}

func (p *pathPool) varies(hits *bitset.BitSet) bool {
	first, _ := hits.NextSet(0)
	return anyOf(hits.EachSet(), func(i uint) bool { return !equal(p.all[i].want, p.all[first].want) })
}

func (p *pathPool) rule(group []*pathCandidate, left *bitset.BitSet) *pathRule {
	best := group[0]
	hits := best.hits.Intersection(left)
	rule := &pathRule{Hits: int(hits.Count()), Needs: hitsToTrust, Overridden: best.misses.DifferenceCardinality(left) > 0}
	for _, c := range group[:min(len(group), maxReadings)] {
		rule.Readings = append(rule.Readings, c.pathReading)
	}
	named := slices.ContainsFunc(group, func(c *pathCandidate) bool { return c.named })
	rule.Guessed = p.leaf.isChoice() && !named && !p.varies(hits)
	switch first, _ := hits.NextSet(0); {
	case len(group) > maxReadings && !named, !named && best.Reader.As == readWords:
		rule.Needs = hitsForGuess
	case slices.ContainsFunc(group, func(c *pathCandidate) bool { return !p.countsRecords(c.Path, p.all[first]) }):
	case p.leaf.intent.ranks:
		rule.Needs = hitsForGuess
	default:
		rule.Needs = hitsForPosition
	}
	for i := range hits.Union(best.misses).Intersection(left).EachSet() {
		o := p.all[i]
		if o.example && hits.Test(i) {
			rule.Needs = 1
		}
		if best.Items != nil {
			continue
		}
		if got := o.reader.reading(best.pathReading, p.leaf, o.at); len(got.nodes) > 0 && hits.Test(i) {
			if form := best.Reader.formOf(got.nodes[0]); form != "" {
				rule.Forms = union(rule.Forms, form)
			}
			rule.Largest = max(rule.Largest, sizeOf(got.value))
		} else if got.state == found && !p.leaf.isChoice() && !p.isRightAbout(best, got.value) {
			rule.Disputed = union(rule.Disputed, shorten(got.text, maxLiteral))
		}
	}
	return rule
}

func (p *pathPool) isRightAbout(c *pathCandidate, value any) bool {
	return anyOf(c.hits.EachSet(), func(i uint) bool { return equal(p.all[i].want, value) })
}

// countsRecords reports whether a path takes one of several objects by its position. A position among plain values is
// as good as a key.
func (p *pathPool) countsRecords(path dataPath, o dataObservation) bool {
	for i, s := range path.Steps {
		nodes, _ := o.reader.find(dataPath{path.Up, path.Steps[:i+1]}, o.at)
		if s.Pick.Nth != 0 && len(nodes) > 0 && nodes[0].Kind() == dom.Object {
			return true
		}
	}
	return false
}

// dataOccurrence is a node that holds a value, with the ways to read it there.
type dataOccurrence struct {
	node    dom.Node
	readers []valueReader
}

const maxDataOccurrences = 64

// dataOccurrences returns where a value stands at a place, likeliest first. If an item does not hold it, it is looked for
// in what lies around the item's list.
func dataOccurrences(l *leaf, want any, at place, r *dataReader, loosely bool) (all []dataOccurrence) {
	if _, isList := want.([]any); isList && (!loosely || l.isRecords()) {
		return nil
	}
	var search func(n, inner dom.Node)
	search = func(n, inner dom.Node) {
		if readers := readersFor(l.value, want, n, loosely, r.scope); len(readers) > 0 {
			all = append(all, dataOccurrence{n, readers})
		}
		index := -1
		for child := range n.Children() {
			index++
			// Around an item, other items are of no use, but for the one at its position in a list of plain values.
			outside := !at.node.Contains(n)
			switch {
			case child.IsText() || child == inner || inner.OK() && child.Tag() == inner.Tag():
			case outside && child.Tag() == dom.ItemTag && (index != at.index || child.Size() > 2):
			default:
				search(child, dom.Node{})
			}
		}
	}
	search(at.node, dom.Node{})
	for n := at.node; len(all) == 0 && n.Order() > 0; n = n.Parent() {
		search(n.Parent(), n)
	}
	weight := func(occ dataOccurrence) (weight int) {
		for n := occ.node; n.Order() > 0; n = n.Parent() {
			if weight++; weight <= 2 && l.isNamedLike(n.Tag()) {
				return -1
			}
		}
		return weight
	}
	slices.SortStableFunc(all, func(a, b dataOccurrence) int { return weight(a) - weight(b) })
	return all[:min(len(all), maxDataOccurrences)]
}

// isNamedLike reports whether a key has the leaf's name in it, or a telling word of that name.
func (l *leaf) isNamedLike(key string) bool {
	folded := fold(key)
	return folded != "" && (folded == l.folded || l.namedIn(key) ||
		slices.ContainsFunc(keyWords(key), func(word string) bool { return strings.Contains(l.folded, word) }))
}

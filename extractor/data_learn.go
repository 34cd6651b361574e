package extractor

import (
	"cmp"
	"slices"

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
		x.addToProfiles(fs.Profiles, x.profilesOf(s.Data))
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
	absent, unexplained := 0, false
	for i, o := range p.all {
		if !left.Test(uint(i)) {
			continue
		}
		if o.want != nil {
			unexplained = true
			continue
		}
		if absent++; o.example {
			absent += hitsToTrust
		}
		for _, rule := range f.Rules {
			rule.Ends = union(rule.Ends, o.reader.endOf(rule.Readings[0], o.at))
		}
	}
	f.MayLack = !unexplained && absent >= hitsToTrust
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

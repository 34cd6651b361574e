package extractor

import (
	"encoding/json"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
)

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
	if p.leaf.isChoice() && p.varies(hits) { // texts that are each seen once would fit any values
		words := func(c *pathCandidate) int { return len(c.Reader.Words) }
		fewest := words(slices.MinFunc(group, func(a, b *pathCandidate) int { return words(a) - words(b) }))
		prefer(func(c *pathCandidate) bool { return words(c) <= max(fewest, min(int(hits.Count())/2, hitsToTrust)) })
	}
	// Any reply has many a false and many a 0.
	first, _ := hits.NextSet(0)
	isCommon := p.all[first].want == json.Number("0") || p.all[first].want == json.Number("1")
	if p.leaf.isChoice() || isCommon && !p.varies(hits) {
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

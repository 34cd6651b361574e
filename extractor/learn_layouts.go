package extractor

import (
	"cmp"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// fitFields learns every leaf from observations of whole pages or records. detail, unless nil, may add to the
// observation of a leaf, or leave it out.
func fitFields(leaves []*leaf, wholes []observation, detail func(i int, l *leaf, o *observation) bool) fields {
	fs := fields{ByName: map[string]*field{}}
	absent, told := make([]int, len(wholes)), map[*leaf][]int{}
	for _, l := range leaves {
		var all []observation
		for i, o := range wholes {
			o.record, o.want = o.want, l.of(o.want)
			if detail != nil && !detail(i, l, &o) {
				continue
			}
			if all, told[l] = append(all, o), append(told[l], i); o.want == nil {
				absent[i]++
				fs.MostAbsent = max(fs.MostAbsent, absent[i])
			}
		}
		fs.ByName[l.name] = fitField(l, all)
	}
	fs.recordAbsentLayouts(leaves, wholes, told)
	for _, o := range wholes {
		values := make([]any, len(leaves))
		for i, l := range leaves {
			values[i] = l.of(o.want)
		}
		for _, pair := range joined(values) {
			fs.Joined = appendNew(fs.Joined, leaves[pair[0]].name+" "+leaves[pair[1]].name)
		}
	}
	return fs
}

// recordAbsentLayouts tells each absence rule which layouts of the other fields it has been right with. told lists, by
// leaf, the indexes of the wholes that have a known value for it.
func (fs *fields) recordAbsentLayouts(leaves []*leaf, wholes []observation, told map[*leaf][]int) {
	if !slices.ContainsFunc(leaves, func(l *leaf) bool { return fs.ByName[l.name].Absent != nil }) {
		return
	}
	for i, o := range wholes {
		results := make([]result, len(leaves))
		for at, l := range leaves {
			if results[at] = fs.ByName[l.name].read(l, o.scope); results[at].state != found {
				results[at].layout = -1
			}
		}
		for at, l := range leaves {
			a, got := fs.ByName[l.name].Absent, results[at]
			if a != nil && has(told[l], i) && got.state == found && similar(got.value, l.of(o.want)) {
				a.Layouts = union(a.Layouts, layoutNames(leaves, results)...)
			}
		}
	}
}

func fitField(l *leaf, all []observation) *field {
	f := &field{}
	if l.isRecords() {
		f.Layouts = fitRecords(l, all)
	} else {
		for i := range all {
			all[i].partial = all[i].partial && !all[i].certain // an example lists all its values
		}
		p := &pool{leaf: l, all: all}
		if p.gather(); l.isChoice() {
			p.gatherKeywords()
		}
		for _, cov := range decisionList(p.candidates, all) {
			f.Layouts = append(f.Layouts, cov.layout(l, all, &layout{Locations: p.locations(cov)}))
		}
	}
	f.Absent, f.Breaks = fitAbsence(l, f, all), fitBreaks(l, f, all)
	return f
}

// cover is a set of observations that one layout explains, with the candidates that explain them.
type cover struct {
	hits *bitset.BitSet
	// members are right on all of hits, and wrong no more than the best of them. partial are as seldom wrong, but right
	// on only a part.
	members, partial []*candidate
	// rest is the observations that no earlier layout explains, hits aside.
	rest       *bitset.BitSet
	overridden bool
	// leavesOut is set if some observation has only a part of the list that the members find, or a similar item.
	leavesOut bool
}

func (cov *cover) layout(l *leaf, all []observation, lay *layout) *layout {
	lay.Overridden = cov.overridden
	for i := range cov.hits.EachSet() {
		if !all[i].retired {
			lay.Hits++
			lay.Trusted = lay.Trusted || all[i].example || lay.Hits >= hitsToTrust
		}
	}
	if l.isList() {
		lay.ListGuard = fitListGuard(l, lay, cov, all)
	} else {
		lay.ItemTexts = fitItemTexts(l, lay, cov, all)
	}
	return lay
}

// decisionList orders candidates into a decision list. It takes the one that explains the most observations, after any
// that explain where that one is wrong, and goes on with the observations that are left.
func decisionList(candidates []*candidate, all []observation) (groups []*cover) {
	size := uint(len(all))
	left, live, certain, examples := bitset.New(size).SetAll(), bitset.New(size), bitset.New(size), bitset.New(size)
	for i, o := range all {
		live.SetTo(uint(i), !o.retired)
		certain.SetTo(uint(i), o.certain)
		examples.SetTo(uint(i), o.example && o.certain)
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(a.rank-b.rank, a.kind()-b.kind(), len(a.Path)-len(b.Path))
	})
	for {
		open, shown := left.Intersection(live), left.Intersection(examples)
		candidates = except(candidates, func(c *candidate) bool { return c.hits.IntersectionCardinality(left) == 0 })
		clean, rescuable := []*candidate(nil), bitset.New(size)
		for _, c := range candidates {
			if c.misses.IntersectionCardinality(left)+c.excused.IntersectionCardinality(left) == 0 && !c.positional() {
				clean = append(clean, c)
				rescuable.InPlaceUnion(c.hits)
			}
		}
		best := highestScoring(candidates, func(c *candidate) int {
			misses := c.misses.Intersection(left)
			unexplained, hits := misses.Difference(rescuable), int(c.hits.IntersectionCardinality(open))
			// A person's word outranks the model's.
			score := hits + hitsPerMiss*(int(c.hits.IntersectionCardinality(shown))-int(unexplained.Count()))
			score -= (hitsPerSeriousMiss - hitsPerMiss) * int(c.serious.IntersectionCardinality(unexplained))
			if hits == 0 || score < 0 || unexplained.IntersectionCardinality(certain) > 0 ||
				int(misses.Count()) > hits*hitsPerMiss {
				return 0
			}
			return 1 + score*int(size+1) + int(size-misses.Count()-c.excused.IntersectionCardinality(left))
		})
		if best == nil {
			return groups
		}
		if wrong := best.misses.Intersection(left).Intersection(rescuable); wrong.Any() {
			best = highestScoring(clean, func(c *candidate) int { return int(c.hits.IntersectionCardinality(wrong)) })
		}
		cov := coverOf(best, candidates, left)
		groups, left = append(groups, cov), cov.rest.Difference(best.misses)
	}
}

// highestScoring returns the first candidate with the highest score, if that is above 0.
func highestScoring(candidates []*candidate, score func(*candidate) int) (best *candidate) {
	highest := 0
	for _, c := range candidates {
		if s := score(c); s > highest {
			best, highest = c, s
		}
	}
	return best
}

func coverOf(best *candidate, candidates []*candidate, left *bitset.BitSet) *cover {
	cov := &cover{hits: best.hits.Intersection(left), rest: left.Difference(best.hits),
		leavesOut: best.serious.IntersectionCardinality(left) > 0}
	wrong := best.misses.Union(best.excused).Intersection(left)
	for _, c := range candidates {
		if !wrong.IsSuperSet(c.misses.Union(c.excused).Intersection(left)) {
			continue
		}
		switch shared := c.hits.IntersectionCardinality(cov.hits); {
		case shared == cov.hits.Count():
			cov.members = append(cov.members, c)
			cov.overridden = cov.overridden || c.misses.DifferenceCardinality(left) > 0
		case shared >= hitsToTrust && 2*shared >= cov.hits.Count() && c.parser.Cut == nil && !c.positional():
			cov.partial = append(cov.partial, c)
		}
	}
	return cov
}

package extractor

import (
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

const (
	maxConditioned = 6 // readings that conditions are tried for
	maxWordsDepth  = 4
	maxWordsPaths  = 300
)

// proposeConditions looks for what tells apart the observations on which the best reading is wrong. They may want another
// key, as when "on_sale" is true, or no value, as when a price is 0.
func (p *pathPool) proposeConditions() {
	plain := slices.Clone(p.candidates)
	best := highest(plain, func(c *pathCandidate) int { return int(c.hits.Count())*(len(p.all)+1) - int(c.misses.Count()) })
	if best == nil || best.misses.None() {
		return
	}
	others := except(plain, func(c *pathCandidate) bool { return c.hits.IntersectionCardinality(best.misses) == 0 })
	slices.SortStableFunc(others, func(a, b *pathCandidate) int {
		return int(b.hits.IntersectionCardinality(best.misses)) - int(a.hits.IntersectionCardinality(best.misses))
	})
	none := p.candidate(&pathReading{Path: best.Path, Reader: valueReader{As: readNull}})
	for i := range best.misses.EachSet() {
		none.hits.SetTo(i, p.all[i].want == nil)
	}
	for _, c := range append(others[:min(len(others), maxConditioned)], none) {
		exceptions := slices.Collect(c.hits.Intersection(best.misses).EachSet())
		for _, i := range evenlySpaced(exceptions, hitsToTrust) {
			for _, when := range conditionsAt(c.Path, p.all[i]) {
				// One observation fits too many conditions, but for a value that itself says that there is none.
				own := c == none && when.Path.String() == c.Path.String() && when.Is != classNumber && when.Is != classText
				if own || len(exceptions) > 1 || p.all[i].example {
					p.tryCondition(&pathReading{Path: c.Path, Reader: c.Reader, When: &when}, own || p.all[i].example)
				}
			}
		}
	}
}

func (p *pathPool) tryCondition(reading *pathReading, oneHitWillDo bool) {
	known := len(p.candidates)
	if p.try(reading); len(p.candidates) == known {
		return
	}
	if c := p.candidates[known]; c.misses.Any() || c.hits.Count() < 2 && !oneHitWillDo {
		p.candidates = p.candidates[:known]
	}
}

// conditionsAt returns what holds for each member of the objects that a path leads through.
func conditionsAt(path dataPath, o dataObservation) (all []condition) {
	if len(path.Steps) == 0 {
		return []condition{{path, o.reader.classAt(path, o.at)}}
	}
	for i := range len(path.Steps) + 1 {
		prefix := dataPath{path.Up, path.Steps[:i]}
		nodes, _ := o.reader.find(prefix, o.at)
		if len(nodes) != 1 {
			break
		}
		if i == len(path.Steps) {
			all = append(all, condition{prefix, classOf(nodes[0])})
		}
		for member := range nodes[0].Children() {
			if !member.IsText() && member.Tag() != dom.ItemTag && len(all) < maxWordsPaths {
				all = append(all, condition{prefix.with(dataStep{Tag: member.Tag()}), classOf(member)})
			}
		}
	}
	return all
}

// proposeWords adds readings that map what a key holds to a choice's values, as "stock": 0 means that in_stock is false.
func (p *pathPool) proposeWords() {
	valued := p.set()
	for i, o := range p.all {
		valued.SetTo(uint(i), o.want != nil)
	}
	explained := func() bool {
		return slices.ContainsFunc(p.candidates, func(c *pathCandidate) bool {
			return c.named && hitsPerMiss*valued.DifferenceCardinality(c.hits) <= c.misses.Count() &&
				hitsPerMiss*c.misses.Count() <= c.hits.Count()
		})
	}
	if valued.None() || explained() {
		return
	}
	paths, related := map[string]dataPath{}, map[string]bool{}
	for _, i := range evenlySpaced(slices.Collect(valued.EachSet()), maxDataProposers) {
		o := p.all[i]
		eachMember(o.at.node, dataPath{}, func(n dom.Node, path dataPath) {
			if name := path.String(); len(paths) < maxWordsPaths || p.tellsChoice(n, o) {
				paths[name], related[name] = path, related[name] || p.tellsChoice(n, o)
			}
		})
	}
	for _, wanted := range []bool{true, false} {
		for _, name := range slices.Sorted(maps.Keys(paths)) {
			if related[name] == wanted {
				p.tryWords(paths[name], wanted)
			}
		}
		if explained() {
			return
		}
	}
}

// eachMember visits what lies below n, but for the items of lists that have several.
func eachMember(n dom.Node, path dataPath, visit func(dom.Node, dataPath)) {
	for child := range n.Children() {
		if child.IsText() || child.Tag() == dom.ItemTag && child.Size() < n.Size()-1 {
			continue
		}
		inner := path.with(dataStep{Tag: child.Tag()})
		if visit(child, inner); len(inner.Steps) < maxWordsDepth {
			eachMember(child, inner, visit)
		}
	}
}

// tellsChoice reports whether a node's key or text points to the choice, or is what the model quoted for it.
func (p *pathPool) tellsChoice(n dom.Node, o dataObservation) bool {
	l, text, key, quoted := p.leaf, fold(shorten(n.Value(), 2*maxLiteral)), fold(n.Key()), fold(o.quotes[p.leaf.name])
	want, _ := o.want.(string)
	return l.isNamedLike(n.Key()) || n.Kind() == dom.String && text != "" && strings.Count(n.Value(), " ") < hitsToTrust &&
		(l.namedIn(text) || want != "" && strings.Contains(text, fold(want)) || text == quoted) ||
		key != "" && quoted == key+text
}

func (p *pathPool) tryWords(path dataPath, related bool) {
	votes, values, total := map[string]map[any]int{}, map[any]bool{}, 0
	for _, o := range p.all {
		if class := o.reader.classAt(path, o.at); o.want != nil {
			tally := votes[class]
			put(&tally, o.want, tally[o.want]+1)
			votes[class], values[o.want] = tally, true
			total++
		}
	}
	// A text that is new each time would fit any values.
	if len(votes) > max(len(values), min(total/2, maxKeywords)) && (!related || len(votes) > maxKeywords) {
		return
	}
	words := map[string]any{}
	for class, tally := range votes {
		most := slices.Max(slices.Collect(maps.Values(tally)))
		for value, count := range tally {
			if _, tied := words[class]; count == most && tied {
				return
			} else if count == most {
				words[class] = value
			}
		}
	}
	known := len(p.candidates)
	if p.try(&pathReading{Path: path, Reader: valueReader{As: readWords, Words: words}}); len(p.candidates) > known {
		p.candidates[known].named = related
	}
}

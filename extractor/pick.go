package extractor

import (
	"fmt"
	"slices"

	"github.com/rote/rote/dom"
)

// pick chooses among like places by a figure in each, as "the lowest offer" and
// "the author of the latest review" do. While a site lists them in that order it
// is the rival of "the first", and a page on which the two part is asked about.
type pick struct {
	Slot     string `json:"slot"`
	Greatest bool   `json:"greatest,omitempty"`
}

// maxOptions is the most like places that a choice is looked for among.
const maxOptions = 500

// apply returns the node that wins. Where none does, as in a tie or among figures
// that have no order, it returns several, and the page is ambiguous unless they agree.
func (p *pick) apply(nodes []dom.Node) []dom.Node {
	if len(nodes) < 2 {
		return nodes
	}
	var winners []dom.Node
	var best figure
	for i, item := range itemsAround(nodes) {
		f, ok := figureAt(figuresIn(item), p.Slot)
		switch {
		case !ok:
		case winners != nil && f.unit != best.unit:
			return nodes
		case winners == nil || f.value != best.value && f.value > best.value == p.Greatest:
			winners, best = []dom.Node{nodes[i]}, f
		case f.value == best.value && nodes[i].Text() != winners[0].Text():
			winners = append(winners, nodes[i])
		}
	}
	if winners == nil {
		return nodes
	}
	return winners
}

func (p *pick) String() string {
	if p.Greatest {
		return fmt.Sprintf("(the greatest by %q)", p.Slot)
	}
	return fmt.Sprintf("(the least by %q)", p.Slot)
}

// proposePicks adds the readings that choose a ground among its like by value.
func (p *pool) proposePicks(g ground, from int) {
	o := p.all[from]
	if !hasLikeWithFigure(g.node, o.scope) {
		return
	}
	const findersPerSet = 3
	type set struct {
		first, last dom.Node
		size        int
	}
	proposed := map[set]int{}
	for _, f := range findersFor(g.node, o.scope, true) {
		if holdsText(o.record, f.Label) || f.frailty() > 1 && len(f.Path) < 3 {
			continue
		}
		nodes := p.search(f).in(p.all, from)
		at := slices.Index(nodes, g.node)
		if at < 0 || len(nodes) < 2 || len(nodes) > maxOptions {
			continue
		}
		// A name of its own tells a place from its like, unless the task says to choose.
		if !p.leaf.wish.picks && slices.ContainsFunc(nodes, func(n dom.Node) bool { return signature(n) != signature(g.node) }) {
			continue
		}
		key, items := set{nodes[0], nodes[len(nodes)-1], len(nodes)}, itemsAround(nodes)
		if proposed[key]++; proposed[key] > findersPerSet || !areLike(items) {
			continue
		}
		for _, f.Pick = range picksOf(items, at) {
			p.try(g, p.search(f), from)
		}
	}
}

// picksOf returns the ways in which one item is the least or the greatest of all.
func picksOf(items []dom.Node, chosen int) (picks []*pick) {
	figures := make([][]figure, len(items))
	for i, item := range items {
		figures[i] = figuresIn(item)
	}
	for _, own := range figures[chosen] {
		var others, above, below int
		for i := range items {
			if f, ok := figureAt(figures[i], own.slot); ok && i != chosen {
				if others++; f.value > own.value {
					above++
				} else if f.value < own.value {
					below++
				}
			}
		}
		if 2*others >= len(items) && (above == 0) != (below == 0) {
			picks = append(picks, &pick{Slot: own.slot, Greatest: above == 0})
		}
	}
	return picks
}

// hasLikeWithFigure reports whether n is in one of several like items that hold figures.
func hasLikeWithFigure(n dom.Node, s scope) bool {
	top := s.top(n)
	for level := 0; level < maxClimb && n != top; level, n = level+1, n.Parent() {
		for _, next := range []func(dom.Node) dom.Node{dom.Node.Prev, dom.Node.Next} {
			other := neighbour(n, next)
			if !other.OK() || n.IsText() || other.Tag() != n.Tag() {
				continue
			}
			theirs := figuresIn(other)
			if slices.ContainsFunc(figuresIn(n), func(f figure) bool { _, ok := figureAt(theirs, f.slot); return ok }) {
				return true
			}
		}
	}
	return false
}

// appendOptionTraits adds how each of the items that a place picks among writes its
// figure. One that says "Free", or "from $5", is not to be ranked unseen.
func appendOptionTraits(traits []trait, p *place, s scope) []trait {
	at := slices.IndexFunc(p.Finders, func(f finder) bool { return f.Pick != nil })
	if at < 0 {
		return traits
	}
	all := p.Finders[at]
	all.Pick = nil
	nodes := all.find(s)
	if len(nodes) < 2 {
		return traits
	}
	for _, item := range itemsAround(nodes) {
		if f, ok := figureAt(figuresIn(item), p.Finders[at].Pick.Slot); ok {
			traits = append(traits, trait{optionTrait, pattern(f.text)})
		} else {
			traits = append(traits, trait{unrankedTrait, pattern(item.Text())})
		}
	}
	return traits
}

// distrustBlindChoices takes the trust from readings that only count their way to
// one of several like items, if the task chooses by value and no reading does. The
// choice then goes by something that replay cannot weigh, so every page is asked about.
func (fs *fields) distrustBlindChoices(leaves []*leaf, wholes []observation) {
	var blind []*layout
	for _, l := range leaves {
		for _, lay := range fs.ByName[l.name].Layouts {
			finders := lay.finders()
			if slices.ContainsFunc(finders, func(f finder) bool { return f.Pick != nil }) || lay.Bounds.ordered() {
				return
			}
			if !l.wish.picks || slices.ContainsFunc(finders, func(f finder) bool { return f.kind() != byPosition }) {
				continue
			}
			if slices.ContainsFunc(wholes, func(o observation) bool {
				got := lay.read(l, o.scope)
				return got.state == found && hasLikeWithFigure(got.nodes[0], o.scope)
			}) {
				blind = append(blind, lay)
			}
		}
	}
	for _, lay := range blind {
		lay.Trusted, lay.Blind = false, true
	}
}

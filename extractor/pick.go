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
	if !likeItemOf(g.node, o.scope).OK() {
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

// likeItemOf returns what holds n among several like items with figures, or no node.
func likeItemOf(n dom.Node, s scope) (item dom.Node) {
	top := s.top(n)
	for level := 0; level < maxClimb && n != top; level, n = level+1, n.Parent() {
		for _, next := range []func(dom.Node) dom.Node{dom.Node.Prev, dom.Node.Next} {
			other := neighbour(n, next)
			if !other.OK() || n.IsText() || other.Tag() != n.Tag() {
				continue
			}
			theirs := figuresIn(other)
			if slices.ContainsFunc(figuresIn(n), func(f figure) bool { _, ok := figureAt(theirs, f.slot); return ok }) {
				// The cells of a row are alike too, and the row says more.
				if item = n; n.Tag() != "td" {
					return item
				}
			}
		}
	}
	return item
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

// distrustBlindChoices takes the trust from readings that only count their way to one of
// several like items, if the task chooses by value and that is not about another field. The
// choice then goes by something that replay cannot weigh, so such pages are asked about.
func (fs *fields) distrustBlindChoices(leaves []*leaf, wholes []observation) {
	chooses := func(l *leaf) bool { return slices.ContainsFunc(fs.ByName[l.name].Layouts, (*layout).choosesByValue) }
	for _, l := range leaves {
		if !l.wish.picks || !chooses(l) && slices.ContainsFunc(leaves, chooses) {
			continue
		}
		for _, lay := range fs.ByName[l.name].Layouts {
			if lay.choosesByValue() || slices.ContainsFunc(lay.finders(), func(f finder) bool { return f.kind() != byPosition }) {
				continue
			}
			if slices.ContainsFunc(wholes, func(o observation) bool {
				got := lay.read(l, o.scope)
				return got.state == found && likeItemOf(got.nodes[0], o.scope).OK()
			}) {
				lay.Trusted, lay.Blind = false, true
			}
		}
	}
}

func (lay *layout) choosesByValue() bool {
	return lay.Bounds.ordered() || slices.ContainsFunc(lay.finders(), func(f finder) bool { return f.Pick != nil })
}

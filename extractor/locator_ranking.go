package extractor

import (
	"fmt"
	"slices"

	"github.com/rote/rote/dom"
)

// ranking chooses among similar items by a figure in each, as "the lowest offer" and "the author of the latest review"
// do. While a site sorts its items that way it competes with "the first", and a page on which the two differ raises a
// doubt.
type ranking struct {
	Slot     string `json:"slot"`
	Greatest bool   `json:"greatest,omitempty"`
}

// maxOptions is the most similar items that a choice is looked for among.
const maxOptions = 500

// apply returns the node that wins. Where none does, as in a tie or among figures that have no order, it returns
// several, and the page is ambiguous unless they agree.
func (r *ranking) apply(nodes []dom.Node, s scope) (winners []dom.Node) {
	if len(nodes) < 2 {
		return nodes
	}
	var best figure
	for i, item := range itemsAround(nodes) {
		f, ok := figureAt(s.figuresIn(item), r.Slot)
		switch {
		case !ok:
		case winners != nil && f.unit != best.unit:
			return nodes
		case winners == nil || f.value != best.value && f.value > best.value == r.Greatest:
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

func (r *ranking) String() string {
	if r.Greatest {
		return fmt.Sprintf("(the greatest by %q)", r.Slot)
	}
	return fmt.Sprintf("(the least by %q)", r.Slot)
}

// proposeRankings adds the candidates that choose an occurrence among similar items by one of their figures.
func (p *pool) proposeRankings(occ occurrence, from int) {
	o := p.all[from]
	if !likeItemOf(occ.node, o.scope).OK() {
		return
	}
	const findersPerSet = 3
	type set struct {
		first, last dom.Node
		size        int
	}
	proposed := map[set]int{}
	for _, sel := range selectorsFor(occ.node, o.scope, true) {
		if holdsText(o.record, sel.Label) || sel.fragility() > 1 && len(sel.Path) < 3 {
			continue
		}
		nodes := p.cached(sel).in(p.all, from)
		at := slices.Index(nodes, occ.node)
		if at < 0 || len(nodes) < 2 || len(nodes) > maxOptions {
			continue
		}
		// A class of its own sets an element apart from similar ones, unless the task says to choose.
		if !p.leaf.intent.ranks &&
			slices.ContainsFunc(nodes, func(n dom.Node) bool { return signature(n) != signature(occ.node) }) {
			continue
		}
		key, items := set{nodes[0], nodes[len(nodes)-1], len(nodes)}, itemsAround(nodes)
		if proposed[key]++; proposed[key] > findersPerSet || !areLike(items) {
			continue
		}
		for _, sel.Ranking = range rankingsOf(items, at, o.scope) {
			p.try(occ, p.cached(sel), from)
		}
	}
}

// rankingsOf returns the ways in which one item is the least or the greatest of all.
func rankingsOf(items []dom.Node, chosen int, s scope) (rankings []*ranking) {
	figures := make([][]figure, len(items))
	for i, item := range items {
		figures[i] = s.figuresIn(item)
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
			rankings = append(rankings, &ranking{Slot: own.slot, Greatest: above == 0})
		}
	}
	return rankings
}

// likeItemOf returns what holds n among several similar items with figures, or no node.
func likeItemOf(n dom.Node, s scope) (item dom.Node) {
	top := s.top(n)
	for level := 0; level < maxClimb && n != top; level, n = level+1, n.Parent() {
		for _, next := range bothWays {
			other := neighbour(n, next)
			if !other.OK() || n.IsText() || other.Tag() != n.Tag() {
				continue
			}
			theirs := s.figuresIn(other)
			if slices.ContainsFunc(s.figuresIn(n), func(f figure) bool { _, ok := figureAt(theirs, f.slot); return ok }) {
				// The cells of a row are alike too, and the row says more.
				if item = n; n.Tag() != "td" {
					return item
				}
			}
		}
	}
	return item
}

// appendOptionFeatures adds how each of the items that a location ranks writes its figure, so that the first "Free" or
// "from $5" raises a doubt.
func appendOptionFeatures(features []feature, loc *location, s scope) []feature {
	at := slices.IndexFunc(loc.Selectors, func(sel selector) bool { return sel.Ranking != nil })
	if at < 0 {
		return features
	}
	all := loc.Selectors[at]
	all.Ranking = nil
	nodes := all.find(s)
	if len(nodes) < 2 {
		return features
	}
	for _, item := range itemsAround(nodes) {
		if f, ok := figureAt(s.figuresIn(item), loc.Selectors[at].Ranking.Slot); ok {
			features = append(features, feature{optionFeature, wordShape(f.text)})
		} else {
			features = append(features, feature{unrankedFeature, wordShape(item.Text())})
		}
	}
	return features
}

// distrustOrderDependent marks the layouts that reach one of several similar items only by position, if the task
// chooses by value and no other field accounts for that. The choice then goes by something that replay cannot compare,
// so such pages always raise a doubt.
func (fs *fields) distrustOrderDependent(leaves []*leaf, wholes []observation) {
	chooses := func(l *leaf) bool { return slices.ContainsFunc(fs.ByName[l.name].Layouts, (*layout).choosesByValue) }
	for _, l := range leaves {
		if !l.intent.ranks || !chooses(l) && slices.ContainsFunc(leaves, chooses) {
			continue
		}
		for _, lay := range fs.ByName[l.name].Layouts {
			named := slices.ContainsFunc(lay.selectors(), func(sel selector) bool { return !sel.positional() })
			if !named && !lay.choosesByValue() && slices.ContainsFunc(wholes, func(o observation) bool {
				got := lay.read(l, o.scope)
				return got.state == found && likeItemOf(got.nodes[0], o.scope).OK()
			}) {
				lay.Trusted, lay.OrderDependent = false, true
			}
		}
	}
}

func (lay *layout) choosesByValue() bool {
	return lay.ListGuard.ordered() || slices.ContainsFunc(lay.selectors(), func(sel selector) bool { return sel.Ranking != nil })
}

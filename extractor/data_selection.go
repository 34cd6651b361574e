package extractor

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// selection keeps some of a list's items: the first few, or those with certain values at a path.
type selection struct {
	First int      `json:"first,omitempty"`
	Path  dataPath `json:"path,omitzero"`
	// Classes says for each class that has been seen whether its items are kept.
	Classes map[string]bool `json:"classes,omitempty"`
	// Without Classes, figures up to Low are on one side and those from High on the other. KeepsLow says which is kept.
	Low      float64 `json:"low,omitempty"`
	High     float64 `json:"high,omitempty"`
	KeepsLow bool    `json:"keeps_low,omitempty"`
	// Unproved is set while too few samples have left items out for that to be a rule.
	Unproved bool `json:"unproved,omitempty"`
}

// apply returns the items that are kept, and a doubt if it cannot tell for all. A nil selection keeps all.
func (s *selection) apply(items []place, l *leaf) (kept []place, doubt string) {
	if s == nil {
		return items, ""
	}
	for i, item := range items {
		keep, known := i < s.First, true
		if s.First == 0 {
			keep, known = s.keeps(nodeAt(s.Path, item.node), l)
		}
		if keep {
			kept = append(kept, item)
		}
		if doubt == "" && (!known || !keep && s.Unproved) {
			doubt = message(":item_undecided", item.node.Path(), s.String())
		}
	}
	return kept, doubt
}

// nodeAt follows a path of plain keys, and may return no node.
func nodeAt(p dataPath, n dom.Node) dom.Node {
	for i := 0; i < len(p.Steps) && n.OK(); i++ {
		n = memberOf(n, p.Steps[i].Tag)
	}
	return n
}

func (s *selection) keeps(n dom.Node, l *leaf) (keep, known bool) {
	if s.Classes != nil {
		keep, known = s.Classes[classOf(n)]
		return keep, known
	}
	value, ok := figureOf(n)
	low, high := value <= s.Low, value >= s.High
	// The task's own number decides in the gap that the samples have left.
	if limits := except(l.intent.limits, func(v float64) bool { return v < s.Low || v > s.High }); len(limits) == 1 {
		low, high = low || value < limits[0], high || value > limits[0]
	}
	return ok && low == s.KeepsLow, ok && low != high
}

func (s *selection) String() string {
	switch {
	case s.First > 0:
		return fmt.Sprintf("the first %d", s.First)
	case s.Classes != nil:
		kept := except(slices.Sorted(maps.Keys(s.Classes)), func(class string) bool { return !s.Classes[class] })
		return fmt.Sprintf("where %s is %s", s.Path, strings.Join(kept, " or "))
	case s.KeepsLow:
		return fmt.Sprintf("where %s is at most %v", s.Path, s.Low)
	}
	return fmt.Sprintf("where %s is at least %v", s.Path, s.High)
}

// selections returns those that tell the wanted items from the others in all observations.
func (p *pathPool) selections(items, aligned [][]place) (all []*selection) {
	var kept, dropped []dom.Node
	first, dropping := 0, 0
	for i, o := range p.all {
		if aligned[i] == nil {
			continue
		}
		rest, before := aligned[i], len(dropped)
		for _, item := range items[i] {
			if len(rest) > 0 && rest[0] == item {
				kept, rest = append(kept, item.node), rest[1:]
			} else if len(rest) > 0 || !o.partial {
				dropped = append(dropped, item.node)
			}
		}
		if len(dropped) > before {
			if dropping, first = dropping+1, len(aligned[i]); o.example {
				dropping += hitsToTrust
			}
		}
	}
	if len(kept) == 0 || len(dropped) == 0 {
		return nil
	}
	if slices.Contains(p.leaf.intent.limits, float64(first)) || first > 0 && p.leaf.intent.filters {
		all = append(all, &selection{First: first})
	}
	paths := map[string]dataPath{"": {}}
	for _, n := range []dom.Node{kept[0], dropped[0]} {
		eachMember(n, dataPath{}, func(_ dom.Node, path dataPath) { paths[path.String()] = path })
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		all = append(all, byClass(paths[name], kept, dropped), byFigure(paths[name], kept, dropped))
	}
	all = slices.DeleteFunc(all, func(s *selection) bool { return s == nil })
	for _, s := range all {
		s.Unproved = dropping < hitsToTrust
	}
	return all
}

func byClass(path dataPath, kept, dropped []dom.Node) *selection {
	s := &selection{Path: path, Classes: map[string]bool{}}
	for _, n := range kept {
		s.Classes[classOf(nodeAt(path, n))] = true
	}
	for _, n := range dropped {
		class := classOf(nodeAt(path, n))
		if s.Classes[class] {
			return nil
		}
		s.Classes[class] = false
	}
	if len(s.Classes) > min(maxKeywords, max(2, (len(kept)+len(dropped))/2)) {
		return nil
	}
	return s
}

func byFigure(path dataPath, kept, dropped []dom.Node) *selection {
	var least, most [2]float64
	for side, nodes := range [][]dom.Node{kept, dropped} {
		least[side], most[side] = math.Inf(1), math.Inf(-1)
		for _, n := range nodes {
			value, ok := figureOf(nodeAt(path, n))
			if !ok {
				return nil
			}
			least[side], most[side] = min(least[side], value), max(most[side], value)
		}
	}
	switch {
	case most[0] < least[1]:
		return &selection{Path: path, Low: most[0], High: least[1], KeepsLow: true}
	case most[1] < least[0]:
		return &selection{Path: path, Low: most[1], High: least[0]}
	}
	return nil
}

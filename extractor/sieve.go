package extractor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// sieve keeps some of a list's items: the top few, those with or without a mark,
// as an advert has "Sponsored", or those with a figure within limits.
//
// Top and Without find nothing on a page where they would leave nothing out. So
// only pages that put them to the test confirm them.
type sieve struct {
	Top int `json:"top,omitempty"`
	// With and Without are one of the marks of marksIn.
	With    string `json:"with,omitempty"`
	Without string `json:"without,omitempty"`
	// Slot is that of the figure. Under and Over are the nearest that have been left out.
	Slot  string   `json:"slot,omitempty"`
	Under *float64 `json:"under,omitempty"`
	Over  *float64 `json:"over,omitempty"`
	// Up is how far above its key an item starts.
	Up int `json:"up,omitempty"`
}

func (v *sieve) apply(keys []dom.Node) []dom.Node {
	kept := keys[:min(len(keys), v.Top)]
	if v.Top == 0 {
		kept = slices.DeleteFunc(slices.Clone(keys), func(key dom.Node) bool { return !v.passes(ancestor(key, v.Up)) })
	}
	if len(kept) == len(keys) && v.With+v.Slot == "" {
		return nil
	}
	return kept
}

func (v *sieve) passes(item dom.Node) bool {
	if v.Slot != "" {
		f, ok := figureAt(figuresIn(item), v.Slot)
		return !ok || (v.Under == nil || f.value < *v.Under) && (v.Over == nil || f.value > *v.Over)
	}
	if v.With != "" {
		return marksIn(item)[v.With]
	}
	return v.Without == "" || !marksIn(item)[v.Without]
}

func ancestor(n dom.Node, up int) dom.Node {
	for ; up > 0 && n.Order() > 0; up-- {
		n = n.Parent()
	}
	return n
}

// marksIn returns an item's classes, as ".ad", and its short texts, in quotes.
func marksIn(item dom.Node) map[string]bool {
	marks := map[string]bool{}
	for n := range item.All() {
		if n.Hidden() {
			continue
		}
		if !n.IsText() {
			for class := range strings.FieldsSeq(n.Attr("class")) {
				marks["."+form(class)] = true
			}
		} else if text := n.Text(); isLabel(text) {
			marks[`"`+form(text)+`"`] = true
		}
	}
	return marks
}

// maxSieves is how many marks are tried for one finder.
const maxSieves = 2

// sievesFor proposes ways to keep, of more keys than are wanted, those for which
// wanted is set.
func sievesFor(keys []dom.Node, wanted []bool) []*sieve {
	var sieves []*sieve
	if top := slices.Index(wanted, false); !slices.Contains(wanted[top:], true) {
		sieves = append(sieves, &sieve{Top: top})
	}
	up := levelsApart(keys)
	counts, totals := map[bool]map[string]int{true: {}, false: {}}, map[bool]int{}
	for i, key := range keys {
		totals[wanted[i]]++
		for mark := range marksIn(ancestor(key, up)) {
			counts[wanted[i]][mark]++
		}
	}
	for _, keep := range []bool{false, true} {
		marks := slices.DeleteFunc(slices.Sorted(maps.Keys(counts[keep])), func(mark string) bool {
			return counts[keep][mark] < totals[keep] || counts[!keep][mark] > 0
		})
		// Classes sort last. A lone item's texts are mostly its own values.
		for _, mark := range slices.Backward(marks[max(0, len(marks)-maxSieves):]) {
			if keep {
				sieves = append(sieves, &sieve{With: mark, Up: up})
			} else {
				sieves = append(sieves, &sieve{Without: mark, Up: up})
			}
		}
		if len(marks) > 0 && totals[keep] > 1 {
			break
		}
	}
	return sieves
}

// levelsApart returns how far up from each of two keys or more one can go without
// taking in another.
func levelsApart(keys []dom.Node) int {
	level := -1
	for i := 1; i < len(keys); i++ {
		up := 0
		for n := keys[i].Parent(); n.OK() && !n.Contains(keys[i-1]); n = n.Parent() {
			up++
		}
		if level < 0 || up < level {
			level = up
		}
	}
	return level
}

// slot is empty unless the sieve goes by a figure.
func (v *sieve) slot() string {
	if v == nil {
		return ""
	}
	return v.Slot
}

func (v *sieve) String() string {
	switch {
	case v.Slot != "":
		limits := ""
		if v.Over != nil {
			limits += fmt.Sprintf(" over %.10g", *v.Over)
		}
		if v.Under != nil {
			limits += fmt.Sprintf(" under %.10g", *v.Under)
		}
		return fmt.Sprintf("(those with %q%s)", v.Slot, limits)
	case v.With != "":
		return "(those with " + v.With + ")"
	case v.Without != "":
		return "(those without " + v.Without + ")"
	}
	return fmt.Sprintf("(the top %d)", v.Top)
}

// wantedAmong marks the keys that give a list's items, in order. It fails if one of those is not among them.
func (g ground) wantedAmong(keys []dom.Node, list []any) ([]bool, bool) {
	wanted := make([]bool, len(keys))
	for i, key := range keys {
		if value, ok := g.readers[0].read(g.source.text(key), key); ok && len(list) > 0 && alike(value, list[0]) {
			wanted[i], list = true, list[1:]
		}
	}
	return wanted, len(list) == 0
}

// valueSieves proposes limits on a figure that part the items which the observations
// keep from those that they leave out. One item may be left out for any reason, so it
// takes as many pages as trust does.
func (p *pool) valueSieves(g ground, s *search, up int) (sieves []*sieve) {
	runs, tested := map[string]series{}, 0
	for i, o := range p.all {
		list, _ := o.want.([]any)
		keys := s.in(p.all, i)
		wanted, ok := g.wantedAmong(keys, list)
		if !ok || o.retired || o.partial && !o.certain {
			continue
		}
		if o.partial { // an example may stop early
			keys = keys[:len(wanted)-max(slices.Index(reversed(wanted), true), 0)]
		}
		if len(keys) > len(list) {
			if tested++; o.example {
				tested = hitsToTrust
			}
		}
		for at, key := range keys {
			for _, f := range figuresIn(ancestor(key, up)) {
				runs[f.slot] = runs[f.slot].with(f.value, wanted[at])
			}
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(runs)) {
		r, v := runs[slot], &sieve{Slot: slot, Up: up}
		if tested < hitsToTrust || len(r.kept) == 0 {
			continue
		}
		low, high := slices.Min(r.kept), slices.Max(r.kept)
		for _, value := range r.left {
			if value > high && (v.Under == nil || value < *v.Under) {
				v.Under = &value
			} else if value < low && (v.Over == nil || value > *v.Over) {
				v.Over = &value
			}
		}
		if v.Under != nil || v.Over != nil {
			sieves = append(sieves, v)
		}
	}
	return sieves
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

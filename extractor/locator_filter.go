package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// itemFilter keeps some of a list's items: the top few, those with or without a marker, as an advert has "Sponsored",
// or those with a figure within limits. Top and Without find nothing on a page where they would leave nothing out, so
// only pages that put them to the test confirm them.
type itemFilter struct {
	Top int `json:"top,omitempty"`
	// With and Without are one of the markers of markersIn.
	With    string `json:"with,omitempty"`
	Without string `json:"without,omitempty"`
	// Slot is that of the figure. Under and Over are the nearest that have been left out.
	Slot  string   `json:"slot,omitempty"`
	Under *float64 `json:"under,omitempty"`
	Over  *float64 `json:"over,omitempty"`
	// Up is how far above its key an item starts.
	Up int `json:"up,omitempty"`
}

func (f *itemFilter) apply(keys []dom.Node, s scope) []dom.Node {
	kept := keys[:min(len(keys), f.Top)]
	if f.Top == 0 {
		kept = except(keys, func(key dom.Node) bool { return !f.passes(ancestor(key, f.Up), s) })
	}
	if len(kept) == len(keys) && f.With+f.Slot == "" {
		return nil
	}
	return kept
}

func (f *itemFilter) passes(item dom.Node, s scope) bool {
	if f.Slot != "" {
		fig, ok := figureAt(s.figuresIn(item), f.Slot)
		return !ok || (f.Under == nil || fig.value < *f.Under) && (f.Over == nil || fig.value > *f.Over)
	}
	if f.With != "" {
		return markersIn(item)[f.With]
	}
	return f.Without == "" || !markersIn(item)[f.Without]
}

// markersIn returns an item's classes, as ".ad", and its short texts, in quotes.
func markersIn(item dom.Node) map[string]bool {
	marks := map[string]bool{}
	for n := range item.All() {
		if n.Hidden() {
			continue
		}
		if !n.IsText() {
			for class := range strings.FieldsSeq(n.Attr("class")) {
				marks["."+maskNumbers(class)] = true
			}
		} else if text := n.Text(); isLabel(text) {
			marks[`"`+maskNumbers(text)+`"`] = true
		}
	}
	return marks
}

// maxFilters is how many markers are tried for one selector.
const maxFilters = 2

// filtersFor proposes ways to keep, of more keys than are wanted, those for which wanted is set.
func filtersFor(keys []dom.Node, wanted []bool) (filters []*itemFilter) {
	if top := slices.Index(wanted, false); !slices.Contains(wanted[top:], true) {
		filters = append(filters, &itemFilter{Top: top})
	}
	up := levelsApart(keys)
	counts, totals := map[bool]map[string]int{true: {}, false: {}}, map[bool]int{}
	for i, key := range keys {
		totals[wanted[i]]++
		for mark := range markersIn(ancestor(key, up)) {
			counts[wanted[i]][mark]++
		}
	}
	for _, keep := range []bool{false, true} {
		marks := slices.DeleteFunc(slices.Sorted(maps.Keys(counts[keep])), func(mark string) bool {
			return counts[keep][mark] < totals[keep] || counts[!keep][mark] > 0
		})
		// Classes sort last. A lone item's texts are mostly its own values.
		for _, mark := range slices.Backward(marks[max(0, len(marks)-maxFilters):]) {
			if keep {
				filters = append(filters, &itemFilter{With: mark, Up: up})
			} else {
				filters = append(filters, &itemFilter{Without: mark, Up: up})
			}
		}
		if len(marks) > 0 && totals[keep] > 1 {
			break
		}
	}
	return filters
}

// slot is empty unless the filter goes by a figure.
func (f *itemFilter) slot() string { return cmp.Or(f, &itemFilter{}).Slot }

func (f *itemFilter) String() string {
	switch {
	case f.Slot != "":
		limits := ""
		if f.Over != nil {
			limits += fmt.Sprintf(" over %.10g", *f.Over)
		}
		if f.Under != nil {
			limits += fmt.Sprintf(" under %.10g", *f.Under)
		}
		return fmt.Sprintf("(those with %q%s)", f.Slot, limits)
	case f.With != "":
		return "(those with " + f.With + ")"
	case f.Without != "":
		return "(those without " + f.Without + ")"
	}
	return fmt.Sprintf("(the top %d)", f.Top)
}

// wantedAmong marks the keys that give a list's items, in order. It fails if one of those is not among them.
func (occ occurrence) wantedAmong(keys []dom.Node, list []any) ([]bool, bool) {
	wanted := make([]bool, len(keys))
	for i, key := range keys {
		if value, ok := occ.parsers[0].read(occ.source.text(key), key); ok && len(list) > 0 && similar(value, list[0]) {
			wanted[i], list = true, list[1:]
		}
	}
	return wanted, len(list) == 0
}

// rangeFilters proposes limits on a figure that separate the items which the observations keep from those that they
// leave out. One item may be left out for any reason, so it takes hitsToTrust pages.
func (p *pool) rangeFilters(occ occurrence, s *cachedSelector, up int) (filters []*itemFilter) {
	runs, tested := map[string]series{}, 0
	for i, o := range p.all {
		list, _ := o.want.([]any)
		keys := s.in(p.all, i)
		wanted, ok := occ.wantedAmong(keys, list)
		if !ok || o.retired || o.partial && !o.certain {
			continue
		}
		for o.partial && len(list) > 0 && !wanted[len(keys)-1] { // an example may stop early
			keys = keys[:len(keys)-1]
		}
		if len(keys) > len(list) {
			if tested++; o.example {
				tested = hitsToTrust
			}
		}
		for at, key := range keys {
			for _, f := range o.scope.figuresIn(ancestor(key, up)) {
				runs[f.slot] = runs[f.slot].with(f.value, wanted[at])
			}
		}
	}
	for _, slot := range slices.Sorted(maps.Keys(runs)) {
		r, v := runs[slot], &itemFilter{Slot: slot, Up: up}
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
			filters = append(filters, v)
		}
	}
	return filters
}

package extractor

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// chooseFinders keeps a few that would fail in different ways: one by label, a
// short and a long one by name, and one by tags. Positions are a last resort. Those
// that choose in different ways are rivals, and one of each is kept.
func chooseFinders(l *leaf, spot []*candidate, all []observation, hits *bitset.BitSet) []finder {
	first, _ := hits.NextSet(0)
	byKind := make([][]finder, byPosition+1)
	var picks []finder
	for _, c := range spot {
		kind := c.kind()
		if c.Pick != nil {
			picks = append(picks, c.finder)
			continue
		}
		if holdsText(all[first].record, c.anchor()) {
			kind = byPosition
		}
		if !slices.ContainsFunc(byKind[kind], func(f finder) bool { return reflect.DeepEqual(f, c.finder) }) {
			byKind[kind] = append(byKind[kind], c.finder)
		}
	}
	for _, finders := range slices.Concat(byKind, [][]finder{picks}) {
		slices.SortStableFunc(finders, func(a, b finder) int { return cmp.Or(a.frailty()-b.frailty(), len(a.Path)-len(b.Path)) })
	}
	var chosen []finder
	for kind, finders := range byKind {
		sturdy := slices.DeleteFunc(slices.Clone(finders), func(f finder) bool { return f.frailty() > finders[0].frailty() })
		switch {
		case len(finders) == 0:
		case kind == byPosition && len(chosen) == 0:
			chosen = appendRivals(spread(finders, 3), finders, 1, func(f finder) any { return f.Path.countsFromEnd() })
		case kind == byName:
			chosen = append(chosen, spread(sturdy, 2)...)
		case kind == byLabel:
			chosen = append(chosen, finders[0])
		case kind == byTags && len(chosen) < 2 && (len(chosen) == 0 || finders[0].frailty() == 0):
			chosen = append(chosen, sturdy[len(sturdy)-1])
		}
	}
	// A list may go on where only the widest of its finders looks.
	if wide := byKind[byTags]; l.isList() && len(wide) > 0 {
		chosen = appendRivals(chosen, wide[:1], 1, func(f finder) any { return f.String() })
	}
	chosen = appendRivals(chosen, slices.Concat(byKind...), maxPicks, func(f finder) any { return f.Only.slot() })
	if len(chosen) > 0 && chosen[0].kind() == byLabel && !l.wish.picks {
		return chosen
	}
	return appendRivals(chosen, picks, maxPicks, func(f finder) any { return fmt.Sprint(f.Pick) })
}

// appendRivals adds up to n of others, each with a way that no finder before it has.
func appendRivals(chosen, others []finder, n int, way func(finder) any) []finder {
	chosen = slices.Clip(chosen)
	for _, f := range others {
		if n > 0 && !slices.ContainsFunc(chosen, func(known finder) bool { return way(known) == way(f) }) {
			chosen, n = append(chosen, f), n-1
		}
	}
	return chosen
}

// frailty counts what in a finder is apt to change without meaning anything.
func (f *finder) frailty() (n int) {
	for _, s := range f.Path {
		if strings.ContainsAny(s.Class+s.Value, "0123456789") {
			n += 2
		}
		// An id of several words is often made from the page's own title.
		if s.Attr == "class" || s.Nth != 0 || s.Attr == "id" && strings.Count(s.Value, "-") > 1 {
			n++
		}
	}
	if f.Says != "" || f.Part < 0 || f.Label != "" && len(f.Path) > 2 {
		n++
	}
	return n
}

// spread returns up to n items from first to last.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	chosen := make([]T, n)
	for i := range chosen {
		chosen[i] = items[i*(len(items)-1)/(n-1)]
	}
	return chosen
}

// chooseReaders keeps the readers that assume the least.
func chooseReaders(spot []*candidate) []reader {
	daring := func(r reader) int {
		switch {
		case r.Cut.weak():
			return 3
		case r.Cut.optional():
			return 2
		case r.Cut != nil && r.As != asNumber && r.As != asDate:
			return 1
		}
		return 0
	}
	least := daring(slices.MinFunc(spot, func(a, b *candidate) int { return daring(a.reader) - daring(b.reader) }).reader)
	var readers []reader
	for _, c := range spot {
		if daring(c.reader) == least && !slices.ContainsFunc(readers, func(r reader) bool { return reflect.DeepEqual(r, c.reader) }) {
			readers = append(readers, c.reader)
		}
	}
	// Of the many pairs of two marks, those are enough that have each mark once.
	var kept []reader
	for _, r := range readers {
		known := func(same func(other reader) bool) bool {
			return slices.ContainsFunc(kept, func(other reader) bool {
				return other.Style == r.Style && other.Scale == r.Scale && other.Split == r.Split && other.Last == r.Last && other.Cut != nil && same(other)
			})
		}
		if r.Cut == nil || !known(func(other reader) bool { return other.Cut.After == r.Cut.After }) || !known(func(other reader) bool { return other.Cut.Before == r.Cut.Before }) {
			kept = append(kept, r)
		}
	}
	return spread(kept, maxReaders)
}

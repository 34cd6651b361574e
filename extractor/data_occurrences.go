package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// dataOccurrence is a node that holds a value, with the ways to read it there.
type dataOccurrence struct {
	node    dom.Node
	readers []valueReader
}

const maxDataOccurrences = 64

// dataOccurrences returns where a value stands at a place, likeliest first. If an item does not hold it, it is looked for
// in what lies around the item's list.
func dataOccurrences(l *leaf, want any, at place, r *dataReader, loosely bool) (all []dataOccurrence) {
	// A list of plain values may be written as one text, which only shows if it has several.
	if list, isList := want.([]any); isList && (!loosely || l.isRecords() || len(list) < 2) {
		return nil
	}
	var search func(n, inner dom.Node)
	search = func(n, inner dom.Node) {
		if readers := readersFor(l.value, want, n, loosely, r.scope); len(readers) > 0 {
			all = append(all, dataOccurrence{n, readers})
		}
		index := -1
		for child := range n.Children() {
			index++
			// Around an item, other items are of no use, but for the one at its position in a list of plain values.
			outside := !at.node.Contains(n)
			switch {
			case child.IsText() || child == inner || inner.OK() && child.Tag() == inner.Tag():
			case outside && child.Tag() == dom.ItemTag && (index != at.index || child.Size() > 2):
			default:
				search(child, dom.Node{})
			}
		}
	}
	search(at.node, dom.Node{})
	for n := at.node; len(all) == 0 && n.Order() > 0; n = n.Parent() {
		search(n.Parent(), n)
	}
	weight := func(occ dataOccurrence) (weight int) {
		for n := occ.node; n.Order() > 0; n = n.Parent() {
			if weight++; weight <= 2 && l.isNamedLike(n.Tag()) {
				return -1
			}
		}
		return weight
	}
	slices.SortStableFunc(all, func(a, b dataOccurrence) int { return weight(a) - weight(b) })
	return all[:min(len(all), maxDataOccurrences)]
}

// isNamedLike reports whether a key has the leaf's name in it, or a telling word of that name.
func (l *leaf) isNamedLike(key string) bool {
	folded := fold(key)
	return folded != "" && (folded == l.folded || l.namedIn(key) ||
		slices.ContainsFunc(keyWords(key), func(word string) bool { return strings.Contains(l.folded, word) }))
}

package extractor

import (
	"strconv"

	"github.com/rote/rote/dom"
)

// nearLevels is how far above a list its page is searched for more of it.
const nearLevels = 3

// appendExtent adds the signs that a list of plain values has too few items or too many:
// how far apart they are, what stands among them, and their like nearby that it leaves out.
func appendExtent(traits []trait, items []dom.Node) []trait {
	first, last := items[0], items[len(items)-1]
	holder := first.Parent()
	// Items that are closer than before have come to no harm, so each level counts.
	for up := 1; !holder.Contains(last) && holder.Order() > 0; up++ {
		traits, holder = append(traits, trait{spreadTrait, strconv.Itoa(up) + " up"}), holder.Parent()
	}
	next := 0
	for n := range holder.Find(dom.TextTag) {
		for next < len(items) && n.Order() >= items[next].Order()+items[next].Size() {
			next++
		}
		if next > 0 && next < len(items) && !items[next].Contains(n) && isContent(n) && n.Page() == holder.Page() {
			traits = append(traits, trait{amongTrait, signature(n.Parent())})
		}
	}
	if first.IsText() || first.Hidden() {
		return traits
	}
	// A second group may be under another key, or have a class of its own.
	own, parent, class := signature(first), first.Parent().Tag(), firstClass(first.Parent())
	isLike := func(n dom.Node) bool {
		sameTag := n.Parent().Tag() == parent
		if class == "" && !sameTag || signature(n) != own {
			return false
		}
		return firstClass(n.Parent()) == class || sameTag && firstClass(n) != ""
	}
	for n := range ancestor(holder, nearLevels).Find(first.Tag()) {
		if n.HasText() && !holdsAny(n, items) && isLike(n) {
			traits = append(traits, trait{outsideTrait, signature(ancestor(n, 2)) + " > " + signature(n.Parent())})
		}
	}
	return traits
}

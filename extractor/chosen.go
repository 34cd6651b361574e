package extractor

import (
	"fmt"

	"github.com/rote/rote/dom"
)

// chosen holds, by slot, the hash of a text that the item which a value is taken from has always
// had, or those before it have. "The cheapest" and "the cheapest in stock" read the same pages
// alike until the cheapest says "Sold out".
type chosen map[string]uint32

// eachChosenText visits the texts without figures of the item around a value, and of the item before that.
func eachChosenText(got finding, s scope, visit func(slot, text string)) {
	item := likeItemOf(got.nodes[0], s)
	for _, where := range []string{"own", "before"} {
		if !item.OK() {
			return
		}
		eachText(item, func(slot, text string) {
			if form(text) == text && text != got.text {
				visit(where+" "+slot, text)
			}
		})
		item = neighbour(item, dom.Node.Prev)
	}
}

// fitChosen returns nil unless a layout counts or picks its way to a value for a task that may choose.
func fitChosen(l *leaf, lay *layout, g *group, all []observation) chosen {
	if lay.finders()[0].kind() != byPosition || !l.wish.filters && !g.leavesOut {
		return nil
	}
	texts, counts, pages := chosen{}, map[string]int{}, 0
	for i := range g.hits.EachSet() {
		if got := lay.Places[0].look(l, all[i].scope); got.state == found && !all[i].retired {
			pages++
			eachChosenText(got, all[i].scope, func(slot, text string) {
				if counts[slot] == 0 || texts[slot] == hash(text) {
					texts[slot] = hash(text)
					counts[slot]++
				}
			})
		}
	}
	for slot, n := range counts {
		if n < max(pages, 2) {
			delete(texts, slot)
		}
	}
	return texts
}

func (c chosen) objection(got finding, s scope) (why string) {
	if len(c) > 0 {
		eachChosenText(got, s, func(slot, text string) {
			if sum, ok := c[slot]; ok && sum != hash(text) {
				why = fmt.Sprintf("it is chosen where an item says %s, which has always said something else", quote(text))
			}
		})
	}
	return why
}

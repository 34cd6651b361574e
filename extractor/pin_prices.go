package extractor

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// appendLowerPrices adds the sums near a price that are lower. One that could be what the thing costs now is grave.
func (r *PinReading) appendLowerPrices(signs []pinSign, h pinHit, n dom.Node, s scope) []pinSign {
	const levels, size = 2, 80
	if h.field.former || h.field.isList() || !isMoney(h.text) && (n.Parent().Size() > 6 || !isMoney(n.Parent().Text())) {
		return signs
	}
	near, price := n, h.amount()
	for level, top := 0, s.top(n); level < levels && near != top && near.Parent().Size() <= size; near = near.Parent() {
		if neighbour(near, dom.Node.Prev).OK() || neighbour(near, dom.Node.Next).OK() {
			level++
		}
	}
	for other := range near.Find(dom.TextTag) {
		text := other.Text()
		if other.Hidden() || other.Struck() || h.Node.Contains(other) || len(text) > maxLabelLen ||
			!isFigure(text) && !isMoney(text) {
			continue
		}
		// The sign may stand in an element of its own, and the class on a wrapper.
		about := labelOf(other, s)
		for holder := other.Parent(); !holder.Contains(n) && holder.Size() <= 8; holder = holder.Parent() {
			if about += " " + holder.Attr("class"); !isMoney(text) {
				text = holder.Join(" ", " ")
			}
		}
		sum := amount(text)
		if !isMoney(text) || sum >= price || sum == 0 || r.isElsewhere(other, n) {
			continue
		}
		if about += " " + text; hasAnyWord(about, otherSumWords) && !hasAnyWord(about, saleWords) {
			continue
		}
		sign := pinSign{kind: lowerSign, words: holderOf(other), shown: text}
		if sign.grave = hasAnyWord(about, saleWords) && !hasAnyWord(about, otherSumWords); !sign.grave && sum < price/4 {
			sign.shown = "" // its place is remembered, but it raises no alarm
		}
		signs = append(signs, sign)
	}
	return signs
}

func (h pinHit) amount() float64 {
	if number, ok := h.value.(json.Number); ok {
		sum, _ := number.Float64() // one that is too large has no rival
		return sum
	}
	return amount(h.text)
}

// isElsewhere reports whether a sum is another field's value, or is about something else than the price at n: it is in
// a link, a choice or an aside of its own.
func (r *PinReading) isElsewhere(sum, n dom.Node) bool {
	for ; !sum.Contains(n); sum = sum.Parent() {
		if r.taken[sum] > 0 || slices.Contains([]string{"a", "option", "aside", "nav", "footer"}, sum.Tag()) {
			return true
		}
	}
	return false
}

// appendLowerKeys is appendLowerPrices for JSON: it adds the keys such as salePrice, beside price, that have a lower value.
func (h pinHit) appendLowerKeys(signs []pinSign) []pinSign {
	if kind := h.field.value.Kind; kind != task.Number || h.field.former || !hasAnyWord(h.Key, []string{"price"}) {
		return signs
	}
	for _, key := range slices.Sorted(maps.Keys(h.Siblings)) {
		text := pinMatch{Path: key, Value: h.Siblings[key]}.String()
		if sum := amount(text); sum > 0 && sum < h.amount() && key != h.Key && hasAnyWord(key, saleWords, []string{"discount"}) &&
			hasAnyWord(key, []string{"price"}) {
			signs = append(signs, pinSign{lowerSign, key, text, true})
		}
	}
	return signs
}

package extractor

import (
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// rivals counts the texts near n that could be taken for it: other sums of
// money, or texts of the same form.
func rivals(n, top dom.Node, own string) int {
	const levels, size = 2, 80
	near := n
	for level := 0; level < levels && near != top && near.Parent().Size() <= size; near = near.Parent() {
		if neighbour(near, dom.Node.Prev).OK() || neighbour(near, dom.Node.Next).OK() {
			level++
		}
	}
	money, count := isMoney(strings.ReplaceAll(own, "#", "0.0")), 0
	for other := range near.Find(dom.TextTag) {
		if other.Hidden() || n.Contains(other) {
			continue
		}
		if text := other.Text(); money && isMoney(text) && len(text) < maxLabelLen || form(text) == own || money && form(text) == "#" && other.Struck() {
			count++
		}
	}
	return count
}

// sums returns the short texts of a page that hold money.
func (s scope) sums() []dom.Node {
	if s.money == nil {
		s.money = []dom.Node{}
		for n := range s.texts() {
			if text := n.Text(); len(text) <= maxLabelLen && isMoney(text) {
				s.money = append(s.money, n)
			}
		}
	}
	return s.money
}

// appendDiscounts adds where the page has sums that could be a discount on the
// price that was found, however far from it. With every, it adds all sums.
func appendDiscounts(traits []trait, got finding, s scope, every bool) []trait {
	if !s.isPage() || len(got.nodes) != 1 || len(got.text) > maxLabelLen || !isMoney(got.text) {
		return traits
	}
	price := amount(got.text)
	for _, n := range s.sums() {
		if sum := amount(n.Text()); every || sum < price && sum >= price/2 {
			traits = append(traits, trait{discountTrait, holderOf(n)})
		}
	}
	return traits
}

// amount is a rough reading of the first number in text.
func amount(text string) float64 {
	for _, number := range literal.Numbers(text) {
		if sum, ok := magnitude(number); ok {
			return sum
		}
	}
	return 0
}

func holderOf(text dom.Node) string {
	if holder := text.Parent(); firstClass(holder) != "" || holder.Order() == 0 {
		return signature(holder)
	}
	return signature(text.Parent().Parent()) + " > " + text.Parent().Tag()
}

// hasTwin reports whether an element next to the one that was found says the same.
func hasTwin(got finding, s scope) bool {
	for _, next := range []func(dom.Node) dom.Node{dom.Node.Prev, dom.Node.Next} {
		if _, other := beside(got.nodes[0], s.top(got.nodes[0]), next); other.OK() && other.Size() <= 8 && other.Text() == got.text {
			return true
		}
	}
	return false
}

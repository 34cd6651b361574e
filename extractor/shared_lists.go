package extractor

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// maxSharedItems bounds a list that is read on a site that is not known.
const maxSharedItems = 500

// sightClaimedList finds the items that the page's data has at a path, in its visible text and in the same order.
func (s *Surface) sightClaimedList(c convention) (g sharedMatch) {
	claims := s.claims[c.Name]
	if g.found = len(claims) > 0; !g.found {
		return g
	}
	if g.value = anyList(claims); c.As != "" || len(claims) > maxSharedItems {
		g.spoil(":unlike_others")
		return g
	}
	if g.nodes = s.closestRun(claims); g.nodes == nil {
		g.spoil(":not_visible", quote(claims))
		return g
	}
	values := make([]any, len(claims))
	for i, n := range g.nodes {
		text := itemText(n, "")
		if spaced := itemText(n, " "); spaced == claims[i] {
			text = spaced
		} else if text != claims[i] && runsTogether(n) {
			g.sign(":runs_together")
		}
		values[i] = text
		s.examineItem(n, len(claims) > 1 && text == claims[i], &g)
	}
	s.examineList(nil, &g)
	if slices.ContainsFunc(s.sections[c.Name], func(name string) bool { return len(s.saying(name)) > 0 }) {
		g.sign(":sections")
	}
	g.value = values
	return g
}

func anyList(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}

// closestRun returns nodes that say the texts in order, with the least between them, or nil.
func (s *Surface) closestRun(texts []string) (best []dom.Node) {
	places := make([][]dom.Node, len(texts))
	for i, text := range texts {
		places[i] = s.saying(text)
	}
	extent := func(run []dom.Node) int { return s.starts[run[len(run)-1].Order()] - s.starts[run[0].Order()] }
	for _, first := range places[0][:min(len(places[0]), maxWitnesses)] {
		run := []dom.Node{s.itemAt(first)}
		for _, nodes := range places[1:] {
			last := run[len(run)-1]
			at := slices.IndexFunc(nodes, func(n dom.Node) bool { return n.Order() >= last.Order()+last.Size() })
			if at < 0 {
				return best
			}
			run = append(run, s.itemAt(nodes[at]))
		}
		if best == nil || extent(run) < extent(best) {
			best = run
		}
	}
	return best
}

// itemAt returns the item that has just n's words. The only item of a group has the same words as the group.
func (s *Surface) itemAt(n dom.Node) dom.Node {
	same := s.sameWords(n)
	if at := slices.IndexFunc(same, func(n dom.Node) bool { return n.Tag() == "li" || n.Tag() == "tr" }); at >= 0 {
		return same[at]
	}
	return same[0]
}

// itemText leaves out a bullet or a box to tick that stands before the item, in an element of its own.
func itemText(item dom.Node, touching string) string {
	text := item.Join(" ", touching)
	for first := range item.Find(dom.TextTag) {
		if mark := []rune(first.Text()); !first.Hidden() && len(mark) > 0 {
			if len(mark) == 1 && (unicode.Is(unicode.So, mark[0]) || strings.ContainsRune("•·", mark[0])) {
				return strings.TrimSpace(strings.TrimPrefix(text, string(mark)))
			}
			break
		}
	}
	return text
}

// sightMarkedList reads the elements that have a mark, or the items within them.
func (s *Surface) sightMarkedList(c convention) (g sharedMatch) {
	marks := s.markedBy(c)
	if c.Item == "" {
		g.nodes, marks = marks, nil
	}
	for _, mark := range marks {
		for n := range mark.Find(c.Item) {
			if (n != mark || c.isSection()) && !n.Hidden() && (s.words(n) != "" || c.As == asURL) &&
				(len(g.nodes) == 0 || !g.nodes[len(g.nodes)-1].Contains(n)) {
				g.nodes = append(g.nodes, n)
			}
		}
	}
	if g.found = len(g.nodes) > 0; !g.found || len(g.nodes) > maxSharedItems {
		g.spoil(":unlike_others")
		return g
	}
	values := make([]any, len(g.nodes))
	for i, n := range g.nodes {
		if values[i] = valueIn(n, c.As); values[i] == nil {
			g.spoil(":no_one_value")
			return g
		}
		if c.As == "" {
			values[i], g.nodes[i] = itemText(n, ""), s.itemAt(n)
		}
		if runsTogether(n) {
			g.sign(":runs_together")
		}
		s.examineItem(n, false, &g)
		if first := g.nodes[0]; c.Item != "" && (signature(n) != signature(first) || n.Parent() != first.Parent()) {
			g.sign(":mixed_items")
		}
	}
	g.value = values
	s.examineList(marks, &g)
	return g
}

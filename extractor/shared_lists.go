package extractor

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// maxSharedItems bounds a list that is read on a site that is not known.
const maxSharedItems = 500

// sightClaimedList finds the items that the page's data has at a path, in its visible text and in the same order.
func (s *Surface) sightClaimedList(c convention) (g sighting) {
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
		s.examineItem(n, len(claims) > 1, &g)
	}
	if s.microdata[c.Name] {
		g.sign(":microdata")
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
func (s *Surface) sightMarkedList(c convention) (g sighting) {
	marks := s.markedBy(c)
	if c.Item == "" {
		g.nodes, marks = marks, nil
	}
	for _, mark := range marks {
		for n := range mark.Find(c.Item) {
			if (n != mark || c.Kind == byHeading) && !n.Hidden() && (s.words(n) != "" || c.As == asURL) &&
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

// examineList notes all that could mean that the items are not the whole list, or are more than it. marks are the
// elements that they were looked for in, if any.
func (s *Surface) examineList(marks []dom.Node, g *sighting) {
	items := g.nodes
	box := commonAncestor(append(slices.Clip(marks), items...))
	if box == items[0] {
		box = s.outermost(box).Parent()
	}
	var walk func(n dom.Node)
	walk = func(n dom.Node) {
		for child := range n.Children() {
			switch {
			case isAmong(child, items):
			case holdsAny(child, items):
				walk(child)
			case s.words(child) != "":
				s.examineStray(child, box, g)
			}
		}
	}
	walk(box)
	if s.hasSubheading(items[0]) {
		g.sign(":groups")
	}
	s.examineCousins(marks, box, g)
	// What comes straight after the list may be the rest of it.
	if next := neighbour(s.outermost(box), dom.Node.Next); next.OK() && (next.Tag() == "details" || isList(next) && isList(box)) {
		s.addOutside(next, items[0].Tag(), g)
	}
}

func isList(n dom.Node) bool { return n.Tag() == "ul" || n.Tag() == "ol" }

// examineItem notes what suggests that an item is none, or is several. It is one if the page's data delimits it.
func (s *Surface) examineItem(item dom.Node, delimited bool, g *sighting) {
	text := item.Text()
	if strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...") {
		g.sign(":item_is", ":cut_short")
	}
	if labelText(text) != text || slices.ContainsFunc(s.sameWords(item), func(n dom.Node) bool {
		return isHeading(n) || n.Tag() == "strong" || n.Tag() == "b" || n.Tag() == "th"
	}) {
		g.sign(":item_is", ":heading")
	}
	for n := range item.All() {
		switch {
		case s.words(n) == "":
		case n.Struck():
			g.sign(":item_is", ":struck")
		case delimited || !s.isPartOf(n, item):
		case n.Tag() == "button" || n.Tag() == "figcaption" || n.Tag() == "li" || isHeading(n):
			g.sign(":item_holds", n.Tag())
		}
	}
	if !delimited && item.Tag() != "tr" && len(linesOf(item)) > 1 {
		g.sign(":several_lines")
	}
}

// examineStray notes words that stand among the items, and are in none of them.
func (s *Surface) examineStray(n, box dom.Node, g *sighting) {
	items, words := g.nodes, s.words(n)
	short := len(words) <= maxLabelLen
	among := items[0].Order() < n.Order() && n.Order() < items[len(items)-1].Order()
	withItem := n.Parent() != box && countWithin(n.Parent(), items) == 1 && !isList(neighbourOr(n, dom.Node.Next)) || !n.Block()
	switch {
	case s.isControls(n), withItem && isNumbering(n.Text(), items, n), short && withItem && s.goesWithAll(n, box, items):
	case s.isLikeItems(n, items) && s.headingAt(n) == "" && !(short && isSetApart(n, items)):
		s.addOutside(n, items[0].Tag(), g)
	case slices.ContainsFunc(s.sameWords(n), func(n dom.Node) bool { return n.Tag() == "figcaption" }):
		g.sign(":stray", "figcaption")
	case withItem && s.headingAt(n) != "" && !s.isGroupName(n, items):
		g.sign(":stray", ":heading")
	case withItem && s.headingAt(n) != "":
		g.sign(":groups")
	case withItem && n.Block() && firstClass(n) != "":
		g.sign(":stray", signature(n))
	case withItem && short:
		g.sign(":stray", maskNumbers(strings.ToLower(n.Text())))
	case withItem:
		g.outside = append(g.outside, words)
	case s.headingAt(n) != "" || short && !anyOf(n.Find("li"), func(item dom.Node) bool { return item != n }):
		if among || n.Tag() == items[0].Tag() {
			g.sign(":groups")
		}
	case among && firstClass(n) != "":
		g.sign(":stray", signature(n))
	case among || anyOf(n.Find(items[0].Tag()), dom.Node.HasText) && firstClass(n) == "":
		s.addOutside(n, items[0].Tag(), g)
	}
}

// isSetApart reports whether n is of the items' tag, and has a class that none of them has, as the name of a group may.
func isSetApart(n dom.Node, items []dom.Node) bool {
	return n.Tag() == items[0].Tag() && anyOf(strings.FieldsSeq(n.Attr("class")), func(class string) bool {
		return !slices.ContainsFunc(items, func(item dom.Node) bool { return hasClass(item.Attr("class"), class) }) &&
			containsAny(strings.ToLower(class), []string{"head", "title", "group", "section"})
	})
}

// isGroupName reports whether a heading is like one that stands over several items.
func (s *Surface) isGroupName(heading dom.Node, items []dom.Node) bool {
	return anyOf(ancestor(heading, 2).Children(), func(group dom.Node) bool {
		return countWithin(group, items) > 1 && signature(group) == signature(heading.Parent())
	})
}

// goesWithAll reports whether n's words stand in the list as often as it has items, and so say nothing about any.
func (s *Surface) goesWithAll(n, box dom.Node, items []dom.Node) bool {
	same := except(s.saying(n.Text()), func(other dom.Node) bool { return !box.Contains(other) })
	return len(same) > 1 && len(same) >= len(items)-1
}

// hasSubheading reports whether two headings lead up to a list. The second may then be the name of its first group.
func (s *Surface) hasSubheading(first dom.Node) bool {
	headings := 0
	for n := first; headings < 2; headings++ {
		_, before := beside(n, s.root, dom.Node.Prev)
		for before.OK() && s.isControls(before) {
			_, before = beside(before, s.root, dom.Node.Prev)
		}
		if !before.OK() || s.headingAt(before) == "" || s.headingAt(before) == "h1" {
			return false
		}
		n = before
	}
	return true
}

// isNumbering reports whether a short text, which stands with an item, has that item's number, as "Step 2" has.
func isNumbering(text string, items []dom.Node, n dom.Node) bool {
	at, _ := slices.BinarySearchFunc(items, n.Parent(), inPageOrder)
	numbers := literal.Numbers(text)
	return len(text) <= maxLabelLen/3 && len(numbers) > 0 &&
		strings.TrimLeft(text[numbers[0].From:numbers[0].To], "0") == strconv.Itoa(at+1)
}

// isControls reports whether all of n's words are on buttons.
func (s *Surface) isControls(n dom.Node) bool {
	return s.words(n) == "" || n.Tag() == "button" || n.Tag() == "select" ||
		!n.IsText() && !anyOf(n.Children(), func(child dom.Node) bool { return !s.isControls(child) })
}

func neighbourOr(n dom.Node, next direction) dom.Node {
	if other := neighbour(n, next); other.OK() {
		return other
	}
	return n
}

func countWithin(n dom.Node, items []dom.Node) int {
	from, _ := slices.BinarySearchFunc(items, n, inPageOrder)
	to, _ := slices.BinarySearchFunc(items, n.Order()+n.Size(), func(item dom.Node, end int) int { return item.Order() - end })
	return to - from
}

// isLikeItems reports whether n is of the kind of its siblings that are items, or that hold some.
func (s *Surface) isLikeItems(n dom.Node, items []dom.Node) bool {
	return anyOf(n.Parent().Children(), func(sibling dom.Node) bool {
		return holdsAny(sibling, items) && (sibling.Tag() == n.Tag() && (n.Tag() != "div" || signature(n) == signature(sibling)) ||
			isList(sibling) && isList(n))
	})
}

// addOutside notes the items that n may hold, or else n itself.
func (s *Surface) addOutside(n dom.Node, tag string, g *sighting) {
	before := len(g.outside)
	for item := range n.Find(tag) {
		if words := s.words(item); words != "" {
			g.outside = append(g.outside, words)
		}
	}
	if len(g.outside) == before {
		g.outside = append(g.outside, s.words(n))
	}
}

// examineCousins notes the elements elsewhere that stand as the items do, and those among them that are hidden.
func (s *Surface) examineCousins(marks []dom.Node, box dom.Node, g *sighting) {
	first := g.nodes[0]
	depth := 2
	for len(marks) > 0 && !ancestor(first, depth).Contains(marks[0]) {
		depth++
	}
	isCousin := func(n dom.Node) bool {
		for up := 1; up <= depth; up++ {
			if signature(ancestor(n, up)) != signature(ancestor(first, up)) {
				return false
			}
		}
		return signature(n) == signature(first)
	}
	for n := range s.root.Find(first.Tag()) {
		switch {
		case n.Hidden():
			if !n.IsText() && box.Contains(n) && signature(n.Parent()) == signature(first.Parent()) && hasWord(n.Text()) {
				g.sign(":hidden_items")
			}
		case !box.Contains(n) && s.words(n) != "" && isCousin(n) && s.isAside(n) == s.isAside(first):
			g.outside = append(g.outside, s.words(n))
		}
	}
}

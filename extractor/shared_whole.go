package extractor

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// examineList notes all that could mean that the items are not the whole list, or are more than it. marks are the
// elements that they were looked for in, if any.
func (s *Surface) examineList(marks []dom.Node, g *sharedMatch) {
	items := g.nodes
	if s.oneStandsOut(items) {
		g.spoil(":item_is", ":heading")
	}
	box := commonAncestor(append(slices.Clip(marks), items...))
	if box == items[0] {
		box = s.outermost(box).Parent()
	}
	strays := 0
	var walk func(n dom.Node)
	walk = func(n dom.Node) {
		for child := range n.Children() {
			switch {
			case isAmong(child, items):
			case holdsAny(child, items):
				walk(child)
			case s.words(child) == "":
			case strays == 2*maxSharedItems:
				g.spoil(":unlike_others")
			default:
				strays++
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
	next := neighbour(s.outermost(box), dom.Node.Next)
	if next.OK() && (next.Tag() == "details" || isList(next) && isList(box)) {
		s.addOutside(next, items[0].Tag(), g)
	}
}

// oneStandsOut reports whether a few short items are wholly in a style that the others lack, as the names of groups are.
func (s *Surface) oneStandsOut(items []dom.Node) bool {
	styled := 0
	for _, item := range items {
		if len(s.words(item)) <= maxLabelLen && slices.ContainsFunc(s.sameWords(item), func(n dom.Node) bool {
			tag := n.Tag()
			return item.Contains(n) && (slices.Contains([]string{"strong", "b", "u", "em", "i"}, tag) ||
				(tag == "span" || tag == "th") && isOnlyOne(n, item, items))
		}) {
			styled++
		}
	}
	return 0 < styled && styled < len(items)
}

// isOnlyOne reports whether n, within an item, is of a kind that most other items do not have at all.
func isOnlyOne(n, item dom.Node, items []dom.Node) bool {
	others := except(items, func(other dom.Node) bool {
		return other == item || !anyOf(other.Find(n.Tag()), func(like dom.Node) bool { return signature(like) == signature(n) })
	})
	return 2*len(others) < len(items)-1
}

func isList(n dom.Node) bool { return n.Tag() == "ul" || n.Tag() == "ol" }

// examineItem notes what suggests that an item is none, or is several. It is one if the page's data delimits it.
func (s *Surface) examineItem(item dom.Node, delimited bool, g *sharedMatch) {
	text := item.Text()
	if strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...") {
		g.sign(":item_is", ":cut_short")
	}
	if labelText(text) != text && len(text) <= maxLabelLen || s.headingAt(item) != "" {
		g.spoil(":item_is", ":heading")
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
func (s *Surface) examineStray(n, box dom.Node, g *sharedMatch) {
	items, words := g.nodes, s.words(n)
	short := len(words) <= maxLabelLen
	among := items[0].Order() < n.Order() && n.Order() < items[len(items)-1].Order()
	withItem := n.Parent() != box && countWithin(n.Parent(), items) == 1 && !isList(neighbourOr(n, dom.Node.Next)) || !n.Block()
	switch {
	case s.isControls(n), short && isAdvert(n), withItem && isNumbering(n.Text(), items, n),
		short && withItem && s.goesWithAll(n, box, items):
	case s.isLikeItems(n, items) && s.headingAt(n) == "" && (!short || !isSetApart(n, items)):
		s.addOutside(n, items[0].Tag(), g)
	case slices.ContainsFunc(s.sameWords(n), func(n dom.Node) bool { return n.Tag() == "figcaption" }):
		g.sign(":stray", "figcaption")
	case withItem && s.headingAt(n) != "" && !s.isGroupName(n, items):
		g.sign(":stray", ":heading")
	case withItem && s.headingAt(n) != "":
		g.sign(":groups")
	case withItem && n.Block() && n.FirstClass() != "":
		g.sign(":stray", signature(n))
	case withItem && short:
		g.sign(":stray", maskNumbers(strings.ToLower(n.Text())))
	case withItem:
		g.outside = append(g.outside, words)
	case s.headingAt(n) != "" || short && !anyOf(n.Find("li"), func(item dom.Node) bool { return item != n }):
		if among || n.Tag() == items[0].Tag() {
			g.sign(":groups")
		}
	case among && n.FirstClass() != "":
		g.sign(":stray", signature(n))
	case among || anyOf(n.Find(items[0].Tag()), dom.Node.HasText) && n.FirstClass() == "" && items[0].Tag() != "div":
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

// isAdvert reports whether n has a class that says so.
func isAdvert(n dom.Node) bool {
	return anyOf(strings.FieldsFuncSeq(strings.ToLower(n.Attr("class")), notWordRune), func(word string) bool {
		return word == "ad" || word == "ads" || strings.HasPrefix(word, "advert")
	})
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
		sameKind := sibling.Tag() == n.Tag() && (n.Tag() != "div" || signature(n) == signature(sibling))
		return holdsAny(sibling, items) && (sameKind || isList(sibling) && isList(n))
	})
}

// addOutside notes the items that n may hold, or else n itself.
func (s *Surface) addOutside(n dom.Node, tag string, g *sharedMatch) {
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
func (s *Surface) examineCousins(marks []dom.Node, box dom.Node, g *sharedMatch) {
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

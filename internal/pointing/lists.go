package pointing

import (
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// A step leads from a node to some of its children.
type step struct {
	Tag   string `json:"t"`
	Class string `json:"c,omitempty"`
	// Any takes the tag with whatever class.
	Any bool `json:"a,omitempty"`
	// Nth, from 1, takes only one of them.
	Nth int `json:"n,omitempty"`
}

// stateClasses come and go among the items of one list.
var stateClasses = strings.Fields("odd even first last active selected current alt")

// classOf returns the first class that may name a kind of element.
func classOf(n dom.Node) string {
	for class := range strings.FieldsSeq(n.Attr("class")) {
		if !slices.Contains(stateClasses, class) {
			return strings.TrimRightFunc(class, unicode.IsDigit)
		}
	}
	return ""
}

func (s step) fits(n dom.Node) bool {
	return n.Tag() == s.Tag && !n.Hidden() && (s.Any || classOf(n) == s.Class)
}

func stepTo(n dom.Node) step {
	s := step{Tag: n.Tag(), Class: classOf(n)}
	for ; n.OK(); n = n.Prev() {
		if s.fits(n) {
			s.Nth++
		}
	}
	return s
}

// lineage returns the nodes from below top down to n.
func lineage(top, n dom.Node) (nodes []dom.Node) {
	for ; n != top; n = n.Parent() {
		nodes = append(nodes, n)
	}
	slices.Reverse(nodes)
	return nodes
}

func stepsTo(top, n dom.Node) (steps []step) {
	for _, at := range lineage(top, n) {
		steps = append(steps, stepTo(at))
	}
	return steps
}

func follow(from dom.Node, steps []step) []dom.Node {
	nodes := []dom.Node{from}
	for _, s := range steps {
		var next []dom.Node
		for _, parent := range nodes {
			count := 0
			for child := range parent.Children() {
				if s.fits(child) {
					if count++; s.Nth == 0 || s.Nth == count {
						next = append(next, child)
					}
				}
			}
		}
		nodes = next
	}
	return nodes
}

// A List finds the items of a list, on its page and on others like it. It can be kept as JSON.
type List struct {
	// Key leads from the root to something that each item has, and Up is how far above that the item is.
	Key []step `json:"key"`
	Up  int    `json:"up"`
}

// ListOf returns the list in which two spots are the same part of different items. It reports false if there is none.
func ListOf(a, b dom.Node) (List, bool) {
	root := a.Page().Root()
	first, second := lineage(root, a), lineage(root, b)
	if a == b || len(first) != len(second) {
		return List{}, false
	}
	var l List
	fork := -1
	for i := range first {
		s, other := stepTo(first[i]), stepTo(second[i])
		switch {
		case s.Tag != other.Tag,
			s.Class != other.Class && i >= len(first)-2 && (fork >= 0 || s.Class != "" && other.Class != ""):
			return List{}, false
		case first[i] == second[i]:
			s = loosened(s, first[i])
		case fork < 0 && s.Class != other.Class && s.Class != "" && other.Class != "" && !shareClass(first[i], second[i]):
			return List{}, false
		case fork < 0:
			fork, s.Nth = i, 0
			s.Any = s.Class != other.Class || slices.ContainsFunc(first[i+1:], func(n dom.Node) bool { return classOf(n) != "" })
		case s != other:
			s.Any, s.Nth = s.Class != other.Class, 0
		}
		l.Key = append(l.Key, s)
	}
	if first[fork].IsText() && !isLine(first[fork]) {
		return List{}, false
	}
	keys := follow(root, l.Key)
	for l.Up < len(first)-1 && apart(keys, l.Up+1) {
		l.Up++
	}
	return l, len(keys) > 1
}

func shareClass(a, b dom.Node) bool {
	others := strings.Fields(b.Attr("class"))
	return slices.ContainsFunc(strings.Fields(a.Attr("class")), func(c string) bool { return slices.Contains(others, c) })
}

// isLine reports whether a text stands between line breaks, and is no piece of a sentence.
func isLine(text dom.Node) bool {
	return !slices.ContainsFunc([]dom.Node{text.Prev(), text.Next()}, func(n dom.Node) bool { return n.OK() && !n.Block() })
}

// loosened is a step above a list. It takes in the other rows of a grid, but not the page's other plain tables and lists.
func loosened(s step, n dom.Node) step {
	if s.Any = s.Tag == "html" || s.Tag == "body"; s.Any || s.Class != "" && isRow(n) {
		s.Nth = 0
	}
	return s
}

// isRow reports whether a node has no heading of its own, as a section has.
func isRow(n dom.Node) bool { return !slices.ContainsFunc(slices.Collect(n.Children()), isHeading) }

func above(n dom.Node, levels int) dom.Node {
	for ; levels > 0 && n.Order() > 0; levels-- {
		n = n.Parent()
	}
	return n
}

func apart(keys []dom.Node, up int) bool {
	for i := 1; i < len(keys); i++ {
		if above(keys[i-1], up) == above(keys[i], up) {
			return false
		}
	}
	return true
}

// ListAround returns the list of so many items that a spot is in. It reports false if there is none.
func ListAround(n dom.Node, items int) (List, bool) {
	root := n.Page().Root()
	var l List
	for _, at := range lineage(root, n) {
		s := stepTo(at)
		for _, last := range []step{{Tag: s.Tag, Class: s.Class}, {Tag: s.Tag, Any: true}} {
			if key := append(slices.Clip(l.Key), last); items > 1 && len(follow(root, key)) == items {
				return List{Key: key}, true
			}
		}
		l.Key = append(l.Key, loosened(s, at))
	}
	return List{}, false
}

// Items returns the list's items on a page.
func (l List) Items(p *dom.Page) []dom.Node {
	items := follow(p.Root(), l.Key)
	for i, key := range items {
		items[i] = above(key, l.Up)
	}
	return slices.Compact(items)
}

// partsOf returns an item with the siblings that follow it up to the next, as a record of two table rows has.
func partsOf(items []dom.Node, i int) []dom.Node {
	const most = 4
	parts := []dom.Node{items[i]}
	for n := items[i].Next(); n.OK() && len(parts) < most && (i+1 == len(items) || n != items[i+1]); n = n.Next() {
		parts = append(parts, n)
	}
	return parts
}

// Column returns the node that stands in each item as a spot does in its own, or no node for an item that has none.
// own is the index of the spot's item, or -1 if it is in none.
func Column(items []dom.Node, spot dom.Node) (column []dom.Node, own int) {
	part := -1
	for own = range slices.Backward(items) {
		if part = slices.IndexFunc(partsOf(items, own), func(n dom.Node) bool { return n.Contains(spot) }); part >= 0 {
			break
		}
	}
	if part < 0 {
		return nil, -1
	}
	top := partsOf(items, own)[part]
	exact, label := stepsTo(top, spot), Label(spot)
	loose := slices.Clone(exact)
	for i := range loose {
		loose[i].Nth = 0
	}
	column = make([]dom.Node, len(items))
	for i := range items {
		parts := partsOf(items, i)
		if part >= len(parts) || parts[part].Tag() != top.Tag() {
			continue
		}
		// Where an item lacks a line, its label tells more than its position does.
		found := follow(parts[part], exact)
		if label != "" && len(exact) > 1 {
			found = append(found, follow(parts[part], loose)...)
			if at := slices.IndexFunc(found, func(n dom.Node) bool { return Label(n) == label }); at >= 0 {
				found = found[at:]
			} else {
				continue
			}
		}
		if len(found) > 0 && found[0].Struck() == spot.Struck() {
			column[i] = found[0]
		}
	}
	return column, own
}

package extractor

import (
	"iter"
	"slices"

	"github.com/rote/rote/dom"
)

// maxParts is the number of siblings that one record can span.
const maxParts = 12

// scope is where a field is looked for: a whole page, or one record of a list.
type scope struct {
	root dom.Node
	// next is the root of the following record. The siblings between the two belong to this one.
	next dom.Node
	// whole is set if the root is all of the record.
	whole bool
	*cache
}

// cache keeps what the scopes of one page would each work out again.
type cache struct {
	tables map[dom.Node]*dom.Table
	grids  map[dom.Node]grid // by the element that holds the rows
	money  []dom.Node
	// figures is set only while learning, when many candidates compare the same items.
	figures map[dom.Node][]figure
	// pageRoot is the page's root. text and numbers are what a person sees in it, once they have been needed.
	pageRoot dom.Node
	text     string
	numbers  map[string]bool
	above    map[string][]dom.Node
	steps    map[stepKey][]dom.Node
	// noModel is as in Extractor.WithoutModel. swapDayMonth reads the day where the month is expected.
	noModel, swapDayMonth bool
	// replaying is set if only one recipe's few selectors are run.
	replaying bool
}

type stepKey struct {
	top  dom.Node
	step step
}

// matching returns the readable nodes in top that match a step.
func (c *cache) matching(last step, top dom.Node) []dom.Node {
	last.Deep = false
	key, whole := stepKey{top, last}, top.Order() == 0
	if whole {
		if found, ok := c.steps[key]; ok {
			return found
		}
	}
	var found []dom.Node
	for n := range top.Find(last.Tag) {
		if readable(n) && last.matchesAttrs(n) {
			found = append(found, n)
		}
	}
	if whole {
		put(&c.steps, key, found)
	}
	return found
}

func pageScope(page *dom.Page) scope {
	return scope{root: page.Root(), cache: &cache{pageRoot: page.Root()}}
}

func (s scope) isPage() bool { return s.root.Order() == 0 }

// parts returns the siblings that follow the root within its record.
func (s scope) parts() (parts []dom.Node) {
	for n := s.root.Next(); n.OK() && !s.whole && len(parts) < maxParts && !n.Contains(s.next); n = n.Next() {
		if !n.Hidden() && n.Tag() != "br" {
			parts = append(parts, n)
		}
	}
	return parts
}

// tops returns the root and the parts.
func (s scope) tops() []dom.Node { return append([]dom.Node{s.root}, s.parts()...) }

// topsAndData is tops and, for a whole page, the JSON in its scripts.
func (s scope) topsAndData() []dom.Node {
	if s.isPage() {
		return append(s.tops(), s.root.Page().Data().Root())
	}
	return s.tops()
}

// texts yields the visible text nodes of the scope.
func (s scope) texts() iter.Seq[dom.Node] {
	return func(yield func(dom.Node) bool) {
		for _, top := range s.tops() {
			for n := range top.Find(dom.TextTag) {
				if !n.Hidden() && !yield(n) {
					return
				}
			}
		}
	}
}

// top returns the highest node around n that is still within the scope.
func (s scope) top(n dom.Node) dom.Node {
	if s.root.Contains(n) {
		return s.root
	}
	for n.Parent().OK() && !n.Parent().Contains(s.root) {
		n = n.Parent()
	}
	return n
}

// tableOf returns the nearest table around n, or nil.
func (c *cache) tableOf(n dom.Node) *dom.Table {
	for ; n.OK(); n = n.Parent() {
		if n.Tag() == "table" {
			return c.table(n)
		}
	}
	return nil
}

func (c *cache) table(element dom.Node) *dom.Table {
	if t := c.tables[element]; t != nil {
		return t
	}
	return put(&c.tables, element, dom.NewTable(element))
}

// isContent reports whether n counts as a neighbour: something with words, or a cell, which keeps its place even when
// it is empty.
func isContent(n dom.Node) bool {
	if n.IsText() {
		return !n.Hidden() && hasWord(n.Text())
	}
	switch n.Tag() {
	case "td", "th", "dd":
		return !n.Hidden()
	case "input":
		return !n.Hidden() && n.Attr("value") != "" && stateAttr(n) != "checked" && n.Attr("type") != "hidden" &&
			n.Attr("type") != "submit"
	}
	return n.HasText() && (n.Size() > 2 || hasWord(n.Text()))
}

// neighbour returns the nearest content sibling in one direction, or no node.
func neighbour(n dom.Node, next direction) dom.Node {
	for n = next(n); n.OK() && !isContent(n); {
		n = next(n)
	}
	return n
}

// maxClimb is how many wrappers may stand around a label or a value.
const maxClimb = 6

// beside climbs from n, below top, until there is a neighbour in that direction. It returns where it stopped, and that
// neighbour or no node.
func beside(n, top dom.Node, next direction) (from, found dom.Node) {
	for level := 0; level < maxClimb && n != top; level, n = level+1, n.Parent() {
		if found = neighbour(n, next); found.OK() {
			break
		}
	}
	return n, found
}

func ancestor(n dom.Node, up int) dom.Node {
	for ; up > 0 && n.Order() > 0; up-- {
		n = n.Parent()
	}
	return n
}

// levelsApart returns how far up from each of two keys or more one can go without taking in another.
func levelsApart(keys []dom.Node) int {
	level := -1
	for i := 1; i < len(keys); i++ {
		up := 0
		for n := keys[i].Parent(); n.OK() && !n.Contains(keys[i-1]); n = n.Parent() {
			up++
		}
		if level < 0 || up < level {
			level = up
		}
	}
	return level
}

func holdsAny(n dom.Node, sorted []dom.Node) bool {
	i, _ := slices.BinarySearchFunc(sorted, n, inPageOrder)
	return i < len(sorted) && n.Contains(sorted[i])
}

func isAmong(n dom.Node, sorted []dom.Node) bool {
	_, found := slices.BinarySearchFunc(sorted, n, inPageOrder)
	return found
}

func inPageOrder(a, b dom.Node) int { return a.Order() - b.Order() }

// direction steps to the sibling before a node, or to the one after it.
type direction = func(dom.Node) dom.Node

var bothWays = []direction{dom.Node.Prev, dom.Node.Next}

// visible reports whether n is on the page itself, and not in its head or data.
func visible(n dom.Node, s scope) bool { return !n.Hidden() && n.Page() == s.root.Page() }

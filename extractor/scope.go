package extractor

import (
	"iter"

	"github.com/rote/rote/dom"
)

// maxParts is the number of siblings that one record can span.
const maxParts = 12

// scope is where a field is looked for: a whole page, or one record of a list.
type scope struct {
	root dom.Node
	// next is the root of the following record. The siblings between the two
	// belong to this one.
	next dom.Node
	// whole is set if the root is all of the record.
	whole bool
	*memo
}

// memo keeps what the scopes of one page would each work out again.
type memo struct {
	tables map[dom.Node]*dom.Table
	grids  map[dom.Node]grid // by the element that holds the rows
	money  []dom.Node
	// shown is the page's root. text and numbers are what a reader sees in it, once they have been needed.
	shown   dom.Node
	text    string
	numbers map[string]bool
	above   map[string][]dom.Node
	steps   map[stepKey][]dom.Node
	// unaided is as in Extractor.Unaided. flipped reads the day where the month is expected.
	unaided, flipped bool
}

type stepKey struct {
	top  dom.Node
	step step
}

// matching returns the readable nodes in top that match a step.
func (m *memo) matching(last step, top dom.Node) []dom.Node {
	last.Deep = false
	key, whole := stepKey{top, last}, top.Order() == 0
	if whole {
		if found, ok := m.steps[key]; ok {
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
		if m.steps == nil {
			m.steps = map[stepKey][]dom.Node{}
		}
		m.steps[key] = found
	}
	return found
}

func pageScope(page *dom.Page) scope {
	return scope{root: page.Root(), memo: &memo{shown: page.Root()}}
}

func (s scope) isPage() bool { return s.root.Order() == 0 }

// parts returns the siblings that follow the root within its record.
func (s scope) parts() []dom.Node {
	var parts []dom.Node
	for n := s.root.Next(); n.OK() && !s.whole && len(parts) < maxParts && !n.Contains(s.next); n = n.Next() {
		if !n.Hidden() && n.Tag() != "br" {
			parts = append(parts, n)
		}
	}
	return parts
}

// tops returns the root and the parts.
func (s scope) tops() []dom.Node { return append([]dom.Node{s.root}, s.parts()...) }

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
func (m *memo) tableOf(n dom.Node) *dom.Table {
	for ; n.OK(); n = n.Parent() {
		if n.Tag() == "table" {
			return m.table(n)
		}
	}
	return nil
}

func (m *memo) table(element dom.Node) *dom.Table {
	if m.tables == nil {
		m.tables = map[dom.Node]*dom.Table{}
	}
	if m.tables[element] == nil {
		m.tables[element] = dom.NewTable(element)
	}
	return m.tables[element]
}

// isContent reports whether n counts as a neighbour: something with words, or
// a cell, which keeps its place even when it is empty.
func isContent(n dom.Node) bool {
	if n.IsText() {
		return !n.Hidden() && hasWord(n.Text())
	}
	switch n.Tag() {
	case "td", "th", "dd":
		return !n.Hidden()
	case "input":
		return !n.Hidden() && n.Attr("value") != "" && stateAttr(n) != "checked" && n.Attr("type") != "hidden" && n.Attr("type") != "submit"
	}
	return n.HasText() && (n.Size() > 2 || hasWord(n.Text()))
}

// neighbour returns the nearest content sibling in one direction, or no node.
func neighbour(n dom.Node, next func(dom.Node) dom.Node) dom.Node {
	for n = next(n); n.OK() && !isContent(n); {
		n = next(n)
	}
	return n
}

// maxClimb is how many wrappers may stand around a label or a value.
const maxClimb = 6

// beside climbs from n, below top, until there is a neighbour in that
// direction. It returns where it stopped, and that neighbour or no node.
func beside(n, top dom.Node, next func(dom.Node) dom.Node) (from, found dom.Node) {
	for range maxClimb {
		if n == top {
			break
		}
		if found = neighbour(n, next); found.OK() {
			break
		}
		n = n.Parent()
	}
	return n, found
}

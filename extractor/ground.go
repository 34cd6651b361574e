package extractor

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// ground is a place where a page holds a value, with the ways to read it there.
type ground struct {
	node    dom.Node
	source  source
	readers []reader
	rank    int // lower is likelier to be where the value belongs
}

const (
	maxGrounds   = 14
	maxValueSize = 3000 // nodes that one value may span
	maxWrappers  = 2
	proseWords   = 5 // beside an element, that make it part of a sentence
)

// groundsOf returns where the scope holds want, likeliest first. For a list
// that is written as one text, want is the list.
func groundsOf(l *leaf, shape *task.Shape, want any, s scope) []ground {
	g := grounder{leaf: l, shape: shape, want: oneLine(want), scope: s, seen: map[groundKey]bool{}}
	g.first = firstWord(want)
	tops := s.tops()
	if s.isPage() {
		tops = append(tops, s.root.Page().Data().Root())
	}
	for _, top := range tops {
		g.search(top)
	}
	if len(g.found) == 0 && !s.isPage() {
		g.searchAround()
	}
	slices.SortStableFunc(g.found, func(a, b ground) int { return a.rank - b.rank })
	return g.found[:min(len(g.found), maxGrounds)]
}

type groundKey struct {
	node   dom.Node
	source source
}

type grounder struct {
	leaf  *leaf
	shape *task.Shape
	want  any
	first string // how a text value starts, in lower case
	scope scope
	seen  map[groundKey]bool // true if the value is there
	found []ground
}

func firstWord(want any) string {
	if list, ok := want.([]any); ok {
		want = list[0]
	}
	text, _ := want.(string)
	text = strings.TrimLeftFunc(text, notWordRune)
	return strings.ToLower(text[:len(text)-len(strings.TrimLeftFunc(text, isWordRune))])
}

func (g *grounder) search(top dom.Node) {
	for n := range top.All() {
		switch {
		case n.IsText() && (!n.Hidden() || n.Parent().Tag() == "title"):
			g.searchText(n, top)
		case !n.IsText() && readable(n):
			for a := range n.Attrs() {
				if g.mayHold(a) {
					g.try(n, source{Attr: a.Name})
				}
			}
		}
	}
}

// searchAround looks for a record's value outside it: in a merged or transposed
// cell of its table, or in the heading of its group.
func (g *grounder) searchAround() {
	for around := g.scope.root.Parent(); around.OK() && len(g.found) == 0; around = around.Parent() {
		g.search(around)
	}
	distance := func(a ground) int {
		return max(g.scope.root.Order()-a.node.Order(), a.node.Order()-g.scope.root.Order())
	}
	slices.SortStableFunc(g.found, func(a, b ground) int { return distance(a) - distance(b) })
}

func (g *grounder) mayHold(a dom.Attr) bool {
	switch a.Name {
	case "content", "alt", "title", "value", "datetime", "aria-label":
		return true
	case "href", "src", "poster", "action":
		return isAddress(g.want) || strings.HasPrefix(a.Value, "mailto:") || strings.HasPrefix(a.Value, "tel:")
	}
	return strings.HasPrefix(a.Name, "data-") && len(a.Value) < 2000
}

func isAddress(v any) bool {
	text, _ := v.(string)
	return strings.Contains(text, "://") || strings.HasPrefix(text, "/") || strings.HasPrefix(text, "mailto:") || strings.HasPrefix(text, "tel:")
}

// searchText tries a text node that could start the value, then the elements
// around it until one holds all of the value, then the wrappers of that one.
func (g *grounder) searchText(n, top dom.Node) {
	text := n.Text()
	if g.first != "" && !isConverted(g.shape) {
		if lower := strings.ToLower(text); !strings.Contains(lower, g.first) && !strings.HasPrefix(g.first, lower) && !isAddress(g.want) {
			return
		}
	} else if isConverted(g.shape) && !strings.ContainsAny(literal.ASCIIDigits(text), "0123456789") {
		return
	}
	sizeLimit := 12
	if want, ok := g.want.(string); ok && !isConverted(g.shape) {
		sizeLimit = min(maxValueSize, 30+len(want))
	}
	held, wrappers := "", 0
	for ; n.Order() > 0 && n.Size() <= sizeLimit && wrappers <= maxWrappers; n = n.Parent() {
		alone := n.IsText() && n != top && n.Parent().Text() == text
		if held != "" && n.Text() != held && wrappers > 0 {
			return
		}
		if held == "" && !n.IsText() && g.childHolds(n) && (source{Join: joinPoint}).text(n) == n.Text() {
			return // that child is a ground of its own, and a closer one
		}
		if !alone && g.tryJoins(n) {
			if held = n.Text(); !n.IsText() {
				wrappers++
			}
		}
		if n == top || n.Hidden() && !n.IsText() {
			return
		}
	}
}

// tryJoins tries the ways to put n's pieces of text together. A decimal mark
// comes first where pieces touch, since raised cents also read as a whole number.
func (g *grounder) tryJoins(n dom.Node) bool {
	joins := []string{"", joinLines, joinSpaced}
	if n.Size() > 2 && strings.Contains(n.Join(" ", seam), seam) {
		joins = []string{joinPoint, joinComma, "", joinLines, joinSpaced}
	}
	return slices.ContainsFunc(joins, func(join string) bool { return g.try(n, source{Join: join}) })
}

func (g *grounder) childHolds(n dom.Node) bool {
	for child := range n.Children() {
		if !child.Hidden() && child.Text() != n.Text() && len(g.readers(child, source{})) > 0 {
			return true
		}
	}
	return false
}

// readers returns those that make the value of a node.
func (g *grounder) readers(n dom.Node, from source) []reader {
	text := from.text(n)
	if text == "" || from.Join != "" && text == n.Text() || !readable(n) {
		return nil
	}
	return slices.DeleteFunc(readersFor(g.shape, g.want, text, from), func(r reader) bool {
		got, ok := r.read(text, n)
		return !ok || !same(got, g.want)
	})
}

func (g *grounder) try(n dom.Node, from source) bool {
	key := groundKey{n, from}
	if held, ok := g.seen[key]; ok {
		return held
	}
	readers := g.readers(n, from)
	if g.seen[key] = len(readers) > 0; len(readers) > 0 {
		g.found = append(g.found, ground{n, from, readers, g.rank(n, from, readers[0])})
	}
	return len(readers) > 0
}

// rank puts what a reader sees before what a page says about itself, whole
// texts before parts, and first of all what is named like the field.
func (g *grounder) rank(n dom.Node, from source, r reader) int {
	rank := 4
	if r.Cut != nil {
		rank += 5
	}
	if r.Cut.weak() || r.Scale != "" {
		rank += 4
	}
	if inProse(n) {
		rank += 3
	}
	if n.Struck() {
		rank += 6
	}
	if !visible(n, g.scope) || from.Attr != "" && r.As != asURL {
		rank += 4
	}
	if namedLike(g.leaf, n, g.scope) {
		rank -= 2
	}
	if n.Tag() == "h1" || n.Parent().Tag() == "h1" {
		rank--
	}
	return rank
}

// inProse reports whether n is an element within a sentence, which mentions a
// value where a field would state it.
func inProse(n dom.Node) bool {
	if n.IsText() || n.Block() {
		return false
	}
	for _, other := range []dom.Node{n.Prev(), n.Next()} {
		if other.OK() && other.IsText() && hasWord(other.Text()) && labelText(other.Text()) == other.Text() {
			if strings.Count(other.Text(), " ") >= proseWords || n.Parent().Tag() == "p" && strings.HasSuffix(n.Parent().Text(), ".") {
				return true
			}
		}
	}
	return false
}

// visible reports whether n is on the page itself, and not in its head or data.
func visible(n dom.Node, s scope) bool { return !n.Hidden() && n.Page() == s.root.Page() }

// namedLike reports whether the markup or the label at n has the field's name.
func namedLike(l *leaf, n dom.Node, s scope) bool {
	names := labelOf(n, s)
	for range 3 {
		if n.OK() {
			names += " " + n.Tag() + " " + n.Attr("class") + " " + n.Attr("id") + " " + n.Attr("itemprop") + " " + n.Attr("property")
			n = n.Parent()
		}
	}
	return l.namedIn(names)
}

// namedIn reports whether text has the field's own name in it.
func (l *leaf) namedIn(text string) bool {
	if len(l.folded) < 3 || len(text) < len(l.folded) {
		return false
	}
	// Most texts lack even the name's first letter, and need no folding to tell.
	if first := l.folded[0]; first < utf8.RuneSelf && strings.IndexByte(text, first) < 0 && strings.IndexByte(text, first&^0x20) < 0 {
		return false
	}
	return strings.Contains(fold(text), l.folded)
}

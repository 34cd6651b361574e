package extractor

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// occurrence is one place where a page holds a value, with the ways to parse it there.
type occurrence struct {
	node    dom.Node
	source  textSource
	parsers []parser
	rank    int // lower is likelier to be where the value belongs
}

const (
	maxOccurrences = 14
	maxValueSize   = 3000 // nodes that one value may span
	maxWrappers    = 2
	proseWords     = 5 // beside an element, that make it part of a sentence
)

// occurrencesOf returns where the scope holds want, likeliest first. For a list that is written as one text, want is
// the list.
func occurrencesOf(l *leaf, shape *task.Shape, want any, s scope) []occurrence {
	o := occurrenceSearch{leaf: l, shape: shape, want: oneLine(want), scope: s, first: firstWord(want),
		seen: map[occurrenceKey]bool{}}
	for _, top := range s.topsAndData() {
		o.search(top)
	}
	if len(o.found) == 0 && !s.isPage() {
		o.searchAround()
	}
	slices.SortStableFunc(o.found, func(a, b occurrence) int { return a.rank - b.rank })
	return o.found[:min(len(o.found), maxOccurrences)]
}

type occurrenceKey struct {
	node   dom.Node
	source textSource
}

type occurrenceSearch struct {
	leaf  *leaf
	shape *task.Shape
	want  any
	first string // how a text value starts, in lower case
	scope scope
	seen  map[occurrenceKey]bool // true if the value is there
	found []occurrence
	// heldByChild keeps the answers of childHolds, which each text of a long element asks again.
	heldByChild map[dom.Node]bool
}

func firstWord(want any) string {
	text, _ := asList(want)[0].(string)
	text = strings.TrimLeftFunc(text, notWordRune)
	return strings.ToLower(text[:len(text)-len(strings.TrimLeftFunc(text, isWordRune))])
}

func (o *occurrenceSearch) search(top dom.Node) {
	for n := range top.All() {
		switch {
		case n.IsText() && (!n.Hidden() || n.Parent().Tag() == "title"):
			o.searchText(n, top)
		case !n.IsText() && readable(n):
			for a := range n.Attrs() {
				if o.mayHold(a) {
					o.try(n, textSource{Attr: a.Name})
				}
			}
		}
	}
}

// searchAround looks for a record's value outside it: in a merged or transposed cell of its table, or in the heading of
// its group.
func (o *occurrenceSearch) searchAround() {
	for around := o.scope.root.Parent(); around.OK() && len(o.found) == 0; around = around.Parent() {
		o.search(around)
	}
	root := o.scope.root.Order()
	distance := func(a occurrence) int { return max(root-a.node.Order(), a.node.Order()-root) }
	slices.SortStableFunc(o.found, func(a, b occurrence) int { return distance(a) - distance(b) })
}

func (o *occurrenceSearch) mayHold(a dom.Attr) bool {
	switch a.Name {
	case "content", "alt", "title", "value", "datetime", "aria-label":
		return true
	case "href", "src", "poster", "action":
		return isAddress(o.want) || strings.HasPrefix(a.Value, "mailto:") || strings.HasPrefix(a.Value, "tel:")
	}
	return strings.HasPrefix(a.Name, "data-") && len(a.Value) < 2000
}

// searchText tries a text node that could start the value, then the elements around it until one holds all of the
// value, then the wrappers of that one.
func (o *occurrenceSearch) searchText(n, top dom.Node) {
	text := n.Text()
	if o.first != "" && !isConverted(o.shape) {
		if lower := strings.ToLower(text); !strings.Contains(lower, o.first) && !strings.HasPrefix(o.first, lower) &&
			!isAddress(o.want) {
			return
		}
	} else if isConverted(o.shape) && !strings.ContainsAny(literal.ASCIIDigits(text), "0123456789") {
		return
	}
	sizeLimit := 12
	if want, ok := o.want.(string); ok && !isConverted(o.shape) {
		sizeLimit = min(maxValueSize, 30+len(want))
	}
	held, wrappers := "", 0
	for ; n.Order() > 0 && n.Size() <= sizeLimit && wrappers <= maxWrappers; n = n.Parent() {
		alone := n.IsText() && n != top && n.Parent().Text() == text
		if held != "" && n.Text() != held && wrappers > 0 {
			return
		}
		if held == "" && !n.IsText() && o.childHolds(n) && (textSource{Join: joinPoint}).text(n) == n.Text() {
			return // that child is an occurrence of its own, and a closer one
		}
		if !alone && o.tryJoins(n) {
			if held = n.Text(); !n.IsText() {
				wrappers++
			}
		}
		if n == top || n.Hidden() && !n.IsText() {
			return
		}
	}
}

// tryJoins tries the ways to put n's pieces of text together. A decimal mark comes first where pieces touch, since
// raised cents also read as a whole number.
func (o *occurrenceSearch) tryJoins(n dom.Node) bool {
	joins := []string{"", joinLines, joinSpaced}
	if n.Size() > 2 && strings.Contains(n.Join(" ", seam), seam) {
		joins = []string{joinPoint, joinComma, "", joinLines, joinSpaced}
	}
	return slices.ContainsFunc(joins, func(join string) bool { return o.try(n, textSource{Join: join}) })
}

func (o *occurrenceSearch) childHolds(n dom.Node) bool {
	held, known := o.heldByChild[n]
	if known {
		return held
	}
	text := n.Text()
	return put(&o.heldByChild, n, anyOf(n.Children(), func(child dom.Node) bool {
		return !child.Hidden() && child.Text() != text && len(o.parsers(child, textSource{})) > 0
	}))
}

// parsers returns those that make the value of a node.
func (o *occurrenceSearch) parsers(n dom.Node, from textSource) []parser {
	text := from.text(n)
	if text == "" || from.Join != "" && text == n.Text() || !readable(n) {
		return nil
	}
	return slices.DeleteFunc(parsersFor(o.shape, o.want, text, from), func(p parser) bool {
		got, ok := p.read(text, n)
		return !ok || !equal(got, o.want)
	})
}

func (o *occurrenceSearch) try(n dom.Node, from textSource) bool {
	key := occurrenceKey{n, from}
	if held, ok := o.seen[key]; ok {
		return held
	}
	parsers := o.parsers(n, from)
	if o.seen[key] = len(parsers) > 0; len(parsers) > 0 {
		o.found = append(o.found, occurrence{n, from, parsers, o.rank(n, from, parsers[0])})
	}
	return len(parsers) > 0
}

// rank puts visible text before metadata, whole texts before parts, and first of all what is named like the field.
func (o *occurrenceSearch) rank(n dom.Node, from textSource, p parser) int {
	rank := 4
	if p.Cut != nil {
		rank += 5
	}
	if p.Cut.weak() || p.Scale != "" {
		rank += 4
	}
	if inProse(n) {
		rank += 3
	}
	if n.Struck() {
		rank += 6
	}
	if !visible(n, o.scope) || from.Attr != "" && p.As != asURL {
		rank += 4
	}
	if namedLike(o.leaf, n, o.scope) {
		rank -= 2
	}
	if n.Tag() == "h1" || n.Parent().Tag() == "h1" {
		rank--
	}
	return rank
}

// inProse reports whether n is an element within a sentence, which mentions a value where a field would state it.
func inProse(n dom.Node) bool {
	return !n.IsText() && !n.Block() && slices.ContainsFunc([]dom.Node{n.Prev(), n.Next()}, func(other dom.Node) bool {
		if !other.OK() || !other.IsText() || !hasWord(other.Text()) || labelText(other.Text()) != other.Text() {
			return false
		}
		holder := n.Parent()
		return strings.Count(other.Text(), " ") >= proseWords || holder.Tag() == "p" && strings.HasSuffix(holder.Text(), ".")
	})
}

// namedLike reports whether the markup or the label at n has the field's name.
func namedLike(l *leaf, n dom.Node, s scope) bool {
	names := labelOf(n, s)
	for level := 0; level < 3 && n.OK(); level, n = level+1, n.Parent() {
		names += " " + n.Tag() + " " + n.Attr("class") + " " + n.Attr("id") + " " + n.Attr("itemprop") + " " +
			n.Attr("property")
	}
	return l.namedIn(names)
}

// namedIn reports whether text has the field's own name in it.
func (l *leaf) namedIn(text string) bool {
	if len(l.folded) < 3 || len(text) < len(l.folded) {
		return false
	}
	// Most texts lack even the name's first letter, and need no folding to tell.
	if first := l.folded[0]; first < utf8.RuneSelf && strings.IndexByte(text, first) < 0 &&
		strings.IndexByte(text, first&^0x20) < 0 {
		return false
	}
	return strings.Contains(fold(text), l.folded)
}

// occurrencesIn returns where a scope holds the first single value that data has for the leaf, and whether data has
// one.
func (l *leaf) occurrencesIn(data any, s scope) (occurrences []occurrence, hasValue bool) {
	want, shape := firstValue(l, l.of(data))
	if want == nil {
		return nil, false
	}
	return occurrencesOf(l, shape, want, s), true
}

// firstValue returns the first single value in a leaf's value, with its shape.
func firstValue(l *leaf, value any) (any, *task.Shape) {
	list, isList := value.([]any)
	if !isList {
		return value, l.value
	}
	if !l.isRecords() {
		return list[0], l.value
	}
	for _, inner := range l.record {
		if v, shape := firstValue(inner, inner.of(list[0])); v != nil {
			return v, shape
		}
	}
	return nil, nil
}

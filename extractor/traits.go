package extractor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// traitsOf returns the traits of a finding.
func traitsOf(l *leaf, p *place, got finding, s scope) []trait {
	traits := make([]trait, 0, 16)
	values, isList := got.value.([]any)
	if !isList {
		values = []any{got.value}
	}
	for i, n := range got.nodes {
		traits = appendElementTraits(traits, n, p.Source, s)
		if i == 0 || n.Parent() != got.nodes[i-1].Parent() {
			traits = appendBeside(traits, n, s, isQuantity(l, got.text))
			traits = appendWithin(traits, n, s)
		}
		if !l.isList() {
			break
		}
	}
	n := got.nodes[0]
	if n.Hidden() {
		traits = traits[:0] // the head is a bag of unrelated tags
	} else {
		traits = append(traits, trait{labelTrait, form(p.label(l, got, s))})
		traits = appendColumn(traits, n, s)
		if s.isPage() && p.Finders[0].kind() == byPosition {
			traits = appendTwinLabel(traits, n)
		}
		if s.isPage() {
			traits = appendNesting(traits, n)
		}
	}
	if l.isList() && s.isPage() && p.Readers[0].Split == "" && p.Finders[0].Only == nil {
		traits = appendExtent(traits, got.nodes)
	}
	traits = appendOptionTraits(traits, p, s)
	r := &p.Readers[0]
	if r.Words != nil || r.As == asURL {
		return traits
	}
	traits = appendPatterns(traits, cmp.Or(got.reader, r), got.text, got.value)
	if l.isChoice() {
		traits = append(traits, trait{choiceTrait, fmt.Sprint(got.value)})
	}
	for _, v := range values {
		traits = appendValueTraits(traits, v, r, isList, s)
	}
	if isFigure(got.text) || r.As == asNumber || r.As == asDate {
		traits = appendDiscounts(appendFigureTraits(traits, n, got.text, p, s), got, s, false)
	}
	if number, ok := got.value.(json.Number); ok && hasThreeDecimals(number, got.text) {
		traits = append(traits, trait{decimalsTrait, "three decimals"})
	}
	if isMoney(got.text) && !strings.ContainsAny(got.text, "123456789") {
		traits = append(traits, trait{zeroTrait, "zero"})
	}
	return traits
}

func appendElementTraits(traits []trait, n dom.Node, from source, s scope) []trait {
	if n.Struck() {
		traits = append(traits, trait{struckTrait, "struck"})
	}
	if n.IsText() {
		n = n.Parent()
		return appendClasses(traits, ownTrait, n)
	}
	traits = appendClasses(traits, ownTrait, n)
	// The real address or figure may have moved to where a script picks it up.
	for a := range n.Attrs() {
		if strings.HasPrefix(a.Name, "data-") && (isAddress(a.Value) && from.Attr != "" || isFigure(a.Value) && isFigure(from.text(n))) {
			traits = append(traits, trait{scriptTrait, form(a.Name)})
		}
	}
	if from.Attr != "" || n.Size() <= 2 {
		return traits
	}
	text := n.Text()
	for inner := range n.All() {
		if inner == n || inner.IsText() || !visible(inner, s) {
			continue
		}
		if inner.Block() && inner.Prev().OK() {
			traits = append(traits, trait{linesTrait, "a break"})
		}
		if !inner.HasText() {
			continue
		}
		// In a short text, any element that sets a part of it off may mean something.
		if inner.Struck() || firstClass(inner) != "" || len(text) <= 2*maxLabelLen && inner.Text() != text {
			traits = append(traits, trait{innerTrait, signature(inner)})
		}
	}
	return traits
}

func appendClasses(traits []trait, kind string, n dom.Node) []trait {
	bare := true
	for class := range strings.FieldsSeq(n.Attr("class")) {
		traits, bare = append(traits, trait{kind, "." + form(class)}), false
	}
	if bare {
		return append(traits, trait{kind, n.Tag()})
	}
	return traits
}

// appendBeside adds the nearest neighbour on each side, at the first level that
// has any, and for a quantity the next nearest too. In data, where order means
// nothing, it adds the keys that are like the value's own.
func appendBeside(traits []trait, n dom.Node, s scope, quantity bool) []trait {
	if n.Page() != s.root.Page() {
		for other := range n.Parent().Children() {
			if other.Tag() != n.Tag() && similarKeys(other.Tag(), n.Tag()) {
				traits = append(traits, trait{besideTrait, other.Tag()})
			}
		}
		return traits
	}
	reach, top := 1, s.top(n)
	if quantity {
		reach = 2
	}
	for level, alone := 0, true; alone && level < maxClimb && n != top; level, n = level+1, n.Parent() {
		for _, next := range []func(dom.Node) dom.Node{dom.Node.Prev, dom.Node.Next} {
			for other, i := neighbour(n, next), 0; other.OK() && i < reach; other, i = neighbour(other, next), i+1 {
				if alone = false; !startsEntry(other) {
					traits = append(traits, trait{besideTrait, signature(other)})
				} else {
					break
				}
			}
		}
	}
	return traits
}

// startsEntry reports whether n is the label of a value, past which nothing is
// about any other.
func startsEntry(n dom.Node) bool {
	if n.Size() > 3 {
		return false
	}
	text := n.Text()
	return n.Tag() == "dt" || labelText(text) != text && isLabel(text)
}

// similarKeys is true for "price" and "salePrice".
func similarKeys(a, b string) bool {
	a, b = fold(a), fold(b)
	return strings.Contains(a, b) || strings.Contains(b, a) || len(a) > 4 && len(b) > 4 && a[len(a)-5:] == b[len(b)-5:]
}

// appendWithin adds the ancestors that say what they are. A bare wrapper does
// not. Within a record, where one class can mark an advert, every class counts.
func appendWithin(traits []trait, n dom.Node, s scope) []trait {
	for top := s.top(n); n != top; {
		n = n.Parent()
		switch tag := n.Tag(); {
		case n.Order() == 0 || tag == "body":
			return traits
		case !s.isPage() && firstClass(n) != "":
			traits = appendClasses(traits, withinTrait, n)
		case firstClass(n) != "" || tag == "aside" || tag == "nav" || tag == "footer" || tag == "header":
			traits = append(traits, trait{kindOfHolder(n), signature(n)})
		}
	}
	return traits
}

// appendNesting adds the sections and lists that a value is in, which bare wrappers are
// not: the same markup within a subsection is about that subsection.
func appendNesting(traits []trait, n dom.Node) []trait {
	var nesting string
	for n = n.Parent(); n.OK(); n = n.Parent() {
		switch tag := n.Tag(); tag {
		case "section", "li", "dd", "blockquote", "details":
			nesting = tag + " " + nesting
		}
	}
	return append(traits, trait{nestingTrait, strings.TrimSpace(nesting)})
}

var asideWords = []string{"related", "similar", "recommend", "accessor", "sponsor", "upsell", "also", "recent"}

func kindOfHolder(n dom.Node) string {
	class := firstClass(n)
	if n.Tag() == "aside" || slices.ContainsFunc(asideWords, func(word string) bool { return strings.Contains(class, word) }) {
		return asideTrait
	}
	return withinTrait
}

// appendTwinLabel adds the label of a value that is one of a run, after a run of as many labels.
func appendTwinLabel(traits []trait, n dom.Node) []trait {
	for n.Parent().Order() > 0 && len(cellsOf(n.Parent())) <= 1 {
		n = n.Parent()
	}
	row := n.Parent()
	if labels := neighbour(row, dom.Node.Prev); labels.OK() {
		if header, _ := (grid{headersIn(labels)}).headerOver(row, n); header != "" {
			return append(traits, trait{columnTrait, header})
		}
	}
	return traits
}

func appendColumn(traits []trait, n dom.Node, s scope) []trait {
	cell := n
	for level := 0; cell.Tag() != "td"; level, cell = level+1, cell.Parent() {
		if level == 3 || cell.Order() == 0 {
			return traits
		}
	}
	if t := s.tableOf(cell); t != nil {
		if _, column := t.Place(cell); column >= 0 && column < len(t.Headers()) {
			return append(traits, trait{columnTrait, form(t.Headers()[column])})
		}
	}
	return traits
}

func appendValueTraits(traits []trait, v any, r *reader, inList bool, s scope) []trait {
	text, ok := v.(string)
	if !ok || r.As == asDate || r.As == asTime {
		return traits
	}
	kind := textType(text)
	traits = append(traits, trait{typeTrait, kind})
	if r.Cut.weak() && !isCode(text) && !standsAlone(text, s) {
		traits = append(traits, trait{wordTrait, form(text)})
	}
	if inList && strings.ContainsAny(text, ",;|") {
		traits = append(traits, trait{joinTrait, "a separator"})
	}
	return traits
}

// standsAlone reports whether some text of the scope is just that one, which shows where it ends.
func standsAlone(text string, s scope) bool {
	for n := range s.root.FindText(text) {
		if n.Text() == text {
			return true
		}
	}
	return false
}

func textType(text string) string {
	switch {
	case isPlaceholder(text):
		return "a placeholder"
	case isMoney(text) && len(text) < maxLabelLen/2:
		return "money"
	case strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…"):
		return "cut short"
	case !strings.ContainsFunc(text, unicode.IsLetter), !strings.Contains(text, " ") && form(text) != text:
		return "a number or code"
	}
	return "words"
}

package extractor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// featuresOf returns the features of a finding.
func featuresOf(l *leaf, loc *location, got match, s scope) []feature {
	features := make([]feature, 0, 16)
	for i, n := range got.nodes {
		features = appendElementFeatures(features, n, loc.Source, s)
		if i == 0 || n.Parent() != got.nodes[i-1].Parent() {
			features = appendBeside(features, n, s, isQuantity(l, got.text))
			features = appendWithin(features, n, s)
		}
		if !l.isList() {
			break
		}
	}
	n := got.nodes[0]
	if n.Hidden() {
		features = features[:0] // the head is a bag of unrelated tags
	} else {
		features = append(features, feature{labelFeature, maskNumbers(loc.label(l, got, s))})
		features = appendColumn(features, n, s)
		if s.isPage() && loc.Selectors[0].positional() {
			features = appendRowLabel(features, n)
		}
		if s.isPage() {
			features = appendNesting(features, n)
		}
	}
	if l.isList() && s.isPage() && loc.Parsers[0].Split == "" && loc.Selectors[0].Filter == nil {
		features = appendListSpread(features, got.nodes)
	}
	features = appendOptionFeatures(features, loc, s)
	p := &loc.Parsers[0]
	if p.Words != nil || p.As == asURL {
		return features
	}
	features = appendShapes(features, cmp.Or(got.parser, p), got.text, got.value)
	if l.isChoice() {
		features = append(features, feature{choiceFeature, fmt.Sprint(got.value)})
	}
	_, isList := got.value.([]any)
	for _, v := range asList(got.value) {
		features = appendValueFeatures(features, v, p, isList, s)
	}
	if isFigure(got.text) || p.As == asNumber || p.As == asDate {
		features = appendDiscounts(appendFigureFeatures(features, n, got.text, loc, s), got, s, false)
	}
	if number, ok := got.value.(json.Number); ok && hasThreeDecimals(number, got.text) {
		features = append(features, feature{decimalsFeature, ":three_decimals"})
	}
	if isMoney(got.text) && !strings.ContainsAny(got.text, "123456789") {
		features = append(features, feature{zeroFeature, ":zero"})
	}
	return features
}

func appendElementFeatures(features []feature, n dom.Node, from textSource, s scope) []feature {
	if n.Struck() {
		features = append(features, feature{struckFeature, ":struck"})
	}
	if n.IsText() {
		return appendClasses(features, classFeature, n.Parent())
	}
	features = appendClasses(features, classFeature, n)
	// The real address or figure may have moved to where a script picks it up.
	for a := range n.Attrs() {
		if strings.HasPrefix(a.Name, "data-") &&
			(isAddress(a.Value) && from.Attr != "" || isFigure(a.Value) && isFigure(from.text(n))) {
			features = append(features, feature{scriptFeature, maskNumbers(a.Name)})
		}
	}
	if from.Attr != "" || n.Size() <= 2 {
		return features
	}
	text := n.Text()
	for inner := range n.All() {
		if inner == n || inner.IsText() || !visible(inner, s) {
			continue
		}
		if inner.Block() && inner.Prev().OK() {
			features = append(features, feature{linesFeature, ":line_break"})
		}
		if !inner.HasText() {
			continue
		}
		// In a short text, any element that sets a part of it off may mean something.
		if inner.Struck() || inner.FirstClass() != "" || len(text) <= 2*maxLabelLen && inner.Text() != text {
			features = append(features, feature{innerFeature, signature(inner)})
		}
	}
	return features
}

func appendClasses(features []feature, kind *featureKind, n dom.Node) []feature {
	bare := true
	for class := range strings.FieldsSeq(n.Attr("class")) {
		features, bare = append(features, feature{kind, "." + maskNumbers(class)}), false
	}
	if bare {
		return append(features, feature{kind, n.Tag()})
	}
	return features
}

// appendBeside adds the nearest neighbour on each side, at the first level that has any, and for a quantity the next
// nearest too. In data, where order means nothing, it adds the keys that are like the value's own.
func appendBeside(features []feature, n dom.Node, s scope, quantity bool) []feature {
	if n.Page() != s.root.Page() {
		for other := range n.Parent().Children() {
			if other.Tag() != n.Tag() && similarKeys(other.Tag(), n.Tag()) {
				features = append(features, feature{besideFeature, other.Tag()})
			}
		}
		return features
	}
	reach, top := 1, s.top(n)
	if quantity {
		reach = 2
	}
	for level, alone := 0, true; alone && level < maxClimb && n != top; level, n = level+1, n.Parent() {
		for _, next := range bothWays {
			for other, i := neighbour(n, next), 0; other.OK() && i < reach; other, i = neighbour(other, next), i+1 {
				if alone = false; startsEntry(other) {
					break
				}
				features = append(features, feature{besideFeature, signature(other)})
			}
		}
	}
	return features
}

// startsEntry reports whether n is the label of a value, past which nothing is about any other.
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

var asideWords = newWordList("related", "similar", "recommend", "accessor", "sponsor", "upsell", "also", "recent")

// appendWithin adds the ancestors that say what they are. A bare wrapper does not. Within a record, where one class can
// mark an advert, every class counts.
func appendWithin(features []feature, n dom.Node, s scope) []feature {
	for top := s.top(n); n != top; {
		n = n.Parent()
		switch tag, class := n.Tag(), n.FirstClass(); {
		case n.Order() == 0 || tag == "body":
			return features
		case !s.isPage() && class != "":
			features = appendClasses(features, withinFeature, n)
		case class != "" || tag == "aside" || tag == "nav" || tag == "footer" || tag == "header":
			kind := withinFeature
			if tag == "aside" || asideWords.in(class) {
				kind = asideFeature
			}
			features = append(features, feature{kind, signature(n)})
		}
	}
	return features
}

// appendNesting adds the sections and lists that a value is in, but no bare wrappers: the same markup within a
// subsection is about that subsection.
func appendNesting(features []feature, n dom.Node) []feature {
	var nesting string
	for n = n.Parent(); n.OK(); n = n.Parent() {
		switch tag := n.Tag(); tag {
		case "section", "li", "dd", "blockquote", "details":
			nesting = tag + " " + nesting
		}
	}
	return append(features, feature{nestingFeature, strings.TrimSpace(nesting)})
}

// appendRowLabel adds the label of a value in a row of values that follows a row of as many labels.
func appendRowLabel(features []feature, n dom.Node) []feature {
	for n.Parent().Order() > 0 && len(cellsOf(n.Parent())) <= 1 {
		n = n.Parent()
	}
	row := n.Parent()
	if labels := neighbour(row, dom.Node.Prev); labels.OK() {
		if header, _ := grid(headersIn(labels)).headerOver(row, n); header != "" {
			return append(features, feature{columnFeature, header})
		}
	}
	return features
}

func appendColumn(features []feature, n dom.Node, s scope) []feature {
	cell := n
	for level := 0; cell.Tag() != "td"; level, cell = level+1, cell.Parent() {
		if level == 3 || cell.Order() == 0 {
			return features
		}
	}
	if t := s.tableOf(cell); t != nil {
		if _, column := t.Place(cell); column >= 0 && column < len(t.Headers()) {
			return append(features, feature{columnFeature, maskNumbers(t.Headers()[column])})
		}
	}
	return features
}

func appendValueFeatures(features []feature, v any, p *parser, inList bool, s scope) []feature {
	text, ok := v.(string)
	if !ok || p.As == asDate || p.As == asTime {
		return features
	}
	kind := textType(text)
	features = append(features, feature{typeFeature, kind})
	if p.Cut.weak() && !isCode(text) && !standsAlone(text, s) {
		features = append(features, feature{openEndFeature, maskNumbers(text)})
	}
	if inList && strings.ContainsAny(text, ",;|") {
		features = append(features, feature{joinedFeature, ":separator"})
	}
	return features
}

// standsAlone reports whether some text of the scope is just that one, which shows where it ends.
func standsAlone(text string, s scope) bool {
	return anyOf(s.root.FindText(text), func(n dom.Node) bool { return n.Text() == text })
}

func textType(text string) string {
	switch {
	case isPlaceholder(text):
		return ":placeholder"
	case isMoney(text) && len(text) < maxLabelLen/2:
		return ":money"
	case strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…"):
		return ":cut_short"
	case !strings.ContainsFunc(text, unicode.IsLetter), !strings.Contains(text, " ") && maskNumbers(text) != text:
		return ":code"
	}
	return ":words"
}

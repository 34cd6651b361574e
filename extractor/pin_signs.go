package extractor

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// A pinSign is something near a pinned value that says what it means. A learned locator has many more guards, since
// a doubt there costs one question. Here it costs the page, so only what often changes a value's meaning counts.
type pinSign struct {
	kind, words string
	// shown is what the page says, for a message.
	shown string
	// grave is set if it is never taken for ordinary variety.
	grave bool
}

// The kinds of sign. Recipes store them, so they must not change.
const (
	labelSign    = "label"    // a header, a term or words that end in a colon
	besideSign   = "beside"   // other words on its line
	unitSign     = "unit"     // the words in a number's own text
	currencySign = "currency" // or a percent sign
	lowerSign    = "lower"    // the place of a lower price
	hiddenSign   = "hidden"   // a reader does not see it
	classSign    = "class"    // only a reason to look at the page in the browser
)

// What a pin can allow, besides the words of a sign.
const (
	allowStruck = "struck"
	allowHidden = "hidden"
	allowEmpty  = "empty"
	allowLabels = "any label"
	allowMoney  = "any currency"
	allowLower  = "any lower price"
)

var (
	// formerWords mark a price that no longer holds. alsoFormerWords do so only in a pin or a field's name, since shops
	// give such classes to prices that do.
	formerWords = strings.Fields("was old strike strikethrough struck crossed rrp msrp uvp former previous formerly " +
		"statt vorher avant antes")
	alsoFormerWords = strings.Fields("del s list regular original compare before full retail")
	saleWords       = strings.Fields("sale now special offer discounted deal promo reduced new current final jetzt angebot")
	// otherSumWords mark a sum that is no price for the same thing.
	otherSumWords = strings.Fields("save saving savings off discount sparen shipping delivery postage versand tax vat fee " +
		"month mo unit per deposit over")
	qualifiers = strings.Fields("from per excl excluding ex month mo year yr week deposit used member members starting " +
		"each ab netto pro desde")
)

var (
	lowerThenUpper = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	countsInCSS    = regexp.MustCompile(`:(nth|first|last)-`)
	countsInXPath  = regexp.MustCompile(`\[\s*\d|last\(\)|position\(\)`)
	namesLabel     = regexp.MustCompile(`(?i):contains|:matches|(text\(\)|\.|space\([^)]*\)|\b(th|dt|td|label))\s*[=,]\s*["']`)
	plural         = regexp.MustCompile(`(\pL{3})(ies|y|es|en|e|s|n)$`)
)

func countsElements(css, xpath string) bool {
	return (countsInCSS.MatchString(css) || countsInXPath.MatchString(xpath)) && !namesLabel.MatchString(css+xpath)
}

// wordsOf splits a text or a name, such as "oldPrice", into its words in lower case.
func wordsOf(text string) []string {
	if strings.ContainsFunc(text, unicode.IsUpper) {
		text = strings.ToLower(lowerThenUpper.ReplaceAllString(text, "$1 $2"))
	}
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
}

func hasAnyWord(text string, lists ...[]string) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool {
		return slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, word) })
	})
}

// sameWords overlooks case, punctuation and plurals.
func sameWords(a, b string) bool {
	if a == b || !hasWord(a) || !hasWord(b) {
		return a == b
	}
	a, b = fold(a), fold(b)
	return a == b || a[0] == b[0] && plural.ReplaceAllString(a, "$1") == plural.ReplaceAllString(b, "$1")
}

func (h pinHit) isQuantity() bool {
	return h.value != nil && (isConverted(h.field.value) || len(h.text) <= maxLabelLen && isMoney(h.text) && isFigure(h.text))
}

// element returns the element that holds a value, or no node if it is not in the markup of a page for readers.
func (h pinHit) element() dom.Node {
	switch {
	case h.Path != "" || h.Node == h.in && h.HasText && h.Attr == "" || h.Node.Order() == 0 || h.Node.Page().IsData():
		return dom.Node{}
	case h.Node.IsText():
		return h.Node.Parent()
	}
	return h.Node
}

// struck returns how a value is marked as one that no longer holds, or "".
func (h pinHit) struck() string {
	n := h.element()
	switch {
	case !n.OK() || h.Attr != "" && !h.isQuantity():
		return ""
	case n.Struck():
		return "crossed out"
	case !h.isQuantity():
		return ""
	case !h.Node.IsText() && anyOf(n.Find(dom.TextTag), func(t dom.Node) bool { return t.Struck() && !t.Hidden() }):
		return "partly crossed out"
	}
	for up := 0; up < 3 && n != h.in && (up == 0 || n.Size() <= 8 && n.Text() == h.Node.Text()); up, n = up+1, n.Parent() {
		if class := n.Attr("class"); hasAnyWord(class, formerWords) || strings.Contains(class, "line-through") {
			return "marked as a former value, by the class " + quote(class)
		}
	}
	return ""
}

// signsOf returns the signs of a value. Of a run of items in one element, only the first has a label.
func (r *PinReading) signsOf(h pinHit, first bool) (signs []pinSign) {
	n, quantity := h.element(), h.isQuantity()
	number, isNumber := h.value.(json.Number)
	if isNumber && h.field.meanings == nil && r.taken[h.Node] <= 1 || isNumber && h.Path != "" {
		signs = h.appendUnits(signs)
	}
	switch {
	case h.Node.Page().IsData() || h.Path != "" || h.Attr != "" && !isUnseen(h.pinMatch) && n.Hidden():
		if isNumber && !h.Node.Page().IsData() && invisibleValue(match{value: number}, r.scope) != nil {
			signs = append(signs, pinSign{kind: hiddenSign, words: allowHidden})
		}
		return h.appendLowerKeys(signs)
	case !n.OK():
		return signs
	case n.Hidden():
		if isUnseen(h.pinMatch) {
			signs = append(signs, pinSign{kind: hiddenSign, words: allowHidden})
		}
		return signs
	}
	s := scope{root: h.in, whole: true, cache: r.scope.cache}
	if !h.in.Contains(n) {
		s = r.scope
	}
	if first && (h.field.Regex == "" || h.field.byPosition) {
		signs = r.appendLabels(signs, h, s)
	}
	if quantity {
		signs = append(signs, pinSign{kind: classSign, words: maskNumbers(n.Attr("class") + " < " + n.Parent().Attr("class"))})
		signs = r.appendLowerPrices(signs, h, n, s)
	}
	return signs
}

func (h pinHit) appendUnits(signs []pinSign) []pinSign {
	text := h.text
	if h.Node.IsText() && len(h.Node.Text()) <= maxLabelLen {
		text = h.Node.Text()
	}
	currency := literal.Currency(text)
	if currency == "" && strings.Contains(h.text, "%") {
		currency = "%"
	}
	if currency != "" {
		signs = append(signs, pinSign{currencySign, currency, h.text, true})
	}
	words := wordsOf(strings.Replace(h.text, currency, " ", 1))
	if numbers := literal.Numbers(literal.ASCIIDigits(h.text)); len(numbers) == 1 && numbers[0].Magnitude() > 0 {
		words = slices.DeleteFunc(words, func(word string) bool { return literal.Numbers("1" + word)[0].Magnitude() > 0 })
	}
	if len(words) > 0 {
		signs = append(signs, pinSign{unitSign, strings.Join(words, " "), h.text, true})
	}
	return signs
}

// isOwn reports whether n is, holds or lies in another field's value, or is a link or a button.
func (r *PinReading) isOwn(n dom.Node) bool {
	return n.Size() > 8 || r.taken[n.Parent()] > 0 && n.IsText() || anyOf(n.All(), func(inner dom.Node) bool {
		return r.taken[inner] > 0 || inner.Tag() == "button" || inner.Tag() == "a" && inner.HasAttr("href") || inner.Struck()
	})
}

func (r *PinReading) appendLabels(signs []pinSign, h pinHit, s scope) []pinSign {
	add := func(kind, text string) {
		if words := strings.ToLower(labelText(maskNumbers(text))); hasWord(words) {
			grave := h.isQuantity() && hasAnyWord(words, formerWords, qualifiers)
			signs = append(signs, pinSign{kind, words, text, grave})
		}
	}
	column := appendColumn(nil, h.Node, s)
	for _, header := range column {
		add(labelSign, header.value)
	}
	top := s.top(h.Node)
	if from, before := beside(h.Node, top, dom.Node.Prev); column == nil && labelOf(h.Node, s) != "" {
		text := lastText(before)
		switch tag := before.Tag(); {
		case r.taken[before] > 0:
		case tag == "th" || tag == "dt" || tag == "label" || labelText(text) != text:
			add(labelSign, text)
		case r.isOwn(before) || strings.ContainsAny(text, "0123456789"):
		case tag == "td" && len(cellsOf(before.Parent())) == 2 && !before.Prev().OK():
			add(labelSign, text)
		case h.field.byPosition || h.isQuantity() && !from.Block() && !before.Block():
			add(besideSign, text)
		}
	}
	if from, after := beside(h.Node, top, dom.Node.Next); h.isQuantity() && after.OK() && !from.Block() && !after.Block() {
		if text := after.Text(); !r.isOwn(after) && len(text) <= maxLabelLen && !isMoney(text) && labelText(text) == text {
			add(besideSign, text)
		}
	}
	return signs
}

package extractor

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

func appendFigureFeatures(features []feature, n dom.Node, text string, loc *location, s scope) []feature {
	own, p := maskNumbers(literal.ASCIIDigits(text)), &loc.Parsers[0]
	if p.As == asNumber || isMoney(text) {
		features = append(features, feature{formatFeature, own}, feature{unitFeature, unitOf(own)})
		features = append(features, feature{numbersFeature, fewCounts[min(strings.Count(own, "#"), len(fewCounts)-1)]})
	}
	if !visible(n, s) {
		return features
	}
	top, follows := s.top(n), ""
	if from, after := beside(n, top, dom.Node.Next); after.OK() && after.IsText() && !from.Block() {
		follows = maskNumbers(after.Text())
	}
	features = append(features, feature{afterFeature, follows})
	if p.As == asNumber || p.As == asDate || isMoney(text) {
		// Fewer lookalikes than before mislead only a locator that goes by position.
		for count := min(countLookalikes(n, top, own), len(fewCounts)-1); count >= 0; count-- {
			if features = append(features, feature{lookalikesFeature, fewCounts[count]}); loc.Selectors[0].positional() {
				break
			}
		}
	}
	return features
}

// hasThreeDecimals reports whether the mark that was taken for a decimal one could be one between thousands.
func hasThreeDecimals(value json.Number, text string) bool {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(string(value), "-"), ".")
	if len(whole) > 3 || len(fraction) > 3 {
		return false
	}
	fraction += "000"[len(fraction):]
	return strings.Contains(text, whole+"."+fraction) || strings.Contains(text, whole+","+fraction)
}

var fewCounts = []string{"0", "1", "2", "3", ":many"}

// unitOf returns the currency in a text whose numbers are masked, and a letter that scales its number.
func unitOf(form string) string {
	unit := strings.Map(func(r rune) rune {
		if literal.IsCurrency(r) || r == '%' {
			return r
		}
		return -1
	}, form)
	if unit == "" {
		unit = literal.Currency(strings.ReplaceAll(form, "#", "0.0"))
	}
	if numbers := literal.Numbers(strings.Replace(form, "#", "1", 1)); len(numbers) > 0 && numbers[0].Magnitude() > 0 {
		return message(":scaled", unit)
	}
	return unit
}

// countLookalikes counts the texts near n that could be taken for it: other sums of money, or texts that differ only in
// their numbers.
func countLookalikes(n, top dom.Node, own string) int {
	const levels, size = 2, 80
	near := n
	for level := 0; level < levels && near != top && near.Parent().Size() <= size; near = near.Parent() {
		if neighbour(near, dom.Node.Prev).OK() || neighbour(near, dom.Node.Next).OK() {
			level++
		}
	}
	money, count := isMoney(strings.ReplaceAll(own, "#", "0.0")), 0
	for other := range near.Find(dom.TextTag) {
		if other.Hidden() || n.Contains(other) {
			continue
		}
		if text := other.Text(); money && isMoney(text) && len(text) < maxLabelLen || maskNumbers(text) == own ||
			money && maskNumbers(text) == "#" && other.Struck() {
			count++
		}
	}
	return count
}

// moneyTexts returns the short texts of a page that hold money.
func (s scope) moneyTexts() []dom.Node {
	if s.money == nil {
		s.money = []dom.Node{}
		for n := range s.texts() {
			if text := n.Text(); len(text) <= maxLabelLen && isMoney(text) {
				s.money = append(s.money, n)
			}
		}
	}
	return s.money
}

// appendDiscounts adds where the page has sums that could be a discount on the price that was found, however far from
// it. With every, it adds all sums.
func appendDiscounts(features []feature, got match, s scope, every bool) []feature {
	if !s.isPage() || len(got.nodes) != 1 || len(got.text) > maxLabelLen || !isMoney(got.text) {
		return features
	}
	price := amount(got.text)
	for _, n := range s.moneyTexts() {
		if sum := amount(n.Text()); every || sum < price && sum >= price/2 {
			features = append(features, feature{discountFeature, holderOf(n)})
		}
	}
	return features
}

// amount is a rough reading of the first number in text.
func amount(text string) float64 {
	for _, number := range literal.Numbers(text) {
		if sum, ok := magnitude(number); ok {
			return sum
		}
	}
	return 0
}

func holderOf(text dom.Node) string {
	if holder := text.Parent(); holder.FirstClass() != "" || holder.Order() == 0 {
		return signature(holder)
	}
	return signature(text.Parent().Parent()) + " > " + text.Parent().Tag()
}

// neighbourRepeats reports whether an element next to the one that was found says the same.
func neighbourRepeats(got match, s scope) bool {
	return slices.ContainsFunc(bothWays, func(next direction) bool {
		_, other := beside(got.nodes[0], s.top(got.nodes[0]), next)
		return other.OK() && other.Size() <= 8 && other.Text() == got.text
	})
}

// invisibleValue returns a value that was found in a page's data, and that its visible text lacks, or nil. What a page
// tells machines is often spelled otherwise than what it shows, or is out of date.
func invisibleValue(got match, s scope) any {
	if s.text == "" {
		// Pieces of text touch or not by their markup, so spaces are left out.
		s.text = strings.ReplaceAll(s.pageRoot.Text(), " ", "")
	}
	for _, value := range asList(got.value) {
		switch v := value.(type) {
		case string:
			if got.parser != nil && got.parser.As == "" && !strings.Contains(s.text, strings.ReplaceAll(v, " ", "")) {
				return value
			}
		case json.Number:
			if s.numbers == nil {
				s.numbers = numbersIn(literal.ASCIIDigits(s.pageRoot.Text()))
			}
			if !s.numbers[strings.TrimPrefix(literal.Canonical(string(v)), "-")] {
				return value
			}
		}
	}
	return nil
}

// maxShapeLen is the length past which a text's shape says no more than that it is long.
const maxShapeLen = 24

const proseShape = ":prose"

// wordShape returns the shape of a text: "9" for a word with a digit in it, "a" for one that starts in lower case and
// "A" for any other, with the punctuation between them. Words of one class in a row count once, so "Jo Marsh" and
// "Ines de Vries" are "A" and "A a A", and "24-PO-4100" is "9-A-9". Running text has one shape.
func wordShape(text string) string {
	shape := make([]byte, 0, 2*maxShapeLen)
	words, lower, spaced := 0, 0, strings.Contains(text, " ")
	for text != "" && len(shape) <= maxShapeLen {
		r, size := utf8.DecodeRuneInString(text)
		if !isShapeRune(r) {
			shape, text = utf8.AppendRune(shape, r), text[size:]
			continue
		}
		rest, digits := afterWord(text)
		class := byte('A')
		if words++; digits {
			class = '9'
		} else if unicode.IsLower(r) {
			class, lower = 'a', lower+1
		}
		if n := len(shape); n > 1 && shape[n-1] == ' ' && shape[n-2] == class {
			shape = shape[:n-1]
		} else {
			shape = append(shape, class)
		}
		text = rest
	}
	switch {
	case 2*lower >= words && words > 2 && spaced:
		return proseShape
	case text != "":
		return ":long"
	}
	return string(shape)
}

// afterWord returns what follows a text's first word, and whether that word has a digit. A hyphen before a word in
// lower case does not end the word.
func afterWord(text string) (rest string, digits bool) {
	rest, digits, _ = afterRun(text)
	for !digits && strings.HasPrefix(rest, "-") {
		next, _, lower := afterRun(rest[1:])
		if !lower || len(next) == len(rest)-1 {
			break
		}
		rest = next
	}
	return rest, digits
}

// afterRun skips the runes of a word, and reports whether any is a digit, and whether all are in lower case.
func afterRun(text string) (rest string, digits, lower bool) {
	lower = true
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
		case !isShapeRune(r):
			return text[i:], digits, lower
		default:
			digits, lower = digits || unicode.IsDigit(r), lower && unicode.IsLower(r)
		}
	}
	return "", digits, lower
}

// isShapeRune reports whether r is a part of a word, or joins the parts of one.
func isShapeRune(r rune) bool {
	return isWordRune(r) || r == '_' || r == '\'' || r == '’' || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// isCode reports whether text is one word with digits, such as a reference number.
func isCode(text string) bool {
	return !strings.Contains(text, " ") && strings.ContainsFunc(text, unicode.IsDigit)
}

// remarkSeparators are what sites set a label or a remark off from a value with.
var remarkSeparators = []string{" - ", " – ", " — ", " | ", " · ", " (", " [", " / ", "（", "【", "<"}

// conjunctions join the last two items of a list that is written out.
var conjunctions = strings.Fields(`and or und oder sowie et ou y o e en of och og ja i oraz a és ve и или та και & + / ، و 和 及`)

// appendConjunctions adds the words by which an item may be several.
func appendConjunctions(features []feature, item string) []feature {
	words := strings.Fields(item)
	for i := 1; i < len(words)-1; i++ {
		if slices.Contains(conjunctions, words[i]) {
			features = append(features, feature{joinedFeature, words[i]})
		}
	}
	return features
}

func (d delimiter) countIn(text string) feature {
	return feature{delimitersFeature, message(":mark_count", strconv.Itoa(strings.Count(text, d.Text)), d.Text)}
}

// appendShapes adds the shapes of a text that a parser made a value of, and of what it cut away. The whole text and a
// cut of it fit the same samples, and so do two cuts, until a text of another shape comes.
func appendShapes(features []feature, p *parser, text string, value any) []feature {
	if p.Cut != nil && p.As == "" {
		before, _, after := p.Cut.split(text)
		if p.Cut.After.mayMislead(text) {
			features = append(features, feature{cutFeature, message(":cut_before", wordShape(before))}, p.Cut.After.countIn(text))
		}
		if p.Cut.Before.mayMislead(text) {
			features = append(features, feature{cutFeature, message(":cut_after", wordShape(after))}, p.Cut.Before.countIn(text))
		}
	}
	values := asList(value)
	_, isList := value.([]any)
	for _, v := range values {
		word, isText := v.(string)
		// Where the page does not set items apart, one may be several.
		if isList && (len(values) == 1 || p.Split != "") {
			features = appendConjunctions(features, word)
		}
		switch {
		case !isText || p.As == asDate || p.As == asTime || p.As == asEmail || isAddress(word) || isMoney(word):
		case isCode(word):
			features = append(features, feature{codeFeature, wordShape(word)})
		case isList && p.Split != "":
			features = append(features, feature{itemFeature, wordShape(word)})
		default:
			shape := wordShape(word)
			features = append(features, feature{wordingFeature, shape})
			for _, separator := range remarkSeparators {
				if (shape != proseShape || separator == "<") && strings.Contains(word, separator) {
					features = append(features, feature{separatorFeature, strings.TrimSpace(separator)})
				}
			}
		}
	}
	return features
}

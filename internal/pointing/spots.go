// Package pointing works out what a person means by pointing at a page, or by typing a value: the values that could
// be taken there, a name for them, and the list that two items belong to. It does no I/O.
//
// It only helps to make examples. Recipes are learned from their values, as from any other's.
package pointing

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// IsSpot reports whether a node can be pointed at: a text that a reader sees, a picture, or a control with neither.
func IsSpot(n dom.Node) bool {
	switch tag := n.Tag(); {
	case n.Hidden():
		return false
	case n.IsText():
		return n.Text() != ""
	case n.Page().IsData():
		return false
	case tag == "img":
		return imageOf(n) != ""
	case tag == "a" || tag == "button":
		for range n.Find("img") {
			return false
		}
		return !n.HasText()
	case tag == "input":
		return slices.Contains([]string{"submit", "button"}, n.Attr("type"))
	}
	return false
}

// Caption returns what a spot says, or is called.
func Caption(n dom.Node) string {
	if n.IsText() {
		return n.Text()
	}
	for _, name := range []string{"alt", "aria-label", "title", "value", "src", "href"} {
		if text := dom.Squeeze(n.Attr(name)); text != "" {
			return text
		}
	}
	return n.Tag()
}

// Node returns the node at a place in document order, or no node.
func Node(p *dom.Page, order int) dom.Node {
	for n := range p.Root().All() {
		if n.Order() == order {
			return n
		}
	}
	return dom.Node{}
}

// imageOf returns a picture's address. Lazy loaders keep the real one beside a stand-in.
func imageOf(n dom.Node) string {
	for _, name := range []string{"data-src", "src"} {
		if address := n.Resolve(n.Attr(name)); n.Attr(name) != "" && strings.HasPrefix(address, "http") {
			return address
		}
	}
	return ""
}

// linkAt returns the link that a node is in, or no node.
func linkAt(n dom.Node) dom.Node {
	for n.OK() && (n.Tag() != "a" || n.Attr("href") == "") {
		n = n.Parent()
	}
	return n
}

const maxLabel = 40

func isLabel(text string) bool {
	return text != "" && utf8.RuneCountInString(text) <= maxLabel && strings.ContainsFunc(text, unicode.IsLetter) &&
		literal.Currency(text) == ""
}

// cutLabel splits a text such as "Brand: Norvik".
func cutLabel(text string) (label, rest string) {
	for _, colon := range []string{": ", "："} {
		label, rest, ok := strings.Cut(text, colon)
		if ok && isLabel(label) && strings.Count(label, " ") < 3 && rest != "" {
			return strings.TrimSpace(label), strings.TrimSpace(rest)
		}
	}
	return "", text
}

var labelClass = regexp.MustCompile(`(?i)label|key|term|caption`)

// Label returns the words that a page puts before or above a value to say what it is, or "".
func Label(n dom.Node) string {
	if n.Page().IsData() {
		for ; n.OK(); n = n.Parent() {
			if key := n.Key(); key != "" {
				return key
			}
		}
		return ""
	}
	const maxClimb = 5
	for level := 0; n.Order() > 0 && level < maxClimb && !isHeading(n); n, level = n.Parent(), level+1 {
		if header := headerOf(n); header != "" {
			return header
		}
		before := n.Prev()
		for before.OK() && !before.HasText() {
			before = before.Prev()
		}
		if !before.OK() {
			continue
		}
		text := before.Text()
		label := strings.TrimRight(text, " :：")
		marked := label != text || slices.Contains([]string{"th", "dt", "label"}, before.Tag()) ||
			labelClass.MatchString(before.Attr("class")) || before.Tag() == "td" && !before.Prev().OK() && !n.Next().OK()
		if marked && isLabel(label) {
			return label
		}
		break
	}
	return ""
}

func isHeading(n dom.Node) bool {
	tag := n.Tag()
	return len(tag) == 2 && tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6'
}

// headerOf returns the heading of a cell's column, if its table has a row of them.
func headerOf(cell dom.Node) string {
	if cell.Tag() != "td" {
		return ""
	}
	table := cell
	for table.OK() && table.Tag() != "table" {
		table = table.Parent()
	}
	if !table.OK() {
		return ""
	}
	for row := range table.Find("tr") {
		heads, cells := slices.Collect(row.Children()), slices.Collect(cell.Parent().Children())
		if len(heads) != len(cells) || slices.ContainsFunc(heads, func(h dom.Node) bool { return h.Tag() != "th" }) {
			break
		}
		if text := heads[slices.Index(cells, cell)].Text(); isLabel(text) {
			return text
		}
		break
	}
	return ""
}

var (
	// fieldWords are what class names often call a value.
	fieldWords = strings.Fields(`title name price brand author sku rating description summary date stock availability
		category tag address phone location company publisher`)
	camelCase = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

func wordsOf(text string) []string {
	return literal.Words(strings.ToLower(camelCase.ReplaceAllString(text, "$1 $2")))
}

// nameAt proposes a name for the text at a node, or returns "".
func nameAt(n dom.Node) string {
	if label := Label(n); label != "" {
		return strings.Join(wordsOf(label), "_")
	}
	if literal.Currency(n.Text()) != "" && len(n.Text()) <= maxLabel {
		return "price"
	}
	const maxClimb = 3
	for level := 0; n.Order() > 0 && level <= maxClimb; n, level = n.Parent(), level+1 {
		if property := wordsOf(n.Attr("itemprop")); len(property) > 0 {
			return strings.Join(property, "_")
		}
		for _, word := range slices.Backward(wordsOf(n.Attr("id") + " " + n.Attr("class"))) {
			if slices.Contains(fieldWords, word) {
				return word
			}
		}
		if isHeading(n) || level == 1 && n.Tag() == "a" {
			return "name"
		}
	}
	return ""
}

package skip

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// A code is the terms that some scripts use, as sorted hashes. A term is a name after a sign that says how it is used.
type code []uint32

// The signs of terms. Besides, ".", "#" and "[" mean what they do in a selector.
const (
	asWord   = " "
	asString = "'"
	// asTag is in a selector that is searched for.
	asTag = "<"
	// rewrites is the term of code that goes through all of a page's text.
	rewrites = "*"
)

var (
	word        = regexp.MustCompile(`[\w$-]+`)
	selector    = regexp.MustCompile(`^[\w\s.#>+~,:()\[\]=*^$|{}\\-]{1,200}$`)
	selectorKey = regexp.MustCompile(`[.#\[][\w-]+`)
	searches    = regexp.MustCompile(`(querySelector(All)?|getElementsByTagName|closest|find|jQuery|\$)\(\s*$`)
	rewriting   = regexp.MustCompile(`createTreeWalker|createNodeIterator|document\.evaluate|body\.inner(HTML|Text)\s*=[^=]`)
)

// codeOf does not parse: whatever stands between two quotes counts as a string, which finds more terms and never fewer.
func codeOf(texts [][]byte) code {
	terms := map[uint32]bool{}
	add := func(sign, name string) { terms[dom.Hash(sign+name)] = true }
	for _, raw := range texts {
		text, before := string(raw), ""
		if rewriting.MatchString(text) {
			add(rewrites, "")
		}
		for _, whole := range word.FindAllString(text, -1) {
			add(asWord, whole)
			for part := range strings.SplitSeq(whole, "-") {
				add(asWord, part)
			}
		}
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
			if selector.MatchString(piece) {
				addString(piece, searches.MatchString(before[max(len(before)-30, 0):]), add)
			}
			before = piece
		}
	}
	return slices.Sorted(maps.Keys(terms))
}

func addString(text string, searched bool, add func(sign, name string)) {
	add(asString, strings.Trim(text, `\ `))
	for _, key := range selectorKey.FindAllString(text, -1) {
		add(key[:1], key[1:])
	}
	if searched {
		for _, name := range word.FindAllString(text, -1) {
			add(asTag, strings.ToLower(name))
			add(asString, name) // as in [class*=price]
		}
	}
}

func (c code) uses(term string) bool {
	_, found := slices.BinarySearch(c, dom.Hash(term))
	return found
}

// first returns the name of the first term that the code uses, or "".
func (c code) first(terms []string) string {
	if at := slices.IndexFunc(terms, c.uses); at >= 0 {
		return strings.TrimLeft(terms[at], asWord+asString+asTag)
	}
	return ""
}

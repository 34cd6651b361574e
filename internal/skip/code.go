package skip

import (
	"fmt"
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
	// roams is that of code that can get at an element which it does not name.
	roams = ">"
	// writes is that of code that may add to a page or change it, and linksStyles of code that may load a style sheet.
	writes, linksStyles = "=", "@"
)

var (
	word        = regexp.MustCompile(`[\w$-]+`)
	selector    = regexp.MustCompile(`^[\w\s.#>+~,:()\[\]=*^$|{}\\-]+$`)
	selectorKey = regexp.MustCompile(`[.#\[]([\w\pL-]|\\+[:/.])+`)
	searches    = regexp.MustCompile(`(querySelector(All)?|getElementsByTagName|closest|matches|find|jQuery|\$)\(\s*$`)
	rewriting   = regexp.MustCompile(`createTreeWalker|createNodeIterator|document\.evaluate|body\.inner(HTML|Text)\s*=[^=]`)
	// roaming matches a step from one element to another, what hands over elements unasked, a search for something that is
	// not spelled out, a switch for the page's own styles, and code that is made while it runs.
	roaming = regexp.MustCompile(strings.Join([]string{
		`\b(children|childNodes|(first|last)(Element)?Child|(next|previous)(Element)?Sibling|activeElement)\b`,
		`\b(\w+FromPoint|MutationObserver|createRange|getSelection|jQuery|styleSheets)\b|largest-contentful-paint|layout-shift`,
		`\b(document|body)\s*\[|document\.(all|anchors|forms|images|links)\b|\$\(.*?\)\.(eq|next|prev|siblings|contents|find)\b`,
		`(querySelector|querySelectorAll|getElements?By\w+)\b\s*([^\s(]|\(\s*[^\s'"\x60])`,
		`(querySelector|querySelectorAll|getElements?By\w+|closest|\$)\s*\(\s*(` + unspelled() + `)`,
		`\$\([^()'"]+\)\.(text|html|val|attr|prop|css|hide|show|\w+Class|append|prepend|remove|empty|replaceWith)\b`,
		`\b(body|documentElement|parentNode|parentElement)\.(classList|className|dataset|\w+Attribute)\b`,
		`=\s*document\.(body|documentElement)\s*[;,\n](?s:.*)\.(classList|className|dataset|setAttribute)\b`,
		`\b(eval|Function)\(\s*[^\s"']`,
	}, "|"))
	// byClass matches what stands before a list of classes that is looked for.
	byClass = regexp.MustCompile(`((ByClassName|hasClass|classList\??\.contains|className\.\w+)\(|className\s*[!=]=+)\s*$`)
)

// unspelled matches the argument of a search that is computed, or that picks elements by their place.
func unspelled() string {
	var kinds []string
	for _, quote := range []string{`'`, `"`, "`"} {
		kinds = append(kinds, fmt.Sprintf(`%s[^%[1]s]*(\$\{|\*[^=]|[+~]\s*[^=\s]|:[a-z]|%[1]s\s*(\+|\.concat))`, quote))
	}
	return strings.Join(kinds, "|")
}

// writingWords are those by which code adds to a page or changes it, or runs code that cannot be read.
var writingWords = signed(asWord, strings.Fields(`append appendChild appendTo prepend prependTo before after insertBefore
	insertAfter insertAdjacentHTML insertAdjacentText insertAdjacentElement insertNode replaceChild replaceChildren replaceWith
	createElement createElementNS attachShadow innerHTML outerHTML innerText outerText textContent nodeValue setHTMLUnsafe write
	writeln setAttribute removeAttribute toggleAttribute dataset className classList style hidden insertRule adoptedStyleSheets
	remove removeChild click jQuery $ eval Function import`))

// maxSelector bounds the length of what is taken for a selector.
const maxSelector = 4096

// codeOf does not parse: whatever stands between two quotes counts as a string, which finds more terms and never fewer.
func codeOf(texts [][]byte) code {
	terms := map[uint32]bool{}
	add := func(sign, name string) { terms[dom.Hash(sign+name)] = true }
	for _, raw := range texts {
		text, before := string(raw), ""
		if rewriting.MatchString(text) {
			add(rewrites, "")
		}
		if roaming.MatchString(text) {
			add(roams, "")
		}
		if strings.Contains(text, "stylesheet") || strings.Contains(text, "@import") {
			add(linksStyles, "")
		}
		addRules(text, add)
		for _, whole := range word.FindAllString(text, -1) {
			add(asWord, whole)
			for part := range strings.SplitSeq(whole, "-") {
				add(asWord, part)
			}
		}
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '"' || r == '\'' || r == '`' }) {
			if len(piece) <= maxSelector && selector.MatchString(piece) {
				addString(piece, before[max(len(before)-30, 0):], add)
			}
			before = piece
		}
	}
	if slices.ContainsFunc(writingWords, func(term string) bool { return terms[dom.Hash(term)] }) {
		add(writes, "")
	}
	return slices.Sorted(maps.Keys(terms))
}

func addKeys(selector string, add func(sign, name string)) {
	for _, key := range selectorKey.FindAllString(selector, -1) {
		add(key[:1], strings.ReplaceAll(key[1:], `\`, ""))
	}
}

// addString takes in a string, with the code that leads up to it.
func addString(text, before string, add func(sign, name string)) {
	add(asString, strings.Trim(text, `\ `))
	addKeys(text, add)
	if byClass.MatchString(before) {
		for _, name := range word.FindAllString(text, -1) {
			add(".", name)
			add(asString, name)
		}
	}
	if searches.MatchString(before) {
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

package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/rote/rote/dom"
)

// unread are the elements that hold nothing to read.
var unread = strings.Fields(`script style template noscript link base svg canvas video audio object embed map
	input select textarea datalist meter progress`)

// keptAttributes are those that say what an element is.
var keptAttributes = strings.Fields(`class id role rel itemprop aria-hidden aria-modal aria-label name property content
	alt colspan rowspan start datetime data-lang`)

// visible returns a copy of what a reader sees of a page, and of its head. Addresses in it are absolute.
func visible(p *dom.Page) *html.Node {
	root := &html.Node{Type: html.DocumentNode}
	copyChildren(root, p.Root(), false)
	return root
}

func copyChildren(to *html.Node, from dom.Node, inHead bool) {
	for n := range from.Children() {
		tag := n.Tag()
		if space := n.SpaceBefore(); space != "" {
			appendText(to, space)
		}
		switch {
		case n.IsText():
			if inHead || !n.Hidden() {
				appendText(to, strings.ReplaceAll(n.Written(), "\x00", ""))
			}
		case slices.Contains(unread, tag):
		case n.Hidden() && !inHead && tag != "head" && !n.HasText():
		default:
			e := copyOf(n)
			to.AppendChild(e)
			copyChildren(e, n, inHead || tag == "head" && to.Parent != nil && to.Parent.Type == html.DocumentNode)
		}
	}
}

func appendText(to *html.Node, text string) {
	if last := to.LastChild; last != nil && last.Type == html.TextNode && len(last.Data) < 1000 {
		last.Data += text
	} else {
		to.AppendChild(textNode(text))
	}
}

func copyOf(n dom.Node) *html.Node {
	e := element(n.Tag())
	switch {
	case is(e, "iframe", "html", "body") && n.Parent().Order() > 0 && (e.Data != "body" || n.Parent().Parent().Order() > 0),
		n.Block() && (e.DataAtom == 0 || is(e, "span", "label")):
		rename(e, "div")
	case n.Struck() && !n.Parent().Struck() && is(e, "span"):
		rename(e, "del")
	}
	for a := range n.Attrs() {
		if slices.Contains(keptAttributes, a.Name) {
			e.Attr = append(e.Attr, html.Attribute{Key: a.Name, Val: a.Value})
		}
	}
	name, address := "href", n.Attr("href")
	if is(e, "img") {
		// A lazy loader keeps the address in another attribute until the picture comes into view.
		name, address = "src", cmp.Or(n.Attr("data-src"), n.Attr("data-lazy-src"), n.Attr("src"))
	}
	if is(e, "a", "img") && address != "" {
		if address = n.Resolve(address); webAddress.MatchString(address) {
			e.Attr = append(e.Attr, html.Attribute{Key: name, Val: address})
		}
	}
	return e
}

var (
	webAddress = regexp.MustCompile(`^(https?|mailto|tel|ftp):`)
	// hiddenClass matches the names by which common style sheets hide an element, unless shownClass undoes that on wide
	// screens.
	hiddenClass = regexp.MustCompile(`(^|\s)(hidden|hide|d-none|is-hidden|invisible|sr-only|visually-?hidden|` +
		`screen-reader-(text|only))(\s|$)`)
	shownClass = regexp.MustCompile(`(sm|md|lg|xl)[:-](block|flex|grid|inline|table)`)
	comment    = regexp.MustCompile(`(?s)/\*.*?\*/`)
	showing    = regexp.MustCompile(`(?i)(?:^|[;\s])(?:display\s*:\s*([\w-]+)|visibility\s*:\s*(\w+))`)
)

// maxRules is how many rules of a page's own style sheets are tried on it.
const maxRules = 200

// hideByStyle removes from a page that no browser has drawn what its own style rules hide, and what has a class that
// commonly does.
func hideByStyle(p *dom.Page, body *html.Node) {
	var hides, shows cascadia.SelectorGroup
	for style := range p.Root().Find("style") {
		if style.Parent().Tag() != "noscript" && slices.Contains([]string{"", "all", "screen"}, style.Attr("media")) {
			hides, shows = addRules(hides, shows, comment.ReplaceAllString(style.StyleSheet(), ""))
		}
	}
	all := measureAll(body)
	remove(body, func(n *html.Node) bool {
		class := attr(n, "class")
		hidden := hiddenClass.MatchString(class) && !shownClass.MatchString(class) || hides.Match(n) && !shows.Match(n)
		return hidden && all[n].letters < all[body].letters // a script shows a page that is hidden as a whole
	})
}

// addRules adds the selectors of the rules that hide, whatever the screen, and of all those that may show.
func addRules(hides, shows cascadia.SelectorGroup, css string) (_, _ cascadia.SelectorGroup) {
	depth := 0
	for rule := range strings.SplitSeq(css, "}") {
		open := strings.LastIndexByte(rule, '{')
		if depth = max(0, depth+strings.Count(rule, "{")-1); open < 0 {
			continue
		}
		m := showing.FindStringSubmatch(rule[open+1:])
		if m == nil {
			continue
		}
		selectors, _ := cascadia.ParseGroup(rule[strings.LastIndexAny(rule[:open], "{;")+1 : open]) // others match nothing
		if isHiding := m[1] == "none" || m[2] == "hidden"; isHiding && depth == 0 && len(hides) < maxRules {
			hides = append(hides, selectors...)
		} else if !isHiding && len(shows) < maxRules && (depth > 0 || len(hides) > 0) {
			shows = append(shows, selectors...)
		}
	}
	return hides, shows
}

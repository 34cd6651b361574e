package markdown

import (
	"strconv"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
)

// mark numbers each element, so that those in Readability's copy can be told.
const mark = "data-rote"

// maxScored is the most elements that Readability is given. Its time grows faster than their number, and a page with
// more is a manual or a list, which is all text.
const maxScored = 20_000

// locate returns the element that holds the main text, less what stands in it and is no part of it.
func locate(root, body *html.Node) (*html.Node, readability.Article) {
	all := measureAll(body)
	elements := []*html.Node{body}
	for n := range body.Descendants() {
		if n.Type == html.ElementNode {
			n.Attr = append(n.Attr, html.Attribute{Key: mark, Val: strconv.Itoa(len(elements))})
			elements = append(elements, n)
		}
	}
	var found readability.Article
	if len(elements) <= maxScored {
		parser := readability.NewParser()
		found, _ = parser.ParseDocument(root, nil) // it fails only past a limit that is not set
	}
	// kept holds, for each element, how many letters of the text that Readability chose are in it.
	kept := map[*html.Node]int{}
	if found.Node != nil {
		for n := range found.Node.Descendants() {
			if n.Type != html.TextNode {
				continue
			}
			holder := around(n, func(n *html.Node) bool { return attr(n, mark) != "" })
			if holder != nil {
				i, _ := strconv.Atoi(attr(holder, mark)) // it is one of the numbers above
				for e, letters := elements[i], measure(n).letters; e != nil; e = e.Parent {
					kept[e] += letters
				}
			}
		}
	}
	main := widen(narrowest(body, kept), body, all)
	if kept[body] > maxNotice {
		remove(main, func(n *html.Node) bool { return kept[n] == 0 && isAside(n, all[n]) })
	}
	return main, found
}

// narrowest returns the innermost element that holds all that was kept.
func narrowest(n *html.Node, kept map[*html.Node]int) *html.Node {
	for child := range n.ChildNodes() {
		if kept[child] == kept[n] && kept[n] > 0 {
			return narrowest(child, kept)
		}
	}
	return n
}

// widen takes in what Readability leaves out of a text in several parts: the title, and the sections beside its best.
func widen(main, body *html.Node, all amounts) *html.Node {
	if main == body { // the page's own word for it is better than none
		for n := range body.Descendants() {
			if isMain(n) && 2*all[n].prose() >= all[body].prose() && all[n].letters > 0 {
				return n
			}
		}
	}
	for n := main; n != body && !isMain(n); {
		n = n.Parent
		a, had := all[n], all[main]
		added := amount{a.letters - had.letters, a.linked - had.linked, a.headed - had.headed, a.links - had.links}
		title := first(n, "h1")
		switch {
		case added.letters == 0, isMain(n) && !is(main, "article"), is(n, "article"), is(n, "table", "ul", "ol", "dl", "pre"):
		case is(main, "article") && first(main, "h1") != nil:
			return main
		case title != nil && first(main, "h1") == nil && all[title].linked == 0:
		case 2*added.linked > added.letters, added.headed == 0 && 4*added.prose() < had.prose() && had.prose() > maxNotice:
			continue
		}
		main = n
	}
	return main
}

// isAside reports whether an element that Readability left out is a box of links or a form, and no table or code.
func isAside(n *html.Node, a amount) bool {
	return is(n, "div", "aside", "footer", "form") && first(n, "h1", "table", "pre") == nil && a.letters > 0 &&
		around(n.Parent, func(n *html.Node) bool { return is(n, "li", "td", "th", "dd", "dt", "pre") }) == nil &&
		(is(n, "form", "aside") && a.prose() < maxNotice/4 || a.links > 2 && 10*a.linked > 8*a.letters && isAtEdge(n))
}

// isAtEdge reports whether no paragraph follows an element among its siblings.
func isAtEdge(n *html.Node) bool {
	for next := n.NextSibling; next != nil; next = next.NextSibling {
		if measure(next).prose() > 40 {
			return false
		}
	}
	return true
}

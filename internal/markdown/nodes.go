package markdown

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/rote/rote/dom"
)

func element(tag string) *html.Node {
	return &html.Node{Type: html.ElementNode, Data: tag, DataAtom: atom.Lookup([]byte(tag))}
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func rename(n *html.Node, tag string) { n.Data, n.DataAtom = tag, atom.Lookup([]byte(tag)) }

func is(n *html.Node, tags ...string) bool {
	return n.Type == html.ElementNode && slices.Contains(tags, n.Data)
}

func isHeading(n *html.Node) bool { return is(n, "h1", "h2", "h3", "h4", "h5", "h6") }

func attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// first returns the first element below n that has one of the tags, or nil.
func first(n *html.Node, tags ...string) *html.Node {
	for below := range n.Descendants() {
		if is(below, tags...) {
			return below
		}
	}
	return nil
}

// around returns the nearest of n and its ancestors that fits, or nil.
func around(n *html.Node, fits func(*html.Node) bool) *html.Node {
	for n != nil && !fits(n) {
		n = n.Parent
	}
	return n
}

// remove takes out the elements below n that are unwanted.
func remove(n *html.Node, unwanted func(*html.Node) bool) {
	for _, child := range slices.Collect(n.ChildNodes()) {
		if child.Type == html.ElementNode && unwanted(child) {
			n.RemoveChild(child)
		} else {
			remove(child, unwanted)
		}
	}
}

func textOf(n *html.Node) string {
	var text strings.Builder
	for below := range n.Descendants() {
		if below.Type == html.TextNode {
			text.WriteString(below.Data)
		} else if is(below, "br", "p", "div", "li", "td") {
			text.WriteByte(' ')
		}
	}
	return dom.Squeeze(text.String())
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// An amount is how many letters an element holds, and how many of those are in links and in other headings.
type amount struct{ letters, linked, headed, links int }

// amounts holds that of each element.
type amounts map[*html.Node]amount

func measure(n *html.Node) amount { return amounts(nil).add(n) }

func measureAll(n *html.Node) amounts {
	all := amounts{}
	all.add(n)
	return all
}

func (all amounts) add(n *html.Node) (sum amount) {
	if n.Type == html.TextNode {
		for _, r := range n.Data {
			if r >= 0x2e80 && !isNoLetter(r) { // one of these says as much as several of an alphabet
				sum.letters += 3
			} else if !isNoLetter(r) {
				sum.letters++
			}
		}
		return sum
	}
	for child := range n.ChildNodes() {
		a := all.add(child)
		sum = amount{sum.letters + a.letters, sum.linked + a.linked, sum.headed + a.headed, sum.links + a.links}
	}
	if isHeading(n) {
		sum.headed = sum.letters - sum.linked
	} else if is(n, "a") && attr(n, "href") != "" {
		sum.linked, sum.headed, sum.links = sum.letters, 0, 1
	}
	if all != nil {
		all[n] = sum
	}
	return sum
}

// prose is the letters outside links and headings.
func (a amount) prose() int { return a.letters - a.linked - a.headed }

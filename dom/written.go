package dom

import "strings"

// Written returns a text node's text with the white space inside it, but not that around it.
func (n Node) Written() string { return n.page.decoded(n.raw()) }

// SpaceBefore returns the white space between n and what precedes it: as it was written in a pre element, and elsewhere
// one space or none.
func (n Node) SpaceBefore() string {
	if space := n.page.spaces.of(n.i); space != "" {
		return space
	} else if n.raw().flags&afterSpace != 0 {
		return " "
	}
	return ""
}

// StyleSheet returns the rules of a style element in a page that was read from HTML. The tree has no node for them.
func (n Node) StyleSheet() string {
	_, rest, _ := strings.Cut(n.page.src[n.raw().to:], ">")
	if rules, _, closed := strings.Cut(rest, "</"); closed {
		return rules
	}
	return ""
}

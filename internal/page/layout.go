package page

import (
	"image"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// The marks of a live tree that say how an element is laid out.
const (
	// Box holds its left, top, right and bottom edges in its document, in pixels.
	Box = Marks + "box"
	// Floats marks one that is placed over the rest of the page, as a menu is.
	Floats = Marks + "floats"
	// Clipped marks what is cut down to a pixel, and so is there for screen readers alone.
	Clipped = Marks + "clipped"
)

// BoxOf returns where an element of a live tree is drawn. That is empty for one with no box of its own.
func BoxOf(n dom.Node) image.Rectangle {
	var edges [4]int
	rest := n.Attr(Box)
	for i := range edges {
		var edge string
		edge, rest, _ = strings.Cut(rest, " ")
		edges[i], _ = strconv.Atoi(edge) // with no mark, all are 0
	}
	return image.Rect(edges[0], edges[1], edges[2], edges[3])
}

// Sought says how a search through a list that scrolls has ended.
type Sought string

// The ends of a search.
const (
	// Found means that the text is drawn now.
	Found Sought = "found"
	// More means that the search has paused, and can go on.
	More Sought = "more"
	// End means that the list scrolls no further.
	End Sought = "end"
)

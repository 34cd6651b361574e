package browser

import (
	"fmt"
	"math"

	"github.com/rote/rote/internal/page"
)

// layoutAttributes marks where an element of a live tree is drawn, and reports whether it is clipped out of sight.
func (g *treeBuilder) layoutAttributes(b box, tag string, inClipped bool) (clipped bool) {
	position := g.style(b, stylePosition)
	if clipped = inClipped && position != "fixed"; b.styles != nil {
		x, y, width, height := b.bounds[0], b.bounds[1], b.bounds[2], b.bounds[3]
		round := func(edge float32) int { return int(math.Round(float64(edge))) }
		g.set(page.Box, fmt.Sprint(round(x), round(y), round(x+width), round(y+height)), true)
		g.set(page.Floats, "", position == "absolute" || position == "fixed")
		overflow := g.style(b, styleOverflow)
		// A body of no height hands its overflow to the window.
		cuts := (overflow == "hidden" || overflow == "clip") && tag != "body" && tag != "html"
		clipped = clipped || cuts && min(width, height) <= 1
	}
	g.set(page.Clipped, "", clipped)
	return clipped
}

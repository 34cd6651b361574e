package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

const (
	maxLabelLen = 48
	maxAnchors  = 3  // named ancestors that paths start from
	maxNth      = 40 // siblings that a position may count
)

// namingAttrs are the attributes that say what an element is, best first.
var namingAttrs = []string{"itemprop", "data-testid", "data-test", "data-qa", "property", "name", "id", "rel", "data-label", "slot"}

// findersFor proposes finders for n. With many, they are to find its like too.
// Proposing is cheap: the samples decide which of them are right.
func findersFor(n dom.Node, s scope, many bool) []finder {
	top := s.top(n)
	var finders []finder
	for _, p := range pathsTo(n, top, many) {
		finders = append(finders, finder{Path: p})
		if !many && len(p) <= 3 && !p.positional() {
			finders = append(finders, finder{Path: p, First: 1})
			if text := n.Text(); len(p) <= 2 && len(text) <= maxLabelLen/2 && form(text) != text && form(text) != "#" {
				finders = append(finders, finder{Path: p, Like: form(text)})
			}
		}
	}
	finders = append(finders, labelFinders(n, top, many)...)
	switch part := slices.Index(s.parts(), top); {
	case n.Page() != s.root.Page():
		for i := range finders {
			finders[i].Data = true
		}
		return finders
	case part >= 0:
		anywhere := slices.Clone(finders)
		for i := range finders {
			finders[i].Part, anywhere[i].Part = part+1, -1
		}
		finders = append(finders, anywhere...)
	case top != s.root:
		finders = nil
		for _, p := range pathsTo(n, n.Page().Root(), true) {
			if !p.positional() {
				finders = append(finders, finder{Path: p, Above: true})
			}
		}
	}
	return append(finders, tableFinders(n, s)...)
}

// lineage returns n and its ancestors up to top, less the document and what
// every page has.
func lineage(n, top dom.Node) []dom.Node {
	var nodes []dom.Node
	for ; n.Order() > 0 && n.Tag() != "html"; n = n.Parent() {
		if nodes = append(nodes, n); n == top {
			break
		}
	}
	return nodes
}

func pathsTo(n, top dom.Node, many bool) []path {
	nodes := lineage(n, top)
	if len(nodes) == 0 {
		return nil
	}
	var paths []path
	for _, own := range stepsFor(n) {
		paths = append(paths, path{own})
		for length := 2; length <= min(4, len(nodes)); length++ {
			paths = append(paths, append(along(nodes[1:length], namedStep), own))
		}
	}
	for length := 2; length <= min(3, len(nodes)); length++ {
		paths = append(paths, along(nodes[:length], tagStep), along(nodes[:length], exactStep))
	}
	anchors := 0
	for i := 1; i < len(nodes); i++ {
		anchor := namedStep(nodes[i])
		if last := i == len(nodes)-1; !last && (anchors >= maxAnchors || anchor == tagStep(nodes[i]) && !isLandmark(anchor.Tag)) {
			continue
		}
		anchors++
		deep := anchor
		deep.Deep = true
		paths = append(paths, path{deep, namedStep(n)}, along(nodes[:i+1], namedStep), append(path{anchor}, along(nodes[:i], tagStep)...))
		paths = append(paths, positionalPaths(nodes[:i+1], many)...)
	}
	return paths
}

func isLandmark(tag string) bool {
	return slices.Contains([]string{"main", "article", "h1", "h2", "h3", "address", "dl", "figure"}, tag)
}

// positionalPaths counts siblings on the way down from the last of nodes. For a
// list, each level in turn is left free as the one that repeats.
func positionalPaths(nodes []dom.Node, many bool) []path {
	var paths []path
	for _, fromEnd := range []bool{false, true} {
		p := along(nodes, func(n dom.Node) step {
			s := namedStep(n)
			if n != nodes[len(nodes)-1] && s.Attr == "" {
				s.Nth = position(n, fromEnd && n == nodes[0], maxNth)
			}
			return s
		})
		if !many {
			paths = append(paths, p)
			continue
		}
		for free := len(p) - 1; free > 0 && free > len(p)-1-maxClimb && !fromEnd; free-- {
			open := slices.Clone(p)
			open[free].Nth = 0
			paths = append(paths, open)
		}
	}
	return paths
}

// along makes a path of nodes, which are innermost first.
func along(nodes []dom.Node, stepOf func(dom.Node) step) path {
	p := make(path, 0, len(nodes)+1)
	for _, n := range slices.Backward(nodes) {
		p = append(p, stepOf(n))
	}
	return p
}

func tagStep(n dom.Node) step { return step{Tag: n.Tag()} }

// exactStep tells "price" from "price was".
func exactStep(n dom.Node) step {
	if n.IsText() {
		return tagStep(n)
	}
	return step{Tag: n.Tag(), Attr: "class", Value: n.Attr("class")}
}

// namedStep is the best of stepsFor.
func namedStep(n dom.Node) step { return stepsFor(n)[0] }

// stepsFor lists ways to name n, best first. A name with digits in it is likely
// to be another on the next page.
func stepsFor(n dom.Node) []step {
	var steps, doubtful []step
	add := func(s step) {
		if strings.ContainsAny(s.Class+s.Value, "0123456789") {
			doubtful = append(doubtful, s)
		} else {
			steps = append(steps, s)
		}
	}
	for _, name := range []string{"selected", "checked", "aria-current"} {
		if hasAttr(n, name) {
			add(step{Tag: n.Tag(), Has: name})
		}
	}
	for _, name := range namingAttrs {
		if value := n.Attr(name); value != "" && len(value) <= maxLabelLen {
			add(step{Tag: n.Tag(), Attr: name, Value: value})
		}
	}
	for i, class := range strings.Fields(n.Attr("class")) {
		if i < 4 {
			add(step{Tag: n.Tag(), Class: class})
		}
	}
	if n.Tag() == "body" {
		steps = nil // its names tell one page from another
	}
	steps = append(append(steps, tagStep(n)), doubtful...)
	if !n.IsText() {
		steps = append(steps, exactStep(n))
	}
	return steps
}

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
var namingAttrs = strings.Fields("itemprop data-testid data-test data-qa property name id rel data-label slot")

// selectorsFor proposes selectors for n. With many, they are to find similar ones too. Proposing is cheap: the samples
// decide which of them are right.
func selectorsFor(n dom.Node, s scope, many bool) (selectors []selector) {
	top := s.top(n)
	for _, p := range pathsTo(n, top, many) {
		selectors = append(selectors, selector{Path: p})
		if !many && len(p) <= 3 && !p.positional() {
			selectors = append(selectors, selector{Path: p, First: 1})
			if text := n.Text(); len(p) <= 2 && len(text) <= maxLabelLen/2 && maskNumbers(text) != text &&
				maskNumbers(text) != "#" {
				selectors = append(selectors, selector{Path: p, Like: maskNumbers(text)})
			}
		}
	}
	selectors = append(selectors, labelSelectors(n, top, many)...)
	switch part := slices.Index(s.parts(), top); {
	case n.Page() != s.root.Page():
		for i := range selectors {
			selectors[i].Data = true
		}
		return selectors
	case part >= 0:
		anywhere := slices.Clone(selectors)
		for i := range selectors {
			selectors[i].Part, anywhere[i].Part = part+1, -1
		}
		selectors = append(selectors, anywhere...)
	case top != s.root:
		selectors = nil
		for _, p := range pathsTo(n, n.Page().Root(), true) {
			if !p.positional() {
				selectors = append(selectors, selector{Path: p, Above: true})
			}
		}
	}
	return append(selectors, tableSelectors(n, s)...)
}

// lineage returns n and its ancestors up to top, less the document and what every page has.
func lineage(n, top dom.Node) (nodes []dom.Node) {
	for ; n.Order() > 0 && n.Tag() != "html"; n = n.Parent() {
		if nodes = append(nodes, n); n == top {
			break
		}
	}
	return nodes
}

func pathsTo(n, top dom.Node, many bool) (paths []path) {
	nodes := lineage(n, top)
	if len(nodes) == 0 {
		return nil
	}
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
		paths = append(paths, path{deep, namedStep(n)}, along(nodes[:i+1], namedStep),
			append(path{anchor}, along(nodes[:i], tagStep)...))
		paths = append(paths, positionalPaths(nodes[:i+1], many)...)
	}
	return paths
}

func isLandmark(tag string) bool {
	return slices.Contains([]string{"main", "article", "h1", "h2", "h3", "address", "dl", "figure"}, tag)
}

// positionalPaths counts siblings on the way down from the last of nodes. For a list, each level in turn is left free
// as the one that repeats.
func positionalPaths(nodes []dom.Node, many bool) (paths []path) {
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

// stepsFor lists ways to name n, best first. A name with digits in it is likely to be another on the next page.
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
		if n.HasAttr(name) {
			add(step{Tag: n.Tag(), Has: name})
		}
	}
	for _, name := range namingAttrs {
		if value := n.Attr(name); value != "" && len(value) <= maxLabelLen {
			add(step{Tag: n.Tag(), Attr: name, Value: value})
		}
	}
	classes := strings.Fields(n.Attr("class"))
	for _, class := range classes[:min(len(classes), 4)] {
		add(step{Tag: n.Tag(), Class: class})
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

// labelSelectors proposes the short texts before n, and before its ancestors.
func labelSelectors(n, top dom.Node, many bool) (selectors []selector) {
	if label, _, ok := strings.Cut(n.Text(), ":"); ok && isLabel(label) && n.Size() <= 2 {
		selectors = append(selectors, selector{Prefix: label + ":"})
	}
	nodes := lineage(n, top)
	if from, after := beside(n, top, dom.Node.Next); after.OK() && !many && from.Size() <= 8 &&
		!neighbour(from, dom.Node.Prev).OK() && !neighbour(after, dom.Node.Next).OK() {
		// The two are a pair, with nothing else beside them.
		if label := labelText(lastText(after)); isLabel(label) && maskNumbers(label) == label &&
			after.Tag() != "button" && after.Tag() != "a" {
			selectors = append(selectors, selector{Label: label, LabelFollows: true, Path: along(lineage(n, from), tagStep)})
		}
	}
	for i, from := range nodes[:min(len(nodes), maxClimb)] {
		before := from
		for skip := 0; skip < 3 && from != top; skip++ {
			if before = neighbour(before, dom.Node.Prev); !before.OK() {
				break
			}
			label := labelText(lastText(before))
			if !isLabel(label) || !introduces(before, from, n, many) {
				continue
			}
			sel := selector{Label: label, Skip: skip, Path: along(nodes[:i+1], tagStep), Run: many}
			counted := sel
			counted.Path = slices.Clone(sel.Path)
			for level := 1; level <= i && !many; level++ {
				counted.Path[level].Nth = position(nodes[i-level], false, maxNth)
			}
			named := sel
			named.Path = append(slices.Clone(sel.Path[:i]), namedStep(n))
			inside := selector{Label: label, Skip: skip, Path: path{namedStep(n)}, Run: many, Inside: true}
			if selectors = append(selectors, sel, named, counted); many || firstText(from) == firstText(n) {
				selectors = append(selectors, inside)
			}
		}
	}
	return selectors
}

// introduces reports whether before could be the label of n, which is in from. A heading can stand for all that follows
// it, and other text only for what is next.
func introduces(before, from, n dom.Node, many bool) bool {
	switch tag := before.Tag(); {
	case tag == "h1": // it names this one page
		return false
	case tag == "th" || tag == "dt" || len(tag) == 2 && tag[0] == 'h' && isDigit(tag[1]),
		strings.HasSuffix(lastText(before), ":"):
		return true
	case before.Size() > 3 && signature(before) == signature(from) && figuresIn(before) != nil:
		// It is the item before, such as another offer.
		return false
	}
	text := lastText(before)
	return !isMoney(text) && strings.Count(text, " ") < 4 && (many || from.Size() <= 8 || firstText(from) == firstText(n))
}

func isLabel(text string) bool {
	return len(text) <= maxLabelLen && strings.ContainsFunc(maskNumbers(text), isWordRune)
}

// lastText returns the last words in a small node, or "".
func lastText(n dom.Node) (text string) {
	if n.Size() > 8 {
		return ""
	}
	for t := range n.Find(dom.TextTag) {
		if isContent(t) {
			text = t.Text()
		}
	}
	return text
}

func firstText(n dom.Node) dom.Node {
	for t := range n.Find(dom.TextTag) {
		if isContent(t) {
			return t
		}
	}
	return dom.Node{}
}

// labelOf returns the short text that stands right before n, or "".
func labelOf(n dom.Node, s scope) string {
	for top, level := s.top(n), 0; n != top && level < maxClimb; n, level = n.Parent(), level+1 {
		if before := neighbour(n, dom.Node.Prev); before.OK() {
			if label := labelText(lastText(before)); isLabel(label) {
				return label
			}
			break
		}
		// What stands before a group is not the label of its first member, unless it is a cell.
		if tag := n.Parent().Tag(); tag != "td" && tag != "dd" && neighbour(n, dom.Node.Next).OK() {
			break
		}
	}
	return ""
}

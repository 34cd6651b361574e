package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// labelFinders proposes the short texts before n, and before its ancestors.
func labelFinders(n, top dom.Node, many bool) []finder {
	var finders []finder
	if label, _, ok := strings.Cut(n.Text(), ":"); ok && isLabel(label) && n.Size() <= 2 {
		finders = append(finders, finder{Starts: label + ":"})
	}
	nodes := lineage(n, top)
	if from, after := beside(n, top, dom.Node.Next); after.OK() && !many && from.Size() <= 8 && !neighbour(from, dom.Node.Prev).OK() && !neighbour(after, dom.Node.Next).OK() {
		// The two are a pair, with nothing else beside them.
		if label := labelText(lastText(after)); isLabel(label) && form(label) == label && after.Tag() != "button" && after.Tag() != "a" {
			finders = append(finders, finder{Label: label, Trails: true, Path: along(lineage(n, from), tagStep)})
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
			f := finder{Label: label, Skip: skip, Path: along(nodes[:i+1], tagStep), Run: many}
			counted := f
			counted.Path = slices.Clone(f.Path)
			for level := 1; level <= i && !many; level++ {
				counted.Path[level].Nth = position(nodes[i-level], false, maxNth)
			}
			named := f
			named.Path = append(slices.Clone(f.Path[:i]), namedStep(n))
			inside := finder{Label: label, Skip: skip, Path: path{namedStep(n)}, Run: many, Inside: true}
			if finders = append(finders, f, named, counted); many || firstText(from) == firstText(n) {
				finders = append(finders, inside)
			}
		}
	}
	return finders
}

// introduces reports whether before could be the label of n, which is in from. A
// heading can stand for all that follows it, and other text only for what is next.
func introduces(before, from, n dom.Node, many bool) bool {
	switch tag := before.Tag(); {
	case tag == "h1": // it names this one page
		return false
	case tag == "th" || tag == "dt" || len(tag) == 2 && tag[0] == 'h' && isDigit(tag[1]):
		return true
	case strings.HasSuffix(lastText(before), ":"):
		return true
	case before.Size() > 3 && signature(before) == signature(from) && figuresIn(before) != nil: // it is the item before, such as another offer
		return false
	}
	text := lastText(before)
	return !isMoney(text) && strings.Count(text, " ") < 4 && (many || from.Size() <= 8 || firstText(from) == firstText(n))
}

func isLabel(text string) bool {
	return len(text) <= maxLabelLen && strings.ContainsFunc(form(text), isWordRune)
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

// tableFinders proposes the headers of n's cell.
func tableFinders(n dom.Node, s scope) []finder {
	headers, cell := headersOf(n, s)
	if n == cell {
		return headers
	}
	var finders []finder
	for _, f := range headers {
		for _, own := range stepsFor(n) {
			f.Path = path{own}
			finders = append(finders, f)
		}
	}
	return finders
}

// headersOf returns the cell that holds n, and a finder for each of its headers.
func headersOf(n dom.Node, s scope) (headers []finder, cell dom.Node) {
	if t := s.tableOf(n); t != nil {
		if row, column := t.Place(n); column >= 0 {
			if cell = t.Cell(row, column); column < len(t.Headers()) && t.Headers()[column] != "" {
				headers = append(headers, finder{Column: t.Headers()[column]})
			}
			if first := t.Cell(row, 0); column > 0 && !s.isPage() && first.OK() && isLabel(first.Text()) {
				headers = append(headers, finder{Row: labelText(first.Text())})
			}
		}
	}
	if !s.isPage() && !slices.ContainsFunc(headers, func(f finder) bool { return f.Column != "" }) {
		if header, own := s.gridOf(s.root).headerOver(s.root, n); header != "" {
			return []finder{{Column: header}}, own
		}
	}
	return headers, cell
}

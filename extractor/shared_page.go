package extractor

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

// A Surface is a page, indexed by its visible words and by the conventions that it follows. It is for one goroutine.
type Surface struct {
	root dom.Node
	// folded is the visible text as fold gives it, and starts holds where each node begins in it.
	folded string
	starts []int
	// byLength holds, by the length of their words, the outermost nodes that have just those words.
	byLength map[int][]dom.Node
	// claims holds what the page says about itself, by path.
	claims map[string][]string
	// sections holds the names of the groups that claims are in, by path.
	sections map[string][]string
	// microdata holds the paths whose claims are the text of visible elements, and so no second witness.
	microdata map[string]bool
	marked    map[convention][]dom.Node
	marksOf   map[dom.Node][]convention
	// headline is the h1 that the page's title agrees with, or else its first. There may be none.
	headline dom.Node
	sighted  map[sightKey]sharedMatch
	// lastHeadings holds, by rank, those that indexing has passed.
	lastHeadings [6]string
	// names holds the short claims, the longest first, once they have been needed.
	names   []string
	notices []dom.Node
	figures []dom.Node // the short pieces of text that have digits
}

// NewSurface indexes a page.
func NewSurface(page *dom.Page) *Surface {
	s := &Surface{root: page.Root(), byLength: map[int][]dom.Node{}, claims: map[string][]string{},
		marked: map[convention][]dom.Node{}, marksOf: map[dom.Node][]convention{}}
	var folded strings.Builder
	for n := range s.root.All() {
		if s.starts = append(s.starts, folded.Len()); n.IsText() && !n.Hidden() {
			folded.WriteString(fold(n.Text()))
		}
	}
	s.folded, s.starts = folded.String(), append(s.starts, folded.Len())
	s.readLinkedData()
	s.readMicrodata(s.root, "", maps.Clone(s.claims))
	for n := range s.root.All() {
		if n.Order() > 0 && !n.Hidden() {
			s.index(n)
		}
	}
	for _, nodes := range s.marked {
		slices.SortFunc(nodes, inPageOrder)
	}
	s.findHeadline()
	return s
}

func (s *Surface) index(n dom.Node) {
	words := s.words(n)
	if words != "" && (len(words) < len(s.words(n.Parent())) || n.Parent().Order() == 0) {
		s.byLength[len(words)] = append(s.byLength[len(words)], n)
	}
	if n.IsText() {
		s.indexText(n)
		return
	}
	if words == "" && addressOf(n) == "" {
		return
	}
	for class := range strings.FieldsSeq(n.Attr("class")) {
		s.mark(n, byClassName, "."+class)
	}
	if id := n.Attr("id"); id != "" {
		s.mark(n, byClassName, "#"+id)
	}
	if n.Tag() == "h1" {
		s.mark(n, byHeadline, "")
	}
	if isHeading(n) && len(words) <= maxLabelLen {
		s.markSection(n)
	}
	// The role "banner" is that of a site's header.
	if len(words) < 4*maxLabelLen && isMarkedAsNotice(n) && n.Attr("role") != "banner" && isSentence(n.Text()) {
		s.notices = append(s.notices, n)
	}
}

// markSection marks what follows a heading, up to the next one of its rank.
func (s *Surface) markSection(heading dom.Node) {
	const maxParts = 64
	name := strings.ToLower(labelText(heading.Text()))
	rank := int(heading.Tag()[1] - '1')
	before := s.lastHeadings[rank]
	clear(s.lastHeadings[rank:])
	s.lastHeadings[rank] = name
	ends := func(n dom.Node) bool { return isHeading(n) && n.Tag() <= heading.Tag() && s.words(n) != "" }
	from := s.outermost(heading)
	// A heading may share its wrapper with a few controls.
	if len(s.words(from.Parent())) < len(s.words(from))+maxLabelLen && from.Parent().Order() > 0 &&
		!anyOf(from.Parent().All(), func(n dom.Node) bool { return isList(n) || n.Tag() == "p" }) {
		from = s.outermost(from.Parent())
	}
	for n, parts := neighbour(from, dom.Node.Next), 0; n.OK() && parts < maxParts && !anyOf(n.All(), ends); parts++ {
		if s.mark(n, byHeading, name); before != "" {
			s.mark(n, byNextHeading, before)
		}
		n = neighbour(n, dom.Node.Next)
	}
}

func (s *Surface) indexText(n dom.Node) {
	words := s.words(n)
	if words == "" || len(words) > 3*maxLabelLen {
		return
	}
	if strings.ContainsFunc(words, unicode.IsDigit) {
		if holder := s.figureAround(n); len(s.figures) == 0 || s.figures[len(s.figures)-1] != holder {
			s.figures = append(s.figures, holder)
		}
	}
	if label := s.outermost(n); s.isLabel(label) {
		if value := neighbour(label, dom.Node.Next); value.OK() {
			s.mark(value, byTerm, strings.ToLower(labelText(label.Text())))
		}
	}
}

// isLabel reports whether n is a term, the head of a row, or a few words that end in a colon.
func (s *Surface) isLabel(n dom.Node) bool {
	if len(s.words(n)) > maxLabelLen {
		return false
	}
	next, text := neighbour(n, dom.Node.Next), n.Text()
	return n.Tag() == "dt" || labelText(text) != text ||
		next.OK() && next.Tag() == "td" && !neighbour(n, dom.Node.Prev).OK() && !neighbour(next, dom.Node.Next).OK()
}

func (s *Surface) mark(n dom.Node, kind, name string) {
	const maxName, maxMarks = 100, 64
	if c := (convention{Kind: kind, Name: name}); len(name) <= maxName && len(s.marksOf[n]) < maxMarks &&
		!slices.Contains(s.marksOf[n], c) {
		s.marked[c], s.marksOf[n] = append(s.marked[c], n), append(s.marksOf[n], c)
	}
}

func (s *Surface) findHeadline() {
	var title string
	for n := range s.root.Find("title") {
		title = fold(n.Text())
		break
	}
	for _, n := range s.marked[convention{Kind: byHeadline}] {
		if !s.headline.OK() || strings.Contains(title, s.words(n)) &&
			(!strings.Contains(title, s.words(s.headline)) || len(s.words(n)) > len(s.words(s.headline))) {
			s.headline = n
		}
	}
}

// words returns the letters and digits that a reader sees in n.
func (s *Surface) words(n dom.Node) string {
	return s.folded[s.starts[n.Order()]:s.starts[n.Order()+n.Size()]]
}

// saying returns the outermost nodes whose words are just those of text.
func (s *Surface) saying(text string) []dom.Node {
	words := fold(text)
	return except(s.byLength[len(words)], func(n dom.Node) bool { return s.words(n) != words })
}

func (s *Surface) outermost(n dom.Node) dom.Node {
	for n.Order() > 0 && n.Parent().Order() > 0 && len(s.words(n.Parent())) == len(s.words(n)) {
		n = n.Parent()
	}
	return n
}

// sameWords returns the nodes around and within n that have just its words, outermost first.
func (s *Surface) sameWords(n dom.Node) []dom.Node {
	if s.words(n) == "" {
		return []dom.Node{n}
	}
	same := []dom.Node{s.outermost(n)}
	for i := 0; i < len(same); i++ {
		for child := range same[i].Children() {
			if len(s.words(child)) == len(s.words(n)) {
				same = append(same, child)
			}
		}
	}
	return same
}

// headingAt returns the tag of the heading that has just n's words, or "".
func (s *Surface) headingAt(n dom.Node) string {
	for _, element := range s.sameWords(n) {
		if isHeading(element) {
			return element.Tag()
		}
	}
	return ""
}

func isHeading(n dom.Node) bool {
	tag := n.Tag()
	return len(tag) == len("h1") && tag[0] == 'h' && '1' <= tag[1] && tag[1] <= '6'
}

// isAside reports whether n is in a part of the page that is not about its record: a menu, a footer, a sidebar or the
// teaser of another page.
func (s *Surface) isAside(n dom.Node) bool {
	for ; n.Order() > 0 && (!s.headline.OK() || !n.Contains(s.headline)); n = n.Parent() {
		if tag := n.Tag(); tag == "nav" || tag == "aside" || tag == "footer" || tag == "dialog" || s.isTeaser(n) {
			return true
		}
	}
	return false
}

// isTeaser reports whether n is one of several small blocks that each link to a page, with a picture or a heading.
func (s *Surface) isTeaser(n dom.Node) bool {
	const maxTeaser = 300
	looksLike := func(n dom.Node) bool {
		return n.OK() && !n.IsText() && len(s.words(n)) <= maxTeaser && (!s.headline.OK() || !n.Contains(s.headline)) &&
			anyOf(n.Find("a"), func(a dom.Node) bool { return a.HasAttr("href") && !strings.HasPrefix(a.Attr("href"), "#") }) &&
			anyOf(n.All(), func(part dom.Node) bool { return part.Tag() == "img" || isHeading(part) })
	}
	return looksLike(n) && slices.ContainsFunc(bothWays, func(next direction) bool {
		other := neighbour(n, next)
		return looksLike(other) && signature(other) == signature(n)
	})
}

func commonAncestor(nodes []dom.Node) dom.Node {
	box := nodes[0]
	for _, n := range nodes {
		for !box.Contains(n) {
			box = box.Parent()
		}
	}
	return box
}

// addressOf returns what a link or an image leads to, as it is written.
func addressOf(n dom.Node) string {
	switch n.Tag() {
	case "a":
		return n.Attr("href")
	case "img":
		return n.Attr("src")
	}
	return ""
}

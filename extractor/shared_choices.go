package extractor

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// stemsOf returns the words by which a page may speak of a field: those of its name, and of an enum's values.
func stemsOf(l *leaf) (stems []string) {
	names := slices.Clone(l.path[max(0, len(l.path)-1):])
	for _, choice := range l.shape.Enum {
		if name, ok := choice.(string); ok {
			names = append(names, name)
		}
	}
	for _, name := range names {
		stems = append(stems, fold(name))
		var spaced strings.Builder
		for _, r := range name {
			if strings.ToLower(string(r)) != string(r) {
				spaced.WriteByte(' ')
			}
			spaced.WriteRune(r)
		}
		for word := range strings.FieldsFuncSeq(spaced.String(), notWordRune) {
			if len(word) > len("has") {
				stems = append(stems, fold(word))
			}
		}
	}
	return except(stems, func(stem string) bool { return len(stem) < len("sku") })
}

// mentions returns the short texts outside menus and teasers that have one of the stems, or are marked with one.
func (s *Surface) mentions(stems []string) (nodes []dom.Node) {
	for n := range s.root.All() {
		words := s.words(n)
		if words == "" || len(words) > maxLabelLen || len(nodes) > 0 && nodes[len(nodes)-1].Contains(n) {
			continue
		}
		marked := slices.ContainsFunc(s.marksOf[n], func(mark convention) bool { return containsAny(fold(mark.Name), stems) })
		if (marked || n.IsText() && containsAny(words, stems)) && !s.isAside(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// wordsAbout returns all that the page says about a boolean or an enum, as one text, and where.
func (s *Surface) wordsAbout(l *leaf) (words string, nodes []dom.Node) {
	const maxMentions = 4
	var said []string
	for _, n := range s.mentions(stemsOf(l)) {
		// "Not" may stand in an element of its own.
		n = s.figureAround(n)
		said, nodes = appendNew(said, wordsKey(strings.ToLower(n.Text()))), append(nodes, n)
	}
	if len(said) > maxMentions {
		return "", nodes
	}
	slices.Sort(said)
	return strings.Join(said, " + "), nodes
}

// sightChoice gives a value only where the page says just what it did on the sites that had that value. What its data
// says is a sign, and so is a button that cannot be pressed.
func (s *Surface) sightChoice(l *leaf, c convention) (g sharedMatch) {
	words, nodes := s.wordsAbout(l)
	decoder := json.NewDecoder(strings.NewReader(c.As))
	decoder.UseNumber()
	if words == "" || words != c.Name || decoder.Decode(&g.value) != nil {
		return sharedMatch{}
	}
	g.found, g.nodes = true, nodes
	stems := stemsOf(l)
	for _, path := range slices.Sorted(maps.Keys(s.claims)) {
		for _, text := range s.claims[path] {
			if strings.Contains(text, "schema.org/") && containsAny(nameIn(text), stems) ||
				len(text) <= maxLabelLen && containsAny(fold(path[strings.LastIndexAny(path, ".:")+1:]), stems) {
				g.sign(":data_says", nameIn(text))
			}
		}
	}
	if anyOf(s.around(nodes[0]).Find("button"), func(b dom.Node) bool { return b.HasAttr("disabled") && s.words(b) != "" }) {
		g.sign(":disabled")
	}
	if slices.ContainsFunc(nodes, dom.Node.Struck) {
		g.spoil(":superseded")
	}
	if s.isApart(nodes[0]) {
		g.sign(":apart")
	}
	return g
}

// sightAbsence makes a sign of all else that stands in the record, whose values are in nodes, and of each mention of the
// field. So a field counts as absent only in markup that several sites share, with nothing in it that they lacked.
func (s *Surface) sightAbsence(l *leaf, nodes []dom.Node) (g sharedMatch) {
	if g.found = true; len(nodes) == 0 {
		g.spoil(":unlike_others")
		return g
	}
	stems := stemsOf(l)
	for _, n := range s.mentions(stems) {
		g.sign(":also_says", maskNumbers(strings.ToLower(n.Text())))
	}
	for _, path := range slices.Sorted(maps.Keys(s.claims)) {
		if containsAny(fold(path[strings.IndexAny(path, ". ")+1:]), stems) {
			g.sign(":data_says", path)
		}
	}
	nodes = slices.SortedFunc(slices.Values(nodes), inPageOrder)
	box := commonAncestor(nodes)
	if box == nodes[0] {
		box = s.outermost(box).Parent()
	}
	g.sign(":stands_in", holderName(box))
	for n := range box.Find(dom.TextTag) {
		holds := func(value dom.Node) bool { return value.Contains(n) }
		if s.words(n) == "" || slices.ContainsFunc(nodes, holds) || s.isAside(n) {
			continue
		}
		// Running text differs on every page. Where it has a class, that says what it is.
		if text := n.Text(); len(text) <= maxLabelLen || n.Parent().FirstClass() == "" {
			g.sign(":also_says", shorten(maskNumbers(strings.ToLower(text)), maxLabelLen))
		} else {
			g.sign(":also_has", holderName(n))
		}
	}
	if len(g.signs) > maxValueSigns {
		g.spoil(":unlike_others")
	}
	return g
}

// vouchForAbsence returns the name of the locator by which a field is absent, or else why that is in doubt.
func (s *Surface) vouchForAbsence(l *leaf, locators []sharedLocator, others []dom.Node) (name, why string) {
	at := slices.IndexFunc(locators, func(loc sharedLocator) bool { return loc.Kind == byAbsence && loc.trusted() })
	if at < 0 {
		return "", ":nothing_shared"
	}
	g := s.sightAbsence(l, others)
	if unfamiliar := locators[at].unfamiliar(g); len(unfamiliar) > 0 {
		return "", message(":absent_but", unfamiliar[0])
	} else if g.flaw != "" {
		return "", message(":absent_but", g.flaw)
	}
	return locators[at].String(), ""
}

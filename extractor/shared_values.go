package extractor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// A witness is a visible node that shows a value, with the text that it has before and after it.
type witness struct {
	node          dom.Node
	before, after string
}

// maxWitnesses bounds the work on a page that repeats a value without end.
const maxWitnesses = 64

// witnesses returns where a reader sees a value, outside menus and teasers.
func (s *Surface) witnesses(value any, as string) (found []witness) {
	add := func(w witness) {
		if len(found) < maxWitnesses && !s.isAside(w.node) {
			found = append(found, w)
		}
	}
	text, _ := value.(string)
	switch as {
	case "":
		for _, n := range s.saying(text) {
			add(witness{node: n})
		}
		s.eachMention(text, add)
	case asURL:
		for n := range s.root.All() {
			if to := addressOf(n); to != "" && !n.Hidden() && n.Resolve(to) == text {
				add(witness{node: n})
			}
		}
	default:
		for _, n := range s.figures {
			for _, q := range quantitiesIn(n, as) {
				if q.shows(value) {
					add(q.witness)
				}
			}
		}
	}
	return found
}

// eachMention visits the short texts that have more than the value, as "By Ann Lee" has.
func (s *Surface) eachMention(value string, visit func(witness)) {
	words := fold(value)
	for n := range s.root.Find(dom.TextTag) {
		if own := s.words(n); len(own) > len(words) && len(own) < len(words)+maxLabelLen && strings.Contains(own, words) {
			if text, at := n.Text(), indexWord(n.Text(), value); at >= 0 {
				visit(witness{s.outermost(n), text[:at], text[at+len(value):]})
			}
		}
	}
}

// figureAround returns the short stretch of a line that a text with digits is in, so that a price has its currency.
func (s *Surface) figureAround(text dom.Node) dom.Node {
	n := text
	for !n.Block() && n.Parent().Order() > 0 && len(s.words(n.Parent())) <= maxLabelLen/2 &&
		!anyOf(n.Parent().All(), func(part dom.Node) bool {
			return !part.Hidden() && (part.Struck() != text.Struck() || part.Block() && part != n.Parent())
		}) {
		n = n.Parent()
	}
	return n
}

// A quantity is a number or a date on the page, with all that it could mean.
type quantity struct {
	witness
	readings []any
}

func quantitiesIn(n dom.Node, as string) (found []quantity) {
	text := literal.ASCIIDigits(n.Text())
	if as == asNumber {
		for _, number := range literal.Numbers(text) {
			found = append(found, quantity{witness{n, text[:number.From], text[number.To:]}, numberReadings(number)})
		}
		return found
	}
	for _, date := range literal.Dates(text) {
		found = append(found, quantity{witness{n, text[:date.From], ""}, dateReadings(date, as, n)})
	}
	return found
}

// shows takes a time of day as it is written, since pages seldom name their zone.
func (q quantity) shows(value any) bool {
	const minute = len("2006-01-02T15:04")
	return slices.ContainsFunc(q.readings, func(reading any) bool {
		a, _ := reading.(string)
		b, _ := value.(string)
		return equal(reading, value) || len(a) > minute && len(b) > minute && a[:minute] == b[:minute]
	})
}

// sightClaimed finds the one value that the page's data has at a path, in its visible text.
func (s *Surface) sightClaimed(l *leaf, c convention) (g sharedMatch) {
	claims := s.claims[c.Name]
	if g.found = len(claims) > 0; !g.found {
		return g
	}
	g.value = claimed(claims[0], c.As)
	if g.value == nil || slices.ContainsFunc(claims, func(text string) bool { return !similar(claimed(text, c.As), g.value) }) {
		g.spoil(":no_one_value")
		return g
	}
	witnesses := s.witnesses(g.value, c.As)
	if len(witnesses) == 0 {
		g.spoil(":not_visible", quote(g.value))
		return g
	}
	w := slices.MinFunc(witnesses, func(a, b witness) int { return slices.Compare(s.rank(l, c, a), s.rank(l, c, b)) })
	// A shop may have copied "1.299" from its text to its data, and mean 1299 by both.
	if c.As == asNumber && plainValue(claims[0], c.As, dom.Node{}) == nil && strings.Contains(w.node.Text(), claims[0]) {
		g.spoil(":no_one_value")
		return g
	}
	// Of two headings that spell it differently, the data says which is meant.
	if at := slices.IndexFunc(witnesses, func(other witness) bool {
		return s.headingAt(other.node) != "" && other.node.Text() == claims[0]
	}); at >= 0 && c.As == "" && w.node.Text() != claims[0] {
		w = witnesses[at]
	}
	if text := w.node.Text(); c.As == "" && !hasWord(w.before+w.after) {
		// Punctuation that the data lacks may be the value's, or may stand around it.
		if at := strings.Index(text, claims[0]); at >= 0 && text != claims[0] {
			w.before, w.after = text[:at], text[at+len(claims[0]):]
			g.sign(":wrapped", w.before, w.after)
		} else {
			g.value = text
		}
		if text != claims[0] && slices.ContainsFunc(witnesses, func(other witness) bool {
			return other.before+other.after == "" && s.headingAt(other.node) != "" && other.node.Text() != text
		}) {
			g.spoil(":two_spellings")
		}
	}
	s.examine(l, c, w, &g)
	return g
}

// rank puts first the witness that is likeliest to be the record's own.
func (s *Surface) rank(l *leaf, c convention, w witness) []int {
	oneIf := func(is bool) int { return map[bool]int{true: 1}[is] }
	level, _ := strconv.Atoi(strings.TrimPrefix(cmp.Or(s.headingAt(w.node), "h9"), "h"))
	if c.As != "" || hasWord(w.before+w.after) {
		level = 9
	}
	return []int{level, oneIf(!s.isNamed(l, c, w.node)), oneIf(c.As == asNumber && !isMoney(w.node.Text())),
		s.around(w.node).Size(), len(w.before + w.after)}
}

// sightMarked reads the one value of the elements that have a mark.
func (s *Surface) sightMarked(l *leaf, c convention) (g sharedMatch) {
	nodes := s.markedBy(c)
	if g.found = len(nodes) > 0; !g.found {
		return g
	}
	g.value = valueIn(nodes[0], c.As)
	if g.value == nil || slices.ContainsFunc(nodes, func(n dom.Node) bool { return !equal(valueIn(n, c.As), g.value) }) {
		g.value = nil
		g.spoil(":no_one_value")
		return g
	}
	w := witness{node: nodes[0]}
	if c.As == "" {
		w.node = s.outermost(w.node)
	} else if c.As != asURL {
		// What qualifies a figure may stand on its line, outside the mark.
		for _, q := range append(quantitiesIn(w.node, c.As), quantitiesIn(s.figureAround(w.node), c.As)...) {
			if q.shows(g.value) {
				w = q.witness
			}
		}
	}
	if text, ok := g.value.(string); ok && c.As == "" && len(text) <= 3*maxLabelLen &&
		(strings.ContainsAny(text, ":"+lineDividers) || strings.Contains(text, " - ")) {
		g.sign(":in_parts")
	}
	if runsTogether(nodes[0]) {
		g.sign(":runs_together")
	}
	s.examine(l, c, w, &g)
	return g
}

// markedBy returns the outermost elements with a convention's mark, outside menus and teasers.
func (s *Surface) markedBy(c convention) (nodes []dom.Node) {
	for _, n := range s.marked[convention{Kind: c.Kind, Name: c.Name}] {
		if (len(nodes) == 0 || !nodes[len(nodes)-1].Contains(n)) && !s.isAside(n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// valueIn returns nil if n gives no value, or could give two.
func valueIn(n dom.Node, as string) any {
	text := n.Text()
	switch as {
	case "":
		if isPlaceholder(text) {
			return nil
		}
		return text
	case asURL:
		if address, ok := toURL(nil, addressOf(n), n); ok && addressOf(n) != "" {
			return address
		}
		return nil
	}
	if splitCents.MatchString(n.Join(" ", seam)) {
		return nil
	}
	return plainValue(text, as, n)
}

// runsTogether reports whether two pieces of n's text touch within a word, where a style may well set them apart.
func runsTogether(n dom.Node) bool {
	text := []rune(n.Join(" ", seam))
	for i := 1; i+1 < len(text); i++ {
		if string(text[i]) == seam && isWordRune(text[i-1]) && isWordRune(text[i+1]) {
			return true
		}
	}
	return false
}

// examine notes what could make a single value mean something else, or be another thing's.
func (s *Surface) examine(l *leaf, c convention, w witness, g *sharedMatch) {
	n, heading := w.node, s.headingAt(w.node)
	g.nodes = []dom.Node{n}
	isQuantity := c.As == asNumber || c.As == asDate || c.As == asTime
	money := c.As != asURL && len(s.words(n)) <= maxLabelLen && isMoney(n.Text())
	if anyOf(n.Find(dom.TextTag), func(t dom.Node) bool { return t.Struck() && !t.Hidden() }) ||
		money && slices.ContainsFunc(s.sameWords(n), func(part dom.Node) bool { return looksSuperseded(part, s.scope()) }) {
		g.spoil(":superseded")
	}
	if c.As == asURL {
		return
	}
	if said := s.context(w, c.As); said != "" {
		g.sign(":stands_as", said)
	} else if c.As == asNumber && !money {
		g.sign(":stands_in", holderName(n))
	}
	if heading != "" && !isQuantity {
		if c.Kind == byData && heading != "h1" {
			g.sign(":stands_in", ":lesser_heading")
		}
		return
	}
	if c.Kind == byData && !s.isNamed(l, c, n) {
		g.sign(":unnamed")
		if rival := s.namedRival(l, c, n); rival.OK() {
			g.spoil(":named_rival", describe(rival), quote(rival.Text()))
		}
	}
	if c.As == "" && len(linesOf(n)) > 1 {
		g.sign(":several_lines")
	}
	if s.isApart(n) {
		g.sign(":apart")
	}
	switch {
	case money:
		s.signRivals(w, asNumber, g)
	case c.As == asDate || c.As == asTime:
		s.signRivals(w, asDate, g)
	}
}

func (s *Surface) scope() scope { return pageScope(s.root.Page()) }

// linesOf returns those of n's lines that have words.
func linesOf(n dom.Node) []string {
	return except(strings.Split(n.Join("\n", ""), "\n"), func(line string) bool { return !hasWord(line) })
}

// isPartOf reports whether part has some of n's words, and not all.
func (s *Surface) isPartOf(part, n dom.Node) bool {
	return s.words(part) != "" && len(s.words(part)) < len(s.words(n))
}

func holderName(n dom.Node) string {
	if n.IsText() {
		n = n.Parent()
	}
	return signature(n)
}

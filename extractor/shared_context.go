package extractor

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
)

// lineDividers end what belongs to a value on its line.
const lineDividers = "|·•—–"

// context returns a value's label and the words next to it on its line, as "from … month", or "" if it stands alone.
func (s *Surface) context(w witness, as string) string {
	n := s.outermost(w.node)
	before, after := w.before, w.after
	if prev := n.Prev(); prev.OK() && !n.Block() && !prev.Block() && !prev.Hidden() && !hasWord(before) {
		before = prev.Text() + " " + before
	}
	if label := neighbour(n, dom.Node.Prev); label.OK() && !hasWord(before) && s.isLabel(label) {
		before = label.Text()
	}
	// An element next to a text is mostly another value, unless it is a second one of the same kind.
	if next := neighbour(n, dom.Node.Next); next.OK() && !n.Block() && !next.Block() && !hasWord(after) {
		if next.IsText() || as == asNumber || n.Next() != next {
			after += " " + n.Next().Text()
		} else if signature(next) == signature(n) {
			after += " +"
		}
	}
	before = before[strings.LastIndexAny(before, lineDividers)+1:]
	if end := strings.IndexAny(after, lineDividers); end >= 0 && as != asNumber {
		after = after[:end]
	}
	first, last := tokensOf(s.maskValues(before)), tokensOf(s.maskValues(after))
	if as == asDate || as == asTime {
		last = nil // a time of day, mostly
	}
	// "Posted on" and "Updated on" differ in the word before the last.
	first, last = first[max(0, len(first)-2):], last[:min(len(last), 2)]
	if len(first)+len(last) == 0 {
		return ""
	}
	return strings.Join(slices.Concat(first, []string{"…"}, last), " ")
}

// maskValues puts "*" for each date in a text, and for each name that the page's data has. They differ on every site.
func (s *Surface) maskValues(text string) string {
	const maxText = 200
	if len(text) > maxText || !hasWord(text) {
		return text
	}
	for _, date := range slices.Backward(literal.Dates(text)) {
		text = text[:date.From] + " * " + text[date.To:]
	}
	if s.names == nil {
		s.names = []string{}
		for claims := range maps.Values(s.claims) {
			s.names = append(s.names, except(claims, func(claim string) bool {
				first, _ := utf8.DecodeRuneInString(claim)
				return len(claim) < len("Ann") || len(claim) > maxLabelLen || !unicode.IsLetter(first) || unicode.IsLower(first)
			})...)
		}
		slices.SortFunc(s.names, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	}
	for _, name := range s.names {
		if at := indexWord(text, name); at >= 0 {
			text = text[:at] + " * " + text[at+len(name):]
		}
	}
	return text
}

// introducesOther returns a short text that starts with words which have introduced a locator's values on other sites,
// such as "By" or "Location:", if no such text goes on with the value that was found.
func (s *Surface) introducesOther(loc *sharedLocator, g sharedMatch) (other dom.Node) {
	value, isText := g.value.(string)
	if !isText || loc.Kind != byData || loc.As != "" || s.headingAt(g.nodes[0]) != "" {
		return other
	}
	var leads []string
	for sign, record := range loc.Signs {
		said, ok := strings.CutPrefix(sign, message(":stands_as", ""))
		if lead, _, _ := strings.Cut(said, "…"); ok && record.Hits > 0 && hasWord(lead) && !strings.Contains(lead, "*") {
			leads = append(leads, strings.TrimSpace(lead))
		}
	}
	for n := range s.root.Find(dom.TextTag) {
		if words := s.words(n); words == "" || len(words) > maxLabelLen || !slices.ContainsFunc(leads, func(lead string) bool {
			return strings.HasPrefix(words, fold(lead)) && indexWord(strings.ToLower(n.Text()), lead) == 0
		}) || s.isAside(n) {
			continue
		}
		if rest := s.folded[s.starts[n.Order()]:]; slices.ContainsFunc(leads, func(lead string) bool {
			return strings.HasPrefix(rest, fold(lead+value))
		}) {
			return dom.Node{}
		}
		other = cmp.Or(other, n)
	}
	return other
}

// tokensOf returns the words of a text, and the marks that join values, less its currency.
func tokensOf(text string) (tokens []string) {
	for word := range strings.FieldsFuncSeq(maskNumbers(strings.ToValidUTF8(text, "")), func(r rune) bool {
		return !unicode.IsLetter(r) && !strings.ContainsRune("#&+%*", r)
	}) {
		if literal.Currency("1.00 "+word) == "" {
			tokens = append(tokens, shorten(strings.ToLower(word), maxLabelLen/2))
		}
	}
	return tokens
}

// around returns the smallest part of the page that has both n and the headline, and a little more if that is tiny.
func (s *Surface) around(n dom.Node) dom.Node {
	const tiny = 200
	if !s.headline.OK() {
		return s.root
	}
	box := s.outermost(commonAncestor([]dom.Node{n, s.headline}))
	if len(s.words(box)) < tiny && box.Order() > 0 {
		return box.Parent()
	}
	return box
}

// isApart reports whether another heading stands between the headline and n.
func (s *Surface) isApart(n dom.Node) bool {
	return !s.headline.OK() || anyOf(s.around(n).All(), func(h dom.Node) bool {
		return s.headline.Order() < h.Order() && h.Order() < n.Order() && isHeading(h) && s.words(h) != "" && !h.Contains(n)
	})
}

// signRivals notes each other price, or date, that could be taken for the record's.
func (s *Surface) signRivals(w witness, as string, g *sharedMatch) {
	var own []any
	for _, q := range quantitiesIn(w.node, as) {
		if q.before == w.before || own == nil {
			own = q.readings
		}
	}
	box := s.around(w.node)
	for _, n := range s.figures {
		if !box.Contains(n) || as == asNumber && !isMoney(n.Text()) || s.isAside(n) {
			continue
		}
		for _, q := range quantitiesIn(n, as) {
			if len(q.readings) == 0 || len(own) == 0 || slices.ContainsFunc(own, q.shows) {
				continue
			}
			side := map[bool]string{false: ":lower", true: ":higher"}[isAbove(q.readings[0], own[0])]
			if anyOf(n.Find(dom.TextTag), dom.Node.Struck) {
				g.sign(":rival", side, ":struck")
			} else if said := s.context(q.witness, as); said != "" {
				g.sign(":rival", side, said)
			} else {
				g.sign(":rival", side, holderName(n))
			}
		}
	}
}

func isAbove(a, b any) bool {
	if first, ok := a.(json.Number); ok {
		second, _ := b.(json.Number)
		x, _ := first.Float64() // one that is too large is infinite
		y, _ := second.Float64()
		return x > y
	}
	first, _ := a.(string)
	second, _ := b.(string)
	return first > second
}

// namesOf returns what a page may call a field: its own name, and the last key of the path to it.
func namesOf(l *leaf, c convention) []string {
	names := []string{l.folded}
	if c.Kind == byData {
		names = append(names, fold(c.Name[strings.LastIndexAny(c.Name, ".: ")+1:]))
	}
	return except(names, func(name string) bool { return len(name) < len("sku") })
}

// isCalled reports whether a class, a label or a property is one of the names, or ends in one.
func isCalled(mark convention, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(fold(mark.Name), name) })
}

// isNamed reports whether n, or an element close around it, is marked with the field's name.
func (s *Surface) isNamed(l *leaf, c convention, n dom.Node) bool {
	names := namesOf(l, c)
	return slices.ContainsFunc(append(s.sameWords(n), ancestor(s.outermost(n), 1)), func(part dom.Node) bool {
		return slices.ContainsFunc(s.marksOf[part], func(mark convention) bool { return isCalled(mark, names) })
	})
}

// namedRival returns a short element near the record that is marked with the field's name, and is not about n.
func (s *Surface) namedRival(l *leaf, c convention, n dom.Node) dom.Node {
	names := namesOf(l, c)
	for other := range s.around(n).All() {
		if words := s.words(other); words != "" && len(words) <= 2*maxLabelLen && !other.Contains(n) && !n.Contains(other) &&
			slices.ContainsFunc(s.marksOf[other], func(mark convention) bool { return isCalled(mark, names) }) &&
			!strings.Contains(words, s.words(n)) && !s.isAside(other) {
			return other
		}
	}
	return dom.Node{}
}

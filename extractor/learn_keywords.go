package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
)

const (
	maxKeywords = 20
	// oddsAgainstChance is how unlikely it must be that some text on the page goes with the values by accident, if
	// nothing else points to it.
	oddsAgainstChance = 10
)

// How strongly a text points to a choice's value.
const (
	unrelated = iota
	related   // it has the name of the field or the value, or stands under that name
	explicit  // it is that name, or what the model quoted
)

// keyword is a text that may signal a boolean or an enum, as "Ausverkauft" signals that in_stock is false.
type keyword struct {
	occurrence
	position string // its label and element
	from     int    // an observation that has it
	count    int
	mixed    bool // observations with different values have it
	strength int
}

// gatherKeywords adds candidates that map a page's words to a choice's values.
func (p *pool) gatherKeywords() {
	keywords, significant, varies := p.keywords()
	for _, c := range keywords {
		for _, sel := range selectorsFor(c.node, p.all[c.from].scope, false) {
			s := p.cached(sel)
			key := locatorKey{search: s, source: textSource{Attr: c.source.Attr}, words: true}
			if !p.tried[key] && len(s.in(p.all, c.from)) > 0 {
				put(&p.tried, key, true)
				p.tryKeywords(&candidate{cachedSelector: s, source: c.source, rank: c.rank}, significant, varies)
			}
		}
	}
}

// keywords returns the texts that come with one value only, likeliest first, and whether there are enough observations
// for that alone to be significant.
func (p *pool) keywords() (kept []*keyword, significant, varies bool) {
	keywords, counts, total := map[string]*keyword{}, map[string]int{}, 0
	for i, o := range p.all {
		if o.want != nil && !o.retired {
			counts[fmt.Sprint(o.want)]++
			total++
			p.addKeywords(keywords, i)
		}
	}
	clusters := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(keywords)) {
		c := keywords[key]
		if c.count > 1 && c.count < total {
			clusters[c.position] = true
		}
		if !c.mixed && (c.strength > unrelated || len(counts) > 1 && (c.count > 1 || p.all[c.from].example)) {
			g := occurrenceSearch{leaf: p.leaf, scope: p.all[c.from].scope}
			c.rank = g.rank(c.node, c.source, parser{}) + 5*(explicit-c.strength)
			kept = append(kept, c)
		}
	}
	slices.SortStableFunc(kept, func(a, b *keyword) int {
		return cmp.Or(b.count*(1+b.strength)-a.count*(1+a.strength), a.rank-b.rank)
	})
	commonest := slices.Max(append(slices.Collect(maps.Values(counts)), 0))
	arrangements := new(big.Int).Binomial(int64(min(total, 64)), int64(min(total-commonest, 32)))
	significant = arrangements.Cmp(big.NewInt(int64(oddsAgainstChance*max(len(clusters), 1)))) >= 0
	return kept[:min(len(kept), maxKeywords)], significant, len(counts) > 1
}

func (p *pool) addKeywords(keywords map[string]*keyword, i int) {
	o, seen := p.all[i], map[string]bool{}
	visitWords(o.scope, func(n dom.Node, from textSource) {
		text := from.text(n)
		if !hasWord(text) && !strings.ContainsFunc(text, unicode.IsSymbol) || len(text) > 3*maxLabelLen {
			return
		}
		cluster := signature(n)
		if label := labelOf(n, o.scope); n.FirstClass() == "" && !holdsText(o.record, label) {
			cluster = maskNumbers(label) + " " + cluster
		}
		key := cluster + " " + from.Attr + " " + wordsKey(text)
		if keywords[key] == nil {
			keywords[key] = &keyword{occurrence: occurrence{node: n, source: from}, position: cluster, from: i}
		}
		if c := keywords[key]; !seen[key] {
			seen[key], c.count = true, c.count+1
			c.mixed = c.mixed || !equal(o.want, p.all[c.from].want)
			c.strength = max(c.strength, keywordStrength(p.leaf, text, n, o))
		}
	})
}

func visitWords(s scope, visit func(dom.Node, textSource)) {
	for _, top := range s.topsAndData() {
		for n := range top.All() {
			switch {
			case n.IsText() && !n.Hidden() && n != top && n.Parent().Size() == 2:
				visit(n.Parent(), textSource{Join: joinRest})
			case n.IsText() && !n.Hidden():
				visit(n, textSource{Join: joinRest})
			case !n.IsText() && readable(n):
				for _, name := range []string{"content", "alt", "aria-label", stateAttr(n)} {
					if name != "" {
						visit(n, textSource{Attr: name})
					}
				}
			}
		}
	}
}

// stateAttr returns the attribute in which an element may show a state without words.
func stateAttr(n dom.Node) string {
	switch tag := n.Tag(); {
	case tag == "link":
		return "href"
	case tag == "img" && len(n.Attr("src")) <= maxLabelLen && maskNumbers(n.Attr("src")) == n.Attr("src"):
		return "src"
	case tag == "input" && (n.Attr("type") == "checkbox" || n.Attr("type") == "radio"):
		return "checked"
	case tag == "button" || tag == "input":
		return "disabled"
	case n.Size() <= 3 && strings.Contains(strings.TrimSpace(n.Attr("class")), " "):
		return "class"
	}
	return ""
}

func keywordStrength(l *leaf, text string, n dom.Node, o observation) int {
	value, isText := o.want.(string)
	name := fold(value)
	if o.want == true && len(l.path) > 0 {
		name = strings.TrimPrefix(strings.TrimPrefix(l.folded, "is"), "has")
	}
	said, quoted := fold(text), fold(o.quote)
	switch {
	case name != "" && name == nameIn(text),
		quoted != "" && strings.Contains(said, quoted) && len(said) < 2*len(quoted)+maxLabelLen/2:
		return explicit
	case isText && indexWord(text, value) >= 0 && len(value) > 2,
		len(name) > 3 && strings.Contains(said, name) && len(said) < len(name)+maxLabelLen/2, namedLike(l, n, o.scope):
		return related
	}
	return unrelated
}

// meaning is what one text has stood for.
type meaning struct {
	value           any
	count, strength int
}

// tryKeywords keeps c if each of its texts has one meaning, and they either resemble the field or its values, or match
// the values too well for chance.
func (p *pool) tryKeywords(c *candidate, significant, varies bool) {
	c.clear(len(p.all))
	var conflicts []string
	meanings, without, strongest := map[string]*meaning{}, []any(nil), unrelated
	for i, o := range p.all {
		got := c.read(p.leaf, p.all, i)
		key := wordsKey(got.text)
		switch {
		case !o.retired && got.state == missing:
			without = append(without, o.want)
			continue
		case o.retired || got.state != found:
			continue
		case meanings[key] != nil && !equal(meanings[key].value, o.want):
			conflicts = append(conflicts, key)
		case meanings[key] == nil:
			meanings[key] = &meaning{value: o.want}
		}
		m := meanings[key]
		if m.count, m.strength = m.count+1, max(m.strength, keywordStrength(p.leaf, got.text, got.nodes[0], o)); o.example {
			m.count, significant = m.count+1, true // there may be no more to come
		}
		strongest = max(strongest, m.strength)
		c.hits.Set(uint(i))
	}
	// A text with two meanings is asked about each time. With more, it is the wrong place.
	if len(conflicts) > 1 || len(conflicts) == 1 && (strongest == unrelated || c.hits.Count() <= 2*hitsPerMiss) {
		return
	}
	words, values, repeats := map[string]any{}, []any(nil), uint(0)
	for key, m := range meanings {
		if namesAnother(p.leaf, key, m.value) {
			return // it tells of something else, such as one size of several
		}
		if !slices.ContainsFunc(values, func(v any) bool { return equal(v, m.value) }) {
			values = append(values, m.value)
		}
		// A text that leads up to the answer goes with any value.
		leadsUp := strings.HasSuffix(key, "?") || labelText(key) != key
		if (m.count > 1 || m.strength == explicit) && !leadsUp && !slices.Contains(conflicts, key) {
			words[key], repeats = m.value, repeats+uint(m.count)
		}
	}
	byPresence := len(values) == 1 && len(without) > 0 &&
		!slices.ContainsFunc(without, func(v any) bool { return equal(v, values[0]) || !equal(v, without[0]) })
	// Texts that are mostly new go with any values at all.
	telling := significant && (len(values) > 1 && len(without)*hitsPerMiss <= int(c.hits.Count()) || byPresence) &&
		4*repeats >= 3*c.hits.Count()
	if len(words) > 0 && (strongest > unrelated && (len(values) > 1 || byPresence || !varies) || telling) {
		if c.parser.Words, c.vagueness = words, len(meanings); strongest == unrelated {
			c.vagueness += len(p.all)
		}
		c.rank += c.vagueness
		p.candidates = append(p.candidates, c)
	}
}

// nameIn returns what text calls a choice, folded. An address does so in its last part.
func nameIn(text string) string { return fold(text[strings.LastIndexByte(text, '/')+1:]) }

// namesAnother reports whether text is the name of one of the leaf's other choices.
func namesAnother(l *leaf, text string, value any) bool {
	said := nameIn(text)
	return slices.ContainsFunc(l.shape.Enum, func(choice any) bool {
		name, isText := choice.(string)
		return isText && !equal(choice, value) && said != "" && fold(name) == said
	})
}

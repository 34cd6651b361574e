package extractor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"github.com/rote/rote/dom"
)

const maxClues = 12

// clue is a text that may tell a choice, as "Ausverkauft" tells that in_stock
// is false.
type clue struct {
	ground
	from  int // an observation that has it
	count int
	mixed bool // observations with different values have it
	plain bool // it says the value outright
}

// gatherWords adds candidates that map a page's words to a choice's values.
func (p *pool) gatherWords() {
	for _, c := range p.clues() {
		for _, f := range findersFor(c.node, p.all[c.from].scope, false) {
			s := p.search(f)
			if name := "words " + s.String() + c.source.Attr; !p.tried[name] && len(s.in(p.all, c.from)) > 0 {
				p.tried[name] = true
				p.tryWords(&candidate{search: s, source: c.source, rank: c.rank})
			}
		}
	}
}

// clues returns the texts that come with one value only, commonest first.
func (p *pool) clues() []*clue {
	clues := map[string]*clue{}
	for i, o := range p.all {
		if o.want == nil || o.retired {
			continue
		}
		seen := map[string]bool{}
		note := func(n dom.Node, from source) {
			text := from.text(n)
			if !hasWord(text) || len(text) > 2*maxLabelLen {
				return
			}
			where := signature(n) + " " + wordsKey(text)
			for _, key := range []string{where, labelOf(n, o.scope) + " " + where} {
				if clues[key] == nil {
					clues[key] = &clue{ground: ground{node: n, source: from}, from: i}
				}
				if c := clues[key]; !seen[key] {
					seen[key], c.count = true, c.count+1
					c.mixed = c.mixed || !same(o.want, p.all[c.from].want)
					c.plain = c.plain || p.says(text, o)
				}
			}
		}
		p.visitWords(o.scope, note)
	}
	all, varies := slices.Sorted(maps.Keys(clues)), p.varies(p.valued())
	var kept []*clue
	for _, key := range all {
		c := clues[key]
		if !c.mixed && (c.plain || varies && (c.count > 1 || p.all[c.from].example)) {
			g := grounder{leaf: p.leaf, scope: p.all[c.from].scope}
			if c.rank = g.rank(c.node, c.source, reader{}); !c.plain {
				c.rank += 5
			}
			kept = append(kept, c)
		}
	}
	slices.SortStableFunc(kept, func(a, b *clue) int { return cmp.Or(b.count-a.count, a.rank-b.rank) })
	return kept[:min(len(kept), 2*maxClues)]
}

func (p *pool) valued() *bitset.BitSet {
	valued := bitset.New(uint(len(p.all)))
	for i, o := range p.all {
		valued.SetTo(uint(i), o.want != nil && !o.retired)
	}
	return valued
}

func (p *pool) visitWords(s scope, visit func(dom.Node, source)) {
	tops := s.tops()
	if s.isPage() {
		tops = append(tops, s.root.Page().Data().Root())
	}
	for _, top := range tops {
		for n := range top.All() {
			switch {
			case n.IsText() && !n.Hidden() && n != top && n.Parent().Size() == 2:
				visit(n.Parent(), source{})
			case n.IsText() && !n.Hidden():
				visit(n, source{})
			case !n.IsText() && readable(n):
				for _, name := range []string{"content", "alt", "aria-label"} {
					visit(n, source{Attr: name})
				}
				if n.Tag() == "link" {
					visit(n, source{Attr: "href"})
				}
			}
		}
	}
}

// says reports whether text states the observed value outright: it is what the
// model quoted, the value's own name, or for true the field's.
func (p *pool) says(text string, o observation) bool {
	said := fold(text[strings.LastIndexByte(text, '/')+1:])
	if o.want == true && len(p.leaf.path) > 0 {
		name := fold(p.leaf.path[len(p.leaf.path)-1])
		if said == name || "is"+said == name || "has"+said == name {
			return true
		}
	}
	_, isText := o.want.(string)
	return said != "" && (isText && said == fold(fmt.Sprint(o.want)) || o.quote != "" && fold(text) == fold(o.quote))
}

// meaning is what one text has stood for.
type meaning struct {
	value any
	where []int
	plain bool
}

// tryWords keeps c if its texts tell the values apart, say them outright, or
// are there with one value and missing with another.
func (p *pool) tryWords(c *candidate) {
	meanings, without := map[string]*meaning{}, []any(nil)
	for i, o := range p.all {
		got := c.read(p.leaf, p.all, i)
		switch key := wordsKey(got.text); {
		case o.retired:
		case got.state == missing:
			without = append(without, o.want)
		case got.state != found:
			return
		case meanings[key] == nil:
			meanings[key] = &meaning{o.want, []int{i}, p.says(got.text, o) || o.example}
		case !same(meanings[key].value, o.want):
			return
		default:
			meanings[key].where = append(meanings[key].where, i)
		}
	}
	size := uint(len(p.all))
	c.hits, c.misses, c.reader.Words = bitset.New(size), bitset.New(size), map[string]any{}
	var values []any
	plain := true
	for key, m := range meanings {
		if !slices.ContainsFunc(values, func(v any) bool { return same(v, m.value) }) {
			values = append(values, m.value)
		}
		if plain = plain && m.plain; m.plain || len(m.where) > 1 {
			c.reader.Words[key] = m.value
			for _, i := range m.where {
				c.hits.Set(uint(i))
			}
		}
	}
	byPresence := len(values) == 1 && len(without) > 0 && (len(without) > 1 || plain) &&
		!slices.ContainsFunc(without, func(v any) bool { return same(v, values[0]) || !same(v, without[0]) })
	if c.hits.Any() && (plain || len(values) > 1 || byPresence) {
		c.rank += 3 * len(meanings)
		p.candidates = append(p.candidates, c)
	}
}

package extractor

import (
	"slices"

	"github.com/bits-and-blooms/bitset"
)

func (c *candidate) read(l *leaf, all []observation, i int) finding {
	return readNodes(l, c.source, &c.reader, c.in(all, i))
}

func (p *pool) agrees(got finding, o observation) bool {
	if got.state != found {
		return false
	}
	list, isList := got.value.([]any)
	want, _ := o.want.([]any)
	if !isList || len(want) == 0 {
		return same(got.value, o.want)
	}
	if len(list) < len(want) || len(list) > len(want) && !o.partial {
		return false
	}
	differ := 0
	for i, item := range want {
		if !same(list[i], item) && (!p.lenient || !alike(list[i], item)) {
			differ++
		}
	}
	return differ == 0 || p.lenient && differ*hitsPerMiss <= len(want)
}

func (c *candidate) clear(observations int) {
	size := uint(observations)
	c.hits, c.misses, c.excused, c.grave = bitset.New(size), bitset.New(size), bitset.New(size), bitset.New(size)
}

// isChosenOtherwise reports whether an observation that c misses took another of like places, or fewer of them.
func (p *pool) isChosenOtherwise(c *candidate, i int) bool {
	nodes := c.in(p.all, i)
	if list, isList := p.all[i].want.([]any); isList {
		_, among := ground{source: c.source, readers: []reader{c.reader}}.wantedAmong(nodes, list)
		return among
	}
	return p.all[i].want != nil && c.kind() == byPosition && slices.ContainsFunc(p.groundsAt(i), func(g ground) bool {
		return g.node != nodes[0] && signature(g.node) == signature(nodes[0]) && signature(g.node.Parent()) == signature(nodes[0].Parent())
	})
}

// score tries c on every observation. It gives up on one that is mostly wrong.
func (p *pool) score(c *candidate) bool {
	c.clear(len(p.all))
	blanks := map[string][]uint{}
	hits, misses := 0, 0
	for i, o := range slices.Backward(p.all) {
		switch got := c.read(p.leaf, p.all, i); {
		case p.agrees(got, o):
			c.hits.Set(uint(i))
			hits++
		case o.retired || got.state == missing:
		case got.state == unreadable:
			c.excused.SetTo(uint(i), o.want == nil)
		case o.want == nil && len(got.nodes) == 1:
			blanks[form(got.text)] = append(blanks[form(got.text)], uint(i))
		case o.want != nil && got.state == found && c.readsOtherKind(p, got):
			c.excused.Set(uint(i))
		case o.want == nil || got.state == found && !alike(got.value, o.want):
			c.misses.Set(uint(i))
			if misses++; misses > 2*hits+2*hitsPerMiss {
				return false
			}
		}
	}
	for i := range c.misses.EachSet() {
		c.grave.SetTo(i, hits >= hitsToTrust && p.isChosenOtherwise(c, int(i)))
	}
	for text, where := range blanks {
		wrong := len(where) == 1 && !isPlaceholder(text) || len(blanks) > maxBlanks || c.readsElsewhere(p, text)
		for _, i := range where {
			c.misses.SetTo(i, wrong)
			c.excused.SetTo(i, !wrong)
		}
	}
	return true
}

// readsElsewhere reports whether a text of this form is a value on some page.
func (c *candidate) readsElsewhere(p *pool, text string) bool {
	for i := range c.hits.EachSet() {
		if form(c.read(p.leaf, p.all, int(i)).text) == text {
			return true
		}
	}
	return false
}

// readsOtherKind reports whether c finds a kind of text that the field has never
// been, such as a code for a name. Replay would not take that, so it is no miss.
func (c *candidate) readsOtherKind(p *pool, got finding) bool {
	text, isText := got.value.(string)
	return isText && c.kind() == byPosition && !slices.ContainsFunc(p.all, func(other observation) bool {
		want, _ := other.want.(string)
		return other.want != nil && textType(want) == textType(text)
	})
}

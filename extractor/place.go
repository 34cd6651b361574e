package extractor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// place is one spot where pages hold a field. Each pair of a finder and a reader
// is a locator that was right on the samples. They tell the samples apart in no
// way, so a page on which they disagree is one that has not been learned.
type place struct {
	Finders []finder `json:"finders"`
	Source  source   `json:"source,omitzero"`
	Readers []reader `json:"readers"`
	familiar
	// Means holds the texts that stand for a value that they do not spell, by
	// their form: "n/a" for null, "Free" for 0.
	Means map[string]any `json:"means,omitempty"`
	// Disputed lists texts at which the model gave another value.
	Disputed []string `json:"disputed,omitempty"`
	// Witness marks a place that some samples lacked. It may object to a value.
	Witness bool `json:"witness,omitempty"`
	// Frail marks one that is known only by counting, or is in running text. It too has
	// fitted every sample, so it objects to another value, but it vouches for none.
	Frail bool `json:"frail,omitempty"`
	// Shown is set for a place in the page's head or data whose values a reader has mostly seen too.
	Shown bool `json:"shown,omitempty"`
}

type state int

const (
	missing    state = iota // no node, or only empty ones
	unreadable              // one text, which gives no value
	ambiguous               // several values
	found
)

// finding is what a locator or a place gives on one page.
type finding struct {
	state state
	nodes []dom.Node
	text  string // of the first node
	value any
	// reader is the one that gave the value.
	reader *reader
	// agreed has a bit set for each of the place's finders that gave the value.
	agreed uint
	// rival holds a second value that a locator of the same place gave.
	rival []any
	// crowded is set if a locator that has always found one value finds several.
	crowded bool
}

// maxCopies is how many nodes may repeat a single value.
const maxCopies = 6

// readNodes applies one reader to what a finder found.
func readNodes(l *leaf, from source, r *reader, nodes []dom.Node) finding {
	if !l.isList() && len(nodes) > maxCopies {
		return finding{state: ambiguous}
	}
	var got finding
	var items []any
	for i, n := range nodes {
		text := from.text(n)
		if text == "" {
			if got.nodes != nil {
				got.nodes = slices.Clip(got.nodes)
			}
			continue
		}
		value, ok := r.read(text, n)
		first := got.nodes == nil
		if first {
			got.nodes, got.text, got.value, got.state, got.reader = nodes[i:i], text, value, found, r
		}
		got.nodes = append(got.nodes, n) // in place, until an empty node is left out
		switch split, isSplit := value.([]any); {
		case !ok && len(nodes) == 1:
			got.state = unreadable
		case !ok, !l.isList() && !first && !same(value, got.value):
			return finding{state: ambiguous}
		case isSplit:
			items = append(items, split...)
		case l.isList():
			items = append(items, value)
		}
	}
	if got.state == found && l.isList() {
		got.value = items
	}
	return got
}

// look tries all of the place's locators.
func (p *place) look(l *leaf, s scope) finding {
	var best finding
	var bestNodes []dom.Node
	crowded := false
	for i := range p.Finders {
		bit := uint(1) << i & (1<<bitsPerPlace - 1)
		nodes := p.Finders[i].find(s)
		if len(nodes) == 0 {
			continue
		}
		if best.state == found && slices.Equal(nodes, bestNodes) {
			best.agreed |= bit
			continue
		}
		for r := range p.Readers {
			got := readNodes(l, p.Source, p.Readers[r].in(s), nodes)
			crowded = crowded || got.state == ambiguous && r == 0 && (!s.unaided || p.Finders[i].Pick != nil)
			if value, ok := p.meaning(got); ok {
				got.state, got.value = found, value
			}
			switch {
			case got.state > best.state:
				best, bestNodes = got, nodes
			case got.state != found:
			case !same(got.value, best.value):
				best.rival = []any{got.value}
			}
			if got.state == found {
				best.agreed |= bit
			}
		}
	}
	best.crowded = crowded
	return best
}

func (p *place) meaning(got finding) (any, bool) {
	if len(p.Means) == 0 || len(got.nodes) != 1 {
		return nil, false
	}
	value, ok := p.Means[form(got.text)]
	return value, ok
}

// objection returns why a value that was found cannot be taken on trust, or "".
// With it comes the kind of trait that is new, if that is why.
func (p *place) objection(l *leaf, got finding, s scope, ignored ...string) (why, kind string) {
	if got.rival != nil {
		return fmt.Sprintf("its locators disagree: %s or %s", quote(got.value), quote(got.rival[0])), ""
	}
	if got.crowded && !slices.Contains(ignored, crowdTrait) {
		return fmt.Sprintf("%s gives %s, but there are more like it than before", describe(got.nodes[0]), quote(got.text)), crowdTrait
	}
	if slices.Contains(p.Disputed, got.text) {
		return fmt.Sprintf("the model once read %s otherwise", quote(got.text)), ""
	}
	traits := slices.DeleteFunc(traitsOf(l, p, got, s), func(t trait) bool {
		return slices.Contains(ignored, t.kind) || s.unaided && slices.Contains(mildTraits, t.kind)
	})
	if t, isNew := p.stranger(traits); isNew {
		return fmt.Sprintf("%s gives %s, but %s", describe(got.nodes[0]), quote(got.text), t), t.kind
	}
	return "", ""
}

// foundByLabel reports whether the value stands right after its own label, or
// under it.
func (p *place) foundByLabel(got finding, s scope) bool {
	f := &p.Finders[0]
	return got.agreed&1 != 0 && f.kind() == byLabel && (f.Label == "" || f.Label == labelOf(got.nodes[0], s))
}

func (p *place) knowsKindOf(value any) bool {
	text, isText := value.(string)
	return !isText || p.Traits[typeTrait] == nil || p.knows(trait{typeTrait, textType(text)})
}

// label returns the label inside the text that was found, or else the one before it.
func (p *place) label(l *leaf, got finding, s scope) string {
	if f := &p.Finders[0]; (f.Trails || f.Run) && got.agreed&1 != 0 {
		return f.Label
	}
	label, _, own := strings.Cut(got.text, ":")
	if own && isLabel(label) && (p.Finders[0].Starts != "" || p.Readers[0].Cut.skips(label) || isConverted(l.value)) {
		return label
	}
	return labelOf(got.nodes[0], s)
}

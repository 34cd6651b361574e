package extractor

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// layout is one way in which pages hold a field: the locations that were right on one group of samples, best first, or
// the way to find a list of records.
type layout struct {
	Locations []*location `json:"places,omitempty"`
	Records   *recordList `json:"records,omitempty"`
	Hits      int         `json:"hits"`
	Trusted   bool        `json:"trusted,omitempty"`
	// Overridden is set if an earlier layout is known to win where both are found.
	Overridden bool `json:"overridden,omitempty"`
	// OrderDependent is set if it may be right only by the order in which the samples listed things.
	OrderDependent bool `json:"blind,omitempty"`
	// ListGuard is set for a list, and ItemTexts for a value of one item among several.
	ListGuard *listGuard    `json:"bounds,omitempty"`
	ItemTexts constantTexts `json:"chosen,omitempty"`
}

func (lay *layout) read(l *leaf, s scope) result {
	var got result
	if lay.Records != nil {
		got = lay.Records.read(l, s)
	} else {
		got = lay.readLocations(l, s)
	}
	switch {
	case got.state != found || got.doubt != "":
	case lay.OrderDependent:
		got.doubt = ":unranked_choice"
	case !lay.Trusted:
		got.doubt = message(":few_hits", strconv.Itoa(lay.Hits), strconv.Itoa(hitsToTrust))
	case got.value != nil:
		got.doubt = cmp.Or(lay.ListGuard.doubt(l, lay, got, s), lay.ItemTexts.doubt(got.match, s))
		got.novel = got.doubt != ""
	}
	return got
}

func (lay *layout) readLocations(l *leaf, s scope) result {
	main := lay.Locations[0]
	got := result{match: main.read(l, s), novel: true}
	switch got.state {
	case missing:
		return lay.withoutMain(l, s)
	case unreadable:
		got.doubt = message(":unreadable", describe(got.nodes[0]), quote(got.text))
		return got
	case ambiguous:
		got.doubt = ":several_values"
		return got
	}
	why, kind := main.doubt(l, got.match, s, 0)
	if kind != nil && !isMoney(got.text) && main.foundByLabel(got.match, s) {
		// Its own label says more about a value than its neighbours do.
		ignored := farOff
		if !isConverted(l.value) {
			ignored |= adjacent
		}
		why, kind = main.doubt(l, got.match, s, ignored)
	}
	if kind != nil && main.Selectors[0].positional() && !l.isList() && !main.knowsKindOf(got.value) {
		// The position has led to some other field, so a later layout may have this one.
		got.state, got.doubt = unreadable, why
		return got
	}
	// A second location with the same words vouches for a name. It does not for a figure: a stale price is as likely to
	// be repeated as a fresh one.
	excusable := kind != nil && isWords(got.value) && kind.class&ofValue == 0
	if excusable {
		if textWhy, textKind := main.doubt(l, got.match, s, ofMarkup); textKind != nil {
			why, excusable = textWhy, false
		}
	}
	return lay.crossCheck(l, s, got, why, excusable)
}

// crossCheck compares the main location's value with those of the others. why is the main location's own doubt, which
// another's agreement lifts if it is excusable.
func (lay *layout) crossCheck(l *leaf, s scope, got result, why string, excusable bool) result {
	seen := false // in the visible text, at another location
	for i, loc := range lay.Locations[1:] {
		if loc.Weak && s.noModel && isWords(got.value) {
			continue
		}
		other := loc.read(l, s)
		switch {
		case other.state != found:
			if l.isChoice() && !loc.Optional && !loc.Weak {
				why = ":choice_text"
			}
		case loc.Weak && isWords(got.value) && (isFragment(got.value, other.value) || isFragment(other.value, got.value)):
		case !equal(other.value, got.value):
			if reason, _ := loc.doubt(l, other, s, 0); reason == "" || !loc.Optional {
				got.doubt = message(":locators_disagree", quote(got.value), quote(other.value))
				return got
			}
		case loc.Weak:
		default:
			got.agreed |= other.agreed << (bitsPerLocation * (i + 1))
			seen = seen || visible(other.nodes[0], s)
			if excusable && why != "" {
				if reason, _ := loc.doubt(l, other, s, 0); reason == "" {
					why = ""
				}
			} else if why == "" && !visible(got.nodes[0], s) && visible(other.nodes[0], s) && !isWords(got.value) {
				why, _ = loc.doubt(l, other, s, 0)
			}
		}
	}
	if why == "" && lay.Locations[0].AlsoVisible && !seen {
		if value := invisibleValue(got.match, s); value != nil {
			why = message(":not_visible", quote(value))
		}
	}
	got.doubt, got.novel = why, why != ""
	return got
}

// withoutMain keeps a field from counting as absent while another location has it.
func (lay *layout) withoutMain(l *leaf, s scope) result {
	for _, loc := range lay.Locations[1:] {
		if other := loc.read(l, s); other.state == found && other.value != nil && !loc.Optional && !loc.Weak {
			doubt := message(":main_gone", describe(other.nodes[0]), quote(other.text))
			return result{match: match{state: unreadable}, doubt: doubt, novel: true}
		}
	}
	return result{}
}

// isQuantity reports whether a field is one that pages often show a second value of, such as a former price or a
// rescheduled date, under the same label.
func isQuantity(l *leaf, text string) bool { return isConverted(l.value) || isMoney(text) }

// selectors returns those of the layout's main place.
func (lay *layout) selectors() []selector {
	if lay.Records != nil {
		return lay.Records.Selectors
	}
	return lay.Locations[0].Selectors
}

// location is one place where pages hold a field. Each pair of a selector and a parser is a locator that was right on
// the samples. The samples cannot tell these hypotheses apart, so a page on which they disagree raises a doubt.
type location struct {
	Selectors []selector `json:"finders"`
	Source    textSource `json:"source,omitzero"`
	Parsers   []parser   `json:"readers"`
	guard
	// Aliases holds the texts that stand for a value that they do not spell, with their numbers masked: "n/a" for null,
	// "Free" for 0.
	Aliases map[string]any `json:"means,omitempty"`
	// Disputed lists texts at which the model gave another value.
	Disputed []string `json:"disputed,omitempty"`
	// Optional marks a location that some samples lacked. Another value there may raise a doubt.
	Optional bool `json:"witness,omitempty"`
	// Weak marks one that is known only by position, or is in running text. It too has fitted every sample, so another
	// value there raises a doubt, but the same value lifts none.
	Weak bool `json:"frail,omitempty"`
	// AlsoVisible is set for a location in the page's head or data whose values a person has mostly seen too.
	AlsoVisible bool `json:"shown,omitempty"`
}

type state int

const (
	missing    state = iota // no node, or only empty ones
	unreadable              // one text, which gives no value
	ambiguous               // several values
	found
)

// match is what a locator or a location gives on one page.
type match struct {
	state state
	nodes []dom.Node
	text  string // of the first node
	value any
	// parser is the one that gave the value.
	parser *parser
	// agreed has a bit set for each of the location's selectors that gave the value.
	agreed uint
	// other holds a second value that a locator of the same location gave.
	other []any
	// extraMatches is set if a locator that has always found one value finds several.
	extraMatches bool
}

// maxCopies is how many nodes may repeat a single value.
const maxCopies = 6

// readNodes applies one parser to what a selector found.
func readNodes(l *leaf, from textSource, p *parser, nodes []dom.Node) match {
	if !l.isList() && len(nodes) > maxCopies {
		return match{state: ambiguous}
	}
	var got match
	var items []any
	for i, n := range nodes {
		text := from.text(n)
		if text == "" {
			got.nodes = slices.Clip(got.nodes)
			continue
		}
		value, ok := p.read(text, n)
		first := got.nodes == nil
		if first {
			got.nodes, got.text, got.value, got.state, got.parser = nodes[i:i], text, value, found, p
		}
		got.nodes = append(got.nodes, n) // in place, until an empty node is left out
		switch split, isSplit := value.([]any); {
		case !ok && len(nodes) == 1:
			got.state = unreadable
		case !ok, !l.isList() && !first && !equal(value, got.value):
			return match{state: ambiguous}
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

// read tries all of the location's locators.
func (loc *location) read(l *leaf, s scope) match {
	var best match
	var bestNodes []dom.Node
	extra := false
	for i := range loc.Selectors {
		bit := uint(1) << i & (1<<bitsPerLocation - 1)
		nodes := loc.Selectors[i].find(s)
		if len(nodes) == 0 {
			continue
		}
		if best.state == found && slices.Equal(nodes, bestNodes) {
			best.agreed |= bit
			continue
		}
		for r := range loc.Parsers {
			got := readNodes(l, loc.Source, loc.Parsers[r].in(s), nodes)
			extra = extra || got.state == ambiguous && r == 0 && (!s.noModel || loc.Selectors[i].Ranking != nil)
			if len(loc.Aliases) > 0 && len(got.nodes) == 1 {
				if value, ok := loc.Aliases[maskNumbers(got.text)]; ok {
					got.state, got.value = found, value
				}
			}
			switch {
			case got.state > best.state:
				best, bestNodes = got, nodes
			case got.state == found && !equal(got.value, best.value):
				best.other = []any{got.value}
			}
			if got.state == found {
				best.agreed |= bit
			}
		}
	}
	best.extraMatches = extra
	return best
}

// doubt returns why a value that was found cannot be trusted, or "". With it comes the kind of feature that is new, if
// that is why. Features of the ignored classes do not count.
func (loc *location) doubt(l *leaf, got match, s scope, ignored featureClass) (why string, kind *featureKind) {
	if got.other != nil {
		return message(":locators_disagree", quote(got.value), quote(got.other[0])), nil
	}
	if got.extraMatches && ignored&matchesFeature.class == 0 {
		return message(":more_matches", describe(got.nodes[0]), quote(got.text)), matchesFeature
	}
	if slices.Contains(loc.Disputed, got.text) {
		return message(":disputed", quote(got.text)), nil
	}
	if s.noModel {
		ignored |= minor
	}
	features := slices.DeleteFunc(featuresOf(l, loc, got, s), func(f feature) bool { return f.kind.class&ignored != 0 })
	if f, isNew := loc.firstNew(features); isNew {
		return message(":found_but", describe(got.nodes[0]), quote(got.text), f.message()), f.kind
	}
	return "", nil
}

// foundByLabel reports whether the value stands right after its own label, or under it.
func (loc *location) foundByLabel(got match, s scope) bool {
	sel := &loc.Selectors[0]
	return got.agreed&1 != 0 && sel.kind() == byLabel && (sel.Label == "" || sel.Label == labelOf(got.nodes[0], s))
}

func (loc *location) knowsKindOf(value any) bool {
	text, isText := value.(string)
	return !isText || loc.Features[typeFeature.code] == nil || loc.knows(feature{typeFeature, textType(text)})
}

// label returns the label inside the text that was found, or else the one before it.
func (loc *location) label(l *leaf, got match, s scope) string {
	if sel := &loc.Selectors[0]; (sel.LabelFollows || sel.Run) && got.agreed&1 != 0 {
		return sel.Label
	}
	label, _, own := strings.Cut(got.text, ":")
	if own && isLabel(label) && (loc.Selectors[0].Prefix != "" || loc.Parsers[0].Cut.skips(label) || isConverted(l.value)) {
		return label
	}
	return labelOf(got.nodes[0], s)
}

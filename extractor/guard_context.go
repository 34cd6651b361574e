package extractor

import (
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// contextGuard holds the blocks of text that have stood around the records that a recipe reads correctly.
type contextGuard struct {
	// Slots holds each place where a block has stood, by its hash.
	Slots map[uint32]*blockSlot `json:"slots,omitempty"`
	// Open lists where new slots have come too often to count, as aboveRecord or further.
	Open []int `json:"open,omitempty"`
	// Boilerplate are the sorted hashes of texts that several samples have had. They are accepted in any slot.
	Boilerplate []uint32        `json:"frame,omitempty"`
	NeverSeen   *neverSeenGuard `json:"unseen,omitempty"`
	// Warnings are the sorted hashes of sentences that have only been seen where the recipe is wrong.
	Warnings []uint32 `json:"telling,omitempty"`
	// Facts are the currencies that blocks have named, and how figures have stood to the numbers in the task's words.
	Facts []string `json:"facts,omitempty"`
}

type blockSlot struct {
	// Sentences are the sorted hashes of its sentences, unless it is Varied.
	Sentences []uint32 `json:"says,omitempty"`
	Varied    bool     `json:"varied,omitempty"`
	// Steady is set while two samples or more have all had the same sentence in it.
	Steady bool `json:"steady,omitempty"`

	samples, surprises int
	late               bool // the first sample lacked it
}

// watches reports whether a new sentence in the slot, which may be nil, could matter.
func (s *blockSlot) watches(b block) bool {
	return s == nil || !s.Varied && (s.Steady || b.isNotice || b.where == aboveRecord)
}

// How many samples may each bring a new slot before new slots stop counting, by where they stand.
var newSlotLimit = [...]int{aboveRecord: 16, nearValue: 6, further: 5}

// How many different sentences a slot may have before they stop counting.
const (
	sentenceLimit = 3
	noticeLimit   = 6
)

// gaps says what a record lacks that a block of text could supply.
type gaps struct {
	// absent is set if a field is. unplaced is set too if that field has no place of its own, having never been seen or
	// only in a sentence, so that it could be anywhere.
	absent, unplaced bool
	listed           bool
}

func (fs *fields) gapsOf(leaves []*leaf, results []result) (g gaps) {
	for i, l := range leaves {
		if f := fs.ByName[l.name]; f != nil && (results[i].layout < 0 || results[i].value == nil) {
			g.absent = true
			g.unplaced = g.unplaced || !slices.ContainsFunc(f.Layouts, func(lay *layout) bool {
				return lay.Trusted && lay.selectors()[0].Containing == ""
			})
		} else {
			g.listed = g.listed || l.isList()
		}
	}
	return g
}

func (g gaps) concern(b block) bool {
	return !b.large && (b.where != further || b.isNotice || g.unplaced || g.listed && b.holdsList())
}

func (g gaps) maySupply(b block) bool {
	return g.absent && b.where != further || g.listed && b.holdsList()
}

// fitContextGuard learns from observations of whole pages. It accepts no block from a page that the fields misread,
// since a notice there may be why they do.
func fitContextGuard(leaves []*leaf, fs *fields, wholes []observation, unknown func(i int, l *leaf) bool) *contextGuard {
	around := &contextGuard{Slots: map[uint32]*blockSlot{}}
	var usual, telling, seen []uint32
	var surprises [len(newSlotLimit)]int
	for i, o := range wholes {
		if o.retired {
			continue
		}
		results, _, _ := fs.read(leaves, o.scope, nil)
		blank := !slices.ContainsFunc(leaves, func(l *leaf) bool { return l.of(o.want) != nil })
		right := !blank
		for at, l := range leaves {
			right = right && (unknown(i, l) || o.confirms(results[at].value, l.of(o.want)))
		}
		blocks := blocksAround(results, o.scope, nil)
		for _, b := range blocks {
			if right {
				usual = append(usual, b.sentence)
			} else if blank || findsAll(results) {
				telling = append(telling, b.sentence)
			}
		}
		if !right {
			continue
		}
		var texts []uint32
		for _, b := range blocks {
			if texts = append(texts, dom.Hash(b.text)); !b.large && has(seen, dom.Hash(b.text)) {
				around.Boilerplate = append(around.Boilerplate, dom.Hash(b.text))
			}
		}
		first := len(around.Slots) == 0
		seen, around.Boilerplate = union(seen, texts...), union(around.Boilerplate)
		for where, surprised := range around.add(blocks, first, fs.gapsOf(leaves, results)) {
			if surprised && !first {
				surprises[where]++
			}
		}
		around.NeverSeen = around.NeverSeen.add(fs.neverSeen(leaves), results, o.scope)
		around.Facts = union(around.Facts, relevanceOf(leaves, results).facts(leaves, results, blocks)...)
	}
	for where, n := range surprises {
		if n >= newSlotLimit[where] {
			around.Open = append(around.Open, where)
		}
	}
	around.Warnings = minus(union(telling), union(usual, 0))
	return around
}

// add accepts one sample's blocks, and reports where it had new slots.
func (cg *contextGuard) add(blocks []block, first bool, g gaps) (surprised [len(newSlotLimit)]bool) {
	counted := map[uint32]bool{}
	for _, b := range blocks {
		s := cg.Slots[b.slot]
		if s == nil {
			s = &blockSlot{late: !first}
			surprised[b.where] = surprised[b.where] || g.concern(b) && !has(cg.Boilerplate, dom.Hash(b.text))
			cg.Slots[b.slot] = s
		}
		isNew := b.sentence != 0 && !has(s.Sentences, b.sentence)
		if !counted[b.slot] {
			counted[b.slot], s.Steady = true, b.sentence != 0 && !isNew && s.surprises == 0
			if s.samples++; isNew && s.samples > 1 {
				s.surprises++
			}
		}
		limit := sentenceLimit
		// Above the record, a few sentences may alternate.
		strict := b.isNotice || b.where == aboveRecord && !b.repeatsValue
		if strict {
			limit = noticeLimit
		}
		// What differs among the first samples is the page's content, and no notice.
		isContent := s.surprises > 0 && s.samples <= hitsToTrust && !s.late && !strict
		if s.Varied = s.Varied || b.large || s.surprises >= limit-1 || isContent; s.Varied {
			s.Sentences = nil
		} else if isNew {
			s.Sentences = union(s.Sentences, b.sentence)
		}
	}
	return surprised
}

// relevance says which facts bear on a record: currencies if it may hold a price, and figures if its task sets limits.
type relevance struct {
	priced bool
	limits intent
}

func relevanceOf(leaves []*leaf, results []result) (rel relevance) {
	for i, l := range leaves {
		rel.priced = rel.priced || l.isChoice() || l.isRecords() || l.shape.Kind == task.Number || isMoney(results[i].text)
		if len(l.intent.limits) > len(rel.limits.limits) && !l.isList() {
			rel.limits = l.intent
		}
	}
	return rel
}

// facts returns what must have been seen before, however much else varies.
func (rel relevance) facts(leaves []*leaf, results []result, blocks []block) (facts []string) {
	appendSides := func(name, text string) {
		for _, f := range appendFigures(nil, name, text) {
			facts = append(facts, message(":side", f.slot, rel.limits.sides(f.value)))
		}
	}
	for _, b := range blocks {
		if rel.priced && b.text != "" {
			for _, code := range currenciesIn(b.text) {
				facts = append(facts, message(":currency", code))
			}
		}
		if rel.limits.limits != nil && isFigure(b.text) {
			appendSides(signature(b.node), b.text)
		}
	}
	for i, l := range leaves {
		if rel.limits.limits != nil && !l.isList() && isFigure(results[i].text) {
			appendSides(l.name, results[i].text)
		}
	}
	return facts
}

func (cg *contextGuard) newFact(facts []string) string {
	if i := slices.IndexFunc(facts, func(fact string) bool { return cg != nil && !slices.Contains(cg.Facts, fact) }); i >= 0 {
		return facts[i]
	}
	return ""
}

// contextDoubt returns what is new around a record, or "". With aboutAll it may change the meaning of every field, and
// not only reveal one that seemed absent.
func (fs *fields) contextDoubt(leaves []*leaf, results []result, s scope) (why string, aboutAll bool) {
	cg := fs.Context
	if cg == nil {
		return "", false
	}
	slots, rel := cg.Slots, relevanceOf(leaves, results)
	if rel.priced || rel.limits.limits != nil || len(cg.Warnings) > 0 {
		slots = nil
	}
	g, blocks := fs.gapsOf(leaves, results), blocksAround(results, s, slots)
	if fact := cg.newFact(rel.facts(leaves, results, blocks)); fact != "" {
		return message(":new_fact", fact), true
	}
	for _, b := range blocks {
		known := cg.Slots[b.slot]
		serious := b.isNotice || b.where == aboveRecord && b.sentence != 0
		switch {
		case has(cg.Warnings, b.sentence):
			serious = true
		case known != nil && (known.Varied || b.sentence == 0 || has(known.Sentences, b.sentence)),
			!g.concern(b), known == nil && has(cg.Boilerplate, dom.Hash(b.text)),
			s.noModel && !serious && !g.maySupply(b): // without a model, a page fails only for what is likely to matter
			continue
		case known == nil:
			oneMore := b.repeat > 0 && cg.Slots[b.slot-b.repeat] != nil && cg.Slots[b.slot-b.repeat].Varied
			if slices.Contains(cg.Open, b.where) && !b.isNotice || oneMore && !serious && !g.unplaced {
				continue
			}
		case !known.Steady && (s.noModel || !serious):
			continue
		}
		if why == "" || serious {
			why = message(":new_notice", describe(b.node), quote(b.text))
		}
		if serious {
			return why, true
		}
	}
	if why == "" {
		why = cg.NeverSeen.doubt(fs.neverSeen(leaves), results, s)
	}
	return why, false
}

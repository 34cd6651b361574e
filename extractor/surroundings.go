package extractor

import (
	"fmt"
	"slices"

	"github.com/rote/rote/task"
)

// surroundings is the notes that have stood around the records that a recipe reads rightly.
type surroundings struct {
	// Slots holds each place where a note has stood, by its hash.
	Slots map[uint32]*slot `json:"slots,omitempty"`
	// Open lists where new slots have come too often to be news, as aboveRecord or further.
	Open []int `json:"open,omitempty"`
	// Frame are the sorted hashes of texts that several samples have had. They are no news in any slot.
	Frame  []uint32 `json:"frame,omitempty"`
	Unseen *unseen  `json:"unseen,omitempty"`
	// Telling are the sorted hashes of sentences that have only been seen where the recipe is wrong.
	Telling []uint32 `json:"telling,omitempty"`
	// Facts are the currencies that notes have named, and how figures have stood to the numbers in the task's words.
	Facts []string `json:"facts,omitempty"`
}

type slot struct {
	// Says are the sorted hashes of its sentences, unless it is Varied.
	Says   []uint32 `json:"says,omitempty"`
	Varied bool     `json:"varied,omitempty"`
	// Steady is set while two samples or more have all had the same sentence in it.
	Steady bool `json:"steady,omitempty"`

	samples, surprises int
	late               bool // the first sample lacked it
}

// heeds reports whether a new sentence in the slot, which may be nil, could be news.
func (s *slot) heeds(n note) bool {
	return s == nil || !s.Varied && (s.Steady || n.marked || n.where == aboveRecord)
}

// How many samples may each bring a new slot before new slots stop counting, by where they stand.
var slotPatience = [...]int{aboveRecord: 16, byValue: 6, further: 5}

// How many different sentences a slot may have before they stop counting.
const (
	sentencePatience = 3
	noticePatience   = 6
)

// reach says what a page lacks that a note could supply.
type reach struct {
	// absent is set if a field is. unplaced is set too if that field has no place of its own,
	// having never been seen or only in a sentence, so that it could be anywhere.
	absent, unplaced bool
	listed           bool
}

func (fs *fields) reachOf(leaves []*leaf, verdicts []verdict) (r reach) {
	for i, l := range leaves {
		if f := fs.ByName[l.name]; f != nil && (verdicts[i].layout < 0 || verdicts[i].value == nil) {
			r.absent = true
			r.unplaced = r.unplaced || !slices.ContainsFunc(f.Layouts, func(lay *layout) bool { return lay.Trusted && lay.finders()[0].Says == "" })
		} else {
			r.listed = r.listed || l.isList()
		}
	}
	return r
}

func (r reach) takesIn(n note) bool {
	return !n.large && (n.where != further || n.marked || r.unplaced || r.listed && n.holdsList())
}

func (r reach) maySupply(n note) bool {
	return r.absent && n.where != further || r.listed && n.holdsList()
}

// fitSurroundings learns from observations of whole pages. One that the fields misread
// makes nothing familiar, since its notice may be why they do.
func fitSurroundings(leaves []*leaf, fs *fields, wholes []observation, unknown func(i int, l *leaf) bool) *surroundings {
	around := &surroundings{Slots: map[uint32]*slot{}}
	var usual, telling, seen []uint32
	var surprises [len(slotPatience)]int
	for i, o := range wholes {
		if o.retired {
			continue
		}
		var verdicts []verdict
		fs.read(leaves, o.scope, &verdicts)
		blank := !slices.ContainsFunc(leaves, func(l *leaf) bool { return l.of(o.want) != nil })
		right := !blank
		for at, l := range leaves {
			right = right && (unknown(i, l) || o.bearsOut(verdicts[at].value, l.of(o.want)))
		}
		notes := notesAround(verdicts, o.scope, nil)
		for _, n := range notes {
			if right {
				usual = append(usual, n.says)
			} else if blank || findsAll(verdicts) {
				telling = append(telling, n.says)
			}
		}
		if !right {
			continue
		}
		var texts []uint32
		for _, n := range notes {
			if texts = append(texts, hash(n.text)); !n.large && has(seen, hash(n.text)) {
				around.Frame = append(around.Frame, hash(n.text))
			}
		}
		first := len(around.Slots) == 0
		seen, around.Frame = union(seen, texts), union(around.Frame, nil)
		for where, surprised := range around.meet(notes, first, fs.reachOf(leaves, verdicts)) {
			if surprised && !first {
				surprises[where]++
			}
		}
		around.Unseen = around.Unseen.meet(fs.neverSeen(leaves), verdicts, o.scope)
		around.Facts = append(around.Facts, stakesOf(leaves, verdicts).facts(leaves, verdicts, notes)...)
	}
	for where, n := range surprises {
		if n >= slotPatience[where] {
			around.Open = append(around.Open, where)
		}
	}
	usual = union(usual, []uint32{0})
	around.Telling = slices.DeleteFunc(union(telling, nil), func(says uint32) bool { return has(usual, says) })
	around.Facts = slices.Compact(slices.Sorted(slices.Values(around.Facts)))
	return around
}

// meet makes one sample's notes familiar, and reports where it had new slots.
func (a *surroundings) meet(notes []note, first bool, r reach) (surprised [len(slotPatience)]bool) {
	counted := map[uint32]bool{}
	for _, n := range notes {
		s := a.Slots[n.slot]
		if s == nil {
			s, surprised[n.where] = &slot{late: !first}, surprised[n.where] || r.takesIn(n) && !has(a.Frame, hash(n.text))
			a.Slots[n.slot] = s
		}
		isNew := n.says != 0 && !has(s.Says, n.says)
		if !counted[n.slot] {
			counted[n.slot], s.Steady = true, n.says != 0 && !isNew && s.surprises == 0
			if s.samples++; isNew && s.samples > 1 {
				s.surprises++
			}
		}
		patience := sentencePatience
		// Above the record, a few sentences may take turns.
		wary := n.marked || n.where == aboveRecord && !n.own
		if wary {
			patience = noticePatience
		}
		// What differs among the first samples is the page's content, and no notice.
		if s.Varied = s.Varied || n.large || s.surprises >= patience-1 || s.surprises > 0 && s.samples <= hitsToTrust && !s.late && !wary; s.Varied {
			s.Says = nil
		} else if isNew {
			s.Says = union(s.Says, []uint32{n.says})
		}
	}
	return surprised
}

// stakes says which facts bear on a record: currencies if it may hold a price, and figures if its task sets limits.
type stakes struct {
	priced bool
	limits wish
}

func stakesOf(leaves []*leaf, verdicts []verdict) (st stakes) {
	for i, l := range leaves {
		st.priced = st.priced || l.isChoice() || l.isRecords() || l.shape.Kind == task.Number || isMoney(verdicts[i].text)
		if len(l.wish.limits) > len(st.limits.limits) && !l.isList() {
			st.limits = l.wish
		}
	}
	return st
}

// facts returns what must have been seen before, however much else varies.
func (st stakes) facts(leaves []*leaf, verdicts []verdict, notes []note) (facts []string) {
	appendSides := func(name, text string) {
		for _, f := range appendFigures(nil, name, text) {
			facts = append(facts, "a figure on this side of the task's own ("+f.slot+" "+st.limits.sides(f.value)+")")
		}
	}
	for _, n := range notes {
		if st.priced && n.text != "" {
			for _, code := range currenciesIn(n.text) {
				facts = append(facts, "the currency "+code)
			}
		}
		if st.limits.limits != nil && isFigure(n.text) {
			appendSides(signature(n.node), n.text)
		}
	}
	for i, l := range leaves {
		if st.limits.limits != nil && !l.isList() && isFigure(verdicts[i].text) {
			appendSides(l.name, verdicts[i].text)
		}
	}
	return facts
}

func (a *surroundings) newFact(facts []string) string {
	for _, fact := range facts {
		if a != nil && !slices.Contains(a.Facts, fact) {
			return fact
		}
	}
	return ""
}

// notice returns what is new around a record, or "". With aboutAll it may change the
// meaning of every field, and not only show one that seemed absent.
func (fs *fields) notice(leaves []*leaf, verdicts []verdict, s scope) (why string, aboutAll bool) {
	a := fs.Around
	if a == nil {
		return "", false
	}
	slots, st := a.Slots, stakesOf(leaves, verdicts)
	if st.priced || st.limits.limits != nil || len(a.Telling) > 0 {
		slots = nil
	}
	r, notes := fs.reachOf(leaves, verdicts), notesAround(verdicts, s, slots)
	if fact := a.newFact(st.facts(leaves, verdicts, notes)); fact != "" {
		return "the page is the first with " + fact, true
	}
	for _, n := range notes {
		known := a.Slots[n.slot]
		grave := n.marked || n.where == aboveRecord && n.says != 0
		switch {
		case has(a.Telling, n.says):
			grave = true
		case known != nil && (known.Varied || n.says == 0 || has(known.Says, n.says)):
			continue
		// Without a model to ask, a page fails only for what is likely to matter.
		case !r.takesIn(n), s.unaided && !grave && !r.maySupply(n):
			continue
		case known == nil && has(a.Frame, hash(n.text)):
			continue
		case known == nil:
			oneMore := n.twin > 0 && a.Slots[n.slot-n.twin] != nil && a.Slots[n.slot-n.twin].Varied
			if slices.Contains(a.Open, n.where) && !n.marked || oneMore && !grave && !r.unplaced {
				continue
			}
		case !known.Steady && (s.unaided || !grave):
			continue
		}
		if why == "" || grave {
			why = fmt.Sprintf("something new stands near the record: %s says %s", describe(n.node), quote(n.text))
		}
		if grave {
			return why, true
		}
	}
	if why == "" {
		why = a.Unseen.objection(fs.neverSeen(leaves), verdicts, s)
	}
	return why, false
}

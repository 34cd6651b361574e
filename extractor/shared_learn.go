package extractor

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// The bounds of a shared recipe. What has counted least, and longest ago, goes first.
const (
	maxSharedLocators = 768 // over all fields
	minSharedLocators = 32  // for each field
	maxLocatorSigns   = 48
	maxProposals      = 16 // of one page for one field
	maxRecent         = 512
)

// A Lesson is a page of some site with its values.
type Lesson struct {
	Site string
	Page *Surface
	// Data is nil if the page holds no record.
	Data any
	// Example is set if a person gave the values, whose lists may stop early.
	Example bool
}

// LearnShared returns a shared recipe, which may be nil, with one more lesson. It also returns the trusted locators
// that were wrong on that page, each as the Field, Shared and Unusual of the evidence that is now in doubt.
func (x *Extractor) LearnShared(r *Recipe, lesson Lesson) (_ *Recipe, failed []Evidence) {
	if x.isEmpty(lesson.Data) {
		// Any page has a heading. Locators are at fault only if they would have made a whole record of it.
		if reading, doubt := x.ReplayShared(r, lesson.Page); doubt == nil {
			return r.Distrusting(reading.Evidence), RestingOn(reading.Evidence)
		}
		return r, nil
	}
	sh := r.shared().clone()
	sh.Lessons++
	t := tallying{Lesson: lesson, number: sh.Lessons, confirms: sh.note(lesson)}
	matches := make([][]sharedMatch, len(x.leaves))
	for i, l := range x.leaves {
		want := l.of(lesson.Data)
		for _, c := range lesson.Page.propose(l, want) {
			if !slices.ContainsFunc(sh.Fields[l.name], func(loc sharedLocator) bool { return loc.convention == c }) {
				sh.Fields[l.name] = append(sh.Fields[l.name], sharedLocator{convention: c})
			}
		}
		matches[i], t.values = lesson.Page.sightAll(l, sh.Fields[l.name]), append(t.values, want)
	}
	for i, l := range x.leaves {
		locators := sh.Fields[l.name]
		for j, g := range matches[i] {
			loc := &locators[j]
			if loc.Kind == byAbsence {
				g = lesson.Page.sightAbsence(l, t.nodesBesides(i, matches))
				g.found = !anyFound(matches[i], locators)
			}
			if t.count(loc, g, i) {
				failed = append(failed, Evidence{Field: l.name, Shared: loc.String(), Unusual: len(g.signs) > 0})
			}
		}
		sh.Fields[l.name] = worthiest(locators, max(minSharedLocators, maxSharedLocators/len(x.leaves)))
	}
	return &Recipe{recipe{Format: recipeFormat, Shared: sh}}, failed
}

// TeachShared is LearnShared for people's examples, and never returns nil. overturned is set if the new recipe reads the
// page of a discarded example otherwise than that had it, so that all earlier results are in doubt.
func (x *Extractor) TeachShared(r *Recipe, examples, discarded []Sample) (_ *Recipe, failed []Evidence, overturned bool) {
	r = &Recipe{recipe{Format: recipeFormat, Shared: r.shared()}}
	for _, s := range examples {
		page := cmp.Or(s.Rendered, s.Raw)
		var wrong []Evidence
		r, wrong = x.LearnShared(r, Lesson{task.Host(page.URL()), NewSurface(page), s.Data, true})
		failed = append(failed, wrong...)
	}
	return r, failed, slices.ContainsFunc(discarded, func(s Sample) bool {
		reading, doubt := x.ReplayShared(r, NewSurface(cmp.Or(s.Rendered, s.Raw)))
		return doubt == nil && slices.ContainsFunc(x.leaves, func(l *leaf) bool {
			return !similar(l.of(reading.Data), l.of(s.Data)) && !beginsWith(l.of(reading.Data), l.of(s.Data))
		})
	})
}

// RestingOn returns what all evidence from the same shared locators has in common.
func RestingOn(evidence []Evidence) (named []Evidence) {
	for _, e := range evidence {
		for _, name := range append([]string{e.Shared}, e.Seconded...) {
			named = append(named, Evidence{Field: e.Field, Shared: name})
		}
	}
	return named
}

// note remembers a lesson's site and record, and reports whether both are new.
func (sh *sharedRecipe) note(lesson Lesson) bool {
	record, _ := json.Marshal(lesson.Data) // it holds only what JSON gave
	host := lesson.Site[strings.LastIndexByte(lesson.Site, '/')+1:]
	hashes := []uint32{dom.Hash(strings.TrimPrefix(host, "www.")), dom.Hash(record)}
	if slices.Contains(sh.Recent, hashes[0]) || slices.Contains(sh.Recent, hashes[1]) {
		return false
	}
	sh.Recent = append(sh.Recent[max(0, len(sh.Recent)+len(hashes)-maxRecent):], hashes...)
	return true
}

// tallying is one lesson, as it is counted for or against each locator.
type tallying struct {
	Lesson
	number int
	// confirms is set for a new site and record. Of any other, only a wrong value that would have been stored counts.
	confirms bool
	values   []any // by leaf
}

// count reports whether the locator would have given a wrong value.
func (t *tallying) count(loc *sharedLocator, g sharedMatch, leaf int) (failed bool) {
	want, record := t.values[leaf], slices.Clone(t.values)
	if record[leaf] = g.value; !g.usable() || t.Page.leftOut(g, record) != "" {
		return false
	}
	hit := equal(g.value, want)
	answers := loc.objection(g) == "" && g.dispute == ""
	if !t.confirms && (hit || !answers) || !hit && (similar(g.value, want) || t.Example && beginsWith(g.value, want)) {
		return false
	}
	loc.Signs = maps.Clone(loc.Signs)
	switch unfamiliar := loc.unfamiliar(g); {
	case hit:
		loc.tally = t.hit(loc.tally)
		for _, sign := range g.signs {
			put(&loc.Signs, sign, t.hit(loc.Signs[sign]))
		}
	case g.dispute != "" && (len(unfamiliar) == 0 || g.signs[0] == ":alone"):
		loc.Overruled++
	case len(unfamiliar) > 0: // it would not have answered
		t.blame(loc, unfamiliar)
	case len(g.signs) > 0: // nothing speaks against it where there are none
		failed = loc.trusted()
		for _, sign := range g.signs {
			loc.Signs[sign] = t.miss(loc.Signs[sign])
		}
	default:
		failed, loc.tally = loc.trusted(), t.miss(loc.tally)
	}
	if extra := len(loc.Signs) - maxLocatorSigns; extra > 0 {
		byWorth := func(a, b string) int { return cmp.Or(loc.Signs[a].worth()-loc.Signs[b].worth(), cmp.Compare(a, b)) }
		for _, sign := range slices.SortedFunc(maps.Keys(loc.Signs), byWorth)[:extra] {
			delete(loc.Signs, sign)
		}
	}
	if text, ok := want.(string); ok && hit && strings.Contains(text, "\n") {
		loc.Lines = true
	}
	return failed
}

func (t *tallying) hit(to tally) tally { return tally{to.Hits + 1, to.Run + 1, to.Misses, t.number} }

func (t *tallying) miss(to tally) tally { return tally{to.Hits, 0, to.Misses + 1, t.number} }

// blame counts a miss against the signs that have had one before, or against the only one. If it could be any of
// several, each must be confirmed anew.
func (t *tallying) blame(loc *sharedLocator, signs []string) {
	if len(signs) > 1 {
		signs = except(signs, func(sign string) bool { return sign == ":alone" })
	}
	known := except(signs, func(sign string) bool { return loc.Signs[sign].Misses == 0 })
	for _, sign := range signs {
		switch record := loc.Signs[sign]; {
		case record.Misses > 0 || len(signs) == 1:
			put(&loc.Signs, sign, t.miss(record))
		case len(known) == 0:
			delete(loc.Signs, sign)
		}
	}
}

func beginsWith(list, start any) bool {
	all, _ := list.([]any)
	first, _ := start.([]any)
	return len(first) > 0 && len(first) < len(all) && similar(all[:len(first)], first)
}

// nodesBesides returns where the values of the other leaves were found.
func (t *tallying) nodesBesides(leaf int, matches [][]sharedMatch) (nodes []dom.Node) {
	for i, all := range matches {
		at := slices.IndexFunc(all, func(g sharedMatch) bool { return g.usable() && similar(g.value, t.values[i]) })
		if i != leaf && at >= 0 {
			nodes = append(nodes, all[at].nodes...)
		}
	}
	return nodes
}

func anyFound(all []sharedMatch, locators []sharedLocator) bool {
	for i, g := range all {
		if g.found && locators[i].Kind != byAbsence {
			return true
		}
	}
	return false
}

// worth lets what has counted often, for or against, stay for longer after it last did.
func (t tally) worth() int {
	const lessonsPerCount, maxCount = 100, 50
	return t.Last + lessonsPerCount*min(t.Hits+2*t.Misses, maxCount)
}

func worthiest(locators []sharedLocator, n int) []sharedLocator {
	locators = slices.DeleteFunc(locators, func(loc sharedLocator) bool { return loc.Last == 0 })
	slices.SortStableFunc(locators, func(a, b sharedLocator) int { return b.worth() - a.worth() })
	return locators[:min(len(locators), n)]
}

// propose returns the conventions that give a value on the page.
func (s *Surface) propose(l *leaf, want any) (proposed []convention) {
	if want == nil {
		return []convention{{Kind: byAbsence}}
	}
	if l.isChoice() {
		means, _ := json.Marshal(want) // it holds only what JSON gave
		if words, _ := s.wordsAbout(l); words != "" {
			return []convention{{Kind: byWords, Name: words, As: string(means)}}
		}
		return nil
	}
	first := asList(want)[0]
	as := conversionOf(l.value, first)
	var tried []convention
	for _, path := range slices.Sorted(maps.Keys(s.claims)) {
		if similar(claimed(s.claims[path][0], as), first) {
			tried = append(tried, convention{Kind: byData, Name: path, As: as})
		}
	}
	witnesses := s.witnesses(first, as)
	for _, w := range witnesses[:min(len(witnesses), maxProposals)] {
		for _, c := range s.conventionsAt(w.node, l.isList()) {
			c.As = as
			tried = appendNew(tried, c)
		}
	}
	for _, c := range tried {
		if g := s.sight(l, c); g.usable() && equal(g.value, want) && len(proposed) < maxProposals {
			proposed = append(proposed, c)
		}
	}
	return proposed
}

// conversionOf returns the code of the conversion that a value has been through.
func conversionOf(shape *task.Shape, value any) string {
	text, isText := value.(string)
	switch {
	case !isText:
		return asNumber
	case strings.HasPrefix(text, "http") && isAddress(text) && !strings.Contains(text, " "):
		return asURL
	case shape.Format == "date-time":
		return asTime
	case claimed(text, asDate) == text:
		return asDate
	}
	return ""
}

// conventionsAt returns the marks of the elements that hold just a node's words and, for a list, of those around it.
func (s *Surface) conventionsAt(n dom.Node, list bool) (found []convention) {
	const levelsAround = 4
	same := s.sameWords(n)
	for _, element := range same {
		found = append(found, s.marksOf[element]...)
	}
	if !list {
		return found
	}
	item := s.itemAt(n)
	for up := 1; up <= levelsAround && !item.IsText(); up++ {
		for _, c := range s.marksOf[ancestor(item, up)] {
			c.Item = item.Tag()
			found = append(found, c)
		}
	}
	return found
}

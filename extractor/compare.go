package extractor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Differences describes each field in which two records differ by more than the case, spacing and punctuation of words.
func (x *Extractor) Differences(a, b any) (differences []string) {
	for _, l := range x.leaves {
		if first, second := l.of(a), l.of(b); !similar(first, second) {
			differences = append(differences, describeDifference(l.name, first, second))
		}
	}
	return differences
}

// Differing names the fields that Differences describes.
func (x *Extractor) Differing(a, b any) (fields []string) {
	for _, l := range x.leaves {
		if !similar(l.of(a), l.of(b)) {
			fields = append(fields, l.name)
		}
	}
	return fields
}

func describeDifference(name string, a, b any) string {
	first, _ := a.([]any)
	second, _ := b.([]any)
	if len(first) != len(second) {
		return fmt.Sprintf("%s: %d items, not %d", name, len(second), len(first))
	}
	for i := range first {
		if !similar(first[i], second[i]) {
			return describeDifference(fmt.Sprintf("%s[%d]", name, i), first[i], second[i])
		}
	}
	return fmt.Sprintf("%s: %s, not %s", name, quote(b), quote(a))
}

// Contradicts reports whether a sample disagrees with what a trusted layout reads on its page. The recipe may then have
// been wrong before, on pages that raised no doubt.
func (x *Extractor) Contradicts(r *Recipe, s Sample) bool {
	raw := s.Rendered == nil
	fs, results := x.nearest(r, x.scopeOf(s.page(raw)), raw)
	for i, l := range x.leaves {
		got := results[i]
		differs := fs != nil && !x.isEmpty(s.Data) && got.state != missing && !similar(got.value, l.of(s.Data))
		if differs && (got.layout < 0 || fs.trusts(l, got.layout)) {
			return true
		}
	}
	return false
}

func (fs *fields) trusts(l *leaf, layout int) bool {
	if fs.Paths != nil {
		return fs.Paths.Fields[l.name].Rules[layout].trusted()
	}
	return fs.ByName[l.name].Layouts[layout].Trusted
}

// Regressions names the fields of a page that the earlier recipe was sure of, and that the later one reads otherwise,
// or in two ways.
func (x *Extractor) Regressions(earlier, later *Recipe, page *dom.Page, raw bool) (fields []string) {
	was, doubt := x.Replay(earlier, page, raw)
	if doubt != nil || was.Data == nil {
		return nil
	}
	if now, doubt := x.Replay(later, page, raw); doubt == nil {
		return x.Differing(was.Data, now.Data)
	}
	fs, results := x.nearest(later, x.scopeOf(page), raw)
	for i, l := range x.leaves {
		if got := results[i]; fs != nil &&
			(got.conflict || got.state == found && got.value != nil && !similar(got.value, l.of(was.Data))) {
			fields = append(fields, l.name)
		}
	}
	return fields
}

// Only returns the sample with every field but the given ones marked as unknown.
func (x *Extractor) Only(s Sample, fields []string) Sample {
	s.Unknown = slices.Clip(s.Unknown)
	for _, l := range x.leaves {
		if !slices.Contains(fields, l.name) {
			s.Unknown = append(s.Unknown, l.name)
		}
	}
	return s
}

// DayMonthSwapped returns the values of a page that the recipe can read only if day and month have changed places, with
// the fields that this is about. For any other page it returns nil.
func (x *Extractor) DayMonthSwapped(r *Recipe, page *dom.Page, raw bool) (data any, fields []string) {
	families := slices.Collect(r.families())
	_, doubt := x.readFamilies(families, x.scopeOf(page), raw)
	if doubt == nil || doubt.guess == nil {
		return nil, nil
	}
	s := x.scopeOf(page)
	s.swapDayMonth = true
	reading, still := x.readFamilies(families, s, raw)
	if still != nil {
		return nil, nil
	}
	return reading.Data, x.Differing(doubt.guess, reading.Data)
}

// Reproduces reports whether a recipe reads a sample's values from its page, with or without a doubt.
func (x *Extractor) Reproduces(r *Recipe, s Sample) bool {
	if x.isEmpty(s.Data) {
		return true
	}
	raw := s.Rendered == nil
	_, results := x.nearest(r, x.scopeOf(s.page(raw)), raw)
	for i, l := range x.leaves {
		if !slices.Contains(s.Unknown, l.name) &&
			!(confidence{partial: s.Origin == FromExample}).confirms(results[i].value, l.of(s.Data)) {
			return false
		}
	}
	return true
}

// Review takes an example whose page has been loaded again, with its values as Ground left them, and marks as unknown
// the fields that it can no longer teach. Such a value is gone, or may be there as what it was: yesterday's price can
// be today's crossed-out one. It reports false if nothing is left to teach.
func (x *Extractor) Review(r *Recipe, example Sample) (Sample, bool) {
	raw := example.Rendered == nil
	data, s, teaches := example.Data, x.scopeOf(example.page(raw)), false
	fs, guesses := x.nearest(r, s, raw)
	if example.dataPage() != nil {
		return x.reviewData(fs, guesses, example)
	}
	if fs != nil {
		if fs.Context.newFact(relevanceOf(x.leaves, guesses).facts(x.leaves, guesses, blocksAround(guesses, s, nil))) != "" {
			return example, false // its values may stand as they were, and mean something else
		}
		notice, _ := fs.contextDoubt(x.leaves, guesses, s)
		teaches = notice != ""
	}
	for i, got := range guesses {
		l := x.leaves[i]
		want, shape := firstValue(l, l.of(data))
		var stale bool
		switch {
		case hasInvented(l.of(data)):
			stale = true
		case got.state == found && got.doubt == "" && got.layout >= 0:
			stale = !equal(got.value, l.of(data))
		case want == nil:
			stale = got.value != nil
		case l.isChoice():
			stale = !choiceStillHolds(fs, l, want, s)
		default:
			occurrences := occurrencesOf(l, shape, want, s)
			stale = len(occurrences) == 0 || !isWords(want) &&
				(hasNewLookalike(fs, l, occurrences[0], s) ||
					slices.ContainsFunc(occurrences, func(occ occurrence) bool { return looksSuperseded(occ.node, s) }))
		}
		if stale {
			example.Unknown, example.Data = append(example.Unknown, l.name), withValue(example.Data, l.path, nil)
		}
		teaches = teaches || !stale && (got.doubt != "" || got.layout < 0)
	}
	return example, teaches && len(example.Unknown) < len(x.leaves)
}

// choiceStillHolds reports whether the page has words that are known to mean a boolean's or an enum's value, and none
// that mean another.
func choiceStillHolds(fs *fields, l *leaf, want any, s scope) bool {
	meanings := map[string]any{}
	for _, loc := range fs.locationsOf(l) {
		for words, value := range loc.Parsers[0].Words {
			meanings[fold(words)] = value
		}
	}
	says, denies := false, false
	visitWords(s, func(n dom.Node, from textSource) {
		text := from.text(n)
		value, known := meanings[fold(wordsKey(text))]
		says = says || known && equal(value, want) || keywordStrength(l, text, n, observation{scope: s, want: want}) == explicit
		denies = denies || known && !equal(value, want)
	})
	return says && !denies
}

// hasNewLookalike reports whether a number that the recipe still finds has more like it nearby than it ever had.
func hasNewLookalike(fs *fields, l *leaf, occ occurrence, s scope) bool {
	got := match{nodes: []dom.Node{occ.node}, text: occ.source.text(occ.node)}
	return slices.ContainsFunc(fs.locationsOf(l), func(loc *location) bool {
		return loc.read(l, s).state != missing && !loc.Weak &&
			slices.ContainsFunc(featuresOf(l, loc, got, s), func(f feature) bool {
				return f.kind == lookalikesFeature && !loc.knows(f)
			})
	})
}

var supersededWords = strings.Fields(`was old former previous before regular original list rrp msrp uvp statt compare
	strike strikethrough crossed`)

// looksSuperseded reports whether n is marked as a value that no longer holds.
func looksSuperseded(n dom.Node, s scope) bool {
	marks := labelOf(n, s) + " " + n.Attr("class") + " " + n.Parent().Attr("class") + " " + shorten(n.Text(), maxLabelLen)
	isSuperseded := func(word string) bool { return slices.Contains(supersededWords, word) }
	return n.Struck() || anyOf(strings.FieldsFuncSeq(strings.ToLower(marks), notWordRune), isSuperseded)
}

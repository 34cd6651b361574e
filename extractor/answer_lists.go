package extractor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rote/rote/dom"
)

// minShortList is the fewest plain values that a list cut short is taken to have. Fewer are more often a choice among
// similar elements.
const minShortList = 10

// Shortfall is a list that the page seems to go on with after an answer ends.
type Shortfall struct {
	Field         string
	Given, OnPage int
	// Next is the first item that the answer lacks, and Last the page's last.
	Next, Last dom.Node
}

// Shortfall returns the first list in data that is only the start of a run of similar elements, or nil.
func (x *Extractor) Shortfall(page *dom.Page, data any) *Shortfall {
	for _, l := range x.leaves {
		list, _ := l.of(data).([]any)
		if len(list) == 0 || !l.isRecords() && len(list) < minShortList {
			continue
		}
		keys := shortestRun(page, l, data)
		// A model does not stop early on so few, so the task has left the rest out.
		if l.intent.filters && len(keys) < 2*minShortList {
			continue
		}
		if len(keys) > len(list) && (page.IsData() || !startsNewList(keys, len(list))) &&
			!x.otherListBetween(l, data, keys[len(list)-1], keys[len(list)]) {
			return &Shortfall{l.name, len(list), len(keys), itemAt(keys, len(list)), itemAt(keys, len(keys)-1)}
		}
	}
	return nil
}

// otherListBetween reports whether another of data's lists begins after one node, and no later than a second. The
// list of l has then ended, however much the page goes on in its markup.
func (x *Extractor) otherListBetween(l *leaf, data any, last, next dom.Node) bool {
	const maxItemSize = 50 // nodes
	return slices.ContainsFunc(x.leaves, func(other *leaf) bool {
		items, _ := other.of(data).([]any)
		if other == l || other.isRecords() || len(items) < 2 {
			return false
		}
		return anyOf(commonAncestor([]dom.Node{last, next}).All(), func(n dom.Node) bool {
			return last.Order()+last.Size() <= n.Order() && n.Order() <= next.Order() && !n.Hidden() &&
				n.Size() <= maxItemSize && similar(items[0], n.Text())
		})
	})
}

// shortestRun returns a node for each item of the run that a leaf's list in data is the start of.
func shortestRun(page *dom.Page, l *leaf, data any) (keys []dom.Node) {
	if page.IsData() {
		return dataItems(page, l, data)
	}
	all := listStart(page, l, data)
	var best *candidate
	for _, c := range runsFor(l, all) {
		if found := c.keys(all, 0); !c.positional() && !c.Data && (best == nil || len(found) < len(keys)) {
			best, keys = c, found
		}
	}
	return keys
}

// startsNewList reports whether keys[i] is so far from the key before it that it begins another list.
func startsNewList(keys []dom.Node, i int) bool {
	const times = 10
	gap, usual := keys[i].Order()-keys[i-1].Order(), (keys[i-1].Order()-keys[0].Order())/max(i-1, 1)
	return gap > maxValueSize/times && gap > times*usual
}

// itemAt returns the largest element that holds keys[i] and not the key before it.
func itemAt(keys []dom.Node, i int) dom.Node {
	item := keys[i]
	for !item.Parent().Contains(keys[i-1]) {
		item = item.Parent()
	}
	return item
}

func listStart(page *dom.Page, l *leaf, data any) []observation {
	onlyStart := confidence{partial: true, example: true}
	return []observation{{scope: pageScope(page), want: l.of(data), record: data, confidence: onlyStart}}
}

// Complete learns each list in data from the items given, and reads the rest of it from the page. It fails if any item
// is unlike those given.
func (x *Extractor) Complete(page *dom.Page, a Answer) (Answer, bool) {
	short := x.Shortfall(page, a.Data)
	if short == nil {
		return a, false
	}
	l := x.leaves[slices.IndexFunc(x.leaves, func(l *leaf) bool { return l.name == short.Field })]
	if page.IsData() {
		list, ok := completeData(page, l, a.Data)
		if ok = ok && len(list) == short.OnPage; ok {
			a.Data = withValue(a.Data, l.path, list)
		}
		return a, ok
	}
	all := listStart(page, l, a.Data)
	all[0].scope.noModel = true
	f := fitField(l, all)
	got := f.read(l, all[0].scope)
	list, _ := got.value.([]any)
	if got.doubt != "" || len(list) != short.OnPage {
		return a, false
	}
	a.Data = withValue(a.Data, l.path, f.withBreaks(got, f.Breaks))
	return a, true
}

// Join makes one answer of those about an earlier and a later part of a page. Lists are joined, less the items that
// both parts showed or that the page only mentions again. Of a single value, the earlier is kept.
func (x *Extractor) Join(page *dom.Page, earlier, later Answer) Answer {
	if earlier.Empty() && !later.Empty() || earlier.Data == nil {
		return later
	}
	joined := Answer{Data: earlier.Data, Quotes: map[string]string{}}
	maps.Copy(joined.Quotes, later.Quotes)
	maps.Copy(joined.Quotes, earlier.Quotes)
	for _, l := range x.leaves {
		first, second := l.of(earlier.Data), l.of(later.Data)
		if first == nil && second != nil {
			joined.Data = withValue(joined.Data, l.path, second)
		} else if second != nil && l.isList() {
			joined.Data = withValue(joined.Data, l.path, overlay(first.([]any), second.([]any)))
			joined.Data = withoutMentions(page, l, joined.Data, len(first.([]any)))
		}
	}
	return joined
}

// withoutMentions drops the items of a list, past its first few, that repeat one of those few. They stay if the page
// lists them all in one run of similar elements, as a ledger may list one sum twice.
func withoutMentions(page *dom.Page, l *leaf, data any, few int) any {
	list := l.of(data).([]any)
	earlier := map[string]bool{}
	for _, item := range list[:few] {
		earlier[fold(fmt.Sprint(item))] = true
	}
	later := except(list[few:], func(item any) bool {
		return earlier[fold(fmt.Sprint(item))] &&
			slices.ContainsFunc(list[:few], func(other any) bool { return similar(item, other) })
	})
	if few+len(later) == len(list) || page.IsData() {
		return data
	}
	all := listStart(page, l, data)
	if slices.ContainsFunc(runsFor(l, all), func(c *candidate) bool {
		keys := c.keys(all, 0)
		return areLike(itemsAround(keys)) && !startsNewList(keys, few)
	}) {
		return data
	}
	return withValue(data, l.path, slices.Concat(list[:few], later))
}

// runsFor returns the locators that find an observation's list, or a longer one that starts with it.
func runsFor(l *leaf, all []observation) []*candidate {
	if l.isRecords() {
		return keyCandidates(l, all)
	}
	p := &pool{leaf: l, all: all}
	p.gather()
	return slices.DeleteFunc(p.candidates, func(c *candidate) bool { return c.parser.Split != "" })
}

// overlay appends b to a, less the longest start of b that a ends with. A record that the cut between two parts left
// incomplete is filled from its twin.
func overlay(a, b []any) []any {
	for n := min(len(a), len(b)); n > 0; n-- {
		if tail := a[len(a)-n:]; slices.EqualFunc(tail, b[:n], compatible) {
			joined := slices.Concat(a, b[n:])
			for i, item := range tail {
				joined[len(a)-n+i] = fill(item, b[i])
			}
			return joined
		}
	}
	return slices.Concat(a, b)
}

// compatible reports whether two items agree on something and differ on nothing.
func compatible(a, b any) bool {
	first, ok := a.(map[string]any)
	second, _ := b.(map[string]any)
	if !ok {
		return similar(a, b)
	}
	agree := false
	for name, v := range first {
		if !isVoid(v) && !isVoid(second[name]) {
			if agree = similar(v, second[name]); !agree {
				return false
			}
		}
	}
	return agree
}

func fill(a, b any) any {
	record, ok := a.(map[string]any)
	if !ok {
		return a
	}
	record = maps.Clone(record)
	for name, v := range b.(map[string]any) {
		if isVoid(record[name]) {
			record[name] = v
		}
	}
	return record
}

// Lacks reports whether data has a single value missing, which a later part of the page might hold.
func (x *Extractor) Lacks(data any) bool {
	return slices.ContainsFunc(x.leaves, func(l *leaf) bool { return l.of(data) == nil })
}

// HasList reports whether the task asks for a list.
func (x *Extractor) HasList() bool { return slices.ContainsFunc(x.leaves, (*leaf).isList) }

// HasRecords reports whether the task asks for a list of records.
func (x *Extractor) HasRecords() bool { return slices.ContainsFunc(x.leaves, (*leaf).isRecords) }

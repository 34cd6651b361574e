package extractor

import (
	"maps"
	"strings"

	"github.com/rote/rote/dom"
)

// Suspect reports whether an answer is worth a second opinion: it differs from
// what the recipe reads in a familiar place, or gives only a part of a text. That
// a page holds no record is doubted only if the recipe finds every field on it.
func (x *Extractor) Suspect(r *Recipe, page *dom.Page, raw bool, a Answer) bool {
	s := x.scopeOf(page)
	fs, guesses := x.nearest(r, s, raw)
	if fs == nil || a.Empty() && !findsAll(guesses) {
		return false
	}
	notice, _ := fs.notice(x.leaves, guesses, s)
	for i, got := range guesses {
		want := x.leaves[i].of(a.Data)
		// Where the task chooses by value, another choice than the recipe's is to be expected.
		familiar := !got.strange && notice == "" && !x.leaves[i].wish.filters
		if got.state == found && got.value != nil && !alike(got.value, want) && (familiar || isFragment(want, got.value)) {
			return true
		}
	}
	return false
}

// isFragment reports whether part is whole with words left out somewhere.
func isFragment(part, whole any) bool {
	switch part := part.(type) {
	case string:
		whole, ok := whole.(string)
		return ok && part != whole && strings.Contains(whole, part)
	case []any:
		whole, _ := whole.([]any)
		for i := range min(len(part), len(whole)) {
			if isFragment(part[i], whole[i]) {
				return true
			}
		}
	case map[string]any:
		whole, _ := whole.(map[string]any)
		for name, v := range part {
			if isFragment(v, whole[name]) {
				return true
			}
		}
	}
	return false
}

// Settle makes one answer of two about the same page. Where they differ, it
// takes the value that the page holds, then the one that the recipe reads, then
// the fuller one, then the second.
func (x *Extractor) Settle(r *Recipe, page *dom.Page, raw bool, first, second Answer) Answer {
	values := make([]any, len(x.leaves))
	_, guesses := x.nearest(r, x.scopeOf(page), raw)
	for i, got := range guesses {
		values[i] = got.value
	}
	guess, _ := assemble(x.shape, values)
	quotes := map[string]string{}
	maps.Copy(quotes, first.Quotes)
	maps.Copy(quotes, second.Quotes)
	if second.Empty() && len(first.Invented()) > 0 {
		return second
	}
	return Answer{Data: settle(first.Data, second.Data, guess), Quotes: quotes}
}

func settle(a, b, guess any) any {
	switch first := a.(type) {
	case invented:
		return b
	case map[string]any:
		second, ok := b.(map[string]any)
		if !ok {
			break
		}
		guessed, _ := guess.(map[string]any)
		record := maps.Clone(second)
		for name, v := range first {
			if v = settle(v, second[name], guessed[name]); v != nil {
				record[name] = v
			}
		}
		return record
	case []any:
		second, _ := b.([]any)
		if len(first) != len(second) {
			break
		}
		guessed, _ := guess.([]any)
		list := make([]any, len(first))
		for i := range list {
			var item any
			if len(guessed) == len(list) {
				item = guessed[i]
			}
			list[i] = settle(first[i], second[i], item)
		}
		return list
	}
	switch inventedA, inventedB := appendInvented(nil, "", a) != nil, appendInvented(nil, "", b) != nil; {
	case inventedA:
		return b
	case inventedB:
		return a
	case guess != nil && same(b, guess):
		return b
	case guess != nil && same(a, guess), isFragment(b, a):
		return a
	}
	return b
}

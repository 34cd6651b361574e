package extractor

import (
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Suspect reports whether the model should be asked again: its answer differs from what the recipe reads where nothing
// is new, or gives only a part of a text. That a page holds no record is suspect only if the recipe finds every field
// on it.
func (x *Extractor) Suspect(r *Recipe, page *dom.Page, raw bool, a Answer) bool {
	s := x.scopeOf(page)
	fs, guesses := x.nearest(r, s, raw)
	if fs == nil || a.Empty() && !findsAll(guesses) {
		return false
	}
	notice, _ := fs.contextDoubt(x.leaves, guesses, s)
	for i, got := range guesses {
		want := x.leaves[i].of(a.Data)
		// Where the task chooses by value, another choice than the recipe's is to be expected.
		familiar := !got.novel && notice == "" && !x.leaves[i].intent.filters
		if got.state == found && got.value != nil && !similar(got.value, want) && (familiar || isFragment(want, got.value)) {
			return true
		}
	}
	return false
}

// Guesses returns, by field, what the recipe reads on a page, sure or not. A field is left out if the recipe has no
// guess, or is not sure that it is absent.
func (x *Extractor) Guesses(r *Recipe, page *dom.Page, raw bool) map[string]any {
	guesses := map[string]any{}
	fs, results := x.nearest(r, x.scopeOf(page), raw)
	for i, got := range results {
		guessed := got.state == found && got.layout >= 0 && !isVoid(got.value)
		if fs != nil && !x.leaves[i].intent.filters && (guessed || got.doubt == "") {
			guesses[x.leaves[i].name] = got.value
		}
	}
	return guesses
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
		return anyOf(maps.Keys(part), func(name string) bool { return isFragment(part[name], whole[name]) })
	}
	return false
}

// Reconcile makes one answer of two about the same page. Where they differ, it takes the value that the page holds,
// then the one that the recipe reads, then the fuller one, then the second.
func (x *Extractor) Reconcile(r *Recipe, page *dom.Page, raw bool, first, second Answer) Answer {
	values := make([]any, len(x.leaves))
	_, guesses := x.nearest(r, x.scopeOf(page), raw)
	for i, got := range guesses {
		values[i] = got.value
	}
	guess, _ := x.shape.Assemble(values)
	quotes := map[string]string{}
	maps.Copy(quotes, first.Quotes)
	maps.Copy(quotes, second.Quotes)
	if second.Empty() && len(first.Invented()) > 0 {
		return second
	}
	return Answer{Data: reconcile(first.Data, second.Data, guess), Quotes: quotes}
}

func reconcile(a, b, guess any) any {
	switch first := a.(type) {
	case map[string]any:
		second, ok := b.(map[string]any)
		if !ok {
			break
		}
		guessed, _ := guess.(map[string]any)
		record := maps.Clone(second)
		for name, v := range first {
			if v = reconcile(v, second[name], guessed[name]); v != nil {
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
		if len(guessed) != len(list) {
			guessed = make([]any, len(list))
		}
		for i := range list {
			list[i] = reconcile(first[i], second[i], guessed[i])
		}
		return list
	}
	switch {
	case hasInvented(a), !hasInvented(b) && guess != nil && equal(b, guess):
		return b
	case hasInvented(b), guess != nil && equal(a, guess), isFragment(b, a):
		return a
	}
	return b
}

// A Mistake is a value that a person has corrected.
type Mistake struct {
	// Field is the path to the value, as in Evidence.
	Field string `json:"field"`
	// Element is where the wrong value came from. It is empty if no value was found.
	Element string `json:"element,omitempty"`
	// Was and Right are the two values, shortened and quoted.
	Was   string `json:"was"`
	Right string `json:"right"`
}

// Mistakes lists the fields in which a page's data was not right, each once and without its Element.
func Mistakes(was, right any) []Mistake { return appendMistakes(nil, "", was, right) }

func appendMistakes(all []Mistake, field string, was, right any) []Mistake {
	wasList, _ := was.([]any)
	rightList, _ := right.([]any)
	wasRecord, _ := was.(map[string]any)
	rightRecord, _ := right.(map[string]any)
	isRecord := func(item any) bool { _, is := item.(map[string]any); return is }
	switch {
	case equal(was, right):
	case wasRecord != nil || rightRecord != nil:
		for _, name := range union(slices.AppendSeq(slices.Collect(maps.Keys(wasRecord)), maps.Keys(rightRecord))) {
			all = appendMistakes(all, strings.TrimPrefix(field+"."+name, "."), wasRecord[name], rightRecord[name])
		}
	case len(wasList) == len(rightList) && slices.ContainsFunc(rightList, isRecord):
		for i := range rightList {
			all = appendMistakes(all, field+"[]", wasList[i], rightList[i])
		}
	case !slices.ContainsFunc(all, func(m Mistake) bool { return m.Field == field }):
		all = append(all, Mistake{Field: field, Was: quote(was), Right: quote(right)})
	}
	return all
}

// Overrule puts what the recipe reads in place of each value with which the model repeats a mistake: one from the same
// element or, in a list, of the same field. Any other value stands, so an audit can still fail on a corrected field.
func (x *Extractor) Overrule(r *Recipe, page *dom.Page, raw bool, a Answer, mistakes []Mistake) Answer {
	if len(mistakes) == 0 || a.Data == nil {
		return a
	}
	_, guesses := x.nearest(r, x.scopeOf(page), raw)
	for i, got := range guesses {
		l := x.leaves[i]
		if got.state != found && got.doubt != "" || got.state == missing && got.layout >= 0 || similar(got.value, l.of(a.Data)) {
			continue
		}
		for _, m := range mistakes {
			if inner, within := strings.CutPrefix(m.Field, l.name+"[]"); within {
				a.Data = withValue(a.Data, l.path, withField(l.of(a.Data), got.value, "[]"+inner))
			} else if m.Field == l.name && slices.Contains(elementsOf(l, a, pageScope(page)), m.Element) {
				a.Data = withValue(a.Data, l.path, got.value)
			}
		}
	}
	return a
}

// elementsOf names every element that may have given an answer's value, or just "" if none can have. Those that merely
// wrap one count too, since a recipe reads from whichever is easiest to find.
func elementsOf(l *leaf, a Answer, s scope) (elements []string) {
	occurrences, hasValue := l.occurrencesIn(a.Data, s)
	if words := a.Quotes[l.name]; hasValue && words != "" {
		occurrences = append(occurrences, occurrencesOf(l, textShape, words, s)...)
	}
	if len(occurrences) == 0 {
		return []string{""}
	}
	for _, occ := range occurrences {
		for n, text := occ.node, occ.node.Text(); n.OK() && n.Text() == text; n = n.Parent() {
			elements = append(elements, describe(n))
		}
	}
	return elements
}

// withField returns data with the values at a path, such as "[].price", taken from another reading of the page. Lists
// of different lengths are left alone.
func withField(data, from any, path string) any {
	if path = strings.TrimPrefix(path, "."); path == "" {
		return from
	}
	if rest, inList := strings.CutPrefix(path, "[]"); inList {
		list, _ := data.([]any)
		other, _ := from.([]any)
		if len(list) == 0 || len(list) != len(other) {
			return data
		}
		list = slices.Clone(list)
		for i := range list {
			list[i] = withField(list[i], other[i], rest)
		}
		return list
	}
	end := strings.IndexAny(path+".", ".[")
	record, _ := data.(map[string]any)
	other, _ := from.(map[string]any)
	name := path[:end]
	if _, known := other[name]; !known {
		return data
	}
	return withValue(data, []string{name}, withField(record[name], other[name], path[end:]))
}

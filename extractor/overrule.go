package extractor

import (
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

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
	switch {
	case same(was, right):
	case wasRecord != nil || rightRecord != nil:
		names := slices.AppendSeq(slices.Collect(maps.Keys(wasRecord)), maps.Keys(rightRecord))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			all = appendMistakes(all, strings.TrimPrefix(field+"."+name, "."), wasRecord[name], rightRecord[name])
		}
	case len(wasList) == len(rightList) && holdsRecords(rightList):
		for i := range rightList {
			all = appendMistakes(all, field+"[]", wasList[i], rightList[i])
		}
	case !slices.ContainsFunc(all, func(m Mistake) bool { return m.Field == field }):
		all = append(all, Mistake{Field: field, Was: quote(was), Right: quote(right)})
	}
	return all
}

func holdsRecords(list []any) bool {
	return slices.ContainsFunc(list, func(item any) bool { _, is := item.(map[string]any); return is })
}

// Overrule puts what the recipe reads in place of each value with which the model
// repeats a mistake: one from the same element or, in a list, of the same field.
// Any other value stands, so an audit can still fail on a corrected field.
func (x *Extractor) Overrule(r *Recipe, page *dom.Page, raw bool, a Answer, mistakes []Mistake) Answer {
	if len(mistakes) == 0 || a.Data == nil {
		return a
	}
	_, guesses := x.nearest(r, x.scopeOf(page), raw)
	for i, got := range guesses {
		l := x.leaves[i]
		if got.state != found && got.doubt != "" || got.state == missing && got.layout >= 0 || alike(got.value, l.of(a.Data)) {
			continue
		}
		for _, m := range mistakes {
			if inner, within := strings.CutPrefix(m.Field, l.name+"[]"); within {
				a.Data = with(a.Data, l.path, withField(l.of(a.Data), got.value, "[]"+inner))
			} else if m.Field == l.name && slices.Contains(elementsOf(l, a, pageScope(page)), m.Element) {
				a.Data = with(a.Data, l.path, got.value)
			}
		}
	}
	return a
}

// elementsOf names every element that may have given an answer's value, or just "" if none can have.
// Those that merely wrap one count too, since a recipe reads from whichever is easiest to find.
func elementsOf(l *leaf, a Answer, s scope) (elements []string) {
	want, shape := firstValue(l, l.of(a.Data))
	if want == nil {
		return []string{""}
	}
	grounds := groundsOf(l, shape, want, s)
	if words := a.Quotes[l.name]; words != "" {
		grounds = append(grounds, groundsOf(l, textShape, words, s)...)
	}
	if len(grounds) == 0 {
		return []string{""}
	}
	for _, g := range grounds {
		for n, text := g.node, g.node.Text(); n.OK() && n.Text() == text; n = n.Parent() {
			elements = append(elements, describe(n))
		}
	}
	return elements
}

// withField returns data with the values at a path, such as "[].price", taken
// from another reading of the page. Lists of different lengths are left alone.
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
	return with(data, []string{name}, withField(record[name], other[name], path[end:]))
}

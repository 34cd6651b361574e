package extractor

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// Answer is what the model said about a page, once it has been held against it.
type Answer struct {
	// Data is nil if the page holds no record. It may not be stored or learned
	// from while Invented lists anything.
	Data   any
	Quotes map[string]string
}

// invented stands in Data for a value that the page does not hold.
type invented struct{ value any }

var textShape = &task.Shape{Kind: task.Text}

// Ground holds the model's data against the page, of which it was shown the
// text shown. It tidies each value as replay would give it, and marks those
// that the page does not hold. Fields that take judgement pass unchecked.
func (x *Extractor) Ground(page *dom.Page, shown string, data any, quotes map[string]string) Answer {
	w := newWitness(page, shown)
	quotes = maps.Clone(quotes)
	maps.DeleteFunc(quotes, func(_, words string) bool { return !hasWord(words) || !w.holdsText(words) })
	g := grounding{w, quotes}
	a := Answer{Data: g.value(x.shape, "", data), Quotes: quotes}
	if record, ok := a.Data.(map[string]any); ok {
		for _, f := range x.judged {
			if value := data.(map[string]any)[f.Name]; value != nil || f.Nullable {
				record[f.Name] = value
			}
		}
	}
	return a
}

type grounding struct {
	*witness
	quotes map[string]string
}

func (g grounding) value(shape *task.Shape, name string, v any) any {
	switch shape.Kind {
	case task.Object:
		return g.object(shape, name, v)
	case task.List:
		list, _ := v.([]any)
		items := make([]any, 0, len(list))
		for _, item := range list {
			if item = g.value(shape.Item, name, item); !isVoid(item) {
				items = append(items, item)
			}
		}
		return items
	}
	var held bool
	switch value := v.(type) {
	case string:
		if value = dom.Squeeze(value); value == "" {
			return nil
		}
		v, held = g.text(shape, value)
	case json.Number:
		v = json.Number(literal.Canonical(string(value)))
		held = g.holdsNumber(literal.Canonical(string(value)))
	default:
		return v
	}
	// A quote can vouch for a conversion, as of "Free" to 0, but not for wording.
	if held || shape.Enum != nil || isConverted(shape) && g.quotes[name] != "" {
		return v
	}
	return invented{v}
}

func (g grounding) object(shape *task.Shape, name string, v any) any {
	given, ok := v.(map[string]any)
	if !ok && shape.Name == "" {
		return nil
	}
	record := map[string]any{}
	for _, field := range shape.Fields {
		if value := g.value(field, strings.TrimPrefix(name+"."+field.Name, "."), given[field.Name]); value != nil || field.Nullable {
			record[field.Name] = value
		}
	}
	if shape.Name != "" && (shape.Nullable || !shape.Required) && isVoid(record) {
		return nil
	}
	return record
}

func (g grounding) text(shape *task.Shape, value string) (string, bool) {
	if isLink := strings.HasPrefix(shape.Format, "uri") || strings.HasPrefix(shape.Format, "iri") || shape.Format == "url"; isLink || isAddress(value) {
		if address := g.page.Root().Resolve(value); g.holdsLink(address) {
			return address, true
		}
		// Part of an address is not an address that the page holds.
		return value, slices.Contains(strings.FieldsFunc(g.pageText(), func(r rune) bool { return strings.ContainsRune(` "'<>()`, r) }), value)
	}
	return value, g.holdsText(value) || g.holdsDate(value)
}

// isVoid reports whether v has no value anywhere in it.
func isVoid(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(v)), func(item any) bool { return !isVoid(item) })
	case []any:
		return len(v) == 0
	}
	return v == nil
}

// Empty reports whether the answer has no value at all.
func (a Answer) Empty() bool { return isVoid(a.Data) }

// Invented describes the values that the page does not hold.
func (a Answer) Invented() []string { return appendInvented(nil, "", a.Data) }

func appendInvented(list []string, name string, v any) []string {
	switch v := v.(type) {
	case invented:
		return append(list, strings.TrimPrefix(name+" "+quote(v.value), " "))
	case []any:
		for i, item := range v {
			list = appendInvented(list, fmt.Sprintf("%s[%d]", name, i), item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			list = appendInvented(list, strings.TrimPrefix(name+"."+key, "."), v[key])
		}
	}
	return list
}

// guess is what the recipe makes of each field, however unsure it is.
func (x *Extractor) guess(r *Recipe, page *dom.Page, raw bool) []verdict {
	verdicts := make([]verdict, len(x.leaves))
	r.any(func(r *recipe) bool {
		fs := r.fieldsFor(raw)
		if fs == nil {
			return false
		}
		s := pageScope(page)
		for i, l := range x.leaves {
			verdicts[i] = fs.ByName[l.name].read(l, s)
		}
		return true
	})
	return verdicts
}

// Suspect reports whether an answer is worth a second opinion: it differs from
// what the recipe reads in a familiar place, or gives only a part of a text. That
// a page holds no record is doubted only if the recipe finds every field on it.
func (x *Extractor) Suspect(r *Recipe, page *dom.Page, raw bool, a Answer) bool {
	guesses := x.guess(r, page, raw)
	if a.Empty() && slices.ContainsFunc(guesses, func(got verdict) bool { return got.state != found }) {
		return false
	}
	for i, got := range guesses {
		want := x.leaves[i].of(a.Data)
		if got.state == found && got.value != nil && !alike(got.value, want) && (!got.strange || isFragment(want, got.value)) {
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
	for i, got := range x.guess(r, page, raw) {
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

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
		if value = dom.SqueezeLines(value); value == "" {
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

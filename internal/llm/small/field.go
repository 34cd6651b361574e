package small

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/small/excerpt"
	"github.com/rote/rote/task"
)

// A field is one value of a record, or one list of plain values.
type field struct {
	path []string
	// shape is the field's own, and item that of one value.
	shape, item *task.Shape
	judged      bool
}

func fieldsOf(shape *task.Shape, path, judged []string) (fields []field) {
	if shape.Kind != task.Object {
		return []field{{path, shape, cmp.Or(shape.Item, shape), len(path) > 0 && slices.Contains(judged, path[0])}}
	}
	for _, inner := range shape.Fields {
		fields = append(fields, fieldsOf(inner, append(slices.Clip(path), inner.Name), judged)...)
	}
	return fields
}

// Suits reports whether a record can be asked about field by field, which one with a list of records cannot.
func Suits(shape *task.Shape) bool {
	return !slices.ContainsFunc(fieldsOf(shape, nil, nil), func(f field) bool {
		return f.item.Kind == task.Object || f.item.Kind == task.List
	})
}

func (f field) key() string  { return strings.Join(f.path, ".") }
func (f field) name() string { return cmp.Or(f.key(), "data") }
func (f field) isList() bool { return f.shape.Kind == task.List }
func (f field) isLink() bool {
	return strings.HasPrefix(f.item.Format, "uri") || f.item.Format == "url"
}
func (f field) isDate() bool { return f.item.Format == "date" }

func (f field) isNumber() bool { return f.item.Kind == task.Number || f.item.Kind == task.Integer }

// isLabel is true if the value is not on the page in so many words, and the model must name it.
func (f field) isLabel() bool {
	return f.judged || f.item.Kind == task.Boolean || f.item.Enum != nil || f.item.Format == "date-time"
}

func (f field) needsQuote() bool { return f.isLabel() && !f.judged && !f.isList() }

// isText is true for a single value in the page's own words.
func (f field) isText() bool {
	return !f.isList() && !f.isLabel() && !f.isLink() && !f.isDate() && !f.isNumber()
}

func (f field) signs() excerpt.Field {
	hints := []string{f.shape.Title, f.shape.Description}
	for _, label := range f.item.Enum {
		hints = append(hints, fmt.Sprint(label))
	}
	return excerpt.Field{
		Name: f.shape.Name, Hints: strings.Join(hints, " "), Format: f.item.Format,
		Link: llm.IsLink(f.shape) || llm.IsLink(f.item), List: f.isList(), Nested: len(f.path) > 1,
	}
}

// line describes the field to the model.
func (f field) line() string {
	var notes []string
	if f.isList() {
		notes = append(notes, "a list")
	}
	if f.item.Kind == task.Boolean {
		notes = append(notes, "true or false")
	}
	notes = unique(append(notes, dom.Squeeze(f.shape.Title), dom.Squeeze(f.shape.Description)))
	if !f.isDate() && !f.isLink() { // those are chosen as the page spells them
		notes = append(notes, llm.Limits(f.item)...)
	}
	if len(notes) == 0 {
		return f.name()
	}
	return fmt.Sprintf("%s (%s)", f.name(), strings.Join(notes, "; "))
}

// choices returns the texts that a value must be one of, and closed is false if any text will do.
// Numbers are among them since a small model slips when it copies digits.
func (f field) choices(shown string, part excerpt.Part) (texts []string, closed bool) {
	shown = literal.ASCIIDigits(shown)
	switch {
	case f.isLabel():
		return nil, false
	case f.isLink():
		for _, link := range part.Links {
			texts = append(texts, link.Name)
		}
		texts = append(texts, webAddress.FindAllString(part.Text, -1)...)
	case f.isDate():
		for _, d := range literal.Dates(shown) {
			texts = append(texts, shown[d.From:d.To])
			if readings := f.readings(shown[d.From:d.To]); len(readings) == 1 {
				texts = append(texts, fmt.Sprint(readings[0])) // the model may begin it as YYYY-MM-DD
			}
		}
	case f.isNumber():
		for _, n := range literal.Numbers(shown) {
			from := n.From
			if sign, size := utf8.DecodeLastRuneInString(shown[:from]); literal.IsCurrency(sign) {
				from -= size
			}
			if value, _ := n.Value('.'); strings.HasPrefix(value, "-") && strings.HasSuffix(shown[:from], "-") {
				from--
			}
			texts = append(texts, shown[from:n.To])
			if from < n.From && shown[from] != '-' {
				texts = append(texts, shown[n.From:n.To])
			}
		}
	default:
		return nil, false
	}
	return unique(texts), true
}

var (
	webAddress = regexp.MustCompile(`https?://[^\s()<>"]+[^\s()<>".,;]`)
	separator  = regexp.MustCompile(`\n|~~|: | [|–—·•-] |(?m)^(#+|-) `)
)

// pieces splits what was shown into the texts that stand by themselves.
func pieces(shown string) []string {
	texts := separator.Split(shown, -1)
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return unique(texts)
}

// schema returns that of the field's answer, which is one of the choices if there are any.
func (f field) schema(choices []string) any {
	forms := f.forms(choices)
	switch {
	case !f.isList():
		return orNull(forms...)
	case len(forms) > 1:
		return llm.ListOf(map[string]any{"anyOf": forms})
	}
	return llm.ListOf(forms[0])
}

// forms returns the schemas of the ways in which one value may be written.
func (f field) forms(choices []string) []any {
	switch {
	case choices != nil:
		forms := []any{llm.OneOf(choices...)}
		if !f.isNumber() {
			return forms
		}
		// A model that begins a bare number where only texts are allowed would fall back on null.
		var numbers []any
		for _, text := range choices {
			numbers = append(numbers, f.readings(text)...)
		}
		if len(numbers) > 0 {
			forms = append(forms, map[string]any{"type": "number", "enum": numbers})
		}
		return forms
	case f.item.Enum != nil:
		return []any{map[string]any{"enum": f.item.Enum}}
	case f.item.Kind == task.Boolean:
		return []any{map[string]any{"type": "boolean"}}
	case f.isNumber():
		return []any{map[string]any{"type": "number"}}
	}
	return []any{map[string]any{"type": "string"}}
}

// readings returns the values that a chosen text can stand for. There are several for "1.250" or "3/4/2025".
func (f field) readings(text string) (values []any) {
	var spelled []string
	switch {
	case f.isLabel() || !f.isNumber() && !f.isDate():
		return []any{text}
	case f.isDate():
		for _, d := range literal.Dates(text) {
			for _, order := range literal.Orders {
				// Those who write the month first do not write dots.
				if value, ok := d.Value(order, ""); ok && (order != "mdy" || !strings.Contains(text, ".")) {
					spelled = append(spelled, value)
				}
			}
		}
	default:
		for _, n := range literal.Numbers(text) {
			for _, mark := range []byte{'.', ','} {
				if value, ok := n.Value(mark); ok && (f.item.Kind != task.Integer || !strings.Contains(value, ".")) {
					spelled = append(spelled, value)
				}
			}
		}
	}
	for _, value := range unique(spelled) {
		if f.isNumber() {
			values = append(values, json.Number(value))
		} else {
			values = append(values, value)
		}
	}
	return values
}

// with returns a record that has a value at a path.
func with(record any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	fields, _ := record.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[path[0]] = with(fields[path[0]], path[1:], value)
	return fields
}

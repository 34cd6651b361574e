package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// schemaWriter derives a strict schema from a shape. Every value may be null in
// it, so that a model never has to make one up; the user's own schema has the
// last word. Descriptions and limits are in the prompt, which every model sees.
type schemaWriter struct {
	judged    []string
	view      dom.ViewOptions
	converted bool // some value is not in the page's own words
}

func typed(kind any, description string) map[string]any {
	schema := map[string]any{"type": kind}
	if description != "" {
		schema["description"] = description
	}
	return schema
}

func (w *schemaWriter) reply(shape *task.Shape) json.RawMessage {
	why := typed([]string{"string", "null"}, "Why nothing was found")
	why["enum"] = []any{WhyGone, WhyLogin, WhyBotCheck, "other", nil}
	data := map[string]any{"anyOf": []any{w.value(shape, false), typed("null", "")}}
	pairs := []any{"found", typed("boolean", ""), "data", data, "why", why}
	if w.converted {
		quote := Object("field", typed("string", "Its path, as a.b"), "text", typed("string", ""))
		pairs = append(pairs, "quotes", ListOf(quote))
	}
	return Object(pairs...)
}

var (
	jsonTypes = map[task.Kind]string{task.Text: "string", task.Number: "number", task.Integer: "integer", task.Boolean: "boolean"}
	linkWords = regexp.MustCompile(`(?i)url|uri\b|href|link|website|homepage|image|photo|picture|thumbnail|logo|e-?mail|\bsrc\b`)
)

// IsLink reports whether a value may be the target of a link or an image, by its name, format or description.
func IsLink(shape *task.Shape) bool {
	return linkWords.MatchString(shape.Name + " " + shape.Format + " " + shape.Description)
}

func (w *schemaWriter) value(shape *task.Shape, nullable bool) any {
	w.view.Links = w.view.Links || IsLink(shape)
	switch shape.Kind {
	case task.Object:
		var pairs []any
		for _, field := range shape.Fields {
			pairs = append(pairs, field.Name, w.value(field, true))
		}
		return Object(pairs...)
	case task.List:
		return ListOf(w.value(shape.Item, false))
	}
	isDate := strings.HasPrefix(shape.Format, "date")
	w.view.Dates = w.view.Dates || isDate
	converted := isDate || shape.Kind != task.Text || shape.Enum != nil
	w.converted = w.converted || converted && !slices.Contains(w.judged, shape.Name)
	schema, enum := typed(jsonTypes[shape.Kind], ""), shape.Enum
	if nullable {
		schema["type"], enum = []string{jsonTypes[shape.Kind], "null"}, append(slices.Clone(enum), nil)
	}
	if shape.Enum != nil {
		schema["enum"] = enum
	}
	return schema
}

// describe lists a shape's fields for a prompt, one to a line, as in
//
//   - offers[].price (number, at least 0): Price. What members pay
//
// Local servers use a schema only as a grammar, so this is all that their models learn of it.
func describe(shape *task.Shape) string {
	return strings.Join(describeAt("", shape), "")
}

func describeAt(path string, shape *task.Shape) (lines []string) {
	kind, notes, inner := "", []string{shape.Title, shape.Description}, path
	for ; shape.Kind == task.List; shape = shape.Item {
		kind, notes, inner = kind+"list of ", append(notes, shape.Item.Title, shape.Item.Description), inner+"[]"
	}
	var said []string
	for _, note := range notes {
		if note = dom.Squeeze(note); note != "" && !slices.Contains(said, note) {
			said = append(said, note)
		}
	}
	for i := range len(said) - 1 {
		said[i] = strings.TrimSuffix(said[i], ".")
	}
	facts := append([]string{kind + cmp.Or(jsonTypes[shape.Kind], "object")}, Limits(shape)...)
	line := fmt.Sprintf("- %s (%s)", cmp.Or(path, "data"), strings.Join(facts, ", "))
	if len(said) > 0 {
		line += ": " + strings.Join(said, ". ")
	}
	if inner != "" || shape.Kind != task.Object || len(said) > 0 { // a bare record needs no line of its own
		lines = append(lines, line+"\n")
	}
	if inner != "" {
		inner = cmp.Or(path, "data") + inner[len(path):] + "."
	}
	for _, field := range shape.Fields {
		lines = append(lines, describeAt(inner+field.Name, field)...)
	}
	return lines
}

// Limits says, in a few words each, what a value must be like.
func Limits(shape *task.Shape) (limits []string) {
	add := func(set bool, format string, value any) {
		if set {
			limits = append(limits, fmt.Sprintf(format, value))
		}
	}
	choices := make([]string, len(shape.Enum))
	for i, value := range shape.Enum {
		if choices[i] = fmt.Sprint(value); value == choices[i] {
			choices[i] = fmt.Sprintf("%q", value)
		}
	}
	add(shape.Format != "", "format %s", shape.Format)
	add(shape.Enum != nil, "one of %s", strings.Join(choices, " | "))
	add(shape.Pattern != "", "matches /%s/", shape.Pattern)
	add(shape.MinLength > 0, "at least %d characters", shape.MinLength)
	add(shape.MaxLength > 0, "at most %d characters", shape.MaxLength)
	add(shape.Minimum != "", "at least %s", shape.Minimum)
	add(shape.Maximum != "", "at most %s", shape.Maximum)
	return limits
}

package llm

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

// schemaWriter derives a strict schema from a shape. Every value may be null in
// it, so that a model never has to make one up; the user's own schema has the
// last word.
type schemaWriter struct {
	judged    []string
	view      dom.ViewOptions
	converted bool // some value is not in the page's own words
}

// property is one entry of an object's properties, whose order a model follows.
type property struct {
	name   string
	schema any
}

type properties []property

func (ps properties) MarshalJSON() ([]byte, error) {
	entries := make([][]byte, len(ps))
	for i, p := range ps {
		entry, err := json.Marshal(map[string]any{p.name: p.schema})
		if err != nil {
			return nil, err
		}
		entries[i] = entry[1 : len(entry)-1]
	}
	return slices.Concat([]byte("{"), bytes.Join(entries, []byte(",")), []byte("}")), nil
}

func strictObject(ps ...property) map[string]any {
	names := make([]string, len(ps))
	for i, p := range ps {
		names[i] = p.name
	}
	return map[string]any{"type": "object", "properties": properties(ps), "required": names, "additionalProperties": false}
}

func typed(kind any, description string) map[string]any {
	schema := map[string]any{"type": kind}
	if description != "" {
		schema["description"] = description
	}
	return schema
}

func listOfSchema(item any, description string) map[string]any {
	schema := typed("array", description)
	schema["items"] = item
	return schema
}

func (w *schemaWriter) reply(shape *task.Shape) json.RawMessage {
	ps := []property{
		{"found", typed("boolean", "")},
		{"why", map[string]any{"type": []string{"string", "null"}, "enum": []any{WhyGone, WhyLogin, WhyBotCheck, "other", nil}, "description": "Why nothing was found"}},
		{"data", map[string]any{"anyOf": []any{w.value(shape, false), typed("null", "")}}},
	}
	if w.converted {
		quote := strictObject(property{"field", typed("string", "Its path, as a.b")}, property{"text", typed("string", "")})
		ps = append(ps, property{"quotes", listOfSchema(quote, "For each boolean, enum, number or date outside a list: the few words of the page that tell it")})
	}
	schema, _ := json.Marshal(strictObject(ps...)) // it holds only what JSON gave
	return schema
}

var (
	jsonTypes = map[task.Kind]string{task.Text: "string", task.Number: "number", task.Integer: "integer", task.Boolean: "boolean"}
	linkWords = regexp.MustCompile(`(?i)url|uri\b|href|link|website|homepage|image|photo|picture|thumbnail|logo|e-?mail|\bsrc\b`)
)

func (w *schemaWriter) value(shape *task.Shape, nullable bool) map[string]any {
	description := shape.Description
	w.view.Links = w.view.Links || linkWords.MatchString(shape.Name+" "+shape.Format+" "+description)
	switch shape.Kind {
	case task.Object:
		ps := make([]property, len(shape.Fields))
		for i, field := range shape.Fields {
			ps[i] = property{field.Name, w.value(field, true)}
		}
		schema := strictObject(ps...)
		if description != "" {
			schema["description"] = description
		}
		return schema
	case task.List:
		return listOfSchema(w.value(shape.Item, false), description)
	}
	isDate := strings.HasPrefix(shape.Format, "date")
	w.view.Dates = w.view.Dates || isDate
	w.converted = w.converted || (isDate || shape.Kind != task.Text || shape.Enum != nil) && !slices.Contains(w.judged, shape.Name)
	if shape.Format != "" {
		// Providers differ in the formats that they take, but all read a description.
		description = strings.TrimSpace(description + " (format: " + shape.Format + ")")
	}
	schema, enum := typed(jsonTypes[shape.Kind], description), shape.Enum
	if nullable {
		schema["type"], enum = []string{jsonTypes[shape.Kind], "null"}, append(slices.Clone(enum), nil)
	}
	if shape.Enum != nil {
		schema["enum"] = enum
	}
	return schema
}

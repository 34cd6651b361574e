package llm

import (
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
// last word.
type schemaWriter struct {
	judged    []string
	view      dom.ViewOptions
	converted bool // some value is not in the page's own words
}

// object returns the strict schema of an object, given each property's name and then its schema.
// A model answers them in this order, so what it should think of first goes first.
func object(pairs ...any) json.RawMessage {
	var properties, names []string
	for i := 0; i < len(pairs); i += 2 {
		name, _ := json.Marshal(pairs[i])     // a string
		schema, _ := json.Marshal(pairs[i+1]) // it holds only what JSON can
		properties, names = append(properties, fmt.Sprintf("%s:%s", name, schema)), append(names, string(name))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(names, ","))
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
	why := typed([]string{"string", "null"}, "Why nothing was found")
	why["enum"] = []any{WhyGone, WhyLogin, WhyBotCheck, "other", nil}
	data := map[string]any{"anyOf": []any{w.value(shape, false), typed("null", "")}}
	pairs := []any{"found", typed("boolean", ""), "why", why, "data", data}
	if w.converted {
		const about = "For each boolean, enum, number or date outside a list: the few words of the page that tell it"
		quote := object("field", typed("string", "Its path, as a.b"), "text", typed("string", ""))
		pairs = append(pairs, "quotes", listOfSchema(quote, about))
	}
	return object(pairs...)
}

var (
	jsonTypes = map[task.Kind]string{task.Text: "string", task.Number: "number", task.Integer: "integer", task.Boolean: "boolean"}
	linkWords = regexp.MustCompile(`(?i)url|uri\b|href|link|website|homepage|image|photo|picture|thumbnail|logo|e-?mail|\bsrc\b`)
)

func (w *schemaWriter) value(shape *task.Shape, nullable bool) any {
	description := shape.Description
	w.view.Links = w.view.Links || linkWords.MatchString(shape.Name+" "+shape.Format+" "+description)
	switch shape.Kind {
	case task.Object:
		var pairs []any
		for _, field := range shape.Fields {
			pairs = append(pairs, field.Name, w.value(field, true))
		}
		return object(pairs...)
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

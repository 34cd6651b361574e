package llm

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Object returns the strict schema of an object, given each property's name and then its schema.
// A model answers them in this order, so what it should think of first goes first.
func Object(pairs ...any) json.RawMessage {
	var properties, names []string
	for pair := range slices.Chunk(pairs, 2) {
		name, _ := json.Marshal(pair[0])   // a string
		schema, _ := json.Marshal(pair[1]) // it holds only what JSON can
		properties, names = append(properties, fmt.Sprintf("%s:%s", name, schema)), append(names, string(name))
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false}`,
		strings.Join(properties, ","), strings.Join(names, ","))
}

// OrNull returns the schema of a value of a JSON type, or null.
func OrNull(kind string) map[string]any { return map[string]any{"type": []string{kind, "null"}} }

// OneOf returns the schema of one of some texts.
func OneOf[T ~string](texts ...T) map[string]any {
	return map[string]any{"type": "string", "enum": texts}
}

// ListOf returns the schema of a list.
func ListOf(item any) map[string]any { return map[string]any{"type": "array", "items": item} }

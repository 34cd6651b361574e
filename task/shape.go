package task

import (
	"encoding/json"
	"maps"
	"slices"
)

// A Kind is what sort of value a field holds.
type Kind int

// The kinds of value. One whose schema names no type is Text.
const (
	Text Kind = iota
	Number
	Integer
	Boolean
	Object
	List
)

// typeNames holds each Kind's type in JSON Schema.
var typeNames = []string{"string", "number", "integer", "boolean", "object", "array"}

// A Shape is the part of a schema that says what to look for, with $ref,
// allOf, anyOf and oneOf worked out. [Task.Validate] has the last word.
type Shape struct {
	// Name is empty at the root and for the item of a list.
	Name string
	Kind Kind
	// Format is the schema's format, such as uri or date.
	Format string
	// Enum lists the values allowed besides null, or is nil if any is.
	Enum        []any
	Nullable    bool
	Required    bool
	Title       string
	Description string
	// Pattern, MinLength and MaxLength limit a Text. Each is zero if the schema sets no such limit.
	Pattern              string
	MinLength, MaxLength int
	// Minimum and Maximum limit a number. Each is empty if the schema sets no such limit.
	Minimum, Maximum json.Number
	// Fields are an Object's, in the order of the file.
	Fields []*Shape
	// Item is the shape of each item of a List.
	Item *Shape
}

func (s *Shape) names() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

// Field returns the field of that name, or nil.
func (s *Shape) Field(name string) *Shape {
	if i := slices.IndexFunc(s.Fields, func(f *Shape) bool { return f.Name == name }); i >= 0 {
		return s.Fields[i]
	}
	return nil
}

// Assemble builds a value of the shape from the values of its fields that are no objects, in their order, and returns
// those that are left. It leaves out what is absent and may not be null.
func (s *Shape) Assemble(values []any) (value any, rest []any) {
	if s.Kind != Object {
		if values[0] == nil && s.Kind == List {
			return []any{}, values[1:]
		}
		return values[0], values[1:]
	}
	record, rest := make(map[string]any, len(s.Fields)), values
	for _, field := range s.Fields {
		var v any
		if v, rest = field.Assemble(rest); v != nil || field.Nullable {
			record[field.Name] = v
		}
	}
	if s.Name != "" && (s.Nullable || !s.Required) &&
		!slices.ContainsFunc(values[:len(values)-len(rest)], func(v any) bool { return v != nil }) {
		return nil, rest
	}
	return record, rest
}

// checkKeys finds a key of an example that the schema does not list. JSON
// Schema allows it, but it is a mistake: the field would be taught as absent.
func (s *Shape) checkKeys(p path, data any) error {
	if list, ok := data.([]any); ok && s.Kind == List {
		for i, item := range list {
			if err := s.Item.checkKeys(p.at(i), item); err != nil {
				return err
			}
		}
	}
	if record, ok := data.(map[string]any); ok && s.Kind == Object {
		for _, name := range slices.Sorted(maps.Keys(record)) {
			field := s.Field(name)
			if field == nil {
				return p.at(name).errorf("not a field of the schema%s", suggest(name, s.names()))
			}
			if err := field.checkKeys(p.at(name), record[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// typeOf returns the JSON Schema type of a decoded value.
func typeOf(v any) string {
	switch v := v.(type) {
	case bool:
		return "boolean"
	case json.Number:
		if _, err := v.Int64(); err == nil {
			return "integer"
		}
		return "number"
	}
	return "string"
}

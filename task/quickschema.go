package task

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A quickSchema accepts, with no allocation, what plainly fits a schema that has only the usual keywords. All that it
// does not accept goes to the validator, which has the last word and words the fault.
type quickSchema struct {
	*jsonschema.Schema

	null, boolean, number, integer, text, list, object bool
	// limited is set if a single value must meet more than a type and a format. The validator judges that value.
	limited    bool
	closed     bool // to other properties
	properties map[string]*quickSchema
	item       *quickSchema
}

// The fields of a jsonschema.Schema that a quickSchema applies or that check nothing, and those that limit a value.
var (
	quickKeywords = strings.Fields(`DraftVersion Location ID Types Format Required Properties AdditionalProperties
		Items Items2020 Title Description Default Comment ReadOnly WriteOnly Examples Deprecated`)
	limitKeywords = strings.Fields(`Enum Const MinLength MaxLength Pattern Minimum Maximum ExclusiveMinimum
		ExclusiveMaximum MultipleOf`)
)

// newQuickSchema returns nil if the schema, or one within it, has any other keyword.
func newQuickSchema(s *jsonschema.Schema) *quickSchema {
	q := &quickSchema{Schema: s, properties: map[string]*quickSchema{}}
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		switch {
		case !field.IsExported() || value.IsZero() || slices.Contains(quickKeywords, field.Name):
		case slices.Contains(limitKeywords, field.Name):
			q.limited = true
		default:
			return nil
		}
	}
	allows := func(name string) bool { return s.Types == nil || slices.Contains(s.Types.ToStrings(), name) }
	q.null, q.boolean, q.number, q.integer = allows("null"), allows("boolean"), allows("number"), allows("integer")
	q.text, q.list, q.object = allows("string"), allows("array"), allows("object")
	q.closed = s.AdditionalProperties != nil && s.AdditionalProperties != any(true)
	for name, property := range s.Properties {
		if q.properties[name] = newQuickSchema(property); q.properties[name] == nil {
			return nil
		}
	}
	item := s.Items2020
	if s.Items != nil { // of an earlier draft
		if item, _ = s.Items.(*jsonschema.Schema); item == nil {
			return nil
		}
	}
	if item != nil {
		if q.item = newQuickSchema(item); q.item == nil {
			return nil
		}
	}
	return q
}

func (q *quickSchema) accepts(value any) bool {
	if q.limited {
		return q.Validate(value) == nil
	}
	if q.Format != nil && q.Format.Validate(value) != nil {
		return false
	}
	switch v := value.(type) {
	case nil:
		return q.null
	case bool:
		return q.boolean
	case string:
		return q.text
	case json.Number:
		return q.number || q.integer && typeOf(v) == "integer"
	case []any:
		return q.list && (q.item == nil || !slices.ContainsFunc(v, func(item any) bool { return !q.item.accepts(item) }))
	case map[string]any:
		return q.object && q.acceptsRecord(v)
	}
	return false
}

func (q *quickSchema) acceptsRecord(record map[string]any) bool {
	for _, name := range q.Required {
		if _, ok := record[name]; !ok {
			return false
		}
	}
	for name, value := range record {
		if property := q.properties[name]; property == nil && q.closed || property != nil && !property.accepts(value) {
			return false
		}
	}
	return true
}

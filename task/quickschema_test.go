package task

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

type schemaWriter struct{ *rand.Rand }

func (w schemaWriter) pick(options ...any) any { return options[w.IntN(len(options))] }

func (w schemaWriter) schema(depth int) map[string]any {
	s := map[string]any{}
	for range w.IntN(4) {
		switch w.IntN(5 + 4*min(depth, 1)) {
		case 0, 1:
			s["type"] = w.pick("string", "integer", "number", "boolean", "array", "object", []any{"string", "null"})
		case 2:
			s["format"] = w.pick("uri", "date", "email")
		case 3:
			s[w.pick("minimum", "maxLength", "minItems", "const", "minProperties").(string)] = 2
		case 4:
			s["required"], s["additionalProperties"] = []any{"a"}, w.pick(true, false, map[string]any{"type": "string"})
		case 5, 6:
			s["properties"] = map[string]any{"a": w.schema(depth - 1), "b": w.schema(depth - 1)}
		case 7:
			s["items"] = w.schema(depth - 1)
		default:
			s["not"] = w.schema(depth - 1)
		}
	}
	return s
}

func (w schemaWriter) value(depth int) any {
	switch w.IntN(3) * min(depth, 1) {
	case 1:
		return []any{w.value(depth - 1), w.value(depth - 1)}[:w.IntN(3)]
	case 2:
		record := map[string]any{}
		for range w.IntN(3) {
			record[w.pick("a", "a", "b", "c").(string)] = w.value(depth - 1)
		}
		return record
	}
	return w.pick(nil, true, "", "word", "https://a.example", "2026-01-31", json.Number("1"), json.Number("2"), json.Number("2.5"))
}

func TestTheQuickSchemaAcceptsOnlyWhatTheValidatorDoes(t *testing.T) {
	accepted, refused := 0, 0
	for seed := range uint64(600) {
		w := schemaWriter{rand.New(rand.NewPCG(seed, 0))}
		source := w.schema(2)
		if seed%4 == 0 {
			source["$schema"] = "http://json-schema.org/draft-07/schema#"
		}
		raw, _ := json.Marshal(source)
		s, _ := compile(raw) // many have no shape, which does not matter here
		if s == nil || s.quick == nil {
			continue
		}
		for range 60 {
			value := w.value(2)
			if err := s.validator.Validate(value); err != nil {
				if refused++; s.quick.accepts(value) {
					t.Fatalf("%s accepts %v, but: %v", raw, value, err)
				}
			} else if s.quick.accepts(value) {
				accepted++
			}
		}
	}
	if accepted < 5000 || refused < 5000 {
		t.Errorf("%d values were accepted and %d refused", accepted, refused)
	}
}

package app

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/task"
)

// A correction's data has a key only for what a person has said. These functions compare and join such data.

func decoded(checked json.RawMessage) (data any) {
	decoder := json.NewDecoder(bytes.NewReader(checked))
	decoder.UseNumber()
	_ = decoder.Decode(&data) // with no JSON there is no data
	return data
}

func sameValue(a, b any) bool { return len(extractor.Mistakes(a, b)) == 0 }

// sameRecords returns two lists of records that are as long as each other.
func sameRecords(a, b any) (first, second []any, ok bool) {
	first, _ = a.([]any)
	second, _ = b.([]any)
	isNoRecord := func(item any) bool { _, is := item.(map[string]any); return !is }
	ok = len(first) > 0 && len(first) == len(second) && !slices.ContainsFunc(slices.Concat(first, second), isNoRecord)
	return first, second, ok
}

// overlaid returns the earlier data with the later's values in place of its own.
func overlaid(earlier, later any) any {
	if first, second, ok := sameRecords(earlier, later); ok {
		list := make([]any, len(first))
		for i := range list {
			list[i] = overlaid(first[i], second[i])
		}
		return list
	}
	record, wasRecord := earlier.(map[string]any)
	given, isRecord := later.(map[string]any)
	if !wasRecord || !isRecord {
		return later
	}
	record = maps.Clone(record)
	for name, value := range given {
		record[name] = overlaid(record[name], value)
	}
	return record
}

// touched returns the given values that differ from what was read, and whether any does. Of a list of records it keeps
// each such column whole. With partial, a field that was not read differs even if it is given as null.
func touched(was, given any, partial bool) (_ any, differs bool) {
	if before, after, ok := sameRecords(was, given); ok {
		columns := map[string]bool{}
		for i := range after {
			changed, _ := touched(before[i], after[i], partial)
			for name := range changed.(map[string]any) {
				columns[name] = true
			}
		}
		list := make([]any, len(after))
		for i := range list {
			record := map[string]any{}
			for name := range columns {
				record[name] = overlaid(before[i], after[i]).(map[string]any)[name]
			}
			list[i] = record
		}
		return list, len(columns) > 0
	}
	before, wasRecord := was.(map[string]any)
	after, isRecord := given.(map[string]any)
	if !wasRecord || !isRecord {
		return given, !sameValue(was, given) || partial && was == nil
	}
	record := map[string]any{}
	for name, value := range after {
		if changed, differs := touched(before[name], value, partial); differs {
			record[name] = changed
		}
	}
	return record, len(record) > 0
}

// stillTrue returns what people said of a page, less the values that it has been read otherwise since: a price may have
// changed. With replayed, their own example has read it, so the new values take the place of theirs.
func stillTrue(said, was any, partial, replayed bool) any {
	given, isRecord := said.(map[string]any)
	read, wasRecord := was.(map[string]any)
	switch {
	case isRecord && wasRecord:
		record := map[string]any{}
		for name, value := range given {
			if partial && read[name] == nil || value == nil && read[name] == nil {
				record[name] = value
			} else if value = stillTrue(value, read[name], partial, replayed); value != nil {
				record[name] = value
			}
		}
		return record
	case sameValue(was, overlaid(was, said)):
		return said
	case !replayed:
		return nil
	}
	rows, _ := said.([]any)
	list, isList := was.([]any)
	if !isList || len(rows) == 0 {
		return was
	}
	columns, _ := rows[0].(map[string]any)
	list = slices.Clone(list)
	for i, item := range list {
		if record, ok := item.(map[string]any); ok {
			record = maps.Clone(record)
			maps.DeleteFunc(record, func(name string, _ any) bool { _, given := columns[name]; return !given })
			list[i] = record
		}
	}
	return list
}

// filtered returns data less the members for which drop is true. Its field is nil for a key that the shape lacks.
func filtered(shape *task.Shape, data any, drop func(field *task.Shape, name string, value any) bool) any {
	if list, ok := data.([]any); ok && shape.Kind == task.List {
		list = slices.Clone(list)
		for i, item := range list {
			list[i] = filtered(shape.Item, item, drop)
		}
		return list
	}
	given, ok := data.(map[string]any)
	if !ok || shape.Kind != task.Object {
		return data
	}
	record := map[string]any{}
	for name, value := range given {
		if field := shape.Field(name); !drop(field, name, value) {
			if record[name] = value; field != nil {
				record[name] = filtered(field, value, drop)
			}
		}
	}
	return record
}

// fillRecords gives each record of a list that was typed whole a null for each field that it lacks. Merged by its place,
// it would otherwise keep the value of the record that stood there.
func fillRecords(shape *task.Shape, data any) {
	list, _ := data.([]any)
	for _, item := range list {
		if record, ok := item.(map[string]any); ok && shape.Item != nil {
			for _, field := range shape.Item.Fields {
				if _, given := record[field.Name]; !given {
					record[field.Name] = nil
				}
			}
		}
	}
}

package ui

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

// A cell is a JSON value as text. Kind is null, number, boolean, text or many.
type cell struct{ Kind, Text string }

const cellBytes = 2000

func newCell(v gjson.Result) cell {
	switch {
	case v.Type == gjson.Null:
		return cell{"null", "–"}
	case v.Type == gjson.Number:
		return cell{"number", clip(cellBytes, v.Raw)}
	case v.IsBool():
		return cell{"boolean", v.Raw}
	case v.Type == gjson.String:
		return cell{"text", clip(cellBytes, v.Str)}
	case v.IsObject():
		return cell{"many", clip(cellBytes, v.Raw)}
	}
	var texts []string
	items := v.Array()
	for _, item := range items {
		if item.Type == gjson.JSON {
			break
		}
		texts = append(texts, item.String())
	}
	if len(texts) == 0 {
		return cell{"many", counted(len(items), "item")}
	}
	return cell{"text", clip(cellBytes, strings.Join(texts, " · "))}
}

func rawCell(data json.RawMessage) cell { return newCell(gjson.ParseBytes(data)) }

// A member is one key of a JSON object.
type member struct {
	Name string
	cell
}

func members(object json.RawMessage) (all []member) {
	for name, value := range gjson.ParseBytes(object).ForEach {
		all = append(all, member{name.Str, newCell(value)})
	}
	return all
}

// A column is one field of a task's records. One without a Name is the record itself.
type column struct {
	Name    string
	Numeric bool
}

func (c column) Title() string { return cmp.Or(c.Name, "value") }

const maxColumns = 40

func columns(shape *task.Shape) (all []column) {
	if shape == nil {
		return nil
	}
	record, _ := shape.Records()
	fields := record.Fields[:min(len(record.Fields), maxColumns)]
	if len(fields) == 0 {
		return []column{{}}
	}
	for _, f := range fields {
		all = append(all, column{f.Name, f.Kind == task.Number || f.Kind == task.Integer})
	}
	return all
}

func cells(columns []column, record gjson.Result) []cell {
	row := make([]cell, len(columns))
	for i, c := range columns {
		value := record
		if c.Name != "" {
			value = record.Get(gjson.Escape(c.Name))
		}
		row[i] = newCell(value)
	}
	return row
}

// listsRecords reports whether each result of a task holds many records.
func listsRecords(shape *task.Shape) bool {
	if shape == nil {
		return false
	}
	record, _ := shape.Records()
	return record != shape
}

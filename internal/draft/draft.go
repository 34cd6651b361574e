// Package draft makes a task from a wish and a list of fields, for people who
// have no task file yet.
package draft

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml"

	"github.com/rote/rote/task"
)

// Types lists what a field can be.
var Types = []string{"string", "number", "integer", "boolean", "date", "url"}

// A Field is one value to read.
type Field struct {
	Name string `json:"name"`
	// Type is one of Types.
	Type        string `json:"type"`
	Many        bool   `json:"many"`
	Description string `json:"description"`
}

// A Draft is a task in outline.
type Draft struct {
	// Name is the host of URL unless it is set.
	Name, URL, Wish string
	Fields          []Field
	// List is set if a page holds many records, each with the fields.
	List bool
}

// ParseFields reads a list such as "name,price:number,tags:string[]".
func ParseFields(list string) ([]Field, error) {
	var fields []Field
	for item := range strings.SplitSeq(list, ",") {
		item, many := strings.CutSuffix(strings.TrimSpace(item), "[]")
		if item == "" {
			continue
		}
		name, kind, _ := strings.Cut(item, ":")
		fields = append(fields, Field{Name: strings.TrimSpace(name), Type: cmp.Or(strings.ToLower(strings.TrimSpace(kind)), "string"), Many: many})
	}
	return fields, check(fields)
}

func check(fields []Field) error {
	if len(fields) == 0 {
		return errors.New(`no fields are named; write them as in "name,price:number"`)
	}
	for i, f := range fields {
		switch {
		case f.Name == "":
			return errors.New("a field has no name")
		case !slices.Contains(Types, f.Type):
			return fmt.Errorf("the field %q has the type %q; use one of %s", f.Name, f.Type, strings.Join(Types, ", "))
		case slices.ContainsFunc(fields[:i], func(other Field) bool { return other.Name == f.Name }):
			return fmt.Errorf("the field %q is named twice", f.Name)
		}
	}
	return nil
}

// YAML returns the task file. It names no url, so that each row's is used. Every
// field may be null, so that a page that lacks one still gives the others.
func (d Draft) YAML() ([]byte, error) {
	if err := check(d.Fields); err != nil {
		return nil, err
	}
	var properties yaml.MapSlice
	for _, f := range d.Fields {
		properties = append(properties, yaml.MapItem{Key: f.Name, Value: f.schema()})
	}
	schema := object(properties)
	if d.List {
		schema = object(yaml.MapSlice{{Key: "items", Value: yaml.MapSlice{{Key: "type", Value: "array"}, {Key: "items", Value: schema}}}})
	}
	name := strings.Join(strings.FieldsFunc(cmp.Or(d.Name, task.Host(d.URL)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_'
	}), "-")
	return yaml.Marshal(yaml.MapSlice{{Key: "name", Value: cmp.Or(name, "task")}, {Key: "extract", Value: d.Wish}, {Key: "schema", Value: schema}})
}

// Task returns the task that YAML describes.
func (d Draft) Task() (*task.Task, error) {
	text, err := d.YAML()
	if err != nil {
		return nil, err
	}
	return task.Parse("task.yaml", text)
}

func object(properties yaml.MapSlice) yaml.MapSlice {
	return yaml.MapSlice{{Key: "type", Value: "object"}, {Key: "properties", Value: properties}}
}

// A flow is a schema that is written on one line.
type flow yaml.MapSlice

func (f flow) MarshalYAML() ([]byte, error) {
	return yaml.MarshalWithOptions(yaml.MapSlice(f), yaml.Flow(true))
}

func (f Field) schema() flow {
	kind, format := f.Type, map[string]string{"date": "date", "url": "uri"}[f.Type]
	if format != "" {
		kind = "string"
	}
	schema := yaml.MapSlice{{Key: "type", Value: []string{kind, "null"}}}
	if f.Many {
		schema[0].Value = kind
	}
	if format != "" {
		schema = append(schema, yaml.MapItem{Key: "format", Value: format})
	}
	if f.Many {
		schema = yaml.MapSlice{{Key: "type", Value: "array"}, {Key: "items", Value: schema}}
	}
	if f.Description != "" {
		schema = append(schema, yaml.MapItem{Key: "description", Value: quoted(f.Description)})
	}
	return flow(schema)
}

// quoted is text that stays one string whatever punctuation it holds.
type quoted string

func (q quoted) MarshalYAML() ([]byte, error) { return json.Marshal(string(q)) }

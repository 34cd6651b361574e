// Package draft makes a task from a wish and a list of fields, for people who have no task file yet.
package draft

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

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
	// Markdown asks for each page's main text, in place of a wish and fields.
	Markdown bool
}

// ParseFields reads a list such as "name,price:number,tags:string[]".
func ParseFields(list string) (fields []Field, err error) {
	for item := range strings.SplitSeq(list, ",") {
		item, many := strings.CutSuffix(strings.TrimSpace(item), "[]")
		if item == "" {
			continue
		}
		name, kind, _ := strings.Cut(item, ":")
		fields = append(fields, Field{Name: strings.TrimSpace(name),
			Type: cmp.Or(strings.ToLower(strings.TrimSpace(kind)), "string"), Many: many})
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
	name := cmp.Or(strings.Join(strings.FieldsFunc(cmp.Or(d.Name, task.Host(d.URL)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_'
	}), "-"), "task")
	if d.Markdown {
		return encode(mapping(text("name"), text(name), text("markdown"), &yaml.Node{Kind: yaml.ScalarNode, Value: "true"}))
	}
	if err := check(d.Fields); err != nil {
		return nil, err
	}
	properties, blank := mapping(), mapping()
	for _, f := range d.Fields {
		properties.Content = append(properties.Content, text(f.Name), f.schema())
		blank.Content = append(blank.Content, text(f.Name), text("…"))
	}
	schema := object(properties)
	if d.List {
		schema = object(mapping(text("items"), mapping(text("type"), text("array"), text("items"), schema)))
		blank = mapping(text("items"), sequence(blank))
	}
	file := mapping(text("name"), text(name), text("extract"), text(d.Wish), text("schema"), schema)
	example, err := encode(mapping(text("examples"), &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{
		mapping(text("url"), text(d.URL), text("data"), oneLine(blank)),
	}}))
	if err != nil {
		return nil, err
	}
	comment := "With no model, teach it by the values of a page or two:\n" + strings.TrimSpace(string(example))
	file.FootComment = "# " + strings.ReplaceAll(comment, "\n", "\n# ")
	return encode(file)
}

// Task returns the task that YAML describes.
func (d Draft) Task() (*task.Task, error) {
	file, err := d.YAML()
	if err != nil {
		return nil, err
	}
	return task.Parse("task.yaml", file)
}

func (f Field) schema() *yaml.Node {
	kind, format := f.Type, map[string]string{"date": "date", "url": "uri"}[f.Type]
	if format != "" {
		kind = "string"
	}
	schema := mapping(text("type"), sequence(text(kind), text("null")))
	if f.Many {
		schema = mapping(text("type"), text(kind))
	}
	if format != "" {
		schema.Content = append(schema.Content, text("format"), text(format))
	}
	if f.Many {
		schema = mapping(text("type"), text("array"), text("items"), schema)
	}
	if f.Description != "" {
		schema.Content = append(schema.Content, text("description"), text(f.Description))
	}
	return oneLine(schema)
}

func object(properties *yaml.Node) *yaml.Node {
	return mapping(text("type"), text("object"), text("properties"), properties)
}

func text(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

// mapping takes keys and values in turn.
func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return oneLine(&yaml.Node{Kind: yaml.SequenceNode, Content: items})
}

func oneLine(n *yaml.Node) *yaml.Node {
	n.Style = yaml.FlowStyle
	return n
}

func encode(n *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return out.Bytes(), err
}

// proposal is the schema of the model's answer. Its keys are those of a [Draft].
const proposal = `{"type": "object", "required": ["list", "fields"], "properties": {
	"list": {"type": "boolean", "description": "The page holds many such records"},
	"fields": {"type": "array", "minItems": 1, "description": "The fields of one record", "items": {
		"type": "object", "required": ["name", "type", "many"], "properties": {
			"name": {"type": "string", "description": "In snake_case"},
			"type": {"type": "string", "enum": %s},
			"many": {"type": "boolean", "description": "A record has several of these"},
			"description": {"type": ["string", "null"],
				"description": "Only where the name leaves a doubt, as between two prices"}}}}}}`

// Proposal returns a task that asks the model which fields suit a wish. It is an ordinary task, so any worker can
// answer it, and its result unmarshals into a [Draft].
func Proposal(wish string) (*task.Task, error) {
	types, _ := json.Marshal(Types) // strings
	t := &task.Task{
		Name: "propose-fields", Schema: fmt.Appendf(nil, proposal, types), Judge: []string{"list", "fields"},
		Extract: "Not values, but the few fields that the page shows and that a record would need for this wish: " + wish,
	}
	return t, t.Check()
}

package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rote/rote/internal/testenv/golden"
)

type object = map[string]any

// A describer turns the task's types, and their doc comments, into a JSON Schema.
type describer struct {
	*testing.T

	types       map[string]*ast.StructType
	definitions object
}

func TestGeneratedFileSchema(t *testing.T) {
	d := &describer{T: t, types: map[string]*ast.StructType{}, definitions: object{}}
	names, _ := filepath.Glob("*.go")
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			if spec, ok := n.(*ast.TypeSpec); ok && spec.Name.IsExported() {
				d.types[spec.Name.Name], _ = spec.Type.(*ast.StructType)
			}
		}
	}
	root := d.fields(reflect.TypeFor[Task]())
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "A rote task", d.definitions
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(root); err != nil {
		t.Fatal(err)
	}
	golden.Hold(t, "task.schema.json", text.String())
}

// YAML makes a number of a bare 7, which a task reads as text where it wants text.
var anyText = object{"type": []string{"string", "number", "boolean"}}

func anyOf(choices ...any) object { return object{"anyOf": choices} }

func oneOrList(item object) object { return anyOf(item, object{"type": "array", "items": item}) }

// narrowed holds the keys that take less than their Go type does.
var narrowed = map[string]object{
	"Acting.Dialogs": {"enum": []string{"accept", "dismiss"}},
	"Watch.Changes":  oneOrList(object{"enum": changeKinds}),
	"Notice.Events":  oneOrList(object{"enum": topics}),
	"Task.Schema":    {"type": "object"},
	"Step.Schema":    {"type": "object"},
}

func (d *describer) value(t reflect.Type) object {
	switch t {
	case rawType:
		return object{}
	case reflect.TypeFor[Render]():
		return object{"enum": renderNames}
	case reflect.TypeFor[Formulas]():
		return object{"type": "object", "additionalProperties": anyText}
	case reflect.TypeFor[Rate]():
		return object{"type": "string", "examples": []string{"5/s", "30/m", "unlimited"}}
	case reflect.TypeFor[Duration]():
		return object{"type": []string{"string", "number"}, "examples": []string{"500ms", "30s", "2m"}}
	case reflect.TypeFor[*Watch]():
		return anyOf(d.value(t.Elem()), object{"enum": []any{nil, true}})
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.value(t.Elem())
	case reflect.String:
		return anyText
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int:
		return object{"type": "integer"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": d.value(t.Elem())}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.String {
			return oneOrList(anyText)
		}
		return object{"type": "array", "items": d.value(t.Elem())}
	default:
	}
	if d.definitions[t.Name()] == nil {
		d.definitions[t.Name()] = true // a step holds steps
		definition := d.fields(t)
		if reflect.PointerTo(t).Implements(jsonUnmarshaler) { // each of these has a short form
			definition = anyOf(definition, anyText)
		}
		d.definitions[t.Name()] = definition
	}
	return object{"allOf": []any{object{"$ref": "#/definitions/" + t.Name()}}}
}

func (d *describer) fields(t reflect.Type) object {
	properties := object{}
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		for field := range t.Fields() {
			if field.Anonymous {
				add(field.Type)
			} else if key := keyOf(field); key != "" && key != "-" {
				kind := narrowed[t.Name()+"."+field.Name]
				if kind == nil {
					kind = d.value(field.Type)
				}
				property := object{"description": d.describe(t, field.Name)}
				maps.Copy(property, kind)
				properties[key] = property
			}
		}
	}
	add(t)
	return object{"type": "object", "properties": properties, "additionalProperties": false}
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

var (
	goName = regexp.MustCompile(`\b[A-Z]\w*`)
	unset  = regexp.MustCompile(`\b(Nil|Zero|Empty) means`)
)

// describe returns the field's comment, or the one above that names it, with keys in place of Go's names.
func (d *describer) describe(t reflect.Type, name string) string {
	var comment, above string
	for _, field := range d.types[t.Name()].Fields.List {
		above = cmp.Or(field.Doc.Text(), above)
		if len(field.Names) > 0 && field.Names[0].Name == name && (field.Doc != nil || regexp.MustCompile(`\b`+name+`\b`).MatchString(above)) {
			comment = above
		}
	}
	if comment == "" {
		d.Errorf("%s.%s needs a doc comment, for editors to show", t.Name(), name)
	}
	comment = unset.ReplaceAllString(strings.Join(strings.Fields(comment), " "), "Unset means")
	return goName.ReplaceAllStringFunc(comment, func(word string) string {
		if field, ok := t.FieldByName(word); ok && keyOf(field) != "" && (word != "URL" || name == word) {
			return "`" + keyOf(field) + "`"
		}
		return word
	})
}

func TestFileSchemaAgreesWithParse(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(FileSchema()))
	compiler := jsonschema.NewCompiler()
	if err = cmp.Or(err, compiler.AddResource("task.json", document)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("task.json")
	const reads = `"schema": {"properties": {"price": {"type": "number"}}}`
	for text, valid := range map[string]bool{
		reads + `, "watch": null, "judge": "price", "rate": "5/s", "hosts": {"a.example": {"robots": false}}`:                  true,
		reads + `, "crawl": {"next": "The next page", "match": ["/p/*"]}, "notify": [{"channel": "ops", "events": "changes"}]`: true,
		`"steps": [{"click": "Save", "timeout": 5}, {"wait": "2s"}, {"steps": [{"fill": {"label": "No."}, "value": 7}]}]`:      true,
		reads + `, "rendr": "never"`:            false,
		reads + `, "render": "sometimes"`:       false,
		reads + `, "watch": {"changes": "new"}`: false,
		reads + `, "retries": "many"`:           false,
		`"steps": [{"click": {"rol": "link"}}]`: false,
		`"steps": {"click": "Save"}`:            false,
	} {
		text = "{" + text + "}"
		instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
		_, byParse := Parse("t.json", []byte(text))
		if bySchema := schema.Validate(instance); (bySchema == nil) != valid || (byParse == nil) != valid {
			t.Errorf("%s\nthe schema says: %v\nParse says: %v", text, bySchema, byParse)
		}
	}
}

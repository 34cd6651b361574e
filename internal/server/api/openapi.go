package api

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/act/tab"
	"github.com/rote/rote/internal/rows/input"
	"github.com/rote/rote/internal/schedule"
	"github.com/rote/rote/internal/server/problem"
	"github.com/rote/rote/internal/store/intents"
	"github.com/rote/rote/internal/store/outbox"
	"github.com/rote/rote/internal/store/series"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

type object = map[string]any

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

// document describes routes in OpenAPI 3.1.
func document(routes []route) object {
	s, paths := schemas{}, map[string]object{}
	for _, rt := range routes {
		if paths[rt.path] == nil {
			paths[rt.path] = object{}
		}
		paths[rt.path][strings.ToLower(rt.method)] = s.operation(rt)
	}
	return object{
		"openapi":    "3.1.0",
		"info":       object{"title": "rote", "version": "1", "description": "Queue web work, and read what came of it."},
		"servers":    []object{{"url": Prefix}},
		"security":   []object{{"token": []string{}}},
		"paths":      paths,
		"components": object{"schemas": s, "securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}}},
	}
}

// schemas holds the named schemas of a document.
type schemas map[string]object

func (s schemas) operation(rt route) object {
	parameters := []object{}
	for _, m := range wildcard.FindAllStringSubmatch(rt.path, -1) {
		parameters = append(parameters,
			object{"name": m[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range rt.parameters {
		schema, in := object{"type": "string"}, "query"
		if p.enum != nil {
			schema["enum"] = p.enum
		}
		if p.header {
			in = "header"
		}
		parameters = append(parameters,
			object{"name": p.name, "in": in, "required": p.required, "description": p.about, "schema": schema})
	}
	status, reply := "200", object{}
	if rt.creates {
		status = "201"
	}
	for _, kind := range rt.files {
		reply[kind] = object{}
	}
	if rt.reply != nil {
		reply = s.content(rt.reply)
	}
	op := object{"operationId": rt.id, "summary": rt.summary, "parameters": parameters, "responses": object{
		status:    object{"description": "Done.", "content": reply},
		"default": object{"description": "An error.", "content": s.content(reflect.TypeFor[problem.Body]())},
	}}
	if rt.body != nil && rt.body.NumField() > 0 {
		content, form := s.content(rt.body), s.describe(rt.body)
		if properties := form["properties"].(object); rt.form {
			for _, name := range []string{"task", "rows"} {
				if property, ok := properties[name].(object); ok {
					properties[name] = object{"type": "string", "format": "binary", "description": property["description"]}
				}
			}
			content["multipart/form-data"] = object{"schema": form}
		}
		op["requestBody"] = object{"required": form["required"] != nil, "content": content}
	}
	return op
}

func (s schemas) content(t reflect.Type) object {
	return object{"application/json": object{"schema": s.of(t)}}
}

// names are those of the types whose own name would be unclear without its package.
var names = map[reflect.Type]string{
	reflect.TypeFor[problem.Body]():   "Problem",
	reflect.TypeFor[outbox.Message](): "Notification",
	reflect.TypeFor[schedule.Spec]():  "Plan",
	reflect.TypeFor[tab.Entry]():      "Step",
	reflect.TypeFor[jobs.Status]():    "BatchStatus",
	reflect.TypeFor[cache.Summary]():  "RecipeSummary",
	reflect.TypeFor[series.Summary](): "ChangeSummary",
	reflect.TypeFor[views.Field]():    "Evidence",
	reflect.TypeFor[input.Preview]():  "RowsPreview",
	reflect.TypeFor[input.Choice]():   "FileChoice",
	reflect.TypeFor[views.Item]():     "InboxItem",
	reflect.TypeFor[intents.Step]():   "StepTaken",
	reflect.TypeFor[intents.Field]():  "RequestField",
}

func schemaName(t reflect.Type) string {
	if name, ok := names[t]; ok {
		return name
	}
	if strings.HasPrefix(t.Name(), "Page[") {
		return schemaName(t.Field(0).Type.Elem()) + "Page"
	}
	name, _, _ := strings.Cut(t.Name(), "[") // less its type arguments
	return strings.ToUpper(name[:1]) + name[1:]
}

// of returns the schema of the JSON that a type is written as.
func (s schemas) of(t reflect.Type) object {
	switch t {
	case reflect.TypeFor[json.RawMessage](), reflect.TypeFor[any](), reflect.TypeFor[extractor.Recipe]():
		return object{}
	case reflect.TypeFor[task.Row]():
		return object{"type": "object"}
	case reflect.TypeFor[time.Time]():
		return object{"type": "string", "format": "date-time"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.of(t.Elem())
	case reflect.Slice:
		return object{"type": "array", "items": s.of(t.Elem())}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case reflect.Struct:
		name := schemaName(t)
		if _, known := s[name]; !known {
			s[name] = object{} // a type may hold itself
			maps.Copy(s[name], s.describe(t))
		}
		return object{"$ref": "#/components/schemas/" + name}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Float64:
		return object{"type": "number"}
	default:
		return object{"type": "integer", "format": "int64"}
	}
}

func (s schemas) describe(t reflect.Type) object {
	properties := object{}
	schema := object{"type": "object", "properties": properties}
	var required []string
	for _, f := range jsonFields(t) {
		property := object{"type": "string"}
		if !strings.Contains(f.options, "string") {
			property = s.of(f.Type)
		}
		if f.Type == reflect.TypeFor[*time.Time]() && f.options == "" {
			property["type"] = []string{"string", "null"}
		}
		if about := f.Tag.Get("doc"); about != "" {
			property["description"] = about
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			property["enum"] = strings.Split(enum, ",")
		}
		if properties[f.name] = property; !strings.Contains(f.options, "omit") {
			required = append(required, f.name)
			schema["required"] = required
		}
	}
	return schema
}

type jsonField struct {
	reflect.StructField

	name, options string
}

// jsonFields lists the fields of a struct that have a name in JSON, embedded ones too.
func jsonFields(t reflect.Type) (fields []jsonField) {
	for _, f := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, jsonField{f, name, options})
		}
	}
	return fields
}

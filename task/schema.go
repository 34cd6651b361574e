package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

const schemaURL = "rote:///schema"

// A schema is a task's JSON Schema, ready for use.
type schema struct {
	validator *jsonschema.Schema
	shape     *Shape
	// quick is nil for a schema that only the validator can judge.
	quick *quickSchema
}

// Validate reports where data does not fit the task's schema. Data holds
// map[string]any, []any, string, bool, json.Number and nil.
func (t *Task) Validate(data any) error {
	s, err := t.schema()
	if err != nil {
		return err
	}
	if s.quick != nil && s.quick.accepts(data) {
		return nil
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](s.validator.Validate(data)); ok {
		return explain(nil, invalid)
	}
	return nil
}

// Refused returns the paths of all the values in data that the schema refuses, or that it
// needs and data lacks. A path is empty if the fault lies in no one field.
func (t *Task) Refused(data any) (paths [][]string) {
	s, err := t.schema()
	if err != nil {
		return [][]string{nil}
	}
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		if required, ok := e.ErrorKind.(*kind.Required); ok {
			for _, name := range required.Missing {
				paths = append(paths, append(slices.Clip(e.InstanceLocation), name))
			}
		} else if len(e.Causes) == 0 {
			paths = append(paths, e.InstanceLocation)
		}
		for _, cause := range e.Causes {
			walk(cause)
		}
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](s.validator.Validate(data)); ok {
		walk(invalid)
	}
	return paths
}

// Shape returns the fields that the schema asks for, or nil if the task has
// no usable schema. Callers must not change it.
func (t *Task) Shape() *Shape {
	if s, err := t.schema(); err == nil {
		return s.shape
	}
	return nil
}

func (t *Task) schema() (*schema, error) {
	switch {
	case t.compiled != nil:
		return t.compiled, nil
	case t.Markdown:
		return markdownSchema()
	case len(t.Schema) == 0:
		return nil, errors.New("the task has no schema")
	}
	return compile(t.Schema)
}

// noLoader keeps $ref and $schema from reading files and URLs.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func compile(raw json.RawMessage) (*schema, error) {
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if _, ok := doc.(map[string]any); err != nil || !ok {
		return nil, notASchema("title")
	}
	// Compiling takes time by the square of the size, so the size is checked first.
	if fields, parts := measure(doc); fields > maxFields || parts > 4*maxFields {
		return nil, schemaTooLarge()
	}
	c := jsonschema.NewCompiler()
	c.UseLoader(noLoader{})
	c.AssertFormat()
	for _, format := range formats {
		c.RegisterFormat(format)
	}
	if err := c.AddResource(schemaURL, doc); err != nil {
		return nil, at("schema").errorf("%w", err)
	}
	validator, err := c.Compile(schemaURL)
	if err != nil {
		return nil, explainSchema(err)
	}
	shape, err := (&shaper{doc: string(raw)}).shape(validator)
	return &schema{validator, shape, newQuickSchema(validator)}, err
}

func notASchema(field string) error {
	return at("schema").errorf("must be a JSON Schema, such as {type: object, properties: {%s: {type: string}}}", field)
}

func schemaTooLarge() error {
	return at("schema").errorf("is too large: it can describe about %d fields", maxFields)
}

// measure counts a schema's properties, and the values in it that may be schemas.
func measure(v any) (fields, parts int) {
	var inside []any
	switch v := v.(type) {
	case bool:
		parts = 1
	case []any:
		inside = v
	case map[string]any:
		properties, _ := v["properties"].(map[string]any)
		fields, parts, inside = len(properties), 1, slices.Collect(maps.Values(v))
	}
	for _, value := range inside {
		f, p := measure(value)
		fields, parts = fields+f, parts+p
	}
	return fields, parts
}

func explainSchema(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return at("schema").errorf("refers to %q, but a schema can read no file or URL: copy that part under $defs",
			strings.TrimPrefix(load.URL, "rote:///"))
	}
	if meta, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if invalid, ok := errors.AsType[*jsonschema.ValidationError](meta.Err); ok {
			return explain(at("schema"), invalid)
		}
	}
	return at("schema").errorf("%s", strings.ReplaceAll(err.Error(), schemaURL, ""))
}

var english = message.NewPrinter(language.English)

// explain returns the deepest cause, which is the one that names a value.
func explain(base path, invalid *jsonschema.ValidationError) error {
	leaf := deepest(invalid)
	for _, token := range leaf.InstanceLocation {
		if i, err := strconv.Atoi(token); err == nil {
			base = base.at(i)
		} else {
			base = base.at(token)
		}
	}
	return base.errorf("%s", leaf.ErrorKind.LocalizedString(english))
}

func deepest(e *jsonschema.ValidationError) *jsonschema.ValidationError {
	best := e
	for i, cause := range e.Causes {
		leaf := deepest(cause)
		a, b := leaf.InstanceLocation, best.InstanceLocation
		// Causes come in map order, so ties go by name.
		if i == 0 || len(a) > len(b) || len(a) == len(b) && slices.Compare(a, b) < 0 {
			best = leaf
		}
	}
	return best
}

var anyScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)

func isAbsolute(address string) bool {
	return strings.HasPrefix(address, "https:") || strings.HasPrefix(address, "http:") || anyScheme.MatchString(address)
}

// formats replaces checks that are stricter than pages are: links hold
// characters that RFC 3986 forbids, and times seldom name their zone.
var formats = []*jsonschema.Format{
	textFormat("uri", "an absolute URL", isAbsolute),
	textFormat("uri-reference", "a URL", func(string) bool { return true }),
	textFormat("date-time", "like 2026-01-31T09:30:00", parses(time.RFC3339, "2006-01-02T15:04:05")),
	textFormat("time", "like 09:30:00", parses("15:04:05Z07:00", time.TimeOnly, "15:04")),
}

func textFormat(name, want string, valid func(string) bool) *jsonschema.Format {
	return &jsonschema.Format{Name: name, Validate: func(v any) error {
		if s, ok := v.(string); ok && !valid(s) {
			return fmt.Errorf("must be %s", want)
		}
		return nil
	}}
}

func parses(layouts ...string) func(string) bool {
	return func(s string) bool {
		return slices.ContainsFunc(layouts, func(layout string) bool {
			_, err := time.Parse(layout, s)
			return err == nil
		})
	}
}

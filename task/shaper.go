package task

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// A shaper works out a Shape from a compiled schema. It reads the source too,
// for the order of properties and for formats that the validator ignores.
type shaper struct {
	doc    string
	open   []*jsonschema.Schema // being worked out, outermost first
	visits int
}

// A part is one of the schemas that describe a value.
type part struct {
	*jsonschema.Schema
	path   path
	source gjson.Result
	// binding is false within one branch of a choice, which a value need not take.
	binding bool
	// around lists the schemas that led here.
	around []*jsonschema.Schema
}

// shape describes a value that all the schemas apply to.
func (sh *shaper) shape(schemas ...*jsonschema.Schema) (_ *Shape, err error) {
	var parts []part
	for _, s := range schemas {
		if err := sh.gather(&parts, s, true, sh.open); err != nil {
			return nil, err
		}
	}
	shape := &Shape{Kind: kindOf(parts), Enum: enumOf(parts)}
	for _, p := range parts {
		shape.Description = cmp.Or(shape.Description, p.Description)
		shape.Format = cmp.Or(shape.Format, p.source.Get("format").Str)
		shape.Title = cmp.Or(shape.Title, p.Title)
		if p.binding {
			shape.Pattern = cmp.Or(shape.Pattern, p.source.Get("pattern").Str)
			shape.MinLength = cmp.Or(shape.MinLength, int(p.source.Get("minLength").Int()))
			shape.MaxLength = cmp.Or(shape.MaxLength, int(p.source.Get("maxLength").Int()))
			shape.Minimum = cmp.Or(shape.Minimum, json.Number(p.source.Get("minimum").Raw))
			shape.Maximum = cmp.Or(shape.Maximum, json.Number(p.source.Get("maximum").Raw))
		}
	}
	shape.Nullable = !slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return s.Validate(nil) != nil })

	outer := sh.open
	defer func() { sh.open = outer }()
	switch shape.Kind {
	case Object:
		return shape, sh.fields(shape, parts)
	case List:
		var items []*jsonschema.Schema
		for _, p := range parts {
			if found := itemsOf(p.Schema); len(found) > 0 {
				items, sh.open = append(items, found...), slices.Concat(sh.open, p.around)
			}
		}
		shape.Item, err = sh.shape(items...)
		return shape, err
	default:
		return shape, nil
	}
}

func (sh *shaper) gather(parts *[]part, s *jsonschema.Schema, binding bool, around []*jsonschema.Schema) error {
	_, fragment, _ := strings.Cut(s.Location, "#")
	pointer, _ := url.PathUnescape(fragment)
	p := part{Schema: s, path: at("schema"), source: gjson.Parse(sh.doc), binding: binding}
	for _, token := range strings.Split(pointer, "/")[1:] { // it is a JSON Pointer
		key := strings.NewReplacer("~1", "/", "~0", "~").Replace(token)
		p.path, p.source = p.path.at(key), p.source.Get(gjson.Escape(key))
	}
	if slices.Contains(around, s) || s.DynamicRef != nil || s.RecursiveRef != nil {
		return p.path.errorf("refers to itself; write out as many levels as the pages have")
	}
	if sh.visits++; sh.visits > 4*maxFields {
		return schemaTooLarge()
	}
	if err := checkKeywords(p); err != nil {
		return err
	}
	p.around = append(slices.Clip(around), s)
	*parts = append(*parts, p)

	all, choices := s.AllOf, slices.Concat(s.AnyOf, s.OneOf)
	if s.Ref != nil {
		all = append([]*jsonschema.Schema{s.Ref}, all...)
	}
	choices = slices.DeleteFunc(choices, func(c *jsonschema.Schema) bool {
		return c.Types != nil && slices.Equal(c.Types.ToStrings(), []string{"null"})
	})
	for i, sub := range slices.Concat(all, choices) {
		if err := sh.gather(parts, sub, binding && (i < len(all) || len(choices) == 1), p.around); err != nil {
			return err
		}
	}
	return nil
}

func (sh *shaper) fields(shape *Shape, parts []part) error {
	var names []string
	schemas, around := map[string][]*jsonschema.Schema{}, map[string][]*jsonschema.Schema{}
	for _, p := range parts {
		for key := range p.source.Get("properties").ForEach {
			s := p.Properties[key.Str]
			if s == nil || s.Bool != nil && !*s.Bool {
				continue
			}
			if schemas[key.Str] == nil {
				names = append(names, key.Str)
			}
			schemas[key.Str], around[key.Str] = append(schemas[key.Str], s), append(around[key.Str], p.around...)
		}
	}
	if len(names) == 0 {
		return parts[0].path.errorf("an object needs `properties`; for keys that vary by page, ask for a list of {name, value}")
	}
	for _, name := range names {
		sh.open = around[name]
		field, err := sh.shape(schemas[name]...)
		if err != nil {
			return err
		}
		field.Name = name
		shape.Fields = append(shape.Fields, field)
	}
	for _, p := range parts {
		for _, name := range p.Required {
			field := shape.Field(name)
			if field == nil {
				return p.path.at("required").errorf("%q is not among the properties%s", name, suggest(name, names))
			}
			field.Required = field.Required || p.binding
		}
	}
	return nil
}

func itemsOf(s *jsonschema.Schema) []*jsonschema.Schema {
	found := slices.Clone(s.PrefixItems)
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		found = append(found, items)
	case []*jsonschema.Schema:
		found = append(found, items...)
	}
	if s.Items2020 != nil && s.Items2020.Bool == nil {
		found = append(found, s.Items2020)
	}
	return found
}

// kindOf picks the widest kind that the parts name.
func kindOf(parts []part) Kind {
	var types []string
	for _, p := range parts {
		switch {
		case p.Types != nil:
			types = append(types, p.Types.ToStrings()...)
		case len(p.Properties) > 0:
			types = append(types, "object")
		case len(itemsOf(p.Schema)) > 0:
			types = append(types, "array")
		}
	}
	for _, v := range enumOf(parts) {
		types = append(types, typeOf(v))
	}
	for _, kind := range []Kind{Object, List, Text, Number, Integer, Boolean} {
		if slices.Contains(types, typeNames[kind]) {
			return kind
		}
	}
	return Text
}

// enumOf returns the values that the parts list, unless a branch allows others.
func enumOf(parts []part) []any {
	var choices []any
	open := false
	for _, p := range parts {
		var values []any
		switch {
		case p.Const != nil:
			values = []any{*p.Const}
		case p.Enum != nil:
			values = slices.Clone(p.Enum.Values)
		case !p.binding && p.Types != nil:
			open = true
		}
		values = slices.DeleteFunc(values, func(v any) bool { return v == nil })
		if p.binding && len(values) > 0 {
			return values
		}
		choices = append(choices, values...)
	}
	if open {
		return nil
	}
	return choices
}

var commonKeywords = []string{"type", "properties", "required", "items", "enum", "format", "description"}

// checkKeywords finds typos that JSON Schema lets pass, since it ignores
// keywords that it does not know.
func checkKeywords(p part) error {
	if !p.source.IsObject() {
		return nil
	}
	typed := p.Types != nil || len(p.Properties) > 0
	for key, value := range p.source.ForEach {
		best, edits := nearest(key.Str, commonKeywords)
		switch {
		case key.Str == best || key.Str == "title":
		case edits <= 1 || edits == 2 && len(best) > 5 || edits == 2 && best == "type" && !typed:
			return p.path.at(key.Str).errorf("unknown keyword; did you mean %q?", best)
		case key.Str == "nullable" && value.Bool() && p.Validate(nil) != nil:
			return p.path.at(key.Str).errorf(`is not JSON Schema; write type: [string, "null"]`)
		case !typed && len(p.path) == 1 && !strings.HasPrefix(key.Str, "$") && p.Ref == nil && p.Enum == nil &&
			len(p.AllOf)+len(p.AnyOf)+len(p.OneOf)+len(itemsOf(p.Schema)) == 0:
			return notASchema(key.Str)
		}
	}
	return nil
}

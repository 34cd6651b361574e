package task

import (
	"bytes"
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	rawType         = reflect.TypeFor[json.RawMessage]()
	jsonUnmarshaler = reflect.TypeFor[json.Unmarshaler]()
	textUnmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
)

// convert writes a tree as the JSON of type t, keeping the order of keys. It is where an unknown key or a value of the
// wrong kind is found, for any struct with json tags.
func convert(n *yaml.Node, t reflect.Type) ([]byte, error) {
	var c converter
	err := c.value(nil, n, t)
	return c.Bytes(), err
}

type converter struct{ bytes.Buffer }

func (c *converter) value(p path, n *yaml.Node, t reflect.Type) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case n == nil || n.ShortTag() == nullTag:
		c.WriteString("null")
		return nil
	case t == rawType || t.Kind() == reflect.Interface:
		return c.untyped(p, n)
	case reflect.PointerTo(t).Implements(jsonUnmarshaler), reflect.PointerTo(t).Implements(textUnmarshaler):
		return c.custom(p, n, t)
	}
	return c.typed(p, n, t)
}

func (c *converter) typed(p path, n *yaml.Node, t reflect.Type) error {
	switch kind := t.Kind(); {
	case (kind == reflect.Struct || kind == reflect.Map) && n.Kind == yaml.MappingNode:
		return c.mapping(p, n, t)
	case kind == reflect.Struct || kind == reflect.Map:
		return p.errorf("must be a set of `key: value` pairs")
	case kind == reflect.Slice && n.Kind == yaml.ScalarNode && t.Elem().Kind() == reflect.String:
		return c.list(p, []*yaml.Node{n}, t.Elem())
	case kind == reflect.Slice && n.Kind == yaml.SequenceNode:
		return c.list(p, n.Content, t.Elem())
	case kind == reflect.Slice:
		return p.errorf("must be a list, with a dash before each item")
	case n.Kind != yaml.ScalarNode:
		return p.errorf("must be a single value")
	case kind == reflect.String:
		c.Write(quote(n.Value))
	case kind == reflect.Bool:
		var b bool
		if n.Decode(&b) != nil {
			return p.errorf("must be true or false, not %q", n.Value)
		}
		c.WriteString(strconv.FormatBool(b))
	default:
		number := strings.ReplaceAll(n.Value, "_", "")
		if json.Unmarshal([]byte(number), reflect.New(t).Interface()) != nil {
			if kind == reflect.Float64 {
				return p.errorf("must be a number, not %q", n.Value)
			}
			return p.errorf("must be a whole number, not %q", n.Value)
		}
		c.WriteString(number)
	}
	return nil
}

// custom converts a type that decodes itself, and lets it do so here, where its complaint can be given a line.
func (c *converter) custom(p path, n *yaml.Node, t reflect.Type) error {
	start := c.Len()
	var err error
	switch {
	case !reflect.PointerTo(t).Implements(jsonUnmarshaler):
		err = c.typed(p, n, reflect.TypeFor[string]())
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Struct && len(keysOf(t)) > 0,
		n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		err = c.typed(p, n, t)
	default:
		err = c.untyped(p, n)
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(c.Bytes()[start:], reflect.New(t).Interface()); err != nil {
		return p.errorf("%w", err)
	}
	return nil
}

func (c *converter) untyped(p path, n *yaml.Node) error {
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.MappingNode:
		return c.mapping(p, n, reflect.TypeFor[map[string]any]())
	case n.Kind == yaml.SequenceNode:
		return c.list(p, n.Content, rawType)
	case tag == "!!bool":
		c.WriteString(strings.ToLower(n.Value))
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(n.Value)):
		c.WriteString(n.Value)
	default: // also 007 and 0x1F, which are more often codes than numbers
		c.Write(quote(n.Value))
	}
	return nil
}

func (c *converter) mapping(p path, n *yaml.Node, t reflect.Type) error {
	var keys map[string]reflect.Type
	if t.Kind() == reflect.Struct {
		keys = keysOf(t)
	}
	c.WriteByte('{')
	empty := c.Len()
	for pair := range slices.Chunk(n.Content, 2) {
		name := pair[0].Value
		field, known := keys[name]
		switch {
		case keys == nil:
			field = t.Elem()
		case !known:
			return p.at(name).errorf("unknown key%s", suggest(name, slices.Sorted(maps.Keys(keys))))
		}
		if c.Len() > empty {
			c.WriteByte(',')
		}
		c.Write(quote(name))
		c.WriteByte(':')
		if err := c.value(p.at(name), pair[1], field); err != nil {
			return err
		}
	}
	return c.WriteByte('}')
}

func (c *converter) list(p path, nodes []*yaml.Node, item reflect.Type) error {
	c.WriteByte('[')
	for i, n := range nodes {
		if i > 0 {
			c.WriteByte(',')
		}
		if err := c.value(p.at(i), n, item); err != nil {
			return err
		}
	}
	return c.WriteByte(']')
}

// keysOf returns the keys of a struct, with those of its embedded structs.
func keysOf(t reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			maps.Copy(keys, keysOf(field.Type))
		case name != "" && name != "-":
			keys[name] = field.Type
		}
	}
	return keys
}

package selector

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/rote/rote/dom"
)

// compilePath also takes a path that leaves out its "$." or, within a record, starts with "@".
func compilePath(source string) (*jsonpath.Path, error) {
	text := strings.TrimSpace(source)
	switch {
	case strings.HasPrefix(text, "$"):
	case text == "@" || strings.HasPrefix(text, "@.") || strings.HasPrefix(text, "@["):
		text = "$" + text[1:]
	case strings.HasPrefix(text, "[") || strings.HasPrefix(text, "."):
		text = "$" + text
	default:
		text = "$." + text
	}
	path, err := jsonpath.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("`%.200s` is no JSON path: %w. Write an index as [0], and an odd key as ['a-b']", source, err)
	}
	return path, nil
}

func (d *Document) selectPath(path *jsonpath.Path, in Match) []Match {
	if in.Path != "" && !in.HasText {
		return selectFrom(path, in.Value, in)
	}
	var found []Match
	for _, value := range d.valuesIn(in) {
		matches := selectFrom(path, value, in)
		if matches == nil {
			for _, entity := range entities(value) {
				matches = append(matches, selectFrom(path, entity, in)...)
			}
		}
		found = append(found, matches...)
	}
	return found
}

func selectFrom(path *jsonpath.Path, root any, in Match) (found []Match) {
	located := path.SelectLocated(root)
	if len(located) > 1 { // the members of an object come in no order
		located.Sort()
	}
	for _, at := range located {
		m := Match{Node: in.Node, Path: at.Path.String(), Value: at.Node}
		parent := root
		for _, step := range at.Path {
			m.Siblings, _ = parent.(map[string]any)
			switch step := step.(type) {
			case spec.Name:
				m.Key, parent = string(step), m.Siblings[string(step)]
			case spec.Index:
				list, _ := parent.([]any)
				parent = list[step]
			}
		}
		found = append(found, m)
	}
	return found
}

// Items returns a match for each item of a JSON list, or else the match itself.
func (m Match) Items() []Match {
	list, ok := m.Value.([]any)
	if !ok || m.HasText {
		return []Match{m}
	}
	items := make([]Match, len(list))
	for i, item := range list {
		items[i] = Match{Node: m.Node, Path: fmt.Sprintf("%s[%d]", m.Path, i), Value: item}
	}
	return items
}

// entities returns the things that JSON-LD lists, which it may equally give in a script each.
func entities(value any) []any {
	object, _ := value.(map[string]any)
	list, ok := object["@graph"].([]any)
	if !ok {
		list, _ = value.([]any)
	}
	if len(list) > 0 {
		if first, _ := list[0].(map[string]any); first["@type"] != nil {
			return list
		}
	}
	return nil
}

// valuesIn returns the JSON in a match: a JSON page's own, that of the scripts in an element, or its text.
func (d *Document) valuesIn(in Match) []any {
	if in.HasText {
		return decode(in.Text)
	}
	values, ok := d.values[in.Node]
	if ok {
		return values
	}
	if d.page.Format() == dom.JSON {
		values = []any{valueOf(in.Node)}
	} else {
		for script := range in.Node.Embedded() {
			for _, value := range decode(script.JSON) {
				if script.Linked {
					value = unescaped(value)
				}
				values = append(values, value)
			}
		}
		if values == nil && in.Node.Order() > 0 {
			values = decode(in.String())
		}
	}
	if d.values == nil {
		d.values = map[dom.Node][]any{}
	}
	d.values[in.Node] = values
	return values
}

// rawBreaks are not allowed within JSON's strings, but sites leave them there.
var rawBreaks = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

// decode returns one value, or none if text does not start with any.
func decode(text string) []any {
	decoder := json.NewDecoder(strings.NewReader(rawBreaks.Replace(text)))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return nil
	}
	return []any{value}
}

// unescaped decodes the character references that sites write into JSON-LD. An address keeps its "&copy=1".
func unescaped(value any) any {
	switch v := value.(type) {
	case string:
		if !strings.HasPrefix(v, "http") {
			return html.UnescapeString(v)
		}
	case []any:
		for i := range v {
			v[i] = unescaped(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = unescaped(v[key])
		}
	}
	return value
}

func valueOf(n dom.Node) any {
	switch n.Kind() {
	case dom.Object:
		object := map[string]any{}
		for child := range n.Children() {
			object[child.Key()] = valueOf(child)
		}
		return object
	case dom.List:
		list := []any{}
		for child := range n.Children() {
			list = append(list, valueOf(child))
		}
		return list
	case dom.Number:
		return json.Number(n.Value())
	case dom.Boolean:
		return n.Value() == "true"
	case dom.Null:
		return nil
	default:
		return n.Value()
	}
}

package task

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Load reads and checks a task file, with any that it names under `then`.
func Load(path string) (*Task, error) { return load(path, 1) }

// load reads the file that has a place in its chain, from 1.
func load(path string, place int) (*Task, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxTaskBytes+1))
	if err != nil {
		return nil, err
	}
	return source{path, place}.parse(data)
}

// Parse reads and checks a task in YAML or JSON. An error begins with name and
// the line of the mistake. A task without a name takes the file's.
func Parse(name string, data []byte) (*Task, error) { return source{name: name}.parse(data) }

// A source is where a task's text comes from.
type source struct {
	name string
	// place counts the files of a chain from 1. It is 0 for a text that is no file, and so may name none.
	place int
}

func (s source) parse(data []byte) (*Task, error) {
	name := s.name
	if len(data) > maxTaskBytes {
		return nil, fmt.Errorf("%s: a task file can hold at most %d MB", name, maxTaskBytes>>20)
	}
	var t *Task
	root, err := parseTree(data)
	if err == nil {
		t, err = s.decodeChain(root, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))
	}
	if m, ok := errors.AsType[*mistake](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, cmp.Or(m.line, lineOf(root, m.path)), err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

// decodeChain decodes a task, and then the one that it holds or names under `then`.
func (s source) decodeChain(root *yaml.Node, defaultName string) (*Task, error) {
	key, then := entry(root, thenKey)
	own := *root
	if i := slices.Index(root.Content, key); i >= 0 {
		own.Content = slices.Concat(root.Content[:i], root.Content[i+2:])
	}
	t, err := decodeTask(&own, defaultName)
	if err != nil {
		return nil, err
	}
	if t.origin = (&origin{s.name, &own}); then == nil || then.ShortTag() == nullTag {
		return t, nil
	}
	var next *Task
	switch {
	case then.Kind != yaml.ScalarNode:
		next, err = s.decodeChain(then, t.Name+"-then")
		err = within(thenKey, err)
	case s.place == 0:
		err = at(thenKey).errorf("must hold the next task itself: only a task file can name another file")
	case s.place == MaxChain:
		err = at(thenKey).errorf("a chain can have at most %d tasks, and cannot lead back to one of its own", MaxChain)
	default:
		file := then.Value
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(s.name), file)
		}
		if next, err = load(file, s.place+1); err != nil {
			err = at(thenKey).errorf("%s", err.Error())
		}
	}
	if err != nil {
		return nil, err
	}
	return t, t.Append(next)
}

func decodeTask(root *yaml.Node, defaultName string) (*Task, error) {
	if root.Kind != yaml.MappingNode {
		return nil, at().errorf("this is not a task file, which is a set of `key: value` pairs in YAML or JSON")
	}
	if key, watch := entry(root, "watch"); key != nil && (watch.ShortTag() == nullTag || watch.Value == "true") {
		*watch = yaml.Node{Kind: yaml.MappingNode, Line: watch.Line} // watch everything
	}
	schemaNode := child(root, "schema")
	quoteNullTypes(schemaNode)
	// Examples are read by the schema, where there is a usable one. Check
	// reports an unusable one, after any unknown key.
	if raw, err := convert(schemaNode, rawType); err == nil {
		if s, err := compile(raw); err == nil {
			for _, example := range items(child(root, "examples")) {
				quoteText(child(example, "data"), s.shape)
			}
			for _, example := range items(child(child(root, "crawl"), "examples")) {
				quoteText(child(child(example, "data"), linksField), &Shape{Kind: List, Item: s.shape})
			}
		}
	}
	data, err := convert(root, reflect.TypeFor[plain]())
	if err != nil {
		return nil, err
	}
	t := &Task{Name: defaultName}
	if key, _ := entry(root, "name"); key == nil {
		t.fileName = defaultName
	}
	if err := json.Unmarshal(data, (*plain)(t)); err != nil {
		return nil, err
	}
	if err := t.Check(); err != nil {
		return t, err
	}
	return t, t.checkForBrowser()
}

// quoteNullTypes reads `type: [string, null]` as it is meant.
func quoteNullTypes(n *yaml.Node) {
	if n == nil {
		return
	}
	for _, item := range items(child(n, "type")) {
		if item.ShortTag() == nullTag {
			item.SetString("null")
		}
	}
	for _, c := range n.Content {
		quoteNullTypes(c)
	}
}

// quoteText keeps a bare 007 or 1.10 as written, where the schema wants text.
func quoteText(n *yaml.Node, shape *Shape) {
	switch {
	case n == nil:
	case shape.Kind == Object:
		for _, field := range shape.Fields {
			quoteText(child(n, field.Name), field)
		}
	case shape.Kind == List:
		for _, item := range items(n) {
			quoteText(item, shape.Item)
		}
	case shape.Kind == Text && n.Kind == yaml.ScalarNode && n.ShortTag() != nullTag && shape.Enum == nil:
		n.SetString(n.Value)
	}
}

//go:embed task.schema.json
var fileSchema string

// FileSchema returns the JSON Schema of task files, for editors. It knows each
// key and the kind of its value; only [Parse] knows which go together.
func FileSchema() []byte { return []byte(fileSchema) }

package task

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag = "!!null"
	// maxNodes stops aliases from multiplying a small file.
	maxNodes = 500_000
)

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// parseTree returns the file's values with their lines, aliases and merges expanded.
func parseTree(data []byte) (*yaml.Node, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	root := &yaml.Node{}
	if json.Valid(data) { // YAML refuses some JSON, such as surrogate pairs
		r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		r.UseNumber()
		root = r.node()
	} else if err := parseYAML(data, root); err != nil {
		return nil, err
	}
	budget := maxNodes
	return expand(root, 0, &budget)
}

func parseYAML(data []byte, root *yaml.Node) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(root)
	if errors.Is(err, io.EOF) {
		return errors.New("the file is empty")
	}
	for err == nil {
		var next yaml.Node
		if err = decoder.Decode(&next); err == nil && next.Content[0].ShortTag() != nullTag {
			return onLine(next.Line, "a file holds one task, but a second document starts here")
		}
	}
	if errors.Is(err, io.EOF) {
		*root = *root.Content[0]
		return nil
	}
	m := yamlError.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	line, _ := strconv.Atoi(m[1])
	return onLine(max(line, 1),
		"not valid YAML: %s (indent with spaces, and quote a value that holds \": \" or starts with {{)", m[2])
}

// A jsonReader builds the tree of valid JSON.
type jsonReader struct {
	*json.Decoder
	data         []byte
	offset, line int
}

func (r *jsonReader) node() *yaml.Node {
	token, _ := r.Token()
	end := int(r.InputOffset())
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch v := token.(type) {
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if v == '{' {
			n.Kind = yaml.MappingNode
		}
		for r.More() {
			n.Content = append(n.Content, r.node())
		}
		_, _ = r.Token()
	case string:
		n.Tag, n.Value = "!!str", v
	case nil:
		n.Tag = nullTag
	default:
		n.Value = fmt.Sprint(v)
	}
	return n
}

func expand(n *yaml.Node, depth int, budget *int) (*yaml.Node, error) {
	if *budget--; *budget < 0 || depth > maxNesting {
		return nil, onLine(n.Line, "a task can hold %d values, nested %d deep", maxNodes, maxNesting)
	}
	if n.Kind == yaml.AliasNode {
		return expand(n.Alias, depth+1, budget)
	}
	out := *n
	out.Content = make([]*yaml.Node, len(n.Content))
	for i, c := range n.Content {
		var err error
		if out.Content[i], err = expand(c, depth+1, budget); err != nil {
			return nil, err
		}
	}
	if out.Kind == yaml.MappingNode {
		return &out, merge(&out)
	}
	return &out, nil
}

// merge applies a mapping's << keys, and refuses a key that is given twice.
func merge(n *yaml.Node) error {
	var own, inherited []*yaml.Node
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch {
		case key.Kind != yaml.ScalarNode:
			return onLine(key.Line, `quote a value that starts with a variable, as in "{{name}}"`)
		case key.ShortTag() == "!!merge":
			for _, source := range append(items(value), value) {
				if source.Kind == yaml.MappingNode {
					inherited = append(inherited, source.Content...)
				}
			}
		case seen[key.Value] > 0:
			return onLine(key.Line, "the key %q is already on line %d", key.Value, seen[key.Value])
		default:
			seen[key.Value] = key.Line
			own = append(own, pair...)
		}
	}
	for pair := range slices.Chunk(inherited, 2) {
		if seen[pair[0].Value] == 0 {
			seen[pair[0].Value] = pair[0].Line
			own = append(own, pair...)
		}
	}
	n.Content = own
	return nil
}

// entry returns a mapping's key and value, or nils.
func entry(n *yaml.Node, name string) (key, value *yaml.Node) {
	if n != nil && n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			if pair[0].Value == name {
				return pair[0], pair[1]
			}
		}
	}
	return nil, nil
}

func child(n *yaml.Node, name string) *yaml.Node {
	_, value := entry(n, name)
	return value
}

func items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return slices.Clip(n.Content)
}

// lineOf returns the line of the last step of p that the file has.
func lineOf(n *yaml.Node, p path) int {
	if n == nil {
		return 1
	}
	line := n.Line
	for _, step := range p {
		name := fmt.Sprint(step)
		if key, value := entry(n, name); key != nil {
			n, line = value, key.Line
		} else if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(items(n)) {
			n, line = n.Content[i], n.Content[i].Line
		} else {
			break
		}
	}
	return line
}

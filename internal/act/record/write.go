package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rote/rote/task"
)

// keyOrder lists the keys that come before and after a step's verb and its value.
var (
	firstKeys = []string{"if", "means"}
	lastKeys  = []string{"commit", "repeatable", "verify", "accept", "expect", "first_of", "reject", "steps", "else"}
	// inline holds the keys whose value is a target or a condition, and stays on their line.
	inline = strings.Fields("click double_click right_click hover fill type select check uncheck drag to upload download on " +
		"wait if expect accept reject")
)

// node returns a value of a task as a person would write it.
func node(value any) *yaml.Node {
	encoded, _ := json.Marshal(value) // a part of a task
	var document yaml.Node
	_ = yaml.Unmarshal(encoded, &document) // JSON is YAML
	style(document.Content[0], "")
	return document.Content[0]
}

func style(n *yaml.Node, key string) {
	n.Style, n.Line, n.Column = 0, 0, 0
	switch n.Kind { //nolint:exhaustive // JSON has no others
	case yaml.ScalarNode:
		plain := key == "url" || key == "goto" || key == "compute" || strings.Contains(n.Value, `"`)
		if strings.Contains(n.Value, "{{") && !plain || strings.Contains(n.Value, "\n") {
			n.Style = yaml.DoubleQuotedStyle
		}
		return
	case yaml.SequenceNode:
		for _, item := range n.Content {
			style(item, "")
		}
	default:
		pairs := slices.Collect(slices.Chunk(n.Content, 2))
		if key == "" {
			rank := func(pair []*yaml.Node) int {
				if at := slices.Index(firstKeys, pair[0].Value); at >= 0 {
					return at - len(firstKeys)
				}
				return slices.Index(lastKeys, pair[0].Value) + 1
			}
			slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return rank(a) - rank(b) })
		}
		for _, pair := range pairs {
			style(pair[0], "")
			style(pair[1], pair[0].Value)
		}
		n.Content = slices.Concat(pairs...)
	}
	oneText := len(n.Content) == 2 && n.Kind == yaml.MappingNode && n.Content[0].Value == "text" && key != "wait"
	switch {
	case slices.Contains(inline, key) && oneText:
		*n = *n.Content[1]
	case slices.Contains(inline, key), key == "" && shortField(n):
		n.Style = yaml.FlowStyle
	}
}

// shortField reports the step of a field or a variable that fits on one line.
func shortField(n *yaml.Node) bool {
	const longest = 90
	written, _ := yaml.Marshal(n) // it was read from JSON
	return n.Kind == yaml.MappingNode && len(n.Content) == 4 && len(written) < longest &&
		(n.Content[2].Value == "value" || n.Content[2].Value == "on")
}

func sequence(items []*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func nodesOf(steps []*step) (nodes []*yaml.Node) {
	for _, s := range steps {
		n := node(s.Step)
		n.HeadComment = s.comment
		nodes = append(nodes, n)
	}
	return nodes
}

// child returns the value of a mapping's key, or nil.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if mapping.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// put gives a mapping's key a value. A new key comes last, and nil removes it.
func put(mapping *yaml.Node, key string, value *yaml.Node) {
	for i := 0; i < len(mapping.Content); i += 2 {
		switch {
		case mapping.Content[i].Value != key:
			continue
		case value == nil:
			mapping.Content = slices.Delete(mapping.Content, i, i+2)
		default:
			mapping.Content[i+1] = value
		}
		return
	}
	if value != nil {
		mapping.Content = append(mapping.Content, node(key), value)
	}
}

func loginNode(l *task.Login) *yaml.Node {
	if len(l.Steps) == 0 {
		return node(l.Name)
	}
	n := node(map[string]any{"name": l.Name})
	put(n, "url", node(l.URL))
	put(n, "check", child(node(map[string]any{"check": l.Check}), "check"))
	if l.Exclusive {
		put(n, "exclusive", node(true))
	}
	put(n, "steps", node(l.Steps))
	return n
}

func (c *composer) computedNodes() (nodes []*yaml.Node) {
	for _, s := range c.computed {
		nodes = append(nodes, node(s))
	}
	return nodes
}

// document returns the task file of a draft.
func (c *composer) document(d *draft) *yaml.Node {
	steps, address := nodesOf(d.steps), d.url
	// A job's address is made before any step has run.
	if slices.ContainsFunc(task.Variables(address), func(name string) bool { return !slices.Contains(c.names, name) }) {
		steps = slices.Insert(steps, 0, node(task.Step{Goto: address}))
		address = address[:strings.Index(address, task.Host(address))+len(task.Host(address))] + "/"
	}
	root := node(map[string]any{"name": c.Name})
	root.Content[1].LineComment = "rote knows the rows that were sent by this name"
	put(root, "url", child(node(map[string]any{"url": address}), "url"))
	if d.login != nil {
		put(root, "login", loginNode(d.login))
	}
	if !d.commits {
		put(root, "repeatable", node(true))
	}
	put(root, "steps", sequence(append(c.computedNodes(), steps...)))
	return root
}

// finish writes a task file, and checks it as a run would.
func (c *composer) finish(root *yaml.Node) (*Result, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(root)
	if err == nil {
		c.Result.File = out.Bytes()
		c.Task, err = task.Parse(c.Options.File, c.Result.File)
	}
	if err != nil {
		return &c.Result, fmt.Errorf("the recording does not make a valid task: %w", err)
	}
	uses := c.Task.Uses()
	c.Secrets = slices.DeleteFunc(c.Secrets, func(s Secret) bool { return !slices.Contains(uses, s.Variable) })
	unused := slices.DeleteFunc(slices.Clone(c.names), func(name string) bool {
		return c.used[name] || slices.Contains(c.Task.Variables(), name)
	})
	if len(unused) > 0 {
		c.note("No step uses %s %s.", map[bool]string{true: "the column", false: "the columns"}[len(unused) == 1], quoted(unused))
	}
	if len(c.names) == 0 && len(c.fields) > 0 {
		c.note("With no --inputs, the task enters the same values each time. Write {{column}} in the place of one that varies.")
	}
	return &c.Result, nil
}

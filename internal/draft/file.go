package draft

import (
	"encoding/json"
	"slices"

	"go.yaml.in/yaml/v3"
)

// File writes a task, or a part of one, as YAML. What holds only single values and short lists stands on one line.
func File(t any) (string, error) {
	encoded, err := json.Marshal(t)
	if err != nil {
		return "", err
	}
	var root yaml.Node
	if err := yaml.Unmarshal(encoded, &root); err != nil {
		return "", err
	}
	restyle(&root, -1)
	file, err := encode(&root)
	return string(file), err
}

// restyle returns about how many bytes a node takes on one line.
func restyle(n *yaml.Node, depth int) int {
	const longest = 90
	size := len(n.Value) + len(", ")
	for _, child := range n.Content {
		size += restyle(child, depth+1)
	}
	holdsMapping := slices.ContainsFunc(n.Content, func(c *yaml.Node) bool { return c.Kind == yaml.MappingNode })
	if n.Style = 0; len(n.Content) > 0 && depth > 1 && size <= longest && !holdsMapping {
		n.Style = yaml.FlowStyle
	}
	return size
}

package dom

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Path leads to values of a data page. It is written as [Node.Path] writes it, with [*] for all items, [-1] for the
// last, * for all members, and [key=value] for those with that member. $ is the whole page.
type Path []pathStep

type pathStep struct {
	tag string // empty for a step in brackets, and "*" for any member
	// index picks one, if indexed is set. key and value pick those with that member.
	index      int
	indexed    bool
	key, value string
}

var pathPart = regexp.MustCompile(
	`^(?:\.([^.\[\]\s"]+)|\.?\[(?:(\*)|(-?\d{1,9})|("(?:\\.|[^"\\])*")|([^=\]"]+)=("(?:\\.|[^"\\])*"|[^\]"]*))\])`)

// ParsePath reads a path such as "results[*].id" or "feed.link[@rel=next].@href".
func ParsePath(text string) (path Path, err error) {
	rest, rooted := strings.CutPrefix(strings.TrimSpace(text), "$")
	if rooted && rest != "" && rest[0] != '.' && rest[0] != '[' { // a key such as $ref
		rest, rooted = "$"+rest, false
	}
	if !rooted && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	for rest != "" {
		m := pathPart.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf(`%.100q is not a path such as meta.next, results[*].id or ["odd key"]`, text)
		}
		s := pathStep{key: m[5], value: unquoted(m[6]), indexed: m[3] != ""}
		if s.index, _ = strconv.Atoi(m[3]); m[1] != "" { // no digits are no index
			s.tag = m[1]
		} else if m[4] != "" {
			s.tag = KeyPrefix + unquoted(m[4])
		}
		path, rest = append(path, s), rest[len(m[0]):]
	}
	return path, nil
}

func unquoted(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

// Find returns what the path leads to from n.
func (p Path) Find(n Node) []Node {
	nodes := []Node{n}
	for _, s := range p {
		if s.tag == "" {
			nodes = s.pick(nodes)
			continue
		}
		var members []Node
		for _, parent := range nodes {
			members = appendMembers(members, parent, s.tag)
		}
		nodes = members
	}
	return nodes
}

// appendMembers takes a name as it is written in a path. One with @ is an attribute of XML, or a key of JSON.
func appendMembers(members []Node, parent Node, name string) []Node {
	for child := range parent.Children() {
		if tag := child.Tag(); tag == name || tag == KeyPrefix+name || name == "*" && !child.IsText() && !child.IsAttr() {
			members = append(members, child)
		}
	}
	return members
}

// pick takes from the items of each list among nodes. In XML, the nodes themselves are the items.
func (s pathStep) pick(nodes []Node) (picked []Node) {
	if len(nodes) > 0 && nodes[0].page.format == XML {
		return s.among(nil, nodes)
	}
	for _, list := range nodes {
		picked = s.among(picked, appendMembers(nil, list, ItemTag))
	}
	return picked
}

func (s pathStep) among(picked, items []Node) []Node {
	for i, item := range items {
		wanted := !s.indexed || i == s.index || i == len(items)+s.index
		if s.key != "" {
			members := appendMembers(nil, item, s.key)
			wanted = len(members) > 0 && members[0].Value() == s.value
		}
		if wanted {
			picked = append(picked, item)
		}
	}
	return picked
}

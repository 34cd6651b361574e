package extractor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rote/rote/dom"
)

// dataPath leads to values of a data page, from its root or from an item of a list.
type dataPath struct {
	// Up is how far the path climbs from an item first, for a value that several items share.
	Up    int        `json:"up,omitempty"`
	Steps []dataStep `json:"steps,omitempty"`
}

// dataStep goes to all the children that have a tag, or to those of them that Pick takes.
type dataStep struct {
	// Tag is empty for any member, as of an object whose keys are ids.
	Tag  string `json:"tag,omitempty"`
	Pick pick   `json:"pick,omitzero"`
}

// pick chooses among like children.
type pick struct {
	// Nth counts from 1, and -1 is the last.
	Nth int `json:"nth,omitempty"`
	// Same takes the child at the record's own position, where each field has a list of its own.
	Same bool `json:"same,omitempty"`
	// Key is the member that Is and Rank go by, or empty for the child itself.
	Key string `json:"key,omitempty"`
	Is  string `json:"is,omitempty"`
	// Rank is -1 for the least and 1 for the greatest.
	Rank int `json:"rank,omitempty"`
}

// place is where a path starts: the root, or an item with its position in its list.
type place struct {
	node  dom.Node
	index int
}

// dataReader follows paths on data pages. While it has a trail, it notes where they lead for the guard.
type dataReader struct {
	scope
	trail *trail
	// columns caches the children of the lists that Same picks from.
	columns map[dom.Node][]dom.Node
}

// find returns the nodes at the end of a path. If there are none, end says how it broke off.
func (r *dataReader) find(p dataPath, at place) (nodes []dom.Node, end string) {
	nodes = []dom.Node{ancestor(at.node, p.Up)}
	for i, s := range p.Steps {
		var next []dom.Node
		for _, n := range nodes {
			known := len(next)
			next = append(next, r.step(s, n, at.index)...)
			r.trail.passed(n, s, next[known:])
		}
		if next == nil {
			if s.Tag == dom.ItemTag && i == len(p.Steps)-1 && nodes[0].Kind() == dom.List && nodes[0].Size() == 1 {
				return nil, endEmptyList
			}
			return nil, strconv.Itoa(i) + " " + nodes[0].Kind().String()
		}
		nodes = next
	}
	return nodes, ""
}

const endEmptyList = "[]"

func (r *dataReader) step(s dataStep, parent dom.Node, index int) []dom.Node {
	if s.Pick.Same {
		column, known := r.columns[parent]
		if !known {
			column = put(&r.columns, parent, childrenBy(parent, s.Tag))
		}
		return column[min(index, len(column)):min(index+1, len(column))]
	}
	like := childrenBy(parent, s.Tag)
	switch p := s.Pick; {
	case len(like) == 0:
	case p.Nth < 0:
		return like[len(like)-1:]
	case p.Nth > 0:
		return like[min(p.Nth-1, len(like)):min(p.Nth, len(like))]
	case p.Is != "":
		return slices.DeleteFunc(like, func(n dom.Node) bool { return classOf(memberOf(n, p.Key)) != p.Is })
	case p.Rank != 0:
		return extremes(like, p)
	}
	return like
}

func childrenBy(parent dom.Node, tag string) (like []dom.Node) {
	for n := range parent.Children() {
		if own := n.Tag(); own == tag || tag == "" && strings.HasPrefix(own, dom.KeyPrefix) {
			like = append(like, n)
		}
	}
	return like
}

// memberOf returns n's first child with the tag, n itself for no tag, or no node.
func memberOf(n dom.Node, tag string) dom.Node {
	if tag == "" {
		return n
	}
	for child := range n.Children() {
		if child.Tag() == tag {
			return child
		}
	}
	return dom.Node{}
}

// extremes returns all the nodes that tie for a rank, or all nodes if one of them has no figure.
func extremes(like []dom.Node, p pick) (best []dom.Node) {
	var most float64
	for _, n := range like {
		value, ok := figureOf(memberOf(n, p.Key))
		switch {
		case !ok:
			return like
		case best == nil || cmp.Compare(value, most) == p.Rank:
			best, most = []dom.Node{n}, value
		case value == most:
			best = append(best, n)
		}
	}
	return best
}

// figureOf returns a number, or an ISO date as 20260312 with the time of day as its fraction.
func figureOf(n dom.Node) (float64, bool) {
	if !n.OK() {
		return 0, false
	}
	text := n.Value()
	if isJSONNumber(text) {
		value, err := strconv.ParseFloat(text, 64)
		return value, err == nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		if at, err = time.Parse(time.DateOnly, text); err != nil {
			return 0, false
		}
	}
	value, _ := strconv.ParseFloat(at.UTC().Format("20060102.150405"), 64) // it is all digits
	return value, true
}

func (p dataPath) String() string {
	var out strings.Builder
	out.WriteString(strings.Repeat("../", p.Up))
	for i, s := range p.Steps {
		step := ".*"
		if s.Tag != "" {
			step = dom.PathStep(s.Tag)
		}
		if i == 0 {
			step = strings.TrimPrefix(step, ".")
		}
		if s.Tag != dom.ItemTag || s.Pick == (pick{}) {
			out.WriteString(step)
		}
		out.WriteString(s.Pick.String())
	}
	return cmp.Or(out.String(), "$")
}

func (p pick) String() string {
	key := cmp.Or(strings.TrimPrefix(dom.PathStep(p.Key), "."), "value")
	switch {
	case p.Same:
		return "[same position]"
	case p.Nth < 0:
		return "[-1]"
	case p.Nth > 0:
		return fmt.Sprintf("[%d]", p.Nth-1)
	case p.Is != "":
		return fmt.Sprintf("[%s is %s]", key, p.Is)
	case p.Rank < 0:
		return "[least " + key + "]"
	case p.Rank > 0:
		return "[greatest " + key + "]"
	}
	return ""
}

// with returns the path with one more step.
func (p dataPath) with(s dataStep) dataPath { return dataPath{p.Up, append(slices.Clip(p.Steps), s)} }

func (p dataPath) count(is func(dataStep) bool) int {
	return len(p.Steps) - len(except(p.Steps, is))
}

func (p dataPath) wildcards() int { return p.count(func(s dataStep) bool { return s.Tag == "" }) }

// key returns the last key on the path.
func (p dataPath) key() string {
	for _, s := range slices.Backward(p.Steps) {
		if s.Tag != "" && s.Tag != dom.ItemTag {
			return s.Tag[1:]
		}
	}
	return ""
}

// How many paths are proposed.
const (
	maxPaths    = 150 // to one node
	maxPickKeys = 8   // members of an item that it may be picked by
)

// dataPathsTo proposes paths from a place to n. With asItem, n is one of the items that the path is to find.
func dataPathsTo(l *leaf, at place, n dom.Node, asItem bool) []dataPath {
	top, up := at.node, 0
	for ; !top.Contains(n); up++ {
		top = top.Parent()
	}
	var chain []dom.Node
	for ; n != top; n = n.Parent() {
		chain = append(chain, n)
	}
	paths := []dataPath{{Up: up}}
	for i, n := range slices.Backward(chain) {
		var steps []dataStep
		switch {
		case i > 0 || !asItem:
			steps = stepsTo(l, n, up > 0, at.index)
		case n.Tag() == dom.ItemTag || n.Page().Format() == dom.XML:
			steps = []dataStep{{Tag: n.Tag()}}
		default:
			steps = []dataStep{{Tag: n.Tag()}, {}}
		}
		var longer []dataPath
		for _, s := range steps {
			for _, p := range paths {
				longer = append(longer, p.with(s))
			}
		}
		paths = longer[:min(len(longer), maxPaths)]
	}
	return paths
}

// stepsTo proposes steps from n's parent to n, the plainest first.
func stepsTo(l *leaf, n dom.Node, outside bool, index int) []dataStep {
	like := childrenBy(n.Parent(), n.Tag())
	steps := []dataStep{{Tag: n.Tag()}}
	if outside && n.Tag() == dom.ItemTag && index < len(like) && like[index] == n {
		return []dataStep{{n.Tag(), pick{Same: true}}, {n.Tag(), pick{Nth: index + 1}}}
	}
	for _, p := range picksOf(l, n, like) {
		steps = append(steps, dataStep{n.Tag(), p})
	}
	if n.Tag() == dom.ItemTag || n.IsAttr() || n.Page().Format() != dom.JSON {
		return steps
	}
	members := childrenBy(n.Parent(), "")
	switch {
	case len(members) == 1 && isID(n.Key()):
		return []dataStep{{}}
	case slices.ContainsFunc(members, func(other dom.Node) bool { return other.Kind() != n.Kind() }):
	case len(members) == 1:
		steps = append(steps, dataStep{})
	case n.Kind() == dom.Object || n.Kind() == dom.List || isID(n.Key()):
		steps = append(steps, dataStep{})
		for _, p := range picksOf(l, n, members) {
			if p.Nth == 0 || isID(n.Key()) { // members come in any order
				steps = append(steps, dataStep{Pick: p})
			}
		}
	}
	return steps
}

// isID reports whether a key is plainly data, and no name that the API's authors chose.
func isID(key string) bool {
	digits := len(key) - len(strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, key))
	return digits > 0 && (digits >= 4 || 2*digits >= len(key) && isDigit(key[0]))
}

// picksOf proposes ways to pick n from among several like nodes.
func picksOf(l *leaf, n dom.Node, like []dom.Node) (picks []pick) {
	if len(like) < 2 {
		return nil
	}
	at := slices.Index(like, n)
	if picks = append(picks, pick{Nth: at + 1}); at == len(like)-1 {
		picks = append(picks, pick{Nth: -1})
	}
	var byValue, byRank []pick
	var keys []string
	for _, item := range []dom.Node{n, like[(at+1)%len(like)]} { // it may be the one that lacks a key
		for member := range item.Children() {
			if !member.IsText() && member.Tag() != dom.ItemTag && len(keys) < maxWordsPaths {
				keys = appendNew(keys, member.Tag())
			}
		}
	}
	if l.intent.ranks {
		keys = append(keys, "")
	}
	for _, key := range keys {
		class := classOf(memberOf(n, key))
		sharing := len(except(like, func(other dom.Node) bool { return classOf(memberOf(other, key)) != class }))
		if key != "" && (isLiteralClass(class) || class == classAbsent) && (sharing == 1 || l.isList() && sharing < len(like)) {
			byValue = append(byValue, pick{Key: key, Is: class})
		}
		for _, rank := range []int{-1, 1} {
			p := pick{Key: key, Rank: rank}
			if best := extremes(like, p); len(best) < len(like) && slices.Contains(best, n) && !l.isList() {
				byRank = append(byRank, p)
			}
		}
	}
	return slices.Concat(picks, byValue[:min(len(byValue), maxPickKeys)], byRank[:min(len(byRank), maxPickKeys)])
}

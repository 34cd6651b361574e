package selector

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/antchfx/xpath"

	"github.com/rote/rote/dom"
)

// maxMoves bounds one search, since predicates within predicates multiply.
const maxMoves = 50_000_000

// xpathQuery holds compiled copies of an expression, as one keeps state while it is evaluated.
type xpathQuery struct{ copies sync.Pool }

func compileXPath(source string) (*xpathQuery, error) {
	q := &xpathQuery{}
	q.copies.New = func() any { return xpath.MustCompile(source) }
	_, err := xpath.Compile(source)
	if err == nil { // the library stops at what it cannot parse, unless it awaits a bracket
		_, err = xpath.Compile("(" + source + ")")
	}
	if err == nil { // the library finds some mistakes only when it evaluates
		_, err = q.find(dom.Parse("", "<p>text</p>").Root())
	}
	if err != nil {
		return nil, fmt.Errorf("`%.200s` is no XPath: %w", source, err)
	}
	return q, nil
}

func (q *xpathQuery) find(in dom.Node) (found []Match, err error) {
	defer func() {
		if failure := recover(); failure != nil { // this is how the library reports an argument of the wrong type
			found, err = nil, fmt.Errorf("cannot be evaluated: %v", failure)
		}
	}()
	expr, _ := q.copies.Get().(*xpath.Expr)
	switch result := expr.Evaluate(&navigator{node: in, moves: new(int)}).(type) {
	case *xpath.NodeIterator:
		for len(found) <= maxMatches && result.MoveNext() {
			at, _ := result.Current().(*navigator)
			m := Match{Node: at.node}
			if at.attr > 0 {
				m.Attr, m.Text, m.HasText = at.attrs[at.attr-1].Name, at.Value(), true
			}
			found = append(found, m)
		}
		slices.SortStableFunc(found, func(a, b Match) int { return a.Node.Order() - b.Node.Order() })
		found = slices.CompactFunc(found, func(a, b Match) bool { return a.Node == b.Node && a.Attr == b.Attr })
	case float64:
		if !math.IsNaN(result) {
			found = []Match{{Node: in, Text: strconv.FormatFloat(result, 'f', -1, 64), HasText: true}}
		}
	default:
		found = []Match{{Node: in, Text: fmt.Sprint(result), HasText: true}}
	}
	q.copies.Put(expr)
	return found, nil
}

// navigator is the xpath.NodeNavigator of a page.
type navigator struct {
	node dom.Node
	// attr is the attribute that it stands on, from 1, or 0 on the node itself.
	attr  int
	attrs []dom.Attr
	moves *int
}

func (v *navigator) NodeType() xpath.NodeType {
	switch {
	case v.attr > 0:
		return xpath.AttributeNode
	case v.node.Order() == 0:
		return xpath.RootNode
	case v.node.IsText():
		return xpath.TextNode
	}
	return xpath.ElementNode
}

func (v *navigator) name() (prefix, local string) {
	name := nameOf(v.node)
	if v.attr > 0 {
		name = v.attrs[v.attr-1].Name
	}
	if prefix, local, ok := strings.Cut(name, ":"); ok {
		return prefix, local
	}
	return "", name
}

func (v *navigator) LocalName() string {
	_, local := v.name()
	return local
}

func (v *navigator) Prefix() string {
	prefix, _ := v.name()
	return prefix
}

func (v *navigator) Value() string {
	if v.attr > 0 {
		return v.attrs[v.attr-1].Value
	}
	switch v.spend(v.node.Size()); v.node.Kind() {
	case dom.String:
		return v.node.Value()
	case dom.Object, dom.List:
		return dom.Squeeze(strings.Join(valuesIn(v.node), " "))
	}
	return v.node.Text()
}

func (v *navigator) spend(moves int) {
	if *v.moves += moves; *v.moves > maxMoves {
		panic("it takes too long on this page; use fewer // within predicates")
	}
}

func (v *navigator) Identity() uint64 { return uint64(v.node.Order())<<24 | uint64(v.attr) }

func (v *navigator) Copy() xpath.NodeNavigator { return new(*v) }

func (v *navigator) move(to dom.Node) bool {
	if v.spend(1); !to.OK() || to.IsAttr() {
		return false
	}
	v.node, v.attr, v.attrs = to, 0, nil
	return true
}

func (v *navigator) MoveToRoot() { v.move(v.node.Page().Root()) }

func (v *navigator) MoveToParent() bool {
	if v.attr > 0 {
		return v.move(v.node)
	}
	return v.move(v.node.Parent())
}

func (v *navigator) MoveToNextAttribute() bool {
	if v.attr == 0 {
		v.attrs = attrsOf(v.node)
	}
	if v.attr == len(v.attrs) {
		return false
	}
	v.attr++
	return true
}

func (v *navigator) MoveToChild() bool    { return v.attr == 0 && v.move(firstChild(v.node)) }
func (v *navigator) MoveToNext() bool     { return v.attr == 0 && v.move(v.node.Next()) }
func (v *navigator) MoveToPrevious() bool { return v.attr == 0 && v.move(v.node.Prev()) }

func (v *navigator) MoveToFirst() bool {
	return v.attr == 0 && v.node.Prev().OK() && v.move(firstChild(v.node.Parent()))
}

func (v *navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(*navigator)
	if ok {
		*v = *to
	}
	return ok
}

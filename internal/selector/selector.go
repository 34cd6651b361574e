// Package selector finds the parts of a page that a user names by CSS, XPath, a JSON path or a regular expression.
// The languages are those of cascadia, antchfx/xpath, theory/jsonpath (RFC 9535) and Go's regexp.
package selector

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/rote/rote/dom"
)

const (
	maxSource  = 4 << 10
	maxMatches = 200_000
)

// Source holds the parts of a query. Those that are set apply in this order, each to what the one before has found.
type Source struct{ CSS, XPath, Attr, JSON, Regex string }

// String writes the source for people.
func (s Source) String() string {
	var parts []string
	for _, part := range s.parts() {
		if part[1] != "" {
			parts = append(parts, part[0]+" `"+part[1]+"`")
		}
	}
	if parts == nil {
		return "the record itself"
	}
	return strings.Join(parts, ", ")
}

func (s Source) parts() [][2]string {
	return [][2]string{{"css", s.CSS}, {"xpath", s.XPath}, {"attr", s.Attr}, {"json", s.JSON}, {"regex", s.Regex}}
}

// A SyntaxError names the part of a Source that is wrong, as a task file has it.
type SyntaxError struct {
	Key string
	Err error
}

func (e *SyntaxError) Error() string { return e.Err.Error() }

// A Query is a compiled Source. It is safe for concurrent use.
type Query struct {
	Source
	css     *cssQuery
	xpath   *xpathQuery
	path    *jsonpath.Path
	pattern *regexp.Regexp
}

// Compile returns a query, or a *SyntaxError.
func Compile(s Source) (*Query, error) {
	q := &Query{Source: s}
	for _, part := range s.parts() {
		var err error
		switch key, text := part[0], part[1]; {
		case text == "":
		case len(text) > maxSource:
			err = fmt.Errorf("is longer than %d KB", maxSource>>10)
		case key == "css":
			q.css, err = compileCSS(text)
		case key == "xpath" && s.CSS != "":
			err = errors.New("cannot be used with `css`")
		case key == "xpath":
			q.xpath, err = compileXPath(text)
		case key == "json":
			q.path, err = compilePath(text)
		case key == "regex":
			q.pattern, err = compilePattern(text)
		}
		if err != nil {
			return nil, &SyntaxError{part[0], err}
		}
	}
	return q, nil
}

// A Match is a part of a page: an element, a text within one, or a JSON value.
type Match struct {
	// Node is the element or text node. For JSON it is where that was found, which may be the root.
	Node dom.Node
	// Text is set, and HasText with it, if the match is less than Node: an attribute, or what a pattern has cut out.
	Text    string
	HasText bool
	Attr    string
	// Path is set for a JSON value, which is then Value. Siblings are the members of the object that has it.
	Path     string
	Value    any
	Siblings map[string]any
	Key      string
}

// A Document is a page with the other forms of it that queries need, each built once. It is for one goroutine.
type Document struct {
	page   *dom.Page
	mirror *mirror
	values map[dom.Node][]any
}

// NewDocument returns a page's Document.
func NewDocument(page *dom.Page) *Document { return &Document{page: page} }

// Root is the match that stands for the whole page.
func (d *Document) Root() Match { return Match{Node: d.page.Root()} }

// Find returns what the query finds within a match, in the page's order.
func (q *Query) Find(d *Document, in Match) (found []Match, err error) {
	switch {
	case q.css != nil:
		found = q.css.find(d, in.Node)
	case q.xpath != nil:
		found, err = q.xpath.find(in.Node)
	default:
		found = []Match{in}
	}
	if q.Attr != "" {
		found = each(found, func(m Match) []Match { return attribute(m.Node, q.Attr) })
	}
	if q.path != nil {
		found = each(found, func(m Match) []Match { return d.selectPath(q.path, m) })
	}
	if q.pattern != nil {
		found = each(found, func(m Match) []Match { return cut(q.pattern, m) })
	}
	if len(found) > maxMatches {
		return nil, fmt.Errorf("matches more than %d times", maxMatches)
	}
	return found, err
}

func each(matches []Match, f func(Match) []Match) (all []Match) {
	for i := 0; i < len(matches) && len(all) <= maxMatches; i++ {
		all = append(all, f(matches[i])...)
	}
	return all
}

func attribute(n dom.Node, name string) []Match {
	for _, a := range attrsOf(n) {
		if strings.EqualFold(a.Name, name) {
			return []Match{{Node: n, Text: a.Value, HasText: true, Attr: a.Name}}
		}
	}
	return nil
}

// String returns the text of a match, with the line breaks that a reader sees. That of a list or an object is empty.
func (m Match) String() string {
	switch {
	case m.HasText:
		return m.Text
	case m.Path != "":
		switch m.Value.(type) {
		case nil, []any, map[string]any:
			return ""
		}
		return fmt.Sprint(m.Value)
	case m.Node.Kind() != 0 && m.Node.Kind() != dom.Object && m.Node.Kind() != dom.List:
		return m.Node.Value()
	case m.Node.Kind() != 0:
		return strings.Join(valuesIn(m.Node), "\n")
	}
	return m.Node.Lines(false)
}

// valuesIn returns the values within an element of a data page, less those of attributes.
func valuesIn(n dom.Node) (values []string) {
	for child := range n.Children() {
		switch kind := child.Kind(); {
		case child.IsAttr():
		case kind == dom.Object || kind == dom.List:
			values = append(values, valuesIn(child)...)
		case strings.TrimSpace(child.Value()) != "":
			values = append(values, child.Value())
		}
	}
	return values
}

// The next three functions give the elements of HTML and those of data pages one form.

func nameOf(n dom.Node) string {
	switch {
	case n.Kind() == 0:
		return n.Tag()
	case n.Tag() == dom.ItemTag:
		return "item"
	}
	return n.Key()
}

func attrsOf(n dom.Node) (attrs []dom.Attr) {
	if n.Kind() == 0 {
		for a := range n.Attrs() {
			attrs = append(attrs, a)
		}
		return attrs
	}
	for child := n.First(); child.OK() && child.IsAttr(); child = child.Next() {
		attrs = append(attrs, dom.Attr{Name: child.Key(), Value: child.Value()})
	}
	return attrs
}

func firstChild(n dom.Node) dom.Node {
	child := n.First()
	for child.OK() && child.IsAttr() {
		child = child.Next()
	}
	return child
}

package dom

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// maxInline is the size, in nodes, of the largest object or list that a view writes on one line.
const maxInline = 48

// dataView writes a data page in the manner of YAML: a line for each member, indented below its parent. What is small
// stands on one line. Every value is whole, and a string of JSON is quoted, so that "12" differs from 12.
func (p *Page) dataView(options ViewOptions) []Line {
	v := dataViewer{ViewOptions: options}
	if root := p.Root(); root.Kind() != Object && root.Kind() != List || root.Size() == 1 {
		return []Line{{Text: v.inline(root), At: root}}
	}
	v.children(p.Root(), "")
	return v.lines
}

type dataViewer struct {
	ViewOptions
	lines []Line
}

func (v *dataViewer) children(parent Node, indent string) {
	for n := range parent.Children() {
		if n.IsText() {
			continue
		}
		lead := indent + "-"
		if n.Tag() != ItemTag {
			lead = indent + viewKey(n) + ":"
		}
		if fitsOnLine(n) {
			v.lines = append(v.lines, Line{Text: lead + " " + v.inline(n), At: n})
		} else {
			v.lines = append(v.lines, Line{Text: lead, At: n})
			v.children(n, indent+"  ")
		}
	}
}

// fitsOnLine is false for what holds several records, so that a long list can be cut between them.
func fitsOnLine(n Node) bool {
	if n.Kind() != Object && n.Kind() != List {
		return true
	}
	if n.Size() > maxInline || n.Parent().Order() == 0 && n.Kind() == Object && n.Tag() != ItemTag && n.Size() > 1 {
		return false
	}
	for inner := range n.All() {
		if next := inner.Next(); inner != n && inner.Kind() == Object && next.OK() && next.Tag() == inner.Tag() {
			return false
		}
	}
	return true
}

func viewKey(n Node) string {
	if n.IsAttr() {
		return n.Tag()
	}
	if key := n.Key(); key != "" && !strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r == '"' || r == ',' }) {
		return key
	}
	return quoteJSON(n.Key())
}

func (v *dataViewer) inline(n Node) string {
	var parts []string
	for child := range n.Children() {
		switch {
		case child.IsText() || n.Kind() == String && !child.IsAttr():
		case child.Tag() == ItemTag:
			parts = append(parts, v.inline(child))
		default:
			parts = append(parts, viewKey(child)+": "+v.inline(child))
		}
	}
	inside, value := strings.Join(parts, ", "), n.Value()
	switch n.Kind() {
	case Object:
		return "{" + inside + "}"
	case List:
		return "[" + inside + "]"
	case Null:
		value = "null"
	case String:
		value = quoteJSON(value)
	}
	if at, ok := n.UnixTime(); ok && v.Dates { // models are poor at working this out
		value += " (as Unix time: " + at.Format(time.RFC3339Nano) + ")"
	}
	switch {
	case inside == "":
		return value
	case n.Value() == "":
		return "{" + inside + "}"
	}
	return value + " {" + inside + "}"
}

func quoteJSON(s string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // any string can be encoded
	return strings.TrimSuffix(out.String(), "\n")
}

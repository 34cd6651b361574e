package extractor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// step is one element of a path, as in a CSS selector.
type step struct {
	Tag   string `json:"tag"`
	Class string `json:"class,omitempty"`
	// Attr, if set, must have exactly this Value. A missing one counts as empty.
	Attr  string `json:"attr,omitempty"`
	Value string `json:"value,omitempty"`
	// Has is an attribute that must be there, with any value.
	Has string `json:"has,omitempty"`
	// Nth counts siblings of the same tag from 1, or from -1 at the end.
	Nth int `json:"nth,omitempty"`
	// Deep lets any number of elements stand between this step and the next.
	Deep bool `json:"deep,omitempty"`
}

// path describes a node by its nearest ancestors, outermost first.
type path []step

func (s *step) matches(n dom.Node) bool { return n.Tag() == s.Tag && s.matchesAttrs(n) }

func (s *step) matchesAttrs(n dom.Node) bool {
	return (s.Class == "" || hasClass(n.Attr("class"), s.Class)) &&
		(s.Attr == "" || n.Attr(s.Attr) == s.Value) &&
		(s.Has == "" || n.HasAttr(s.Has)) &&
		(s.Nth == 0 || position(n, s.Nth < 0, max(s.Nth, -s.Nth)) == s.Nth)
}

func hasClass(classes, class string) bool {
	if len(classes) <= len(class) && classes != class || !strings.Contains(classes, class) {
		return false
	}
	for other := range strings.FieldsSeq(classes) {
		if other == class {
			return true
		}
	}
	return false
}

// position returns n's Nth from the start or the end, or 0 if it is past limit. Hidden siblings do not count.
func position(n dom.Node, fromEnd bool, limit int) int {
	next, sign := dom.Node.Prev, 1
	if fromEnd {
		next, sign = dom.Node.Next, -1
	}
	count, tag := 1, n.Tag()
	for other := next(n); other.OK(); other = next(other) {
		if other.Tag() == tag && other.Hidden() == n.Hidden() {
			if count++; count > limit {
				return 0
			}
		}
	}
	return sign * count
}

// leadsTo reports whether the steps stand above n, at or below top. If anchored, the first step must be top itself.
func (p path) leadsTo(n, top dom.Node, anchored bool) bool {
	if len(p) == 0 {
		return !anchored || n == top
	}
	for last := &p[len(p)-1]; n != top; {
		if n = n.Parent(); last.matches(n) && p[:len(p)-1].leadsTo(n, top, anchored) {
			return true
		}
		if !last.Deep {
			break
		}
	}
	return false
}

// appendMatches adds the readable nodes in top that end the path.
func (p path) appendMatches(found []dom.Node, c *cache, top dom.Node, anchored bool) []dom.Node {
	last, above := &p[len(p)-1], p[:len(p)-1]
	if c.replaying && last.Attr == "" && last.Has == "" && last.Nth == 0 { // quicker to find again than to keep
		for n := range top.Find(last.Tag) {
			if last.matchesAttrs(n) && readable(n) && above.leadsTo(n, top, anchored) {
				found = append(found, n)
			}
		}
		return found
	}
	for _, n := range c.matching(*last, top) {
		if above.leadsTo(n, top, anchored) {
			found = append(found, n)
		}
	}
	return found
}

// readable reports whether a value may come from n: what a person sees, and what a page says about itself.
func readable(n dom.Node) bool {
	return !n.Hidden() || n.Tag() == "meta" || n.Tag() == "link" || n.Tag() == "title"
}

func (p path) positional() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.Nth != 0 })
}

func (p path) String() string {
	var out strings.Builder
	for i, s := range p {
		out.WriteString(s.Tag)
		if s.Class != "" {
			out.WriteString("." + s.Class)
		}
		switch {
		case s.Attr == "id":
			out.WriteString("#" + s.Value)
		case s.Value != "":
			fmt.Fprintf(&out, "[%s=%q]", s.Attr, s.Value)
		case s.Attr != "":
			out.WriteString(":not([" + s.Attr + "])")
		}
		if s.Has != "" {
			out.WriteString("[" + s.Has + "]")
		}
		if s.Nth > 0 {
			fmt.Fprintf(&out, ":nth-of-type(%d)", s.Nth)
		} else if s.Nth < 0 {
			fmt.Fprintf(&out, ":nth-last-of-type(%d)", -s.Nth)
		}
		if s.Deep {
			out.WriteString(" ")
		} else if i < len(p)-1 {
			out.WriteString(" > ")
		}
	}
	return out.String()
}

// describe names an element for people, as "span.price".
func describe(n dom.Node) string {
	if n.Page().IsData() {
		return n.Path()
	}
	if n.IsText() {
		n = n.Parent()
	}
	if id := n.Attr("id"); id != "" {
		return n.Tag() + "#" + id
	}
	return signature(n)
}

// signature is an element's tag and first class, without their numbers.
func signature(n dom.Node) string {
	if class := n.FirstClass(); class != "" {
		return n.Tag() + "." + maskNumbers(class)
	}
	return n.Tag()
}

// hasSignature compares n's signature with one, and makes none.
func hasSignature(n dom.Node, sig string) bool {
	rest, ok := strings.CutPrefix(sig, n.Tag())
	if !ok {
		return false
	}
	class := n.FirstClass()
	if class == "" {
		return rest == ""
	}
	rest, ok = strings.CutPrefix(rest, ".")
	return ok && maskNumbers(class) == rest
}

package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/internal/selector"
	"github.com/rote/rote/task"
)

// Holds judges a condition on the page as it was last looked at, and on what its dialogs have said.
func (f *Finder) Holds(ctx context.Context, c *task.Condition, dialogs []string) (bool, error) {
	filled := *c
	var err error
	for _, field := range []*string{&filled.Text, &filled.URL, &filled.Value} {
		var failed error
		*field, failed = f.Row.Fill(*field)
		err = errors.Join(err, failed)
	}
	met := c.Value == "" || c.Is == nil && Truthy(filled.Value) ||
		c.Is != nil && strings.EqualFold(strings.TrimSpace(filled.Value), f.Fill(*c.Is))
	if c.Test != "" && met && err == nil {
		met, err = f.Row.Test(c.Test)
	}
	if c.Text != "" {
		met = met && outline.Mentions(f.Outline.Text()+" "+strings.Join(dialogs, " "), filled.Text)
	}
	if c.URL != "" {
		met = met && hasURL(f.Outline.Page, filled.URL)
	}
	if target := c.Element(); target != nil && met && err == nil {
		var found []outline.Element
		found, err = f.match(ctx, target)
		met = len(found) > 0
	}
	return met != c.Not, err
}

// Holds judges a condition without variables, such as a login's check, on any page.
func Holds(c *task.Condition, page *dom.Page) bool {
	met := hasURL(page, c.URL) && (c.Text == "" || outline.Mentions(page.Root().Text(), c.Text))
	if target := c.Element(); target != nil && met {
		met = shows(page, *target)
	}
	return met != c.Not
}

// shows reports whether a page has a target, with no browser to run its selector.
func shows(page *dom.Page, t task.Target) bool {
	source := selector.Source{CSS: t.CSS, XPath: t.XPath}
	if source == (selector.Source{}) {
		return len(outline.Read(page).Match(t, nil)) > 0
	}
	query, err := selector.Compile(source)
	if err != nil {
		return false // the task's check has refused it
	}
	document := selector.NewDocument(page)
	selected, _ := query.Find(document, document.Root()) // one that fails picks nothing
	selected = slices.DeleteFunc(selected, func(m selector.Match) bool { return !m.Node.OK() || m.Node.Hidden() })
	if t.CSS, t.XPath = "", ""; t == (task.Target{}) || len(selected) == 0 {
		return len(selected) > 0
	}
	o := outline.Read(page)
	return slices.ContainsFunc(selected, func(m selector.Match) bool {
		return slices.ContainsFunc(o.MatchIn(m.Node, t, nil), func(e outline.Element) bool { return e.Node == m.Node })
	})
}

func hasURL(page *dom.Page, part string) bool {
	decoded, _ := url.QueryUnescape(page.URL())
	return strings.Contains(page.URL(), part) || strings.Contains(decoded, part)
}

// Truthy is false for an empty value, and for one that says no.
func Truthy(value string) bool {
	yes, plain := literal.YesNo(value)
	return yes || !plain
}

// DescribeCondition words a condition for a person.
func DescribeCondition(c *task.Condition) string {
	var parts []string
	if c.Text != "" {
		parts = append(parts, fmt.Sprintf("the text %q", c.Text))
	}
	if c.URL != "" {
		parts = append(parts, fmt.Sprintf("an address with %q", c.URL))
	}
	if target := c.Element(); target != nil {
		parts = append(parts, DescribeTarget(target))
	}
	if c.Value != "" {
		parts = append(parts, fmt.Sprintf("%s to be %s", c.Value, *cmp.Or(c.Is, new("true"))))
	}
	if c.Test != "" {
		parts = append(parts, c.Test)
	}
	if c.Not {
		return "not to see " + strings.Join(parts, " and ")
	}
	return strings.Join(parts, " and ")
}

// DescribeStep says what a step does, as its task file does.
func DescribeStep(s *task.Step) string {
	verb, target := s.Verb()
	switch {
	case s.Act != "":
		return s.Act
	case target != nil:
		return verb + " " + DescribeTarget(target)
	}
	return strings.TrimSpace(verb + " " + s.Press + s.Goto + s.Extract + s.ForEach + s.Compute + s.Screenshot + s.PDF)
}

// DescribeTarget words a target for a person.
func DescribeTarget(t *task.Target) string {
	words := []string{t.Role}
	if name := t.Name + t.Label + t.Text + t.CSS + t.XPath; name != "" {
		words = append(words, fmt.Sprintf("%q", name))
	}
	if t.Cell != "" {
		words = append(words, fmt.Sprintf("cell %q", t.Cell))
	}
	if t.Of != "" {
		words = append(words, "of {{"+t.Of+"}}")
	}
	if t.In != "" {
		words = append(words, fmt.Sprintf("in %q", t.In))
	}
	if t.Column != "" {
		words = append(words, fmt.Sprintf("under %q", t.Column))
	}
	if t.Nth != 0 {
		words = append(words, fmt.Sprintf("number %d", t.Nth))
	}
	return strings.TrimSpace(strings.Join(words, " "))
}

package actor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/literal"
	"github.com/rote/rote/task"
)

// count returns how often text is in a page's text, in any letter case and spacing.
func count(page, text string) int {
	if text = dom.Squeeze(text); text == "" {
		return 0
	}
	return strings.Count(strings.ToLower(page), strings.ToLower(text))
}

// truthy is false for an empty value, and for one that says no.
func truthy(value string) bool {
	yes, plain := literal.YesNo(value)
	return yes || !plain
}

// holds judges a condition on the page as it was last looked at.
func (a *Actor) holds(ctx context.Context, c *task.Condition) (bool, error) {
	filled := *c
	var err error
	for _, field := range []*string{&filled.Text, &filled.URL, &filled.Value} {
		var failed error
		*field, failed = a.Row.Fill(*field)
		err = errors.Join(err, failed)
	}
	met := c.Value == "" || c.Is == nil && truthy(filled.Value) || c.Is != nil && strings.EqualFold(strings.TrimSpace(filled.Value), a.fill(*c.Is))
	if c.Text != "" {
		met = met && outline.Mentions(a.outline.Text()+" "+strings.Join(a.Dialogs.messages(), " "), filled.Text)
	}
	if c.URL != "" {
		met = met && hasURL(a.outline.Page, filled.URL)
	}
	if target := c.Element(); target != nil && met && err == nil {
		var found []outline.Element
		found, err = a.match(ctx, target)
		met = len(found) > 0
	}
	return met != c.Not, err
}

func hasURL(page *dom.Page, part string) bool {
	decoded, _ := url.QueryUnescape(page.URL())
	return strings.Contains(page.URL(), part) || strings.Contains(decoded, part)
}

// Holds judges a condition without variables or selectors, such as a login's check, on any page.
func Holds(c *task.Condition, page *dom.Page) bool {
	met := hasURL(page, c.URL) && (c.Text == "" || outline.Mentions(page.Root().Text(), c.Text))
	if target := c.Element(); target != nil && met {
		met = len(outline.Read(page).Match(*target, nil)) > 0
	}
	return met != c.Not
}

func describeCondition(c *task.Condition) string {
	var parts []string
	if c.Text != "" {
		parts = append(parts, fmt.Sprintf("the text %q", c.Text))
	}
	if c.URL != "" {
		parts = append(parts, fmt.Sprintf("an address with %q", c.URL))
	}
	if target := c.Element(); target != nil {
		parts = append(parts, describeTarget(target))
	}
	if c.Value != "" {
		parts = append(parts, fmt.Sprintf("%s to be %s", c.Value, *cmp.Or(c.Is, new("true"))))
	}
	if c.Not {
		return "not to see " + strings.Join(parts, " and ")
	}
	return strings.Join(parts, " and ")
}

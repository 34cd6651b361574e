package actor

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/act/find"
	"github.com/rote/rote/internal/act/outline"
	"github.com/rote/rote/internal/act/widget"
	"github.com/rote/rote/internal/act/wire"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/task"
)

const maxResultPages = 50

// decideInResults is decide for a step's `if`. A search for user1 may list user10 to user19 first, and a row that then
// took its record for missing would create it a second time. So the further pages of such a search are looked at too.
func (a *Actor) decideInResults(ctx context.Context, s *task.Step) (bool, error) {
	defer a.SetStep(s)
	seen := map[uint64]bool{}
	for {
		met, err := a.decide(ctx, s.If)
		sought := soughtRecord(s)
		if err != nil || met != s.If.Not || sought == "" {
			return met, err
		}
		searched := slices.ContainsFunc(task.Variables(sought), func(name string) bool {
			value, _ := a.Row.Text(name)
			return showsSearchFor(a.Outline, value)
		})
		id := digest(a.Outline.Text())
		switch {
		case len(seen) > 0 && !searched:
			return false, fault.New(fault.Unexpected, "nothing can be decided, since the list's next page has lost the search")
		case !searched || seen[id] || len(nextPage(a.Outline)) == 0:
			return met, nil
		case len(seen) == maxResultPages-1:
			return false, fault.New(fault.LimitReached, "nothing can be decided, since %q is not on the first %d pages of "+
				"its search, and there are more. Search for the whole value only", a.Spell(sought), maxResultPages)
		}
		seen[id] = true
		a.SetStep(&task.Step{Repeatable: true, Timeout: s.Timeout})
		pick := func(context.Context) ([]outline.Element, error) { return nextPage(a.Outline), nil }
		turn := widget.Move{Method: page.Click, Find: &find.Query{What: "the next page of the search", Pick: pick}, Own: true}
		if err := a.performer.Perform(ctx, turn); err != nil {
			return false, err
		}
	}
}

// soughtRecord returns the text, with its {{variables}}, by which a step that acts on a record's absence knows it.
func soughtRecord(s *task.Step) string {
	c := s.If
	switch {
	case len(s.Else) == 0 && !c.Not, c.Element() == nil, c.Text+c.URL+c.Value+c.Test+c.Of != "":
		return ""
	case c.In != "":
		return c.In
	}
	return c.Name
}

// showsSearchFor reports whether a value stands in a page's search field, or in the query of its address.
func showsSearchFor(o *outline.Outline, value string) bool {
	_, query, _ := strings.Cut(o.Page.URL(), "?")
	query, _ = url.QueryUnescape(query) // one that is malformed holds nothing
	value = dom.Squeeze(value)
	return value != "" && (outline.HasWords(query, value) || slices.ContainsFunc(o.Elements, func(e outline.Element) bool {
		return e.Field() && (e.Role == "searchbox" || wire.MeansSearch(e.Name)) && dom.Squeeze(e.Value()) == value
	}))
}

var (
	// nextPageName is plain wherever it stands, and nextName only in a pager.
	nextPageName = regexp.MustCompile(`(?i)^((go to )?(the )?next page|load more( \pL+)?|nächste seite|page suivante|` +
		`página siguiente|próxima página|pagina successiva|volgende pagina|следующая страница|次のページ|下一页)$`)
	nextName  = regexp.MustCompile(`(?i)^(next|weiter|nächste|suivant|siguiente|próxim[ao]|successiv[ao]|volgende|次へ|[›>»→])$`)
	pagerMark = regexp.MustCompile(`(?i)pagina|pager|paging`)
)

// nextPage returns the one control that leads on to more of a list, or none.
func nextPage(o *outline.Outline) []outline.Element {
	isPager := func(n dom.Node) bool {
		return n.Tag() != "body" && n.Tag() != "html" && pagerMark.MatchString(n.Attr("class")+n.Attr("id")+n.Attr("aria-label"))
	}
	found := o.Where(func(e outline.Element) bool {
		if !e.Control() || e.Field() || disabled(e) {
			return false
		}
		name := outline.Fold(e.Name)
		return e.Node.Attr("rel") == "next" || nextPageName.MatchString(name) || nextPageName.MatchString(e.Node.Attr("title")) ||
			nextName.MatchString(name) && outline.Closest(e.Node, isPager).OK()
	})
	return found[:min(len(found), 1)] // » leads to the last page where › stands before it
}

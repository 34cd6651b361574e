package task

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rote/rote/dom"
)

// Paging says how an API leads from one page of a list to the next. It has one of Link, Cursor, Page and Offset. A path
// is written as in meta.next or results[*].id.
type Paging struct {
	// Link is the path of the next page's address, or "header" for the Link header.
	Link string `json:"link,omitempty"`
	// Cursor is the path of the value that {{cursor}} has for the next page.
	Cursor string `json:"cursor,omitempty"`
	// Page is the first value of {{page}}, which goes up by one.
	Page *int `json:"page,omitempty"`
	// Offset is the first value of {{offset}}, which goes up by the number of Items, or else by Step.
	Offset *int `json:"offset,omitempty"`
	// Step is the size of a page, for an offset without Items.
	Step int `json:"step,omitempty"`
	// Items is the path of the list. A page on which it is empty is the end.
	Items string `json:"items,omitempty"`
	// More is the path of a value that is false on the last page.
	More string `json:"more,omitempty"`
}

// LinkHeader is the [Paging.Link] that stands for the reply's header.
const LinkHeader = "header"

// Each makes a record's address of each id on a listing.
type Each struct {
	// ID is the path of the ids.
	ID string `json:"id"`
	// URL is a record's page, with {{id}} and any variables of the row.
	URL string `json:"url"`

	Request
}

// idVariable is filled by Each.
const idVariable = "id"

// Variable returns the name of the one that changes from page to page, or "" for none. p may be nil.
func (p *Paging) Variable() string {
	switch {
	case p == nil || p.Link != "":
		return ""
	case p.Page != nil:
		return "page"
	case p.Offset != nil:
		return "offset"
	}
	return "cursor"
}

// First returns the variable's value on a row's own page: the row's, or else the task's.
func (p *Paging) First(row Row) json.RawMessage {
	text, _ := row.Text(p.Variable())
	number := cmp.Or(p.Page, p.Offset)
	if own, err := strconv.Atoi(text); number != nil && err == nil {
		number = &own
	}
	switch {
	case number != nil:
		return json.RawMessage(strconv.Itoa(*number))
	case text != "":
		own, _ := row.Value(p.Variable())
		return own
	}
	return json.RawMessage("null")
}

func (t *Task) paging() *Paging {
	if t.Crawl == nil {
		return nil
	}
	return t.Crawl.Paging
}

var cursorParameter = regexp.MustCompile(`([?&])[^?&=#]*=\{\{\s*cursor\s*\}\}(&|$)`)

// PagedURL returns the address of a row's page on which the variable of the crawl's paging has a value.
func (t *Task) PagedURL(row Row, value json.RawMessage) (string, error) {
	template := cmp.Or(t.URL, "{{url}}")
	if string(value) == "null" { // many APIs refuse a cursor that is empty
		template = strings.TrimRight(cursorParameter.ReplaceAllString(template, "$1"), "?&")
	}
	if name := t.paging().Variable(); name != "" {
		row = row.With(name, value)
	}
	address, err := row.FillURL(template)
	if err != nil {
		return "", err
	}
	return t.address(t, address, postMark, row)
}

// EachURL returns the address of the record with an id, for a task whose crawl has Each.
func (t *Task) EachURL(row Row, id json.RawMessage) (string, error) {
	row = row.With(idVariable, id)
	address, err := row.FillURL(t.Crawl.Each.URL)
	if err != nil {
		return "", err
	}
	return t.Crawl.Each.address(t, address, eachMark, row)
}

// requestVariables lists those that the task's bodies and its crawl take from a row, after the given ones of its URL.
func (t *Task) requestVariables(inURL []string) (names []string) {
	isPaged := func(name string) bool { return name == t.paging().Variable() }
	all := slices.DeleteFunc(slices.Concat(inURL, t.Request.variables()), isPaged)
	if t.Crawl != nil && t.Crawl.Each != nil {
		each := slices.Concat(Variables(t.Crawl.Each.URL), t.Crawl.Each.variables())
		all = append(all, slices.DeleteFunc(each, func(name string) bool { return name == idVariable })...)
	}
	for _, name := range all {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (p *Paging) check(t *Task) error {
	if p == nil {
		return nil
	}
	here, name := at("crawl", "paging"), p.Variable()
	ways := []bool{p.Link != "", p.Cursor != "", p.Page != nil, p.Offset != nil}
	ways = slices.DeleteFunc(ways, func(given bool) bool { return !given })
	switch {
	case len(ways) != 1:
		return here.errorf("needs exactly one of link, cursor, page and offset")
	case t.Crawl.Next != nil || t.Crawl.Sitemap:
		return here.errorf("takes the place of `next` and `sitemap`")
	case p.Step < 0 || p.Step > 0 && p.Offset == nil:
		return here.at("step").errorf("is the number of items on a page, and goes with `offset`")
	case p.Offset != nil && p.Step == 0 && p.Items == "":
		return here.at("offset").errorf("needs `items`, the path of the list whose length it goes up by, or `step`")
	case name != "" && !slices.Contains(Variables(t.URL), name) && !slices.Contains(t.Request.variables(), name):
		return here.at(name).errorf("fills {{%s}}, which must be in the task's `url` or `body`", name)
	}
	for _, key := range [][2]string{{"link", p.Link}, {"cursor", p.Cursor}, {"items", p.Items}, {"more", p.More}} {
		if _, err := dom.ParsePath(key[1]); err != nil && key[1] != "" {
			return here.at(key[0]).errorf("%w", err)
		}
	}
	return nil
}

func (e *Each) check(t *Task) error {
	if e == nil {
		return nil
	}
	here, c := at("crawl", "each"), t.Crawl
	switch {
	case e.ID == "" || e.URL == "":
		return here.errorf("needs `id`, the path of the ids on a listing, and `url`, the page of a record")
	case c.Follow != "" || len(c.Match) > 0 || c.Sitemap:
		return here.errorf("takes the place of follow, match and sitemap")
	case !slices.Contains(Variables(e.URL), idVariable) && !slices.Contains(e.variables(), idVariable):
		return here.errorf("fills {{id}}, which must be in its `url` or `body`")
	}
	if _, err := dom.ParsePath(e.ID); err != nil {
		return here.at("id").errorf("%w", err)
	}
	if err := checkURLTemplate(e.URL); err != nil {
		return here.at("url").errorf("%w", err)
	}
	return e.Request.check(t, here)
}

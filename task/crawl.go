package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Crawl says how to get from each row's page to the pages that hold records.
// Patterns are URLs, paths or file names in which * stands for any text.
type Crawl struct {
	// Next is a listing's link to its next page.
	Next *NextLink `json:"next,omitempty"`
	// Paging leads to a list's next page by what an API replies, or by counting.
	Paging *Paging `json:"paging,omitempty"`
	// Each leads from the ids on a listing to their records.
	Each *Each `json:"each,omitempty"`
	// Follow says, in words, which links of a listing lead to records.
	Follow string `json:"follow,omitempty"`
	// Carry names fields of the schema that are read from the listing, beside
	// each followed link, and not from the record's own page.
	Carry []string `json:"carry,omitempty"`
	// Examples teach Follow, Carry and Next without a model. Their data is {links: [{url, ...carried}], next_page}.
	Examples []Example `json:"examples,omitempty"`
	// Match holds patterns for the pages that hold records.
	Match []string `json:"match,omitempty"`
	// Through holds patterns for further pages whose links are followed.
	Through []string `json:"through,omitempty"`
	// Exclude holds patterns for pages that are never opened.
	Exclude []string `json:"exclude,omitempty"`
	// Sitemap takes the links from the site's sitemaps.
	Sitemap bool `json:"sitemap,omitempty"`
	// Look holds words, such as contact. While fields of a record are missing,
	// links whose text or address has one are read too, within the same job.
	Look []string `json:"look,omitempty"`
	// Hosts may be visited besides the row's own, as in "*.example.com".
	Hosts []string `json:"hosts,omitempty"`
	// MaxDepth limits the links from the row's page; next pages add none. Zero means no limit.
	MaxDepth int `json:"max_depth,omitempty"`
	// MaxPages limits the pages that the crawl adds to a batch. Zero means 100,000.
	MaxPages int `json:"max_pages,omitempty"`
	// MaxEmpty limits the pages in a row that bring nothing new. Zero means 20, or in a calendar 60 pages or two years.
	MaxEmpty int `json:"max_empty,omitempty"`
}

// A NextLink is named in words, or by its text, which needs no model. In a task file it is a string, or {text: Next}.
type NextLink struct {
	// Instruction describes the link, to be learned like any field.
	Instruction string `json:"instruction,omitempty"`
	// Text is the link's text, label, title or rel.
	Text string `json:"text,omitempty"`
}

// UnmarshalJSON reads either form.
func (n *NextLink) UnmarshalJSON(data []byte) error {
	type fields NextLink
	neither := json.Unmarshal(data, &n.Instruction) != nil && json.Unmarshal(data, (*fields)(n)) != nil
	if neither || (n.Instruction == "") == (n.Text == "") {
		return errors.New("must describe the link in words, or give its text as {text: Next}")
	}
	return nil
}

func (c *Crawl) check(t *Task) error {
	if c == nil {
		return nil
	}
	p, shape := at("crawl"), t.Shape()
	findsRecords := c.Follow != "" || len(c.Match) > 0 || c.Sitemap || c.Each != nil
	switch {
	case shape == nil:
		return p.errorf("needs a `schema` for the records")
	case !findsRecords && c.Next == nil && c.Paging == nil && len(c.Through)+len(c.Look) == 0:
		return p.errorf("needs one of follow, match, through, sitemap, each, next, paging and look")
	case c.MaxDepth < 0 || c.MaxPages < 0 || c.MaxEmpty < 0:
		return p.errorf("max_depth, max_pages and max_empty cannot be negative")
	case c.Sitemap && (c.Follow != "" || c.Next != nil || len(c.Through) > 0):
		return p.at("sitemap").errorf("takes the place of follow, next and through; choose its pages with match")
	case len(c.Carry) > 0 && c.Follow == "":
		return p.at("carry").errorf("needs `follow`, which says what each record's link is")
	case len(c.Look) > 0 && shape.Kind != Object:
		return p.at("look").errorf("needs a schema for one record, of type object")
	case len(c.Carry) > 0 && len(c.Carry) >= len(shape.Fields):
		return p.at("carry").errorf("must leave a field of an object for the record's own page")
	case len(c.Examples) > 0 && c.Follow == "" && (c.Next == nil || c.Next.Instruction == ""):
		return p.at("examples").errorf("teach `follow`, or `next` in words, and this crawl has neither")
	}
	for i, name := range c.Carry {
		if names := shape.names(); !slices.Contains(names, name) {
			return p.at("carry", i).errorf("%q is not a top-level field of the schema%s", name, suggest(name, names))
		} else if t.Pins[name] != nil {
			return p.at("carry", i).errorf("%q is read from the listing, and pins are for a record's own page", name)
		}
	}
	texts := slices.Concat(c.Match, c.Through, c.Exclude, c.Look, c.Hosts)
	if slices.ContainsFunc(texts, func(s string) bool { return strings.TrimSpace(s) == "" }) {
		return p.errorf("a pattern, word or host is empty")
	}
	if err := cmp.Or(c.Paging.check(t), c.Each.check(t)); err != nil {
		return err
	}
	_, err := t.CrawlTasks()
	return err
}

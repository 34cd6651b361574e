package teach

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/pointing"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// The kinds of PageSource.
const (
	FromSitemap = "sitemap"
	FromListing = "listing"
	FromNext    = "next"
	FromLinks   = "links"
	FromSite    = "site"
)

// maxSamples is how many pages a source offers to try.
const maxSamples = 8

// A PageSource is one way to reach a site's other pages: a task's url and crawl.
type PageSource struct {
	Kind    string   `json:"kind" enum:"sitemap,listing,next,links,site"`
	URL     string   `json:"url" doc:"Where the crawl starts."`
	Title   string   `json:"title,omitempty" doc:"Of that page."`
	Crawl   any      `json:"crawl" doc:"As in a task."`
	Found   int      `json:"found" doc:"How many such pages have been seen so far."`
	More    bool     `json:"more" doc:"The crawl may find more than those."`
	Samples []string `json:"samples" doc:"A few of them, to try."`
}

// A SourceWish says which pages are wanted. Without any field, they are those that are like the capture.
type SourceWish struct {
	Listing string `json:"listing,omitempty" doc:"The address of a page that lists them."`
	Paged   bool   `json:"paged,omitempty" doc:"The pages that the capture's Next leads to are wanted."`
	Next    string `json:"next,omitempty" doc:"What Next is called. The default is a usual word or sign."`
	List    string `json:"list,omitempty" doc:"With spot: the capture is a listing, and the pages that its items link to are wanted."`
	Spot    int    `json:"spot,omitempty" doc:"One item's link."`
}

// Sources finds ways from a capture to other pages, likeliest first.
func (s *Studio) Sources(ctx context.Context, capture string, wish SourceWish) ([]PageSource, error) {
	p, err := s.capture(capture)
	if err != nil {
		return nil, err
	}
	switch {
	case wish.List != "":
		links, err := p.itemLinks(wish)
		if err != nil {
			return nil, err
		}
		return []PageSource{s.fromListing(ctx, p, links, wish.Next)}, nil
	case wish.Paged:
		return s.fromNext(ctx, p, wish.Next), nil
	}
	return s.survey(ctx, p, wish.Listing)
}

// itemLinks returns the link of each item that stands as the wish's spot does.
func (p *loaded) itemLinks(wish SourceWish) (links []link, err error) {
	n, err := p.spot(wish.Spot)
	if err != nil {
		return nil, err
	}
	column, _, err := p.column(n, Pointer{List: wish.List})
	for _, l := range linksOf(p.Page.Page) {
		if slices.ContainsFunc(column, func(spot dom.Node) bool { return spot.OK() && l.node.Contains(spot) }) {
			links = append(links, l)
		}
	}
	if err == nil && len(links) == 0 {
		err = errors.New("those items have no links to pages of this site")
	}
	return links, err
}

func (s *Studio) fromNext(ctx context.Context, p *loaded, name string) []PageSource {
	name, address := crawl.NextOf(p.Page.Page, name)
	if name == "" {
		return []PageSource{}
	}
	source := PageSource{Kind: FromNext, URL: p.URL(), Title: titleOf(p.Page.Page), More: true, Samples: []string{},
		Crawl: task.Crawl{Next: &task.NextLink{Text: name}}}
	const pagesAhead = 3
	for address != "" && !slices.Contains(source.Samples, address) {
		if source.Samples = append(source.Samples, address); len(source.Samples) == pagesAhead {
			break
		}
		next, err := s.page(ctx, p.task, address)
		if err != nil {
			break
		}
		_, address = crawl.NextOf(next.Page.Page, name)
	}
	source.Found = 1 + len(source.Samples)
	return []PageSource{source}
}

type link struct {
	node dom.Node
	*url.URL
}

func linksOf(p *dom.Page) (links []link) {
	for n, u := range crawl.Links(p) {
		links = append(links, link{n, u})
	}
	return links
}

func addresses(links []link) []*url.URL {
	urls := make([]*url.URL, len(links))
	for i, l := range links {
		urls[i] = l.URL
	}
	return distinct(urls)
}

func distinct(urls []*url.URL) []*url.URL {
	seen := map[string]bool{}
	return keep(urls, func(u *url.URL) bool {
		key := crawl.PageKey(u)
		defer func() { seen[key] = true }()
		return !seen[key]
	})
}

func keep[T any](all []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !wanted(item) })
}

// spread picks up to n from all over a list, at uneven steps, so that what recurs at even ones is not missed.
func spread(urls []*url.URL, n int) []string {
	picked := []string{}
	for i := range min(n, len(urls)) {
		at := i
		if step := len(urls) / n; step > 1 {
			at = i*step + (i*i+1)%step
		}
		picked = append(picked, weburl.String(urls[at]))
	}
	return picked
}

// fromListing makes the crawl that reads the pages behind a listing's links, and behind those of its next pages. It
// goes by a pattern if one picks just those links, and otherwise has them learned from the listing as an example.
func (s *Studio) fromListing(ctx context.Context, listing *loaded, links []link, named string) PageSource {
	var c task.Crawl
	pages, wanted := []*loaded{listing}, [][]link{links}
	next, address := crawl.NextOf(listing.Page.Page, named)
	if address != "" {
		if second, err := s.page(ctx, listing.task, address); err == nil {
			place := pointing.Place(links[0].node)
			more := keep(linksOf(second.Page.Page), func(l link) bool { return pointing.Place(l.node) == place })
			// In a manual, Next leads on to the first item or to the next chapter, and to no more of the list.
			isItem := slices.ContainsFunc(links, func(l link) bool { return weburl.String(l.URL) == address })
			if pages, wanted = append(pages, second), append(wanted, more); named == "" && (isItem || len(more) == 0) {
				pages, wanted, next = pages[:1], wanted[:1], ""
			}
		}
	}
	if next != "" {
		c.Next = &task.NextLink{Text: next}
	}
	items := addresses(slices.Concat(wanted...))
	isItem := map[string]bool{}
	for _, u := range items {
		isItem[crawl.PageKey(u)] = true
	}
	// What the items of two pages begin with says little about those of the others.
	for _, shape := range []string{pointing.Shape(items, false), pointing.Shape(items, next == "")} {
		matches := crawl.Matcher(shape)
		strays := slices.ContainsFunc(pages, func(p *loaded) bool {
			return slices.ContainsFunc(linksOf(p.Page.Page), func(l link) bool {
				return matches(l.URL) && !isItem[crawl.PageKey(l.URL)]
			})
		})
		if c.Match == nil && shape != "" && !strays && len(keep(items, matches)) == len(items) {
			c.Match = []string{shape}
		}
	}
	if c.Match == nil {
		c.Follow = "The link to each item's own page"
		var listed []map[string]string
		for _, l := range links {
			listed = append(listed, map[string]string{"url": l.node.Resolve(cmp.Or(l.node.Attr("href"), l.node.Value()))})
		}
		data, _ := json.Marshal(map[string]any{"links": listed}) // strings
		c.Examples = []task.Example{{URL: listing.URL(), Data: data}}
	}
	title := titleOf(listing.Page.Page)
	return PageSource{FromListing, listing.URL(), title, c, len(items), next != "", spread(items, maxSamples)}
}

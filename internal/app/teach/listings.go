package teach

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/pointing"
)

// minListed is how many links make a list.
const minListed = 3

// itemsOn returns a hub's list of links to pages of the wanted kind, or nil. That is the longest whose addresses have
// one of the shapes, or else one whose pages turn out to be alike.
func (v *survey) itemsOn(ctx context.Context, hub *dom.Page, shapes []string, tries int) []link {
	byPlace := map[string][]link{}
	for _, l := range linksOf(hub) {
		place := pointing.Place(l.node)
		byPlace[place] = append(byPlace[place], l)
	}
	groups := slices.SortedFunc(maps.Values(byPlace), func(a, b []link) int {
		return cmp.Or(len(addresses(b))-len(addresses(a)), a[0].node.Order()-b[0].node.Order())
	})
	groups = keep(groups, func(group []link) bool { return len(addresses(group)) >= minListed })
	fits := v.fits(shapes...)
	for _, group := range groups {
		if fitting := keep(group, func(l link) bool { return fits(l.URL) }); 2*len(fitting) > len(group) {
			return fitting
		}
	}
	for i, group := range groups {
		listsPage := slices.ContainsFunc(group, func(l link) bool { return v.isHere(l.URL) })
		if (listsPage || i < tries) && v.areAlike(ctx, addresses(group)) {
			return group
		}
	}
	return nil
}

// listings returns the hubs that list pages of the kind: first those with a Next, and then the longer.
func (v *survey) listings(ctx context.Context, shapes []string) (sources []PageSource) {
	type ranked struct {
		url   string
		score int
	}
	var hubs []ranked
	for _, hub := range v.hubs {
		if score := len(addresses(v.itemsOn(ctx, hub, shapes, 0))); score > 0 {
			if next, _ := crawl.NextOf(hub, ""); next != "" {
				score *= 10
			}
			hubs = append(hubs, ranked{hub.URL(), score})
		}
	}
	slices.SortStableFunc(hubs, func(a, b ranked) int { return b.score - a.score })
	for _, hub := range hubs[:min(len(hubs), maxListings)] {
		if source, err := v.listingAt(ctx, hub.url, shapes, 0); err == nil {
			sources = append(sources, source)
		}
	}
	return sources
}

// listingAt looks at a listing as a crawl will, which is in the browser.
func (v *survey) listingAt(ctx context.Context, address string, shapes []string, tries int) (PageSource, error) {
	listing, err := v.page(ctx, v.own.task, address)
	if err != nil {
		return PageSource{}, err
	}
	links := v.itemsOn(ctx, listing.Page.Page, shapes, tries)
	if links == nil {
		return PageSource{}, errors.New("rote sees no list of pages like this one there. " +
			"Start from that listing instead, and point at two of its links")
	}
	return v.fromListing(ctx, listing, links, ""), nil
}

// fromGiven makes a source of the listing that a person has named.
func (v *survey) fromGiven(ctx context.Context, address string) ([]PageSource, error) {
	const tries = 3
	v.addHubs(ctx, []string{address})
	source, err := v.listingAt(ctx, address, v.shapes(ctx), tries)
	return []PageSource{source}, err
}

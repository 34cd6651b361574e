package crawl

import (
	"cmp"
	"strings"

	"github.com/rote/rote/internal/weburl"
)

// A feed is what RSS 1.0, RSS 2.0 or Atom says of pages.
type feed struct {
	Base         string     `xml:"base,attr"`
	Links        []feedLink `xml:"link"`
	Entries      []feedItem `xml:"entry"`
	Items        []feedItem `xml:"item"`
	ChannelLinks []feedLink `xml:"channel>link"`
	ChannelItems []feedItem `xml:"channel>item"`
}

type feedItem struct {
	Base  string     `xml:"base,attr"`
	Links []feedLink `xml:"link"`
	GUID  struct {
		Text        string `xml:",chardata"`
		IsPermaLink string `xml:"isPermaLink,attr"`
	} `xml:"guid"`
}

// A feedLink has its address as text in RSS, and as href in Atom.
type feedLink struct {
	Text string `xml:",chardata"`
	Href string `xml:"href,attr"`
	Rel  string `xml:"rel,attr"`
	Type string `xml:"type,attr"`
}

// page returns the address of the item's own page, or "".
func (item feedItem) page() (address string) {
	for _, link := range item.Links {
		if link.Rel == "" || link.Rel == "alternate" {
			if target := strings.TrimSpace(cmp.Or(link.Href, link.Text)); link.Type == "" || strings.Contains(link.Type, "html") {
				address = cmp.Or(address, target)
			}
		}
	}
	if guid := strings.TrimSpace(item.GUID.Text); item.GUID.IsPermaLink != "false" && parse(guid) != nil {
		return cmp.Or(address, guid)
	}
	return address
}

// list gives the pages of the feed at an address, and as sitemaps the feeds that hold its older items (RFC 5005).
func (f feed) list(address string, found func(address string, isSitemap bool)) {
	base, listed := weburl.Resolve(address, f.Base), false
	for _, items := range [][]feedItem{f.Entries, f.Items, f.ChannelItems} {
		for _, item := range items {
			if page := item.page(); page != "" {
				listed = true
				found(weburl.Resolve(weburl.Resolve(base, item.Base), page), false)
			}
		}
	}
	for _, link := range append(f.Links, f.ChannelLinks...) {
		if listed && (link.Rel == "next" || link.Rel == "prev-archive") {
			found(weburl.Resolve(base, link.Href), true)
		}
	}
}

package crawl

import (
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// This file lets those who set up a crawl see a site as the crawl will.

// Address reads an address as a crawl does. It returns nil for one that leads to no web page.
func Address(link string) *url.URL {
	if u := parseLink(link); u != nil && !isFile(u) {
		return u
	}
	return nil
}

// Links yields the links of a page to other pages of its site.
func Links(p *dom.Page) iter.Seq2[dom.Node, *url.URL] {
	return func(yield func(dom.Node, *url.URL) bool) {
		here := parse(p.URL())
		for a, u := range anchors(p) {
			if here != nil && SameSite(u, here) && !isFile(u) && identify(u) != identify(here) && !yield(a, u) {
				return
			}
		}
	}
}

var acting = regexp.MustCompile(`(?i)[/?&=]((log|sign)[-_]?(out|off)|add[-_]?to[-_]?(cart|basket)|delete|destroy|remove|` +
	`unsubscribe)(\.\w+)?($|[/?&=])`)

// MayAct reports whether opening an address may change something, as a link to log out or to delete does.
func MayAct(u *url.URL) bool { return acting.MatchString(u.RequestURI()) }

// SameSite reports whether a crawl that starts at one address may go to the other.
func SameSite(a, b *url.URL) bool { return site(a) == site(b) }

// PageKey is the same for the addresses that a crawl takes for one page.
func PageKey(u *url.URL) string {
	id := identify(u)
	return string(id[:])
}

// Matcher returns the test of a crawl's patterns.
func Matcher(texts ...string) func(*url.URL) bool { return compile(texts).match }

// ControlAt returns the link or button that a node is in, or no node.
func ControlAt(n dom.Node) dom.Node {
	for ; n.OK() && n.Size() <= maxLabelNodes; n = n.Parent() {
		if !n.IsText() && (isControl(n) || targetOf(n) != "") {
			return n
		}
	}
	return dom.Node{}
}

// NameOf returns what `next: {text: …}` would call a control, or "" if it has no name that later pages could share.
// usual is set if that is a common word or sign for Next.
func NameOf(control dom.Node) (name string, usual bool) {
	rel := strings.Fields(control.Attr("rel"))
	names := namesOf(control)
	if !control.Page().IsData() {
		names = append(names[len(rel):], slices.DeleteFunc(rel, func(word string) bool { return word != "next" })...)
	}
	for _, text := range names {
		plain := strings.Trim(text, arrows)
		if nextLabel.MatchString(plain) || control.Page().IsData() && nextClass.MatchString(plain) {
			return plain, true
		}
		if plain == "" {
			plain = strings.TrimSpace(text)
		}
		if name == "" && !strings.ContainsFunc(plain, unicode.IsDigit) {
			name = plain
		}
	}
	return name, nextArrow.MatchString(name)
}

// NextOf finds a page's Next: the one with the name or, with none given, one with a usual name. It returns that name,
// or "" if there is none, and where it leads unless it is a button.
func NextOf(p *dom.Page, name string) (found, address string) {
	v := &visit{Crawler: &Crawler{Crawl: &task.Crawl{Next: &task.NextLink{Text: name}}}}
	control := v.nextButton(p, true)
	if p.IsData() {
		for a := range anchors(p) {
			if _, usual := NameOf(a); name == "" && usual || name != "" && named(a, name) {
				control = a
			}
		}
	}
	if !control.OK() {
		return "", ""
	}
	if u := parseLink(control.Resolve(targetOf(control))); u != nil && identify(u) != identifyText(p.URL()) {
		address = weburl.String(u)
	}
	if name == "" {
		name, _ = NameOf(control)
	}
	return name, address
}

// SitemapsIn returns the sitemaps that a robots.txt names.
func SitemapsIn(robots []byte, at string) (addresses []string) {
	for _, m := range sitemapLine.FindAllSubmatch(robots, -1) {
		addresses = append(addresses, weburl.Resolve(at, string(m[1])))
	}
	return addresses
}

// ReadSitemap returns the pages that a sitemap lists, and the further sitemaps.
func ReadSitemap(body []byte, at string) (pages []*url.URL, further []string, err error) {
	err = parseSitemap(body, at, func(address string, isSitemap bool) {
		if u := parseLink(address); u != nil && isSitemap {
			further = append(further, weburl.String(u))
		} else if u != nil && !isFile(u) {
			pages = append(pages, u)
		}
	})
	return pages, further, err
}

package crawl

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/weburl"
)

// maxSitemapBytes is a little above the 50 MB that the sitemap protocol allows.
const maxSitemapBytes = 64 << 20

var (
	sitemapName = regexp.MustCompile(`(?i)\.(xml|txt|gz)$|sitemap`)
	sitemapLine = regexp.MustCompile(`(?im)^[\s\x{FEFF}]*sitemap\s*:\s*(\S+)`)
)

// readSitemaps reads a sitemap or a feed. For a row's page that is neither, it asks
// robots.txt where they are, and otherwise tries /sitemap.xml.
func (v *visit) readSitemaps(ctx context.Context, u *url.URL) error {
	if !v.start || sitemapName.MatchString(u.Path) {
		return v.readSitemap(ctx, u)
	}
	if len(u.Path) > 1 || u.RawQuery != "" { // a feed can have any address
		err := v.readSitemap(ctx, u)
		if f := fault.From(err); v.offered > 0 || f != nil && (f.Transient || f.Wait > 0 || ctx.Err() != nil) {
			return err
		}
	}
	robots, final, err := v.reader.Download(ctx, u.ResolveReference(&url.URL{Path: "/robots.txt"}).String())
	if f := fault.From(err); f != nil && (f.Transient || f.Wait > 0 || ctx.Err() != nil) {
		return err
	}
	v.widen(final)
	for _, m := range sitemapLine.FindAllSubmatch(robots, -1) {
		v.addSitemap(weburl.Resolve(v.job.URL, string(m[1])))
	}
	if len(v.links) > 0 {
		return nil
	}
	err = v.readSitemap(ctx, u.ResolveReference(&url.URL{Path: "/sitemap.xml"}))
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.BadSitemap, "%s names no sitemap in its robots.txt, and has no /sitemap.xml", u.Host)
	}
	return err
}

// widen takes into the scope the site that a row's own address redirects to.
func (v *visit) widen(final string) {
	if u := parse(final); u != nil && v.start && !v.inScope(u) {
		v.Sites = append(v.Sites, site(u))
	}
}

// addSitemap adds a sitemap, which a site may keep on another host. The pages that it lists must still be in scope.
func (v *visit) addSitemap(address string) {
	if u := parseLink(address); u != nil && !v.seen[identify(u)] && !v.exclude.match(u) {
		v.seen[identify(u)] = true
		v.links = append(v.links, crawls.Link{Page: identify(u), URL: weburl.String(u), Meta: role{Sites: v.Sites, Leads: true}})
	}
}

func (v *visit) readSitemap(ctx context.Context, u *url.URL) error {
	body, final, err := v.reader.Download(ctx, weburl.String(u))
	if err != nil {
		return err
	}
	v.widen(final)
	var further []string
	err = parseSitemap(body, final, func(address string, isSitemap bool) {
		v.offered++
		if isSitemap {
			further = append(further, address)
		} else if page := parseLink(address); page != nil && (!isFile(page) || v.wantsDocument(page)) &&
			(len(v.match) == 0 || v.match.match(page)) {
			v.add(page, role{Depth: 1, Read: true})
		}
	})
	if err != nil {
		return fault.New(fault.BadSitemap, "cannot read the sitemap %s: %w", u.Path, err)
	}
	if len(further) > 0 && len(v.records) > 0 { // a feed may go on repeating its last page
		if first, err := v.isFirst("feed", spellSet(v.records)); !first {
			return err
		}
	}
	for _, address := range further {
		v.addSitemap(address)
	}
	return nil
}

// parseSitemap reads a sitemap, an index of them, a feed or a plain list, gzipped or not.
func parseSitemap(body []byte, at string, found func(address string, isSitemap bool)) error {
	if unzipped, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		if body, err = io.ReadAll(io.LimitReader(unzipped, maxSitemapBytes+1)); err != nil {
			return err
		}
		if len(body) > maxSitemapBytes {
			return errors.New("it unpacks to more than 64 MB")
		}
	}
	if body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))); !bytes.HasPrefix(body, []byte("<")) {
		if first, _, _ := bytes.Cut(body, []byte("\n")); len(body) > 0 && parse(string(first)) == nil {
			return errors.New("it is neither XML nor a list of URLs")
		}
		for line := range strings.Lines(string(body)) {
			found(line, false)
		}
		return nil
	}
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.Strict, decoder.CharsetReader = false, charset.NewReaderLabel // many leave & unescaped
	var sitemap struct {
		feed

		XMLName  xml.Name
		Pages    []string `xml:"url>loc"`
		Sitemaps []string `xml:"sitemap>loc"`
	}
	err := decoder.Decode(&sitemap)
	switch sitemap.XMLName.Local {
	case "rss", "RDF", "feed":
		sitemap.list(at, found)
	case "urlset", "sitemapindex":
	default:
		return errors.New("it is no urlset, sitemapindex, RSS or Atom")
	}
	for _, address := range sitemap.Pages {
		found(address, false)
	}
	for _, address := range sitemap.Sitemaps {
		found(address, true)
	}
	return err
}

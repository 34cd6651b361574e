package crawl

import (
	"cmp"
	"crypto/sha256"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/store/crawls"
)

// A pageID is the same for the usual spellings of one address.
type pageID = crawls.PageID

var tracking = regexp.MustCompile(`(?i)^(utm_\w+|gclid|fbclid|msclkid|mc_[ce]id|phpsessid|jsessionid)=`)

// identify ignores the scheme, www., a default port, a final slash, the order
// of parameters, those that only track visitors, and the fragment.
func identify(u *url.URL) pageID {
	parameters := slices.Sorted(strings.SplitSeq(u.RawQuery, "&"))
	query := strings.Join(slices.DeleteFunc(parameters, func(p string) bool { return p == "" || tracking.MatchString(p) }), "&")
	sum := sha256.Sum256([]byte(site(u) + strings.TrimSuffix(u.Path, "/") + "?" + query + "#" + route(u)))
	return pageID(sum[:16])
}

// identifyText gives an address that is no web page's an id that no link has.
func identifyText(address string) pageID { return identify(cmp.Or(parse(address), new(url.URL))) }

func site(u *url.URL) string {
	host := strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	return strings.TrimSuffix(strings.TrimSuffix(host, ":80"), ":443")
}

// route returns a fragment by which a single-page application tells its pages apart.
func route(u *url.URL) string {
	if len(u.Fragment) > 1 && strings.ContainsAny(u.Fragment[:1], "/!") {
		return u.Fragment
	}
	return ""
}

// parse returns a link without its fragment, or nil if it leads to no web page.
func parse(link string) *url.URL {
	const maxBytes = 32 << 10
	u, err := url.Parse(strings.ReplaceAll(strings.TrimSpace(link), " ", "%20"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || len(link) > maxBytes {
		return nil
	}
	if route(u) == "" {
		u.Fragment, u.RawFragment = "", ""
	}
	return u
}

var fileExtensions = strings.Fields(`.pdf .zip .gz .tgz .bz2 .xz .7z .rar .exe .dmg .iso .apk
	.jpg .jpeg .png .gif .webp .avif .svg .ico .mp3 .mp4 .mov .webm
	.css .js .woff .woff2 .doc .docx .xls .xlsx .ppt .pptx .epub .ics .vcf .rss`)

// isFile reports whether a link that only a pattern chose is plainly no page.
func isFile(u *url.URL) bool {
	return slices.Contains(fileExtensions, strings.ToLower(path.Ext(u.Path)))
}

// patterns match whole URLs, paths or file names; * stands for any text.
type patterns []*regexp.Regexp

func compile(texts []string) (all patterns) {
	for _, text := range texts {
		start := `^[^/]+//.*/` // a file name, or the end of a path
		switch {
		case strings.Contains(text, "://"), strings.HasPrefix(text, "*"):
			start = `^`
		case strings.HasPrefix(text, "/"):
			start = `^[^/]+//[^/]+`
		}
		all = append(all, regexp.MustCompile(start+strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `.*`)+`$`))
	}
	return all
}

// match tries the address as it is, and unescaped without its query.
func (p patterns) match(u *url.URL) bool {
	whole, bare := u.String(), u.Scheme+"://"+u.Host+"/"+strings.TrimPrefix(u.Path, "/")
	return slices.ContainsFunc(p, func(r *regexp.Regexp) bool { return r.MatchString(whole) || r.MatchString(bare) })
}

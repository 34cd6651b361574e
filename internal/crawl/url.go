package crawl

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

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
	if len(link) > maxBytes {
		return nil
	}
	u, err := weburl.Parse(link)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		return nil
	}
	if route(u) == "" {
		u.Fragment, u.RawFragment = "", ""
	}
	return u
}

// parseLink is parse for an address that a page gives, which must not choose where the task's body is sent.
func parseLink(link string) *url.URL { return parse(task.WithoutBody(weburl.Clean(link))) }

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

// match tries the address as it is, unescaped, and unescaped without its query or session.
func (p patterns) match(u *url.URL) bool {
	if len(p) == 0 {
		return false
	}
	whole, path := weburl.String(u), u.Path
	if strings.ContainsAny(path, ";(") {
		path = without(u, onlyTracks).Path
	}
	forms := slices.Compact([]string{whole, weburl.Unescape(whole), u.Scheme + "://" + u.Host + path})
	return slices.ContainsFunc(p, func(r *regexp.Regexp) bool { return slices.ContainsFunc(forms, r.MatchString) })
}

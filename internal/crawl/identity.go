package crawl

import (
	"cmp"
	"crypto/sha256"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/weburl"
)

// A pageID is the same for the usual spellings of one address.
type pageID = crawls.PageID

var (
	// tracking matches the parameters that never choose a page: they count visitors, or hold a session.
	tracking = regexp.MustCompile(`(?i)^((utm|mtm|hsa)_\w+|pk_(campaign|kwd|source|medium)|(g|d|fb|y|tt|tw)clid|msclkid|` +
		`[gw]braid|gad_(source|campaignid)|gclsrc|srsltid|igshid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|` +
		`phpsessid|jsessionid|aspsessionid\w*|cftoken|oscsid|zenid)=$`)
	// aspSession matches the segment in which ASP.NET keeps a session with no cookie.
	aspSession = regexp.MustCompile(`^\(([AFSX]\([\w-]+\))+\)$`)
	// doubtful matches the parameters that choose a page on some sites and not on others. The page itself tells.
	doubtful = regexp.MustCompile(`(?i)^(ref\w*|source|src|from|via|origin|campaign|track\w*|trk|aff\w*|s|sid|cfid|sess\w*)=$`)
)

// without returns u less the parts for which drop is true. A parameter's place is its name and "=", in the query or
// after a ";" in the path. A segment's place is the segment before it and "/".
func without(u *url.URL, drop func(place, value string) bool) *url.URL {
	dropPair := func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return pair == "" || drop(name+"=", value)
	}
	var path []string
	before := ""
	for i, segment := range strings.Split(weburl.Path(u), "/") {
		name, pairs, _ := strings.Cut(segment, ";")
		if i > 0 && drop(before+"/", name) {
			continue
		}
		if before = name; pairs != "" {
			segment = strings.Join(append([]string{name}, slices.DeleteFunc(strings.Split(pairs, ";"), dropPair)...), ";")
		}
		path = append(path, segment)
	}
	less := *u
	weburl.SetPath(&less, strings.Join(path, "/"))
	less.RawQuery, less.ForceQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), dropPair), "&"), false
	return &less
}

func isParameter(place string) bool { return strings.HasSuffix(place, "=") }

func onlyTracks(place, value string) bool {
	if isParameter(place) {
		return tracking.MatchString(place)
	}
	return strings.HasPrefix(value, "(") && aspSession.MatchString(value)
}

// identify ignores the scheme, www., a default port, a final slash, the order of parameters, those that are repeated
// or only track visitors, and the fragment.
func identify(u *url.URL) pageID {
	if u.RawQuery != "" || strings.ContainsAny(u.Path, ";(") {
		u = without(u, onlyTracks)
	}
	path := u.Path
	if u.RawPath != "" { // an escaped slash is not a slash
		path = weburl.Unescape(escapedSlash.Replace(weburl.Path(u)))
	}
	return hash(site(u) + strings.TrimSuffix(path, "/") + "?" + plainQuery(u.RawQuery) + "#" + route(u))
}

var escapedSlash = strings.NewReplacer("%2F", "\x00", "%2f", "\x00")

func hash(texts ...string) pageID {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return pageID(sum[:16])
}

// plainQuery sorts parameters by name. The values of one name keep their order, since a site may go by the first or
// by the last, and each is kept once, so that a pile of them has only so many forms.
func plainQuery(query string) string {
	pairs := strings.Split(strings.ReplaceAll(query, "%20", "+"), "&")
	slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(nameOf(a), nameOf(b)) })
	kept, seen := make([]string, 0, len(pairs)), map[string]bool{}
	for i, pair := range pairs {
		isLast := i+1 == len(pairs) || nameOf(pairs[i+1]) != nameOf(pair)
		if !seen[pair] || isLast && kept[len(kept)-1] != pair {
			kept, seen[pair] = append(kept, pair), true
		}
	}
	return strings.Join(kept, "&")
}

func nameOf(pair string) string {
	if end := strings.IndexByte(pair, '='); end >= 0 {
		return pair[:end+1]
	}
	return pair
}

// identifyText gives an address that is no web page's an id that no link has.
func identifyText(address string) pageID { return identify(cmp.Or(parse(address), new(url.URL))) }

// plainPath returns a page's site and path with each segment once, and no parameters. It reports whether the address
// piles up: it repeats a segment, or the name of a parameter.
func plainPath(u *url.URL) (path string, piles bool) {
	seen := map[string]bool{}
	path = site(u)
	without(u, func(place, value string) bool {
		switch {
		case isParameter(place):
			piles, seen[place] = piles || seen[place], true
		case value == "" || onlyTracks(place, value):
		case seen[value] && strings.ContainsFunc(value, isNoDigit): // as in /2020/01/01, numbers repeat by right
			piles = true
		default:
			path, seen[value] = path+"/"+value, true
		}
		return false
	})
	return path + "#" + route(u), piles
}

func isNoDigit(r rune) bool { return r < '0' || r > '9' }

var pagePart = regexp.MustCompile(`(?i)([/_-](page|seite|p))?[/_-]?\d+`)

// family is the same for the pages of one list or calendar: the plain path, without its numbers.
func family(u *url.URL) string {
	path, _ := plainPath(u)
	return site(u) + pagePart.ReplaceAllString(strings.TrimPrefix(path, site(u)), "")
}

package crawl

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/weburl"
)

var (
	// stamp matches what a page says of its own making: the time, and how long it took.
	stamp = regexp.MustCompile(`\d\d?:\d\d(:\d\d([.,]\d+)?)?|\d{10,}(\.\d+)?|\d+([.,]\d+)? ?(ms|s|secs?|seconds)\b`)
	// pageNumber matches such as "Page 3 of 12" and "41-50 of 35".
	pageNumber = regexp.MustCompile(`(?i)(page|seite|p[aá]gina|strona|sida|страница)\W{0,2}\d+|` +
		`\d+ ?(-|–|to) ?\d+ (of|von|de|sur|di)\b`)
	subfolder = regexp.MustCompile(`^(\./)?\w[^:?]*/[^?]*$`)
	// pagerText matches the text of controls that turn pages.
	pagerText = regexp.MustCompile(`(?i)^([\d\s\pP\pS]|` + nextWords +
		`|prev(ious)?|back|newer|first|last|page|of|zurück|seite)*$`)
)

// maxStamps is the most times that a page can state of itself. More are its records' own.
const maxStamps = 3

// A content is what a page shows, apart from its pager. It tells a page that repeats another.
type content struct {
	texts []dom.Node
	// links are spelled as they are written, with their text. Those that only lead on through the same list are left out.
	links []spelled
	// unlinked spells the records whose addresses were read from something other than a link, such as JSON.
	unlinked string
	// pictures holds the addresses of images.
	pictures []string
	// hasVariants is set if the page links to another form of its own path.
	hasVariants bool
}

type spelled struct {
	order int
	text  string
}

// contentOf reads a page whose links have been gathered. It takes no notice of what is hidden, on which the HTML and
// the browser may differ.
func (v *visit) contentOf(page *dom.Page) (c content) {
	here := parse(page.URL())
	if here == nil {
		here = new(url.URL)
	}
	own, ownID := family(here), v.id(here)
	ownPath, _ := plainPath(here)
	pagers := v.pagers(page)
	var skipped dom.Node
	for n := range page.Root().All() {
		if skipped.OK() && skipped.Contains(n) {
			continue
		}
		switch tag := n.Tag(); {
		case tag == "head" || tag == "script" || tag == "template" || tag == "noscript":
			skipped = n
		case tag == "img":
			c.pictures = append(c.pictures, v.spell(n.Attr("src"), here, false))
		case n.IsText() && !slices.ContainsFunc(pagers, func(pager dom.Node) bool { return pager.Contains(n) }):
			c.texts = append(c.texts, n)
		}
	}
	unlinked := maps.Clone(v.records)
	for a, u := range anchors(page) {
		id := v.id(u)
		if delete(unlinked, id); !v.inScope(u) || id == ownID {
			continue
		}
		path, _ := plainPath(u)
		c.hasVariants = c.hasVariants || path == ownPath
		// A link to a folder below counts even if it repeats a segment, or one level would differ from the next.
		isSibling := family(u) == own && !v.records[id] && !subfolder.MatchString(a.Attr("href"))
		if !isSibling && !slices.ContainsFunc(pagers, func(pager dom.Node) bool { return pager.Contains(a) }) {
			c.links = append(c.links, spelled{a.Order(), v.spell(a.Attr("href"), here, v.records[id]) + " " + a.Text()})
		}
	}
	c.unlinked = spellSet(unlinked)
	return c
}

// pagers returns the elements that hold a Next and nothing but other such controls.
func (v *visit) pagers(page *dom.Page) (found []dom.Node) {
	const maxNodes, most = 120, 4
	for n := range page.Root().All() {
		if tag := n.Tag(); tag != "a" && tag != "button" || n.Size() > maxLabelNodes || v.rank(n) == 0 {
			continue
		}
		for up := n.Parent(); up.Tag() != "body" && up.Order() > 0 && up.Size() <= maxNodes && pagerText.MatchString(up.Text()); {
			n, up = up, up.Parent()
		}
		if found = append(found, n); len(found) == most {
			break
		}
	}
	return found
}

// spell returns a link as it is written, less any session and whatever it repeats of the page's own address. One to a
// record loses only the page's number, since anything else may be what chooses the record.
func (v *visit) spell(ref string, here *url.URL, toRecord bool) string {
	path, query, _ := strings.Cut(ref, "?")
	if query == "" && len(v.Sessions) == 0 && !strings.ContainsAny(path, ";(") {
		return path
	}
	link := &url.URL{RawQuery: query}
	weburl.SetPath(link, path)
	link = without(withoutSlots(link, v.Sessions...), func(place, value string) bool {
		if onlyTracks(place, value) || !isParameter(place) {
			return onlyTracks(place, value)
		}
		inherited := strings.Contains("&"+here.RawQuery+"&", "&"+place+value+"&")
		if toRecord {
			return inherited && len(v.records) > 1 && pagingField.MatchString(strings.TrimSuffix(place, "="))
		}
		return inherited || doubtful.MatchString(place) && isToken(value) ||
			len(here.Path) > 1 && strings.Contains(weburl.Unescape(value), here.Path)
	})
	return strings.TrimSuffix(link.RawPath+"?"+link.RawQuery, "?")
}

func (c content) text(within func(order int) bool) string {
	var out strings.Builder
	for _, n := range c.texts {
		if within(n.Order()) {
			out.WriteString(n.Text() + "\n")
		}
	}
	return out.String()
}

func (c content) linkText(within func(order int) bool) string {
	var texts []string
	for _, link := range c.links {
		if within(link.order) {
			texts = append(texts, link.text)
		}
	}
	return strings.Join(texts, "\n")
}

func anywhere(int) bool { return true }

// whole is the same for pages that differ only in their number and their time.
func (c content) whole() string {
	lines := strings.Split(c.text(anywhere), "\n")
	var stamped []int
	for i, line := range lines {
		if strings.ContainsAny(line, "0123456789") {
			if lines[i] = pageNumber.ReplaceAllString(line, ""); len(stamped) <= maxStamps && stamp.MatchString(line) {
				stamped = append(stamped, i)
			}
		}
	}
	if len(stamped) <= maxStamps {
		for _, i := range stamped {
			lines[i] = stamp.ReplaceAllString(lines[i], "")
		}
	}
	return strings.Join(slices.Concat(lines, c.pictures), "\n") + c.linkText(anywhere)
}

// ofListing is the same for listings that have the same links, and differ only in the numbers around them.
func (c content) ofListing() string {
	return c.unlinked + c.linkText(anywhere) + wordsOf(c.text(anywhere))
}

// ofRecords is the same for pages that show the same records. Equal values are not enough, since the task may leave
// out what tells two records apart.
func (c content) ofRecords(data []byte) string {
	// So many different records do not come twice in one order by chance.
	const distinctive = 5
	list, distinct := gjson.ParseBytes(data), map[string]bool{}
	if !list.IsArray() || len(list.Array()) < 2 {
		return string(data) + c.whole()
	}
	values := map[string]bool{}
	for _, record := range list.Array() {
		distinct[record.Raw] = true
		for _, value := range record.ForEach {
			values[value.Str] = true
		}
	}
	if len(distinct) >= distinctive {
		return string(data)
	}
	holders := slices.DeleteFunc(slices.Clone(c.texts), func(n dom.Node) bool { return !values[n.Text()] })
	if len(holders) < 2 {
		return string(data) + c.whole()
	}
	// Only the rows count, so that an advertisement or a counter beside them does not.
	first, last := holders[0], holders[len(holders)-1]
	for !first.Parent().Contains(last) {
		first = first.Parent()
	}
	for last.Parent() != first.Parent() {
		last = last.Parent()
	}
	inRows := func(order int) bool { return first.Order() <= order && order < last.Order()+last.Size() }
	return string(data) + c.text(inRows) + c.linkText(inRows)
}

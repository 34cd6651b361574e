package crawl

import (
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/store/crawls"
	"github.com/rote/rote/internal/weburl"
)

// add takes a link once, if it is in scope, not excluded and not too deep.
func (v *visit) add(u *url.URL, r role) {
	id := v.id(u)
	if r.Read && !r.Leads && v.inScope(u) && !v.exclude.match(u) || r.Read && !v.Read {
		v.records[id] = true
	}
	switch r.Sites, r.Sessions = v.Sites, v.Sessions; {
	case v.seen[id] || v.exclude.match(u):
	case !v.inScope(u):
		v.foreign, v.foreignHost = v.foreign+1, u.Host
	case v.MaxDepth > 0 && r.Depth > v.MaxDepth:
		v.tooDeep = append(v.tooDeep, id)
	default:
		v.links = append(v.links, crawls.Link{Page: id, URL: weburl.String(u), Meta: r})
	}
	v.seen[id] = true
}

// addNext adds a page that has the same role as this one.
func (v *visit) addNext(address string) {
	// A page that a button has led to was not the last that it showed, so the next is queued already.
	u, here := parseLink(address), parseLink(v.page.URL())
	if u != nil && v.Shown == nil && (here == nil || v.id(u) != v.id(here)) {
		next := v.role
		v.hasNext, next.Trail = true, trail{List: v.list()}
		v.add(u, next)
	}
}

// addListed adds what the listing's task has read.
func (v *visit) addListed(data gjson.Result) {
	for _, item := range data.Get("links").Array() {
		v.offered++
		u := parseLink(item.Get(v.LinkField()).Str)
		if u == nil || len(v.match) > 0 && !v.match.match(u) {
			continue
		}
		r := role{Depth: v.Depth + 1, Read: true}
		if len(v.Carry) > 0 {
			r.Carried = json.RawMessage(item.Raw)
		}
		v.add(u, r)
	}
	v.addNext(data.Get("next_page").Str)
}

// addAnchors adds the page's links that fit a pattern, or have the text of the next page's.
func (v *visit) addAnchors() {
	if v.Next != nil && v.Next.Text != "" {
		for a, u := range anchors(v.page) {
			if named(a, v.Next.Text) {
				v.addNext(weburl.String(u))
			}
		}
	}
	v.addPatterned()
}

func (v *visit) addPatterned() {
	if v.Follow != "" && len(v.through) == 0 {
		return
	}
	onlyDocuments := sync.OnceValue(v.listsOnlyDocuments)
	for _, u := range anchors(v.page) {
		if v.offered++; v.task.Login != nil && MayAct(u) { // a pattern cannot have meant it
			continue
		}
		leads := v.through.match(u)
		read := v.matchesRecord(u) || !v.selective && leads
		if (read || leads) && !isFile(u) || read && (v.wantsDocument(u) || isDocument(u) && onlyDocuments()) {
			v.add(u, role{Depth: v.Depth + 1, Read: read, Leads: leads})
		}
	}
}

func anchors(page *dom.Page) iter.Seq2[dom.Node, *url.URL] {
	return func(yield func(dom.Node, *url.URL) bool) {
		for n := range page.Root().All() {
			target := targetOf(n)
			if target == "" {
				continue
			}
			if u := parseLink(n.Resolve(target)); u != nil && !yield(n, u) {
				return
			}
		}
	}
}

// targetOf returns where a link leads, or "". In JSON and XML, any text that is an address counts as one.
func targetOf(n dom.Node) string {
	if tag := n.Tag(); tag == "a" || tag == "area" {
		return n.Attr("href")
	}
	if n.Kind() == dom.String {
		if text := n.Value(); addressText.MatchString(text) {
			return text
		}
	}
	return ""
}

var addressText = regexp.MustCompile(`^(https?://|/|\?\w+=)\S*$`)

const arrows = " <>«»‹›←→⟩▶►❯"

func namesOf(control dom.Node) []string {
	names := append(strings.Fields(control.Attr("rel")), control.Text(), control.Attr("aria-label"), control.Attr("title"))
	if control.Page().IsData() {
		return []string{control.Key(), control.Parent().Key()}
	}
	if control.Tag() == "input" {
		names = append(names, control.Attr("value"), control.Attr("alt"))
	}
	for picture := range control.Find("img") {
		names = append(names, picture.Attr("alt"))
	}
	return names
}

// named reports whether a link or a button has the name, give or take letter case and arrows.
func named(a dom.Node, name string) bool {
	return slices.ContainsFunc(namesOf(a), func(text string) bool {
		return strings.EqualFold(strings.TrimSpace(text), name) || strings.EqualFold(strings.Trim(text, arrows), name)
	})
}

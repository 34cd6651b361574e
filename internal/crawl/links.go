package crawl

import (
	"cmp"
	"encoding/json"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/store/crawls"
)

// add takes a link once, if it is in scope, not excluded and not too deep.
func (v *visit) add(u *url.URL, r role) {
	id := identify(u)
	switch r.Sites = v.Sites; {
	case v.seen[id] || v.exclude.match(u):
	case !v.inScope(u):
		v.foreign, v.foreignHost = v.foreign+1, u.Host
	case v.MaxDepth > 0 && r.Depth > v.MaxDepth:
		v.tooDeep = append(v.tooDeep, id)
	default:
		v.links = append(v.links, crawls.Link{Page: id, URL: u.String(), Meta: r})
	}
	v.seen[id] = true
}

// addNext adds a page that has the same role as this one.
func (v *visit) addNext(address string) {
	if u := parse(address); u != nil {
		v.hasNext = v.hasNext || identify(u) != identifyText(v.page.URL())
		v.add(u, v.role)
	}
}

// idleClass marks a control that is switched off, or that pages through something other than the listing.
var idleClass = regexp.MustCompile(`(?i)disabled|carousel|slider|slick|swiper|gallery|datepicker`)

// pagesByScript reports whether a page without a link to the next has a live control for it.
func (v *visit) pagesByScript() bool {
	for n := range v.page.Root().All() {
		live := (n.Tag() == "button" || n.Tag() == "a") && !n.Hidden() && named(n, cmp.Or(v.Next.Text, "Next"))
		for around := n; live && around.OK(); around = around.Parent() {
			_, disabled := around.LookupAttr("disabled")
			live = !disabled && around.Attr("aria-disabled") != "true" && !idleClass.MatchString(around.Attr("class"))
		}
		if live {
			return true
		}
	}
	return false
}

// addListed adds what the listing's task has read.
func (v *visit) addListed(data gjson.Result) {
	for _, item := range data.Get("links").Array() {
		v.offered++
		u := parse(item.Get(v.LinkField()).Str)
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
				v.addNext(u.String())
			}
		}
	}
	if v.Follow != "" && len(v.through) == 0 {
		return
	}
	for _, u := range anchors(v.page) {
		v.offered++
		leads := v.through.match(u)
		read := v.matchesRecord(u) || !v.selective && leads
		if (read || leads) && !isFile(u) {
			v.add(u, role{Depth: v.Depth + 1, Read: read, Leads: leads})
		}
	}
}

func anchors(page *dom.Page) iter.Seq2[dom.Node, *url.URL] {
	return func(yield func(dom.Node, *url.URL) bool) {
		for n := range page.Root().All() {
			if n.Tag() != "a" && n.Tag() != "area" || n.Attr("href") == "" {
				continue
			}
			if u := parse(n.Resolve(n.Attr("href"))); u != nil && !yield(n, u) {
				return
			}
		}
	}
}

// named reports whether a link has the name, give or take letter case and arrows.
func named(a dom.Node, name string) bool {
	const arrows = " <>«»‹›←→⟩▶►"
	texts := append(strings.Fields(a.Attr("rel")), a.Text(), a.Attr("aria-label"), a.Attr("title"))
	return slices.ContainsFunc(texts, func(text string) bool {
		return strings.EqualFold(strings.TrimSpace(text), name) || strings.EqualFold(strings.Trim(text, arrows), name)
	})
}

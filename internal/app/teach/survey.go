package teach

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/crawl"
	"github.com/rote/rote/internal/pointing"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/weburl"
	"github.com/rote/rote/task"
)

// What a survey may spend. It returns what it has found by then.
const (
	surveyLimit = 45 * time.Second
	maxSitemaps = 6
	maxHubs     = 5
	maxShapes   = 5
	maxListings = 2
	// triedPerGroup is how many pages of a group are loaded to see whether it is of the wanted kind.
	triedPerGroup = 3
	// maxCompared is how many addresses are compared with the page's own, to find the shapes that it may have.
	maxCompared = 5000
)

// A page is of the wanted kind from this likeness on. Without a home page to tell the site's frame by, it takes more.
const alike, alikeWithFrame = 0.4, 0.6

// addsToCart keeps a crawl from the links by which many shops fill a cart, and that lead back to the same page.
const addsToCart = "*add-to-cart=*"

// A survey looks for the pages that are like one: in sitemaps, and on hubs, which are the pages above it.
type survey struct {
	*Studio
	own  *loaded
	here *url.URL
	// plain is set if the site's HTML is built as the browser shows it, so that a look needs no browser.
	plain        bool
	build, frame pointing.Build
	hubs         []*dom.Page
	sitemaps     []sitemap
	// unread is set if the site has more sitemaps than were read.
	unread bool
	// verdicts says, by address, whether a page is of the kind.
	verdicts sync.Map
}

type sitemap struct {
	url   string
	pages []*url.URL
}

func (s *Studio) survey(ctx context.Context, p *loaded, listing string) ([]PageSource, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyLimit)
	defer cancel()
	v := &survey{Studio: s, own: p, here: crawl.Address(p.URL()), build: pointing.BuildOf(p.Page.Page)}
	if v.here == nil {
		return []PageSource{}, nil
	}
	if raw, err := s.loader.Fetch(ctx, v.job(), p.URL()); err == nil {
		const asShown = 0.8
		if built := pointing.BuildOf(raw.Page); built.Likeness(v.build, nil) >= asShown {
			v.plain, v.build = true, built
		}
	}
	home := v.look(ctx, v.at("/"))
	if home != nil && !v.isHere(crawl.Address(home.URL())) {
		v.hubs, v.frame = []*dom.Page{home}, pointing.BuildOf(home)
	}
	if listing != "" {
		return v.fromGiven(ctx, listing)
	}
	var group sync.WaitGroup
	group.Go(func() { v.readSitemaps(ctx) })
	v.addHubs(ctx, v.above())
	group.Wait()
	shapes := v.shapes(ctx)
	listings := v.listings(ctx, shapes)
	if len(listings) == 0 && len(v.sitemaps) == 0 && home != nil { // they may be a level further down
		v.addHubs(ctx, spread(v.openable(addresses(linksOf(home))), maxHubs))
		shapes = v.shapes(ctx)
		listings = v.listings(ctx, shapes)
	}
	sources := append(v.fromSitemaps(ctx, shapes), listings...)
	return append(sources, v.fromLinks(shapes)...), nil
}

func (v *survey) job() *queue.Job { return &queue.Job{Task: v.own.task} }

func (v *survey) at(path string) string { return weburl.Resolve(v.own.URL(), path) }

func (v *survey) isHere(u *url.URL) bool {
	return u != nil && crawl.PageKey(u) == crawl.PageKey(v.here)
}

// look loads a page in the cheapest way that shows how it is built. It returns nil if it cannot.
func (v *survey) look(ctx context.Context, address string) *dom.Page {
	if v.plain {
		p, _ := v.loader.Fetch(ctx, v.job(), address) // what cannot be loaded is not offered
		return p.Tree()
	}
	if p, err := v.page(ctx, v.own.task, address); err == nil {
		return p.Page.Page
	}
	return nil
}

func (v *survey) openable(urls []*url.URL) []*url.URL {
	return keep(urls, func(u *url.URL) bool { return !v.isHere(u) && !crawl.MayAct(u) })
}

var leadsUp = regexp.MustCompile(`(?i)breadcrumb|crumbs|^(up|index|all \pL+|back to .*|modules|overview|contents)$`)

// above returns the pages that the page's own links or path put above it, nearest first.
func (v *survey) above() (all []string) {
	var urls []*url.URL
	for _, l := range slices.Backward(linksOf(v.own.Page.Page)) {
		up := leadsUp.MatchString(l.node.Text()) || l.node.Attr("rel") == "up"
		for n, level := l.node, 0; n.OK() && level < 5; n, level = n.Parent(), level+1 {
			up = up || leadsUp.MatchString(n.Attr("class")+" "+n.Attr("id")+" "+n.Attr("aria-label"))
		}
		if up {
			urls = append(urls, l.URL)
		}
	}
	for dir := path.Dir(strings.TrimSuffix(weburl.Path(v.here), "/")); len(dir) > 1; dir = path.Dir(dir) {
		if u := crawl.Address(v.at(dir + "/")); u != nil {
			urls = append(urls, u)
		}
	}
	for _, u := range v.openable(distinct(urls)) {
		if len(all) < maxHubs && (u.Path != "/" || u.RawQuery != "") {
			all = append(all, weburl.String(u))
		}
	}
	return all
}

func (v *survey) addHubs(ctx context.Context, urls []string) {
	pages := make([]*dom.Page, len(urls))
	each(len(urls), func(i int) { pages[i] = v.look(ctx, urls[i]) })
	for _, p := range pages {
		if p != nil && !slices.ContainsFunc(v.hubs, func(hub *dom.Page) bool { return hub.URL() == p.URL() }) {
			v.hubs = append(v.hubs, p)
		}
	}
	if v.frame == nil && len(v.hubs) > 0 {
		v.frame = pointing.BuildOf(v.hubs[0])
	}
}

func (v *survey) readSitemaps(ctx context.Context) {
	robots, _, _ := v.loader.Download(ctx, v.job(), v.at("/robots.txt")) // it may have none
	waiting := crawl.SitemapsIn(robots, v.own.URL())
	if len(waiting) == 0 {
		waiting = []string{v.at("/sitemap.xml")}
	}
	section, _, _ := strings.Cut(strings.TrimPrefix(v.here.Path, "/"), "/")
	likely := regexp.MustCompile(`(?i)produ|item|` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(section, "s"), "")))
	for read := 0; len(waiting) > 0 && read < maxSitemaps; read++ {
		at := max(slices.IndexFunc(waiting, func(address string) bool { return likely.MatchString(path.Base(address)) }), 0)
		address := waiting[at]
		waiting = slices.Delete(waiting, at, at+1)
		body, final, err := v.loader.Download(ctx, v.job(), address)
		if err != nil {
			continue
		}
		pages, further, _ := crawl.ReadSitemap(body, final) // one that is damaged lists none
		if pages = keep(pages, func(u *url.URL) bool { return crawl.SameSite(u, v.here) }); len(pages) > 0 {
			v.sitemaps = append(v.sitemaps, sitemap{address, pages})
		}
		waiting = append(waiting, further...)
	}
	v.unread = len(waiting) > 0
}

func (v *survey) mapped() (urls []*url.URL) {
	for _, m := range v.sitemaps {
		urls = append(urls, m.pages...)
	}
	return distinct(urls)
}

// known returns the site's other addresses that have been seen.
func (v *survey) known() []*url.URL {
	urls := addresses(linksOf(v.own.Page.Page))
	for _, hub := range v.hubs {
		urls = append(urls, addresses(linksOf(hub))...)
	}
	return v.openable(distinct(append(urls, v.mapped()...)))
}

// areAlike loads a few of the pages, and reports whether those that load are of the wanted kind.
func (v *survey) areAlike(ctx context.Context, urls []*url.URL) bool {
	tried, needed := spread(v.openable(urls), triedPerGroup), alike
	if v.frame == nil {
		needed = alikeWithFrame
	}
	each(len(tried), func(i int) {
		if _, known := v.verdicts.Load(tried[i]); !known {
			if p := v.look(ctx, tried[i]); p != nil {
				v.verdicts.Store(tried[i], v.build.Likeness(pointing.BuildOf(p), v.frame) >= needed)
			}
		}
	})
	some := false
	for _, address := range tried {
		if verdict, known := v.verdicts.Load(address); verdict == false {
			return false
		} else if known {
			some = true
		}
	}
	return some
}

// fits returns the test for addresses of a shape. Unlike a crawl's, its * is some text within one segment.
func (v *survey) fits(shapes ...string) func(*url.URL) bool {
	matches, depth := crawl.Matcher(shapes...), strings.Count(v.here.Path, "/")
	return func(u *url.URL) bool {
		return strings.Count(u.Path, "/") == depth && strings.HasSuffix(u.Path, "/") == strings.HasSuffix(v.here.Path, "/") &&
			matches(u)
	}
}

// shapes returns the broadest patterns for the page's address whose other pages are of its kind.
func (v *survey) shapes(ctx context.Context) (accepted []string) {
	known, votes := v.known(), map[string]int{}
	for i := 0; i < len(known); i += 1 + len(known)/maxCompared {
		if shape := pointing.Shape([]*url.URL{v.here, known[i]}, true); shape != "" && v.fits(shape)(v.here) {
			votes[shape]++
		}
	}
	shapes := slices.SortedFunc(maps.Keys(votes), func(a, b string) int { return cmp.Or(votes[b]-votes[a], cmp.Compare(a, b)) })
	shapes = shapes[:min(len(shapes), maxShapes)]
	members := map[string][]*url.URL{}
	for _, shape := range shapes {
		members[shape] = keep(known, v.fits(shape))
	}
	slices.SortStableFunc(shapes, func(a, b string) int { return cmp.Or(len(members[a])-len(members[b]), len(b)-len(a)) })
	var refused []*url.URL
	for _, shape := range shapes {
		fits, covered := v.fits(shape), v.fits(accepted...)
		fresh := keep(members[shape], func(u *url.URL) bool { return !covered(u) })
		if len(fresh) == 0 || slices.ContainsFunc(refused, fits) {
			continue
		}
		if !v.areAlike(ctx, fresh) {
			refused = append(refused, keep(fresh, func(u *url.URL) bool {
				verdict, _ := v.verdicts.Load(weburl.String(u))
				return verdict == false
			})...)
			continue
		}
		addsPages := func(narrow string) bool { return len(keep(members[narrow], fits)) < len(members[narrow]) }
		accepted = append(keep(accepted, addsPages), shape)
	}
	return accepted
}

// strays returns patterns for the addresses that a crawl would take for the shapes', and that are not of them.
func (v *survey) strays(shapes []string, urls []*url.URL) (exclude []string) {
	const most = 50
	matches, fits := crawl.Matcher(shapes...), v.fits(shapes...)
	for _, u := range keep(urls, func(u *url.URL) bool { return matches(u) && !fits(u) }) {
		if crawl.Matcher(exclude...)(u) || len(exclude) == most {
			continue
		}
		pattern := u.Path
		for _, shape := range shapes {
			if deeper := strings.Replace(shape, "*", "*/*", 1); crawl.Matcher(deeper)(u) {
				pattern = deeper
			}
		}
		if !crawl.Matcher(pattern)(v.here) {
			exclude = append(exclude, pattern)
		}
	}
	return exclude
}

func (v *survey) fromSitemaps(ctx context.Context, shapes []string) []PageSource {
	mapped := v.mapped()
	if pages := keep(mapped, v.fits(shapes...)); len(pages) > 1 {
		c := task.Crawl{Sitemap: true, Match: shapes, Exclude: v.strays(shapes, mapped)}
		return []PageSource{{FromSitemap, v.at("/"), "", c, len(pages), v.unread, spread(v.openable(pages), maxSamples)}}
	}
	// Where the addresses have no shape, a sitemap may still list just these pages.
	for _, m := range v.sitemaps {
		if len(v.sitemaps) > 1 && slices.ContainsFunc(m.pages, v.isHere) && v.areAlike(ctx, m.pages) {
			samples := spread(v.openable(m.pages), maxSamples)
			return []PageSource{{FromSitemap, m.url, "", task.Crawl{Sitemap: true}, len(m.pages), false, samples}}
		}
	}
	return nil
}

// fromLinks offers to follow links: those between such pages if the page has any, and all of the site's.
func (v *survey) fromLinks(shapes []string) (sources []PageSource) {
	if len(shapes) == 0 {
		return nil
	}
	known, title := v.known(), titleOf(v.own.Page.Page)
	pages := keep(known, v.fits(shapes...))
	samples := spread(pages, maxSamples)
	own := addresses(linksOf(v.own.Page.Page))
	if linked := keep(v.openable(own), v.fits(shapes...)); len(linked) > 0 {
		c := task.Crawl{Match: shapes, Through: shapes, Exclude: append(v.strays(shapes, append(known, own...)), addsToCart)}
		sources = append(sources, PageSource{FromLinks, v.own.URL(), title, c, len(linked) + 1, true, samples})
	}
	c := task.Crawl{Match: shapes, Through: []string{"*"}, Exclude: []string{addsToCart}}
	return append(sources, PageSource{FromSite, v.own.URL(), title, c, len(pages) + 1, true, samples})
}

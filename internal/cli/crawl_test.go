package cli

import (
	"compress/gzip"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/internal/app/demo"
)

// A smallSite serves pages by path, and counts its requests. A page that
// starts with "-> " is a redirect, and {origin} is the site's own address.
type smallSite struct {
	mu    sync.Mutex
	pages map[string]string
	hits  map[string]int
}

func newSite(pages map[string]string) *smallSite {
	return &smallSite{pages: pages, hits: map[string]int{}}
}

func (s *smallSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hits[r.URL.Path]++
	page, ok := s.pages[r.URL.Path]
	page = strings.ReplaceAll(page, "{origin}", "http://"+r.Host)
	switch to, redirect := strings.CutPrefix(page, "-> "); {
	case !ok:
		http.NotFound(w, r)
	case redirect:
		http.Redirect(w, r, to, http.StatusFound)
	case strings.HasSuffix(r.URL.Path, ".gz"):
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		fmt.Fprint(zipped, page)
	default:
		fmt.Fprint(w, page)
	}
}

func (s *smallSite) requests() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.hits)
}

func titled(title string, links ...string) string {
	page := "<!doctype html><h1>" + title + "</h1>"
	for _, link := range links {
		page += `<a href="` + link + `">more</a>`
	}
	return page
}

const titleSchema = "render: never\nrate: unlimited\nschema: {type: object, required: [title], properties: {title: {type: string}}}\n"

func pathOf(address string) string {
	u, _ := url.Parse(address)
	return "/" + strings.TrimPrefix(u.Path, "/")
}

func titleOf(address string) any { return map[string]any{"title": "Page " + pathOf(address)} }

func (r *rig) crawled(crawl, start string) (titles string, p *process) {
	r.Helper()
	p = r.command("run", r.write("t.yaml", titleSchema+"crawl: "+crawl), "--url", start).exits(0)
	var all []string
	for _, result := range r.results(p.stdout.String()) {
		all = append(all, strings.TrimSuffix(strings.TrimPrefix(string(result.Data), `{"title":"Page `), `"}`))
	}
	slices.Sort(all)
	return strings.Join(all, " "), p
}

func TestCrawlReadsEachPageOnceAndStaysInScope(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	other := newSite(map[string]string{"/": titled("Page /", "/x", "/y")})
	elsewhere := r.serve(other)
	site := newSite(map[string]string{
		"/":      titled("Page /", "/a#one", "/a#two", "{origin}", "/", "/b?utm_source=x", "/out", elsewhere+"/z", "/f.pdf", "mailto:a@b.example", "/admin/x"),
		"/a":     titled("Page /a", "/", "/b", "/b/", "/alias"),
		"/b":     titled("Page /b", "/a"),
		"/alias": "-> /b",
		"/out":   "-> " + elsewhere + "/",
	})
	if got, _ := r.crawled(`{through: "*", exclude: /admin/*}`, r.serve(site)); got != "/ /a /b" {
		t.Errorf("read %s", got)
	}
	if hits := site.requests(); hits["/"] != 1 || hits["/a"] != 1 || hits["/b"] != 2 || hits["/f.pdf"]+hits["/admin/x"]+hits["/b/"] != 0 {
		t.Errorf("requests: %v", hits) // the second /b is the end of the redirect
	}
	if hits := other.requests(); hits["/x"]+hits["/y"]+hits["/z"] != 0 {
		t.Errorf("the other site's links were followed: %v", hits)
	}
}

func TestAListingThatIsNamedHoldsNoRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	site := newSite(map[string]string{
		"/":             titled("Home", "/sql-all.html"),
		"/robots.txt":   "\ufeffUser-agent: *\nDisallow: /sql-b\n",
		"/sql-all.html": titled("Contents", "/sql-a.html", "/sql-b.html"),
		"/sql-a.html":   titled("Page /sql-a.html"),
	})
	run := r.command("run", r.write("t.yaml", titleSchema+"crawl: {through: sql-all.html, match: sql-*.html}"), "--url", r.serve(site), "--input-order").exits(1)
	results := r.results(run.stdout.String())
	if len(results) != 2 || pathOf(results[0].URL) != "/sql-a.html" || results[1].Error.Code != "robots_disallowed" || site.requests()["/sql-b.html"] > 0 {
		t.Errorf("after the requests %v:\n%s", site.requests(), &run.stdout)
	}
}

func TestCrawlWaitsOutA429(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	site := newSite(map[string]string{"/": titled("Page /", "/a"), "/a": titled("Page /a", "/b"), "/b": titled("Page /b")})
	var refused atomic.Pointer[time.Time]
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if at := refused.Load(); at != nil && time.Since(*at) < time.Second {
			t.Errorf("%s was asked for %v after the 429", req.URL, time.Since(*at))
		}
		if req.URL.Path == "/a" && refused.CompareAndSwap(nil, new(time.Now())) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		site.ServeHTTP(w, req)
	}))
	if got, _ := r.crawled(`{through: "*"}`, origin); got != "/ /a /b" || refused.Load() == nil {
		t.Errorf("read %s", got)
	}
}

func TestCrawlSaysWhenItStopsShort(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	pages := map[string]string{}
	for i := range 4 {
		pages[fmt.Sprint("/", i)] = titled(fmt.Sprint("Page /", i), "/0", fmt.Sprint("/", min(i+1, 3)))
	}
	start := r.serve(newSite(pages)) + "/0"
	for _, c := range []struct{ limit, want, warning string }{
		{"max_depth: 2", "/0 /1 /2", "reached max_depth"}, {"max_pages: 1", "/0 /1", "reached max_pages"}, {"max_depth: 3, max_pages: 3", "/0 /1 /2 /3", ""},
	} {
		got, p := r.crawled(`{through: "*", `+c.limit+`}`, start)
		if r.wantText(&p.stderr, c.warning); got != c.want || c.warning == "" && strings.Contains(p.stderr.String(), "reached") {
			t.Errorf("%s: read %s\n%s", c.limit, got, &p.stderr)
		}
	}
	r.wantText(&r.command("run", r.write("t.yaml", titleSchema+"crawl: {match: /p/*}"), "--url", start).exits(1).stdout, "no_links")
}

func TestCrawlWithNoBrowserSaysWhenNextIsNoLink(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	origin := r.serve(newSite(map[string]string{
		"/p/1":    titled("Page /p/1"),
		"/button": titled("Page /button", "/p/1") + `<button>Next ›</button>`,
		"/script": titled("Page /script", "/p/1") + `<a href="#" onclick="go(2)">Next</a>`,
		"/last":   titled("Page /last", "/p/1") + `<button disabled>Next</button><li class="disabled"><a href="#">Next</a></li><div class="carousel"><button>Next</button></div>`,
	}))
	listings := r.write("listings.yaml", titleSchema+"crawl: {next: {text: Next}, match: /p/*}")
	for _, start := range []string{"/button", "/script"} {
		r.wantText(&r.command("run", listings, "--url", origin+start).exits(1).stdout, "listing_incomplete", `{"title":"Page /p/1"}`)
	}
	r.rote("run", listings, "--url", origin+"/last")
	r.wantText(r.rote("run", r.write("t.yaml", titleSchema+"crawl: {next: {text: Next}}"), "--url", origin+"/button"), `"incomplete":"the next page is behind a button`)
}

func TestCrawlFromSitemaps(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(titleOf)
	origin := r.serve(newSite(map[string]string{
		"/robots.txt": "User-agent: *\nAllow: /\nSitemap: {origin}/index.xml\n",
		"/index.xml":  `<?xml version="1.0"?><sitemapindex><sitemap><loc>{origin}/one.xml.gz</loc></sitemap><sitemap><loc>{origin}/two.txt</loc></sitemap></sitemapindex>`,
		"/one.xml.gz": "<urlset><url><loc>\n{origin}/p/1?a=1&b=2\n</loc><image><loc>{origin}/p/image</loc></image></url><url><loc>{origin}/about</loc></url><url><loc>{origin}/p/3</loc></url></urlset>",
		"/two.txt":    "{origin}/p/2\r\n{origin}/p/1?b=2&a=1\r\n",
		"/p/1":        titled("Page /p/1"),
		"/p/2":        titled("Page /p/2"),
		"/p/3":        titled("Page /p/3"),
	}))
	for _, start := range []string{origin, origin + "/index.xml"} {
		if got, _ := r.crawled(`{sitemap: true, match: /p/*}`, start); got != "/p/1 /p/2 /p/3" {
			t.Errorf("from %s, read %s", start, got)
		}
	}
}

func TestCrawlLooksFurtherForMissingFields(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(func(address string) any {
		return map[string]any{"/": map[string]any{"name": "Norvik", "email": nil}, "/kontakt": map[string]any{"name": nil, "email": "post@norvik.example"}}[pathOf(address)]
	})
	site := newSite(map[string]string{
		"/":        `<h1>Norvik</h1><a href="/shop">Shop</a> <a href="/imprint">Legal</a> <a href="/kontakt">Contact us</a> <a href="/about">About</a>`,
		"/kontakt": `<p>Write to post@norvik.example</p>`,
	})
	taskFile := r.write("t.yaml", `{render: never, crawl: {look: [imprint, contact, about]},
 schema: {type: object, required: [name, email], properties: {name: {type: string}, email: {type: string}}}}`)
	results := r.results(r.rote("run", taskFile, "--url", r.serve(site)))
	if len(results) != 1 || string(results[0].Data) != `{"name":"Norvik","email":"post@norvik.example"}` || results[0].ModelCalls < 2 {
		t.Errorf("got %+v", results)
	}
	if hits := site.requests(); hits["/shop"]+hits["/about"] != 0 {
		t.Errorf("requests: %v", hits)
	}
}

// shopListing answers for a page of the demo shop's listing.
func shopListing(address, list, link string) map[string]any {
	u, _ := url.Parse(address)
	page, _ := strconv.Atoi(u.Query().Get("page"))
	page = max(page, 1)
	var items []any
	for i := range 20 {
		p := demo.ProductAt((page-1)*20 + i)
		items = append(items, map[string]any{link: "http://" + u.Host + "/p/" + p.SKU, "price": p.Price})
	}
	data := map[string]any{list: items, "next_page": nil}
	if page < demo.Size/20 {
		data["next_page"] = fmt.Sprint("http://", u.Host, "/?page=", page+1)
	}
	return data
}

func TestPaginationByInstruction(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := r.useModel(func(address string) any { return shopListing(address, "records", "link") })
	taskFile := r.write("t.yaml", `{render: never, rate: unlimited, crawl: {next: The link to the next page},
 schema: {type: array, items: {type: object, properties: {link: {type: string, format: uri}, price: {type: number}}}}}`)
	table := r.rote("run", taskFile, "--url", r.serve(new(demo.Shop)), "--format", "csv")
	if rows, calls := strings.Count(table, "\n"), len(model.Requests()); rows != demo.Size || calls > 8 {
		t.Errorf("%d rows for %d model calls", rows, calls)
	}
}

func TestCrawlByInstructionSurvivesAKilledWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := r.useModel(func(address string) any {
		if product, ok := productOf(address).(map[string]any); ok {
			return map[string]any{"name": product["name"]}
		}
		return shopListing(address, "links", "url")
	})
	var halfway atomic.Bool
	shop := new(demo.Shop)
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.RawQuery == "page=12" && !halfway.Swap(true) {
			<-req.Context().Done()
		}
		shop.ServeHTTP(w, req)
	}))
	batch := r.rote("enqueue", r.write("t.yaml", "crawl: {follow: Each product's link, next: The next page, carry: price}"+shopSchema), "--url", origin+"/")
	doomed := r.start("worker")
	r.await("the twelfth listing", halfway.Load)
	r.check(doomed.Process.Kill())
	r.start("worker")
	r.wantProducts(r.results(r.rote("results", batch, "--wait")), demo.Size)

	r.rote("results", batch, "--out", "shop.xlsx")
	book, err := excelize.OpenFile(filepath.Join(r.dir, "shop.xlsx"))
	r.check(err)
	rows, err := book.GetRows("Results")
	if calls := len(model.Requests()); err != nil || len(rows) != demo.Size+1 || calls > 25 {
		t.Errorf("%d rows for %d model calls, %v", len(rows), calls, err)
	}
}

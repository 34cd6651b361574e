package crawl

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

const anyRecord = `{type: object, properties: {name: {type: [string, "null"]}, mail: {type: [string, "null"]}}}`

// A fakeSite is a Reader over pages in memory. Keys are addresses without the prefix https://a.example.
type fakeSite struct {
	Reader // it has no browser

	// pages holds HTML, a sitemap, or "-> " and the address that the page redirects to.
	pages map[string]string
	// data holds what is extracted from a page. Without it, the page has no record.
	data map[string]string
	// taken means that another job reads every page that a redirect ends on.
	taken bool
	read  []string
}

const home = "https://a.example"

func short(address string) string { return strings.TrimPrefix(address, home) }

func (s *fakeSite) Download(_ context.Context, address string) ([]byte, string, error) {
	s.read = append(s.read, short(address))
	body, ok := s.pages[short(address)]
	if target, redirects := strings.CutPrefix(body, "-> "); redirects {
		return []byte(s.pages[short(target)]), target, nil
	} else if !ok {
		return nil, "", fault.New(fault.NotFound, "404")
	}
	return []byte(body), address, nil
}

func (s *fakeSite) Load(ctx context.Context, address string, see func(*dom.Page) error) queue.Outcome {
	body, final, err := s.Download(ctx, address)
	if err == nil {
		err = see(dom.Parse(final, string(body)))
	}
	return queue.Outcome{Err: err}
}

func (s *fakeSite) Extract(ctx context.Context, _ *task.Task, address string, see func(*dom.Page) error) queue.Outcome {
	o := s.Load(ctx, address, see)
	if data, ok := s.data[short(address)]; o.Err == nil && ok {
		o.Data, o.ModelCalls = []byte(data), 1
	} else if o.Err == nil {
		o.Err = fault.New(fault.NoRecord, "nothing")
	}
	return o
}

// visit does the job for a page, which has the given meta, or none for an input row's.
func (s *fakeSite) visit(t *testing.T, crawl, path, meta string) (*visit, queue.Outcome) {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("render: never\nschema: "+anyRecord+"\ncrawl: "+crawl))
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(parsed)
	if err != nil {
		t.Fatal(err)
	}
	v := &visit{Crawler: c, job: &queue.Job{URL: home + path, Meta: []byte(meta)}, reader: s}
	v.claim = func(pageID) (bool, error) { return !s.taken, nil }
	return v, v.run(t.Context())
}

// queued spells each link as its address, its depth, and r if it is read and l if its links are followed.
func queued(v *visit) string {
	var all []string
	for _, link := range v.links {
		r := link.Meta.(role)
		all = append(all, fmt.Sprint(short(link.URL), ":", r.Depth, map[bool]string{true: "r"}[r.Read], map[bool]string{true: "l"}[r.Leads]))
	}
	return strings.Join(all, " ")
}

func linksTo(addresses ...string) (html string) {
	for _, address := range addresses {
		html += fmt.Sprintf("<a href=%q>link</a>", address)
	}
	return html
}

func code(o queue.Outcome) fault.Code {
	if o.Err == nil {
		return ""
	}
	return fault.From(o.Err).Code
}

func TestLinksThatAreFollowed(t *testing.T) {
	hosts := linksTo("/p/1", "http://www.a.example/p/2", "https://shop.a.example/p/3", "https://b.example/p/4")
	for name, c := range map[string]struct{ crawl, html, want string }{
		"match":                      {`{match: /p/*}`, linksTo("/p/1", "p/2", "/about", "mailto:x@a.example", "/p/manual.pdf"), "/p/1:1r /p/2:1r"},
		"documents by extension":     {`{match: [/p/*, "*.pdf"]}`, linksTo("/p/1", "/p/manual.pdf", "/p/a.zip"), "/p/1:1r /p/manual.pdf:1r"},
		"a listing of documents":     {`{match: /p/*}`, linksTo("/p/1.pdf", "/p/2.XLSX", "/p/3.png", "/x.pdf"), "/p/1.pdf:1r /p/2.XLSX:1r"},
		"each page once":             {`{match: /p/*}`, linksTo("/p/1", "/p/1/", "/p/1#reviews", "/p/1?utm_source=x"), "/p/1:1r"},
		"exclude":                    {`{match: /p/*, exclude: "*/old*"}`, linksTo("/p/1", "/p/old-2"), "/p/1:1r"},
		"through":                    {`{match: /p/*, through: /c/*}`, linksTo("/p/1", "/c/2", "/x"), "/p/1:1r /c/2:1l"},
		"a named listing fits match": {`{match: /p/*, through: /p/all}`, linksTo("/p/1", "/p/all"), "/p/1:1r /p/all:1l"},
		"through alone reads all":    {`{through: /docs/*}`, linksTo("/docs/a", "/blog"), "/docs/a:1rl"},
		"own site only":              {`{match: /p/*}`, hosts, "/p/1:1r http://www.a.example/p/2:1r"},
		"listed hosts":               {`{match: /p/*, hosts: "*.a.example"}`, hosts, "/p/1:1r http://www.a.example/p/2:1r https://shop.a.example/p/3:1r"},
		"any host":                   {`{match: /p/4, hosts: "*"}`, hosts, "https://b.example/p/4:1r"},
		"next by text adds no depth": {`{match: /p/*, next: {text: Next}}`, `<a href="/2">next »</a><a href="/3">Next year</a>`, "/2:0l"},
		"next as a picture":          {`{match: /p/*, next: {text: Next}}`, `<a href="/2"><img alt="Next"></a>`, "/2:0l"},
		"next by rel":                {`{match: /p/*, next: {text: Next}}`, `<a href="/2" rel="nofollow next">2</a>`, "/2:0l"},
	} {
		s := &fakeSite{pages: map[string]string{"/": c.html}}
		if v, _ := s.visit(t, c.crawl, "/", ""); queued(v) != c.want {
			t.Errorf("%s: queued %s; want %s", name, queued(v), c.want)
		}
	}
}

func TestDepth(t *testing.T) {
	s := &fakeSite{pages: map[string]string{"/c/1": linksTo("/p/1") + `<a href="/c/1?page=2">Next</a>`}}
	const meta = `{"sites":["a.example"],"depth":2,"leads":true}`
	v, o := s.visit(t, `{match: /p/*, next: {text: Next}, max_depth: 2}`, "/c/1", meta)
	if queued(v) != "/c/1?page=2:2l" || !slices.Equal(v.tooDeep, []pageID{identifyText(home + "/p/1")}) {
		t.Errorf("at the limit: queued %s, and %d too deep", queued(v), len(v.tooDeep))
	}
	if !o.Hidden || string(o.Data) != `{"links":2}` || DeadEnd(o.Data) {
		t.Errorf("the listing came to %+v", o)
	}
	if v, _ = s.visit(t, `{match: /p/*, max_depth: 3}`, "/c/1", meta); queued(v) != "/p/1:3r" || v.tooDeep != nil {
		t.Errorf("within the limit: queued %s", queued(v))
	}
}

func TestStartPageThatLeadsNowhere(t *testing.T) {
	const paged = `{match: /p/*, next: {text: Next}}`
	for _, c := range []struct {
		crawl, html string
		code        fault.Code
		says        string
	}{
		{`{match: /p/*}`, linksTo("/a", "/b"), fault.NoLinks, "none of the 2 links"},
		{`{match: /p/*}`, linksTo("https://b.example/p/1"), fault.NoLinks, "such as b.example"},
		{paged, linksTo("/p/1") + `<button>Next</button>`, fault.ListingIncomplete, "behind a button"},
		{paged, linksTo("/p/1") + `<a href="#">Next</a>`, fault.ListingIncomplete, "behind a button"},
		{paged, linksTo("/p/1") + `<button disabled>Next</button>`, "", ""},
		{paged, linksTo("/p/1") + `<div class="carousel"><button>Next</button></div>`, "", ""},
	} {
		s := &fakeSite{pages: map[string]string{"/": c.html}}
		if _, o := s.visit(t, c.crawl, "/", ""); code(o) != c.code || o.Err != nil && !strings.Contains(o.Err.Error(), c.says) {
			t.Errorf("%s: %v; want %s", c.html, o.Err, c.code)
		}
	}
}

func TestFollowCarriesValuesToTheRecord(t *testing.T) {
	const crawl = `{follow: each product, carry: name, next: the next page}`
	s := &fakeSite{pages: map[string]string{"/": "", "/p/1": "", "/empty": ""}, data: map[string]string{
		"/":      `{"links":[{"url":"https://a.example/p/1","name":"Ann"}],"next_page":"https://a.example/2"}`,
		"/p/1":   `{"mail":"ann@a.example"}`,
		"/empty": `{"links":[],"next_page":null}`,
	}}
	v, _ := s.visit(t, crawl, "/", "")
	if queued(v) != "/p/1:1r /2:0l" {
		t.Fatalf("queued %s", queued(v))
	}
	meta, _ := json.Marshal(v.links[0].Meta)
	if _, o := s.visit(t, crawl, "/p/1", string(meta)); string(o.Data) != `{"name":"Ann","mail":"ann@a.example"}` || Leads(meta) {
		t.Errorf("the record is %s, %v", o.Data, o.Err)
	}
	if _, o := s.visit(t, crawl, "/empty", ""); o.Err != nil || !DeadEnd(o.Data) {
		t.Errorf("a listing that says it is empty: %s, %v", o.Data, o.Err)
	}
}

func TestAPageThatIsRecordAndListing(t *testing.T) {
	s := &fakeSite{pages: map[string]string{"/": ""}, data: map[string]string{"/": `{"name":"Ann","next_page":"https://a.example/2"}`}}
	if v, o := s.visit(t, `{next: the next page}`, "/", ""); queued(v) != "/2:0rl" || string(o.Data) != `{"name":"Ann","mail":null}` {
		t.Errorf("queued %s, read %s, %v", queued(v), o.Data, o.Err)
	}
}

func TestRedirects(t *testing.T) {
	for name, c := range map[string]struct {
		target        string
		taken, hidden bool
	}{
		"to a new page":                 {home + "/p/2", false, false},
		"to one that another job reads": {home + "/p/2", true, true},
		"to another spelling":           {"https://www.a.example/p/1/", true, false},
		"out of scope":                  {"https://b.example/p/2", false, true},
		"to an excluded page":           {home + "/p/old", false, true},
		"to a login":                    {home + "/login", true, false},
	} {
		s := &fakeSite{pages: map[string]string{"/p/1": "-> " + c.target}, data: map[string]string{"/p/1": `{}`}, taken: c.taken}
		_, o := s.visit(t, `{match: /p/*, exclude: /p/old}`, "/p/1", `{"sites":["a.example"],"depth":1,"read":true}`)
		if o.Err != nil || o.Hidden != c.hidden {
			t.Errorf("%s: %+v", name, o)
		}
	}
	s := &fakeSite{pages: map[string]string{"/": "-> https://b.example/", "https://b.example/": linksTo("/p/1")}}
	if v, _ := s.visit(t, `{match: /p/*}`, "/", ""); queued(v) != "https://b.example/p/1:1r" {
		t.Errorf("after the input row's page redirected: queued %s", queued(v))
	}
}

func TestLookReadsLinksUntilNoFieldIsMissing(t *testing.T) {
	s := &fakeSite{
		pages: map[string]string{"/": linksTo("/shop", "/about", "/contact.pdf", "/contact", "/contact/2"), "/about": "", "/contact/2": ""},
		data:  map[string]string{"/": `{"name":"Ann","mail":null}`, "/about": `{"name":"Bob","mail":"m"}`},
	}
	_, o := s.visit(t, `{look: [contact, about]}`, "/", "")
	if read := strings.Join(s.read, " "); read != "/ /contact /about" || string(o.Data) != `{"name":"Ann","mail":"m"}` || o.ModelCalls != 2 {
		t.Errorf("read %s, which gave %s, %v in %d calls", read, o.Data, o.Err, o.ModelCalls)
	}
	s.data = nil
	if _, o := s.visit(t, `{look: about}`, "/", ""); code(o) != fault.NoRecord {
		t.Errorf("with no value on any page: %s, %v", o.Data, o.Err)
	}
}

func TestSitemaps(t *testing.T) {
	const pages = `<urlset><url><loc> https://a.example/p/1?a=1&b=2 </loc></url><url><loc>https://a.example/about</loc></url>
		<url><loc>https://a.example/p/2.jpg</loc></url><url><loc>https://b.example/p/3</loc></url></urlset>`
	const index = `<sitemapindex><sitemap><loc>https://cdn.example/1.xml</loc></sitemap></sitemapindex>`
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(pages)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		start, file, body, want string
		code                    fault.Code
	}{
		"named in robots.txt":      {"/", "/robots.txt", "User-agent: *\nSITEMAP: /maps/a.xml\n", "/maps/a.xml:0l", ""},
		"at the usual address":     {"/", "/sitemap.xml", pages, "/p/1?a=1&b=2:1r", ""},
		"gzipped":                  {"/s.gz", "/s.gz", zipped.String(), "/p/1?a=1&b=2:1r", ""},
		"an index of another host": {"/s.xml", "/s.xml", index, "https://cdn.example/1.xml:0l", ""},
		"a plain list":             {"/s.txt", "/s.txt", "\ufeffhttps://a.example/p/1\r\nhttps://a.example/p/2", "/p/1:1r /p/2:1r", ""},
		"RSS at any address": {"/news", "/news", `<rss><channel><link>https://a.example/p/0</link><item><link><![CDATA[ /p/1 ]]></link>
			<atom:link rel="replies" href="/p/9"/></item><item><guid>https://a.example/p/2</guid></item>
			<item><guid isPermaLink="false">https://a.example/p/3</guid></item></channel></rss>`, "/p/1:1r /p/2:1r", ""},
		"RSS 1.0": {"/s.xml", "/s.xml", `<rdf:RDF><item><link>https://a.example/p/1</link></item></rdf:RDF>`, "/p/1:1r", ""},
		"Atom with older entries": {"/s.xml", "/s.xml", `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/p/"><link rel="next" href="/2.xml"/>
			<entry><link rel="edit" href="8"/><link type="audio/mpeg" href="9"/><link href="1"/></entry></feed>`, "/p/1:1r /2.xml:0l", ""},
		"a page that is no feed": {"/shop", "/sitemap.xml", pages, "/p/1?a=1&b=2:1r", ""},
		"none":                   {"/", "/", "", "", fault.BadSitemap},
		"a web page":             {"/s.xml", "/s.xml", "<html></html>", "", fault.BadSitemap},
		"an error text":          {"/s.txt", "/s.txt", "Not found", "", fault.BadSitemap},
	} {
		s := &fakeSite{pages: map[string]string{c.file: c.body}}
		if v, o := s.visit(t, `{sitemap: true, match: /p/*}`, c.start, ""); queued(v) != c.want || code(o) != c.code {
			t.Errorf("%s: queued %s, %v", name, queued(v), o.Err)
		}
	}
}

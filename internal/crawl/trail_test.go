package crawl

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/task"
)

// A madeUpSite answers every address. Its records are the texts of its b elements.
type madeUpSite struct {
	Reader

	html  func(u *url.URL) string
	loads int
}

func (s *madeUpSite) Load(_ context.Context, address string, see func(*dom.Page) error) queue.Outcome {
	s.loads++
	u := parse(address)
	if _, name, isRecord := strings.Cut(u.Path, "/p/"); isRecord {
		name, _, _ = strings.Cut(name, ";")
		return queue.Outcome{Err: see(dom.Parse(address, "<b>"+name+"</b>"))}
	}
	return queue.Outcome{Err: see(dom.Parse(address, s.html(u)))}
}

func (s *madeUpSite) Extract(ctx context.Context, t *task.Task, address string, see func(*dom.Page) error) queue.Outcome {
	records := []map[string]string{}
	o := s.Load(ctx, address, func(p *dom.Page) error {
		for b := range p.Root().Find("b") {
			records = append(records, map[string]string{"name": b.Text()})
		}
		return see(p)
	})
	switch {
	case o.Err != nil:
	case t.Shape().Kind == task.List:
		o.Data, _ = json.Marshal(records)
	case len(records) == 0:
		o.Err = fault.New(fault.NoRecord, "nothing")
	default:
		o.Data, _ = json.Marshal(records[0])
	}
	return o
}

// crawl does a whole batch, in the order of a queue. It returns the names of the records, and whether max_empty cut it.
func (s *madeUpSite) crawl(t *testing.T, schema, crawl, start string) (names []string, cut bool) {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("render: never\nschema: "+schema+"\ncrawl: "+crawl))
	if err != nil {
		t.Fatal(err)
	}
	c, _ := New(parsed)
	jobs, known := []*queue.Job{{URL: home + start}}, map[pageID]bool{identifyText(home + start): true}
	var left []pageID
	for i := 0; i < len(jobs) && i < 5000; i++ {
		v := &visit{Crawler: c, job: jobs[i], reader: s}
		v.claim = func(id pageID) (first bool, _ error) {
			first, known[id] = !known[id], true
			return first, nil
		}
		o := v.run(t.Context())
		if o.Err != nil && !fault.Is(o.Err, fault.NoRecord) {
			t.Fatalf("%s: %v", jobs[i].URL, o.Err)
		}
		if o.Err == nil && !o.Hidden {
			var records []struct{ Name string }
			_ = json.Unmarshal([]byte("["+strings.Trim(string(o.Data), "[]")+"]"), &records)
			for _, r := range records {
				names = append(names, r.Name)
			}
		}
		for _, link := range v.links {
			if !known[link.Page] {
				meta, _ := json.Marshal(link.Meta)
				known[link.Page], jobs = true, append(jobs, &queue.Job{URL: link.URL, Meta: meta})
			}
		}
		left = append(left, v.cut...)
	}
	slices.Sort(names)
	return names, slices.ContainsFunc(left, func(id pageID) bool { return !known[id] })
}

// each spells a format for each number from one up to another.
func each(format string, from, to int) (text string) {
	for n := from; n < to; n++ {
		text += strings.ReplaceAll(format, "#", strconv.Itoa(n))
	}
	return text
}

func TestCrawlsEndAndLoseNothing(t *testing.T) {
	const (
		one, list = anyRecord, "{type: array, items: " + anyRecord + "}"
		row, link = "<li><b>r#</b>", `<li><a href="/p/r#">Item #</a>`
		byNext    = "{next: {text: Next}}"
		linksNext = "{next: {text: Next}, match: /p/*}"
		through   = `{through: "*/list*", match: "*/p/*"}`
	)
	random := rand.New(rand.NewPCG(1, 2))
	token := func() string { return fmt.Sprintf("%016x1", random.Uint64()) }
	number := func(u *url.URL) int {
		n, _ := strconv.Atoi(digits.FindString(u.RequestURI()))
		return n
	}
	// paged shows four records of the page that at chooses, with the page's number and the time.
	paged := func(format string, at func(n int) int) func(*url.URL) string {
		return func(u *url.URL) string {
			n := number(u)
			return fmt.Sprintf(`<h1>Page %d</h1><ul>%s</ul><nav><a href="/list?page=%d">Previous</a> <i>%d</i> <a href="/list?page=%d">Next</a></nav>
				<p>Made at 12:00:%02d`, n, each(format, 4*at(n), 4*at(n)+4), max(n-1, 0), n, n+1, random.IntN(60))
		}
	}
	last, wrap := func(n int) int { return min(n, 2) }, func(n int) int { return n % 3 }
	// calendar has an event in each of some months after June 2020, and links to the days and months around.
	calendar := func(spell func(time.Time) string, days int, months ...int) func(*url.URL) string {
		return func(u *url.URL) (html string) {
			start := time.Date(2020, 6, 1, 0, 0, 0, 0, time.UTC)
			for n := -200; n < 200; n++ {
				if at := start.AddDate(0, n*(1-days), n*days); spell(at) == u.RequestURI() {
					if i := slices.Index(months, n); i >= 0 {
						html = each(link, i, i+1)
					}
					return html + "<h1>" + at.Format("2 January 2006") + "</h1>" + linksTo(spell(at.AddDate(0, days-1, -days)), spell(at.AddDate(0, 1-days, days)))
				}
			}
			return ""
		}
	}
	layout := func(text string) func(time.Time) string { return func(t time.Time) string { return t.Format(text) } }
	sessions := func(format string) func(*url.URL) string {
		return func(u *url.URL) string {
			in := strings.NewReplacer("$", token(), "@", "/p/r#").Replace(format)
			more := strings.NewReplacer("$", token(), "@", "/list/#").Replace(format)
			from := 0
			if strings.Contains(u.Path, "/list/1") {
				from = 4
			}
			return each(`<a href="`+in+`">Item #</a>`, from, from+4) + each(`<a href="`+more+`">List #</a>`, 0, 3)
		}
	}
	for name, c := range map[string]struct {
		schema, crawl, start string
		html                 func(*url.URL) string
		records, loads       int
		cut                  bool
	}{
		"the last page repeats":            {list, byNext, "/list?page=0", paged(row, last), 12, 6, false},
		"it wraps round":                   {list, byNext, "/list", paged(row, wrap), 12, 6, false},
		"a last page of links repeats":     {one, linksNext, "/list", paged(link, last), 12, 18, false},
		"links wrap round":                 {one, linksNext, "/list", paged(link, wrap), 12, 18, false},
		"it repeats through page numbers":  {list, "{through: /list*}", "/list", paged(row, last), 12, 7, false},
		"links repeat through numbers":     {one, through, "/list", paged(link, last), 12, 19, false},
		"one page comes twice by a glitch": {list, byNext, "/list", paged(row, func(n int) int { return min(n-min(n/2, 1), 2) }), 12, 7, false},
		"an advertisement changes": {list, byNext, "/list", func(u *url.URL) string {
			return paged(row, last)(u) + "<p>Buy " + string(rune('a'+random.IntN(26)))
		}, 12, 6, false},
		"a last single record repeats": {one, byNext, "/list", func(u *url.URL) string {
			return fmt.Sprintf(`<b>r%d</b><p>Page %d, in 0.%d s</p><a href="/list/%d">Next</a>`, last(number(u)), number(u), random.IntN(99), number(u)+1)
		}, 3, 6, false},
		"records follow a gap": {one, linksNext, "/list", func(u *url.URL) string {
			if n := number(u); n > 0 && n < 15 {
				return fmt.Sprintf(`<p>Page %d</p><a href="?page=%d">Next</a>`, n, n+1)
			}
			return each(link, 0, 1+number(u)/15) + `<a href="?page=1">Next</a>`
		}, 2, 18, false},
		"empty pages end": {list, byNext, "/list", func(u *url.URL) string {
			return each(row, min(number(u), 2), min(number(u)+1, 2)) + fmt.Sprintf(`<a href="?page=%d">Next</a>`, number(u)+1)
		}, 2, 24, true},
		"many pages hold nothing that fits": {one, linksNext, "/list", func(u *url.URL) string {
			if n := number(u); n < 40 {
				return each(link, 0, 1) + fmt.Sprintf(`<a href="/other/%d">Other</a><a href="?page=%d">Next</a>`, n, n+1)
			}
			return each(link, 1, 2)
		}, 2, 43, false},
		"parameters pile up": {one, through, "/list?a=1", func(u *url.URL) string {
			return each(link, 0, 4) + each(`<a href="`+u.RequestURI()+`&lang=l#">Language #</a>`, 0, 3)
		}, 4, 15, false},
		"they pile up on a list of records": {list, "{through: /list*}", "/list?a=1", func(u *url.URL) string {
			return each(row, 0, 4) + each(`<a href="`+u.RequestURI()+`&lang=l#">Language #</a>`, 0, 3)
		}, 4, 11, false},
		"Next piles up page numbers": {one, linksNext, "/list?page=0", func(u *url.URL) string {
			n := strings.Count(u.RawQuery, "&")
			return each(link, last(n), last(n)+1) + fmt.Sprintf(`<a href="%s&page=%d">Next</a>`, u.RequestURI(), n+1)
		}, 3, 9, false},
		"segments repeat": {one, through, "/list/", func(*url.URL) string {
			return each(`<a href="p/r#">Item #</a>`, 0, 4) + linksTo("more/", "list/")
		}, 4, 7, false},
		"segments repeat by right": {one, through, "/list/", func(u *url.URL) string {
			n := strings.Count(u.Path, "a/")
			return each(link, n, n+1) + each(`<a href="a/">a</a>`, n, 5)
		}, 6, 12, false},
		"a session in the path":    {one, through, "/list", sessions("@;jsessionid=$"), 8, 12, false},
		"a session by any name":    {one, through, "/list", sessions("@?visitor=$"), 8, 13, false},
		"a session as a segment":   {one, through, "/list", sessions("/s/$@"), 8, 13, false},
		"a record with two ?from=": {one, through, "/list", func(*url.URL) string { return linksTo("/p/r0?from=top", "/p/r0?from=side") }, 1, 3, false},
		"ids that look like sessions": {one, through, "/list", func(u *url.URL) string {
			n := 4 * strings.Count(u.RawQuery, "sid")
			return each(`<a href="/p/r#?sid=0123456789abcdef">Item #</a>`, n, n+4) + linksTo("/list?sid=0123456789abcdef")
		}, 8, 11, false},
		"links that differ only in such ids": {one, linksNext, "/list?id=0", func(u *url.URL) string {
			n := number(u)
			return each(`<a href="/p/r#?id=#">View</a>`, n, n+1) + each(fmt.Sprintf(`<a href="?id=%d">Next</a>`, n+1), min(n, 7), min(n+1, 7))
		}, 8, 16, false},
		"months":            {one, through, "/list/2020/06", calendar(layout("/list/2006/01"), 0, 0, 14, -20), 3, 90, true},
		"months by numbers": {one, through, "/list?y=2020&m=6", calendar(layout("/list?y=2006&m=1"), 0, 0, 14), 2, 70, true},
		"days":              {one, through, "/list?d=2020-06-01", calendar(layout("/list?d=2006-01-02"), 1, 0, 45), 2, 170, true},
		"a longer gap":      {one, `{through: /list*, match: /p/*, max_empty: 40}`, "/list/2020-06", calendar(layout("/list/2006-01"), 0, 0, 36), 2, 120, true},
	} {
		s := &madeUpSite{html: c.html}
		got, cut := s.crawl(t, c.schema, c.crawl, c.start)
		want := strings.Fields(each("r# ", 0, c.records))
		if slices.Sort(want); !slices.Equal(got, want) || s.loads > c.loads || cut != c.cut {
			t.Errorf("%s: %d records %.16q in %d loads, cut %t", name, len(got), got[:min(len(got), 16)], s.loads, cut)
		}
	}
}

func TestRecordsThatLookLikeDatesAreNew(t *testing.T) {
	s := &madeUpSite{html: func(u *url.URL) string {
		n, _ := strconv.Atoi(u.RawQuery)
		return each("<b>Item 20#</b>", 10+n, 11+n) + each(fmt.Sprintf(`<a href="?%d">Next</a>`, n+1), n, min(n+1, 29))
	}}
	if got, cut := s.crawl(t, anyRecord, "{next: {text: Next}}", "/list"); len(got) != 30 || cut {
		t.Errorf("%d records of 30, cut %t", len(got), cut)
	}
}

func TestPagesWithEqualValuesAreKept(t *testing.T) {
	s := &madeUpSite{html: func(u *url.URL) string {
		n, _ := strconv.Atoi(u.RawQuery)
		return "<ul>" + each("<li>Order # <b>sent</b>", 2*n, 2*n+2) + "</ul>" + strings.Repeat(fmt.Sprintf(`<a href="?%d">Next</a>`, n+1), min(29-n, 1))
	}}
	for schema, want := range map[string]int{anyRecord: 30, "{type: array, items: " + anyRecord + "}": 60} {
		if got, cut := s.crawl(t, schema, "{next: {text: Next}}", "/list"); len(got) != want || cut {
			t.Errorf("%d records of %d, cut %t", len(got), want, cut)
		}
	}
}

func TestACanonicalAddressHidesOnlyWhatItShowsToo(t *testing.T) {
	s := &madeUpSite{html: func(u *url.URL) string {
		if u.Path == "/list" {
			return linksTo("/quote?s=AAPL", "/quote?s=MSFT", "/quote", "/quote?ref=home")
		}
		return `<link rel="canonical" href="/quote"><b>` + cmp.Or(u.Query().Get("s"), "index") + "</b>"
	}}
	if got, _ := s.crawl(t, anyRecord, "{match: /quote*}", "/list"); strings.Join(got, " ") != "AAPL MSFT index" {
		t.Errorf("the records are %q", got)
	}
}

func TestALinkCannotHaveTheTasksBodyPosted(t *testing.T) {
	s := &fakeSite{pages: map[string]string{"/": linksTo("/p/close#!post&q=x")}}
	if v, _ := s.visit(t, "{match: /p/*}", "/", ""); queued(v) != "/p/close:1r" {
		t.Errorf("it queued %s", queued(v))
	}
}

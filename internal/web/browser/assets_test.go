package browser

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/internal/page"
)

// cacheable answers as if for an hour, with a body in which N counts the requests.
func cacheable(n *atomic.Int32, kind, body string) func(http.ResponseWriter, *http.Request) {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		w.Header().Set("Content-Type", kind)
		w.Header().Set("Cache-Control", "max-age=3600")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		fmt.Fprint(w, strings.NewReplacer("#N", fmt.Sprint(n.Add(1)), "#COOKIE", r.Header.Get("Cookie")).Replace(body))
	}
}

func TestJobsOfOneLoginShareScriptsAndNoData(t *testing.T) {
	t.Parallel()
	pool := newPool()
	defer pool.Close()
	var documents, scripts, own, far, worker atomic.Int32
	other := otherSite(pages{"/data": cacheable(&far, "text/plain", "#N")}.serve(t))
	site := pages{
		"/":          cacheable(&documents, "text/html", `<p>#N #COOKIE</p><script src=/app.js></script>`),
		"/data":      cacheable(&own, "text/plain", "#N"),
		"/work":      cacheable(&worker, "text/plain", "#N"),
		"/worker.js": cacheable(new(atomic.Int32), "text/javascript", `fetch("/work").then(r => r.text()).then(postMessage)`),
		"/never":     never,
		// The open request keeps the page from being read before a slow worker has answered.
		"/app.js": cacheable(&scripts, "text/javascript", `const text = url => fetch(url).then(r => r.text());
			const busy = new AbortController(); fetch("/never", {signal: busy.signal}).catch(() => {});
			const worked = new Promise(done => new Worker("/worker.js").onmessage = e => done(e.data));
			Promise.all([text("/data"), text("`+other+`/data"), worked]).then(all => {
				document.body.append("#COOKIE ", localStorage.who, " ", all.join(" "), localStorage.left ?? "");
				document.cookie = "who=changed"; localStorage.who = localStorage.left = "changed";
				busy.abort();
			})`),
	}.serve(t)
	for i, who := range []string{"ann", "ann", "bob", "ann", "bob"} {
		state := &page.State{
			Cookies: []page.Cookie{{Name: "who", Value: who, Domain: "127.0.0.1", Path: "/"}},
			Origins: []page.Storage{{Origin: site, Local: []page.Item{{Name: "who", Value: who}}}},
		}
		r, err := pool.Render(t.Context(), Visit{URL: fmt.Sprint(site, "/#/item/", i), Reuse: "k", State: state})
		if err != nil {
			t.Fatal(err)
		}
		if got, want := r.Page.Root().Text(), fmt.Sprintf("%[1]d who=%[2]s who=%[2]s %[2]s %[1]d %[1]d %[1]d", i+1, who); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if scripts.Load() != 2 {
		t.Errorf("the script was loaded %d times for two logins", scripts.Load())
	}
}

func TestJobsThatActShareScripts(t *testing.T) {
	t.Parallel()
	var documents, scripts, seen atomic.Int32
	site := pages{
		"/":       cacheable(&documents, "text/html", `<p>#N</p><script src=/app.js?v=1></script>`),
		"/app.js": cacheable(&scripts, "text/javascript", `document.body.append("#N")`),
	}.serve(t)
	hooks := Hooks{Intercept: func(r *http.Request, send page.Send) (*http.Response, error) {
		if r.URL.Path == "/app.js" {
			seen.Add(1)
		}
		return send(r)
	}}
	for _, job := range [][2]string{{"ann", "1 1"}, {"ann", "2 1"}, {"bob", "3 2"}} {
		w, err := shared.Open(t.Context(), Visit{URL: site, Reuse: job[0]}, hooks)
		if err != nil {
			t.Fatal(err)
		}
		if _, _, err := w.Goto(t.Context(), site); err != nil {
			t.Error(err)
		} else if r, err := w.Read(t.Context(), false); err != nil || r.Page.Root().Text() != job[1] {
			t.Errorf("%s did not get %q: %v", job[0], job[1], err)
		}
		w.Close()
	}
	if seen.Load() != 3 {
		t.Errorf("the jobs saw %d of their 3 requests", seen.Load())
	}
}

func TestTheRulesOfSharedAssets(t *testing.T) {
	const hour = "Cache-Control: max-age=3600\n"
	for name, c := range map[string]struct {
		// answer is the site's header, and second that of the second request.
		answer, second, path string
		touched              bool
		// want is the second request's body, and asked how many reached the site.
		want  string
		asked int
	}{
		"fresh":                  {answer: hour, want: "1", asked: 1},
		"expires later":          {answer: "Expires: Fri, 01 Jan 2100 00:00:00 GMT", want: "1", asked: 1},
		"aged on the way":        {answer: hour + "Age: 3600", want: "2", asked: 2},
		"no word on caching":     {want: "2", asked: 2},
		"no-store":               {answer: "Cache-Control: max-age=3600, no-store\nETag: \"same\"", want: "2", asked: 2},
		"unchanged":              {answer: "Cache-Control: no-cache\nETag: \"same\"", want: "1", asked: 2},
		"changed":                {answer: "ETag: \"other\"", want: "2", asked: 2},
		"an old file":            {answer: "Last-Modified: Sat, 01 Jan 2000 00:00:00 GMT", want: "2", asked: 2},
		"sets a cookie":          {answer: hour + "Set-Cookie: a=1", want: "2", asked: 2},
		"other cookies":          {answer: hour, second: "Cookie: a=2", want: "2", asked: 2},
		"public":                 {answer: "Cache-Control: public, max-age=60", second: "Cookie: a=2", want: "1", asked: 1},
		"varies":                 {answer: hour + "Vary: X-Team", second: "X-Team: b", want: "2", asked: 2},
		"data":                   {answer: hour + "Content-Type: application/json", want: "2", asked: 2},
		"asked for by a script":  {answer: hour, second: "Sec-Fetch-Dest: empty", want: "2", asked: 2},
		"a reload":               {answer: hour, second: "Cache-Control: no-cache", want: "2", asked: 2},
		"a file after an input":  {answer: hour, touched: true, want: "1", asked: 1},
		"a query after an input": {answer: hour, touched: true, path: "?save=1", want: "2", asked: 2},
	} {
		set := func(header http.Header, lines string) {
			for line := range strings.Lines(lines) {
				name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
				header.Set(name, value)
			}
		}
		asked, got := 0, []byte(nil)
		site := func(r *http.Request) (*http.Response, error) {
			asked++
			w := httptest.NewRecorder()
			if set(w.Header(), "Content-Type: text/javascript\n"+c.answer); r.Header.Get("If-None-Match") == `"same"` {
				w.WriteHeader(http.StatusNotModified)
			} else {
				fmt.Fprint(w, asked)
			}
			return w.Result(), nil
		}
		direct := func(r *http.Request, send page.Send) (*http.Response, error) { return send(r) }
		intercept := newAssetCache().sharing("k", func() bool { return c.touched }, direct)
		for _, header := range []string{"", c.second} {
			r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://site.example/app.js"+c.path, nil)
			set(r.Header, "Sec-Fetch-Dest: script\n"+header)
			response, err := intercept(r, site)
			if err != nil {
				t.Fatal(err)
			}
			got, _ = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		if string(got) != c.want || asked != c.asked {
			t.Errorf("%s: got %q after %d requests, want %q after %d", name, got, asked, c.want, c.asked)
		}
	}
}

func TestNoScriptIsUsedForLongWithoutAskingItsSite(t *testing.T) {
	t.Parallel()
	var scripts atomic.Int32
	script := cacheable(&scripts, "text/javascript", `document.body.append("#N")`)
	pool := newPool()
	defer pool.Close()
	site := pages{"/": `<body><script src=/app.js></script>`, "/app.js": script}.serve(t)
	for i, want := range []string{"1", "1", "2"} {
		r, err := pool.Render(t.Context(), Visit{URL: fmt.Sprint(site, "/?", i), Reuse: "k"})
		if err != nil || r.Page.Root().Text() != want {
			t.Fatalf("page %d did not run script %s: %v", i, want, err)
		}
		if i == 1 {
			pool.spare[0].opened = time.Now().Add(-maxAssetAge - time.Second)
		}
	}

	w, r, sent := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/app.js", nil), time.Now()
	script(w, r)
	kept := newAsset(r, &http.Response{StatusCode: w.Code, Header: w.Header()}, sent)
	if fresh := kept.stale.Sub(sent); fresh != maxAssetAge {
		t.Errorf("jobs that act get it for %v", fresh)
	}
}

func TestSharedAssetsAreBounded(t *testing.T) {
	c, body := newAssetCache(), make([]byte, maxAssetSize)
	for i := range 10 {
		c.put(assetKey{"k", fmt.Sprint(i % 7)}, &asset{body: body})
	}
	if c.bytes != maxAssetBytes || c.assets.Len() != maxAssetBytes/maxAssetSize {
		t.Errorf("%d assets of %d bytes are kept", c.assets.Len(), c.bytes)
	}
}

package extractjob_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// A drawnShop serves one shell at /N, whose linked script draws the page from /api/N.
type drawnShop struct {
	*site
	// script is the text of the script, and stale, if set, what plain HTTP gets in its place.
	script, stale atomic.Value
	robots        string
	mu            sync.Mutex
	asked         map[string]int // by method and first segment, less the browser's
}

const drawPrice = `fetch("/api" + location.pathname).then(r => r.json()).then(({item}) => {
	app.innerHTML = "<h1>" + item.title + "</h1><p class=price>$" + (item.FIELD / 100).toFixed(2) + "</p>";
	fetch("/seen", {method: "POST", body: location.pathname});
})`

func (r *rig) serveDrawn() *drawnShop {
	s := &drawnShop{site: &site{}, asked: map[string]int{}}
	s.show("net", 0)
	server := httptest.NewServer(s)
	r.Cleanup(server.Close)
	s.origin, r.sites = server.URL, append(r.sites, s.site)
	return s
}

// show has the script draw a field, which holds the price of the page so many further on.
func (s *drawnShop) show(field string, shift int) {
	s.script.Store(strings.Replace(drawPrice, "FIELD", field, 1))
	s.redesign(func(i int) (string, string) {
		return `<div id="app"></div><script src="/app.js"></script>`, f(`{"name":%q,"price":%s}`, name(i), price(i+shift))
	})
}

func (s *drawnShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Sec-Fetch-Mode") == "" {
		s.mu.Lock()
		s.asked[r.Method+" "+strings.Split(r.URL.Path, "/")[1]]++
		s.mu.Unlock()
	}
	var i int
	switch _, err := fmt.Sscanf(r.URL.Path, "/api/%d", &i); {
	case err == nil:
		cents := func(i int) string { return strings.Replace(price(i), ".", "", 1) }
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"item":{"title":%q,"net":%s,"gross":%s}}`, name(i), cents(i), cents(i+1))
	case r.URL.Path == "/app.js" && s.stale.Load() != nil && r.Header.Get("Sec-Fetch-Mode") == "":
		fmt.Fprint(w, s.stale.Load())
	case r.URL.Path == "/app.js":
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, s.script.Load())
	case r.URL.Path == "/seen":
		fmt.Fprint(w, `{"ok":true}`)
	case r.URL.Path == "/robots.txt":
		fmt.Fprint(w, s.robots)
	default:
		s.site.ServeHTTP(w, r)
	}
}

func (s *drawnShop) count(request string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[request]
}

func TestAPageThatAScriptDrawsIsReadFromItsRequests(t *testing.T) {
	r := newRig(t)
	s := r.serveDrawn()
	results := r.read(products, s.urls(0, 22)...)
	r.wantLast(results, "replay", "http")
	if s.renders.Load() > 8 || r.calls() != 3 || s.count("POST seen") > 0 {
		t.Errorf("%d renders, %d calls and %d POSTs; want 8 at most, 3 and 0", s.renders.Load(), r.calls(), s.count("POST seen"))
	}
	if got, want := r.explain(results[21]).Fields[1].Element, "item.net in the answer to GET "+s.origin+"/api/21"; got != want {
		t.Errorf("the price is said to come from %q, want %q", got, want)
	}

	s.show("gross", 1) // neither the HTML nor the replies change
	r.wantLast(r.read(products, s.urls(22, 36)...), "replay", "http")
}

func TestAnAuditTakesBackWhatTheRequestsGaveAfterAScriptChanged(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serveDrawn()
	task := products + s.examples(0, 1)
	r.wantLast(r.read(task, s.urls(0, 10)...), "replay", "http")
	// Plain HTTP goes on getting the old script, as from a cache on the way.
	s.stale.Store(s.script.Load())
	s.show("gross", 1)
	r.read(task, s.urls(10, 40)...)
}

func TestRequestsThatRobotsForbidsAreLeftToTheBrowser(t *testing.T) {
	r := newRig(t)
	s := r.serveDrawn()
	s.robots = "User-agent: *\nDisallow: /api/"
	r.wantLast(r.read(products+"\nhosts: {127.0.0.1: {robots: true}}", s.urls(0, 9)...), "replay", "browser")
	if s.count("GET api") > 0 || s.count("GET robots.txt") == 0 {
		t.Errorf("plain HTTP asked for %v", s.asked)
	}
}

func TestALazyListIsReadFromItsCursor(t *testing.T) {
	r := newRig(t)
	length := func(page int) int { return 12 - page%3 }
	s := &site{}
	s.redesign(func(page int) (string, string) {
		return `<h1>Catalogue</h1><ul id="list"></ul><div id="end" style="height:9px"></div><script>
let next = "/api" + location.pathname, busy;
const more = async () => {
	if (!next || busy) return;
	busy = true;
	const part = await (await fetch(next)).json();
	for (const item of part.items) list.insertAdjacentHTML("beforeend",
		"<li class=card style='height:400px'><h3>" + item.name + "</h3><span class=price>$" + item.price.toFixed(2) + "</span></li>");
	next = part.next; busy = false;
};
new IntersectionObserver(seen => seen.at(-1).isIntersecting && more()).observe(end)</script>`, items(page, 0, length(page))
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var page, from int
		if n, _ := fmt.Sscanf(r.URL.RequestURI(), "/api/%d?from=c%d", &page, &from); n == 0 {
			s.ServeHTTP(w, r)
			return
		}
		to, next := min(from+4, length(page)), "null"
		if to < length(page) {
			next = f(`"/api/%d?from=c%d"`, page, to)
		}
		fmt.Fprintf(w, `{"items":%s,"next":%s}`, items(page, from, to), next)
	}))
	t.Cleanup(server.Close)
	s.origin, r.sites = server.URL, append(r.sites, s)
	r.wantLast(r.read(listings+"\nscroll: true", s.urls(0, 14)...), "replay", "http")
}

func TestAQueryIsPostedWithThePagesOwnToken(t *testing.T) {
	r := newRig(t)
	s := &site{}
	s.redesign(func(i int) (string, string) {
		return f(`<meta name="token" content="TOKEN"><main id="app" data-item="%d"></main><script>
fetch("/graphql", {method: "POST",
	headers: {"Content-Type": "application/json", "X-Token": document.querySelector("meta").content},
	body: JSON.stringify({query: "query P($id: Int) { product(id: $id) { title price } }", variables: {id: +app.dataset.item}}),
}).then(r => r.json()).then(({data: {product}}) =>
	app.innerHTML = "<h1>" + product.title + "</h1><p class=price>$" + product.price.toFixed(2) + "</p>")</script>`, 7000+i), values(i)
	})
	var loads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if html, _, ok := s.page(r.URL.Path); ok {
			token := f("t%dx", 1000+loads.Add(1))
			http.SetCookie(w, &http.Cookie{Name: "visit", Value: token, HttpOnly: true})
			fmt.Fprint(w, "<!doctype html>", strings.Replace(html, "TOKEN", token, 1))
			return
		}
		var query struct{ Variables struct{ ID int } }
		cookie, err := r.Cookie("visit")
		if err != nil || cookie.Value != r.Header.Get("X-Token") || json.NewDecoder(r.Body).Decode(&query) != nil {
			http.Error(w, "forbidden", http.StatusForbidden)
			return
		}
		i := query.Variables.ID - 7000
		fmt.Fprintf(w, `{"data":{"product":{"title":%q,"price":%s}}}`, name(i), price(i))
	}))
	t.Cleanup(server.Close)
	s.origin, r.sites = server.URL, append(r.sites, s)
	r.wantLast(r.read(products, s.urls(0, 12)...), "replay", "http")
}

// serveScripted has one shell with a script at every page, and api at all other addresses.
func (r *rig) serveScripted(script string, data func(i int) string, api http.HandlerFunc) *site {
	s := &site{}
	s.redesign(func(i int) (string, string) { return `<main id="app"></main><script>` + script + `</script>`, data(i) })
	mux := http.NewServeMux()
	mux.Handle("/", s)
	mux.Handle("/api/", api)
	server := httptest.NewServer(mux)
	r.Cleanup(server.Close)
	s.origin, r.sites = server.URL, append(r.sites, s)
	return s
}

func TestEachPageGetsTheCookieOfAnAnswerThatAllShare(t *testing.T) {
	r := newRig(t)
	s := r.serveScripted(`fetch("/api/store").then(r => r.json()).then(() => fetch("/api" + location.pathname)).then(r => r.json())
		.then(p => app.innerHTML = "<h1>" + p.name + "</h1><p class=price>$" + p.price.toFixed(2) + "</p>")`, values,
		func(w http.ResponseWriter, r *http.Request) {
			var i int
			if n, _ := fmt.Sscanf(r.URL.Path, "/api/%d", &i); n == 0 {
				http.SetCookie(w, &http.Cookie{Name: "store", Value: "north", HttpOnly: true})
				fmt.Fprint(w, `{"open":"daily"}`)
			} else if _, err := r.Cookie("store"); err != nil {
				fmt.Fprintf(w, `{"name":%q,"price":%s}`, name(i), price(i+1))
			} else {
				fmt.Fprint(w, values(i))
			}
		})
	r.wantLast(r.read(products, s.urls(0, 12)...), "replay", "http")
}

func TestAListThatGoesOnByItsHeaderIsNotCutShort(t *testing.T) {
	r := newRig(t)
	length := func(page int) int { return 4 + 3*(page/11) }
	s := r.serveScripted(`(async () => {
		let html = "", from = 0, reply;
		do {
			reply = await fetch("/api" + location.pathname + "?from=" + from);
			for (const item of await reply.json())
				from++, html += "<li class=card><h3>" + item.name + "</h3><span class=price>$" + item.price.toFixed(2) + "</span></li>";
		} while (reply.headers.has("Link"));
		app.innerHTML = "<h1>Catalogue</h1><ul>" + html + "</ul>";
	})()`, func(page int) string { return items(page, 0, length(page)) }, func(w http.ResponseWriter, r *http.Request) {
		var page, from int
		_, _ = fmt.Sscanf(r.URL.RequestURI(), "/api/%d?from=%d", &page, &from)
		if from+4 < length(page) {
			w.Header().Set("Link", f(`<?from=%d>; rel="next"`, from+4))
		}
		fmt.Fprint(w, items(page, from, min(from+4, length(page))))
	})
	task := listings + "\nscroll: true"
	r.wantLast(r.read(task, s.urls(0, 11)...), "replay", "http")
	r.read(task, s.urls(11, 12)...)
}

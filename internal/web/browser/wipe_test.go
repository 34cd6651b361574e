package browser

import (
	"fmt"
	"net/http"
	"testing"
)

func TestAReusedTabKeepsNothing(t *testing.T) {
	t.Parallel()
	pool := newPool()
	defer pool.Close()
	site := pages{
		"/plain": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "c", Value: "1"})
			fmt.Fprint(w, "kept:", r.Header.Get("Cookie"))
		},
		"/script": `<script>document.write("kept:", document.cookie, localStorage.a ?? "", sessionStorage.a ?? "", name);
			onpagehide = () => { document.cookie = "a=cookie"; localStorage.a = "local"; sessionStorage.a = "session"; name = "name" };
			onpagehide()</script>`,
	}.serve(t)
	for i, path := range []string{"/plain", "/script", "/script", "/script", "/plain", "/plain"} {
		r, err := pool.Render(t.Context(), Visit{URL: fmt.Sprint(site, path, "?", i), Reuse: "k"})
		if err != nil {
			t.Fatal(err)
		}
		if got := r.Page.Root().Text(); got != "kept:" {
			t.Errorf("visit %d: %q", i, got)
		}
	}
	if windows := pool.current[lean].started; windows != 1 {
		t.Errorf("%d windows were opened", windows)
	}
}

func TestASecondVisitGetsWhatTheFirstDid(t *testing.T) {
	t.Parallel()
	pool := NewPool(Config{Guard: shared.config.Guard, Tabs: 32})
	t.Cleanup(pool.Close)
	const count = `<script>document.write(localStorage.n = +(localStorage.n ?? 0) + 1, sessionStorage.n = +(sessionStorage.n ?? 0) + 1);`
	other := otherSite(pages{"/": count + `parent.postMessage(document.body.textContent.slice(-2), "*")</script>`}.serve(t))
	for name, c := range map[string]struct {
		page, want string
		reused     bool
	}{
		"a script that removes itself": {count + `document.currentScript.remove()</script>`, "11", true},
		"a handler alone":              {`<p id=p></p><link rel=stylesheet href=/none onerror="p.append(name += 1)">`, "1", true},
		"another site's frame":         {`<iframe src=` + other + `></iframe>`, "11", true},
		"one that is removed": {`<iframe id=f src=` + other + `></iframe>
			<script>onmessage = e => f.replaceWith(e.data)</script>`, "11", false},
		"a script that sets a cookie": {`<script src=/set.js></script><script>document.write(document.cookie)</script>`, "a=1", false},
		"a beacon with no answer":     {`1<script>navigator.sendBeacon("/never")</script>`, "1", false},
		"a beacon on leaving":         {`1<script>onpagehide = () => navigator.sendBeacon("/late")</script>`, "1", true},
		"a late refresh":              {`1<meta http-equiv=refresh content="600; url=/late">`, "1", true},
	} {
		t.Run(name, func(t *testing.T) {
			site := pages{
				"/": c.page, "/never": never,
				"/late": func(http.ResponseWriter, *http.Request) { t.Error("a page that had been read sent a request") },
				"/set.js": func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/javascript")
					w.Header().Set("Cache-Control", "max-age=3600")
					w.Header().Set("Set-Cookie", "a=1")
				},
			}.serve(t)
			for i := range 2 {
				r, err := pool.Render(t.Context(), Visit{URL: fmt.Sprint(site, "/?", i), Reuse: "k"})
				if err != nil {
					t.Fatal(err)
				}
				if got := r.Page.Root().Text(); got != c.want {
					t.Errorf("visit %d gave %q, want %q", i, got, c.want)
				}
			}
			if shown := spareShows(pool, site); (shown != "") != c.reused || c.reused && shown != blank {
				t.Errorf("the spare tab shows %q", shown)
			}
		})
	}
}

// spareShows returns the address in a tab that waits for a site's next visit, or "" if there is none.
func spareShows(pool *Pool, site string) (address string) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, w := range pool.spare {
		if t, _ := w.first(); origin(w.visit.URL) == site {
			t.locked(func() { address = t.shown.url })
		}
	}
	return address
}

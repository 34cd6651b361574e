package browser

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
)

func TestCaptureIsWhatAReaderSees(t *testing.T) {
	t.Parallel()
	other := otherSite(pages{"/dir/frame": `<a href="next">far</a><script>setTimeout(() => document.body.append(" late"), 300)</script>`}.serve(t))
	for name, c := range map[string]struct{ page, want string }{
		"hidden": {`<style>.a{display:none}.b{visibility:hidden}.c{opacity:0}p::before{content:"css"}</style>
			<p>1 <i class=a>x</i><i class=b>x <b style="visibility:visible">2</b></i><i class=c><b>x</b></i> <i style="display:contents">3</i>
			<template>x</template><noscript>x</noscript>`, "1 2 3"},
		"folded away": {`<details><summary>1</summary><p>2 <b hidden>x</b></p>3</details><div role=tabpanel hidden><p>4<script>x = 1</script></div>
			<div hidden><div role=tabpanel>x</div><details><p>x</details></div>`, "1 2 3 4"},
		"blocks": {`<span style="display:block">1</span><span>2</span><span>3</span>`, "1 23"},
		"shadow roots": {`<div id=h><b slot=s>2</b><b slot=unused>x</b></div><script>
			const outer = h.attachShadow({mode: "closed"}); outer.innerHTML = '1 <p><slot name=s>x</slot></p>';
			outer.querySelector("p").attachShadow({mode: "open"}).innerHTML = '<slot></slot> <slot name=none>3</slot>'</script>`, "1 2 3"},
		"frames": {`1 <iframe src="` + other + `/dir/frame">x</iframe> <iframe sandbox srcdoc="<p>near"></iframe>
			<iframe hidden srcdoc="x"></iframe><p style="margin-top:9000px"><iframe loading=lazy src="` + other + `/dir/frame"></iframe>`, "1 far late near far late"},
		"skipped off screen": {`<p style="height:9000px">1</p><section style="content-visibility:auto"><p>2</p></section>`, "1 2"},
		"fading in":          {`<style>@keyframes in{from{opacity:0}}</style><p style="animation:in 1s 20s both">1</p>`, "1"},
		"dialogs":            {`<script>alert("a"); document.write(confirm("b"))</script>`, "false"},
		"flood of logs":      {`<script>for (let i = 0; i < 20000; i++) console.log("line", i)</script>1`, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page := render(t, Visit{URL: pages{"/": c.page}.serve(t)}).Page
			if got := page.Root().Text(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			for link := range page.Root().Find("a") {
				if got := link.Resolve(link.Attr("href")); got != other+"/dir/next" {
					t.Errorf("a frame's link leads to %s", got)
				}
			}
		})
	}
}

func TestCaptureHasTheShapeOfParsedHTML(t *testing.T) {
	t.Parallel()
	const markup = `<html><head><title>T</title><script type="application/ld+json">{"a":1}</script><style>.old{text-decoration:line-through}</style></head>
		<body><ul><li class=old>a<!-- c -->b<li>c &amp; d</ul><svg viewBox="0 0 1 1"><text>e</text></svg><select><option>f</select>
		<input type=password value=hunter2></body></html>`
	page := render(t, Visit{URL: pages{"/": markup}.serve(t)}).Page
	shape := func(p *dom.Page) (out []string) {
		for n := range p.Root().All() {
			out = append(out, fmt.Sprint(n.Tag(), n.Size(), n.Text()))
		}
		return out
	}
	if got, want := shape(page), shape(dom.Parse("", markup)); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for item := range page.Root().Find("li") {
		if item.Struck() != (item.Text() == "ab") {
			t.Errorf("%q struck: %v", item.Text(), item.Struck())
		}
	}
	if all, _ := json.Marshal(page); strings.Contains(string(all), "hunter2") || !strings.Contains(string(all), "password") {
		t.Errorf("the password is in %s", all)
	}
}

func TestSettling(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"short timer":   `setTimeout(show, 30)`,
		"long timer":    `setTimeout(show, 800)`,
		"timer chain":   `setTimeout(() => setTimeout(() => setTimeout(show, 300), 200), 100)`,
		"slow fetch":    `fetch("/slow").then(r => r.text()).then(() => setTimeout(show, 100))`,
		"import":        `import("/module").then(show)`,
		"polling":       `let ready; fetch("/slow").then(r => r.text()).then(() => ready = true); setInterval(() => ready && show(), 200)`,
		"count-up":      `let n = 0; const id = setInterval(() => { v.textContent = ++n; if (n == 20) clearInterval(id), show() }, 20)`,
		"worker":        `new Worker(URL.createObjectURL(new Blob(["setTimeout(() => postMessage(1), 200)"]))).onmessage = show`,
		"slices":        `const {port1, port2} = new MessageChannel(), end = Date.now() + 600; (port1.onmessage = () => Date.now() < end ? port2.postMessage(0) : show())()`,
		"empty shell":   `v.textContent = ""; const end = Date.now() + 600; (function unseen() { Date.now() < end ? requestAnimationFrame(unseen) : show() })()`,
		"clock":         `setInterval(() => c.textContent = Date.now(), 20); setTimeout(show, 100)`,
		"animation":     `(function spin() { c.style.left = Math.random() + "px"; requestAnimationFrame(spin) })(); show()`,
		"long poll":     `fetch("/never"); new EventSource("/never"); setTimeout(show, 100)`,
		"busy poll":     `(async () => { for (;;) await (await fetch("/module?_=" + Date.now())).text() })(); show()`,
		"distant timer": `setTimeout(() => v.textContent = "expired", 60000); show()`,
		"redirect":      `setTimeout(() => location = "/done", 100)`,
		"refresh":       `document.write('<meta http-equiv="refresh" content="1; url=/done">')`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := pages{
				"/":      `<p id=v>waiting</p><p id=c></p><script>const show = () => { v.textContent = "done" };` + script + `</script>`,
				"/done":  "done",
				"/never": never,
				"/slow":  func(http.ResponseWriter, *http.Request) { time.Sleep(1500 * time.Millisecond) },
				"/module": func(w http.ResponseWriter, _ *http.Request) {
					time.Sleep(100 * time.Millisecond)
					w.Header().Set("Content-Type", "text/javascript")
				},
			}.serve(t)
			if got := textOf(t, Visit{URL: site}); !strings.HasPrefix(got, "done") {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestAPageWithoutScriptsIsKnownForOne(t *testing.T) {
	t.Parallel()
	site := pages{"/plain": `<script type="application/json">1</script>`, "/script": `<script>1</script>`}.serve(t)
	for path, want := range map[string]bool{"/plain": false, "/script": true} {
		w, err := shared.windowFor(Visit{})
		if err != nil {
			t.Fatal(err)
		}
		if _, scripted, err := w.render(t.Context(), Visit{URL: site + path}); err != nil || scripted != want {
			t.Errorf("%s: scripted is %v, %v", path, scripted, err)
		}
		w.dispose()
	}
}

func TestStatusesAndFailures(t *testing.T) {
	t.Parallel()
	site := pages{
		"/moved": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/busy", http.StatusFound) },
		"/busy": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
		},
		"/loop":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/loop", http.StatusFound) },
		"/file":   func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Disposition", "attachment") },
		"/silent": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"/half": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, strings.Repeat("<p>half", 5000))
			http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
	}.serve(t)
	if r := render(t, Visit{URL: site + "/moved"}); r.Status != 429 || r.Header.Get("Retry-After") != "7" || r.URL != site+"/busy" || r.Page.Root().Text() != "" {
		t.Errorf("got %+v", r)
	}
	if r := render(t, Visit{URL: site + "/gone"}); r.Status != 404 || r.Page.Root().Text() != "404 page not found" {
		t.Errorf("got %+v", r)
	}
	for path, want := range map[string]fault.Code{"/loop": fault.RedirectLoop, "/file": fault.NotAPage, "/silent": fault.Unreachable, "/half": fault.Unreachable} {
		if _, err := shared.Render(t.Context(), Visit{URL: site + path}); !fault.Is(err, want) {
			t.Errorf("%s: %v, want %s", path, err, want)
		}
	}
}

func TestTheGuardCoversEveryKindOfRequest(t *testing.T) {
	t.Parallel()
	// A server of this test's own, at a loopback address that the pool does not allow.
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	var reached atomic.Int32
	private := &httptest.Server{Listener: listener, Config: &http.Server{ConnState: func(net.Conn, http.ConnState) { reached.Add(1) }}}
	private.Start()
	defer private.Close()
	file := filepath.Join(t.TempDir(), "note.html")
	if err := os.WriteFile(file, []byte("local file"), 0o600); err != nil {
		t.Fatal(err)
	}
	secure := strings.Replace(private.URL, "http", "https", 1)
	site := pages{
		"/": strings.NewReplacer("URL", private.URL, "TLS", secure, "HOST", listener.Addr().String(), "FILE", file).Replace(`
			<p>ran</p><img src="URL"><iframe src="TLS"></iframe><iframe src="file://FILE"></iframe><link rel=preconnect href="URL"><script src="URL"></script><script>
			fetch("URL"); navigator.sendBeacon("URL"); new WebSocket("ws://HOST"); open("URL");
			new Worker(window["U"+"RL"].createObjectURL(new Blob(['fetch("URL").finally(() => postMessage(1))'])));
			</script>`),
		"/redirect": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, secure, http.StatusFound) },
		"/script":   `<script>location = "` + private.URL + `"</script>`,
	}.serve(t)
	if got := textOf(t, Visit{URL: site, Scroll: true}); !strings.Contains(got, "ran") || strings.Contains(got, "local file") {
		t.Errorf("got %q", got)
	}
	for _, address := range []string{private.URL, site + "/redirect", site + "/script", "file://" + file} {
		if _, err := shared.Render(t.Context(), Visit{URL: address}); !fault.Is(err, fault.AddressRefused) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if reached.Load() != 0 {
		t.Error("the private server was reached")
	}
}

func TestVisitSettings(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "[%s %.5s %v]", r.Header.Get("X-Key"), r.Header.Get("Accept-Language"), strings.Contains(r.UserAgent(), "rote/"))
	}
	other := pages{"/": echo}.serve(t)
	site := httptest.NewTLSServer(pages{"/echo": echo, "/": `<iframe src=/echo></iframe> <iframe src="` + other + `"></iframe>
		<script>document.write(" ", (1234.5).toLocaleString(), " ", new Date(0).getHours())</script>`})
	defer site.Close()
	got := textOf(t, Visit{URL: site.URL, Header: http.Header{"x-key": {"k"}}, Locale: "de-DE", TimeZone: "Asia/Tokyo"})
	if want := "[k de-DE true] [ de-DE true] 1.234,5 9"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	via, _ := url.Parse(pages{"/page": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }}.serve(t))
	if got := textOf(t, Visit{URL: other + "/page", Proxy: via}); got != other+"/page" {
		t.Errorf("through a proxy: %q", got)
	}
}

func BenchmarkRender(b *testing.B) {
	site := pages{"/": "<table>" + numbered("<tr><td><a href=#>Row %d</a><td>Some text about it", 200) + "</table>"}.serve(b)
	var n atomic.Int64
	b.SetParallelism(3)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			render(b, Visit{URL: fmt.Sprint(site, "?", n.Add(1)), Reuse: "k"})
		}
	})
}

func TestAScriptIsDrawnForAfterPagesWithout(t *testing.T) {
	t.Parallel()
	site := pages{
		"/plain": `<p>Plain`,
		"/drawn": `<p id=p>Waiting</p><script>new IntersectionObserver(() => requestAnimationFrame(() =>
			p.textContent = document.visibilityState + " " + innerWidth)).observe(p)</script>`,
	}.serve(t)
	for _, visit := range [][2]string{{"/plain?1", "Plain"}, {"/plain?2", "Plain"}, {"/drawn?1", "visible 1280"}, {"/drawn?2", "visible 1280"}} {
		if got := textOf(t, Visit{URL: site + visit[0], Reuse: t.Name()}); got != visit[1] {
			t.Errorf("%s shows %q, want %q", visit[0], got, visit[1])
		}
	}
}

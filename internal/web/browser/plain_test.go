package browser

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestPagesWithoutScriptsReadTheSameWithNoLayout(t *testing.T) {
	t.Parallel()
	pool := NewPool(Config{Guard: shared.config.Guard, Tabs: 32}) // so that no test's window makes way for another's
	t.Cleanup(pool.Close)
	for name, c := range map[string]struct {
		page string
		// listed is set if the page need not be laid out.
		listed bool
	}{
		"styles": {`<link rel=stylesheet href=/slow.css><style>.b{visibility:hidden}.c{opacity:0}.d{opacity:0;transition:1s}
			.h{opacity:0;transform:scale(2)}
			@media (min-width:1000px){.e{display:none}} .f{content:url(x.png)} .g{container-type:inline-size}
			@container (min-width:500px){u{display:none}}</style><p>1 <i class=a>x</i><i class=b>x <b style="visibility:visible">2</b></i>
			<i class=c><b>x</b></i><i class=d>3</i><i class=h>3</i><i class=e>x</i><i class=f><b>x</b></i><s>4</s><span style="display:flex"><b>5</b></span>
			<template>x</template><noscript><p>x</p></noscript><div class=g><u>x</u></div><div role=tabpanel hidden><p>6</div>`, true},
		"special elements": {`<details><summary>1</summary><p>2<b hidden>x</b></details><details open><p>3</details>
			<select><optgroup><option>4</select><select size=3><option>5</select><textarea>6</textarea><canvas><b>x</b></canvas>
			<svg><defs><text>x</text></defs><title>x</title><text>7</text><foreignObject><p>8</p></foreignObject></svg><video><b>x</b></video>
			<table><colgroup><col></colgroup><form><tr><td>9</table><x-y><b>10</b></x-y><input type=password value=p><img alt=a><br>
			<iframe></iframe><iframe hidden></iframe><script type="application/ld+json">{}</script>`, true},
		"a script":              {`<p id=p></p><script>p.textContent = p.offsetWidth</script>`, false},
		"one that leaves":       {`<p id=p></p><script>p.textContent = p.offsetWidth; document.currentScript.remove()</script>`, false},
		"a closed shadow root":  {`<div><template shadowrootmode=closed>1 <slot></slot></template>2</div>`, false},
		"a frame":               {`<iframe src=/plain></iframe>`, false},
		"no box of its own":     {`<p style="display:contents">1`, false},
		"skipped off screen":    {`<p style="height:9000px">1</p><section style="content-visibility:auto"><p>2</p></section>`, false},
		"a refresh":             {`<meta http-equiv=refresh content="0.2; url=/plain">`, false},
		"a property's namesake": {`<form><input name=firstChild><p>1</form>`, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var loads atomic.Int32
			site := pages{
				"/plain": "<p>Plain",
				"/slow.css": func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/css")
					fmt.Fprint(w, ".a{display:none}")
				},
				"/": func(w http.ResponseWriter, _ *http.Request) {
					loads.Add(1)
					fmt.Fprint(w, "<!doctype html>", c.page)
				},
			}.serve(t)
			var got *Rendered
			for _, path := range []string{"/plain?1", "/plain?2", "/"} {
				var err error
				if got, err = pool.Render(t.Context(), Visit{URL: site + path, Reuse: "k"}); err != nil {
					t.Fatal(err)
				}
			}
			if listed := staysPlain(pool, site); listed != c.listed || loads.Load() != 1 && name != "a refresh" {
				t.Errorf("listed is %t, and the page was loaded %d times", listed, loads.Load())
			}
			if want := render(t, Visit{URL: site + "/"}); !sameTree(got.Page, want.Page) {
				one, _ := got.Page.MarshalJSON()
				other, _ := want.Page.MarshalJSON()
				t.Errorf("got  %s\nwant %s", one, other)
			}
		})
	}
}

// staysPlain reports whether the pool has a window that reads a site's pages with no layout.
func staysPlain(pool *Pool, site string) bool {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return slices.ContainsFunc(pool.spare, func(w *Window) bool { return origin(w.visit.URL) == site && w.plain == plainOn })
}

func TestAPageOfAnotherKindIsAskedForOnce(t *testing.T) {
	t.Parallel()
	pool := NewPool(Config{Guard: shared.config.Guard, Tabs: 32})
	t.Cleanup(pool.Close)
	const script = `<p id=p></p><script>p.textContent = (p.offsetWidth > 0) + " " + document.cookie</script>`
	for name, c := range map[string]struct {
		status             int
		header, page, want string
		loads              int32
	}{
		"a link for one use": {200, "Set-Cookie: a=1", "Café " + script, "Café true a=1", 1},
		"a pause":            {503, "Retry-After: 60", script, "", 1},
		"too many":           {429, "Server: x", script, "", 1},
		"an error":           {500, "Server: x", script, "true", 1},
		"a script that sends": {200, "Server: x", `<p id=p></p><script>const x = new XMLHttpRequest(); x.open("POST", "/", false);
			x.send(); p.append(localStorage.n = +(localStorage.n ?? 0) + 1)</script>`, "1", 2},
		"a form that sends itself": {200, "Server: x", `<body onload="location.search || document.forms[0].submit()">
			<form method=post action="/?sent">1</form>`, "1", 2},
		"a sandbox":        {200, "Content-Security-Policy: sandbox", "<p>1 <noscript><b>2</b></noscript>", "1 2", 1},
		"another encoding": {200, "Content-Type: text/html; charset=latin1", "Caf\xe9 " + script, "Café true", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var loads atomic.Int32
			site := pages{"/plain": "<p>Plain", "/": func(w http.ResponseWriter, _ *http.Request) {
				loads.Add(1)
				key, value, _ := strings.Cut(c.header, ": ")
				w.Header().Set(key, value)
				w.WriteHeader(c.status)
				fmt.Fprint(w, "<!doctype html>", c.page)
			}}.serve(t)
			var got *Rendered
			for i, path := range []string{"/plain?1", "/plain?2", "/"} {
				if i == 2 && !staysPlain(pool, site) {
					t.Fatal("the site's pages are still laid out")
				}
				var err error
				if got, err = pool.Render(t.Context(), Visit{URL: site + path, Reuse: "k"}); err != nil {
					t.Fatal(err)
				}
			}
			if text := got.Page.Root().Text(); text != c.want || got.Status != c.status || loads.Load() != c.loads {
				t.Errorf("got %d %q after %d loads", got.Status, text, loads.Load())
			}
		})
	}
}

func TestWhichPoliciesForbidScripts(t *testing.T) {
	for policy, want := range map[string]bool{
		"":                                    false,
		"default-src 'none'; style-src *":     true,
		"img-src *, SCRIPT-SRC  'none'":       true,
		"default-src 'none'; script-src *":    false,
		"script-src 'none' https:":            false,
		"script-src *; script-src 'none'":     false,
		"default-src 'self'":                  false,
		"script-src 'none';script-src-elem *": false,
	} {
		if got := forbidsScripts(http.Header{"Content-Security-Policy": strings.Split(policy, "\n")}); got != want {
			t.Errorf("%q: got %v", policy, got)
		}
	}
}

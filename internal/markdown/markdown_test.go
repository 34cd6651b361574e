package markdown

import (
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/fault"
)

const (
	prose  = "<p>A kettle for the trail should be wider than it is tall, so that the flame heats the water.</p>"
	said   = "A kettle for the trail should be wider than it is tall, so that the flame heats the water."
	menu   = `<header><a href="/">Shop</a><nav><a href="/a">Kettles</a> <a href="/b">Stoves</a> <a href="/c">Tents</a></nav></header>`
	banner = `<div id="x9"><p>We use cookies to improve your experience, to measure our audience and to show you adverts that suit you.</p><button>Accept all</button></div>`
	footer = `<footer>Copyright 2027 Acme Ltd. All rights are reserved, and all prices include tax.</footer>`
)

func from(html string) (*Article, error) {
	return FromPage(dom.Parse("https://a.example/blog/post", "<!doctype html>"+html), true)
}

func TestTheTextIsKeptAndWhatSurroundsItIsNot(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"structure": {
			`<h1>Kettles</h1>` + prose + `<h2>Sizes</h2><ul><li>Small<ol><li>Tiny</ol></ul><blockquote>Boil it.</blockquote>`,
			"# Kettles\n\n" + said + "\n\n## Sizes\n\n- Small\n  \n  1. Tiny\n\n> Boil it.",
		},
		"addresses": {
			prose + `<p><a href="../p/1?a=b">One</a> <a href="javascript:go()">two</a> <img src="data:image/gif;base64,R0" data-src="k.png" alt="A kettle"></p>`,
			said + "\n\n[One](https://a.example/p/1?a=b) two ![A kettle](https://a.example/blog/k.png)",
		},
		"a table": {
			prose + `<table><tr><th>Size<th>Use<tr><td rowspan=2>1 | 2<td><ul><li>Tea<li>Soup</ul><tr><td></table>`,
			said + "\n\n| Size | Use |\n|---|---|\n| 1 \\| 2 | Tea  <br />Soup |\n| 1 \\| 2 |  |",
		},
		"code": {
			prose + "<pre><code class=\"language-go\"><span>if</span>  <span>a</span> &lt; b {\n\n\t<span class=\"comment\">// *x*</span>\n}</code></pre>",
			said + "\n\n```go\nif  a < b {\n\n\t// *x*\n}\n```",
		},
		"hidden text": {
			`<style>.gone{display:none} @media print{.seen{display:none}}</style><p class=seen>Seen.</p>` + prose +
				`<p hidden>One</p><p style="display:none">Two</p><p class=gone>Three</p><p class="d-none">Four</p><script>five()</script>`,
			"Seen.\n\n" + said,
		},
		"boxes beside it": {
			`<div class="with-sidebar"><h1>Kettles</h1>` + prose + `<div class="share">Share this with a friend</div></div><div class="sidebar">Our newest products, every day</div>`,
			"# Kettles\n\n" + said,
		},
		"a restaurant's menu": {
			`<h1>Kettles</h1>` + prose + `<div class="menu-item">Margherita, with basil</div>`,
			"# Kettles\n\n" + said + "\n\nMargherita, with basil",
		},
		"a text about cookies": {
			`<h1>Sessions</h1><p>Servers use cookies to accept a visitor again.</p><section id="navigation"><h2>Navigation</h2><p>A link keeps them.</p></section>`,
			"# Sessions\n\nServers use cookies to accept a visitor again.\n\n## Navigation\n\nA link keeps them.",
		},
		"a price that a screen reader gets apart": {
			prose + `<p><i aria-hidden=true>shopping_cart</i><span aria-hidden=true>$18.00</span><span class="screen-reader-text">Current price is: $18.00.</span></p>`,
			said + "\n\n$18.00",
		},
		"a power":  {`<p>A litre is 10<sup>3</sup> millilitres of water.</p>`, "A litre is 10^3 millilitres of water."},
		"an index": {`<h1>Guides</h1><ul><li><a href="/1">One</a><li><a href="/2">Two</a><li><a href="/3">Six</a></ul>`, "# Guides\n\n- [One](https://a.example/1)\n- [Two](https://a.example/2)\n- [Six](https://a.example/3)"},
	} {
		for _, wrapper := range []string{"main", "div"} {
			a, err := from(menu + banner + "<" + wrapper + ">" + c.html + "</" + wrapper + ">" + footer)
			if err != nil {
				t.Errorf("%s in %s: %v", name, wrapper, err)
			} else if a.Markdown != c.want {
				t.Errorf("%s in %s:\n got %q\nwant %q", name, wrapper, a.Markdown, c.want)
			}
		}
	}
}

func TestWhatAPageSaysAboutItself(t *testing.T) {
	body := `<article><h1>Kettles</h1>` + prose + `<p><a href="/1">One</a> <a href="mailto:a@a.example">mail</a> <a href="/1">again</a></p></article>`
	for head, want := range map[string]string{
		`<title>Kettles | Acme</title>`: "Kettles//",
		`<meta name=author content="Ines Varga"><meta property="article:published_time" content="2027-03-04T23:30:00-05:00">`: "Kettles/Ines Varga/2027-03-04",
		`<meta name=date content="03/04/2027">`: "Kettles//",
		`<script type="application/ld+json">{"@type":"Article","review":{"author":"Bob","datePublished":"2020-01-01"},
			"author":[{"name":"Ann"},{"name":"Eve"}],"datePublished":"2027-03-04"}</script>`: "Kettles/Ann, Eve/2027-03-04",
	} {
		a, err := from(head + menu + body)
		if err != nil {
			t.Fatal(err)
		}
		if got := a.Title + "/" + a.Author + "/" + a.Date; got != want || !slices.Equal(a.Links, []string{"https://a.example/1"}) {
			t.Errorf("%s gave %s and %q, want %s", head, got, a.Links, want)
		}
	}
}

func TestABylineGivesTheWholeNameAndTheDayOfPublication(t *testing.T) {
	for byline, want := range map[string]string{
		`<p class=byline>By Ann Lee 4 March 2027</p>`:                         "Ann Lee/",
		`<p class=byline>By Ann Lee on March 4, 2027</p>`:                     "Ann Lee/",
		`<p class=byline>Ann Lee 5 min read</p>`:                              "Ann Lee/",
		`<h2 id=_mapping_authors>Mapping authors</h2>`:                        "/",
		`<h2 id=AuthBasicAuthoritative>AuthBasicAuthoritative Directive</h2>`: "/",
		`<p>Posted <time datetime=2027-03-04>today</time></p>`:                "/2027-03-04",
		`<p>Last updated on <time datetime=2027-03-04>Thursday</time></p>`:    "/",
		`<ul><li><time datetime=2027-03-04>Thursday</time> Concert</li></ul>`: "/",
	} {
		a, err := from(`<article><h1>Kettles</h1>` + byline + prose + `</article>`)
		if err != nil {
			t.Fatal(err)
		}
		if got := a.Author + "/" + a.Date; got != want {
			t.Errorf("%s gave %s, want %s", byline, got, want)
		}
	}
}

func TestAPageWithNoMainTextFails(t *testing.T) {
	for html, code := range map[string]fault.Code{
		"":                     fault.NoRecord,
		menu + banner + footer: fault.NoRecord,
		`<div class="cookie-bar">This site uses cookies. By going on you agree to that.</div>`:     fault.NoRecord,
		`<p>We use cookies to improve your experience on our website.</p>`:                         fault.NoRecord,
		menu + `<div id=app>Loading, please wait…</div>`:                                           fault.NoRecord,
		`<div>You need to enable JavaScript to run this app.</div>`:                                fault.NoRecord,
		menu + `<h1>Kettles and stoves for the trail</h1>` + footer:                                fault.NoRecord,
		`<h1>Just a moment...</h1><p>Checking your browser before you get to the site.</p>`:        fault.Blocked,
		`<h1>Sign in</h1><form>Your email address <input> Password <input type=password></form>`:   fault.LoginWall,
		prose + `<table><tr><th>A<th>B` + strings.Repeat(`<tr><td colspan=999 rowspan=999>x`, 200): fault.PageTooLarge,
	} {
		if a, err := from(html); !fault.Is(err, code) {
			t.Errorf("%.200s gave %.200v, %v; want %s", html, a, err, code)
		}
	}
}

func TestOnlyAControlsWordsMayDifferFromTheBrowsers(t *testing.T) {
	raw := &Article{Markdown: "$24 In stock"}
	for rendered, want := range map[string]bool{
		"$24 In stock": true, "$24 In stock Copy": true, "$24 In stock 24.50": false, "$24 Not In stock": false,
		"$24 Sold out": false, "€24 In stock": false, "~~$24~~ In stock": false, "$24": false,
	} {
		if raw.Agrees(&Article{Markdown: rendered}) != want {
			t.Errorf("rendered as %q, want %v", rendered, want)
		}
	}
}

func FuzzFromPage(f *testing.F) {
	f.Add(menu + banner + `<main><table><td><table><tr><td colspan=2><pre><div>a</pre></table>` + prose)
	f.Add(`<td>` + prose + `<li><sup><a href=x>1</a></sup><style>}}{a{display:none</style><iframe><body>`)
	f.Fuzz(func(t *testing.T, html string) {
		if a, err := from(html); err == nil && a.Markdown == "" || err != nil && fault.From(err).Code == fault.Internal {
			t.Errorf("it gave %+v, %v", a, err)
		}
	})
}

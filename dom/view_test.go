package dom_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
)

func view(page *dom.Page, options dom.ViewOptions) string {
	var lines []string
	for _, line := range page.View(options) {
		lines = append(lines, line.Text)
	}
	return strings.Join(lines, "\n")
}

const product = `<title>Kettle | Shop</title><meta property="og:price" content="9.5"><meta name="viewport" content="wide">
<style>p{}</style><script>track()</script>
<script type="application/ld+json">{"@context":"https://schema.org","@type":"Product","sku":"K1","image":"https://cdn.example/k.png","offers":[{"price":9.5}]}</script>
<h1>Cedar <b>Kettle</b></h1><p hidden>Old news</p><p><del>$12</del> $9.50 <time datetime="2026-01-02">Friday</time></p>
<ul><li><a href="c?x=1" title="Care and cleaning">Care and…</a><li><img src="//cdn.example/k.png" alt="Side view"></ul>
<input type="password" value="hunter2"><select><option>S<option selected>M</select>`

func TestViewShowsWhatAReaderAndASearchEngineSee(t *testing.T) {
	page := dom.Parse(base, product)
	want := `# Cedar Kettle
~~$12~~ $9.50 Friday
- Care and… (Care and cleaning)
- (Side view)
(S / M (selected))
Title: Kettle | Shop
Meta og:price: 9.5
Data: Product{sku: K1, offers: {price: 9.5}}`
	if got := view(page, dom.ViewOptions{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	got := view(page, dom.ViewOptions{Links: true, Dates: true})
	for _, part := range []string{"[Care and…](/a/c?x=1)", "![Side view](https://cdn.example/k.png)", "Friday (2026-01-02)", "image: https://cdn.example/k.png"} {
		if !strings.Contains(got, part) {
			t.Errorf("with links and dates, the view lacks %q:\n%s", part, got)
		}
	}
}

func TestViewRepeatsMergedCells(t *testing.T) {
	page := dom.Parse(base, `<table><tr><th rowspan=2>Region<th colspan=2>Sales<tr><th>2025<th>2026
<tr><th rowspan=2>North<td>1<td rowspan=2>2<tr><td>3<tr><th>South<td><td>4<tr><th>East<td colspan=2>5</table>`)
	want := "Region | Sales | Sales\nRegion | 2025 | 2026\nNorth | 1 | 2\nNorth | 3 | 2\nSouth | | 4\nEast | 5 | 5"
	if got := view(page, dom.ViewOptions{}); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := dom.NewTable(first(page, "table")).Headers(); !slices.Equal(got, []string{"Region", "Sales 2025", "Sales 2026"}) {
		t.Errorf("headers: got %q", got)
	}
}

func TestDataHoldsTheJSONOfScripts(t *testing.T) {
	page := dom.Parse(base, `<script id=s type="application/json">{"a": [1, {"b": "x"}], "n": null}</script>
<script>if (x) { window.__STATE__ = {"price": 1.50}; y = {notJSON: "z"} }</script>`)
	want := `<><json class="s"><a>"1"</><a><b>"x"</></></><json class="__STATE__"><price>"1.50"</></></>`
	if got := dump(page.Data().Root()); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestScriptsOfOneTemplateShareAShape(t *testing.T) {
	shapes := func(source string) []uint32 { return dom.Parse(base, source).ScriptShapes() }
	one := shapes(`<script src="/app.3f9a1.js?v=1"></script><script>show("Kettle", 12, {"a": [1]})</script><script type="application/json">{}</script>`)
	if other := shapes(`<script>show('Whisk', 7.5, {"b": [true, null]})</script><script src="/app.77c02.js"></script>`); len(one) != 2 || !slices.Equal(one, other) {
		t.Errorf("the shapes differ: %v, %v", one, other)
	}
	if other := shapes(`<script src="/app.3f9a1.js"></script><script>setPrice("Kettle", 12)</script>`); slices.Equal(one, other) {
		t.Error("another script has the same shape")
	}
}

func TestWhatCouldChangeAPagesValuesChangesItsShapes(t *testing.T) {
	for _, pair := range [][2]string{
		{`<script>var sale = null; apply(sale)</script>`, `<script>var sale = "$5"; apply(sale)</script>`},
		{`<script>discount(0)</script>`, `<script>discount(0.2)</script>`},
		{`<style>.b { display: none } p { color: red }</style>`, `<style>.a { display: none } p { color: red }</style>`},
		{`<style>p {}</style>`, `<style>@media screen { .price { text-decoration: line-through } }</style>`},
		{`<body>`, `<body onload="fill()">`},
	} {
		if slices.Equal(dom.Parse(base, pair[0]).ScriptShapes(), dom.Parse(base, pair[1]).ScriptShapes()) {
			t.Errorf("one shape for %q", pair)
		}
	}
}

func TestAStoredPageIsTheSamePage(t *testing.T) {
	page := dom.Parse(base, `<base href="/x/"><style>.a{display:none}</style>`+product)
	stored, err := json.Marshal(page)
	if err != nil {
		t.Fatal(err)
	}
	var again dom.Page
	if err := json.Unmarshal(stored, &again); err != nil {
		t.Fatal(err)
	}
	options := dom.ViewOptions{Links: true}
	if dump(again.Root()) != dump(page.Root()) || view(&again, options) != view(page, options) || !slices.Equal(again.ScriptShapes(), page.ScriptShapes()) {
		t.Errorf("got\n%s\nwant\n%s", view(&again, options), view(page, options))
	}
}

func TestTextsAreFoundAndBegunAsAReaderSeesThem(t *testing.T) {
	long := strings.Repeat("one &amp;\n  two ", 20)
	page := dom.Parse("", "<p>&nbsp; &nbsp;Price<p>&#80;rice: 3<p>&nbsp;<p hidden>Price<p>\u200bPrices<p>A Price<p>"+long)
	var found []string
	for n := range page.Root().FindText("Price") {
		found = append(found, n.Text())
	}
	if want := []string{"Price", "Price: 3", "Prices"}; !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
	for n := range page.Root().Find(dom.TextTag) {
		for size := range 300 {
			if start, text := n.Start(size), n.Text(); !strings.HasPrefix(text, start) || start != text && len(start) <= size {
				t.Fatalf("the first %d bytes of %q are not %q", size, text, start)
			}
		}
	}
}

package selector

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/rote/rote/dom"
)

const shop = `<title>Kettle | Shop</title>
<script type="application/ld+json">{"@graph":[{"@type":"Site"},{"@type":"Product","name":"Fish &amp; Co","offers":[{"price":1.10}]}]}</script>
<script>window.state = {"item": {"id": 12345678901234567890, "tags": ["a", "b"]}};</script>
<h1 class="big title" data-props='{"n":7}'>Cedar <b>Kettle</b></h1><p>Was <s>$9</s>, now $8</p>
<table><tr><th>Item no.</th><td>K1</td></tr><tr><th>Brand</th><td><a href="/b">Norvik</a></td></tr></table>`

func find(t *testing.T, page *dom.Page, sources ...Source) (texts []string, found []Match) {
	t.Helper()
	d := NewDocument(page)
	found = []Match{d.Root()}
	for _, source := range sources {
		q, err := Compile(source)
		if err == nil {
			found, err = q.Find(d, found[0])
		}
		if err != nil {
			t.Errorf("%s: %v", source, err)
			return nil, nil
		}
	}
	for _, m := range found {
		texts = append(texts, m.String())
	}
	return texts, found
}

func TestFind(t *testing.T) {
	html := dom.Parse("https://a.example/", shop)
	api, _ := dom.ParseJSON("", `{"items":[{"n":1,"p":2.50},{"n":2,"p":9}],"a-b":"x","rates":{"b":2,"a":1}}`)
	feed, _ := dom.ParseXML("", `<rss xmlns:dc="x"><item ID="1"><pubDate>then</pubDate><dc:creator>Jo</dc:creator></item><item ID="2"/>`+
		`<book><author id="7"><name>Al</name> <born>1970</born></author></book></rss>`)
	row := Source{CSS: "tr"}
	for _, c := range []struct {
		page    *dom.Page
		sources []Source
		want    string
	}{
		{html, []Source{{CSS: "h1.title"}}, "Cedar Kettle"},
		{html, []Source{{CSS: `tr:has(th:contains("item no")) td, td > a`}}, "K1|Norvik"},
		{html, []Source{{CSS: `h1:contains("Cedar Kettle") b`}}, "Kettle"},
		{html, []Source{{CSS: "tbody > tr:nth-child(2) a", Attr: "href"}}, "/b"},
		{html, []Source{row, {CSS: "td"}}, "K1"},
		{html, []Source{row, {CSS: "+ tr > td"}}, "Norvik"},
		{html, []Source{row, {CSS: ":scope > th"}}, "Item no."},
		{html, []Source{{XPath: "//th[.='Brand']/following-sibling::td"}}, "Norvik"},
		{html, []Source{{XPath: "//a/@href | //h1/text()"}}, "Cedar|/b"},
		{html, []Source{{XPath: "count(//tr)"}}, "2"},
		{html, []Source{{XPath: "substring-before(//title, ' |')"}}, "Kettle"},
		{html, []Source{row, {XPath: "./td[last()]"}}, "K1"},
		{html, []Source{{JSON: "$.name"}}, "Fish & Co"},
		{html, []Source{{JSON: "$..[?@['@type']=='Product'].offers[0].price"}}, "1.10"},
		{html, []Source{{JSON: "item.id"}}, "12345678901234567890"},
		{html, []Source{{CSS: "h1", Attr: "data-props", JSON: "n"}}, "7"},
		{html, []Source{{CSS: "script", Regex: `"id": (\d{4})`}}, "1234"},
		{html, []Source{{Regex: `Item no\. (\S+)|\$(\d+)`}}, "9|8|K1"},
		{api, []Source{{JSON: "$.items[?@.p < 3].p"}}, "2.50"},
		{api, []Source{{JSON: "$.items[1]"}, {JSON: "@.n"}}, "2"},
		{api, []Source{{JSON: "$['a-b']"}}, "x"},
		{api, []Source{{JSON: "$.rates.*"}}, "1|2"},
		{feed, []Source{{XPath: "/rss/item[dc:creator='Jo']/pubDate"}}, "then"},
		{feed, []Source{{XPath: "//book[author='Al 1970']/author"}}, "Al\n1970"},
		{feed, []Source{{XPath: "//item/@ID"}}, "1|2"},
		{feed, []Source{{XPath: "//item[1]/*[1]"}}, "then"},
		{feed, []Source{{CSS: "item[id='1'] pubDate"}}, "then"},
	} {
		if texts, _ := find(t, c.page, c.sources...); strings.Join(texts, "|") != c.want {
			t.Errorf("%s found %q, want %s", c.sources, texts, c.want)
		}
	}
}

func TestAPatternKnowsTheNodeThatItCutFrom(t *testing.T) {
	_, found := find(t, dom.Parse("", shop), Source{Regex: `\$(\d)`})
	if len(found) != 2 || !found[0].Node.Struck() || found[1].Node.Struck() || found[1].Node.Text() != ", now $8" {
		t.Errorf("found %+v", found)
	}
}

func TestMistakes(t *testing.T) {
	for source, key := range map[Source]string{
		{CSS: "div..a"}: "css", {CSS: "a::attr(href)"}: "css", {CSS: "a[href"}: "css", {XPath: "//a["}: "xpath", {XPath: "//a]"}: "xpath",
		{XPath: "//a b"}: "xpath", {XPath: "nope(1)"}: "xpath", {CSS: "a", XPath: "//a"}: "xpath", {JSON: "$.a["}: "json", {Regex: "(?<=a)b"}: "regex",
	} {
		if _, err := Compile(source); err == nil {
			t.Errorf("%s was accepted", source)
		} else if syntax, ok := errors.AsType[*SyntaxError](err); !ok || syntax.Key != key {
			t.Errorf("%s: %v; want a mistake in %s", source, err, key)
		}
	}
}

func TestAnXPathServesManyPagesAtOnce(t *testing.T) {
	q, err := Compile(Source{XPath: "string((//li)[last()])"})
	if err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	for _, word := range []string{"a", "b", "c", "d"} {
		all.Go(func() {
			d := NewDocument(dom.Parse("", "<ul><li>x<li>"+word))
			for range 200 {
				if found, err := q.Find(d, d.Root()); err != nil || len(found) != 1 || found[0].Text != word {
					t.Errorf("found %+v, %v; want %s", found, err, word)
					return
				}
			}
		})
	}
	all.Wait()
}

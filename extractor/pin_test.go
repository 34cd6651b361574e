package extractor_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/task"
)

// A pinnedSite reads pages with the pin of one field, v, and remembers what they teach.
type pinnedSite struct {
	*testing.T
	pins   *extractor.Pins
	recipe *extractor.Recipe
	pages  int
}

func newPinnedSite(t *testing.T, schema, pin string) *pinnedSite {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("schema: {required: [v], properties: {v: "+schema+"}}\npins: {v: "+pin+"}"))
	if err != nil {
		t.Fatal(err)
	}
	pins, err := extractor.NewPins(parsed)
	if err != nil {
		t.Fatal(err)
	}
	return &pinnedSite{T: t, pins: pins}
}

// read returns the field's value as JSON, or else why it has none.
func (s *pinnedSite) read(batch int64, html string) string {
	s.pages++
	reading := s.pins.Read(s.recipe, dom.Parse(fmt.Sprint("https://a.example/p/", s.pages), html), batch)
	if reading.Fault != 0 {
		return "fails: " + reading.Why
	}
	if reading.Teaches() {
		stored, err := json.Marshal(reading.Learn(s.recipe))
		if s.recipe = nil; err != nil || json.Unmarshal(stored, &s.recipe) != nil {
			s.Fatalf("the recipe cannot be stored: %s, %v", stored, err)
		}
	}
	value, _ := json.Marshal(reading.Data.(map[string]any)["v"])
	return string(value)
}

func (s *pinnedSite) want(batch int64, html, want string) {
	s.Helper()
	got := s.read(batch, html)
	if words, fails := strings.CutPrefix(want, "fails: "); got != want && (!fails || !strings.HasPrefix(got, "fails: ") || !strings.Contains(got, words)) {
		s.Errorf("%s\n gave %s\n want %s", html, got, want)
	}
}

const (
	pinnedNumber = "{type: number}"
	pinnedDate   = "{type: string, format: date}"
	pinnedText   = "{type: string}"
)

func TestPinnedValuesAreConvertedAndNeverGuessed(t *testing.T) {
	const records = "{type: array, items: {required: [n], properties: {n: {type: number}, u: {type: [string, null], format: uri}}}}"
	for _, c := range [][4]string{
		{pinnedNumber, "p", "<p>$1,299.00", "1299"},
		{pinnedNumber, "p", "<p>1.299,50 €", "1299.5"},
		{pinnedNumber, "p", "<p>$1,299<sup>95</sup>", "1299.95"},
		{pinnedNumber, "p", "<p>$12⁹⁹", "12.99"},
		{pinnedNumber, "p", "<p><span>$</span><span>12</span><span>.50</span>", "12.5"},
		{pinnedNumber, "p", "<p>1.3k stars", "1300"},
		{pinnedNumber, "p", "<p>5 m", "5"},
		{pinnedNumber, "p", "<p>12<sup>1</sup>", "fails: several elements"},
		{pinnedNumber, "p", "<p>1.299 €", "fails: may be 1.299 or 1299"},
		{pinnedNumber, `{css: p, decimal: ","}`, "<p>1.299 €", "1299"},
		{pinnedNumber, "p", "<p>4.5 out of 5", "fails: several numbers"},
		{pinnedNumber, "p", "<p>($12.00)", "fails: negative"},
		{pinnedNumber, "p", "<p>$(1,234)", "fails: negative"},
		{pinnedNumber, "p", "<p>-R$ 5,00", "-5"},
		{"{type: [boolean, null]}", "p", "<p>✗", "false"},
		{"{type: [number, null]}", "p", "<p>★★★☆", "fails: no number"},
		{"{type: [number, null]}", "p", "<p>?", "null"},
		{"{type: array, items: {type: [number, null]}}", "$.t", `<script>x = {"t": [1.5, null, 3]}</script>`, "[1.5,null,3]"},
		{"{type: array, items: {type: [number, null]}}", "li", "<li>1<li>n/a<li>3", "[1,null,3]"},
		{"{type: array, items: {type: number}}", "$.t", `<script>x = {"t": [1.5, null, 3]}</script>`, "[1.5,3]"},
		{"{type: string, format: uri}", "p", "<p>https://b.example/x", `"https://b.example/x"`},
		{"{type: string, format: uri}", "p", "<p>www.b.example", "fails: no full address"},
		{"{type: string, format: uri}", "a", "<a>Unavailable</a>", "fails: no full address"},
		{"{type: [string, null], format: uri}", "$.u", `<script>x = {"u": "N/A"}</script>`, "null"},
		{"{type: string, format: uri}", "$.u", `<script>x = {"u": "1.png"}</script>`, `"https://a.example/p/1.png"`},
		{pinnedNumber, "p", "<p>Call us", "fails: no number"},
		{pinnedNumber, "{css: p, values: {free: 0}}", "<p>Free", "0"},
		{pinnedNumber, "p", "<p>$5<p>$5.00<p hidden>$6", "5"},
		{pinnedNumber, "p", "<p>$5<p>$6", "fails: several values"},
		{pinnedNumber, "{css: p, pick: first}", "<p>$5<p>$6", "5"},
		{pinnedNumber, "p", "<div>$5", "fails: matches no value"},
		{pinnedNumber, "$.n", `<script type="application/json">{"n": 1.299}</script>`, "1.299"},
		{"{type: integer}", "p", "<p>1,234 reviews", "1234"},
		{"{type: [number, null]}", "p", "<p>n/a", "null"},
		{pinnedDate, "p", "<p>On 12 March 2026", `"2026-03-12"`},
		{pinnedDate, "p", "<p>2026-03-04", `"2026-03-04"`},
		{pinnedDate, "p", "<p>4.3.26", `"2026-03-04"`},
		{pinnedDate, "p", "<p>03/04/2026", "fails: date_order"},
		{pinnedDate, "{css: p, date_order: mdy}", "<p>03/04/2026", `"2026-03-04"`},
		{pinnedDate, "time", `<time datetime="2026-03-04T10:00Z">yesterday</time>`, `"2026-03-04"`},
		{"{type: boolean}", "{css: p, values: {'only # left': true}}", "<p>Only 3 left", "true"},
		{"{type: boolean}", "p", "<p>Sold out", "fails: `values`"},
		{"{type: boolean}", "{css: b, exists: true}", "<b>New</b>", "true"},
		{"{enum: [in_stock, gone]}", "p", "<p>In stock", `"in_stock"`},
		{pinnedText, "'meta[name=x]'", `<meta name=x content="a &amp; b">`, `"a \u0026 b"`},
		{"{type: array}", "li", "<li>a<li><li>b", `["a","b"]`},
		{"{type: array}", "li", "<p>", "fails: allow: [empty]"},
		{"{type: array}", "{css: li, allow: empty}", "<p>", "[]"},
		{"{type: array}", "$.tags", `<script>x = {"tags": []}</script>`, "[]"},
		{records, "{css: tr, fields: {n: td, u: a}}", `<table><tr><th>N<tr><td><a href="x">1,234</a><tr><td>2,5</table>`,
			`[{"n":1.234,"u":"https://a.example/p/x"},{"n":2.5,"u":null}]`},
		{records, "{css: li, fields: {n: b, u: a}}", "<li><b>1</b><li>Advert", "fails: v[].n, in record 2"},
	} {
		newPinnedSite(t, c[0], c[1]).want(1, c[2], c[3])
	}
}

func TestASitesOtherPagesSettleHowAPinnedDateIsWritten(t *testing.T) {
	s := newPinnedSite(t, pinnedDate, "p")
	s.want(1, "<p>25/04/2026", `"2026-04-25"`)
	s.want(1, "<p>03/04/2026", `"2026-04-03"`)
	s.want(2, "<p>04/25/2026", "fails: changed places")
}

func TestAPinNoticesChange(t *testing.T) {
	const (
		buy   = `<h1>Kettle</h1><div><span class="price">$100.00</span><button>Buy</button></div><p>Shipping $4.95</p>`
		specs = `<table><tr><th>Code<td class="code">K1<tr><th>Brand<td>Norvik</table>`
		data  = `<script>x = {"price": 100}</script><p>$100</p>`
	)
	price := func(old, now string) string { return strings.Replace(buy, old, now, 1) }
	for _, c := range []struct{ schema, pin, before, after, want string }{
		{pinnedNumber, ".price", buy, price(`$100.00`, `<s>$100.00</s>`), "fails: crossed out"},
		{pinnedNumber, ".price", buy, price(`"price"`, `"price price--was"`), "fails: former value"},
		{pinnedNumber, ".price", buy, price(`<button>`, `<b class="x">$80.00</b><button>`), "fails: lower price"},
		{pinnedNumber, ".price", buy, price(`<button>`, `<b class="sale"><i>$</i><i>20</i></b><button>`), "fails: lower price"},
		{pinnedNumber, ".price", buy, price(`<span`, `Members: <span`), `fails: has the label "Members:"`},
		{pinnedNumber, ".price", buy, price(`<button>`, ` a month<button>`), `fails: beside "a month"`},
		{pinnedNumber, ".price", buy, price(`$100.00`, `from $100.00`), "fails: new words"},
		{pinnedNumber, ".price", buy, price(`$100.00`, `£100.00`), `fails: allow: ["£"]`},
		{pinnedNumber, `{css: .price, allow: ["£"]}`, buy, price(`$100.00`, `£100.00`), "100"},
		{pinnedNumber, `{regex: '^\D+(\d+)'}`, buy, price(`$100.00`, `<s>$100.00</s>`), "fails: crossed out"},
		{pinnedText, ".code", specs, strings.Replace(specs, "Code", "Old code", 1), `fails: label "Old code"`},
		{"{type: array}", "a", "<p>By: <a>Jo</a>, <a>Al</a>", "<p>By: <a>Jo</a><p>Edited by: <a>Al</a>", `fails: label "Edited by:"`},
		{pinnedText, "'tr:first-child td'", specs, `<table><tr><th>Brand<td>Norvik<tr><th>Code<td>K1</table>`, `fails: label "Brand"`},
		{"{type: [string, null]}", "{css: .code, allow: []}", specs, strings.Replace(specs, `class="code"`, "", 1), "fails: matches nothing"},
		{pinnedNumber, "$.price", data, `<script>x = {"price": 100, "salePrice": 80}</script><p>$100</p>`, "fails: salePrice"},
		{pinnedNumber, "$.price", data, `<script>x = {"price": 100}</script><p>$80</p>`, "fails: does not see"},

		{pinnedNumber, ".price", buy, price(`<span`, `<s>$120.00</s> <span`), "100"},
		{pinnedNumber, ".price", buy, price(`<button>`, `<i>Save $40.00</i><button>`), "100"},
		{pinnedNumber, ".price", buy, price(`$100.00`, `$6.00`), "6"},
		{pinnedNumber, ".price", buy, `<p>Winter sale</p><div class="new">` + price("Kettle", "Pot") + `</div>`, "100"},
		{pinnedNumber, "s", "<s>$5</s> $4", "<s>$6</s> $3", "6"},
		{pinnedText, ".code", specs, strings.Replace(specs, "Code", "Codes:", 1), `"K1"`},
	} {
		for _, pages := range []int{3, 12} {
			s := newPinnedSite(t, c.schema, c.pin)
			for range pages {
				if got := s.read(1, c.before); strings.HasPrefix(got, "fails") {
					t.Fatalf("%s: %s", c.pin, got)
				}
			}
			s.want(2, c.after, c.want)
		}
	}
}

func TestASalePriceIsNoticedOnASitesFirstPage(t *testing.T) {
	newPinnedSite(t, pinnedNumber, ".price").want(1, `<p><b class="price">$100</b> <b class="special">$80</b>`, "fails: lower price")
}

func TestAPinThatCountsRowsIsDoubtedIfAnotherRowHasItsFieldsName(t *testing.T) {
	s := newPinnedSite(t, pinnedText, "'tr:first-child td'")
	s.want(1, "<table><tr><th>Colour<td>Red<tr><th>V<td>1</table>", `fails: also has the label "v"`)
	s.want(1, "<table><tr><th>V<td>1<tr><th>Colour<td>Red</table>", `"1"`)
}

func TestWordsThatDifferOnTheFirstPagesAreNoLabels(t *testing.T) {
	s := newPinnedSite(t, pinnedNumber, ".price")
	for i, brand := range strings.Fields("Norvik Tarnley Norvik Oakes Pellam Redfern Norvik Oakes Quillon Sablewood Alder") {
		s.want(int64(1+i/9), "<p><i>"+brand+`</i> <b class="price">$5</b>`, "5")
	}
}

func TestPinsOnAWholeRecord(t *testing.T) {
	read := func(yaml string, page *dom.Page) string {
		parsed, err := task.Parse("t.yaml", []byte(yaml))
		if err != nil {
			t.Fatal(err)
		}
		pins, err := extractor.NewPins(parsed)
		if err != nil {
			t.Fatal(err)
		}
		reading := pins.Read(nil, page, 1)
		if reading.Fault != 0 {
			return reading.Why
		}
		data, _ := json.Marshal(reading.Data)
		return string(data)
	}
	xml, err := dom.ParseXML("https://a.example/1", `<item><price currency="978">125.00</price></item>`)
	if err != nil {
		t.Fatal(err)
	}
	if got := read("schema: {properties: {v: {type: number}}}\npins: {v: {xpath: //price}}", xml); got != `{"v":125}` {
		t.Errorf("a number beside an attribute gave %s", got)
	}
	const listing = "schema: {required: [title, items], properties: {title: {}, items: {type: array, items: {properties: {n: {}}}}}}\n" +
		"pins: {title: h1, items: {css: li.card, fields: {n: b}}}"
	if got := read(listing, dom.Parse("https://a.example/", "<h1>Kettles</h1><li class=tile><b>One</b>")); !strings.Contains(got, "matches nothing") {
		t.Errorf("a list that has moved gave %s", got)
	}
}

func TestThreeZerosInADocumentMayBeDecimals(t *testing.T) {
	s := newPinnedSite(t, "{type: integer}", "p")
	if got := s.read(1, "<html data-document><p>2.000"); !strings.Contains(got, "may be 2 or 2000") {
		t.Errorf("got %s", got)
	}
}

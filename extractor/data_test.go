package extractor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
)

func newAPI(t *testing.T, wish, fields string) *site {
	t.Helper()
	if names, isList := strings.CutPrefix(fields, "[]"); isList {
		types := map[string]string{"": "string", "number": "number", "url": "string, format: uri"}
		var item string
		for field := range strings.SplitSeq(names, ",") {
			name, kind, _ := strings.Cut(field, ":")
			item += name + ": {type: " + types[kind] + "}, "
		}
		fields = "{type: array, items: {type: object, properties: {" + item + "}}}"
	}
	s := newWishingSite(t, wish, fields)
	s.format = func(url, text string) (*dom.Page, error) {
		if strings.HasPrefix(text, "<") {
			return dom.ParseXML(url, text)
		}
		return dom.ParseJSON(url, text)
	}
	return s
}

// filled puts the values of product i into a template. A capital letter after $ stands for one.
func filled(template string, i int) string {
	return strings.NewReplacer("$N", name(i), "$B", brand(i), "$P", price(i), "$Q", price(i+50), "$S", sku(i),
		"$I", fmt.Sprint(i+11), "$T", fmt.Sprint(i%3 == 0)).Replace(template)
}

func listOf(i int, template string) string {
	return each(i%4, func(k int) string { return filled(template, 4*i+k) }, ",")
}

const tagList = `{type: object, properties: {tags: {type: array, items: {type: string}}}}`

func TestEveryShapeOfDataIsLearnedAndReplayed(t *testing.T) {
	type page = func(i int) (string, string)
	fixed := func(reply, data string) page {
		return func(i int) (string, string) { return filled(reply, i), filled(data, i) }
	}
	byTurn := func(pages ...page) page { return func(i int) (string, string) { return pages[i%len(pages)](i) } }
	list := func(reply, item, data string) page {
		return func(i int) (string, string) {
			return strings.Replace(reply, "…", listOf(i, item), 1), "[" + listOf(i, data) + "]"
		}
	}
	const product = `{"name":"$N","price":$P}`
	for kind, c := range map[string]struct {
		wish, fields string
		calls        int
		page         page
	}{
		"keys in any order": {"", "name,price:number", 3, byTurn(
			fixed(`{"data":{"title":"$N","offer":{"amount":$P,"was":$Q},"maker":{"title":"$B"}}}`, product),
			fixed(`{"data":{"maker":{"title":"$B"},"offer":{"was":$Q,"amount":$P},"title":"$N"}}`, product))},
		"keys like tags, or odd": {"", "name,price:number", 3,
			fixed(`{"script":{"Name":"$B","name":"$N"},"table":{"":{"a.b [x]":$P}},"#text":"$S"}`, product)},
		"keys that are ids":   {"", "name,price:number", 3, fixed(`{"pages":{"$S":{"title":"$N","p":$P}}}`, product)},
		"keys that are names": {"", "name,price:number", 3, fixed(`{"$N":{"usd":$P}}`, product)},
		"exact numbers": {"", "id:integer,code,rate:number,weight:number", 3,
			fixed(`{"id":90071992547409931$I,"n":$I,"r":$Ie-7,"w":1.2$I}`,
				`{"id":90071992547409931$I,"code":"$I","rate":0.00000$I,"weight":1.2$I}`)},
		"cents, and numbers in texts": {"", "price:number,size:number", 3,
			fixed(`{"cents":$I99,"label":"$I,5 kg"}`, `{"price":$I.99,"size":$I.5}`)},
		"times": {"", `{type: object, properties: {day: {type: string, format: date}, at: {type: string, format: date-time}}}`, 3,
			fixed(`{"made":"20$I-03-04T05:06:07Z","ms":17000000$I000}`, `{"day":"20$I-03-04","at":"TIME"}`)},
		"HTML and white space": {"", "about,note", 3,
			fixed(`{"html":"<p>$N &amp; <b>$B</b></p>","note":" $S\n\n  x"}`, `{"about":"$N & $B","note":" $S\n\n  x"}`)},
		"null, absent and empty": {"", "name,brand", 6, byTurn(
			fixed(`{"n":"$N","b":"$B"}`, `{"name":"$N","brand":"$B"}`), fixed(`{"n":"$N","b":null}`, `{"name":"$N","brand":null}`),
			fixed(`{"n":"$N","b":"$B"}`, `{"name":"$N","brand":"$B"}`), fixed(`{"n":"$N"}`, `{"name":"$N","brand":null}`),
			fixed(`{"n":"$N","b":""}`, `{"name":"$N","brand":""}`))},
		"a value that few have": {"", "name,brand", 6, func(i int) (string, string) {
			brand := map[bool]string{true: `"$B"`, false: "null"}[i%9 == 5]
			return filled(`{"n":"$N","b":`+brand+`}`, i), filled(`{"name":"$N","brand":`+brand+`}`, i)
		}},
		"booleans": {"", "archived:boolean,in_stock:boolean", 5, func(i int) (string, string) {
			return filled(fmt.Sprintf(`{"archived":$T,"fork":false,"stock":%d}`, i%5), i),
				filled(fmt.Sprintf(`{"archived":$T,"in_stock":%v}`, i%5 > 0), i)
		}},
		"a state, beside texts that mention it": {"", "open:boolean", 4, func(i int) (string, string) {
			return filled(fmt.Sprintf(`{"body":"open $N","state":%q}`, []string{"closed", "open", "open"}[i%3]), i),
				fmt.Sprintf(`{"open":%v}`, i%3 > 0)
		}},
		"a text or an object": {"", "author", 6, byTurn(fixed(`{"author":"$B"}`, `{"author":"$B"}`),
			fixed(`{"author":{"name":"$B","id":$I}}`, `{"author":"$B"}`))},
		"a sale price": {"", "name,price:number", 6, byTurn(fixed(`{"name":"$N","price":$P,"sale":null}`, product),
			fixed(`{"name":"$N","price":$Q,"sale":$P}`, product))},
		"a flag chooses": {"", "name,price:number", 7, byTurn(fixed(`{"name":"$N","a":$P,"b":$Q,"on":false}`, product),
			fixed(`{"name":"$N","a":$Q,"b":$P,"on":true}`, product))},
		"zero for none": {"", "name,price:number", 6, byTurn(fixed(product, product),
			fixed(`{"name":"$N","price":0}`, `{"name":"$N","price":null}`))},
		"pairs of name and value": {"", "brand", 4, byTurn(
			fixed(`{"a":[{"k":"brand","v":"$B"},{"k":"sku","v":"$S"}]}`, `{"brand":"$B"}`),
			fixed(`{"a":[{"k":"sku","v":"$S"},{"k":"x","v":"1"},{"k":"brand","v":"$B"}]}`, `{"brand":"$B"}`))},
		"the one that lacks a key": {"", "name", 4, byTurn(fixed(`<a><t lang="de">$B</t><t>$N</t></a>`, `{"name":"$N"}`),
			fixed(`<a><t>$N</t><t lang="fr">$B</t><t lang="it">$S</t></a>`, `{"name":"$N"}`))},
		"a list beside one that is never wanted": {"", tagList, 4, func(i int) (string, string) {
			return filled(`{"dev":["$B"],"tags":[`, i) + listOf(i, `"$N"`) + `]}`, `{"tags":[` + listOf(i, `"$N"`) + `]}`
		}},
		"the cheapest": {"the lowest price", "price:number", 4, byTurn(
			fixed(`[{"p":$I},{"p":9$I}]`, `{"price":$I}`), fixed(`[{"p":9$I},{"p":$I},{"p":8$I}]`, `{"price":$I}`))},
		"a name in parts":  {"", "name", 3, fixed(`{"last":"$S","id":$I,"first":"$B"}`, `{"name":"$B $S"}`)},
		"a list of 0 to 3": {"", "[]name,price:number", 4, list(`{"ok":true,"results":[…]}`, `{"t":"$N","o":{"p":$P}}`, product)},
		"a top-level list": {"", "[]name,price:number", 4, list(`[…]`, product, product)},
		"lists of lists":   {"", "[]name,price:number", 4, list(`{"rows":[…]}`, `[$I,"$N",$P]`, product)},
		"records by id":    {"", "[]sku,price:number", 5, list(`{"by":{…}}`, `"$S":{"p":$P}`, `{"sku":"$S","price":$P}`)},
		"a value that items share": {"", "[]name,shop", 4,
			list(`{"shop":"Oak","rows":[…]}`, `{"t":"$N"}`, `{"name":"$N","shop":"Oak"}`)},
		"a list for each field": {"", "[]name,price:number", 4, func(i int) (string, string) {
			return `{"n":[` + listOf(i, `"$N"`) + `],"p":[` + listOf(i, `$P`) + `]}`, "[" + listOf(i, product) + "]"
		}},
		"plain values": {"", tagList, 4, func(i int) (string, string) {
			return `{"labels":[` + listOf(i, `{"id":$I,"name":"$N"}`) + `]}`, `{"tags":[` + listOf(i, `"$N"`) + `]}`
		}},
		"some of the items": {"the products that are for sale", "[]name,price:number", 5, func(i int) (string, string) {
			sold, live := filled(`{"name":"$N","price":$P,"live":false}`, i+70), filled(`{"name":"$N","price":$P,"live":true}`, i)
			return "[" + []string{sold + "," + live, live + "," + sold}[i%2] + "]", "[" + filled(product, i) + "]"
		}},
		"XML": {"", "[]name,price:number,link:url", 5, func(i int) (string, string) {
			const item = `<entry><title><![CDATA[$N]]></title><m:price currency="EUR">$P</m:price><link rel="self" href="/s/$I"/>` +
				`<link rel="alternate" href="/p/$I"/></entry>`
			return `<feed xmlns:m="m"><title>All</title>` + strings.ReplaceAll(listOf(i, item), ">,<", "><") + `</feed>`,
				"[" + listOf(i, `{"name":"$N","price":$P,"link":"https://shop.example/p/$I"}`) + "]"
		}},
	} {
		t.Run(kind, func(t *testing.T) {
			// A list that is empty teaches nothing about its items, so each may cost a call more.
			s := newAPI(t, "The record. "+c.wish, c.fields)
			s.run(40, c.calls+1, func(i int) (string, string) {
				reply, data := c.page(i)
				return reply, tidy(t, s, reply, strings.Replace(data, "TIME", time.Unix(int64(1700000011+i), 0).UTC().Format(time.RFC3339), 1))
			})
		})
	}
}

// tidy returns data as it is stored after grounding, which must find all of it on the page.
func tidy(t *testing.T, s *site, reply, data string) string {
	t.Helper()
	page := s.parse(reply)
	answer := s.x.Ground(page, dom.JoinLines(page.View(dom.ViewOptions{Dates: true})), decode(t, data), nil)
	if answer.Invented() != nil {
		t.Fatalf("%s does not hold %s", reply, answer.Invented())
	}
	return encode(answer.Data)
}

const offer = `{"status":"ok","data":{"title":"$N","note":"$S","offer":{"amount":$P,"currency":"EUR","sale":null}}}`

func taughtAPI(t *testing.T, origin extractor.Origin, samples int) *site {
	t.Helper()
	s := newAPI(t, "The product", "name,price:number,note")
	for i := range samples {
		reply, data := filled(offer, i), filled(`{"name":"$N","price":$P,"note":"$S"}`, i)
		if i == 3 {
			reply, data = strings.Replace(reply, filled(`"note":"$S",`, i), "", 1), strings.Replace(data, filled(`"$S"`, i), "null", 1)
		}
		// Keys that come and go must not dull the guard for those that matter.
		s.teach(origin, strings.Replace(reply, `"title"`, fmt.Sprintf(`"x%c":{},"y%c":[1],"title"`, 'a'+i, 'a'+i), 1), data)
	}
	return s
}

func TestAChangeBesideAPathRaisesADoubt(t *testing.T) {
	withModel, unaided := taughtAPI(t, extractor.FromModel, 9), taughtAPI(t, extractor.FromExample, 1).unaided()
	for _, change := range [][3]string{
		{`"amount"`, `"value"`, "data.offer.amount has no value"},
		{`"note"`, `"remark"`, "data."},
		{`"sale":null`, `"sale":3.5`, "data.offer.sale is a number"},
		{`"title"`, `"salePrice":3.5,"title"`, "data.salePrice"},
		{`"title"`, `"extra":{"discount":10},"title"`, "data.extra"},
		{`"EUR"`, `"JPY"`, `currency is "JPY"`},
		{`"sale":null`, `"per":100`, "data.offer.per"},
		{`$P`, `"$P EUR"`, "gives no value"},
		{`"status":"ok"`, `"status":"ok","error":"stale"`, "error"},
	} {
		for _, s := range []*site{withModel, unaided} {
			s.mustReplay(filled(offer, 20), filled(`{"name":"$N","price":$P,"note":"$S"}`, 20))
			s.mustDoubt(filled(strings.Replace(offer, change[0], change[1], 1), 20), change[2])
		}
	}
	withModel.mustReplay(filled(strings.Replace(offer, `"title"`, `"images":["a"],"title"`, 1), 20),
		filled(`{"name":"$N","price":$P,"note":"$S"}`, 20))
	withModel.mustDoubt(filled(strings.Replace(offer, `$P`, `4500000`, 1), 20), "far larger")
}

func TestAnErrorWithStatus200IsNoEmptyList(t *testing.T) {
	s := newAPI(t, "The products", "[]name")
	for i := range 3 {
		s.teach(extractor.FromModel, filled(`{"status":"OK","results":[{"t":"$N"}]}`, i), filled(`[{"name":"$N"}]`, i))
	}
	s.mustReplay(`{"status":"OK","results":[]}`, `[]`)
	s.mustDoubt(`{"status":"OVER_QUERY_LIMIT","results":[]}`, "status")
	s.mustDoubt(`{"message":"try later"}`, "results[*]")
	s.teach(extractor.FromModel, `{"message":"try later"}`, `null`)
	s.mustReplay(`{"message":"try later"}`, `null`)
	s.teach(extractor.FromModel, `{"results":null}`, `null`)
	s.mustReplay(`{"results":null}`, `null`)
}

func TestOneSlipOfTheModelDoesNotSpoilAPath(t *testing.T) {
	s := newAPI(t, "The product", "name,price:number")
	for i := range 8 {
		data := []string{`{"name":"$N","price":$P}`, `{"name":"$B","price":$Q}`}[map[bool]int{true: 1}[i == 2]]
		s.teach(extractor.FromModel, filled(`{"t":"$N","b":"$B","p":$P,"q":$Q}`, i), filled(data, i))
	}
	s.mustReplay(filled(`{"t":"$N","b":"$B","p":$P,"q":$Q}`, 9), filled(`{"name":"$N","price":$P}`, 9))
}

func TestLocatorsOfDataArePaths(t *testing.T) {
	s := newAPI(t, "The products", "[]name")
	s.teach(extractor.FromExample, `{"results":[{"title":"Oak"},{"title":"Elm"}]}`, `[{"name":"Oak"},{"name":"Elm"}]`)
	reading, doubt := s.x.Replay(s.recipe, s.parse(`{"results":[{"title":"Ash"}]}`), true)
	if doubt != nil {
		t.Fatal(doubt)
	}
	got := fmt.Sprint(reading.Evidence[1].Element, s.recipe.Locators(reading.Evidence, true))
	if want := "results[0].title[[results[*]] [results[*].title]]"; got != want || !strings.Contains(s.recipe.String(), "results[*].title") {
		t.Errorf("got %s, want %s, in\n%s", got, want, s.recipe)
	}
}

func TestALongListOfDataIsCompletedFromItsStart(t *testing.T) {
	s := newAPI(t, "The products", "[]name,price:number")
	items := func(n int, template string) string {
		return "[" + each(n, func(i int) string { return filled(template, i) }, ",") + "]"
	}
	const record = `{"name":"$N","price":$P}`
	reply := `{"rows":` + items(300, `{"t":"$N","p":$P,"sale":null}`) + `}`
	reply = strings.Replace(strings.ReplaceAll(reply, `{"t"`, `{"kind":"a","t"`), `"a"`, `"b"`, 100)
	start := extractor.Answer{Data: decode(t, items(20, record))}
	if whole, ok := s.x.Complete(s.parse(reply), start); !ok || encode(whole.Data) != encode(decode(t, items(300, record))) {
		t.Errorf("completed: %v, %.200s", ok, encode(whole.Data))
	}
	if _, ok := s.x.Complete(s.parse(strings.Replace(reply, `null}]`, `null,"gift":true}]`, 1)), start); !ok {
		t.Error("a key that says nothing about the fields kept the list from being completed")
	}
	if _, ok := s.x.Complete(s.parse(strings.Replace(reply, `null}]`, `1.5}]`, 1)), start); ok {
		t.Error("an item with a sale price was read like the others")
	}
}

func TestJSONNumbersAreNotGroundedByLocale(t *testing.T) {
	s := newAPI(t, "The record", "n:number")
	for data, held := range map[string]bool{`{"n":1.234}`: true, `{"n":1234}`: false, `{"n":0.00000015}`: true, `{"n":7}`: false} {
		if got := s.ground(s.parse(`{"a":1.234,"b":1.5e-7}`), data, nil).Invented(); (got == nil) != held {
			t.Errorf("%s: invented %q", data, got)
		}
	}
}

func TestOneSiteMayHaveBothDataAndHTML(t *testing.T) {
	s := newAPI(t, "The product", "name")
	data := s.format
	s.run(20, 6, func(i int) (string, string) {
		if s.format = data; i%2 == 0 {
			return filled(`{"t":"$N"}`, i), filled(`{"name":"$N"}`, i)
		}
		s.format = nil
		return filled(`<h1>$N</h1>`, i), filled(`{"name":"$N"}`, i)
	})
}

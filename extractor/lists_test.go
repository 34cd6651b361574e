package extractor_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
)

const listed = "[]name,price:number,brand"

func record(i int, brand string) string {
	if brand == "" {
		return f(`{"name":%q,"price":%s,"brand":null}`, name(i), price(i))
	}
	return f(`{"name":%q,"price":%s,"brand":%q}`, name(i), price(i), brand)
}

func items(n int, item func(int) string) string { return `{"items":[` + each(n, item, ",") + `]}` }

func someBrand(i int) string {
	if i%4 == 1 {
		return ""
	}
	return brand(i)
}

func card(i int) string {
	by := ""
	if someBrand(i) != "" {
		by = `<span class="by">` + brand(i) + `</span>`
	}
	return f(`<li class="card"><h3><a href="/i/%d">%s</a></h3>%s <span class="price">$%s</span></li>`, i, name(i), by, price(i))
}

func cards(from, n int) (html, data string) {
	return framed(`<h1>Catalogue</h1><ul>` + each(n, func(j int) string { return card(from + j) }, "") + `</ul>`),
		items(n, func(j int) string { return record(from+j, someBrand(from+j)) })
}

func TestEveryKindOfListIsLearnedAndReplayed(t *testing.T) {
	const advert = `<li class="card ad"><h3><a href="/club">Join the club</a></h3> <span class="price">$9.00</span></li>`
	for title, c := range map[string]struct {
		// item writes record i, which is the j-th of n on its page.
		item          func(i, j, n int) string
		before, after string
		brand         func(i, j int) string
	}{
		"cards with adverts between them": {before: "<ul>", after: "</ul>", item: func(i, j, _ int) string {
			return card(i) + strings.Repeat(advert, j%3/2)
		}},
		"cards in rows of three": {item: func(i, j, n int) string {
			html := strings.ReplaceAll(card(i), "li", "div")
			if j%3 == 0 {
				html = `<div class="row">` + html
			}
			if j%3 == 2 || j == n-1 {
				html += `</div>`
			}
			return html
		}},
		"a table": {before: "<table><tr><th>Brand<th>Name<th>Price", after: "</table>", item: func(i, _, _ int) string {
			return f("<tr><td>%s<td>%s<td>%s", someBrand(i), name(i), price(i))
		}},
		"a table with row headers and merged cells": {
			before: "<table><thead><tr><th rowspan=2>Brand<th colspan=2>Product<tr><th>Name<th>Price<tbody>", after: "</table>",
			brand: func(i, j int) string { return brand(i - j%2) },
			item: func(i, j, n int) string {
				if j%2 == 1 {
					return f("<tr><th>%s<td>%s", name(i), price(i))
				}
				return f("<tr><td rowspan=%d>%s<th>%s<td>%s", min(2, n-j), brand(i), name(i), price(i))
			},
		},
		"records on two rows": {before: "<table>", after: "</table>", item: func(i, _, _ int) string {
			return f("<tr><td><a>%s</a><td>$%s<tr><td>In stock<td>%s", name(i), price(i), someBrand(i))
		}},
		"a heading and its paragraphs": {item: func(i, _, _ int) string {
			html := "<h2>" + name(i) + "</h2>"
			if someBrand(i) != "" {
				html += "<p class=by>" + brand(i) + "</p>"
			}
			return html + "<p class=cost>$" + price(i) + "</p>"
		}},
		"groups under a heading": {brand: func(i, j int) string { return brand(i - j%3) }, item: func(i, j, _ int) string {
			html := f(`<p class="item"><b>%s</b> <i>$%s</i></p>`, name(i), price(i))
			if j%3 == 0 {
				return "<h2>" + brand(i) + "</h2>" + html
			}
			return html
		}},
		"state in a script": {before: `<script type="application/json">{"hits":[`, after: "]}</script>", item: func(i, j, _ int) string {
			return strings.Repeat(",", min(j, 1)) + record(i, someBrand(i))
		}},
	} {
		t.Run(title, func(t *testing.T) {
			if c.brand == nil {
				c.brand = func(i, _ int) string { return someBrand(i) }
			}
			newSite(t, listed).run(20, 4, func(page int) (string, string) {
				n := 4 + page*3%7
				return framed(c.before + each(n, func(j int) string { return c.item(page*10+j, j, n) }, "") + c.after),
					items(n, func(j int) string { return record(page*10+j, c.brand(page*10+j, j)) })
			})
		})
	}
}

func TestRecordsCanBeColumns(t *testing.T) {
	newSite(t, listed).run(12, 3, func(page int) (string, string) {
		row := func(header string, cell func(int) string) string {
			return "<tr><th>" + header + each(2+page%3, func(j int) string { return "<td>" + cell(page*5+j) }, "")
		}
		return "<table>" + row("Model", name) + row("Maker", brand) + row("Price", price) + "</table>",
			items(2+page%3, func(j int) string { return record(page*5+j, brand(page*5+j)) })
	})
}

func TestRecordsCanHoldLists(t *testing.T) {
	s := newSite(t, `{type: array, items: {type: object, properties: {brand: {type: string}, sizes: {type: array, items: {type: integer}}}}}`)
	s.run(12, 3, func(page int) (string, string) {
		sizes := func(i int, format, separator string) string {
			return each(1+i%3, func(k int) string { return f(format, 30+i+k) }, separator)
		}
		return each(4, func(j int) string {
				return f("<section><h2>%s</h2><ul>%s</ul></section>", brand(page+j), sizes(page+j, "<li>%d", ""))
			}, ""),
			"[" + each(4, func(j int) string { return f(`{"brand":%q,"sizes":[%s]}`, brand(page+j), sizes(page+j, "%d", ",")) }, ",") + "]"
	})
}

func TestAListIsNotReplayedWithARecordMissedOrAdded(t *testing.T) {
	s := newSite(t, listed)
	s.run(6, 3, func(page int) (string, string) { return cards(page*10, 8) })
	html, _ := cards(70, 8)
	for what, changed := range map[string]string{
		"a record of a new form":       strings.Replace(html, card(73), `<li class="feature"><h2>Rowan Ladle</h2> <b>$5.00</b></li>`, 1),
		"a record without its key":     strings.Replace(html, card(73), `<li class="card"><span class="by">Pellam</span></li>`, 1),
		"an advert in a record's form": strings.Replace(html, card(73), strings.Replace(card(73), "card", "card sponsored", 1), 1),
		"a second price":               strings.Replace(html, `</span></li>`, `</span> <span class="now">$1.00</span></li>`, 1),
		"a brand in a new element":     strings.Replace(html, `class="by"`, `class="maker"`, 1),
		"more records in a new list":   strings.Replace(html, `</ul>`, `</ul><ol><li>Rowan Ladle $5.00</ol>`, 1),
	} {
		if reading, doubt := s.x.Replay(s.recipe, s.parse(changed), false); doubt == nil {
			t.Errorf("%s: replayed as %s", what, encode(reading.Data))
		}
	}
}

func TestColumnsAreFollowedByTheirHeaders(t *testing.T) {
	table := func(page int, swapped bool) (string, string) {
		format, header := "<tr><td>%s<td>%s<td>%s", "<tr><th>Name<th>Low<th>High"
		if swapped {
			format, header = "<tr><td>%s<td>%[3]s<td>%[2]s", "<tr><th>Name<th>High<th>Low"
		}
		return "<table>" + header + each(5, func(j int) string { return f(format, name(page+j), price(page+j), price(page+j+50)) }, "") + "</table>",
			items(5, func(j int) string { return f(`{"name":%q,"low":%s}`, name(page+j), price(page+j)) })
	}
	s := newSite(t, "[]name,low:number")
	s.run(4, 3, func(page int) (string, string) { return table(page, false) })
	s.run(4, 1, func(page int) (string, string) { return table(page, true) })
}

func TestTheTopOfAListStaysTheTop(t *testing.T) {
	newSite(t, listed).run(10, 3, func(page int) (string, string) {
		html, _ := cards(page*10, 6+page%3)
		_, top := cards(page*10, 4)
		return html, top
	})
}

func TestAListCutShortIsNoticedAndCompleted(t *testing.T) {
	s := newSite(t, listed)
	html, whole := cards(0, 200)
	_, part := cards(0, 150)
	page := s.parse(html)
	if short := s.x.Shortfall(page, decode(t, whole)); short != nil {
		t.Errorf("the whole list is short: %+v", short)
	}
	short := s.x.Shortfall(page, decode(t, part))
	if short == nil || short.Given != 150 || short.OnPage != 200 || !strings.HasPrefix(short.Next.Text(), name(150)) {
		t.Fatalf("got %+v", short)
	}
	answer := extractor.Answer{Data: decode(t, part)}
	if got, ok := s.x.Complete(page, answer); !ok || encode(got.Data) != encode(decode(t, whole)) {
		t.Errorf("not completed: %v", ok)
	}
	odd := strings.Replace(html, card(170), `<li class="feature">Rowan Ladle</li>`, 1)
	if _, ok := s.x.Complete(s.parse(odd), answer); ok {
		t.Error("completed past a record of another form")
	}
}

func TestAnExampleNeedsOnlyTheFirstRecords(t *testing.T) {
	s := newSite(t, listed).unaided()
	html, _ := cards(0, 20)
	_, first := cards(0, 3)
	s.teach(extractor.FromExample, html, first)
	s.mustReplay(cards(40, 30))
}

func BenchmarkReplayList(b *testing.B) {
	s := newSite(b, listed)
	s.run(4, 3, func(page int) (string, string) { return cards(page*10, 8) })
	for _, records := range []int{100, 1000, 10_000, 50_000} {
		html, _ := cards(0, records)
		b.Run(f("%d records", records), func(b *testing.B) {
			b.SetBytes(int64(len(html)))
			b.ReportAllocs()
			for b.Loop() {
				if _, doubt := s.x.Replay(s.recipe, dom.Parse("https://shop.example/", html), false); doubt != nil {
					b.Fatal(doubt)
				}
			}
		})
	}
}

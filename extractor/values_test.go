package extractor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

var f = fmt.Sprintf

func TestEveryKindOfValueIsLearnedAndReplayed(t *testing.T) {
	day := func(i int) time.Time {
		return time.Date(2026, time.Month(1+i%12), 1+(i*7+2)%28, 9+i%12, 5, 0, 0, time.UTC)
	}
	for title, c := range map[string]struct {
		fields string
		most   int
		page   func(i int) (string, string)
	}{
		"parts of one text": {"name,brand,year:integer", 3, func(i int) (string, string) {
			return f(`<p class=line>%s by %s (%d), hardback</p>`, name(i), brand(i), 1990+i), f(`{"name":%q,"brand":%q,"year":%d}`, name(i), brand(i), 1990+i)
		}},
		"labels that move": {"sku,brand", 3, func(i int) (string, string) {
			rows := []string{"<b>Code:</b> " + sku(i), "<b>Brand:</b> " + brand(i), "<b>Colour:</b> " + woods[i%7]}
			return rows[i%3] + "<br>" + rows[(i+1)%3] + "<br>" + rows[(i+2)%3], f(`{"sku":%q,"brand":%q}`, sku(i), brand(i))
		}},
		"a label inside the text": {"sku", 3, func(i int) (string, string) {
			return f(`<ul>%s<li>Code: %s</ul>`, strings.Repeat("<li>Sturdy", i%3), sku(i)), f(`{"sku":%q}`, sku(i))
		}},
		"a filled form": {"sku,brand", 3, func(i int) (string, string) {
			fields := []string{`<label>Code <input value="` + sku(i) + `"></label>`, `<label>Wood <input value="` + woods[i%7] + `"></label>`}
			options := each(len(brands), func(j int) string {
				return map[bool]string{true: "<option selected>", false: "<option>"}[brand(j) == brand(i)] + brand(j)
			}, "")
			return fields[i%2] + fields[1-i%2] + "<select>" + options + "</select>", f(`{"sku":%q,"brand":%q}`, sku(i), brand(i))
		}},
		"a value known only by its form": {"sku", 3, func(i int) (string, string) {
			return f(`<ul>%s<li>%s%s</ul>`, strings.Repeat("<li>New", i%3), sku(i), strings.Repeat("<li>Sturdy", i%2)), f(`{"sku":%q}`, sku(i))
		}},
		"a date without marks": {"when:date", 3, func(i int) (string, string) {
			return f(`<p>%s</p>`, day(i).Format("20060102")), f(`{"when":%q}`, day(i).Format(time.DateOnly))
		}},
		"a decimal comma": {"price:number", 3, func(i int) (string, string) {
			return f(`<b>%d.%03d,5&nbsp;€</b>`, i+1, i*7), f(`{"price":%d%03d.5}`, i+1, i*7)
		}},
		"cents in their own element": {"price:number", 3, func(i int) (string, string) {
			whole, cents, _ := strings.Cut(price(i), ".")
			return f(`<p class=cost>$%s<sup>%s</sup></p>`, whole, cents), f(`{"price":%s}`, price(i))
		}},
		"a shortened count": {"views:integer", 4, func(i int) (string, string) {
			if i%5 == 4 {
				return f(`<p class=views>%d.5k views</p>`, i), f(`{"views":%d500}`, i)
			}
			return f(`<p class=views>%d views</p>`, 100+i), f(`{"views":%d}`, 100+i)
		}},
		"a date with the month first": {"when:date", 3, func(i int) (string, string) {
			return f(`<p>Posted %s</p>`, day(i).Format("1/2/2006")), f(`{"when":%q}`, day(i).Format(time.DateOnly))
		}},
		"a date in words": {"when:date", 3, func(i int) (string, string) {
			return f(`<time>%s</time>`, day(i).Format("Monday, January 2, 2006")), f(`{"when":%q}`, day(i).Format(time.DateOnly))
		}},
		"a time of day": {`{type: object, properties: {at: {type: string, format: date-time}}}`, 3, func(i int) (string, string) {
			return f(`<p class=at>%s</p>`, day(i).Format("2 Jan 2006, 3:04 pm")), f(`{"at":%q}`, day(i).Format(time.RFC3339))
		}},
		"links and images": {"manual:url,photo:url", 3, func(i int) (string, string) {
			return f(`<img class=hero src="//cdn.example/%d.jpg"><a href="/">Home</a> <a class=doc href="../m?id=%d&amp;copy=1">Manual</a>`, i, i),
				f(`{"manual":"https://shop.example/m?id=%d&copy=1","photo":"https://cdn.example/%d.jpg"}`, i, i)
		}},
		"an address on several lines": {"address", 3, func(i int) (string, string) {
			return f(`<address>%d %s Street<br>%ston</address>`, i+1, woods[i%7], things[i%11]), f(`{"address":"%d %s Street, %ston"}`, i+1, woods[i%7], things[i%11])
		}},
		"a disguised email": {"email", 3, func(i int) (string, string) {
			return f(`<p class=mail>desk%d [at] shop [dot] example</p>`, i), f(`{"email":"desk%d@shop.example"}`, i)
		}},
		"a list of links": {"authors[]", 3, func(i int) (string, string) {
			return `<p>By: ` + each(1+i%3, func(j int) string { return "<a>" + name(i+j) + "</a>" }, ", ") + `</p><p>See: <a>Other</a></p>`,
				`{"authors":[` + each(1+i%3, func(j int) string { return f("%q", name(i+j)) }, ",") + `]}`
		}},
		"a list in one text, which is first seen with one item": {"tags[]", 4, func(i int) (string, string) {
			n := max(1, i%5-1)
			return `<p class=tags>Tags: ` + each(n, func(j int) string { return things[(i+j)%11] }, ", ") + `</p>`,
				`{"tags":[` + each(n, func(j int) string { return f("%q", things[(i+j)%11]) }, ",") + `]}`
		}},
		"JSON-LD": {"sku,price:number", 3, func(i int) (string, string) {
			return f(`<script type="application/ld+json">{"@graph":[{"@type":"Shop","sku":"S"},{"@type":"Product","sku":%q,"offers":{"price":"%s"}}]}</script>`, sku(i), price(i)),
				f(`{"sku":%q,"price":%s}`, sku(i), price(i))
		}},
		"state in a script": {"name,price:number", 3, func(i int) (string, string) {
			return f(`<script>window.__STATE__ = {"item:%d": {"title": %q, "cents": %s}};</script>`, i, name(i), strings.Replace(price(i), ".", "", 1)),
				f(`{"name":%q,"price":%s}`, name(i), price(i))
		}},
		"a nested object that is sometimes absent": {
			`{type: object, properties: {name: {type: string}, seller: {type: [object, "null"], properties: {name: {type: string}, city: {type: string}}}}}`, 5,
			func(i int) (string, string) {
				if i%4 == 3 {
					return f(`<h1>%s</h1>`, name(i)), f(`{"name":%q,"seller":null}`, name(i))
				}
				return f(`<h1>%s</h1><dl><dt>Seller<dd>%s<dt>City<dd>%ston</dl>`, name(i), brand(i), woods[i%7]),
					f(`{"name":%q,"seller":{"name":%q,"city":"%ston"}}`, name(i), brand(i), woods[i%7])
			},
		},
		"a placeholder for no value": {"name,brand", 4, func(i int) (string, string) {
			if i%5 == 4 {
				return f(`<h1>%s</h1><dl><dt>Brand<dd>N/A</dl>`, name(i)), f(`{"name":%q,"brand":null}`, name(i))
			}
			return f(`<h1>%s</h1><dl><dt>Brand<dd>%s</dl>`, name(i), brand(i)), f(`{"name":%q,"brand":%q}`, name(i), brand(i))
		}},
		"a word for a number": {"price:number", 5, func(i int) (string, string) {
			if i%4 == 3 {
				return `<p class=cost>Free</p>`, `{"price":0}`
			}
			return f(`<p class=cost>$%s</p>`, price(i)), f(`{"price":%s}`, price(i))
		}},
		"a boolean in other words": {"name,available:boolean", 8, func(i int) (string, string) {
			return f(`<h1>%s</h1><p>%s</p><p class=lager>%s</p>`, name(i), brand(i), []string{"Auf Lager", "Auf Lager", "Ausverkauft"}[i%3]),
				f(`{"name":%q,"available":%t}`, name(i), i%3 < 2)
		}},
		"a boolean by a badge": {"name,sold_out:boolean", 6, func(i int) (string, string) {
			return f(`<h1>%s</h1>%s`, name(i), []string{"", "", "<span class=badge>Sold out</span>"}[i%3]), f(`{"name":%q,"sold_out":%t}`, name(i), i%3 == 2)
		}},
		"an enum": {`{type: object, properties: {state: {enum: [new, used, for_parts]}}}`, 4, func(i int) (string, string) {
			return f(`<p>Used by many</p><dl><dt>Condition<dd>%s</dl>`, []string{"New", "Used", "For parts"}[i%3]), f(`{"state":%q}`, []string{"new", "used", "for_parts"}[i%3])
		}},
	} {
		t.Run(title, func(t *testing.T) {
			newSite(t, c.fields).run(40, c.most, func(i int) (string, string) {
				html, data := c.page(i)
				return framed(html), data
			})
		})
	}
}

func TestAnAmbiguousSpellingIsSettledByOtherPagesOrAsked(t *testing.T) {
	dates := newSite(t, "when:date")
	dates.run(3, 3, func(i int) (string, string) {
		return f(`<p>%d.%[1]d.2026</p>`, i+1), f(`{"when":"2026-0%d-0%[1]d"}`, i+1)
	})
	dates.mustReplay(`<p>25.12.2026</p>`, `{"when":"2026-12-25"}`)
	dates.mustDoubt(`<p>3.4.2026</p>`, "disagree")
	dates.visit(`<p>3.4.2026</p>`, `{"when":"2026-04-03"}`)
	dates.mustReplay(`<p>5.6.2026</p>`, `{"when":"2026-06-05"}`)

	for spelling, want := range map[string]string{"1,299.00": "1299", "1.299,00": "1.299"} {
		prices := newSite(t, "price:number")
		prices.run(3, 3, func(i int) (string, string) { return f(`<p>$%d</p>`, i+7), f(`{"price":%d}`, i+7) })
		prices.mustDoubt(`<p>$1,299</p>`, "disagree")
		prices.mustReplay(`<p>$`+spelling+`</p>`, `{"price":1299}`)
		prices.teach("model", `<p>$`+spelling+`</p>`, `{"price":1299}`)
		// Three decimals are rare enough to be asked about once.
		if asked := prices.visit(`<p>$1,299</p>`, `{"price":`+want+`}`); asked != (want == "1.299") {
			t.Errorf("after %s, asked is %t", spelling, asked)
		}
	}
}

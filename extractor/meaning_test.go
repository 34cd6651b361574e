package extractor_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// In each of these, the old locator still finds something, and it is no longer the value.
func TestAChangeOfMeaningIsNoticedAndLearned(t *testing.T) {
	type page func(i int) (html, data string)
	named := func(format string) page {
		return func(i int) (string, string) {
			return f(format, name(i), brand(i), sku(i), woods[i%7]), f(`{"name":%q,"brand":%q}`, name(i), brand(i))
		}
	}
	priced := func(format string) page {
		return func(i int) (string, string) {
			return f(format, 1+i, 101+i*37%899, 11+i%9), f(`{"price":%d%d.%d}`, 1+i, 101+i*37%899, 11+i%9)
		}
	}
	pictured := func(format string) page {
		return func(i int) (string, string) {
			return f(format, sku(i)), f(`{"photo":"https://shop.example/i/%s.jpg"}`, sku(i))
		}
	}
	const plain = `<h1>%[1]s</h1><ul><li>%[3]s<li>%[2]s</ul>`
	for title, c := range map[string]struct {
		fields        string
		before, after page
	}{
		"a code is set beside the name": {"name,brand", named(plain), named(`<h1>%[1]s <small>%[3]s</small></h1><ul><li>%[3]s<li>%[2]s</ul>`)},
		"the name takes in the brand":   {"name,brand", named(plain), named(`<h1>%[1]s – %[2]s</h1><ul><li>%[3]s<li>%[2]s</ul>`)},
		"bare values change places":     {"name,brand", named(plain), named(`<h1>%[1]s</h1><ul><li>%[2]s<li>%[3]s</ul>`)},
		"the cents are raised":          {"price:number", priced(`<p class=cost>$%d,%d.%d</p>`), priced(`<p class=cost>$%d,%d<sup>%d</sup></p>`)},
		"a discount is announced far from the price": {"price:number", priced(`<article><p><b class=cost>$%d,%d.%d</b></p></article>`), func(i int) (string, string) {
			html, data := priced(`<div class=flash>Now <b>$%d,%d.%d</b></div>`)(i)
			return f(`<article><p><b class=cost>$%d,999.99</b></p></article>`, 1+i) + strings.Repeat("<p>Sturdy</p>", 50) + html, data
		}},
		"a debt is put in brackets": {"price:number", priced(`<p class=cost>$%d,%d.%d</p>`), func(i int) (string, string) {
			html, data := priced(`<p class=cost>($%d,%d.%d)</p>`)(i)
			return html, strings.Replace(data, ":", ":-", 1)
		}},
		"labels and values in two runs change places": {
			"name,brand",
			named(`<h1>%[1]s</h1><div><p>Brand<p>Wood</div><div><p>%[2]s<p>%[4]s</div>`), named(`<h1>%[1]s</h1><div><p>Wood<p>Brand</div><div><p>%[4]s<p>%[2]s</div>`),
		},
		"an image comes to be loaded late": {"photo:url", pictured(`<img class=hero src="/i/%s.jpg">`), pictured(`<img class=hero src="/blank.gif" data-src="/i/%s.jpg">`)},
		"labels move behind their values": {"name,brand", named(plain), func(i int) (string, string) {
			pairs := []string{"<div><b>%[2]s</b><i>Brand</i></div>", "<div><b>%[4]s</b><i>Wood</i></div>"}
			return named(`<h1>%[1]s</h1><section>` + pairs[i%2] + pairs[1-i%2] + "</section>")(i)
		}},
	} {
		t.Run(title, func(t *testing.T) {
			s := newSite(t, c.fields)
			s.run(8, 3, c.before)
			s.run(30, 8, func(i int) (string, string) { return c.after(i + 8) })
		})
	}
}

func TestANumberIsDoubtedWhenItsMarkForThousandsChanges(t *testing.T) {
	s := newSite(t, "price:number")
	s.run(8, 3, func(i int) (string, string) {
		return f(`<p class=cost>€%d,%d</p>`, 1+i, 101+i*7), f(`{"price":%d%d}`, 1+i, 101+i*7)
	})
	s.mustDoubt(`<p class=cost>€9.150</p>`, "a thousand times as large")
}

func TestAnotherProductsValueDoesNotFillAnAbsentField(t *testing.T) {
	s := newSite(t, "name,brand")
	const row = `<table><tr><th>Brand<td>%s</table>`
	s.run(6, 3, func(i int) (string, string) {
		return f(`<header><h1>%s</h1><p>New</p></header>`+row, name(i), brand(i)), f(`{"name":%q,"brand":%q}`, name(i), brand(i))
	})
	s.mustDoubt(f(`<header><h1>%s</h1><p>New</p></header><aside>`+row+`</aside>`, name(7), brand(8)), "among other things")
}

func TestAPageThatIsRightByChanceVouchesForNoNewLayout(t *testing.T) {
	s := newSite(t, "brand")
	s.run(20, 9, func(i int) (string, string) {
		head, row := "", "<td>"+brand(i)
		if i >= 6 {
			head, row = "<tr><th><th>Similar<th>This one", "<td>"+brand(i+min(i-6, 1))+row
		}
		return "<table>" + head + "<tr><th>Brand" + row + "</table>", f(`{"brand":%q}`, brand(i))
	})
}

func TestSignsThatAScriptFillsInThePriceAreDoubted(t *testing.T) {
	s := learned(t)
	html, _ := product(20)
	s.mustDoubt(strings.Replace(html, price(20), "0.00", 1), "may stand in for a number")
	s.mustDoubt(strings.Replace(html, `class="price">$`+price(20), `class="price" data-sale="3.50">$`+price(20), 1), "data-sale")
}

func TestAMentionInProseDoesNotOutrankTheHeading(t *testing.T) {
	s := newSite(t, "command").unaided()
	page := func(i, mentioned int) (string, string) {
		return f(`<h2><span>%s</span></h2><h3>Description</h3><p><code class=command>%s</code> does one thing and does it well.</p>`, name(i), name(mentioned)),
			f(`{"command":%q}`, name(i))
	}
	for i := range 3 {
		html, data := page(i, i)
		s.teach("example", html, data)
	}
	s.mustReplay(page(4, 5))
}

func TestAChoiceIsAskedAboutTheFirstTimeThatItComes(t *testing.T) {
	s := newSite(t, `{type: object, properties: {stock: {enum: [InStock, OutOfStock]}}}`)
	const sizes = `<script type="application/ld+json">{"offers": [{"availability": "%s"}, {"availability": "%s"}]}</script>`
	s.run(6, 3, func(int) (string, string) { return f(sizes, "InStock", "OutOfStock"), `{"stock":"InStock"}` })
	for range 3 {
		s.visit(f(sizes, "OutOfStock", "InStock"), `{"stock":"InStock"}`)
	}
	s.check(f(sizes, "OutOfStock", "OutOfStock"), `{"stock":"OutOfStock"}`)
}

func TestOneWayToSayNoValueDoesNotVouchForAnother(t *testing.T) {
	s := newSite(t, productFields)
	s.run(20, 5, func(i int) (string, string) {
		html, data := product(i)
		if blank := map[int]string{5: "n/a", 7: "n/a", 9: "-", 12: "-"}[i]; blank != "" {
			return strings.Replace(html, brand(i), blank, 1), strings.Replace(data, f("%q", brand(i)), "null", 1)
		}
		return html, data
	})
}

func TestOnceASiteHasWrittenDatesBothWaysAnAmbiguousOneIsAsked(t *testing.T) {
	s := newSite(t, "when:date")
	page := func(layout string, month, day int) (string, string) {
		date := time.Date(2026, time.Month(month), day, 0, 0, 0, 0, time.UTC)
		return "<p>Posted " + date.Format(layout), f(`{"when":%q}`, date.Format(time.DateOnly))
	}
	s.run(6, 3, func(i int) (string, string) { return page("01/02/2006", 1+i, 16-3*i) })
	s.run(6, 3, func(i int) (string, string) { return page("02/01/2006", 1+i, 20+i) })
	s.check(page("02/01/2006", 6, 4))
}

func TestAChoiceCanBeToldWithoutWords(t *testing.T) {
	for title, states := range map[string][2]string{
		"by a class":           {`<span class="dot off">Stock</span>`, `<span class="dot on">Stock</span>`},
		"by a sign":            {`<p>In stock <b>✗</b></p>`, `<p>In stock <b>✓</b></p>`},
		"by a picture":         {`<img src="/red.png">`, `<img src="/green.png">`},
		"by a count":           {`<dl><dt>Left<dd>0</dl>`, `<dl><dt>Left<dd>1N</dl>`},
		"by a disabled button": {`<button disabled>Buy</button>`, `<button>Buy</button>`},
	} {
		t.Run(title, func(t *testing.T) {
			r := rand.New(rand.NewPCG(2, 0))
			newSite(t, "name,available:boolean").run(60, 12, func(i int) (string, string) {
				state := max(r.IntN(2), 1-i/5)
				return framed("<h1>" + name(i) + "</h1>" + strings.Replace(states[state], "N", f("%d", i), 1)), f(`{"name":%q,"available":%t}`, name(i), state == 1)
			})
		})
	}
}

func TestColumnsAreFollowedWhereNoMarkupCallsThemSo(t *testing.T) {
	for title, row := range map[string]string{
		"a table without th": "<tr><td>%s<td>%s<td>%s</tr>",
		"a grid of div":      "<div class=r><div class=c>%s</div><div class=c>%s</div><div class=c>%s</div></div>",
	} {
		t.Run(title, func(t *testing.T) {
			newSite(t, "[]name,price:number").run(16, 5, func(page int) (string, string) {
				line := func(name, price, rrp string) string {
					if page >= 8 {
						price, rrp = rrp, price
					}
					return f(row, name, price, rrp)
				}
				html := line("Name", "Price", "RRP") + each(5, func(j int) string { return line(name(page+j), price(page+j), price(page+j+1)) }, "")
				if strings.HasPrefix(row, "<tr") {
					html = "<table>" + html + "</table>"
				}
				return framed(html), items(5, func(j int) string { return f(`{"name":%q,"price":%s}`, name(page+j), price(page+j)) })
			})
		})
	}
}

func TestRecordsCanBeChosenByAMark(t *testing.T) {
	for title, marked := range map[string]bool{"adverts that only a word tells": false, "only those on offer": true} {
		t.Run(title, func(t *testing.T) {
			newSite(t, listed).run(14, 7, func(page int) (string, string) {
				var html string
				var wanted []string
				for i := page * 7; i < page*7+6; i++ {
					hasMark := i%3 == 0 && (marked || page%2 == 0)
					if html += strings.Replace(card(i), "</li>", map[bool]string{true: "<em>Promoted</em>"}[hasMark]+"</li>", 1); hasMark == marked {
						wanted = append(wanted, record(i, someBrand(i)))
					}
				}
				return framed("<ul>" + html + "</ul>"), `{"items":[` + strings.Join(wanted, ",") + "]}"
			})
		})
	}
}

func TestAListIsNotCutAtALengthThatOnePageHappenedToHave(t *testing.T) {
	s := newSite(t, "[]name")
	page := func(row string, n int) (string, string) {
		return framed(each(n, func(i int) string { return f(row, name(i+n)) }, "") + `<p><a href="/2">Next</a></p>`),
			items(n, func(i int) string { return f(`{"name":%q}`, name(i+n)) })
	}
	for _, n := range []int{5, 5, 5} {
		s.visit(page(`<h3><a href="/i">%s</a></h3>`, n))
	}
	for _, n := range []int{5, 9, 4, 12} {
		s.visit(page(`<h4><a href="/i">%s</a></h4>`, n))
	}
	s.run(40, 4, func(i int) (string, string) { return page(`<h4><a href="/i">%s</a></h4>`, 2+i*7%13) })
}

package extractor_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rote/rote/extractor"
)

const pricedInCurrency = `{type: object, properties: {price: {type: number}, currency: {enum: [USD, CAD]}}}`

func TestANoticeThatChangesTheCurrencyIsAskedAboutAndLearned(t *testing.T) {
	for where, format := range map[string]string{
		"above the record": `<div class=banner>%s</div>%s`, "below it": `%[2]s<p>%[1]s</p>`, "far off": `%[2]s<p>Oiled by hand<p>Made to last<div>Sent at once</div><small>%[1]s</small>`,
	} {
		t.Run(where, func(t *testing.T) {
			newSite(t, pricedInCurrency).run(60, 12, func(i int) (string, string) {
				notice, currency := "", "USD"
				if i >= 10 && i%2 == 0 {
					notice, currency = "All prices on this page are in CAD.", "CAD"
				}
				return `<meta property=og:price:currency content=USD>` + framed(f(format, notice, f("<article><h1>%s</h1><p class=price>$%s</p></article>", name(i), price(i)))),
					f(`{"price":%s,"currency":%q}`, price(i), currency)
			})
		})
	}
}

func TestAnotherProductShownInThePlaceOfOneThatIsGoneIsNoRecord(t *testing.T) {
	newSite(t, productFields).run(40, 7, func(i int) (string, string) {
		html, data := product(i)
		if i >= 8 && i%2 == 0 {
			return strings.Replace(html, "<main>", "<main><p>We could not find that. You may like this one.</p>", 1), "null"
		}
		return html, data
	})
}

func TestAHarmlessNoticeCostsOneQuestion(t *testing.T) {
	learned(t).run(20, 1, func(i int) (string, string) {
		html, data := product(i)
		return strings.Replace(html, "<main>", "<main><div class=notice>We are closed on Monday.</div>", 1), data
	})
}

func TestWithNoModelANoticeAboveTheRecordIsStillDoubted(t *testing.T) {
	s := newSite(t, productFields).unaided()
	html, data := product(1)
	s.teach(extractor.FromExample, html, data)
	s.mustDoubt(strings.Replace(html, "<main>", "<main><div>This model is no longer made.</div>", 1), "no longer made")
	s.mustReplay(strings.Replace(html, "</main>", "<p>A reader found it very sturdy.</p></main>", 1), data)
}

func TestASalePriceIsNoticedInAnyCurrency(t *testing.T) {
	for _, money := range []string{"CHF %s", "%s kr", "%s zł", "Rs. %s", "%s Kč", "SEK%s"} {
		t.Run(money, func(t *testing.T) {
			newSite(t, "price:number").run(24, 7, func(i int) (string, string) {
				usual, sale := f("%d.95", 80+i), ""
				now := usual
				if i >= 8 {
					now = f("%d.45", 70+i)
					sale = "<div><div><b>" + f(money, now) + "</b></div></div>"
				}
				return f("<h1>%s</h1><p class=price>%s</p>", name(i), f(money, usual)) + strings.Repeat("<p>Sturdy</p>", 50) + sale, f(`{"price":%s}`, now)
			})
		})
	}
}

func TestAChoiceThatNoFigureTellsIsAskedEveryTime(t *testing.T) {
	s := newWishingSite(t, "Who wrote the most recent review", "writer")
	r := rand.New(rand.NewPCG(3, 0))
	for i := range 20 {
		writers, ages := some(r, 3, people), []string{f("%d hours ago", 10+i), f("%d days ago", 2+i%5), f("%d months ago", 8-i%7)}
		order := shuffled(r, i >= 12, []int{0, 1, 2})
		html := each(3, func(k int) string { return f("<li><b>%s</b> <i>%s</i>", writers[order[k]], ages[order[k]]) }, "")
		s.visit("<ul>"+html+"</ul>", f(`{"writer":%q}`, writers[0]))
	}
}

func TestTheCheapestFewAreNotTakenForTheFirstFew(t *testing.T) {
	s := newWishingSite(t, "Die drei günstigsten", "[]name,price:number")
	r := rand.New(rand.NewPCG(4, 0))
	for i := range 30 {
		prices := sums(r, 6, 10, 400)
		order := shuffled(r, i >= 20, []int{0, 1, 2, 3, 4, 5})
		html := each(6, func(k int) string { return f("<li><b>%s</b> <i>$%s</i>", name(i+order[k]), prices[order[k]]) }, "")
		s.visit("<ul>"+html+"</ul>", items(3, func(k int) string { return f(`{"name":%q,"price":%s}`, name(i+k), prices[k]) }))
	}
	if len(s.samples) > 20 {
		t.Errorf("only %d of 30 pages were replayed", 30-len(s.samples))
	}
}

func TestALimitOnAFigureThatIsNoFieldIsObeyed(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	newWishingSite(t, "Dishes rated 4 or better", `{type: array, items: {type: string}}`).run(120, 14, func(i int) (string, string) {
		var kept []string
		html := each(6, func(k int) string {
			tenths := 40 + r.IntN(11)
			if i >= 10 && k > 0 && r.IntN(3) == 0 {
				tenths = 20 + r.IntN(20)
			} else {
				kept = append(kept, name(i+k))
			}
			return f("<li><b>%s</b> <i>%d.%d stars</i>", name(i+k), tenths/10, tenths%10)
		}, "")
		return "<ul>" + html + "</ul>", encode(kept)
	})
}

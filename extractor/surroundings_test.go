package extractor_test

import (
	"math/rand/v2"
	"slices"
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
		if !s.visit("<ul>"+html+"</ul>", f(`{"writer":%q}`, writers[0])) {
			t.Errorf("page %d was replayed, though no figure on it tells which review is the latest", i)
		}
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

func TestAChoiceWithAConditionIsNotTakenForThePlainOne(t *testing.T) {
	s := newWishingSite(t, "The lowest offer that is in stock", "price:number")
	r := rand.New(rand.NewPCG(6, 0))
	for i := range 40 {
		prices, gone := sums(r, 4, 10, 400), 3
		if i >= 12 && i%2 == 0 {
			gone = 0
		}
		order := shuffled(r, true, []int{0, 1, 2, 3})
		html := each(4, func(k int) string {
			return f("<tr><td class=p>$%s<td>%s", prices[order[k]], map[bool]string{true: "Sold out", false: "In stock"}[order[k] == gone])
		}, "")
		if asked := s.visit("<table>"+html+"</table>", f(`{"price":%s}`, prices[max(1-gone, 0)])); asked && i == 11 {
			t.Error("the plain choice was never learned")
		}
	}
}

func TestTheHighestVersionIsNotTheHighestFraction(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	newWishingSite(t, "The highest version", "version").run(60, 8, func(i int) (string, string) {
		minors := r.Perm(map[bool]int{false: 9, true: 16}[i >= 8])[:4]
		slices.SortFunc(minors, func(a, b int) int { return b - a })
		shown := shuffled(r, i >= 8, minors)
		return "<ul>" + each(4, func(k int) string { return f("<li>%d.%d", i+1, shown[k]) }, "") + "</ul>", f(`{"version":"%d.%d"}`, i+1, minors[0])
	})
}

func TestAFieldThatHasNeverBeenSeenIsLookedForInWhatIsNew(t *testing.T) {
	for where, format := range map[string][3]string{
		"a bullet":    {"<ul>%s</ul>", "<li>It is %s", "<li>Guaranteed for %s"},
		"a row":       {"<table>%s</table>", "<tr><th>%s<td>yes", "<tr><th>Garantie<td>%s"},
		"a paragraph": {"<p>%s</p>", "It is %s. ", "It is covered for %s. "},
	} {
		t.Run(where, func(t *testing.T) {
			r := rand.New(rand.NewPCG(8, 0))
			newSite(t, "name,warranty").run(100, 16, func(i int) (string, string) {
				traits := some(r, 3, strings.Fields("light strong plain round smooth dark tall"))
				html, value := each(3, func(k int) string { return f(format[1], traits[k]) }, ""), "null"
				if years := f("%d years", 2+i%4); i >= 40 && i%2 == 0 {
					html, value = html+f(format[2], years), f("%q", years)
				}
				return framed("<h1>" + name(i) + "</h1>" + f(format[0], html)), f(`{"name":%q,"warranty":%s}`, name(i), value)
			})
		})
	}
}

func TestAWordThatJoinsTwoItemsIsAskedAbout(t *testing.T) {
	s := newSite(t, `{type: array, items: {type: string}}`).unaided()
	s.teach(extractor.FromExample, "<p class=m>Material: cast iron", `["cast iron"]`)
	s.mustReplay("<p class=m>Material: oak", `["oak"]`)
	s.mustDoubt("<p class=m>Material: slate und oak", "an item may be several (und)")
}

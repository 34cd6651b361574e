package extractor_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/extractor"
)

// A web learns one task across sites, as a worker would, from a model that knows each page's values.
type web struct {
	*testing.T

	x            *extractor.Extractor
	recipe       *extractor.Recipe
	sites, asked int
	failed       []extractor.Evidence
}

func newWeb(t *testing.T, properties string) *web {
	t.Helper()
	return &web{T: t, x: newSite(t, `{"type":"object","properties":{`+properties+`}}`).x}
}

func (w *web) surface(html string) *extractor.Surface {
	return extractor.NewSurface(dom.Parse(fmt.Sprintf("https://site%d.example/p", w.sites), html))
}

func (w *web) values(data string) (values any) {
	w.Helper()
	decoder := json.NewDecoder(strings.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&values); err != nil {
		w.Fatal(err, data)
	}
	return values
}

func (w *web) teach(html, data string) {
	w.sites++
	lesson := extractor.Lesson{Site: fmt.Sprintf("https://site%d.example", w.sites), Page: w.surface(html), Data: w.values(data)}
	w.recipe, w.failed = w.x.LearnShared(w.recipe, lesson)
	w.asked++
}

// replays reports whether a page is read with no question, and fails the test if it is read wrongly.
func (w *web) replays(html, data string) (bool, *extractor.Doubt) {
	w.Helper()
	reading, doubt := w.x.ReplayShared(w.recipe, w.surface(html))
	if differences := w.x.Differences(w.values(data), reading.Data); doubt == nil && differences != nil {
		w.Errorf("read wrongly: %v\n%s", differences, html)
	}
	return doubt == nil, doubt
}

// visit reads n sites, and asks about those that are in doubt.
func (w *web) visit(n int, design func(i int) (html, data string)) {
	w.Helper()
	for i := range n {
		if ok, _ := w.replays(design(i)); !ok {
			w.teach(design(i))
		}
	}
}

func (w *web) wantAsked(most int) {
	w.Helper()
	if w.asked > most {
		w.Errorf("%d sites were asked about, want %d at most\n%s", w.asked, most, w.recipe)
	}
}

func (w *web) wantReplay(html, data string) {
	w.Helper()
	if ok, doubt := w.replays(html, data); !ok {
		w.Errorf("in doubt: %s\n%s", doubt, html)
	}
}

func (w *web) wantDoubts(pages map[string]string) {
	w.Helper()
	for what, html := range pages {
		if reading, doubt := w.x.ReplayShared(w.recipe, w.surface(html)); doubt == nil {
			w.Errorf("%s: replayed as %v", what, reading.Data)
		} else if said := doubt.String(); strings.ContainsAny(said, "\t") || strings.Contains(said, "%!") || said[0] == ':' {
			w.Errorf("%s: the doubt is not in words: %q", what, said)
		}
	}
}

// word is a made-up word, of which no two are alike.
func word(i int) string {
	syllables := strings.Fields("ba de fi go ku la me ni po ru sa te")
	return syllables[i%12] + syllables[i/12%12] + syllables[i/144%12] + syllables[i/1728%12]
}

// theme puts content in a frame that no other site has.
func theme(i int, data, content string) string {
	if data != "" {
		data = `<script type="application/ld+json">` + data + `</script>`
	}
	return fmt.Sprintf(`<title>%[1]s</title>%[2]s<nav class="n%[1]s"><ul><li><a href="/">Home</a><li><a href="/a">About</a></ul></nav>
		<div class="w%[1]s">%[3]s</div><footer>Made by %[1]s. Gift cards from $10.</footer>`, word(i), data, content)
}

const (
	aText     = `{"type":["string","null"]}`
	aList     = `{"type":"array","items":{"type":"string"}}`
	goodsType = `"name":` + aText + `,"price":{"type":["number","null"]}`
)

func productData(name, price string) string {
	return fmt.Sprintf(`{"@graph":[{"@type":"WebSite","name":"Shop"},{"@type":["Product"],"name":%q,"offers":{"price":%q}}]}`, name, price)
}

func goods(i int) (html, data string) {
	name, price := "Kettle "+word(i), fmt.Sprintf("%d.50", 1000+7*i)
	shown := []string{"$" + price[:1] + "," + price[1:], strings.Replace(price, ".", ",", 1) + " €", "CHF " + price}[i%3]
	content := fmt.Sprintf(`<h1>%s</h1><p class="p%s">%s</p><p>A kettle that boils.</p>`, name, word(i), shown)
	return theme(i, productData(name, price), content), fmt.Sprintf(`{"name":%q,"price":%s}`, name, price)
}

func TestSitesShareTheirDataAsFarAsThePageBearsItOut(t *testing.T) {
	w := newWeb(t, goodsType)
	w.visit(40, goods)
	w.wantAsked(3)
	page := func(content string) string { return theme(99, productData("Pan", "20"), content) }
	teaser := `<div class="card"><a href="/x"><img src="x.png"></a><h3>%s</h3><p>%s</p></div>`
	teasers := fmt.Sprintf("<div>"+teaser+teaser+"</div>", "Pan", "$20.00", "Pot", "$31.00")
	w.wantReplay(page(`<h1>Pan</h1><p>$20.00</p>`+teasers), `{"name":"Pan","price":20}`)
	w.wantDoubts(map[string]string{
		"data that is out of date":    page(`<h1>Pan</h1><p>$18.00</p>`),
		"a crossed-out price":         page(`<h1>Pan</h1><p><s>$20.00</s> $18.00</p>`),
		"a former price":              page(`<h1>Pan</h1><p>Was $20.00</p><p>$18.00</p>`),
		"a second price":              page(`<h1>Pan</h1><p>$20.00</p><p>$18.00</p>`),
		"a price by the month":        page(`<h1>Pan</h1><p><b>$20.00</b> a month</p>`),
		"a lowest price":              page(`<h1>Pan</h1><p>from <b>$20.00</b></p>`),
		"a teaser's price":            page(`<h1>Pan</h1><p>Call us</p>` + teasers),
		"an accessory's price":        page(`<h1>Pan</h1><p>Call us</p><h2>Lid</h2><p>$20.00</p>`),
		"a count":                     page(`<h1>Pan</h1><p>Call us</p><p>20</p>`),
		"a hidden price":              page(`<h1>Pan</h1><p hidden>$20.00</p>`),
		"a longer name":               page(`<h1>Pan Pro</h1><p>$20.00</p>`),
		"another product's page":      page(`<h1>Pot</h1><p>$20.00</p><p>Pan</p>`),
		"a notice":                    page(`<p role="alert">This offer has ended.</p><h1>Pan</h1><p>$20.00</p>`),
		"a point that may be a group": theme(99, productData("Pan", "1.299"), `<h1>Pan</h1><p>1.299 €</p>`),
		"nothing but the data":        page(``),
		"two products in the data":    theme(99, "["+productData("Pan", "20")+","+productData("Pot", "31")+"]", `<h1>Pan</h1><p>$20.00</p>`),
		"no data and unknown markup":  theme(99, "", `<h1>Pan</h1><p>$20.00</p>`),
	})
}

func tagged(tag string, items []string) string {
	return "<" + tag + ">" + strings.Join(items, "</"+tag+"><"+tag+">") + "</" + tag + ">"
}

func duties(i int) []string {
	return []string{"Plan the " + word(i), "Build the " + word(i+1), "Test the " + word(i+2), "Ship the " + word(i+3)}
}

func vacancy(title string, listed []string) string {
	list, _ := json.Marshal(listed)
	return fmt.Sprintf(`{"@type":"JobPosting","title":%q,"responsibilities":%s}`, title, list)
}

func TestAListFromOtherSitesIsWhole(t *testing.T) {
	w := newWeb(t, `"title":`+aText+`,"responsibilities":`+aList)
	w.visit(30, func(i int) (html, data string) {
		title, items := "Baker "+word(i), []string{"<ul>" + tagged("li", duties(i)) + "</ul>", tagged("p", duties(i))}[i%2]
		return theme(i, vacancy(title, duties(i)), fmt.Sprintf(`<h1>%s</h1><div class="d%s">%s</div>`, title, word(i), items)),
			vacancy(title, duties(i))
	})
	w.wantAsked(3)
	all := duties(50)
	page := func(listed []string, content string) string {
		return theme(99, vacancy("Cook", listed), "<h1>Cook</h1>"+content)
	}
	ul := func(items []string) string { return "<ul>" + tagged("li", items) + "</ul>" }
	w.wantReplay(page(all, ul(all)), vacancy("Cook", all))
	w.wantDoubts(map[string]string{
		"data that stops early":       page(all[:3], ul(all)),
		"data that starts late":       page(all[1:], ul(all)),
		"data that skips an item":     page([]string{all[0], all[2], all[3]}, ul(all)),
		"data with one item":          page(all[:1], ul(all)),
		"paragraphs that it lacks":    page(all[:3], "<div>"+tagged("p", all)+"</div>"),
		"a second group":              page(all[:2], ul(all[:2])+"<h2>Also</h2>"+ul(all[2:])),
		"a second group, wrapped":     page(all[:2], "<div>"+ul(all[:2])+"</div><div><h2>Also</h2>"+ul(all[2:])+"</div>"),
		"the rest behind a summary":   page(all[:2], ul(all[:2])+"<details><summary>More</summary>"+ul(all[2:])+"</details>"),
		"data with an item too many":  page(all, ul(all[:3])),
		"data in another order":       page([]string{all[1], all[0], all[2], all[3]}, ul(all)),
		"an item that says more":      page(all, ul([]string{all[0], "<b>Never</b> <span>" + all[1] + "</span>", all[2], all[3]})),
		"an item that is crossed out": page(all, ul([]string{all[0], "<s>" + all[1] + "</s>", all[2], all[3]})),
	})
}

const eventType = `"name":` + aText + `,"day":{"type":"string","format":"date"},"host":` + aText +
	`,"seats":{"enum":["Available","SoldOut"]},"acts":` + aList

// event is a plug-in's card, with no data. Every third has no host, and every fourth is sold out.
func event(i int) (html, data string) {
	name, host, hostValue := "Gig "+word(i), `<p class="evt-host">Host `+word(i)+`</p>`, `"Host `+word(i)+`"`
	if i%3 == 2 {
		host, hostValue = "", "null"
	}
	seats, seatsValue := "Tickets left", "Available"
	if i%4 == 3 {
		seats, seatsValue = "All gone", "SoldOut"
	}
	acts, _ := json.Marshal(duties(i))
	card := fmt.Sprintf(`<h1>Blog</h1><p>Our news.</p><div class="evt"><h2 class="evt-name">%s</h2><p class="evt-day">%d March 2031</p>%s
		<p class="evt-seats">%s</p><ul class="evt-acts">%s</ul></div>`, name, 1+i%28, host, seats, tagged("li", duties(i)))
	return theme(i, "", card),
		fmt.Sprintf(`{"name":%q,"day":"2031-03-%02d","host":%s,"seats":%q,"acts":%s}`, name, 1+i%28, hostValue, seatsValue, acts)
}

func TestSitesShareAPlugIn(t *testing.T) {
	w := newWeb(t, eventType)
	w.visit(80, event)
	w.wantAsked(22)
	for i := range 12 {
		w.wantReplay(event(100 + i))
	}
	changed := func(i int, old, now string) string {
		html, _ := event(i)
		if !strings.Contains(html, old) {
			t.Fatalf("no %q in %s", old, html)
		}
		return strings.Replace(html, old, now, 1)
	}
	first, _ := event(100)
	second, _ := event(112)
	w.wantDoubts(map[string]string{
		"a host in other markup":    changed(101, `<ul class="evt-acts">`, `<p class="by">Ann Lee</p><ul class="evt-acts">`),
		"a host outside the card":   changed(101, `Our news.`, `Host: Ann Lee`),
		"new words for the seats":   changed(100, "Tickets left", "Waiting list"),
		"a day or a month":          changed(100, "17 March 2031", "03/04/2031"),
		"a day that has been moved": changed(100, "17 March 2031", "<s>17 March 2031</s>"),
		"a second day":              changed(100, `<p class="evt-seats">`, `<p>Now on 19 March 2031</p><p class="evt-seats">`),
		"two cards":                 first + second,
	})
}

func TestALocatorThatFailsIsNamedAndTrustedNoMore(t *testing.T) {
	w := newWeb(t, eventType)
	w.visit(40, event)
	html, data := event(100)
	w.teach(html, strings.Replace(data, `"host":"Host `+word(100), `"host":"Our news.`, 1))
	if len(w.failed) != 1 || w.failed[0].Field != "host" || w.failed[0].Shared != ".evt-host" {
		t.Errorf("failed: %+v", w.failed)
	}
	next, _ := event(112)
	w.wantDoubts(map[string]string{"the next site": next})
}

func TestOneSiteOrOneRecordConfirmsNothing(t *testing.T) {
	w := newWeb(t, goodsType)
	for i := range 10 {
		w.sites = 0
		w.teach(goods(i))
	}
	for range 10 {
		w.teach(goods(20))
	}
	next, _ := goods(30)
	w.wantDoubts(map[string]string{"a third site": next})
	w.teach(goods(31))
	w.wantReplay(goods(30))
}

func TestASharedRecipeStaysSmallAndIsStoredWhole(t *testing.T) {
	w := newWeb(t, goodsType)
	random, sizes := rand.New(rand.NewPCG(1, 2)), []int{}
	for i := range 1200 {
		if w.teach(goods(random.IntN(1200))); i == 799 || i == 1199 {
			stored, err := json.Marshal(w.recipe)
			w.recipe = &extractor.Recipe{}
			if err != nil || json.Unmarshal(stored, w.recipe) != nil {
				t.Fatal("it cannot be stored", err)
			}
			sizes = append(sizes, len(stored))
		}
	}
	if sizes[1] > sizes[0]*11/10 || sizes[1] > 100<<10 {
		t.Errorf("its size went from %d to %d bytes", sizes[0], sizes[1])
	}
	w.wantReplay(goods(1201))
}

func TestTasksThatChooseOrListRecordsAreNotShared(t *testing.T) {
	for want, s := range map[bool][]*site{
		true:  {newSite(t, "name,price:number,tags[]")},
		false: {newSite(t, "[]name,price:number"), newWishingSite(t, "the cheapest offer", "name,price:number")},
	} {
		for i := range s {
			if s[i].x.Shareable() != want {
				t.Errorf("task %d: Shareable is not %t", i, want)
			}
		}
	}
}

func TestAListHasEndedWhereAnotherBegins(t *testing.T) {
	w := newWeb(t, `"tools":`+aList+`,"steps":`+aList)
	tools, steps := slices.Concat(duties(0), duties(10), duties(20)), duties(30)
	list := func(tag string, items []string) string {
		return "<" + tag + ">" + tagged("li", items) + "</" + tag + ">"
	}
	data, _ := json.Marshal(map[string][]string{"tools": tools, "steps": steps})
	for html, short := range map[string]bool{
		list("ul", tools) + list("ol", steps) + list("ul", duties(40)): false,
		list("ul", tools) + list("ul", duties(40)) + list("ol", steps): true,
	} {
		if got := w.x.Shortfall(dom.Parse("https://a.example/", html), w.values(string(data))); (got != nil) != short {
			t.Errorf("%+v in %s", got, html)
		}
	}
}

func TestANameFromTheDataMustBeTheOneThatThePageIntroduces(t *testing.T) {
	w := newWeb(t, `"headline":`+aText+`,"author":`+aText+`,"day":{"type":"string","format":"date"}`)
	article := func(i int, author, content string) string {
		const data = `{"@type":"NewsArticle","headline":"On %s","author":{"name":%q},"datePublished":"2031-03-04T23:00:00-05:00"}`
		return theme(i, fmt.Sprintf(data, word(i), author), "<h1>On "+word(i)+"</h1>"+content)
	}
	w.visit(40, func(i int) (html, data string) {
		author := "Ann " + word(i)
		byline := []string{"<p>By %s on 4 March 2031</p>", "<p>%s</p><p>03/04/2031</p>"}[i%2]
		return article(i, author, fmt.Sprintf(byline, author)),
			fmt.Sprintf(`{"headline":"On %s","author":%q,"day":"2031-03-04"}`, word(i), author)
	})
	w.wantAsked(5)
	w.wantDoubts(map[string]string{
		"a name that is not the byline's": article(99, "Bo Ek", "<p>By Al Ash</p><p>4 March 2031</p><p>Bo Ek</p>"),
		"a second author":                 article(99, "Bo Ek", "<p>By Bo Ek and Al Ash on 4 March 2031</p>"),
		"a photographer":                  article(99, "Bo Ek", "<p>4 March 2031</p><p>Photo: Bo Ek</p>"),
		"the day of an update":            article(99, "Bo Ek", "<p>Bo Ek</p><p>1 March 2031</p><p>Updated 4 March 2031</p>"),
	})
}

package skip

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
)

const (
	stats   = "https://cdn.stats.example/s.js"
	tracker = `(function(){var s=document.getElementsByTagName("script")[0];(window.dataLayer||[]).forEach(send)})()`
	markup  = `<nav class="menu"></nav><main id="shop"><h1>Kettle</h1><p><b class="price" data-cents="500">5</b><i class="slot"></i></main>`
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A shop is a site's pages as the browser would report them.
type shop struct {
	Proof

	code string
	// full and omitted, if set, change what page i's loads report.
	full    func(i int, l *Load)
	omitted func(i int, p *Page)
	now     time.Time
	batch   int64
}

func address(i int) string { return fmt.Sprint("https://www.shop.example/p/K", i) }

func (s *shop) fullLoad(i int) *Load {
	l := &Load{URL: address(i), Requests: []Request{
		{Kind: Script, Method: "GET", URL: "https://static.shop.example/app.js", Reply: []byte(`$(".price")`)},
		{Kind: Script, Method: "GET", URL: stats, Reply: []byte(s.code)},
		{Kind: Data, Method: "POST", URL: fmt.Sprint("https://in.stats.example/?", i), By: []string{stats}, Reply: []byte("ok")},
	}}
	if s.full != nil {
		s.full(i, l)
	}
	return l
}

func pageOf(i int, html string) *Page {
	p := &Page{Load: &Load{URL: address(i)}, Tree: dom.Parse(address(i), html), Fields: []string{"name", "cost"}}
	p.Elements = slices.AppendSeq(slices.Collect(p.Tree.Root().Find("h1")), p.Tree.Root().Find("b"))
	return p
}

// read takes page i through the step that is due, and reports whether it was read without the party.
func (s *shop) read(i int) (omitted bool, refuted *Refutation) {
	p, now := pageOf(i, markup), start.Add(s.now.Sub(time.Time{}))
	if s.omitted != nil {
		s.omitted(i, p)
	}
	switch step, plan := s.Next(address(i), s.batch, false, now); step {
	case Full:
		s.Saw()
	case Omit:
		return s.Doubt(plan, p) == "", nil
	case Survey, Compare:
		if refuted = s.Observe(s.fullLoad(i), s.batch, now); step == Compare {
			_, found := s.Compare(plan, s.fullLoad(i), p)
			refuted = refuted.With(found)
		}
	}
	return false, refuted
}

func (s *shop) count(from, to int) (omitted int) {
	for i := from; i < to; i++ {
		if ok, _ := s.read(i); ok {
			omitted++
		}
	}
	return omitted
}

func TestAPartyWithNoBearingIsLeftOut(t *testing.T) {
	s := &shop{code: tracker}
	if got := s.count(0, 118); got != 96 {
		t.Errorf("%d pages were read without it, want all but the first 18 and one in 25", got)
	}
	if _, plan := s.Next(address(0), 0, false, start); plan.String() != "stats.example" || !plan.Omits(stats) || len(plan.Scripts) != 1 {
		t.Errorf("the plan is %+v", plan)
	}
	if step, _ := s.Next(address(0), 0, true, start); step != Compare {
		t.Error("a closing audit does not repeat the proof")
	}
}

func wrapped(i int, p *Page) { *p = *pageOf(i, `<div class="on-sale offer wide"><div>`+markup) }

func TestStylesOfAPartysOwnHaveNoBearing(t *testing.T) {
	s := &shop{code: `css = ".chat b, #chat * {display:none} *{margin:0} @keyframes k{50%{opacity:0}}"; f(b, {display: b});` + tracker}
	if s.count(0, 40) == 0 {
		t.Error("it was kept")
	}
}

func TestAPageThatLacksAFieldIsLoadedInFullIfAPartyMayFillIt(t *testing.T) {
	opens := func(_ int, l *Load) { l.Requests = append(l.Requests, Request{Kind: Opening, By: []string{stats}}) }
	for s, want := range map[*shop]int{{code: tracker}: 10, {code: tracker, full: opens}: 5, {code: `slot.innerHTML = stars`}: 5} {
		s.omitted = func(i int, p *Page) {
			if p.Found = map[string]bool{"rating": i%2 == 0}; i%2 != 0 {
				p.Lacks = "rating"
			}
		}
		if got := s.count(0, 28); got != want {
			t.Errorf("%d pages were read without %q, want %d", got, s.code, want)
		}
	}
}

func TestNoProofStudiesPagesForEver(t *testing.T) {
	for name, c := range map[string]struct {
		change func(s *shop, i int)
		pages  int
	}{
		"the site drops the party": {func(s *shop, _ int) {
			s.full, s.batch = func(_ int, l *Load) { l.Requests = l.Requests[:1] }, 1
		}, 5},
		"each batch has one page": {func(s *shop, i int) { s.batch = int64(i) }, maxStudied},
	} {
		s := &shop{code: tracker}
		s.count(0, 20)
		for i := 20; i < 20+c.pages; i++ {
			c.change(s, i)
			s.read(i)
		}
		if step, _ := s.Next(address(0), s.batch+1, false, start); step != Full {
			t.Errorf("if %s, the step is still %v", name, step)
		}
	}
}

func TestAProvedPlanIsRefutedByWhatItsPagesWouldNotHaveShown(t *testing.T) {
	for name, change := range map[string]func(*Load, *Page){
		"other functions run":  func(l *Load, _ *Page) { l.Ran = map[string][]string{l.URL: {"onSale 40"}} },
		"a new name is missed": func(_ *Load, p *Page) { p.Missed = []string{"Sale"} },
	} {
		s := &shop{code: tracker}
		s.count(0, 20)
		full, omitted := s.fullLoad(20), pageOf(20, markup)
		change(full, omitted)
		if _, refuted := s.Compare(s.plan, full, omitted); refuted == nil || !refuted.ForGood || s.count(21, 60) > 0 {
			t.Errorf("if %s, the refutation is %+v", name, refuted)
		}
	}
}

func TestTwoRefutationsMakeOneThatCoversBoth(t *testing.T) {
	early, late, lasting := &Refutation{Since: start}, &Refutation{Since: start.Add(time.Hour)}, &Refutation{ForGood: true}
	for _, all := range []*Refutation{early.With(late).With(lasting), lasting.With(late).With(nil).With(early)} {
		if all.Since != start || !all.ForGood {
			t.Errorf("got %+v", all)
		}
	}
}

func TestAPartyThatCouldHaveABearingIsKept(t *testing.T) {
	adds := func(r func(i int) Request) func(int, *Load) {
		return func(i int, l *Load) {
			request := r(i)
			request.By = []string{stats}
			l.Requests = append(l.Requests, request)
		}
	}
	for name, s := range map[string]*shop{
		"names a class":       {code: `if (sale) document.querySelector('p > .price').remove()`},
		"names it bare":       {code: `getElementsByClassName("price")`},
		"names a part of it":  {code: "querySelector(`[class*=price]`)"},
		"names an attribute":  {code: `all("[data-cents]")`},
		"names what is above": {code: `byId("shop")`},
		"names an empty slot": {code: `$(".slot").text(sale)`},
		"hides it by a rule":  {code: `s.textContent = ".sale .price{display:none!important}"`},
		"does among others":   {code: `css = "a{top:0;}\n.sale [data-cents=\"5\"],\n.x {\n color:red; opacity:0 }"`},
		"hides its tag":       {code: `css = 'p > b:first-child { display: none; }'`},
		"hides anything":      {code: `css = 'p > * { display: none; }'`},
		"may link to styles":  {code: `if (sale) link.rel = "stylesheet"`},
		"links to styles": {full: adds(func(int) Request {
			return Request{Kind: Style, Method: "GET", URL: "https://css.example/", Reply: []byte(".sale .price {\n display: none;\n}")}
		})},
		"names a class far above":               {code: `var c = "on-sale"`, omitted: wrapped},
		"names two of them":                     {code: `getElementsByClassName("wide offer")`, omitted: wrapped},
		"asks a neighbour's":                    {code: `e.classList.contains("slot")`},
		"may give a field that no page has had": {omitted: func(_ int, p *Page) { p.Found = map[string]bool{"rating": false} }},
		"searches for a tag":                    {code: `document.querySelector("h1")`},
		"rewrites all text":                     {code: `document.createTreeWalker(document.body)`},
		"calls the page":                        {code: `onSale(1)`, omitted: func(_ int, p *Page) { p.Functions = []string{"onSale"} }},
		"sends it an event":                     {code: `new Event("sale")`, omitted: func(_ int, p *Page) { p.Events = []string{"sale"} }},
		"changes its data":                      {code: `item.cost = 1`, omitted: func(_ int, p *Page) { p.Objects = []string{"item"} }},
		"is looked for":                         {omitted: func(_ int, p *Page) { p.Missed = []string{"Stats"} }},
		"is missed":                             {omitted: func(_ int, p *Page) { p.Errors = []string{"$(...).sale is not a function"} }},
		"stands in the record": {omitted: func(i int, p *Page) {
			*p = *pageOf(i, strings.Replace(markup, "<p>", `<p><script src="`+stats+`"></script>`, 1))
		}},
		"has the page's code run": {full: func(i int, l *Load) { l.Ran = map[string][]string{address(i): {"ready 40"}} }},
		"differs by page":         {full: func(i int, l *Load) { l.Requests[1].Reply = fmt.Append(nil, "sale = ", i/11) }},
		"asks about the page": {full: adds(func(i int) Request {
			return Request{Kind: Data, Method: "GET", URL: fmt.Sprint("https://api.stats.example/sale/", i), Reply: []byte("{}")}
		})},
		"gets an answer": {full: adds(func(int) Request {
			return Request{Kind: Data, Method: "POST", URL: "https://api.stats.example/", Reply: []byte(`{"sale":null}`)}
		})},
		"loads a script that names it": {full: adds(func(int) Request {
			return Request{Kind: Script, Method: "GET", URL: "https://sales.example/s.js", Reply: []byte(`$(".price")`)}
		})},
		"may send messages": {
			full:    adds(func(int) Request { return Request{Kind: Opening} }),
			omitted: func(_ int, p *Page) { p.Events = []string{"message"} },
		},
	} {
		if s.code += ";" + tracker; s.count(0, 40) > 0 {
			t.Errorf("one that %s was left out", name)
		}
	}
}

func TestAPartyThatNeedsNoNameToFindAnElementIsKept(t *testing.T) {
	for code, kept := range map[string]bool{
		`document.body.children[1].firstChild.textContent = sale`: true,
		`top.nextElementSibling.remove()`:                         true,
		`document.elementFromPoint(90, 200).hidden = true`:        true,
		`new MutationObserver(change).observe(document, all)`:     true,
		`document.links[3].href = deal`:                           true,
		`document.querySelector(config.target)`:                   true,
		`document.getElementById("item-" + id)`:                   true,
		"document.querySelector(`#${id}`)":                        true,
		`document.querySelector("body > :nth-child(2)")`:          true,
		`document.querySelector(".menu + *")`:                     true,
		`document.getElementsByTagName("*")`:                      true,
		`q = document.querySelector.bind(document)`:               true,
		`$(".menu").next().text(sale)`:                            true,
		`document.body.classList.add(season)`:                     true,
		`var b = document.body; b.classList.add(season)`:          true,
		`chat.parentNode.classList.add(season)`:                   true,
		`document.querySelector('[id="' + id + '"]')`:             true,
		`document.querySelector('a[rel="x"] + *')`:                true,
		`$(config.target).text(sale)`:                             true,
		`$("#p-" + id).text(sale)`:                                true,
		`document[name](text)`:                                    true,
		`eval(atob(text))`:                                        true,

		`document.querySelector("#chat").textContent = "Hello"`:               false,
		`document.querySelector( 'script[src*=stats]' )`:                      false,
		`document.body.appendChild(document.createElement("aside"))`:          false,
		`Function("return this")(); navigator.sendBeacon(to, document.title)`: false,
	} {
		if s := (&shop{code: code + ";" + tracker}); (s.count(0, 40) == 0) != kept {
			t.Errorf("%s: kept is %t", code, !kept)
		}
	}
}

func TestAPageThatAScriptSinglesOutIsLoadedInFull(t *testing.T) {
	s := &shop{code: `sales = {K30: 1, "SKU-4711": 2}; all(".promo"); has("sold"); ` + tracker, omitted: func(i int, p *Page) {
		*p = *pageOf(i, markup+map[int]string{31: `<div class="promo"></div>`, 32: "<p>SKU-4711", 34: "<hr class=sold>"}[i])
		if i == 33 {
			p.Missed = []string{"sales"}
		}
	}}
	if before, singled, after := s.count(0, 30), s.count(30, 35), s.count(35, 41); before != 12 || singled != 0 || after != 6 {
		t.Errorf("%d, %d and %d pages were read without it, want 12, 0 and 6", before, singled, after)
	}
}

func TestTheNeededOneOfManyPartiesIsFound(t *testing.T) {
	s := &shop{code: tracker, full: func(_ int, l *Load) {
		for _, name := range []string{"ads", "chat", "library"} {
			l.Requests = append(l.Requests, Request{Kind: Script, URL: "https://" + name + ".example/", Reply: []byte(tracker)})
		}
	}}
	s.omitted = func(_ int, p *Page) {
		if s.plan != nil && slices.Contains(s.plan.Parties, "library.example") {
			p.Missed = []string{"React"}
		}
	}
	if s.count(0, 40) == 0 || s.plan.String() != "ads.example, chat.example, stats.example" {
		t.Errorf("the plan is %v", s.plan)
	}
}

func TestAChangedScriptVoidsTheProof(t *testing.T) {
	for name, c := range map[string]struct {
		batch  int64
		after  time.Duration
		atOnce bool
	}{
		"in the batch":         {0, renewAfter + time.Second, true},
		"in a batch beside it": {1, time.Second, true},
		"in one long after":    {1, time.Hour, false},
	} {
		s := &shop{code: tracker}
		s.count(0, 20)
		s.code, s.batch, s.now = `$(".price")`, c.batch, s.now.Add(c.after)
		omitted, refuted := s.read(20)
		if omitted || (refuted != nil) != c.atOnce || s.count(21, 60) > 0 || s.Overdue(1) != nil {
			t.Errorf("%s: omitted is %v, and the refutation %+v", name, omitted, refuted)
		}
		if refuted = refuted.With(s.Overdue(0)); refuted == nil || refuted.Since != start || s.Overdue(0) != nil {
			t.Errorf("%s: the first batch goes on, and its refutation is %+v", name, refuted)
		}
	}
}

func TestOtherValuesRefuteOnlyAProvedPlan(t *testing.T) {
	for pages, want := range map[int]bool{15: false, 20: true} {
		s := &shop{code: tracker}
		s.count(0, pages)
		if refuted := s.Differed(s.plan); (refuted != nil) != want || s.count(pages, 60) > 0 {
			t.Errorf("after %d pages the refutation is %+v", pages, refuted)
		}
	}
}

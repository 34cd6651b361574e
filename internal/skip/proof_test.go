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
			s.Compare(plan, s.fullLoad(i), p)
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
		"searches for a tag":  {code: `document.querySelector("h1")`},
		"rewrites all text":   {code: `document.createTreeWalker(document.body)`},
		"calls the page":      {code: `onSale(1)`, omitted: func(_ int, p *Page) { p.Functions = []string{"onSale"} }},
		"sends it an event":   {code: `new Event("sale")`, omitted: func(_ int, p *Page) { p.Events = []string{"sale"} }},
		"changes its data":    {code: `item.cost = 1`, omitted: func(_ int, p *Page) { p.Objects = []string{"item"} }},
		"is looked for":       {omitted: func(_ int, p *Page) { p.Missed = []string{"Stats"} }},
		"is missed":           {omitted: func(_ int, p *Page) { p.Errors = []string{"$(...).sale is not a function"} }},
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

func TestAPageThatAScriptSinglesOutIsLoadedInFull(t *testing.T) {
	s := &shop{code: `sales = {K30: 1, "SKU-4711": 2}; all(".promo"); ` + tracker, omitted: func(i int, p *Page) {
		*p = *pageOf(i, markup+map[int]string{31: `<div class="promo"></div>`, 32: "<p>SKU-4711"}[i])
		if i == 33 {
			p.Missed = []string{"sales"}
		}
	}}
	if before, singled, after := s.count(0, 30), s.count(30, 34), s.count(34, 40); before != 12 || singled != 0 || after != 6 {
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
	for batch, takenBack := range []bool{true, false} {
		s := &shop{code: tracker}
		s.count(0, 20)
		if s.code, s.batch = `$(".price")`, int64(batch); takenBack {
			s.now = s.now.Add(renewAfter + time.Second)
		}
		omitted, refuted := s.read(20)
		if omitted || (refuted != nil) != takenBack || takenBack && refuted.Since != start || s.count(21, 60) > 0 {
			t.Errorf("in batch %d: omitted is %v, and the refutation %+v", batch, omitted, refuted)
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

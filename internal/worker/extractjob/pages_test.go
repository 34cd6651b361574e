package extractjob_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
)

func TestPagesAreLearnedInTheBrowserAndReplayedOverHTTP(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	results := r.read(products, s.urls(0, 20)...)
	r.wantLast(results, "replay", "http")
	if r.calls() != 3 || s.renders.Load() != 3 {
		t.Errorf("%d model calls and %d renders, want 3 of each", r.calls(), s.renders.Load())
	}
	fields := r.explain(results[19]).Fields
	if price := fields[1]; price.Name != "price" || price.Element != "span.price" || price.Text != "$"+string(price.Value) || len(price.Locators) == 0 {
		t.Errorf("the evidence is %+v", fields)
	}
	if first := results[0]; first.ModelCalls != 1 || first.PromptTokens == 0 || r.explain(first).Asked == "" {
		t.Errorf("the first result does not say what it cost, or why: %+v", first)
	}
}

func TestValuesThatOnlyABrowserShows(t *testing.T) {
	r := newRig(t)
	other := r.serve(listing(4))
	for what, c := range map[string]struct {
		schema string
		page   design
	}{
		"nested shadow roots and slots": {products, func(i int) (string, string) {
			return f(`<x-card><span slot="name">%s</span></x-card><script>
const card = document.querySelector("x-card").attachShadow({mode: "closed"});
card.innerHTML = '<h1><slot name="name"></slot></h1><x-price></x-price>';
card.querySelector("x-price").attachShadow({mode: "open"}).innerHTML = '<b class="price">$' + %q + '</b>'</script>`, name(i), price(i)), values(i)
		}},
		"a frame from another origin": {listings, func(i int) (string, string) {
			return f(`<h1>Our range</h1><iframe src=%q></iframe>`, other.url(i)), items(i, 0, 4)
		}},
		"a frame from the same origin": {listings, func(i int) (string, string) {
			if i >= 100 {
				return listing(4)(i - 100)
			}
			return f(`<h1>Our range</h1><iframe src="/%d"></iframe>`, 100+i), items(i, 0, 4)
		}},
	} {
		asked := r.calls()
		r.wantLast(r.read(c.schema, r.serve(c.page).urls(0, 5)...), "replay", "browser")
		if prompt := r.model.Requests()[asked].User; strings.Count(prompt, price(0)) != 1 {
			t.Errorf("%s: the price is not shown once:\n%s", what, prompt)
		}
	}
}

func TestAHiddenPriceAndAPlaceholderImageAreNotStored(t *testing.T) {
	r := newRig(t)
	var s *site
	s = r.serve(func(i int) (string, string) {
		html := f(`<style>.stale {display: none}</style><h1>%s</h1><p class="price stale">$1.99</p><p class="price">$%s</p>
<div style="height: 4000px"></div><img class="photo" width="80" height="80" alt="Photo" src="data:," data-later="/photos/%d.jpg"><script>
new IntersectionObserver(([{target, isIntersecting}]) => { if (isIntersecting) target.src = target.dataset.later }).observe(document.querySelector("img"))</script>`, name(i), price(i), i)
		return html, f(`{"price":%s,"image":"%s/photos/%d.jpg"}`, price(i), s.origin, i)
	})
	results := r.read("scroll: true\nschema: {type: object, properties: {price: {type: number}, image: {type: string, format: uri}}}", s.urls(0, 4)...)
	r.wantLast(results, "replay", "browser")
	if prompt := r.model.Requests()[0].User; strings.Contains(prompt, "1.99") || !strings.Contains(prompt, "/photos/0.jpg") {
		t.Errorf("the model was shown:\n%s", prompt)
	}
}

func TestLongLinksAreStoredWhole(t *testing.T) {
	r := newRig(t)
	link := func(page, i int) string {
		return f("/go?item=%d-%d&%s", page, i, strings.Repeat("utm_x=a%2Fb&", 150)+"end=1")
	}
	var s *site
	s = r.serve(func(page int) (string, string) {
		return "<ul>" + each(3, func(i int) string { return f(`<li><a href=%q>%s</a>`, link(page, i), name(i)) }, "") + "</ul>",
			"[" + each(3, func(i int) string { return f("%q", s.origin+link(page, i)) }, ",") + "]"
	})
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if q.Line("Note") == "" {
			data = strings.ReplaceAll(data, "&end=1", "")
		}
		return found(data)
	})
	r.wantLast(r.read("schema: {type: array, items: {type: string, format: uri}}"+noBrowser, s.urls(0, 6)...), "replay", "http")
}

func TestARecipeGoesBackToTheBrowserWhenAScriptTakesOver(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	r.wantLast(r.read(products, s.urls(0, 5)...), "replay", "http")
	s.redesign(func(i int) (string, string) {
		html, data := product(i)
		return strings.Replace(html, price(i), price(i+1), 1) + f(`<script>document.querySelector(".price").textContent = "$" + %d / 100</script>`, cents(i)), data
	})
	r.wantLast(r.read(products, s.urls(5, 9)...), "replay", "browser")
	r.wantCalls(3)
}

func cents(i int) int { return (5+i*131%900)*100 + i%10*10 + 1 + i%9 }

func TestPagesWithNoRecordFailWithTheirReasonAndCostOneQuestionAKind(t *testing.T) {
	r := newRig(t)
	s := r.serve(func(i int) (string, string) {
		switch {
		case i < 4:
			return product(i)
		case i%2 == 0:
			return `<h1>Sign in to continue</h1><form><input type="password"></form>`, "null"
		}
		return f(`<h1>Checking your browser</h1><p>Request %d</p>`, i), "null"
	})
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		for words, why := range map[string]string{"Sign in": "login", "Checking": "bot_check"} {
			if strings.Contains(q.User, words) {
				return llmtest.JSON(map[string]any{"found": false, "why": why})
			}
		}
		return found(data)
	})
	results := r.read(products+noBrowser, append(s.urls(0, 14), s.origin+"/gone")...)
	r.wantFailure(results[12], fault.LoginWall, "Sign in to continue")
	r.wantFailure(results[13], fault.Blocked, "Checking your browser")
	r.wantFailure(results[14], fault.NotFound, "404")
	r.wantCalls(5)
}

func TestLaterVisitsToOnePageConfirmItsRecipe(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	for run := range 30 {
		s.redesign(func(int) (string, string) {
			html, data := product(0)
			return strings.Replace(html, price(0), price(run/4), 1), strings.Replace(data, price(0), price(run/4), 1)
		})
		r.read(products, s.url(0))
	}
	r.wantCalls(5)
}

func TestSitesWithOnePageEachCostOneCallAndNoRender(t *testing.T) {
	r := newRig(t)
	var urls []string
	for i := range 6 {
		urls = append(urls, r.serve(func(int) (string, string) {
			return f(`<address>%d Mill Lane<br>Leeds</address><p>Write to info [at] shop%d [dot] example</p>`, i+1, i),
				f(`{"address":"%d Mill Lane, Leeds","email":"info@shop%d.example"}`, i+1, i)
		}).url(0))
	}
	shell := r.serve(func(int) (string, string) {
		return `<p></p><script>document.querySelector("p").innerText = "7 High Street, " + "York"</script>`, `{"address":"7 High Street, York","email":null}`
	})
	results := r.read(`schema: {type: object, properties: {address: {type: string}, email: {type: [string, "null"]}}}`, append(urls, shell.url(0))...)
	r.wantLast(results[:6], "model", "http")
	r.wantLast(results, "model", "browser")
	r.wantCalls(7)
}

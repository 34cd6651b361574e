package crawl

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/task"
)

func TestWhichControlIsNext(t *testing.T) {
	for html, words := range map[string]string{
		`<button id=it class="disabled:opacity-50">Next page</button>`:                                            "the next page",
		`<button>Products</button><a id=it href="javascript:go(2)">Weiter »</a>`:                                  "The link to the next page of products",
		`<button>Next</button><input id=it type=button value=Onward>`:                                             "the Onward button",
		`<span id=it role=button>Earlier</span>`:                                                                  `The "Earlier" link`,
		`<ul class=pagination><li><button id=it aria-label="Go to next page"></button></ul><button>Next</button>`: "the next page",
		`<div class=swiper><button>Next</button></div><button id=it>›</button>`:                                   "the next page",
		`<button>Next</button><ul class=pager><li>1<li class=disabled><a href=#>Next</a></ul>`:                    "the next page",
		`<button>Next day delivery</button><a href=/2>Next</a><button hidden>Next</button>`:                       "the next page",
	} {
		v := &visit{Crawler: &Crawler{Crawl: &task.Crawl{Next: &task.NextLink{Instruction: words}}, labels: labelsIn(words)}}
		if n := v.nextButton(dom.Parse(home, html), false); n.OK() != strings.Contains(html, "id=it") || n.OK() && n.Attr("id") != "it" {
			t.Errorf("%s: found one: %t", html, n.OK())
		}
	}
}

func TestOnlyRequestsThatReadFollowAPress(t *testing.T) {
	g := &readOnly{inScope: func(u *url.URL) bool { return u.Host == "a.example" }}
	send := func(line string) (sent bool) {
		parts := append(strings.SplitN(line, " ", 3), "")
		r := httptest.NewRequest(parts[0], home+parts[1], strings.NewReader(parts[2]))
		_, _ = g.intercept(r, func(r *http.Request) (*http.Response, error) { //nolint:bodyclose // it has none
			body, _ := io.ReadAll(r.Body)
			sent = string(body) == parts[2]
			return &http.Response{StatusCode: http.StatusOK}, nil
		})
		return sent
	}
	if !send(`POST /api {"do":"list","page":1}`) || !send(`POST /steps {"step":1}`) {
		t.Fatal("the page could not load")
	}
	for line, want := range map[string]string{
		`GET /list?page=2`:                             "sent",
		`POST /api {"do":"list","page":2}`:             "sent",
		`POST /graphql {"query":"{ items { name } }"}`: "sent",
		`POST /graphql {"query":"mutation { next }"}`:  "held",
		`POST /api {"do":"clear","page":2}`:            "held",
		`POST /api {"do":"list","page":1}`:             "held",
		`POST /steps {"step":2}`:                       "held",
		`DELETE /items/1`:                              "held",
		`GET /items/1/approve`:                         "held",
		`POST /analytics {}`:                           "dropped",
	} {
		g.press()
		if sent := send(line); sent != (want == "sent") || (g.report().held != "") != (want == "held") {
			t.Errorf("%s: sent %t, %+v; want %s", line, sent, g.report(), want)
		}
	}
}

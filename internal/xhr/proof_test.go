package xhr_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/dom"
	"github.com/rote/rote/internal/xhr"
	"github.com/rote/rote/task"
)

var f = fmt.Sprintf

const origin = "https://shop.example"

// A visit is a page with what its script asks for, and the record that it draws.
type visit struct {
	path, html string
	exchanges  []xhr.Exchange
	// beyond are answers that the script has no need of.
	beyond  []xhr.Exchange
	session map[string]string
	record  string
	// days have passed since the first visit.
	days int
}

func get(url, reply string) xhr.Exchange {
	if strings.HasPrefix(url, "/") {
		url = origin + url
	}
	return xhr.Exchange{Request: xhr.Request{Method: "GET", URL: url}, Reply: []byte(reply), Reads: true}
}

// item is the usual visit: /p/N asks for /api/N.
func item(n int, reply, record string) visit {
	return visit{path: f("/p/%d", n), exchanges: []xhr.Exchange{get(f("/api/%d", n), reply)}, record: record}
}

func name(n int) string {
	return []string{"Alder", "Birch", "Cedar", "Larch", "Maple", "Rowan", "Walnut"}[n%7] + " " +
		[]string{"Kettle", "Lantern", "Compass", "Whisk", "Tripod", "Satchel", "Hammock", "Skillet", "Ladle"}[n%9]
}

func cents(n int) int { return 1001 + rand.New(rand.NewPCG(uint64(n), 1)).IntN(80000) }

func price(n int) string { return f("%d.%02d", cents(n)/100, cents(n)%100) }

func product(n int) string { return f(`{"name":%q,"price":%s}`, name(n), price(n)) }

func decode(t *testing.T, text string) (v any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

// run reads pages as a worker does, fails on a wrong record, and returns how many pages it had to render.
func run(t *testing.T, fields string, pages int, site func(n int) visit) (renders int, proof *xhr.Proof) {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte("schema: {type: object, properties: {"+fields+"}}"))
	if err != nil {
		t.Fatal(err)
	}
	shape, now := parsed.Shape(), time.Date(2026, 5, 1, 12, 0, 0, 0, time.FixedZone("", 2*3600))
	var doubts []string
	for n := 100; n < 100+pages; n++ {
		v := site(n)
		html := dom.Parse(origin+v.path, `<div id=app></div><script src=/app.js></script>`+v.html)
		page, want := xhr.Page{HTML: html, Now: now.AddDate(0, 0, v.days), Session: v.session, SignedIn: v.session != nil}, decode(t, v.record)
		if proof != nil && proof.Ready {
			got, err := proof.Read(shape, &page, v.send)
			if err == nil && !xhr.Same(got.Data, want) {
				t.Fatalf("page %d gave %v, want %v", n, got.Data, want)
			} else if err == nil {
				continue
			}
			doubts = append(doubts, err.Error())
		}
		if renders++; !proof.Stalled(now) {
			sample := &xhr.Sample{Page: page, Exchanges: v.exchanges, Data: want}
			if proof = proof.With(shape, sample); !proof.Ready && proof.Covers(shape, sample) {
				if got, err := proof.Read(shape, &page, v.send); err == nil && xhr.Same(got.Data, want) {
					proof = proof.Confirmed()
				} else {
					doubts, proof = append(doubts, f("not confirmed: %v", err)), proof.Failed(now)
				}
			}
		}
	}
	t.Logf("%d renders; %.1500q", renders, strings.Join(doubts, "; "))
	return renders, proof
}

func (v visit) send(r xhr.Request, _ bool) ([]byte, error) {
	for _, e := range append(v.exchanges, v.beyond...) {
		if e.Method != r.Method || e.URL != r.URL || e.Body != r.Body {
			continue
		}
		if !e.Reads {
			return nil, errors.New("a request that may change something was made")
		}
		if e.Header.Get("Authorization") != r.Header.Get("Authorization") {
			return nil, xhr.Doubt("401")
		}
		return e.Reply, nil
	}
	return nil, nil
}

const (
	namePrice = `name: {type: string}, price: {type: number}`
	list      = `items: {type: array, items: {type: object, properties: {` + namePrice + `}}}`
)

func join(from, to int, item func(int) string) string {
	var items []string
	for i := from; i < to; i++ {
		items = append(items, item(i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func entry(n int) string { return f(`{"id":"k%d","title":%q,"cents":%d}`, n, name(n), cents(n)) }

// lazy is a list of some length that comes ten at a time. part gives the request and the reply for each.
func lazy(n int, part func(at, total int, items string) xhr.Exchange) visit {
	total, first := 5+n*7%43, 100*n
	v := visit{path: f("/c/%d", n), record: `{"items":` + join(first, first+total, product) + `}`}
	at := 0
	for ; at < total; at += 10 {
		v.exchanges = append(v.exchanges, part(at, total, join(first+at, first+min(at+10, total), entry)))
	}
	v.beyond = []xhr.Exchange{part(at, total, "[]"), part(total, total, "[]")}
	return v
}

func TestPagesAreReadFromTheirRequests(t *testing.T) {
	for what, c := range map[string]struct {
		fields  string
		renders int
		site    func(n int) visit
	}{
		"a price in cents beside a list price that is the same at first": {namePrice, 8, func(n int) visit {
			was := cents(n) + 500*min(n/120*(n%2), 1)
			return item(n, f(`{"item":{"title":%q,"cents":%d,"list":%d},"related":[%s]}`, name(n), cents(n), was, entry(n+1)), product(n))
		}},
		"a sale price that appears later": {namePrice, 12, func(n int) visit {
			if n > 130 && n%5 == 0 {
				return item(n, f(`{"title":%q,"price":999.5,"sale":%s}`, name(n), price(n)), product(n))
			}
			return item(n, f(`{"title":%q,"price":%s,"sale":null}`, name(n), price(n)), product(n))
		}},
		"the lower of two prices": {namePrice, 12, func(n int) visit {
			a, b := price(n), "950"
			if n > 130 && n%3 == 0 {
				a, b = b, a
			}
			return item(n, f(`{"title":%q,"own":%s,"member":%s}`, name(n), a, b), product(n))
		}},
		"the selected variant, which is the first at first": {namePrice, 14, func(n int) visit {
			variants := []string{f(`{"on":true,"price":%s}`, price(n)), f(`{"on":false,"price":%s}`, price(n+1000))}
			if n > 140 && n%2 == 0 {
				variants[0], variants[1] = variants[1], variants[0]
			}
			return item(n, f(`{"title":%q,"variants":[%s]}`, name(n), strings.Join(variants, ",")), product(n))
		}},
		"in stock by a count that is never zero at first": {namePrice + `, in_stock: {type: boolean}`, 45, func(n int) visit {
			stock := 150 + n
			if n > 130 && n%4 == 0 {
				stock = 0
			}
			return item(n, f(`{"title":%q,"price":%s,"stock":%d}`, name(n), price(n), stock),
				f(`{"name":%q,"price":%s,"in_stock":%t}`, name(n), price(n), stock > 0))
		}},
		"texts, links and dates that a script puts together": {
			`name: {type: string}, url: {type: string}, day: {type: string}, note: {type: [string, "null"]}`, 16, func(n int) visit {
				at := time.Date(2025, 1, n, n%24, 5, 0, 0, time.UTC)
				brand, model, _ := strings.Cut(name(n), " ")
				note, shown := "null", "null"
				if n%6 == 0 {
					note, shown = f(`"<b>Oiled</b> &amp; waxed %d times"`, n), f(`"Oiled & waxed %d times"`, n)
				}
				return item(n, f(`{"brand":%q,"model":%q,"sku":"K%d","at":%d,"note":%s}`, brand, model, 7*n, at.UnixMilli(), note),
					f(`{"name":%q,"url":"%s/item/K%d.html","day":%q,"note":%s}`, name(n), origin, 7*n,
						at.Add(2*time.Hour).Format(time.DateOnly), shown))
			}},
		"a query whose id is in the HTML, and a second request that the first one names": {namePrice, 5, func(n int) visit {
			query := get("/graphql", f(`{"data":{"product":{"title":%q,"offer":"o%d"}}}`, name(n), 3*n))
			query.Method, query.Body = "POST", f(`{"query":"query P($id: ID!) { product(id: $id) { title } }","variables":{"id":%d}}`, 17*n)
			return visit{
				path: "/p/" + strings.ReplaceAll(name(n), " ", "-"), html: f(`<main data-product="%d"></main>`, 17*n), record: product(n),
				exchanges: []xhr.Exchange{query, get(f("/offers?id=o%d&lang=en", 3*n), f(`{"amount":"%s"}`, price(n)))},
			}
		}},
		"a dictionary whose keys are new on every page": {namePrice, 6, func(n int) visit {
			return item(n, f(`{"title":%q,"price":%s,"needs":{"a":1,%q:"yes"}}`, name(n), price(n), name(n)), product(n))
		}},
		"a brand that repeats among the first pages": {`brand: {type: string}, price: {type: number}`, 5, func(n int) visit {
			brand := name(n / 10 % 6)
			return item(n, f(`{"maker":%q,"price":%s}`, brand, price(n)), f(`{"brand":%q,"price":%s}`, brand, price(n)))
		}},
		"a serial number beside a constant": {`id: {type: integer}, currency: {type: string}`, 25, func(n int) visit {
			return item(n, f(`{"id":%d}`, 7*n), f(`{"id":%d,"currency":"USD"}`, 7*n))
		}},
		"a list with a cursor": {list, 14, func(n int) visit {
			return lazy(n, func(at, total int, items string) xhr.Exchange {
				url, next := f("/api/list?c=%d", n), "null"
				if at > 0 {
					url += f("&after=x%dy", at*n)
				}
				if at+10 < total {
					next = f(`"x%dy"`, (at+10)*n)
				}
				return get(url, f(`{"results":%s,"next":%s}`, items, next))
			})
		}},
		"a list with page numbers and no sign of its end": {list, 14, func(n int) visit {
			return lazy(n, func(at, _ int, items string) xhr.Exchange {
				return get(f("/api/%d/items?page=%d", n, (at+9)/10+1), items)
			})
		}},
		"a list with an offset and a total": {list, 14, func(n int) visit {
			return lazy(n, func(at, total int, items string) xhr.Exchange {
				return get(f("/api/list?c=%d&offset=%d&limit=10", n, at), f(`{"hits":%s,"meta":{"total":%d}}`, items, total))
			})
		}},
	} {
		t.Run(what, func(t *testing.T) {
			if renders, _ := run(t, c.fields, 200, c.site); renders > c.renders {
				t.Errorf("%d of 200 pages were rendered, want %d at most", renders, c.renders)
			}
		})
	}
}

// Each of these sites is plain at first. Its later pages may be rendered for ever, but none may be misread.
func TestWhatAScriptDoesLaterIsNeverMisread(t *testing.T) {
	plain := func(n int, more string) string { return f(`{"title":%q,"cents":%d%s}`, name(n), cents(n), more) }
	other := func(n int) string { return f(`{"name":%q,"price":0.5}`, name(n)) }
	for what, c := range map[string]struct {
		fields       string
		early, later func(n int) visit
	}{
		"another currency": {namePrice,
			func(n int) visit { return item(n, plain(n, `,"currency":"USD"`), product(n)) },
			func(n int) visit { return item(n, plain(n, `,"currency":"JPY"`), other(n)) }},
		"a new key": {namePrice,
			func(n int) visit { return item(n, plain(n, ""), product(n)) },
			func(n int) visit { return item(n, plain(n, `,"discount":0.2`), other(n)) }},
		"a sale that has begun": {namePrice,
			func(n int) visit { return item(n, plain(n, f(`,"from":"2027-01-%02d"`, 1+n%28)), product(n)) },
			func(n int) visit { return item(n, plain(n, f(`,"from":"2026-01-%02d"`, 1+n%28)), other(n)) }},
		"a second request that was empty": {namePrice,
			func(n int) visit {
				v := item(n, plain(n, ""), product(n))
				v.exchanges = append(v.exchanges, get(f("/deals/%d", n), `[]`))
				return v
			},
			func(n int) visit {
				v := item(n, plain(n, ""), other(n))
				v.exchanges = append(v.exchanges, get(f("/deals/%d", n), `[{"off":20}]`))
				return v
			}},
		"a second request that found nothing": {namePrice,
			func(n int) visit {
				v := item(n, plain(n, ""), product(n))
				v.exchanges = append(v.exchanges, xhr.Exchange{Request: get(f("/deals/%d", n), "").Request, Empty: true, Reads: true})
				return v
			},
			func(n int) visit {
				v := item(n, plain(n, ""), other(n))
				v.exchanges = append(v.exchanges, get(f("/deals/%d", n), `{"off":20}`))
				return v
			}},
		"a switch in the HTML": {namePrice,
			func(n int) visit {
				v := item(n, plain(n, ""), product(n))
				v.html = `<body data-tax="off">`
				return v
			},
			func(n int) visit {
				v := item(n, plain(n, ""), other(n))
				v.html = `<body data-tax="on">`
				return v
			}},
		"a number in a script": {namePrice,
			func(n int) visit {
				v := item(n, plain(n, ""), product(n))
				v.html = `<script>show(cents / 100)</script>`
				return v
			},
			func(n int) visit {
				v := item(n, plain(n, ""), other(n))
				v.html = `<script>show(cents / 120)</script>`
				return v
			}},
		"a parameter of the address": {namePrice,
			func(n int) visit { return item(n, plain(n, ""), product(n)) },
			func(n int) visit {
				v := item(n, plain(n, ""), other(n))
				v.path += "?pack=sample"
				return v
			}},
		"a notice when few are left": {`name: {type: string}, notice: {type: [string, "null"]}`,
			func(n int) visit { return item(n, plain(n, f(`,"left":%d`, n)), f(`{"name":%q}`, name(n))) },
			func(n int) visit { return item(n, plain(n, `,"left":3`), f(`{"name":%q,"notice":"Hurry"}`, name(n))) }},
		"a list that shows its first ten": {list,
			func(n int) visit { return item(n, join(n, n+4, entry), `{"items":`+join(n, n+4, product)+`}`) },
			func(n int) visit { return item(n, join(n, n+12, entry), `{"items":`+join(n, n+10, product)+`}`) }},
	} {
		t.Run(what, func(t *testing.T) {
			if renders, _ := run(t, c.fields, 30, c.early); renders > 6 {
				t.Errorf("%d of the early pages were rendered, want 6 at most", renders)
			}
			run(t, c.fields, 80, func(n int) visit {
				if n >= 130 && n%2 == 0 {
					return c.later(n)
				}
				return c.early(n)
			})
		})
	}
}

func TestAValueThatMayComeFromARequestThatIsNotMadeStaysInTheBrowser(t *testing.T) {
	renders, _ := run(t, namePrice+`, stock: {type: string}`, 40, func(n int) visit {
		stock := map[bool]string{true: "In stock", false: "Sold out"}[n < 130]
		v := item(n, f(`{"title":%q,"price":%s}`, name(n), price(n)), f(`{"name":%q,"price":%s,"stock":%q}`, name(n), price(n), stock))
		post := get("/reserve", f(`{"available":%t}`, n < 130))
		post.Method, post.Reads = "POST", false
		v.exchanges = append(v.exchanges, post)
		return v
	})
	if renders != 40 {
		t.Errorf("%d of 40 pages were rendered", renders)
	}
}

func TestWhatTheSamplesCannotProveIsNeverMisread(t *testing.T) {
	plain := func(n int) string { return f(`{"title":%q,"price":%s}`, name(n), price(n)) }
	t.Run("a request that only some pages make", func(t *testing.T) {
		run(t, namePrice+`, rating: {type: [number, "null"]}`, 40, func(n int) visit {
			if n != 100 && n < 120 {
				return item(n, plain(n), product(n))
			}
			v := item(n, plain(n), f(`{"name":%q,"price":%s,"rating":4.5}`, name(n), price(n)))
			v.exchanges = append(v.exchanges, get(f("/reviews/%d", n), `{"rating":4.5}`))
			return v
		})
	})
	t.Run("a request about the page that must not be made", func(t *testing.T) {
		run(t, namePrice, 40, func(n int) visit {
			v, post := item(n, plain(n), product(n)), get("/promotions", `{"discounts":[]}`)
			if n >= 120 {
				v.record, post.Reply = f(`{"name":%q,"price":1}`, name(n)), []byte(`{"discounts":[99]}`)
			}
			post.Method, post.Body, post.Reads = "POST", f(`{"item":%d}`, n), false
			v.exchanges = append(v.exchanges, post)
			return v
		})
	})
	t.Run("a request about the page that cannot be made", func(t *testing.T) {
		run(t, namePrice, 40, func(n int) visit {
			v, deals := item(n, plain(n), product(n)), get(f("/deals/%d?r=0.%d", n, cents(7*n)), `{"discounts":[]}`)
			if n >= 120 {
				v.record, deals.Reply = f(`{"name":%q,"price":1}`, name(n)), []byte(`{"discounts":[99]}`)
			}
			v.exchanges = append(v.exchanges, deals)
			return v
		})
	})
	t.Run("a flag that hangs on the price", func(t *testing.T) {
		site := func(n int) visit {
			shown := price(n)
			if n >= 170 && n%2 == 0 {
				shown = "4.99"
			}
			return item(n, f(`{"title":%q,"price":%s}`, name(n), shown),
				f(`{"name":%q,"price":%s,"ships_free":%t}`, name(n), shown, shown != "4.99"))
		}
		const fields = namePrice + `, ships_free: {type: boolean}`
		if renders, _ := run(t, fields, 70, site); renders > 20 {
			t.Errorf("%d of 70 pages were rendered", renders)
		}
		run(t, fields, 90, site)
	})
	for _, date := range []string{"2026-05-0%d", "2026050%d", "5.%d.26", "17776%d0000"} {
		t.Run("today's date as "+date, func(t *testing.T) {
			renders, _ := run(t, namePrice, 40, func(n int) visit {
				days, rates := n/120, func(day int) xhr.Exchange { return get(f("/api/%d?on="+date, n, day+1), plain(n+50*day)) }
				return visit{path: f("/p/%d", n), exchanges: []xhr.Exchange{rates(days)}, beyond: []xhr.Exchange{rates(0)},
					record: product(n + 50*days), days: days}
			})
			if renders > 12 {
				t.Errorf("%d of 40 pages were rendered", renders)
			}
		})
	}
	t.Run("a version that looks like a date", func(t *testing.T) {
		renders, _ := run(t, namePrice, 40, func(n int) visit {
			return visit{path: f("/p/%d", n), exchanges: []xhr.Exchange{get(f("/api/2026-01/%d", n), plain(n))},
				record: product(n), days: n / 120}
		})
		if renders > 6 {
			t.Errorf("%d of 40 pages were rendered", renders)
		}
	})
	t.Run("a key of a dictionary that a flag hangs on", func(t *testing.T) {
		run(t, namePrice+`, pool: {type: boolean}`, 40, func(n int) visit {
			key := map[bool]string{false: name(n), true: "pool"}[n >= 130]
			return item(n, f(`{"title":%q,"price":%s,"has":{%q:true}}`, name(n), price(n), key),
				f(`{"name":%q,"price":%s,"pool":%t}`, name(n), price(n), n >= 130))
		})
	})
	t.Run("a cursor that a script works out", func(t *testing.T) {
		run(t, list, 40, func(n int) visit {
			v := item(n, join(n, n+4, entry), `{"items":`+join(n, n+4, product)+`}`)
			if n == 100 || n >= 120 {
				v.exchanges = append(v.exchanges, get(f("/api/%d?after=q%dz", n, 977*n), join(n+4, n+6, entry)))
				v.record = `{"items":` + join(n, n+6, product) + `}`
			}
			return v
		})
	})
}

func TestATokenIsTakenFromTheSessionAndNeverStored(t *testing.T) {
	renders, proof := run(t, namePrice, 40, func(n int) visit {
		token := f("s3cr3t7ab%dcd", n/120)
		v := item(n, f(`{"title":%q,"price":%s}`, name(n), price(n)), product(n))
		v.session = map[string]string{"stored auth": f(`[{"token":%q,"refresh":"s3cr3t"}]`, token)}
		v.html = "<p>7</p>"
		v.exchanges[0].Header = http.Header{"Authorization": {"Bearer " + token}}
		return v
	})
	stored, err := json.Marshal(proof)
	if err != nil || renders > 3 || bytes.Contains(stored, []byte("s3cr3t")) {
		t.Errorf("%d renders, want 3; the proof is %s, %v", renders, stored, err)
	}
}

func TestAPagesValueCannotChangeTheRequest(t *testing.T) {
	var last visit
	site := func(n int) visit {
		query := get(f("/shop/s%d/graphql", n), f(`{"title":%q,"price":%s}`, name(n), price(n)))
		query.Method, query.Body = "POST", f(`{"query":"{ product(id: \"k%d\") { title } }"}`, 3*n)
		last = visit{path: "/p", html: f(`<p data-id="k%d" data-shop="s%d">`, 3*n, n), exchanges: []xhr.Exchange{query}, record: product(n)}
		return last
	}
	renders, proof := run(t, namePrice, 10, site)
	if renders > 3 {
		t.Fatalf("%d renders, want 3", renders)
	}
	parsed, _ := task.Parse("t.yaml", []byte("schema: {type: object, properties: {"+namePrice+"}}"))
	for _, attrs := range []string{`data-id='k") { other' data-shop="s1"`, `data-id="k1" data-shop="../admin"`} {
		page := &xhr.Page{HTML: dom.Parse(origin+last.path, `<div id=app></div><script src=/app.js></script><p `+attrs+`>`)}
		_, err := proof.Read(parsed.Shape(), page, func(r xhr.Request, _ bool) ([]byte, error) {
			t.Errorf("it sent %s %s", r.URL, r.Body)
			return nil, nil
		})
		if _, isDoubt := errors.AsType[xhr.Doubt](err); !isDoubt {
			t.Errorf("%s gave %v, want a doubt", attrs, err)
		}
	}
}

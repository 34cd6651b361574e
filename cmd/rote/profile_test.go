package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/rote/rote/internal/cli"
)

const catalogTask = `name: catalog
rate: unlimited
render: never
schema:
  type: object
  required: [name, code, price, maker, related]
  properties:
    name: {type: string}
    code: {type: string}
    price: {type: number}
    maker: {type: [string, "null"]}
    related: {type: array, items: {type: string, format: uri}}
examples:
`

// catalogPage writes a page of 10 to 60 KB with what real ones have around their record.
func catalogPage(origin string, id int) (html []byte, record map[string]any) {
	r := rand.New(rand.NewPCG(uint64(id), 0))
	vocabulary := strings.Fields("steel kettle with a lid that boils water in minutes and keeps it warm for the café &amp; home")
	words := func(n int) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = vocabulary[r.IntN(len(vocabulary))]
		}
		return strings.Join(picked, " ")
	}
	name := []string{"Copper", "Glass", "Steel", "Travel"}[id%4] + " Kettle " + []string{"Plus", "Mini", "Pro"}[id%3]
	record = map[string]any{"name": name, "code": fmt.Sprint("K-", 1000+id), "price": float64(10+id) + 0.5, "maker": nil}
	var page bytes.Buffer
	write := func(format string, args ...any) { fmt.Fprintf(&page, format, args...) }
	write(`<!doctype html><html lang="en"><head><meta charset="utf-8"><title>%s | Shop</title>
		<style>.menu ul{display:none}p{margin:0}</style><script src="/js/shop-1.2.js"></script>
		<script>var page = {id: %d, name: "%[1]s"}; if (page.id) track("view", page);</script></head><body>
		<header class="top bar"><a href="/"><img src="/logo.png" alt="Shop"></a><p class="slogan">Free delivery on all orders</p>
		<nav class="menu"><ul>`, name, id)
	for i := range 40 {
		write("\n      <li class=\"entry\"><a href=\"/c/%d?sort=new&amp;all=1\" title='Shelf'>Shelf %[1]d</a></li>", i)
	}
	write(`</ul></nav></header><main><div class="product" id="product"><h1 class="title">%s</h1>
		<p class="offer">Price: <b class="price">$%d.50</b></p><table class="facts">
		<tr><th>Code:</th><td>%s</td></tr><tr><th>Weight:</th><td>%d&nbsp;g</td></tr>`, name, 10+id, record["code"], 400+id)
	if id%4 != 0 {
		record["maker"] = []string{"Alder Works", "Birch Ware", "Cedar Home"}[id%3]
		write(`<tr><th>Maker:</th><td>%s</td></tr>`, record["maker"])
	}
	write(`</table></div><div class="links"><h2>See also</h2>`)
	var related []string
	for i := range 1 + id%5 {
		related = append(related, fmt.Sprint(origin, "/p/", id+i+1))
		write(`<a class="see" href="%d">%s</a>, `, id+i+1, words(2))
	}
	write(`</div><section class="reviews"><h2>Reviews</h2>`)
	for i := range 10 + r.IntN(100) {
		write(`<!-- review --><div class="review" data-id="%d" style="margin-top:4px; color:#333">
			<span class="stars s%d"></span><p>%s <em>%s</em>,
			%s.<br><a href="/r/%[1]d" rel=nofollow>More</a></p></div>`, i, i%5, words(20), words(2), words(15))
	}
	write(`</section></main><footer><p>All prices include tax.</p></footer></body></html>`)
	record["related"] = related
	return page.Bytes(), record
}

// BenchmarkCatalog is a warm `rote run` in this process, so that -cpuprofile shows where its time goes.
func BenchmarkCatalog(b *testing.B) {
	const kinds, rows = 300, 40_000
	pages := make([][]byte, kinds)
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.Atoi(path.Base(r.URL.Path))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		if w.Header().Set("Content-Type", "text/html; charset=utf-8"); id%3 == 0 {
			w.Header().Set("Content-Encoding", "gzip")
		}
		_, _ = w.Write(pages[id])
	}))
	defer shop.Close()
	text := catalogTask
	for id := range pages {
		page, record := catalogPage(shop.URL, id)
		if pages[id] = page; id%3 == 0 {
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, _ = packer.Write(page) // a buffer takes everything
			_ = packer.Close()
			pages[id] = packed.Bytes()
		}
		if id < 12 {
			data, _ := json.Marshal(record)
			text += fmt.Sprintf("  - {url: '%s/p/%d', data: %s}\n", shop.URL, id, data)
		}
	}
	l := newLoad(b, "")
	for _, setting := range l.env {
		name, value, _ := strings.Cut(setting, "=")
		b.Setenv(name, value)
	}
	b.Chdir(l.dir)
	l.write("task.yaml", text)
	l.writeRows(rows, func(i int) string { return fmt.Sprint(shop.URL, "/p/", i%kinds, "?row=", i) })
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = os.Args[:1]
	for b.Loop() {
		if status := cli.Main("run", "task.yaml", "--inputs", "rows.txt", "--out", "results.jsonl"); status != 0 {
			b.Fatalf("rote run ended with status %d", status)
		}
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "pages/s")
}

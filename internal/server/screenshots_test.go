//go:build screenshots

package server

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/rote/rote/internal/llm/llmtest"
)

// A showroom is a shop with fuller pages than the tests need, a few of them odd.
type showroom struct {
	down atomic.Bool
	sale atomic.Bool
}

func (s *showroom) product(n int) object {
	p := object{
		"name": fmt.Sprint([]string{"Cedar", "Birch", "Maple", "Rowan", "Alder", "Juniper", "Hazel"}[n%7], " ",
			[]string{"kettle", "teapot", "milk jug", "café press", "sugar bowl"}[n%5]),
		"sku": fmt.Sprintf("KT-%04d", 1000+n), "price": float64(14+n*37%80) + 0.95,
		"stock": []string{"In stock", "In stock", "In stock", "Two left", "Sold out"}[n*7%5],
	}
	if n%12 == 5 {
		p["stock"] = nil
	}
	switch {
	case n == 88:
		p["price"] = 4995.95
	case n == 141:
		p["name"] = "Rowan teapot, with a free set of six cups and saucers while stocks last, this week only"
	case n%9 == 0 && s.sale.Load():
		p["price"] = 12.95
	}
	return p
}

func (s *showroom) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/products/"))
	if s.down.Load() {
		panic(http.ErrAbortHandler)
	} else if err != nil || n%97 == 0 {
		http.NotFound(w, r)
		return
	}
	p, stock := s.product(n), ""
	if p["stock"] != nil {
		stock = fmt.Sprintf(`<p class="stock">%s</p>`, p["stock"])
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, `<!doctype html><title>Shop</title><main><h1 class="title">%s</h1><p class="sku">%s</p><p><span class="price">$%.2f</span></p>%s</main>`,
		html.EscapeString(p["name"].(string)), p["sku"], p["price"], stock)
}

// furnish fills the dashboard with work in every state, and returns the pages that links alone would not tell apart, by name.
func (r *rig) furnish() map[string]string {
	site := new(showroom)
	r.model = func(q llmtest.Request) llmtest.Reply {
		if _, number, ok := strings.Cut(q.Line("Page URL"), "/products/"); ok {
			n, _ := strconv.Atoi(number)
			return llmtest.JSON(object{"found": true, "data": site.product(n)})
		}
		return r.shop.answer(q)
	}
	r.shop.misread.Store(true)
	r.work("")
	origin := r.serve(site)
	task := "name: teaware\nurl: " + origin + "/products/{{n}}\nrate: unlimited\nrender: never\nretries: 0\nrobots: false\n" +
		"schema: {required: [name, price], properties: {name: {type: string}, sku: {type: string}, price: {type: number}, stock: {type: [string, 'null']}}}\n"
	doubted := r.enqueue(r.formTask(), object{"name": "Acme Tools"}, object{"name": "silent"})
	held := r.enqueue(r.formTask()+"approve: true\n", object{"name": "Brandt & Söhne"}, object{"name": "Corex"})
	suspect := r.enqueue(r.productTask(), products(1, 8)...)
	r.api("POST /jobs/"+r.settled(suspect)[7].Get("id").Str+"/correct", object{"data": object{"name": productName(8), "price": price(8)}})
	read := r.enqueue(task, products(1, 240)...)
	jobs := r.settled(read)

	r.api("POST /schedules", object{"task": task + "watch: {}\n", "rows": products(80, 110), "cron": "0 7 1 1 *", "name": "prices"})
	run := func() string {
		batch := r.api("POST /schedules/prices/run", nil).get("batch").Str
		r.settled(batch)
		r.compare()
		return batch
	}
	run()
	site.sale.Store(true)
	changed := run()
	site.down.Store(true)
	failed := run()
	site.down.Store(false)
	r.exec(`INSERT INTO rote.outcomes (task, site, step, answer, meaning, quote)
		VALUES ('suppliers', $1, 'click button "Save"', '{"status": 200, "lines": [{"text": "It was added."}]}', 'saved', 'was added')`, r.origin)
	r.exec(`INSERT INTO rote.plans (lesson, task, site, instruction, place, plan)
		VALUES ('', 'suppliers', $1, 'Send the form', 0, '{"actions": [{"method": "press", "value": "Enter"}]}')`, r.origin)
	return map[string]string{
		"overview": "/", "batch": "/batches/" + read, "batch-suspect": "/batches/" + suspect, "batch-failed": "/batches/" + failed,
		"batch-approval": "/batches/" + held, "changes": "/batches/" + changed + "/changes", "changes-failed": "/batches/" + failed + "/changes",
		"job": "/jobs/" + jobs[87].Get("id").Str, "job-failed": "/jobs/" + jobs[96].Get("id").Str,
		"job-in-doubt": "/jobs/" + r.settled(doubted)[1].Get("id").Str, "job-approval": "/jobs/" + r.settled(held)[0].Get("id").Str,
		"job-suspect": "/jobs/" + r.settled(suspect)[0].Get("id").Str, "missing": "/recipes/99",
		"teach": "/teach?page=" + origin + "/products/3",
	}
}

var digits = regexp.MustCompile(`\d+`)

// TestScreenshots saves every page at desk and phone size, light and dark, in the folder $SCREENSHOTS. It follows links, so
// a new page is taken as soon as something links to it. $PAGES, if set, is a pattern for the names of those to take.
// A page that is wider than its window fails the test.
func TestScreenshots(t *testing.T) {
	dir, only := cmp.Or(os.Getenv("SCREENSHOTS"), "../../bin/screenshots"), regexp.MustCompile(os.Getenv("PAGES"))
	r := newRig(t)
	r.check(os.MkdirAll(dir, 0o750))
	pages, v := r.furnish(), r.visit()
	shoot := func(name string) {
		if !only.MatchString(name) {
			return
		}
		for size, width := range map[string]int64{"desk": 1360, "phone": 390} {
			for _, scheme := range []string{"light", "dark"} {
				v.shoot(filepath.Join(dir, fmt.Sprintf("%s-%s-%s.png", name, size, scheme)), width, 4000, scheme)
			}
		}
	}

	var waiting, kinds []string
	for name, path := range pages {
		path, _, _ = strings.Cut(path, "?")
		waiting, kinds = append(waiting, name), append(kinds, digits.ReplaceAllString(path, "N"))
	}
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == "/recipes/N" }) // that one is missing
	for slices.Sort(waiting); len(waiting) > 0; waiting = waiting[1:] {
		if v.open(pages[waiting[0]]); waiting[0] == "teach" {
			v.press("#open") // a link only fills in the address
		}
		shoot(waiting[0])
		links, err := chromedp.Run(v.tab, chromedp.Evaluate[[]string](`[...document.querySelectorAll('a[href^="/"]')].map(a => a.pathname)`))
		r.check(err)
		for _, path := range links {
			if kind := digits.ReplaceAllString(path, "N"); !strings.HasPrefix(path, "/api/") && !slices.Contains(kinds, kind) {
				name := strings.ReplaceAll(strings.Trim(kind, "/"), "/", "-")
				pages[name], waiting, kinds = path, append(waiting, name), append(kinds, kind)
			}
		}
	}

	v.open(pages["batch"])
	v.shoot(filepath.Join(dir, "readme.png"), 1360, 1200, "light")
	v.open("/batches/" + r.api("POST /batches", object{"task": r.productTask(), "rows": products(1, 3), "queue": "night"}).get("batch").Str)
	shoot("batch-no-worker")
	v.press(`[action="/sign-out"] button`)
	v.sees("h1", "Sign in")
	shoot("sign-in")
}

// shoot saves the page that is open, down to a height.
func (v *visitor) shoot(file string, width, mostHeight int64, scheme string) {
	v.Helper()
	resize := func(height int64) {
		_, err := chromedp.Call(v.tab, emulation.SetDeviceMetricsOverride,
			emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1})
		v.check(err)
	}
	_, err := chromedp.Call(v.tab, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
	v.check(err)
	resize(800)
	v.await("the fonts and images", func() bool {
		return v.holds(`document.fonts.status === "loaded" &&
			(document.querySelector("#stage img")?.naturalWidth !== 0 || document.querySelector("#texts").checkVisibility()) &&
			[...document.images].every(i => i.complete || i.loading === "lazy")`)
	})
	if !v.holds(`document.documentElement.scrollWidth <= innerWidth`) {
		v.Errorf("%s is wider than its window", filepath.Base(file))
	}
	height, err := chromedp.Run(v.tab, chromedp.Evaluate[int64](`document.documentElement.scrollHeight`))
	v.check(err)
	resize(min(height, mostHeight))
	shot, err := chromedp.Call(v.tab, page.CaptureScreenshot, page.CaptureScreenshotParams{})
	v.check(err)
	v.check(os.WriteFile(file, shot.Data, 0o600))
}

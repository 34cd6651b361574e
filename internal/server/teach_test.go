package server

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/task"
)

// A market lists its wares six to a page. Every fifth is on sale, and 11 and 17 have no maker.
type market struct {
	wares   int
	sitemap bool
	// flat puts the wares beside the site's other pages, so that their addresses have no shape.
	flat bool
	// beacons counts the requests of its pages' scripts that came from another page.
	beacons atomic.Int64
}

func (m *market) path(n int) string {
	if m.flat {
		return fmt.Sprint("/ware", n)
	}
	return fmt.Sprint("/wares/", n)
}

func maker(n int) string {
	if n == 11 || n == 17 {
		return ""
	}
	return []string{"Norvik", "Tarnley", "Oakes"}[n%3]
}

func euros(amount float64) string {
	return strings.Replace(fmt.Sprintf("%.2f €", amount), ".", ",", 1)
}

func (m *market) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const top = `<!doctype html><meta charset=utf-8><title>Market</title><nav><a href=/>Home</a> <a href=/about>About</a></nav>`
	n, _ := strconv.Atoi(strings.TrimLeft(r.URL.Path, "/wares"))
	switch {
	case n > 0 && n <= m.wares:
		was, made := "", ""
		if n%5 == 0 {
			was = "<s>" + euros(price(n)+20) + "</s> "
		}
		if maker(n) != "" {
			made = "<tr><th>Made by<td>" + maker(n)
		}
		fmt.Fprintf(w, top+`<main class=ware><h1>%s</h1><p class=price>%s<b>%s</b></p><table><tr><th>Code<td>W-%d (boxed)%s</table></main>`,
			productName(n), was, euros(price(n)), n, made)
	case r.URL.Path == "/":
		page, _ := strconv.Atoi(r.FormValue("page"))
		fmt.Fprint(w, top+`<h1>All wares</h1><ul class=cards>`)
		for n := page*6 + 1; n <= min(page*6+6, m.wares); n++ {
			fmt.Fprintf(w, `<li class=card><a href=%s>%s</a> <span class=amount>%s</span>`, m.path(n), productName(n), euros(price(n)))
		}
		if fmt.Fprint(w, `</ul><p class=pager>`); page*6+6 < m.wares {
			fmt.Fprintf(w, `<a href="/?page=%d">Next »</a>`, page+1)
		}
	case r.URL.Path == "/about":
		fmt.Fprint(w, top+`<article><h2>About us</h2><p>We sell wares.</article>`)
	case r.URL.Path == "/sitemap.xml" && m.sitemap:
		fmt.Fprintf(w, `<urlset><url><loc>http://%s/about</loc></url><url><loc>http://%[1]s/wares/tags/new</loc></url>`, r.Host)
		for n := 1; n <= m.wares; n++ {
			fmt.Fprintf(w, `<url><loc>http://%s%s</loc></url>`, r.Host, m.path(n))
		}
		fmt.Fprint(w, `</urlset>`)
	case r.URL.Path == "/robots.txt":
		fmt.Fprint(w, "User-agent: *\nDisallow: /private\n")
	case r.URL.Path == "/data":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"results": [{"title": "One", "cost": 1.299}, {"title": "Two", "cost": 2}]}`)
	case r.URL.Path == "/lively":
		fmt.Fprint(w, `<!doctype html><title></title><h1></h1><img src=/beacon alt=Dot width=20 height=20><div style="height:1500px"></div>
			<iframe srcdoc="<p>In a frame</p>"></iframe>
			<script>document.title = document.querySelector("h1").textContent = `+strings.ReplaceAll(strconv.Quote(hostile), "</", `<\/`)+`</script>`)
	default:
		if r.URL.Path == "/beacon" && !strings.Contains(r.Referer(), "/lively") {
			m.beacons.Add(1)
		}
		http.NotFound(w, r)
	}
}

// enter presses that key as a keyboard does. KeyEvent sends its character apart, which then goes wherever the focus has moved.
func (v *visitor) enter() {
	v.Helper()
	for _, event := range []input.DispatchKeyEventParams{{Type: "keyDown", Key: "Enter", Text: "\r"}, {Type: "keyUp", Key: "Enter"}} {
		_, err := chromedp.Call(v.tab, input.DispatchKeyEvent, event)
		v.check(err)
	}
	v.rest()
}

// pointByKeys finds a text of the captured page, and points at it.
func (v *visitor) pointByKeys(text string) {
	v.Helper()
	v.fill("#find", text)
	v.enter()
	v.sees("#pick", "")
}

// take accepts what the form proposes, once the focus is in it.
func (v *visitor) take(field, value string) {
	v.Helper()
	v.await("the form to have the focus", func() bool { return v.holds(`document.activeElement.closest("#pick")`) })
	v.enter()
	v.sees(fmt.Sprintf("#values [data-field=%s]", field), value)
}

func (v *visitor) clickAt(place string) {
	v.Helper()
	at, err := chromedp.Run(v.tab, chromedp.Evaluate[[]float64](`{`+place+`}`))
	v.check(err)
	v.check(chromedp.Do(v.tab, chromedp.MouseClickXY(at[0], at[1])))
	v.rest()
}

func (v *visitor) click(selector string) {
	v.Helper()
	v.still(selector)
	v.clickAt(fmt.Sprintf(`const e = document.querySelector(%q); e.scrollIntoView({block: "nearest"});
		const b = e.getBoundingClientRect(); [b.x + b.width / 2, b.y + b.height / 2]`, selector))
}

// pointByMouse clicks the picture where a capture of the same page has a text.
func (v *visitor) pointByMouse(capture reply, text string) {
	v.Helper()
	v.still("#stage img")
	b := capture.get(fmt.Sprintf(`spots.#(text==%q).boxes.0`, text))
	v.clickAt(fmt.Sprintf(`const c = document.querySelector(".canvas"); c.scrollIntoView(); const b = c.getBoundingClientRect();
		[b.x + %v * b.width / 1280, b.y + %v * b.width / 1280]`, b.Get("x").Num+5, b.Get("y").Num+5))
}

func (v *visitor) openedBatch() (id string) {
	v.Helper()
	v.sees("#progress", "")
	path, err := chromedp.Run(v.tab, chromedp.Evaluate[string](`location.pathname`))
	v.check(err)
	return strings.TrimPrefix(path, "/batches/")
}

func (r *rig) wantWares(jobs []gjson.Result, wares int) {
	r.Helper()
	for _, job := range jobs {
		n, _ := strconv.Atoi(strings.TrimLeft(job.Get("url").Str[strings.LastIndex(job.Get("url").Str, "/"):], "/ware"))
		if d := job.Get("data"); d.Get("name").Str != productName(n) || d.Get("price").Num != price(n) ||
			d.Get("made_by").Exists() && d.Get("made_by").Str != maker(n) || d.Get("code").Exists() && d.Get("code").Str != fmt.Sprint("W-", n) {
			r.Errorf("ware %d is %s", n, job)
		}
	}
	if len(jobs) != wares {
		r.Errorf("%d results, want %d", len(jobs), wares)
	}
}

func TestFromOneAddressToEveryRowByKeyboardWithNoModel(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.workWithoutModel()
	origin := r.serve(&market{wares: 18})
	v := r.visit()
	v.press(`a[href="/new"]`)
	v.fill("[name=page]", origin+"/wares/1"+kb.Enter)
	v.reach("#stage")
	v.keys(strings.Repeat(kb.ArrowDown, 3))
	v.enter()
	v.take("name", productName(1))
	v.pointByKeys("11,50")
	v.take("price", "11.5")
	v.pointByKeys("made by")
	v.take("made_by", "Tarnley")
	v.pointByKeys("code")
	v.fill("#pick [name=value]", kb.End+"x")
	v.enter()
	v.sees("#pick .problem", "does not say")
	v.keys(strings.Repeat(kb.Backspace, len(" (boxed)x")))
	v.take("code", "W-1")

	v.sees("#sources label:has(:checked)", "/wares/*, and on by “Next”")
	v.sees("#unsure", "unsure of 1 page")
	v.press("#next-unsure")
	v.sees("#doubt", "unsure")
	v.pointByKeys("15,50")
	v.take("price", "15.5")
	v.sees("#tried-state", "Sure of 8 of 8 pages")

	v.press("#save")
	r.await("the task file", func() bool {
		saved, err := task.Load(filepath.Join(v.downloads, "pages.yaml"))
		return err == nil && len(saved.Examples) == 2 && saved.Crawl.Next.Text == "Next"
	})
	v.press("#go")
	batch := v.openedBatch()
	r.settled(batch)

	// The two wares without a maker are of a kind that has not been seen.
	v.sees("#untaught", "unsure of 2 pages")
	v.press("#untaught a")
	v.sees("#values [data-field=made_by]", "Not found")
	v.press("#right")
	v.sees("#sheet .problem", "press None")
	v.press("#values [data-field=made_by] [id^=none]")
	v.press("#right")
	v.openedBatch()
	r.wantWares(r.settled(batch), 18)
}

func TestTwoClicksMakeAListAndNextMakesACrawl(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.workWithoutModel()
	origin := r.serve(&market{wares: 15})
	capture := r.api("POST /captures", object{"url": origin})
	v := r.visit()
	v.open("/teach?page=" + url.QueryEscape(origin))
	v.sees("#blank", "Give the address") // only the dashboard's own links open a page unasked
	v.click("#open")
	v.pointByMouse(capture, productName(1))
	v.sees("#pick", "")
	v.pointByMouse(capture, productName(3))
	v.sees("#offer", "6 items")
	v.click("#as-rows")
	v.sees("#take", "Take all 6")
	v.click("#take")
	v.sees("#items", productName(6))
	v.pointByMouse(capture, euros(price(2)))
	v.sees("#take", "Take all 6")
	v.click("#take")
	v.sees("#items", "16.5")
	v.pointByMouse(capture, "Next »")
	v.click("#as-next")
	v.sees("#tried", productName(13))

	r.await("the lesson to be kept", func() bool {
		return v.holds(`history.state.sources[history.state.choice].crawl.next && history.state.lesson.fields.length == 2`)
	})
	v.check(chromedp.Do(v.tab, chromedp.Reload()))
	v.sees("#tried-state", "Sure of 3 of 3 pages")
	v.click("#go")
	var rows []gjson.Result
	for _, job := range r.settled(v.openedBatch()) {
		rows = append(rows, job.Get("data").Array()...)
	}
	for i, row := range rows {
		if row.Get("name").Str != productName(i+1) || row.Get("price").Num != price(i+1) {
			t.Errorf("row %d is %s", i+1, row)
		}
	}
	if len(rows) != 15 {
		t.Errorf("%d rows, want 15", len(rows))
	}
}

func TestAListingLeadsToItsPagesOnAPhone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.workWithoutModel()
	origin := r.serve(&market{wares: 4, flat: true})
	v := r.visit()
	_, err := chromedp.Call(v.tab, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 375, Height: 740, DeviceScaleFactor: 1})
	r.check(err)
	v.open("/new")
	v.fill("[name=page]", origin+kb.Enter)
	v.pointByKeys(productName(1))
	v.click("#find")
	v.keys(kb.End + kb.Backspace + strings.Repeat(kb.Backspace, len(productName(1))) + productName(2))
	v.enter()
	v.click("#as-pages")
	v.sees("#page-url", "/ware1")
	v.pointByKeys(productName(1))
	v.take("name", productName(1))
	v.pointByKeys("11,50")
	v.take("price", "11.5")
	v.sees("#tried-state", "Sure of 4 of 4 pages")
	if !v.holds(`document.documentElement.scrollWidth <= innerWidth`) {
		t.Error("the page is wider than the phone")
	}

	file := filepath.Join(t.TempDir(), "pages.csv")
	r.check(os.WriteFile(file, []byte("Product URL\n"+origin+"/ware3\n"), 0o600))
	v.click("[name=source][value=file]")
	r.check(chromedp.Do(v.tab, chromedp.SetUploadFiles(chromedp.CSS("[name=rows]"), []string{file})))
	v.sees("#tried-state", "Sure of 2 of 2 pages")
	v.click("#sources input")
	v.fill("[name=when]", strings.Repeat(kb.ArrowDown, 3))
	v.click("#go")
	v.sees("main", "Every 24h")
	r.wantWares(r.settled(r.api("POST /schedules/pages/run", nil).get("batch").Str), 4)
}

func TestACaptureIsAPictureAndTextsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := &market{wares: 30, sitemap: true}
	origin := r.serve(m)
	r.wantText(r.refused("bad_input", "POST /captures", object{"url": origin + "/private"}), "robots.txt")
	r.wantText(r.refused("bad_input", "POST /captures", object{"url": origin + "/nothing"}), "404")
	r.refused("bad_input", "POST /captures", object{"url": origin + "/wares/1", "login": "nobody"})
	down := r.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	r.refused("bad_input", "POST /captures", object{"url": down})
	r.refused("not_found", "POST /captures/GONE/picks", object{"spot": 1})

	capture := r.api("POST /captures", object{"url": origin + "/lively"})
	picture, err := jpeg.DecodeConfig(bytes.NewBufferString(r.api("GET /captures/"+capture.get("id").Str+"/picture", nil).text))
	if framed := capture.get(`spots.#(text=="In a frame").boxes.0.y`).Int(); err != nil || framed < 1500 || framed > int64(picture.Height) {
		t.Errorf("a text at the foot of the page is at %d, in a picture of %d: %v", framed, picture.Height, err)
	}
	v := r.visit()
	v.open("/new")
	v.fill("[name=page]", origin+"/lively"+kb.Enter)
	v.sees("#page-title", "planted")
	v.pointByKeys("planted")
	v.take("name", "planted")
	v.sees("#tried", "planted")
	if !v.holds(`!window.planted && !document.querySelector("#planted, main script, iframe")`) || m.beacons.Load() > 0 {
		t.Errorf("something of the page runs in the dashboard; it sent %d requests", m.beacons.Load())
	}

	data := r.api("POST /captures", object{"url": origin + "/data"})
	costs, picks := data.get(`spots.#(label=="cost")#.id`).Array(), "POST /captures/"+data.get("id").Str+"/picks"
	list := r.api(picks, object{"spot": costs[1].Int(), "earlier": []int64{costs[0].Int()}}).get("alike.list").Str
	r.wantText(r.api(picks, object{"spot": costs[0].Int(), "list": list}).get("choices.0").Raw, `"name":"cost"`, `"values":[1.299,2]`)

	found := r.api("POST /captures/"+r.api("POST /captures", object{"url": origin + "/wares/7"}).get("id").Str+"/sources", nil)
	r.wantText(found.get("items.0").Raw, `"kind":"sitemap"`, `"match":["/wares/*"]`, `"exclude":["/wares/*/*"]`, `"found":30`)
}

func (c *contract) tryTeaching(job string) {
	capture := c.call("POST /captures", object{"url": c.origin + "/p/1"})
	id := capture.get("id").Str
	c.call("GET /captures/{capture}/picture", nil, id)
	c.wantText(c.call("POST /captures/{capture}/picks", object{"spot": capture.get("spots.2.id").Int()}, id).text, `"value":11.5`)
	c.call("POST /captures/{capture}/sources", object{"paged": true}, id)
	taught := c.productTask() + fmt.Sprintf("examples: [{url: %q, data: {name: %s, price: 11.5}}]", c.origin+"/p/1", productName(1))
	c.wantText(c.call("POST /readings", object{"task": taught, "urls": []string{c.origin + "/p/2"}}).get("pages.1").Raw, `"sure"`, "12.5")
	c.wantText(c.call("POST /jobs/{job}/capture", nil, job).get("reading").Raw, "Kettle")
}

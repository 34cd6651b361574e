package server

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// lacks fails the test if an element that matches the selector shows the text.
func (v *visitor) lacks(selector, text string) {
	v.Helper()
	if !v.holds(`![...document.querySelectorAll(%q)].some(e => e.innerText.includes(%q))`, selector, text) {
		shown, _ := chromedp.Run(v.tab, chromedp.Evaluate[string](`document.body.innerText`))
		v.Errorf("%s shows %q:\n%.3000s", selector, text, shown)
	}
}

func (r *rig) exec(sql string, args ...any) {
	r.Helper()
	_, err := r.db.Exec(r.Context(), sql, args...)
	r.check(err)
}

func TestABatchIsReviewedBeforeItIsTrusted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	small := r.enqueue(r.productTask(), products(1, 6)...)
	r.settled(small)
	batch := r.enqueue(r.productTask(), append(products(1, 40), object{"n": 9000})...)
	r.settled(batch)

	v := r.visit()
	v.open("/batches/" + small)
	v.sees("#audits", "No page of this batch was audited")
	v.sees("#oddest", "too few results")

	v.open("/batches/" + batch)
	v.sees("#looked-at", "All 41 results")
	for _, text := range []string{"price", "Never empty", "11.5", "9010.5", "/p/9000"} {
		v.sees("#review-1", text)
	}
	v.sees("#review-0 code", "h1")
	v.sees("#audits", "1 passed")
	v.sees("#audits li time", "")
	v.sees("#oddest li:only-child", "It is far above the usual 11.5 to 50.5")
	v.press(`#oddest a[href^="/jobs/"]`)
	v.sees("#field-price", "9010.5")

	v.press(`nav a[href="/"]`)
	v.sees("#models", "It has taken no exam")
	r.exec(`INSERT INTO rote.exams (model, subject, edition, prompts, mistake) VALUES ($1, 'lists', 1, '', 'it left a record out')`,
		r.api("GET /overview", nil).get("models.0.name").Str)
	v.sees("#models", "Failed the exam in lists")

	// Results are added until the batch is too large to look at whole.
	r.exec(`INSERT INTO rote.jobs (id, batch_id, url, input, run_at)
		SELECT $1::bigint * 1000000000 + n, $1, 'u', '{}', now() + '1 day' FROM generate_series(42, 6000) n`, batch)
	r.exec(`UPDATE rote.jobs SET state = 'succeeded', finished_at = now(), finish_order = nextval('rote.finish_order'), source = 'replay',
		data = json_build_object('name', 'Oak Kettle 12', 'price', CASE WHEN id % 10000 = 5000 THEN 0.01 ELSE 12 + id % 30 END) WHERE state = 'queued'`)
	v.open("/batches/" + batch)
	v.sees("#looked-at", "Sample 2,000 of 6,000 results")
	whole := newContract(r).call("GET /batches/{batch}/review?all=true", nil, batch)
	r.wantText(whole.text, `"looked_at":6000,"sampled":false`, `"least":{"value":0.01,`, "far below")
}

// catalogue serves a list of names on each page, and the task that reads it with no model.
func (r *rig) catalogue(pages ...[]string) string {
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		n, err := strconv.Atoi(req.URL.Query().Get("n"))
		if err != nil {
			http.NotFound(w, req)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		fmt.Fprint(w, "<!doctype html><title>Shop</title><ul>")
		for _, name := range pages[n-1] {
			fmt.Fprintf(w, "<li><h2>%s</h2></li>", html.EscapeString(name))
		}
	}))
	return "name: catalogue\nurl: " + origin + "/?n={{n}}\nrate: unlimited\nrender: never\n" +
		"schema: {properties: {items: {type: array, items: {properties: {name: {type: string}}}}}}\n" +
		"pins: {items: {css: li, fields: {name: {css: h2}}}}\n"
}

func TestResultsAreFoundByAnyTextThatTheyShow(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	batch := r.enqueue(r.catalogue([]string{"Plain mug", "Crème Brûlée dish"}, []string{`The "Big" pot`, "100% wool_blend"},
		[]string{"1000 woolly blends", `C:\pans & R&D`}), products(1, 3)...)
	r.settled(batch)
	v := r.visit()
	v.open("/batches/" + batch)
	v.sees("#review-1", "items[].name")
	v.sees("#review-1", "pinned")
	v.sees("#review-1", "row 1, item 1")
	v.press(".leap")
	v.fill("[name=q]", " the \"big\"  POT \r")
	v.sees("#found:not(:has(tr + tr))", `The "Big" pot`)
	for text, want := range map[string]string{
		"CRÈME BRÛLÉE": "Crème Brûlée dish", "creme brulee": "Crème Brûlée dish", "0% wool_": "100% wool_blend", `c:\pans & r&d`: `C:\pans`,
	} {
		v.open("/batches/" + batch + "?q=" + url.QueryEscape(text))
		v.sees("#found:not(:has(tr + tr))", want)
	}
	v.open("/batches/" + batch + "?q=" + url.QueryEscape("1%w_ol"))
	v.sees("#no-jobs", "No job matches")
}

func TestWhatIsGoneLeavesNoDeadLink(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	pruned := r.enqueue(r.productTask(), products(1, 30)...)
	r.settled(pruned)
	r.api("POST /prune", object{"older_than": "1ms"})
	r.api("POST /schedules", object{"task": r.productTask() + "watch: {}\n", "rows": products(1, 3), "cron": farOff})
	batch := r.api("POST /schedules/kettles/run", nil).get("batch").Str
	job := r.settled(batch)[0].Get("id").Str

	v := r.visit()
	allLinksLive := func(paths ...string) {
		for _, path := range paths {
			v.open(path)
			links, err := chromedp.Run(v.tab, chromedp.Evaluate[[]string](`[...document.querySelectorAll('main a[href^="/"]')].map(a => a.pathname)`))
			r.check(err)
			for _, link := range links {
				if got := r.send("GET "+link, nil); got.status != http.StatusOK {
					t.Errorf("%s links to %s, which answers %d", path, link, got.status)
				}
			}
		}
	}
	allLinksLive("/recipes/1")
	v.sees("#audits", "a job that has been pruned")
	v.press("#forget")
	v.press("#confirm-yes")
	v.sees("main", "Nothing learned yet")
	v.open("/schedules/kettles")
	v.press("#remove")
	v.press("#confirm-yes")
	v.sees("main", "No schedules yet")

	allLinksLive("/", "/batches/"+batch+"/changes", "/jobs/"+job)
	v.sees("#how", "has since been forgotten")
	v.lacks("main", "Correct a wrong value")
	allLinksLive("/batches/" + batch)
	v.sees("header", "a schedule that has been removed")
	v.sees("#audits", "Its recipe has been forgotten")
	for path, says := range map[string]string{"/recipes/1": "forgotten", "/schedules/kettles": "removed", "/batches/" + pruned: "pruned"} {
		v.open(path)
		v.sees("main", says)
	}
}

func TestABatchShowsWhatKeptItFromBeingWhole(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.work("")
	twice := r.enqueue(r.productTask(), object{"n": 1}, object{"n": 1})
	kept := r.settled(twice)[1].Get("id").Str
	r.exec(`INSERT INTO rote.crawls VALUES ($1, 1, true)`, twice)
	r.exec(`INSERT INTO rote.files (batch_id, job_id, kind, name, data) VALUES ($1, $2, 'download', 'invoice.pdf', 'x')`, twice, kept)
	r.exec(`INSERT INTO rote.outcomes (task, site, step, answer, meaning)
		VALUES ('suppliers', $1, 'Save', '{"status": 200, "lines": [{"text": "It was added."}]}', 'saved')`, r.origin)

	page := r.send("GET /batches/"+twice, nil).text
	r.wantText(page, "raise <code>max_pages</code>", "invoice.pdf", ">Kept</span>", "kept: an earlier row of the batch names the same page")
	r.wantText(r.send("GET /jobs/"+kept, nil).text, `href="/jobs/`+strings.TrimSuffix(kept, "2")+`1">job`)
	r.wantText(r.send("GET /outcomes", nil).text, "It was added.", "Saved", "A person")
}

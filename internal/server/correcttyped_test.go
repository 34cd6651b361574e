package server

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/worker"
)

// twoMistakes starts a site, and a worker whose model takes the seller for the maker and the old price for the price.
// With list, each page has three such records. It returns the task.
func (r *rig) twoMistakes(list bool) string {
	records := func(path string) []int {
		n, _ := strconv.Atoi(path[strings.LastIndex(path, "/")+1:])
		if list {
			return []int{n, n + 100, n + 200}
		}
		return []int{n}
	}
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		fmt.Fprint(w, `<!doctype html><meta charset=utf-8><title>Shop</title><main>`)
		for _, n := range records(q.URL.Path) {
			fmt.Fprintf(w, `<div class=ware><h2>%s</h2><p class=maker>Maker%d</p><p class=seller>Seller%[2]d</p><p class=list>%s</p><p class=now>%s</p></div>`,
				productName(n), n, euros(price(n)+500), euros(price(n)))
		}
	}))
	model := llmtest.New(r, func(q llmtest.Request) llmtest.Reply {
		var all []object
		for _, n := range records(q.Line("Page URL")) {
			all = append(all, object{"name": productName(n), "maker": fmt.Sprint("Seller", n), "price": price(n) + 500})
		}
		if list {
			return llmtest.JSON(object{"found": true, "data": all})
		}
		return llmtest.JSON(object{"found": true, "data": all[0]})
	})
	w, err := worker.New(worker.Config{DB: r.db, Redis: r.redis, Settings: settings.Browser.With(model.Settings(), chromium(r))})
	r.check(err)
	done := make(chan error)
	go func() {
		done <- queue.New(r.db).Work(r.Context(), r.redis, w.Handle, queue.Options{Grace: time.Second})
	}()
	r.Cleanup(func() {
		<-done
		w.Close()
	})
	schema := "{type: object, required: [name, maker, price], properties: {name: {type: string}, maker: {type: string}, price: {type: number}}}"
	if list {
		schema = "{type: array, items: " + schema + "}"
	}
	return "name: wares\nurl: " + origin + "/p/{{n}}\nrate: unlimited\nrender: never\nschema: " + schema
}

func (r *rig) wantBothMended(jobs []gjson.Result) {
	r.Helper()
	for _, job := range jobs {
		n, first := int(job.Get("input.n").Int()), job.Get("data")
		if first.IsArray() {
			first = first.Get("0")
		}
		if first.Get("maker").Str != fmt.Sprint("Maker", n) || first.Get("price").Num != price(n) || first.Get("name").Str != productName(n) {
			r.Errorf("both corrections should hold: %s", job)
		}
	}
}

func TestCorrectionsOfOneFieldAndThenAnotherBothTeach(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		list   bool
		second int
	}{"on two pages": {false, 4}, "on one page": {false, 1}, "in a list": {true, 4}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			task := r.twoMistakes(c.list)
			batch := r.enqueue(task, products(1, 6)...)
			// All of the values are sent, as a program would, with one field changed.
			correct := func(row int, field string, right func(n int) any) {
				job := r.settled(batch)[row]
				data := job.Get("data").Value()
				for i := range job.Get("data").Array() {
					record, ok := data.(object)
					if !ok {
						record = data.([]any)[i].(object)
					}
					record[field] = right(row + 1 + 100*i)
				}
				r.api("POST /jobs/"+job.Get("id").Str+"/correct", object{"data": data})
			}
			correct(1, "price", func(n int) any { return price(n) })
			if stored := r.api("GET /recipes/1", nil).get("corrections.0.data").Raw; strings.Contains(stored, "Seller") {
				t.Errorf("an untouched field is an example: %s", stored)
			}
			correct(c.second, "maker", func(n int) any { return fmt.Sprint("Maker", n) })
			r.settled(batch)
			r.api("POST /batches/"+batch+"/retry", object{"suspect": true})
			r.wantBothMended(r.settled(batch))
			later := r.enqueue(task, products(11, 40)...)
			r.wantBothMended(r.settled(later))
			if replayed := r.api("GET /batches/"+later, nil).get("replayed").Int(); replayed < 25 {
				t.Errorf("%d of 30 pages were replayed", replayed)
			}
		})
	}
}

func TestAMistypedCorrectionStaysInItsFormAndAValueCanBePointedAt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	batch := r.enqueue(r.twoMistakes(false), products(1, 6)...)
	jobs := r.settled(batch)
	v := r.visit()
	v.open("/jobs/" + jobs[4].Get("id").Str)
	v.press("#correct > summary")
	v.press("#correct button")
	v.sees("#correct .problem", "Change the value")
	retype := func(field, text string) {
		v.fill("#correct [name="+field+"]", kb.End+strings.Repeat(kb.Backspace, 12)+text)
	}
	retype("maker", "Maker5")
	for typed, cause := range map[string]string{"15.500": "may be 15500 or 15.5", "15,80": "does not say 15.8"} {
		retype("price", typed)
		v.press("#correct button")
		v.sees("#correct label:has([name=price][aria-invalid]) .wrong", cause)
	}
	if b := r.api("GET /batches/"+batch, nil); b.get("succeeded").Int() != 6 || r.api("GET /recipes/1", nil).get("corrections.#").Int() != 0 {
		t.Errorf("a refused correction has had an effect: %s", b.text)
	}

	// Someone else has the job read again, so the page's next refresh brings a new form.
	retype("price", "15,5x0")
	v.press("#correct button")
	v.sees("#correct .wrong", "holds 2 numbers")
	r.api("POST /jobs/"+jobs[4].Get("id").Str+"/correct", object{"typed": object{"name": productName(5)}})
	r.settled(batch)
	_, err := chromedp.Run(v.tab, chromedp.Evaluate[bool](`document.querySelector("#correct form").dataset.old = ""; document.querySelector("main").toggleAttribute("data-live", true)`))
	r.check(err)
	v.sees("#correct form:not([data-old]) label:has([aria-invalid]) .wrong", "holds 2 numbers")
	if !v.holds(`document.querySelector("[name=maker]").value === "Maker5" && document.querySelector("[name=price]").value === "15,5x0"`) {
		t.Error("the form has lost what was typed")
	}
	retype("maker", "Seller5")
	retype("price", "15,50 €")
	v.press("#correct button")
	v.sees("#field-price", "\n15.5")

	v.open("/jobs/" + jobs[2].Get("id").Str + "#correct")
	v.press("#point")
	v.press("#values [data-field=maker] [id^=point]")
	v.pointByKeys("Maker3")
	v.take("maker", "Maker3")
	v.press("#right")
	v.sees("#field-maker", "Maker3")
	r.api("POST /batches/"+batch+"/retry", object{"suspect": true})
	r.wantBothMended(r.settled(batch))
}

package server

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func (r *rig) wantPrices(jobs []gjson.Result, above float64) {
	r.Helper()
	for _, job := range jobs {
		if want := price(int(job.Get("input.n").Int())) + above; job.Get("data.price").Num != want || job.Get("suspect").Bool() {
			r.Fatalf("want the price %v, beyond suspicion: %s", want, job)
		}
	}
}

// The model here errs on every page, before the correction and after it.
func TestACorrectionOutranksTheModel(t *testing.T) {
	t.Parallel()
	for _, render := range []string{"never", "auto"} {
		t.Run(render, func(t *testing.T) {
			t.Parallel()
			correctOnce(t, render)
		})
	}
}

func correctOnce(t *testing.T, render string) {
	r := newRig(t)
	task := strings.Replace(r.productTask(), "render: never", "render: "+render, 1)
	r.shop.misread.Store(true)
	r.work("")
	first := r.enqueue(task, products(1, 12)...)
	r.wantPrices(r.settled(first), markup)
	job := r.settled(first)[11].Get("id").Str

	r.refused("bad_input", "POST /jobs/"+job+"/correct", object{"data": object{"name": productName(12), "price": "cheap"}})
	r.api("POST /jobs/"+job+"/correct", object{"data": object{"name": productName(12), "price": 7777}})
	if got := r.settled(first)[11]; got.Get("error.code").Str != "bad_example" {
		t.Errorf("a value that the page does not hold came to %s", got)
	}

	r.api("POST /jobs/"+job+"/correct", object{"data": object{"name": productName(12), "price": price(12)}})
	r.wantPrices(r.settled(first)[11:], 0)
	if n := r.api("POST /batches/"+first+"/retry", object{"suspect": true}).get("changed").Int(); n != 11 {
		t.Errorf("%d of the 11 other results were suspect", n)
	}
	r.wantPrices(r.settled(first), 0)

	// So many pages bring two audits by the model.
	r.wantPrices(r.settled(r.enqueue(task, products(101, 220)...)), 0)
	recipe := r.api("GET /recipes/1", nil)
	if recipe.get("audits").Int() < 2 || recipe.get("failed_audits").Int() != 0 || recipe.get("corrections.#").Int() != 1 {
		t.Errorf("the recipe is %s", recipe.text)
	}

	r.api("DELETE /recipes/1/corrections?url="+r.origin+"/p/12", nil)
	r.wantPrices(r.settled(r.enqueue(task, products(301, 305)...)), markup)
}

func TestACorrectionStopsEveryWorkerOfARunningBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.shop.misread.Store(true)
	r.work("")
	r.work("")
	batch := r.enqueue(strings.Replace(r.productTask(), "rate: unlimited", "rate: 60/s", 1), products(1, 200)...)
	r.await("some results", func() bool { return r.api("GET /batches/"+batch, nil).get("succeeded").Int() >= 30 })
	job := r.api("GET /batches/"+batch+"/jobs?status=succeeded&limit=1", nil).get("items.0")
	n := int(job.Get("input.n").Int())
	if r.api("POST /jobs/"+job.Get("id").Str+"/correct", object{"data": object{"name": productName(n), "price": price(n)}}).get("suspect").Int() > 0 {
		r.api("POST /batches/"+batch+"/retry", object{"suspect": true}) // the batch had finished after all
	}
	r.wantPrices(r.settled(batch), 0)

	if flagged := r.api("DELETE /recipes/1/corrections?url="+job.Get("url").Str, nil).get("suspect").Int(); flagged != 200 {
		t.Errorf("withdrawing the correction flagged %d of the 200 results that rested on it", flagged)
	}
}

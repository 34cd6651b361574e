package extractjob_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/rows/output"
	"github.com/rote/rote/jobs"
)

func TestFiltersAndFormulasComeAfterReading(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	r.read(products+noBrowser, s.urls(0, 5)...)
	learned := r.calls()
	batch := r.enqueue(products+noBrowser+"\ncompute: {gross: price * 1.1}\nfilter: gross < 200", s.urls(0, 4)...)
	results := r.work(batch)
	if got := string(results[1].Data); got != `{"name":"Birch Lantern","price":136.12,"gross":149.732}` || r.calls() != learned {
		t.Errorf("got %s, for %d more calls", got, r.calls()-learned)
	}
	if out, e := results[3], r.explain(results[3]); out.Status != jobs.Succeeded || string(out.Data) != "null" || e.Filtered != 1 || string(e.Fields[1].Value) != price(3) {
		t.Errorf("a page that is left out: %+v, %+v", out, e)
	}
	var table bytes.Buffer
	r.check(output.Export(t.Context(), r.db, batch, jobs.Query{InputOrder: true}, &table, "csv"))
	if lines := strings.Split(strings.TrimSpace(table.String()), "\n"); len(lines) != 3 || !strings.Contains(lines[0], "name,price,gross,") {
		t.Errorf("the table is\n%s", &table)
	}
}

func TestAReplayThatFailsACheckIsAskedAboutAndThenFails(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	const checked = products + noBrowser + "\ncheck: price < 700"
	r.read(checked, s.urls(0, 6)...)
	before := r.calls()
	result := r.run(checked, s.url(6))[0]
	r.wantFailure(result, fault.CheckFailed, "`price < 700` fails, where price is "+price(6))
	if r.calls() == before || !strings.Contains(r.explain(result).Asked, "price < 700") {
		t.Errorf("the model was not asked for that reason: %q", r.explain(result).Asked)
	}
}

func TestWithNoModelAFailedCheckSaysSo(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(product)
	r.wantFailure(r.run(products+noBrowser+"\ncheck: price < 700"+s.examples(0, 1), s.url(6))[0], fault.CheckFailed, "price < 700")
}

func TestResultsThatWereFilteredOrRecomputedAreTakenBackFromWhereTheFaultBegan(t *testing.T) {
	r := newRig(t)
	s := r.serve(swappedWhere(func(i int) bool { return i >= 200 }))
	results := r.run(products+noBrowser+"\nfilter: price < 400\ncompute: {price: price * 1, name: upper(name)}", s.urls(0, 300)...)
	plain := r.stored(results[0].Batch)[jobs.Succeeded]
	for i, result := range plain {
		_, data, err := r.queue.Stored(t.Context(), result.ID)
		if result.Data = data; err != nil || !r.isRight(result) {
			t.Fatalf("page %d was read as %s, %v", i, data, err)
		}
	}
	if len(plain) != 300 || s.fetches.Load() > 300+100+40 {
		t.Errorf("%d succeeded, after %d pages were loaded; only the last hundred needed it twice", len(plain), s.fetches.Load())
	}
}

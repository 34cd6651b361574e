package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/jobs"
)

// listOrders serves pages of two names each, and writes orders.yaml for them. before runs for each page, and may hide it.
func (r *rig) listOrders(before func(page string) (shown bool)) {
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if page := q.FormValue("page"); page == "" || !before(page) {
			http.NotFound(w, q)
		} else {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"orders": [{"name": "Alder%s"}, {"name": "Birch%[1]s"}]}`, page)
		}
	}))
	r.write("orders.yaml", "url: "+origin+`/?page={{page}}
rate: unlimited
render: never
schema: {type: array, items: {type: object, properties: {name: {type: string}}}}
pins: {records: {json: "$.orders[*]", fields: {name: $.name}}}`)
	r.write("pages.csv", "page\n1\n2\n")
}

func (r *rig) wantSent(got *transcript, want string) {
	r.Helper()
	if names := slices.Sorted(strings.FieldsSeq(got.String())); strings.Join(names, " ") != want {
		r.Errorf("the site got %q, want %s", names, want)
	}
}

func TestAChainThatIsKilledInEachTaskEntersEachOrderOnce(t *testing.T) {
	t.Parallel()
	r, got := newRig(t), new(transcript)
	var running atomic.Pointer[process]
	var reads, forms atomic.Int32
	kill := func() {
		r.await("the process", func() bool { return running.Load() != nil })
		_ = running.Swap(nil).Process.Kill()
	}
	r.listOrders(func(page string) bool {
		if page == "2" && reads.Add(1) == 1 {
			kill()
		}
		return true
	})
	r.addForm(func(name string) {
		if fmt.Fprintln(got, name); forms.Add(1) == 2 {
			// Until its outcome is stored, the kill would leave the first form in doubt too.
			r.await("the first form", func() bool { return r.count("rote.jobs WHERE batch_id = 2 AND state = 'succeeded'") > 0 })
			kill()
		}
	})
	command := []string{"run", "orders.yaml", "--then", "add.yaml", "-i", "pages.csv", "--browser-concurrency", "1", "--out", "all.csv"}
	for range 2 {
		p := r.start(command...)
		running.Store(p)
		p.exits(-1)
		_, err := r.db.Exec(t.Context(), `UPDATE rote.workers SET lease_until = now()`) // or it would take 12 s
		r.check(err)
	}
	r.command(command...).exits(1)
	r.wantSent(got, "Alder1 Alder2 Birch1 Birch2")
	if out := r.read("all.csv"); strings.Count(out, ",succeeded,") != 3 || strings.Count(out, ",in_doubt,") != 1 || r.count("rote.batches") != 2 {
		t.Errorf("got %d batches, and:\n%s", r.count("rote.batches"), out)
	}
	r.rote("resolve", "2", "--done")
	r.wantText(r.rote("status", "1"), "Batch 1 (orders)", "results go to batch 2", "Batch 2 (add)", "rows from batch 1")
	r.wantText(&r.command(command...).exits(0).stderr, `"duplicates":4`)
	r.wantSent(got, "Alder1 Alder2 Birch1 Birch2")
}

func TestAScheduledChainEntersOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	r, got := newRig(t), new(transcript)
	var mended atomic.Bool
	r.listOrders(func(page string) bool { return page == "1" || mended.Load() })
	r.addForm(func(name string) { fmt.Fprintln(got, name) })
	r.write("wrong.yaml", "url: https://erp.example/\nsteps:\n  - click: '{{namr}}'")
	r.wantText(&r.command("enqueue", "orders.yaml", "--then", "wrong.yaml", "-i", "pages.csv").exits(2).stderr, "wrong.yaml:3", `did you mean "name"`)
	if r.count("rote.batches") != 0 {
		t.Error("a chain with a mistake was queued")
	}
	r.wantText(r.rote("run", "orders.yaml", "--then", "add.yaml", "--set", "page=1", "--dry-run", "--sample", "1"), `"fields":[["name","Alder1"]]`)
	r.wantSent(got, "")

	distant := fmt.Sprintf("0 0 1 %d *", time.Now().AddDate(0, 6, 0).Month()) // a tick would add a run
	r.rote("schedule", "add", "orders.yaml", "--then", "add.yaml", "-i", "pages.csv", "--cron", distant, "--out", "run.csv")
	r.start("worker")
	first := r.rote("schedule", "run", "orders")
	results := r.results(r.command("results", first, "--wait", "--input-order").exits(1).stdout.String())
	if len(results) != 3 || results[2].Status != jobs.Failed || !strings.Contains(results[2].Error.Message, "of orders failed as not_found") {
		t.Fatalf("got %+v", results)
	}
	r.await("the file", func() bool { return strings.Contains(r.read("run.csv"), "not_handed_on") })
	mended.Store(true)
	r.wantText(r.rote("results", r.rote("schedule", "run", "orders"), "--wait", "--format", "csv"), "page,name,", "2,Birch2,")
	r.rote("retry", first)
	r.rote("results", first, "--wait")
	r.wantSent(got, "Alder1 Alder2 Birch1 Birch2")
}

func TestASampleIsNoBaseline(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.listOrders(func(string) bool { return true })
	r.write("orders.yaml", r.read("orders.yaml")+"\nwatch:")
	r.rote("run", "orders.yaml", "-i", "pages.csv", "--sample", "1")
	r.rote("run", "orders.yaml", "-i", "pages.csv")
	r.wantText(&r.command("diff", "2").exits(0).stderr, "the baseline")
}

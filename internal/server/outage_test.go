package server

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"
	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/internal/store/queue"
)

// unsteadyShop moves the shop to a site that breaks off every answer while the flag is set. It returns a task for it.
func (r *rig) unsteadyShop() (task string, down *atomic.Bool) {
	down = new(atomic.Bool)
	r.origin = r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		r.shop.ServeHTTP(w, req)
	}))
	return r.productTask() + "retries: 0\nrobots: false\n", down
}

func TestSuspectResultsStandOutAndOutlastASiteThatIsDown(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	task, down := r.unsteadyShop()
	r.shop.misread.Store(true)
	r.work("")
	batch := r.enqueue(task, products(1, 6)...)
	job := r.settled(batch)[5].Get("id").Str
	r.api("POST /jobs/"+job+"/correct", object{"data": object{"name": productName(6), "price": price(6)}})
	r.settled(batch)

	v := r.visit()
	oldResultsStand := func() {
		t.Helper()
		v.sees("#found tr.doubted:first-child", "1011.5")
		v.sees("#found tr.doubted:first-child", "Suspect")
		v.sees("#looked-at", "All 6 results")
		for _, format := range []string{"jsonl", "json", "csv", "tsv"} {
			text := r.api("GET /batches/"+batch+"/results?format="+format, nil).text
			if strings.Count(text, `"status":"suspect"`)+strings.Count(text, "may be wrong") != 5 || !strings.Contains(text, "1011.5") {
				t.Errorf("as %s, the results are\n%s", format, text)
			}
		}
		book, err := excelize.OpenReader(strings.NewReader(r.api("GET /batches/"+batch+"/results?format=xlsx", nil).text))
		r.check(err)
		if style, _ := book.GetCellStyle("Results", "C2"); style == 0 {
			t.Error("in Excel, a suspect row is plain")
		}
	}
	v.open("/batches/" + batch)
	v.sees("h1", "Suspect")
	v.sees("#taken-back", "a person corrected a page")
	oldResultsStand()

	down.Store(true)
	r.api("POST /batches/"+batch+"/pause", nil)
	v.press("#suspect .primary")
	v.sees("#rereading", "5 suspect results being read again")
	oldResultsStand()
	v.press("#rereading a")
	v.sees("#found:has(tr:nth-child(5)):not(:has(tr:nth-child(6)))", "being read again")
	v.press("#tab-all")
	v.sees("#looked-at", "")
	v.press("#resume")
	v.sees("#suspect", "The last try failed")
	r.settled(batch)
	v.open("/batches/" + batch)
	v.sees("#suspect", "5 results suspect")
	oldResultsStand()
	v.press("#found a")
	v.sees("#trouble", "Reading it again failed")
	v.sees("#field-price", "1011.5")
	v.press(`nav a[href="/"]`)
	v.sees("#sites", "5 suspect results could not be read again")

	down.Store(false)
	v.open("/batches/" + batch)
	v.press("#suspect .primary")
	v.sees("h1", "Succeeded")
	r.wantPrices(r.settled(batch), 0)
}

func TestTheOverviewNamesASiteThatIsDownAndCountsItsJobsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	task, down := r.unsteadyShop()
	down.Store(true)
	r.work("")
	batch := r.enqueue(strings.Replace(task, "retries: 0", "retries: 1", 1), products(1, 4)...)
	r.settled(batch)
	r.api("POST /batches/"+batch+"/retry", nil)
	r.settled(batch)

	v := r.visit()
	v.sees("#sites", strings.TrimPrefix(r.origin, "http://"))
	v.sees("#sites", "4 jobs failed")
	v.sees("#stats", "\n4 jobs failed")
	v.press("#sites a")
	v.sees("#found tr:nth-child(4)", "unreachable")

	down.Store(false)
	v.press("#retry")
	v.press("#confirm-yes") // the page is narrowed to the site's error
	v.sees("h1", "Succeeded")
	v.press(`nav a[href="/"]`)
	v.sees("#stats", "none failed")
	v.lacks("main", "Sites that have been down")
}

func TestAScheduledRunSaysWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	task, down := r.unsteadyShop()
	r.work("")
	add := func(to int) {
		r.api("POST /schedules", object{"task": task + "watch: {}\n", "rows": products(11, to), "cron": farOff, "replace": true})
	}
	run := func() string {
		batch := r.api("POST /schedules/kettles/run", nil).get("batch").Str
		r.settled(batch)
		r.compare()
		return batch
	}
	add(14)
	run()
	down.Store(true)
	failed := run()

	v := r.visit()
	v.press(`nav a[href="/schedules"]`)
	v.sees("#schedule-kettles", "Failed")
	v.press("#schedule-kettles a")
	v.sees("#trouble", "Every job of its last run failed")
	v.sees("#runs tbody tr:first-child", "Nothing was compared")
	v.press("#runs a")
	v.sees("#run-failed", "This run failed")
	v.lacks("main", "No changes")
	v.open("/batches/" + failed + "/changes")
	v.sees("#nothing", "This run failed")
	v.lacks("main", "No changes")

	down.Store(false)
	r.shop.closed.Store(true)
	v.open("/batches/" + run() + "/changes")
	v.sees("#unread", "1 page could not be read")
	v.open("/schedules/kettles")
	v.sees("#runs tbody tr:first-child", "Partly failed")
	v.lacks("#runs", "No changes")

	// A retry compares the run again, and what the first comparison found still counts.
	add(15)
	grown := run()
	r.shop.closed.Store(false)
	r.api("POST /batches/"+grown+"/retry", nil)
	r.settled(grown)
	r.compare()
	v.open("/batches/" + grown)
	v.sees("#changes", "2 added")
	v.sees("#changes", "1 gone")
}

func TestWithTheOnlyWorkerKilledNothingSeemsToRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	forms := r.enqueue(r.formTask(), object{"name": "A"}, object{"name": "B"})
	r.api("POST /schedules", object{"task": r.productTask(), "rows": products(1, 3), "cron": farOff})
	begun := r.api("POST /schedules/kettles/run", nil).get("batch").Str
	// This is what a worker leaves when it is killed: two jobs running, one of them past its intent, and a batch half done.
	r.exec(`INSERT INTO rote.workers (name, queues, lease_until) VALUES ('killed', '{default}', now())`)
	r.exec(`UPDATE rote.jobs SET state = 'running', worker_id = 1, attempt = 1, started_at = now(),
		intent_at = CASE WHEN input->>'name' = 'A' THEN now() END WHERE batch_id = $1`, forms)
	r.exec(`UPDATE rote.jobs SET state = 'succeeded', finished_at = now(), finish_order = 1 WHERE input->>'n' = '1'`)
	// A reaper that started sooner could remove the worker before it had its jobs.
	reaped := make(chan struct{})
	go func() {
		defer close(reaped)
		queue.New(r.db).Reap(t.Context(), zerolog.Nop())
	}()
	t.Cleanup(func() { <-reaped })

	v := r.visit()
	for _, path := range []string{"/", "/batches", "/batches/" + begun, "/jobs/" + begun + "000000002", "/schedules/kettles", "/batches/" + forms} {
		v.open(path)
		v.sees("#no-worker", "No worker is running")
		v.sees("main .badge", "Waiting for a worker")
		v.lacks("main .badge", "Running")
	}
	v.sees("#found tr:first-child", "In doubt")
	v.sees("#found tr:last-child", "Waiting for a worker")
	v.lacks("main", "Running")
	v.press(`nav a[href="/schedules"]`)
	v.sees("#no-worker", "No schedule can fire")

	r.work("")
	r.await("the warning to go", func() bool { return v.holds(`!document.querySelector("#no-worker")`) })
	r.api("POST /batches", object{"task": r.productTask(), "rows": products(1, 2), "queue": "night"})
	v.sees("#no-worker", "No worker takes the queue night. 2 jobs cannot start")

	// A batch that is kept for a watched run waits, whatever other workers there are.
	r.exec(`UPDATE rote.batches SET queue = 'default', attended = true WHERE queue = 'night'`)
	v.press(`nav a[href="/batches"]`)
	v.sees("#no-worker", "that a person was watching has stopped")
	v.press("tbody a")
	v.press("#resume")
	v.sees("h1", "Succeeded")
}

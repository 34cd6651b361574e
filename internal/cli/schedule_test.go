package cli

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func TestEachTickMakesOneBatchAndAChangeOneEvent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var cents atomic.Int64
	cents.Store(2450)
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<h1>Kettle</h1><p>Price: <b class="price">$%.2f</b></p>`, float64(cents.Load())/100)
	}))
	model := r.useModel(func(string) any { return map[string]any{"name": "Kettle", "price": float64(cents.Load()) / 100} })
	verifier, err := standardwebhooks.NewWebhook(r.rote("notifications", "secret"))
	r.check(err)
	var events transcript
	hook := r.serve(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if err := verifier.Verify(body, req.Header); err != nil {
			t.Error(err)
		}
		fmt.Fprintf(&events, "%s\n", body)
	}))

	taskFile := r.write("kettle.yaml", "url: "+origin+"/?day={{today}}\nwatch:\nnotify: [{webhook: "+hook+"}]"+shopSchema)
	added := r.command("schedule", "add", taskFile, "--every", "2s", "--overlap", "--out", "runs/{{now}}.csv", "--pipe", "keep").exits(0)
	r.wantText(&added.stderr, "no worker is running")
	r.env = append(r.env, `ROTE_PIPE_KEEP=cat > "piped-$ROTE_SCHEDULE-$ROTE_BATCH$ROTE_STRONG_API_KEY"`,
		"ROTE_STRONG_API_KEY=leaked") // a key that got through would spoil the name
	doomed := r.start("worker")
	r.start("worker")
	r.start("worker")
	compared := func(n int) func() bool { return func() bool { return r.count("rote.reports WHERE NOT pending") >= n } }
	r.await("two runs", compared(2))
	r.check(doomed.Process.Kill())
	r.await("four runs", compared(4))
	// No run is under way as the price falls, or an earlier run could read the new price and a later one the old.
	noTicks, err := r.db.Begin(t.Context())
	r.check(err)
	defer noTicks.Rollback(t.Context())
	_, err = noTicks.Exec(t.Context(), `SELECT FROM rote.schedules FOR NO KEY UPDATE`)
	r.check(err)
	r.await("the runs under way", func() bool { return r.count("rote.batches WHERE finished_at IS NULL") == 0 })
	cents.Store(1999)
	r.check(noTicks.Rollback(t.Context()))
	r.await("the event", func() bool { return events.String() != "" })
	r.await("two more runs", compared(r.count("rote.batches")+2))
	r.rote("schedule", "pause", "kettle")
	r.await("the last deliveries", func() bool {
		return r.count("rote.reports WHERE pending")+r.count("rote.outbox WHERE sent_at IS NULL") == 0
	})

	batches := r.count("rote.batches")
	// On a machine too busy to fire within a tick, the next one says that it stands for it.
	irregular := r.count(`(SELECT note, at - lag(at) OVER (ORDER BY at) AS gap FROM rote.ticks) t WHERE gap <> '2s' AND note IS NULL`)
	if ticks := r.count("rote.ticks"); ticks != batches || irregular > 0 {
		t.Errorf("%d ticks, %d of them irregular, made %d batches", ticks, irregular, batches)
	}
	if r.wantText(&events, `"type":"records.changed"`, `"price":{"old":24.5,"new":19.99}`); strings.Count(events.String(), "\n") != 1 {
		t.Errorf("events:\n%s", &events)
	}
	if files, _ := os.ReadDir(filepath.Join(r.dir, "runs")); len(files) < batches {
		t.Errorf("%d files for %d runs", len(files), batches)
	}
	if calls := len(model.Requests()); calls > 6 {
		t.Errorf("%d model calls for %d runs", calls, batches)
	}
	r.wantText(r.read("piped-kettle-1"), `"price":24.5`, `"today":"20`)
	r.wantText(r.rote("diff", "1", fmt.Sprint(batches)), "price: 24.5 → 19.99")
	r.wantText(&r.command("diff", "kettle").exits(0).stderr, "no changes", "The latest changes are of")
	r.wantText(r.rote("schedule", "list"), "kettle", "every 2s", "paused")
	r.wantText(r.rote("schedule", "list", "kettle", "--limit", "999"), "1 changed", "the baseline")
	r.rote("schedule", "remove", "kettle")
	r.wantText(&r.command("schedule", "run", "kettle").exits(2).stderr, "no such schedule")
}

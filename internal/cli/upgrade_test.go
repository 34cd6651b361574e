package cli

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestAllThatRunsStopsForALaterReleaseAndFinishesItsForm(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var sent atomic.Int32
	answer := make(chan struct{})
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method != http.MethodPost {
			fmt.Fprint(w, `<!doctype html><form method=post><label>Name <input name=name></label><button>Save</button></form>`)
			return
		}
		sent.Add(1)
		select {
		case <-answer:
			fmt.Fprint(w, `<!doctype html><p>It was added.`)
		case <-request.Context().Done():
		}
	}))
	worker := r.start("worker", "--queue", "other")
	dashboard := r.start("dashboard", "--listen", "127.0.0.1:0")
	run := r.start("run", r.write("add.yaml", "url: "+site+`
steps: [{fill: Name, value: "{{name}}"}, {click: Save, commit: true, expect: was added}]`),
		"--inputs", r.write("rows.csv", "name\nOak\nAsh\nElm\n"), "--browser-concurrency", "1")
	r.awaitMatch(&dashboard.stdout, `token=`)
	r.await("a form and both workers", func() bool { return sent.Load() == 1 && r.count(`rote.workers`) == 2 })

	_, err := r.db.Exec(t.Context(), `INSERT INTO rote.migrations (version_id, is_applied) VALUES (9999, false)`)
	r.check(err)
	r.awaitMatch(&run.stderr, `a newer rote is migrating`)
	close(answer)
	for _, p := range []*process{worker, dashboard, run} {
		r.wantText(p.exits(2).stderr.String(), "migrated by a newer rote", "upgrade rote")
	}
	r.wantText(run.stderr.String(), "rote run --resume 1")
	r.wantText(run.stdout.String(), `"status":"succeeded"`)
	if queued := r.count(`rote.jobs WHERE state = 'queued'`); queued != 2 || sent.Load() != 1 ||
		r.count(`rote.workers`) != 0 {
		t.Errorf("%d jobs are queued and %d forms were sent, or a worker has not signed off", queued, sent.Load())
	}
}

package server

import (
	"fmt"
	"testing"
)

func TestTheOverviewCountsEachJobOnceWhereItLastFinished(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	batch := r.enqueue(r.productTask(), products(1, 6)...)
	finish := func(state, ago string, rows ...int) {
		r.exec(`UPDATE rote.jobs SET state = $1::text::rote.job_state, error_code = nullif($1, 'succeeded'),
			finished_at = now() - $2::text::interval, finish_order = nextval('rote.finish_order')
			WHERE id % 1000 = ANY ($3)`, state, ago, rows)
	}
	want := func(span, figures string) {
		t.Helper()
		a := r.api("GET /overview?span="+span, nil).get("activity")
		if got := fmt.Sprint(a.Get("succeeded"), " succeeded, ", a.Get("failed"), " failed"); got != figures {
			t.Errorf("in %s: %s, want %s", span, got, figures)
		}
	}
	finish("failed", "3 hours", 1, 2, 3)
	finish("succeeded", "3 hours", 4, 5)
	finish("succeeded", "1 minute", 6)
	for _, ago := range []string{"20 minutes", "10 minutes", "0"} {
		r.api("POST /jobs/"+jobOf(batch, 1)+"/retry", nil)
		want("1h", "1 succeeded, 0 failed")
		finish("failed", ago, 1)
		want("1h", "1 succeeded, 1 failed")
	}
	r.api("POST /jobs/"+jobOf(batch, 1)+"/retry", nil)
	finish("succeeded", "0", 1)
	want("1h", "2 succeeded, 0 failed")

	r.exec(`UPDATE rote.jobs SET suspect = true WHERE id % 1000 = 6`)
	want("1h", "1 succeeded, 0 failed")
	r.api("POST /batches/"+batch+"/retry", object{"suspect": true})
	finish("succeeded", "0", 6)
	want("1h", "2 succeeded, 0 failed")
	want("6h", "4 succeeded, 2 failed")
}

func TestMetricsFollowBatchesThatFinishReopenAndGo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	batch := r.enqueue(r.productTask(), products(1, 3)...)
	want := func(state string, n int) {
		t.Helper()
		r.wantText(r.send("GET /metrics", nil).text, fmt.Sprintf("rote_jobs{queue=\"default\",state=%q} %d\n", state, n))
	}
	r.exec(`INSERT INTO rote.batches (name, task, total, succeeded, finished_at)
		SELECT 'old', '{}', 2, 2, now() - interval '9 days' FROM generate_series(1, 200)`)
	r.api("POST /batches/"+batch+"/cancel", nil)
	want("canceled", 3)
	want("succeeded", 400)
	r.wantCount(0, `(SELECT FROM rote.finished_totals OFFSET 64) unfolded`)
	r.api("POST /jobs/"+jobOf(batch, 1)+"/retry", object{"canceled": true})
	want("canceled", 2)
	want("unfinished", 1)
	r.exec(`UPDATE rote.batches SET suspect = 1 WHERE name = 'old'`)
	want("suspect", 200)
	r.api("POST /prune", object{"older_than": "7d"})
	want("succeeded", 0)
	want("suspect", 0)
	want("canceled", 2)
}

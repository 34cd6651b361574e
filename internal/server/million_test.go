package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/store/pg"
)

// The jobs of one real run are copied, so that rows have their true size. One in
// twenty has failed and one in 2,000 is in doubt. The last fifth of the large batch is queued.
const (
	copyBatches = `INSERT INTO rote.batches (name, task, created_at)
		SELECT name, task, now() - interval '7 days' * (1 - n / 2001.0) FROM rote.batches, generate_series(1, 2001) n WHERE id = 1 ORDER BY n`
	copyJobs = `INSERT INTO rote.jobs (id, batch_id, url, input)
		SELECT b * $1::bigint + n, b, 'https://shop.example/p/' || n, json_build_object('n', n) FROM generate_series($2::bigint, $3) b, generate_series(1, $4) n`
	finishJobs = `UPDATE rote.jobs j SET attempt = 1, started_at = now(), finished_at = now(), finish_order = nextval('rote.finish_order'),
			state = (CASE WHEN j.id % 2000 = 7 THEN 'in_doubt' WHEN j.id % 20 = 7 THEN 'failed' ELSE 'succeeded' END)::rote.job_state,
			error_code = CASE WHEN j.id % 20 = 7 THEN (ARRAY['not_found', 'blocked', 'no_record'])[1 + j.id % 3] END,
			error_message = CASE WHEN j.id % 20 = 7 THEN 'the site answered 404' END, data = CASE WHEN j.id % 20 <> 7 THEN one.data END,
			source = one.source, engine = one.engine, evidence = one.evidence, recipe_id = one.recipe_id, recipe_version = one.recipe_version
		FROM (SELECT * FROM rote.jobs WHERE batch_id = 1 AND source = 'replay' LIMIT 1) one WHERE j.batch_id > 1 AND j.id % $1::bigint <= 640000`
	// A hundred thousand of the queued jobs wait for approval.
	holdJobs = `WITH held AS (UPDATE rote.jobs SET state = 'waiting', attempt = 1, error_message = 'step 2 would send POST /save'
			WHERE id > 2002000700000 RETURNING id)
		INSERT INTO rote.approvals (batch_id, job_id, shown, request)
		SELECT 2002, id, 'step 2 would send POST /save', '{"request": {"method": "POST", "url": "https://shop.example/save"}}' FROM held`
	// In the large batch, 30,000 results are suspect and 20,000 more are being read again. One page in 10,000 was audited.
	doubtJobs = `UPDATE rote.jobs SET suspect = true WHERE id BETWEEN 2002000300001 AND 2002000352500 AND state = 'succeeded'`
	readAgain = `SELECT rote.read_again(array_agg(id), false) FROM rote.jobs WHERE suspect AND id > 2002000331500`
	addAudits = `INSERT INTO rote.audits (recipe_id, version, job_id, result)
		SELECT 1, 1, 2002000000000 + n, 'passed' FROM generate_series(1, 640000, 10000) n`
	// Each page of the batch before it has a list of a hundred records, all different.
	listTask = `{"name": "lists", "schema": {"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"},
		"sku": {"type": "string"}, "price": {"type": "number"}, "link": {"type": "string"}, "added": {"type": "string", "format": "date"}}}}}`
	addLists = `WITH task AS (UPDATE rote.batches SET task = $1 WHERE id = 2001)
		UPDATE rote.jobs SET data = (SELECT json_agg(json_build_object('name', 'Théière ' || md5(id || '' || n), 'sku', 'KT-' || id % 1000 || n,
			'price', round((random() * 90)::numeric, 2), 'link', url || '/' || n, 'added', current_date - n)) FROM generate_series(1, 100) n)
		WHERE id BETWEEN 2001000000001 AND 2001000000100 AND state = 'succeeded'`
	// Work was done in every ten seconds of a week.
	spreadWork = `INSERT INTO rote.throughput SELECT 2002, now() - n * interval '10 seconds', 10, 1, 0, 10, 0, 0 FROM generate_series(6, 60480) n`
	addTicks   = `INSERT INTO rote.ticks SELECT 'kettles', created_at, id FROM rote.batches WHERE id > 1`
	addChanges = `INSERT INTO rote.changes (batch_id, change) SELECT batch_id, json_build_object('kind', 'added', 'url', url, 'record', data)
		FROM rote.jobs WHERE batch_id = 2002 AND data IS NOT NULL LIMIT 100000`
)

// BenchmarkMillion times every page over 1,000,000 jobs: 800,000 in one batch, and 100 in each of 2,000 others.
func BenchmarkMillion(b *testing.B) {
	r := newRig(b)
	r.work("")
	r.settled(r.enqueue(r.productTask(), products(1, 40)...))
	r.api("POST /schedules", object{"task": r.productTask(), "rows": products(1, 100), "cron": farOff})
	exec := r.exec
	exec(copyBatches)
	exec(`UPDATE rote.batches SET queue = 'idle' WHERE id > 1`)
	exec(copyJobs, pg.BatchSpan, 2, 2001, 100)
	exec(copyJobs, pg.BatchSpan, 2002, 2002, 800_000)
	exec(finishJobs, pg.BatchSpan)
	exec(addLists, listTask)
	for _, sql := range []string{doubtJobs, readAgain, addAudits, holdJobs, spreadWork, addTicks, addChanges, `VACUUM ANALYZE`} {
		exec(sql)
	}

	const large = "/batches/2002"
	for _, path := range []string{
		"/", "/?span=7d", "/batches", "/batches?cursor=100", large, large + "?cursor=2002000500000", large + "?q=nowhere", large + "?source=model",
		large + "?status=failed&code=blocked", large + "?status=in_doubt", large + "?status=queued", large + "?status=running", large + "?status=suspect",
		large + "/changes", "/jobs/2002000500000", "/recipes", "/recipes/1", "/plans", "/schedules", "/schedules/kettles", "/new", "/metrics",
		"/inbox", "/inbox?kind=approval", "/inbox?q=nowhere", "/inbox?batch=1000", "/forms",
		"/batches/2001", "/batches/2001?q=théière+nowhere", "/batches/1000", large + "?code=blocked", "/jobs/2002000340000", "/outcomes",
		"/teach", "/jobs/2002000500000/teach", large + "/teach",
		"/api/v1" + large + "/review",
	} {
		b.Run(strings.ReplaceAll(path, "/", "_"), func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				if got := r.send("GET "+path, nil); got.status != http.StatusOK {
					b.Fatal(got.status, fmt.Sprintf(" %.500s", got.text))
				}
				times = append(times, time.Since(began))
			}
			b.ReportMetric(float64(slices.Max(times).Microseconds())/1000, "worst-ms")
			b.ReportMetric(float64(slices.Min(times).Microseconds())/1000, "best-ms")
		})
	}
}

package server

import (
	"flag"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/app"
	"github.com/rote/rote/internal/server/health"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/pg"
)

var storedBatches = flag.Int("stored-batches", 3000, "the finished batches over which the pages' reads are counted")

// Each old batch has one job, and a schedule made it. The newest has 3,000, all failed.
const (
	storeBatches = `INSERT INTO rote.batches (name, task, created_at)
		SELECT 'kettles', '{}', now() - interval '30 days' FROM generate_series(1, $1::int)`
	storeJobs = `INSERT INTO rote.jobs (id, batch_id, state, finished_at, finish_order, url, input, error_code)
		SELECT id * 1000000000 + n, id, 'failed', created_at, n, 'https://shop.example/', '{}', 'not_found'
		FROM rote.batches, generate_series(1, CASE WHEN id = (SELECT max(id) FROM rote.batches) THEN 3000 ELSE 1 END) n`
	storeRuns = `WITH ticks AS (
		INSERT INTO rote.ticks SELECT 'kettles', created_at + id * interval '1 second', id FROM rote.batches)
		INSERT INTO rote.reports (batch_id, schedule, pending) SELECT id, 'kettles', false FROM rote.batches`
	rowsRead = `SELECT sum(pg_stat_get_tuples_returned(oid))::bigint FROM pg_class WHERE relnamespace = 'rote'::regnamespace`
)

func TestPagesAndMetricsDoNotReadWhatIsMerelyStored(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// Postgres counts what each connection reads, and one can be told to publish its counts.
	config := r.db.Config()
	config.MaxConns = 1
	db, err := pgxpool.NewWithConfig(r.Context(), config)
	r.check(err)
	r.Cleanup(db.Close)
	a := app.New(db, r.redis, settings.Settings{}, zerolog.New(failOnError{t}))
	r.db, r.url = db, r.serve(New(a, health.New(a), r.token))
	read := func() int64 {
		r.exec(`SELECT pg_stat_force_next_flush()`)
		n, err := pg.Value[int64](r.Context(), db, rowsRead)
		r.check(err)
		return n
	}

	r.api("POST /schedules", object{"task": r.productTask(), "rows": products(1, 1), "cron": farOff})
	r.exec(storeBatches, *storedBatches)
	for _, sql := range []string{storeJobs, storeRuns, `VACUUM ANALYZE`} {
		r.exec(sql)
	}
	for _, path := range []string{"/", "/?span=7d", "/batches", "/inbox", "/schedules", "/recipes", "/forms", "/metrics"} {
		before := read()
		status := r.send("GET "+path, nil).status
		if n := read() - before; status != http.StatusOK || n > 1000 {
			t.Errorf("%s answers %d, and reads %d rows", path, status, n)
		} else {
			t.Logf("%s reads %d rows", path, n)
		}
	}
	r.wantText(r.api("GET /batches?limit=1", nil).text, `"failed_by_code":{"not_found":3000}`)
}

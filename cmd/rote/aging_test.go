package main

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/store/pg"
)

var storedJobs = flag.Int("stored-jobs", 10_000_000, "the finished jobs of BenchmarkAging's full database")

const (
	// The stored jobs are those of so many nights, of which a tenth are pruned first.
	storedNights = 40

	// A stored night copies a row that a real job left, so it has the true size. One job in a hundred has failed.
	addNight = `INSERT INTO rote.batches (name, task, queue) SELECT name, task, 'unserved' FROM rote.batches WHERE id = 1 RETURNING id`
	addJobs  = `INSERT INTO rote.jobs (id, batch_id, state, attempt, started_at, finished_at, finish_order, url, input, source, engine,
			recipe_id, recipe_version, data, evidence, error_code)
		SELECT $1::bigint * 1000000000 + n, $1, (CASE WHEN n % 100 = 0 THEN 'failed' ELSE 'succeeded' END)::rote.job_state, 1, at, at, n,
			url || n, input, source, engine, recipe_id, recipe_version, data, evidence, CASE WHEN n % 100 = 0 THEN 'not_found' END
		FROM (SELECT *, now() - $3::int * interval '1 day' AS at FROM rote.jobs WHERE id < 2000000000 AND source = 'replay' LIMIT 1) j,
			generate_series(1, $2::int) n`
	endNight = `UPDATE rote.batches SET succeeded = total - failed, replayed = total - failed,
		created_at = now() - $2::int * interval '1 day', finished_at = now() - $2::int * interval '1 day' WHERE id = $1`
)

// A site is one database with its worker and its dashboard.
type site struct {
	*load

	db                *pgxpool.Pool
	worker, dashboard *exec.Cmd
	origin, token     string
	stop              func()
}

func openSite(b *testing.B, binary, shop string) *site {
	s := &site{load: newLoad(b, binary)}
	servers, err := connect.Open(b.Context(), connect.Config{Home: s.dir})
	s.check(err)
	b.Cleanup(func() { _ = servers.Close() })
	free, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	s.check(err)
	s.check(free.Close())
	s.db, s.origin = servers.DB, "http://"+free.Addr().String()
	s.worker, s.dashboard = s.rote("worker"), s.rote("dashboard", "--listen", free.Addr().String())
	s.dashboard.Stderr = nil
	stopWorker, stopDashboard := s.background(s.worker), s.background(s.dashboard)
	s.stop = func() { stopWorker(); stopDashboard() }
	_, s.token, _ = s.timed("token", "create", "bench")
	s.write("task.yaml", kettleTask+"rate: unlimited\nrender: never\n"+examples(shop))
	s.read(shop, 1000, nil) // to learn the recipe
	return s
}

// read takes a batch from its enqueue to its last result. It calls meanwhile, if that is set, once the batch is queued.
func (s *site) read(shop string, n int, meanwhile func(batch string)) (rate float64, batch string, commands []*exec.Cmd) {
	s.writeRows(n, func(i int) string { return fmt.Sprint(shop, "/p/", i+1) })
	start := time.Now()
	enqueue, batch, _ := s.timed("enqueue", "task.yaml", "--inputs", "rows.txt")
	if meanwhile != nil {
		meanwhile(batch)
	}
	results, right := s.follow(batch, nil)
	if right != n {
		s.Fatalf("%d of %d results hold a kettle", right, n)
	}
	return float64(n) / time.Since(start).Seconds(), batch, []*exec.Cmd{enqueue, results}
}

func (s *site) count(sql string, args ...any) float64 {
	n, err := pg.Value[float64](s.Context(), s.db, `SELECT (`+sql+`)::float8`, args...)
	s.check(err)
	return n
}

func (s *site) storeNights() {
	ctx := s.Context()
	for age := storedNights; age > 0; age-- {
		s.check(pg.ExpectBatches(ctx, s.db, 1))
		batch, err := pg.Value[int64](ctx, s.db, addNight)
		s.check(err)
		s.check(pg.Exec(ctx, s.db, addJobs, batch, *storedJobs/storedNights, age))
		s.check(pg.Exec(ctx, s.db, endNight, batch, age))
	}
	// Autovacuum would have been through them long ago.
	s.check(pg.Exec(ctx, s.db, `VACUUM ANALYZE`))
	s.check(pg.Exec(ctx, s.db, `CHECKPOINT`))
}

// pagesTime adds up the median times of the main pages and the metrics, in milliseconds.
func (s *site) pagesTime(batch string) (sum float64) {
	for _, path := range []string{"/", "/batches", "/batches/" + batch, "/inbox", "/metrics"} {
		var times []float64
		for range 15 {
			request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, s.origin+path, nil)
			s.check(err)
			request.Header.Set("Authorization", "Bearer "+s.token)
			start := time.Now()
			reply, err := http.DefaultTransport.RoundTrip(request)
			s.check(err)
			_, err = io.Copy(io.Discard, reply.Body)
			s.check(err)
			if s.check(reply.Body.Close()); reply.StatusCode != http.StatusOK {
				s.Fatalf("%s: %s", path, reply.Status)
			}
			times = append(times, time.Since(start).Seconds()*1000)
		}
		sum += middle(times)
	}
	return sum
}

func middle(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// prune removes the oldest nights while a batch runs, and reports how long that took and the space that came back.
func (s *site) prune(shop, name string, nights int) {
	const size = `SELECT sum(pg_total_relation_size(relid)) / 1e6 FROM pg_partition_tree('rote.jobs'), rote.partitions
		WHERE relid = ('rote.jobs_' || first_batch)::regclass AND first_batch <= $1`
	var keep, upTo int64
	s.check(s.db.QueryRow(s.Context(), `SELECT min(extract(day FROM now() - finished_at))::bigint, max(id)
		FROM (SELECT * FROM rote.batches WHERE queue = 'unserved' ORDER BY id LIMIT $1) old`, nights).Scan(&keep, &upTo))
	before := s.count(`coalesce((`+size+`), 0)`, upTo)
	s.read(shop, *storedJobs/30, func(batch string) {
		prune, _, took := s.timed("prune", "--older-than", fmt.Sprint(keep*24-12, "h"))
		if s.count(`SELECT count(*) FROM rote.batches WHERE id = $1::text::bigint AND finished_at IS NULL`, batch) == 0 {
			s.Error("the batch was over before the prune was")
		}
		if left := s.count(`SELECT count(*) FROM rote.jobs WHERE id > 2000000000 AND id < $1`, (upTo+1)*pg.BatchSpan); left > 0 {
			s.Errorf("%.0f old jobs are left", left)
		}
		s.ReportMetric(took.Seconds(), "s-"+name)
		s.ReportMetric(float64(*storedJobs/storedNights*nights), "jobs-"+name)
		s.ReportMetric(before-s.count(`coalesce((`+size+`), 0)`, upTo), "MB-freed-"+name)
		s.reportMemory(prune)
	})
}

// BenchmarkAging compares a database of ten million finished jobs with an empty one, in turns, and then prunes it.
func BenchmarkAging(b *testing.B) {
	binary, shop := build(b), openShop(b, nil)
	for b.Loop() {
		sites := map[string]*site{"empty": openSite(b, binary, shop), "full": openSite(b, binary, shop)}
		full := sites["full"]
		full.storeNights()
		b.ReportMetric(full.count(`SELECT count(*) FROM rote.partitions`), "partitions")
		rates, pages := map[string][]float64{}, map[string][]float64{}
		for name := range strings.FieldsSeq("empty full full empty empty full") {
			s := sites[name]
			rate, batch, commands := s.read(shop, *storedJobs/100, nil)
			rates[name], pages[name] = append(rates[name], rate), append(pages[name], s.pagesTime(batch))
			if s != full {
				s.timed("prune", "--older-than", "1ms")
				continue
			}
			for _, cmd := range commands {
				s.reportMemory(cmd)
			}
		}
		for name := range sites {
			b.ReportMetric(middle(rates[name]), "jobs/s-"+name)
			b.ReportMetric(middle(pages[name]), "ms-pages-"+name)
		}
		b.ReportMetric(middle(rates["full"])/middle(rates["empty"]), "full/empty")

		// A million jobs from a partition that stays, then the rest of it but for the batch that taught, then all of the next.
		full.prune(shop, "prune-rows", storedNights/10)
		for i, name := range []string{"prune-rewrite", "prune-partition"} {
			full.prune(shop, name, int(full.count(`SELECT count(*) FROM rote.batches WHERE queue = 'unserved'
				AND id < (SELECT end_batch FROM rote.partitions ORDER BY first_batch OFFSET $1 LIMIT 1)`, i)))
		}
		full.stop()
		full.reportMemory(full.worker)
		full.reportMemory(full.dashboard)
	}
}

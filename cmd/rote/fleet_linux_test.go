package main

import (
	"flag"
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/rote/rote/internal/llm/llmtest"
)

var fleetSlots = flag.Int("fleet-slots", 64, "the --concurrency of each worker in BenchmarkFleet")

const (
	fleetHosts   = 100
	fleetLatency = 200 * time.Millisecond
	// Each size of fleet runs for fleetWarmUp, and is then measured for fleetSpan.
	fleetWarmUp, fleetSpan = 3 * time.Second, 5 * time.Second
	fleetPageRate          = 20
)

// BenchmarkFleet prints the table of "What limits a fleet" in docs/operations.md. One batch on 100 hosts that take
// 200 ms is read by 1, 2, 4 and 8 workers. Each has few slots, so that the workers are the limit and not the machine.
func BenchmarkFleet(b *testing.B) {
	binary := build(b)
	shops := make([]string, fleetHosts)
	for i := range shops {
		shops[i] = openShop(b, func(*http.Request) { time.Sleep(fleetLatency) })
	}
	model := llmtest.New(b, readKettle)
	for b.Loop() {
		fmt.Println("\n| `rate` | Workers | Pages/s | Worker CPU | Postgres CPU | Transactions | Log | Redis CPU | Commands |")
		fmt.Println("|---|---|---|---|---|---|---|---|---|")
		for _, rate := range []string{"unlimited", fmt.Sprint(fleetPageRate, "/s")} {
			newCluster(b, binary, "OPENAI_BASE_URL="+model.URL).growFleet(shops, rate)
		}
	}
}

func (c *cluster) growFleet(shops []string, rate string) {
	c.write("task.yaml", kettleTask+"render: never\nrate: "+rate)
	enqueue := func(pages int) string {
		c.writeRows(pages, func(i int) string { return fmt.Sprint(shops[i%len(shops)], "/p/", i+1) })
		_, batch, _ := c.timed("enqueue", "task.yaml", "--inputs", "rows.txt")
		return batch
	}
	c.timed("run", "--resume", enqueue(30*len(shops))) // to learn each host's recipe, and pass its first audit
	// Enough for 1 + 2 + 4 + 8 workers that never wait, with some to spare.
	enqueue(20 * *fleetSlots * int((fleetWarmUp+fleetSpan)/fleetLatency))
	var workers []pid
	for _, size := range []int{1, 2, 4, 8} {
		for len(workers) < size {
			worker := c.rote("worker", "--concurrency", strconv.Itoa(*fleetSlots))
			defer c.background(worker)()
			workers = append(workers, pid(worker.Process.Pid))
		}
		time.Sleep(fleetWarmUp)
		from := c.readMeters(workers)
		time.Sleep(fleetSpan)
		to := c.readMeters(workers)
		pages := to.pages - from.pages
		perSecond := pages / to.at.Sub(from.at).Seconds()
		micros := func(d time.Duration) float64 { return float64(d.Microseconds()) / pages }
		fmt.Printf("| %s | %d | %.0f | %.0f µs | %.0f µs | %.2f | %.1f KB | %.0f µs | %.1f |\n", rate, size, perSecond,
			micros(to.workers-from.workers), micros(to.postgres-from.postgres), (to.transactions-from.transactions)/pages,
			(to.log-from.log)/1000/pages, micros(to.redis-from.redis), (to.commands-from.commands)/pages)
		if allowed := float64(fleetPageRate * len(shops)); rate != "unlimited" && perSecond > 1.1*allowed {
			c.Errorf("%d workers read %.0f pages a second, where the hosts' rates allow %.0f", size, perSecond, allowed)
		}
	}
	if c.number(`SELECT count(*) FROM rote.batches WHERE finished_at IS NULL`) == 0 {
		c.Error("the workers ran out of jobs")
	}
	if wrong := c.number(`SELECT count(*) FROM rote.results WHERE status <> 'succeeded' OR ` + wrongKettle); wrong > 0 {
		c.Errorf("%.0f results are failed or wrong", wrong)
	}
}

// meters are the running totals of a cluster at one time.
type meters struct {
	at                                 time.Time
	pages, transactions, log, commands float64
	workers, postgres, redis           time.Duration
}

func (c *cluster) readMeters(workers []pid) (m meters) {
	m.postgres = c.postmaster().serverCPU()
	c.check(c.db.QueryRow(c.Context(), `SELECT clock_timestamp(), (SELECT sum(succeeded) FROM rote.batches),
		xact_commit + xact_rollback, pg_current_wal_insert_lsn() - '0/0'
		FROM pg_stat_database WHERE datname = current_database()`).Scan(&m.at, &m.pages, &m.transactions, &m.log))
	info, err := c.redis.Info(c.Context()).Result()
	c.check(err)
	m.commands = figure(info, "total_commands_processed:") // those that scripts call are among them
	m.redis = time.Duration((figure(info, "used_cpu_sys:") + figure(info, "used_cpu_user:")) * float64(time.Second))
	for _, worker := range workers {
		m.workers += worker.cpu()
	}
	return m
}

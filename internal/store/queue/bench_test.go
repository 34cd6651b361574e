package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/jobs"
)

// BenchmarkQueue is all that the queue does for a job whose work costs nothing,
// on the private servers, which flush to disk.
func BenchmarkQueue(b *testing.B) {
	data := []byte(`{"name":"Cedar Kettle","price":24.5,"brand":"Norvik","about":"` + strings.Repeat("x", 100) + `"}`)
	handle := func(context.Context, *Job) Outcome {
		return Outcome{Data: data, Source: "replay", Engine: "http", Recipe: 1, RecipeVersion: 1}
	}
	// With one slot, each claim and commit carries a single job, as for work in a browser.
	for _, c := range []struct{ jobs, slots int }{{3000, 1}, {100_000, 512}, {1_000_000, 512}} {
		n := c.jobs
		b.Run(fmt.Sprintf("jobs=%d,slots=%d", n, c.slots), func(b *testing.B) {
			home := b.TempDir()
			s, err := connect.Open(b.Context(), connect.Config{Home: home})
			if err != nil {
				b.Fatal(err)
			}
			defer s.Close()
			f, out := &fixture{New(s.DB), b}, json.NewEncoder(io.Discard)
			ownBefore, postgresBefore := cpu(b, home)
			for b.Loop() {
				start := time.Now()
				batch := f.enqueue(reading, n)
				b.ReportMetric(time.Since(start).Seconds(), "s/enqueue")
				f.must(f.Run(b.Context(), batch, handle, Options{Concurrency: c.slots}, jobs.Query{}, func(r jobs.Result) error { return out.Encode(r) }))
			}
			own, postgres := cpu(b, home)
			total := float64(n * b.N)
			b.ReportMetric(total/b.Elapsed().Seconds(), "jobs/s")
			b.ReportMetric(float64((own-ownBefore).Microseconds())/total, "µs-rote/job")
			b.ReportMetric(float64((postgres-postgresBefore).Microseconds())/total, "µs-postgres/job")
			b.ReportMetric(float64(f.diskBytes())/total, "B-disk/job")
			b.ReportMetric(float64(f.count(`SELECT (pg_current_wal_lsn() - '0/1000000')::bigint`))/total, "B-wal/job")
		})
	}
}

// cpu reads from /proc the time that this process and Postgres have used.
func cpu(b *testing.B, home string) (own, postgres time.Duration) {
	pidFile, err := os.ReadFile(filepath.Join(home, "servers", "postgres", "data", "postmaster.pid"))
	if err != nil {
		b.Fatal(err)
	}
	server, _, _ := strings.Cut(string(pidFile), "\n")
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		text, _ := os.ReadFile(path)
		pid, rest, _ := strings.Cut(string(text), " (")
		fields := strings.Fields(rest[strings.LastIndex(rest, ")")+1:])
		ticks := func(from, to int) (sum time.Duration) {
			for _, field := range fields[from:to] {
				n, _ := strconv.Atoi(field)
				sum += time.Duration(n) * 10 * time.Millisecond
			}
			return sum
		}
		switch {
		case len(fields) < 15:
		case pid == strconv.Itoa(os.Getpid()):
			own = ticks(11, 13)
		case pid == server || fields[1] == server:
			postgres += ticks(11, 15) // with children that have ended
		}
	}
	return own, postgres
}

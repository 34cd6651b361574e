package main

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

// BenchmarkLatency compares one worker's rate on 50 hosts that take 200 ms over
// each page with its rate when they answer at once. The pages are small, which
// is the harder case.
func BenchmarkLatency(b *testing.B) {
	const hosts = 50
	var delay, open, mostOpen atomic.Int64
	shops := make([]string, hosts)
	for i := range shops {
		shops[i] = openShop(b, func(*http.Request) {
			if n := open.Add(1); n > mostOpen.Load() {
				mostOpen.Store(n)
			}
			time.Sleep(time.Duration(delay.Load()))
			open.Add(-1)
		})
	}
	binary := build(b)
	for _, c := range []struct {
		name, keys string
		pages      int
		host       func(row, rows int) int
	}{
		{"unlimited", "rate: unlimited\n", 100_000, func(row, _ int) int { return row % hosts }},
		// The default rate allows 250 pages a second. The rows are sorted by host, so most must be put back.
		{"polite", "", 5000, func(row, rows int) int { return row * hosts / rows }},
	} {
		b.Run(c.name, func(b *testing.B) {
			l := newLoad(b, binary)
			l.write("task.yaml", kettleTask+c.keys+"render: never\n"+examples(shops...))
			defer l.holdServers()()
			worker := l.rote("worker")
			stop := l.background(worker)
			rate := func(pages int, latency time.Duration) float64 {
				delay.Store(int64(latency))
				mostOpen.Store(0)
				l.writeRows(pages, func(i int) string { return fmt.Sprint(shops[c.host(i, pages)], "/p/", i+1) })
				_, batch, _ := l.timed("enqueue", "task.yaml", "--inputs", "rows.txt")
				start := time.Now()
				if _, right := l.follow(batch, nil); right != pages {
					b.Fatalf("%d of %d results hold a kettle", right, pages)
				}
				return float64(pages) / time.Since(start).Seconds()
			}
			rate(c.pages/10, 0) // to learn each host's recipe
			for b.Loop() {
				near, far := rate(c.pages, 0), rate(c.pages, 200*time.Millisecond)
				b.ReportMetric(near, "pages/s-near")
				b.ReportMetric(far, "pages/s-far")
				b.ReportMetric(far/near, "far/near")
				b.ReportMetric(float64(mostOpen.Load()), "in-flight")
			}
			stop()
			l.reportMemory(worker)
		})
	}
}

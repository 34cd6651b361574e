package main

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkMillion takes a large batch through enqueue, one worker and results,
// and reports each one's peak memory.
func BenchmarkMillion(b *testing.B) {
	binary, shop := build(b), openShop(b, nil)
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				newLoad(b, binary).large(shop, n)
			}
		})
	}
}

func (l *load) large(shop string, n int) {
	l.write("task.yaml", kettleTask+"rate: unlimited\nrender: never\n"+examples(shop))
	l.writeRows(n, func(i int) string { return fmt.Sprint(shop, "/p/", i+1) })
	defer l.holdServers()()

	enqueue, batch, took := l.timed("enqueue", "task.yaml", "--inputs", "rows.txt")
	l.ReportMetric(took.Seconds(), "s-enqueue")
	l.reportMemory(enqueue)

	worker, start := l.rote("worker"), time.Now()
	stop := l.background(worker)
	results, right := l.follow(batch, func(right int) {
		if right == n/10 {
			_, _, took := l.timed("status", batch)
			l.ReportMetric(took.Seconds(), "s-status")
			_, one, _ := l.timed("enqueue", "task.yaml", "--url", shop+"/p/2")
			_, _, took = l.timed("results", one, "--wait")
			l.ReportMetric(took.Seconds(), "s-one-more-job")
		}
	})
	l.ReportMetric(float64(time.Since(start).Microseconds())/float64(n), "µs/job")
	stop()
	l.ReportMetric(float64((worker.ProcessState.UserTime()+worker.ProcessState.SystemTime()).Microseconds())/float64(n), "µs-worker-cpu/job")
	l.reportMemory(worker)
	l.reportMemory(results)
	if right != n {
		l.Errorf("%d of %d results hold a kettle", right, n)
	}
}

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rote/rote/internal/store/pg"
)

// BenchmarkSoak reports what a worker and its browser hold after 200 jobs and
// after 2,000. One page in 50 hangs until its job times out, and one in 50 until it is canceled.
func BenchmarkSoak(b *testing.B) {
	binary := build(b)
	for b.Loop() {
		temp := b.TempDir()
		l := newLoad(b, binary, "TMPDIR="+temp, "ROTE_JOB_TIMEOUT=10s")
		var batch atomic.Int64
		shop := openShop(b, func(r *http.Request) {
			row, _ := strconv.ParseInt(path.Base(r.URL.Path), 10, 64)
			if row%50 == 20 {
				_ = l.rote("cancel", fmt.Sprint(batch.Load()*pg.BatchSpan+row)).Run() // The counts below show a failure.
			}
			if row%50 == 20 || row%50 == 40 {
				<-r.Context().Done()
			}
		})
		l.write("task.yaml", kettleTask+"rate: unlimited\nrender: always\n"+examples(shop))
		release := l.holdServers()
		worker := l.rote("worker")
		stop := l.background(worker)
		done := 0
		for _, n := range []int{200, 1800} {
			l.writeRows(n, func(i int) string { return fmt.Sprint(shop, "/p/", i+1) })
			_, id, _ := l.timed("enqueue", "task.yaml", "--inputs", "rows.txt")
			number, _ := strconv.ParseInt(id, 10, 64)
			batch.Store(number)
			_, right := l.follow(id, nil)
			if _, status, _ := l.timed("status", id); right < n*9/10 || !strings.Contains(status, "canceled") || !strings.Contains(status, "job_timeout") {
				b.Errorf("%d of %d results hold a kettle:\n%s", right, n, status)
			}
			time.Sleep(3 * time.Second) // Closed tabs take a moment to exit.
			done += n
			l.reportHoldings(worker.Process.Pid, temp, done)
		}
		stop()
		release()
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			b.Errorf("the worker left %v", left)
		}
	}
}

func (l *load) reportHoldings(worker int, temp string, jobs int) {
	var children, disk float64
	family := descendants(strconv.Itoa(worker))
	for _, pid := range family {
		children += megabytes(pid)
	}
	_ = filepath.Walk(temp, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			disk += float64(info.Size()) / 1e6
		}
		return nil
	})
	files, _ := os.ReadDir(fmt.Sprint("/proc/", worker, "/fd"))
	for unit, value := range map[string]float64{
		"MB-worker": megabytes(strconv.Itoa(worker)), "MB-browser": children, "processes": float64(len(family)), "files": float64(len(files)), "MB-disk": disk,
	} {
		l.ReportMetric(value, fmt.Sprint(unit, "@", jobs))
	}
}

func descendants(pid string) (all []string) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range stats {
		stat, _ := os.ReadFile(file)
		// After the name come the state and the parent.
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 1 && fields[1] == pid {
			child := path.Base(path.Dir(file))
			all = append(append(all, child), descendants(child)...)
		}
	}
	return all
}

// ownMemory leaves out the program's text, whose pages come and go with other processes.
var ownMemory = regexp.MustCompile(`Rss(?:Anon|Shmem):\s+(\d+)`)

func megabytes(pid string) (total float64) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	for _, found := range ownMemory.FindAllSubmatch(status, -1) {
		kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
		total += kilobytes * 1024 / 1e6
	}
	return total
}

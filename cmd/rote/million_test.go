package main

import (
	"bufio"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkMillion takes a large batch through enqueue, one worker and results,
// as processes on the private servers, and reports each one's peak memory.
func BenchmarkMillion(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "rote")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n := strings.TrimPrefix(r.URL.Path, "/p/")
		fmt.Fprintf(w, `<!doctype html><title>Shop</title><main><h1>Kettle K%s</h1><p>Price: <b class="price">$%s.50</b></p></main>`, n, n)
	}))
	defer shop.Close()
	for _, n := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				(&load{B: b, binary: binary, dir: b.TempDir()}).measure(shop.URL, n)
			}
		})
	}
}

type load struct {
	*testing.B

	binary, dir string
}

func (l *load) check(err error) {
	if err != nil {
		l.Helper()
		l.Fatal(err)
	}
}

func (l *load) rote(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.Context(), l.binary, args...)
	cmd.Dir, cmd.Stderr = l.dir, os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "ROTE_HOME=" + l.dir, "ROTE_ALLOW_HOSTS=127.0.0.1", "ROTE_LOG=error"}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// timed runs a command to its end.
func (l *load) timed(args ...string) (*exec.Cmd, string, time.Duration) {
	cmd, start := l.rote(args...), time.Now()
	out, err := cmd.Output()
	l.check(err)
	return cmd, strings.TrimSpace(string(out)), time.Since(start)
}

func (l *load) reportMemory(cmd *exec.Cmd) {
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	l.ReportMetric(peak, "MB-"+cmd.Args[1])
}

func (l *load) write(shop string, n int) {
	task := "name: kettles\nurl: " + shop + "/p/{{n}}\nrate: unlimited\nrender: never\n" +
		"schema: {type: object, properties: {name: {type: string}, price: {type: number}}}\nexamples:\n"
	for _, i := range []int{7, 81, 12345} {
		task += fmt.Sprintf("  - {url: '%s/p/%d', data: {name: Kettle K%[2]d, price: %[2]d.5}}\n", shop, i)
	}
	l.check(os.WriteFile(filepath.Join(l.dir, "task.yaml"), []byte(task), 0o600))
	file, err := os.Create(filepath.Join(l.dir, "rows.jsonl"))
	l.check(err)
	rows := bufio.NewWriter(file)
	for i := range n {
		fmt.Fprintf(rows, "{\"n\":%d}\n", i+1)
	}
	l.check(rows.Flush())
	l.check(file.Close())
}

func (l *load) measure(shop string, n int) {
	l.write(shop, n)
	// The system counts a child that has ended in its parent's peak, so another command owns the servers.
	l.timed("enqueue", "task.yaml", "--set", "n=1", "--queue", "unserved")
	holder := l.rote("results", "1", "--wait")
	holder.Stderr = nil
	l.check(holder.Start())
	time.Sleep(time.Second)
	defer func() { _ = holder.Cancel(); _ = holder.Wait() }()

	enqueue, batch, took := l.timed("enqueue", "task.yaml", "--inputs", "rows.jsonl")
	l.ReportMetric(took.Seconds(), "s-enqueue")
	l.reportMemory(enqueue)

	worker, results, start := l.rote("worker"), l.rote("results", batch, "--wait"), time.Now()
	stream, err := results.StdoutPipe()
	l.check(err)
	l.check(worker.Start())
	l.check(results.Start())
	right := 0
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if bytes.Contains(lines.Bytes(), []byte(`"data":{"name":"Kettle K`)) {
			right++
		}
		if right == n/10 {
			_, _, took = l.timed("status", batch)
			l.ReportMetric(took.Seconds(), "s-status")
			_, _, took = l.timed("results", l.one(), "--wait")
			l.ReportMetric(took.Seconds(), "s-one-more-job")
		}
	}
	l.check(results.Wait())
	l.ReportMetric(float64(time.Since(start).Microseconds())/float64(n), "µs/job")
	l.check(worker.Cancel())
	l.check(worker.Wait())
	l.ReportMetric(float64((worker.ProcessState.UserTime()+worker.ProcessState.SystemTime()).Microseconds())/float64(n), "µs-worker-cpu/job")
	l.reportMemory(worker)
	l.reportMemory(results)
	if right != n {
		l.Errorf("%d of %d results hold a kettle", right, n)
	}
}

// one queues a single job behind the large batch.
func (l *load) one() string {
	_, batch, _ := l.timed("enqueue", "task.yaml", "--set", "n=2")
	return batch
}

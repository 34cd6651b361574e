package main

import (
	"bufio"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

var prebuilt = flag.String("rote", "", "the absolute path of a rote to measure, in place of one built from this folder")

// build returns the path of a rote that is built as a user's would be.
func build(b *testing.B) string {
	if *prebuilt != "" {
		return *prebuilt
	}
	binary := filepath.Join(b.TempDir(), "rote")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return binary
}

// A load runs rote's commands as processes, on private servers in a folder of its own.
type load struct {
	*testing.B

	binary, dir string
	env         []string
}

func newLoad(b *testing.B, binary string, env ...string) *load {
	dir := b.TempDir()
	env = append(env, "PATH="+os.Getenv("PATH"), "ROTE_HOME="+dir, "ROTE_ALLOW_HOSTS=127.0.0.1", "ROTE_LOG=error",
		"ROTE_MODEL_EXAM=off", "ROTE_MODEL_PLACES=none")
	return &load{B: b, binary: binary, dir: dir, env: env}
}

func (l *load) check(err error) {
	if err != nil {
		l.Helper()
		l.Fatal(err)
	}
}

func (l *load) rote(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.Context(), l.binary, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = l.dir, l.env, os.Stderr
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

// background starts a command, and returns a function that stops it.
func (l *load) background(cmd *exec.Cmd) (stop func()) {
	l.check(cmd.Start())
	stop = func() { _ = cmd.Cancel(); _ = cmd.Wait() }
	l.Cleanup(stop)
	return stop
}

// holdServers keeps the servers up in a command that does nothing else. The
// system counts a child in its parent's peak memory, so no measured command may start them.
func (l *load) holdServers() (stop func()) {
	l.write("idle.yaml", kettleTask)
	_, batch, _ := l.timed("enqueue", "idle.yaml", "--url", "http://idle.invalid/", "--queue", "unserved")
	holder := l.rote("results", batch, "--wait")
	holder.Stderr = nil
	stop = l.background(holder)
	for {
		if _, err := os.Stat(filepath.Join(l.dir, "servers", "postgres", "data", "postmaster.pid")); err == nil {
			return stop
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (l *load) write(name, text string) {
	l.check(os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600))
}

// writeRows lists the URLs of n pages in rows.txt.
func (l *load) writeRows(n int, url func(i int) string) {
	file, err := os.Create(filepath.Join(l.dir, "rows.txt"))
	l.check(err)
	rows := bufio.NewWriter(file)
	for i := range n {
		fmt.Fprintln(rows, url(i))
	}
	l.check(rows.Flush())
	l.check(file.Close())
}

const kettleTask = "name: kettles\nschema: {type: object, properties: {name: {type: string}, price: {type: number}}}\n"

// openShop serves a small page for each number. It first calls before, if that is set.
func openShop(b *testing.B, before func(*http.Request)) (origin string) {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if before != nil {
			before(r)
		}
		fmt.Fprintf(w, `<!doctype html><title>Shop</title><main><h1>Kettle K%s</h1><p>Price: <b class="price">$%[1]s.50</b></p></main>`, path.Base(r.URL.Path))
	}))
	b.Cleanup(shop.Close)
	return shop.URL
}

// examples are the task's key that teaches it each of the shops.
func examples(shops ...string) string {
	text := "examples:\n"
	for _, shop := range shops {
		for _, i := range []int{7, 81, 12345} {
			text += fmt.Sprintf("  - {url: '%s/p/%d', data: {name: Kettle K%[2]d, price: %[2]d.5}}\n", shop, i)
		}
	}
	return text
}

// follow waits for a batch's results, and returns how many hold a kettle. It tells each, if set, the count as it grows.
func (l *load) follow(batch string, each func(right int)) (results *exec.Cmd, right int) {
	results = l.rote("results", batch, "--wait")
	stream, err := results.StdoutPipe()
	l.check(err)
	l.check(results.Start())
	for lines := bufio.NewScanner(stream); lines.Scan(); {
		if !strings.Contains(lines.Text(), `"data":{"name":"Kettle K`) {
			continue
		}
		if right++; each != nil {
			each(right)
		}
	}
	_ = results.Wait() // Its status says no more than the count.
	return results, right
}

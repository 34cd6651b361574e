package browser

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"golang.org/x/sys/unix"

	"github.com/rote/rote/internal/fault"
)

func running(t testing.TB, pool *Pool) *process {
	t.Helper()
	l, p, err := pool.acquire(lean)
	if err != nil {
		t.Fatal(err)
	}
	pool.release(l)
	return p
}

// members counts the processes of a group, and the memory that they hold.
func members(group int, zombies bool) (count, megabytes int) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		stat, _ := os.ReadFile(file)
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 21 && fields[2] == strconv.Itoa(group) && (zombies || fields[0] != "Z") {
			pages, _ := strconv.Atoi(fields[21])
			count, megabytes = count+1, megabytes+pages*os.Getpagesize()>>20
		}
	}
	return count, megabytes
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestTheNextJobGetsAWorkingBrowser(t *testing.T) {
	t.Parallel()
	pool, loading := newPool(), make(chan struct{})
	defer pool.Close()
	site := pages{"/": "fine", "/never": func(_ http.ResponseWriter, r *http.Request) {
		loading <- struct{}{}
		<-r.Context().Done()
	}, "/loading": `<script src=/never></script>`, "/hung": `<script>fetch("/never"); setTimeout(() => { for (;;); }, 100)</script>`}.serve(t)
	for _, c := range []struct {
		path   string
		strike func(p *process, cancel func(error))
		want   string
	}{
		{"/loading", func(p *process, _ func(error)) {
			p.mu.Lock()
			defer p.mu.Unlock()
			for _, w := range p.windows {
				tab, _ := w.first()
				tab.send(page.CommandCrash, struct{}{}, nil)
			}
		}, "the tab crashed"},
		{"/loading", func(p *process, _ func(error)) { _ = syscall.Kill(p.pid, syscall.SIGKILL) }, "the browser exited"},
		{"/hung", func(_ *process, cancel func(error)) {
			time.AfterFunc(300*time.Millisecond, func() { cancel(context.DeadlineExceeded) })
		}, "did not load in time"},
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		p := running(t, pool)
		go func() {
			<-loading
			c.strike(p, cancel)
		}()
		if _, err := pool.Render(ctx, Visit{URL: site + c.path}); err == nil || !strings.Contains(err.Error(), c.want) || !fault.From(err).Transient {
			t.Errorf("got %v, want %q", err, c.want)
		}
		if r, err := pool.Render(t.Context(), Visit{URL: site}); err != nil || r.Page.Root().Text() != "fine" {
			t.Fatalf("after %q: %v", c.want, err)
		}
	}
}

// churn runs jobs at once, of which some time out and some are canceled.
func churn(t testing.TB, pool *Pool, site string, from, to int) {
	t.Helper()
	var jobs sync.WaitGroup
	for i := from; i < to; i++ {
		jobs.Go(func() {
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			path, cause := "/", error(nil)
			if i%10 < 2 {
				path, cause = "/never", []error{context.Canceled, context.DeadlineExceeded}[i%10]
			}
			stop := func() {
				if cause != nil {
					time.AfterFunc(time.Duration(i%7)*40*time.Millisecond, func() { cancel(cause) })
				}
			}
			if i < from+cap(pool.slots)*2 {
				stop()
			}
			if cause != nil { // a late job may get a slot without waiting
				defer time.AfterFunc(5*time.Second, func() { cancel(cause) }).Stop()
			}
			idle := func(wait func()) { wait(); stop() }
			if _, err := pool.Render(ctx, Visit{URL: fmt.Sprint(site, path, "?", i), Reuse: "k", Idle: idle}); !errors.Is(err, cause) {
				t.Errorf("job %d: %v, want %v", i, err, cause)
			}
		})
	}
	jobs.Wait()
}

func TestNothingIsLeftOfABusyPool(t *testing.T) {
	t.Parallel()
	// Orphans now fall to this process, as they do to a container's first.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	pool := newPool()
	churn(t, pool, pages{"/": "fine", "/never": never}.serve(t), 0, 100)
	p := running(t, pool)
	if len(p.windows) != len(pool.spare) {
		t.Errorf("%d windows are open, and %d are spare", len(p.windows), len(pool.spare))
	}
	pool.Close()
	if left, _ := members(p.pid, true); left != 0 || exists(p.profile.dir) {
		t.Errorf("%d processes are left; the profile is left: %v", left, exists(p.profile.dir))
	}
}

func TestNothingIsLeftOfAKilledWorker(t *testing.T) {
	t.Parallel()
	worker := exec.CommandContext(t.Context(), os.Args[0])
	worker.Env = append(os.Environ(), childSite+"="+pages{"/": "fine"}.serve(t))
	out, _ := worker.StdoutPipe()
	if err := worker.Start(); err != nil {
		t.Fatal(err)
	}
	var group int
	var profile string
	if _, err := fmt.Fscanln(bufio.NewReader(out), &group, &profile); err != nil || !exists(profile) {
		t.Fatal(profile, err)
	}
	_ = syscall.Kill(group, syscall.SIGSTOP) // a hung browser does not notice that its pipe has closed
	_ = worker.Process.Kill()
	_ = worker.Wait()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if left, _ := members(group, false); left == 0 && !exists(profile) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%d processes are left; the profile is left: %v", left, exists(profile))
		}
	}
}

func TestAbandonedProfilesAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	live, err := newProfile()
	if err != nil {
		t.Fatal(err)
	}
	defer live.remove()
	abandoned, _ := os.MkdirTemp("", profilePattern) //nolint:usetesting // it must lie where profiles are swept
	for _, dir := range []string{live.dir, abandoned} {
		_ = os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour))
	}
	if sweepProfiles(); !exists(live.dir) || exists(abandoned) {
		t.Errorf("live: %v, abandoned: %v", exists(live.dir), exists(abandoned))
	}
}

// BenchmarkLeaks reports what the browser holds after 200 jobs and after 2,000.
func BenchmarkLeaks(b *testing.B) {
	site := pages{"/": `<script>localStorage.a = document.cookie = "a=1"</script>` + numbered("<p>Row %d", 200), "/never": never}.serve(b)
	for b.Loop() {
		pool := newPool()
		for _, jobs := range [][2]int{{0, 200}, {200, 2000}} {
			churn(b, pool, site, jobs[0], jobs[1])
			p := running(b, pool)
			for w := pool.take(func(*Window) bool { return true }); w != nil; w = pool.take(func(*Window) bool { return true }) {
				w.dispose()
			}
			time.Sleep(3 * time.Second) // closed tabs take a moment to exit
			processes, memory := members(p.pid, true)
			var disk int64
			_ = filepath.Walk(p.profile.dir, func(_ string, info fs.FileInfo, err error) error {
				if err == nil {
					disk += info.Size()
				}
				return nil
			})
			b.ReportMetric(float64(processes), fmt.Sprint("processes@", jobs[1]))
			b.ReportMetric(float64(memory), fmt.Sprint("MB@", jobs[1]))
			b.ReportMetric(float64(disk>>10), fmt.Sprint("diskKB@", jobs[1]))
		}
		pool.Close()
	}
}

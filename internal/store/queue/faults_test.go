package queue

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	ossignal "os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/connect"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/jobs"
)

// TestMain makes the test binary a worker process when it is given servers.
func TestMain(m *testing.M) {
	if os.Getenv("TEST_WORKER_SITE") == "" {
		os.Exit(m.Run())
	}
	if err := workerProcess(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func workerProcess() error {
	ctx, stop := ossignal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	s, err := connect.Open(ctx, connect.Config{DatabaseURL: os.Getenv("TEST_WORKER_DATABASE"), RedisURL: os.Getenv("TEST_WORKER_REDIS")})
	if err != nil {
		return err
	}
	defer s.Close()
	rdb, err := s.Redis(ctx)
	if err != nil {
		return err
	}
	options := Options{Log: zerolog.Nop(), Concurrency: 16, BrowserConcurrency: 2, Lease: 2 * time.Second, Grace: time.Second}
	return New(s.DB).Work(ctx, rdb, func(ctx context.Context, j *Job) Outcome {
		if j.Task.NeedsBrowser() {
			if err := j.Intend(ctx); err != nil {
				return Outcome{Err: err}
			}
		}
		url := fmt.Sprintf("%s/%s/%d?pid=%d", os.Getenv("TEST_WORKER_SITE"), j.Task.Name, row(j), os.Getpid())
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return Outcome{Err: fault.New(fault.Unreachable, "%w", err).Retry()}
		}
		defer response.Body.Close()
		return echo(ctx, j)
	}, options)
}

// A fleet is worker processes, and the site that their jobs call.
type fleet struct {
	*fixture

	env     []string
	mu      sync.Mutex
	calls   map[string]int
	total   int
	workers map[string]*exec.Cmd
}

// newFleet's site calls serve with each job's path and its worker's process id.
func newFleet(f *fixture, database, redis string, serve func(r *http.Request, pid string)) *fleet {
	fl := &fleet{fixture: f, calls: map[string]int{}, workers: map[string]*exec.Cmd{}}
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fl.mu.Lock()
		fl.calls[r.URL.Path]++
		fl.total++
		fl.mu.Unlock()
		serve(r, r.FormValue("pid"))
	}))
	f.t.Cleanup(site.Close)
	fl.env = append(os.Environ(), "TEST_WORKER_SITE="+site.URL, "TEST_WORKER_DATABASE="+database, "TEST_WORKER_REDIS="+redis)
	return fl
}

func (fl *fleet) start() *exec.Cmd {
	fl.mu.Lock()
	defer fl.mu.Unlock()
	cmd := exec.CommandContext(fl.t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = fl.env, os.Stderr
	fl.must(cmd.Start())
	fl.workers[fmt.Sprint(cmd.Process.Pid)] = cmd
	fl.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// replace kills a worker without warning, unless it is already dead, and starts another.
func (fl *fleet) replace(pid string) {
	fl.mu.Lock()
	cmd := fl.workers[pid]
	delete(fl.workers, pid)
	fl.mu.Unlock()
	if cmd != nil {
		_ = cmd.Process.Kill()
		fl.start()
	}
}

// progress waits until the site has had n more calls.
func (fl *fleet) progress(n int) {
	fl.t.Helper()
	total := func() int { fl.mu.Lock(); defer fl.mu.Unlock(); return fl.total }
	goal := total() + n
	fl.until("work goes on", func() bool { return total() >= goal })
}

func (fl *fleet) registered(cmd *exec.Cmd) {
	fl.until("the worker is up", func() bool {
		return fl.count(`SELECT count(*) FROM rote.workers WHERE name LIKE $1`, fmt.Sprint("%:", cmd.Process.Pid)) == 1
	})
}

func TestEveryJobEndsOnceThroughEveryFault(t *testing.T) {
	t.Parallel()
	postgres, redis := testenv.PostgresServer(t), testenv.RedisServer(t)
	s, err := connect.Open(t.Context(), connect.Config{DatabaseURL: postgres.URL("postgres")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.DB.Close)
	f := &fixture{New(s.DB), t}
	// The site answers slowly during the faults, so that there is work left for each to meet.
	faultsOver := make(chan struct{})
	fl := newFleet(f, postgres.URL("postgres"), redis.URL(), func(r *http.Request, _ string) { pause(r.Context(), 200*time.Millisecond, faultsOver) })
	const pages, forms = 12_000, 600
	pageBatch, formBatch := f.enqueue(reading+"retries: 0", pages), f.enqueue(acting, forms)
	streamed := make(chan map[int64]int)
	go func() {
		seen := map[int64]int{}
		for r, err := range f.Results(t.Context(), pageBatch, jobs.Query{Wait: true}) {
			if err == nil && r.Status == jobs.Succeeded && string(r.Data) == string(r.Input) {
				seen[r.ID]++
			}
		}
		streamed <- seen
	}()

	a, b := fl.start(), fl.start()
	fl.registered(a)
	fl.registered(b)
	for _, fault := range []func(){
		func() { f.must(a.Process.Kill()); a = fl.start(); fl.registered(a) },
		func() { f.must(redis.Stop()); fl.progress(150); f.must(redis.Start(t.Context())) },
		func() { f.must(postgres.Crash()); f.must(postgres.Start(t.Context())); s.DB.Reset() },
		func() {
			f.must(b.Process.Signal(syscall.SIGSTOP))
			f.until("the frozen worker has lost its jobs", func() bool {
				return f.count(`SELECT count(*) FROM rote.workers w WHERE name LIKE $1 AND lease_until < now()
					AND NOT EXISTS (SELECT FROM rote.jobs WHERE state = 'running' AND worker_id = w.id)`, fmt.Sprint("%:", b.Process.Pid)) == 1
			})
			f.must(b.Process.Signal(syscall.SIGCONT))
		},
		func() { f.must(a.Process.Signal(syscall.SIGTERM)); f.must(a.Wait()) }, // The woken worker is left to finish alone.
	} {
		fl.progress(100)
		fault()
	}
	fl.progress(100)
	close(faultsOver)

	seen := <-streamed
	for id, times := range seen {
		if times != 1 {
			t.Errorf("job %d was streamed %d times", id, times)
		}
	}
	if s := f.status(pageBatch); len(seen) != pages || s.Succeeded != pages || s.Running != 0 {
		t.Errorf("%d right pages, status %+v", len(seen), s)
	}
	results := f.wait(formBatch)
	fl.mu.Lock()
	defer fl.mu.Unlock()
	for _, r := range results {
		sent := fl.calls[fmt.Sprint("/act/", r.ID%1e9)]
		if sent > 1 || r.Status != jobs.InDoubt && (r.Status != jobs.Succeeded || sent != 1) {
			t.Errorf("form %d is %s, and was sent %d times", r.ID, verdict(r), sent)
		}
	}
	if s := f.status(formBatch); len(results) != forms || s.InDoubt > forms/10 {
		t.Errorf("status %+v", s)
	}
}

func processFixture(t *testing.T, serve func(fl *fleet, r *http.Request, pid string)) (fl *fleet) {
	t.Parallel()
	db, database := testenv.Database(t)
	_, redis := testenv.Redis(t)
	fl = newFleet(&fixture{New(db), t}, database, redis, func(r *http.Request, pid string) { serve(fl, r, pid) })
	return fl
}

func TestAFormWhoseWorkerDiesIsInDoubtAndNotSentAgain(t *testing.T) {
	fl := processFixture(t, func(fl *fleet, _ *http.Request, pid string) { fl.replace(pid) })
	batch := fl.enqueue(acting, 1)
	fl.start()
	fl.expect(fl.wait(batch), "in_doubt worker_lost")
	if fl.mu.Lock(); fl.total != 1 {
		t.Errorf("sent %d times", fl.total)
	}
	fl.mu.Unlock()
}

func TestAJobThatKillsItsWorkersFailsAlone(t *testing.T) {
	fl := processFixture(t, func(fl *fleet, r *http.Request, pid string) {
		if strings.HasSuffix(r.URL.Path, "/1") {
			fl.replace(pid)
		} else {
			pause(r.Context(), 200*time.Millisecond, nil)
		}
	})
	batch := fl.enqueue(reading, 4)
	fl.start()
	fl.expect(fl.wait(batch), "failed worker_lost", "succeeded", "succeeded", "succeeded")
}

func TestSIGTERMHandsJobsBack(t *testing.T) {
	fl := processFixture(t, func(_ *fleet, r *http.Request, _ string) { <-r.Context().Done() })
	pages, forms := fl.enqueue(reading, 5), fl.enqueue(acting, 1)
	worker := fl.start()
	fl.until("all have called", func() bool { fl.mu.Lock(); defer fl.mu.Unlock(); return len(fl.calls) == 6 })
	fl.must(worker.Process.Signal(syscall.SIGTERM))
	fl.must(worker.Wait())
	if a, b := fl.status(pages), fl.status(forms); a.Queued != 5 || b.InDoubt != 1 || fl.count(`SELECT sum(retries)::int FROM rote.jobs`) != 0 {
		t.Errorf("%+v\n%+v", a, b)
	}
}

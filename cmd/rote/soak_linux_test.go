package main

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/store/pg"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

var (
	soakLength = flag.Duration("soak-length", 30*time.Minute, "how long BenchmarkSoak adds work")
	soakEvery  = flag.Duration("soak-every", time.Minute, "the time from one of its faults to the next")
)

const (
	soakRound     = 10 * time.Second
	soakRetention = time.Minute
	// soakPatience is how long anything that must happen may take, on a busy machine.
	soakPatience = 5 * time.Minute
	// fragileQueue is served only by the worker that is killed and frozen.
	fragileQueue = "fragile"
	faultKinds   = 10
)

// A soak is two workers under a steady mix of work. The survivor lives through all of it, and is the one measured.
type soak struct {
	*cluster

	sites            *soakSites
	survivor, victim *exec.Cmd
	stopVictim       func()
	// temp holds both workers' temporary folders. metrics and token are for the survivor's /metrics.
	temp, metrics, token string
	rows                 atomic.Int64
	tally                tally
	browserGroups        []pid
}

// BenchmarkSoak reads over HTTP and in the browser, sends forms and fires a schedule, with retention on, while one
// fault follows another. It fails if what a worker holds grows, a job never ends, a result is wrong or a form is sent
// twice. It prints the tables of "A soak" in docs/operations.md.
func BenchmarkSoak(b *testing.B) {
	binary := build(b)
	for b.Loop() {
		newSoak(b, binary).run()
	}
}

func newSoak(b *testing.B, binary string) *soak {
	logging.Disable() // or Redis's client reports each outage
	s := &soak{sites: newSoakSites(b), temp: b.TempDir()}
	s.tally.checked, s.tally.ended = map[int64]bool{}, map[string]map[string]int{}
	s.cluster = newCluster(b, binary, "OPENAI_BASE_URL="+llmtest.New(b, s.sites.answer).URL, "ROTE_JOB_TIMEOUT=45s",
		fmt.Sprint("ROTE_RETENTION=", soakRetention), "ROTE_BROWSER_SANDBOX=off")
	_, s.token, _ = s.timed("token", "create", "soak", "--read-only")
	free, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	s.check(err)
	s.metrics = free.Addr().String()
	s.check(free.Close())
	return s
}

func (s *soak) worker(name string, args ...string) *exec.Cmd {
	cmd := s.rote(append([]string{"worker", "--browser-concurrency", "2"}, args...)...)
	s.check(os.MkdirAll(filepath.Join(s.temp, name), 0o700))
	cmd.Env = append([]string{"TMPDIR=" + filepath.Join(s.temp, name)}, cmd.Env...)
	return cmd
}

func (s *soak) startVictim() {
	s.victim = s.worker("victim", "--queue", "default,"+fragileQueue)
	s.stopVictim = s.background(s.victim)
}

func (s *soak) run() {
	s.survivor = s.worker("survivor", "--listen", s.metrics)
	stopSurvivor := s.background(s.survivor)
	s.startVictim()
	s.await("both workers are up", func() bool {
		return s.number(`SELECT count(*) FROM rote.workers WHERE report IS NOT NULL`) == 2
	})
	start, err := s.sample(s.Context())
	s.check(err)
	s.write("watch.yaml", soakReading("watch", "never")+"watch: {}\n"+
		"notify: [{webhook: '"+s.sites.office+"/hook', events: [finished]}]\n")
	s.writeRows(20, func(i int) string { return fmt.Sprint(s.sites.shop(0), "/p/", i+1) })
	s.timed("schedule", "add", "watch.yaml", "--every", "15s", "--inputs", "rows.txt")

	busy, rest := context.WithTimeout(s.Context(), *soakLength)
	watching, end := context.WithCancel(s.Context())
	var adding, checking sync.WaitGroup
	defer func() { rest(); end(); adding.Wait(); checking.Wait() }()
	var samples []sample
	adding.Go(func() { s.addWork(busy) })
	adding.Go(func() { samples = s.sampleHoldings(busy) })
	checking.Go(func() { s.checkBatches(watching) })
	faults := s.injectFaults(busy)
	adding.Wait()

	s.timed("schedule", "pause", "watch")
	s.await("every job has ended", func() bool {
		return s.number(`SELECT count(*) FROM rote.batches WHERE finished_at IS NULL OR in_doubt > 0`) == 0
	})
	end()
	checking.Wait()
	s.check(s.checkFinished(s.Context()))
	s.await("retention has removed the first batch", func() bool {
		return s.number(`SELECT count(*) FROM rote.batches WHERE id = 1`) == 0
	})
	atRest := s.awaitRest(start)
	s.stopVictim()
	if stopSurvivor(); !s.survivor.ProcessState.Success() {
		s.Errorf("the survivor ended with %v", s.survivor.ProcessState)
	}
	s.await("the workers' browsers and folders are gone", func() bool {
		left, _ := filepath.Glob(filepath.Join(s.temp, "*", "*"))
		return len(left)+len(s.browsers(""))+len(s.browserFamily()) == 0
	})
	fmt.Printf("\n%v with %d faults. The survivor used %v of CPU.\n", *soakLength, faults,
		(s.survivor.ProcessState.UserTime() + s.survivor.ProcessState.SystemTime()).Round(time.Second))
	s.judgeHoldings(start, samples, atRest, faults >= 3*faultKinds)
	s.judgeWork()
}

func (s *soak) await(what string, done func() bool) {
	for deadline := time.Now().Add(soakPatience); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			_, overview, _ := s.timed("overview")
			s.Errorf("gave up waiting until %s:\n%s", what, overview)
			return
		}
	}
}

func soakReading(name, render string) string {
	return strings.Replace(kettleTask, "kettles", name, 1) + "rate: 10/s\nrender: " + render + "\n"
}

// addWork enqueues a round of batches at a time, until ctx ends. It skips a round while the workers are behind.
func (s *soak) addWork(ctx context.Context) {
	for round := 0; ctx.Err() == nil; round++ {
		if round%6 == 5 {
			s.sites.openShop() // A worker meets new hosts all its life.
		}
		open, err := pg.Value[int](ctx, s.db, `SELECT count(*) FROM rote.batches WHERE finished_at IS NULL`)
		if err == nil && open < 16 {
			s.addPages(ctx, "http", "never", "default", 200)
			s.addPages(ctx, "browser", "always", "default", 4)
			// The last row has been enqueued before, and soon its batch is one that retention has removed.
			s.addForms(ctx, "default", s.newSupplier(), fmt.Sprint("Regular ", round), fmt.Sprint("Regular ", round/3))
		}
		_ = clock.Sleep(ctx, soakRound, nil)
	}
}

func (s *soak) newSupplier() string { return fmt.Sprint("Supplier ", s.rows.Add(1)) }

func (s *soak) addPages(ctx context.Context, name, render, queue string, n int) {
	rows := make([]map[string]string, n)
	for i := range rows {
		rows[i] = map[string]string{"url": fmt.Sprint(s.sites.shop(i), "/p/", s.rows.Add(1)*7919%100_000+1)}
	}
	s.enqueue(ctx, soakReading(name, render), queue, rows)
}

func (s *soak) addForms(ctx context.Context, queue string, names ...string) {
	var rows []map[string]string
	for _, name := range names {
		rows = append(rows, map[string]string{"name": name})
	}
	s.enqueue(ctx, "name: forms\nkey: name\nurl: "+s.sites.office+`/new
steps:
  - {fill: {label: Name}, value: "{{name}}"}
  - {click: {role: button, name: Save}, commit: true, expect: was added}`, queue, rows)
}

// enqueue adds nothing, or a whole batch, if Postgres crashes under it.
func (s *soak) enqueue(ctx context.Context, source, queue string, rows []map[string]string) {
	t, err := task.Parse("task.yaml", []byte(source))
	if err == nil {
		_, err = jobs.New(s.db).Enqueue(ctx, t, jobs.Rows(rows...), jobs.Options{Queue: queue})
	}
	if err == nil {
		s.tally.enqueued.Add(int64(len(rows)))
	} else if ctx.Err() == nil && !pg.Outage(err) {
		s.Errorf("enqueue: %v", err)
	}
}

// injectFaults causes each kind of fault in turn until ctx ends, and returns how many. Each strikes while pages are
// being read, and while the office holds a form that it has not answered.
func (s *soak) injectFaults(ctx context.Context) (count int) {
	during := func(d time.Duration, broken *atomic.Bool) {
		broken.Store(true)
		time.Sleep(d)
		broken.Store(false)
	}
	signal := func(signal syscall.Signal) { s.check(s.victim.Process.Signal(signal)) }
	faults := [faultKinds]struct {
		name, queue string
		strike      func()
	}{
		{"a worker is killed", fragileQueue, func() { signal(syscall.SIGKILL); s.stopVictim(); s.startVictim() }},
		{"Redis is wiped", "default", func() { s.check(s.redis.FlushAll(s.Context()).Err()) }},
		{"the layout changes", "default", func() { s.sites.layout.Add(1) }},
		{"Chromium is killed", "default", func() {
			for _, p := range s.browsers("survivor") {
				_ = syscall.Kill(int(p), syscall.SIGKILL) // It may just have ended.
			}
		}},
		{"the sites answer 5xx", "default", func() { during(5*time.Second, &s.sites.failing) }},
		{"a worker is frozen past its lease", fragileQueue, func() {
			signal(syscall.SIGSTOP)
			time.Sleep(16 * time.Second)
			signal(syscall.SIGCONT)
		}},
		{"Postgres crashes", "default", func() {
			s.check(s.postgres.Crash())
			time.Sleep(3 * time.Second)
			s.check(s.postgres.Start(s.Context()))
			s.db.Reset()
		}},
		{"the model is away while the layout changes", "default", func() {
			s.sites.layout.Add(1)
			during(8*time.Second, &s.sites.modelAway)
		}},
		{"Redis restarts", "default", func() {
			s.check(s.redisServer.Stop())
			time.Sleep(3 * time.Second)
			s.check(s.redisServer.Start(s.Context()))
		}},
		// What began meanwhile is never answered, so those jobs end by their timeouts.
		{"the sites hang", "default", func() { during(2*time.Second, &s.sites.hanging) }},
	}
	start := time.Now()
	for ; clock.Sleep(ctx, time.Until(start.Add(*soakEvery/2+time.Duration(count)**soakEvery)), nil) == nil; count++ {
		fault, supplier := faults[count%len(faults)], s.newSupplier()
		arrived := s.sites.expect(supplier)
		s.addPages(ctx, "http", "never", fault.queue, 60)
		s.addPages(ctx, "browser", "always", fault.queue, 2)
		s.addForms(ctx, fault.queue, supplier)
		_ = clock.Sleep(ctx, max(*soakEvery/2, 5*time.Second), arrived)
		fmt.Println(time.Since(start).Round(time.Second), fault.name)
		fault.strike()
	}
	return count
}

// browsers returns the main processes of one worker's Chromiums, or of both workers'.
func (s *soak) browsers(worker string) (found []pid) {
	for _, p := range processes() {
		if strings.Contains(string(p.read("cmdline")), "--user-data-dir="+filepath.Join(s.temp, worker)) {
			found = append(found, p)
		}
	}
	return found
}

// browserFamily returns all that the survivor has started, even what has lost its parent: each browser leads a group.
func (s *soak) browserFamily() []pid {
	groups := slices.Concat(s.browserGroups, s.browsers("survivor"))
	s.browserGroups = nil
	family := pid(s.survivor.Process.Pid).descendants()
	for _, p := range processes() {
		if group := pid(p.stat(statGroup)); slices.Contains(groups, group) && len(p.read("cmdline")) > 0 {
			family, s.browserGroups = append(family, p), append(s.browserGroups, group)
		}
	}
	slices.Sort(family)
	return slices.Compact(family)
}

// operate runs a command as the person who looks after the fleet. It is tried again later if it fails.
func (s *soak) operate(command string, id int64, flags ...string) {
	cmd := s.rote(append([]string{command, strconv.FormatInt(id, 10)}, flags...)...)
	cmd.Stderr = nil
	_ = cmd.Run()
}

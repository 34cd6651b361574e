package polite

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/web/fetch"
	"github.com/rote/rote/internal/web/guard"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(keys string) *task.Task {
	return must(task.Parse("t.yaml", []byte("name: t\nrender: never\nschema: {type: object, properties: {a: {type: string}}}\n"+keys)))
}

func newWorker(rdb redis.UniversalClient) *Hosts {
	return New(rdb, fetch.NewClient(must(guard.New([]string{"127.0.0.1"}))), nil, zerolog.Nop())
}

func (h *Hosts) visit(ctx context.Context, j *queue.Job, page string) (*Visit, error) {
	job := Job{ID: j.ID, Batch: j.Batch, Task: j.Task, OneHost: j.OneHost, Visits: &j.Visits, Idle: j.Idle}
	return h.Begin(ctx, job, page)
}

// load is a worker's part: one page, politely.
func (h *Hosts) load(ctx context.Context, job *queue.Job) queue.Outcome {
	v, err := h.visit(ctx, job, job.URL)
	if err != nil {
		return queue.Outcome{Err: err}
	}
	page, err := h.client.Get(ctx, v.Request(ctx))
	if err != nil {
		_ = v.Done(ctx, 0, nil)
		return queue.Outcome{Err: err}
	}
	return queue.Outcome{Err: v.Done(ctx, page.Status, page.Header)}
}

// A site records the paths that it is asked for.
type site struct {
	*httptest.Server

	mu    sync.Mutex
	paths []string
}

func newSite(t *testing.T, serve http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.paths = append(s.paths, r.URL.Path)
		s.mu.Unlock()
		serve(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) asked() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.paths)
}

func (s *site) pages(n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprint(s.URL, "/", i))
	}
	return urls
}

// crawl reads pages with two workers, and returns the results in input order.
func crawl(t *testing.T, keys string, urls ...string) (results []jobs.Result) {
	t.Helper()
	return crawlWith(t, 8, keys, urls...)
}

func crawlWith(t *testing.T, slots int, keys string, urls ...string) (results []jobs.Result) {
	t.Helper()
	db, _ := testenv.Database(t)
	rdb, _ := testenv.Redis(t)
	q := queue.New(db)
	var rows []map[string]string
	for _, url := range urls {
		rows = append(rows, map[string]string{"url": url})
	}
	batch := must(q.Enqueue(t.Context(), parse(keys), jobs.Rows(rows...), jobs.Options{})).Batch
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for range 2 {
		workers.Go(func() {
			_ = q.WorkBatch(ctx, batch, newWorker(rdb).load, queue.Options{Concurrency: slots, Backoff: time.Millisecond})
		})
	}
	for result, err := range q.Results(ctx, batch, jobs.Query{Wait: true, InputOrder: true}) {
		results = append(results, must(result, err))
	}
	return results
}

func codes(results []jobs.Result) string {
	var all []string
	for _, r := range results {
		if r.Error == nil {
			all = append(all, "ok")
		} else {
			all = append(all, r.Error.Code)
		}
	}
	return strings.Join(slices.Compact(all), " ")
}

func TestAForbiddenPathIsNeverRequested(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/robots.txt":
			fmt.Fprint(w, "\uFEFFUser-agent: *\nDisallow: /private")
		case "/detour":
			http.Redirect(w, r, "/private/2", http.StatusFound)
		}
	})
	got := codes(crawl(t, "rate: unlimited", s.URL+"/private/1", s.URL+"/open", s.URL+"/detour"))
	if asked := fmt.Sprint(s.asked()); got != "robots_disallowed ok robots_disallowed" || strings.Contains(asked, "private") || strings.Count(asked, "robots") > 2 {
		t.Errorf("results %s after asking for %s", got, asked)
	}
	if got := codes(crawl(t, "robots: false", s.URL+"/private/1")); got != "ok" {
		t.Errorf("with robots: false: %s", got)
	}
}

func TestRobotsThatCannotBeRead(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{404: "ok", 403: "ok", 302: "ok", 500: "robots_unreachable"} {
		s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/robots.txt" {
				w.Header().Set("Location", "/robots.txt")
				w.WriteHeader(status)
				fmt.Fprint(w, "User-agent: *\nDisallow: /")
			}
		})
		if got := codes(crawl(t, "", s.URL+"/a")); got != want || slices.Contains(s.asked(), "/a") != (want == "ok") {
			t.Errorf("robots.txt answers %d: %s after asking for %v", status, got, s.asked())
		}
	}
}

func TestTheRateHoldsOverAllWorkers(t *testing.T) {
	t.Parallel()
	for keys, file := range map[string]string{"rate: 20/s": "", "": "User-agent: *\nCrawl-delay: 0.5"} {
		var last atomic.Pointer[time.Time]
		s := newSite(t, func(w http.ResponseWriter, _ *http.Request) { last.Store(new(time.Now())); fmt.Fprint(w, file) })
		rdb, _ := testenv.Redis(t)
		workers, work, pages := []*Hosts{newWorker(rdb), newWorker(rdb)}, parse(keys), map[string]int{"": 3, "rate: 20/s": 21}[keys]
		start := time.Now()
		var loads sync.WaitGroup
		for i, url := range s.pages(pages) {
			loads.Go(func() {
				if err := workers[i%2].load(t.Context(), &queue.Job{Task: work, URL: url}).Err; err != nil {
					t.Error(err)
				}
			})
		}
		if loads.Wait(); last.Load().Sub(start) < time.Second {
			t.Errorf("%q: %d pages in %v", keys+file, pages, last.Load().Sub(start))
		}
	}
}

func TestASlowHostKeepsToItsConcurrencyAndBlocksNoOther(t *testing.T) {
	t.Parallel()
	// The slow host answers nothing until the quick one, whose rows come last, is done.
	var rest sync.WaitGroup
	var open, excess atomic.Int64
	rest.Add(5)
	slow := newSite(t, func(http.ResponseWriter, *http.Request) {
		if open.Add(1) > 3 {
			excess.Add(1)
		}
		rest.Wait()
		open.Add(-1)
	})
	quick := newSite(t, func(http.ResponseWriter, *http.Request) { rest.Done() })
	got := codes(crawl(t, "rate: 50/s\nconcurrency: 3\nrobots: false", append(slow.pages(60), quick.pages(5)...)...))
	if got != "ok" || excess.Load() > 0 || len(slow.asked()) != 60 {
		t.Errorf("results %s, %d loads, %d past the limit", got, len(slow.asked()), excess.Load())
	}
}

func TestAStrictTaskGetsTurnsBesideALaxOne(t *testing.T) {
	t.Parallel()
	for lax, strict := range map[string]string{
		"rate: 20/s":                      "rate: 1/m",
		"rate: unlimited\nconcurrency: 4": "rate: unlimited\nconcurrency: 1",
		"rate: unlimited\nconcurrency: 2": "rate: unlimited\nconcurrency: 2",
	} {
		s := newSite(t, func(http.ResponseWriter, *http.Request) { time.Sleep(100 * time.Millisecond) })
		rdb, _ := testenv.Redis(t)
		ctx, stop := context.WithCancel(t.Context())
		busy, work := newWorker(rdb), parse(lax+"\nrobots: false")
		var loads sync.WaitGroup
		for _, url := range s.pages(100) {
			loads.Go(func() { busy.load(ctx, &queue.Job{Batch: 1, OneHost: true, Task: work, URL: url}) })
		}
		for len(s.asked()) < 4 {
			time.Sleep(5 * time.Millisecond)
		}
		err := newWorker(rdb).load(ctx, &queue.Job{Batch: 2, OneHost: true, Task: parse(strict + "\nrobots: false"), URL: s.URL + "/strict"}).Err
		if place := slices.Index(s.asked(), "/strict"); err != nil || place > 60 {
			t.Errorf("%q beside %q: loaded after %d others: %v", strict, lax, place, err)
		}
		stop()
		loads.Wait()
	}
}

func TestAStalledHostWithNoLimitsBlocksNoOther(t *testing.T) {
	t.Parallel()
	// Its rows come first, and would fill both workers.
	var rest sync.WaitGroup
	rest.Add(5)
	stalled := newSite(t, func(http.ResponseWriter, *http.Request) { rest.Wait() })
	quick := newSite(t, func(http.ResponseWriter, *http.Request) { rest.Done() })
	got := codes(crawlWith(t, 0, "rate: unlimited\nrobots: false\nretries: 0", append(stalled.pages(1100), quick.pages(5)...)...))
	if got != "ok" || len(stalled.asked()) != 1100 {
		t.Errorf("results %s after %d loads", got, len(stalled.asked()))
	}
}

func TestA429BacksAllWorkersOffThatHostAlone(t *testing.T) {
	t.Parallel()
	for _, keys := range []string{"rate: unlimited", "rate: 100/s"} {
		busy := newSite(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		healthy := newSite(t, func(http.ResponseWriter, *http.Request) {})
		rdb, _ := testenv.Redis(t)
		work := parse(keys + "\nrobots: false")
		for i, worker := range []*Hosts{newWorker(rdb), newWorker(rdb)} {
			f := fault.From(worker.load(t.Context(), &queue.Job{ID: int64(i), Batch: 1, Task: work, URL: busy.URL}).Err)
			if f == nil || f.Wait < 9*time.Minute || f.Wait > 11*time.Minute || len(busy.asked()) != 1 {
				t.Errorf("%s, worker %d: %+v after %d requests", keys, i, f, len(busy.asked()))
			}
			if err := worker.load(t.Context(), &queue.Job{Batch: 1, Task: work, URL: healthy.URL}).Err; err != nil {
				t.Errorf("the other host: %v", err)
			}
		}
	}
}

func TestRefusedPagesAreFetchedLaterButNotForEver(t *testing.T) {
	t.Parallel()
	var loads atomic.Int64
	s := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		if loads.Add(1)%7 == 0 || r.URL.Path == "/broken" {
			w.Header().Set("Retry-After", "0.05")
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	if got := codes(crawl(t, "rate: unlimited\nretries: 0", append(s.pages(40), s.URL+"/broken")...)); got != "ok rate_limited" {
		t.Errorf("results: %s", got)
	}
}

func TestUnlimitedHostsCostRedisNothingPerPage(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(http.ResponseWriter, *http.Request) {})
	rdb, _ := testenv.Redis(t)
	worker, work, start := newWorker(rdb), parse("rate: unlimited"), time.Now()
	for range 5000 {
		v := must(worker.visit(t.Context(), &queue.Job{Task: work}, s.URL))
		_ = v.Done(t.Context(), http.StatusOK, nil)
	}
	allowed := 10 + 3*int(time.Since(start)/refreshEvery)
	var commands int
	if _, err := fmt.Sscan(must(rdb.InfoMap(t.Context(), "stats").Result())["Stats"]["total_commands_processed"], &commands); err != nil || commands > allowed {
		t.Errorf("%d commands, want at most %d: %v", commands, allowed, err)
	}
}

func TestMannersGoByHost(t *testing.T) {
	t.Parallel()
	rdb, _ := testenv.Redis(t)
	work := parse(`robots: false
rate: unlimited
locale: en
headers: {X-Team: a, X-Both: task}
hosts:
  "*.shop.example": {locale: de, time_zone: Europe/Berlin, headers: {x-both: wide}}
  ch.shop.example: {locale: de-CH, proxy: "socks5://proxy.example:1080"}`)
	for page, want := range map[string]string{
		"https://shop.example/":        "en  <nil> map[X-Both:[task] X-Team:[a]]",
		"https://at.shop.example:81/":  "de Europe/Berlin <nil> map[X-Both:[wide] X-Team:[a]]",
		"https://CH.shop.example:443/": "de-CH Europe/Berlin socks5://proxy.example:1080 map[X-Both:[wide] X-Team:[a]]",
	} {
		v := must(newWorker(rdb).visit(t.Context(), &queue.Job{Task: work}, page))
		if got := fmt.Sprintf("%s %s %v %v", v.Locale, v.TimeZone, v.Proxy, v.Header); got != want {
			t.Errorf("%s: %s, want %s", page, got, want)
		}
	}
}

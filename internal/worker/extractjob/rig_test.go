package extractjob_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/rote/rote/internal/clock"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// The tests drive whole jobs through the queue, the worker and Chromium. Only the model is a stand-in.

var f = fmt.Sprintf

// A rig is a worker with its own database, and sites whose values its model knows.
type rig struct {
	*testing.T

	db     *pgxpool.Pool
	queue  *queue.Queue
	worker *worker.Worker
	model  *llmtest.Server

	mu    sync.Mutex
	sites []*site
	// answer, if set, may replace the right reply.
	answer func(q llmtest.Request, data string) llmtest.Reply

	// storesEach holds each job back until the one before it is stored. An audit counts only the results that are: the
	// others are refused when their turn comes.
	storesEach bool
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t}
	r.model = llmtest.New(t, r.reply)
	return r.start(r.model.Settings())
}

func newRigWithoutModel(t *testing.T) *rig {
	t.Helper()
	return (&rig{T: t}).start(settings.AllowHosts.With(settings.Settings{}, []string{"127.0.0.1"}))
}

func (r *rig) start(s settings.Settings) *rig {
	r.Helper()
	r.Parallel()
	r.db, _ = testenv.Database(r)
	rdb, _ := testenv.Redis(r)
	var err error
	r.worker, err = worker.New(worker.Config{DB: r.db, Redis: rdb, Settings: settings.Home.With(s, r.TempDir()), Log: zerolog.Nop()})
	r.check(err)
	r.Cleanup(r.worker.Close)
	r.queue = queue.New(r.db)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) reply(q llmtest.Request) llmtest.Reply {
	r.mu.Lock()
	answer := r.answer
	r.mu.Unlock()
	data := r.truth(q.Line("Page URL"))
	if answer != nil {
		return answer(q, data)
	}
	return found(data)
}

func (r *rig) answerWith(answer func(q llmtest.Request, data string) llmtest.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func found(data string) llmtest.Reply {
	return llmtest.Reply{Content: f(`{"found":%t,"data":%s}`, data != "null", data)}
}

func (r *rig) calls() int { return len(r.model.Requests()) }

func (r *rig) wantCalls(most int) {
	r.Helper()
	if r.calls() > most {
		r.Errorf("%d model calls, want %d at most", r.calls(), most)
	}
}

// A design gives the markup of page i, and its values as JSON.
type design func(i int) (html, data string)

// A site serves its design at /0, /1 and so on.
type site struct {
	origin           string
	design           atomic.Pointer[design]
	renders, fetches atomic.Int64
}

func (r *rig) serve(d design) *site {
	s := &site{}
	s.design.Store(&d)
	server := httptest.NewServer(s)
	r.Cleanup(server.Close)
	s.origin = server.URL
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sites = append(r.sites, s)
	return s
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	html, _, ok := s.page(r.URL.Path)
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.Header.Get("Sec-Fetch-Mode") == "navigate" {
		s.renders.Add(1)
	} else {
		s.fetches.Add(1)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprint(w, "<!doctype html>", html)
}

func (s *site) page(path string) (html, data string, ok bool) {
	var i int
	if _, err := fmt.Sscanf(path, "/%d", &i); err != nil {
		return "", "null", false
	}
	html, data = (*s.design.Load())(i)
	return html, data, true
}

func (s *site) redesign(d design) { s.design.Store(&d) }

func (s *site) url(i int) string { return f("%s/%d", s.origin, i) }

func (s *site) urls(from, to int) (urls []string) {
	for i := from; i < to; i++ {
		urls = append(urls, s.url(i))
	}
	return urls
}

// examples returns a task's lines that teach the given pages.
func (s *site) examples(pages ...int) string {
	return "\nexamples:" + each(len(pages), func(i int) string {
		_, data := (*s.design.Load())(pages[i])
		return f("\n- {url: %s, data: %s}", s.url(pages[i]), data)
	}, "")
}

func (r *rig) truth(url string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sites {
		if path, ok := strings.CutPrefix(url, s.origin+"/"); ok {
			_, data, _ := s.page("/" + path)
			return data
		}
	}
	return "null"
}

func (r *rig) enqueue(yaml string, urls ...string) int64 {
	r.Helper()
	parsed, err := task.Parse("task.yaml", []byte("name: test\nextract: the record\nrate: unlimited\nrobots: false\n"+yaml))
	r.check(err)
	rows := make([]task.Row, len(urls))
	for i, url := range urls {
		rows[i] = task.Row(f(`{"url":%q}`, url))
	}
	receipt, err := r.queue.Enqueue(r.Context(), parsed, jobs.Rows(rows...), jobs.Options{})
	r.check(err)
	return receipt.Batch
}

// work runs a batch until it is finished or paused, one job at a time so that tests repeat exactly.
func (r *rig) work(batch int64) (results []jobs.Result) {
	r.Helper()
	var turn sync.Mutex
	var last *queue.Job
	handle := func(ctx context.Context, job *queue.Job) queue.Outcome {
		turn.Lock()
		defer turn.Unlock()
		if r.storesEach && last != nil {
			r.awaitStored(last)
		}
		last = job
		return r.worker.Handle(ctx, job)
	}
	r.check(r.queue.Run(r.Context(), batch, handle, queue.Options{Concurrency: 1, BrowserConcurrency: 1, Backoff: 1}, jobs.Query{InputOrder: true}, func(result jobs.Result) error {
		results = append(results, result)
		return nil
	}))
	return results
}

// awaitStored waits until the outcome of an attempt is in Postgres.
func (r *rig) awaitStored(job *queue.Job) {
	err := clock.Poll(r.Context(), time.Millisecond, func() (stored bool, err error) {
		err = r.db.QueryRow(r.Context(), `SELECT state <> 'running' OR attempt > $2 FROM rote.jobs WHERE id = $1`,
			job.ID, job.Attempt).Scan(&stored)
		return stored, err
	})
	if err != nil {
		r.Error(err)
	}
}

func (r *rig) run(yaml string, urls ...string) []jobs.Result {
	r.Helper()
	results := r.work(r.enqueue(yaml, urls...))
	if len(results) != len(urls) {
		r.Fatalf("%d results for %d pages", len(results), len(urls))
	}
	return results
}

func (r *rig) isRight(result jobs.Result) bool {
	var got, want any
	r.check(json.Unmarshal([]byte(r.truth(result.URL)), &want))
	if want == nil {
		return result.Status == jobs.Failed
	}
	return json.Unmarshal(result.Data, &got) == nil && reflect.DeepEqual(got, want)
}

// read runs pages that must all come out right, which for one with no record is to fail.
func (r *rig) read(yaml string, urls ...string) []jobs.Result {
	r.Helper()
	results := r.run(yaml, urls...)
	for _, result := range results {
		if !r.isRight(result) {
			r.Fatalf("%s gave %.500s, %+v\nwant %.500s", result.URL, result.Data, result.Error, r.truth(result.URL))
		}
	}
	return results
}

func (r *rig) wantFailure(result jobs.Result, code fault.Code, words string) {
	r.Helper()
	if result.Status != jobs.Failed || result.Data != nil || result.Error.Code != string(code) || !strings.Contains(result.Error.Message, words) {
		r.Errorf("%s gave %s, %+v; want %s with %q", result.URL, result.Data, result.Error, code, words)
	}
}

// wantLast fails the test unless the last result came by that source and engine.
func (r *rig) wantLast(results []jobs.Result, source, engine string) {
	r.Helper()
	if last := results[len(results)-1]; last.Source != source || last.Engine != engine {
		r.Errorf("the last page came from %s by %s, want %s by %s: %s", last.Source, last.Engine, source, engine, r.explain(last).Asked)
	}
}

func (r *rig) explain(result jobs.Result) views.Explanation[json.RawMessage] {
	r.Helper()
	e, err := views.Explain[json.RawMessage](r.Context(), views.New(r.db), result.ID)
	r.check(err)
	return e
}

var (
	woods  = []string{"Alder", "Birch", "Cedar", "Larch", "Maple", "Rowan", "Walnut"}
	things = []string{"Kettle", "Lantern", "Compass", "Whisk", "Tripod", "Satchel", "Hammock", "Skillet", "Thermos", "Blanket", "Ladle"}
)

func name(i int) string  { return woods[i%len(woods)] + " " + things[i%len(things)] }
func price(i int) string { return f("%d.%d%d", 5+i*131%900, i%10, 1+i%9) }

func each(n int, item func(i int) string, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, separator)
}

const (
	noBrowser = "\nrender: never"
	record    = `{type: object, required: [name, price], properties: {name: {type: string}, price: {type: number}}}`
	products  = "schema: " + record
	listings  = "schema: {type: array, items: " + record + "}"
)

func values(i int) string { return f(`{"name":%q,"price":%s}`, name(i), price(i)) }

func product(i int) (html, data string) {
	return f(`<title>Shop</title><h1>%s</h1><div class="buy"><span class="price">$%s</span><button>Buy</button></div>`, name(i), price(i)), values(i)
}

func redesigned(i int) (html, data string) {
	return f(`<title>Shop</title><header><h1>Shop</h1></header><h2 class="title">%s</h2><p>Yours for <b>$%s</b></p>`, name(i), price(i)), values(i)
}

// listing has n cards, numbered so that no two are alike.
func listing(n int) design {
	return func(page int) (html, data string) {
		card := func(i int) string {
			return f(`<li class="card"><h3>%s no. %d</h3><span class="price">$%s</span></li>`, name(page+i), i, price(page+i))
		}
		return "<h1>Catalogue</h1><ul>" + each(n, card, "") + "</ul>", items(page, 0, n)
	}
}

func items(page, from, to int) string {
	return "[" + each(to-from, func(i int) string {
		return f(`{"name":"%s no. %d","price":%s}`, name(page+from+i), from+i, price(page+from+i))
	}, ",") + "]"
}

package extractjob_test

import (
	"context"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/internal/store/vault"
	"github.com/rote/rote/internal/testenv"
	"github.com/rote/rote/internal/worker"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// A tagger sets the validators of a page.
type tagger func(h http.Header, html string) (modified time.Time)

func byContent(h http.Header, html string) time.Time {
	h.Set("Etag", f(`"%x"`, crc32.ChecksumIEEE([]byte(html))))
	return time.Time{}
}

func longAgo(http.Header, string) time.Time { return time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC) }

// serveTagged serves a design with the standard library's rules for conditional requests. Others go to rest.
func (r *rig) serveTagged(d design, tag tagger, rest ...http.HandlerFunc) *site {
	s := r.serve(d)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		html, _, ok := s.page(q.URL.Path)
		if !ok {
			append(rest, http.NotFound)[0](w, q)
			return
		}
		s.fetches.Add(1)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		http.ServeContent(w, q, "", tag(w.Header(), html), strings.NewReader("<!doctype html>"+html))
	}))
	r.Cleanup(server.Close)
	s.origin = server.URL
	return s
}

func (r *rig) wantKept(results []jobs.Result, why string, least, most int) {
	r.Helper()
	n := 0
	for _, result := range results {
		if result.Kept == why {
			n++
		}
	}
	if n < least || n > most {
		r.Errorf("%d of %d results were kept as %s, want %d to %d", n, len(results), why, least, most)
	}
}

func (r *rig) wantNoneKept(results []jobs.Result) {
	r.Helper()
	r.wantKept(results, "", len(results), len(results))
}

func (r *rig) useWorker(s settings.Settings) {
	r.Helper()
	rdb, _ := testenv.Redis(r)
	w, err := worker.New(worker.Config{DB: r.db, Redis: rdb, Settings: s, Log: zerolog.Nop()})
	r.check(err)
	r.Cleanup(w.Close)
	r.worker = w
}

func except(changed int, d design) design {
	return func(i int) (string, string) {
		if i == changed {
			i += 100
		}
		return d(i)
	}
}

func TestAPageThatIsNotModifiedKeepsItsResult(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, byContent)
	first := r.read(products+noBrowser, s.urls(0, 20)...)
	r.wantNoneKept(first)
	s.redesign(except(7, product))
	calls := r.calls()
	second := r.read(products+noBrowser+"\nmax_model_calls: 9", s.urls(0, 20)...)
	r.wantKept(second, jobs.KeptNotModified, 18, 18) // one has changed, and one is checked
	r.wantCalls(calls)
	if e := r.explain(second[9]); e.Kept != jobs.KeptNotModified || e.KeptFrom != first[9].ID || len(e.Fields) != 2 || e.Fields[0].Locators == nil {
		t.Errorf("the explanation is %+v", e)
	}

	_, err := r.db.Exec(t.Context(), `UPDATE rote.batches SET finished_at = now() - interval '2 days' WHERE id = 1`)
	r.check(err)
	_, err = r.queue.Prune(t.Context(), 24*time.Hour)
	r.check(err)
	r.wantKept(r.read(products+noBrowser, s.urls(0, 20)...), jobs.KeptNotModified, 19, 19)
	_, err = r.queue.Prune(t.Context(), 0)
	r.check(err)
	r.wantNoneKept(r.read(products+noBrowser, s.urls(0, 20)...))
}

func TestOnlyAnOldLastModifiedIsTrusted(t *testing.T) {
	r := newRig(t)
	old, now := r.serveTagged(product, longAgo), time.Now()
	fresh := r.serveTagged(product, func(http.Header, string) time.Time { return now })
	urls := append(old.urls(0, 6), fresh.urls(0, 6)...)
	r.read(products+noBrowser, urls...)
	fresh.redesign(except(5, product))
	results := r.read(products+noBrowser, urls...)
	r.wantKept(results[:6], jobs.KeptNotModified, 6, 6)
	r.wantKept(results[6:], jobs.KeptNotModified, 0, 0)
}

func TestAKeptResultDoesNotOutliveItsReasons(t *testing.T) {
	r := newRig(t)
	ctx, recipes, yaml := t.Context(), cache.NewStore(r.db), products+noBrowser
	for _, c := range []struct {
		name   string
		change func(s *site, recipe int64) (yaml string)
	}{
		{"schema", func(*site, int64) string { return strings.Replace(yaml, "string}", "string, title: Name}", 1) }},
		{"example", func(s *site, _ int64) string { return yaml + s.examples(1) }},
		{"header", func(*site, int64) string { return yaml + "\nheaders: {X-Shop: b}" }},
		{"locale", func(*site, int64) string { return yaml + "\nlocale: de-CH" }},
		{"forgotten", func(_ *site, id int64) string { r.check(recipes.Forget(ctx, id)); return yaml }},
		{"correction", func(s *site, id int64) string {
			r.check(recipes.Correct(ctx, id, cache.Correction{Example: task.Example{URL: s.url(4), Data: []byte(values(4))}}, nil))
			r.useWorker(r.model.Settings())
			return yaml
		}},
		{"import", func(_ *site, id int64) string {
			about, err := recipes.Get(ctx, id)
			r.check(err)
			recipe, err := recipes.Recipe(ctx, id, about.Version)
			r.check(err)
			_, err = recipes.Import(ctx, about, recipe)
			r.check(err)
			return yaml
		}},
	} {
		s := r.serveTagged(product, byContent)
		recipe := r.explain(r.read(yaml, s.urls(0, 5)...)[4]).Recipe
		for _, result := range r.read(c.change(s, recipe), s.urls(0, 5)...) {
			if result.Kept != "" {
				t.Errorf("after a change of %s, %s was kept as %s", c.name, result.URL, result.Kept)
			}
		}
	}
}

// It changes a global, so it must not run in parallel as other rigs do.
func TestAnotherVersionOfRoteKeepsNothing(t *testing.T) {
	r := &rig{T: t}
	r.db, _ = testenv.Database(t)
	r.queue = queue.New(r.db)
	s := r.serveTagged(product, byContent)
	defer func(was string) { settings.Version = was }(settings.Version)
	for run, version := range []string{"v1.0.0", "v1.0.0", "v1.0.1"} {
		settings.Version = version
		r.useWorker(settings.AllowHosts.With(settings.Home.With(settings.Settings{}, t.TempDir()), []string{"127.0.0.1"}))
		results := r.read(products+noBrowser+"\npins: {name: h1, price: .price}", s.urls(0, 3)...)
		r.wantKept(results, jobs.KeptNotModified, run%2*3, run%2*3)
	}
}

func TestSuspectResultsAndRetriesAreReadAfresh(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, byContent)
	first := r.read(products+noBrowser, s.urls(0, 6)...)
	r.check(r.queue.MarkSuspect(t.Context(), first[4].ID))
	second := r.read(products+noBrowser, append(s.urls(0, 6), s.url(5))...)
	r.wantNoneKept(second[4:5])
	r.wantKept(second[5:], "", 0, 0)
	for _, again := range []int{6, 5} {
		r.check(r.queue.MarkSuspect(t.Context(), second[again].ID))
		_, err := r.queue.Retry(t.Context(), queue.Target(second[again].ID), queue.Selection{Suspect: true})
		r.check(err)
		r.wantNoneKept(r.work(second[0].Batch)[again : again+1])
	}
	for range 2 {
		r.wantNoneKept(r.read(products+noBrowser+"\nheaders: {cache-control: no-cache}", s.urls(0, 6)...))
	}
}

func TestValidatorsHoldForOneVisitor(t *testing.T) {
	r := newRig(t)
	home := settings.Home.With(r.model.Settings(), t.TempDir())
	s, secrets := r.serveTagged(product, longAgo), vault.New(r.db, home)
	for keys, become := range map[string]func(user string) error{
		"\nheaders: {Authorization: '{{secret.TOKEN}}'}": func(user string) error {
			return secrets.Set(t.Context(), "secret.TOKEN", "token-of-"+user, []string{s.origin})
		},
		"\nlogin: {name: shop}": func(user string) error {
			cookies := []page.Cookie{{Name: "user", Value: user, Domain: "127.0.0.1", Path: "/"}}
			return secrets.SignedIn(t.Context(), "shop", vault.Session{State: page.State{Cookies: cookies}})
		},
	} {
		for i, user := range []string{"ann", "bob"} {
			r.check(become(user))
			r.useWorker(home)
			s.redesign(except(4+i, product))
			r.wantKept(r.read(products+noBrowser+keys, s.urls(0, 6)...), jobs.KeptNotModified, 0, 0)
			r.wantKept(r.read(products+noBrowser+keys, s.urls(0, 6)...), jobs.KeptNotModified, 6, 6)
		}
	}
}

func TestA304AboutAnotherAddressKeepsNothing(t *testing.T) {
	r := newRig(t)
	var latest atomic.Int64
	s := r.serveTagged(product, longAgo, func(w http.ResponseWriter, q *http.Request) {
		http.Redirect(w, q, f("/%d", latest.Load()), http.StatusFound)
	})
	for run, to := range []int{1, 1, 2} {
		latest.Store(int64(to))
		result := r.run(products+noBrowser, s.origin+"/latest")[0]
		if string(result.Data) != values(to) || (result.Kept != "") != (run == 1) {
			t.Errorf("run %d gave %s, kept as %q", run, result.Data, result.Kept)
		}
	}
}

func TestAShellThatIsNotModifiedIsDrawnAgain(t *testing.T) {
	r := newRig(t)
	var shift atomic.Int64
	s := r.serveTagged(func(i int) (string, string) {
		return `<div id=app></div><script>fetch('/part' + location.pathname).then(r => r.text()).then(t => app.innerHTML = t)</script>`,
			values(i + int(shift.Load()))
	}, byContent, func(w http.ResponseWriter, q *http.Request) {
		html, _ := product(int(q.URL.Path[len(q.URL.Path)-1]-'0') + int(shift.Load()))
		_, _ = w.Write([]byte(html))
	})
	r.read(products, s.urls(0, 4)...)
	shift.Store(20)
	r.wantNoneKept(r.read(products, s.urls(0, 4)...))
}

func TestASiteWhoseValidatorsAreFalseIsFoundOut(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, longAgo)
	r.read(products+noBrowser, s.urls(0, 20)...)
	for _, shift := range []int{20, 40} {
		s.redesign(func(i int) (string, string) { return product(i + shift) })
		r.wantNoneKept(r.read(products+noBrowser, s.urls(0, 20)...))
	}
}

func TestFalseValidatorsAreFoundOutByAPageThatCanNoLongerBeRead(t *testing.T) {
	r := newRigWithoutModel(t)
	for code, taught := range map[fault.Code]func(*site) string{
		fault.PinFailed: func(*site) string { return "\npins: {name: h1, price: .price}" },
		fault.Undecided: func(s *site) string { return s.examples(100, 101) },
	} {
		s := r.serveTagged(product, longAgo)
		yaml := products + noBrowser + taught(s)
		r.read(yaml, s.urls(0, 20)...)
		s.redesign(func(i int) (string, string) { return redesigned(i + 20) })
		for _, result := range r.run(yaml, s.urls(0, 20)...) {
			r.wantFailure(result, code, "")
		}
	}
}

func TestAPageIsCheckedOnceInSixteenRunsWhereverItsRowIs(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, byContent)
	urls := s.urls(0, 6)
	r.read(products+noBrowser, urls...)
	var lastTwo [2][]jobs.Result
	for run := range 16 {
		urls = slices.Insert(urls, 0, s.url(6+run))
		for i, result := range r.read(products+noBrowser, urls...)[len(urls)-2:] {
			lastTwo[i] = append(lastTwo[i], result)
		}
	}
	for _, runs := range lastTwo {
		r.wantKept(runs, jobs.KeptNotModified, 15, 15)
	}
}

func TestALongBatchOfKeptResultsClosesWithARealAudit(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, byContent)
	r.read(products+noBrowser, s.urls(0, 120)...)
	audits := len(r.audits())
	results := r.read(products+noBrowser, s.urls(0, 120)...)
	r.wantKept(results, jobs.KeptNotModified, 110, 113)
	if last := results[119]; len(r.audits()) != audits+1 || last.Kept != "" || !r.explain(last).Audited {
		t.Errorf("the audits are %v, and the last result %+v", r.audits(), last)
	}
}

func TestACrawlLoadsItsListingsAndKeepsItsRecords(t *testing.T) {
	r := newRig(t)
	var listed atomic.Int64
	s := r.serveTagged(product, byContent, func(w http.ResponseWriter, q *http.Request) {
		links := each(int(listed.Load()), func(i int) string { return f(`<a href="/%d">%s</a>`, 100+i, name(i)) }, " ")
		http.ServeContent(w, q, "list.html", longAgo(nil, ""), strings.NewReader(links))
	})
	for run, pages := range []int{8, 10} {
		listed.Store(int64(pages))
		results := r.work(r.enqueue(products+noBrowser+"\ncrawl: {match: ['/1*']}", s.origin+"/list"))
		r.wantKept(results, jobs.KeptNotModified, 8*run, 8*run)
		if len(results) != pages || slices.ContainsFunc(results, func(result jobs.Result) bool { return !r.isRight(result) }) {
			t.Errorf("run %d gave %+v", run, results)
		}
	}
}

func TestRowsThatShareAPageAreRefinedEachByItself(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, byContent)
	parsed, err := task.Parse("t.yaml", []byte("extract: it\nrobots: false\ncompute: {total: 'price * {{count}}'}\n"+products+noBrowser))
	r.check(err)
	for run, first := range []string{"", jobs.KeptNotModified} {
		row := func(count int) task.Row { return task.Row(f(`{"url":%q,"count":%d}`, s.url(0), count+run)) }
		receipt, err := r.queue.Enqueue(t.Context(), parsed, jobs.Rows(row(1), row(2)), jobs.Options{})
		r.check(err)
		for i, result := range r.work(receipt.Batch) {
			total := []string{"5.01", "10.02", "15.03"}[i+run]
			if !strings.Contains(string(result.Data), `"total":`+total) || result.Kept != []string{first, jobs.KeptSamePage}[i] {
				t.Errorf("run %d, row %d gave %s, kept as %q", run, i, result.Data, result.Kept)
			}
		}
	}
}

func TestPinnedFieldsAreKeptWithoutASecondRequest(t *testing.T) {
	r := newRig(t)
	for pins, unchanged := range map[string]int{"\npins: {name: h1, price: .price}": 5, "\npins: {price: .price}": 0} {
		s := r.serveTagged(product, byContent)
		urls := append(s.urls(0, 6), s.url(5))
		r.read(products+noBrowser+pins, urls...)
		s.redesign(except(4, product))
		s.fetches.Store(0)
		results := r.read(products+noBrowser+pins, urls...)
		r.wantKept(results, jobs.KeptNotModified, unchanged, unchanged)
		if r.wantKept(results, jobs.KeptSamePage, 1, 1); s.fetches.Load() != 6 {
			t.Errorf("with %s, six pages took %d requests", pins, s.fetches.Load())
		}
	}
}

func TestAJudgedFieldIsAskedForOncePerView(t *testing.T) {
	const judged = "schema: {properties: {name: {type: string}, price: {type: number}, mood: {type: string}}}" + noBrowser
	moody := func(i int) (string, string) {
		html, data := product(i)
		return html + f("<!-- served at %d -->", time.Now().UnixNano()), strings.Replace(data, "}", f(`,"mood":"mood %d"}`, i), 1)
	}
	r := newRig(t)
	for yaml, why := range map[string]string{
		judged + "\njudge: [mood]": jobs.KeptJudged, judged + "\njudge: [name, price, mood]": jobs.KeptAnswer,
	} {
		s := r.serve(moody)
		r.useWorker(r.model.Settings())
		r.read(yaml, s.urls(0, 8)...)
		s.redesign(except(6, moody))
		calls := r.calls()
		r.wantKept(r.read(yaml, s.urls(0, 8)...), why, 7, 7)
		r.wantKept(r.read(yaml, s.urls(0, 8)...), why, 8, 8)
		r.wantCalls(calls + 1)
		r.useWorker(settings.Model.With(r.model.Settings(), "another-model"))
		r.wantNoneKept(r.read(yaml, s.urls(0, 8)...))
	}
}

func TestRowsThatNameOnePageReadItOnceOverAllWorkers(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(product, byContent)
	var urls []string
	for i := range 80 {
		urls = append(urls, []string{s.url(0), s.url(1), s.url(2), s.origin + "/gone"}[i%4])
	}
	batch := r.enqueue(products+noBrowser, urls...)
	var workers sync.WaitGroup
	var visits atomic.Int64
	for range 2 {
		r.useWorker(r.model.Settings())
		w := r.worker
		handle := func(ctx context.Context, job *queue.Job) queue.Outcome {
			defer func() { visits.Add(int64(job.Visits)) }()
			return w.Handle(ctx, job)
		}
		workers.Go(func() {
			if err := r.queue.Run(t.Context(), batch, handle, queue.Options{Concurrency: 6}, jobs.Query{}, func(jobs.Result) error { return nil }); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	results := r.work(batch)
	r.wantKept(results, jobs.KeptSamePage, 76, 76)
	for i, result := range results {
		if i%4 == 3 {
			r.wantFailure(result, fault.NotFound, "404")
		} else if !r.isRight(result) || !json.Valid(result.Input) || result.URL != urls[i] {
			t.Errorf("row %d gave %+v", i, result)
		}
	}
	if visits.Load() != 4 {
		t.Errorf("%d loads for four pages", visits.Load())
	}
}

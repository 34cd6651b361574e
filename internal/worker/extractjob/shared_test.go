package extractjob_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
	"github.com/rote/rote/task"
)

// withData is a shop in markup of its own, with schema.org data.
func withData(i int) (html, data string) {
	return f(`<title>Shop</title><script type="application/ld+json">{"@type":"Product","name":%q,"offers":{"price":%s}}</script>
		<main class="m%d"><h1>%[1]s</h1><p class="p%[3]d">$%[2]s</p></main>`, name(i), price(i), i), values(i)
}

// withPlugIn is a shop that has no data, and a plug-in's card.
func withPlugIn(i int) (html, data string) {
	return f(`<title>Shop</title><div class="m%d"><h2 class="cart-name">%s</h2><p class="cart-sum">$%s</p></div>`, i, name(i), price(i)), values(i)
}

// web serves one page on each of many sites.
func (r *rig) web(from, to int, d design) (urls []string) {
	for i := from; i < to; i++ {
		urls = append(urls, r.serve(d).url(i))
	}
	return urls
}

// shared returns the id of the shared recipe, or 0.
func (r *rig) shared() int64 {
	r.Helper()
	all, err := cache.NewStore(r.db).List(r.Context(), "", 0, 1000)
	r.check(err)
	if at := slices.IndexFunc(all, func(s cache.Summary) bool { return s.Site == cache.AnySite }); at >= 0 {
		return all[at].ID
	}
	return 0
}

func TestWhatSitesTeachIsReplayedOnOthers(t *testing.T) {
	r := newRig(t)
	stale := func(i int) (html, data string) {
		html, _ = withData(i)
		return strings.Replace(html, "$"+price(i), "$3.00", 1), f(`{"name":%q,"price":3}`, name(i))
	}
	results := r.read(products, slices.Concat(r.web(0, 10, withData), r.web(10, 11, stale), r.web(11, 20, withData))...)
	r.wantCalls(5) // three to learn, the stale page and an audit
	r.wantLast(results, "replay", "http")
	if e := r.explain(results[19]); e.Recipe != r.shared() || !strings.Contains(e.Fields[1].Locators[0], "product.offers.price") {
		t.Errorf("explained as %+v", e)
	}
	if asked := r.explain(results[10]).Asked; !strings.Contains(asked, "which a reader does not see") {
		t.Errorf("the stale page was asked about because %q", asked)
	}
	for _, s := range r.sites {
		if s.renders.Load() > 0 || s.fetches.Load() != 1 {
			t.Errorf("%d renders and %d fetches of one page", s.renders.Load(), s.fetches.Load())
		}
	}

	r.wantLast(r.read(products+"\nrender: auto", r.web(20, 23, withData)...), "replay", "http")
	r.check(cache.NewStore(r.db).Forget(r.Context(), r.shared()))
	r.wantLast(r.read(products, r.web(23, 26, withData)...), "model", "http")
}

func TestAFailedAuditTakesBackWhatItsLocatorRead(t *testing.T) {
	r := newRig(t)
	r.storesEach = true
	// On these sites, the plug-in's heading is the shop's name.
	misused := func(i int) (html, data string) {
		html, data = withPlugIn(i)
		return strings.Replace(html, name(i), f("Shop no. %d", i), 1) + "<p>" + name(i) + "</p>", data
	}
	urls := slices.Concat(r.web(0, 6, withData), r.web(6, 12, withPlugIn), r.web(12, 22, misused))
	r.read(products+noBrowser, urls...)
	audits, err := cache.NewStore(r.db).Audits(r.Context(), r.shared(), 10)
	r.check(err)
	if len(audits) != 1 || audits[0].Result != cache.AuditRetired || audits[0].Flagged != 6 {
		t.Errorf("audits: %+v", audits)
	}
	for i, s := range r.sites[:6] {
		if s.fetches.Load() != 1 {
			t.Errorf("site %d was read by other locators, and yet fetched %d times", i, s.fetches.Load())
		}
	}
}

func TestACorrectionTakesBackWhatItsLocatorRead(t *testing.T) {
	r := newRig(t)
	results := r.read(products+noBrowser, slices.Concat(r.web(0, 5, withData), r.web(5, 12, withPlugIn))...)
	last, span := results[11], &cache.Span{ByPerson: true}
	c := cache.Correction{Example: task.Example{URL: last.URL, Data: json.RawMessage(values(11))}}
	wrong := []extractor.Evidence{{Field: "name", Shared: r.explain(last).Fields[0].Locators[0]}}
	r.check(cache.NewStore(r.db).CorrectShared(r.Context(), r.shared(), c, wrong, span))
	taken, err := r.queue.ApplySpan(r.Context(), span.ID)
	if r.check(err); taken.Flagged != 3 {
		t.Errorf("taken back: %+v", taken)
	}
	again := r.read(products+noBrowser, append(r.web(12, 13, withPlugIn), last.URL)...)
	if again[0].Source != "model" || again[1].Source != "replay" || r.explain(again[1]).Recipe == r.shared() {
		t.Errorf("a new site came from %s, and the corrected page from %+v", again[0].Source, r.explain(again[1]))
	}
}

func TestExamplesOnAFewSitesTeachOthers(t *testing.T) {
	r := newRigWithoutModel(t)
	examples := "\nexamples:"
	for i, url := range r.web(0, 3, withData) {
		examples += f("\n- {url: %s, data: %s}", url, values(i))
	}
	r.read(products+examples, r.web(3, 9, withData)...)
	r.wantFailure(r.run(products+examples+noBrowser, r.web(9, 10, withPlugIn)...)[0], fault.Undecided, "other sites do not decide")

	two := examples[:strings.LastIndex(examples, "\n")]
	r.wantFailure(r.run(products+two, r.web(10, 14, withData)...)[0], fault.Undecided, "too few other sites")
}

func TestAnExampleOnASiteThatAsksForAPauseHoldsNoOtherSiteUp(t *testing.T) {
	r := newRigWithoutModel(t)
	away := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer away.Close()
	examples := "\nexamples:"
	for i, url := range append(r.web(0, 3, withData), away.URL) {
		examples += f("\n- {url: %s, data: %s}", url, values(i))
	}
	r.read(products+examples, r.web(3, 9, withData)...)
}

func TestPrivatePagesAndSingleSitesShareNothing(t *testing.T) {
	r := newRig(t)
	const signedIn = products + noBrowser + "\nheaders: {Cookie: session=ann}"
	r.read(signedIn, r.web(0, 6, withData)...)
	r.read(products+noBrowser, r.serve(withData).urls(0, 5)...)
	if r.shared() != 0 {
		t.Fatal("a shared recipe was learned")
	}
	r.wantLast(r.read(products+noBrowser, r.web(6, 12, withData)...), "replay", "http")
	r.wantLast(r.read(signedIn, r.web(12, 18, withData)...), "model", "http")
	if first := r.read(products+noBrowser, r.serve(withData).urls(0, 12)...)[0]; first.Source != "model" {
		t.Error("a site with many pages was not learned for itself")
	}
}

// runTogether runs a batch with many jobs in flight.
func (r *rig) runTogether(yaml string, urls []string) {
	r.Helper()
	handle := func(ctx context.Context, job *queue.Job) queue.Outcome { return r.worker.Handle(ctx, job) }
	options := queue.Options{Concurrency: 32, BrowserConcurrency: 1, Backoff: 1}
	r.check(r.queue.Run(r.Context(), r.enqueue(yaml, urls...), handle, options, jobs.Query{}, func(result jobs.Result) error {
		if !r.isRight(result) {
			r.Errorf("%s gave %s, %+v", result.URL, result.Data, result.Error)
		}
		return nil
	}))
}

func TestFirstAnswersTeachTheJobsInFlight(t *testing.T) {
	r := newRig(t)
	r.runTogether(products+noBrowser, r.web(0, 40, withData))
	r.wantCalls(6)
}

func TestSitesThatShareNothingAreSoonAskedAboutSideBySide(t *testing.T) {
	r := newRig(t)
	const ramp, together = 24, 5
	var calls atomic.Int64
	var arrived sync.WaitGroup
	arrived.Add(together)
	r.answerWith(func(_ llmtest.Request, data string) llmtest.Reply {
		if n := calls.Add(1); n > ramp && n <= ramp+together { // none is answered until all have been asked
			arrived.Done()
			arrived.Wait()
		}
		return found(data)
	})
	r.runTogether(products+noBrowser, r.web(0, 32, func(i int) (html, data string) {
		return f(`<p class="a%d">%s</p><p class="b%[1]d">$%[3]s</p>`, i, name(i), price(i)), values(i)
	}))
	if r.calls() != 32 {
		t.Errorf("%d calls", r.calls())
	}
}

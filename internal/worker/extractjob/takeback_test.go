package extractjob_test

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/cache"
	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/jobs"
)

// swappedWhere has its prices the other way round on the pages that swapped picks.
func swappedWhere(swapped func(i int) bool) design {
	return func(i int) (string, string) { return twoPrices(swapped(i))(i) }
}

// stored returns a batch's results as they are now, by status.
func (r *rig) stored(batch int64) map[jobs.State][]jobs.Result {
	r.Helper()
	all := map[jobs.State][]jobs.Result{}
	for result, err := range r.queue.Results(r.Context(), batch, jobs.Query{InputOrder: true}) {
		r.check(err)
		all[result.Status] = append(all[result.Status], result)
	}
	return all
}

func TestAChangeAfterTheLastAuditIsFoundBeforeTheBatchEnds(t *testing.T) {
	r := newRig(t)
	s := r.serve(swappedWhere(func(i int) bool { return i >= 200 }))
	r.read(products+noBrowser, s.urls(0, 300)...)
	if r.wantCalls(55); !slices.Contains(r.audits(), cache.AuditRetired) || s.fetches.Load() > 300+100+40 {
		t.Errorf("the audits are %v, after %d pages were loaded; only the last hundred needed it twice", r.audits(), s.fetches.Load())
	}
}

func TestASiteThatChangesDuringABatchHasTheLaterPagesReadAgain(t *testing.T) {
	r := newRig(t)
	var s *site
	var changed atomic.Bool
	s = r.serve(swappedWhere(func(int) bool { return changed.Load() || s.fetches.Load() > 150 && !changed.Swap(true) }))
	r.read(products+noBrowser, s.urls(0, 260)...)
	r.wantCalls(55)
}

func TestRowsThatRepeatEarlyPagesDoNotHideALaterChange(t *testing.T) {
	r := newRig(t)
	var changed atomic.Bool
	s := r.serve(swappedWhere(func(i int) bool { return changed.Load() || i == 70 && !changed.Swap(true) }))
	r.read(products+noBrowser, slices.Concat(s.urls(0, 74), s.urls(0, 60), s.urls(0, 60))...)
}

func TestABatchOfOnlyKeptResultsIsTakenBackByItsClosingAudit(t *testing.T) {
	r := newRig(t)
	s := r.serveTagged(swappedWhere(func(i int) bool { return i >= 30 }), byContent)
	r.read(products+noBrowser, s.urls(0, 30)...)
	r.run(products+noBrowser, s.urls(30, 40)...)                                                 // misread, between two audits
	_, err := r.db.Exec(t.Context(), `UPDATE rote.jobs SET memo = (memo::jsonb - 'runs')::json`) // no page is due for its check
	r.check(err)
	r.read(products+noBrowser, slices.Concat(s.urls(10, 40), slices.Repeat(s.urls(30, 40), 8))...)
	if !slices.Contains(r.audits(), cache.AuditRetired) {
		t.Errorf("the audits are %v", r.audits())
	}
}

func TestOnlyTheResultsSinceAChangeBecomeSuspect(t *testing.T) {
	r := newRig(t)
	s := r.serve(twoPrices(false))
	before := r.read(products+noBrowser, s.urls(0, 50)...)
	s.redesign(twoPrices(true))
	wrong := r.run(products+noBrowser, s.urls(50, 60)...)
	r.read(products+noBrowser, s.urls(60, 130)...)
	if got := r.stored(wrong[0].Batch); len(got[jobs.Suspect]) != 10 || got[jobs.Suspect][0].Data == nil {
		t.Errorf("%d of the 10 wrong results of a finished batch are suspect", len(got[jobs.Suspect]))
	}
	if got := r.stored(before[0].Batch); len(got[jobs.Succeeded]) == 0 || len(got[jobs.Succeeded]) < 3+22 {
		t.Errorf("only %d results from before the change still stand", len(got[jobs.Succeeded]))
	}
}

func TestPagesThatNothingTellsApartAreEachAskedAbout(t *testing.T) {
	r := newRig(t)
	s := r.serve(swappedWhere(func(i int) bool { return i > 3 && rand.New(rand.NewPCG(uint64(i), 1)).IntN(2) == 0 }))
	r.read(products+noBrowser, s.urls(0, 130)...)
}

const dated = `schema: {type: object, required: [due], properties: {due: {type: string, format: date}}}`

// dues writes the month first where flipped says so. Only every tenth page has a day past the 12th.
func dues(flipped func(i int) bool) design {
	return func(i int) (string, string) {
		day, month := 1+i%6, 7+i%5
		if i%10 == 0 {
			day = 19
		}
		text := f("%02d/%02d/2026", day, month)
		if flipped(i) {
			text = f("%02d/%02d/2026", month, day)
		}
		return f("<h1>%s</h1><p>Due: <span class=due>%s</span></p>", name(i), text), f(`{"due":"2026-%02d-%02d"}`, month, day)
	}
}

func TestALaterPageShowsThatDayAndMonthHadChangedPlaces(t *testing.T) {
	r := newRig(t)
	s := r.serve(dues(func(i int) bool { return i > 10 }))
	r.read(dated+noBrowser, s.urls(0, 11)...)
	r.read(dated+noBrowser, s.urls(11, 21)...)
}

func TestWithNoModelADayPastTheTwelfthTakesBackTheDatesBeforeIt(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(dues(func(i int) bool { return i > 10 }))
	task := dated + noBrowser + s.examples(0, 10)
	r.read(task, s.urls(0, 11)...)
	results := r.run(task, s.urls(11, 21)...)
	for _, result := range results[:9] {
		r.wantFailure(result, fault.Undecided, "two layouts disagree")
	}
	if !r.isRight(results[9]) {
		t.Errorf("the page that tells gave %s, %v", results[9].Data, results[9].Error)
	}
}

func TestWithNoModelTheExamplesTeachAgainOnceDayAndMonthHaveChangedPlacesEverywhere(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(dues(func(int) bool { return false }))
	task := dated + noBrowser + s.examples(0, 10)
	r.read(task, s.urls(0, 11)...)
	s.redesign(dues(func(int) bool { return true }))
	r.read(task, s.urls(11, 25)...)
}

func TestWithNoModelTwoFieldsThatTradeTheirValuesAreNoticed(t *testing.T) {
	r := newRigWithoutModel(t)
	goods := func(swapped bool) design {
		return func(i int) (string, string) {
			wood, thing := woods[i%3], things[i%4]
			data := f(`{"wood":%q,"thing":%q}`, wood, thing)
			if swapped {
				wood, thing = thing, wood
			}
			return f("<ul><li>%s<li>%s</ul>", wood, thing), data
		}
	}
	s := r.serve(goods(false))
	task := `schema: {type: object, properties: {wood: {type: string}, thing: {type: string}}}` + noBrowser + s.examples(0, 1, 2, 3)
	r.read(task, s.urls(0, 12)...)
	s.redesign(goods(true))
	right := 0
	for _, result := range r.run(task, s.urls(12, 40)...) {
		if r.isRight(result) {
			right++
		} else {
			r.wantFailure(result, fault.Undecided, "seem to have changed places")
		}
	}
	if right < 26 {
		t.Errorf("only %d of 28 pages were read once the examples had taught the new places", right)
	}
}

func TestWithdrawingAnExampleFlagsWhatRestedOnIt(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(twoPrices(false))
	mistaken := strings.Replace(s.examples(1), price(1), price(2), 1)
	wrong := r.run(products+noBrowser+mistaken, s.urls(5, 10)...)
	right := r.read(products+noBrowser+s.examples(2), s.urls(5, 10)...)
	if got := r.stored(wrong[0].Batch); len(got[jobs.Suspect]) != 5 {
		t.Errorf("%d of 5 results are suspect", len(got[jobs.Suspect]))
	}
	// One that another example bears out takes nothing with it.
	r.read(products+noBrowser+s.examples(3), s.urls(5, 10)...)
	if got := r.stored(right[0].Batch); len(got[jobs.Succeeded]) != 5 {
		t.Errorf("only %d of 5 results still stand", len(got[jobs.Succeeded]))
	}
}

func TestAnExampleTeachesTheSiteThatItRedirectsTo(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(product)
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, s.origin+req.URL.Path, http.StatusMovedPermanently)
	}))
	t.Cleanup(old.Close)
	r.read(products+noBrowser+strings.ReplaceAll(s.examples(1), s.origin, old.URL), s.urls(5, 8)...)
	if result := r.run(products+noBrowser+s.examples(1), old.URL+"/9")[0]; string(result.Data) != values(9) {
		t.Errorf("a row that redirects to the example's site gave %s, %+v", result.Data, result.Error)
	}
}

func (r *rig) wantPartial(result jobs.Result, data, doubtful string) {
	r.Helper()
	if p := result.Partial; result.Data != nil || p == nil || string(p.Data) != data || strings.Join(p.Doubtful, ",") != doubtful {
		r.Errorf("%s gave %s and the partial %+v, want %s without %s", result.URL, result.Data, p, data, doubtful)
	}
}

func TestOneDoubtfulFieldLeavesTheOthersInTheResult(t *testing.T) {
	r := newRigWithoutModel(t)
	s := r.serve(func(i int) (string, string) {
		html, data := product(i)
		return strings.Replace(html, "$"+price(7), "Call us", 1), data
	})
	result := r.run(products+noBrowser+s.examples(1), s.url(7))[0]
	r.wantFailure(result, fault.Undecided, "price")
	r.wantPartial(result, f(`{"name":%q}`, name(7)), "price")
}

func TestOneFieldThatTheModelGetsWrongLeavesTheOthersInTheResult(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	r.answerWith(func(_ llmtest.Request, data string) llmtest.Reply {
		return found(strings.NewReplacer(name(1), "Made Up", price(2), "null").Replace(data))
	})
	results := r.run(products+noBrowser, s.urls(1, 3)...)
	r.wantPartial(results[0], f(`{"price":%s}`, price(1)), "name")
	r.wantPartial(results[1], f(`{"name":%q}`, name(2)), "price")
}

func TestAScriptThatGoesByTheAddressKeepsThoseAddressesInTheBrowser(t *testing.T) {
	for _, variant := range []string{"?size=large", "#large"} {
		t.Run(variant, func(t *testing.T) {
			r := newRig(t)
			s := r.serve(func(i int) (string, string) {
				html, data := product(i)
				return html + f(`<script>if (location.href.endsWith("large")) document.querySelector(".price").textContent = "$%s"</script>`, price(i+1)), data
			})
			r.read(products, s.urls(0, 5)...)
			for i, result := range r.run(products, s.url(5)+variant, s.url(6)+variant, s.url(7)+variant) {
				if !strings.Contains(string(result.Data), price(6+i)) {
					t.Errorf("%s gave %s", result.URL, result.Data)
				}
			}
			r.wantLast(r.read(products, s.url(8)), "replay", "http")
			var tracked []string
			for i := range 8 {
				tracked = append(tracked, f("%s?from=%d", s.url(10+i), i))
			}
			r.wantLast(r.read(products, tracked...), "replay", "http")
			r.wantCalls(3)
		})
	}
}

func TestManyLayoutsCostAFewCallsEach(t *testing.T) {
	r := newRig(t)
	const layouts = 40
	s := r.serve(func(i int) (string, string) {
		n := i % layouts
		class := func(part int) string { return f("%c%c%c", 'a'+part, 'a'+n%26, 'a'+n/26) }
		return strings.Repeat("<div>", n%7) + f(`<div class=%s><div class=%s>%s</div><div class=%s>$%s</div></div>`, class(0), class(1), name(i), class(2), price(i)), values(i)
	})
	r.read(products+noBrowser, s.urls(0, 8*layouts)...)
	r.wantCalls(3*layouts + 10)
}

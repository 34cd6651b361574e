package extractjob_test

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/store/queue"
	"github.com/rote/rote/jobs"
)

func TestNothingInventedIsStored(t *testing.T) {
	r := newRig(t)
	s := r.serve(func(int) (string, string) {
		return `<h1>Privacy notice</h1><p>We keep your data for 30 days.</p>`, `[{"name":"Starter","price":9},{"name":"Team","price":30}]`
	})
	r.wantFailure(r.run(listings+noBrowser, s.url(0))[0], fault.Invented, `"Starter"`)
	if r.calls() != 2 || !strings.Contains(r.model.Requests()[1].Line("Note"), "Starter") {
		t.Errorf("the model was not told what it had made up, in %d calls", r.calls())
	}
}

func TestASlipOfTheModelIsPutRightByAskingAgain(t *testing.T) {
	r := newRig(t)
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if q.Line("Note") == "" {
			data = strings.NewReplacer(name(0), "Oak Bucket", name(2), strings.Fields(name(2))[0]).Replace(data)
		}
		return found(data)
	})
	r.wantLast(r.read(products+noBrowser, r.serve(product).urls(0, 6)...), "replay", "http")
	r.wantCalls(5)
}

var cardNumber = regexp.MustCompile(`no\. (\d+)`)

// shown returns the numbers of the first card in a prompt, and of the one after its last.
func shown(q llmtest.Request) (from, to int) {
	numbers := cardNumber.FindAllStringSubmatch(q.User, -1)
	if len(numbers) == 0 {
		return 0, 0
	}
	from, _ = strconv.Atoi(numbers[0][1])
	to, _ = strconv.Atoi(numbers[len(numbers)-1][1])
	if !strings.Contains(q.User[strings.LastIndex(q.User, "no. "):], "$") {
		return from, to // the cut went through it
	}
	return from, to + 1
}

func TestAListThatTheModelCutsShortIsFinished(t *testing.T) {
	r := newRig(t)
	r.answerWith(func(q llmtest.Request, _ string) llmtest.Reply {
		from, to := shown(q)
		return found(items(0, from, min(to, from+150)))
	})
	if result := r.read(listings+noBrowser, r.serve(listing(200)).url(0))[0]; result.Incomplete != "" {
		t.Errorf("a whole list is called incomplete: %s", result.Incomplete)
	}
	r.wantCalls(2)
}

func TestALongListIsLearnedFromAPartAndReplayedOnTheWhole(t *testing.T) {
	r := newRig(t)
	r.answerWith(func(q llmtest.Request, _ string) llmtest.Reply {
		from, to := shown(q)
		return found(items(0, from, to))
	})
	r.read(listings+noBrowser, r.serve(listing(3000)).url(0))
	r.wantCalls(1)
}

func TestAReplyThatIsCutOffIsNeverStored(t *testing.T) {
	r := newRig(t)
	var most atomic.Int64
	r.answerWith(func(q llmtest.Request, _ string) llmtest.Reply {
		from, to := shown(q)
		reply := found(items(0, from, to))
		if int64(to-from) > most.Load() {
			reply.Content, reply.Finish = reply.Content[:len(reply.Content)/2], "length"
		}
		return reply
	})
	r.wantFailure(r.run(listings+noBrowser, r.serve(listing(200)).url(0))[0], fault.ModelCutOff, "limit")
	most.Store(60)
	r.read(listings+noBrowser, r.serve(listing(200)).url(0))
}

func TestOneRecordIsMadeOfAPageTooLargeForOnePrompt(t *testing.T) {
	r := newRig(t)
	s := r.serve(func(i int) (string, string) {
		reviews := each(3000, func(j int) string {
			return f("<p>Review %d says that it is sturdy, handsome and well worth the wait.</p>", j)
		}, "")
		return f(`<h1>%s</h1>%s<p class="price">$%s</p>`, name(i), reviews, price(i)), values(i)
	})
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		switch {
		case len(q.User) > 100_000:
			return llmtest.Error(http.StatusBadRequest, "This model's maximum context length is 25000 tokens")
		case strings.Contains(q.User, name(0)):
			return found(strings.Replace(data, price(0), "null", 1))
		case strings.Contains(q.User, "$"):
			return found(strings.Replace(data, strconv.Quote(name(0)), "null", 1))
		}
		return found("null")
	})
	r.read(products+noBrowser, s.url(0))
}

const articles = "schema: {type: object, required: [title, body], properties: {title: {type: string}, body: {type: string}}}"

var paragraph = regexp.MustCompile(`(?m)^Paragraph .*$`)

func article(i int) (html, data string) {
	text := func(j int) string {
		return f("Paragraph %d says that the %s is sturdy and worth $%s.", j, name(i+j), price(i+j))
	}
	html = f(`<h1>%s</h1><div class="body"><p>%s</p></div><footer>Goodbye</footer>`, name(i), each(200, text, "</p><p>"))
	return html, f(`{"title":%q,"body":%q}`, name(i), each(200, text, "\n"))
}

// copyArticle is a model with a small context, which copies what it is shown.
func copyArticle(q llmtest.Request, _ string) llmtest.Reply {
	if len(q.User) > 5000 {
		return llmtest.Error(http.StatusBadRequest, "This model's maximum context length is 1250 tokens")
	}
	_, title, _ := strings.Cut(q.User, "\n# ")
	title, _, _ = strings.Cut(title, "\n")
	return found(f(`{"title":%q,"body":%q}`, title, strings.Join(paragraph.FindAllString(q.User, -1), "\n")))
}

// copyFirstPart finds no record in a part without the title.
func copyFirstPart(q llmtest.Request, data string) llmtest.Reply {
	if !strings.Contains(q.User, "\n# ") {
		return found("null")
	}
	return copyArticle(q, data)
}

func TestATextTooLongForOnePromptIsJoined(t *testing.T) {
	r := newRig(t)
	r.answerWith(copyArticle)
	results := r.read(articles+noBrowser, r.serve(article).urls(0, 5)...)
	if r.wantLast(results, "replay", "http"); results[0].Incomplete != "" {
		t.Errorf("a whole text is called incomplete: %s", results[0].Incomplete)
	}
}

func TestATextWhoseRestIsNotFoundIsIncompleteAndTeachesNothing(t *testing.T) {
	r := newRig(t)
	r.answerWith(copyFirstPart)
	for _, result := range r.run(articles+noBrowser, r.serve(article).urls(0, 2)...) {
		if !strings.HasPrefix(result.Incomplete, "body:") {
			t.Errorf("%s lacks %q, %+v", result.URL, result.Incomplete, result.Error)
		}
	}
	var samples int
	if r.check(r.db.QueryRow(t.Context(), `SELECT count(*) FROM rote.samples`).Scan(&samples)); samples != 0 {
		t.Errorf("%d samples", samples)
	}
}

func TestATextThatIsCutShortOverrulesNoReplay(t *testing.T) {
	r := newRig(t)
	s := r.serve(article)
	r.read(articles+noBrowser, s.urls(0, 3)...)
	r.answerWith(copyFirstPart)
	calls := r.calls()
	for from := 3; r.calls() == calls && from < 200; from += 5 { // until an audit is due
		r.read(articles+noBrowser, s.urls(from, from+5)...)
	}
	if r.calls() == calls {
		t.Error("there was no audit")
	}
}

func TestARateLimitThatLastsFailsTheJobByName(t *testing.T) {
	r := &rig{T: t}
	r.model = llmtest.New(t, func(llmtest.Request) llmtest.Reply {
		return llmtest.Error(http.StatusTooManyRequests, "Rate limit reached")
	})
	r.start(settings.ModelPatience.With(r.model.Settings(), 1))
	r.wantFailure(r.run("retries: 1\n"+products+noBrowser, r.serve(product).url(0))[0], fault.ModelRateLimited, "rate limit")
}

func TestAPromptThatAlwaysFailsEndsItsJobThoughOthersAreAnswered(t *testing.T) {
	r := newRigWith(t, func(s settings.Settings) settings.Settings { return settings.ModelPatience.With(s, 1) })
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		switch {
		case r.calls() > 20:
			return llmtest.Error(http.StatusUnauthorized, "the job would wait for ever")
		case q.Line("Note") != "":
			return llmtest.Error(http.StatusInternalServerError, "crashed")
		}
		return found(strings.Replace(data, name(0), "Oak Bucket", 1)) // so that it is asked again, with a note
	})
	r.wantFailure(r.run("retries: 1\n"+products+noBrowser, r.serve(product).url(0))[0], fault.ModelUnavailable, "crashed")
}

func TestAnOutageDelaysOnlyTheJobsThatNeedTheModel(t *testing.T) {
	r := newRig(t)
	s := r.serve(product)
	r.read(products+noBrowser, s.urls(0, 3)...)
	s.redesign(func(i int) (string, string) {
		if i == 3 {
			return redesigned(i)
		}
		return product(i)
	})
	batch := r.enqueue(products+noBrowser, s.urls(3, 40)...)
	// The model is back once every other job is done, the one that is due for an audit among them.
	r.answerWith(func(_ llmtest.Request, data string) llmtest.Reply {
		var done int
		if r.db.QueryRow(t.Context(), `SELECT count(*) FROM rote.jobs WHERE batch_id = $1 AND state = 'succeeded'`, batch).Scan(&done) != nil || done < 36 {
			return llmtest.Error(http.StatusServiceUnavailable, "overloaded")
		}
		return found(data)
	})
	for _, result := range r.work(batch) {
		if !r.isRight(result) {
			t.Errorf("%s gave %s, %+v", result.URL, result.Data, result.Error)
		}
	}
}

func TestReachingTheCapOnCallsPausesTheBatch(t *testing.T) {
	r := newRig(t)
	batch := r.enqueue("max_model_calls: 2\n"+products+noBrowser, r.serve(product).urls(0, 8)...)
	_ = r.queue.Run(t.Context(), batch, r.worker.Handle, queue.Options{}, jobs.Query{}, func(jobs.Result) error { return nil }) // it says that the batch is paused
	status, err := r.queue.Status(t.Context(), batch)
	r.check(err)
	if r.calls() != 2 || !strings.Contains(status.PauseReason, "max_model_calls") {
		t.Fatalf("%d calls, and the batch is %+v", r.calls(), status)
	}
	_, err = r.queue.Resume(t.Context(), queue.Target(batch))
	r.check(err)
	if results := r.work(batch); len(results) != 8 || !r.isRight(results[7]) {
		t.Errorf("after resuming: %+v", results)
	}
}

func TestFieldsThatTakeJudgementAreAskedWhileTheRestReplays(t *testing.T) {
	r := newRig(t)
	s := r.serve(func(i int) (string, string) {
		html, _ := product(i)
		return html, f(`{"name":%q,"pitch":"A fine thing, pitch %d"}`, name(i), i)
	})
	results := r.read("judge: [pitch]\nschema: {type: object, required: [name, pitch], properties: {name: {type: string}, pitch: {type: string}}}"+noBrowser, s.urls(0, 6)...)
	r.wantLast(results, "replay", "http")
	if last := r.model.Requests()[r.calls()-1]; r.calls() != 6 || strings.Contains(string(last.Schema), `"name"`) {
		t.Errorf("%d calls, the last for %s", r.calls(), last.Schema)
	}
}

func TestJudgedFieldsOfAReplayedPageHaveTheGuardsOfAnyAnswer(t *testing.T) {
	const pitches = `judge: [pitch]
schema: {type: object, required: [name, pitch], properties: {name: {type: string}, pitch: {type: [string, "null"], maxLength: 9}}}` + noBrowser
	r := newRigWith(t, func(s settings.Settings) settings.Settings {
		return settings.StrongModel.With(settings.Model.With(s, "first"), "second")
	})
	s := r.serve(func(i int) (string, string) {
		reviews := each(60, func(j int) string { return f("<p>Review %d says that it is sturdy and well worth the wait.</p>", j) }, "")
		return f("<h1>%s</h1>%s<p>Verdict: fine</p>", name(i), reviews), f(`{"name":%q,"pitch":"Buy it"}`, name(i))
	})
	r.read(pitches, s.urls(0, 3)...)

	r.answerWith(func(llmtest.Request, string) llmtest.Reply { return found("null") })
	r.wantFailure(r.run(pitches, s.url(3))[0], fault.ModelUnsure, "no record to judge")

	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if len(q.User) > 3000 {
			return llmtest.Error(http.StatusBadRequest, "This model's maximum context length is 750 tokens")
		} else if !strings.Contains(q.User, "Verdict") {
			return found(`{"pitch":null}`)
		}
		return found(data)
	})
	r.wantLast(r.read(pitches, s.url(4)), "replay", "http")

	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if q.Body.Get("model").Str == "first" {
			return found(`{"pitch":"Far too long a pitch"}`)
		}
		return found(data)
	})
	r.wantLast(r.read(pitches, s.url(5)), "replay", "http")
}

func TestSelectorsFromTheModelAreNeverUsed(t *testing.T) {
	r := newRig(t)
	r.answerWith(func(_ llmtest.Request, data string) llmtest.Reply {
		return llmtest.Reply{Content: `{"found":true,"selectors":{"name":"title","price":"//["},"data":` + data + "}"}
	})
	r.wantLast(r.read(products+noBrowser, r.serve(product).urls(0, 5)...), "replay", "http")
}

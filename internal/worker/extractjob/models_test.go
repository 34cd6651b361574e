package extractjob_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/settings"
)

func newRigWith(t *testing.T, change func(settings.Settings) settings.Settings) *rig {
	t.Helper()
	r := &rig{T: t}
	r.model = llmtest.New(t, r.reply)
	return r.start(change(r.model.Settings()))
}

func (r *rig) callsTo(model string) int {
	return len(slices.DeleteFunc(r.model.Requests(), func(q llmtest.Request) bool { return q.Body.Get("model").Str != model }))
}

func withExam(s settings.Settings) settings.Settings { return settings.ModelExam.With(s, "on") }

// The rig's model knows none of the exam's pages, so it fails.
func TestAModelThatFailsTheExamTeachesNothingAndNoPageIsLoadedForIt(t *testing.T) {
	r := newRigWith(t, withExam)
	s := r.serve(product)
	r.wantFailure(r.run(products+noBrowser, s.url(0))[0], fault.ModelTooWeak, "too weak")
	calls := r.calls()
	for _, result := range r.run(products+noBrowser, s.urls(1, 200)...) {
		r.wantFailure(result, fault.ModelTooWeak, "in rote's exam")
	}
	asked := slices.ContainsFunc(r.model.Requests(), func(q llmtest.Request) bool { return strings.Contains(q.User, s.origin) })
	if asked || r.calls() != calls || s.fetches.Load() > 100 {
		t.Errorf("%d more calls, %d fetches; asked about the site: %v", r.calls()-calls, s.fetches.Load(), asked)
	}
}

func TestExamplesStillTeachBesideAModelThatIsTooWeak(t *testing.T) {
	r := newRigWith(t, withExam)
	s := r.serve(product)
	r.wantLast(r.read(products+noBrowser+s.examples(0, 1, 2), s.urls(3, 130)...), "replay", "http")
}

func TestTheStrongerModelGetsWhatTheFirstFailsAtAndTheAudits(t *testing.T) {
	r := newRigWith(t, func(s settings.Settings) settings.Settings {
		return settings.StrongModel.With(settings.Model.With(s, "first"), "second")
	})
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		if q.Body.Get("model").Str == "first" {
			data = strings.Replace(data, name(0), "Oak Bucket", 1)
		}
		return found(data)
	})
	s := r.serve(product)
	if r.read(products+noBrowser, s.urls(0, 3)...); r.callsTo("second") != 1 {
		t.Errorf("the stronger model had %d calls for the one page that the first made up", r.callsTo("second"))
	}
	first := r.callsTo("first")
	if r.read("strong_model: third\n"+products+noBrowser, s.urls(3, 130)...); r.callsTo("third") == 0 || r.callsTo("first") != first {
		t.Errorf("the audits took %d calls to the task's model, and %d to the first", r.callsTo("third"), r.callsTo("first")-first)
	}
}

func TestASmallModelTeachesARecipeFieldByField(t *testing.T) {
	r := newRigWith(t, func(s settings.Settings) settings.Settings { return settings.ModelPrompts.With(s, "small") })
	r.answerWith(func(q llmtest.Request, data string) llmtest.Reply {
		reply := map[string]string{}
		for field := range gjson.GetBytes(q.Schema, "properties").ForEach {
			reply[field.Str] = strings.Trim(gjson.Get(data, field.Str).Raw, `"`)
		}
		return llmtest.JSON(reply)
	})
	r.wantLast(r.read(products+noBrowser, r.serve(product).urls(0, 40)...), "replay", "http")
	r.wantCalls(12)
}

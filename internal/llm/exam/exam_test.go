package exam

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/page"
	"github.com/rote/rote/internal/settings"
	"github.com/rote/rote/internal/testenv"
)

// knowing answers every large prompt rightly.
func knowing(q llmtest.Request) llmtest.Reply {
	for _, r := range []reading{concert, plant, flat, gone, ferries} {
		if q.Name == "extract" && strings.HasSuffix(q.Line("Page URL"), r.file) {
			return llmtest.Reply{Content: `{"found":true,"data":` + r.record + "}"}
		}
	}
	for _, a := range []acting{fillName, sendForm, goalClick} {
		if q.Name == "act" && q.Line("Instruction") == a.instruction && strings.HasSuffix(q.User, a.outline) {
			return llmtest.JSON(page.Choice{Actions: []page.Chosen{{Ref: a.ref, Method: page.Click, Value: a.value}}})
		}
	}
	for _, o := range outcomes {
		if strings.Contains(q.User, o.(outcome).text) {
			return llmtest.JSON(map[string]string{"outcome": o.(outcome).meaning})
		}
	}
	return llmtest.JSON(map[string]any{"ok": "yes", "done": strings.Contains(q.User, "has been booked")})
}

// byField answers the small prompts about records rightly, and no others.
func byField(q llmtest.Request) llmtest.Reply {
	known := gjson.Parse(`{"concert": {"title": "An Evening of Fado", "price": "£24.60", "date": "14 March 2027", "room": "Lantern Studio"},
		"flat": {"rent": "$1,475.50", "contact": "Imre Salo", "words": "already let", "available": false}, "gone": {"kind": "not found"},
		"plant": {"latin_name": "Myrica gale", "similar_plants": ["Creeping willow", "Dwarf birch"]}}`)
	reply := map[string]any{}
	for field := range gjson.GetBytes(q.Schema, "properties").ForEach {
		reply[field.Str] = known.Get(strings.TrimPrefix(q.Line("Page URL"), "https://exam.example/") + "." + field.Str).Value()
	}
	return llmtest.JSON(reply)
}

// slipping changes some words in a model's replies.
func slipping(model func(llmtest.Request) llmtest.Reply, from, to string) func(llmtest.Request) llmtest.Reply {
	return func(q llmtest.Request) llmtest.Reply {
		return llmtest.Reply{Content: strings.Replace(model(q).Content, from, to, 1)}
	}
}

func TestAModelPassesWithThePromptsOnWhichItMakesNoMistake(t *testing.T) {
	for name, c := range map[string]struct {
		model            func(llmtest.Request) llmtest.Reply
		subject          Subject
		prompts, mistake string
	}{
		"records":               {knowing, Records, Large, ""},
		"lists":                 {knowing, Lists, Large, ""},
		"steps":                 {knowing, Steps, Large, ""},
		"goals":                 {knowing, Goals, Large, ""},
		"outcomes":              {knowing, Outcomes, Large, ""},
		"only field by field":   {byField, Records, Small, ""},
		"the crossed-out price": {slipping(byField, "£24.60", "£31.00"), Records, "", `gave 31 for price`},
		"a record from nothing": {slipping(byField, `"title":null`, `"title":"Millrace Hall"`), Records, Small, ""},
		"a fare made up":        {slipping(knowing, "8.15", "8.16"), Lists, "", "made up"},
		"the wrong button":      {slipping(knowing, `"ref":6`, `"ref":5`), Steps, "", "not the JSON"},
		"a question as a save":  {slipping(knowing, "unknown", "saved"), Outcomes, "", "Are you sure"},
	} {
		ask := llm.New(llmtest.New(t, c.model).Settings()).Ask
		g, final, err := sit(t.Context(), ask, c.subject, []string{Large, Small}, false)
		if err != nil || !final || g.Prompts != c.prompts || !strings.Contains(g.Mistake, c.mistake) {
			t.Errorf("%s: got %q, %q, %v; want %q, %q", name, g.Prompts, g.Mistake, err, c.prompts, c.mistake)
		}
	}
}

func TestAnOutageIsNoFailure(t *testing.T) {
	for code, reply := range map[fault.Code]llmtest.Reply{
		fault.ModelRejected:    llmtest.Error(401, "no such key"),
		fault.ModelRateLimited: llmtest.Error(429, "Tokens per minute limit exceeded - too many tokens processed."),
		fault.ModelTooLarge:    llmtest.Error(500, "Context size has been exceeded."),
	} {
		down := llmtest.New(t, func(llmtest.Request) llmtest.Reply { return reply })
		if g, _, err := sit(t.Context(), llm.New(down.Settings()).Ask, Records, []string{Large, Small}, false); g.Mistake != "" || !fault.Is(err, code) {
			t.Errorf("got %+v, %v; want %s", g, err, code)
		}
	}
}

func TestAContextThatIsTooSmallMeansSmallPromptsAndIsStoredOnlyIfItLasts(t *testing.T) {
	for status, stored := range map[int]int{400: 1, 500: 0} {
		db, _ := testenv.Database(t)
		s := settings.ModelExam.With(llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
			if q.Name == "extract" && strings.Contains(q.User, "Fields:") {
				return llmtest.Error(status, "Context size has been exceeded.")
			}
			return byField(q)
		}).Settings(), "on")
		var small bool
		err := NewPanel(llm.New(s), db, s, zerolog.Nop()).Try(t.Context(), nil, Records, &Meter{}, func(m Model) error {
			small = m.Small
			return nil
		})
		var grades int
		if err == nil {
			err = db.QueryRow(t.Context(), `SELECT count(*) FROM rote.exams`).Scan(&grades)
		}
		if err != nil || !small || grades != stored {
			t.Errorf("after a %d: small prompts %t, %d grades, %v", status, small, grades, err)
		}
	}
}

func TestAProxysNoticeIsNoFailure(t *testing.T) {
	proxy := llmtest.New(t, func(llmtest.Request) llmtest.Reply { return llmtest.Reply{Body: "<h1>Back soon</h1>"} })
	if g, _, err := sit(t.Context(), llm.New(proxy.Settings()).Ask, Records, []string{Large}, false); g.Mistake != "" || err == nil {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestTheExamIsGivenOnceOverAllWorkersAndAgainForAnotherModelOfTheSameName(t *testing.T) {
	db, _ := testenv.Database(t)
	var mu sync.Mutex
	served, answer := "good.gguf", knowing
	server := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		mu.Lock()
		defer mu.Unlock()
		choice := map[string]any{"message": map[string]string{"content": answer(q).Content}}
		return llmtest.Reply{Body: llmtest.JSON(map[string]any{"model": served, "choices": []any{choice}}).Content}
	})
	try := func() (meter Meter, err error) {
		s := settings.ModelExam.With(server.Settings(), "on")
		meter.Reserve = func(context.Context) error { panic("the exam counts against no cap") }
		err = NewPanel(llm.New(s), db, s, zerolog.Nop()).Try(t.Context(), nil, Records, &meter, func(Model) error { return nil })
		return meter, err
	}
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			if meter, err := try(); err != nil || meter.Calls == 0 {
				t.Errorf("%d calls, %v", meter.Calls, err)
			}
		})
	}
	workers.Wait()
	if calls, want := len(server.Requests()), 3+len(papers[Records][Large]); calls != want {
		t.Errorf("%d calls, want %d", calls, want)
	}
	served, answer = "poor.gguf", slipping(knowing, "Imre Salo", "Harrow")
	if _, err := try(); !fault.Is(err, fault.ModelTooWeak) {
		t.Errorf("got %v", err)
	}
}

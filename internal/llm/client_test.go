package llm

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
	"github.com/rote/rote/internal/settings"
)

var plainQuestion = Question{
	Name: "extract", System: "Read.", User: "A page",
	Schema: []byte(`{"type":"object","properties":{"found":{"type":"boolean"},"data":{"type":"string"}}}`),
}

const plainAnswer = `{"found":true,"data":"a } </think> b"}`

func always(t *testing.T, reply llmtest.Reply) (*Client, *llmtest.Server) {
	t.Helper()
	server := llmtest.New(t, func(llmtest.Request) llmtest.Reply { return reply })
	return New(server.Settings()), server
}

func TestWrappedJSONIsReadWithoutAnotherCall(t *testing.T) {
	for _, content := range []string{
		plainAnswer,
		"```json\n" + plainAnswer + "\n```",
		"Sure! The set {a, b} is empty: {}.\n```\n" + plainAnswer + "\n```\nI left out {\"data\": 1}.",
		`<think>Perhaps {"found":false,"data":null}? Or {"found</think>` + plainAnswer,
		`First {"found":false,"data":null}, but on reflection: ` + plainAnswer,
	} {
		client, server := always(t, llmtest.Reply{Content: content})
		answer, err := client.Ask(t.Context(), plainQuestion)
		if string(answer.JSON) != plainAnswer || len(server.Requests()) != 1 || answer.Usage.Calls != 1 || answer.Usage.PromptTokens == 0 {
			t.Errorf("%q gave %s, %+v, %v", content, answer.JSON, answer.Usage, err)
		}
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		reply llmtest.Reply
		code  fault.Code
		cause error
		calls int
		waits bool
	}{
		"cut off":          {llmtest.Reply{Content: `{"found":true,"data":"a`, Finish: "length"}, fault.ModelCutOff, ErrCutOff, 1, false},
		"cut off, empty":   {llmtest.Reply{Finish: "length"}, fault.ModelCutOff, ErrCutOff, 1, false},
		"cut off, unsaid":  {llmtest.Reply{Content: `{"found":true,"data":[{"data":1},`}, fault.ModelCutOff, ErrCutOff, 1, false},
		"refusal":          {llmtest.Reply{Refusal: "I cannot"}, fault.ModelRefused, nil, 1, false},
		"prose":            {llmtest.Reply{Content: "A kettle."}, fault.ModelBadReply, nil, 2, false},
		"not an API":       {llmtest.Reply{Body: "<html>Welcome</html>"}, fault.ModelBadReply, nil, 0, false},
		"too large":        {llmtest.Error(400, "This model's maximum context length is 8192 tokens"), fault.ModelTooLarge, ErrTooLarge, 0, false},
		"over any minute":  {llmtest.Error(429, "Request too large on tokens per min: Limit 30000, Requested 50000"), fault.ModelTooLarge, ErrTooLarge, 0, false},
		"over this minute": {llmtest.Error(429, "Tokens per minute limit exceeded - too many tokens processed."), fault.ModelRateLimited, nil, 0, true},
		"bad key":          {llmtest.Error(401, "Incorrect key: "+llmtest.Key+" or sk-mo****6789"), fault.ModelRejected, nil, 0, false},
		"no such model":    {llmtest.Reply{Status: 404, Body: "404 page not found"}, fault.ModelRejected, nil, 0, false},
		"no credit":        {llmtest.Reply{Status: 429, Body: `{"error":{"message":"Quota","code":"insufficient_quota"}}`}, fault.ModelRejected, nil, 0, false},
		"error inside 200": {llmtest.Error(200, "Upstream is overloaded"), fault.ModelUnavailable, nil, 0, true},
		"429 inside 200":   {llmtest.Reply{Body: `{"error":{"code":429,"message":"Slow down"}}`}, fault.ModelRateLimited, nil, 0, true},
		"gateway":          {llmtest.Reply{Status: 502, Body: "<h1>Bad gateway</h1>"}, fault.ModelUnavailable, nil, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, _ := always(t, c.reply)
			answer, err := client.Ask(t.Context(), plainQuestion)
			f := fault.From(err)
			if f == nil || f.Code != c.code || c.cause != nil && !errors.Is(err, c.cause) || (f.Wait > 0) != c.waits {
				t.Fatalf("got %#v", f)
			}
			if answer.JSON != nil || answer.Usage.Calls != c.calls || strings.Contains(f.Message, "6789") {
				t.Errorf("answer %+v, message %q", answer, f.Message)
			}
		})
	}
}

func TestAModelThatHasAnsweredIsWaitedForUnlessItsKeyOrCreditIsRefused(t *testing.T) {
	for status, waits := range map[int]bool{404: true, 403: true, 401: false, 402: false} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			t.Parallel()
			client := New(llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
				if r.User == plainQuestion.User {
					return llmtest.Reply{Content: plainAnswer}
				}
				return llmtest.Reply{Status: status}
			}).Settings())
			if _, err := client.Ask(t.Context(), plainQuestion); err != nil {
				t.Fatal(err)
			}
			later := plainQuestion
			later.User = "Another page"
			for range 2 {
				_, err := client.Ask(t.Context(), later)
				if f := fault.From(err); f == nil || (f.Wait > 0) != waits || f.Transient {
					t.Errorf("got %#v", f)
				}
			}
		})
	}
}

func TestStepsDownAndRemembers(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if r.Format != "" {
			return llmtest.Error(400, "response_format "+r.Format+" is not supported")
		}
		if !strings.Contains(r.System, `"found"`) {
			t.Error("the prompt lacks the schema")
		}
		return llmtest.Reply{Content: plainAnswer}
	})
	client, other := New(server.Settings()), plainQuestion
	other.Schema = []byte(`{"properties":{"found":{}}}`)
	for _, q := range []Question{plainQuestion, other} {
		if answer, err := client.Ask(t.Context(), q); err != nil || answer.Usage.Calls != 1 {
			t.Fatal(answer, err)
		}
	}
	var formats []string
	for _, r := range server.Requests() {
		formats = append(formats, r.Format)
	}
	if !slices.Equal(formats, []string{"json_schema", "json_object", "", ""}) {
		t.Errorf("formats = %q", formats)
	}
}

func TestOneBadSchemaDoesNotLowerOthers(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		if strings.Contains(string(r.Schema), "odd") {
			return llmtest.Error(400, "Invalid schema for response_format 'extract'")
		}
		return llmtest.Reply{Content: plainAnswer}
	})
	client, odd := New(server.Settings()), plainQuestion
	odd.Schema = []byte(`{"properties":{"found":{"format":"odd"}}}`)
	if _, err := client.Ask(t.Context(), odd); err != nil || client.support.formatFor(odd) != asObject || client.support.formatFor(plainQuestion) != asSchema {
		t.Errorf("formats are %d and %d, %v", client.support.formatFor(odd), client.support.formatFor(plainQuestion), err)
	}
}

func TestRetryAfterHoldsEveryQuestion(t *testing.T) {
	reply := llmtest.Error(429, "Slow down")
	reply.Header = http.Header{"Retry-After": {"600"}}
	client, server := always(t, reply)
	for range 3 {
		_, err := client.Ask(t.Context(), plainQuestion)
		if f := fault.From(err); f.Wait < 9*time.Minute || !strings.Contains(f.Message, "rate limit") {
			t.Errorf("got %#v", f)
		}
	}
	if n := len(server.Requests()); n != 1 {
		t.Errorf("%d requests were sent", n)
	}
}

func TestALongOutageUsesUpRetries(t *testing.T) {
	h, start := health{patience: time.Minute, proven: true}, time.Now()
	down := &failure{outage: true, Error: fault.New(fault.ModelRateLimited, "429")}
	for _, c := range []struct {
		at    time.Duration
		waits bool
	}{{0, true}, {50 * time.Second, true}, {70 * time.Second, false}, {time.Hour, true}} {
		if f := h.failed(questionKey{}, down, start.Add(c.at)); (f.Wait > 0) != c.waits || f.Transient == c.waits {
			t.Errorf("after %v: %#v", c.at, f)
		}
	}
}

func TestOnlyItsOwnAnswerEndsTheOutageOfAQuestion(t *testing.T) {
	h, start := health{patience: time.Minute}, time.Now()
	down := &failure{outage: true, Error: fault.New(fault.ModelUnavailable, "500")}
	waits := func(prompt string, at time.Duration) bool {
		h.answered()
		return h.failed(keyOf(Question{User: prompt}), down, start.Add(at)).Wait > 0
	}
	if !waits("bad", 0) {
		t.Error("the first failure used a retry")
	}
	for i := range maxUnanswered + 10 {
		waits(strconv.Itoa(i), time.Second)
	}
	if len(h.unanswered) > maxUnanswered || waits("bad", time.Minute) || !waits("other", time.Minute) {
		t.Errorf("of %d questions, not just the one that kept failing used a retry", len(h.unanswered))
	}
	if h.forget(keyOf(Question{User: "bad"})); !waits("bad", time.Minute) {
		t.Error("an answer did not end the outage")
	}
	if waits("late", time.Hour); len(h.unanswered) != 1 {
		t.Errorf("%d questions are remembered after an hour", len(h.unanswered))
	}
}

func TestLocalServerNeedsNoKey(t *testing.T) {
	_, server := always(t, llmtest.Reply{Content: plainAnswer})
	q := plainQuestion
	q.Images = [][]byte{[]byte("\x89PNG\r\n\x1a\n")}
	if _, err := New(settings.ModelKey.With(server.Settings(), "")).Ask(t.Context(), q); err != nil {
		t.Fatal(err)
	}
	if r := server.Requests()[0]; r.Header.Get("Authorization") != "" || r.Images != 1 || r.User != q.User || string(r.Schema) != string(q.Schema) {
		t.Errorf("request = %+v", r)
	}
	if _, err := New(settings.Home.With(settings.Settings{}, t.TempDir())).Ask(t.Context(), q); !fault.Is(err, fault.NoModel) {
		t.Errorf("with no settings: %v", err)
	}
}

func TestUnreachableEndpointKeepsItsURLSecret(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	_, err := New(settings.ModelURL.With(settings.Settings{}, server.URL+"/hunter2/v1")).Ask(t.Context(), plainQuestion)
	if f := fault.From(err); f.Code != fault.ModelUnavailable || f.Wait == 0 || strings.Contains(f.Message, "hunter2") {
		t.Errorf("got %#v", f)
	}
}

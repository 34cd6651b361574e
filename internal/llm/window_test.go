package llm

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/llm/llmtest"
)

// sized returns a question of about so many bytes.
func sized(bytes int) Question {
	q := plainQuestion
	q.User = strings.Repeat("word ", bytes/5-1)
	return q
}

func TestSilentCut(t *testing.T) {
	type step struct {
		bytes    int
		cut      bool
		requests int
	}
	words := func(r llmtest.Request) int { return len(strings.Fields(r.Prompt())) }
	for name, c := range map[string]struct {
		count func(llmtest.Request) int
		steps []step
	}{
		"a cut is tested once, and then known": {
			func(r llmtest.Request) int { return min(2048, len(r.Prompt())/3) },
			[]step{{30000, true, 2}, {20000, true, 0}, {7000, true, 1}, {7000, true, 0}, {5000, false, 1}},
		},
		"a short prompt tells how much fits": {
			func(r llmtest.Request) int { return min(2048, len(r.Prompt())/3) },
			[]step{{3100, false, 1}, {30000, true, 2}, {7000, true, 0}, {5900, false, 1}},
		},
		"dense text, cut a little under a power of two": {
			func(r llmtest.Request) int { return min(4091, len(r.Prompt())) },
			[]step{{4200, true, 2}, {3900, false, 1}},
		},
		"a context of an odd size": {
			func(r llmtest.Request) int { return min(2777, len(r.Prompt())/4) },
			[]step{{2000, false, 1}, {15000, true, 2}},
		},
		"a count that stays the same": {
			func(r llmtest.Request) int { return min(2777, len(r.Prompt())/2) },
			[]step{{5555, false, 1}, {6000, true, 2}},
		},
		"dense text, cut to half the context": {
			func(r llmtest.Request) int {
				if len(r.Prompt()) > 4096 {
					return 2050
				}
				return len(r.Prompt())
			},
			[]step{{3500, false, 1}, {5000, true, 2}},
		},
		"a whole prompt of just 2,048 tokens": {words, []step{{10245, false, 2}, {10245, false, 1}, {50505, false, 1}}},
		"long tokens are tested once": {
			func(r llmtest.Request) int { return len(r.Prompt()) / 7 },
			[]step{{9000, false, 2}, {40000, false, 1}},
		},
		"cached tokens are left out": {
			func(r llmtest.Request) int {
				if strings.HasPrefix(r.User, "word") {
					return 300
				}
				return words(r)
			},
			[]step{{9000, false, 2}},
		},
		"no usage":      {func(llmtest.Request) int { return -1 }, []step{{90000, false, 1}}},
		"a token count": {func(llmtest.Request) int { return 1 }, []step{{9000, false, 1}, {90000, false, 1}}},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			return llmtest.Reply{Content: plainAnswer, PromptTokens: c.count(r)}
		})
		client := New(server.Settings())
		for _, want := range c.steps {
			before := len(server.Requests())
			answer, err := client.Ask(t.Context(), sized(want.bytes))
			got := step{want.bytes, errors.Is(err, ErrTooLarge), len(server.Requests()) - before}
			if got != want || (answer.JSON == nil) != want.cut || answer.Usage.Calls != want.requests {
				t.Errorf("%s: got %v, want %v: %+v, %v", name, got, want, answer.Usage, err)
			}
		}
	}
}

func TestDroppedExamplesAreACut(t *testing.T) {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
		for len(r.Prompt())/3 > 2048 && len(r.Earlier) > 0 {
			r.Earlier = r.Earlier[1:]
		}
		return llmtest.Reply{Content: plainAnswer, PromptTokens: len(r.Prompt()) / 3}
	})
	client, q := New(server.Settings()), sized(600)
	q.Examples = []Exchange{{sized(6000).User, "{}"}}
	if _, err := client.Ask(t.Context(), q); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "OLLAMA_CONTEXT_LENGTH") {
		t.Errorf("got %v", err)
	}
	if _, err := client.Ask(t.Context(), sized(5500)); err != nil {
		t.Errorf("what was left was taken for the limit: %v", err)
	}
}

func TestALimitIsForgotten(t *testing.T) {
	var w window
	now, q := time.Now(), sized(30000)
	w.check(q, 2048, now, func(Question) (int, *failure) { return 2048, nil })
	if w.refuses(q, now.Add(29*time.Minute)) == nil || w.refuses(q, now.Add(31*time.Minute)) != nil {
		t.Error("a limit must hold for half an hour")
	}
}

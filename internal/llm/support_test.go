package llm

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/llm/llmtest"
)

func TestRefusedFieldsAreLeftOutFromThenOn(t *testing.T) {
	for name, tooShort := range map[string]llmtest.Reply{
		"refused":  llmtest.Error(400, "Unsupported parameter: 'max_tokens' is not supported with this model."),
		"reasoned": {Content: "<think>The page", Finish: "length"},
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			if r.Body.Get("temperature").Exists() {
				return llmtest.Error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
			} else if r.Body.Get("max_tokens").Exists() {
				return tooShort
			}
			return llmtest.Reply{Content: plainAnswer}
		})
		client, q := New(server.Settings()), plainQuestion
		q.Greedy, q.MaxTokens = true, 50
		mustAsk(t, client, q)
		mustAsk(t, client, q)
		var sent []string
		for _, r := range server.Requests() {
			sent = append(sent, r.Body.Get("[temperature,max_tokens,response_format.type]").Raw)
		}
		if !slices.Equal(sent, []string{`[0,50,"json_schema"]`, `[50,"json_schema"]`, `["json_schema"]`, `["json_schema"]`}) {
			t.Errorf("%s: sent %s", name, sent)
		}
	}
}

func TestAModelThatRunsOnKeepsItsBound(t *testing.T) {
	client, server := always(t, llmtest.Reply{Content: `{"data":"aaaa`, Finish: "length"})
	q := plainQuestion
	q.MaxTokens = 5
	if _, err := client.Ask(t.Context(), q); !errors.Is(err, ErrCutOff) || len(server.Requests()) != 1 {
		t.Errorf("got %v after %d requests", err, len(server.Requests()))
	}
}

func TestARefusedImageIsNoOutage(t *testing.T) {
	q := plainQuestion
	q.Images = [][]byte{[]byte("\x89PNG\r\n\x1a\n")}
	for said, status := range map[string]int{
		"image input is not supported - hint: you may need to provide the mmproj": 500,
		"this model is missing data required for image input":                     500,
		"Invalid content type. image_url is only supported by certain models.":    400,
		"Model does not support images. Please use a model that does.":            400,
		"No endpoints found that support image input":                             404,
	} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Reply {
			if r.Images > 0 {
				return llmtest.Error(status, said)
			}
			return llmtest.Reply{Content: plainAnswer}
		})
		client := New(server.Settings())
		for range 2 {
			_, err := client.Ask(t.Context(), q)
			if f := fault.From(err); !errors.Is(err, ErrNoImages) || f.Wait > 0 || f.Transient || !strings.Contains(f.Message, said) {
				t.Errorf("%s: got %#v", said, f)
			}
		}
		if mustAsk(t, client, plainQuestion); len(server.Requests()) != 2 {
			t.Errorf("%s: %d requests", said, len(server.Requests()))
		}
	}
	client, _ := always(t, llmtest.Error(400, "You uploaded an unsupported image."))
	if _, err := client.Ask(t.Context(), q); errors.Is(err, ErrNoImages) {
		t.Errorf("one bad image was held against the model: %v", err)
	}
}

func TestARateLimitOnTheFirstCallUsesNoRetry(t *testing.T) {
	for code, waits := range map[fault.Code]bool{fault.ModelRateLimited: true, fault.ModelUnavailable: false} {
		h, start := health{patience: 15 * time.Minute}, time.Now()
		failed := &failure{outage: true, Error: fault.New(code, "no")}
		_ = h.failed(questionKey{}, failed, start)
		if f := h.failed(questionKey{}, failed, start.Add(time.Minute)); (f.Wait == 30*time.Second) != waits || f.Transient == waits {
			t.Errorf("got %#v", f)
		}
	}
}

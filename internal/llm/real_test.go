//go:build model

package llm

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/llm/local"
	"github.com/rote/rote/internal/settings"
)

var colourQuestion = Question{
	Name: "colour", System: "Reply in JSON.", User: "The kettle is red. What colour is it?", Greedy: true, MaxTokens: 30,
	Schema: []byte(`{"type":"object","properties":{"colour":{"type":["string","null"],"enum":["red","blue",null]}},` +
		`"required":["colour"],"additionalProperties":false}`),
}

// This test needs llama.cpp on PATH. It fetches the smallest model, into TEST_MODEL_HOME if that is set.
func TestRealLlamaCpp(t *testing.T) {
	model, _ := local.Lookup("smollm2-135m")
	home := cmp.Or(os.Getenv("TEST_MODEL_HOME"), t.TempDir())
	fetcher := local.Fetcher{Home: home, Hub: cmp.Or(os.Getenv(settings.ModelHub.Name), settings.ModelHub.Default)}
	if err := fetcher.Fetch(t.Context(), model); err != nil {
		t.Fatal(err)
	}
	client, q := clientWith(t, "ROTE_HOME="+home, "ROTE_MODEL="+model.Name), colourQuestion
	if answer := mustAsk(t, client, q); gjson.GetBytes(answer.JSON, "colour").Str != "red" || answer.Model == "" {
		t.Errorf("got %s from %q", answer.JSON, answer.Model)
	}
	if _, err := client.Ask(t.Context(), sized(60000)); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a long prompt: %v", err)
	}
	q.Images = [][]byte{[]byte("\x89PNG\r\n\x1a\n")}
	if _, err := client.Ask(t.Context(), q); !errors.Is(err, ErrNoImages) {
		t.Errorf("an image: %v", err)
	}
}

// This test needs an Ollama that runs with OLLAMA_CONTEXT_LENGTH=512, and a model of it.
func TestRealOllamaCutsSilently(t *testing.T) {
	base, model := os.Getenv("TEST_OLLAMA_URL"), os.Getenv("TEST_OLLAMA_MODEL")
	if base == "" || model == "" {
		t.Fatal("set TEST_OLLAMA_URL and TEST_OLLAMA_MODEL")
	}
	filler := func(n int) string { return strings.Repeat("The kettle boils 2 cups of water. ", n) }
	for name, c := range map[string]struct {
		example, page int
		want          error
	}{"whole": {0, 20, nil}, "cut": {0, 200, ErrTooLarge}, "example dropped": {50, 10, ErrTooLarge}} {
		q := colourQuestion
		if q.User = filler(c.page) + q.User; c.example > 0 {
			q.Examples = []Exchange{{filler(c.example), `{"colour":null}`}}
		}
		if _, err := clientWith(t, "OPENAI_BASE_URL="+base, "ROTE_MODEL="+model).Ask(t.Context(), q); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

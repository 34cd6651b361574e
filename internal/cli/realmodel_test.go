//go:build model

package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/rote/rote/jobs"
)

func kettle(n int) string {
	return fmt.Sprintf(`{"name":"%s Kettle %d","price":%d.95}`, []string{"Copper", "Glass", "Travel"}[n%3], n, 20+n)
}

// readKettles has rote fetch a model, run it, and read 30 pages with no examples. It needs llama.cpp on PATH.
// TEST_MODEL_HOME keeps the models between runs.
func readKettles(t *testing.T, model string, status int) []jobs.Result {
	t.Helper()
	r := newRig(t)
	r.env = append(append(os.Environ(), r.env...), "OPENAI_API_KEY=", "OPENAI_BASE_URL=", "ROTE_MODEL="+model,
		"ROTE_MODEL_EXAM=on", "ROTE_HOME="+cmp.Or(os.Getenv("TEST_MODEL_HOME"), r.dir))
	r.rote("model", "fetch", model)
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		var n int
		_, _ = fmt.Sscanf(q.URL.Path, "/%d", &n)
		fmt.Fprintf(w, "<!doctype html><title>Tea things</title><p>Basket: £0.00</p><h1>%s Kettle %d</h1>"+
			"<p><del>£%d.00</del> <b>£%d.95</b></p><p>Delivery costs £4.50.</p>", []string{"Copper", "Glass", "Travel"}[n%3], n, 30+n, 20+n)
	}))
	urls := "url\n"
	for n := range 30 {
		urls += fmt.Sprintf("%s/%d\n", site, n)
	}
	r.write("kettles.yaml", "extract: The kettle that this page sells\nrate: unlimited\nschema: {type: object, required: [name, price],"+
		" properties: {name: {type: string}, price: {type: number, description: What it costs now}}}")
	run := r.command("run", "kettles.yaml", "--inputs", r.write("urls.csv", urls), "--input-order").exits(status)
	results := r.results(run.stdout.String())
	if len(results) != 30 {
		t.Fatalf("%d results", len(results))
	}
	return results
}

func TestRealDefaultModelTeachesARecipe(t *testing.T) {
	replayed := 0
	for n, result := range readKettles(t, "granite-3.3-2b", 0) {
		if string(result.Data) != kettle(n) {
			t.Errorf("got %s, want %s", result.Data, kettle(n))
		}
		if result.Source == "replay" {
			replayed++
		}
	}
	if replayed < 24 {
		t.Errorf("only %d pages were replayed", replayed)
	}
}

func TestRealTinyModelIsNotTrusted(t *testing.T) {
	for _, result := range readKettles(t, "smollm2-135m", 1) {
		if result.Error == nil || result.Error.Code != "model_too_weak" || !strings.Contains(result.Error.Message, "exam") {
			t.Fatalf("got %s, %+v", result.Data, result.Error)
		}
	}
}

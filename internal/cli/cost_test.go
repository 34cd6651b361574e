package cli

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/llm/llmtest"
)

func TestASampleForecastsWhatTheBatchThenTakesAndCosts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		return llmtest.JSON(map[string]any{"found": true, "data": productOf(q.Line("Page URL"))})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL, "ROTE_MODEL_PRICE=$10/$40")
	run := r.shopRun(500)
	sample := r.command(append(run, "--sample", "30")...).exits(0)
	r.wantProducts(r.results(sample.stdout.String()), 30)
	m := regexp.MustCompile(`Forecast for all 500 rows: about (\d+) model calls \((\d+) to (\d+)\) and [\d,]+ tokens, ` +
		`for \$[\d.]+\. Asking on every page would cost about \$([\d.]+)\.`).FindStringSubmatch(sample.stderr.String())
	if m == nil {
		t.Fatalf("no forecast in %s", &sample.stderr)
	}
	number := func(i int) float64 { n, _ := strconv.ParseFloat(m[i], 64); return n }

	r.wantText(&r.command(run...).exits(0).stderr, `"cost":{"spent":{"currency":"$"`)
	status := gjson.Parse(r.rote("status", "2", "--json"))
	calls := status.Get("model_calls").Num
	t.Logf("%s; it took %v", m[0], calls)
	if calls < number(2) || calls > number(3) || math.Abs(calls-number(1)) > 3 || number(3)-number(2) > 8 {
		t.Errorf("the batch took %v calls, after: %s", calls, m[0])
	}
	spent := (status.Get("prompt_tokens").Num*10 + status.Get("completion_tokens").Num*40) / 1e6
	every := status.Get("cost.every_page.most").Num
	if status.Get("cost.spent.least").Num != spent || math.Abs(every/(spent/calls*500)-1) > 0.1 || math.Abs(every/number(4)-1) > 0.1 {
		t.Errorf("want a cost of %v, after %s: %s", spent, m[0], status.Raw)
	}
	r.wantText(r.rote("status", "2"), fmt.Sprintf("spent; asking on every page would have cost about $%.2f", every))

	r.env = append(r.env, "ROTE_MODEL_PRICE=cheap")
	r.wantText(&r.command("status").exits(2).stderr, "ROTE_MODEL_PRICE=cheap: must be the prices")
}

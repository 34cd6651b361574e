package cli

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/llm/llmtest"
)

func TestReviewShowsFieldsOddRowsAndAudits(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		return llmtest.JSON(map[string]any{"found": true, "data": productOf(q.Line("Page URL"))})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL)
	r.command(r.shopRun(40)...).exits(0)
	r.wantText(r.rote("review"), "Batch 1: 40 results.", "price (number): empty in 0 of 40", "lowest", "(job 10000000", "Audits: 1 passed, 0 failed.")
	if got := gjson.Parse(r.rote("review", "1", "--all", "--json")); got.Get("looked_at").Int() != 40 || got.Get("fields.0.least.element").Str == "" {
		t.Errorf("as JSON, the review is %s", got)
	}
}

package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/internal/llm/llmtest"
)

func TestWhatWasLearnedCanBeExplainedMovedAndForgotten(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(productOf)
	origin := r.serve(new(demo.Shop))
	file := "url: " + origin + "/p/{{sku}}" + shopSchema
	results := r.results(r.rote("run", r.write("t.yaml", file), "--inputs", r.write("in.csv", skus(40))))
	r.wantText(r.rote("explain", fmt.Sprint(results[0].ID)), "Why the model was asked")
	for _, result := range results {
		if result.Source == "replay" {
			r.wantText(r.rote("explain", fmt.Sprint(result.ID)), "Replayed over plain HTTP by recipe 1", "price = ", `: "$`, "✓ ")
			break
		}
	}
	r.wantText(r.rote("recipes"), origin)
	r.wantText(r.rote("recipes", "show", "1"), "price (right", "as number", "Versions:")

	elsewhere := newRig(t)
	run := []string{"run", elsewhere.write("t.yaml", file), "--inputs", elsewhere.write("in.csv", skus(40))}
	elsewhere.rote("recipes", "import", elsewhere.write("recipe.json", r.rote("recipes", "export", "1")))
	elsewhere.wantProducts(elsewhere.results(elsewhere.rote(run...)), 40)
	elsewhere.rote("recipes", "forget", "1")
	elsewhere.wantText(&elsewhere.command(run...).exits(1).stdout, "no_model")
	elsewhere.wantText(&elsewhere.command("recipes", "import", elsewhere.write("new.json", `{"recipe":{"format":99}}`)).exits(2).stderr, "upgrade rote")
}

func TestASampleForecastsTheWholeBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(productOf)
	p := r.command("run", r.write("t.yaml", "url: "+r.serve(new(demo.Shop))+"/p/{{sku}}"+shopSchema), "--inputs", r.write("in.csv", skus(400)), "--sample", "30").exits(0)
	r.wantProducts(r.results(p.stdout.String()), 30)
	r.wantText(&p.stderr, "Forecast for all 400 rows", "tokens")
}

func TestAQuickStartNeedsNoTaskFile(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	model := llmtest.New(t, func(q llmtest.Request) llmtest.Reply {
		if strings.Contains(q.Line("Extract"), "wish") && strings.Contains(q.User, demo.ProductAt(0).Name) {
			return llmtest.Reply{Content: `{"found":true,"data":{"list":false,"fields":[{"name":"title","type":"string","many":false},
				{"name":"cost","type":"number","many":false,"description":"Paid now"}]}}`}
		}
		return llmtest.JSON(map[string]any{"found": true, "data": productOf(q.Line("Page URL"))})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL)
	page := r.serve(new(demo.Shop)) + "/p/K1000"
	extract := []string{"extract", page, "the product", "--fields", "name,price:number", "--save", "saved.yaml"}
	r.wantProducts(r.results(r.rote(extract...)), 1)
	r.wantText(r.read("saved.yaml"), "name: saved", "extract: the product", `price: {type: [number, "null"]}`)
	r.wantText(&r.command(extract...).exits(2).stderr, "saved.yaml is there already")
	r.wantText(r.rote("init", page, "the product"), `cost: {type: [number, "null"], description: Paid now}`)
}

package cli

import (
	"fmt"
	"net/http"
	"strconv"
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

func TestAValueCanBeCorrectedAndTheCorrectionWithdrawn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, html := kettleAt(req)
		fmt.Fprint(w, "<!doctype html>", html)
	}))
	r.useModel(func(url string) any {
		n, _ := strconv.Atoi(strings.TrimPrefix(url, origin+"/p/"))
		return map[string]any{"name": fmt.Sprint("Kettle no. ", n), "price": 900.5 + float64(n)}
	})
	r.rote("run", r.write("t.yaml", "url: "+origin+"/p/{{n}}"+shopSchema), "-i", r.write("rows.csv", "n\n1\n2\n3\n4\n5\n6\n7\n8\n"))

	const job = "1000000008"
	r.wantText(&r.command("correct", job, "price: 28.5").exits(2).stderr, "must be JSON")
	r.wantText(&r.command("correct", job, `{"name": "Kettle no. 8", "price": "low"}`).exits(2).stderr, "price")
	r.wantText(&r.command("correct", job, `{"name": "Kettle no. 8", "price": 28.5}`, "--keep-others").exits(0).stderr,
		"Queued 1 job again, and flagged 0 results")
	r.wantText(r.rote("recipes", "show", "1", "--json"), `"corrections":[{"url":"`+origin+`/p/8"`, `"layouts":`)
	r.start("worker")
	r.await("the corrected value", func() bool { return strings.Contains(r.rote("jobs", job), `"price":28.5`) })

	r.rote("recipes", "withdraw", "1", origin+"/p/8")
	r.wantText(&r.command("recipes", "withdraw", "1", origin+"/p/8").exits(2).stderr, "has no correction")
}

func TestLearnedStepsAreListed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, err := r.db.Exec(t.Context(), `INSERT INTO rote.plans (lesson, task, site, instruction, place, plan)
		SELECT '', 'keys', 'https://erp.example', 'Send it', n, '{"actions": [{"method": "press", "value": "Enter"}]}'
		FROM generate_series(1, 1001) n`)
	r.check(err)
	lines := strings.Split(r.rote("recipes", "steps"), "\n")
	if r.wantText(lines[0], `"instruction":"Send it"`, "Enter"); len(lines) != 1001 {
		t.Errorf("%d plans are listed, want those of both pages", len(lines))
	}
}

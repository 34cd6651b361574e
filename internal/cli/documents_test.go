package cli

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/jobs"
)

func TestInvoicesExample(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	results := r.results(r.rote("run", r.example("invoices.yaml", "http://"+demo.Address, r.serve(new(demo.Shop)))))
	longest := 0
	for _, result := range results {
		amounts, sum := gjson.GetBytes(result.Data, "lines.#.amount").Array(), 0.0
		for _, amount := range amounts {
			sum += amount.Num
		}
		if total := gjson.GetBytes(result.Data, "total").Num; result.Status != jobs.Succeeded || sum < total-0.01 || sum > total+0.01 {
			t.Errorf("%s gave %s, %+v", result.URL, result.Data, result.Error)
		}
		longest = max(longest, len(amounts))
	}
	if len(results) != demo.Invoices || longest != 42 {
		t.Errorf("%d invoices, of which the longest has %d lines", len(results), longest)
	}
}

func TestGuidesExample(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	origin := r.serve(new(demo.Shop))
	example := r.example("guides.yaml", "http://"+demo.Address, origin)
	table := r.rote("run", example, "--format", "csv")
	r.wantText(table, "title,author,date,markdown,links", "Choosing a kettle,Ines Varga,2027-03-04", "| 2 to 3 | 1.1 | 5 |",
		"[Cedar Harbor Kettle]("+origin+"/p/K1000)", "2. Push the *needle*")
	if strings.Contains(table, "cookies") {
		t.Errorf("the banner is in\n%s", table)
	}
	r.wantText(r.rote("extract", origin+"/guides/stoves", "--markdown", "--save", "saved.yaml"), `"markdown":"# Cleaning a stove\n`)
	watched := r.write("watched.yaml", r.read("saved.yaml")+"watch: true\nrender: never\nurl: "+origin+"/guides/stoves\n")
	r.wantText(&r.command("run", watched).exits(0).stderr, "Watch: the baseline")
}

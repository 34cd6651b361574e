package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/internal/app/demo"
	"github.com/rote/rote/jobs"
)

const shopSchema = `
render: never
rate: unlimited
schema:
  type: object
  required: [name, price]
  properties: {name: {type: string}, price: {type: number}}
`

func productOf(url string) any {
	var n int
	if _, err := fmt.Sscanf(url[strings.LastIndex(url, "/"):], "/K%d", &n); err != nil {
		return nil
	}
	return map[string]any{"name": demo.ProductAt(n - 1000).Name, "price": demo.ProductAt(n - 1000).Price}
}

func skus(n int) string { return strings.Join(strings.Split(demo.ProductRows(), "\n")[:n+1], "\n") }

func (r *rig) wantProducts(results []jobs.Result, n int) {
	r.Helper()
	seen := map[string]bool{}
	for _, result := range results {
		var got any
		if json.Unmarshal(result.Data, &got) != nil || !reflect.DeepEqual(got, productOf(result.URL)) || seen[result.URL] {
			r.Fatalf("wrong or repeated: %s gave %s, %+v", result.URL, result.Data, result.Error)
		}
		seen[result.URL] = true
	}
	if len(results) != n {
		r.Fatalf("%d results, want %d", len(results), n)
	}
}

func TestTwoWorkersMatchRunAndLearnOnce(t *testing.T) {
	t.Parallel()
	var calls [2]int
	for i := range calls {
		r := newRig(t)
		model := r.useModel(productOf)
		args := []string{r.write("t.yaml", "url: "+r.serve(new(demo.Shop))+"/p/{{sku}}"+shopSchema), "--inputs", r.write("in.csv", skus(300))}
		if i == 0 {
			r.wantProducts(r.results(r.rote(append([]string{"run"}, args...)...)), 300)
		} else {
			r.start("worker", "--concurrency", "8")
			r.start("worker", "--concurrency", "8")
			r.await("both workers", func() bool { return r.count("rote.workers") == 2 })
			batch := r.rote(append([]string{"enqueue"}, args...)...)
			r.wantProducts(r.results(r.rote("results", batch, "--wait")), 300)
			r.wantText(r.rote("status", batch), "300 succeeded")
		}
		calls[i] = len(model.Requests())
	}
	// Which pages teach, and so how many, varies a little. Learning twice would take three more at least.
	if calls[0] > 15 || calls[1] > max(calls[0]+3, 10) {
		t.Errorf("run made %d model calls, and two workers %d", calls[0], calls[1])
	}
}

func TestBadInputQueuesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	good := r.write("t.yaml", "url: "+r.serve(new(demo.Shop))+"/p/{{sku}}"+shopSchema)
	for want, args := range map[string][]string{
		`bad.yaml:2: shema: unknown key; did you mean "schema"?`: {"run", r.write("bad.yaml", "name: a\nshema: {}")},
		`in.jsonl:3: the row has no "sku"`:                       {"enqueue", good, "-i", r.write("in.jsonl", "{\"sku\":\"K1000\"}\n\n{\"id\":1}\n[")},
		"in.jsonl:4: not valid JSON":                             {"run", good, "-i", "in.jsonl"},
		"give the task its rows":                                 {"run", good},
		"cannot tell the format of out.pdf":                      {"run", good, "--set", "sku=K1000", "--out", "out.pdf"},
		"cannot write t.yaml/out.csv":                            {"run", good, "--set", "sku=K1000", "--out", "t.yaml/out.csv"},
		"batch 99: not found":                                    {"results", "99"},
		"--out would replace in.jsonl":                           {"run", good, "-i", "in.jsonl", "--out", "./in.jsonl"},
		`"in.jsonl" is an argument too many`:                     {"run", good, "in.jsonl"},
		"--status takes":                                         {"results", "--status", "broken"},
		`unknown command "lst"`:                                  {"secrets", "lst"},
		"unknown flag":                                           {"run", "--input", "x"},
	} {
		p := r.command(args...).exits(2)
		if r.wantText(&p.stderr, want); p.stdout.String() != "" {
			t.Errorf("%s printed %q", args, &p.stdout)
		}
	}
	if n := r.count("rote.batches"); n != 0 {
		t.Errorf("%d batches were stored", n)
	}
}

func TestFailuresAreResultsAndSetTheStatus(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(productOf)
	origin := r.serve(new(demo.Shop))
	p := r.command("run", r.write("t.yaml", shopSchema), "-i", "-", "--skip-invalid", "--input-order", "--format", "csv")
	p.Stdin = strings.NewReader(origin + "/p/K1000\nftp://x\n" + origin + "/nothing\n")
	lines := strings.Split(p.exits(1).stdout.String(), "\n")
	r.wantText(lines[0], "url,name,price,page_url,job_status,job_error")
	r.wantText(lines[1], ",Cedar Harbor Kettle,24.5,", ",succeeded,")
	r.wantText(lines[2], "bad_input: stdin:2:")
	r.wantText(lines[3], "not_found")
	logs := slices.Collect(strings.Lines(p.stderr.String()))
	if slices.ContainsFunc(logs, func(line string) bool { return !json.Valid([]byte(line)) }) {
		t.Errorf("stderr is not JSON:\n%s", &p.stderr)
	}
	r.wantText(logs[len(logs)-1], `"succeeded":1`, `"failed_by_code":{"bad_input":1,"not_found":1}`)
	if good := r.results(r.command("results", "--status", "succeeded").exits(1).stdout.String()); len(good) != 1 || good[0].Error != nil {
		t.Errorf("the results that succeeded: %+v", good)
	}
}

func TestNULInAPageHarmsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(func(url string) any { return map[string]string{"title": "Page\x00 " + pathOf(url)} })
	origin := r.serve(newSite(map[string]string{"/a": titled("Page\x00 /a"), "/b": titled("Page /b")}))
	rows := r.write("in.jsonl", `{"url":"`+origin+`/a","note":"x\u0000y"}`+"\n"+`{"url":"`+origin+`/b"}`)
	r.rote("run", r.write("t.yaml", titleSchema+"watch:"), "-i", rows, "--out", "out.xlsx")
	r.wantText(r.rote("results"), `{"title":"Page /a"}`, `{"title":"Page /b"}`, `"note":"x\u0000y"`)
}

func TestInterruptLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.useModel(productOf)
	shop, release := new(demo.Shop), make(chan struct{})
	origin := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/p/K1019" {
			select {
			case <-release:
			case <-req.Context().Done():
			}
		}
		shop.ServeHTTP(w, req)
	}))
	r.write("out.jsonl", "yesterday's")
	p := r.start("run", r.write("t.yaml", "url: "+origin+"/p/{{sku}}"+shopSchema), "-i", r.write("in.csv", skus(20)), "--out", "out.jsonl", "--concurrency", "1")
	r.await("the other jobs", func() bool { return r.count("rote.results") == 19 })
	r.check(p.Process.Signal(os.Interrupt))
	r.wantText(&p.exits(2).stderr, "rote run --resume 1 --out out.jsonl")
	if litter, _ := filepath.Glob(filepath.Join(r.dir, ".out*")); r.read("out.jsonl") != "yesterday's" || litter != nil {
		t.Errorf("the file holds %q, beside %v", r.read("out.jsonl"), litter)
	}
	close(release)
	r.rote("run", "--resume", "1", "--out", "out.jsonl")
	r.wantProducts(r.results(r.read("out.jsonl")), 20)
}

func TestDemoOnThePrivateServers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.env = append(r.env, "ROTE_DATABASE_URL=", "ROTE_REDIS_URL=", "ROTE_ALLOW_HOSTS=")
	said := r.rote("demo")
	if r.wantText(said, "each of the 5 rows once", `sku="K1003"  price: 262.07 → 209.66`); strings.Count(said, "All 500 results match") != 2 || strings.Count(said, "→") != 3 {
		t.Error(said)
	}
	r.wantText(r.rote("status"), "demo-products")
}

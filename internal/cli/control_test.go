package cli

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestSteeringABatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var mended atomic.Bool
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if name := req.URL.Path[1:]; name == "robots.txt" || name == "Birch" && !mended.Load() {
			http.NotFound(w, req)
		} else {
			fmt.Fprintf(w, "<!doctype html><h1>%s</h1>", name)
		}
	}))
	r.useModel(func(url string) any { return map[string]string{"name": strings.TrimPrefix(url, site+"/")} })
	r.write("trees.yaml", "url: "+site+"/{{tree}}\nrender: never\nschema: {type: object, properties: {name: {type: string}}}")
	batch := r.rote("enqueue", "trees.yaml", "--inputs", r.write("trees.csv", "tree\nAlder\nBirch\nCedar\n"))
	outcome := func(status int) (states []string) {
		for _, result := range r.results(r.command("results", batch, "--wait", "--input-order").exits(status).stdout.String()) {
			states = append(states, string(result.Status))
		}
		return states
	}

	r.rote("pause", batch, "--reason", "stocktaking")
	r.start("worker")
	r.rote("cancel", batch+"000000003")
	r.wantText(r.rote("status", batch), "paused: stocktaking", "2 queued", "1 canceled")
	r.rote("resume", batch)
	if got := outcome(1); !slices.Equal(got, []string{"succeeded", "failed", "canceled"}) {
		t.Errorf("after resuming: %q", got)
	}

	r.wantText(r.rote("jobs", batch, "--status", "failed"), `"tree":"Birch"`, "not_found")
	if got := r.rote("jobs", "--search", "cedar"); strings.Count(got, "\n") > 0 || !strings.Contains(got, `"canceled"`) {
		t.Errorf("a search for the one canceled job gives %s", got)
	}
	r.wantText(r.rote("jobs", batch+"000000002"), `"attempts":[{"number":1`, `"remedy":`)
	r.wantText(&r.command("jobs", batch, "--status", "odd").exits(2).stderr, "must be one of")
	r.wantText(r.rote("status", batch, "--fields"), `{"name":"name","filled":1}`)
	r.wantText(r.rote("status", "--task"), `"name":"trees"`)
	r.wantText(r.rote("overview", "--span", "1h"), `"step_seconds":60`, `"queues":["default"]`)

	mended.Store(true)
	r.wantText(&r.command("retry", batch, "--code", "notfound").exits(2).stderr, "not an error code")
	r.wantText(&r.command("retry", batch, "--code", "unreachable").exits(0).stderr, "Nothing to retry")
	r.rote("retry", batch, "--failed", "--canceled")
	outcome(0)

	r.wantText(&r.command("prune").exits(2).stderr, "--older-than")
	r.wantText(&r.command("prune", "--older-than", "30d").exits(0).stderr, "Removed 0 jobs")
	r.wantText(&r.command("prune", "--older-than", "1ms", "--dry-run").exits(0).stderr, "Would remove 3 jobs of 1 batch")
	r.rote("prune", "--older-than", "1ms")
	r.wantText(&r.command("cancel", batch).exits(2).stderr, "not found")
	r.wantText(&r.command("backup", "rote.backup").exits(2).stderr, "pg_dump")
}

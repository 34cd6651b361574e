package server

import (
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rote/rote/internal/store/tokens"
)

var wildcards = strings.NewReplacer("{job}", "1000000001", "{batch}", "1", "{recipe}", "1", "{version}", "1", "{file}", "1", "{schedule}", "s")

// routes returns a request for every operation, page and kind of file.
func (r *rig) routes() (routes []string) {
	for _, route := range slices.Sorted(maps.Keys(r.operations())) {
		routes = append(routes, wildcards.Replace(strings.Replace(route, " ", " /api/v1", 1)))
	}
	for _, path := range []string{
		"/", "/batches", "/batches/1", "/batches/1/changes", "/jobs/1000000001", "/recipes", "/recipes/1", "/plans", "/schedules", "/schedules/s", "/new",
		"/assets/app.js", "/metrics", "/api/v1/nothing", "/nothing", "/?token=", "/sign-in",
	} {
		routes = append(routes, "GET "+path)
	}
	return append(routes, "POST /sign-in", "GET /sign-out", "GET /inbox", "GET /forms", "GET /teach",
		"GET /jobs/1000000001/teach", "GET /batches/1/teach", "POST /metrics")
}

func TestEveryRouteButTheChecksWantsAToken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.enqueue(r.productTask(), products(1, 1)...)
	store := tokens.New(r.db)
	expired, err := store.Create(t.Context(), "expired", false, time.Microsecond)
	r.check(err)
	revoked, err := store.Create(t.Context(), "revoked", false, 0)
	r.check(err)
	r.api("GET /batches", nil, "Authorization", "bearer "+revoked)
	r.check(store.Revoke(t.Context(), "revoked"))

	for _, route := range r.routes() {
		for _, offer := range []string{"", "Bearer ", "Bearer " + tokens.NewSecret(), "Bearer " + expired, "Bearer " + revoked, "Basic " + r.token} {
			if got := r.send(route, nil, "Authorization", offer); got.status != http.StatusUnauthorized || strings.Contains(got.text, "kettles") {
				t.Errorf("%s with %q: %d %.200s", route, offer, got.status, got.text)
			}
		}
	}
	for _, route := range []string{"GET /healthz", "GET /readyz"} {
		if got := r.send(route, nil, "Authorization", ""); got.status != http.StatusOK {
			t.Errorf("%s: %d %s", route, got.status, got.text)
		}
	}
}

func TestReadersAndOtherSitesChangeNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.enqueue(r.productTask(), products(1, 1)...)
	reader, err := tokens.New(r.db).Create(t.Context(), "reader", true, 0)
	r.check(err)
	before := r.api("GET /batches", nil).text
	for route := range r.operations() {
		route = wildcards.Replace(route)
		if path, reads := strings.CutPrefix(route, "GET "); reads {
			if got, want := r.send("GET /api/v1"+path, nil, "Authorization", "Bearer "+reader), r.send("GET /api/v1"+path, nil); got.status != want.status {
				t.Errorf("%s answers a reader %d, and others %d", route, got.status, want.status)
			}
			continue
		}
		r.refused("read_only", route, nil, "Authorization", "Bearer "+reader)
		r.refused("cross_site", route, nil, "Sec-Fetch-Site", "cross-site")
		r.refused("cross_site", route, nil, "Origin", r.origin)
	}
	if after := r.api("GET /batches", nil).text; after != before {
		t.Errorf("the batches were %s and are %s", before, after)
	}
}

func TestSigningInLeadsToNoOtherSite(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for next, want := range map[string]string{
		"/batches?limit=2&token=x": "/batches?limit=2", "//shop.example": "/", "///shop.example": "/", "https://shop.example/a": "/a", `/\shop.example`: "/%5Cshop.example", "": "/",
	} {
		got := r.send("POST /sign-in", url.Values{"token": {r.token}, "next": {next}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
		if where := got.header.Get("Location"); where != want {
			t.Errorf("%q leads to %q, want %q", next, where, want)
		}
	}
}

func TestPagesLoadNothingFromElsewhere(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	page := r.send("GET /new", nil)
	r.wantText(page.header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	for _, link := range regexp.MustCompile(`(?:src|href)="([^"#]+)"`).FindAllStringSubmatch(page.text, -1) {
		if !strings.HasPrefix(link[1], "/") || r.send("GET "+link[1], nil).status != http.StatusOK {
			t.Errorf("the dashboard does not serve %s", link[1])
		}
	}
}

func TestATaskReadsNoFileOfTheServer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dir := t.TempDir()
	file := filepath.Join(dir, "private.json")
	r.check(os.WriteFile(file, []byte(`{"type": "object", "properties": {"private": {"type": "string"}}}`), 0o600))
	r.work(dir)

	form, schema := "name: t\nurl: "+r.origin+"/form\nrate: unlimited\n", "schema: {type: object, properties: {a: {type: string}}}\n"
	for _, task := range []string{
		file,
		"name: t\nurl: file://" + file + "\n" + schema,
		form + "schema: " + file,
		form + "schema: {$ref: 'file://" + file + "'}",
		form + "schema: {$ref: '" + file + "'}",
		form + schema + "examples: [{url: 'file://" + file + "', data: {a: b}}]",
		form + "steps: [{steps: [{upload: {label: Scan}, value: private.json}]}]",
	} {
		for _, route := range []string{"POST /batches", "POST /trials", "POST /schedules"} {
			if message := r.refused("bad_task", route, object{"task": task}); strings.Contains(message, `"private"`) {
				t.Errorf("the refusal quotes the file: %s", message)
			}
		}
	}
	r.refused("bad_input", "POST /batches", object{"task": "name: t\n" + schema, "urls": []string{"file://" + file}})
	r.refused("bad_request", "POST /batches", object{"task": form + schema, "rows": file})
	r.refused("bad_request", "POST /schedules", object{"task": form + schema, "every": "1h", "out": file})

	// What no check of the task can see is stopped by the worker.
	for task, code := range map[string]string{
		form + "no_uploads: false\nsteps: [{act: 'Attach {{file}}'}, {click: {role: button, name: Save}}]": "upload_refused",
		form + "steps: [{goto: '{{address}}'}, {read: {css: body}, as: text}]":                             "",
	} {
		batch := r.api("POST /batches", object{"task": task, "rows": []object{{"file": "private.json", "address": "file://" + file}}, "skip_invalid": true})
		if job := r.settled(batch.get("batch").Str)[0]; job.Get("status").Str != "failed" || code != "" && job.Get("error.code").Str != code {
			t.Errorf("%s\ncame to %s", task, job)
		}
	}
	if n := r.shop.posts.Load(); n != 0 {
		t.Errorf("the site got %d forms", n)
	}
}

func TestATasksCredentialsAreNotShown(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	batch := r.enqueue(r.productTask()+"headers: {Authorization: Bearer hunter2}\nproxy: http://user:hunter2@127.0.0.1:1\n", products(1, 1)...)
	if task := r.api("GET /batches/"+batch+"/task", nil).text; strings.Contains(task, "hunter2") || !strings.Contains(task, "Authorization") {
		t.Errorf("the task is shown as %s", task)
	}
}

package server

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"slices"
	"testing"
)

func TestAnIdempotencyKeyMakesOneBatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	body := object{"task": r.productTask(), "rows": products(1, 3)}
	first, again := r.api("POST /batches", body, "Idempotency-Key", "k"), r.api("POST /batches", body, "Idempotency-Key", "k")
	if first.get("repeated").Bool() || !again.get("repeated").Bool() || again.get("batch").Str != first.get("batch").Str {
		t.Errorf("the replies are %s and %s", first.text, again.text)
	}
	body["rows"] = products(1, 4)
	r.refused("conflict", "POST /batches", body, "Idempotency-Key", "k")
	if n := r.api("GET /batches", nil).get("items.#").Int(); n != 1 {
		t.Errorf("there are %d batches", n)
	}
}

// walk follows a list's cursors, and returns one value of each item.
func (r *rig) walk(path, value string) (values []int64) {
	for cursor := ""; ; {
		page := r.api("GET "+path+"&cursor="+cursor, nil)
		for _, item := range page.get("items").Array() {
			values = append(values, item.Get(value).Int())
		}
		if cursor = page.get("next_cursor").Str; cursor == "" {
			return values
		}
	}
}

func TestCursorsGiveEachItemOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	large := r.enqueue(r.productTask(), products(1, 5000)...)
	for range 4 {
		r.enqueue(r.productTask(), products(1, 1)...)
	}
	if got := r.walk("/batches?limit=2", "batch"); !slices.Equal(got, []int64{5, 4, 3, 2, 1}) {
		t.Errorf("the batches are %v", got)
	}
	for i, n := range r.walk("/batches/"+large+"/jobs?limit=1000", "input.n") {
		if n != int64(i+1) {
			t.Fatalf("row %d is listed at %d", n, i+1)
		}
	}
	if got := r.walk("/batches/"+large+"/jobs?limit=2&status=queued&q=999", "input.n"); !slices.Equal(got, []int64{999, 1999, 2999, 3999, 4999}) && len(got) != 5000 {
		t.Errorf("the search finds %v", got) // or every row, if the shop's port holds those digits
	}
}

func TestMistakesHaveOneForm(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	task := r.productTask()
	r.enqueue(task, products(1, 1)...)
	for _, c := range []struct {
		route      string
		body       any
		code, says string
	}{
		{"GET /nothing", nil, "not_found", "openapi.json"},
		{"PUT /batches", nil, "wrong_method", "POST"},
		{"GET /batches/2", nil, "not_found", "batch 2"},
		{"GET /batches/2/results", nil, "not_found", "batch 2"},
		{"GET /batches/99999999999999999999", nil, "not_found", "not the id"},
		{"GET /jobs/1000000002", nil, "not_found", "job 1000000002"},
		{"GET /jobs/1000000001/files/1", nil, "not_found", "file 1"},
		{"GET /recipes/1/versions/99999999999", nil, "not_found", "recipe"},
		{"GET /schedules/%00", nil, "not_found", "schedule"},
		{"GET /batches?limit=0", nil, "bad_request", "limit"},
		{"GET /batches?cursor=x", nil, "bad_request", "cursor"},
		{"GET /batches/1/jobs?state=failed", nil, "bad_request", "state"},
		{"GET /batches/1/jobs?status=x%27", nil, "bad_input", "succeeded"},
		{"GET /batches/1/jobs?q=%00", nil, "bad_input", "text"},
		{"GET /batches/1/results?format=pdf", nil, "bad_request", "csv"},
		{"GET /overview?span=1y", nil, "bad_input", "24h"},
		{"POST /batches", nil, "bad_request", "task"},
		{"POST /batches", "{", "bad_request", "body"},
		{"POST /batches", object{"task": task, "row": 1}, "bad_request", "row"},
		{"POST /batches", object{"task": task + "scrol: true"}, "bad_task", "scroll"},
		{"POST /batches", object{"task": task, "rows": []object{{"n": 1}, {"m": 2}}}, "bad_input", "rows:2"},
		{"POST /batches", object{"task": task, "rows": []object{}}, "bad_input", "row"},
		{"POST /batches", object{"task": task, "rows": products(1, 1), "priority": "now"}, "bad_input", "priority"},
		{"POST /batches", object{"task": task, "rows": products(1, 1), "queue": "a b\x00"}, "bad_input", "queue"},
		{"POST /trials", object{"task": r.formTask()}, "bad_task", "steps"},
		{"POST /schedules", object{"task": task, "rows": products(1, 1), "cron": "often"}, "bad_input", "often"},
		{"POST /batches/1/resolve", nil, "bad_request", "took_effect"},
		{"POST /batches/1/retry", object{"codes": []string{"\x00"}}, "bad_input", "code"},
		{"POST /jobs/1000000001/correct", object{"data": object{}}, "conflict", "finished"},
	} {
		r.wantText(r.refused(c.code, c.route, c.body), c.says)
	}
	if got := r.send("GET /batches/2", nil); got.status != http.StatusNotFound {
		t.Errorf("the page of a missing batch is %d", got.status)
	}
}

func TestAFormTakesFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, text := range map[string]string{"task": r.productTask(), "rows": "\ufeffN;note\r\n1;Søren\r\n\r\n;no number\r\n"} {
		file, err := form.CreateFormFile(name, name+".csv")
		r.check(err)
		_, _ = file.Write([]byte(text))
	}
	r.check(form.WriteField("skip_invalid", "true"))
	r.check(form.Close())
	got := r.api("POST /batches", body.String(), "Content-Type", form.FormDataContentType())
	r.wantText(got.text, `"jobs":2,"invalid":1`)
	r.wantText(r.api("GET /batches/1/jobs?status=queued", nil).text, "Søren", r.origin+"/p/1")
}

func TestOverviewAndMetricsCountTheWork(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.shop.closed.Store(true)
	batch := r.enqueue(r.productTask(), products(1, 20)...)
	r.wantText(r.api("GET /overview", nil).text, `"kind":"no_worker","count":20`, `"backlog":20,"activity"`)
	r.work("")
	r.settled(batch)
	status, o := r.api("GET /batches/"+batch, nil), r.api("GET /overview", nil)
	r.wantText(o.text, `"concerns":[]`, `"backlog":0,"activity":{"succeeded":19,"failed":1,"replayed":`+status.get("replayed").Raw)
	if o.get("activity.tokens_saved").Int() <= o.get("activity.tokens").Int() || o.get("workers.#").Int() != 1 {
		t.Errorf("the overview is %s", o.text)
	}
	r.wantText(r.send("GET /metrics", nil).text, `rote_jobs{queue="default",state="succeeded"} 19`, `rote_jobs{queue="default",state="failed"} 1`,
		`rote_jobs_runnable{engine="browser",queue="default"} 0`,
		"rote_workers 1", `rote_concerns{kind="in_doubt"} 0`)
}

func TestRowsThatWereSentAreAConflict(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	post := func(choice string, rows any) reply {
		body := map[string]any{"task": "url: https://erp.example/\nsteps: [{click: 'Pay {{n}}'}]", "rows": rows}
		if choice != "" {
			body[choice] = true
		}
		return r.send("POST /api/v1/batches", body)
	}
	r.wantText(post("", products(1, 2)).text, `"batch":"1"`, `"repeated":false`)
	r.wantText(post("", products(1, 2)).text, `"batch":"1"`, `"repeated":true`)
	r.wantText(post("", products(1, 3)).text, `"already_sent"`, "2 of the 3 rows", "skip_sent")
	r.wantText(post("skip_sent", products(1, 3)).text, `"repeated":false`)
	r.wantText(post("resend", products(1, 3)).text, `"repeated":false`)
}

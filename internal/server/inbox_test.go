package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
)

// An office has a form with a password, and notes the names that it is sent. It never answers for "Hangs".
type office struct {
	mu    sync.Mutex
	names []string
}

func (o *office) saved() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(slices.Values(o.names))
}

func (o *office) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if r.Method != http.MethodPost {
		fmt.Fprint(w, `<!doctype html><title>Office</title><h1>New supplier</h1><form method=post action=/save><label>Name <input name=name></label>
			<label>PIN <input type=password name=pin></label><button>Save</button></form>`)
		return
	}
	name := r.FormValue("name")
	o.mu.Lock()
	o.names = append(o.names, name)
	o.mu.Unlock()
	switch name {
	case "Hangs":
		<-r.Context().Done()
	case "Odd":
		fmt.Fprint(w, `<!doctype html><title>Office</title><p>Ticket drawn for the back office.</p>`)
	default:
		fmt.Fprint(w, `<!doctype html><title>Office</title><p>It was added.</p>`)
	}
}

func officeTask(origin, expect string) string {
	return "url: " + origin + "\nrate: unlimited\nstep_timeout: 2m\nsteps:\n- {fill: {label: Name}, value: '{{name}}'}\n" +
		"- {fill: {label: PIN}, value: hunter2-hunter2}\n- {click: Save, commit: true" + expect + "}\n"
}

func TestTheInboxShowsEnoughToDecideEvenIfTheWorkerIsKilled(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), new(office)
	origin := r.serve(site)
	r.work("")
	task := officeTask(origin, ", expect: was added")
	lost := r.enqueue("name: lost\n"+task, object{"name": "Hangs"}, object{"name": "Fine"})
	odd := r.enqueue("name: odd\n"+officeTask(origin, ""), object{"name": "Odd"}, object{"name": "Odd"})
	held := r.enqueue("name: held\napprove: true\n"+task, object{"name": hostile})
	paused := r.api("POST /batches", object{"task": r.productTask(), "rows": products(1, 2), "queue": "idle"}).get("batch").Str
	r.api("POST /batches/"+paused+"/pause", object{"reason": "lunch"})
	_, err := r.db.Exec(t.Context(), `INSERT INTO rote.logins (name, code_until) VALUES ('erp', now() + '1h')`)
	r.check(err)

	// This is all that is left of an attempt whose worker is killed: it never stores an outcome.
	r.await("the request", func() bool { return slices.Contains(site.saved(), "Hangs") })
	_, err = r.db.Exec(t.Context(), `UPDATE rote.jobs SET state = 'in_doubt', worker_id = NULL, finished_at = now(),
		finish_order = nextval('rote.finish_order'), error_code = 'worker_lost', error_message = 'the worker stopped answering'
		WHERE id = $1`, jobOf(lost, 1))
	r.check(err)
	r.settled(lost)
	// A batch is paused a moment before its job is in doubt, and is listed by itself meanwhile, so a count would not do.
	r.settled(held)
	r.await("the odd answer", func() bool { return r.api("GET /batches/"+odd, nil).get("in_doubt").Int() == 1 })
	in := r.api("GET /inbox", nil)
	r.wantText(in.get("items.#.kind").Raw, `["sign_in","paused","in_doubt","unknown_outcome","approval"]`)
	r.wantText(in.get("items.2.requests").Raw, `{"name":"name","value":"Hangs"},{"name":"pin","value":"[secret]"}`)
	if strings.Contains(in.text, "hunter2") {
		t.Errorf("the inbox holds the password: %s", in.text)
	}
	var kept int
	r.check(r.db.QueryRow(t.Context(), `SELECT count(*) FROM rote.intents WHERE job_id = $1`, jobOf(lost, 2)).Scan(&kept))
	if kept != 0 {
		t.Error("what a job that succeeded has sent is kept")
	}

	v := r.visit()
	v.sees("#inbox-count", "5")
	v.press(`nav a[href="/inbox"]`)
	item := func(job string) string { return `[data-job^="` + job + `:"]` }
	for job, texts := range map[string][]string{
		jobOf(lost, 1):            {"Hangs", "POST", "Step 3", "None was seen"},
		in.get("items.3.job").Str: {"Ticket drawn", "200 OK", "paused until then"},
		jobOf(held, 1):            {hostile, origin + "/save", "Step 3"},
	} {
		for _, text := range texts {
			v.sees(item(job), text)
		}
		v.reach(item(job) + " .shot a")
		r.await("the screenshot", func() bool { return v.holds(`document.querySelector(%q).naturalWidth > 100`, item(job)+" img") })
	}
	if !v.holds(`!window.planted && !document.querySelector("#planted")`) {
		t.Error("the inbox takes text for markup")
	}

	v.open("/inbox")
	v.fill("[name=code]", "492817\r")
	v.told("The code is on its way")
	v.press("#resume-" + paused)
	v.misses("#paused-" + paused)
	for _, job := range []string{jobOf(lost, 1), in.get("items.3.job").Str} {
		v.press("#done-" + job)
		v.press("#confirm-yes")
		v.misses(item(job))
	}
	v.press("#reject-" + jobOf(held, 1))
	v.sees("#decided", "Rejected")
	v.sees("#decided", "Resolved as done")
	for _, job := range r.settled(odd) {
		r.wantText(job.Raw, `"status":"succeeded"`)
	}
	r.check(r.db.QueryRow(t.Context(), `SELECT count(*) FROM rote.intents`).Scan(&kept))
	if got := site.saved(); kept != 0 || !slices.Equal(got, []string{"Fine", "Hangs", "Odd", "Odd"}) {
		t.Errorf("%d records of intents are left, and the site got %q", kept, got)
	}
}

func TestFormsFromASpreadsheet(t *testing.T) {
	t.Parallel()
	r, site := newRig(t), new(office)
	task := officeTask(r.serve(site), ", expect: was added")
	r.work("")
	v := r.visit()
	v.press(`a[href="/forms"]`)
	v.attach("[name=task]", "suppliers.yaml", task)
	v.attach("[name=rows]", "june.csv", "City;Firm\r\nK\xf6ln;S\xf8ren\r\n")
	v.sees("#upload", "Choose a column for name")
	v.fill(`[name="columns.name"]`, "F")
	v.sees("#upload", "First row: Søren")
	v.press("#try")
	v.sees("#rehearsal .request", "Søren")
	v.sees("#rehearsal .request", "[secret]")
	v.sees("#rehearsal .steps-taken", "Step 3")
	v.sees("#rehearsal canvas", "")
	if got := site.saved(); len(got) > 0 {
		t.Errorf("the dry run sent %q", got)
	}
	v.press("#go")
	v.sees("#progress", "1 of 1 job")

	v.open("/forms")
	v.sees("[name=task_of]", "suppliers")
	v.attach("[name=rows]", "july.csv", " NAME \nSøren\nAda\n")
	v.press("#try")
	v.sees("#tally", "1 row was sent before, and will not be sent again")
	v.sees("#rehearsal .request", "Ada")
	v.fill("[name=approve]", " ")
	v.press("#go")
	v.sees("#waiting", "1 job")
	r.wantStates("2", "succeeded:1 waiting:1")
	if got := site.saved(); !slices.Equal(got, []string{"Søren"}) {
		t.Errorf("the site got %q", got)
	}
}

func TestWhatStartsIsWhatWasPreviewedAndStartsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.clerk()
	forms := object{"task": r.formTask(), "rows": []object{{"name": "fails"}}}
	first, second := r.api("POST /forms/dry-run", forms).get("previewed").Str, r.api("POST /forms/dry-run", forms).get("previewed").Str
	start := func(previewed, task, name string) object {
		return object{"task": task, "rows": []object{{"name": name}}, "previewed": previewed, "queue": "desk"}
	}
	r.refused("bad_request", "POST /forms", start("", r.formTask(), "fails"))
	r.refused("conflict", "POST /forms", start(first, r.formTask(), "another"))
	r.refused("conflict", "POST /forms", start(first, r.formTask()+"retries: 1\n", "fails"))
	for _, previewed := range []string{first, first, second} { // the last is from another tab
		r.settled(r.api("POST /forms", start(previewed, r.formTask(), "fails")).get("batch").Str)
	}
	if n := r.api("GET /batches", nil).get("items.#").Int(); n != 1 {
		t.Errorf("there are %d batches", n)
	}

	r.refused("bad_task", "POST /forms/dry-run", object{"task": r.formTask() + "repeatable: true\n", "rows": forms["rows"]})
	anywhere := r.api("POST /batches", object{"task": "headers: {X-Key: hunter2}\nsteps: [{click: Save}]", "urls": []string{r.origin}, "queue": "idle"})
	r.wantText(r.refused("bad_task", "POST /forms/dry-run", object{"task_of": anywhere.get("batch").Str, "rows": []object{{"url": r.origin}}}), "any host")
	if n := r.shop.posts.Load(); n != 0 {
		t.Errorf("the site got %d forms", n)
	}
}

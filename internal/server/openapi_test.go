package server

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// operations returns those of the served document, by "METHOD /path".
func (r *rig) operations() map[string]gjson.Result {
	all := map[string]gjson.Result{}
	for path, methods := range r.api("GET /openapi.json", nil).get("paths").Map() {
		for method, operation := range methods.Map() {
			all[strings.ToUpper(method)+" "+path] = operation
		}
	}
	return all
}

// A contract calls operations, and holds each request and reply to the document.
type contract struct {
	*rig

	operations map[string]gjson.Result
	components any
	untried    map[string]gjson.Result
}

func newContract(r *rig) *contract {
	c := &contract{rig: r, operations: r.operations(), untried: r.operations()}
	// A property that the document does not name is a fault here, though clients must allow for new ones.
	strict := strings.ReplaceAll(r.api("GET /openapi.json", nil).get("components").Raw, `"properties":{`, `"additionalProperties":false,"properties":{`)
	r.check(json.Unmarshal([]byte(strict), &c.components))
	return c
}

func (c *contract) fit(what string, schema gjson.Result, text string) {
	c.Helper()
	if !schema.Exists() {
		c.Fatalf("the document lacks %s", what)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	c.check(compiler.AddResource("urn:rote", object{"allOf": []any{schema.Value()}, "components": c.components}))
	compiled, err := compiler.Compile("urn:rote")
	c.check(err)
	if err := compiled.Validate(gjson.Parse(text).Value()); err != nil {
		c.Errorf("%s does not fit the document: %v\n%.1000s", what, err, text)
	}
}

// call fills the route's wildcards with ids, in order.
func (c *contract) call(route string, body object, ids ...string) reply {
	c.Helper()
	name, _, _ := strings.Cut(route, "?")
	operation := c.operations[name]
	delete(c.untried, name)
	for _, id := range ids {
		before, rest, _ := strings.Cut(route, "{")
		_, after, _ := strings.Cut(rest, "}")
		route = before + id + after
	}
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body)
		c.fit("the request of "+name, operation.Get("requestBody.content.application/json.schema"), string(text))
	}
	got := c.api(route, string(text))
	kind := got.header.Get("Content-Type")
	content := operation.Get(fmt.Sprintf("responses.%d.content.%s", got.status, gjson.Escape(kind)))
	if !content.Exists() {
		c.Errorf("%s answers %d with %s, which the document lacks", name, got.status, kind)
	} else if schema := content.Get("schema"); schema.Exists() {
		c.fit("the reply to "+name, schema, got.text)
	}
	return got
}

// changes calls a command that must change n things.
func (c *contract) changes(n int64, route string, body object, ids ...string) {
	c.Helper()
	if got := c.call(route, body, ids...).get("changed").Int(); got != n {
		c.Errorf("%s changed %d, want %d", route, got, n)
	}
}

// tryUpkeep calls the routes for learned steps, notifications, logins and pruning. finished is a batch that has.
func (c *contract) tryUpkeep(finished string) {
	text := "name: keys\nurl: " + c.origin + "/form\nsteps: [{act: Send it}]"
	c.refused("conflict", "POST /steps", object{"task": text})
	_, err := c.db.Exec(c.Context(), `INSERT INTO rote.plans (lesson, task, site, instruction, place, plan)
		VALUES ('', 'keys', $1, 'Send it', 0, '{"actions": [{"method": "press", "value": "Enter"}]}')`, c.origin)
	c.check(err)
	c.wantText(c.call("POST /steps", object{"task": text}).get("steps").Raw, `"press":"Enter"`)

	_, err = c.db.Exec(c.Context(), `INSERT INTO rote.outbox (batch_id, occurrence, target, type, payload, text, next_at, error)
		VALUES ($1, 'once', 'webhook:' || $2, 'batch.finished', '{}', '', NULL, 'refused')`, finished, c.origin)
	c.check(err)
	c.wantText(c.call("GET /batches/{batch}/notifications", nil, finished).text, `"state":"failed"`)
	c.changes(1, "POST /notifications/retry", nil)
	c.wantText(c.call("GET /batches/{batch}/notifications", nil, finished).text, `"state":"pending"`)

	_, err = c.db.Exec(c.Context(), `INSERT INTO rote.logins (name, failure, code_until) VALUES ('erp', 'locked', now() + '1h')`)
	c.check(err)
	c.wantText(c.call("GET /logins", nil).text, `"name":"erp"`, `"failure":"locked"`, `"wants_code":true`)
	c.changes(1, "POST /logins/{login}/code", object{"code": "492817"}, "erp")
	c.changes(1, "POST /logins/{login}/retry", nil, "erp")
	c.changes(0, "POST /logins/{login}/retry", nil, "erp")
	c.changes(0, "DELETE /logins/{login}", nil, "nobody")

	c.refused("bad_request", "POST /prune", nil)
	c.wantText(c.call("POST /prune", object{"older_than": "30d"}).text, `{"batches":0,"jobs":0}`)
	c.call("POST /prune", object{"older_than": "1ms"})
	c.api("GET /batches/"+finished, nil) // It still has a message to send.
	c.exec(`UPDATE rote.outbox SET next_at = NULL`)
	c.call("POST /prune", object{"older_than": "1ms", "dry_run": true})
	c.api("GET /batches/"+finished, nil)
	c.call("POST /prune", object{"older_than": "1ms"})
	c.refused("not_found", "GET /batches/"+finished, nil)
}

func TestEveryOperationKeepsToTheDocument(t *testing.T) {
	t.Parallel()
	c := newContract(newRig(t))
	c.call("GET /overview", nil)
	c.work("")
	c.shop.closed.Store(true)
	forms := c.enqueue(c.formTask(), object{"name": "silent"}, object{"name": "silent"})
	held := c.enqueue(c.formTask()+"approve: true\n", object{"name": "A"}, object{"name": "B"})
	// The counts of the inbox take in these batches too.
	c.settled(forms)
	c.settled(held)
	c.tryDecisions()

	idle := c.call("POST /batches", object{"task": c.productTask(), "rows": products(1, 3), "queue": "idle", "priority": "low"}).get("batch").Str
	job := c.call("GET /batches/{batch}/jobs?limit=2", nil, idle).get("items.0.id").Str
	for _, verb := range []string{"pause", "resume", "cancel"} {
		c.changes(1, "POST /jobs/{job}/"+verb, nil, job)
	}
	c.changes(1, "POST /jobs/{job}/retry", object{"canceled": true}, job)
	c.changes(1, "POST /batches/{batch}/pause", object{"reason": "lunch"}, idle)
	c.wantText(c.call("GET /overview?span=1h", nil).get("concerns").Raw, "lunch")
	c.changes(1, "POST /batches/{batch}/resume", nil, idle)
	c.changes(3, "POST /batches/{batch}/cancel", nil, idle)
	c.changes(0, "POST /batches/{batch}/retry", nil, idle)

	c.settled(c.call("POST /trials", object{"task": c.productTask(), "url": c.origin + "/p/1"}).get("batch").Str)
	schedule := object{
		"task": c.productTask() + "watch: {}\n", "rows": products(1, 40),
		"name": "every day", "cron": farOff, "time_zone": "Asia/Tokyo",
	}
	c.call("POST /schedules", schedule)
	c.refused("conflict", "POST /schedules", schedule)
	run := func() string {
		batch := c.call("POST /schedules/{schedule}/run", nil, "every%20day").get("batch").Str
		c.settled(batch)
		c.compare()
		return batch
	}
	first := run()
	schedule["rows"], schedule["replace"] = products(1, 41), true
	c.call("POST /schedules", schedule)
	second := run()
	c.wantText(c.call("GET /batches/{batch}/changes", nil, second).text, "added", productName(41))
	c.wantText(c.call("GET /batches/{batch}/diff?from="+first, nil, second).text, "added", productName(41))
	if got := c.call("GET /batches/{batch}/diff?cursor=1&from="+first, nil, second); got.get("items.#").Int() != 0 {
		t.Errorf("after the only change comes %s", got.text)
	}
	c.refused("bad_request", "GET /batches/"+second+"/diff", nil)
	c.refused("bad_input", "GET /batches/"+second+"/diff?key=colour&from="+first, nil)
	c.wantText(c.call("GET /batches/{batch}", nil, first).get("failures").Raw, "not_found")
	c.wantText(c.call("GET /batches/{batch}/fields", nil, first).text, `{"name":"price","filled":39}`)
	c.wantText(c.call("GET /batches/{batch}/review", nil, first).text, `"looked_at":39`, `"element":"h1"`)
	c.call("GET /outcomes", nil)
	c.wantText(c.call("GET /batches/{batch}/task", nil, first).text, "kettles")
	for _, format := range c.operations["GET /batches/{batch}/results"].Get("parameters.1.schema.enum").Array() {
		if got := c.call("GET /batches/{batch}/results?format="+format.Str, nil, first); format.Str == "parquet" {
			c.wantText(got.text, "PAR1", "page_url")
		} else if format.Str != "xlsx" {
			c.wantText(got.text, productName(40))
		}
	}
	for query, start := range map[string]string{"format=csv": "n,", "format=csv&bom=true": "\ufeffn,", "format=json&bom=true": "["} {
		if got := c.call("GET /batches/{batch}/results?"+query, nil, first).text; !strings.HasPrefix(got, start) {
			t.Errorf("with %s, the results start with %.9q", query, got)
		}
	}
	c.call("GET /batches", nil)
	c.call("GET /schedules", nil)
	c.call("GET /schedules/{schedule}", nil, "every%20day")
	for _, path := range []string{"/schedules", "/schedules/every%20day", "/batches/" + second + "/changes"} {
		c.wantText(c.send("GET "+path, nil).text, "every day")
	}
	for _, route := range []string{"POST /schedules/{schedule}/pause", "POST /schedules/{schedule}/resume", "DELETE /schedules/{schedule}"} {
		c.changes(1, route, nil, "every%20day")
	}

	job = c.settled(second)[40].Get("id").Str
	story := c.call("GET /jobs/{job}", nil, job)
	recipe := story.get("recipe").Str
	c.wantText(c.call("GET /recipes/{recipe}/versions/{version}", nil, recipe, story.get("recipe_version").Raw).get("layouts").Raw, `"field":"price"`, `"trusted":true`)
	c.changes(1, "POST /jobs/{job}/correct", object{"data": story.get("data").Value()}, job)
	c.settled(second)
	c.call("GET /recipes", nil)
	if got := c.call("GET /recipes/{recipe}", nil, recipe); got.get("recent_replayed").Int() < 70 || got.get("recent_jobs").Int() <= got.get("recent_replayed").Int() {
		t.Errorf("nearly all of 80 pages were replayed, but the recipe says %s", got.text)
	}
	c.changes(1, "DELETE /recipes/{recipe}/corrections?url="+story.get("url").Str, nil, recipe)
	exported, _ := c.call("GET /recipes/{recipe}/export", nil, recipe).get("@this").Value().(object)
	c.changes(1, "DELETE /recipes/{recipe}", nil, recipe)
	c.wantText(c.call("POST /recipes", exported).text, `"task":"kettles"`, c.origin)
	exported["digest"] = "not hex"
	c.refused("bad_input", "POST /recipes", exported)
	_, err := c.db.Exec(t.Context(), `INSERT INTO rote.plans (lesson, task, site, instruction, place, plan)
		VALUES ('', 'a b', $1, 'Send it', 0, '{"actions": [{"method": "press", "value": "Enter"}]}')`, c.origin)
	c.check(err)
	c.wantText(c.call("GET /plans", nil).get("items.0.actions.0").Str, "press", "Enter")
	c.wantText(c.send("GET /plans", nil).text, "Send it")
	c.changes(1, "DELETE /plans?task=a%20b", nil)
	c.wantText(c.settled(c.call("POST /drafts", object{"url": c.origin + "/p/1", "wish": "the product"}).get("batch").Str)[0].Get("data.fields").Raw, "price")

	c.changes(1, "POST /jobs/{job}/resolve", object{"took_effect": false, "once": true}, c.settled(forms)[0].Get("id").Str)
	c.changes(1, "POST /batches/{batch}/resolve", object{"took_effect": true}, forms)
	job = c.settled(held)[0].Get("id").Str
	c.wantText(c.call("GET /jobs/{job}/files/{file}", nil, job, c.call("GET /jobs/{job}", nil, job).get("files.0.id").Str).text[:4], "PNG")
	c.wantText(c.call("GET /batches/{batch}/approvals", nil, held).get("items.0").Raw, job, "/save")
	c.changes(1, "POST /jobs/{job}/approve", nil, job)
	c.wantText(c.call("GET /batches/{batch}/approvals?decided=true", nil, held).text, `"verdict":"approved","by":"token link"`)
	c.changes(1, "POST /batches/{batch}/approve", nil, held)
	c.call("GET /overview", nil)
	c.call("POST /observe", object{"url": c.origin + "/form", "screenshot": true})
	c.wantText(c.call("POST /rows/preview", object{"task": c.productTask(), "rows": products(1, 2)}).text, `"rows":2`)
	c.tryTeaching(c.settled(c.enqueue(c.productTask(), products(1, 1)...))[0].Get("id").Str) // the first recipe is forgotten
	c.tryUpkeep(first)
	c.call("GET /openapi.json", nil)
	c.fit("an error", c.operations["GET /jobs/{job}"].Get("responses.default.content.application/json.schema"), c.send("GET /api/v1/jobs/1", nil).text)

	if len(c.untried) > 0 {
		t.Errorf("this test never calls %q", slices.Sorted(maps.Keys(c.untried)))
	}
	manual, err := os.ReadFile("../../docs/api.md")
	c.check(err)
	for route := range c.operations {
		if !strings.Contains(string(manual), "`"+route+"`") {
			t.Errorf("docs/api.md lacks %s", route)
		}
	}
}

package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// An agent is the SDK's client, with `rote mcp` as its server.
type agent struct {
	*rig

	session *mcp.ClientSession
}

func (r *rig) agent() *agent {
	server := r.command("mcp")
	server.Stdout = nil
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.Context(), &mcp.CommandTransport{Command: server.Cmd}, nil)
	r.check(err)
	r.Cleanup(func() { _ = session.Close() })
	return &agent{r, session}
}

// call takes its arguments as JSON, and returns the reply's text.
func (a *agent) call(tool string, wantError bool, format string, args ...any) gjson.Result {
	a.Helper()
	result, err := a.session.CallTool(a.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(format, args...))})
	a.check(err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != wantError {
		a.Fatalf("%s: %s", tool, text)
	}
	if !gjson.Valid(text) {
		return gjson.Result{Type: gjson.String, Str: text}
	}
	return gjson.Parse(text)
}

func TestAnAgentExtractsThroughMCP(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		fmt.Fprintf(w, `<!doctype html><title>Shop</title><h1>Kettle %s</h1><p>Price: <b>$%[1]s.50</b></p>`, strings.TrimPrefix(q.URL.Path, "/"))
	}))
	model := r.useModel(func(url string) any {
		n := strings.TrimPrefix(url, site+"/")
		return map[string]any{"name": "Kettle " + n, "price": json.Number(n + ".5")}
	})
	a := r.agent()
	var tools []string
	for tool, err := range a.session.Tools(t.Context(), nil) {
		r.check(err)
		tools = append(tools, tool.Name)
	}
	if slices.Sort(tools); !slices.Equal(tools, []string{"act", "enqueue", "extract", "observe", "results"}) {
		t.Errorf("the tools are %q", tools)
	}

	got := a.call("extract", false, `{"fields": "name,price:number", "urls": ["%s/11", "%[1]s/12", "%[1]s/13", "%[1]s/14"]}`, site)
	r.wantText(got.Get("jobs.#.data"), `[{"name":"Kettle 11","price":11.5},`, `{"name":"Kettle 14","price":14.5}]`)
	calls := len(model.Requests())
	got = a.call("extract", false, `{"fields": "name,price:number", "urls": ["%s/15"]}`, site)
	r.wantText(got.Get("jobs.0"), `"price":15.5`, `"source":"replay"`)
	if n := len(model.Requests()); n != calls {
		t.Errorf("a second call asked the model %d times", n-calls)
	}

	task := fmt.Sprintf("name: t\nurl: %s/{{n}}\nrender: never\nschema: {type: object, properties: {price: {type: number}}}", site)
	batch := a.call("enqueue", false, `{"task": %q, "rows": [{"n": 21}, {"n": 22}]}`, task).Get("batch").Str
	r.wantText(a.call("results", false, `{"batch": %q, "wait_seconds": 120}`, batch).Get("jobs.#.data.price"), "[21.5,22.5]")

	r.wantText(a.call("extract", true, `{"urls": [%q]}`, site), "fields or schema")
	r.wantText(a.call("results", true, `{"batch": "99"}`), "batch 99")
}

func TestMCPKeepsTheGuard(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	site := r.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a refused address was dialled") }))
	r.useModel(func(string) any { return nil })
	r.env = append(r.env, "ROTE_ALLOW_HOSTS=")
	a := r.agent()
	r.wantText(a.call("extract", true, `{"fields": "name", "urls": [%q]}`, site), "ROTE_ALLOW_HOSTS")
	r.wantText(a.call("observe", true, `{"url": %q}`, site), "ROTE_ALLOW_HOSTS")
}

func TestAnAgentObservesAndActsOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var posts atomic.Int64
	site := r.serve(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		if q.Method != http.MethodPost {
			fmt.Fprint(w, `<!doctype html><title>Form</title><form method=post><label>Name <input name=name></label><button>Save</button></form>`)
		} else if posts.Add(1); q.FormValue("name") == "Acme" {
			fmt.Fprint(w, `<!doctype html><title>Saved</title>Acme was added.`)
		} else {
			panic(http.ErrAbortHandler)
		}
	}))
	a := r.agent()
	seen := a.call("observe", false, `{"url": %q, "screenshot": true}`, site)
	field, button := seen.Get(`candidates.#(method=="fill").locator`).Raw, seen.Get(`candidates.#(method=="click").locator`).Raw

	act := `{"url": %q, "values": {"name": %q}, "idempotency_key": %[2]q,
		"steps": [{"fill": %s, "value": "{{name}}"}, {"click": %s, "commit": true, "expect": {"text": "was added"}}]}`
	for range 2 {
		r.wantText(a.call("act", false, act, site, "Acme", field, button).Get("jobs.0.status"), "succeeded")
		r.wantText(a.call("act", true, act, site, "Silent", field, button).Get("jobs.0.status"), "in_doubt")
	}
	if n := posts.Load(); n != 2 {
		t.Errorf("the site got %d forms, want one for each key", n)
	}
}

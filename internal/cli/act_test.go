package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rote/rote/internal/llm/llmtest"
)

// serveOffice serves a form behind a cookie, and a workbook. It hangs up on the name "Lost".
func (r *rig) serveOffice(saved *atomic.Int32) string {
	site := http.NewServeMux()
	site.HandleFunc("GET /{$}", func(w http.ResponseWriter, q *http.Request) {
		if c, err := q.Cookie("s"); err != nil || c.Value != "in" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `<!doctype html><form method=post><label>Name <input name=name></label><label>PIN <input name=pin type=password></label><button>Save</button></form>`)
	})
	site.HandleFunc("POST /", func(w http.ResponseWriter, q *http.Request) {
		if saved.Add(1); q.FormValue("name") == "Lost" || q.FormValue("pin") != "planted-pin" {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, `<!doctype html>It was added. <a href=/receipt>Receipt</a>`)
	})
	site.HandleFunc("GET /receipt", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="receipt.xlsx"`)
		book := excelize.NewFile()
		for i, row := range [][]any{{"Receipt"}, {"Item", "Amount"}, {"Fee", 12.5}} {
			_ = book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row)
		}
		_ = book.Write(w)
	})
	return r.serve(site)
}

func TestAFormFromRehearsalToResolution(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var saved atomic.Int32
	site := r.serveOffice(&saved)
	model := llmtest.New(r, func(q llmtest.Request) llmtest.Reply {
		ref := regexp.MustCompile(`\[(\d+)\] textbox "Name"`).FindStringSubmatch(q.User)[1]
		return llmtest.JSON(map[string]any{"done": true, "actions": []any{map[string]any{"ref": json.Number(ref), "method": "fill", "value": "{{name}}"}}})
	})
	r.env = append(r.env, "OPENAI_BASE_URL="+model.URL)
	add, rows := r.write("add.yaml", `url: `+site+`
login: office
approve: true
steps:
  - act: Enter {{name}}
  - {fill: PIN, value: "{{secret.pin}}"}
  - {click: Save, commit: true, expect: was added}
  - download: Receipt
  - {extract: Its lines, from: download, as: lines, schema: {type: array, items: {properties: {item: {type: string}, amount: {type: number}}}}}
`), r.write("rows.csv", "name\nAcme\nLost\n")

	set := r.command("secrets", "set", "pin", "--host", "127.0.0.1")
	set.Stdin = strings.NewReader("planted-pin\n")
	set.exits(0)
	r.rote("login", "office", "--import", r.write("state.json", `{"cookies": [{"name": "s", "value": "in", "domain": "127.0.0.1"}]}`))
	r.wantText(r.rote("observe", site, "--login", "office", "--screenshot", "form.png")+r.read("form.png"), "click: {role: button, name: Save}", "PNG")
	r.wantText(r.rote("run", add, "--inputs", rows, "--dry-run"), `"fields":[["name","Lost"],["pin","[secret]"]]`)
	r.wantText(r.rote("steps", add), "- fill: {role: textbox, name: Name}\n    value: '{{name}}'")

	run := r.start("run", add, "--inputs", rows)
	r.await("both jobs to wait", func() bool { return r.count("rote.jobs WHERE state = 'waiting'") == 2 })
	if r.wantText(r.rote("approve", "1", "--list"), `name="Acme", pin="[secret]"`); saved.Load() != 0 {
		t.Fatal("a form was sent before its approval")
	}
	r.wantText(r.rote("inbox", "--search", "acme"), "approval", "1000000001:1")
	r.wantText(&r.command("reject", "1000000001:2").exits(0).stderr, "Left job 1000000001 alone")
	r.rote("approve", "1000000001:1", "1")
	run.exits(1)
	results := r.results(r.command("results", "1", "--input-order", "--files", "out").exits(1).stdout.String())
	done, lost := strconv.FormatInt(results[0].ID, 10), strconv.FormatInt(results[1].ID, 10)
	r.wantText(string(results[0].Data), `{"lines":[{"amount":12.5,"item":"Fee"}]}`)
	r.wantText(r.read("out/"+done+"/receipt.xlsx")+r.read("out/"+lost+"/screenshot.png"), "xl/workbook.xml", "PNG")
	r.wantText(r.rote("explain", lost), "in_doubt", "step 1 (Enter {{name}})", `chose fill textbox "Name" with "{{name}}"`)

	r.wantText(r.rote("inbox", "--json"), `"kind":"in_doubt"`, `{"name":"name","value":"Lost"},{"name":"pin","value":"[secret]"}`)
	r.rote("resolve", lost, "--done")
	r.wantText(r.rote("inbox", "--decided"), "done", "approved", caller())
	if r.rote("results", "1"); saved.Load() != 2 || len(model.Requests()) != 1 || strings.Contains(run.stdout.String()+run.stderr.String(), "planted") {
		t.Errorf("%d forms, %d model calls, and the log:\n%s", saved.Load(), len(model.Requests()), &run.stderr)
	}
}

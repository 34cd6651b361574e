package task_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/task"
)

func apiTask(keys string) (*task.Task, error) {
	return task.Parse("t.yaml", []byte("schema: {type: object, properties: {name: {type: string}}}\n"+keys))
}

func TestValuesAreEscapedForTheirBody(t *testing.T) {
	row := task.Row(`{"q":"a \"b\" & <c> {{secret.key}}","n":3,"key":"a & \"b","cell":"7","tags":["x","y"]}`)
	const form = "headers: {Content-Type: application/x-www-form-urlencoded}\n"
	for keys, want := range map[string]string{
		`body: {q: "{{q}}", n: "{{n}}", s: "no. {{n}}", t: "{{tags}}", key: "{{secret.key}}"}`: `application/json ` +
			`{"q":"a \"b\" & <c> {{secret.key}}","n":3,"s":"no. 3","t":["x","y"],"key":"s&\"1"}`,
		`body: '{"q": "{{q}}", "size": {{cell}}, "n": "{{n}}"}'`: `application/json ` +
			`{"q": "a \"b\" & <c> {{secret.key}}", "size": 7, "n": "3"}`,
		`body: n={{n}}&key={{secret.key}}`:          `application/x-www-form-urlencoded n=3&key=s%26%221`,
		form + `body: {t: "{{tags}}", n: "{{n}} "}`: `application/x-www-form-urlencoded t=x&t=y&n=3+`,
		`body: {params: "query={{key}}&n=2", inner: '{"k":"{{key}}"}'}`: `application/json ` +
			`{"params":"query=a%20%26%20%22b&n=2","inner":"{\"k\":\"a & \\\"b\"}"}`,
		`body: <find>{{q}}</find>`: `text/xml; charset=utf-8 <find>a &#34;b&#34; &amp; &lt;c&gt; {{secret.key}}</find>`,
		`body: {query: "query($mutation: Int) { mutation(a: \"} mutation\") }", variables: {mutation: "{{n}}"}}`: `application/json ` +
			`{"query":"query($mutation: Int) { mutation(a: \"} mutation\") }","variables":{"mutation":3}}`,
	} {
		parsed, err := apiTask("url: https://a.example/find\n" + keys)
		if err != nil {
			t.Fatalf("%s: %v", keys, err)
		}
		address, err := parsed.PageURL(row)
		post, posts := parsed.PostAt(address)
		if err != nil || !posts {
			t.Fatalf("%s: %s, %v", keys, address, err)
		}
		body, contentType, err := post.Fill(task.Row(`{"secret.key":"s&\"1"}`))
		if got := contentType + " " + body; got != want || err != nil {
			t.Errorf("%s:\n got %s, %v\nwant %s", keys, got, err, want)
		}
	}
}

func TestARequestThatMayChangeSomethingIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"method: put":    "t.yaml:2: method: PUT may change",
		"method: DELETE": "`steps`",
		"body: {query: \"# a\\nquery A { a } mutation B { add(n: 1) { id } }\"}":  "mutation",
		"body: [{query: 'mutation{add{id}}'}]":                                    "mutation",
		"body: _method=delete":                                                    "DELETE",
		"method: POST\nheaders: {X-HTTP-Method-Override: PATCH}":                  "PATCH",
		`body: {query: '{ user(login: "{{name}}") { id } }'}`:                     "under `variables`",
		"body: '{ user { id } }'":                                                 "not valid JSON",
		"method: GET\nbody: a=1":                                                  "cannot be sent with GET",
		"body: a=1\nrender: always":                                               "plain HTTP",
		"body: a={{a}}\nexamples: [{url: 'https://a.example/', data: {name: x}}]": "#!post&a=…",
		"crawl: {paging: {page: 1}}":                                              "fills {{page}}",
		"crawl: {paging: {page: 1, cursor: a}}":                                   "exactly one",
		"url: https://a.example/{{offset}}\ncrawl: {paging: {offset: 0}}":         "needs `items`",
		"crawl: {paging: {link: 'a[b'}}":                                          "not a path",
		"crawl: {each: {id: a, url: 'https://a.example/{{id}}', method: PUT}}":    "PUT may change",
	} {
		if _, err := apiTask(keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
	parsed, err := apiTask("url: https://a.example/\nbody: {query: '{{q}}'}")
	if err != nil {
		t.Fatal(err)
	}
	if parsed.CheckRow(task.Row(`{"q":"mutation { add }"}`)) == nil || parsed.CheckRow(task.Row(`{"q":"mutation testing"}`)) != nil {
		t.Error("only the row that holds a mutation is refused")
	}
}

func TestACrawlShowsTheModelTitlesAndLimits(t *testing.T) {
	parsed, err := task.Parse("t.yaml", []byte(`crawl: {next: the next page}
schema: {type: object, properties: {sku: {type: string, title: Code, pattern: "^K", maxLength: 9}}}`))
	if err != nil {
		t.Fatal(err)
	}
	tasks, _ := parsed.CrawlTasks()
	both := tasks.RecordAndNext
	if f := both.Shape().Field("sku"); f.Title != "Code" || f.Pattern != "^K" || f.MaxLength != 9 {
		t.Errorf("got %+v", f)
	}
	if strings.Contains(string(both.Schema), "Code") {
		t.Errorf("the schema, by which its recipe is stored, has changed: %s", both.Schema)
	}
}

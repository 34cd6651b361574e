package task_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rote/rote/task"
)

const (
	order     = `{type: object, properties: {number: {type: string}, total: {type: number}, customer: {type: object, properties: {name: {type: string}}}, lines: {type: array, items: {type: object, properties: {sku: {type: string}}}}}}`
	oneOrder  = "schema: " + order
	orderList = "schema: {type: array, items: " + order + "}"
	orderPage = "schema: {type: object, properties: {shop: {type: string}, count: {type: number}, orders: {type: array, items: " + order + "}}}"
	tableLoop = "repeatable: true\nsteps: [{for_each_match: {role: row}, steps: [{read: A, as: number}, {read: B, as: total}, {read: C, as: note, optional: true}]}]"
)

// chain returns a task that reads, followed by one that enters the values, from line 3 of its file on.
func chain(first string, values ...string) (*task.Task, error) {
	second := "url: https://b.example/\nsteps:"
	for _, value := range values {
		if !strings.HasPrefix(value, "- ") {
			value = fmt.Sprintf("- {fill: A, value: '{{%s}}'}", value)
		}
		second += "\n" + value
	}
	t, err := task.Parse("read.yaml", []byte("url: https://a.example/list/\n"+first))
	if err != nil {
		return nil, err
	}
	next, err := task.Parse("enter.yaml", []byte(second))
	if err != nil {
		return nil, err
	}
	return t, t.Append(next)
}

func TestAResultGivesARowForEachRecord(t *testing.T) {
	for name, c := range map[string]struct{ first, uses, data, want string }{
		"a record":     {oneOrder, "customer.name depot", `{"number":"7","customer":{"name":"Ada"}}`, `{"depot":"N","number":"7","customer":{"name":"Ada"}}`},
		"a list":       {orderList, "number", `[{"number":"7"},{"number":"8"}]`, `{"depot":"N","number":"7"} {"depot":"N","number":"8"}`},
		"no records":   {orderList, "number", `[]`, ``},
		"filtered out": {oneOrder, "number", `null`, ``},
		"a list in a page": {orderPage, "shop number", `{"shop":"S","count":2,"orders":[{"number":"7"},{"number":"8"}]}`,
			`{"depot":"N","shop":"S","number":"7"} {"depot":"N","shop":"S","number":"8"}`},
		"a list that is not used": {oneOrder, "number", `{"number":"7","lines":[{"sku":"a"},{"sku":"b"}]}`, `{"depot":"N","number":"7","lines":[{"sku":"a"},{"sku":"b"}]}`},
		"a field that is absent":  {oneOrder, "number customer.name", `{"customer":null}`, `{"depot":"N","customer":null,"number":null,"customer.name":null}`},
		"the row's own value":     {oneOrder, "input.number page_url", `{"number":"7"}`, `{"depot":"N","number":"7","input.number":"old","page_url":"https://a.example/list/"}`},
		"plain values":            {"schema: {type: array, items: {type: string}}", "value", `["x"]`, `{"Number":"old","depot":"N","value":"x"}`},
		"what a loop kept":        {tableLoop, "number total", `{"number":["7","8"],"total":["1","2"],"note":["x"]}`, `{"depot":"N","number":"7","total":"1"} {"depot":"N","number":"8","total":"2"}`},
		"lists of two lengths":    {tableLoop, "number", `{"number":["7","8"],"total":["1"]}`, `it has 2 values of number and 1 of total, which cannot be paired`},
		"a job without data":      {oneOrder, "number", ``, `it has no data`},
		"only the rows":           {"steps: [{click: Save}]", "depot", ``, `{"Number":"old","depot":"N"}`},
	} {
		first, err := chain(c.first, strings.Fields(c.uses)...)
		if err != nil {
			t.Fatal(name, err)
		}
		rows, err := first.NextRows(task.Row(`{"Number":"old","depot":"N"}`), first.URL, []byte(c.data))
		got := strings.Trim(fmt.Sprintf("%s", rows), "[]")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestALinkThatWasReadIsTheNextPage(t *testing.T) {
	first, err := task.Parse("t.yaml", []byte("url: https://a.example/list/\n"+orderList+"\nthen: {url: '{{number}}', markdown: true}"))
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := first.NextRows(nil, first.URL, []byte(`[{"number":"../o/7"},{"number":"?o=8"},{"number":"b.example/9"}]`))
	for i, want := range []string{"https://a.example/o/7", "https://a.example/list/?o=8", "https://b.example/9"} {
		if got, err := first.Then.JobURL(rows[i]); got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}

func TestAVariableThatNoResultGivesIsReportedWithItsLine(t *testing.T) {
	for _, c := range []struct{ first, step, want string }{
		{orderList, "totl", `enter.yaml:4: "totl" is neither read by read nor in its row; did you mean "total"?`},
		{orderList, "- {click: A, if: {test: amount > 5}}", `enter.yaml:4: "amount" is neither`},
		{orderList, "- click: A\nkey: id", `enter.yaml:5: "id" is neither`},
		{orderList, "customer.nme", `enter.yaml:4: {{customer.nme}}: in what read reads, there is no field "nme"; did you mean "name"?`},
		{orderList, "lines.sku", "enter.yaml:4: {{lines.sku}}: in what read reads, lines is a list"},
		{orderList, "- {for_each: lines, as: line, steps: [{click: '{{line.skew}}'}]}", `enter.yaml:4: {{line.skew}}`},
		{tableLoop, "note", "enter.yaml:4: {{note}} belongs to the list note, and other variables to number and total"},
		{orderList, "lines.0.sku", ""}, {orderList, "depot", ""}, {orderList, "today", ""}, {orderList, "secret.pin", ""},
	} {
		first, err := chain(c.first, "number", c.step)
		if err == nil {
			err = first.CheckRow(task.Row(`{"depot":"N"}`))
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.step, err, c.want)
		}
	}
}

func TestATaskFileNamesTheNext(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a": orderList + "\nthen: b.yaml", "b": "url: b.example/{{number}}\nheaders: {Authorization: hush}\nmarkdown: true",
		"loop": orderList + "\nthen: loop.yaml", "lost": orderList + "\nthen: none.yaml", "twin": orderList + "\nname: b\nthen: b.yaml",
		"inline": orderList + "\nthen:\n  steps:\n  - fill: A",
	} {
		if err := os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"loop": "at most 8 tasks", "lost": "lost.yaml:2: then: open", "twin": `twin.yaml:3: then: two tasks of the chain are called "b"`,
		"inline": "inline.yaml:4: then.steps[0]: `fill` needs `value`",
	} {
		if _, err := task.Load(filepath.Join(dir, name+".yaml")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	a, err := task.Load(filepath.Join(dir, "a.yaml"))
	if err != nil || a.Then.Name != "b" || a.Masked().Then.Headers["Authorization"] == "hush" {
		t.Errorf("got %+v and %v", a, err)
	}
	if _, err := task.Parse("sent", []byte(orderList+"\nthen: "+filepath.Join(dir, "b.yaml"))); err == nil {
		t.Error("a text that is no file has read one")
	}
}

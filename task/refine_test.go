package task

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	oneItem  = `{properties: {name: {}, price: {type: [number, null]}, qty: {type: integer}}}`
	itemList = `{type: array, items: ` + oneItem + `}`
	invoice  = `{properties: {total: {type: number}, lines: ` + itemList + `}}`
)

func decoded(t *testing.T, text string) any {
	t.Helper()
	data, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRefine(t *testing.T) {
	const two = `[{"price":0.1,"qty":3},{"price":5,"qty":0}]`
	for _, c := range []struct{ schema, keys, data, want string }{
		{oneItem, "compute: {sum: price * qty, dear: sum > 1}", `{"price":0.1,"qty":3}`, `{"dear":false,"price":0.1,"qty":3,"sum":0.3}`},
		{oneItem, "compute: {name: upper(name)}", `{"name":"a"}`, `{"name":"A"}`},
		{oneItem, "filter: price < {{Price}}", `{"price":2}`, `null`},
		{oneItem, "filter: price < {{price}}", `{"price":1}`, `{"price":1}`},
		{oneItem, "filter: price > 0", `{"price":null}`, `null`},
		{oneItem, "check: price > 0", `{"price":null}`, `{"price":null}`},
		{oneItem, "check: [qty > 0, price > 0]", `{"price":0,"qty":1}`, "the check `price > 0` fails, where price is 0"},
		{itemList, "compute: {each: price / qty}\nfilter: qty > 0\ncheck: qty > 0", two, `[{"each":0.033333333333,"price":0.1,"qty":3}]`},
		{itemList, "compute: {each: price / qty}", two, "record 2: compute each: `price / qty`: division by zero"},
		{itemList, "filter: qty > 9\ncheck: len(records) == 2", two, `[]`},
		{itemList, "check: len(records) > 2", two, "the check `len(records) > 2` fails"},
		{`{type: array, items: {type: string}}`, "filter: value != 'b'", `["a","b"]`, `["a"]`},
		{invoice, "compute: {share: price / total, count: len(lines)}\nfilter: qty > 0\ncheck: sum(lines, .price) == total",
			`{"total":8,"lines":[{"price":2,"qty":1},{"price":6,"qty":0}]}`, `{"count":1,"lines":[{"price":2,"qty":1,"share":0.25}],"total":8}`},
		{invoice, "filter: total > 9\ncheck: qty > 0", `{"total":8,"lines":` + two + `}`, `null`},
	} {
		stored, err := json.Marshal(parse(t, "schema: "+c.schema+"\n"+c.keys))
		var task Task
		if err != nil || json.Unmarshal(stored, &task) != nil {
			t.Fatalf("%s cannot be stored: %v", c.keys, err)
		}
		data := decoded(t, c.data)
		before, _ := json.Marshal(data)
		result, _, err := task.Refine(data, Row(`{"Price":"1.50"}`))
		got, _ := json.Marshal(result)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && string(got) != c.want {
			t.Errorf("%s gave %s, %v; want %s", c.keys, got, err, c.want)
		}
		if after, _ := json.Marshal(data); string(after) != string(before) {
			t.Errorf("%s changed its data to %s", c.keys, after)
		}
	}
}

func TestMistakesInExpressionsNameTheirLine(t *testing.T) {
	for keys, want := range map[string]string{
		"filter: prise > 0":                           "t.yaml:2: filter[0]: `prise > 0`: unknown name prise; did you mean price?",
		"check:\n- price > 0\n- all(lines, .qyt > 0)": `t.yaml:4: check[1]: the schema has no field qyt; did you mean "qty"?`,
		"compute:\n  a: b + 1\n  b: qty":              "t.yaml:3: compute.a: `b + 1`: unknown name b",
		"compute:\n  total: sum(lines, .price)":       "t.yaml:3: compute.total: is also read from the page",
		"compute:\n  n: len(lines)\n  m: qty / n":     "t.yaml:4: compute.m: n is computed for the page",
		"watch: {fields: [net]}":                      `"net" is not known`,
	} {
		if _, err := Parse("t.yaml", []byte("schema: "+invoice+"\n"+keys)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %s", keys, err, want)
		}
	}
}

func TestComputedFieldsHaveTypesAndRowsTheirVariables(t *testing.T) {
	task := parse(t, "schema: "+itemList+"\nwatch: {thresholds: {net: {below: 5}}}\n"+
		"compute:\n  net: price - {{rebate}}\n  low: net < 5\n  code: concat(name, qty)\n  n: qty ?? 0")
	item := task.ResultShape().Item
	for name, want := range map[string]Kind{"net": Number, "low": Boolean, "code": Text, "n": Number} {
		if got := item.Field(name).Kind; got != want || task.Shape().Item.Field(name) != nil {
			t.Errorf("%s is of kind %d, want %d, and only in the result", name, got, want)
		}
	}
	if err := task.CheckRow(Row(`{"url":"https://a.example"}`)); err == nil || !strings.Contains(err.Error(), "rebate") {
		t.Errorf("a row without the variable: %v", err)
	}
}

func TestAPartOfACrawlsRecordIsHeldOnlyToTheChecksThatItCanMeet(t *testing.T) {
	tasks, err := parse(t, "schema: "+oneItem+"\ncrawl: {follow: products, carry: [name]}\ncheck: [name != null, price > 0]").CrawlTasks()
	if err != nil {
		t.Fatal(err)
	}
	if good, bad := tasks.Record.Verify(decoded(t, `{"price":1}`), nil), tasks.Record.Verify(decoded(t, `{"price":0}`), nil); good != nil || bad == nil {
		t.Errorf("a good record: %v; a bad one: %v", good, bad)
	}
}

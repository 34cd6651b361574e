package task

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const products = `name: products
url: https://shop.example/p/{{sku}}
extract: The product
schema:
  type: object
  required: [name, price]
  properties:
    name: {type: string}
    price: {type: number, description: Now}
    code: {type: [string, null]}
    released: {type: string, format: date}
examples:
  - url: https://shop.example/p/K1
    data: {name: Kettle & <Co>, price: 24.50, code: 1.10, released: 2026-01-02}
render: never
`

func parse(t testing.TB, text string) *Task {
	t.Helper()
	task, err := Parse("t.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return task
}

func TestParseKeepsValuesAsWritten(t *testing.T) {
	task := parse(t, products)
	want := `{"name":"Kettle & <Co>","price":24.50,"code":"1.10","released":"2026-01-02"}`
	if got := string(task.Examples[0].Data); got != want || task.Render != RenderNever {
		t.Errorf("example = %s, render = %v", got, task.Render)
	}
	stored, err := json.Marshal(task)
	if err != nil {
		t.Fatal(err)
	}
	var back Task
	if err := json.Unmarshal(stored, &back); err != nil {
		t.Fatal(err)
	}
	again, _ := json.Marshal(&back)
	if string(again) != string(stored) || !reflect.DeepEqual(back.Shape(), task.Shape()) {
		t.Errorf("stored %s, read back %s", stored, again)
	}
}

func TestParseOtherSpellings(t *testing.T) {
	for name, text := range map[string]string{
		"json":  "\ufeff{\n\t\"extract\": \"a\\/\\ud83d\\ude00\",\n\t\"schema\": {\"properties\": {\"a\": {\"type\": \"string\"}, \"b\": {\"type\": \"string\"}}}}",
		"merge": "---\r\nextract: a/😀\r\nschema:\r\n  properties:\r\n    a: &s {type: string}\r\n    b: {<<: *s}\r\n---\r\n",
	} {
		task := parse(t, text)
		if task.Name != "t" || task.Extract != "a/😀" || sketch(task.Shape()) != "{a:text b:text}?" {
			t.Errorf("%s: %+v %s", name, task, sketch(task.Shape()))
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "s.json")
	if err := os.WriteFile(secret, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	change := func(old, text string) string { return strings.Replace(products, old, text, 1) }
	var wide string
	for i := range maxFields + 1 {
		wide += fmt.Sprintf("f%d: {type: string}, ", i)
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, c := range []struct{ text, want string }{
		{change("extract:", "extrct:"), `t.yaml:3: extrct: unknown key; did you mean "extract"?`},
		{change("    data:", "    date:"), `t.yaml:14: examples[0].date: unknown key; did you mean "data"?`},
		{change("never", "sometimes"), `t.yaml:15: render: must be auto, never or always`},
		{products + "scroll: lots\n", `t.yaml:16: scroll: must be true or false`},
		{products + "max_model_calls: 1.5\n", `t.yaml:16: max_model_calls: must be a whole number`},
		{products + "name: again\n", `t.yaml:16: the key "name" is already on line 1`},
		{products + "judge: nme\n", `t.yaml:16: judge[0]: "nme" is not a top-level field of the schema; did you mean "name"?`},
		{products + "---\nname: b\n", `t.yaml:16: a file holds one task`},
		{change("The product", "a: b"), `t.yaml:3: not valid YAML`},
		{change("https://shop.example/p/{{sku}}", "{{link}}"), `t.yaml:2: quote a value`},
		{change("{{sku}}", "{{sku}"), `t.yaml:2: url: a variable is written`},
		{change("https://shop.example/p/{{", "ftp://x/{{"), `t.yaml:2: url: "ftp://x/1" is not a URL`},
		{change("type: number", "type: float"), `t.yaml:9: schema.properties.price.type: value must be one of`},
		{change("type: number", "tpye: number"), `t.yaml:9: schema.properties.price.tpye: unknown keyword; did you mean "type"?`},
		{change("required:", "requierd:"), `t.yaml:6: schema.requierd: unknown keyword`},
		{change("[name, price]", "[name, prize]"), `t.yaml:6: schema.required: "prize" is not among the properties; did you mean "price"?`},
		{change("{type: string}", "{type: object}"), "t.yaml:8: schema.properties.name: an object needs `properties`"},
		{change("{type: string}", `{$ref: "#"}`), `t.yaml:4: schema: refers to itself`},
		{change("{type: string}", `{type: array, items: {$ref: "#/properties/name"}}`), `t.yaml:8: schema.properties.name: refers to itself`},
		{change("{type: string}", `{$ref: "file://`+secret+`"}`), `a schema can read no file or URL`},
		{change("{type: string}", `{$ref: "https://schemas.invalid/a.json"}`), `a schema can read no file or URL`},
		{change("24.50", "cheap"), `t.yaml:14: examples[0].data.price: does not fit the schema: got string, want number`},
		{change("2026-01-02", "2.1.2026"), `t.yaml:14: examples[0].data.released: does not fit`},
		{change("code: 1.10", "cod: x"), `t.yaml:14: examples[0].data.cod: not a field of the schema; did you mean "code"?`},
		{products + "crawl: {max_pages: 3}", "t.yaml:16: crawl: needs one of"},
		{products + "crawl:\n  follow: Each\n  carry: [prize]", `t.yaml:18: crawl.carry[0]: "prize" is not a top-level field`},
		{products + "crawl: {next: {txt: Next}}", `t.yaml:16: crawl.next.txt: unknown key; did you mean "text"?`},
		{products + "crawl:\n  follow: Each\n  examples:\n  - {url: a.example, data: {links: [{url: /p}]}}", "t.yaml:19: crawl.examples[0].data.links[0].url: does not fit"},
		{products + "watch: {key: [sku, cod]}", `t.yaml:16: watch.key[1]: "cod" is not known here; did you mean "code"?`},
		{products + "watch: {thresholds: {name: {by: 1}}}", "t.yaml:16: watch.thresholds.name: not a numeric field"},
		{products + "notify: [{channel: 'slack://x'}]", "t.yaml:16: notify[0].channel: must be a name"},
		{"schema: {name: string}", `t.yaml:1: schema: must be a JSON Schema`},
		{"{\n\"name\": \"a\",\n\"shema\": {}}", `t.yaml:3: shema: unknown key`},
		{"extract: a", "needs a `schema`"},
		{"name: a", "the task does nothing"},
		{"# nothing", "the file is empty"},
		{"- a", "this is not a task file"},
		{bomb, "a task can hold"},
		{"schema: {type: object, properties: {" + wide + "}}", "about 2000 fields"},
		{strings.Repeat("[", 500) + strings.Repeat("]", 500), "nested 64 deep"},
		{strings.Repeat(" ", maxTaskBytes+1), "at most 4 MB"},
	} {
		if _, err := Parse("t.yaml", []byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got  %v\nwant %s", err, c.want)
		}
	}
}

// sketch writes a shape briefly: ! is required, ? is nullable.
func sketch(s *Shape) string {
	text := []string{"text", "number", "integer", "boolean", "", ""}[s.Kind] + s.Format
	if s.Enum != nil {
		text += fmt.Sprint(s.Enum)
	}
	if s.Kind == List {
		text = "[" + sketch(s.Item) + "]"
	}
	if s.Kind == Object {
		var fields []string
		for _, f := range s.Fields {
			fields = append(fields, f.Name+":"+sketch(f))
		}
		text = "{" + strings.Join(fields, " ") + "}"
	}
	if s.Nullable {
		text += "?"
	}
	if s.Required {
		text += "!"
	}
	return text
}

func TestShape(t *testing.T) {
	for schema, want := range map[string]string{
		`{type: object, required: [z], properties: {z: {type: integer}, "a/b c.d": {type: string, format: url}, m: {}}}`:                                   "{z:integer! a/b c.d:texturl m:text?}",
		`{type: array, items: {anyOf: [{$ref: "#/$defs/p"}, {type: "null"}]}, $defs: {p: {type: object, required: [a], properties: {a: {type: number}}}}}`: "[{a:number!}?]",
		`{type: object, properties: {a: {$ref: "#/$defs/p"}, b: {$ref: "#/$defs/p"}}, $defs: {p: {type: boolean}}}`:                                        "{a:boolean b:boolean}",
		`{allOf: [{type: object, properties: {b: {type: string}}}, {required: [a], properties: {a: {enum: [1, 2, null]}}}]}`:                               "{b:text a:integer[1 2]?!}",
		`{type: object, properties: {a: {oneOf: [{const: x}, {const: y}]}, b: {anyOf: [{const: x}, {type: string}]}}}`:                                     "{a:text[x y] b:text}",
		`{$schema: "http://json-schema.org/draft-07/schema#", type: array, items: {type: [integer, number]}}`:                                              "[number]",
		`{type: array}`: "[text?]",
	} {
		if got := sketch(parse(t, "schema: "+schema).Shape()); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", schema, got, want)
		}
	}
}

func TestValidate(t *testing.T) {
	task := parse(t, `schema: {type: array, items: {type: object, required: [link], properties: {link: {type: string, format: uri}, at: {format: date-time}}}}`)
	for data, want := range map[string]string{
		`[{"link": "https://a.example/100% é", "at": "2026-01-02T03:04:05"}]`: "<nil>",
		`[{"link": "https://a.example"}, {"link": "/b"}]`:                     "[1].link: '/b' is not valid uri: must be an absolute URL",
		`[{}]`: "[0]: missing property 'link'",
	} {
		v, _ := jsonschema.UnmarshalJSON(strings.NewReader(data))
		if got := fmt.Sprint(task.Validate(v)); got != want {
			t.Errorf("%s: got %s, want %s", data, got, want)
		}
	}
}

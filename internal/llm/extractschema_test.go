package llm

import (
	"regexp"
	"testing"

	"github.com/rote/rote/task"
)

func TestDescribe(t *testing.T) {
	for schema, want := range map[string]string{
		`{type: object, properties: {
			name: {type: string, title: Trade name, description: "On the\n box.", pattern: "^[A-Z]", minLength: 2, maxLength: 473},
			state: {enum: [new, used]},
			offers: {type: array, title: Offers, items: {type: object, properties: {price: {type: number, minimum: 0, maximum: 9.5}}}},
			links: {type: array, items: {type: string, format: uri, description: Manuals}},
			code: {anyOf: [{type: string, maxLength: 3}, {type: string, minLength: 9}]}}}`: "" +
			"- name (string, matches /^[A-Z]/, at least 2 characters, at most 473 characters): Trade name. On the box.\n" +
			"- state (string, one of \"new\" | \"used\")\n" +
			"- offers (list of object): Offers\n" +
			"- offers[].price (number, at least 0, at most 9.5)\n" +
			"- links (list of string, format uri): Manuals\n" +
			"- code (string)\n",
		`{type: array, items: {type: object, properties: {n: {enum: [1, 2]}}}}`: "- data (list of object)\n- data[].n (integer, one of 1 | 2)\n",
	} {
		parsed, err := task.Parse("t.yaml", []byte("name: t\nextract: The product\nschema: "+regexp.MustCompile(`\n\t+`).ReplaceAllString(schema, " ")))
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(parsed.Shape()); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		if sent := new(schemaWriter).reply(parsed.Shape()); regexp.MustCompile(`"(pattern|format|title|m(in|ax)\w+)":`).Match(sent) {
			t.Errorf("not every provider takes %s", sent)
		}
	}
}

package task

import (
	"strings"
	"testing"
)

func TestMistakesInPinsNameTheirLine(t *testing.T) {
	for pins, want := range map[string]string{
		"totl: b":                                 `t.yaml:3: pins.totl: not a field of the schema; did you mean "total"?`,
		"total: #sum":                             "t.yaml:3: pins.total: is empty; in YAML",
		"total: 'div..sum'":                       "t.yaml:3: pins.total.css: `div..sum` is no CSS selector",
		"total:\n    css: b\n    regex: '('":      "t.yaml:5: pins.total.regex: error parsing",
		"total: '//b['":                           "is no XPath",
		"total: '$.a['":                           "is no JSON path",
		"total: {regex: '<b>(.*)</b>'}":           "which has no tags",
		"total: {css: b, atr: x}":                 `did you mean "attr"?`,
		"total: {css: b, values: {free: none}}":   "must be of the field's type, number",
		"total: {css: b, date_order: dmy}":        "is for a field with `format: date`",
		"lines: li":                               "needs `fields`",
		"lines: {json: $.l, fields: {qty: qty}}":  "a JSON path starts with $",
		"lines:\n    css: li\n    fields: {x: b}": "t.yaml:5: pins.lines.fields.x: not a field",
	} {
		if _, err := Parse("t.yaml", []byte("schema: "+invoice+"\npins:\n  "+pins)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %s", pins, err, want)
		}
	}
}

func TestAPlainPinIsKnownByItsStart(t *testing.T) {
	for word, want := range map[string]string{
		".price": "css", "a:not(.b)": "css", "> td": "css", "$.a": "json", "//a": "xpath", "./td[1]": "xpath", "@href": "xpath",
		"(//a)[1]": "xpath", "normalize-space(//h1)": "xpath", "following-sibling::dd": "xpath", ".//b": "xpath",
	} {
		var pin Pin
		if err := pin.UnmarshalJSON(quote(word)); err != nil || !strings.HasPrefix(pin.source().String(), want) {
			t.Errorf("%s is %s, %v; want %s", word, pin.source(), err, want)
		}
	}
}

func TestUnpinnedLeavesTheOtherFields(t *testing.T) {
	task := parse(t, "schema: "+invoice+"\npins: {total: b, lines: {css: li, fields: {price: i, qty: u}}}\n"+
		"examples: [{url: 'https://a.example', data: {total: 1, lines: [{name: a, qty: 2}]}}]")
	rest, err := task.Unpinned()
	if err != nil {
		t.Fatal(err)
	}
	if names, data := strings.Join(rest.Shape().allNames(), " "), string(rest.Examples[0].Data); names != "lines name" || strings.TrimSpace(data) != `{"lines":[{"name":"a"}]}` {
		t.Errorf("the rest is %s, with the example %s", names, data)
	}
	if rest, err := parse(t, "schema: "+itemList+"\npins: {records: {css: li, fields: {name: b, price: i, qty: u}}}").Unpinned(); rest != nil || err != nil {
		t.Errorf("with every field pinned, the rest is %v, %v", rest, err)
	}
}

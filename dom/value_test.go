package dom_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rote/rote/dom"
)

// valuesOf lists each value of a data page that holds no other, with its path and kind.
func valuesOf(p *dom.Page) string {
	var lines []string
	for n := range p.Root().All() {
		if !n.IsText() && (n.Size() == 1 || n.Kind() != dom.Object && n.Kind() != dom.List) {
			lines = append(lines, fmt.Sprintf("%s %s %q", n.Path(), n.Kind(), n.Value()))
		}
	}
	return strings.Join(lines, "; ")
}

func storedAndLoaded(t *testing.T, p *dom.Page) *dom.Page {
	t.Helper()
	stored, err := json.Marshal(p)
	loaded := &dom.Page{}
	if err = errors.Join(err, json.Unmarshal(stored, loaded)); err != nil {
		t.Fatal(err)
	}
	return loaded
}

var jsonValues = map[string]string{
	`{"a":null,"b":"","c":[],"d":{},"e":false}`: `a null ""; b string ""; c list ""; d object ""; e boolean "false"`,
	`{"n":12345678901234567890123,"x":1.5e-7}`:  `n number "12345678901234567890123"; x number "1.5e-7"`,
	`{"s":" a\n\n b\t\u00e8 "}`:                 `s string " a\n\n b\tè "`,
	`{"script":"1","Script":"2","#text":"3","":"4","a.b":"5"}`: `script string "1"; Script string "2"; ["#text"] string "3"; ` +
		`[""] string "4"; ["a.b"] string "5"`,
	`[[1,2],[3]]`:                    `[0][0] number "1"; [0][1] number "2"; [1][0] number "3"`,
	`"just this"`:                    `$ string "just this"`,
	"{\"a\":1}\n{\"a\":2}\n":         `[0].a number "1"; [1].a number "2"`,
	")]}',\n{\"a\":1}":               `a number "1"`,
	"/**/ jQuery12_3({\"a\":[1]});":  `a[0] number "1"`,
	"\ufeffwhile(1);[{\"a\":\"b\"}]": `[0].a string "b"`,
}

func TestJSONLosesNothing(t *testing.T) {
	for text, want := range jsonValues {
		p, err := dom.ParseJSON("https://api.example/", text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for _, p := range []*dom.Page{p, storedAndLoaded(t, p)} {
			if got := valuesOf(p); got != want || p.Format() != dom.JSON || len(p.ScriptShapes()) > 0 {
				t.Errorf("%s:\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

var xmlValues = map[string]string{
	`<?xml version="1.1" encoding="latin1"?><a xmlns="u" xmlns:m="v"><t>x</t><m:t Id="1">y</m:t></a>`: `a.t string "x"; ` +
		`a.m:t string "y"; a.m:t.@Id string "1"`,
	"<a>\n <b><![CDATA[1 < 2]]> &amp; R&D&nbsp;x</b>\n <b/><c xsi:nil='true'/></a>": `a.b[0] string "1 < 2 & R&D\u00a0x"; ` +
		`a.b[1] string ""; a.c null ""`,
	`<p>One <b>two</b>, three</p>`:                        `p string "One two, three"; p.b string "two"`,
	`<!DOCTYPE a [<!ENTITY e "expanded">]><a>&e; too</a>`: `a string "&e; too"`,
}

func TestXMLGivesTheSameKindOfTree(t *testing.T) {
	for text, want := range xmlValues {
		p, err := dom.ParseXML("https://api.example/", text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for _, p := range []*dom.Page{p, storedAndLoaded(t, p)} {
			if got := valuesOf(p); got != want || p.Format() != dom.XML {
				t.Errorf("%s:\n got %s\nwant %s", text, got, want)
			}
		}
	}
}

func TestDamagedOrOversizedDataIsRefused(t *testing.T) {
	nested := func(open, end string, n int) string { return strings.Repeat(open, n) + strings.Repeat(end, n) }
	for text, want := range map[string]string{
		`{"a":[1,2`: "breaks off", `{"a":1,}`: "at byte 8", ``: "empty", `<a><b>1</b>`: "inside <a>", `<a></b>`: "closes no open",
		nested("[", "]", 250): "nesting", nested("[", "]", 20000): "nesting", nested("<a>", "</a>", 250): "nesting",
		"[" + strings.Repeat("0,", dom.MaxDataValues) + "0]": "number of values",
	} {
		parse := dom.ParseJSON
		if strings.HasPrefix(text, "<") {
			parse = dom.ParseXML
		}
		if _, err := parse("", text); err == nil || !strings.Contains(err.Error(), want) ||
			errors.Is(err, dom.ErrTooLarge) != (len(text) > 100) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestTheViewOfDataHoldsValuesWhole(t *testing.T) {
	long := strings.Repeat("word ", 200)
	p, err := dom.ParseJSON("", `{"meta":{"next":null},"rows":[{"id":"7","tags":["a","b"]},{"id":8,"a b":"x\ny"}],"t":"`+long+`"}`)
	if err != nil {
		t.Fatal(err)
	}
	want := "meta:\n  next: null\nrows:\n  - {id: \"7\", tags: [\"a\", \"b\"]}\n  - {id: 8, \"a b\": \"x\\ny\"}\nt: \"" + long + `"`
	if got := dom.JoinLines(p.View(dom.ViewOptions{})); got != want {
		t.Errorf("got\n%s", got)
	}
}

func fuzzData(f *testing.F, seeds map[string]string, parse func(url, text string) (*dom.Page, error)) {
	for text := range seeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parse("https://api.example/", strings.ToValidUTF8(text, ""))
		if err != nil {
			return
		}
		view := dom.JoinLines(p.View(dom.ViewOptions{}))
		if loaded := storedAndLoaded(t, p); valuesOf(loaded) != valuesOf(p) || dom.JoinLines(loaded.View(dom.ViewOptions{})) != view {
			t.Errorf("stored, %s became %s", valuesOf(p), valuesOf(loaded))
		}
	})
}

func FuzzParseJSON(f *testing.F) { fuzzData(f, jsonValues, dom.ParseJSON) }

func FuzzParseXML(f *testing.F) { fuzzData(f, xmlValues, dom.ParseXML) }

func TestPathsFindValues(t *testing.T) {
	data, _ := dom.ParseJSON("", `{"r":[{"id":1},{"id":2,"k":"b"}],"a.b":{"$ref":3,"@id":4}}`)
	feed, _ := dom.ParseXML("", `<f><l rel="self" href="1"/><l rel="next" href="2"/></f>`)
	for text, want := range map[string]string{
		"r[*].id": "12", "$.r[-1].id": "2", "r[0].id": "1", "r[k=b].id": "2", `["a.b"].*`: "34", `["a.b"].@id`: "4", "r.id": "",
		"f.l[@rel=next].@href": "2", "f.l[0].@href": "1", "f.l.@href": "12",
	} {
		path, err := dom.ParsePath(text)
		got := ""
		for _, n := range append(path.Find(data.Root()), path.Find(feed.Root())...) {
			got += n.Value()
		}
		if got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzParsePath(f *testing.F) {
	f.Add(`r[*].a["b"][k="v"][-1].*`)
	page, _ := dom.ParseJSON("", `{"r":[{"a":{"b":[{"k":"v"}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		path, _ := dom.ParsePath(text)
		for _, n := range path.Find(page.Root()) {
			if again, err := dom.ParsePath(n.Path()); err != nil || again.Find(page.Root())[0] != n {
				t.Errorf("%s does not lead back to its node: %v", n.Path(), err)
			}
		}
	})
}

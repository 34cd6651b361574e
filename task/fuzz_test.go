package task

import (
	"bytes"
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

// FuzzParse holds that any text is either refused by name, or is a task that workers read back as it was stored.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		products,
		politeTask + "rate: 1/10s\nheaders: {A: '{{secret.a}}'}\nhosts: {'*.a.example': {locale: de, proxy: 'http://u:p@h'}}",
		politeTask + "crawl: {sitemap: true}\nwatch:",
		"url: https://a.example/{{id}}\nkey: id\nsteps:\n- {fill: {role: textbox, name: A}, value: '{{a}}'}\n- {act: Save, commit: true, expect: {text: ok}}",
		`{"schema": {"type": "array", "items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"type": ["string", "null"], "enum": ["x", null]}}}}`,
		"a: &a {b: *a}\n<<: *a",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		parsed, err := Parse("t.yaml", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t.yaml:") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		stored, err := json.Marshal(parsed)
		if err != nil {
			t.Fatal(err)
		}
		var back Task
		if err := json.Unmarshal(stored, &back); err != nil {
			t.Fatalf("%s: %v", stored, err)
		}
		if again, _ := json.Marshal(&back); !bytes.Equal(stored, again) {
			t.Fatalf("stored as %s, and then as %s", stored, again)
		}
	})
}

// FuzzFillURL holds that a row's value cannot lead a URL to another host.
func FuzzFillURL(f *testing.F) {
	for _, seed := range []string{"K1", "a b/../c?d#e", "@other.example", "%2F%zz", "{{v}}", "\x00é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		row, err := NewRow(map[string]string{"v": value})
		if err != nil {
			return
		}
		for _, template := range []string{"https://shop.example/p/{{v}}", "https://shop.example/?q={{v}}&n=1"} {
			filled, err := row.FillURL(template)
			if err != nil {
				continue
			}
			u, err := url.Parse(filled)
			if err != nil || u.Host != "shop.example" || Host(filled) != u.Host || strings.Contains(template, "n=1") && u.Query().Get("n") != "1" {
				t.Fatalf("%q in %s gives %s: %v", value, template, filled, err)
			}
		}
	})
}

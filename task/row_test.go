package task

import (
	"strings"
	"testing"
)

func TestPageURL(t *testing.T) {
	for _, c := range []struct{ template, row, want string }{
		{"", `{"url": " https://a.example/x y?q=%2F#f "}`, "https://a.example/x%20y?q=%2F#f"},
		{"", `{"URL": "www.a.example/x"}`, "https://www.a.example/x"},
		{"https://a.example/p/{{ sku }}?q={{sku}}#{{sku}}", `{"sku": "a/b &?#é"}`,
			"https://a.example/p/a%2Fb%20&%3F%23%C3%A9?q=a%2Fb+%26%3F%23%C3%A9#a%2Fb%20&%3F%23%C3%A9"},
		{"https://a.example/{{id}}?x={{none}}", `{"id": 12345678901234567890, "none": null}`, "https://a.example/12345678901234567890?x="},
		{"https://{{shop}}.example/{{item.ids.1}}", `{"shop": "b", "item": {"ids": [4, 5]}}`, "https://b.example/5"},
		{"{{site}}/about/{{company_name}}", `{"site": "http://a.example/", "Company Name": "{{site}}"}`, "http://a.example/about/%7B%7Bsite%7D%7D"},
		{"https://a.example{{path}}", `{"path": "/x/y?z=1"}`, "https://a.example/x/y?z=1"},
		{"http://localhost:{{port}}/", `{"port": 8080}`, "http://localhost:8080/"},
	} {
		if err := checkURLTemplate(c.template); err != nil {
			t.Errorf("%s: %v", c.template, err)
		}
		if got, err := (&Task{URL: c.template}).PageURL(Row(c.row)); got != c.want {
			t.Errorf("%s with %s = %s, %v; want %s", c.template, c.row, got, err, c.want)
		}
	}
}

func TestPageURLRefuses(t *testing.T) {
	for _, c := range []struct{ template, row, want string }{
		{"", `{"ulr": "x"}`, `the row has no "url"; did you mean "ulr"?`},
		{"", `{"URL": "https://a.example", "Url": "https://b.example"}`, `the row has no "url"`},
		{"", `{"url": ""}`, "is empty"},
		{"", `{"url": "not a url"}`, "is not a URL"},
		{"", `{"url": "file:///etc/hosts"}`, "is not a URL"},
		{"", `{"url": "http://a.example:99999"}`, "not a port"},
		{"", `{"url": "https://me:hunter2@a.example"}`, "user name or password"},
		{"https://{{s}}.example/", `{"s": "b.example/x?"}`, "part of the host"},
		{"https://a.example{{p}}", `{"p": ".b.example"}`, "must be a path"},
		{"https://a.example/p/{{p}}", `{"p": ".."}`, "another path"},
	} {
		_, err := (&Task{URL: c.template}).PageURL(Row(c.row))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s with %s: got %v, want %s", c.template, c.row, err, c.want)
		}
	}
}

func TestRow(t *testing.T) {
	row, err := ParseRow([]byte(`{ "b": 1.50, "a": "<é>" }`))
	if got := string(row.With("b", []byte(`[1]`))); err != nil || string(row) != `{"b":1.50,"a":"<é>"}` || got != `{"a":"<é>","b":[1]}` {
		t.Errorf("row = %s, with b = %s, %v", row, got, err)
	}
	if got, err := row.Fill("{{{a}}} {{}} {{b}}"); got != "{<é>} {{}} 1.50" {
		t.Errorf("Fill = %q, %v", got, err)
	}
	for _, bad := range []string{"", "[1]", `{"a":1} x`, "{\"a\":\"\xff\"}", `{"a":"` + strings.Repeat("x", MaxRowBytes) + `"}`} {
		if _, err := ParseRow([]byte(bad)); err == nil {
			t.Errorf("ParseRow(%.20q) passed", bad)
		}
	}
}

func BenchmarkPageURL(b *testing.B) {
	task, row := &Task{}, Row(`{"url":"https://shop.example/p/K1?n=12345"}`)
	for b.Loop() {
		if _, err := task.PageURL(row); err != nil {
			b.Fatal(err)
		}
	}
}

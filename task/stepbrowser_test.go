package task

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestASelectorOrKeyThatCannotWorkIsRefusedWithItsLine(t *testing.T) {
	const start = "url: https://erp.example/\nrepeatable: true\nsteps:\n- click: Open\n- "
	for step, want := range map[string]string{
		`press: Control+Entr`:                                         `did you mean "Control+Enter"?`,
		`press: hello there`:                                          "use `type` for a text",
		"click:\n    css: //a":                                        "t.yaml:6: steps[1].click.css: `//a` is no CSS",
		`{press: Enter, on: {css: "#1"}}`:                             "steps[1].on.css",
		`{drag: A, to: {css: "a >"}}`:                                 "steps[1].to.css",
		`wait: {css: "a:contains({{x}})"}`:                            "steps[1].wait.css",
		`{click: A, expect: {css: "[a=1]"}}`:                          "steps[1].expect.css",
		`{repeat: [click: A], until: {css: "a)"}}`:                    "steps[1].until.css",
		`{if: A, click: A, else: [{if: {css: "a,"}, click: B}]}`:      "steps[1].else[0].if.css",
		`{for_each_match: A, next: {css: text=B}, steps: [click: A]}`: "steps[1].next.css",
		"click: A\nlogin: {name: a, url: 'https://a.example/', check: A, steps: [press: Entr]}": "t.yaml:6: login.steps[0]",

		`press: ctrl + esc`: "",
		`press: Control++`:  "",
		`press: "{{key}}"`:  "",
		`click: {css: "#{{id}} > tr:has(> [data-id={{id}}]) :is(a, b).{{kind}}"}`: "",
	} {
		_, err := Parse("t.yaml", []byte(start+step))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", step, err, want)
		}
	}
}

func TestAStoredTaskLoadsWithASelectorOrKeyThatCannotWork(t *testing.T) {
	const stored = `{"name": "t", "repeatable": true, "steps": [{"if": "Rare", "click": {"css": "a >"}}, {"press": "Entr"}]}`
	if err := json.Unmarshal([]byte(stored), new(Task)); err != nil {
		t.Error(err)
	}
}

package record

import (
	"strings"
	"testing"
)

const flow = `{"title": "Add", "steps": [
	{"type": "setViewport", "width": 800, "height": 600},
	{"type": "navigate", "url": "https://erp.example/login", "assertedEvents": [{"type": "navigation", "url": "https://erp.example/login"}]},
	{"type": "click", "selectors": [["aria/User"], ["#u"]], "offsetX": 1, "offsetY": 1},
	{"type": "change", "value": "robot", "selectors": [["aria/User"], ["#u"]]},
	{"type": "keyDown", "key": "Tab"}, {"type": "keyUp", "key": "Tab"},
	{"type": "change", "value": "open-sesame", "selectors": [["#f2"], ["xpath///*[@id=\"f2\"]"]]},
	{"type": "keyDown", "key": "Enter", "assertedEvents": [{"type": "navigation", "url": "https://erp.example/home"}]},
	{"type": "keyUp", "key": "Enter"},
	{"type": "click", "selectors": [["aria/Add supplier", "aria/[role=\"generic\"]"], ["nav span"]],
		"assertedEvents": [{"type": "navigation", "url": "https://erp.example/new"}]},
	{"type": "change", "value": "S", "selectors": [["aria/VAT *[role=\"textbox\"]"], ["#mui-4417"]]},
	{"type": "keyDown", "key": "Shift"}, {"type": "keyUp", "key": "Shift"},
	{"type": "change", "value": "SE456", "selectors": [["aria/VAT *[role=\"textbox\"]"], ["#mui-4417"]]},
	{"type": "click", "selectors": ["aria/City", "form > select"]},
	{"type": "change", "value": "Oslo", "selectors": ["aria/City", "form > select"]},
	{"type": "click", "selectors": ["aria/City", "form > select"]},
	{"type": "waitForExpression", "expression": "window.ready"},
	{"type": "click", "selectors": [["aria/Save"], ["form > button"], ["text/Save"]],
		"assertedEvents": [{"type": "navigation", "url": "https://erp.example/suppliers/81"}]},
	{"type": "click", "selectors": [["aria/Log out"]]}]}`

func TestChromesRecordingIsImported(t *testing.T) {
	r, err := Import([]byte(flow), options(acme, birch))
	if err != nil {
		t.Fatal(err)
	}
	wantSteps(t, r, `
		- click: {name: Add supplier}
		- {fill: {label: VAT}, value: "{{vat}}"}
		- {select: {label: City}, value: "{{city}}"}
		- click: {role: button, name: Save}
		commit: true
		expect: {url: /suppliers/}`)
	want(t, r, "url: https://erp.example/home\nlogin:", `{fill: {css: '#f2'}, value: "{{secret.erp-password}}"}`, "!sesame",
		"(waitForExpression) has no equal", "only taken to be a commit", "delete it")
	if r.Row != 1 || r.Sending != MaybeSent {
		t.Errorf("row %d is %v", r.Row, r.Sending)
	}
}

func TestABadRecordingSaysWhatIsWrong(t *testing.T) {
	const begin = `{"steps": [{"type": "navigate", "url": "https://erp.example/"}`
	for text, words := range map[string]string{
		"{\n\"steps\": [sesame":           "line 2 is not valid JSON",
		`[1]`:                             "no list of `steps`",
		`{"steps": [{"type": "scroll"}]}`: "no `navigate` step",
		begin + `, 7]}`:                   "step 2 has no `type`",
		begin + `, {"type": "click"}]}`:   "step 2 (click) has no `selectors`",
		begin + `, {"type": "change", "selectors": ["a"]}]}`:             "has no `value`",
		begin + `, {"type": "change", "value": 1, "selectors": ["a"]}]}`: "`value` has the wrong kind",
		begin + `]}`: "nothing was recorded",
		begin + strings.Repeat(`, {"type": "scroll"}`, maxImportSteps) + `]}`: "at most 5000 steps",
		strings.Repeat(" ", MaxImportBytes+1):                                 "at most 8 MB",
	} {
		if _, err := Import([]byte(text), options()); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.80s gives %v, want %q", text, err, words)
		}
	}
}

package task_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rote/rote/task"
)

func parseSteps(steps string) (*task.Task, error) {
	return task.Parse("task.yaml", []byte("url: https://erp.example/\nsteps:\n"+steps))
}

func TestAMistakeInTheFlowIsReportedWithItsLine(t *testing.T) {
	const commit = "- click: Save\n  commit: true\n"
	for steps, want := range map[string]string{
		"- click: A\n  else: [{click: B}]":                                         ":4: steps[0].else: needs an `if`",
		"- if: A\n  click: A\n  else:\n  - fill: B":                                ":6: steps[0].else[0]: `fill` needs `value`",
		"- first_of:\n  - click: A":                                                ":4: steps[0].first_of[0]: needs an `if`",
		commit + "- first_of: [{if: A}]":                                           ":5: steps[1].first_of: tells what became of the commit",
		commit + "  first_of:\n  - {if: A, skip: B}":                               ":6: steps[0].first_of[0]: needs `means: saved`",
		commit + "  first_of:\n  - {if: {url: A}, means: refused}":                 "must be only a text",
		"- {click: A, first_of: [{if: A, means: saved}]}":                          "needs `commit: true`",
		"- repeat: [{click: A}]":                                                   "`repeat` needs `until`",
		"- {for_each_match: A, steps: [{for_each_match: B, steps: [{click: C}]}]}": "give this one another",
		"- click: {name: A, of: order}":                                            "no `for_each_match` around this step",
		"- read: A\n  as: a\n  pattern: '('":                                       ":5: steps[0].pattern",
		"- click: A\n  if: {test: a = 1}":                                          ":4: steps[0].if.test",
		"- click: A\n  if: amount > 100":                                           `write {test: "amount > 100"}`,
		"- {compute: upper(secret.pin), as: a}":                                    "a secret can only be typed",
		"- {compute: '{{secret.pin}}', as: a}":                                     "a secret can only be typed",
		"- {click: A, if: {test: '$env[\"totp.a\"] > 5'}}":                         "a secret can only be typed",
		"- {click: A, if: A, else: [{skip: '{{secret.pin}}'}]}":                    "a secret can only be typed",
		"- {click: A, if: A, else: [{fill: B, value: '{{secret.pin}}'}]}":          "",
		"- click: A\n- for_each: lines":                                            ":4: steps[1]: `for_each` needs `steps`",
		"- click: A\n- for_each_match: A":                                          ":4: steps[1]: `for_each_match` needs `steps`",
		"- click: A\n  until: B":                                                   ":4: steps[0].until: has no meaning",
		"- click: A\n  next: B":                                                    ":4: steps[0].next: has no meaning",
		"- repeat: [{click: A}]\n  until: B\n  limit: 20000":                       ":5: steps[0].limit",
		"- repeat: [{click: A}]\n  until: {test: 'n >'}":                           ":4: steps[0].until.test",
		"- click: A\n- compute: trim(a)":                                           ":4: steps[1]: `compute` needs `as`",
		"- as: b\n  compute: trimm(a)":                                             ":4: steps[0].compute",
		"- for_each_match: A\n  steps: [{click: B}]\n  reopen:\n  - clik: C":       ":6: steps[0].reopen[0].clik: unknown key",
		"- for_each_match: A\n  steps: [{click: B}]\n  next: {role: buton}":        ":5: steps[0].next.role",
		"- click: A\n- {skip: A, fail: B}":                                         ":4: steps[1]: has both",
		"- if: A\n  click: A\n  else:\n  - {fill: B, value: '{{name}'}":            ":6: steps[0].else[0]: a variable is written as",
		"- first_of:\n  - {if: '{{name} was added'}":                               ":4: steps[0].first_of[0]: a variable is written as",
		"- {fill: A, value: '{\"a\": {\"b\": {{n}}}}'}":                            "",
		"- {click: A, if: Home > Orders}":                                          "",
		"- {for_each_match: A, as: order, steps: [{click: {of: order}}]}":          "",
		commit + "  first_of: [{if: Sure, click: 'Yes', commit: true}]":            "",
	} {
		if _, err := parseSteps(steps); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", steps, err, want)
		}
	}
}

func TestARowIsHeldAgainstExpressionsAndAllBranches(t *testing.T) {
	for _, c := range []struct{ steps, row, want string }{
		{`- {click: A, if: {test: amount > 5}}`, `{"Amount":"7"}`, ""},
		{`- {click: A, if: {test: amuont > 5}}`, `{"amount":"7"}`, `did you mean "amount"`},
		{`- {click: A, if: {test: amount > 5}}`, `{"amount":"1,234"}`, "1,234"},
		{`- {click: A, if: A, else: [{click: "{{b}}"}]}`, `{}`, `no "b"`},
		{`- {compute: trim(a), as: a}`, `{}`, `no "a"`},
		{`- {compute: offer.prise, as: a}`, `{"offer":{"price":1}}`, `did you mean "price"`},
		{`- {compute: offer.unit_price * 2, as: a}`, `{"offer":{"Unit Price":1}}`, ""},
		{"- {if: {test: a == 'n/a'}, skip: None}\n- {compute: a * 2, as: b}", `{"a":"n/a"}`, ""},
		{`- {repeat: [{read: A, as: n}], until: {test: n > 1}}`, `{}`, ""},
		{"- {for_each_match: A, steps: [{read: '{{item.B}}', as: n}]}\n- {compute: len(n), as: m}", `{}`, ""},
	} {
		parsed, err := parseSteps(c.steps)
		if err != nil {
			t.Fatal(err)
		}
		if err := parsed.CheckRow(task.Row(c.row)); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.steps, c.row, err, c.want)
		}
	}
}

// Rows that differ only in a column that is missing here would be taken for the same.
func TestColumnsInExpressionsCountAsUsed(t *testing.T) {
	parsed, err := parseSteps(`- {compute: trim(name), as: name}
- {compute: "sum(rows, .qty)", as: total}
- {fill: A, value: "{{total}}", if: {test: price > 1}}
group_by: id`)
	if err != nil {
		t.Fatal(err)
	}
	if got := slices.Sorted(slices.Values(parsed.Variables())); !slices.Equal(got, []string{"id", "name", "price", "qty"}) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyItsOwnBranchFollowsAStep(t *testing.T) {
	parsed, err := parseSteps(`- {if: x, steps: [{press: A}, {press: B}], else: [{press: C}]}
- {press: D, commit: true, first_of: [{if: x, means: saved, press: E}, {if: z, means: refused, press: F}]}
- {until: x, repeat: [{press: G}, {press: H}]}`)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"A": "BDEFGH", "B": "DEFGH", "C": "DEFGH", "D": "EGH", "E": "GH", "F": "GH", "G": "HGH", "H": "GH"}
	for s := range task.AllSteps(parsed.Steps) {
		after, _ := task.Following(parsed.Steps, s)
		got := ""
		for _, later := range after {
			got += later.Press
		}
		if s.Press != "" && got != want[s.Press] {
			t.Errorf("after %s: got %s, want %s", s.Press, got, want[s.Press])
		}
	}
}

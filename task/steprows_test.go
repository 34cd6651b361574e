package task_test

import (
	"strings"
	"testing"

	"github.com/rote/rote/task"
)

func TestARowThatWouldNeedAGuessIsRefused(t *testing.T) {
	const (
		asks    = `steps: [{click: Post, if: {value: "{{v}}"}}]`
		ticks   = `steps: [{check: VIP, value: "{{v}}"}]`
		grouped = "group_by: id\n" + `steps: [{fill: A, value: "{{v}}"}, {for_each: rows, steps: [{fill: B, value: "{{item.w}}"}]}]`
	)
	for _, c := range []struct{ task, row, want string }{
		{asks, `{"v":"n/a"}`, `{{v}} is "n/a", which is neither yes nor no`},
		{asks, `{"v":"Nej"}`, ""},
		{asks, `{"v":3}`, ""},
		{`steps: [{fill: Mail, value: "{{v}}", if: {value: "{{v}}"}}]`, `{"v":"a@b.example"}`, ""},
		{`steps: [{click: Post, if: {value: "{{v}}", is: "", not: true}}]`, `{"v":"n/a"}`, ""},
		{ticks, `{"v":"maybe"}`, "neither yes nor no"},
		{ticks, `{"v":true}`, ""},
		{grouped, `{"id":1,"v":"EUR","rows":[{"v":"EUR","w":1},{"v":"USD","w":2}]}`, `disagree in v: "EUR" and "USD"`},
		{grouped, `{"id":1,"v":"","rows":[{"v":"","w":1},{"v":"USD","w":2}]}`, "disagree"},
		{grouped, `{"id":1,"v":"EUR","rows":[{"v":"EUR","w":1},{"v":"","w":2},{"v":"EUR ","w":3}]}`, ""},
	} {
		parsed, err := task.Parse("task.yaml", []byte("url: https://erp.example/\n"+c.task))
		if err != nil {
			t.Fatal(err)
		}
		if err := parsed.CheckRow(task.Row(c.row)); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.task, c.row, err, c.want)
		}
	}
}

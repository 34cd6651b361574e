package extractjob

import (
	"testing"

	"github.com/rote/rote/task"
)

func TestOnlyAValueThatIsSteadyWithoutScriptsIsBlamedOnThem(t *testing.T) {
	for loads, want := range map[[3]string]bool{
		{`{"price":5}`, `{"price":3}`, `{"price":5}`}:                                     true,
		{`{"stock":9}`, `{"stock":8}`, `{"stock":7}`}:                                     false,
		{`{}`, `{"rating":4}`, `{}`}:                                                      true,
		{`[{"price":5,"stock":9}]`, `[{"price":3,"stock":8}]`, `[{"price":5,"stock":7}]`}: true,
		{`[1]`, `[1,2]`, `[1]`}:                                                           true,
		{`[1]`, `[1,2]`, `[1,2,3]`}:                                                       false,
	} {
		if got := staysApart(decode([]byte(loads[0])), decode([]byte(loads[2])), decode([]byte(loads[1]))); got != want {
			t.Errorf("%s: got %t", loads, got)
		}
	}
}

func TestAGapInAnyRecordOfAListIsSeen(t *testing.T) {
	shape := &task.Shape{Item: &task.Shape{Fields: []*task.Shape{{Name: "name"}, {Name: "rating"}}}}
	for data, want := range map[string]string{
		`[{"name":"a","rating":4}]`:                            "",
		`[{"name":"a","rating":4},{"name":"b"}]`:               "rating",
		`[{"name":"a","rating":4},{"name":"b","rating":null}]`: "rating",
	} {
		if got := firstGap(shape, decode([]byte(data))); got != want {
			t.Errorf("%s: got %q", data, got)
		}
	}
}

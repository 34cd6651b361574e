package app

import (
	"testing"

	"github.com/rote/rote/task"
)

func TestAnEarlierCorrectionBringsBackNoOldValue(t *testing.T) {
	for _, c := range []struct {
		said, was string
		replayed  bool
		want      string
	}{
		{`{"price":24.5,"brand":null}`, `{"name":"A","price":26,"brand":null}`, true, `{"brand":null,"price":26}`},
		{`{"name":"A","price":7777}`, `{"name":"A","price":26}`, false, `{"name":"A"}`},
		{`[{"name":"A"},{"name":"B"}]`, `[{"name":"C","price":1},{"name":"D","price":2}]`, true, `[{"name":"C"},{"name":"D"}]`},
	} {
		if got := encoded(stillTrue(decoded([]byte(c.said)), decoded([]byte(c.was)), false, c.replayed)); string(got) != c.want {
			t.Errorf("%s, since read as %s, leaves %s", c.said, c.was, got)
		}
	}
}

func TestAValueThatIsDeletedFromATypedListIsNotTaught(t *testing.T) {
	shape := &task.Shape{Item: &task.Shape{Fields: []*task.Shape{{Name: "name"}, {Name: "price"}}}}
	typed := decoded([]byte(`[{"name":"A"},{"name":"B","price":8}]`))
	fillRecords(shape, typed)
	changed, _ := touched(decoded([]byte(`[{"name":"A","price":5},{"name":"B","price":7}]`)), typed, false)
	if got := encoded(changed); string(got) != `[{"price":null},{"price":8}]` {
		t.Errorf("it teaches %s", got)
	}
}

package pagekey

import (
	"strconv"
	"testing"

	"github.com/rote/rote/task"
)

const reading = "extract: the name\nschema: {properties: {name: {}}}\n"

func parse(t *testing.T, yaml string) *task.Task {
	t.Helper()
	parsed, err := task.Parse("t.yaml", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestWhatMakesAnotherTask(t *testing.T) {
	plain := For(parse(t, reading)).Of("u", nil)
	for keys, same := range map[string]bool{
		"rate: 1/s\nretries: 1": true, "locale: de": false, "headers: {A: b}": false, "judge: [name]": false, "login: {name: a}": false,
	} {
		if got := For(parse(t, reading+keys)).Of("u", nil) == plain; got != same {
			t.Errorf("with %q, the key is the same: %t", keys, got)
		}
	}
	if For(parse(t, "steps: [{click: Save}]")) != nil {
		t.Error("the jobs of a task that acts have keys")
	}
}

func TestRepeatsAreFoundInBoundedMemory(t *testing.T) {
	r := NewRepeats(parse(t, reading))
	for n := range int64(maxRemembered + 1000) {
		r.Add(n+1, strconv.FormatInt(n, 10), nil)
		if n == 900_000 {
			if first := r.Add(n+2, "6", nil); first == nil || *first != 7 {
				t.Errorf("the repeat of row 7 gave %v", first)
			}
		}
	}
	if len(r.first) > 1000 {
		t.Errorf("%d pages are held", len(r.first))
	}
}

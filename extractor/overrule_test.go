package extractor

import (
	"encoding/json"
	"fmt"
	"testing"
)

func jsonValue(t *testing.T, text string) (v any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestMistakesNameEachWrongFieldOnce(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":"x","b":{"c":"y"}}`, `{"a":"x","b":{"c":"z"},"d":"w"}`, `[b.c d]`},
		{`{"l":[{"a":"1","b":"2"},{"a":"3","b":"4"}]}`, `{"l":[{"a":"1","b":"5"},{"a":"3","b":"6"}]}`, `[l[].b]`},
		{`[{"a":"1"}]`, `[{"a":"2"}]`, `[[].a]`},
		{`{"l":[{"a":"1"}]}`, `{"l":[{"a":"1"},{"a":"2"}]}`, `[l]`},
		{`{"tags":["a"],"b":null}`, `{"tags":["b"]}`, `[tags]`},
	} {
		var fields []string
		for _, m := range Mistakes(jsonValue(t, c[0]), jsonValue(t, c[1])) {
			fields = append(fields, m.Field)
		}
		if fmt.Sprint(fields) != c[2] {
			t.Errorf("from %s to %s: %v, want %s", c[0], c[1], fields, c[2])
		}
	}
}

func TestOnlyTheCorrectedFieldOfAListIsOverruled(t *testing.T) {
	model := jsonValue(t, `[{"a":"1","b":"2"},{"a":"3","b":"4"}]`)
	for recipe, want := range map[string]string{
		`[{"a":"x","b":"5"},{"a":"x","b":"6"}]`: `[{"a":"1","b":"5"},{"a":"3","b":"6"}]`,
		`[{"a":"x","b":"5"}]`:                   `[{"a":"1","b":"2"},{"a":"3","b":"4"}]`,
	} {
		if got := withField(model, jsonValue(t, recipe), "[].b"); !equal(got, jsonValue(t, want)) {
			t.Errorf("with %s: %v, want %s", recipe, got, want)
		}
	}
}

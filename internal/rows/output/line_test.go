package output

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/rote/rote/internal/testenv/fill"
	"github.com/rote/rote/jobs"
)

// Each field is set in turn, so one that is added to a result and left out of appendPlain fails this.
func TestAPlainLineIsThatOfEncodingJSON(t *testing.T) {
	base := jobs.Result{ID: 1, Input: []byte(`{"n":1}`), Status: jobs.Succeeded, Data: []byte(`["<a> b"]`)}
	cases := fill.EachField(base)
	for _, data := range []string{"", "null", `{"a": 1}`, "[1,\n2]", `["\\", 1]`, `"\" "`} {
		base.Data = []byte(data)
		cases = append(cases, base)
	}
	plain := 0
	for _, result := range cases {
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(result); err != nil {
			t.Fatal(err)
		}
		if got, ok := appendPlain(nil, &result); ok {
			if plain++; string(got)+"\n" != want.String() {
				t.Errorf("got %s, want %s", got, &want)
			}
		}
	}
	if plain < len(cases)/2 {
		t.Errorf("only %d of %d results were plain", plain, len(cases))
	}
}

package literal_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/rote/rote/internal/literal"
)

func TestAppendJSONWritesWhatEncodingJSONDoes(t *testing.T) {
	texts := []string{"", "é€ <b>&", "a\u2028", "\u2029", "\ufffd", "\xe2\x80"}
	for c := range 256 {
		texts = append(texts, string([]byte{'a', byte(c)}))
	}
	for _, text := range texts {
		want := bytes.NewBufferString("[")
		encoder := json.NewEncoder(want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(text); err != nil {
			t.Fatal(err)
		}
		if got := literal.AppendJSON([]byte("["), text); string(got)+"\n" != want.String() {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

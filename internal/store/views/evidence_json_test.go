package views_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/rote/rote/extractor"
	"github.com/rote/rote/internal/store/views"
	"github.com/rote/rote/internal/testenv/fill"
)

// Each field is set in turn, so one that is added and left out of Evidence.JSON fails this.
func TestStoredEvidenceHoldsEveryField(t *testing.T) {
	cases := fill.EachField(views.Evidence{Fields: []extractor.Evidence{{Field: "name"}, {Field: "price", Layout: -1}}})
	for _, field := range fill.EachField(extractor.Evidence{Field: "name"}) {
		cases = append(cases, views.Evidence{Fields: []extractor.Evidence{field}})
	}
	for _, evidence := range append(cases, views.Evidence{}) {
		var got, want any
		plain, _ := json.Marshal(evidence)
		if json.Unmarshal(evidence.JSON(), &got) != nil || json.Unmarshal(plain, &want) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s", evidence.JSON(), plain)
		}
	}
}

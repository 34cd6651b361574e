package views

import (
	"slices"
	"testing"

	"github.com/rote/rote/internal/fault"
	"github.com/rote/rote/internal/store/pg"
)

func TestASampleIsSpreadOverTheWholeBatch(t *testing.T) {
	for _, n := range []int64{1, 999, 1000, 1_000_000} {
		ids, parts := sample(7, n), min(n, sampleJobs)
		if !slices.Equal(ids, sample(7, n)) || int64(len(ids)) != parts {
			t.Fatalf("of %d jobs, it picks %d, or others each time", n, len(ids))
		}
		slices.Sort(ids)
		for i, id := range ids {
			if part := (id - 7*pg.BatchSpan - 1) / (n / parts); part != int64(i) {
				t.Fatalf("of %d jobs, pick %d is from part %d", n, i, part)
			}
		}
	}
}

func TestAValueIsFoundInTheFirstRecordOfAList(t *testing.T) {
	data := []byte(`{"name": "Kettle", "offers": [{"price": 2.50, "tags": ["new", "red"]}, {"price": 9}]}`)
	for path, want := range map[string]string{
		"name": `"Kettle"`, "offers[].price": "2.50", "offers[].tags[]": `"new"`, "offers[].size": "null",
	} {
		if got := string(valueAt(data, path)); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestAFilterTakesOnlyKnownStatusesAndText(t *testing.T) {
	for _, f := range []Filter{{Status: "done"}, {Status: "failed'"}, {Text: "a\x00"}, {Code: "\xff"}} {
		if _, err := f.where(false); !fault.Is(err, fault.BadInput) {
			t.Errorf("%+v: %v", f, err)
		}
	}
}

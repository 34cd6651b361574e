package views

import (
	"testing"

	"github.com/tidwall/gjson"
)

func TestASearchFindsTextAsAPersonTypesIt(t *testing.T) {
	record := gjson.Parse(`{"name": "Crème\u00a0Brûlée  \"Gro\u00dfe\"\nTasse", "tags": ["L’Été", "100% wool_blend", "a\\b", "R\u0026D"],
		"maker": {"city": "Søby", "greek": "ΟΔΟΣ", "page": "https://x.example/caf%C3%A9%20noir"}, "price": 24.50, "none": null}`)
	for text, want := range map[string]bool{
		"crème brûlée": true, "CRÈME BRÛLÉE": true, "creme brulee": true, "cre\u0300me": true, "  brûlée   ": true,
		`"große" tasse`: true, "“GROSSE”": true, `"creme brulee"`: true, "l'été": true, "100% wool_b": true, `a\b`: true,
		"r&d": true, "SØBY": true, "soby": true, "οδος": true, "café noir": true, "24.5": true,
		"100%blend": false, "wool_blen_": false, "1%l": false, "name": false, "null": false, "u00a0": false, "tasse l": false,
	} {
		if got := NewSearch(text).In(record); got != want {
			t.Errorf("%q is found: %t, want %t", text, got, want)
		}
	}
	if NewSearch(" \u00a0") != nil {
		t.Error("a blank text is searched for")
	}
}

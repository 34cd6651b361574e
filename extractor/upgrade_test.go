package extractor_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rote/rote/extractor"
)

func TestARecipeOfFormatOneIsNotTrustedAsItIs(t *testing.T) {
	load := func(reader, traits string) (r *extractor.Recipe) {
		const stored = `{"format": 1, "rendered": {"fields": {"order": {"layouts": [{"hits": 3, "trusted": true, "places": [{"finders": [{"path": [{"tag": "p"}]}], "readers": [%s],
			"traits": {"it has a new class": ["p"], "it has a new label": [""], "it is a new kind of text": ["a number or code"]%s}}]}]}}}}`
		if err := json.Unmarshal([]byte(f(stored, reader, traits)), &r); err != nil || !r.Outdated() {
			t.Fatalf("got %v, and outdated is %t", err, r.Outdated())
		}
		return r
	}
	const page, follows = "<p>24-PO-4100", `, "new words follow it": [""]`
	s := newSite(t, "order")
	s.recipe = load(`{}`, follows)
	s.mustDoubt(page, "nothing has been learned")

	// Without its samples, it serves only where there is no model to learn from, and no choice to make.
	s.recipe = s.recipe.Imported()
	s.mustDoubt(page, "nothing has been learned")
	s.unaided().mustReplay(page, `{"order":"24-PO-4100"}`)
	s.recipe = load(`{"cut": {"before": {"text": "-", "nth": -1}}}`, follows).Imported()
	s.mustDoubt(page, "an earlier release")
}

// These are all the kinds of feature that 0.1.0 stored, and all its values that were not a page's own text.
func TestTheEnglishOfFormatOneBecomesCodes(t *testing.T) {
	for _, c := range []struct{ sentence, value, kind, code string }{
		{"it has a new class", "x", "class", "x"},
		{"it has a new attribute that a script may fill it from", "x", "script", "x"},
		{"it may stand in for a number", "zero", "zero", ":zero"},
		{"it holds a new element", "x", "inner", "x"},
		{"a new element is beside it", "x", "beside", "x"},
		{"it is inside a new element", "x", "within", "x"},
		{"it has a new label", "money", "label", "money"},
		{"it is in another column", "x", "column", "x"},
		{"new words follow it", "x", "after", "x"},
		{"it is written in a new way", "x", "format", "x"},
		{"its text has a new count of numbers", "1", "numbers", "1"},
		{"its text has a new count of numbers", "4 or more", "numbers", ":many"},
		{"it may be a thousand times as large", "three decimals", "decimals", ":three_decimals"},
		{"it has a new unit", "$", "unit", "$"},
		{"it has a new unit", "$ scaled", "unit", ":scaled\t$"},
		{"it is a new kind of text", "a number or code", "type", ":code"},
		{"it is a new kind of text", "cut short", "type", ":cut_short"},
		{"it is a new kind of text", "money", "type", ":money"},
		{"it is a new kind of text", "a placeholder", "type", ":placeholder"},
		{"it is a new kind of text", "words", "type", ":words"},
		{"the number of rival values near it is new", "4 or more", "lookalikes", ":many"},
		{"a lower price is in a new place", "x", "discount", "x"},
		{"it is among other things than the page's own", "x", "aside", "x"},
		{"it is crossed out", "struck", "struck", ":struck"},
		{"it is a new value, with no mark at its end", "x", "open_end", "x"},
		{"it has not been this before", "x", "choice", "x"},
		{"an item may be several", "a separator", "joined", ":separator"},
		{"a new element is among the records", "x", "skipped", "x"},
		{"the records are spaced in a new way", "1 after", "gap", ":gap_after\t1"},
		{"the records are spaced in a new way", "2 before", "gap", ":gap_before\t2"},
		{"the records are spaced in a new way", "3 between", "gap", ":gap_between\t3"},
		{"a new element is where it would be", "money in b.price", "near", ":money_in\tb.price"},
		{"a new label is where it would be", "x", "peer", "x"},
		{"the record has a new number of texts", "x", "texts", "x"},
		{"its label or name is there", "Made in in tr > td after another:", "sign", ":label_in\tMade in\t:later_cell\ttr > td\t:"},
		{"its label or name is there", "one of its values after Sold in", "sign", ":value_after\tSold in"},
		{"its label or name is there", "p.brand", "sign", "p.brand"},
	} {
		old := f(`"traits": {%q: [%q]}`, c.sentence, c.value)
		stored := upgraded(t, f(`{"layouts": [{"places": [{%s, "readers": [{}], %s}]}, {"records": {%[1]s, %[2]s}}], "absent": {%[2]s}}`,
			`"finders": [{"path": [{"tag": "p"}]}]`, old))
		if want := f(`"traits":{%q:[%q]}`, c.kind, c.code); strings.Count(stored, want) != 3 {
			t.Errorf("%s became %s, want %s three times", old, stored, want)
		}
		if stored = upgraded(t, f(`{"absent": {"varied": [%q]}}`, c.sentence)); !strings.Contains(stored, f(`"varied":[%q]`, c.kind)) {
			t.Errorf("%q, as varied, became %s", c.sentence, stored)
		}
	}
	stored := upgraded(t, `{"absent": {"peers": ["tr > td after another", "dl > dt:"]}, "layouts": [{"places": [{
		"finders": [{"path": [{"tag": "p"}]}], "source": {"join": "decimal comma"},
		"readers": [{"as": "upper case"}, {"as": "number", "style": ".", "scale": "negative in brackets"}]}]}]}`)
	for _, want := range []string{`[":later_cell\ttr > td\t","dl > dt:"]`, `"decimal_comma"`, `"upper"`, `"brackets"`} {
		if !strings.Contains(stored, want) {
			t.Errorf("%s lacks %s", stored, want)
		}
	}
}

// upgraded returns a recipe of format 1 with one field, as it is stored today.
func upgraded(t *testing.T, field string) string {
	t.Helper()
	var r extractor.Recipe
	if err := json.Unmarshal([]byte(`{"format": 1, "raw": {"fields": {"a": `+field+`}}}`), &r); err != nil {
		t.Fatal(err)
	}
	return encode(decode(t, encode(&r)))
}

func TestEvidenceStoresACodeAndIsReadInWords(t *testing.T) {
	s := newSite(t, listed)
	s.run(4, 3, func(page int) (string, string) { return cards(page*10, 8) })
	html, _ := cards(50, 8)
	reading, doubt := s.x.Replay(s.recipe, s.parse(html), false)
	if doubt != nil || reading.Evidence[0].Text != ":records\t8" {
		t.Fatalf("got %+v and the doubt %v", reading.Evidence, doubt)
	}
	for _, stored := range []string{encode(reading.Evidence[0]), `{"field": "items", "text": "8 records"}`} {
		var e extractor.Evidence
		if err := json.Unmarshal([]byte(stored), &e); err != nil || e.Text != "8 records" {
			t.Errorf("%s reads as %+v, %v", stored, e, err)
		}
	}
}

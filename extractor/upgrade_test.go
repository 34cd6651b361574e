package extractor_test

import (
	"encoding/json"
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

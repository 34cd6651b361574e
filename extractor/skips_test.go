package extractor_test

import (
	"testing"

	"github.com/rote/rote/extractor"
)

func TestARecipeNeverForgetsThatItNeedsAllScripts(t *testing.T) {
	var none *extractor.Recipe
	if none.Emptied().Imported().NeedsAllScripts() {
		t.Error("a new recipe needs them")
	}
	r := none.Emptied().WithAllScripts()
	for name, next := range map[string]*extractor.Recipe{
		"emptied": r.Emptied(), "invalidated": r.Invalidated(), "retired": r.Retired(),
		"imported": r.Imported(), "imported twice": r.Imported().Imported(), "imported and retired": r.Imported().Retired(),
	} {
		if !next.NeedsAllScripts() {
			t.Errorf("once %s, it does without", name)
		}
	}
}

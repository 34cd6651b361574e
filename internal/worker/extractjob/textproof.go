package extractjob

import (
	"slices"
	"sync"

	"github.com/rote/rote/internal/markdown"
)

const (
	// textsToTrust is how many of a site's pages must have agreed with the browser before its HTML is read alone.
	textsToTrust = 2
	// anyScripts is how many must have, with none against, before a script that is new no longer counts.
	anyScripts = 10
	// textAudit is how often a page is rendered all the same.
	textAudit = 200
	maxShapes = 2000
)

// A textProof is what a worker has seen of whether a site's HTML has the main text that a browser shows. It is safe for
// concurrent use.
type textProof struct {
	mu sync.Mutex
	// harmless holds, by the shape of a script or style, whether the last page that counted for it agreed.
	harmless map[uint32]bool
	// agreed and differed count the pages that were compared, and thin those that agreed with little text.
	agreed, differed, thin int
	// unchecked counts the pages since the last of them.
	unchecked int
}

// trusts reports whether a page with these shapes can be read without the browser, and counts it if so.
func (t *textProof) trusts(shapes []uint32) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.agreed < textsToTrust || t.unchecked >= textAudit || !t.covers(shapes) && (t.agreed < anyScripts || t.differed > 0) {
		return false
	}
	t.unchecked++
	return true
}

// trustsThin reports whether pages with as little text have been seen to get no more from these scripts.
func (t *textProof) trustsThin(shapes []uint32) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.thin >= textsToTrust && t.differed == 0 && t.covers(shapes)
}

func (t *textProof) covers(shapes []uint32) bool {
	return !slices.ContainsFunc(shapes, func(shape uint32) bool { return !t.harmless[shape] })
}

// distrusts reports whether one of the shapes has been seen to change a text.
func (t *textProof) distrusts(shapes []uint32) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.ContainsFunc(shapes, func(shape uint32) bool {
		harmless, known := t.harmless[shape]
		return known && !harmless
	})
}

// note records a comparison. A difference is blamed on the shapes that are new or, if none is, on all. Blame stays.
func (t *textProof) note(shapes []uint32, raw *markdown.Article, agrees bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.harmless == nil {
		t.harmless = map[uint32]bool{}
	}
	blameAll := !agrees && t.covers(shapes)
	for _, shape := range shapes {
		if _, known := t.harmless[shape]; blameAll || !known && len(t.harmless) < maxShapes {
			t.harmless[shape] = agrees
		}
	}
	if t.unchecked = 0; !agrees {
		t.differed++
	} else if t.agreed++; raw.Letters < thinText {
		t.thin++
	}
}

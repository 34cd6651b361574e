package worker

import (
	"fmt"

	"github.com/rote/rote/extractor"
)

// mistakes returns what people have corrected on this site.
func (e *extraction) mistakes() []extractor.Mistake {
	if e.known == nil {
		return nil
	}
	return e.known.Mistakes
}

// warning tells the model what people have corrected, for pages that the recipe cannot read.
func (e *extraction) warning() string {
	var said []string
	for _, m := range e.mistakes() {
		said = append(said, fmt.Sprintf("%s was %s, not %s", m.Field, m.Right, m.Was))
	}
	if said == nil {
		return ""
	}
	return fmt.Sprintf(" On other pages of this site, a person corrected these answers: %s. Avoid mistakes of that kind.", listed(said))
}

// refusedCorrection returns why this very page's correction could not be learned
// from. Reading the page as before would store what a person has called wrong.
func (e *extraction) refusedCorrection() error {
	for _, c := range e.known.Corrections {
		if c.URL == e.url && !e.known.Taught(c) {
			return e.site.exampleFault(c)
		}
	}
	return nil
}

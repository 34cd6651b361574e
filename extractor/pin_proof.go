package extractor

import (
	"slices"
	"strings"

	"github.com/rote/rote/dom"
)

// Static reports whether a page's HTML has nothing by which a browser could show other values.
func (r *PinReading) Static() bool {
	page := r.scope.root.Page()
	isSheet := func(n dom.Node) bool { return strings.Contains(strings.ToLower(n.Attr("rel")), "stylesheet") }
	return !anyOf(page.Root().Find("link"), isSheet) && len(page.ScriptShapes()) == 0
}

// Proved reports whether a reading of raw HTML is known to be what the browser would give.
func (r *PinReading) Proved(by *Recipe) bool {
	if by != nil && by.r.RawStalled {
		return false
	}
	return r.memory.Proofs >= hitsToTrust && !r.newClass && !r.Teaches() && by.r.gap(r.scope.root.Page()) == "" || r.Static()
}

// MayReadRaw reports whether HTML is worth fetching for pins. It is not once it has given a wrong value that no script
// explains, nor while scripts have filled in every page.
func (r *Recipe) MayReadRaw() bool {
	return r == nil || !r.r.RawStalled && (len(r.r.Harmful) == 0 || r.pinMemory().Proofs > 0)
}

// Differences describes where two readings differ.
func (r *PinReading) Differences(other *PinReading) (differences []string) {
	for _, f := range slices.Concat(r.pins.root.fields, []*pinned{r.pins.root}) {
		a, b := r.Data, other.Data
		if f != r.pins.root {
			l := leaf{path: []string{f.shape.Name}}
			a, b = l.of(a), l.of(b)
		}
		if !equal(a, b) && (f != r.pins.root || differences == nil) {
			differences = append(differences, describeDifference(f.name, a, b))
		}
	}
	return differences
}

// Prove returns the recipe after a page's HTML, which r is the reading of, has been held against the browser's.
// It returns the same recipe if that shows nothing new.
func (r *PinReading) Prove(earlier *Recipe, rendered *PinReading) *Recipe {
	page, same := r.scope.root.Page(), r.Differences(rendered) == nil
	next, memory := withPins(earlier)
	newScripts := !subset(page.ScriptShapes(), next.r.Scripts)
	switch {
	case next.r.RawStalled || next.r.refuted(page) && same:
		return earlier
	case r.Fault != 0:
		// Such HTML is never stored, so only a site on which it always fails needs remembering.
		if rendered.Fault != 0 || !newScripts || memory.Proofs > 0 || next.r.refuted(page) {
			return earlier
		}
		next.r.rawProof = next.r.withMismatch(page)
	case same && rendered.Fault == 0:
		if memory.Proofs >= hitsToTrust && next.r.gap(page) == "" && len(r.seen) == 0 || len(next.r.Scripts) >= maxScripts {
			return earlier
		}
		next.r.rawProof, memory.Proofs = next.r.withMatch(page), min(memory.Proofs+1, hitsToTrust)
		for _, seen := range r.seen { // what only the HTML has around a value is harmless, but a lower price may come to be shown
			seen.values, seen.signs = 0, slices.DeleteFunc(seen.signs, func(s pinSign) bool { return s.kind == lowerSign })
		}
		return r.Learn(next)
	case next.r.refuted(page):
		return earlier
	case newScripts || partsOf(page) != nil && next.r.gap(page) != "":
		next.r.rawProof = next.r.withMismatch(page)
	default:
		next.r.RawStalled = true
	}
	return next
}
